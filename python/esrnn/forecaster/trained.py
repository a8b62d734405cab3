"""From rows to the core and back: one call for training, and one for forecasting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats
from esrnn._checks import several
from esrnn._data.frequency import Frequency
from esrnn._data.grid import Grid
from esrnn._data.sampling import Sampling
from esrnn._data.timeline import Timeline
from esrnn._data.write import Labels
from esrnn.forecaster import regressors
from esrnn.forecaster.inputs import Vocabulary, gather
from esrnn.forecaster.prediction import Prediction, Report
from esrnn.forecaster.progress import progress_bar
from esrnn.forecaster.results import Bands
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import Settings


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
        grid = sampling.lay_out(Timeline(pool), whole_end=end)
        vocabulary = Vocabulary.of(settings, regressors.choose_encoding(sample.counted), grid)
        core_settings = settings.for_core(
            horizon=settings.h + sampling.clock_change_steps,
            frequency={"kind": "integer", "step": 1}
            if rows.is_array
            else {"kind": frequency.kind, "step": frequency.step},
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

    def future(self, grid: Grid, X_df: Any) -> Floats | None:
        regressors.check_given(X_df, self.encoding)
        if not self.encoding:
            return None
        ticks = grid.times_ahead(np.arange(1, self.settings.h + 1))
        return regressors.read_future(X_df, self.settings.schema, self.encoding, grid.rows, ticks)

    def predict(self, grid: Grid, bands: Bands, future: Floats | None, *, components: bool = False) -> Prediction:
        """`future` holds the regressors, as series × h × columns. Without it they are taken to be as usual."""
        h, count = self.settings.h, len(grid.rows.ids)
        horizon = h + self.sampling.clock_change_steps
        columns = grid.columns_ahead(h, horizon)
        picked = np.s_[:, :h] if columns is None else (np.arange(count)[:, None], columns)
        ahead = np.full((count, horizon, len(self.encoding)), np.nan)
        if future is not None:
            ahead[picked] = future
        inputs, threads = gather(self.settings, self.vocabulary, grid, ahead), self.settings.threads
        with progress_bar("predict", self.settings.progress) as progress:
            answer = self.core.predict(inputs, horizon, bands.probabilities, components, threads, progress)
        tables = bands.sort(answer["point"][picked], [table[picked] for table in answer["quantiles"]])
        parts = {
            name: table[picked] for name, table in answer["components"].items() if name != "regressors" or self.encoding
        }
        method = Labels(answer["method"], answer["method_names"])
        report = Report(
            grid, answer["status"], method, answer["season_length"], answer["insample_mae"], answer["clipped"]
        )
        return Prediction(grid, tables, parts, report)

    def fitted_values(self, grid: Grid) -> Floats:
        """One for each row."""
        values = self.core.fitted_values(gather(self.settings, self.vocabulary, grid), self.settings.threads)
        return grid.at_rows(values)
