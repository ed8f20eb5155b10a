"""The files that the command writes: manifests, .npy files, Kaldi's archives and tar shards."""

import json
import re
import struct
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np

from ._arrays import Array

_BLOCK = 512
_NPY_HEADER_BYTES = 128
_NPY_HEADER = re.compile(
    rb"\x93NUMPY.{4}\{'descr': '(<\w+)', 'fortran_order': (\w+), 'shape': \(([\d, ]+)\)", re.DOTALL
)

# The start of nearly every row, as the command writes it. Matching it is several times as fast as parsing.
_PLAIN_ROW = re.compile(
    rb'\{"id": "([^"\\]*)", "source": "[^"\\]*", (?:"start": [^,]*, )?(?:"duration": [^,]*, )?'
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
    real_frames: int  # -1 for a row that failed
    tar: str | None = None


class Member(NamedTuple):
    name: str
    start: int  # of its headers
    offset: int  # of its content
    size: int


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
    for offset, line in _read_lines(path):
        if (plain := _PLAIN_ROW.match(line)) and mark in line:
            yield Line(plain[1], age, offset, int(plain[2]))
            continue
        try:
            row = json.loads(line)
        except ValueError:
            continue  # The command passes over such a line too, and converts its input again.
        if not isinstance(row, dict) or row.get("settings") != settings:
            continue
        if row["status"] != "ok":
            yield Line(encode(row["id"]), age, offset, -1)
        else:
            tar = row["output"] if row["output"].endswith(".tar") else None
            yield Line(encode(row["id"]), age, offset, row["real_frames"], tar)


def npy_layout(file: BinaryIO, offset: int) -> Layout | None:
    """None unless it has a header of the kind that the command writes."""
    file.seek(offset)
    header = file.read(_NPY_HEADER_BYTES)
    found = _NPY_HEADER.match(header)
    if not found or not header.endswith(b"\n"):
        return None
    shape = tuple(map(int, found[3].replace(b",", b" ").split()))
    return Layout(offset + _NPY_HEADER_BYTES, found[1].decode(), shape, "F" if found[2] == b"True" else "C")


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


def read_members(file: BinaryIO, start: int = 0) -> Iterator[Member]:
    """The regular members of a shard that the command wrote. tarfile is far slower, and keeps them all."""
    position, long_name = start, b""
    while True:
        file.seek(position)
        header = file.read(_BLOCK)
        if len(header) < _BLOCK:
            raise ValueError(f"{file.name} is cut short; run melstream extract again")
        if not header[156]:
            return
        size = int.from_bytes(header[125:136], "big") if header[124] == 0x80 else int(header[124:135], 8)
        offset = position + _BLOCK
        position = offset + (size + _BLOCK - 1) // _BLOCK * _BLOCK
        if header[156] == ord("L"):
            long_name = file.read(size)
            continue
        if header[156] == ord("0"):
            name = (long_name or header[:100]).rstrip(b"\0").decode("utf-8", "surrogateescape")
            yield Member(name, start, offset, size)
        start, long_name = position, b""


def split_name(name: str) -> tuple[str, str]:
    """WebDataset's key, and the rest of the name after the dot."""
    dot = name.find(".", name.rfind("/") + 1)
    return (name, "") if dot < 0 else (name[:dot], name[dot + 1 :])
