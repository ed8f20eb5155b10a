"""What is pushed into a stream or a rolling window: chunks of samples, or the bytes of a raw format."""

from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import MAX_INT32, Array, as_pcm, whole
from ._audio import load
from ._segment import RawFormat, Segment, check_raw

Chunk: TypeAlias = ArrayLike | bytes | bytearray | memoryview

_STORED_AS = {"s16le": "<i2", "f32le": "<f4", "mulaw": "u1", "alaw": "u1"}


@cache
def _samples_of_bytes(raw: RawFormat) -> Array:
    """What each of the 256 values of µ-law or A-law stands for, by the library's decoder."""
    return load(Segment(bytes(range(256)), raw=raw, input_rate=8000))[0]


class Intake:
    """Turns chunks into interleaved samples."""

    def __init__(self, channels: int, raw: RawFormat | None) -> None:
        self.channels = whole("channels", channels, 1, MAX_INT32)
        self.waiting = b""  # the first bytes of a sample that has not come whole
        self._raw = check_raw(raw)

    @property
    def clip_flags(self) -> int:
        """Raw bytes give the features of a file that holds them, so the option round_to_int16 applies."""
        return _native.CLIP_DECODED if self._raw else 0

    def __call__(self, chunk: Chunk) -> Array:
        if self._raw:
            return self._decode(chunk, self._raw)
        if isinstance(chunk, bytes | bytearray):
            raise TypeError(
                "a chunk must be an array of samples; for bytes, name their format with raw=, or decode a file with "
                "melstream.iter_samples"
            )
        samples = as_pcm(chunk)
        if samples.shape[1:] != (self.channels,) and (samples.ndim, self.channels) != (1, 1):
            wanted = "(samples,)" if self.channels == 1 else f"(samples, {self.channels})"
            advice = "; transpose it" if samples.ndim == 2 and len(samples) == self.channels else ""
            advice = f"; if it is interleaved, reshape(-1, {self.channels})" if samples.ndim == 1 else advice
            raise ValueError(
                f"a chunk has shape {samples.shape}, but a stream with channels={self.channels} takes {wanted}{advice}"
            )
        return samples.ravel()

    def _decode(self, chunk: Chunk, raw: RawFormat) -> Array:
        if not isinstance(chunk, bytes | bytearray | memoryview):
            raise TypeError(f"with raw={raw!r} a chunk must be bytes, not {type(chunk).__name__}")
        data, dtype = self.waiting + bytes(chunk), np.dtype(_STORED_AS[raw])
        used = len(data) - len(data) % (dtype.itemsize * self.channels)
        self.waiting = data[used:]
        values = np.frombuffer(data, dtype, used // dtype.itemsize)
        return _samples_of_bytes(raw)[values] if dtype.itemsize == 1 else as_pcm(values)
