"""Clips and files of mixed lengths in one padded array."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Array, as_rate, as_samples, is_tensor, refuse_overlap, sample_count, tensor_view, time_slice, whole
from ._engine import Engine, Extracted, FileClip
from ._files import AudioFile, is_file
from ._segment import Recording, Segment, group_by_file, samples_of

Item: TypeAlias = AudioFile | Segment | ArrayLike | tuple[ArrayLike, int]
OnError: TypeAlias = Literal["raise", "skip"]


@dataclass(frozen=True)
class ItemStatus:
    """What became of one item of a batch."""

    cut: bool = False  # max_frames, clip_samples or out_frames left some of its audio out
    error: str | None = None  # why it was skipped
    damage: str | None = None  # what on_damage="keep" passed over
    doubt: str | None = None  # why the file's labels, or a Segment's times, do not fit what was read


class Batch(NamedTuple):
    """Row i of `features` has lengths[i] real frames, then padding."""

    features: Array
    lengths: NDArray[np.int64]
    status: list[ItemStatus]

    @property
    def mask(self) -> NDArray[np.bool_]:
        """(items, frames): true for the real frames."""
        return np.arange(padded_frames(self)) < self.lengths[:, None]

    @property
    def _time_axis(self) -> int:
        return -2


class _FramesLastBatch(Batch):
    """The class carries the layout, since programs unpack the tuple, and torch rebuilds it from its fields."""

    __slots__ = ()
    _time_axis = -1


_FramesLastBatch.__name__ = "Batch"


def padded_frames(batch: Any) -> int:
    """The size of the time axis of a Batch, or of what Collate returns."""
    # Release 0.1.0 had one class for both layouts. Its pickles are known by their statuses, which hold no `doubt`.
    first = batch.status[0] if batch.status else None
    if isinstance(first, ItemStatus) and "doubt" not in vars(first):
        return _frames_by_padding(batch.features, batch.lengths.tolist())
    return int(batch.features.shape[batch._time_axis])


def _frames_by_padding(features: Any, lengths: list[int]) -> int:
    """Time is the axis that has room for every length, and along which each shorter row ends in one value."""

    def is_padded(axis: int) -> bool:
        short = (row for row, length in zip(features, lengths, strict=True) if length < row.shape[axis])
        ends = (row.swapaxes(axis, -1)[..., -1].reshape(-1) for row in short)
        return all(bool((end == end[:1]).all()) for end in ends)

    if 0 in features.shape[-2:]:
        return 0
    axes = {int(features.shape[axis]): axis for axis in (-2, -1) if features.shape[axis] >= max(lengths)}
    sizes = [size for size, axis in axes.items() if len(axes) == 1 or is_padded(axis)]
    if len(sizes) != 1:
        raise ValueError(
            "this batch was pickled by release 0.1.0, which stored no layout, and its padding does not show which axis "
            "is time; make the mask from its lengths"
        )
    return sizes[0]


def make_batch(engine: Engine, features: Array, lengths: NDArray[np.int64], status: list[ItemStatus]) -> Batch:
    return (_FramesLastBatch if engine.time_axis == -1 else Batch)(features, lengths, status)


class ArrayClip(NamedTuple):
    """(samples,) or (channels, samples), not yet checked."""

    samples: ArrayLike
    sample_rate: int | None
    seed: int | None = None


Clip: TypeAlias = FileClip | ArrayClip


def as_clip(item: Item, sample_rate: int | None) -> Clip:
    if isinstance(item, Segment):
        return FileClip(
            item.file, lambda rate, _: samples_of(item.offset, item.duration, rate), in_batch=True, segment=item
        )
    if is_file(item):
        return FileClip(cast(AudioFile, item), in_batch=True)
    if isinstance(item, tuple):
        if len(item) != 2 or is_file(item[0]):
            raise TypeError("an item of a batch is a path, bytes, an array, or a tuple (array, sample_rate)")
        return ArrayClip(*item)
    return ArrayClip(cast(ArrayLike, item), sample_rate)


def check_on_error(on_error: OnError) -> None:
    if on_error not in ("raise", "skip"):
        raise ValueError(f"on_error is {on_error!r}, but must be 'raise' or 'skip'")


def check_item_shape(shape: tuple[int, ...]) -> int:
    """Returns the number of channels."""
    channels = shape[0] if len(shape) == 2 else 1
    if len(shape) > 2 or channels == 0:
        raise ValueError(f"an item has shape {shape}, but must be (samples,) or (channels, samples)")
    return channels


class _Abandoned(Exception):
    """Stops an item because the batch has failed."""


class _Filler:
    """The state of one batch. Each step works on one item, so threads share nothing that they write."""

    def __init__(self, engine: Engine, clips: Sequence[Clip], skip: bool) -> None:
        self._engine = engine
        self._clips = list(clips)
        self._skip = skip
        self._abandoned = False
        self._decoded: dict[int, Extracted] = {}
        self.frames = [0] * len(clips)
        self.lengths = np.zeros(len(clips), np.int64)
        self.status = [ItemStatus()] * len(clips)

    def each(self, step: Callable[[int], None], threads: int) -> None:
        groups = group_by_file(
            [(clip.file, clip.segment) if isinstance(clip, FileClip) else (None, None) for clip in self._clips]
        )
        if threads == 1:
            for group in groups:
                self._attempt_group(step, group)
            return
        from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

        pool = ThreadPoolExecutor(threads, "melstream")
        try:
            futures = [pool.submit(self._attempt_group, step, group) for group in groups]
            done, _ = wait(futures, return_when=FIRST_EXCEPTION)
            for future in futures:
                if future in done:
                    future.result()
        except BaseException:
            self._abandoned = True
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def measure(self, index: int) -> None:
        """Finds an item's frames. Only decoding tells that of a file, so its features are kept for `write`."""
        clip = self._clips[index]
        if isinstance(clip, FileClip):
            extracted = self._decoded[index] = self._engine.from_file(clip, stop=self._stop)
            self.frames[index] = extracted.features.shape[self._engine.time_axis]
        else:
            self.frames[index] = self._engine.plan.frames(sample_count(clip.samples), as_rate(clip.sample_rate))

    def write(self, index: int, row: Array, cut: bool) -> None:
        clip = self._clips[index]
        if isinstance(clip, ArrayClip):
            extracted = self._from_array(clip, row, cut)
        elif index in self._decoded:
            extracted = self._decoded.pop(index)
            self._engine.head(row, self.frames[index])[...] = extracted.features
        else:
            extracted = self._engine.from_file(clip, row, cut, self._stop)
        self.frames[index] = extracted.features.shape[self._engine.time_axis]
        self.lengths[index] = min(extracted.real_frames, self.frames[index])
        doubt = extracted.doubt
        if isinstance(clip, FileClip) and clip.segment and extracted.flags & _native.WARN_NO_FRAMES:
            doubt = doubt or "the segment is too short to give a frame, or starts after the end of the audio"
        self.status[index] = ItemStatus(bool(extracted.flags & _native.WARN_CUT), None, extracted.damage, doubt)

    def _from_array(self, clip: ArrayClip, row: Array, cut: bool) -> Extracted:
        samples = as_samples(clip.samples)
        channels = check_item_shape(samples.shape)
        self._engine.check_batch_channels(channels)
        # NumPy stacks a few long rows several times as fast as it copies their transpose.
        interleaved = (samples if channels == 1 else np.stack(list(samples), axis=-1)).ravel()
        frames, real, flags = self._engine.from_samples(
            interleaved, row, as_rate(clip.sample_rate), channels, clip.seed, cut
        )
        return Extracted(self._engine.head(row, frames), real, flags, None)

    def _stop(self) -> None:
        if self._abandoned:
            raise _Abandoned

    def _attempt_group(self, step: Callable[[int], None], indices: list[int]) -> None:
        """Several items are one file's. If they are all segments, they share its decoding."""
        if len(indices) == 1:
            self._attempt(step, indices[0])
            return
        clips = [cast(FileClip, self._clips[index]) for index in indices]
        segments = [clip.segment for clip in clips if clip.segment]
        with closing(Recording(self._engine.decoder, segments)) as recording:
            shared = len(segments) == len(clips) and recording.serves(clips[0].file)
            for index, clip in zip(indices, clips, strict=True):
                self._stop()
                self._clips[index] = clip._replace(recording=recording if shared else None)
                self._attempt(step, index)

    def _attempt(self, step: Callable[[int], None], index: int) -> None:
        if self.status[index].error is not None:
            return
        try:
            step(index)
        except (OSError, ValueError) as error:
            if not self._skip or hasattr(error, "_beyond_input"):
                if hasattr(error, "add_note"):  # since Python 3.11
                    error.add_note(f"in item {index} of the batch")
                raise
            self.frames[index] = 0
            self.status[index] = ItemStatus(error=str(error))


