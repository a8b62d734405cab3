"""A linear corrector, shared by all series of one frequency."""

from esrnn._arrays import Numbers
from esrnn._core import esrnn_apply_linear_correction
from esrnn.regression import RegressionResult, ridge_regression

__all__ = ["esrnn_apply_linear_correction", "esrnn_fit_frequency_corrector"]


def esrnn_fit_frequency_corrector(X: Numbers, y: Numbers, alpha: float = 1.0) -> RegressionResult:
    """Ridge regression of the backbone's residuals `y` on the feature rows `X`.

    Args:
        X: A row of features for each value.
        y: The values.
        alpha: The penalty; 0 is least squares.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.per_frequency import esrnn_fit_frequency_corrector
        >>> round(esrnn_fit_frequency_corrector([[0], [1], [2]], [1, 3, 5]).intercept, 2)
        1.67
    """
    return ridge_regression(X, y, alpha)
