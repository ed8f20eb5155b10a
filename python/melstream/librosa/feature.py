"""librosa.feature's melspectrogram, mfcc, delta and rms."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._arrays import Array
from .._filters import dct_matrix, lifter_weights
from .._missing import refusal
from . import filters, util
from ._checks import ParameterError, positive_int
from ._decibels import Axes, power_to_db
from ._spectrum import Frames, transform

__all__ = ["delta", "melspectrogram", "mfcc", "rms"]
__getattr__ = refusal(__name__, __all__)

# SciPy's names for what lies past the ends, and NumPy's.
_DELTA_MODES: dict[str, Any] = {"nearest": "edge", "mirror": "reflect", "wrap": "wrap", "constant": "constant"}


def _engine_filters(
    sr: float,
    n_mels: int = 128,
    fmin: float = 0,
    fmax: Any = None,
    htk: bool = False,
    norm: Any = "slaney",
    **rest: Any,
) -> dict[str, Any] | None:
    """Options for the filters that the engine builds itself, and keeps."""
    if rest or norm not in (None, "slaney") or n_mels < 1 or (fmax is not None and fmax <= 0):
        return None
    edges = {"sample_rate": sr, "f_min": fmin, "f_max": fmax or 0}
    return edges | {"n_mels": int(n_mels), "mel_scale": "htk" if htk else "slaney", "mel_norm": norm or "none"}


def melspectrogram(
    *,
    y: Array | None = None,
    sr: float = 22050,
    S: Array | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    pad_mode: Any = "constant",
    power: float = 2.0,
    **kwargs: Any,
) -> Array:
    """The mel bands, (..., n_mels, frames), of a spectrogram `S` or of samples `y`. `kwargs` go to filters.mel."""
    if S is None:
        if y is None:
            raise ParameterError("one of y and S must be given")
        frames = Frames(n_fft, hop_length, win_length, window, center)
        y, options = frames.take(y, pad_mode), _engine_filters(sr, **kwargs)
        extractor = frames.serving(y, power=power, **options) if power in (1, 2) and options else None
        if extractor is not None:
            if extractor.empty_filters:
                filters.mel(sr=sr, n_fft=n_fft, **kwargs)  # for its warning
            return transform(extractor, y)
        S = np.abs(frames.bins(y)) ** power
    elif n_fft is None or n_fft // 2 + 1 != S.shape[-2]:
        n_fft = 2 * (S.shape[-2] - 1)
    product: Array = filters.mel(sr=sr, n_fft=n_fft, **kwargs) @ S
    return product


def _cosines(count: int, bands: int, dct_type: int, orthonormal: bool) -> Array:
    """The first rows of a DCT, as SciPy scales it."""
    if dct_type == 2:
        return dct_matrix(count, bands, orthonormal)
    if dct_type == 3:
        matrix = dct_matrix(bands, bands, orthonormal).T
        matrix[:, 0] /= 1 if orthonormal else 2
        return matrix[:count]
    if dct_type != 1 or bands < 2:
        raise ParameterError(f"dct_type={dct_type} must be 2, 3, or with at least two bands 1")
    places = np.arange(bands)
    ends = np.where(places % (bands - 1), 1, 0.5)
    weights = np.sqrt(np.outer(ends, ends) * 2 / (bands - 1)) if orthonormal else 2 * ends
    rows: Array = (weights * np.cos(np.pi / (bands - 1) * np.outer(places, places)))[:count]
    return rows


def mfcc(
    *,
    y: Array | None = None,
    sr: float = 22050,
    S: Array | None = None,
    n_mfcc: int = 20,
    dct_type: int = 2,
    norm: str | None = "ortho",
    lifter: float = 0,
    mel_norm: str | float | None = "slaney",
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """Cepstra, (..., n_mfcc, frames), of mel bands `S` in decibels or of samples `y`.

    `kwargs` go to melspectrogram, and `axes` to power_to_db: "auto" clamps each channel by itself, as librosa 1.0 does.
    """
    if not lifter >= 0:
        raise ParameterError(f"lifter={lifter} must not be negative")
    if norm not in (None, "backward", "ortho"):
        raise ParameterError(f"norm={norm!r} must be 'ortho' or None")
    levels = power_to_db(melspectrogram(y=y, sr=sr, norm=mel_norm, **kwargs), axes=axes) if S is None else S
    count = min(positive_int("n_mfcc", n_mfcc), levels.shape[-2])
    matrix = _cosines(count, levels.shape[-2], dct_type, norm == "ortho")
    matrix = matrix * lifter_weights(np.arange(1, count + 1), lifter)
    # In double precision, since the sums for a flat spectrum should cancel.
    cepstra: Array = (matrix @ levels).astype(np.result_type(levels, np.float32))
    return cepstra


def _derivatives(width: int, degree: int, order: int) -> Array:
    """Row i turns `width` values into a derivative, at value i, of the polynomial that fits them best."""
    reach = width // 2
    powers = np.vander(np.linspace(-1, 1, width), degree + 1, increasing=True)
    factors = np.array([math.perm(n, order) for n in range(order, degree + 1)]) / reach**order
    rows: Array = (powers[:, : len(factors)] * factors) @ np.linalg.pinv(powers)[order:]
    return rows


def delta(data: Array, *, width: int = 9, order: int = 1, axis: int = -1, mode: str = "interp", **kwargs: Any) -> Array:
    """A derivative along `axis`, by a Savitzky-Golay filter of `width`. `kwargs` are polyorder, delta and cval."""
    values = np.moveaxis(np.atleast_1d(data), axis, -1)
    order, count, reach = positive_int("order", order), values.shape[-1], int(width) // 2
    if width < 3 or width % 2 != 1:
        raise ParameterError(f"width={width} must be an odd integer, from 3")
    if mode == "interp" and width > count:
        raise ParameterError(f"with mode='interp', width={width} cannot exceed the {count} values along the axis")
    if mode != "interp" and mode not in _DELTA_MODES:
        raise ParameterError(f"mode={mode!r} must be one of interp, {', '.join(_DELTA_MODES)}")
    if unknown := kwargs.keys() - {"polyorder", "delta", "cval", "deriv"}:
        raise TypeError(f"delta has no argument {min(unknown)!r}")
    if (degree := kwargs.get("polyorder", order)) >= width:
        raise ParameterError(f"polyorder={degree} must be below width={width}")

    rows = _derivatives(2 * reach + 1, degree, order) / kwargs.get("delta", 1.0) ** order
    fill = {"constant_values": kwargs.get("cval", 0.0)} if mode == "constant" else {}
    margins = [(0, 0)] * (values.ndim - 1) + [(reach, reach)]
    padded = np.pad(values.astype(np.float64), margins, _DELTA_MODES.get(mode, "constant"), **fill)
    result: Array = np.einsum("...w,w", np.lib.stride_tricks.sliding_window_view(padded, len(rows), -1), rows[reach])
    if mode == "interp":
        result[..., :reach] = values[..., : len(rows)] @ rows[:reach].T
        result[..., -reach:] = values[..., -len(rows) :] @ rows[-reach:].T
    return np.moveaxis(result, -1, axis).astype(np.float32 if values.dtype == np.float32 else np.float64)


def rms(
    *,
    y: Array | None = None,
    S: Array | None = None,
    frame_length: int = 2048,
    hop_length: int = 512,
    center: bool = True,
    pad_mode: Any = "constant",
    dtype: DTypeLike = np.float32,
) -> Array:
    """Each frame's root mean square, (..., 1, frames), from samples `y` or from the magnitudes `S` of their STFT."""
    if y is not None:
        padded = util.pad_center(y, size=y.shape[-1] + frame_length // 2 * 2, mode=pad_mode) if center else y
        # Squaring before framing keeps the overlap from multiplying the memory.
        means = util.frame(_squares(padded, dtype), frame_length=frame_length, hop_length=hop_length).mean(-2)
    elif S is not None:
        if S.shape[-2] != frame_length // 2 + 1:
            raise ParameterError(
                f"S has {S.shape[-2]} bins, but frame_length={frame_length} gives {frame_length // 2 + 1}"
            )
        squares = _squares(S, dtype)
        mirrored = squares[..., 1 : (frame_length + 1) // 2, :]  # These bins stand for the other side too.
        means = (squares.sum(-2) + mirrored.sum(-2)) / frame_length**2
    else:
        raise ParameterError("one of y and S must be given")
    roots: Array = np.sqrt(means)[..., None, :]
    return roots


def _squares(values: Array, dtype: DTypeLike) -> Array:
    squares: Array = np.square(np.abs(values) if values.dtype.kind == "c" else values, dtype=dtype)
    return squares
