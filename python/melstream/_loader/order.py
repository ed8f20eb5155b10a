"""The order of an epoch: which items there are, at which speeds, and in which batches. It reads no audio.

Every epoch has the same number of batches, of the same sizes, so that the length of a pass and its memory are known
beforehand. The sizes allow for the longest items that any epoch can have in each place.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._native import ROUNDING_SECONDS

Numbers = NDArray[np.int64]

# Before items are sorted, each length is stretched by a random share up to this. Items then meet other mates in each
# epoch, at the cost of about half as much padding.
_JITTER = 0.03

# Lengths are sorted as float32, whose rounding must not make an item longer than its batch allows for.
_SAFETY = 1 + 1e-5

_GOLDEN = (5**0.5 - 1) / 2
_ORDER, _PHASES = 0, 1  # streams of random numbers; the batches have further ones


def generator(seed: int, *place: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))


class Epoch(NamedTuple):
    items: Numbers  # through all the data sets; each batch's stand together
    speeds: NDArray[np.uint16]  # the index of each one's factor
    bounds: Numbers  # where each batch starts, and the last one's end
    batches: Numbers  # (steps, ranks)


class Order:
    def __init__(
        self,
        durations: Sequence[NDArray[np.float64]],
        weights: Sequence[float] | None,
        factors: Sequence[float],
        batch_size: int | None,
        batch_seconds: float | None,
        shuffle: bool,
        seed: int,
    ) -> None:
        self.starts = np.cumsum([0, *map(len, durations)])
        self.count = int(self.starts[-1])
        self._batch_size, self._shuffle, self._seed = batch_size, shuffle, seed
        self._factors = np.array(factors, np.float32)
        self._shares = np.diff(self.starts) if weights is None else _shares_of(self.count, weights)
        # An item whose duration is unknown fails, and so takes no room.
        self._limits = np.concatenate([np.nan_to_num(each.astype(np.float32), copy=False) for each in durations])
        self._limits += np.float32(ROUNDING_SECONDS)
        longest = np.sort(self._limits[self._items(None)])[::-1] / self._factors.min()
        if batch_seconds is None:
            self._bounds = np.append(np.arange(0, self.count, batch_size), self.count)
            self.shapes = {min(batch_size or 0, self.count): float(longest.max(initial=0)) * _SAFETY}
        else:
            self._divide(longest, batch_seconds)

    def _divide(self, longest: NDArray[np.float32], budget: float) -> None:
        """Sets the bounds, and `shapes`: for each size of batch, the most seconds of an item in it."""
        starts, self.shapes = [0], {}
        while starts[-1] < self.count:
            seconds = min(float(longest[starts[-1]]) * (1 + _JITTER * self._shuffle), float(longest[0])) * _SAFETY
            size = min(max(int(budget / seconds), 1), self.count - starts[-1])
            self.shapes.setdefault(size, seconds)
            starts.append(starts[-1] + size)
        self._bounds = np.array(starts)

    @property
    def memory_bytes(self) -> int:
        """What is kept for each item, with what sorting an epoch takes for a moment."""
        return 44 * self.count

    def bounds(self, world_size: int) -> Numbers:
        """With the batches divided so that the ranks can have equally many."""
        if self._batch_size is None:
            return split_evenly(self._bounds, world_size)
        # The last step's items are dealt out evenly, if there are enough of them.
        whole_steps, rest = divmod(self.count, self._batch_size * world_size)
        ranks = min(world_size, rest)
        last = self.count - rest + -(-rest * np.arange(1, ranks + 1) // max(ranks, 1))
        return np.append(self._bounds[: whole_steps * world_size + 1], last)

    def steps(self, world_size: int) -> int:
        return -(-(len(self.bounds(world_size)) - 1) // world_size)

    def epoch(self, epoch: int, world_size: int) -> Epoch:
        rng = generator(self._seed, _ORDER, epoch)
        items, bounds = self._items(epoch), self.bounds(world_size)
        speeds = rng.integers(len(self._factors), size=self.count, dtype=np.uint16)
        batches = np.arange(len(bounds) - 1)
        if self._batch_size is None:
            keys = self._limits[items]
            keys /= -self._factors[speeds]
            if self._shuffle:
                keys *= rng.random(self.count, np.float32) * np.float32(_JITTER) + np.float32(1)
                rng.shuffle(batches)
            longest_first = np.argsort(keys, kind="stable")
            items, speeds = items[longest_first], speeds[longest_first]
        elif self._shuffle:
            rng.shuffle(items)
        # If the last step has fewer items than there are ranks, some ranks repeat those of the others.
        repeated = np.resize(batches[len(batches) // world_size * world_size :], -len(batches) % world_size)
        return Epoch(items, speeds, bounds, np.append(batches, repeated).reshape(-1, world_size))

    def _items(self, epoch: int | None) -> Numbers:
        """For None, the longest that any epoch has."""
        return np.concatenate([np.empty(0, np.int64), *self._parts(epoch)])

    def _parts(self, epoch: int | None) -> Iterator[Numbers]:
        """A data set comes whole as often as its share allows. The rest is spread evenly over its lengths, from a start
        that moves with each epoch, so that every item soon has its turn."""
        phases = generator(self._seed, _PHASES).random(len(self._shares))
        for start, end, share, phase in zip(self.starts, self.starts[1:], self._shares, phases, strict=False):
            repeats, rest = divmod(share, max(end - start, 1))
            yield from [np.arange(start, end)] * repeats
            if rest:
                shift = end - start - 1 if epoch is None else int((phase + epoch * _GOLDEN) % 1 * (end - start))
                places = (np.arange(rest) * (end - start) + shift) // rest
                yield start + np.sort(np.argsort(self._limits[start:end], kind="stable")[places])


def _shares_of(count: int, weights: Sequence[float]) -> Numbers:
    ends = np.rint(np.cumsum(weights) / np.sum(weights) * count)
    return np.array(np.diff(ends, prepend=0), np.int64)


def split_evenly(bounds: Numbers, world_size: int) -> Numbers:
    """Halves the largest batches until every rank can have as many."""
    while (len(bounds) - 1) % world_size and (sizes := np.diff(bounds)).max() > 1:
        largest = sizes.argmax()
        bounds = np.insert(bounds, largest + 1, bounds[largest] + sizes[largest] // 2)
    return bounds
