"""From rows to the core and back: one call for training, and one for forecasting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers
from esrnn._checks import several
from esrnn._data.frequency import Frequency
from esrnn._data.grid import Grid
from esrnn._data.sampling import Sampling
from esrnn._data.table import Labels
from esrnn._data.timeline import Timeline
from esrnn._data.write import Index, beside
from esrnn.forecaster import regressors
from esrnn.forecaster.inputs import Inputs, Vocabulary, gather
from esrnn.forecaster.prediction import History, Prediction
from esrnn.forecaster.progress import progress_bar
from esrnn.forecaster.query import Query
from esrnn.forecaster.regressors import Future
from esrnn.forecaster.report import Report
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import Settings
from esrnn.forecasting.contract import FC_ERR_LENGTH_MISMATCH, FC_OK


@dataclass(frozen=True)
class Answer:
    """The core's tables, each with a row for each series."""

    status: Integers
    point: Floats
    quantiles: list[Floats]
    totals: list[Floats]
    components: dict[str, Floats]
    moments: list[Floats]
    paths: Floats | None
    limits: Floats
    is_count: NDArray[np.bool_]

    def prediction(self, query: Query, index: Index, ticks: Integers) -> Prediction:
        point, *quantiles = self.totals or [self.point, *self.quantiles]
        tables, ticks = query.bands.sort(point, quantiles), ticks[:, -1:] if query.total else ticks
        return Prediction(query, index, ticks, tables, self.status, self.components, self.paths)


