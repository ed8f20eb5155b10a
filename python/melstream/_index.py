"""A data set's rows as a few flat arrays, and the file that holds them.

A row's text is its path as written, the rest of its id, and the values of its fields as JSON, with zeros between. What
many rows share is a context: whether the row has a start, the file that lists it, the folder before its path, and the
names of its fields, each ended by a zero. python/native/dataset.c writes both.

The file has a preamble, a header in JSON, and the arrays of SECTIONS end to end. A CRC-32 of each block of those
follows, so that a large file is checked as it is read, and not all at once.
"""

import json
import mmap
import os
import struct
import zlib
from collections import namedtuple
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._files import Stamp, check_shard, stamp_of
from ._segment import RawFormat, Segment

ROW = np.dtype(
    [
        ("text", "<u8"),  # these two are offsets in their arrays
        ("context", "<u8"),
        ("offset", "<f8"),  # these four as in the library's request
        ("duration", "<f8"),
        ("first_byte", "<i8"),
        ("byte_count", "<i8"),
        ("text_bytes", "<u4"),
        ("line", "<u4"),
        ("reading", "<u4"),
        ("channel", "<i2"),  # or -1
        ("shared", "<u2"),  # the bytes with which the id starts as the path does, after any slashes
    ]
)
Row = namedtuple("Row", "text context offset duration first_byte byte_count text_bytes line reading channel shared")
SECONDS = np.dtype("<f8")
SECTIONS = ("seconds", "rows", "text", "contexts")

_MAGIC = b"\x89melstream index"
_VERSION = 1
_PREAMBLE = struct.Struct(f"<{len(_MAGIC)}sIIQ")  # the magic, the version, the header's CRC-32 and its length
_BLOCK_BYTES = 1 << 16
_CHECKED_AT_ONCE_BYTES = 16 << 20
_ROWS_AT_ONCE = 1 << 14


class Reading(NamedTuple):
    """How a group of rows is read. But for the first two, it is as in Segment."""

    folder: str  # where relative paths start
    is_strict: bool  # the rules for a manifest's times apply
    track: int | None
    channel: int | None
    speed: float
    raw: RawFormat | None
    input_rate: int | None
    input_channels: int | None

    @classmethod
    def of(cls, segment: Segment, folder: str, is_strict: bool) -> "Reading":
        return cls(folder, is_strict, *(getattr(segment, name) for name in cls._fields[2:]))

    def options(self) -> dict[str, Any]:
        return dict(zip(self._fields[2:], self[2:], strict=True))


