"""Reconciliation, beside hierarchicalforecast's sparse solver, and whole forecasts of a hierarchy."""

import numpy as np
import pandas as pd
from esrnn import ESRNN, _core
from tables import against, duration, seconds, table
from timings.inputs import in_fresh_process

STEPS = 28
GROUPINGS = [
    [],
    *([name] for name in ("state", "store", "category", "department", "item")),
    *([place, kind] for place in ("state", "store") for kind in ("category", "department")),
    ["state", "item"],
    ["brand"],
]


def members(count):
    """Each item in ten stores."""
    store, item = np.arange(count) % 10, np.arange(count) // 10
    columns = {"state": store // 4, "category": item % 7 // 3, "department": item % 7, "brand": item // 50}
    return pd.DataFrame({"store": store, "item": item, **columns})


def problem(count):
    """The nodes of each member, and the means and deviations of the members and of the nodes."""
    keys, rng = members(count).assign(total=0), np.random.default_rng(0)
    codes = np.column_stack([keys.groupby(grouping or "total").ngroup() for grouping in GROUPINGS])
    nodes_of = (codes + np.append(0, np.cumsum(codes.max(axis=0) + 1)[:-1])).astype(np.uint32, order="C")
    means = rng.lognormal(-0.5, 1.5, (count, 1)) * rng.uniform(0.7, 1.3, (count, STEPS))
    hierarchy = _core.Hierarchy(nodes_of, int(nodes_of.max()) + 1, 1)
    sums = hierarchy.sum(means)[0].reshape(-1, STEPS)
    deviations = np.sqrt(sums + (0.05 * sums) ** 2)
    above = np.maximum(1.05 * sums + deviations * rng.normal(size=sums.shape), 0)
    return nodes_of, (means, np.sqrt(means + 0.1)), (above, deviations)


def reconcile(nodes_of, bottom, above):
    """Every series' point, as the peer gives."""
    hierarchy = _core.Hierarchy(nodes_of, len(above[0]), 1)
    means = hierarchy.reconcile(bottom, above, np.tile([0.0, np.inf], (len(nodes_of), 1))).reshape(-1, STEPS)
    return hierarchy.sum(means)[0], means


def beside_peer(count):
    from hierarchicalforecast.methods import MinTraceSparse
    from scipy import sparse

    nodes_of, bottom, above = problem(count)
    cells = (nodes_of.ravel(), np.repeat(np.arange(count), len(GROUPINGS)))
    summing = sparse.vstack([sparse.csr_matrix((np.ones(nodes_of.size), cells)), sparse.eye(count)], format="csr")
    means, ours = np.vstack([above[0], bottom[0]]), seconds(lambda: reconcile(nodes_of, bottom, above))
    for name, options in [("its quadratic program", {}), ("its clipping heuristic", {"qp": False})]:
        peer = MinTraceSparse("wls_struct", nonnegative=True, **options)
        yield name, *against(ours, seconds(lambda peer=peer: peer.fit_predict(S=summing, y_hat=means), 1))


def forecast(count, days=120):
    keys, rng = members(count), np.random.default_rng(0)
    y = rng.poisson(rng.lognormal(-0.5, 1.5, (count, 1)), (count, days)).ravel()
    frame = keys.loc[keys.index.repeat(days)].assign(ds=np.tile(pd.date_range("2024", periods=days), count), y=y)
    static = ["state", "category", "department", "brand"]
    model = ESRNN(STEPS, id_col=["store", "item"], static=static, hierarchy=GROUPINGS, corrector="pretrained")
    return seconds(model.fit(frame).predict, 1)


def growth(count):
    start = f"from timings.hierarchy import *; count = {count}\n"
    alone = in_fresh_process(start + "own = problem(count); result = seconds(lambda: reconcile(*own))")
    whole = in_fresh_process(start + "result = forecast(count)")
    return f"{count:,}", *(cell for time, peak in (alone, whole) for cell in (duration(time), f"{peak / 1e6:,.0f} MB"))


def run(_):
    title = f"Reconciling 30,000 series under {len(GROUPINGS)} groupings, {STEPS} steps, one thread"
    table(title, ["non-negative MinTraceSparse", "esrnn", "peer", "ratio"], beside_peer(30_000))
    headings = ["series", "reconciling, one thread", "peak memory", "predict on 120 days, every core", "peak memory"]
    table("As a hierarchy grows", headings, map(growth, (30_000, 300_000)))
