"""Reading back a folder that `melstream extract` wrote."""

import heapq
import json
import math
import operator
import os
import re
import warnings
import zlib
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native, _shards, _stored
from ._arrays import Array
from ._extractor import Extractor
from ._files import Stamp, stamp_of
from ._ids import Ids
from ._stored import Layout
from ._warnings import AudioWarning

_SHARD = r"-(?:0|[1-9]\d*)-of-(?P<count>[1-9]\d*)"
_MANIFEST = re.compile(rf"manifest({_SHARD})?\.jsonl")
_DROPPED_ROWS = re.compile(rf"\.melstream-dropped({_SHARD})?\.jsonl")
_WORK_FOLDER = re.compile(rf"\.melstream{_SHARD}")


class CorpusItem(NamedTuple):
    id: str
    features: Array  # in the extractor's layout
    length: int  # the real frames
    fields: dict[str, Any]


class _File(NamedTuple):
    """A manifest or a tar shard, as it was when the corpus was opened."""

    path: Path
    stamp: Stamp

    @classmethod
    def at(cls, path: Path) -> "_File":
        return cls(path, stamp_of(path))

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
    A folder whose runs have not all finished gives a warning, and an output that has since been replaced an error.

    Only a few arrays of numbers are held, so forked workers share them all. Features are mapped from their files.

    `length` counts the real frames, without padding. In a folder made with `--chunk`, an item has a leading axis of
    chunks, and `length` is the sum of their real frames. `fields` has the other columns of the manifest that was
    converted. For a tar shard it has the sample's other members, by their extensions: `txt`, `json`, `cls` and `npy`
    are decoded, and the rest are bytes. A shard of release 0.2.0 has no index, so there `length` counts padding too,
    with a warning; if its features cannot be told from its other arrays, that is an error.

    Writing to the features changes no file. Each map takes a file descriptor, so while you hold more than 128 of them,
    further features are read into memory instead. The index takes 36 bytes for each item. Open the corpus again after a
    run of the command has changed the folder.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        settings = _read_settings(self.folder)
        self._frames_last = settings["options"]["layout"] == "bins-frames"
        self._padding = float(settings["options"]["out_fill"])
        self._chunked = "chunk" in settings["input"]
        self._dtype = "<c8" if float(settings["options"]["power"]) == 0 else np.dtype(settings["dtype"]).str
        names = [name for name in os.listdir(self.folder) if name.startswith(("manifest", ".melstream"))]
        manifests = [_File.at(self.folder / name) for name in names if _MANIFEST.fullmatch(name)]
        if not manifests:
            raise FileNotFoundError(f"{self.folder} has no manifest yet; let melstream extract finish")
        dropped = [_File.at(self.folder / name) for name in names if _DROPPED_ROWS.fullmatch(name)]
        self._files = sorted(manifests + dropped, key=lambda file: -file.stamp[1])
        if why := _why_unfinished(self.folder, names, manifests, settings["id"]):
            warnings.warn(f"{self.folder} may lack items, since {why}", AudioWarning, stacklevel=2)

        file_numbers, offsets, lengths, hashes, members = array("I"), array("q"), array("q"), array("I"), array("I")
        for name, number, offset, length, member in self._entries(settings["id"]):
            file_numbers.append(number)
            offsets.append(offset)
            lengths.append(length)
            hashes.append(zlib.crc32(name))
            members.append(member)
        self._file_numbers = np.array(file_numbers, np.uint32)
        self._offsets = np.array(offsets, np.int64)
        self._lengths = np.array(lengths, np.int64)
        self._members = np.array(members, np.uint32)
        self._by_hash = np.argsort(np.asarray(hashes), kind="stable")
        self._hashes = np.asarray(hashes)[self._by_hash]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of release 0.2.0 does not say which members hold the features."""
        if "_members" in state:
            vars(self).update(state)
        else:
            Corpus.__init__(self, state["folder"])

    def _entries(self, settings: str) -> Iterator[tuple[bytes, int, int, int, int]]:
        """Each item's id, the file and the offset at which it is described, its length, and in a shard its member."""
        lines = heapq.merge(*(_stored.read_manifest(file.path, age, settings) for age, file in enumerate(self._files)))
        last = None
        for line in lines:  # The newest row of an id comes first.
            if line.id != last and line.real_frames >= 0:
                if line.tar is None:
                    yield *line[:4], 0
                else:
                    yield from self._entries_of_tar(line.tar)
            last = line.id

    def _entries_of_tar(self, row: dict[str, Any]) -> Iterator[tuple[bytes, int, int, int, int]]:
        self._files.append(_File.at(self._inside(row["output"])))
        with self._files[-1].open(0) as file:
            for key, field, start, length in _shards.read_entries(file, row, self._frames_in):
                yield _stored.encode(key), len(self._files) - 1, start, length, _hash_of(field)

    def _frames_in(self, layout: Layout) -> int | None:
        if layout.dtype != self._dtype or len(layout.shape) < 2 + self._chunked:
            return None
        frames, bins = layout.shape[:-3:-1] if self._frames_last else layout.shape[-2:]
        return frames * math.prod(layout.shape[: self._chunked]) if bins == self.extractor.bins else None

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
                name, features, fields = _read_sample(file, offset, self._members[index])
            else:
                row = json.loads(file.readline())
                name, features, fields = row["id"], self._features_of(row, described_in), row.get("fields", {})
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
                return next(_shards.read_samples(file, offset))[0].key
            return str(json.loads(file.readline())["id"])

    def _find(self, name: str) -> int | None:
        code = np.uint32(_hash_of(name))
        candidates = self._by_hash[self._hashes.searchsorted(code) : self._hashes.searchsorted(code, "right")]
        return next((int(index) for index in candidates if self._id_at(index) == name), None)

    def _features_of(self, row: dict[str, Any], manifest: _File) -> Array:
        in_archive, start = "offset" in row, row.get("offset", 0)
        with self._inside(row["output"]).open("rb") as file:
            layout = _stored.matrix_layout(file, start, row["id"]) if in_archive else _stored.npy_layout(file, 0)
            facts = os.fstat(file.fileno())
            if layout is None or facts.st_size < start + row["bytes"]:
                raise ValueError(f"{file.name} is damaged at {row['id']!r}; run melstream extract again")
            # A later run may have put other features there. Or the folder was only copied, which the checksum tells.
            is_newer = facts.st_mtime_ns > row.get("as_of_ns", manifest.stamp[1])
            if is_newer and not _stored.has_checksum(file, start, layout, row):
                raise ValueError(
                    f"{file.name} has changed at {row['id']!r} since its manifest was written; let melstream extract "
                    "finish, and open the corpus again"
                )
            features = _stored.map_array(file, layout)
        return features.T if in_archive and self._frames_last else features


