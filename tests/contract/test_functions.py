from decimal import Decimal

import esrnn
import numpy as np
import pandas as pd
import polars as pl
import pytest
from esrnn.bias_correction import esrnn_apply_bias, esrnn_bias_mean
from esrnn.forecasting.fitted import holt_fitted
from esrnn.global_residual import esrnn_apply_correction, esrnn_residual, esrnn_scaled_window, esrnn_window_scale
from esrnn.per_frequency import esrnn_apply_linear_correction, esrnn_fit_frequency_corrector
from esrnn.regression import RegressionResult, predict, ridge_regression
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

NAN, INF, BIG = float("nan"), float("inf"), 1.7e308
EMPTY = RegressionResult([], 0.0, 0.0, [])


def test_reference_values():
    assert esrnn_window_scale(window=[1.0, -2.0, 3.0]) == 2.0
    assert esrnn_scaled_window(window=[2.0, 4.0], scale=2.0, step_frac=0.5) == [1.0, 2.0, 0.5]
    assert esrnn_bias_mean(residuals=[1.0, 2.0, 3.0, 6.0]) == 3.0
    assert esrnn_residual(actual=[5, 6, 7], forecast=[4, 5, 6]) == [1, 1, 1]
    assert esrnn_apply_bias(backbone=[4, 5, 6], bias=esrnn_bias_mean([1, 1, 1])) == [5, 6, 7]
    assert esrnn_apply_correction(backbone=(4, 5), residual_hat=[1, -1]) == [5, 4]
    bias = esrnn_bias_mean(esrnn_residual([5, 6, 10], [4, 5, 5]))
    assert bias == 7 / 3
    assert esrnn_residual([5, 6, 10], esrnn_apply_bias([4, 5, 5], bias)) == pytest.approx([-4 / 3, -4 / 3, 8 / 3])
    assert esrnn_bias_mean([1e16, 1.0, -1e16, 1.0]) == 0.25  # first to last


@pytest.mark.parametrize(
    ("function", "arguments", "refusal"),
    [
        *((esrnn_window_scale, [window], 0.0) for window in ([], [BIG, BIG])),
        *((esrnn_scaled_window, [[1.0], scale, 0.5], []) for scale in (0, -1, NAN, INF, 1e-320, 10**400)),
        *((esrnn_scaled_window, arguments, []) for arguments in ([[NAN], 1, 0], [[1], 1, INF])),
        *((esrnn_residual, pair, []) for pair in ([[1, 2], [1]], [[INF], [INF]], [[1], [NAN]], [[BIG], [-BIG]])),
        *((esrnn_apply_correction, pair, []) for pair in ([[1], [1, 2]], [[NAN], [1]], [[BIG], [BIG]])),
        *((esrnn_bias_mean, [values], 0.0) for values in ([], [1, NAN], [INF], [BIG, BIG])),
        *((esrnn_apply_bias, pair, []) for pair in ([[1], NAN], [[INF], 1], [[BIG], BIG])),
        *((predict, [X, [1, 1], 0], []) for X in ([[1]], [[1, 2], [3]], [[1, NAN]], [[BIG, BIG]])),
        (predict, [[[1]], [1], NAN], []),
        (esrnn_apply_linear_correction, [[1, 2], [[1]], [1], 0], []),
        (esrnn_apply_linear_correction, [[1], [[1]], [1, 2], 0], []),
        *((ridge_regression, [X, [1, 2]], EMPTY) for X in ([], [[], []], [[1], [1, 2]], [[1]], [[1], [NAN]])),
        *((ridge_regression, [[[1], [2]], [1, 2], alpha], EMPTY) for alpha in (-1, NAN, INF)),
        (ridge_regression, [[[1], [2]], [1, INF]], EMPTY),
        (ridge_regression, [[[BIG], [-BIG]], [1, 2]], EMPTY),
        (ridge_regression, [[[t / 7, 0.3 * t + 1] for t in range(9)], list(range(9)), 0], EMPTY),
        (esrnn_fit_frequency_corrector, [[[0.1, t] for t in range(9)], list(range(9)), 0], EMPTY),
    ],
)
def test_refusals(function, arguments, refusal):
    assert function(*arguments) == refusal


def test_a_non_finite_window_gives_a_non_finite_scale():
    assert np.isnan(esrnn_window_scale([1, NAN]))
    assert esrnn_window_scale([-INF]) == INF


