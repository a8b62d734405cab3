"""The page of `--report`, for a reader who does not code. It shows a few series, however many there are."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from esrnn._arrays import Integers
from esrnn._data.grid import Grid
from esrnn._data.read import read
from esrnn._data.rows import Rows
from esrnn._data.timeline import Timeline
from esrnn.cli import page
from esrnn.cli.scoring import NAIVE, backtest, with_naive
from esrnn.errors import DataError
from esrnn.forecaster import ESRNN, jobs, plot
from esrnn.forecaster.backtest import usual_windows
from esrnn.forecaster.evaluation import Evaluation
from esrnn.forecaster.hierarchy.nodes import with_nodes
from esrnn.forecaster.outcomes import BacktestFrame
from esrnn.forecaster.prediction import Prediction
from esrnn.forecaster.report import Report
from esrnn.forecaster.results import Bands
from esrnn.forecasting.contract import FC_OK

_PLOTTED, _PLOTTED_WORST, _LISTED, _LISTED_EFFECTS = 8, 4, 15, 40
_USUAL_LEVELS = (80, 95)


def _overview(model: ESRNN, report: Report) -> Iterator[str]:
    rows, summary = report.grid.rows, model.summary()
    first, last = map(rows.clock.show, rows.ticks[[0, -1]])
    seasons = " and ".join(str(period) for period in summary["season_length"] if period > 1)
    yield page.paragraph(
        f"The data has {len(rows.ids):,} series and {len(rows.y):,} rows, from {first} to {last}, at the frequency "
        f"{summary['freq']}. " + (f"Patterns may repeat every {seasons} steps." if seasons else "No season is used.")
    )
    troubles = {
        "could not be forecast": report.status != FC_OK,
        "stop before the data's end": report.grid.steps_behind > 0,
    }
    for trouble, has_it in troubles.items():
        if has_it.any():
            yield page.paragraph(
                f"{has_it.sum():,} series {trouble}, such as {rows.name(int(np.argmax(has_it))):.200}."
            )


def _forecasts(model: ESRNN, rows: Rows, prediction: Prediction, largest: Integers) -> Iterator[str]:
    index, point = prediction.index, prediction.tables.point
    levels = " and ".join(f"{level}%" for level in prediction.tables.lower)
    yield page.heading("Forecasts")
    yield page.paragraph(
        f"The next {point.shape[1]} steps{', for the largest series' * (len(point) > _PLOTTED)}. The line is the "
        f"forecast, and the shaded ranges should hold {levels} of the values to come."
    )
    history = with_nodes(model.settings, rows)[1]
    yield page.picture(
        plot.plot_forecasts(prediction, history, largest[:_PLOTTED]), "History and forecast of each series"
    )
    listed = [
        [index.name(series) or "the series", *map(rows.clock.show, prediction.ticks[series, [0, -1]])]
        + [
            None if np.isnan(value) else float(value)
            for value in (point[series, 0], point[series].mean(), point[series].sum())
        ]
        for series in largest[:_LISTED]
    ]
    yield page.table(["series", "from", "to", "first step", "average", "sum"], listed)


def _components(model: ESRNN, grid: Grid, prediction: Prediction, series: int) -> Iterator[str]:
    settings, trained = model.settings, model._fitted().trained
    values, explained = (with_nodes(settings, grid.rows, own)[1] for own in (None, trained.explain(grid, "detail")))
    yield page.heading("What the forecast is made of")
    yield page.paragraph(
        "For the largest series. The parts add up to the forecast: the trend is the level without the others, and the "
        "correction is what the model has learned that they miss."
    )
    yield page.picture(plot.plot_components(prediction, values, explained, series), "The parts of one forecast")


def _effects(model: ESRNN, rows: Rows) -> Iterator[str]:
    effects = model.effects(rows).records()
    yield page.heading("Effects")
    if not effects:
        yield page.paragraph("The model was told of no holidays, events or regressors, such as prices.")
        return
    yield page.paragraph(
        "What went with each cause in the history, on average. An elasticity of −2 means that 1% more of it goes "
        "with 2% less of the series. The true effect probably (95%) lies between the two ends."
    )
    effects.sort(
        key=lambda row: (row["kind"] != "regressor", row["verdict"] in ("none", "unknown"), -abs(row["effect"] or 0))
    )
    names = ["name", "kind", "verdict", "effect", "unit", "lower", "upper"]
    yield page.table(
        [*names[:-2], "at least", "at most"], ([row[name] for name in names] for row in effects[:_LISTED_EFFECTS])
    )
    if len(effects) > _LISTED_EFFECTS:
        yield page.paragraph(f"{len(effects) - _LISTED_EFFECTS} weaker ones are left out.")


def _accuracy(evaluation: Evaluation, levels: Sequence[float]) -> Iterator[str]:
    scores, season = evaluation.table([], with_naive(evaluation)).records(), evaluation.baseline.season
    keys = ["group"] * bool(evaluation.settings.hierarchy)
    yield page.paragraph(
        "The end of the data was hidden, forecast, and compared with what happened. The yardstick, seasonal naive, "
        + (f"repeats the value from {season} steps before." if season > 1 else "repeats the last value.")
        + " Error and bias are percents of the actual total; a positive bias means that forecasts were too high."
    )
    headings = [
        *keys,
        "model",
        "error, %",
        "bias, %",
        f"less error than {NAIVE}, %",
        *(f"in the {level}% range, %" for level in levels),
    ]
    names = ["wape", "bias", "skill", *(f"coverage_{level}" for level in levels)]
    yield page.table(
        headings,
        ([value for value in row.values() if isinstance(value, str)] + [row[name] for name in names] for row in scores),
    )


def _worst(evaluation: Evaluation) -> Iterator[str]:
    outcomes, index = evaluation.outcomes, evaluation.index
    point, naive = next(iter(outcomes.forecasts.values())).point, evaluation.baseline.forecast
    known = np.isfinite(point + naive + outcomes.actual)
    ours, theirs, sizes = (
        np.bincount(outcomes.series[known], np.abs(own[known]), outcomes.series.max() + 1)
        for own in (point - outcomes.actual, naive - outcomes.actual, outcomes.actual)
    )
    tested = np.unique(outcomes.series[known])
    shares = np.divide(ours, theirs, out=np.zeros_like(ours), where=theirs > 0)
    worst = tested[np.lexsort([-shares[tested], np.minimum(theirs - ours, 0)[tested]])]
    if not worst.size:
        return
    yield page.heading("The series that do worst")
    yield page.paragraph(
        f"{np.sum(ours > theirs):,} of {len(tested):,} series did worse than {NAIVE}. These lost the most to it, "
        "or came closest to losing. Look for a launch, a stock-out or an event that the model missed."
    )
    listed = (
        [index.name(series) or "the series", float(sizes[series]), float(ours[series]), float(theirs[series])]
        for series in worst[:_LISTED]
    )
    yield page.table(["series", "actual total", "total error", f"that of {NAIVE}"], listed)
    figure = plot.plot_backtest(index, evaluation.history, outcomes, worst[:_PLOTTED_WORST])
    yield page.picture(figure, "Past forecasts of the worst series, over what happened")


def _backtest(evaluation: Evaluation | str, levels: Sequence[float]) -> Iterator[str]:
    yield page.heading(f"Backtest against {NAIVE}")
    if isinstance(evaluation, str):
        yield page.paragraph(f"The history is too short to test on: {evaluation}.")
    else:
        yield from _accuracy(evaluation, levels)
        yield from _worst(evaluation)


def _pieces(model: ESRNN, rows: Rows, levels: Sequence[float], asked: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The overview, and all that explains the forecast."""
    trained, own = model._asked(rows, asked.get("h"), asked.get("start"), asked["X_df"])
    query, grid = own.query(bands=Bands.parse(levels)), model._grid(rows)
    prediction, report = jobs.predict_here(trained, grid, query, own.X_df)
    largest = np.argsort(-np.nan_to_num(np.abs(prediction.tables.point).sum(axis=1), nan=-1), kind="stable")
    series = int(largest[0])
    if not model.hierarchy:  # so the others need not be explained
        grid, series = trained.sampling.lay_out(Timeline(rows.take(largest[:1])), end=grid.end), 0
    detailed = jobs.predict_here(trained, grid, replace(query, breakdown="detail"), own.X_df, is_whole=False)[0]
    explained = [*_forecasts(model, rows, prediction, largest), *_components(model, grid, detailed, series)]
    return list(_overview(model, report)), [*explained, *_effects(model, rows)]