class _Ids(Ids):
    _corpus: Corpus

    def __contains__(self, name: object) -> bool:
        return name in self._corpus


def _hash_of(name: str) -> int:
    return zlib.crc32(_stored.encode(name))


def _read_settings(folder: Path) -> dict[str, Any]:
    path = folder / "settings.json"
    if not path.exists():
        raise FileNotFoundError(f"{folder} is not a folder that melstream extract wrote: it has no settings.json")
    settings: dict[str, Any] = json.loads(_native.settings_text(os.fsencode(path)))
    if not {"id", "input", "dtype"} <= settings.keys():
        raise ValueError(f"{path} is damaged, or is not a corpus's")
    return settings


def _why_unfinished(folder: Path, names: list[str], manifests: list[_File], settings: str) -> str | None:
    if any(_WORK_FOLDER.fullmatch(name) and (folder / name / "unfinished").exists() for name in names):
        return "a run of melstream extract is still at work there, or was stopped"
    counts = [int(found["count"] or 1) for file in manifests if (found := _MANIFEST.fullmatch(file.path.name))]
    count = max(zip((file.stamp[1] for file in manifests), counts, strict=True))[1]  # of the latest run
    finished = sum(
        of_file == count and (not file.stamp[0] or any(_stored.read_manifest(file.path, 0, settings)))
        for file, of_file in zip(manifests, counts, strict=True)
    )
    return f"only {finished} of its {count} shards have finished with its settings" if finished < count else None


def _read_sample(file: BinaryIO, offset: int, field_hash: int) -> tuple[str, Array, dict[str, Any]]:
    members = next(_shards.read_samples(file, offset), [])
    chosen = next((member for member in members if _hash_of(member.field) == field_hash), None)
    layout = chosen and _stored.npy_layout(file, chosen.offset)
    if not chosen or not layout:
        raise ValueError(f"{file.name} is damaged at byte {offset}; run melstream extract again")
    others = (member for member in members if member is not chosen)
    fields = {member.field: _shards.decode_field(member.field, file, member.offset, member.size) for member in others}
    return chosen.key, _stored.map_array(file, layout), fields
