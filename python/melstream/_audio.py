"""Waveforms: load, info and resample."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import FLOAT32, INT16, Array, Growing, as_rate, as_samples, whole
from ._decoder import Decoder, Folder, OnDamage
from ._files import AudioFile, is_trusted, resolved
from ._warnings import warn_of_reading

_BLOCK_FLOATS = 1 << 15
_INT16_STEP = np.float32(1 / 32768)


@dataclass(frozen=True)
class Track:
    """An audio track of a file. Its rate and channels are 0 where only decoding it would tell."""

    sample_rate: int
    channels: int
    codec: str
    language: str
    is_default: bool


@dataclass(frozen=True)
class AudioInfo:
    """What a file holds. `samples` counts instants, whatever the number of channels."""

    sample_rate: int
    channels: int
    samples: int
    codec: str
    track: int = field(default=0, compare=False)  # which of `tracks` the rest describes
    tracks: tuple[Track, ...] = field(default=(), compare=False)

    @property
    def duration(self) -> float:
        """In seconds."""
        return self.samples / self.sample_rate


def _block_for(channels: int) -> Array:
    return np.empty((_BLOCK_FLOATS // channels, channels), FLOAT32)


def count_samples(source: _native.Source) -> int:
    """Decodes what remains of `source`, in constant memory."""
    block = _block_for(source.describe()[1])
    return sum(iter(lambda: source.read(block), 0))


def read_all(source: _native.Source, size: int | None, mono: bool) -> Array:
    _, channels, length = source.describe()
    lead = () if mono else (channels,)
    waveform = Growing(lambda samples: np.empty((*lead, samples), FLOAT32), -1, length)
    if length > 0 and is_trusted(size, length, channels * length * FLOAT32.itemsize):
        room = waveform.reserve(length)
        if channels == 1:  # With nothing to interleave, samples are decoded straight into the result.
            waveform.filled = source.read(room)
    block = _block_for(channels)
    while count := source.read(block):
        waveform.append(block[:count].T)
    return waveform.result()


def load(
    path_or_bytes: AudioFile,
    sample_rate: int | None = None,
    start: int = 0,
    samples: int | None = None,
    mono: bool = True,
    *,
    resampler: str = "hq",
    on_damage: OnDamage = "error",
    use_ffmpeg: bool = True,
    temp_dir: Folder | None = None,
    track: int | None = None,
) -> tuple[NDArray[np.float32], int]:
    """Decodes a file, and returns the waveform and its rate.

    The waveform is float32: the mean of the channels, (samples,), or with `mono` off (channels, samples).
    `start` and `samples` select a stretch at the file's own rate, before any resampling to `sample_rate`.
    """
    selection = whole("start", start), -1 if samples is None else whole("samples", samples)
    decoder = Decoder.of(on_damage, use_ffmpeg, temp_dir)
    file, size = resolved(path_or_bytes)
    with decoder.open(file, mono, as_rate(sample_rate), _native.resampler_named(resampler), track=track) as source:
        if selection != (0, -1):
            source.select(*selection)
        waveform = read_all(source, size, mono)
        warn_of_reading(source.damage(), source.doubt())
        return waveform, source.describe()[0]


def info(
    path_or_bytes: AudioFile,
    *,
    verify: bool = False,
    on_damage: OnDamage = "error",
    use_ffmpeg: bool = True,
    temp_dir: Folder | None = None,
    track: int | None = None,
) -> AudioInfo:
    """Describes a file from its header.

    If the header gives no length, or with `verify`, the file is decoded to the end, in constant memory: the length is
    then exact, and any damage is found.
    """
    with Decoder.of(on_damage, use_ffmpeg, temp_dir).open(path_or_bytes, track=track) as source:
        sample_rate, channels, length = source.describe()
        if verify or length < 0:
            length = count_samples(source)
        warn_of_reading(source.damage(), source.doubt())
        chosen, tracks = source.tracks()
        return AudioInfo(sample_rate, channels, length, source.codec(), chosen, tuple(Track(*row) for row in tracks))


def resample(samples: ArrayLike, source_rate: int, target_rate: int, resampler: str = "hq") -> NDArray[np.float32]:
    """Resamples along the last axis, to the very samples that an Extractor with this resampler would frame."""
    clips = as_samples(samples)
    method = (
        _native.resampler_named(resampler),
        as_rate(source_rate, "source_rate"),
        as_rate(target_rate, "target_rate"),
    )
    *lead, count = clips.shape
    out = np.empty((*lead, _native.resampled_length(*method, count)), FLOAT32)
    rows = math.prod(lead)
    for clip, row in zip(clips.reshape(rows, count), out.reshape(rows, out.shape[-1]), strict=True):
        _native.resample(*method, clip * _INT16_STEP if clip.dtype == INT16 else clip, row)
    return out
