"""Batches of items of like lengths."""

from collections.abc import Iterator

import numpy as np
import torch.distributed
from numpy.typing import ArrayLike
from torch.utils.data import Sampler

from .._arrays import whole

# Items are shuffled among those that are at least this share as long as the longest of them.
_ALIKE = 0.9


class LengthSampler(Sampler[list[int]]):
    """A batch_sampler for DataLoader. Padded to its longest item, a batch has at most `max_frames` frames in all.

    An item that is longer than that makes a batch by itself. Every epoch has other batches in another order, and the
    same number of them. Each pass starts the next epoch, unless you choose the epochs with `set_epoch`.

    Args:
        lengths: each item's frames, such as `Corpus.lengths`.
        max_frames: the budget of a batch.
        seed: must be the same on every rank.
        rank: with `world_size`, which share of the batches to give. By default both come from torch.distributed. All
            ranks get equally many: a few batches are split for that, or repeated if none can be.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        max_frames: int,
        seed: int = 0,
        *,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        frames = np.asarray(lengths)
        if frames.ndim != 1 or (frames.size and (frames.dtype.kind not in "iu" or frames.min() < 0)):
            raise ValueError("lengths must be a list of whole numbers of frames, from 0")
        distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
        if world_size is None:
            world_size = torch.distributed.get_world_size() if distributed else 1
        if rank is None:
            rank = torch.distributed.get_rank() if distributed else 0
        self._world_size = whole("world_size", world_size, 1)
        self._rank = whole("rank", rank, 0, self._world_size - 1)
        self._seed = whole("seed", seed, 0, 2**64 - 1)
        self._epoch = 0
        self._counts_epochs = True
        negated = -frames.astype(np.int64)
        self._longest_first = np.argsort(negated, kind="stable")
        self._buckets, starts = _divide(negated[self._longest_first], whole("max_frames", max_frames, 1))
        self._bounds = np.array([*starts, len(frames)])
        while (len(self._bounds) - 1) % self._world_size and (sizes := np.diff(self._bounds)).max() > 1:
            largest = sizes.argmax()
            self._bounds = np.insert(self._bounds, largest + 1, self._bounds[largest] + sizes[largest] // 2)

    def set_epoch(self, epoch: int) -> None:
        self._epoch = whole("epoch", epoch)
        self._counts_epochs = False

    def __len__(self) -> int:
        return -(-(len(self._bounds) - 1) // self._world_size)

    def __iter__(self) -> Iterator[list[int]]:
        generator = np.random.default_rng([self._seed, self._epoch])
        self._epoch += self._counts_epochs
        order = self._longest_first.copy()
        for bucket in self._buckets:
            generator.shuffle(order[bucket])
        batches = np.resize(generator.permutation(len(self._bounds) - 1), len(self) * self._world_size)
        for batch in batches[self._rank :: self._world_size]:
            yield order[self._bounds[batch] : self._bounds[batch + 1]].tolist()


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
