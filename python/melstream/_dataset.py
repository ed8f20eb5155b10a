"""Dataset: the audio of folders, manifests and tar shards, as a compact index."""

import builtins
import copy
import json
import operator
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import whole
from ._batch import OnError, check_on_error
from ._collect import FLAGS, Collector, Problems, measure
from ._decoder import Decoder, Folder
from ._files import PATH_TYPES, ShardMember
from ._ids import Ids
from ._index import Index, MappedIndex, Reading, Row, is_index_file
from ._item import DatasetItem
from ._replace import replace_file
from ._request import native_duration
from ._segment import RawFormat, Segment
from ._warnings import AudioWarning

Path: TypeAlias = str | os.PathLike[str]


class Dataset:
    """The clips of a corpus, with their ids, durations and fields. It is a data set for a DataLoader too.

    `data[index]` is a Segment with an `id` and `fields`. Items keep the order of their manifest or shard, and those of
    a folder come in the order of their paths. There is no Python object for a row, so workers do not grow.

    An item gives the bytes that the command gives for its row. A shard's sample has its other members as `fields`,
    which are read when you ask for them, and decoded as Corpus does. A compressed shard is refused, because its members
    cannot be read in any order, and so is a sparse member. A folder gives only its audio, so for the labels in a
    `metadata.csv`, name that file.

    Durations come from the manifest where it has them, and otherwise from the files' headers. A file that cannot be
    read gives a warning and stays, with a duration of NaN; `data.select(data.durations > 0)` leaves such items out.
    `skipped` keeps the first thousand messages.

    A data set that was not opened from a saved index is copied once into each spawned worker. Forked workers share it.

    Args:
        source: a folder, a manifest, an uncompressed tar shard, an audio file, a saved index, a Segment or a Dataset;
            or a list of those.
        list: one or more files with a path on each line, or Kaldi's "id path".
        segments: Kaldi's segments of the recordings in `list`.
        manifest: one or more files that are manifests, whatever their names.
        on_error: a bad row raises ValueError. With "skip" it is left out, with a warning, and listed in `skipped`.
        jobs: the threads that read the files' headers, for durations that no manifest gives.
        quiet: shows no progress bar on a terminal.

    The other arguments are the command's flags of those names: see docs/command.md.
    """

    def __init__(
        self,
        source: "Source" = (),
        *,
        list: Path | Iterable[Path] = (),
        segments: Path | None = None,
        manifest: Path | Iterable[Path] = (),
        path_column: str | None = None,
        id_column: str | None = None,
        offset_column: str | None = None,
        duration_column: str | None = None,
        end_column: str | None = None,
        channel_column: str | None = None,
        columns: str | None = None,
        path_template: str | None = None,
        audio_root: Path | None = None,
        time_unit: Literal["seconds", "samples", "ms"] | None = None,
        whole_files: bool = False,
        root: Path | None = None,
        track: int | None = None,
        speed: float = 1,
        raw: RawFormat | None = None,
        input_rate: int | None = None,
        input_channels: int | None = None,
        use_ffmpeg: bool = True,
        temp_dir: Folder | None = None,
        on_error: OnError = "raise",
        jobs: int | None = None,
        quiet: bool = False,
    ) -> None:
        flags = {name: value for name, value in locals().items() if name in FLAGS}
        check_on_error(on_error)
        jobs = None if jobs is None else whole("jobs", jobs, 1)
        how = Segment("", track=track, speed=speed, raw=raw, input_rate=input_rate, input_channels=input_channels)
        lists, manifests = _paths(list), _paths(manifest)
        if segments is not None and not lists:
            raise ValueError('segments needs the recordings: list="wav.scp"')
        self._chosen: NDArray[np.int64] | None = None
        self.skipped: builtins.list[str] = []  # the messages of the first thousand rows that were left out
        if isinstance(source, PATH_TYPES):
            os.stat(source)  # A mistyped name raises here, and does not become an item that fails later.
            if not lists and not manifests and is_index_file(os.fspath(source)):
                _refuse_flags(flags, how)
                self._index: Index = MappedIndex(os.fspath(source))
                return
        decoder = Decoder.of("error", use_ffmpeg, temp_dir, None)
        collector, reading = Collector(flags, decoder), Reading.of(how, os.getcwd(), True)
        for each in (source,) if isinstance(source, (*PATH_TYPES, Segment, Dataset)) else source:
            _add(collector, each, reading)
        for paths, kind in ((lists, _native.INPUT_LIST), (manifests, _native.INPUT_MANIFEST)):
            collector.flush()
            for path in paths:
                collector.add(path, kind, reading)
        collector.flush()
        self._index = collector.index
        self._report(collector, on_error)
        self._warn_of_unread(measure(self._index, self._item, decoder, jobs, quiet))

    def _report(self, collector: Collector, on_error: OnError) -> None:
        bad = collector.bad_rows
        for message in collector.warnings:
            warnings.warn(message, AudioWarning, stacklevel=3)
        if bad.count and on_error == "raise":
            raise ValueError(f'{bad.count} of the rows cannot be used; on_error="skip" leaves them out:{bad}')
        if bad.count:
            warnings.warn(f"{bad.count} of the rows cannot be used, and are left out:{bad}", AudioWarning, stacklevel=3)
        self.skipped = bad.first

    def _warn_of_unread(self, failures: Sequence[tuple[int, Exception]]) -> None:
        if not failures:
            return
        problems = Problems()
        for number, error in failures:
            row = self._index.row(number)
            listed_in = os.fsdecode(self._index.context(row.context)[1])
            message = getattr(error, "strerror", None) or error
            problems.add(f"{listed_in}, line {row.line}: {message}" if listed_in else str(message))
        count = np.isnan(self._index.seconds()).sum()
        message = f"{count} of the items cannot be read, and have a duration of NaN:{problems}"
        warnings.warn(message, AudioWarning, stacklevel=3)

    def __len__(self) -> int:
        return len(self._index if self._chosen is None else self._chosen)

    def __iter__(self) -> Iterator[DatasetItem]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} items>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "durations"}

    @overload
    def __getitem__(self, index: int) -> DatasetItem: ...

    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...

    def __getitem__(self, index: int | slice) -> "DatasetItem | Dataset":
        if isinstance(index, slice):
            return self.select(np.arange(*index.indices(len(self))))
        return self._item(self._number(index))

    @property
    def ids(self) -> Sequence[str]:
        """Each item's id. Two items may have the same."""
        return Ids(self)

    @cached_property
    def durations(self) -> NDArray[np.float64]:
        """Each item's seconds, after any change of speed. It is NaN if the file could not be read."""
        seconds = self._index.seconds()
        seconds = seconds if self._chosen is None else seconds[self._chosen]
        seconds.flags.writeable = False
        return seconds

    def select(self, which: ArrayLike) -> "Dataset":
        """The items that a mask is true for, or those at some indices, in that order. It shares this one's rows."""
        which = np.asarray(which)
        if which.ndim != 1 or (which.dtype.kind not in "biu" and which.size):
            raise TypeError("select takes a mask, or a list of indices")
        if which.dtype.kind == "b" and len(which) != len(self):
            raise ValueError(f"the mask has {len(which)} values, but the data set has {len(self)} items")
        indices = np.flatnonzero(which) if which.dtype.kind == "b" else which.astype(np.int64)
        if indices.size and not -len(self) <= indices.min() <= indices.max() < len(self):
            raise IndexError(f"an index lies outside a data set of {len(self)} items")
        selection = copy.copy(self)
        selection._chosen = indices % max(len(self), 1) if self._chosen is None else self._chosen[indices]
        return selection

    def save(self, path: Path) -> None:
        """Writes the index as one file, which Dataset(path) maps. It has the audio's absolute paths.

        The index does not notice that a manifest or an audio file has changed. Save it again then; Windows allows that
        only while it is not open. It raises RuntimeError if a shard's size or date has changed, and ValueError if it is
        itself damaged or comes from a later release. An index of over 16 MiB is checked piece by piece as it is read,
        so there the error may come with an item.
        """
        replace_file(path, self._index.write(self._chosen))

    def _number(self, index: int) -> int:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no item {index} in a data set of {len(self)}")
        return index % len(self) if self._chosen is None else int(self._chosen[index])

    def _id_at(self, index: int) -> str:
        return self._texts(self._index.row(self._number(index)))[1]

    def _texts(self, row: Row) -> tuple[bytes, str, bytes]:
        """The path as written, the id, and the values of the fields."""
        written, rest, values = bytes(self._index.read("text", row.text, row.text + row.text_bytes)).split(b"\0")
        return written, (written.lstrip(b"/")[: row.shared] + rest).decode("utf-8", "surrogateescape"), values

    def _item(self, number: int) -> DatasetItem:
        row = self._index.row(number)
        reading = self._index.readings[row.reading]
        written, name, values = self._texts(row)
        has_start, _, folder, names = self._index.context(row.context)
        path = os.path.join(reading.folder, os.fsdecode(folder + written))
        options = reading.options() | ({} if row.channel < 0 else {"channel": row.channel})
        slack = 0 if has_start == b"1" else _native.REQUEST_ROUNDED_DURATION
        return DatasetItem(
            ShardMember(path, self._index.shards[path], name, row.first_byte, row.byte_count)
            if row.byte_count
            else path,
            row.offset,
            row.duration or None,
            id=name,
            _columns=dict(zip(*json.loads(b"[[%b],[%b]]" % (names, values)), strict=True)) if names else {},
            _request_flags=_native.REQUEST_STRICT | slack if reading.is_strict else 0,
            **options,
        )


