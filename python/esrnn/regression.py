"""Ridge regression."""

from esrnn import _core
from esrnn._arrays import Numbers, Values
from esrnn._core import predict
from esrnn._record import Record

__all__ = ["RegressionResult", "predict", "ridge_regression"]


class RegressionResult(Record):
    """A fitted line. A refusal is the empty result: `[], 0.0, 0.0, []`.

    Attributes:
        coefficients, intercept: The line.
        r_squared: The share of the variance that it explains.
        residuals: The values less the line.

    Example:
        >>> from esrnn.regression import ridge_regression
        >>> ridge_regression([], []).coefficients
        []
    """

    __slots__ = ()
    coefficients: Values
    intercept: float
    r_squared: float
    residuals: Values


def ridge_regression(X: Numbers, y: Numbers, alpha: float = 1.0) -> RegressionResult:
    """Minimises the sum of squared errors plus `alpha` times the squared coefficients. The intercept is free.

    Args:
        X: A row of features for each value.
        y: The values.
        alpha: The penalty; 0 is least squares.

    Raises:
        TypeError: If an argument has the wrong type. Bad values are refused in the result.

    Example:
        >>> from esrnn.regression import ridge_regression
        >>> round(ridge_regression([[0], [1], [2]], [1, 3, 5], 0).coefficients[0], 9)
        2.0
    """
    return RegressionResult(*_core.ridge(X, y, alpha))
