"""What became of each series of a call, and how the user is told."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from esrnn._arrays import Floats, Integers
from esrnn._data.grid import Grid
from esrnn._data.rows import Rows
from esrnn._data.table import Labels, Times
from esrnn._data.write import Index, beside, write
from esrnn._engines.protocol import Columns
from esrnn._spelling import as_options, setting
from esrnn.errors import DataError, LaggingSeriesWarning, SkippedSeriesWarning
from esrnn.forecaster.settings import Settings
from esrnn.forecasting import contract

_CAUSES = {
    contract.FC_ERR_EMPTY_SERIES: "has no values",
    contract.FC_ERR_NON_FINITE: "holds an infinity",
    contract.FC_ERR_PARAM_RANGE: "has a value beyond its bounds",
}


def complain(rows: Rows, status: Integers, errors: str, lacking: str = "") -> None:
    """Raises, or warns once, if any series is refused. `lacking` says what `X_df` lacks, if anything."""
    if (refused := np.flatnonzero(status != contract.FC_OK)).size:
        first = int(status[refused[0]])
        cause = f"{rows.name(refused[0])} {_CAUSES[first]}" if first in _CAUSES else lacking
        message = (
            f"{refused.size} of {len(status)} series cannot be forecast: {cause} ({contract.fc_status_name(first)})"
        )
        if errors == "raise":
            raise DataError(f"{message}; fix or drop them, or pass {setting('errors', 'warn')}")
        hint = "the others are unaffected" if as_options.get() else "report() lists them"
        warnings.warn(f"{message}; their forecasts are null, and {hint}", SkippedSeriesWarning, 5)


def mention_lagging(grid: Grid, settings: Settings) -> None:
    """Integer times that all start alike are positions, so a series that ends sooner is only shorter."""
    rows = grid.rows
    if rows.is_array or not (lagging := np.flatnonzero(grid.steps_behind)).size:
        return
    if rows.clock.dated or settings.hierarchy or np.ptp(rows.times[rows.offsets[:-1]]):
        worst = int(np.argmax(grid.steps_behind))
        outcome = (
            "the hierarchy forecasts all from the data's end"
            if settings.hierarchy
            else f"each is forecast from its own end, unless you pass {setting('start')}"
        )
        warnings.warn(
            f"{lagging.size} of {len(rows.ids)} series stop before the data's end, {rows.name(worst)} by "
            f"{grid.steps_behind[worst]} steps; {outcome}",
            LaggingSeriesWarning,
            5,
        )


@dataclass(frozen=True)
class Report:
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
        "steps_behind": "int",
    }

    def frame(self, settings: Settings) -> Any:
        grid, rows, spans = self.grid, self.grid.rows, self.grid.spans - self.grid.unknown
        statuses, status_codes = np.unique(self.status, return_inverse=True)
        # On the wall clock an hour may have been dropped or added, so the rows are counted instead.
        missing = np.bincount(rows.series[np.isnan(rows.y)], minlength=len(rows.ids))
        missing += 0 if grid.fills_gaps else spans - rows.lengths
        missing += grid.blanked
        columns: dict[str, Any] = vars(self) | {
            "status_name": Labels(status_codes, [contract.fc_status_name(status) for status in statuses]),
            "n_obs": spans - missing,
            "n_missing": missing,
            "last_time": Times(grid.last_times()),
            "steps_behind": grid.steps_behind,
        }
        own = beside(settings.id_cols, {name: columns[name] for name in self.COLUMNS})
        return write(Index.of(rows, settings.id_cols), np.arange(len(rows.ids)), own)
