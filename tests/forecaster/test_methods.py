import io
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import esrnn
import numpy as np
import pandas as pd
import pytest
from esrnn import ESRNN
from esrnn.errors import DataError, SkippedSeriesWarning
from esrnn.forecaster import progress
from helpers import assert_same, cyclic, long, sales, seasonal, split

FRAME = long(cyclic(60, 50))


@pytest.fixture(scope="module")
def model():
    return ESRNN(6, effort=0.3).fit(FRAME)


def test_only_the_seed_changes_the_bits(model):
    expected = model.predict(level=[80])
    for n_jobs in (1, 3):
        shuffled = FRAME.sample(frac=1, random_state=n_jobs)
        assert_same(esrnn.forecast(shuffled, 6, effort=0.3, n_jobs=n_jobs, level=[80]), expected)
    assert not esrnn.forecast(FRAME, 6, effort=0.3, seed=1, level=[80]).equals(expected)


def test_a_forecast_does_not_depend_on_the_others_in_the_call(model):
    unseen = long(cyclic(300, 41, seed=1))
    together = model.predict(unseen, level=[80])
    for name in ("s000", "s131", "s299"):
        assert_same(model.predict(unseen[unseen.unique_id == name], level=[80]), together[together.unique_id == name])
    assert len(model.report()) == 1
    assert len(model.predict()) == 360


def test_every_instruction_set_gives_the_forecast(model, in_each_instruction_set):
    for forecast in in_each_instruction_set(lambda: model.predict()["ESRNN"].to_numpy()):
        assert forecast == pytest.approx(model.predict()["ESRNN"].to_numpy(), rel=1e-5)


def test_update_equals_predict_on_the_joined_history():
    frame = sales(8, 60).assign(kind=lambda frame: np.where(frame.promo, "on", "off"))
    history, future = split(frame, 5)
    old, new = split(history[history.unique_id != "s003"], 4)
    restated = old.iloc[[10, 99]].assign(y=1.0)
    model = ESRNN(5, regressors=["price", "kind"]).fit(old)
    joined = pd.concat([history, restated]).drop_duplicates(["unique_id", "ds"], keep="last")
    expected = model.predict(joined, X_df=future, level=[80])
    added = pd.concat([new, restated, history[history.unique_id == "s003"]])
    assert model.update(added.assign(ds=added.ds.dt.as_unit("s"))) is model
    assert_same(model.predict(X_df=future, level=[80]), expected)
    with pytest.raises(DataError, match="contradict"):
        model.update(new.assign(ds=new.ds + pd.Timedelta(hours=1)))
    assert_same(model.predict(X_df=future, level=[80]), expected)


def test_update_extends_arrays():
    y = seasonal(3)
    model = ESRNN(4, season_length=12).fit(y[:2, :50])
    assert model.update([y[0, 50:], y[1, 50:], y[2]]).predict() == model.predict(y)


@pytest.mark.parametrize("refit", [True, False])
def test_nothing_after_a_cutoff_reaches_its_forecast(refit):
    frame = sales(20, 70)
    model, options = (
        ESRNN(5, regressors=["price"], effort=0.2),
        {"n_windows": 3, "step_size": 7, "level": [80], "refit": refit},
    )
    result = model.cross_validation(frame, **options)
    assert list(result)[:5] == ["unique_id", "ds", "cutoff", "y", "ESRNN"]
    assert result.merge(frame, on=["unique_id", "ds", "y"]).shape[0] == len(result) == 20 * 15
    cutoff = frame.ds.max() - pd.Timedelta(days=12)
    changed = model.cross_validation(frame.assign(y=frame.y.mask(frame.ds > cutoff, -1e6)), **options)
    early = result.cutoff <= cutoff
    assert_same(changed[early].drop(columns="y"), result[early].drop(columns="y"))
    assert (changed["ESRNN"] != result["ESRNN"])[~early].all()
    if refit:
        direct = model.fit(frame[frame.ds <= cutoff]).predict(X_df=frame, level=[80])
        assert_same(result[result.cutoff == cutoff].drop(columns=["cutoff", "y"]), direct)


