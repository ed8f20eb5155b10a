"""A plan, and the shapes of its features. Every whole clip reaches the library through this class."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._arrays import FLOAT32, Array, Growing, is_tensor, tensor_view, time_slice
from ._decoder import Decoder
from ._files import AudioFile, is_trusted, resolved
from ._segment import Recording, Segment, change_speed

Shape: TypeAlias = tuple[int, ...]

_BLOCK_BYTES = 1 << 20

# Headers can claim more samples than the library will count. This many last five months at 96 kHz.
_MAX_CLAIM = 1 << 40


class FileClip(NamedTuple):
    """A file, and the part of it that is wanted."""

    file: AudioFile
    # From the rate and the claimed length (or -1) to the first sample and the number of samples (or -1 for all).
    select: Callable[[int, int], tuple[int, int]] | None = None
    first_frame: int = 0
    frame_count: int | None = None
    seed: int | None = None
    in_batch: bool = False
    track: int | None = None
    selects_by_length: bool = False  # `select` is asked again, with -1, if the claimed length proves too long
    speed: float = 1
    segment: Segment | None = None  # what `select` picks, where it may share a decoding with others
    recording: Recording | None = None  # that decoding


class Extracted(NamedTuple):
    features: Array
    real_frames: int
    flags: int
    damage: str | None
    doubt: str | None = None


class _OverstatedError(Exception):
    """The audio ended before the length that its header claims."""


class Engine:
    def __init__(self, plan: _native.Plan, decoder: Decoder) -> None:
        self.plan = plan
        self.decoder = decoder
        (
            self.sample_rate,
            self.bins,
            self.win_length,
            self.hop_length,
            self.empty_filters,
            is_complex,
            frames_last,
            self.all_channels,
            gpu,
        ) = plan.describe()
        self.gpu = None if gpu < 0 else gpu
        self.dtype = np.dtype(np.complex64) if is_complex else FLOAT32
        self.time_axis = -1 if frames_last else -2

    def shape(self, lead: Shape, frames: int) -> Shape:
        return (*lead, self.bins, frames) if self.time_axis == -1 else (*lead, frames, self.bins)

    def empty(self, lead: Shape, frames: int) -> Array:
        return np.empty(self.shape(lead, frames), self.dtype)

    def head(self, features: Array, frames: int) -> Array:
        """The first frames: `features` itself if that is all of them."""
        return features if features.shape[self.time_axis] == frames else time_slice(features, self.time_axis, 0, frames)

    def channel_axis(self, channels: int) -> Shape:
        return (channels,) if self.all_channels else ()

    def batch_channel_axis(self) -> Shape:
        return (int(self.plan.option("max_channels")),) if self.all_channels else ()

    def check_batch_channels(self, channels: int) -> None:
        if self.channel_axis(channels) != self.batch_channel_axis():
            raise ValueError(
                f"an item has {channels} channels, but with channel='all' every item of a batch must have "
                f"max_channels, which is {self.plan.option('max_channels')}"
            )

    def check_out(self, out: object, lead: Shape, frames: int) -> Array:
        """`out` as an array with room for at least `frames` frames."""
        array = tensor_view(out, "out") if type(out) is not np.ndarray and is_tensor(out) else out
        if not isinstance(array, np.ndarray):
            raise TypeError(f"out must be an array or a CPU tensor, not {type(out).__name__}")
        if array.dtype != self.dtype:
            raise TypeError(f"out is {array.dtype}, but the features are {self.dtype}")
        self.check_out_shape(array.shape, lead, frames)
        return array

    def check_out_shape(self, shape: Shape, lead: Shape, frames: int) -> None:
        room = shape[self.time_axis] if len(shape) >= 2 else -1
        if room < frames or shape != self.shape(lead, room):
            needed = self.shape(lead, frames) if frames else self._any_length(lead)
            raise ValueError(f"out has shape {shape}, but the features need {needed}")

    def _any_length(self, lead: Shape) -> str:
        return "(" + ", ".join("frames" if size < 0 else str(size) for size in self.shape(lead, -1)) + ")"

    def from_samples(
        self, samples: Array, out: Array, rate: int, channels: int = 0, seed: int | None = None, cut: bool = False
    ) -> tuple[int, int, int]:
        """Returns the frames written, the real frames and the warning flags."""
        return self.plan.transform(samples, out, rate, channels, seed, cut)

    def from_file(
        self, clip: FileClip, out: object = None, cut: bool = False, stop: Callable[[], object] | None = None
    ) -> Extracted:
        if clip.recording is not None and clip.segment is not None:
            source = clip.recording.take(clip.segment, stop)
            self.check_batch_channels(source.describe()[1])
            return self._from_source(source, clip, None, out, cut, believe_header=True)
        try:
            return self._from_file(clip, out, cut, stop, believe_header=True)
        except _native.CapacityError:
            if out is not None:
                raise
        except _OverstatedError:
            pass
        return self._from_file(clip, out, cut, stop, believe_header=False)

    def _from_file(
        self, clip: FileClip, out: object, cut: bool, stop: Callable[[], object] | None, believe_header: bool
    ) -> Extracted:
        file, size = resolved(clip.file)
        with self.decoder.open(file, stop=stop, track=clip.track) as source:
            rate, channels, length = source.describe()
            if clip.in_batch:
                self.check_batch_channels(channels)
            if clip.select is not None:
                source.select(*clip.select(rate, length if believe_header else -1))
            change_speed(source, clip.speed)
            return self._from_source(source, clip, size, out, cut, believe_header)

    def chunks(self, clip: FileClip, duration: float, step: float) -> Iterator[tuple[float, Extracted]]:
        with self.decoder.open(clip.file, track=clip.track) as source:
            source.cut(clip.speed, 0, duration, step)
            while (offset := source.next_chunk()) is not None:
                yield offset, self._from_source(source, clip, None, None, cut=False, believe_header=True)

    def _from_source(
        self, source: _native.Source, clip: FileClip, size: int | None, out: object, cut: bool, believe_header: bool
    ) -> Extracted:
        """`size` is the file's, or None if it cannot be read again."""
        rate, channels, length = source.describe()
        lead = self.channel_axis(channels)
        if out is not None:
            extracted = self._into(source, clip, self.check_out(out, lead, 0), cut)
            if clip.selects_by_length and believe_header and source.describe()[2] < length:
                raise _OverstatedError
            return extracted

        expected = self._expected_frames(clip, rate, length) if believe_header else -1
        frame_bytes = math.prod(lead) * self.bins * self.dtype.itemsize
        trusted = expected >= 0 and is_trusted(size, length, expected * frame_bytes)
        if clip.frame_count == 0 or (trusted and size is not None):  # If the header lies, the file is read again.
            extracted = self._into(source, clip, self.empty(lead, max(expected, 0)), cut)
            features = extracted.features
            return extracted if features.base is None else extracted._replace(features=features.copy())
        return self._in_blocks(source, clip, lead, max(_BLOCK_BYTES // frame_bytes, 1), expected)

    def _expected_frames(self, clip: FileClip, rate: int, length: int) -> int:
        """-1 if nothing is known."""
        if not 0 <= length <= _MAX_CLAIM:
            return -1
        try:
            frames = max(self.plan.frames(length, rate) - clip.first_frame, 0)
        except ValueError:
            return -1  # The transform will refuse this rate too, and name the file.
        return frames if clip.frame_count is None else min(frames, clip.frame_count)

    def _into(self, source: _native.Source, clip: FileClip, out: Array, cut: bool) -> Extracted:
        frames = real = flags = 0
        if clip.frame_count != 0:  # To the library, a count of 0 means all.
            span = clip.first_frame, clip.frame_count or 0
            frames, real, flags = self.plan.transform_source(source, out, None, *span, clip.seed, cut)
        return Extracted(self.head(out, frames), real, flags, source.damage(), source.doubt())

    def _in_blocks(
        self, source: _native.Source, clip: FileClip, lead: Shape, capacity: int, expected: int
    ) -> Extracted:
        block = self.empty(lead, capacity)
        features = Growing(lambda frames: self.empty(lead, frames), self.time_axis, expected)

        def drain(frames: int) -> None:
            features.append(self.head(block, frames))

        span = clip.first_frame, clip.frame_count or 0
        _, real, flags = self.plan.transform_source(source, block, drain, *span, clip.seed, False)
        return Extracted(features.result(), real, flags, source.damage(), source.doubt())
