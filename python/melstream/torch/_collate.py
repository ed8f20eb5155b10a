"""A collate function that extracts features from random crops."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.utils.data import default_collate, get_worker_info

from .._arrays import as_array, as_rate, whole
from .._audio import count_samples
from .._batch import ArrayClip, Clip, ItemStatus, OnError, check_on_error, fill
from .._decoder import FILE_TYPES, AudioFile
from .._engine import FileClip
from .._extractor import Extractor, check_seconds, nearest_sample


class CollatedBatch(NamedTuple):
    """What Collate returns. Row i of `features` has lengths[i] real frames, then padding."""

    features: torch.Tensor
    lengths: torch.Tensor
    labels: Any  # the rest of each item, through default_collate: None, one field, or a list of fields
    offsets: torch.Tensor  # where each crop starts, in seconds
    status: list[ItemStatus]


class Collate:
    """A collate_fn that turns a list of items into padded features.

    An item is a path, a file's bytes or an array at the extractor's rate; or a tuple (file, labels...); or a tuple
    (array, sample_rate, labels...), as torchaudio's data sets give.

    Args:
        extractor: makes the features.
        duration: the seconds of a random crop from each longer item. Only the crop is decoded, it is treated as a
            whole clip, and every batch has the same number of frames.
        max_frames: fixes the number of frames; longer items are cut, and their status says so.
        seed: of the crops. In a worker it is mixed with the seed that DataLoader gives that worker, so crops differ
            for each epoch and worker, and torch.manual_seed or the loader's generator repeats a run.
        on_error: "skip" gives a bad item a row of padding, a length of 0 and a status with the error.
    """

    def __init__(
        self,
        extractor: Extractor,
        *,
        duration: float | None = None,
        max_frames: int | None = None,
        seed: int = 0,
        on_error: OnError = "raise",
    ) -> None:
        check_on_error(on_error)
        self._extractor = extractor
        self._duration = None if duration is None else check_seconds("duration", duration)
        self._max_frames = None if max_frames is None else whole("max_frames", max_frames, 1)
        self._on_error = on_error
        self._seed = whole("seed", seed, 0, 2**64 - 1)
        self._worker_seed: int | None = None
        self._random = random.Random(self._seed)
        if self._duration is not None and max_frames is None:
            self._max_frames = extractor.frames(nearest_sample(self._duration, extractor.sample_rate))
            if self._max_frames == 0:
                raise ValueError(f"a duration of {duration} s is too short to give a frame")

    def __call__(self, items: Sequence[Any]) -> CollatedBatch:
        self._follow_worker()
        offsets = [0.0] * len(items)
        clips: list[Clip] = []
        labels = []
        for index, item in enumerate(items):
            audio, *rest = item if isinstance(item, tuple | list) else (item,)
            if isinstance(audio, FILE_TYPES):
                clips.append(self._crop_file(audio, offsets, index))
            else:
                clips.append(self._crop_array(audio, rest.pop(0) if rest else None, offsets, index))
            labels.append(rest[0] if len(rest) == 1 else rest)

        features, lengths, status = fill(self._extractor._engine, clips, self._max_frames, self._on_error)
        return CollatedBatch(
            torch.from_numpy(features),
            torch.from_numpy(lengths),
            default_collate(labels) if items and rest else None,
            torch.tensor(offsets, dtype=torch.float64),
            status,
        )

    def _follow_worker(self) -> None:
        # A worker starts from a copy of this object, so without this every worker and epoch would draw the same crops.
        worker = get_worker_info()
        if worker is not None and worker.seed != self._worker_seed:
            self._worker_seed = worker.seed
            self._random.seed(f"{self._seed} {worker.seed}")

    def _crop_file(self, file: AudioFile, offsets: list[float], index: int) -> FileClip:
        duration = self._duration
        if duration is None:
            return FileClip(file, in_batch=True)
        position = self._random.random()

        def select(rate: int, length: int) -> tuple[int, int]:
            if length < 0:
                with self._extractor._engine.decoder.open(file) as source:
                    length = count_samples(source)
            start, count = _crop(length, nearest_sample(duration, rate), position)
            offsets[index] = start / rate
            return start, count

        return FileClip(file, select, in_batch=True, selects_by_length=True)

    def _crop_array(self, audio: Any, sample_rate: int | None, offsets: list[float], index: int) -> ArrayClip:
        if isinstance(audio, dict):
            raise TypeError(
                "an item is a dict, but must be audio, (file, labels...) or (array, sample_rate, labels...)"
            )
        rate = as_rate(sample_rate, "the sample rate after an item's array") or self._extractor.sample_rate
        self._extractor.frames(0, rate)  # A label taken for a rate is the program's fault: on_error must not skip it.
        samples = as_array(audio, "the input")
        if self._duration is None or samples.ndim == 0:
            return ArrayClip(samples, rate)
        start, count = _crop(samples.shape[-1], nearest_sample(self._duration, rate), self._random.random())
        offsets[index] = start / rate
        return ArrayClip(samples[..., start : start + count], rate)


def _crop(length: int, count: int, position: float) -> tuple[int, int]:
    """`count` samples, from the start that `position` in [0, 1) picks among all those possible."""
    return int(position * (max(length - count, 0) + 1)), count
