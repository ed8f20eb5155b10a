"""The files that the command writes: manifests, .npy files and Kaldi's archives."""

import json
import re
import struct
import weakref
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array

# The start of nearly every row, as the command writes it. Matching it is several times as fast as parsing.
_PLAIN_ROW = re.compile(
    rb'\{"id": "([^"\\]*)", "source": "[^"\\]*", (?:"start": [^,]*, )?(?:"duration": [^,]*, )?(?:"channel": \d+, )?'
    rb'"output": "[^"\\]*\.(?:npy|ark)", "frames": \d+, "real_frames": (\d+), "seconds": [\d.]+, "status": "ok"'
)

# Each of Python's maps holds a descriptor. While this many are alive, further arrays are read instead.
_MOST_MAPS = 128
_maps: weakref.WeakSet[Any] = weakref.WeakSet()


class Layout(NamedTuple):
    """Where an array lies in its file."""

    offset: int
    dtype: str
    shape: tuple[int, ...]
    order: Literal["C", "F"] = "C"


class Line(NamedTuple):
    """What an index needs of a manifest's row."""

    id: bytes
    age: int  # of its manifest among those of the folder: 0 is the newest
    offset: int
    real_frames: int  # -1 for a row that failed or was dropped
    tar: dict[str, Any] | None = None  # the whole row of a tar shard


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The file is closed between blocks, so that the manifests of any number of shards can be read side by side."""
    offset = 0
    while True:
        with path.open("rb") as file:
            file.seek(offset)
            lines = file.readlines(1 << 15)
        if not lines:
            return
        for line in lines:
            yield offset, line
            offset += len(line)


def read_manifest(path: Path, age: int, settings: str) -> Iterator[Line]:
    """The rows that were made with these settings."""
    mark = f'"settings": "{settings}"'.encode()
    are_dropped = path.name.startswith(".")
    for offset, line in _read_lines(path):
        if not are_dropped and (plain := _PLAIN_ROW.match(line)) and mark in line:
            yield Line(plain[1], age, offset, int(plain[2]))
            continue
        try:
            row = json.loads(line)
        except ValueError:
            continue  # The command skips such a line too, and converts its input again.
        if not isinstance(row, dict) or row.get("settings") != settings:
            continue
        if row["status"] != "ok" or are_dropped:
            yield Line(encode(row["id"]), age, offset, -1)
        else:
            tar = row if row["output"].endswith(".tar") else None
            yield Line(encode(row["id"]), age, offset, row["real_frames"], tar)


def npy_layout(file: BinaryIO, offset: int) -> Layout | None:
    """None unless a header of NumPy's first version starts there, as the command writes them."""
    file.seek(offset)
    try:
        if np.lib.format.read_magic(file) != (1, 0):
            return None
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    except (ValueError, SyntaxError, TokenError):
        return None
    return Layout(file.tell(), dtype.str, shape, "F" if is_fortran else "C")


def has_checksum(file: BinaryIO, start: int, layout: Layout, row: dict[str, Any]) -> bool:
    """The command's checksum takes the values first, and then the header."""
    file.seek(start)
    header, values = file.read(layout.offset - start), file.read(max(start + row["bytes"] - layout.offset, 0))
    return _native.checksum(values + header) == int(row["checksum"], 16)


def matrix_layout(file: BinaryIO, offset: int, key: str) -> Layout | None:
    before = encode(key) + b" \0BFM "
    file.seek(max(offset - len(before) + 5, 0))
    header = file.read(len(before) + 10)
    if len(header) != len(before) + 10 or not header.startswith(before):
        return None
    return Layout(offset + 15, "<f4", struct.unpack("<xixi", header[-10:]))


def map_array(file: BinaryIO, layout: Layout) -> Array:
    """Writing to the array changes no file."""
    offset, dtype, shape, order = layout
    if 0 in shape or len(_maps) >= _MOST_MAPS:
        file.seek(offset)
        return np.fromfile(file, dtype, int(np.prod(shape))).reshape(shape, order=order)
    mapped = np.memmap(file, dtype, "c", offset, shape, order)
    _maps.add(mapped.base)
    return mapped
