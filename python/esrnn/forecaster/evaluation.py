"""`evaluate`: how good a backtest is, overall or part by part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from esrnn import _core
from esrnn._arrays import Floats, Integers
from esrnn._checks import several
from esrnn._data.grid import Grid
from esrnn._data.ids import Attribute, Codes, combine, group
from esrnn._data.read import open_table, read
from esrnn._data.rows import Rows, Source
from esrnn._data.sampling import find_frequency
from esrnn._data.schema import DEFAULT_ID, Schema
from esrnn._data.table import Labels, Times
from esrnn._data.timeline import Timeline, position
from esrnn._data.write import beside, write
from esrnn.errors import DataError
from esrnn.forecaster.hierarchy.nodes import with_nodes
from esrnn.forecaster.model import ESRNN
from esrnn.forecaster.outcomes import BacktestFrame, Forecast, Outcomes
from esrnn.forecaster.prediction import History
from esrnn.forecaster.sample import Sample
from esrnn.forecaster.settings import Settings
from esrnn.forecaster.trained import Trained

_OWN_PARTS = ("series", "step", "cutoff")
_WHOLE_WEEKS = {365: 364}
"""A year of days is taken as 52 weeks, so that weekdays agree."""


def _structure(backtest: BacktestFrame, data: Any) -> dict[str, Any]:
    """The id columns and the hierarchy, which a `group` column that the data lacks gives away."""
    keys = backtest.keys
    if (
        len(keys) < 2
        or keys[0].rstrip("_") != "group"
        or keys[0] in open_table(data, Schema(tuple(keys), "", "")).names
    ):
        return {"id_col": keys or DEFAULT_ID}
    codes, names = backtest.labels(keys[0])
    groupings = []
    for name in (str(names[code]) for code in np.unique(codes)):
        named = [key for key in keys[1:] if f"/{key}/" in f"/{name}/"]
        groupings.append(sorted(named, key=lambda key: f"/{name}/".index(f"/{key}/")))
    # The id's columns come last, in the order in which the bottom's name has them.
    bottoms = [grouping for grouping in groupings if grouping and grouping == keys[-len(grouping) :]]
    if not bottoms:
        raise DataError("the backtest of a hierarchy must still have its bottom series; evaluate it whole")
    return {"id_col": max(bottoms, key=len), "hierarchy": groupings if len(groupings) > 1 else [[]]}


@dataclass(frozen=True)
class Baseline:
    """For each row of a backtest: its step, the seasonal naive forecast, and the scale of MASE."""

    season: int
    steps: Integers
    forecast: Floats
    scale: Floats


def _season(settings: Settings, rows: Rows, grid: Grid, horizon: int, typical_length: float) -> int:
    """Of the seasons that a typical history has more than one of, the nearest to the horizon."""
    if settings.season_length:
        seasons = several(settings.season_length)
    else:
        seasons = tuple(_WHOLE_WEEKS.get(season, season) for season in grid.frequency.seasons())
        if not seasons and (sample := Sample.of(rows)):
            seasons = tuple(Trained.fit(replace(settings, corrector="pretrained"), sample, grid.frequency).core.periods)
        seasons = tuple(season for season in seasons if season < typical_length)
    return int(min(seasons, key=lambda season: abs(np.log(season / horizon)), default=1))


def _baseline(settings: Settings, rows: Rows, history: History, outcomes: Outcomes) -> Baseline:
    frequency = find_frequency(Timeline(rows), None if rows.is_array else settings.frequency, settings.gaps)
    ticks, times = np.unique(history.ticks, return_inverse=True)
    offsets = np.concatenate([[0], np.cumsum(np.bincount(history.series))])
    every = Rows(
        Source("numpy"),
        rows.clock,
        np.arange(len(offsets) - 1),
        offsets,
        history.columns[""],
        (ticks, times.astype(np.uint32)),
    )
    timeline, last = Timeline(every), int(outcomes.cutoffs.max())
    grid = Grid(timeline, frequency, end=last, zeros=settings.gaps == "zero", until=last, local=False)

    def cells(ticks: Integers) -> Integers:
        """Counted from the start of each row's series."""
        kind, (distinct, inverse) = frequency.kind, np.unique(ticks, return_inverse=True)
        places = distinct if kind in ("integer", "time") else position(rows.clock.to_local(distinct), rows.clock, kind)
        firsts = timeline.positions(kind)[every.times[offsets[:-1]]]
        return np.asarray((places[inverse] - firsts[outcomes.series]) // timeline.step(frequency))

    cutoffs = np.unique(outcomes.cutoffs, return_inverse=True)[1].astype(np.uint32)
    windows, examples = combine([outcomes.series.astype(np.uint32), cutoffs], len(cutoffs))
    targets, lengths = cells(outcomes.ticks), np.maximum(cells(outcomes.cutoffs)[examples] + 1, 0)
    np.minimum.at(lengths, windows, np.maximum(targets, 0))
    steps, starts = np.maximum(targets - lengths[windows] + 1, 1), grid.offsets[outcomes.series[examples]]
    horizon = int(steps.max())
    season = _season(settings, rows, grid, horizon, float(np.median(lengths)))
    table = _core.naive_forecasts(grid.values, starts, starts + lengths, season, horizon).reshape(-1, 1 + horizon)
    return Baseline(season, steps, table[windows, steps], table[windows, 0])


def _scores(
    forecast: Forecast, outcomes: Outcomes, baseline: Baseline, parts: Codes, levels: list[float]
) -> dict[str, Floats]:
    """Each measure for each part. A row that a measure is not defined for is left out of it."""
    actual, scale, count = outcomes.actual, baseline.scale, int(parts.max()) + 1

    def ratio(above: Floats, below: Floats | float = 1.0) -> Floats:
        known = np.isfinite(above + below)
        sums = [np.bincount(parts, np.where(known, each, 0.0), count) for each in (above, below)]
        return np.asarray(sums[0] / np.where(sums[1] > 0, sums[1], np.nan))

    error, undefined = forecast.point - actual, np.full(len(actual), np.nan)
    losses = [
        np.maximum(p * (actual - value), (p - 1) * (actual - value)) for p, value in forecast.all_quantiles().items()
    ]
    sizes = np.abs(actual) + np.abs(forecast.point)
    scores: dict[str, Any] = {
        "n": np.bincount(parts[np.isfinite(error)], minlength=count),
        "mase": ratio(np.abs(error) / scale),
        "smape": 200 * ratio(np.abs(error) / np.where(sizes == 0, 1.0, sizes)),
        "wape": 100 * ratio(np.abs(error), np.abs(actual)),
        "bias": 100 * ratio(error, np.abs(actual)),
        "quantile_loss": ratio(2 * np.mean(losses or [undefined], axis=0) / scale),
    }
    for level in levels:
        lower, upper = (side.get(level, undefined) for side in (forecast.lower, forecast.upper))
        covered = np.where(np.isnan(actual + lower + upper), np.nan, (lower <= actual) & (actual <= upper))
        scores[f"coverage_{level}"] = 100 * ratio(covered)
    return scores | {"skill": 100 * (1 - ratio(np.abs(error) / scale, np.abs(baseline.forecast - actual) / scale))}


class Evaluation:
    """A backtest beside its baseline."""

    def __init__(self, settings: Settings, rows: Rows, backtest: BacktestFrame) -> None:
        self.settings, self.rows = settings, rows
        self.index, self.history = with_nodes(settings, rows)
        self.outcomes = backtest.read(self.index)
        self.baseline = _baseline(settings, rows, self.history, self.outcomes)

    def _keys(self, by: Sequence[str]) -> dict[str, Attribute]:
        """The columns, with a value for each series, that tell the parts apart."""
        keys, above = self.index.columns, np.full(self.history.series[-1] + 1 - len(self.rows.ids), None)
        named = [*list(keys)[: 1 if self.settings.hierarchy else 0], *(keys if "series" in by else ()), *by]
        static = {name: Attribute(np.append(above, own.values), own.type) for name, own in self.rows.attributes.items()}
        return {name: (static | keys)[name] for name in named if name in static | keys}

    def table(self, by: Sequence[str], others: Mapping[str, Forecast] | None = None) -> Any:
        """A row for each part and model: the backtest's, and any `others`."""
        outcomes, baseline, keys = self.outcomes, self.baseline, self._keys(by)
        timed = {
            name: values
            for name, values in (("cutoff", outcomes.cutoffs), ("step", baseline.steps))
            if name in by and name not in keys
        }
        told = [key.ranks()[outcomes.series] for key in keys.values()] + list(timed.values())
        ranks = [Attribute(values).ranks() for values in told]
        parts, examples = group(ranks, len(outcomes.series))
        models = outcomes.forecasts | beside(outcomes.forecasts, others or {})
        levels = sorted({level for forecast in models.values() for level in forecast.lower})
        scores = [_scores(forecast, outcomes, baseline, parts, levels) for forecast in models.values()]
        examples = np.repeat(examples, len(models))
        columns: dict[str, Any] = {
            name: Times(own[examples]) if name == "cutoff" else own[examples] for name, own in timed.items()
        }
        columns["model"] = Labels(np.arange(len(examples)) % len(models), list(models))
        columns |= {name: np.column_stack([own[name] for own in scores]) for name in scores[0]}
        columns["season_length"] = np.full(len(examples), baseline.season)
        return write(replace(self.index, columns=keys), outcomes.series[examples], beside(keys, columns))


def evaluate(
    backtest: Any,
    data: Any,
    by: str | Sequence[str] | None = None,
    *,
    season_length: int | None = None,
    freq: str | int | None = None,
    gaps: str = "auto",
) -> Any:
    """Scores the result of `cross_validation` against the seasonal naive forecast.

    Args:
        backtest: That result. Further columns of forecasts are scored as other models.
        data: What it was made from.
        by: "series", "step", "cutoff", an id or static column, or several of those. A hierarchy is always scored
            grouping by grouping.
        season_length: The season of the naive forecast and of MASE. By default the data's nearest to the horizon.
        freq: As for `ESRNN`.
        gaps: As for `ESRNN`.

    Returns:
        A row for each part and model: `n` rows scored, `mase`, `smape`, `wape` and `bias` (percent of the actual
        total), `quantile_loss` (on MASE's scale), `coverage_80` and so on (percent), `skill` (percent less error
        than seasonal naive) and the `season_length` used.

    Raises:
        DataError: If the backtest lacks its columns, or has a series that the data lacks.

    Example:
        >>> import esrnn
        >>> y = [10.0, 20.0, 30.0, 20.0] * 10
        >>> backtest = esrnn.ESRNN(4).cross_validation(y)
        >>> esrnn.evaluate(backtest, y)["wape"].round(1)
        array([0.])
    """
    frame, wanted = BacktestFrame(backtest), list(dict.fromkeys(several(by)))
    static = [name for name in wanted if name not in (*_OWN_PARTS, *frame.keys)]
    names = {"time_col": frame.time_col, "target_col": frame.target_col, "alias": "\0"}
    options: dict[str, Any] = {"gaps": gaps, "static": static, "progress": False, **names, **_structure(frame, data)}
    settings = ESRNN(1, freq, season_length, **options).settings
    return Evaluation(settings, read(data, settings.schema), frame).table(wanted)
