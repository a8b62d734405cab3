"""A linear corrector, shared by all series of one frequency."""

from esrnn._arrays import Numbers
from esrnn._core import esrnn_apply_linear_correction
from esrnn.regression import RegressionResult, ridge_regression

__all__ = ["esrnn_apply_linear_correction", "esrnn_fit_frequency_corrector"]


def esrnn_fit_frequency_corrector(X: Numbers, y: Numbers, alpha: float = 1.0) -> RegressionResult:
    """Ridge regression of the backbone's residuals `y` on the feature rows `X`."""
    return ridge_regression(X, y, alpha)
