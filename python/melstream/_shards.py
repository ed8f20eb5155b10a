"""The tar shards that the command writes: their samples, and which member of each holds the features."""

import errno
import io
import json
import os
import warnings
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ._stored import Layout, npy_layout
from ._warnings import AudioWarning

_BLOCK = 512

# How the members beside the audio are read, by their last extension. Any other stays bytes.
_DECODERS: dict[str, Callable[[bytes], Any]] = {
    "txt": bytes.decode,
    "json": json.loads,
    "cls": int,
    "npy": lambda content: np.load(io.BytesIO(content)),
}


class Member(NamedTuple):
    key: str
    field: str  # the rest of its name, in lower case
    start: int  # of its headers
    offset: int  # of its content
    size: int


class Entry(NamedTuple):
    """A sample that has features."""

    key: str
    field: str  # of the member that holds them
    start: int
    real_frames: int


def decode_field(field: str, file: BinaryIO, offset: int, size: int) -> Any:
    file.seek(offset)
    content = file.read(size)
    try:
        return _DECODERS.get(field.rpartition(".")[2], bytes)(content)
    except (ValueError, EOFError):  # It is not what its name says.
        return content


def _split_name(name: str) -> tuple[str, str] | None:
    """The key and the field, or None for a member of no sample."""
    last = name.rfind("/") + 1
    dot, top = name.find(".", last), name.partition("/")[0]
    is_about_shard = len(top) >= 4 and top.startswith("__") and top.endswith("__")
    return None if dot <= last or is_about_shard else (name[:dot], name[dot + 1 :].lower())


def _read_members(file: BinaryIO, start: int) -> Iterator[Member]:
    """This needs no libarchive, since it knows the command's headers. tarfile is far slower, and keeps them all."""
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
        name = (long_name or header[:100]).rstrip(b"\0").decode("utf-8", "surrogateescape")
        if header[156] == ord("0") and (parts := _split_name(name)):
            yield Member(*parts, start, offset, size)
        start, long_name = position, b""


def read_samples(file: BinaryIO, start: int) -> Iterator[list[Member]]:
    return (list(members) for _, members in groupby(_read_members(file, start), lambda member: member.key))


def read_entries(file: BinaryIO, row: dict[str, Any], frames_in: Callable[[Layout], int | None]) -> Iterator[Entry]:
    """`row` is the shard's in the manifest. `frames_in` gives None for an array that cannot be features."""
    changed = ValueError(f"{file.name} or its index is not what the manifest describes; run melstream extract again")
    path = f"{file.name}.jsonl"
    if os.fstat(file.fileno()).st_size != row["bytes"]:
        raise changed
    if not os.path.exists(path):
        if "index_bytes" in row:
            raise FileNotFoundError(errno.ENOENT, "the shard's index is missing; run melstream extract again", path)
        yield from _entries_without_index(file, row, frames_in)
        return
    with open(path, "rb") as index:
        size = os.fstat(index.fileno()).st_size
        try:
            if json.loads(index.readline())["checksum"] != row["checksum"] or size != row.get("index_bytes", size):
                raise changed
            for entry in map(json.loads, index):
                key, field = _split_name(entry["member"]) or ("", "")
                yield Entry(key, field, entry["start"], entry["real_frames"])
        except (ValueError, LookupError, TypeError):
            raise changed from None


def _entries_without_index(
    file: BinaryIO, row: dict[str, Any], frames_in: Callable[[Layout], int | None]
) -> Iterator[Entry]:
    """For release 0.2.0. If as many arrays could be features as the row counts, then those are the features."""
    advice = "run melstream extract again with --redo-before 0.3.0"
    clips = frames = 0
    for members in read_samples(file, 0):
        layouts = ((member, npy_layout(file, member.offset)) for member in members if member.field.endswith("npy"))
        arrays = [(member, count) for member, layout in layouts if layout and (count := frames_in(layout)) is not None]
        clips += len(arrays)
        frames += sum(count for _, count in arrays)
        if arrays:
            member, count = min(arrays, key=lambda array: array[0].field != "npy")
            yield Entry(member.key, member.field, members[0].start, count)
    if clips != row["clips"]:
        raise ValueError(f"{file.name} has no index, and its features cannot be told from its other arrays; {advice}")
    if frames != row["real_frames"]:
        message = f"the shards of an earlier release have no index, so their lengths include padding; {advice}"
        warnings.warn(message, AudioWarning, stacklevel=1)
