"""A collate function that extracts features from random crops."""

import random
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import get_worker_info

from .. import _native
from .._arrays import FLOAT32, Array, as_array, as_rate, augmented_samples, check_seed, whole
from .._batch import (
    Filled,
    Filling,
    ItemStatus,
    OnError,
    check_on_error,
    fill,
    padded_frames,
    start_run,
    status_of,
    take_signals,
)
from .._distributed import started_distributed
from .._extractor import Extractor, nearest_sample
from .._files import is_file
from .._item import DatasetItem
from .._request import ArrayClip, Request
from .._segment import Segment, check_seconds, check_speed, is_audio
from .._warnings import AudioWarning
from ._labels import join_labels, pad

_AUDIO_KEYS = ("bytes", "path", "array", "sampling_rate")


def _mask(batch: Any) -> torch.Tensor:
    """(items, frames): true for the real frames."""
    mask: torch.Tensor = torch.arange(padded_frames(batch), device=batch.lengths.device) < batch.lengths[:, None]
    return mask


class CollatedBatch(NamedTuple):
    """What Collate returns. Row i of `features` has lengths[i] real frames, then padding."""

    features: torch.Tensor
    lengths: torch.Tensor
    labels: Any  # the rest of each item: None, one field, a list of fields, or for dict rows a dict
    offsets: torch.Tensor  # where each crop starts in its file, in seconds
    status: list[ItemStatus]

    @property
    def mask(self) -> torch.Tensor:
        """(items, frames): true for the real frames."""
        return _mask(self)

    @property
    def _time_axis(self) -> int:
        return -2


class CollatedAudioBatch(NamedTuple):
    """What Collate returns with `waveforms`: a CollatedBatch, and the samples that its features were made from."""

    features: torch.Tensor
    lengths: torch.Tensor
    labels: Any
    offsets: torch.Tensor
    status: list[ItemStatus]
    waveforms: torch.Tensor  # (items, samples) at the extractor's rate, padded with zeros
    waveform_lengths: torch.Tensor
    speeds: torch.Tensor

    @property
    def mask(self) -> torch.Tensor:
        """(items, frames): true for the real frames."""
        return _mask(self)

    @property
    def _time_axis(self) -> int:
        return -2


# The class carries the layout, since programs unpack the tuple, and torch rebuilds it from its fields.
class _FramesLastBatch(CollatedBatch):
    __slots__ = ()
    _time_axis = -1


class _FramesLastAudioBatch(CollatedAudioBatch):
    __slots__ = ()
    _time_axis = -1


