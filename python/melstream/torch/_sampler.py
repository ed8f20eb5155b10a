"""Batches of items of like lengths."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType

import numpy as np
from numpy.typing import ArrayLike
from torch.utils.data import BatchSampler, DistributedSampler

from .._arrays import check_seed, whole
from .._distributed import started_distributed
from .._loader.order import split_evenly

# Items are shuffled among those that are at least this share as long as the longest of them.
_ALIKE = 0.9


class LengthSampler(BatchSampler):
    """A batch_sampler for DataLoader. Padded to its longest item, a batch has at most `max_frames` frames in all.

    An item that is longer than that makes a batch by itself. Every epoch has other batches in another order, and the
    same number of them. Each pass starts the next epoch, unless you choose the epochs with `set_epoch`.

    Under Lightning with DDP, make the sampler inside `train_dataloader` or another `*_dataloader` hook. If you make it
    anywhere else, pass `use_distributed_sampler=False` to the Trainer; Lightning raises a TypeError that says so.
    Lightning tells the sampler its epoch, so a resumed run has the batches of an unbroken one. A checkpoint from the
    middle of an epoch is the exception: Lightning finishes that epoch with its first batches, not its last.

    Under Accelerate, a loader that has been through `prepare` gives each rank its share, with `even_batches` on or off.
    `split_batches` needs batches of one size, and cannot be used. Resume by calling `set_epoch` on the prepared loader.

    Args:
        lengths: each item's frames, such as `Corpus.lengths`.
        max_frames: the budget of a batch.
        seed: must be the same on every rank.
        rank: with `world_size`, which share of the batches to give. By default both come from torch.distributed, at
            each pass. All ranks get equally many: a few batches are split for that, or repeated if none can be.
        sampler: Lightning passes its DistributedSampler here, which then gives the default rank and world size.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        max_frames: int,
        seed: int = 0,
        *,
        rank: int | None = None,
        world_size: int | None = None,
        sampler: object = None,
    ) -> None:
        frames = np.asarray(lengths)
        if frames.ndim != 1 or (frames.size and (frames.dtype.kind not in "iu" or frames.min() < 0)):
            raise ValueError("lengths must be a list of whole numbers of frames, from 0")
        if isinstance(sampler, DistributedSampler) and world_size is None:
            rank, world_size = sampler.rank if rank is None else rank, sampler.num_replicas
        self._world_size = None if world_size is None else whole("world_size", world_size, 1)
        self._rank = None if rank is None else whole("rank", rank)
        if rank is not None and world_size is not None:
            self._share()  # Refuses a rank that is out of range.
        self._seed = check_seed(seed)
        self._epoch = 0
        self._counts_epochs = True
        negated = -frames.astype(np.int64)
        self._longest_first = np.argsort(negated, kind="stable")
        self._buckets, starts = _divide(negated[self._longest_first], whole("max_frames", max_frames, 1))
        self._bounds = np.array([*starts, len(frames)])

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of every later pass. From now on neither the sampler nor Lightning counts them."""
        self._epoch = whole("epoch", epoch)
        self._counts_epochs = False

    @property
    def sampler(self) -> "_EpochCounter":  # type: ignore[override]
        """Lightning and Accelerate give the epoch to a batch sampler's `sampler`."""
        return _EpochCounter(self)

    def __len__(self) -> int:
        world_size, ranks = self._share()
        return -(-(len(self._bounds) - 1) // world_size) * len(ranks)

    def __iter__(self) -> Iterator[list[int]]:
        # This is a generator, so the epoch is read at the first batch. Lightning sets it after it has called iter.
        if (epoch := _epoch_of_starting_trainer()) is not None:
            self.sampler.set_epoch(epoch)
        generator = np.random.default_rng([self._seed, self._epoch])
        self._epoch += self._counts_epochs
        order = self._longest_first.copy()
        for bucket in self._buckets:
            generator.shuffle(order[bucket])
        world_size, ranks = self._share()
        bounds = split_evenly(self._bounds, world_size)
        count = len(bounds) - 1
        steps = np.resize(generator.permutation(count), (-(-count // world_size), world_size))
        for batch in steps[:, ranks].flat:
            yield order[bounds[batch] : bounds[batch + 1]].tolist()

    def _share(self) -> tuple[int, list[int]]:
        """The world size, and the ranks whose batches this process is to give."""
        distributed = started_distributed()
        processes = distributed.get_world_size() if distributed else 1
        world_size = self._world_size or processes
        if world_size == processes > 1 and _accelerate_is_asking():
            return world_size, list(range(world_size))
        rank = self._rank
        if rank is None:
            rank = distributed.get_rank() if distributed and world_size > 1 else 0
        return world_size, [whole("rank", rank, 0, world_size - 1)]


class _EpochCounter:
    """Takes a framework's epoch, unless the program chooses the epochs itself."""

    def __init__(self, owner: LengthSampler) -> None:
        self._owner = owner

    def set_epoch(self, epoch: int) -> None:
        if self._owner._counts_epochs:
            self._owner._epoch = whole("epoch", epoch)


def _callers_in(module: str) -> Iterator[FrameType]:
    """The calls under way in modules whose names end so. It tells what a framework has no way to tell a sampler."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if str(frame.f_globals.get("__name__")).endswith(module):
            yield frame


def _accelerate_is_asking() -> bool:
    """A loader that Accelerate has prepared deals the sampler's batches out to the ranks, so it must get them all."""
    return any(_callers_in("accelerate.data_loader"))


def _epoch_of_starting_trainer() -> int | None:
    """Lightning starts a loader's workers, which take their first batches at once, before it sets a resumed epoch."""
    for frame in _callers_in(".loops.fit_loop"):
        if frame.f_code.co_name == "setup_data":
            with suppress(AttributeError, KeyError):  # Another release of Lightning may keep its counts elsewhere.
                loop = frame.f_locals["self"]
                epochs = loop.epoch_progress.current
                return int(epochs.started if loop.epoch_loop.batch_progress.is_last_batch else epochs.processed)
    return None


def _divide(negated_lengths: ArrayLike, budget: int) -> tuple[list[slice], list[int]]:
    """Buckets of whole batches, whose items may change places; and where each batch starts. The input is sorted."""
    negated = np.asarray(negated_lengths)
    buckets: list[slice] = []
    starts: list[int] = []
    start = 0
    while start < len(negated):
        longest = -int(negated[start])
        size = max(budget // max(longest, 1), 1)
        alike = int(negated.searchsorted(-int(np.ceil(longest * _ALIKE)), "right")) - start
        end = min(start + -(-alike // size) * size, len(negated))
        buckets.append(slice(start, end))
        starts += range(start, end, size)
        start = end
    return buckets, starts
