import numpy as np
import polars as pl
import pytest
from esrnn import ESRNN
from esrnn.adapters import StatsForecastModel
from helpers import long, sales, seasonal, split
from statsforecast import StatsForecast
from statsforecast.models import MSTL, SeasonalNaive
from statsforecast.utils import ConformalIntervals
from utilsforecast.evaluation import evaluate
from utilsforecast.losses import coverage, smape
from utilsforecast.plotting import plot_series

FRAME = long(seasonal(5))
COUNTED = long(seasonal(5), range(60))


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas])
def test_utilsforecast_takes_our_frames(library):
    frame, model = library(FRAME), ESRNN(6)
    scores = evaluate(
        model.cross_validation(frame, n_windows=2, level=[80]), [smape, coverage], level=[80], agg_fn="mean"
    )
    scores = dict(zip(scores["metric"], scores["ESRNN"], strict=True))
    assert scores["smape"] < 0.05 and scores["coverage_level80"] > 0.6
    assert len(plot_series(frame, model.fit(frame).predict(level=[80]), level=[80]).axes) >= 5


def test_a_trained_model_stands_in_statsforecast():
    model = ESRNN(6, season_length=12).fit(COUNTED)
    expected = model.predict(h=7, level=[80, 95])
    sf = StatsForecast([StatsForecastModel(model), SeasonalNaive(12)], freq=1)
    for result in (sf.forecast(df=COUNTED, h=7, level=[80, 95]), sf.fit(COUNTED).predict(7, level=[80, 95])):
        assert np.array_equal(result[expected.columns[2:]], expected.iloc[:, 2:])


def test_a_dated_model_borrows_no_season_for_series_without_dates():
    y = 100 + 40 * np.sin(np.arange(45) * np.pi / 6) + np.random.default_rng(0).normal(size=(9, 45))
    adapter = StatsForecastModel(ESRNN(6).fit(long(y)))
    assert adapter.forecast(y[0, 5:39], 6)["mean"] == pytest.approx(y[0, 39:], rel=0.08)


def test_the_backbone_stands_in_statsforecast():
    sf = StatsForecast([StatsForecastModel(season_length=12, alias="backbone")], freq="MS")
    result = sf.forecast(df=FRAME[:60], h=4, fitted=True, level=[80])
    bare = ESRNN(4, season_length=12, corrector="none").fit(COUNTED[:60])
    assert result["backbone"].tolist() == bare.predict()["ESRNN"].tolist()
    assert sf.forecast_fitted_values()["backbone"].tolist() == bare.fitted_values()["ESRNN"].tolist()
    assert sf.cross_validation(df=FRAME, h=4, n_windows=2, refit=False)["backbone"].notna().sum() == 40


def test_regressors_pass_through_statsforecast():
    train, test = split(sales(3).assign(ds=np.tile(range(140), 3))[["unique_id", "ds", "y", "price"]], 4)
    model = ESRNN(4, season_length=7, regressors=["price"]).fit(train)
    result = StatsForecast([StatsForecastModel(model)], freq=1).forecast(df=train, h=4, X_df=test.drop(columns="y"))
    assert result["ESRNN"].tolist() == model.predict(X_df=test)["ESRNN"].tolist()


def test_the_adapter_honours_conformal_intervals():

    frame, intervals = long(seasonal(1, 60)), ConformalIntervals(n_windows=3, h=4)
    engine, y = StatsForecast([StatsForecastModel(season_length=12)], freq="MS"), frame.y.to_numpy()
    result = engine.forecast(df=frame, h=4, level=[80], prediction_intervals=intervals)
    bare = StatsForecastModel(season_length=12)
    misses = np.abs([bare.forecast(y[:end], 4)["mean"] - y[end : end + 4] for end in (48, 52, 56)])
    np.testing.assert_allclose(
        result["ESRNN-hi-80"] - result.ESRNN, np.quantile([*-misses, *misses], 0.9, axis=0), rtol=1e-3
    )


@pytest.mark.parametrize("is_conformal", [False, True])
def test_the_adapter_forecasts_the_trend_of_mstl(is_conformal):

    y, intervals = seasonal(1, 64)[0], ConformalIntervals(h=4) if is_conformal else None
    model = MSTL(12, trend_forecaster=StatsForecastModel(), prediction_intervals=intervals).fit(y[:60])
    for result in (
        model.predict(4, level=[80]),
        model.forecast(y[:60], 4, level=[80]),
        model.forward(y[:60], 4, level=[80]),
    ):
        assert (result["lo-80"] < result["mean"]).all() and (result["mean"] < result["hi-80"]).all()
        np.testing.assert_allclose(result["mean"], y[60:], rtol=0.15)
