"""librosa.effects: finding the sound between silences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array
from .._missing import refusal
from ._decibels import amplitude_to_db
from .feature import rms

__all__ = ["split", "trim"]
__getattr__ = refusal(__name__, __all__)


def split(
    y: Array,
    *,
    top_db: float = 60,
    ref: float | Callable[..., Any] = np.max,
    frame_length: int = 2048,
    hop_length: int = 512,
    aggregate: Callable[..., Any] = np.max,
) -> Array:
    """The stretches of (..., time) that are less than `top_db` below `ref`, as rows of a first sample and an end.

    `aggregate` turns the levels of several channels into one.
    """
    levels = amplitude_to_db(
        rms(y=y, frame_length=frame_length, hop_length=hop_length)[..., 0, :], ref=ref, top_db=None
    )
    is_loud = np.apply_over_axes(aggregate, levels, range(levels.ndim - 1)).ravel() > -top_db
    changes = np.flatnonzero(np.diff(is_loud, prepend=False, append=False))
    stretches: Array = np.minimum(changes * hop_length, y.shape[-1]).reshape(-1, 2)
    return stretches


def trim(
    y: Array,
    *,
    top_db: float = 60,
    ref: float | Callable[..., Any] = np.max,
    frame_length: int = 2048,
    hop_length: int = 512,
    aggregate: Callable[..., Any] = np.max,
) -> tuple[Array, Array]:
    """`y` without the silence at its ends, and where that part starts and ends. The arguments are those of `split`."""
    loud = split(y, top_db=top_db, ref=ref, frame_length=frame_length, hop_length=hop_length, aggregate=aggregate)
    start, end = (loud[0, 0], loud[-1, 1]) if len(loud) else (0, 0)
    return y[..., start:end], np.array([start, end])
