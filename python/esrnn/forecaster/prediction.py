"""The core's answer for the series of a grid, and the frames that are made of it."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Floats, Integers
from esrnn._data.grid import Grid
from esrnn._data.rows import Rows
from esrnn._data.write import Labels, Times, beside, write
from esrnn._engines.protocol import Columns
from esrnn._spelling import as_options, setting
from esrnn.errors import DataError, SkippedSeriesWarning
from esrnn.forecaster.results import Tables
from esrnn.forecaster.settings import Settings
from esrnn.forecasting.contract import FC_ERR_EMPTY_SERIES, FC_OK, fc_status_name


def complain(rows: Rows, status: Integers, errors: str) -> None:
    """Raises, or warns once, if any series is refused."""
    if (refused := np.flatnonzero(status != FC_OK)).size:
        cause = "has no values" if status[refused[0]] == FC_ERR_EMPTY_SERIES else "holds an infinity"
        message = (
            f"{refused.size} of {len(status)} series cannot be forecast: {rows.name(refused[0])} {cause} "
            f"({fc_status_name(status[refused[0]])})"
        )
        if errors == "raise":
            raise DataError(f"{message}; fix or drop them, or pass {setting('errors', 'warn')}")
        hint = "the others are unaffected" if as_options.get() else "report() lists them"
        warnings.warn(f"{message}; their forecasts are null, and {hint}", SkippedSeriesWarning, 4)


@dataclass(frozen=True)
class Report:
    """What became of each series."""

    grid: Grid
    status: Integers
    method: Labels
    season_length: Integers
    insample_mae: Floats
    clipped: NDArray[np.bool_]

    COLUMNS: ClassVar[Columns] = {
        "status": "int",
        "status_name": "text",
        "n_obs": "int",
        "n_missing": "int",
        "last_time": "time",
        "method": "text",
        "season_length": "int",
        "insample_mae": "float",
        "clipped": "bool",
    }

    def frame(self, settings: Settings) -> Any:
        grid, rows = self.grid, self.grid.rows
        statuses, status_codes = np.unique(self.status, return_inverse=True)
        # On the wall clock an hour may have been dropped or added, so the rows are counted instead.
        missing = np.bincount(rows.series[np.isnan(rows.y)], minlength=len(rows.ids))
        missing += 0 if grid.fills_gaps else grid.spans - rows.lengths
        missing += grid.blanked
        columns: dict[str, Any] = vars(self) | {
            "status_name": Labels(status_codes, [fc_status_name(status) for status in statuses]),
            "n_obs": grid.spans - missing,
            "n_missing": missing,
            "last_time": Times(grid.times_ahead(np.zeros(1, np.int64))),
        }
        return write(
            rows,
            settings.id_col,
            np.arange(len(rows.ids)),
            beside([settings.id_col], {name: columns[name] for name in self.COLUMNS}),
        )


@dataclass(frozen=True)
class Prediction:
    grid: Grid
    tables: Tables
    components: dict[str, Floats]
    report: Report

    def frame(self, settings: Settings) -> Any:
        """A row for each series and step, with every table."""
        rows, h = self.grid.rows, self.tables.point.shape[1]
        times = Times(self.grid.times_ahead(np.arange(1, h + 1)))
        columns: dict[str, Any] = {
            settings.time_col: times,
            **beside([settings.id_col, settings.time_col], self.tables.columns(settings.alias)),
        }
        columns |= beside([settings.id_col, *columns], self.components)
        return write(rows, settings.id_col, np.repeat(np.arange(len(rows.ids)), h), columns)

    def result(self, settings: Settings) -> Any:
        """What `predict` returns, once the user is told of any refused series."""
        rows, status = self.grid.rows, self.report.status
        complain(rows, status, settings.errors)
        return self.tables.as_forecasts(status, rows.source.has_ids) if rows.is_array else self.frame(settings)
