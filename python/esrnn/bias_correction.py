"""The simplest corrector: one number added to every step."""

from esrnn._core import esrnn_apply_bias, esrnn_bias_mean

__all__ = ["esrnn_apply_bias", "esrnn_bias_mean"]