def _rows_of(out: object, count: int) -> object:
    array = tensor_view(out, "out") if is_tensor(out) else out
    if not isinstance(array, np.ndarray) or array.ndim == 0:
        return array
    # Left to the extension, this would pass for a fault of each item, which on_error could skip.
    backwards = any(stride <= 0 and size > 1 for stride, size in zip(array.strides, array.shape, strict=True))
    if not (array.flags.writeable and array.flags.aligned) or (backwards and array.size > 0):
        raise ValueError("out must be writable and aligned, and not reversed or broadcast along any axis")
    return array[:count] if len(array) > count else array


def fill(
    engine: Engine,
    clips: Sequence[Clip],
    max_frames: int | None,
    on_error: OnError,
    out: object = None,
    threads: int = 1,
) -> Batch:
    check_on_error(on_error)
    threads = whole("threads", threads, 1)
    width = None if max_frames is None else whole("max_frames", max_frames, 1)
    filler = _Filler(engine, clips, on_error == "skip")
    lead = (len(clips), *engine.batch_channel_axis())
    if out is not None:
        features = engine.check_out(_rows_of(out, len(clips)), lead, width or 0)
        features = features if width is None else engine.head(features, width)
        for clip in clips:
            refuse_overlap(features, clip[0])
    elif width is not None:
        features = engine.empty(lead, width)
    else:
        filler.each(filler.measure, threads)
        features = engine.empty(lead, max(filler.frames, default=0))

    filler.each(lambda index: filler.write(index, features[index], width is not None), threads)
    padding = float(engine.plan.option("out_fill"))
    for row, frames in zip(features, filler.frames, strict=True):
        time_slice(row, engine.time_axis, frames, None).fill(padding)
    if out is not None and width is None:
        features = engine.head(features, max(filler.frames, default=0))
    return make_batch(engine, features, filler.lengths, filler.status)
