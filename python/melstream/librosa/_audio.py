"""Loading, mixing, resampling and measuring audio."""

import math
import os
import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _audio, _native
from .._arrays import FLOAT32, Array
from ._checks import ParameterError, check_audio

_RESAMPLERS = {"soxr_hq": "hq", "sinc_best": "src-best", "sinc_medium": "src-medium", "sinc_fastest": "src-fastest"}
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768000


def _resampler(res_type: str) -> str:
    if res_type not in _RESAMPLERS:
        raise ParameterError(f"melstream does not have res_type={res_type!r}, only {', '.join(_RESAMPLERS)}")
    return _RESAMPLERS[res_type]


def _made(count: int, ratio: float, res_type: str) -> int:
    """soxr rounds the length, and libsamplerate rounds it down. librosa then pads up to the next whole number."""
    return int(count * ratio + (0.5 if res_type == "soxr_hq" else 0))


def _reopenable(path: Any) -> Any:
    """The path of a plain file, or else the content: of an open file, a descriptor or a pipe."""
    if hasattr(path, "read"):
        return path.read()
    if isinstance(path, int) or (isinstance(path, str | os.PathLike) and Path(path).is_fifo()):
        with open(path, "rb", closefd=not isinstance(path, int)) as file:
            return file.read()
    return path


def load(
    path: Any,
    *,
    sr: float | None = 22050,
    mono: bool = True,
    offset: float = 0.0,
    duration: float | None = None,
    dtype: DTypeLike = np.float32,
    res_type: str = "soxr_hq",
) -> tuple[Array, int | float]:
    """Decodes a path or an open file, and returns the samples and their rate, which is `sr` unless that is None.

    The samples are (time,), or (channels, time) for a file with several channels if `mono` is off.
    """
    if np.dtype(dtype).kind != "f":
        raise ParameterError(f"dtype={np.dtype(dtype)} must be a floating-point type")
    if offset < 0:
        raise ParameterError(f"offset={offset} must not be negative")
    file = _reopenable(path)
    facts = _audio.info(file)
    rate = facts.sample_rate
    start, count = int(offset * rate), None if duration is None or duration < 0 else int(duration * rate)
    if sr is not None and res_type == "soxr_hq" and sr == int(sr) and sr >= _LOWEST_RATE:
        # The decoder resamples as it goes, so the samples at the file's own rate are never held.
        y = _audio.load(file, int(sr), start, count, mono)[0]
        taken = max(facts.samples - start, 0) if count is None else min(max(facts.samples - start, 0), count)
        if y.shape[-1] == _made(taken, sr / rate, res_type) + 1:
            y[..., -1] = 0
    else:
        y = _audio.load(file, None, start, count, mono)[0]
        y = y if sr is None else resample(y, orig_sr=rate, target_sr=sr, res_type=res_type)
    return (y[0] if y.ndim == 2 and len(y) == 1 else y).astype(dtype, copy=False), rate if sr is None else sr


def to_mono(y: Array) -> Array:
    """The mean of the channels of (..., time)."""
    return y if check_audio(y).ndim == 1 else y.mean(tuple(range(y.ndim - 1)))


def _whole_rates(orig_sr: float, target_sr: float) -> tuple[int, int]:
    """Rates in the library's range with the same ratio, on which alone the filter depends."""
    if not (0 < orig_sr < math.inf and 0 < target_sr < math.inf):
        raise ParameterError(f"orig_sr={orig_sr} and target_sr={target_sr} must be positive")
    ratio = Fraction(float(min(orig_sr, target_sr))) / Fraction(float(max(orig_sr, target_sr)))
    low, high = ratio.limit_denominator(_HIGHEST_RATE).as_integer_ratio()
    scale = -(-_LOWEST_RATE // max(low, 1))
    return (low * scale, high * scale) if orig_sr < target_sr else (high * scale, low * scale)


def resample(
    y: Array,
    *,
    orig_sr: float,
    target_sr: float,
    res_type: str = "soxr_hq",
    fix: bool = True,
    scale: bool = False,
    axis: int = -1,
    **kwargs: Any,
) -> Array:
    """Resamples along `axis`, to ceil(n * target_sr / orig_sr) samples. `scale` keeps the total energy."""
    check_audio(y)
    if orig_sr == target_sr:
        return y
    resampler, (source, target) = _native.resampler_named(_resampler(res_type)), _whole_rates(orig_sr, target_sr)
    clips = np.moveaxis(y, axis, -1)
    count, ratio = clips.shape[-1], float(target_sr) / orig_sr
    try:
        out = np.empty((*clips.shape[:-1], _native.resampled_length(resampler, source, target, count)), FLOAT32)
    except ValueError as error:
        raise ParameterError(f"cannot resample from orig_sr={orig_sr} to target_sr={target_sr}: {error}") from None
    for clip in np.ndindex(clips.shape[:-1]):
        _native.resample(resampler, source, target, np.require(clips[clip], FLOAT32, ["C", "A"]), out[clip])
    out = out[..., : _made(count, ratio, res_type)]
    if fix and (missing := math.ceil(count * ratio) - out.shape[-1]) > 0:
        out = np.pad(out, [(0, 0)] * (out.ndim - 1) + [(0, missing)], **kwargs)
    return np.moveaxis(out / math.sqrt(ratio) if scale else out, -1, axis).astype(y.dtype, copy=False)


def get_duration(
    *,
    y: Array | None = None,
    sr: float = 22050,
    S: Array | None = None,
    n_fft: int = 2048,
    hop_length: int = 512,
    center: bool = True,
    path: Any = None,
    filename: Any = None,
) -> float:
    """The seconds of a file, of samples, or of a spectrogram: the first of `path`, `y` and `S` that is given."""
    if filename is not None:
        warnings.warn("get_duration's argument 'filename' is now called 'path'", FutureWarning, stacklevel=2)
        path = filename
    if path is not None:
        return _audio.info(path).duration
    if y is not None:
        return float(y.shape[-1] / sr)
    if S is None:
        raise ParameterError("one of y, S and path must be given")
    return float((hop_length * (S.shape[-1] - 1) + (n_fft % 2 if center else n_fft)) / sr)
