"""The STFT and its inverse."""

import contextlib
import warnings
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._arrays import Array
from .._extractor import Extractor
from ._checks import ParameterError, check_audio, positive_int
from ._windows import get_window

_ENGINE_PAD_MODES = {"constant": "zero", "reflect": "reflect", "symmetric": "symmetric"}
_BLOCK_VALUES = 1 << 17  # that NumPy transforms at a time


def transform(extractor: Extractor, y: Array) -> Array:
    """The extra axis keeps many short clips from being taken for (samples, channels)."""
    return extractor(y[..., None, :])[..., 0, :, :]


class Frames:
    """librosa's arguments for frames."""

    def __init__(self, n_fft: Any, hop_length: Any, win_length: Any, window: Any, center: bool) -> None:
        self.n_fft = positive_int("n_fft", n_fft)
        self.length = self.n_fft if win_length is None else positive_int("win_length", win_length)
        if self.length > self.n_fft:
            raise ParameterError(f"win_length={win_length} must not exceed n_fft={n_fft}")
        self.hop = positive_int("hop_length", self.length // 4 if hop_length is None else hop_length)
        self.own_window = None if isinstance(window, str) and window == "hann" else get_window(window, self.length)
        self.center = center
        self.padding = self.n_fft // 2 if center else 0
        self.pad_mode = "zero"

    def window(self) -> Array:
        """In the middle of n_fft weights."""
        weights = get_window("hann", self.length) if self.own_window is None else self.own_window
        before = (self.n_fft - self.length) // 2
        return np.pad(weights, (before, self.n_fft - self.length - before))

    def take(self, y: Array, pad_mode: Any) -> Array:
        """Checks samples, and pads them now if that will not be the engine's work."""
        count = check_audio(y).shape[-1]
        if self.n_fft > count:
            message = f"n_fft={self.n_fft} is too large for input signal of length={count}"
            if not self.center:
                raise ParameterError(message + ", without center")
            warnings.warn(message, stacklevel=3)
        if not self.center:
            return y
        if pad_mode in _ENGINE_PAD_MODES and y.itemsize <= 4 and count >= self.n_fft:
            self.pad_mode = _ENGINE_PAD_MODES[pad_mode]
            return y
        if not (callable(pad_mode) or pad_mode in (*_ENGINE_PAD_MODES, "edge", "linear_ramp", "empty")):
            raise ParameterError(f"pad_mode={pad_mode!r} is not supported")
        return self._padded(y, "constant" if pad_mode == "empty" else pad_mode)

    def _padded(self, y: Array, mode: Any) -> Array:
        padded: Array = np.pad(y, [(0, 0)] * (y.ndim - 1) + [(self.padding, self.padding)], mode)
        self.center, self.padding = False, 0
        return padded

    def extractor(self, **options: Any) -> Extractor:
        sizes = {"n_fft": self.n_fft, "win_length": self.length, "hop_length": self.hop}
        framing = {"framing": "center" if self.center else "none", "pad_mode": self.pad_mode}
        options.update(sizes | framing)
        return Extractor("librosa", custom_window=self.own_window, **options)

    def serving(self, y: Array, **options: Any) -> Extractor | None:
        """None if the samples are too precise for the engine, or the settings are beyond it."""
        with contextlib.suppress(ValueError):
            return self.extractor(**options) if y.itemsize <= 4 else None
        return None

    def bins(self, y: Array) -> Array:
        """The STFT of samples from `take`."""
        if (extractor := self.serving(y, power=0, n_mels=0, layout="frames-bins")) is not None:
            return transform(extractor, y).swapaxes(-1, -2)
        y = self._padded(y, self.pad_mode.replace("zero", "constant")) if self.center else y
        frames = np.lib.stride_tricks.sliding_window_view(y, self.n_fft, -1)[..., :: self.hop, :]
        bins, window = (
            np.empty((*frames.shape[:-1], self.n_fft // 2 + 1), np.result_type(y, np.complex64)),
            self.window(),
        )
        step = -(-_BLOCK_VALUES // self.n_fft)
        for start in range(0, frames.shape[-2], step):
            bins[..., start : start + step, :] = np.fft.rfft(frames[..., start : start + step, :] * window)
        return bins.swapaxes(-1, -2)

    def samples(self, bins: Array, length: int) -> Array:
        """The inverse. Unlike the engine's, it takes any window and hop, and leaves samples with no weight at 0."""
        if bins.dtype == np.complex64:
            with contextlib.suppress(ValueError):
                return self.extractor(power=0, n_mels=0).inverse(bins, length)
        window, span = self.window(), max(self.padding + length, self.n_fft + self.hop * (bins.shape[-1] - 1))
        sums, weights, squares = np.zeros((*bins.shape[:-2], span)), np.zeros(span), window**2
        for t in range(bins.shape[-1]):
            place = slice(t * self.hop, t * self.hop + self.n_fft)
            sums[..., place] += np.fft.irfft(bins[..., t], self.n_fft) * window
            weights[place] += squares
        np.divide(sums, weights, out=sums, where=weights > np.finfo(np.result_type(bins, np.float32)).tiny)
        return sums[..., self.padding : self.padding + length]


def stft(
    y: Array,
    *,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Any = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    pad_mode: Any = "constant",
    out: Array | None = None,
) -> Array:
    """The complex bins of (..., time), as (..., n_fft // 2 + 1, frames). `out` may have room for more frames."""
    frames = Frames(n_fft, hop_length, win_length, window, center)
    bins = frames.bins(frames.take(y, pad_mode))
    if out is None:
        return bins if dtype is None else bins.astype(dtype, copy=False)
    if out.shape[:-1] != bins.shape[:-1] or out.shape[-1] < bins.shape[-1] or out.dtype.kind != "c":
        raise ParameterError(f"out is {out.dtype} of shape {out.shape}, but must be complex and hold {bins.shape}")
    out = out if out.shape == bins.shape else out[..., : bins.shape[-1]]
    out[...] = bins
    return out


def istft(
    stft_matrix: Array,
    *,
    hop_length: int | None = None,
    win_length: int | None = None,
    n_fft: int | None = None,
    window: Any = "hann",
    center: bool = True,
    dtype: DTypeLike | None = None,
    length: int | None = None,
    out: Array | None = None,
) -> Array:
    """The samples, (..., time), whose STFT is nearest to (..., n_fft // 2 + 1, frames)."""
    frames = Frames(2 * (stft_matrix.shape[-2] - 1) if n_fft is None else n_fft, hop_length, win_length, window, center)
    length = length or frames.n_fft + frames.hop * (stft_matrix.shape[-1] - 1) - 2 * frames.padding
    samples = frames.samples(stft_matrix, length)
    if out is None:
        return samples.astype(np.result_type(stft_matrix.real, np.float32) if dtype is None else dtype, copy=False)
    if out.shape != samples.shape:
        raise ParameterError(f"out has shape {out.shape}, but must have {samples.shape}")
    out[...] = samples
    return out
