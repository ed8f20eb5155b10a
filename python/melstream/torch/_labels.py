"""Collating what goes with the audio, when its lengths differ."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
import torch
from torch.utils.data import default_collate

# What torch's cross entropy ignores.
IGNORED_LABEL = -100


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
    can_hold_fill = dtype is not None and (dtype.is_signed or fill >= 0)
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


def collate_labels(values: Sequence[Any], fill: float = IGNORED_LABEL) -> Any:
    """Numbers become a tensor, padded if need be. Dicts and tuples go part by part, and the rest stays a list."""
    if values and all(isinstance(value, Mapping) for value in values):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: collate_labels([value.get(key) for value in values], fill) for key in keys}
    if values and all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
        return [collate_labels(part, fill) for part in zip(*values, strict=True)]
    axes = {_axes(value) for value in values}
    if len(axes) != 1 or None in axes:
        return list(values)
    if axes == {0} and len({type(value) for value in values}) == 1:
        return default_collate(list(values))
    return torch.tensor(values) if axes == {0} else pad(values, fill)
