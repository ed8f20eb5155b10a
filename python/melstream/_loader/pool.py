"""Blocks of memory that are used again once nothing refers to them."""

import weakref
from collections import deque

import numpy as np
from numpy.typing import NDArray


class Pool:
    """Any thread may take a block. If all are out, it gets a new one; and no more than `count` are ever kept."""

    def __init__(self, block_bytes: int, count: int) -> None:
        self._block_bytes = block_bytes
        self._free = deque((np.empty(block_bytes, np.uint8) for _ in range(count)), count)

    def take(self) -> NDArray[np.uint8]:
        try:
            block = self._free.popleft()
        except IndexError:
            block = np.empty(self._block_bytes, np.uint8)
        # A view of a view refers to the array that owns the memory. The memoryview stops that at the lease.
        lease = np.frombuffer(block.data, np.uint8)
        weakref.finalize(lease, self._free.append, block).atexit = False
        return lease
