"""Hierarchies and totals on the field suite, beside the usual ways to get them, and effects on generated data."""

import argparse
import time
import warnings
from pathlib import Path

import causes
import field_suite
import numpy as np
import pandas as pd
from esrnn import ESRNN
from scipy.stats import gmean, norm
from tables import table

LEAD_DAYS = 28
SERVICE = 0.95
PARTS = ["hierarchies", "totals", "effects"]


def model_for(task, **settings):
    told = {"regressors": task.known, "holidays": task.country, "static": task.static}
    return ESRNN(task.h, task.freq, n_jobs=1, **told, **settings)


def known_future(task, window):
    return window.future.drop(columns="y") if task.known else None


def whole_windows(task):
    """Unlike the suite's own, these keep every series: a hierarchy needs its all-zero members too."""
    frame, times = task.frame, np.unique(task.frame.ds)
    for first in range(len(times) - task.window_count * task.h, len(times), task.h):
        future = frame[frame.ds.between(times[first], times[first + task.h - 1])]
        yield field_suite.Window(frame[frame.ds < times[first]], future, None)


def summed(frame, grouping, column):
    """Nodes × times."""
    keys = grouping or ["all"]
    return frame.assign(all=0).groupby([*keys, "ds"], observed=True)[column].sum().unstack("ds", fill_value=0)


def rmsse(task, window, bottom):
    """At each level, of the sums of the bottom series' forecasts; the scale is seasonal naive's in-sample error."""
    future, levels = window.future.merge(bottom, on=["unique_id", "ds"], validate="1:1"), []
    for grouping in [[], *task.hierarchy, ["unique_id"]]:
        past = summed(window.history, grouping, "y").to_numpy(float)
        scale = np.mean((past[:, task.season :] - past[:, : -task.season]) ** 2, axis=1)
        squares = ((summed(future, grouping, "y") - summed(future, grouping, "forecast")) ** 2).mean(axis=1).to_numpy()
        levels.append(np.sqrt(squares[scale > 0] / scale[scale > 0]).mean())
    return np.mean(levels)


def our_hierarchy(task):
    """RMSSE when reconciled and bottom-up, and whether each value is covered at the total, middle and bottom."""
    windows, groupings = list(whole_windows(task)), [[], *task.hierarchy]
    models = [model_for(task, **own).fit(windows[0].history) for own in ({"hierarchy": groupings}, {"point": "mean"})]
    scores, covered = [], [[], [], []]
    for window in windows:
        nodes, apart = (model.predict(window.history, level=[80], X_df=known_future(task, window)) for model in models)
        bottom = nodes[nodes.group == "unique_id"]
        assert (nodes.ESRNN >= 0).all()
        for grouping in [*groupings, ["unique_id"]]:
            own = nodes[nodes.group == ("/".join(grouping) or "total")]
            point, lower, upper = (summed(own, grouping, name) for name in ("ESRNN", "ESRNN-lo-80", "ESRNN-hi-80"))
            np.testing.assert_allclose(point, summed(bottom, grouping, "ESRNN"), rtol=1e-9)
            actual = summed(window.future, grouping, "y")
            place = 2 if grouping == ["unique_id"] else min(len(grouping), 1)
            covered[place].extend(((lower <= actual) & (actual <= upper)).to_numpy().ravel())
        named = (frame[["unique_id", "ds"]].assign(forecast=frame.ESRNN) for frame in (bottom, apart))
        scores.append([rmsse(task, window, frame) for frame in named])
    return np.mean(scores, axis=0), covered


def peer_hierarchy(task):
    """The RMSSE of AutoETS, refitted for each window, under each of hierarchicalforecast's reconcilers."""
    from hierarchicalforecast.core import HierarchicalReconciliation
    from hierarchicalforecast.methods import BottomUp, MinTrace
    from hierarchicalforecast.utils import aggregate
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    methods = {"BottomUp": BottomUp()} | {
        name: MinTrace(name) for name in ("ols", "wls_struct", "wls_var", "mint_shrink")
    }
    columns = list(dict.fromkeys(name for grouping in task.hierarchy for name in grouping))
    spec = [["all"], *(["all", *grouping] for grouping in task.hierarchy), ["all", *columns, "item"]]
    scores = []
    for window in whole_windows(task):
        history = window.history.rename(columns={"unique_id": "item"}).assign(all="all").fillna({"y": 0})
        history = history.astype(dict.fromkeys([*columns, "item"], str))[["all", *columns, "item", "ds", "y"]]
        nodes, summing, tags = aggregate(history, spec)
        engine = StatsForecast([AutoETS(season_length=task.season)], freq=task.freq)
        base = engine.forecast(df=nodes, h=task.h, fitted=True)
        items = {"/".join(key): key[-1] for key in history[spec[-1]].drop_duplicates().to_numpy()}
        row = {}
        for name, method in methods.items():
            try:
                result = HierarchicalReconciliation([method]).reconcile(
                    base, Y_df=engine.forecast_fitted_values(), S_df=summing, tags=tags
                )
            except Exception as error:  # it refuses a covariance that all-zero series make singular
                print(f"{name} fails on {task.name}: {error!s:.80}")
                row[name] = np.nan
                continue
            bottom = pd.DataFrame(
                {"unique_id": result.unique_id.map(items), "ds": result.ds, "forecast": result.iloc[:, -1]}
            )
            row[name] = rmsse(task, window, bottom.dropna(subset="unique_id"))
        scores.append(row)
    return pd.DataFrame(scores).mean(skipna=False)