class Collate:
    """A collate_fn that turns a list of items into padded features.

    An item is a file as `from_file` takes it, a Segment, or an array at the extractor's rate. It can also be a tuple
    (file, labels...); a tuple (array, sample_rate, labels...), as torchaudio's data sets give; or a dict, as those of
    `datasets` give, whose other entries are the labels. The labels of a melstream.Dataset's item are its fields.

    The number after an array is always its rate, so (array, 2412) is audio at 2,412 Hz; for speaker 2412, write (array,
    16000, 2412). A dict's entries "offset" and "duration" are only labels, and get a warning. To cut by them, use a
    Dataset, or make the audio a Segment.

    `offsets` says where each crop starts, in seconds from the start of the file. Without speeds, augmentation or
    dither, row i is `extractor.from_file(file, offsets[i], duration)`. A file with no length in its header is decoded
    once more, to measure it. Waveforms are mixed and resampled, but come before the options `level` and `gain`. A crop
    has exactly `duration` times the extractor's rate of them.

    Every label is kept exactly. Each field of the items is joined by these rules, as it is by `Corpus.collate`:

    - Numbers become a tensor. Where torch's usual type would round a value, it is float64, int64 or uint64.
    - Lists or arrays of numbers become one tensor, with its rows padded by `label_fill`.
    - Dicts or tuples become a dict or a list, with each part joined by these rules.
    - Text, other objects, and numbers that no one tensor type holds stay as they are, in order.
    - So does a field that some items lack, with None for those items.

    If your items are tuples that hold Python lists of tokens, pass `label_fill`, or make the lists tensors. Otherwise a
    batch whose lists happen to be equally long goes through torch's `default_collate`, which gives one tensor for each
    position, and not one row for each item.

    Args:
        extractor: makes the features.
        duration: the seconds of a random crop from each longer item. Only the crop is decoded, it is treated as a
            whole clip, and every batch has the same number of frames.
        max_frames: fixes the number of frames; longer items are cut, and their status says so.
        seed: of the crops, the speeds and the dither. In a worker it is mixed with the seed that DataLoader gives that
            worker, so they differ for each epoch and worker, and torch.manual_seed or the loader's generator repeats a
            run. Under torch.distributed, each rank has crops of its own too.
        on_error: "skip" gives a bad item a row of padding, a length of 0 and a status with the error.
        speeds: each item is played at one of these, drawn at random, such as (0.9, 1, 1.1). A crop lasts `duration`
            after that.
        augment: takes each crop as a float32 array at the extractor's rate, and returns the samples to use instead,
            as floats or int16. With `max_frames`, the array ends where those frames do.
        waveforms: return a CollatedAudioBatch, which also has those samples.
        audio_key: where a dict has its audio. A dict without it can be an audio value itself, as with "path".
        label_fill: pads labels that are lists or arrays of numbers; by default with -100. Unless it is given, labels
            in tuples that default_collate can join are left to it.
    """

    # For pickles of releases 0.1.0 and 0.2.0.
    _speeds: tuple[float, ...] = (1.0,)
    _augment: Callable[[Array], Any] | None = None
    _waveforms = False
    _audio_key = "audio"
    _label_fill: float | None = None
    _batches = 0
    _rank = _parents_rank = 0
    _has_warned_of_times = False

    def __init__(
        self,
        extractor: Extractor,
        *,
        duration: float | None = None,
        max_frames: int | None = None,
        seed: int = 0,
        on_error: OnError = "raise",
        speeds: Sequence[float] = (1,),
        augment: Callable[[Array], Any] | None = None,
        waveforms: bool = False,
        audio_key: str = "audio",
        label_fill: float | None = None,
    ) -> None:
        check_on_error(on_error)
        self._extractor = extractor
        self._duration = None if duration is None else check_seconds("duration", duration)
        self._max_frames = None if max_frames is None else whole("max_frames", max_frames, 1)
        self._on_error = on_error
        self._seed = check_seed(seed)
        self._worker_seed: int | None = None
        self._random = random.Random(self._seed)
        self._speeds = tuple(map(check_speed, speeds)) or (1.0,)
        self._augment, self._waveforms = augment, waveforms
        self._audio_key, self._label_fill = audio_key, label_fill
        if self._duration is not None and max_frames is None:
            self._max_frames = extractor.frames(nearest_sample(self._duration, extractor.sample_rate))
            if self._max_frames == 0:
                raise ValueError(f"a duration of {duration} s is too short to give a frame")

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is spawned is not part of torch.distributed, and so gets its rank this way."""
        return {**vars(self), "_parents_rank": _distributed_rank(0)}

    def __call__(self, items: Sequence[Any]) -> Any:
        """Returns a CollatedBatch, or with `waveforms` a CollatedAudioBatch."""
        self._follow_process()
        # Speeds and dither have random numbers of their own, so that asking for them moves no crop.
        self._batches += 1
        chance = random.Random(f"{self._seed} {self._worker_seed} {self._batches}{self._rank_words()}")
        speeds = [chance.choice(self._speeds) for _ in items]
        parts = [self._split(item) for item in items]
        cropped = [
            self._request(audio, rate, speed, chance.getrandbits(64))
            for (audio, rate, _), speed in zip(parts, speeds, strict=True)
        ]
        requests = [request for request, _ in cropped]
        batch, outcomes, waveforms = self._run(requests)
        offsets = [
            outcome.offset if self._duration is not None and outcome.offset else start
            for (_, start), outcome in zip(cropped, outcomes, strict=True)
        ]
        of_dicts = any(isinstance(item, Mapping | DatasetItem) for item in items)
        fields = (
            torch.from_numpy(batch.features),
            torch.from_numpy(batch.lengths),
            join_labels([labels for _, _, labels in parts], of_dicts, self._label_fill),
            torch.tensor(offsets, dtype=torch.float64),
            batch.status,
        )
        engine = self._extractor._engine
        if not self._waveforms:
            return (_FramesLastBatch if engine.time_axis == -1 else CollatedBatch)(*fields)
        lengths = torch.tensor([samples.shape[-1] for samples in waveforms])
        least = nearest_sample(self._duration or 0, engine.sample_rate)
        padded = pad([*waveforms, np.zeros((*engine.batch_channel_axis(), least), FLOAT32)], 0)[:-1]
        played = [each.speed * (each.audio.speed if isinstance(each.audio, Segment) else 1) for each in requests]
        result = _FramesLastAudioBatch if engine.time_axis == -1 else CollatedAudioBatch
        return result(*fields, padded, lengths, torch.tensor(played, dtype=torch.float64))

    def _follow_process(self) -> None:
        """Every rank and worker starts from a copy of this object, and would otherwise draw the same crops."""
        worker = get_worker_info()
        worker_seed = self._worker_seed if worker is None else worker.seed
        rank = _distributed_rank(0 if worker is None else self._parents_rank)
        if (worker_seed, rank) != (self._worker_seed, self._rank):
            self._worker_seed, self._rank = worker_seed, rank
            self._random.seed(f"{self._seed} {worker_seed}{self._rank_words()}")

    def _rank_words(self) -> str:
        """Rank 0 draws as a single process does."""
        return f" rank {self._rank}" if self._rank else ""

    def _split(self, item: Any) -> tuple[Any, Any, tuple[Any, ...]]:
        """The audio, the rate that an array comes with or None, and the labels."""
        if isinstance(item, DatasetItem):
            return item, None, (item.fields,) if item.fields else ()
        if isinstance(item, Mapping):
            has_key = self._audio_key in item
            if not has_key and not is_file(item):
                raise TypeError(f"an item is a dict with the keys {list(item)}; name that of its audio with audio_key")
            taken = (self._audio_key, "sampling_rate") if has_key else _AUDIO_KEYS
            rest = {key: value for key, value in item.items() if key not in taken}
            audio = item[self._audio_key] if has_key else item
            self._warn_of_times(audio, rest)
            return audio, item.get("sampling_rate"), (rest,) if rest else ()
        audio, *labels = item if isinstance(item, tuple | list) else (item,)
        rate = None if is_audio(audio) or not labels else labels.pop(0)
        return audio, rate, tuple(labels)

    def _warn_of_times(self, audio: Any, labels: Mapping[str, Any]) -> None:
        if self._has_warned_of_times or not is_file(audio):
            return
        if "offset" in labels or ("start" in labels and ("end" in labels or "duration" in labels)):
            self._has_warned_of_times = True
            warnings.warn(
                "a row has columns such as 'offset' and 'duration', which Collate takes for labels, so the whole file "
                "is read. To cut by them, use melstream.Dataset, or make the row's audio a melstream.Segment",
                AudioWarning,
                stacklevel=2,
            )

    def _request(self, audio: Any, sample_rate: int | None, speed: float, seed: int) -> tuple[Request, float]:
        """And where its audio starts, in seconds."""
        crop = self._duration or 0
        if is_audio(audio):
            position = 0 if self._duration is None else self._random.random()
            request = Request(audio, speed=speed, crop=crop, crop_position=position, seed=seed)
            return request, audio.offset if isinstance(audio, Segment) else 0
        rate = as_rate(sample_rate, "the sample rate after an item's array") or self._extractor.sample_rate
        self._extractor.frames(0, rate)  # A label taken for a rate is the program's fault: on_error must not skip it.
        samples, start = as_array(audio, "the input"), 0
        if self._duration is not None and samples.ndim:
            # An array is cropped here, so that no more than the crop is converted or paged in.
            count = nearest_sample(crop * speed, rate)
            start = int(self._random.random() * (max(samples.shape[-1] - count, 0) + 1))
            samples = samples[..., start : start + count]
        return Request(ArrayClip(samples, rate), speed=speed, crop=crop, seed=seed), start / rate

    def _run(self, requests: list[Request]) -> Filled:
        how = Filling(self._max_frames, self._on_error == "skip")
        if self._augment:
            return self._run_augmented(requests, self._augment, how)
        for request in requests:
            request.flags = _native.REQUEST_SIGNAL if self._waveforms else 0
        return fill(self._extractor._engine, requests, how)

    def _run_augmented(self, requests: list[Request], augment: Callable[[Array], Any], how: Filling) -> Filled:
        engine = self._extractor._engine
        for request in requests:
            request.flags = _native.REQUEST_SIGNAL | _native.REQUEST_NO_FEATURES
        with start_run(engine, requests, how, None) as run:
            read = run.work()
            waveforms = take_signals(engine, run, read)
        arrays: list[Request | Exception] = []
        for index, (request, outcome) in enumerate(zip(requests, read, strict=True)):
            if not outcome.error:
                axes = waveforms[index].ndim
                waveforms[index] = augmented_samples(augment(waveforms[index]))
                if self._waveforms and waveforms[index].ndim != axes:
                    raise ValueError(
                        f"augment returned the shape {waveforms[index].shape}, but with waveforms=True it must keep "
                        "the axes of its input"
                    )
            # The settings' channel has been taken already.
            clip = ArrayClip(waveforms[index], engine.sample_rate, 0 if waveforms[index].ndim == 1 else None)
            arrays.append(outcome.error or Request(clip, seed=request.seed))
        batch, made, _ = fill(engine, arrays, how)
        for index, (request, first, second) in enumerate(zip(requests, read, made, strict=True)):
            outcome = first._replace(error=second.error, warnings=first.warnings | second.warnings)
            batch.status[index] = status_of(request, outcome)
        return Filled(batch, read, waveforms)


def _distributed_rank(otherwise: int) -> int:
    distributed = started_distributed()
    return distributed.get_rank() if distributed else otherwise
