"""Collating what goes with the audio, so that no label is lost or rounded."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
import torch
from torch.utils.data import default_collate

# What torch's cross entropy ignores.
IGNORED_LABEL = -100

# What torch and NumPy raise for values that do not go together, or that no tensor can hold.
_REFUSALS = (LookupError, OverflowError, RuntimeError, TypeError, ValueError)

# In torch 2.3, `is_signed` raises an error for the wider of these.
_UNSIGNED = (torch.bool, torch.uint8, torch.uint16, torch.uint32, torch.uint64)


def pad(values: Sequence[Any], fill: float) -> torch.Tensor:
    """Stacks arrays with equally many axes, each filled at its end to the longest."""
    tensors = [
        value if isinstance(value, torch.Tensor) else torch.tensor(np.ascontiguousarray(value)) for value in values
    ]
    shape = [max(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]
    dtype = None
    for tensor in [
        tensor for tensor in tensors if tensor.numel()
    ] or tensors:  # An empty list says nothing of its type.
        dtype = tensor.dtype if dtype is None else torch.promote_types(dtype, tensor.dtype)
    can_hold_fill = fill >= 0 or dtype not in _UNSIGNED
    batch = torch.full((len(tensors), *shape), fill if can_hold_fill else 0, dtype=dtype)
    for row, tensor in zip(batch, tensors, strict=True):
        row[tuple(map(slice, tensor.shape))] = tensor
    return batch


def _axes(value: Any) -> int | None:
    """None unless it is numbers."""
    if isinstance(value, torch.Tensor) or (isinstance(value, np.ndarray) and value.dtype.kind in "biufc"):
        return value.ndim
    if isinstance(value, list) and all(isinstance(each, Number) for each in value):
        return 1
    return 0 if isinstance(value, Number | np.bool_) else None


def _shape(value: Any) -> tuple[int, ...]:
    return (len(value),) if isinstance(value, Sequence) else tuple(getattr(value, "shape", ()))


def _flat(value: Any) -> list[Any]:
    """As Python's own numbers, since those compare exactly whatever their types."""
    if hasattr(value, "dtype"):
        return list(value.reshape(-1).tolist())
    numbers = value if isinstance(value, Sequence) else [value]
    return [number.item() if isinstance(number, np.generic) else number for number in numbers]


def _type_name(value: Any) -> str:
    return str(getattr(value, "dtype", "")).removeprefix("torch.")


def _holds(batch: torch.Tensor, values: Sequence[Any]) -> bool:
    """Whether each row starts with exactly its value."""
    for row, value in zip(batch, values, strict=True):
        if _type_name(value) == _type_name(batch):
            continue  # It was copied as it is, and may be large.
        pairs = zip(_flat(row[tuple(map(slice, _shape(value)))]), _flat(value), strict=True)
        if not all(kept == given or (kept != kept and given != given) for kept, given in pairs):  # NaN is kept too.
            return False
    return True


def _join_numbers(values: Sequence[Any], axes: int, fill: float) -> Any:
    """A tensor of the type that torch chooses. If that rounds a value, a wider one; and if that does too, a list."""
    with suppress(*_REFUSALS):
        if axes:
            batch = pad(values, fill)
        else:
            batch = default_collate(list(values)) if len(set(map(type, values))) == 1 else torch.tensor(values)
        if _holds(batch, values):
            return batch
    rows = [_flat(value) for value in values]
    types = [torch.float64]
    if all(isinstance(number, int) for row in rows for number in row):
        needs_negative_fill = fill < 0 and len(set(map(_shape, values))) > 1
        types = [torch.int64] if needs_negative_fill else [torch.int64, torch.uint64]
    for dtype in types:
        with suppress(*_REFUSALS):
            tensors = [torch.tensor(row, dtype=dtype) for row in rows]
            batch = pad([tensor.reshape(_shape(value)) for tensor, value in zip(tensors, values, strict=True)], fill)
            if _holds(batch, values):
                return batch
    return list(values)


def collate_labels(values: Sequence[Any], fill: float = IGNORED_LABEL) -> Any:
    """Numbers become a tensor, padded if need be. Dicts and tuples go part by part, and the rest stays a list."""
    if values and all(isinstance(value, Mapping) for value in values):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: collate_labels([value.get(key) for value in values], fill) for key in keys}
    if values and all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
        return [collate_labels(part, fill) for part in zip(*values, strict=True)]
    axes = _axes(values[0]) if values else None
    if axes is None or any(_axes(value) != axes for value in values):
        return list(values)
    return _join_numbers(values, axes, fill)


def _mended(joined: Any, values: Sequence[Any]) -> Any:
    """What default_collate made of the values, with each part that it spoilt joined again.

    It takes the keys of dicts, and the type of numbers, from the first value alone.
    """
    first = values[0]
    if isinstance(first, Mapping):
        if any(set(value) != set(first) for value in values):
            return collate_labels(values)
        entries = {key: _mended(joined[key], [value[key] for value in values]) for key in first}
        return joined if all(entries[key] is joined[key] for key in first) else entries
    if isinstance(first, Sequence) and not isinstance(first, str | bytes):
        if any(isinstance(value, str | bytes | Mapping) for value in values):
            return list(values)
        parts = list(map(_mended, joined, zip(*values, strict=True)))
        if all(map(operator.is_, parts, joined)):
            return joined
        return joined._make(parts) if hasattr(joined, "_make") else parts
    return joined if _axes(first) is None or _holds(joined, values) else collate_labels(values)


def join_labels(labels: list[tuple[Any, ...]], of_dicts: bool, fill: float | None) -> Any:
    """The labels of a batch: None if there are none, one field, or a list of fields. A missing label is None.

    Args:
        labels: each item's fields. A dict item has one field, the dict of its labels, or no field.
        of_dicts: whether any item is a dict.
        fill: pads numbers. If it is None and the items are tuples, default_collate joins them where it can.
    """
    count = max(map(len, labels), default=0)
    if count == 0:
        return None
    are_dicts = of_dicts and count == 1 and all(isinstance(fields[0], Mapping) for fields in labels if fields)
    missing: Any = {} if are_dicts else None
    rows = [(*fields, *[missing] * (count - len(fields))) for fields in labels]
    values = [row[0] for row in rows] if count == 1 else rows
    if fill is None and not of_dicts:
        with suppress(*_REFUSALS):
            return _mended(default_collate(values), values)
    return collate_labels(values, IGNORED_LABEL if fill is None else fill)
