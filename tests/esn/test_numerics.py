import dynamics
import numpy as np
import pytest
from esrnn import esn
from esrnn.esn import ESNLayer, ESNModel, RidgeReadout
from reservoirpy.nodes import Reservoir

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid", "identity"])
def test_states_and_forecasts_agree_with_reservoirpy(activation, in_each_instruction_set):
    layer = ESNLayer(53, 2, 1, leak_rate=0.7, activation=activation, seed=3)
    model = ESNModel(layer, RidgeReadout.from_weights(RNG.normal(0, 0.05, (2, 56)), [0.1, 0]))
    inputs, ahead = RNG.normal(size=(1, 40, 3)), RNG.normal(size=(1, 19, 1))
    weights = {
        "W": layer.weight_hh,
        "Win": np.hstack([layer.weight_feedback, layer.weight_input]),
        "bias": layer.bias_h,
    }
    theirs = Reservoir(lr=0.7, activation=activation, **weights)
    states = theirs.run(inputs[0])
    expected = [model.readout.weight @ np.r_[inputs[0, -1], states[-1]] + model.readout.bias]
    for driver in ahead[0]:
        row = np.r_[expected[-1], driver]
        expected.append(model.readout.weight @ np.r_[row, theirs.step(row)] + model.readout.bias)

    def ours():
        layer.reset_state()
        warmup = inputs[..., :2], inputs[..., 2:]
        return layer(*warmup)[0], model.forecast(warmup, ahead, horizon=20)[0]

    for own_states, forecast in in_each_instruction_set(ours):
        assert np.abs(own_states - states).max() < 1e-10 > np.abs(forecast - expected).max()


@pytest.mark.parametrize(
    ("units", "options"),
    [
        (1, {}),
        (20, {}),
        (100, {"in_degree": 1}),
        (60, {"in_degree": None}),
        (500, {}),
        (400, {"in_degree": 2}),
        (300, {"topology": "ring"}),
    ],
)
def test_the_spectral_radius(units, options):
    for seed in range(3):
        weights = ESNLayer(units, 1, spectral_radius=1.2, seed=seed, **options).weight_hh
        assert np.abs(np.linalg.eigvals(weights)).max() == pytest.approx(1.2, rel=1e-3)


def test_the_draws():
    layer = ESNLayer(200, 2, 1, spectral_radius=None, input_scaling=[1, 0.1, 3], seed=5)
    assert ((layer.weight_hh != 0).sum(axis=1) == 10).all()
    drawn = [layer.weight_hh, *layer.weight_feedback.T, layer.weight_input, layer.bias_h]
    assert [np.abs(weights).max() for weights in drawn] == pytest.approx([1, 1, 0.1, 3, 0.5], rel=0.05)
    plain = ESNLayer(200, 2, spectral_radius=None, input_scaling=1, bias=False, seed=5)
    assert np.array_equal(plain.weight_hh, layer.weight_hh)
    assert np.array_equal(plain.weight_feedback[:, 0], layer.weight_feedback[:, 0])
    assert (plain.weight_input, plain.bias_h) == (None, None)
    fresh = ESNLayer(9, 1)
    assert np.array_equal(ESNLayer(9, 1, seed=fresh.seed).weight_hh, fresh.weight_hh)
    assert np.array_equal(
        ESNLayer(4, 1, topology="ring", spectral_radius=None).weight_hh, np.roll(np.eye(4), 1, axis=0)
    )
    with pytest.raises(AttributeError):
        layer.leak_rate = 0.5


def test_readout_example():
    X, Y = [[0, 1], [1, 0], [2, 2], [3, 1]], [[1], [2], [2], [5]]
    readout = RidgeReadout(2, 1, alpha=1)
    assert (readout.is_fitted, readout.weight, readout.bias, readout.alpha_) == (False, None, None, None)
    readout.fit(X, Y)
    assert [*readout.weight[0], *readout.bias, readout.alpha_] == pytest.approx(
        [1.058824, -0.352941, 1.264706, 1], abs=1e-6
    )
    assert readout([1, 1]) == pytest.approx([1.970588], abs=1e-6)
    through_zero = RidgeReadout(2, 1, alpha=1, bias=False).fit(X, Y)
    assert (through_zero.weight[0], through_zero.bias) == (pytest.approx([1.375, 0.053571], abs=1e-6), None)


