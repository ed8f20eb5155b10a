"""Arguments as librosa checks them."""

from typing import Any

import numpy as np

from .._arrays import Array


class ParameterError(ValueError):
    """An argument is invalid, or is one that melstream cannot honour."""


def check_audio(y: Any) -> Array:
    if not isinstance(y, np.ndarray) or y.ndim == 0 or y.dtype.kind != "f":
        raise ParameterError("y must be a NumPy array of floating-point samples, with at least one axis")
    if not np.isfinite(y).all():
        raise ParameterError("y is not finite everywhere")
    return y


def positive_int(name: str, value: Any) -> int:
    if not isinstance(value, int | np.integer) or value <= 0:
        raise ParameterError(f"{name}={value} must be a positive integer")
    return int(value)