def test_cutoffs_are_shared_by_dates_and_not_by_integers():
    frame = long(seasonal(3, 30)).drop(index=range(50, 60))
    with pytest.warns(SkippedSeriesWarning, match="1 of 3"):
        dated = ESRNN(4).cross_validation(frame)
    assert (set(dated.unique_id), set(dated.cutoff)) == ({"s000", "s002"}, {pd.Timestamp("2017-02-01")})
    counted = ESRNN(4).cross_validation(frame.assign(ds=frame.groupby("unique_id").cumcount()))
    assert counted.cutoff.tolist() == [25] * 4 + [15] * 4 + [25] * 4
    assert ESRNN(4).cross_validation(seasonal(2, 30))["ds"].tolist() == [26, 27, 28, 29] * 2
    with pytest.raises(DataError, match="fewer windows"):
        ESRNN(4).cross_validation(frame, n_windows=9)


def test_report_and_summary(model):
    model.predict()
    columns = "unique_id status status_name n_obs n_missing last_time method season_length insample_mae clipped"
    assert list(model.report()) == [*columns.split(), "steps_behind"]
    assert model.report().iloc[0, :7].tolist() == ["s000", 300, "ok", 50, 0, FRAME.ds.max(), "mean"]
    errors = model.summary()["held_back_error"]
    assert errors["blend"] < 0.8 * errors["backbone"]
    assert "lstm" in repr(model.summary())
    assert repr(model) == "ESRNN(h=6, effort=0.3)"


def test_components_add_up():
    train, test = split(sales(12), 7)
    model = ESRNN(7, regressors=["promo"]).fit(train)
    forecast, parts = model.predict(X_df=test), model.components()
    assert parts[["backbone", "season", "correction", "regressors"]].sum(axis=1).to_numpy() == pytest.approx(
        forecast["ESRNN"]
    )
    assert ((parts["regressors"] > 0.1 * parts["ESRNN"]) == test.promo).all()


@pytest.mark.parametrize("length", [60, 900])
def test_fitted_values(length):
    frame = long(seasonal(2, length), range(length)).drop(index=7)
    fitted = ESRNN(3, season_length=12).fit(frame).fitted_values()
    assert_same(fitted.drop(columns="ESRNN"), frame)
    assert 0.01 < np.abs(fitted["ESRNN"] / fitted.y - 1).mean() < 0.05


def test_a_plot_keeps_ids_as_text():
    model = ESRNN(6).fit(long(seasonal(2)).replace({"s000": r"$\bad{x$"}))
    figure = model.plot([r"$\bad{x$"], level=[80, 95])
    figure.savefig(io.BytesIO())
    (axes,) = figure.axes
    assert (axes.get_title("left"), len(axes.collections)) == (r"$\bad{x$", 2)
    assert axes.lines[1].get_ydata().tolist() == model.predict()["ESRNN"][:6].tolist()
    with pytest.raises(DataError, match="'other'"):
        model.plot("other")


def test_settings_can_change_only_while_that_is_safe():
    model = ESRNN(3)
    model.h = 4
    model.fit(FRAME[:50]).alias = "f"
    assert model.predict()["f"].size == 4
    with pytest.raises(AttributeError, match="fixed"):
        model.h = 5


def test_python_threads_and_a_forked_child(model):
    expected = model.predict()
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda _: model.predict(), range(8)):
            assert_same(result, expected)
    y = cyclic(60, 50)
    in_parent = esrnn.forecast(y, 6, effort=0.1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(esrnn.forecast, (y, 6), {"effort": 0.1}).get(60) == in_parent


@pytest.mark.filterwarnings("ignore::esrnn.errors.SkippedSeriesWarning")
def test_an_array_that_changes_during_a_call_crashes_nothing(model):
    y, done = seasonal(3000), threading.Event()

    def scribble():
        while not done.is_set():
            for value in (np.nan, 0.0, np.inf, 1e300, 5.0):
                y[:, ::3] = value

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble)
        try:
            assert model.predict(y).mean.shape == esrnn.batch.select_backbone(y, 6).values.shape == (3000, 6)
            assert len(esrnn.regression.ridge_regression(y, y[:, 1]).coefficients) in (0, 60)
        finally:
            done.set()


@pytest.fixture
def ctrl_c_raises():
    """A process in the background inherits a handler that ignores the signal."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_stops_a_long_fit_and_shows_progress(ctrl_c_raises, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0)
    model, y = ESRNN(6, season_length=1, effort=100, progress=True), cyclic(2000)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(y)
    assert "fit [" in capsys.readouterr().err
    with pytest.raises(ValueError, match="not fitted"):
        model.predict()
