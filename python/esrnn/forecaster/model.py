"""`ESRNN`, the public face of the forecaster."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from esrnn import _core, _storage
from esrnn._arrays import Integers
from esrnn._checks import choice, integer
from esrnn._data.grid import Grid
from esrnn._data.moments import as_moment
from esrnn._data.rows import Rows
from esrnn._data.table import Times
from esrnn._data.timeline import Timeline
from esrnn._data.write import Index, write
from esrnn._engines import open_engine
from esrnn._engines.local import LocalEngine
from esrnn._engines.protocol import Engine
from esrnn.errors import DataTypeError, NotFittedError
from esrnn.forecaster import jobs, regressors, store
from esrnn.forecaster.backtest import Backtest, usual_windows
from esrnn.forecaster.choosing import choose
from esrnn.forecaster.effects import effects_frame
from esrnn.forecaster.hierarchy.nodes import Nodes, with_nodes
from esrnn.forecaster.kept import Kept
from esrnn.forecaster.outcomes import BacktestFrame
from esrnn.forecaster.query import Query
from esrnn.forecaster.report import Report, complain
from esrnn.forecaster.results import Bands, Summary
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import CHANGEABLE, Settings
from esrnn.forecaster.trained import Trained


@dataclass(frozen=True)
class _Asked:
    """The arguments that say which future is meant."""

    h: int | None = None
    start: Any = None
    X_df: Any = None

    def query(self, **wanted: Any) -> Query:
        return Query(start=None if self.start is None else as_moment(self.start, "start"), **wanted)


@dataclass(frozen=True)
class _State:
    """Replaced whole at the end of a call, so a call that fails changes nothing."""

    trained: Trained
    history: Kept | None
    last: Report | tuple[Engine, _Asked] | None = None
    """What `report` tells of: the last prediction, data on a cluster, or `None` for the history."""
    asked: _Asked = _Asked()
    """What the history was last forecast with."""


class ESRNN:
    """Forecasts many series: a seasonal smoothing backbone for each, and one corrector for them all.

    Args:
        h: Steps to forecast.
        freq: A pandas alias, a polars duration or an integer step. Inferred by default.
        season_length: One period or several; 1 is no season. By default from `freq`, or detected.
        backbone: The mean of the three drivers, the best in sample ("select"), or one by name.
        corrector: What corrects the backbone. "pretrained" is the network in the wheel, with no training. "auto"
            tunes it on the data, and blends it with trained ones, as far as held-back origins support.
        regressors: Columns whose future is known and is passed as `X_df`.
        holidays: A country such as "US" or "DE-BY", or the name of a column of such codes.
        events: A frame of `name`, `start`, and optionally `end` and id or static columns: your own days.
        static: Columns that are constant in a series. Short series borrow from their like.
        ignore: Pairs of a start and an end, or the name of a boolean column, whose values count as missing.
        hierarchy: Groupings whose sums are forecast too, each a list of id or static columns; [] is the total.
        point: "auto" is the median, but the mean for intermittent demand and in a hierarchy.
        bounds: The least and the greatest value, either of which may be `None`. Forecasts level off toward them.
        effort: Scales the training budget.
        gaps: What an absent time means. "auto" reads it as missing, unless the data looks like sales.
        nonnegative: Whether to clip at zero. "auto" clips the series that were never negative.
        errors: Whether a series that cannot be forecast gets nulls and a warning, or raises.
        seed: With the data, decides every bit of the result on one machine.
        n_jobs: Threads; every core by default.
        id_col: The column, or the columns, that name a series.
        time_col: The column of dates or integer times.
        target_col: The column of values.
        alias: The name of the forecast's column.
        progress: Whether long work shows a bar; by default on a terminal or in a notebook.

    Raises:
        ValueError: If a setting is out of range, or contradicts another.
        TypeError: If one has the wrong type.

    Example:
        >>> from esrnn import ESRNN
        >>> model = ESRNN(h=4).fit([10, 20, 30, 20] * 10)
        >>> model.predict().mean.round()
        array([10., 20., 30., 20.])
    """

    def __init__(
        self,
        h: int,
        freq: str | int | None = None,
        season_length: int | Sequence[int] | None = None,
        *,
        backbone: Literal["mean", "select", "holt", "damped", "theta"] = "mean",
        corrector: Literal["auto", "pretrained", "none", "bias", "linear", "lstm", "esn"] = "auto",
        regressors: Sequence[str] | None = None,
        holidays: str | None = None,
        events: Any = None,
        static: Sequence[str] | None = None,
        ignore: Any = None,
        hierarchy: Sequence[Sequence[str]] | None = None,
        point: Literal["auto", "median", "mean"] = "auto",
        bounds: tuple[float | None, float | None] | None = None,
        effort: float = 1.0,
        gaps: Literal["auto", "missing", "zero"] = "auto",
        nonnegative: Literal["auto"] | bool = "auto",
        errors: Literal["warn", "raise"] = "warn",
        seed: int = 0,
        n_jobs: int | None = None,
        id_col: str | Sequence[str] = "unique_id",
        time_col: str = "ds",
        target_col: str = "y",
        alias: str = "ESRNN",
        progress: bool | None = None,
    ) -> None:
        given = locals()
        self._settings = Settings(**{name: given[name] for name in Settings.__dataclass_fields__})
        self._state: _State | None = None
        self._changing = threading.RLock()

    def __getattr__(self, name: str) -> Any:
        """The settings, by name."""
        if name in Settings.__dataclass_fields__:
            return getattr(self._settings, name)
        raise AttributeError(f"'ESRNN' object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        """Any setting may change before `fit`; after it, only those that training does not depend on."""
        if name not in Settings.__dataclass_fields__:
            if type(self) is ESRNN and not name.startswith("_") and not hasattr(ESRNN, name):
                raise AttributeError(f"{name!r} is not a setting; they are {', '.join(Settings.__dataclass_fields__)}")
            return super().__setattr__(name, value)
        with self._changing:
            if self._state and name not in CHANGEABLE:
                raise AttributeError(f"{name} is fixed once the model is fitted; make a new model")
            changed = replace(self._settings, **{name: value})
            if self._state and (len(changed.id_cols), changed.schema.attributes) != (
                len(self._settings.id_cols),
                self._settings.schema.attributes,
            ):
                raise ValueError(
                    "a fitted model's id columns can be renamed only one for one, and if no other setting names them"
                )
            self._settings = changed
            if self._state:
                self._state = replace(self._state, trained=replace(self._state.trained, settings=self._settings))
        return None

    def __repr__(self) -> str:
        defaults = vars(ESRNN(1)._settings) | {"h": None}
        changed = {name: repr(value) for name, value in vars(self._settings).items() if value != defaults[name]}
        changed |= {"events": f"<{len(self.events)} events>"} if self.events else {}
        return f"ESRNN({', '.join(f'{name}={value}' for name, value in changed.items())})"

    def _fitted(self) -> _State:
        if self._state is None:
            raise NotFittedError("the model is not fitted; call fit(data) first")
        return self._state

    @property
    def settings(self) -> Settings:
        """Every setting, checked and read-only."""
        return self._settings

    def _rows(self, data: Any, *, adds: bool = False) -> Rows:
        if (rows := open_engine(data, self._settings.schema, keep=adds, adds=adds).rows) is None:
            raise DataTypeError("this call takes only data in memory; compute or collect it first")
        return rows

    def _grid(self, data: Any = None) -> Grid:
        """The grid of `data`, or else the history."""
        return self._history().grid if data is None else self._fitted().trained.sampling.grid(self._rows(data))

    def _history(self) -> Kept:
        if (history := self._fitted().history) is None:
            raise NotFittedError(
                "the model holds no history (it was saved with history=False, or fitted on a cluster); "
                "pass the series, as in predict(data)"
            )
        return history

    def fit(self, data: Any) -> Self:
        """Trains on a long frame, one sequence or many. Frequency, seasons and regressors are fixed from here on.

        Args:
            data: A pandas, polars, PyArrow, Dask or Spark frame, a sequence of numbers, or many of those.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.

        Example:
            >>> from esrnn import ESRNN
            >>> ESRNN(h=2).fit([10, 20] * 20).summary()["season_length"]
            [2]
        """
        engine = open_engine(data, self._settings.schema, keep=True)
        if engine.rows and self._settings.hierarchy:
            Nodes.of(self._settings, engine.rows)
        trained = jobs.fit(self._settings, engine)
        if engine.rows is None:
            with self._changing:
                self._state = _State(trained, None, (engine, _Asked()))
        else:
            regressors.check_kinds(engine.rows, trained.encoding)
            self._keep(trained, trained.sampling.lay_out(Timeline(engine.rows)))
        return self

    def refit(self) -> Self:
        """Trains again on the history, with all that `update` has added. The frequency stays as it was.

        Raises:
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.update([10, 20]).refit().predict().mean.round()
            array([10., 20.])
        """
        with self._changing:
            rows, frequency = self._grid().rows, self._fitted().trained.sampling.frequency
            trained = Trained.fit(self._settings, jobs.present(Sample.of(rows)), frequency)
            self._keep(trained, trained.sampling.lay_out(Timeline(rows)))
        return self

    def _keep(self, trained: Trained, checked: Grid, history: Kept | None = None) -> None:
        """`checked` is the whole history, unless that is given."""
        if self._settings.errors == "raise":
            complain(checked.rows, _core.series_statuses(checked.series, self._settings.limits), "raise")
        history = history or Kept(trained.sampling.ending_with(checked.rows), checked)
        with self._changing:
            self._state = _State(replace(trained, sampling=history.sampling), history)

    def _answer(self, data: Any, asked: _Asked, **wanted: Any) -> Any:
        """Forecasts on whichever engine the data is."""
        state, query = self._fitted(), asked.query(**wanted)
        trained = state.trained.reaching(asked.h)
        regressors.check_given(asked.X_df, trained.encoding)
        engine = None if data is None else open_engine(data, trained.settings.schema)
        last: Report | tuple[Engine, _Asked]
        if engine and engine.rows is None:
            result, last = jobs.predict(trained, engine, query, asked.X_df), (engine, asked)
        else:
            grid = trained.sampling.grid(engine.rows) if engine and engine.rows else self._grid()
            prediction, last = jobs.predict_here(trained, grid, query, asked.X_df)
            result = prediction.result(trained.settings)
        with self._changing:  # another thread may have refitted or updated the model meanwhile
            if (now := self._fitted()).history is state.history and now.trained is state.trained:
                self._state = replace(now, last=last, asked=asked if data is None and not query.total else now.asked)
        return result

    def predict(
        self,
        data: Any = None,
        *,
        h: int | None = None,
        level: Any = None,
        quantiles: Any = None,
        X_df: Any = None,
        start: Any = None,
    ) -> Any:
        """Forecasts the history, or the series of `data`, whether training saw them or not.

        Args:
            data: Anything that `fit` takes. The history is left alone.
            h: Steps to forecast, if not those that the model was made for.
            level: Interval levels in percent, such as [80, 95].
            quantiles: Probabilities, such as [0.1, 0.9].
            X_df: The regressors of each series for the next h times.
            start: The time from which every series is forecast. By default each goes on from its own end.

        Returns:
            A frame like the data's, with h rows for each series; for arrays, `Forecasts`.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.predict(h=3).mean.round()
            array([10., 20., 10.])
        """
        return self._answer(data, _Asked(h, start, X_df), bands=Bands.parse(level, quantiles))

    def predict_total(
        self,
        steps: int | None = None,
        data: Any = None,
        *,
        level: Any = None,
        quantiles: Any = None,
        X_df: Any = None,
        start: Any = None,
    ) -> Any:
        """Forecasts each series' sum over its first `steps`, such as the demand of a lead time.

        Args:
            steps: How many are summed; by default h.
            data: Other series than the history.
            level: Interval levels in percent.
            quantiles: Probabilities.
            X_df: The future regressors.
            start: The time from which every series is forecast.

        Returns:
            A row for each series, whose time is the last that the sum covers.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> round(model.predict_total(4).mean)
            60
        """
        steps = None if steps is None else integer("steps", steps)
        return self._answer(data, _Asked(steps, start, X_df), bands=Bands.parse(level, quantiles), total=True)

    def sample(
        self,
        n: int,
        data: Any = None,
        *,
        h: int | None = None,
        X_df: Any = None,
        start: Any = None,
        seed: int | None = None,
    ) -> Any:
        """Draws `n` paths for each series, whose errors follow each other as real ones do.

        Args:
            n: The number of paths.
            data: Other series than the history.
            h: Steps to forecast, if not the usual.
            X_df: The future regressors.
            start: The time from which every series is forecast.
            seed: Another than the model's.

        Returns:
            A frame with a `sample` column; for arrays, an array of series × paths × steps.

        Raises:
            ValueError: If the sample would have over 2^28 values.
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.sample(100).shape
            (100, 2)
        """
        seed = self._settings.seed if seed is None else integer("seed", seed, 0, 2**64 - 1)
        return self._answer(data, _Asked(h, start, X_df), paths=integer("n", n), seed=seed)

    def future_frame(self, data: Any = None, h: int | None = None, *, start: Any = None) -> Any:
        """The ids and times that `X_df` needs a row for.

        Args:
            data: Other series than the history.
            h: Steps to forecast, if not the usual.
            start: The time from which every series is forecast.

        Raises:
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.future_frame()["ds"]
            array([40, 41])
        """
        trained, query = self._fitted().trained.reaching(h), _Asked(start=start).query()
        if data is None:
            return jobs.future_frame_here(trained, query, self._grid())
        return jobs.future_frame(trained, open_engine(data, self._settings.schema), query)

    def update(self, data: Any) -> Self:
        """Adds new rows and series to the history, and replaces restated rows. The corrector is not retrained.

        Args:
            data: Rows in the form of the history. Arrays hold the next values of each series.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.update([10]).predict().mean.round()
            array([20., 10.])
        """
        with self._changing:
            trained, history, new = self._fitted().trained, self._history(), self._rows(data, adds=True)
            regressors.check_kinds(new, trained.encoding)
            if quick := history.with_waiting(new):
                self._keep(trained, *quick)
            else:
                self._keep(trained, trained.sampling.grid(history.grid.rows.joined(new)))
        return self

    def cross_validation(
        self,
        data: Any,
        *,
        n_windows: int = 1,
        step_size: int | None = None,
        level: Any = None,
        quantiles: Any = None,
        refit: bool = True,
    ) -> Any:
        """Forecasts from past cutoffs, with nothing that came after them. The model is unchanged.

        Args:
            data: Anything that `fit` takes.
            n_windows: The number of cutoffs.
            step_size: The steps between them; by default h.
            level: Interval levels in percent.
            quantiles: Probabilities.
            refit: If false, the corrector is trained once, at the first cutoff.

        Returns:
            A row for each series, cutoff and time, with the actual value beside the forecast. See `evaluate`.

        Raises:
            DataError: If the data cannot be used, or is too short for the windows.

        Example:
            >>> from esrnn import ESRNN
            >>> ESRNN(h=2).cross_validation([10, 20] * 20, n_windows=2)["cutoff"]
            array([35, 35, 37, 37])
        """
        bands, engine = Bands.parse(level, quantiles), open_engine(data, self._settings.schema)
        return Backtest.train(self._settings, engine, n_windows, step_size, refit).frame(bands)

    def report(self) -> Any:
        """A row for each series of the last fit or predict: its status, size, method, season and in-sample error.

        Raises:
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.report()["status_name"].tolist()
            ['ok']
        """
        state = self._fitted()
        last = state.last or state.trained.answer(self._grid(), Query(), None)[1]
        if isinstance(last, Report):
            return last.frame(self._settings)
        engine, asked = last
        return jobs.report(state.trained.reaching(asked.h), engine, asked.query(), asked.X_df)

    def summary(self) -> Summary:
        """What was inferred and chosen, and the held-back error of the backbone and of each corrector.

        Raises:
            NotFittedError: Before `fit`.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.summary()["n_series"]
            1
        """
        trained = self._fitted().trained
        return Summary(
            h=self.h,
            **trained.facts,
            season_length=trained.core.periods or [1],
            backbone=self.backbone,
            corrector=self.corrector,
            gaps="zero" if self.gaps == "zero" else "missing",
            regressors=list(self.regressors),
            held_back_error={name: error for name, error, _ in trained.core.scores},
            weights={name: weight for name, _, weight in trained.core.scores},
        )

    def _asked(self, data: Any, h: int | None, start: Any, X_df: Any) -> tuple[Trained, _Asked]:
        """Without data or regressors of its own, a call follows the last forecast of the history."""
        state, asked = self._fitted(), _Asked(h, start, X_df)
        if X_df is None and data is None:
            asked = replace(state.asked, **{name: value for name, value in vars(asked).items() if value is not None})
        return state.trained.reaching(asked.h), asked

    def components(
        self,
        data: Any = None,
        *,
        h: int | None = None,
        X_df: Any = None,
        start: Any = None,
        detail: bool = False,
        history: bool = False,
    ) -> Any:
        """The forecast, and columns that add up to it: `backbone`, `season`, `correction` (and `regressors`).

        Args:
            data: Other series than the history.
            h: Steps to forecast, if not the usual.
            X_df: The future regressors.
            start: The time from which every series is forecast.
            detail: Whether they are `trend`, each season, `holidays`, `events`, each regressor and `correction`.
            history: Whether the past rows come first, with their one-step values for a forecast.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> list(model.components())
            ['ds', 'ESRNN', 'backbone', 'season', 'correction']
        """
        grid, (trained, asked) = self._grid(data), self._asked(data, h, start, X_df)
        query = asked.query(breakdown="detail" if detail else "summary")
        past = with_nodes(trained.settings, grid.rows, trained.explain(grid, query.breakdown))[1] if history else None
        return jobs.predict_here(trained, grid, query, asked.X_df)[0].frame(trained.settings, past)

    def effects(self, data: Any = None, *, by: Literal["series"] | None = None, level: float = 95) -> Any:
        """What each holiday, event and regressor does.

        Args:
            data: Other series than the history.
            by: "series" for each one's own effects; by default their average.
            level: That of the intervals, in percent.

        Returns:
            A frame of `kind`, `name`, `unit`, the `effect`, the `lower` and `upper` ends of its interval, and a
            `verdict`: "raises", "lowers", "none", or "unknown" if the history never had it.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> fairs = {"name": ["fair"] * 4, "start": [5, 16, 22, 37]}
            >>> y = [20 + t % 3 + 20 * (t in fairs["start"]) for t in range(50)]
            >>> ESRNN(h=2, events=fairs).fit(y).effects()["verdict"].tolist()
            ['raises']
        """
        (level,) = Bands.parse([level]).levels
        by_series = choice("by", by, (None, "series")) is not None
        return effects_frame(self._fitted().trained, self._grid(data), level, by_series=by_series)

    def fitted_values(self, data: Any = None) -> Any:
        """Each row of the history, with the seasonal backbone's one-step value for it.

        Args:
            data: Other series than the history.

        Raises:
            DataError: If the data cannot be used as it is; the message names the cause.
            NotFittedError: Before `fit`, or with no data and no history.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> len(model.fitted_values()["ESRNN"])
            40
        """
        grid = self._grid(data)
        rows, past = grid.rows, self._fitted().trained.explain(grid, None)
        columns: dict[str, Any] = {
            self.time_col: Times(past.ticks),
            self.target_col: rows.y.copy(),
            self.alias: past.columns[""],
        }
        return write(Index.of(rows, self._settings.id_cols), past.series, columns)

    def _shown(self, data: Any, ids: Any) -> tuple[Grid, Integers]:
        """The series that it takes to forecast these ids, and their places in the result."""
        grid, settings = self._grid(data), self._settings
        rows = grid.rows
        if settings.hierarchy:
            nodes = Nodes.of(settings, rows)
            return grid, choose(settings, nodes.index, len(nodes) + len(rows.ids), ids)
        chosen = choose(settings, Index.of(rows, settings.id_cols), len(rows.ids), ids)
        return self._fitted().trained.sampling.lay_out(Timeline(rows.take(chosen)), end=grid.end), np.arange(
            len(chosen)
        )

    def plot(
        self,
        ids: Any = None,
        level: Any = None,
        *,
        data: Any = None,
        h: int | None = None,
        X_df: Any = None,
        start: Any = None,
    ) -> Any:
        """A matplotlib figure of history, forecast and intervals. Unless told otherwise it follows the last `predict`.

        Args:
            ids: The series, by default the first eight. An id of several columns is a tuple, and a node of a
                hierarchy "total" or a dict.
            level: Interval levels in percent.
            data: Other series than the history.
            h: Steps to forecast, if not the usual.
            X_df: The future regressors.
            start: The time from which every series is forecast.

        Raises:
            DataError: If a series is unknown.
            ImportError: Without the `plot` extra.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> len(model.plot(level=[80]).axes)
            1
        """
        from esrnn.forecaster.plot import plot_forecasts

        (grid, chosen), (trained, asked) = self._shown(data, ids), self._asked(data, h, start, X_df)
        prediction, _ = jobs.predict_here(trained, grid, asked.query(bands=Bands.parse(level)), asked.X_df)
        return plot_forecasts(prediction, with_nodes(trained.settings, grid.rows)[1], chosen)

    def plot_components(
        self,
        id: Any = None,
        level: Any = None,
        *,
        data: Any = None,
        h: int | None = None,
        X_df: Any = None,
        start: Any = None,
    ) -> Any:
        """A figure of one series' forecast, and of each component over its past and future.

        Args:
            id: The series, by default the first.
            level: Interval levels in percent.
            data: Other series than the history.
            h: Steps to forecast, if not the usual.
            X_df: The future regressors.
            start: The time from which every series is forecast.

        Raises:
            DataError: If a series is unknown.
            ImportError: Without the `plot` extra.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.plot_components().axes[1].get_title("left")
            'trend'
        """
        from esrnn.forecaster.plot import plot_components

        (grid, chosen), (trained, asked) = self._shown(data, id), self._asked(data, h, start, X_df)
        if id is not None and len(chosen) > 1:
            raise ValueError(f"plot_components shows one series, got {len(chosen)}")
        query = asked.query(bands=Bands.parse(level), breakdown="detail")
        values, explained = (
            with_nodes(trained.settings, grid.rows, own)[1] for own in (None, trained.explain(grid, "detail"))
        )
        return plot_components(jobs.predict_here(trained, grid, query, asked.X_df)[0], values, explained, chosen[0])

    def plot_backtest(self, backtest: Any = None, ids: Any = None, *, data: Any = None) -> Any:
        """A figure of each window of a backtest, over what happened.

        Args:
            backtest: A result of `cross_validation`. By default one of up to three windows is run.
            ids: The series, by default the first eight. An id of several columns is a tuple, and a node of a
                hierarchy "total" or a dict.
            data: What the backtest was made from, if not the history.

        Raises:
            DataError: If a series is unknown.
            ImportError: Without the `plot` extra.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> len(model.plot_backtest().axes)
            1
        """
        from esrnn.forecaster.plot import plot_backtest

        settings, rows = self._settings, self._grid().rows if data is None else self._rows(data)
        index, values = with_nodes(settings, rows)
        chosen = choose(settings, index, int(values.series[-1]) + 1, ids)
        if backtest is None:
            windows = usual_windows(rows, settings.h)
            backtest = Backtest.train(settings, LocalEngine(rows), windows, None, False).frame(Bands.parse([80]))
        return plot_backtest(index, values, BacktestFrame(backtest).read(index), chosen)

    def save(self, path: _storage.PathLike, *, history: bool = True) -> None:
        """Writes one file, atomically.

        Args:
            path: The file.
            history: Whether it holds the series. Without them, the loaded model needs `predict(data)`.

        Raises:
            NotFittedError: Before `fit`.
            OSError: If it cannot be written; any old file is then whole.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.save("model.esrnn")
        """
        state = self._fitted()
        rows = state.history.grid.rows if history and state.history else None
        _storage.save(path, store.KIND, *store.to_parts(state.trained, rows))

    @classmethod
    def load(cls, path: _storage.PathLike) -> Self:
        """Reads a saved model. No code in the file is run.

        Args:
            path: A file that `save` wrote, in this release or an earlier one.

        Raises:
            ValueError: If it is damaged, or of a later format.
            OSError: If it cannot be read.

        Example:
            >>> from esrnn import ESRNN
            >>> model = ESRNN(h=2).fit([10, 20] * 20)
            >>> model.save("model.esrnn")
            >>> ESRNN.load("model.esrnn")
            ESRNN(h=2)
        """

        def build(description: Any, arrays: _storage.Arrays, version: int) -> Any:
            trained, rows = store.from_parts(description, arrays, version, ESRNN(1).settings)
            model = cls.__new__(cls)
            model.__setstate__((trained.settings, trained, rows))
            return model

        loaded: Self = _storage.load(path, store.KIND, build)
        return loaded

    def __getstate__(self) -> tuple[Any, ...]:
        state = self._state
        return self._settings, state and state.trained, state and state.history and state.history.grid.rows

    def __setstate__(self, parts: tuple[Any, ...]) -> None:
        self._settings, trained, rows = parts
        self._changing = threading.RLock()
        self._state = trained and _State(trained, rows and Kept(trained.sampling, trained.sampling.stored_grid(rows)))


def forecast(
    data: Any, h: int, *, level: Any = None, quantiles: Any = None, X_df: Any = None, start: Any = None, **settings: Any
) -> Any:
    """Fits an `ESRNN` with these settings and predicts, in one call.

    Args:
        data: A long frame, a sequence of numbers, or many of those.
        h: Steps to forecast.
        level: Interval levels in percent.
        quantiles: Probabilities.
        X_df: The future regressors.
        start: The time from which every series is forecast.
        **settings: Any other argument of `ESRNN`.

    Returns:
        As `ESRNN.predict`.

    Raises:
        DataError: If the data cannot be used as it is; the message names the cause.
        ValueError: If a setting is out of range.

    Example:
        >>> import esrnn
        >>> esrnn.forecast([10, 20, 30, 20] * 10, 4).mean.round()
        array([10., 20., 30., 20.])
    """
    model = ESRNN(h, **settings)
    Bands.parse(level, quantiles)
    holds_history = model.fit(data)._fitted().history is not None
    return model.predict(None if holds_history else data, level=level, quantiles=quantiles, X_df=X_df, start=start)
