"""Reading back a folder that `melstream extract` wrote."""

import heapq
import io
import json
import math
import operator
import os
import re
import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from . import _stored
from ._arrays import Array
from ._extractor import Extractor
from ._stored import Layout, Line, Member

_MANIFEST = re.compile(r"manifest(-(0|[1-9]\d*)-of-[1-9]\d*)?\.jsonl")

# How the members beside the features are read, by their last extension. Any other stays bytes.
_DECODERS: dict[str, Callable[[bytes], Any]] = {
    "txt": bytes.decode,
    "json": json.loads,
    "cls": int,
    "npy": lambda content: np.load(io.BytesIO(content)),
}


class CorpusItem(NamedTuple):
    id: str
    features: Array  # in the extractor's layout
    length: int  # the real frames
    fields: dict[str, Any]


class _File(NamedTuple):
    """A manifest or a tar shard, as it was when the corpus was opened."""

    path: Path
    stamp: tuple[int, int]

    @classmethod
    def at(cls, path: Path) -> "_File":
        facts = path.stat()
        return cls(path, (facts.st_size, facts.st_mtime_ns))

    def open(self, offset: int) -> BinaryIO:
        if _File.at(self.path) != self:
            raise RuntimeError(f"{self.path} has changed since the corpus was opened; open it again")
        file = self.path.open("rb")
        file.seek(offset)
        return file


class Corpus:
    """The features in a folder of .npy files, Kaldi's archives or tar shards, as a data set.

    `corpus[index]` and `corpus[id]` give an item with `id`, `features`, `length` and `fields`. Items come in the order
    of their ids, and a tar shard's in its own order. Inputs that failed are left out. Shards need not be gathered.

    Only a few arrays of numbers are held, so forked workers share them all. Features are mapped from their files.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        settings = _read_settings(self.folder)
        self._frames_last = settings["options"]["layout"] == "bins-frames"
        self._padding = float(settings["options"]["out_fill"])
        self._chunked = "chunk" in settings["input"]
        manifests = [_File.at(path) for path in self.folder.iterdir() if _MANIFEST.fullmatch(path.name)]
        if not manifests:
            raise FileNotFoundError(f"{self.folder} has no manifest yet; let melstream extract finish")
        self._files = sorted(manifests, key=lambda file: -file.stamp[1])

        file_numbers, offsets, lengths, hashes = array("I"), array("q"), array("q"), array("I")
        for name, number, offset, length in self._entries(settings["id"]):
            file_numbers.append(number)
            offsets.append(offset)
            lengths.append(length)
            hashes.append(zlib.crc32(name))
        self._file_numbers = np.array(file_numbers, np.uint32)
        self._offsets = np.array(offsets, np.int64)
        self._lengths = np.array(lengths, np.int64)
        self._by_hash = np.argsort(np.asarray(hashes), kind="stable")
        self._hashes = np.asarray(hashes)[self._by_hash]

    def _entries(self, settings: str) -> Iterator[tuple[bytes, int, int, int]]:
        """Each item's id, the file and the offset at which it is described, and its length."""
        lines = heapq.merge(*(_stored.read_manifest(file.path, age, settings) for age, file in enumerate(self._files)))
        last = None
        for line in lines:  # The newest row of an id comes first.
            if line.id != last and line.real_frames >= 0:
                if line.tar is None:
                    yield line[:4]
                else:
                    yield from self._entries_of_tar(line)
            last = line.id

    def _entries_of_tar(self, line: Line) -> Iterator[tuple[bytes, int, int, int]]:
        self._files.append(_File.at(self._inside(line.tar or "")))
        with self._files[-1].open(0) as file:
            for key, members in _samples(file, 0):
                if found := _features_among(file, members):
                    shape = found[1].shape
                    length = shape[-1 if self._frames_last else -2] * math.prod(shape[: self._chunked])
                    yield _stored.encode(key), len(self._files) - 1, members[0].start, length

    def _inside(self, output: str) -> Path:
        if os.path.isabs(output) or ".." in output.split("/"):
            raise ValueError(f"the manifest of {self.folder} names {output}, which lies outside the folder")
        return self.folder / output

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Each item's real frames, as LengthSampler takes them."""
        lengths = self._lengths.view()
        lengths.flags.writeable = False
        return lengths

    @property
    def ids(self) -> Sequence[str]:
        """Each item's id. They are read as they are asked for."""
        return _Ids(self)

    @cached_property
    def extractor(self) -> Extractor:
        """The Extractor with the folder's settings. If an old folder lacks a table, the error names it."""
        return Extractor.load(self.folder)

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[CorpusItem]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._find(name) is not None

    def __getitem__(self, key: int | str) -> CorpusItem:
        index = self._find(key) if isinstance(key, str) else operator.index(key)
        if index is None:
            raise KeyError(key)
        described_in, offset = self._place_of(index)
        with described_in.open(offset) as file:
            if described_in.path.suffix == ".tar":
                name, features, fields = _read_sample(file, offset)
            else:
                row = json.loads(file.readline())
                name, features, fields = row["id"], self._features_of(row), row.get("fields", {})
        return CorpusItem(name, features, int(self._lengths[index]), fields)

    def collate(self, items: Sequence[CorpusItem]) -> CorpusItem:
        """A collate_fn for DataLoader: one item whose parts are batches, with the features padded by `out_fill`."""
        import torch

        from .torch._labels import collate_labels, pad

        return CorpusItem._make(
            (
                [item.id for item in items],
                pad([item.features for item in items], self._padding),
                torch.tensor([item.length for item in items]),
                collate_labels([item.fields for item in items]),
            )
        )

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)} items in {self.folder}>"

    def _place_of(self, index: int) -> tuple[_File, int]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no item {index} in a corpus of {len(self)}")
        return self._files[self._file_numbers[index]], int(self._offsets[index])

    def _id_at(self, index: int) -> str:
        described_in, offset = self._place_of(index)
        with described_in.open(offset) as file:
            if described_in.path.suffix == ".tar":
                return next(_samples(file, offset))[0]
            return str(json.loads(file.readline())["id"])

    def _find(self, name: str) -> int | None:
        code = np.uint32(zlib.crc32(_stored.encode(name)))
        candidates = self._by_hash[self._hashes.searchsorted(code) : self._hashes.searchsorted(code, "right")]
        return next((int(index) for index in candidates if self._id_at(index) == name), None)

    def _features_of(self, row: dict[str, Any]) -> Array:
        with self._inside(row["output"]).open("rb") as file:
            in_archive = "offset" in row
            layout = (
                _stored.matrix_layout(file, row["offset"], row["id"]) if in_archive else _stored.npy_layout(file, 0)
            )
            if layout is None or os.fstat(file.fileno()).st_size < row.get("offset", 0) + row["bytes"]:
                raise ValueError(f"{file.name} is damaged at {row['id']!r}; run melstream extract again")
            features = _stored.map_array(file, layout)
        return features.T if in_archive and self._frames_last else features


