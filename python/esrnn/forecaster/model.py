"""`ESRNN`, the public face of the forecaster."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from esrnn import _core, _storage
from esrnn._checks import several
from esrnn._data.grid import Grid
from esrnn._data.rows import Rows
from esrnn._data.timeline import Timeline
from esrnn._data.write import Times, write
from esrnn._engines import open_engine
from esrnn._engines.protocol import Engine
from esrnn.errors import DataError, DataTypeError, NotFittedError
from esrnn.forecaster import jobs, plot, regressors, store
from esrnn.forecaster.backtest import Backtest
from esrnn.forecaster.prediction import Prediction, Report, complain
from esrnn.forecaster.results import Bands, Summary
from esrnn.forecaster.settings import CHANGEABLE, Settings
from esrnn.forecaster.trained import Trained


@dataclass(frozen=True)
class _State:
    """Replaced whole at the end of a call, so a call that fails changes nothing."""

    trained: Trained
    history: Grid | None
    last: Report | Engine | None = None
    """What `report` tells of: the last prediction, data on a cluster, or `None` for the history."""
    asked: tuple[Any, int | None] = (None, None)
    """The future regressors and the horizon that the history was last forecast with."""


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
        effort: Scales the training budget.
        gaps: What an absent time means. "auto" reads it as missing, unless the data looks like sales.
        nonnegative: Whether to clip at zero. "auto" clips the series that were never negative.
        errors: Whether a series that cannot be forecast gets nulls and a warning, or raises.
        seed: With the data, decides every bit of the result on one machine.
        n_jobs: Threads; every core by default.
        progress: Whether long work shows a bar; by default on a terminal or in a notebook.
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
        effort: float = 1.0,
        gaps: Literal["auto", "missing", "zero"] = "auto",
        nonnegative: Literal["auto"] | bool = "auto",
        errors: Literal["warn", "raise"] = "warn",
        seed: int = 0,
        n_jobs: int | None = None,
        id_col: str = "unique_id",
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
            self._settings = replace(self._settings, **{name: value})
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
        if (rows := open_engine(data, self._settings.schema, adds=adds).rows) is None:
            raise DataTypeError("only fit, predict and cross_validation take a Dask frame; compute it first")
        return rows

    def _grid(self, data: Any = None) -> Grid:
        """The grid of `data`, or else the history."""
        state = self._fitted()
        if data is not None:
            return state.trained.sampling.grid(self._rows(data))
        if state.history is None:
            raise NotFittedError(
                "the model holds no history (it was saved with history=False, or fitted on a Dask frame); "
                "pass the series, as in predict(data)"
            )
        return state.history

    def fit(self, data: Any) -> Self:
        """Trains on a long frame, one sequence or many. Frequency, seasons and regressors are fixed from here on."""
        engine = open_engine(data, self._settings.schema, keep=True)
        trained = jobs.fit(self._settings, engine)
        if engine.rows is None:
            with self._changing:
                self._state = _State(trained, None, engine)
        else:
            regressors.check_kinds(engine.rows, trained.encoding)
            self._keep(trained, trained.sampling.lay_out(Timeline(engine.rows)))
        return self

    def _keep(self, trained: Trained, history: Grid) -> None:
        if self._settings.errors == "raise":
            complain(history.rows, _core.series_statuses(history.series), "raise")
        with self._changing:
            self._state = _State(replace(trained, sampling=trained.sampling.ending_with(history.rows)), history)

    def predict(
        self, data: Any = None, *, h: int | None = None, level: Any = None, quantiles: Any = None, X_df: Any = None
    ) -> Any:
        """Forecasts the history, or the series of `data`, whether training saw them or not.

        Args:
            h: Steps to forecast, if not those that the model was made for.
            level: Interval levels in percent, such as [80, 95].
            quantiles: Probabilities, such as [0.1, 0.9].
            X_df: The regressors of each series for the next h times.

        Returns:
            A frame like the data's, with h rows for each series; for arrays, `Forecasts`.
        """
        state, bands, settings = self._fitted(), Bands.parse(level, quantiles), self._settings
        trained = state.trained.reaching(h)
        regressors.check_given(X_df, state.trained.encoding)
        engine = None if data is None else open_engine(data, settings.schema)
        last: Report | Engine
        if engine and engine.rows is None:
            result, last = jobs.predict(trained, engine, bands, X_df), engine
        else:
            grid = state.trained.sampling.grid(engine.rows) if engine and engine.rows else self._grid()
            prediction = trained.predict(grid, bands, trained.future(grid, X_df))
            result, last = prediction.result(settings), prediction.report
        with self._changing:  # another thread may have refitted or updated the model meanwhile
            if (now := self._fitted()).history is state.history and now.trained is state.trained:
                self._state = replace(now, last=last, asked=(X_df, h) if data is None else now.asked)
        return result

    def update(self, data: Any) -> Self:
        """Adds new rows and series to the history, and replaces restated rows. The corrector is not retrained."""
        with self._changing:
            trained, history, new = self._fitted().trained, self._grid().rows, self._rows(data, adds=True)
            regressors.check_kinds(new, trained.encoding)
            self._keep(trained, trained.sampling.grid(history.joined(new)))
        return self

    def cross_validation(
        self, data: Any, *, n_windows: int = 1, step_size: int | None = None, level: Any = None, refit: bool = True
    ) -> Any:
        """Forecasts from `n_windows` past cutoffs, `step_size` (by default h) apart. The model is unchanged.

        With `refit=False`, the corrector is trained once, at the first cutoff.
        """
        bands, engine = Bands.parse(level), open_engine(data, self._settings.schema)
        return Backtest.train(self._settings, engine, n_windows, step_size, refit).frame(bands)

    def report(self) -> Any:
        """A row for each series of the last fit or predict: its status, size, method, season and in-sample error."""
        state = self._fitted()
        last = state.last or state.trained.predict(self._grid(), Bands.parse(), None).report
        return last.frame(self._settings) if isinstance(last, Report) else jobs.report(state.trained, last)

    def summary(self) -> Summary:
        """What was inferred and chosen, and the held-back error of the backbone and of each corrector."""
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

    def _forecast(
        self, grid: Grid, bands: Bands, asked: tuple[Any, int | None], *, components: bool = False
    ) -> Prediction:
        trained = self._fitted().trained.reaching(asked[1])
        return trained.predict(grid, bands, trained.future(grid, asked[0]), components=components)

    def _asked(self, data: Any, X_df: Any, h: int | None) -> tuple[Any, int | None]:
        """Without any of these, a call follows the last forecast of the history."""
        last_X_df, last_h = self._fitted().asked
        return (last_X_df, last_h if h is None else h) if X_df is None and data is None else (X_df, h)

    def components(self, data: Any = None, *, h: int | None = None, X_df: Any = None) -> Any:
        """The forecast, and the `backbone`, `season`, `correction` (and `regressors`) that add up to it."""
        prediction = self._forecast(self._grid(data), Bands.parse(), self._asked(data, X_df, h), components=True)
        return prediction.frame(self._settings)

    def fitted_values(self, data: Any = None) -> Any:
        """Each row of the history, with the seasonal backbone's one-step value for it."""
        grid = self._grid(data)
        rows, fitted = grid.rows, self._fitted().trained.fitted_values(grid)
        columns: dict[str, Any] = {
            self.time_col: Times(rows.ticks[rows.times]),
            self.target_col: rows.y.copy(),
            self.alias: fitted,
        }
        return write(rows, self.id_col, rows.series, columns)

    def plot(
        self, ids: Any = None, level: Any = None, *, data: Any = None, h: int | None = None, X_df: Any = None
    ) -> Any:
        """A matplotlib figure of history, forecast and intervals, for these ids or else the first eight."""
        grid, bands = self._grid(data), Bands.parse(level)
        rows, wanted = grid.rows, several(ids)
        series = np.arange(min(len(rows.ids), plot.DEFAULT_SERIES))
        if wanted:
            series = rows.find_series(np.fromiter(wanted, object))
        if (series < 0).any():
            raise DataError(f"there is no series {wanted[np.argmin(series)]!r} to plot")
        if len(series) > plot.MAX_SERIES:
            raise ValueError(f"a figure holds at most {plot.MAX_SERIES} series, got {len(series)}")
        chosen = self._fitted().trained.sampling.lay_out(Timeline(rows.take(series)), whole_end=rows.end)
        return plot.plot_forecasts(self._forecast(chosen, bands, self._asked(data, X_df, h)))

    def save(self, path: _storage.PathLike, *, history: bool = True) -> None:
        """Writes one file, atomically. Without its history, the loaded model needs `predict(data)`."""
        state = self._fitted()
        rows = state.history.rows if history and state.history else None
        _storage.save(path, store.KIND, *store.to_parts(state.trained, rows))

    @classmethod
    def load(cls, path: _storage.PathLike) -> Self:
        """Reads a saved model. No code in the file is run."""

        def build(description: Any, arrays: _storage.Arrays, version: int) -> Any:
            trained, rows = store.from_parts(description, arrays, version, ESRNN(1).settings)
            model = cls.__new__(cls)
            model.__setstate__((trained.settings, trained, rows))
            return model

        loaded: Self = _storage.load(path, store.KIND, build)
        return loaded

    def __getstate__(self) -> tuple[Any, ...]:
        state = self._state
        return self._settings, state and state.trained, state and state.history and state.history.rows

    def __setstate__(self, parts: tuple[Any, ...]) -> None:
        self._settings, trained, rows = parts
        self._changing = threading.RLock()
        self._state = trained and _State(trained, rows and trained.sampling.stored_grid(rows))


def forecast(data: Any, h: int, *, level: Any = None, quantiles: Any = None, X_df: Any = None, **settings: Any) -> Any:
    """Fits an `ESRNN` with these settings and predicts, in one call."""
    model = ESRNN(h, **settings)
    Bands.parse(level, quantiles)
    holds_history = model.fit(data)._fitted().history is not None
    return model.predict(None if holds_history else data, level=level, quantiles=quantiles, X_df=X_df)
