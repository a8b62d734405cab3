import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN, evaluate
from esrnn.errors import DataError, LaggingSeriesWarning, SkippedSeriesWarning
from helpers import assert_same, long, sales, seasonal, split

FRAME = long(seasonal(8, 72))


@pytest.fixture(scope="module")
def model():
    return ESRNN(6, corrector="pretrained").fit(FRAME)


def test_paths_have_the_margins_of_predict_and_follow_their_seed(model):
    paths = model.sample(4000)
    assert list(paths) == ["unique_id", "sample", "ds", "ESRNN"]
    drawn = np.quantile(paths.ESRNN.to_numpy().reshape(8, 4000, 6), [0.1, 0.5, 0.9], axis=1).reshape(3, -1).T
    np.testing.assert_allclose(drawn, model.predict(quantiles=[0.1, 0.5, 0.9]).iloc[:, 3:], rtol=0.01)
    alone = model.sample(4000, FRAME[FRAME.unique_id == "s003"])
    assert_same(alone, paths[paths.unique_id == "s003"])
    assert not model.sample(4000, seed=1).equals(paths)


@pytest.mark.parametrize("is_walk", [False, True])
def test_totals_are_as_wide_as_real_errors_make_them(is_walk):
    noise = np.random.default_rng(0).normal(size=(300, 714))
    y = 200 + (noise.cumsum(axis=1) if is_walk else noise)
    total = ESRNN(14, season_length=1, corrector="pretrained").fit(y[:, :700]).predict_total(14, level=[80])
    actual = y[:, 700:].sum(axis=1)
    assert 0.72 < np.mean((total.lower[80] <= actual) & (actual <= total.upper[80])) < 0.92


def test_counts_are_drawn_whole_and_totals_agree_with_paths():
    y = np.random.default_rng(0).poisson([[0.3], [4], [50]], (3, 200))
    model = ESRNN(10, point="mean", corrector="pretrained").fit(y)
    paths, total = model.sample(3000), model.predict_total(10, quantiles=[0.9])
    assert paths.shape == (3, 3000, 10) and (paths == paths.round()).all() and paths.min() == 0
    np.testing.assert_allclose(total.mean, model.predict().mean.sum(axis=1))
    np.testing.assert_allclose(np.quantile(paths.sum(axis=2), 0.9, axis=1), total.quantiles[0.9], rtol=0.04, atol=1)


def test_a_sample_too_large_to_hold_is_refused(model):
    with pytest.raises(ValueError, match=r"paths|sample"):
        model.sample(10**9)


def test_the_mean_of_skewed_values_lies_above_their_median():
    y = np.random.default_rng(0).lognormal(3, 0.7, (100, 200))
    median, mean = (ESRNN(5, point=point).fit(y).predict().mean.mean() for point in ("median", "mean"))
    assert (median, mean) == pytest.approx([np.median(y), y.mean()], rel=0.07)


def test_forecasts_level_off_toward_a_bound():
    y = 100 / (1 + np.exp(-np.linspace(-3, 1.5, 60))) + np.random.default_rng(0).normal(0, 0.3, 60)
    free, held = (ESRNN(60, bounds=bounds, corrector="pretrained").fit(y) for bounds in (None, (0, 90)))
    result = held.predict(quantiles=[0.999])
    assert free.predict().mean.max() > 90 > result.mean.max() > y[-1]
    assert result.quantiles[0.999].max() <= 90 and held.sample(200).max() <= 90
    assert np.diff(result.mean)[-10:].mean() < 0.3 * np.diff(result.mean)[:10].mean()


def test_a_history_that_breaks_the_bounds_follows_errors():
    high = FRAME.groupby("unique_id").y.max().nlargest(2)
    with pytest.warns(SkippedSeriesWarning, match=high.index[0]):
        result = ESRNN(3, bounds=(None, high.mean())).fit(FRAME).predict()
    assert result[result.ESRNN.isna()].unique_id.unique().tolist() == [high.index[0]]
    with pytest.raises(DataError, match="bound"):
        ESRNN(3, bounds=(None, high.mean()), errors="raise").fit(FRAME)
    with pytest.raises(ValueError, match="bounds"):
        ESRNN(3, bounds=(5, 1))