class _Ids(Sequence[str]):
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def __len__(self) -> int:
        return len(self._corpus)

    def __contains__(self, name: object) -> bool:
        return name in self._corpus

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return self._corpus._id_at(index)


def _read_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / "settings.json").read_bytes())
    except FileNotFoundError:
        raise FileNotFoundError(
            f"{folder} is not a folder that melstream extract wrote: it has no settings.json"
        ) from None
    except ValueError:
        settings = None
    if isinstance(settings, dict) and settings.get("format_version", 1) != 1:
        raise ValueError(f"{folder} was made by a later melstream; upgrade")
    if not isinstance(settings, dict) or not {"id", "input", "options"} <= settings.keys():
        raise ValueError(f"{folder / 'settings.json'} is damaged, or is not a corpus's")
    return settings


def _samples(file: BinaryIO, offset: int) -> Iterator[tuple[str, list[Member]]]:
    for key, members in groupby(_stored.read_members(file, offset), lambda member: _stored.split_name(member.name)[0]):
        yield key, list(members)


def _features_among(file: BinaryIO, members: list[Member]) -> tuple[Member, Layout] | None:
    """KEY.npy, or else the first such as KEY.mix.npy."""
    arrays = [member for member in members if member.name.endswith(".npy")]
    for member in sorted(arrays, key=lambda member: _stored.split_name(member.name)[1] != "npy"):
        layout = _stored.npy_layout(file, member.offset)
        if layout is not None and len(layout.shape) >= 2:
            return member, layout
    return None


def _read_sample(file: BinaryIO, offset: int) -> tuple[str, Array, dict[str, Any]]:
    key, members = next(_samples(file, offset))
    found = _features_among(file, members)
    assert found is not None
    fields = {}
    for member in members:
        if member is not found[0]:
            file.seek(member.offset)
            content, extension = file.read(member.size), _stored.split_name(member.name)[1]
            try:
                fields[extension] = _DECODERS.get(extension.rpartition(".")[2], bytes)(content)
            except ValueError:  # It is not what its name says.
                fields[extension] = content
    return key, _stored.map_array(file, found[1]), fields
