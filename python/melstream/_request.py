"""Requests and outcomes in Python's terms. The rules for both are the library's: see melstream_request.h."""

import os
import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import INT16, Array, as_rate, as_samples
from ._decoder import Decoder
from ._files import Origin, Reader, Samples, ShardMember, innermost
from ._segment import RAW_FORMATS, Audio, Segment

# The library transforms an array without a pause. To be cancelled in time, it reads a longer one as it does a file.
_MOST_UNBROKEN_VALUES = 1 << 14

# The defaults of a file that is not a Segment.
_WHOLE = Segment("")

_PLAIN = Decoder()


class ArrayClip(NamedTuple):
    """(samples,) or (channels, samples), not yet checked."""

    samples: ArrayLike
    sample_rate: int | None
    channel: int | None = None  # as in a Segment


@dataclass(slots=True)
class Request:
    audio: Audio | ArrayClip
    # A stretch within that, which may run past its end without a word.
    offset: float = 0
    duration: float | None = None
    track: int | None = None  # these two take effect on top of a Segment's own
    speed: float = 1
    flags: int = 0  # the library's REQUEST_ bits
    crop: float = 0
    crop_position: float = 0
    chunk: float = 0
    chunk_step: float = 0
    seed: int | None = None
    first_frame: int = 0
    frame_count: int = 0
    max_frames: int = 0
    output_channels: int = 0
    out: Array | None = None  # by default the features go into a new array

    @property
    def file(self) -> Any:
        """What holds the audio, without any Segment or dict around it."""
        audio = self.audio
        return audio if type(audio) is str else innermost(audio.file if isinstance(audio, Segment) else audio)


class Outcome(NamedTuple):
    error: Exception | None
    is_inputs_fault: bool = True
    warnings: int = 0
    input_rate: int = 0
    sample_rate: int = 0
    channels: int = 0
    frames: int = 0
    real_frames: int = 0
    samples: int = 0
    offset: float = 0
    shortfall: float = 0
    past_end: bool = False
    damage: str | None = None
    doubt: str | None = None
    seconds: float = 0


def doubt_of(request: Request, outcome: Outcome) -> str | None:
    """Why the file's header, or the times of a Segment, do not fit what was read."""
    if not outcome.warnings or not isinstance(request.audio, Segment):
        return outcome.doubt
    is_short = outcome.warnings & _native.WARN_SHORT
    doubts = [outcome.doubt]
    if outcome.warnings & _native.WARN_NO_FRAMES or (is_short and not outcome.shortfall):
        doubts.append("the segment is too short to give a frame, or starts after the end of the audio")
    if is_short and outcome.shortfall:
        doubts.append(f"the audio lacks the last {outcome.shortfall:.6g} s of the segment")
    return "; ".join(filter(None, doubts)) or None


def check_item_shape(shape: tuple[int, ...]) -> int:
    """Returns the number of channels."""
    channels = shape[0] if len(shape) == 2 else 1
    if len(shape) > 2 or channels == 0:
        raise ValueError(f"an item has shape {shape}, but must be (samples,) or (channels, samples)")
    return channels


def _raw_code(samples: Array) -> int:
    return RAW_FORMATS.index("s16le" if samples.dtype == INT16 else "f32le")


def _where_array(clip: ArrayClip, plan: _native.Plan | None, can_be_cancelled: bool) -> "_native._Where":
    samples = as_samples(clip.samples)
    channels = check_item_shape(samples.shape)
    # NumPy stacks a few long rows several times as fast as it copies their transpose.
    values = (samples if channels == 1 else np.stack(list(samples), axis=-1)).ravel()
    rate, place = as_rate(clip.sample_rate), _native.FROM_SAMPLES
    if plan and can_be_cancelled and values.size > _MOST_UNBROKEN_VALUES:
        rate, place = rate or int(plan.option("sample_rate")), _native.FROM_MEMORY
    return place, b"an array of samples", values, True, _raw_code(values), rate, channels, -1


def where_file(origin: Origin, segment: Segment, track: int | None) -> "_native._Where":
    track = segment.track if track is None else track
    chosen = -1 if track is None else track
    if isinstance(origin, Samples):
        if segment.raw:
            raise ValueError("raw describes the bytes of a file, and this audio has been decoded already")
        values, rate = origin
        return _native.FROM_MEMORY, b"decoded audio", values, True, _raw_code(values), rate, values.shape[1], chosen
    form = RAW_FORMATS.index(segment.raw), segment.input_rate or 0, segment.input_channels or 0, chosen
    if isinstance(origin, bytes):
        return _native.FROM_PATH, origin, None, False, *form
    if isinstance(origin, ShardMember):
        name, path = os.fsencode(f"{origin.shard}, sample {origin.key}"), os.fsencode(origin.shard)
        return _native.FROM_PATH, name, (path, origin.first_byte, origin.byte_count), False, *form
    if isinstance(origin, Reader):
        return _native.FROM_CALLBACKS, origin.name, origin, origin.size is not None, *form
    return _native.FROM_MEMORY, b"audio in memory", origin, True, *form


def native_duration(duration: float | None) -> float:
    """To the library a duration of 0 means all, and less than half a sample means none."""
    return 0 if duration is None else duration or sys.float_info.min


def describe(
    request: Request, origin: Origin | ArrayClip, plan: _native.Plan | None, decoder: Decoder, can_be_cancelled: bool
) -> tuple[Any, ...]:
    """The request as the extension takes it."""
    segment = request.audio if isinstance(request.audio, Segment) else _WHOLE
    if isinstance(origin, ArrayClip):
        where, decoder, channel = _where_array(origin, plan, can_be_cancelled), _PLAIN, origin.channel
    else:
        where, channel = where_file(origin, segment, request.track), segment.channel
    flags = request.flags | segment._flags
    flags |= _native.REQUEST_UNROUNDED if isinstance(origin, (ArrayClip, Samples)) else 0
    flags |= 0 if channel is None else _native.REQUEST_CHANNEL
    flags |= 0 if request.seed is None else _native.REQUEST_SEED
    return (
        where,
        decoder,
        flags,
        segment.offset,
        native_duration(segment.duration),
        request.offset,
        native_duration(request.duration),
        request.crop,
        request.crop_position,
        request.chunk,
        request.chunk_step,
        segment.speed * request.speed,
        channel or 0,
        request.output_channels,
        request.seed or 0,
        request.first_frame,
        request.frame_count,
        request.max_frames,
        request.out,
    )
