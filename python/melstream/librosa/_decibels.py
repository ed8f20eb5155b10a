"""Spectrograms in decibels."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import ParameterError

_Reference = float | Callable[..., Any]


def _decibels(S: ArrayLike, per_decade: int, ref: _Reference, amin: float, top_db: float | None) -> Any:
    if amin <= 0:
        raise ParameterError(f"amin={amin} must be positive")
    if top_db is not None and top_db < 0:
        raise ParameterError(f"top_db={top_db} must not be negative")
    values = np.asarray(S)
    if is_complex := values.dtype.kind == "c":
        name = "power_to_db" if per_decade == 10 else "amplitude_to_db"
        warnings.warn(f"{name} was called on complex input so phase information will be discarded", stacklevel=3)
    if is_complex or per_decade == 20:
        values = np.abs(values)
    reference = ref(values) if callable(ref) else np.abs(ref)
    levels = np.log10(np.maximum(values, amin))
    levels *= per_decade
    levels -= per_decade * np.log10(np.maximum(reference, amin))
    return levels if top_db is None else np.maximum(levels, levels.max() - top_db)


def power_to_db(S: ArrayLike, *, ref: _Reference = 1.0, amin: float = 1e-10, top_db: float | None = 80.0) -> Any:
    """10 log10(max(S, amin) / ref), raised to at least its maximum less `top_db`. `ref` can be a function of S."""
    return _decibels(S, 10, ref, amin, top_db)


def amplitude_to_db(S: ArrayLike, *, ref: _Reference = 1.0, amin: float = 1e-5, top_db: float | None = 80.0) -> Any:
    """20 log10(max(|S|, amin) / ref), raised to at least its maximum less `top_db`. `ref` can be a function of |S|."""
    return _decibels(S, 20, ref, amin, top_db)
