"""The drivers and the status vocabulary."""

from esrnn.forecasting import contract, fitted

__all__ = ["contract", "fitted"]