@pytest.mark.parametrize(("rows", "rank"), [(50, 4), (5, 9), (3, 0)])
def test_a_singular_readout_has_the_least_norm(rows, rank):
    X, Y = RNG.normal(size=(rows, rank)) @ RNG.normal(size=(rank, 9)), RNG.normal(size=(rows, 2))
    expected = np.linalg.lstsq(X - X.mean(axis=0), Y - Y.mean(axis=0), rcond=1e-9)[0]
    assert RidgeReadout(9, 2, alpha=0).fit(X, Y).weight == pytest.approx(expected.T, abs=1e-8)


@pytest.mark.parametrize("noise", [0, 0.3, 30])
def test_auto_alpha_holds_out_the_last_fifth(noise):
    X = RNG.normal(size=(2, 23, 12))
    Y = X[..., :1] + noise * RNG.normal(size=(2, 23, 1))
    fits = {
        alpha: RidgeReadout(12, 1, alpha=alpha).fit(X[:, :19], Y[:, :19]) for alpha in (100, 1, 1e-2, 1e-4, 1e-6, 1e-8)
    }
    best = min(fits, key=lambda alpha: ((fits[alpha](X[:, 19:]) - Y[:, 19:]) ** 2).mean())
    auto = RidgeReadout(12, 1).fit(X, Y)
    assert auto.alpha_ == best
    assert auto.weight == pytest.approx(RidgeReadout(12, 1, alpha=best).fit(X, Y).weight, abs=1e-10)
    assert RidgeReadout(12, 1).fit(X, 0 * Y).alpha_ == 100


@pytest.mark.parametrize(
    ("method", "expected", "stats"),
    [
        ("minmax", [-1, -0.5, 1], {"min": 1, "range": 8}),
        ("standard", (np.array([1, 3, 9]) - 13 / 3) / np.sqrt(52 / 3), {"mean": 13 / 3, "std": np.sqrt(52 / 3)}),
        ("noncentered", [1 / 9, 1 / 3, 1], {"scale": 9}),
        ("meanpreserving", np.array([-10, -4, 14]) / 14 + 13 / 3, {"mean": 13 / 3, "maxdev": 14 / 3}),
    ],
)
def test_normalising(method, expected, stats):
    data = np.array([[[1, 0], [3, 0], [9, 0]]])
    scaled, found = esn.normalize_data(data, method)
    assert scaled[0, :, 0] == pytest.approx(expected)
    assert {key: value[0, 0, 0] for key, value in found.items()} == pytest.approx(stats)
    assert esn.denormalize_data(scaled, method, found) == pytest.approx(data)
    padded = np.concatenate([data * 50, data, data * 70], axis=1)
    assert np.array_equal(esn.prepare_esn_data(padded, 3, 3, normalize=True, norm_method=method)[1], scaled)


def test_lorenz_and_mackey_glass():
    for data, horizon, bound in [
        (dynamics.lorenz(), 900, 9 * dynamics.LYAPUNOV_STEPS),
        (dynamics.mackey_glass(), 1500, 400),
    ]:
        models = [esn.classic_esn(500, data.shape[2], data.shape[2], seed=seed) for seed in range(10)]
        assert np.median([dynamics.valid_steps(dynamics.forecasts(model, data, horizon)) for model in models]) >= bound


def test_a_noisy_sine():
    clean = np.sin(2 * np.pi * np.arange(8000) / 50).reshape(1, -1, 1)
    noisy = clean + np.random.default_rng(0).normal(0, 0.1, clean.shape)
    errors = [dynamics.forecasts(esn.classic_esn(500, 1, 1, seed=seed), noisy, 500, clean) for seed in range(5)]
    assert np.median(np.sqrt(np.square(errors).mean(axis=(2, 3)))) <= 0.2
    assert np.abs(esn.forecast_series(50 + noisy[0, :300, 0], 50, seed=0) - 50 - clean[0, 300:350, 0]).mean() < 0.1


@pytest.mark.parametrize("shape", [(20,), (20, 2), (3, 20, 2)])
def test_a_constant_series_forecasts_that_constant(shape):
    forecast = esn.forecast_series(np.full(shape, 0.1, "f4"), 4, reservoir_size=20)
    assert (forecast.shape, forecast.dtype) == (tuple(4 if size == 20 else size for size in shape), np.float32)
    assert (forecast == np.float32(0.1)).all()


def test_a_forecast_in_one_call_stays_on_the_rossler_attractor():
    def slope(x, y, z):
        return np.array([-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)])

    data, lyapunov_steps = dynamics.integrate(slope, 0.1)[0], 140
    errors = [
        esn.forecast_series(data[at : at + 5000], 1500, seed=at) - data[at + 5000 :][:1500] for at in (0, 2000, 4000)
    ]
    assert dynamics.valid_steps(np.array(errors)) > 6 * lyapunov_steps and np.abs(errors).max() < 20