@dataclass(frozen=True)
class Trained:
    """A trained core, and what it takes to feed it. It holds no series."""

    settings: Settings
    core: _core.Model
    sampling: Sampling
    vocabulary: Vocabulary
    facts: dict[str, Any]
    """What `summary` tells of the training data."""

    @classmethod
    def fit(cls, settings: Settings, sample: Sample, frequency: Frequency, cutoff: int | None = None) -> "Trained":
        """Trains on the sample's pool. The data ends at `cutoff`, or else at its last time."""
        rows, end = sample.rows, sample.latest.end if cutoff is None else cutoff
        sampling = replace(Sampling.of(frequency, settings.gaps, rows.clock, end), ignored=settings.ignored_ranges)
        pool = rows.take(rows.pool())
        grid = sampling.lay_out(Timeline(pool), end=end)
        vocabulary = Vocabulary.of(settings, regressors.choose_encoding(sample.counted), grid)
        core_settings = settings.for_core(
            horizon=settings.h + sampling.clock_change_steps,
            frequency={"kind": "integer", "step": 1}
            if rows.is_array
            else {"kind": frequency.kind.removesuffix(" end"), "step": frequency.step},
            seasons=several(settings.season_length) or frequency.seasons(),
            holiday_names=None if settings.holidays is None else len(vocabulary.holidays),
            event_names=len(vocabulary.events),
            regressors=regressors.category_counts(vocabulary.regressors),
        )
        with progress_bar("fit", settings.progress) as progress:
            core = _core.Model.fit(core_settings, gather(settings, vocabulary, grid), settings.threads, progress)
        facts = {
            "freq": grid.timeline.name(frequency),
            "n_series": sample.series_count,
            "n_trained_on": len(pool.ids),
            "ignored_columns": list(rows.ignored),
        }
        return cls(settings, core, sampling, vocabulary, facts)

    @property
    def encoding(self) -> regressors.Encoding:
        return self.vocabulary.regressors

    def reaching(self, h: int | None) -> "Trained":
        """The model, asked for another horizon."""
        return self if h is None else replace(self, settings=replace(self.settings, h=h))

    def times(self, grid: Grid) -> Integers:
        """The ticks to forecast, as series × h."""
        return grid.times_ahead(np.arange(1, self.settings.h + 1))

    def future(self, grid: Grid, X_df: Any) -> Future | None:
        regressors.check_given(X_df, self.encoding)
        return (
            regressors.read_future(X_df, self.settings.schema, self.encoding, grid.rows, self.times(grid))
            if self.encoding
            else None
        )

    def steps(self, grid: Grid, query: Query) -> tuple[int, Integers | None]:
        """The steps that the core forecasts, and which of them each future time is, if daylight saving moves any."""
        if query.total:
            return self.settings.h, None
        horizon = self.settings.h + self.sampling.clock_change_steps
        return horizon, grid.columns_ahead(self.settings.h, horizon)

    def _picked(self, count: int, columns: Integers | None) -> Any:
        return np.s_[:, : self.settings.h] if columns is None else (np.arange(count)[:, None], columns)

    def _named(self, components: dict[str, Floats]) -> dict[str, Floats]:
        """Each regressor's column has its own name."""
        given = {f"regressor.{at}": name for at, name in enumerate(self.encoding)}
        own = {name: table for name, table in components.items() if name not in given}
        if not self.encoding:
            own.pop("regressors", None)
        names = dict(zip(own, beside(self.encoding if given.keys() & components else (), own), strict=True)) | given
        return {names[name]: table for name, table in components.items() if name in names}

    def ask(
        self, inputs: Inputs, query: Query, steps: tuple[int, Integers | None], *, reconciled: bool = False
    ) -> tuple[Answer, Any]:
        """The core's answer, and the columns of its report."""
        settings, (horizon, columns), count = self.settings, steps, len(inputs.values)
        request, picked = query.for_core(settings, horizon, reconciled=reconciled), self._picked(count, columns)
        with progress_bar("predict", settings.progress) as progress:
            told = self.core.predict(inputs, request, settings.threads, progress)
        answer = Answer(
            told["status"],
            told["point"][picked],
            [table[picked] for table in told["quantiles"]],
            told["totals"],
            self._named({name: table[picked] for name, table in told["components"].items()}),
            [table[picked] for table in told["moments"]],
            None if told["paths"] is None else told["paths"].reshape(count, horizon, -1)[picked],
            told["limits"],
            told["is_count"],
        )
        return answer, told

    def answer(
        self, grid: Grid, query: Query, future: Future | None, *, reconciled: bool = False
    ) -> tuple[Answer, Report]:
        """Without a `future`, the regressors are taken to be as usual."""
        steps, count = self.steps(grid, query), len(grid.rows.ids)
        ahead = np.full((count, steps[0], len(self.encoding)), np.nan)
        if future:
            ahead[self._picked(count, steps[1])] = future.values
        inputs = gather(self.settings, self.vocabulary, grid, ahead)
        if query.paths:
            inputs = replace(inputs, keys=_core.stable_hashes(grid.rows.ids.tolist()))
        answer, told = self.ask(inputs, query, steps, reconciled=reconciled)
        if future and (lacking := future.lacking[answer.status[future.lacking] == FC_OK]).size:
            answer.status[lacking] = FC_ERR_LENGTH_MISMATCH
            tables = [answer.point, *answer.quantiles, *answer.totals, *answer.components.values(), *answer.moments]
            for table in tables if answer.paths is None else [*tables, answer.paths]:
                table[lacking] = np.nan
        method = Labels(told["method"], told["method_names"])
        return answer, Report(grid, answer.status, method, told["season_length"], told["insample_mae"], told["clipped"])

    def predict(self, grid: Grid, query: Query, future: Future | None) -> tuple[Prediction, Report]:
        """Each series by itself."""
        answer, report = self.answer(grid, query, future)
        return answer.prediction(query, Index.of(grid.rows, self.settings.id_cols), self.times(grid)), report

    def fitted(self, grid: Grid, breakdown: str | None = None) -> tuple[Floats, dict[str, Floats]]:
        """The one-step value of each cell, and its components."""
        values, components = self.core.fitted(
            gather(self.settings, self.vocabulary, grid), breakdown, self.settings.threads
        )
        return values, self._named(components)

    def explain(self, grid: Grid, breakdown: str | None) -> History:
        """Each row's one-step value, under an empty name, and its components."""
        rows, (values, components) = grid.rows, self.fitted(grid, breakdown)
        columns = {name: grid.at_rows(column) for name, column in ({"": values} | components).items()}
        return History(rows.series, rows.ticks[rows.times], columns)
