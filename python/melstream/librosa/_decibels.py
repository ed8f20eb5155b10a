"""Spectrograms in decibels."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._checks import ParameterError

_Reference = float | Callable[..., Any]
Axes = int | tuple[int, ...] | str | None


def _decibels(S: ArrayLike, per_decade: int, ref: _Reference, amin: float, top_db: float | None, axes: Axes) -> Any:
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
    over: Any = (-2, -1)[-values.ndim :] if axes == "auto" else axes
    # Without axes, `ref` gets the one argument that it gets in librosa 0.11.
    along: dict[str, Any] = {} if axes is None or values.ndim == 0 else {"axis": over, "keepdims": True}
    reference = ref(values, **along) if callable(ref) else np.abs(ref)
    levels = np.log10(np.maximum(values, amin))
    levels *= per_decade
    levels -= per_decade * np.log10(np.maximum(reference, amin))
    return levels if top_db is None else np.maximum(levels, levels.max(**along) - top_db)


def power_to_db(
    S: ArrayLike, *, ref: _Reference = 1.0, amin: float = 1e-10, top_db: float | None = 80.0, axes: Axes = None
) -> Any:
    """10 log10(max(S, amin) / ref), raised to at least its maximum less `top_db`. `ref` can be a function of S.

    That maximum and that function cover the whole array, as in librosa 0.11, or else `axes`. librosa 1.0's default is
    axes="auto", the last two, so that each channel has its own.
    """
    return _decibels(S, 10, ref, amin, top_db, axes)


def amplitude_to_db(
    S: ArrayLike, *, ref: _Reference = 1.0, amin: float = 1e-5, top_db: float | None = 80.0, axes: Axes = None
) -> Any:
    """20 log10(max(|S|, amin) / ref). The arguments work as in power_to_db, but a function `ref` gets |S|."""
    return _decibels(S, 20, ref, amin, top_db, axes)


def db_to_power(S_db: Any, *, ref: float = 1.0) -> Any:
    """Undoes power_to_db."""
    return np.power(10.0, np.asanyarray(S_db) / 10) * ref


def db_to_amplitude(S_db: Any, *, ref: float = 1.0) -> Any:
    """Undoes amplitude_to_db."""
    return np.power(10.0, np.asanyarray(S_db) / 20) * abs(ref)
