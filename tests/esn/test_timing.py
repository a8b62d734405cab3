"""An off-by-one here is silent, so every index is pinned."""

import numpy as np
import pytest
from esrnn.esn import ESNLayer, ESNModel, ESNTrainer, RidgeReadout, classic_esn, headless_esn, prepare_esn_data

RNG = np.random.default_rng(0)


def sequence(*values):
    return np.array(values, dtype=float).reshape(1, -1, 1)


@pytest.fixture
def worked():
    layer = ESNLayer.from_weights([[0, 0.5], [-0.4, 0.2]], [[1], [-0.5]], [[0.3], [0.6]], [0.1, 0], leak_rate=0.5)
    return ESNModel(layer, RidgeReadout.from_weights([[0.5, 0, 1, -1]], [0.05]))


WARMUP = sequence(0.2, 0.4), sequence(1, 0)


@pytest.mark.parametrize(
    ("arguments", "splits"),
    [
        ((2, 6), [(0, 2), (2, 8), (3, 9), (6, 8), (8, 12)]),
        ((0, 6, 2), [(0, 0), (0, 6), (1, 7), (0, 6), (6, 8)]),
        ((5, 3, 0, 1), [(1, 6), (6, 9), (7, 10), (6, 9), (9, 9)]),
    ],
)
def test_the_splits_and_the_target_shift(arguments, splits):
    parts = prepare_esn_data(sequence(*range(12)), *arguments)
    assert [part.ravel().tolist() for part in parts] == [list(range(*ends)) for ends in splits]


@pytest.mark.parametrize("driver", [(-1, 0.5), (-1, 0.5, 99)])
def test_worked_example(worked, driver):
    outputs = worked.forecast(WARMUP, sequence(*driver), horizon=3, return_warmup=True)
    assert outputs.ravel() == pytest.approx([0.187466, 0.670445, 0.670445, 1.212681, 1.748033], abs=1e-6)
    assert worked.reservoirs[0].state.ravel() == pytest.approx([0.635926, -0.455766], abs=1e-6)
    assert np.array_equal(worked.forecast(WARMUP, (sequence(*driver),), horizon=3), outputs[:, 2:])


def test_the_drivers_length(worked):
    for length in (0, 1, 4):
        with pytest.raises(ValueError, match=f"2 or 3, got {length}"):
            worked.forecast(WARMUP, sequence(*range(length)), horizon=3)
    first = worked.warmup(*WARMUP, return_outputs=True)[:, -1:]
    for driver in (None, (), sequence(), sequence(5)):
        assert np.array_equal(worked.forecast(WARMUP, driver, horizon=1), first)


def test_training_is_row_for_row_after_the_warmup():
    data, targets = RNG.normal(size=(3, 300, 2)), RNG.normal(size=(3, 280, 2))
    for alpha in (0.1, "auto"):
        model = classic_esn(20, 2, 2, seed=0, readout_alpha=alpha)
        features = ESNModel(model.reservoirs)(data)
        ESNTrainer(model).fit(data[:, :20], data[:, 20:], {"output": targets})
        assert np.array_equal(
            model.readout.weight, RidgeReadout(22, 2, alpha=alpha).fit(features[:, 20:], targets).weight
        )
        assert np.array_equal(model.reservoirs[0].state, features[:, -1, 2:])


@pytest.mark.parametrize(("target_shift", "driver_shift"), [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
def test_a_task_with_one_exact_lag_needs_both_alignments(target_shift, driver_shift):
    driver = np.random.default_rng(1).uniform(-1, 1, (1, 1100, 1))
    series = np.roll(driver, 3, axis=1)
    model = classic_esn(80, 1, 1, input_size=1, seed=0, activation="identity", spectral_radius=0.5)
    warmup, train = ((series[:, part], driver[:, part]) for part in (slice(50), slice(50, 1000)))
    ESNTrainer(model).fit(warmup, train, series[:, 51 + target_shift : 1001 + target_shift])
    ahead = driver[:, 1000 + driver_shift : 1040 + driver_shift]
    error = np.abs(model.forecast(train, ahead, horizon=40) - series[:, 1000:1040]).mean()
    assert error < 1e-4 if target_shift == driver_shift == 0 else error > 0.3


def test_a_forecast_continues_exactly():
    model, data = classic_esn(30, 1, 1, seed=0), np.sin(np.arange(300) / 5).reshape(1, -1, 1)
    warmup, train, target, lead_in, val = prepare_esn_data(data, 50, 230)
    ESNTrainer(model).fit(warmup, train, target)
    whole, start = model.forecast(lead_in, horizon=20), model.forecast(lead_in, horizon=8)
    assert np.array_equal(model.forecast(start[:, -1:], horizon=12, reset=False), whole[:, 8:])
    assert whole == pytest.approx(val, abs=1e-3)


def test_bare_calls_never_reset_and_warmup_does():
    model, data = headless_esn(9, 2, seed=0, leak_rate=0.5), RNG.normal(size=(2, 10, 2))
    (layer,) = model.reservoirs
    whole = model(data)
    assert model.warmup(data[:, :3]) is None
    pieces = [
        layer(data[:, 3:3]),
        layer(data[:, 3:6]),
        model(data[:, 6:8]),
        model.warmup(data[:, 8:], return_outputs=True, reset=False),
    ]
    assert np.array_equal(np.concatenate(pieces, axis=1), whole[:, 3:])
    assert np.array_equal(layer(data[:1]), whole[:1])  # another batch size starts from zeros
    single = layer(data[:1].astype("f4"))  # and so does another dtype
    assert single.dtype == layer.state.dtype == np.float32
    assert single == pytest.approx(whole[:1], abs=1e-6)


def test_state_calls():
    first, second = ESNLayer(4, 1, seed=0), ESNLayer(3, 4, seed=1)
    model, state = ESNModel([first, second]), np.ones((2, 4), "f4")
    first.set_state(state)
    state[:] = first.get_state()[:] = first.state[:] = 5
    assert {name: array.tolist() for name, array in model.get_reservoir_states().items()} == {
        "reservoir_0": [[1] * 4] * 2
    }
    first.reset_state(3), second.reset_state(1)
    assert (first.state.shape, first.state.dtype, second.state.dtype, first.state.any()) == ((3, 4), "f4", "f8", False)
    with pytest.raises(KeyError):
        model.set_reservoir_states({"reservoir_0": state})
    with pytest.raises(ValueError, match="state"):
        model.set_reservoir_states({"reservoir_0": state, "reservoir_1": state})
    assert not first.state.any()
    model.set_reservoir_states({"reservoir_0": state, "other": None}, strict=False)
    assert first.state.max() == 5
    model.reset_reservoirs()
    assert (model.get_reservoir_states(), first.state) == ({}, None)
    first.detach_state_between_calls = True
    with pytest.raises(ValueError, match="no gradients"):
        first.detach_state_between_calls = False


def test_a_stack_and_its_feature_vector():
    layers = [ESNLayer(5, 2, seed=0), ESNLayer(3, 5, 1, seed=1)]
    feedback, driver = RNG.normal(size=(2, 6, 2)), RNG.normal(size=(2, 6, 1))
    first = layers[0](feedback)
    second = layers[1](first, driver)
    for states in (first, second):
        states[..., ::2] **= 2
    features = ESNModel(layers, square_even=True).warmup(feedback, driver, return_outputs=True)
    assert np.array_equal(features, np.concatenate([feedback, driver, first, second], axis=2))
