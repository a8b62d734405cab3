import pickle

import numpy as np
import pytest
from esrnn import batch
from esrnn.global_residual import esrnn_backbone_forecast, esrnn_select_backbone
from hypothesis import given
from hypothesis import strategies as st

SERIES = st.lists(st.floats(-1e3, 1e3), max_size=30) | st.lists(st.floats(), max_size=6)


@given(series=st.lists(SERIES, min_size=8, max_size=45), horizon=st.integers(0, 3), method=st.integers(0, 3))
def test_a_batch_equals_single_calls(series, horizon, method, in_each_instruction_set):
    singles = in_each_instruction_set(lambda: [esrnn_backbone_forecast(y, method, horizon) for y in series])
    batches = in_each_instruction_set(lambda: list(batch.backbone_forecast(series, method, horizon)))
    assert all(result == singles[0] for result in singles + batches)


@pytest.mark.parametrize("n_jobs", [1, 2, 5, -1])
def test_threads_order_and_instruction_set_change_no_bit(n_jobs, in_each_instruction_set):
    rng = np.random.default_rng(n_jobs + 1)
    series = [rng.normal(size=length).cumsum() + 50 for length in [*rng.integers(0, 150, 300), 3000]]
    expected, order = [esrnn_select_backbone(y, 2) for y in series], rng.permutation(len(series))
    for result in in_each_instruction_set(lambda: batch.select_backbone([series[i] for i in order], 2, n_jobs=n_jobs)):
        assert list(result) == [expected[i] for i in order]


def test_every_form_of_input_gives_one_result():
    table = np.random.default_rng(0).normal(size=(9, 12))
    table[4, 2] = np.nan
    result = batch.select_backbone(table, 3)
    assert result.status.tolist() == [300] * 4 + [319] + [300] * 4
    assert np.isnan(result.values).sum() == np.isnan(result.values[4]).sum() == 3
    for form in (table.tolist(), np.asfortranarray(table), batch.Ragged(table.ravel(), np.arange(10) * 12)):
        assert batch.select_backbone(form, 3) == result
    assert pickle.loads(pickle.dumps(result))[-1] == result[8]
    assert isinstance(batch.select_backbone(table.tolist(), 3)[0].values, list)
    assert batch.select_backbone([], 3).values.shape == (0, 3)


def test_ragged_copies_offsets_and_reads_values_in_place():
    values, offsets = np.array([1.0, 2, 3, 5]), np.array([0, 2, 4])
    ragged = batch.Ragged(values, offsets)
    offsets[1], values[3] = 99, 4
    assert batch.backbone_forecast(ragged, 0, 1).values.tolist() == [[3], [5]]


@pytest.mark.parametrize("offsets", [[], [1, 4], [0, 3], [0, 5], [0, 3, 2, 4], [0, -1, 4], [0, 10**30]])
def test_bad_offsets(offsets):
    with pytest.raises(ValueError, match="offsets"):
        batch.Ragged(np.ones(4), offsets)


def test_limits():
    assert batch.select_backbone([[1, 2]], 10**30).status.tolist() == [319]
    with pytest.raises(ValueError, match="limit"):
        batch.select_backbone(np.ones((70_000, 1)), 65_536)
    with pytest.raises(ValueError, match="n_jobs"):
        batch.select_backbone([[1, 2]], 1, n_jobs=0)
