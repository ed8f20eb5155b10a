"""Waveforms: load, iter_samples, info and resample."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import starmap

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import FLOAT32, as_floats, as_rate, as_samples, whole
from ._decoder import Decoder, Folder, OnDamage
from ._request import Request
from ._run import Event, NewArray, run_alone, run_chunks
from ._segment import Audio, check_index
from ._warnings import warn_of_reading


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


def load(
    path_or_bytes: Audio,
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
    max_seconds: float | None = None,
    cancel: Event | None = None,
) -> tuple[NDArray[np.float32], int]:
    """Decodes a file, and returns the waveform and its rate.

    The waveform is float32: the mean of the channels, (samples,), or with `mono` off (channels, samples).
    `start` and `samples` select a stretch at the file's own rate, before any resampling to `sample_rate`.
    `max_seconds` is as in Extractor, and `cancel` as in its from_file.
    """
    request = _signal_request(path_or_bytes, start, samples, track)
    decoder = Decoder.of(on_damage, use_ffmpeg, temp_dir, max_seconds, _signal_form(mono, sample_rate, resampler))
    array = _new_waveform(mono)
    outcome = run_alone(None, decoder, request, array, cancel)
    warn_of_reading(request, outcome)
    return array.take(outcome.channels, outcome.samples), outcome.sample_rate


def iter_samples(
    path_or_bytes: Audio,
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
    max_seconds: float | None = None,
    cancel: Event | None = None,
) -> Generator[NDArray[np.float32], None, None]:
    """Gives the waveform of `load` a block at a time, in fixed memory. The arguments are those of `load`.

    From a pipe or a socket, each block comes as soon as its bytes have. No block is empty, and each is an array of its
    own. The file is opened when the first block is asked for, and stays open until the last, or until `close()`.
    """
    request = _signal_request(path_or_bytes, start, samples, track)
    request.flags |= _native.REQUEST_BLOCKS
    decoder = Decoder.of(on_damage, use_ffmpeg, temp_dir, max_seconds, _signal_form(mono, sample_rate, resampler))
    return _blocks_of(request, decoder, cancel)


def _blocks_of(request: Request, decoder: Decoder, cancel: Event | None) -> Generator[NDArray[np.float32], None, None]:
    array = _new_waveform(decoder.mono)
    damage = doubt = None
    with closing(run_chunks(None, decoder, request, array, cancel)) as outcomes:
        for outcome in outcomes:
            if outcome.warnings:  # Each block's outcome tells of all that came before it too.
                news = outcome._replace(
                    damage=None if damage else outcome.damage, doubt=None if doubt else outcome.doubt
                )
                warn_of_reading(request, news)
                damage, doubt = outcome.damage, outcome.doubt
            if outcome.past_end:
                return
            yield array.take(outcome.channels, outcome.samples)


def _signal_request(file: Audio, start: int, samples: int | None, track: int | None) -> Request:
    return Request(
        file,
        whole("start", start),
        None if samples is None else whole("samples", samples),
        check_index("track", track),
        flags=_native.REQUEST_SIGNAL | _native.REQUEST_INNER_IN_SAMPLES,
    )


def _signal_form(mono: bool, sample_rate: int | None, resampler: str) -> tuple[bool, int, int]:
    return mono, as_rate(sample_rate), _native.resampler_named(resampler)


def _new_waveform(mono: bool) -> NewArray:
    return NewArray(lambda channels, length: np.empty(length if mono else (channels, length), FLOAT32))


def info(
    path_or_bytes: Audio,
    *,
    verify: bool = False,
    on_damage: OnDamage = "error",
    use_ffmpeg: bool = True,
    temp_dir: Folder | None = None,
    track: int | None = None,
    max_seconds: float | None = None,
) -> AudioInfo:
    """Describes a file from its header.

    If the header gives no length, or with `verify`, the file is decoded to the end, in constant memory: the length is
    then exact, and any damage is found.
    """
    parts: list[_native._Part] = []

    def header_suffices(part: "_native._Part") -> bool:
        parts.append(part)
        return not verify and part[0] >= 0

    request = Request(path_or_bytes, track=check_index("track", track))
    decoder = Decoder.of(on_damage, use_ffmpeg, temp_dir, max_seconds)
    outcome = run_alone(None, decoder, request, None, opened=header_suffices)
    warn_of_reading(request, outcome)
    length, codec, chosen, tracks = parts[0]
    samples = length if outcome.error else outcome.samples
    return AudioInfo(outcome.sample_rate, outcome.channels, samples, codec, chosen, tuple(starmap(Track, tracks)))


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
        _native.resample(*method, as_floats(clip), row)
    return out