@pytest.mark.parametrize(
    "values",
    [
        np.array([1, 2, 3], ">i2"),
        np.array([3, 0, 2, 0, 1], "f8")[::-2],
        np.frombuffer(b"x" + np.array([1.0, 2, 3]).tobytes(), offset=1),
        np.array([1, 2, 3], "f2"),
        np.ma.array([1.0, 2, 3]),
        pd.Series([1, 2, 3], index=[7, 8, 9], dtype="Int64"),
        pd.Series([Decimal(1), Decimal(2), Decimal(3)]),
        pl.Series([1, 2, 3]),
    ],
)
def test_other_sequences_give_arrays(values):
    result = esrnn_apply_bias(values, np.float32(1))
    assert (result.dtype, result.tolist()) == (np.float64, [2, 3, 4])
    assert esrnn_residual([1, 2, 3], values) == [0, 0, 0]


@pytest.mark.parametrize(
    "values",
    [np.ma.array([1.0, 2, 3], mask=[0, 1, 0]), pd.Series([1, None, 3], dtype="Int64"), pl.Series([1, None]), [1, None]],
)
def test_a_missing_element_is_non_finite(values):
    assert holt_fitted(values, 1).status == 302


@pytest.mark.parametrize(
    "y", ["123", b"12", None, 5, ["1", "2"], [[1, 2]], np.ones((3, 1)), np.ones(3, complex), {1, 2}]
)
def test_a_wrong_type_of_sequence_raises(y):
    with pytest.raises(TypeError):
        holt_fitted(y, 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: holt_fitted([1, 2], 1.0),
        lambda: holt_fitted([1, 2], None),
        lambda: esrnn_apply_bias([1], "1"),
        lambda: ridge_regression([1, 2], [1, 2]),
        lambda: ridge_regression(np.ones(2), [1, 2]),
    ],
)
def test_other_wrong_types_raise(call):
    with pytest.raises(TypeError):
        call()


@pytest.mark.parametrize("alpha", [0, 1e-9])
def test_ridge_recovers_a_plane(alpha):
    X = [[t, t * t % 7] for t in range(20)]
    y = [2 * a + 3 * b + 5 for a, b in X]
    fit = esrnn_fit_frequency_corrector(X=X, y=y, alpha=alpha)
    assert fit == ridge_regression(X, y, alpha)
    assert [*fit.coefficients, fit.intercept] == pytest.approx([2, 3, 5], abs=1e-6)
    assert fit.r_squared > 0.999999
    corrected = esrnn_apply_linear_correction([0] * 20, X, fit.coefficients, fit.intercept)
    assert corrected == predict(X, fit.coefficients, fit.intercept) == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (5, 9), (100, 10), (300, 131), (30_000, 33)])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_ridge_agrees_with_scikit_learn(rows, columns, offset, in_each_instruction_set):
    rng = np.random.default_rng(rows)
    X, y = rng.normal(size=(rows, columns)) + offset, rng.normal(size=rows)
    expected = Ridge(alpha=0.7).fit(X - offset, y)
    for fit in in_each_instruction_set(lambda: ridge_regression(X, y, 0.7)):
        assert fit.coefficients == pytest.approx(expected.coef_, abs=1e-9)
        assert fit.residuals == pytest.approx(y - expected.predict(X - offset), abs=1e-5)
        assert rows == 1 or fit.r_squared == pytest.approx(expected.score(X - offset, y), abs=1e-5)


def test_ridge_on_a_constant_target_is_exact():
    assert ridge_regression([[1], [2], [4]], [0.1] * 3) == RegressionResult([0.0], 0.1, 1.0, [0.0] * 3)


@given(st.lists(st.lists(st.floats(), max_size=3), max_size=5), st.lists(st.floats(), max_size=5), st.floats())
def test_any_numbers_give_finite_results_or_a_refusal(X, y, number):
    fit = ridge_regression(X, y, number)
    results = [*fit.coefficients, *fit.residuals, fit.intercept, fit.r_squared, esrnn_bias_mean(y)]
    assert np.isfinite([*results, *predict(X, y, number), *esrnn_scaled_window(y, number, number)]).all()


def test_runtime():
    execute = esrnn.Runtime(mode="local").execute
    assert execute("esrnn.bias_correction", "esrnn_bias_mean", [[2.0, 7.0]])["result"] == 4.5
    assert execute("forecasting.contract", "fc_status_name", [300])["result"] == "ok"
    assert execute("forecasting.fitted", "holt_fitted", [[1, 2], 1])["result"]["values"] == [3]
    assert execute("regression", "ridge_regression", [[], []])["result"] == EMPTY.to_dict()
    with pytest.raises(ValueError, match="mode"):
        esrnn.Runtime(mode="remote")
    for module, function in [("os", "system"), ("regression", "Record"), ("esrnn.per_frequency", "ridge_regression")]:
        with pytest.raises(ValueError, match="choose from"):
            execute(module, function, [])
