"""From rows to the core and back: one call for training, and one for forecasting."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esrnn import _core
from esrnn._arrays import Floats, Integers
from esrnn.errors import DataError, SkippedSeriesWarning
from esrnn.forecaster import regressors
from esrnn.forecaster.calendar import inference
from esrnn.forecaster.calendar.frequency import Frequency
from esrnn.forecaster.calendar.grid import Grid, check_times, clock_change_steps
from esrnn.forecaster.calendar.positions import Timeline
from esrnn.forecaster.frames.rows import Rows
from esrnn.forecaster.frames.write import Labels, Times, write
from esrnn.forecaster.progress import progress_bar
from esrnn.forecaster.results import Bands
from esrnn.forecaster.settings import Settings, several
from esrnn.forecasting.contract import FC_ERR_EMPTY_SERIES, FC_OK, fc_status_name

COMPONENTS = ("backbone", "season", "correction", "regressors")


def find_frequency(timeline: Timeline, settings: Settings, known: Frequency | None = None) -> Frequency:
    """The frequency that is known, given or inferred, once the times are checked against it."""
    frequency = known or settings.frequency
    if timeline.rows.is_array:
        return frequency or Frequency("integer", 1)
    found = frequency or inference.infer(timeline)
    if timeline.clock.kind == "period":  # a period has no place within itself
        found = replace(found, anchor=None)
    check_times(timeline, found, settings.gaps, inferred=frequency is None)
    return found


def lay_out(
    timeline: Timeline,
    settings: Settings,
    frequency: Frequency,
    local: bool,
    *,
    whole_end: int | None = None,
    cutoffs: Integers | None = None,
) -> Grid:
    """Pads each series to its cutoff if it has one. Otherwise only zeros are padded, to the data's last tick.

    That is `whole_end` if the rows are just a part of the data.
    """
    rows, zeros = timeline.rows, settings.gaps == "zero"
    end: Integers | int | None = cutoffs
    if cutoffs is None and zeros and not rows.is_array:
        end = int(rows.ticks[-1]) if whole_end is None else whole_end
    local = local and rows.clock.zone is not None
    return Grid(timeline, frequency, fill=0.0 if zeros else np.nan, end=end, local=local)


def complain(rows: Rows, status: Integers, errors: str) -> None:
    """Raises, or warns once, if any series is refused."""
    if (refused := np.flatnonzero(status != FC_OK)).size:
        cause = "has no values" if status[refused[0]] == FC_ERR_EMPTY_SERIES else "holds an infinity"
        message = (
            f"{refused.size} of {len(status)} series cannot be forecast: {rows.name(refused[0])} {cause} "
            f"({fc_status_name(status[refused[0]])})"
        )
        if errors == "raise":
            raise DataError(f"{message}; fix or drop them, or pass errors='warn'")
        warnings.warn(f"{message}; their forecasts are null, and report() lists them", SkippedSeriesWarning, 3)


@dataclass(frozen=True)
class Prediction:
    """The core's answer for the series of a grid."""

    grid: Grid
    tables: list[Floats]
    """Series × h: the point forecast, each quantile, then any components."""
    facts: dict[str, NDArray[Any]]
    methods: list[str]

    def frame(self, settings: Settings, names: list[str]) -> Any:
        """The leading tables, under these names."""
        rows, columns = self.grid.rows, dict(zip(names, self.tables, strict=False))
        times = Times(self.grid.times_ahead(np.arange(1, settings.h + 1)))
        series = np.repeat(np.arange(len(rows.ids)), settings.h)
        return write(rows, settings.id_col, series, {settings.time_col: times, **columns})

    def report(self, settings: Settings) -> Any:
        grid, facts = self.grid, self.facts
        rows, (statuses, status_codes) = grid.rows, np.unique(facts["status"], return_inverse=True)
        # On the wall clock an hour may have been dropped or added, so the rows are counted instead.
        missing = np.bincount(rows.series[np.isnan(rows.y)], minlength=len(rows.ids))
        missing += 0 if grid.fills_gaps else grid.spans - rows.lengths
        columns: dict[str, NDArray[Any] | Times | Labels] = {
            "status": facts["status"],
            "status_name": Labels(status_codes, [fc_status_name(status) for status in statuses]),
            "n_obs": grid.spans - missing,
            "n_missing": missing,
            "last_time": Times(grid.times_ahead(np.zeros(1, np.int64))),
            "method": Labels(facts["method"], self.methods),
            **{name: facts[name] for name in ("season_length", "insample_mae", "clipped")},
        }
        return write(rows, settings.id_col, np.arange(len(rows.ids)), columns)


