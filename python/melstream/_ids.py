"""The ids of a data set's items, without an object for each."""

import operator
from collections.abc import Sequence
from typing import Protocol, overload


class _Named(Protocol):
    def __len__(self) -> int: ...

    def _id_at(self, index: int) -> str: ...


class Ids(Sequence[str]):
    """Each id is read when it is asked for."""

    def __init__(self, corpus: _Named) -> None:
        self._corpus = corpus

    def __len__(self) -> int:
        return len(self._corpus)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:5]))}{', ...' if len(self) > 5 else ''}]"

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return self._corpus._id_at(index)
