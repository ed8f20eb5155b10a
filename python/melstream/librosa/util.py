"""librosa.util: padding, framing and scaling arrays."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._missing import refusal
from ._checks import ParameterError, positive_int

__all__ = ["fix_length", "frame", "normalize", "pad_center", "tiny"]
__getattr__ = refusal(__name__, __all__)


def _sliced(data: Array, axis: int, part: slice) -> Array:
    return data[(slice(None),) * (axis % data.ndim) + (part,)]


def _padded(data: Array, axis: int, before: int, size: int, options: dict[str, Any]) -> Array:
    margins = np.zeros((data.ndim, 2), int)
    margins[axis] = before, size - data.shape[axis] - before
    padded: Array = np.pad(data, margins, **options)
    return padded


def pad_center(data: Array, *, size: int, axis: int = -1, **kwargs: Any) -> Array:
    """Pads both ends of an axis, to `size` in all. `kwargs` go to numpy.pad."""
    if size < data.shape[axis]:
        raise ParameterError(f"size={size} must be at least the {data.shape[axis]} values along the axis")
    return _padded(data, axis, (size - data.shape[axis]) // 2, size, kwargs)


def fix_length(data: Array, *, size: int, axis: int = -1, **kwargs: Any) -> Array:
    """Cuts or pads the end of an axis to `size`. `kwargs` go to numpy.pad."""
    if size > data.shape[axis]:
        return _padded(data, axis, 0, size, kwargs)
    return data if size == data.shape[axis] else _sliced(data, axis, slice(size))


def frame(
    x: ArrayLike, *, frame_length: int, hop_length: int, axis: int = -1, writeable: bool = False, subok: bool = False
) -> Array:
    """Overlapping frames, as a view. A negative axis becomes (frame_length, frames), and any other the reverse."""
    values, hop = np.asanyarray(x), positive_int("hop_length", hop_length)
    if values.shape[axis] < frame_length:
        raise ParameterError(
            f"the input is too short: frame_length={frame_length} exceeds its {values.shape[axis]} values"
        )
    windows = np.lib.stride_tricks.sliding_window_view(values, frame_length, axis, subok=subok, writeable=writeable)
    place = axis % values.ndim
    return np.moveaxis(_sliced(windows, place, slice(None, None, hop)), -1, place if axis < 0 else place + 1)


def tiny(x: ArrayLike) -> Any:
    """The smallest normal number of the type of `x`, or of float32 if that is no floating-point type."""
    dtype = np.asarray(x).dtype
    return np.finfo(dtype if dtype.kind in "fc" else np.float32).tiny


def normalize(
    S: Array,
    *,
    norm: float | None = np.inf,
    axis: int | None = 0,
    threshold: float | None = None,
    fill: bool | None = None,
) -> Array:
    """Scales each slice along `axis` to a norm of 1.

    A slice whose norm is under `threshold` stays as it is. With fill=False it becomes 0, and with fill=True a constant
    whose norm is 1.
    """
    if threshold is not None and not threshold > 0:
        raise ParameterError(f"threshold={threshold} must be positive")
    if fill not in (None, False, True) or (fill and norm == 0):
        raise ParameterError(f"fill={fill} must be None, False, or with a norm other than 0 True")
    values = np.asanyarray(S)
    if not np.isfinite(values).all():
        raise ParameterError("S must be finite everywhere")
    if norm is None:
        return S
    if not (isinstance(norm, Real) and (norm >= 0 or norm == -math.inf)):
        raise ParameterError(f"norm={norm!r} must be None, 0, positive, or infinite")
    magnitudes = np.abs(values).astype(np.float64)
    sizes = np.linalg.norm(magnitudes.ravel() if axis is None else magnitudes, norm, axis, keepdims=True)
    is_small = sizes < (tiny(values) if threshold is None else threshold)
    scaled: Array = values / np.where(is_small, 1, sizes)
    if fill is not None:
        scaled = np.where(is_small, (values.size / sizes.size) ** (-1 / norm) if fill else 0, scaled)
    return scaled.astype(values.dtype, copy=False)
