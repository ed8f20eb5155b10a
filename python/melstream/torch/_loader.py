"""The loader, with tensors."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .. import _loader
from .._dataset import Source
from .._extractor import Extractor
from .._loader.loader import BaseLoader


class LoaderBatch(_loader.LoaderBatch[torch.Tensor]):
    """A melstream.LoaderBatch of tensors."""

    def to(self, device: torch.device | str | int, non_blocking: bool = False) -> "LoaderBatch":
        """The same batch on that device."""
        # Apple's GPUs have no float64, which the offsets and the speeds need, so those stay.
        return self._with(
            lambda each: each if each.dtype == torch.float64 else each.to(device, non_blocking=non_blocking)
        )

    def pin_memory(self) -> "LoaderBatch":
        return self._with(torch.Tensor.pin_memory)

    def _with(self, change: Callable[[torch.Tensor], torch.Tensor]) -> "LoaderBatch":
        tensors = {name: change(value) for name, value in vars(self).items() if isinstance(value, torch.Tensor)}
        return dataclasses.replace(self, **tensors)  # type: ignore[arg-type]


class Loader(BaseLoader[LoaderBatch]):
    """A melstream.Loader that gives tensors. It takes the same arguments, and these two.

    Args:
        device: where the batches are moved to.
        pin_memory: copies each batch into pinned memory on the loader's threads, so that moving it to a GPU is quick
            and does not wait. Like DataLoader, it warns and goes on without if there is no GPU.
    """

    def __init__(
        self,
        data: Source,
        extractor: Extractor,
        *,
        device: torch.device | str | int | None = None,
        pin_memory: bool = False,
        **arguments: Any,
    ) -> None:
        super().__init__(data, extractor, **arguments)
        self._device = None if device is None else torch.device(device)
        self._pins = pin_memory and torch.cuda.is_available()
        self._pinning_gpu = 0
        if pin_memory and not self._pins:
            warnings.warn("pin_memory is set, but there is no GPU, so nothing is pinned", stacklevel=2)

    @property
    def memory_bytes(self) -> int:
        # Pinned copies come from torch's own pool, which knows when a GPU has read them, and rounds sizes up.
        return super().memory_bytes + self._pins * self._block_count * 2 * self._block_bytes

    def _begin_pass(self) -> None:
        """A new thread would pin for GPU 0, and so open that in every rank."""
        if self._pins:
            named = self._device.index if self._device and self._device.type == "cuda" else None
            self._pinning_gpu = torch.cuda.current_device() if named is None else named

    def _finish(self, batch: _loader.LoaderBatch[NDArray[Any]]) -> LoaderBatch:
        parts: dict[str, Any] = {
            name: torch.from_numpy(part) if isinstance(part, np.ndarray) else part for name, part in vars(batch).items()
        }
        if not self._pins:
            return LoaderBatch(**parts)
        with torch.cuda.device(self._pinning_gpu):
            return LoaderBatch(**parts).pin_memory()

    def _hand_out(self, batch: LoaderBatch) -> LoaderBatch:
        return batch if self._device is None else batch.to(self._device, self._pins)