Source: TypeAlias = Path | Segment | Dataset | Iterable[Path | Segment | Dataset]


def _paths(given: Path | Iterable[Path]) -> list[str]:
    return [os.fspath(path) for path in ((given,) if isinstance(given, PATH_TYPES) else given)]


def _refuse_flags(flags: dict[str, Any], how: Segment) -> None:
    if any(flags.values()) or how != Segment(""):
        raise ValueError("a saved index is read as it was made, so it takes no flags")


def _add(collector: Collector, source: object, reading: Reading) -> None:
    if isinstance(source, PATH_TYPES) and not _may_be_index(path := os.fspath(source)):
        collector.add(path, _native.INPUT_ANY, reading)
    elif isinstance(source, (*PATH_TYPES, Dataset)):
        other = source if isinstance(source, Dataset) else Dataset(source)
        collector.flush()
        collector.index.extend(other._index, other._chosen)
    elif isinstance(source, DatasetItem):
        raise TypeError(
            "a Dataset of items would lose their ids and fields; use select() on the one that they come from"
        )
    elif isinstance(source, Segment) and isinstance(source.file, PATH_TYPES):
        duration = native_duration(source.duration)
        own = Reading.of(source, reading.folder, False)
        collector.add(os.fsdecode(source.file), _native.INPUT_AUDIO, own, source.offset, duration)
    else:
        what = f"a Segment of {type(source.file).__name__}" if isinstance(source, Segment) else type(source).__name__
        raise TypeError(f"a Dataset is made of paths, Segments of paths and other Datasets, not of {what}")


def _may_be_index(path: str) -> bool:
    """In a list of a million clips, the usual ones are not opened for this."""
    return not path.endswith((".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")) and is_index_file(path)
