"""Ridge regression."""

from esrnn import _core
from esrnn._arrays import Numbers, Values
from esrnn._core import predict
from esrnn._record import Record

__all__ = ["RegressionResult", "predict", "ridge_regression"]


class RegressionResult(Record):
    """A fitted line. A refusal is the empty result: `[], 0.0, 0.0, []`."""

    __slots__ = ()
    coefficients: Values
    intercept: float
    r_squared: float
    residuals: Values


def ridge_regression(X: Numbers, y: Numbers, alpha: float = 1.0) -> RegressionResult:
    """Minimises the sum of squared errors plus `alpha` times the squared coefficients. The intercept is free."""
    return RegressionResult(*_core.ridge(X, y, alpha))
