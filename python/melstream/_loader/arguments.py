"""Checking a loader's arguments."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._arrays import whole
from .._dataset import Dataset, Source
from .._extractor import Extractor, nearest_sample
from .._segment import check_seconds
from ..augment import Speed, _Call, _Step

Step: TypeAlias = _Step | Callable[[Any, np.random.Generator], Any]

_MOST_DEFAULT_THREADS = 8
_LIKELY_SAMPLES = 1000  # A crop of this many seconds would make every batch gigabytes wide.


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(max(cores // int(os.environ.get("LOCAL_WORLD_SIZE") or 1), 1), _MOST_DEFAULT_THREADS)


def check_batching(size: int | None, seconds: float | None) -> tuple[int | None, float | None]:
    if (size is None) == (seconds is None):
        raise ValueError("give either batch_size, for a fixed number of items, or batch_seconds, for like lengths")
    if seconds is not None and not 0 < seconds < math.inf:
        raise ValueError(f"batch_seconds is {seconds}, but must be more than 0")
    return None if size is None else whole("batch_size", size, 1), None if seconds is None else float(seconds)


def check_crop(extractor: Extractor, seconds: float | None, samples: int | None, datasets: list[Dataset]) -> int:
    if seconds is None and samples is None:
        return 0
    if seconds is not None and samples is not None:
        raise ValueError("give crop or crop_samples, not both")
    if (
        seconds is not None
        and seconds >= _LIKELY_SAMPLES
        and not any((data.durations > seconds).any() for data in datasets)
    ):
        raise ValueError(f"crop is {seconds} seconds, which is longer than any item; for samples, give crop_samples")
    count = nearest_sample(check_seconds("crop", seconds or 0), extractor.sample_rate) if samples is None else samples
    if not whole("crop_samples", count) or not extractor.frames(count):
        raise ValueError(f"a crop of {count} samples is too short to give a frame")
    return int(count)


def check_steps(augment: Iterable[Step]) -> list[_Step]:
    steps = []
    for step in [augment] if isinstance(augment, _Step) or callable(augment) else augment:
        if isinstance(step, type) or not (isinstance(step, _Step) or callable(step)):
            raise TypeError(
                f"augment holds {step!r}; a step is such as Gain(db=(-6, 6)), or a function of (samples, rng)"
            )
        steps.append(step if isinstance(step, _Step) else _Call(step))
    if sum(isinstance(step, Speed) for step in steps) > 1:
        raise ValueError("augment holds Speed twice; give one Speed all the factors")
    return steps


def check_mixture(data: Source, weights: Sequence[float] | None) -> tuple[list[Dataset], list[float] | None]:
    is_list = isinstance(data, list | tuple)
    if weights is not None and not (isinstance(data, list | tuple) and len(data) == len(weights)):
        raise ValueError("weights needs a list of data sets, with one weight for each")
    parts: Any = data if weights is not None or (is_list and _are_datasets(data)) else [data]
    datasets = [part if isinstance(part, Dataset) else Dataset(part) for part in parts]
    if not any(map(len, datasets)):
        raise ValueError("the data has no items")
    if weights is None:
        return datasets, None
    if not (all(0 <= weight < math.inf for weight in weights) and sum(weights) > 0):
        raise ValueError(f"weights are {weights}, but must be numbers from 0, and not all 0")
    if any(weight and not len(dataset) for dataset, weight in zip(datasets, weights, strict=True)):
        raise ValueError("a data set that has a weight has no items")
    return datasets, [float(weight / sum(weights)) for weight in weights]


def _are_datasets(parts: Any) -> bool:
    return all(isinstance(part, Dataset) for part in parts)