def hierarchies(tasks, with_peer):
    rows, coverages, peers = [], [], []
    for task in tasks:
        started = time.process_time()
        scores, covered = our_hierarchy(task)
        middle = time.process_time()
        peers.append(peer_hierarchy(task) if with_peer else pd.Series({"none": 1.0}))
        coverages.append(covered)
        seconds = [f"{value:.1f}" for value in (middle - started, time.process_time() - middle)]
        rows.append(
            [
                task.name,
                *scores,
                peers[-1].min(),
                peers[-1].idxmin(),
                *(f"{100 * np.mean(own):.0f}" for own in covered),
                *seconds,
            ]
        )
    pooled = [f"{100 * np.concatenate(own).mean():.1f}" for own in zip(*coverages, strict=True)]
    rows.append(["all", *gmean([row[1:4] for row in rows]), "", *pooled, "", ""])
    headings = [
        "task",
        "esrnn",
        "bottom-up",
        "the peer's best",
        "which",
        "80% covers: total",
        "middle",
        "bottom",
        "s",
        "peer, s",
    ]
    table("Hierarchies: RMSSE over levels", headings, rows)


def total_errors(task):
    """For each series and window: the actual total of the lead time, its mean, and three rules' quantiles."""
    steps = LEAD_DAYS // (7 if task.freq.startswith("W") else 1)
    model, rows = model_for(task, point="mean").fit(task.windows[0].history), []
    for window in task.windows:
        told = {"X_df": known_future(task, window), "quantiles": [SERVICE]}
        total = model.predict_total(steps, window.history, **told).iloc[:, -2:].to_numpy().T
        each = model.predict(window.history, h=steps, **told)
        mean, high = (each.iloc[:, column].to_numpy().reshape(-1, steps) for column in (-2, -1))
        paths = model.sample(200, window.history, h=steps, X_df=told["X_df"]).ESRNN.to_numpy().reshape(-1, 200, steps)
        # Variances are summed in two ways: those that the quantiles imply, and the sampled ones.
        implied, sampled = (
            np.sqrt(((high - mean) ** 2).sum(axis=1)),
            norm.ppf(SERVICE) * np.sqrt(paths.var(axis=1).sum(axis=1)),
        )
        actual = window.future.y.to_numpy(float).reshape(-1, task.h)[:, :steps].sum(axis=1)
        rows.append(
            np.column_stack([actual, window.scale, *total, high.sum(axis=1), total[0] + implied, total[0] + sampled])
        )
    rows = np.concatenate(rows)
    return rows[~np.isnan(rows[:, 0])]


def horizon_totals(task):
    """The sums of the means and of the actual values, over every window's whole horizon."""
    model, sums = model_for(task, point="mean").fit(task.windows[0].history), np.zeros(2)
    for window in task.windows:
        means = model.predict(window.history, X_df=known_future(task, window)).ESRNN.to_numpy()
        actual = window.future.y.to_numpy(float)
        sums += [means[~np.isnan(actual)].sum(), np.nansum(actual)]
    return sums


def totals(tasks):
    found, rows = {task.name: total_errors(task) for task in tasks}, []
    for name, own in (found | {"all": np.concatenate(list(found.values()))}).items():
        actual, scale, mean, *quantiles = own.T
        errors = (actual - np.array(quantiles)) / scale
        losses = np.maximum(SERVICE * errors, (SERVICE - 1) * errors).mean(axis=1)
        covers = (f"{100 * share:.1f}" for share in (errors <= 0).mean(axis=1))
        rows.append(
            [name, len(own), *covers, *losses, mean.sum() / actual.sum(), (mean / scale).sum() / (actual / scale).sum()]
        )
    rules = ["esrnn", "sum of quantiles", "of implied variances", "of variances"]
    headings = [
        "task",
        "totals",
        *(f"covers: {rule}" for rule in rules),
        *(f"loss: {rule}" for rule in rules),
        "mean / actual",
        "scaled",
    ]
    table("The 95% quantile of a four-week total", headings, rows)
    sums = {task.name: horizon_totals(task) for task in tasks}
    ratios = {name: mean / actual for name, (mean, actual) in (sums | {"all": sum(sums.values())}).items()}
    ratios["geometric mean"] = gmean([ratios[name] for name in sums])
    table('Totals over the whole horizon, with point="mean"', ["task", "mean / actual"], ratios.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the field suite")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--peer", action=argparse.BooleanOptionalAction, default=True, help="run AutoETS, which takes minutes"
    )
    args, _ = parser.parse_args(), warnings.simplefilter("ignore")
    suite = field_suite.load(args.folder)
    if "hierarchies" in args.only:
        hierarchies([task for task in suite if task.group == "e" or task.name == "pasta_weekly"], args.peer)
    if "totals" in args.only:
        days = {task.name: task.h * (7 if task.freq.startswith("W") else 1) for task in suite}
        totals([task for task in suite if task.group in "bc" and days[task.name] >= LEAD_DAYS])
    if "effects" in args.only:
        causes.run()