def forecast_page(path: str, model: ESRNN, data: Any, levels: Sequence[float] | None, asked: Mapping[str, Any]) -> str:
    rows, levels = read(data, model.settings.schema), levels or _USUAL_LEVELS
    settings = replace(model.settings, h=asked["h"] or model.h)
    with warnings.catch_warnings(action="ignore"):  # the forecast has given them
        try:
            table = backtest(settings, rows, usual_windows(rows, settings.h), None, Bands.parse(levels), refit=False)
            tested: Evaluation | str = Evaluation(settings, rows, BacktestFrame(table))
        except DataError as error:
            tested = str(error)
        overview, explained = _pieces(model, rows, levels, asked)
        return page.page(f"Forecast of {Path(path).name}", [*overview, *explained, *_backtest(tested, levels)])


def backtest_page(path: str, model: ESRNN, rows: Rows, evaluation: Evaluation, levels: Sequence[float]) -> str:
    """Its forecast takes the regressors to be as usual."""
    usual = None
    if model.regressors:
        future = model.future_frame()
        usual = replace(
            future, columns={**future.columns, **dict.fromkeys(model.regressors, np.full(len(future), np.nan))}
        )
    with warnings.catch_warnings(action="ignore"):
        overview, explained = _pieces(model, rows, levels, {"X_df": usual})
        overview += [page.paragraph("The forecasts below take each regressor to be as usual.")] * bool(model.regressors)
        return page.page(f"Backtest of {Path(path).name}", [*overview, *_backtest(evaluation, levels), *explained])
