import numpy as np
import polars as pl
import pytest
from esrnn import ESRNN
from esrnn.adapters import StatsForecastModel
from helpers import long, sales, seasonal, split
from statsforecast import StatsForecast
from statsforecast.models import SeasonalNaive
from utilsforecast.evaluation import evaluate
from utilsforecast.losses import coverage, smape
from utilsforecast.plotting import plot_series

FRAME = long(seasonal(5))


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
    model = ESRNN(6).fit(FRAME)
    expected = model.predict(level=[80, 95])
    sf = StatsForecast([StatsForecastModel(model), SeasonalNaive(12)], freq="MS")
    for result in (sf.forecast(df=FRAME, h=6, level=[80, 95]), sf.fit(FRAME).predict(6, level=[80, 95])):
        assert np.array_equal(result[expected.columns[2:]], expected.iloc[:, 2:])
    with pytest.raises(ValueError, match="h=6"):
        sf.forecast(df=FRAME, h=7)


def test_the_backbone_stands_in_statsforecast():
    sf = StatsForecast([StatsForecastModel(season_length=12, alias="backbone")], freq="MS")
    result = sf.forecast(df=FRAME, h=4, fitted=True, level=[80])
    bare = ESRNN(4, corrector="none").fit(FRAME)
    assert result["backbone"].tolist() == bare.predict()["ESRNN"].tolist()
    assert sf.forecast_fitted_values()["backbone"].tolist() == bare.fitted_values()["ESRNN"].tolist()
    assert sf.cross_validation(df=FRAME, h=4, n_windows=2, refit=False)["backbone"].notna().sum() == 40


def test_regressors_pass_through_statsforecast():
    train, test = split(sales(3)[["unique_id", "ds", "y", "price"]], 4)
    model = ESRNN(4, regressors=["price"]).fit(train)
    result = StatsForecast([StatsForecastModel(model)], freq="D").forecast(df=train, h=4, X_df=test.drop(columns="y"))
    assert result["ESRNN"].tolist() == model.predict(X_df=test)["ESRNN"].tolist()
