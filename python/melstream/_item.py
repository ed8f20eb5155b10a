"""An item of a Dataset."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ._files import ShardMember, check_shard
from ._segment import Segment
from ._shards import decode_field


@dataclass(frozen=True, kw_only=True)
class DatasetItem(Segment):
    """A Segment with an `id` and `fields`. A manifest's times are taken as the command takes them."""

    id: str
    _columns: dict[str, Any] = field(repr=False, compare=False)  # for a shard, where each member lies
    _request_flags: int = field(repr=False)

    @property
    def _flags(self) -> int:
        return self._request_flags

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The row's other columns, or the sample's other members by their extensions."""
        if not isinstance(self.file, ShardMember) or not self._columns:
            return self._columns
        check_shard(self.file.shard, self.file.stamp)
        with open(self.file.shard, "rb") as shard:
            return {name: decode_field(name, shard, *place) for name, place in self._columns.items()}
