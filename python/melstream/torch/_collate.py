"""A collate function that extracts features from random crops."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import default_collate, get_worker_info

from .._arrays import FLOAT32, Array, as_array, as_rate, whole
from .._audio import count_samples
from .._batch import ArrayClip, Batch, Clip, ItemStatus, OnError, check_on_error, fill, padded_frames
from .._engine import FileClip
from .._extractor import Extractor, nearest_sample
from .._files import is_file
from .._segment import Segment, check_seconds, check_speed, samples_of
from ._labels import IGNORED_LABEL, collate_labels, pad
from ._waveforms import Waveform, waveform_of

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
    `datasets` give, whose other entries are the labels.

    Args:
        extractor: makes the features.
        duration: the seconds of a random crop from each longer item. Only the crop is decoded, it is treated as a
            whole clip, and every batch has the same number of frames.
        max_frames: fixes the number of frames; longer items are cut, and their status says so.
        seed: of the crops, the speeds and the dither. In a worker it is mixed with the seed that DataLoader gives that
            worker, so they differ for each epoch and worker, and torch.manual_seed or the loader's generator repeats a
            run.
        on_error: "skip" gives a bad item a row of padding, a length of 0 and a status with the error.
        speeds: each item is played at one of these, drawn at random, such as (0.9, 1, 1.1). A crop lasts `duration`
            after that.
        augment: takes each crop as a float32 array at the extractor's rate, and returns the samples to use instead.
        waveforms: return a CollatedAudioBatch, which also has those samples.
        audio_key: where a dict has its audio. A dict without it can be an audio value itself, as with "path".
        label_fill: pads labels that are lists or arrays of numbers; by default with -100. Unless it is given, labels
            in tuples that default_collate can join are left to it.
    """

    # For pickles of release 0.1.0.
    _speeds: tuple[float, ...] = (1.0,)
    _augment: Callable[[Array], Any] | None = None
    _waveforms = False
    _audio_key = "audio"
    _label_fill: float | None = None
    _batches = 0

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
        self._seed = whole("seed", seed, 0, 2**64 - 1)
        self._worker_seed: int | None = None
        self._random = random.Random(self._seed)
        self._speeds = tuple(map(check_speed, speeds)) or (1.0,)
        self._augment, self._waveforms = augment, waveforms
        self._audio_key, self._label_fill = audio_key, label_fill
        if self._duration is not None and max_frames is None:
            self._max_frames = extractor.frames(nearest_sample(self._duration, extractor.sample_rate))
            if self._max_frames == 0:
                raise ValueError(f"a duration of {duration} s is too short to give a frame")

    def __call__(self, items: Sequence[Any]) -> Any:
        """Returns a CollatedBatch, or with `waveforms` a CollatedAudioBatch."""
        self._follow_worker()
        # Speeds and dither have random numbers of their own, so that asking for them moves no crop.
        self._batches += 1
        chance = random.Random(f"{self._seed} {self._worker_seed} {self._batches}")
        speeds = [chance.choice(self._speeds) for _ in items]
        offsets = [0.0] * len(items)
        parts = [self._split(item) for item in items]
        clips = [
            self._crop(audio, rate, speeds[index], offsets, index)._replace(seed=chance.getrandbits(64))
            for index, (audio, rate, _) in enumerate(parts)
        ]
        engine = self._extractor._engine
        if self._augment or self._waveforms:
            batch, waveforms = self._fill_from_waveforms(clips)
        else:
            batch, waveforms = fill(engine, clips, self._max_frames, self._on_error), []
        fields = (
            torch.from_numpy(batch.features),
            torch.from_numpy(batch.lengths),
            self._join_labels([labels for _, _, labels in parts], any(isinstance(item, Mapping) for item in items)),
            torch.tensor(offsets, dtype=torch.float64),
            batch.status,
        )
        if not self._waveforms:
            return (_FramesLastBatch if engine.time_axis == -1 else CollatedBatch)(*fields)
        lengths = torch.tensor([samples.shape[-1] for samples in waveforms])
        least = nearest_sample(self._duration or 0, engine.sample_rate)
        padded = pad([*waveforms, np.zeros((*engine.batch_channel_axis(), least), FLOAT32)], 0)[:-1]
        result = _FramesLastAudioBatch if engine.time_axis == -1 else CollatedAudioBatch
        return result(*fields, padded, lengths, torch.tensor(speeds, dtype=torch.float64))

    def _follow_worker(self) -> None:
        # A worker starts from a copy of this object, so without this every worker and epoch would draw the same crops.
        worker = get_worker_info()
        if worker is not None and worker.seed != self._worker_seed:
            self._worker_seed = worker.seed
            self._random.seed(f"{self._seed} {worker.seed}")

    def _split(self, item: Any) -> tuple[Any, Any, tuple[Any, ...]]:
        """The audio, the rate that an array comes with or None, and the labels."""
        if isinstance(item, Mapping):
            has_key = self._audio_key in item
            if not has_key and not is_file(item):
                raise TypeError(f"an item is a dict with the keys {list(item)}; name that of its audio with audio_key")
            taken = (self._audio_key, "sampling_rate") if has_key else _AUDIO_KEYS
            rest = {key: value for key, value in item.items() if key not in taken}
            return item[self._audio_key] if has_key else item, item.get("sampling_rate"), (rest,) if rest else ()
        audio, *labels = item if isinstance(item, tuple | list) else (item,)
        rate = None if isinstance(audio, Segment) or is_file(audio) or not labels else labels.pop(0)
        return audio, rate, tuple(labels)

    def _join_labels(self, labels: list[tuple[Any, ...]], of_dicts: bool) -> Any:
        if not labels or not labels[-1]:
            return None
        values = [fields[0] if len(fields) == 1 else fields for fields in labels]
        if self._label_fill is None and not of_dicts:
            try:
                return default_collate(values)
            except (RuntimeError, TypeError):
                pass  # Their lengths differ, or some are None.
        return collate_labels(values, IGNORED_LABEL if self._label_fill is None else self._label_fill)

    def _crop(self, audio: Any, sample_rate: int | None, speed: float, offsets: list[float], index: int) -> Clip:
        if isinstance(audio, Segment) or is_file(audio):
            return self._crop_file(audio, speed, offsets, index)
        rate = as_rate(sample_rate, "the sample rate after an item's array") or self._extractor.sample_rate
        self._extractor.frames(0, rate)  # A label taken for a rate is the program's fault: on_error must not skip it.
        samples = as_array(audio, "the input")
        if self._duration is not None and samples.ndim:
            count = nearest_sample(self._duration * speed, rate)
            start = _start_of_crop(samples.shape[-1], count, self._random.random())
            offsets[index] = start / rate
            samples = samples[..., start : start + count]
        if speed == 1 and not (self._augment or self._waveforms):
            return ArrayClip(samples, rate)
        return FileClip({"array": samples, "sampling_rate": rate}, in_batch=True, speed=speed)

    def _crop_file(self, audio: Any, speed: float, offsets: list[float], index: int) -> FileClip:
        segment = audio if isinstance(audio, Segment) else Segment(audio)
        duration = self._duration
        offsets[index] = segment.offset
        position = 0 if duration is None else self._random.random()

        def select(rate: int, length: int) -> tuple[int, int]:
            first, most = samples_of(segment.offset, segment.duration, rate)
            if duration is None:
                return first, most
            if length < 0:
                with self._extractor._engine.decoder.open(segment.file) as source:
                    source.select(first, most)
                    length = first + count_samples(source)
            length = max(length - first, 0) if most < 0 else min(max(length - first, 0), most)
            count = nearest_sample(duration * speed, rate)
            start = first + _start_of_crop(length, count, position)
            offsets[index] = start / rate
            return start, count if most < 0 else min(count, most)

        shareable = segment if segment is audio and duration is None and speed == 1 else None
        return FileClip(
            segment.file, select, in_batch=True, selects_by_length=duration is not None, speed=speed, segment=shareable
        )

    def _fill_from_waveforms(self, clips: list[Clip]) -> tuple[Batch, list[Array]]:
        engine = self._extractor._engine
        errors: dict[int, str] = {}
        waveforms = []
        for index, clip in enumerate(clips):
            assert isinstance(clip, FileClip)
            try:
                waveform = waveform_of(self._extractor, clip)
            except (OSError, ValueError) as error:
                if self._on_error != "skip" or hasattr(error, "_beyond_input"):
                    raise
                errors[index] = str(error)
                waveform = Waveform(np.zeros((*engine.batch_channel_axis(), 0), FLOAT32))
            if self._augment and index not in errors:
                waveform = waveform._replace(samples=np.asarray(self._augment(waveform.samples), FLOAT32))
            waveforms.append(waveform)

        # A channel that has been picked already must stand at its old place again.
        channel = self._extractor.settings["channel"]
        lead = () if channel in ("mean", "all") else (int(channel) + 1,)
        arrays = [
            ArrayClip(np.tile(waveform.samples, (*lead, 1)), engine.sample_rate, clip.seed)
            for waveform, clip in zip(waveforms, clips, strict=True)
        ]
        batch = fill(engine, arrays, self._max_frames, self._on_error)
        for index, (_, damage, doubt) in enumerate(waveforms):
            batch.status[index] = replace(batch.status[index], damage=damage, doubt=doubt)
        for index, message in errors.items():
            batch.features[index], batch.lengths[index] = float(engine.plan.option("out_fill")), 0
            batch.status[index] = ItemStatus(error=message)
        return batch, [waveform.samples for waveform in waveforms]


def _start_of_crop(length: int, count: int, position: float) -> int:
    """The start that `position` in [0, 1) picks among all those possible."""
    return int(position * (max(length - count, 0) + 1))
