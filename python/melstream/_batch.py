"""Clips and files of mixed lengths in one padded array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import FLOAT32, Array, as_rate, is_tensor, refuse_overlap, sample_count, tensor_view, time_slice
from ._engine import Engine
from ._request import ArrayClip, Outcome, Request, doubt_of
from ._run import Event, Run
from ._segment import Audio, is_audio

Item: TypeAlias = Audio | ArrayLike | tuple[ArrayLike, int]
OnError: TypeAlias = Literal["raise", "skip"]


# Not frozen, since Lightning refuses a batch with a frozen dataclass anywhere in it.
@dataclass(unsafe_hash=True)
class ItemStatus:
    """What became of one item of a batch.

    Attributes:
        cut: max_frames, clip_samples, out_frames or a Loader's stated duration left some audio out.
        error: why it was skipped.
        damage: what on_damage="keep" passed over.
        doubt: why the file's header, or a Segment's times, do not fit what was read.
    """

    cut: bool = False
    error: str | None = None
    damage: str | None = None
    doubt: str | None = None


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


def as_audio(item: Item, sample_rate: int | None) -> Audio | ArrayClip:
    if is_audio(item):
        return cast(Audio, item)
    if isinstance(item, tuple):
        if len(item) != 2 or is_audio(item[0]):
            raise TypeError("an item of a batch is a file, a Segment, an array, or a tuple (array, sample_rate)")
        return ArrayClip(*item)
    return ArrayClip(cast(ArrayLike, item), sample_rate)


def check_on_error(on_error: OnError) -> None:
    if on_error not in ("raise", "skip"):
        raise ValueError(f"on_error is {on_error!r}, but must be 'raise' or 'skip'")


def status_of(request: Request | Exception, outcome: Outcome) -> ItemStatus:
    if outcome.error or isinstance(request, Exception):
        return ItemStatus(error=str(outcome.error))
    return ItemStatus(bool(outcome.warnings & _native.WARN_CUT), None, outcome.damage, doubt_of(request, outcome))


def _rows_of(out: object, count: int) -> object:
    array = tensor_view(out, "out") if is_tensor(out) else out
    if not isinstance(array, np.ndarray) or array.ndim == 0:
        return array
    # Left to the extension, this would pass for a fault of each item, which on_error could skip.
    backwards = any(stride <= 0 and size > 1 for stride, size in zip(array.strides, array.shape, strict=True))
    if not (array.flags.writeable and array.flags.aligned) or (backwards and array.size > 0):
        raise ValueError("out must be writable and aligned, and not reversed or broadcast along any axis")
    return array[:count] if len(array) > count else array


def _longest_array(engine: Engine, requests: Sequence[Request | Exception]) -> int | None:
    """The frames of the longest item, or None unless all are plain arrays. Only decoding tells those of a file."""
    longest = 0
    for request in requests:
        if isinstance(request, Exception):
            continue
        if not isinstance(request.audio, ArrayClip) or request.speed != 1:
            return None
        samples, rate, _ = request.audio
        try:
            longest = max(longest, engine.plan.frames(sample_count(samples), as_rate(rate)))
        except ValueError:
            continue  # Running it will say why.
    return longest


class Filling(NamedTuple):
    """The arguments of Extractor.batch, already checked."""

    max_frames: int | None
    skip: bool
    out: object = None
    threads: int = 1
    cancel: Event | None = None


def _room(engine: Engine, requests: Sequence[Request | Exception], how: Filling) -> Array | None:
    """The array that the library writes into, if its size can be known beforehand."""
    lead, width = (len(requests), *engine.batch_channel_axis()), how.max_frames
    if how.out is None:
        width = _longest_array(engine, requests) if width is None else width
        return None if width is None else engine.empty(lead, width)
    features = engine.check_out(_rows_of(how.out, len(requests)), lead, width or 0)
    features = features if width is None else engine.head(features, width)
    for request in requests:
        if isinstance(request, Request) and isinstance(request.audio, ArrayClip):
            refuse_overlap(features, request.audio.samples)
    return features


def start_run(engine: Engine, requests: Sequence[Request | Exception], how: Filling, rows: Array | None) -> Run:
    """Completes the requests with what they have in common, and with their rows."""
    channels = sum(engine.batch_channel_axis())
    for index, request in enumerate(requests):
        if isinstance(request, Request):
            request.max_frames, request.output_channels = how.max_frames or 0, channels
            request.out = None if rows is None else rows[index]
    return Run(engine.plan, engine.decoder, requests, how.skip, how.cancel)


def take_signals(engine: Engine, run: Run, outcomes: Sequence[Outcome]) -> list[Array]:
    lead = engine.batch_channel_axis()
    signals = [np.empty((*lead, outcome.samples), FLOAT32) for outcome in outcomes]
    for index, signal in enumerate(signals):
        run.move(index, _native.ARRAY_SIGNAL, signal)
    return signals


class Filled(NamedTuple):
    batch: Batch
    outcomes: list[Outcome]
    signals: list[Array]  # if the requests ask for them


def fill(engine: Engine, requests: Sequence[Request | Exception], how: Filling) -> Filled:
    features = _room(engine, requests, how)
    with start_run(engine, requests, how, features) as run:
        outcomes = run.work(how.threads)
        longest = max((outcome.frames for outcome in outcomes), default=0)
        if features is None:
            features = engine.empty((len(requests), *engine.batch_channel_axis()), longest)
            for index, row in enumerate(features):
                run.move(index, _native.ARRAY_FEATURES, row)
        has_signals = any(isinstance(each, Request) and each.flags & _native.REQUEST_SIGNAL for each in requests)
        signals = take_signals(engine, run, outcomes) if has_signals else []
    padding, width = float(engine.plan.option("out_fill")), features.shape[engine.time_axis]
    for index, outcome in enumerate(outcomes):
        if outcome.frames < width:
            time_slice(features[index], engine.time_axis, outcome.frames, None).fill(padding)
    if how.out is not None and how.max_frames is None:
        features = engine.head(features, longest)
    lengths = np.array([outcome.real_frames for outcome in outcomes], np.int64)
    return Filled(make_batch(engine, features, lengths, list(map(status_of, requests, outcomes))), outcomes, signals)
