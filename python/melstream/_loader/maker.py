"""Making one batch: Python draws its random numbers, and one call into C does the rest."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays import FLOAT32, Array, augmented_samples
from .._batch import status_of
from .._engine import Engine
from .._files import origin_of
from .._item import DatasetItem
from .._request import Outcome, Request, describe
from .._run import add_note
from ..augment import _STEP, Reverb, _Call, _Step
from .batch import LoaderBatch, SkippedItem
from .order import generator

_BATCHES, _FUNCTIONS = 2, 3  # streams of random numbers, after those of the order


class Task(NamedTuple):
    items: list[DatasetItem]
    durations: NDArray[np.float64]
    speeds: NDArray[np.float64]
    place: tuple[int, int, int]  # the epoch, the step and the rank


class Maker:
    """It does not change, so threads share one."""

    def __init__(
        self, engine: Engine, steps: Sequence[_Step], crop_samples: int, waveforms: bool, skip: bool, seed: int
    ) -> None:
        self._engine, self._steps, self._crop_samples = engine, steps, crop_samples
        self._waveforms, self._skip, self._seed = waveforms, skip, seed
        self._channel_axis = engine.batch_channel_axis()
        self._slots = [step for step in steps for _ in range(step._slots)]
        responses = (float(step.responses.durations.max()) for step in steps if isinstance(step, Reverb))
        self._response_seconds = max((seconds + _native.ROUNDING_SECONDS for seconds in responses), default=0.0)

    def measure(self, rows: int, seconds: float) -> tuple[int, int]:
        """The bytes of a block, and of a thread's scratch."""
        return _native.measure_batch(self._engine.plan, self._spec(rows, seconds, seconds))

    def _spec(self, rows: int, seconds: float, likely: float) -> "_native._BatchSpec":
        return rows, seconds, likely, self._response_seconds, self._crop_samples, self._waveforms

    def _draw(self, task: Task) -> tuple[list[Request], NDArray[np.void]]:
        rng, count = generator(self._seed, _BATCHES, *task.place), len(task.items)
        drawn = task.speeds.tolist(), rng.random(count).tolist(), rng.integers(2**63, size=count).tolist()
        requests = [
            Request(item, speed=speed, crop_position=position, seed=seed)
            for item, speed, position, seed in zip(task.items, *drawn, strict=True)
        ]
        steps, first = np.zeros((count, len(self._slots)), _STEP), 0
        for step in self._steps:
            step._draw(rng, steps[:, first : first + step._slots], requests)
            first += step._slots
        return requests, steps

    def _call(self, task: Task, item: int, slot: int, content: bytearray) -> Array:
        step = self._slots[slot]
        assert isinstance(step, _Call)
        samples = np.frombuffer(content, FLOAT32).reshape(*self._channel_axis, -1 if content else 0)
        rng = generator(self._seed, _FUNCTIONS, *task.place, item, slot)
        try:
            made = augmented_samples(step._function(samples, rng))
        except Exception as error:
            add_note(error, f"in {step.name}, on the item {task.items[item].id!r}")
            raise
        if made.shape[:-1] != self._channel_axis:
            raise ValueError(f"{step.name} got samples of shape {samples.shape}, but returned {made.shape}")
        return np.ascontiguousarray(made)

    def make(
        self, task: Task, block: NDArray[np.uint8], scratch: NDArray[np.uint8], began: Callable[[_native.Run], None]
    ) -> LoaderBatch[NDArray[Any]]:
        """`began` is given the run, so that it can be abandoned."""
        engine, count = self._engine, len(task.items)
        requests, steps = self._draw(task)
        seconds = (task.durations + _native.ROUNDING_SECONDS) / task.speeds
        longest, likely = (float(np.fmax.reduce(each, initial=0)) for each in (seconds, task.durations / task.speeds))
        described = tuple(describe(each, origin_of(each.file), engine.plan, engine.decoder, False) for each in requests)
        run = _native.Run(engine.plan, described, self._skip, None, None, None)
        try:
            began(run)
            stop, frames, samples, places = _native.fill_batch(
                run, self._spec(count, longest, likely), seconds, steps, block, scratch, partial(self._call, task)
            )
            outcomes = [Outcome._make(row) for row in run.outcomes()[:count] if row]
        finally:
            run.close()
        if stop:
            raise (
                _blamed(outcomes[-1].error, task.items[len(outcomes) - 1]) if outcomes and outcomes[-1].error else stop
            )
        kept = [index for index, outcome in enumerate(outcomes) if not outcome.error]
        lead, lengths = (len(kept), *self._channel_axis), np.array([outcomes[i].real_frames for i in kept], np.int64)
        columns = dict.fromkeys(name for item in task.items for name in item.fields)
        batch: LoaderBatch[NDArray[Any]] = LoaderBatch(
            _view(block, places[0], engine.shape(lead, frames), engine.dtype),
            lengths,
            np.arange(frames) < lengths[:, None],
            [task.items[i].id for i in kept],
            {name: [task.items[i].fields.get(name) for i in kept] for name in columns},
            [status_of(requests[i], outcomes[i]) for i in kept],
            [SkippedItem(item.id, str(got.error)) for item, got in zip(task.items, outcomes, strict=True) if got.error],
            np.array([outcomes[i].offset for i in kept], np.float64),
            task.speeds[kept],
        )
        if self._waveforms:
            batch.waveforms, batch.clean = (_view(block, place, (*lead, samples), FLOAT32) for place in places[1:])
            batch.waveform_lengths = np.array([outcomes[i].samples for i in kept], np.int64)
        return batch


def _view(block: NDArray[np.uint8], start: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    return block[start : start + math.prod(shape) * dtype.itemsize].view(dtype).reshape(shape)


def _blamed(error: Exception, item: DatasetItem) -> Exception:
    add_note(error, f'in the item {item.id!r}; on_error="skip" leaves bad items out')
    return error
