"""What the forecaster raises and warns."""

__all__ = [
    "DataError",
    "DataTypeError",
    "LaggingSeriesWarning",
    "NotFittedError",
    "SkippedSeriesWarning",
    "UnknownCategoryWarning",
]


class DataError(ValueError):
    """The data cannot be used as it is. The message names the column, series and value at fault."""


class DataTypeError(DataError, TypeError):
    """A column, or the data as a whole, is of the wrong type."""


class NotFittedError(ValueError):
    """The model lacks the training, or the history, that the call needs."""


class SkippedSeriesWarning(UserWarning):
    """Some series got no forecast."""


class LaggingSeriesWarning(UserWarning):
    """Some series stop before the data's end, so their forecasts start early."""


class UnknownCategoryWarning(UserWarning):
    """A regressor has a category that training never saw."""