@dataclass(frozen=True)
class Trained:
    """A trained core, and what it takes to feed it. It holds no series."""

    settings: Settings
    core: _core.Model
    frequency: Frequency
    encoding: regressors.Encoding
    facts: dict[str, Any]
    """What `summary` tells of the training data."""

    @classmethod
    def fit(
        cls,
        settings: Settings,
        rows: Rows,
        frequency: Frequency,
        *,
        end: int | None = None,
        counted: regressors.Census | None = None,
        series_count: int | None = None,
    ) -> "Trained":
        """Trains on the pool of `rows`. If they are a sample, the keywords tell of the whole data."""
        if end is None and not rows.is_array:
            end = int(rows.ticks[-1])
        encoding = regressors.choose_encoding(regressors.census(rows) if counted is None else counted)
        extra = clock_change_steps(rows.clock, frequency, end or 0)
        seasons = several(settings.season_length) or frequency.seasons()
        if settings.season_length is None and len(seasons) == 1:
            seasons = [*seasons, 1]  # the calendar's only cycle: no other is looked for
        core_settings = settings.for_core(settings.h + extra, seasons, regressors.width(encoding))
        _core.check_settings(core_settings)  # before the regressors' table is allocated
        pool = rows.take(rows.pool())
        grid = lay_out(Timeline(pool), settings, frequency, extra > 0, whole_end=end)
        with progress_bar("fit", settings.progress) as progress:
            core = _core.Model.fit(core_settings, grid.series, _design(grid, encoding), settings.threads, progress)
        facts = {
            "freq": grid.timeline.name(frequency),
            "n_series": series_count or len(rows.ids),
            "n_trained_on": len(pool.ids),
            "ignored_columns": list(rows.ignored),
        }
        return cls(settings, core, frequency, encoding, facts)

    def grid(self, timeline: Timeline, *, whole_end: int | None = None, cutoffs: Integers | None = None) -> Grid:
        local = self.core.horizon > self.settings.h
        return lay_out(timeline, self.settings, self.frequency, local, whole_end=whole_end, cutoffs=cutoffs)

    def checked_grid(self, rows: Rows, whole_end: int | None = None) -> Grid:
        timeline = Timeline(rows)
        find_frequency(timeline, self.settings, self.frequency)
        return self.grid(timeline, whole_end=whole_end)

    def future(self, grid: Grid, X_df: Any) -> Floats | None:
        if not self.encoding:
            return None
        ticks = grid.times_ahead(np.arange(1, self.settings.h + 1))
        return regressors.read_future(X_df, self.settings, self.encoding, grid.rows, ticks)

    def predict(self, grid: Grid, bands: Bands, future: Floats | None, *, components: bool = False) -> Prediction:
        """`future` holds the regressors, as series × h × columns. Without it they are taken to be as usual."""
        h, horizon, count = self.settings.h, self.core.horizon, len(grid.rows.ids)
        columns = grid.columns_ahead(h, horizon)
        picked = np.s_[:, :h] if columns is None else (np.arange(count)[:, None], columns)
        ahead = np.full((count, horizon, regressors.width(self.encoding)), np.nan)
        if future is not None:
            ahead[picked] = future
        design, threads = _design(grid, self.encoding, ahead), self.settings.threads
        with progress_bar("predict", self.settings.progress) as progress:
            tables, facts, methods = self.core.predict(
                grid.series, design, bands.probabilities, components, threads, progress
            )
        tables = [table[picked] for table in tables]
        bands.enclose(tables)
        return Prediction(grid, tables, facts, methods)

    def fitted_values(self, grid: Grid) -> Floats:
        """One for each row."""
        values = self.core.fitted_values(grid.series, _design(grid, self.encoding), self.settings.threads)
        return grid.at_rows(values)


def _design(grid: Grid, encoding: regressors.Encoding, ahead: Floats | None = None) -> _core.Ragged | None:
    """Each series' rows of regressors, then its rows of `ahead`, flattened."""
    if not (width := regressors.width(encoding)):
        return None
    table, offsets = grid.spread(regressors.encode(grid.rows, encoding), np.nan), grid.offsets
    if ahead is not None:
        table = np.insert(table, np.repeat(offsets[1:], ahead.shape[1]), ahead.reshape(-1, width), axis=0)
        offsets = offsets + np.arange(len(offsets)) * ahead.shape[1]
    return _core.Ragged(table.ravel(), offsets * width)
