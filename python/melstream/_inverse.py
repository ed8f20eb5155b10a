"""The inverse STFT: complex bins back to samples."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import FLOAT32, Array, as_array, whole
from ._engine import Engine


def _as_bins(engine: Engine, value: ArrayLike) -> Array:
    """complex64 in the layout of the engine, copied only if the library cannot take it as it is."""
    bins = as_array(value, "bins")
    if bins.dtype.kind != "c":
        raise TypeError(f"bins are {bins.dtype}, but the inverse needs complex ones, which power=0 gives")
    if bins.ndim < 2 or bins.shape != engine.shape(bins.shape[:-2], bins.shape[engine.time_axis]):
        wanted = f"{engine.bins}, frames" if engine.time_axis == -1 else f"frames, {engine.bins}"
        raise ValueError(f"bins have shape {bins.shape}, but this Extractor's are (..., {wanted})")
    if bins.dtype != np.complex64 or not bins.flags.behaved or min(bins.strides) <= 0:
        return np.array(bins, np.complex64, order="C")
    return bins


class Inverter:
    """Inverts whole clips, for any number of threads. Settings that have no inverse are refused at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle = [_native.Inverse(engine.plan)]

    def __call__(self, value: ArrayLike, length: int | None) -> NDArray[np.float32]:
        bins = _as_bins(self._engine, value)
        try:
            inverse = self._idle.pop()
        except IndexError:
            inverse = _native.Inverse(self._engine.plan)
        lead = bins.shape[:-2]
        length = inverse.length(bins.shape[self._engine.time_axis]) if length is None else whole("length", length)
        samples = np.empty((*lead, length), FLOAT32)
        for clip in np.ndindex(lead):
            inverse.transform(bins[clip], samples[clip])
        self._idle[:] = [inverse]
        return samples


class InverseStream:
    """One live clip on its way back to samples, made by Extractor.inverse_stream.

    The samples of every push and of finish, joined, are those of Extractor.inverse, bit for bit. A stream serves one
    thread at a time, and can be dropped unfinished.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._native: _native.Inverse | None = _native.Inverse(engine.plan)
        self._frames = 0
        self._samples = 0

    def push(self, bins: ArrayLike) -> NDArray[np.float32]:
        """Takes frames of one channel, in the Extractor's layout, and returns the samples that they complete.

        Frames with a NaN or an infinity are refused whole, and the stream goes on as if they had never come.
        """
        inverse, block = self._unfinished(), _as_bins(self._engine, bins)
        if block.ndim != 2:
            raise ValueError(f"bins have shape {block.shape}, but a stream takes those of one channel")
        frames = self._frames + block.shape[self._engine.time_axis]
        room = np.empty(inverse.length(frames) - self._samples, FLOAT32)
        count = inverse.push(block, room)
        self._frames, self._samples = frames, self._samples + count
        return room[:count].copy()

    def finish(self, length: int | None = None) -> NDArray[np.float32]:
        """Ends the clip, and returns its remaining samples. `length` is the whole clip's, as in Extractor.inverse."""
        inverse = self._unfinished()
        length = inverse.length(self._frames) if length is None else whole("length", length, self._samples)
        rest = np.empty(length - self._samples, FLOAT32)
        inverse.finish(length, rest)
        self._native = None
        return rest

    def _unfinished(self) -> _native.Inverse:
        if self._native is None:
            raise RuntimeError("this stream is finished; Extractor.inverse_stream starts another")
        return self._native
