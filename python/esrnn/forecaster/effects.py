"""What each holiday, event and regressor does, as a frame."""

from statistics import NormalDist
from typing import Any

import numpy as np

from esrnn._data.grid import Grid
from esrnn._data.table import Labels
from esrnn._data.write import Index, beside, write
from esrnn.forecaster.inputs import Vocabulary, gather
from esrnn.forecaster.trained import Trained

_UNITS = {"elasticity": "elasticity", "slope": "percent per unit"}
_VERDICTS = ["lowers", "none", "raises", "unknown"]


def _name(vocabulary: Vocabulary, kind: str, index: int, category: int) -> str:
    if kind in ("holiday", "event"):
        return (vocabulary.holidays if kind == "holiday" else vocabulary.events)[index]
    name, labels = list(vocabulary.regressors.items())[index]
    return f"{name}={labels[category]}" if labels else name


def effects_frame(trained: Trained, grid: Grid, level: float, *, by_series: bool) -> Any:
    settings, rows = trained.settings, grid.rows
    causes, pooled, own = trained.core.effects(gather(settings, trained.vocabulary, grid), settings.threads)
    logs, errors, signs = (own if by_series else pooled).reshape(-1, 3).T
    count, kinds = len(rows.ids) if by_series else 1, [kind for kind, _, _ in causes]
    codes = np.tile(np.arange(len(causes)), count)
    is_elasticity = np.array([kind == "elasticity" for kind in kinds], bool)[codes]
    margin = NormalDist().inv_cdf(0.5 + level / 200) * errors
    with np.errstate(over="ignore"):
        values = [np.where(is_elasticity, each, 100 * np.expm1(each)) for each in (logs, logs - margin, logs + margin)]
    columns: dict[str, Any] = {
        "kind": Labels(codes, [kind if kind in ("holiday", "event") else "regressor" for kind in kinds]),
        "name": Labels(codes, [_name(trained.vocabulary, *cause) for cause in causes]),
        "unit": Labels(codes, [_UNITS.get(kind, "percent") for kind in kinds]),
        **dict(zip(("effect", "lower", "upper"), values, strict=True)),
        "verdict": Labels(np.where(np.isnan(logs), 3, signs + 1).astype(np.intp), _VERDICTS),
    }
    index = Index.of(rows, settings.id_cols if by_series else ())
    return write(index, np.repeat(np.arange(count), len(causes)), beside(index.columns, columns))
