"""What the modules share: tables as buffers, and the choice between the engine and torch's operations."""

import functools
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from .._arrays import FLOAT32, Array, check_time_is_last
from ._ops import is_watched

_Made = TypeVar("_Made")

_TABLES_KEPT = 16
_LARGEST_KEPT = 1 << 20  # bytes


def remembered(build: Callable[..., Array]) -> Callable[..., Array]:
    """Keeps the latest small tables, as read-only float32, so that a module for every clip costs little."""
    kept: dict[Hashable, Array] = {}

    @functools.wraps(build)
    def table_of(*key: Hashable) -> Array:
        if (table := kept.get(key)) is None:
            table = np.ascontiguousarray(build(*key), FLOAT32)
            table.flags.writeable = False
            if table.nbytes <= _LARGEST_KEPT:
                if len(kept) >= _TABLES_KEPT:
                    kept.clear()
                kept[key] = table
        return table

    return table_of


def new_table(values: Array) -> Tensor:
    """A contiguous copy, in torch's default type and on its default device."""
    return torch.tensor(values, dtype=torch.get_default_dtype()).contiguous()


class Tables(torch.nn.Module):
    """A module whose buffers follow `to` to any device, but to no type narrower than float32."""

    # Set by the subclasses in melstream.torchaudio. They keep torchaudio's memory order, and let NaN through.
    _is_faithful = False

    if TYPE_CHECKING:  # Many attributes are set through vars, which is quicker than Module.__setattr__.

        def __getattr__(self, name: str) -> Any: ...

    def _apply(self, fn: Callable[[Tensor], Tensor], *arguments: Any, **keywords: Any) -> Any:
        tables = {name: table for name, table in self._buffers.items() if table is not None}
        super()._apply(fn, *arguments, **keywords)  # type: ignore[no-untyped-call]
        for name, table in tables.items():
            if (moved := self._buffers[name]) is not None and moved.element_size() < 4:
                self._buffers[name] = table.to(moved.device)
        return self


def is_plain(tensor: Tensor) -> bool:
    """Whether the engine may stand in for torch's operations on this tensor."""
    return not (is_watched(tensor) or needs_gradient(tensor)) and (
        (tensor.is_cpu or tensor.is_cuda) and tensor.dtype is not torch.float64
    )


def needs_gradient(tensor: Tensor) -> bool:
    return tensor.requires_grad and torch.is_grad_enabled()


def as_tensor(features: Array | Tensor) -> Tensor:
    return features if isinstance(features, Tensor) else torch.from_numpy(features)


def apart(waveform: Tensor, is_faithful: bool) -> Tensor:
    """(..., 1, time). The extra axis keeps the engine from taking many short clips for (samples, channels).

    melstream.torch still refuses a last axis that is no longer than 7.1 sound has channels.
    """
    if not is_faithful and waveform.dim() and waveform.shape[-1] <= 8:
        check_time_is_last(tuple(waveform.shape))
    return waveform.unsqueeze(-2) if waveform.dim() else waveform


def is_stock(module: torch.nn.Module, kind: type[torch.nn.Module]) -> bool:
    """Whether a submodule can be passed over: it has not been replaced, and nothing listens to it."""
    hooks = module._forward_hooks or module._forward_pre_hooks
    return type(module) is kind and not hooks and "forward" not in vars(module)


class Engines:
    """What a module has made for each device. DataParallel's replicas share it, and a pickle or copy starts empty."""

    def __init__(self) -> None:
        self._made: dict[torch.device, tuple[object, Any]] = {}
        self._read: dict[Hashable, tuple[Tensor, object, bytes | None]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Engines, ()

    def get(self, device: torch.device, settings: object, make: Callable[[], _Made]) -> _Made | None:
        """None if the library refuses the settings, or cannot serve the device."""
        entry = self._made.get(device)
        if entry is None or entry[0] != settings:
            try:
                entry = settings, make()
            except (ValueError, RuntimeError):
                entry = settings, None
            self._made[device] = entry
        made: _Made | None = entry[1]
        return made

    def edits(self, name: str, table: Tensor, original: Array | None) -> bytes | None:
        """A buffer's values as float32, or None if they are the original ones."""
        if table.is_cpu:
            return _unless_equal(table, original)
        # Reading a GPU's memory waits for all its work, so that is done only when torch has noted a change.
        mark = table.data_ptr(), 0 if table.is_inference() else table._version
        entry = self._read.get((name, table.device))
        if entry is None or entry[0] is not table or entry[1] != mark:
            entry = self._read[name, table.device] = table, mark, _unless_equal(table, original)
        return entry[2]


def _unless_equal(table: Tensor, original: Array | None) -> bytes | None:
    values = (table if table.dtype is torch.float32 else table.float()).numpy(force=True)
    return None if original is not None and np.array_equal(values, original) else values.tobytes()


class Released(Tables):
    """A drop-in that release 0.1.0 had too. There it held no buffers and no submodules."""

    _version = 2

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, metadata: dict[str, Any], *rest: Any) -> None:
        if metadata.get("version", 1) < 2:
            for name, table in self._buffers.items():
                state.setdefault(prefix + name, table)
        super()._load_from_state_dict(state, prefix, metadata, *rest)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_engines" not in state:
            self._rebuild(state)
            parts = {name: {**vars(self)[name], **state[name]} for name in ("_buffers", "_modules")}
            state = {name: value for name, value in state.items() if name not in ("_stft", "_extractor")} | parts
        super().__setstate__(state)  # type: ignore[no-untyped-call]

    def _rebuild(self, state: dict[str, Any]) -> None:
        """Calls __init__ with the arguments of a module that 0.1.0 pickled."""
        raise NotImplementedError
