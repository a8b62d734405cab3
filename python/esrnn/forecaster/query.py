"""What a call asks of a trained model, and the columns of its answer."""

from dataclasses import dataclass
from typing import Any

from esrnn._data.moments import Moment
from esrnn._data.write import beside
from esrnn._engines.protocol import Columns
from esrnn.forecaster.results import Bands
from esrnn.forecaster.settings import Settings


def group_column(settings: Settings) -> str:
    """The column that names the grouping of each node of a hierarchy."""
    (name,) = beside([*settings.key_columns, settings.time_col, settings.target_col, settings.alias], {"group": None})
    return name


def key_columns(settings: Settings) -> Columns:
    """Those that name the series of a result."""
    if not settings.hierarchy:
        return dict.fromkeys(settings.id_cols, "id")
    return {group_column(settings): "text", **dict.fromkeys(settings.key_columns, "nullable id")}


@dataclass(frozen=True)
class Query:
    bands: Bands = Bands([], [])
    start: Moment | None = None
    total: bool = False
    """Whether the point and the bands are those of the sum over the horizon."""
    paths: int = 0
    seed: int = 0
    breakdown: str | None = None
    """"summary" or "detail"."""

    def for_core(self, settings: Settings, horizon: int, *, reconciled: bool) -> dict[str, Any]:
        return {
            "horizon": horizon,
            "point": "mean" if reconciled else settings.point,
            "quantiles": self.bands.probabilities,
            "moments": reconciled,
            **{name: getattr(self, name) for name in ("total", "paths", "seed", "breakdown")},
        }

    def columns(self, settings: Settings) -> Columns:
        """Without any components, which only the model knows."""
        keys = key_columns(settings)
        given = [*keys, settings.time_col]
        sample: Columns = beside([*given, settings.alias], {"sample": "int"} if self.paths else {})
        values: Columns = beside(given, dict.fromkeys(self.bands.names(settings.alias), "float"))
        return {**keys, **sample, settings.time_col: "time", **values}
