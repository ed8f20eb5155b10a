"""The loader's arguments, its passes and their threads."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays import check_seed, whole
from .._batch import OnError, check_on_error
from .._dataset import Source
from .._distributed import started_distributed
from .._extractor import Extractor, nearest_sample
from .._warnings import AudioWarning
from ..augment import Speed
from .arguments import Step, check_batching, check_crop, check_mixture, check_steps, default_threads
from .batch import LoaderBatch
from .maker import Maker, Task
from .order import Epoch, Order
from .pool import Pool
from .state import Position, fingerprint

BatchT = TypeVar("BatchT")

# A thread's open decoder, and what Python and the library hold for each row of a batch.
_DECODER_BYTES = 2 << 20
_ROW_BYTES = 12 << 10

# Sorting an epoch of this many items takes megabytes, which glibc would keep after some epochs and not after others.
_MANY_ITEMS = 50_000


class BaseLoader(Generic[BatchT]):
    """Each pass is the next epoch. A batch depends only on the seed, the epoch, the step and the rank.

    Args:
        data: a Dataset, or what makes one; or with `weights`, a list of those.
        extractor: makes the features, on its own device.
        batch_size: the items in a batch. Give this or `batch_seconds`.
        batch_seconds: batches hold items of like length, whose padded total stays within this.
        weights: each data set's share of the items in an epoch, which has as many as all the data sets together.
        crop: the seconds of a random crop from each longer item. Every batch is then that wide.
        crop_samples: the same in samples, at the extractor's rate.
        augment: steps from melstream.augment, and functions `(samples, rng) -> samples`.
        waveforms: batches also have their samples, with and without the augmentation.
        shuffle: without it, items come in their own order, or with `batch_seconds` the longest first.
        seed: must be the same on every rank.
        threads: by default, this rank's share of the cores, up to 8. With 0, the caller's thread does the work.
        on_error: "skip" leaves a bad item out of its batch, and lists it in the batch's `skipped`.
        rank: with `world_size`, this process's share. By default both come from torch.distributed, at each pass.
    """

    def __init__(
        self,
        data: Source,
        extractor: Extractor,
        *,
        batch_size: int | None = None,
        batch_seconds: float | None = None,
        weights: Sequence[float] | None = None,
        crop: float | None = None,
        crop_samples: int | None = None,
        augment: Iterable[Step] = (),
        waveforms: bool = False,
        shuffle: bool = True,
        seed: int = 0,
        threads: int | None = None,
        on_error: OnError = "raise",
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if not isinstance(extractor, Extractor):
            raise TypeError(f"the extractor must be a melstream.Extractor, not {type(extractor).__name__}")
        check_on_error(on_error)
        self.extractor, self._waveforms, self._skip = extractor, bool(waveforms), on_error == "skip"
        self._seed = check_seed(seed)
        self._threads = default_threads() if threads is None else whole("threads", threads, 0, 1024)
        self._world_size = None if world_size is None else whole("world_size", world_size, 1)
        self._rank = None if rank is None else whole("rank", rank, 0, (self._world_size or 2**31) - 1)
        self._steps = check_steps(augment)
        self._factors = next((step.factors for step in self._steps if isinstance(step, Speed)), (1.0,))
        batch_size, batch_seconds = check_batching(batch_size, batch_seconds)
        self.datasets, weights = check_mixture(data, weights)
        self._crop_samples = check_crop(extractor, crop, crop_samples, self.datasets)
        self._settings = {
            "data": self.datasets,
            "extractor": extractor,
            "batch_size": batch_size,
            "batch_seconds": batch_seconds,
            "weights": weights,
            "crop": self._crop_samples,
            "augment": self._steps,
            "shuffle": bool(shuffle),
            "seed": self._seed,
        }
        if self._crop_samples and batch_seconds is not None:  # All items are equally long.
            batch_size = max(nearest_sample(batch_seconds, extractor.sample_rate) // self._crop_samples, 1)
        durations = [dataset.durations for dataset in self.datasets]
        budget = batch_seconds if batch_size is None else None
        self._order = Order(durations, weights, self._factors, batch_size, budget, bool(shuffle), self._seed)
        self._position = Position()
        sizes = [self._maker.measure(*shape) for shape in self._order.shapes.items()]
        self._block_bytes = max(block for block, _ in sizes)
        self._scratch_bytes = max(scratch for _, scratch in sizes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_maker", "_pools")}

    def __repr__(self) -> str:
        return f"<Loader of {self._order.count} items, in {len(self)} batches for each rank>"

    # ---- Sizes ----

    def __len__(self) -> int:
        """The batches of a whole pass. They are as many in every epoch and on every rank."""
        return self._order.steps(self._share()[1])

    @property
    def memory_bytes(self) -> int:
        """The most that it takes, beside its data sets and any batches that you keep."""
        thread = self._scratch_bytes + self.extractor.memory_bytes + _DECODER_BYTES
        batch = self._block_bytes + _ROW_BYTES * max(self._order.shapes)
        return self._order.memory_bytes + max(self._threads, 1) * thread + self._block_count * batch

    @property
    def _block_count(self) -> int:
        """A loop holds two batches while it changes from one to the next."""
        return self._ahead + 2

    @property
    def _ahead(self) -> int:
        return self._threads + 1 if self._threads else 0

    def _share(self) -> tuple[int, int]:
        """The rank and the world size."""
        if distributed := started_distributed():
            world_size = self._world_size or distributed.get_world_size()
            rank = self._rank if self._rank is not None or world_size == 1 else distributed.get_rank()
        elif self._rank and self._world_size is None:
            raise ValueError("rank needs a world_size, since torch.distributed has not been started")
        elif self._rank is None and (self._world_size or 1) > 1:
            raise ValueError("world_size needs a rank, since torch.distributed has not been started")
        else:
            rank, world_size = self._rank, self._world_size or 1
        return whole("rank", rank or 0, 0, world_size - 1), world_size

    # ---- Where it stands ----

    @property
    def epoch(self) -> int:
        """The epoch of the next batch, from 0. Once a pass has ended or been left, that is the next epoch."""
        return self._position.epoch + (self._position.step >= len(self) or self._position.is_left)

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch. If a state of that epoch has just been loaded, it goes on from there."""
        self._position = self._position.at_epoch(whole("epoch", epoch))

    @property
    def sampler(self) -> "BaseLoader[BatchT]":
        """Lightning gives the epoch to a loader's `sampler`."""
        return self

    batch_sampler = None  # Lightning reads it of a validation loader that has a `sampler`.

    @cached_property
    def _fingerprints(self) -> dict[str, int]:
        return {name: fingerprint(value) for name, value in self._settings.items()}

    def state_dict(self) -> dict[str, int]:
        """A few numbers that say which batch comes next. It is the same on every rank."""
        return self._position.save(self._share()[1], self._fingerprints)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next pass goes on at that batch. It refuses the state of other data, other settings or other ranks."""
        position = Position.load(state, self._fingerprints)
        # A launcher's ranks may not have joined yet. The pass checks again.
        if self._world_size or os.environ.get("WORLD_SIZE") != str(position.world_size):
            _check_world_size(position, self._share()[1])
        position.end_if_at(self._order.steps(state["world_size"]))
        self._position = position

    # ---- Passes ----

    @cached_property
    def _maker(self) -> Maker:
        return Maker(self.extractor._engine, self._steps, self._crop_samples, self._waveforms, self._skip, self._seed)

    @cached_property
    def _pools(self) -> tuple[Pool, Pool]:
        return Pool(self._block_bytes, self._block_count), Pool(self._scratch_bytes, max(self._threads, 1))

    def __iter__(self) -> Iterator[BatchT]:
        # This is a generator, so the epoch is taken at the first batch. Lightning sets it after it has called iter.
        rank, world_size = self._share()
        _check_world_size(self._position, world_size)
        position = self._position = self._position.begin_pass()
        epoch, work = self._order.epoch(position.epoch, world_size), _Work(self._threads)
        if self._order.count >= _MANY_ITEMS:
            _native.trim_heap()
        pools, steps, is_whole = self._pools, len(epoch.batches), position.step == 0
        self._begin_pass()

        def make(step: int) -> BatchT:
            task = self._task(epoch, (position.epoch, step, rank))
            batch = self._maker.make(task, pools[0].take(), pools[1].take(), work.note)
            if batch.ids:
                work.has_rows = True
            return self._finish(batch)

        try:
            coming = (work.submit(make, step) for step in range(position.step, steps))
            pending = deque(islice(coming, self._ahead))
            while position.step < steps:
                pending.extend(islice(coming, 1))
                pending[0].result()
                position.step += 1
                if position.step == steps:  # A caller that counts the batches does not ask for more.
                    work.stop()
                    if is_whole and not work.has_rows:
                        warnings.warn("every item of this pass was skipped; see batch.skipped", AudioWarning, 2)
                yield self._hand_out(pending.popleft().result())
        finally:
            position.is_left = True
            work.stop()

    def _task(self, epoch: Epoch, place: tuple[int, int, int]) -> Task:
        batch = epoch.batches[place[1:]]
        rows = slice(epoch.bounds[batch], epoch.bounds[batch + 1])
        sets = self._order.starts.searchsorted(epoch.items[rows], "right") - 1
        indices = epoch.items[rows] - self._order.starts[sets]
        chosen = [(self.datasets[number], index) for number, index in zip(sets.tolist(), indices.tolist(), strict=True)]
        durations = np.array([data.durations[index] for data, index in chosen])
        return Task(
            [data[index] for data, index in chosen], durations, np.take(self._factors, epoch.speeds[rows]), place
        )

    def _begin_pass(self) -> None:
        """On the caller's thread."""

    def _finish(self, batch: LoaderBatch[NDArray[Any]]) -> BatchT:
        """On the thread that has made it."""
        raise NotImplementedError

    def _hand_out(self, batch: BatchT) -> BatchT:
        """On the caller's thread."""
        return batch