def test_start_brings_every_series_to_one_time(model):
    stopped = FRAME[(FRAME.unique_id != "s002") | (FRAME.ds < "2020")]
    with pytest.warns(LaggingSeriesWarning, match="s002"):
        model.predict(stopped)
    assert model.report().steps_behind.tolist() == [0, 0, 12, 0, 0, 0, 0, 0]
    result = model.predict(stopped, start="2021-03-01", level=[80])
    assert result.ds.unique().tolist() == pd.date_range("2021-03", periods=6, freq="MS").tolist()
    assert_same(model.future_frame(stopped, start="2021-03-01"), result[["unique_id", "ds"]])
    far = model.predict(stopped, h=20, level=[80]).merge(result, on=["unique_id", "ds"])
    np.testing.assert_allclose(far.iloc[:, 2:5], far.iloc[:, 5:], rtol=0.03)
    with pytest.raises(ValueError, match="start"):
        model.predict(start="2019-01-01")


def test_a_series_missing_from_the_future_gets_nulls_and_a_status():
    train, test = split(sales(4, 60), 5)
    model = ESRNN(5, regressors=["price"], corrector="pretrained").fit(train)
    assert_same(model.future_frame(), test[["unique_id", "ds"]])
    with pytest.warns(SkippedSeriesWarning, match="s000"):
        result = model.predict(X_df=test[5:])
    assert model.report().status.tolist() == [304, 300, 300, 300] and result.ESRNN[:5].isna().all()
    assert_same(result[5:], model.predict(X_df=test)[5:])


def test_refit_trains_on_what_update_added():
    old, new = split(FRAME, 20)
    assert_same(ESRNN(6).fit(old).update(new).refit().predict(), ESRNN(6).fit(FRAME).predict())


def test_evaluate_agrees_with_the_definitions(model):
    frame = FRAME.assign(kind=np.where(FRAME.unique_id < "s003", "a", "b"))
    backtest = model.cross_validation(frame, n_windows=2, level=[80], quantiles=[0.5])
    values = frame.y.to_numpy().reshape(8, 72)
    scale = np.repeat([[np.abs(y[12:end] - y[: end - 12]).mean() for end in (60, 66)] for y in values], 6)
    error, naive = backtest.ESRNN - backtest.y, values[:, 48:60].ravel() - backtest.y
    scores = evaluate(backtest, frame).iloc[0]
    expected = {
        "mase": (error.abs() / scale).mean(),
        "wape": 100 * error.abs().sum() / backtest.y.sum(),
        "bias": 100 * error.sum() / backtest.y.sum(),
        "coverage_80": 100 * backtest.y.between(backtest["ESRNN-lo-80"], backtest["ESRNN-hi-80"]).mean(),
        "skill": 100 * (1 - (error.abs() / scale).mean() / (naive.abs() / scale).mean()),
        "season_length": 12,
    }
    assert scores[list(expected)].to_dict() == pytest.approx(expected)
    for by, count in [("series", 8), ("step", 6), ("cutoff", 2), ("kind", 2), (["kind", "step"], 12)]:
        parts = evaluate(backtest, frame, by=by)
        assert len(parts) == count and np.average(parts.mase, weights=parts.n) == pytest.approx(scores.mase)
    with pytest.raises(DataError, match="s007"):
        evaluate(backtest, frame[frame.unique_id != "s007"])


@pytest.mark.parametrize(("h", "season"), [(7, 7), (180, 364)])
def test_the_naive_season_suits_the_horizon(h, season):
    frame = long(seasonal(1, 1000, 7), pd.date_range("2020", periods=1000))
    assert evaluate(ESRNN(h, corrector="pretrained").cross_validation(frame), frame).season_length[0] == season