class Index:
    """Its arrays are bytearrays while it is being built, and are not changed after that."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {name: bytearray() for name in SECTIONS}
        self.readings: list[Reading] = []
        self.shards: dict[str, Stamp] = {}

    def __len__(self) -> int:
        return len(self.arrays["rows"]) // ROW.itemsize

    def read(self, section: str, start: int = 0, stop: int | None = None) -> memoryview:
        return memoryview(self.arrays[section])[start:stop]

    def seconds(self) -> NDArray[np.float64]:
        return np.frombuffer(self.read("seconds"), SECONDS)

    def row(self, number: int) -> Row:
        return Row._make(
            np.frombuffer(self.read("rows", number * ROW.itemsize, (number + 1) * ROW.itemsize), ROW).item()
        )

    def context(self, start: int) -> list[bytes]:
        length = 512
        while len(parts := bytes(self.read("contexts", start, start + length)).split(b"\0", 4)) < 5:
            if start + length >= len(self.arrays["contexts"]):
                raise ValueError("the index of the data set is damaged")
            length *= 8
        return parts[:4]

    def pieces(self, section: str, chosen: NDArray[np.int64] | None, after: "Index") -> Iterator[bytes | memoryview]:
        """The section, with the chosen rows alone, in the form that it takes behind those of `after`."""
        if section == "contexts":
            yield self.read(section)
            return
        rows, text, text_start = np.frombuffer(self.read("rows"), ROW), self.read("text"), len(after.arrays["text"])
        for first in range(0, len(self) if chosen is None else len(chosen), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE) if chosen is None else chosen[first : first + _ROWS_AT_ONCE]
            taken = rows[some].copy()
            if section == "seconds":
                yield self.seconds()[some].tobytes()
            elif section == "text":
                yield b"".join(text[start : start + count] for start, count in taken[["text", "text_bytes"]].tolist())
            else:
                ends = np.cumsum(taken["text_bytes"], dtype=np.uint64) + np.uint64(text_start)
                taken["text"], text_start = ends - taken["text_bytes"], int(ends[-1])
                taken["context"] += len(after.arrays["contexts"])
                taken["reading"] += len(after.readings)
                yield taken.tobytes()

    def extend(self, other: "Index", chosen: NDArray[np.int64] | None) -> None:
        for section in SECTIONS:  # The rows come before the text and the contexts, whose old lengths they need.
            for piece in other.pieces(section, chosen, self):
                self.arrays[section] += piece
        self.readings += other.readings
        self.shards.update(other.shards)

    def write(self, chosen: NDArray[np.int64] | None) -> Iterator[bytes | memoryview]:
        """The content of the file."""
        rows = np.frombuffer(self.read("rows"), ROW)
        text_bytes = rows["text_bytes"] if chosen is None else rows["text_bytes"][chosen]
        count = len(text_bytes)
        sizes = [count * SECONDS.itemsize, count * ROW.itemsize, int(text_bytes.sum()), len(self.arrays["contexts"])]
        header = json.dumps({"bytes": sizes, "readings": self.readings, "shards": self.shards}).encode()
        header += b" " * (-len(header) % 8)
        yield _PREAMBLE.pack(_MAGIC, _VERSION, zlib.crc32(header), len(header)) + header
        pending, sums = bytearray(), []
        for section in SECTIONS:
            for piece in self.pieces(section, chosen, Index()):
                yield piece
                pending += piece
                while len(pending) >= _BLOCK_BYTES:
                    sums.append(zlib.crc32(pending[:_BLOCK_BYTES]))
                    del pending[:_BLOCK_BYTES]
        yield np.array([*sums, zlib.crc32(pending)], "<u4").tobytes()


def is_index_file(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        head = file.read(len(_MAGIC))
    return head == _MAGIC or path.endswith(".index")


class MappedIndex(Index):
    """A saved index. Processes share its pages, and a pickle holds only its path."""

    def __init__(self, path: str, stamp: Stamp | None = None) -> None:
        self._path, self._stamp = os.path.abspath(path), stamp_of(path)
        if stamp not in (None, self._stamp):
            raise RuntimeError(f"{path} has changed since its data set was opened; open it again")
        if self._stamp[0] < _PREAMBLE.size:
            raise self._damaged()
        with open(path, "rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        header, start = self._read_header(whole)
        size = sum(header["bytes"])
        self._body, self._sums = whole[start : start + size], whole[start + size :]
        if len(self._sums) != 4 * (size // _BLOCK_BYTES + 1):
            raise self._damaged()
        ends = np.cumsum(header["bytes"]).tolist()
        self._starts = dict(zip(SECTIONS, [0, *ends[:-1]], strict=True))
        self.arrays = {name: self._body[self._starts[name] : end] for name, end in zip(SECTIONS, ends, strict=True)}
        self.readings = [Reading(*reading) for reading in header["readings"]]
        self.shards = {shard: (size, date) for shard, (size, date) in header["shards"].items()}
        self._check(0, size if size <= _CHECKED_AT_ONCE_BYTES else 0)
        for shard, shard_stamp in self.shards.items():
            check_shard(shard, shard_stamp)

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedIndex, (self._path, self._stamp)

    def read(self, section: str, start: int = 0, stop: int | None = None) -> memoryview:
        part = super().read(section, start, stop)
        self._check(self._starts[section] + start, self._starts[section] + start + len(part))
        return part

    def _damaged(self) -> ValueError:
        return ValueError(f"{self._path} is damaged, cut short, or not the index of a data set; save it again")

    def _read_header(self, whole: memoryview) -> tuple[dict[str, Any], int]:
        magic, version, checksum, length = _PREAMBLE.unpack_from(whole)
        if magic == _MAGIC and version > _VERSION:
            raise ValueError(f"{self._path} was saved by a later melstream (format version {version}); upgrade")
        header = whole[_PREAMBLE.size : _PREAMBLE.size + length]
        if (magic, version, checksum) != (_MAGIC, _VERSION, zlib.crc32(header)) or not header:
            raise self._damaged()
        return json.loads(bytes(header)), _PREAMBLE.size + length

    @cached_property
    def _is_checked(self) -> bytearray:
        return bytearray(len(self._sums) // 4)

    def _check(self, start: int, stop: int) -> None:
        block, last = start // _BLOCK_BYTES, stop // _BLOCK_BYTES
        while (block := self._is_checked.find(0, block, last + 1)) >= 0:
            found = zlib.crc32(self._body[block * _BLOCK_BYTES : (block + 1) * _BLOCK_BYTES])
            if found.to_bytes(4, "little") != self._sums[4 * block : 4 * block + 4]:
                raise self._damaged()
            self._is_checked[block] = 1
