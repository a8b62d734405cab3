"""Accuracy and CPU time of ESRNN on the field suite, beside the peers' recorded figures."""

import argparse
import time
from pathlib import Path

import field_suite
import holidays
import numpy as np
import pandas as pd
from esrnn import ESRNN
from field_suite import DECILES
from scipy.stats import gmean, norm
from tables import table

PEERS = {"chronos": "Chronos-2", "lightgbm": "LightGBM", "prophet": "Prophet", "statistical": "statsforecast"}


def seasonal_naive(task):
    """With normal errors. A gap takes the value of up to three seasons before, or else the last one."""
    for window in task.windows:
        rows = []
        for _, y in window.history.groupby("unique_id").y:
            y = y.loc[y.first_valid_index() :]
            for _ in range(3):
                y = y.fillna(y.shift(task.season))
            y = y.ffill().to_numpy()
            period = task.season if len(y) > task.season else 1
            cycles, phases = np.divmod(np.arange(task.h), period)
            spread = np.sqrt(np.mean((y[period:] - y[:-period]) ** 2) * (cycles + 1))
            deciles = y[-period:][phases, None] + np.outer(spread, norm.ppf(DECILES))
            rows.append(np.maximum(deciles, 0) if y.min() >= 0 else deciles)
        yield np.array(rows)


def ours(task, corrector):
    """Fitted once, before the first window."""
    model = ESRNN(
        task.h,
        task.freq,
        corrector=corrector,
        regressors=task.known,
        holidays=task.country,
        static=task.static,
        n_jobs=1,
    )
    model.fit(task.windows[0].history)
    for window in task.windows:
        result = model.predict(
            window.history, quantiles=DECILES, X_df=window.future.drop(columns="y") if task.known else None
        )
        yield result.iloc[:, -len(DECILES) :].to_numpy().reshape(-1, task.h, len(DECILES))


def measure(task, name, forecasts):
    assert task.windows  # they are cut before the clock starts
    started = time.process_time()
    forecasts = list(forecasts)
    seconds = time.process_time() - started
    return {"task": task.name, "model": name, **task.score(forecasts), "cpu_s": seconds}


def steadiness(task):
    """How far one more day moves the total of the same year ahead, over the last year of run dates."""
    frame, year, rows = task.frame, 365, []
    is_holiday = frame.ds.isin(
        pd.to_datetime(list(holidays.country_holidays(task.country, years=set(frame.ds.dt.year))))
    )
    for country in (task.country, None):
        model = ESRNN(year, holidays=country, n_jobs=1).fit(frame[: -2 * year])
        paths = np.array([model.predict(frame[:end], h=year + 1)["ESRNN"] for end in range(-2 * year, -year + 1)])
        moves = 100 * np.abs(paths[1:, :-1].sum(axis=1) / paths[:-1, 1:].sum(axis=1) - 1)
        rows.append([country or "none", np.median(moves), moves[~is_holiday[-2 * year : -year]].max(), moves.max()])
    table(f"One more day of {task.name}, in percent", ["holidays", "median", "most, ordinary days", "most"], rows)


def report(figures, groups, correctors):
    """`figures` has a column for each measure and model, and a row for each task."""
    loss, mase = (figures[name].div(figures[name, "seasonal_naive"], axis=0) for name in ("sql", "mase"))
    shown, main = [*correctors, "chronos"], correctors[0]
    names = [PEERS.get(model, model) for model in shown]
    rows = [
        [
            task,
            *loss.loc[task, shown],
            loss.loc[task, main] / loss.loc[task, "chronos"],
            figures.loc[task, ("cover80", main)],
        ]
        + [f"{seconds:.2f}" for seconds in figures.cpu_s.loc[task, shown]]
        for task in figures.index
    ]
    headings = ["task", *names, f"{main} / Chronos-2", "80% covers", *(f"{name}, s" for name in names)]
    table("Quantile loss over seasonal naive's, and CPU time", headings, rows)
    table("By group", ["group", *names], [[group, *gmean(part[shown])] for group, part in loss.groupby(groups)])
    rows = []
    for model in [*correctors, *(peer for peer in PEERS if peer in mase)]:
        ran = mase[model].notna()
        losses, ratio = loss.loc[ran, model], (loss[model] / loss.chronos)[ran]
        probabilistic = [gmean(losses), figures.cover80.loc[ran, model].mean(), int((ratio < 1).sum()), ratio.max()]
        scores = ["" if losses.isna().any() else value for value in probabilistic]
        rows.append(
            [
                PEERS.get(model, model),
                ran.sum(),
                gmean(mase.loc[ran, model]),
                *scores,
                f"{figures.cpu_s[model].sum():.1f}",
            ]
        )
    headings = ["model", "tasks", "MASE", "quantile loss", "80% covers", "ahead of Chronos-2", "worst ratio", "CPU s"]
    table("The suite", headings, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tasks.json, peers.csv and a Parquet file for each task")
    parser.add_argument("--correctors", nargs="+", default=["auto", "pretrained"])
    parser.add_argument("--tasks", nargs="+", help="names or groups (default: all)")
    args = parser.parse_args()
    tasks = [
        task for task in field_suite.load(args.folder) if not args.tasks or {task.name, task.group} & {*args.tasks}
    ]
    recorded = pd.read_csv(args.folder / "peers.csv")
    naive = recorded[recorded.model == "seasonal_naive"].set_index("task")
    measured = []
    for task in tasks:
        row = measure(task, "seasonal_naive", seasonal_naive(task))
        assert all(abs(row[name] - naive.loc[task.name, name]) < 1e-4 for name in ("mase", "sql")), row
        measured += [measure(task, corrector, ours(task, corrector)) for corrector in args.correctors]
    print("Seasonal naive's figures are those that were recorded.")
    figures = pd.concat([recorded, pd.DataFrame(measured)]).pivot(index="task", columns="model")
    report(figures.loc[[task.name for task in tasks]], {task.name: task.group for task in tasks}, args.correctors)
    for task in tasks:
        if task.name == "us_births":
            steadiness(task)
