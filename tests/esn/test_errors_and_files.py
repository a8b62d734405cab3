import copy
import json
import pickle

import numpy as np
import pytest
from esrnn import esn
from esrnn.esn import ESNLayer, ESNModel, ESNTrainer, RidgeReadout
from helpers import DATA

X = np.sin(np.arange(60) / 3).reshape(1, -1, 1)


def fitted(**options):
    model = esn.ott_esn(12, 1, 1, seed=0, **options)
    ESNTrainer(model).fit(X[:, :5], X[:, 5:-1], X[:, 6:])
    return model


def train(model, warmup=X, inputs=X, targets=X):
    ESNTrainer(model).fit(warmup, inputs, targets)


ERRORS = {
    TypeError: [
        lambda m: ESNLayer(3.0, 1),
        lambda m: ESNLayer(3, 1, seed=1.5),
        lambda m: esn.classic_esn(3, 1, 1, unknown=1),
        lambda m: ESNModel([m.readout]),
        lambda m: m.forecast(X, horizon=2.0),
        lambda m: m(X.astype(complex)),
        lambda m: m([[["1"]]]),
        lambda m: esn.prepare_esn_data(X, 1.0, 2),
    ],
    ValueError: [
        *(lambda m, x=x: m(x) for x in (X[0], X[:0], X * np.nan, np.dstack([X, X]), [[[1], [2, 3]]])),
        lambda m: m(X, X),
        lambda m: m(),
        lambda m: ESNLayer(3, 1, 1)(X),
        lambda m: ESNLayer(3, 1, 1)(X, X[:, 1:]),
        lambda m: m.reservoirs[0].set_state(np.full((1, 12), np.inf)),
        lambda m: ESNLayer.from_weights(np.ones((2, 3)), np.ones((2, 1))),
        lambda m: ESNLayer.from_weights(np.ones((2, 2)), np.ones((3, 1))),
        lambda m: ESNLayer.from_weights(np.triu(np.ones((3, 3)), 1), np.ones((3, 1)), spectral_radius=1),
        *(
            lambda m, a=a: esn.prepare_esn_data(X, *a)
            for a in [(-1, 5), (0, 0), (0, 5, -1), (0, 5, 1, 60), (30, 30), (9, 9, 43)]
        ),
        lambda m: esn.normalize_data(X, "other"),
        lambda m: esn.denormalize_data(X, "minmax", {"min": 0}),
        *(
            lambda m, sizes=sizes: ESNLayer(*sizes)
            for sizes in [(0, 1), (1, 0), (1, 1, -1), (10**9, 1), (10**6, 10**6)]
        ),
        *(
            lambda m, option=option: ESNLayer(3, 1, **dict([option]))
            for option in [
                *(("leak_rate", rate) for rate in (0, 1.1)),
                *(("seed", seed) for seed in (-1, 2**64)),
                *(("input_scaling", scaling) for scaling in (np.nan, [1, 2])),
                *(("in_degree", 0), ("spectral_radius", -1), ("activation", "other"), ("topology", "other")),
            ]
        ),
        *(lambda m, alpha=alpha: RidgeReadout(1, 1, alpha=alpha) for alpha in (-1, "other")),
        lambda m: ESNModel([]),
        lambda m: ESNModel([ESNLayer(1, 1)] * 2),
        lambda m: ESNModel([ESNLayer(2, 1), ESNLayer(2, 3)]),
        lambda m: ESNModel([ESNLayer(2, 1, 1), ESNLayer(2, 2, 2)]),
        lambda m: ESNModel(ESNLayer(2, 1), m.readout),
        lambda m: train(m, inputs=()),
        lambda m: train(m, inputs=X[:, :0], targets=X[:, :0]),
        lambda m: train(m, inputs=X[:, :1], targets=X[:, :1]),
        lambda m: train(m, targets=X[:, 1:]),
        lambda m: train(m, targets={"other": X}),
        lambda m: train(m, warmup=np.vstack([X, X])),
        lambda m: train(m, inputs=X * 1e200),
        lambda m: train(esn.headless_esn(3, 1)),
        lambda m: train(esn.classic_esn(9, 1, 1, activation="identity", spectral_radius=1e9)),
        lambda m: esn.forecast_series(np.ones(9), 1),
        lambda m: esn.forecast_series(np.ones(20), 1, warmup_steps=18),
        *(lambda m, horizon=horizon: m.forecast(X, horizon=horizon) for horizon in (0, 2**40, 10**30)),
        lambda m: m.forecast(X[:, :0], horizon=1),
        lambda m: m.forecast(X, X, horizon=60),
        lambda m: esn.classic_esn(3, 1, 2).forecast(X, horizon=1),
        lambda m: esn.linear_esn(3, 1).forecast(X, horizon=1),
    ],
    RuntimeError: [
        lambda m: RidgeReadout(1, 1)(X),
        lambda m: esn.classic_esn(3, 1, 1)(X),
        lambda m: esn.classic_esn(3, 1, 1).forecast(X, horizon=1),
        lambda m: esn.classic_esn(3, 1, 1).warmup(X, return_outputs=True),
    ],
    OSError: [lambda m: m.save(DATA / "absent" / "model"), lambda m: esn.load(DATA / "absent")],
}


@pytest.mark.parametrize(("error", "call"), [(error, call) for error, calls in ERRORS.items() for call in calls])
def test_a_bad_call_raises_and_changes_nothing(error, call):
    model = fitted()
    before = pickle.dumps(model)
    with pytest.raises(error):
        call(model)
    assert pickle.dumps(model) == before


def test_warnings():
    with pytest.warns(UserWarning, match="other"):
        train(fitted(), targets={"output": X, "other": X})
    runaway = ESNModel(ESNLayer(1, 1), RidgeReadout.from_weights([[1e100, 0]]))
    with pytest.warns(RuntimeWarning, match="diverged") as caught:
        assert not np.isfinite(runaway.forecast(X, horizon=9)[0, -1, 0])
    assert len(caught) == 1


@pytest.mark.parametrize(
    "make", [fitted, lambda: ESNModel([ESNLayer(4, 1, bias=False), ESNLayer.from_weights(np.eye(2), np.ones((2, 4)))])]
)
def test_copies_give_the_same_bits(make, tmp_path):
    model = make()
    model.warmup(X.astype("f4"))
    model.save(tmp_path / "with", include_states=True), model.save(tmp_path / "without")
    copies = [esn.load(tmp_path / "with"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    expected = model(X.astype("f4"))
    assert all(np.array_equal(other(X.astype("f4")), expected) for other in copies)
    bare = esn.load(tmp_path / "without")
    assert (bare.get_reservoir_states(), repr(bare), repr(bare.reservoirs)) == ({}, repr(model), repr(model.reservoirs))
    (tmp_path / "cut").write_bytes((tmp_path / "with").read_bytes()[:-1])
    with pytest.raises(ValueError, match="damaged"):
        esn.load(tmp_path / "cut")


def test_version_1_still_opens_and_its_seed_gives_the_same_draws():
    model = esn.load(DATA / "esn-v1.esrnn")
    assert model.forecast(X, horizon=3).ravel() == pytest.approx(
        json.loads((DATA / "expected-v1.json").read_text())["echo"]
    )
    assert np.array_equal(model.reservoirs[0].weight_feedback, fitted().reservoirs[0].weight_feedback)