class Loader(BaseLoader[LoaderBatch[NDArray[Any]]]):
    __doc__ = f"""Augmented batches of features as NumPy arrays, made on threads and in fixed memory.

    {BaseLoader.__doc__}"""

    def _finish(self, batch: LoaderBatch[NDArray[Any]]) -> LoaderBatch[NDArray[Any]]:
        return batch


class _Work:
    """The threads of one pass."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, "melstream_loader") if threads else None
        self._runs: dict[int, _native.Run] = {}  # each thread's latest
        self._is_stopped = False
        self.has_rows = False  # in any batch so far

    def submit(self, make: Callable[[int], BatchT], step: int) -> "Future[BatchT]":
        if self._threads:
            return self._threads.submit(make, step)
        made: Future[BatchT] = Future()
        made.set_result(make(step))
        return made

    def note(self, run: _native.Run) -> None:
        self._runs[threading.get_ident()] = run
        if self._is_stopped:
            run.abandon()

    def stop(self) -> None:
        self._is_stopped = True
        for run in self._runs.copy().values():
            run.abandon()
        if self._threads:
            # The collector of cycles may drop a pass on one of its own threads, which cannot wait for itself.
            is_own_thread = threading.current_thread().name.startswith("melstream_loader")
            self._threads.shutdown(not is_own_thread, cancel_futures=True)


def _check_world_size(position: Position, world_size: int) -> None:
    if position.world_size not in (None, world_size):
        raise ValueError(
            f"this state is from a world_size of {position.world_size}, but it is now {world_size}; "
            f"to go on all the same, call set_epoch({position.epoch + 1}) in place of loading it"
        )
