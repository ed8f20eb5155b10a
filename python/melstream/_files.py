"""All that counts as an audio file: a path, content, a binary file object, or an audio value of `datasets`."""

import inspect
import io
import os
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from ._arrays import Array, as_array, as_pcm, as_rate, check_time_is_last, is_tensor

PATH_TYPES = (str, os.PathLike)
_PLAIN = (str, bytes, bytearray, memoryview, os.PathLike)


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class _SampleDecoder(Protocol):
    def get_all_samples(self) -> Any: ...


Stamp: TypeAlias = tuple[int, int]


def stamp_of(path: str | os.PathLike[str]) -> Stamp:
    """A file's size and date, by which a change to it shows."""
    facts = os.stat(path)
    return facts.st_size, facts.st_mtime_ns


def check_shard(path: str, stamp: Stamp) -> None:
    if stamp_of(path) != stamp:
        raise RuntimeError(f"{path} has changed since its data set was made; make that again from the shards")


@dataclass(frozen=True)
class ShardMember:
    """Where a sample's audio lies in an uncompressed tar shard."""

    shard: str
    stamp: Stamp
    key: str
    first_byte: int
    byte_count: int


AudioFile: TypeAlias = (
    str
    | os.PathLike[str]
    | os.PathLike[bytes]
    | bytes
    | bytearray
    | memoryview
    | _Buffer
    | _Readable
    | Mapping[str, Any]
    | _SampleDecoder
    | ShardMember
)


class Samples(NamedTuple):
    """Audio that someone else has decoded: (samples, channels), float32 or int16."""

    interleaved: Array
    sample_rate: int


# Where each file object that is being read began, by its id. A second opening meanwhile begins there too.
_starts_in_use: dict[int, int] = {}


class Reader:
    """A binary file object from its present position on. It keeps a place of its own in the file until it is closed."""

    def __init__(self, file: Any, takes_arrivals: bool) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file is open as text: open it with 'rb', or pass its `buffer`, as in sys.stdin.buffer")
        if inspect.iscoroutinefunction(file.read):
            raise TypeError("the file's read must not be a coroutine: write its bytes to an os.pipe, and pass that")
        name = getattr(file, "name", None)
        self.name = os.fsencode(name) if isinstance(name, str | bytes) else b"a file object"
        self.size: int | None = None  # unless it can seek
        self.failure: Exception | None = None
        self._file = file
        self._read = file.read
        self._start = self._position = 0
        if hasattr(file, "seekable") and file.seekable():
            self._start = _starts_in_use.get(id(file), file.tell())
            file.seek(0, os.SEEK_END)
            self.size = max(file.tell() - self._start, 0)
        elif takes_arrivals:
            from ._arrivals import reader_of_arrivals  # Importing socket would slow down every import of the package.

            self._read = reader_of_arrivals(file)
        self._is_first = id(file) not in _starts_in_use
        _starts_in_use[id(file)] = self._start

    def read(self, size: int) -> bytes | Literal[False] | None:
        """None tells the library of an error that is this file's own, and that a batch may therefore skip.

        False has it ask again, unless the call has been cancelled.
        """
        try:
            if self.size is not None and self._file.tell() != self._start + self._position:
                self._file.seek(self._start + self._position)
            data = self._read(size)
            if data is False:
                return False
            if data is None:
                raise BlockingIOError("the file object does not block, and has nothing to read yet")
            if len(data) > size:
                raise OSError("the file object gave more bytes than were asked for")
        except (OSError, ValueError) as error:
            self.failure = error
            return None
        self._position += len(data)
        return bytes(data)

    def seek(self, offset: int, whence: int) -> int:
        self._position = offset + (0, self._position, self.size or 0)[whence]
        return self._position

    def close(self) -> None:
        """Puts the file back where it was found, so that it can be opened again."""
        if self._is_first:
            _starts_in_use.pop(id(self._file), None)
        if self.size is not None:
            with suppress(OSError, ValueError) if self.failure else nullcontext():  # Its first error says more.
                self._file.seek(self._start)


Origin: TypeAlias = bytes | memoryview | Reader | Samples | ShardMember  # bytes are a path


def _bytes_view(value: Any) -> memoryview | None:
    try:
        view = memoryview(value.as_buffer() if hasattr(value, "as_buffer") else value)  # Arrow's scalars
    except TypeError:
        return None
    return view if view.itemsize == 1 else None


def is_file(value: object) -> bool:
    """Tells a file from an array of samples."""
    if isinstance(value, (*_PLAIN, ShardMember)):
        return True
    if isinstance(value, np.ndarray | list | tuple) or is_tensor(value):
        return False
    if isinstance(value, Mapping):
        return any(key in value for key in ("bytes", "path", "array"))
    return hasattr(value, "read") or hasattr(value, "get_all_samples") or _bytes_view(value) is not None


def _decoded(values: Any, sample_rate: int | None) -> Samples:
    samples = as_array(values, "the array")
    check_time_is_last(samples.shape)
    if samples.ndim not in (1, 2) or sample_rate is None:
        raise ValueError("decoded audio needs an array of (samples,) or (channels, samples), and its sampling_rate")
    return Samples(np.ascontiguousarray(as_pcm(np.atleast_2d(samples).T)), as_rate(sample_rate, "sampling_rate"))


def innermost(file: Any) -> Any:
    """What an audio dict holds under "bytes" or "path", unless it is decoded. Any other file is itself."""
    while isinstance(file, Mapping) and file.get("array") is None:
        file = file.get("path") if file.get("bytes") is None else file["bytes"]
        if file is None:
            raise ValueError("an audio dict needs 'bytes', 'path', or 'array' and 'sampling_rate'")
    return file


def origin_of(file: Any, *, takes_arrivals: bool = False) -> Origin:
    """Takes what `innermost` gives. Close a Reader afterwards.

    With `takes_arrivals`, a file object that cannot seek is read as its bytes come.
    """
    if isinstance(file, PATH_TYPES):
        path = os.fsencode(file)
        if b"\0" in path:
            raise ValueError("a path must not hold a null byte")
        return path
    if isinstance(file, _PLAIN):
        return memoryview(file)  # type: ignore[arg-type]
    if isinstance(file, ShardMember):
        check_shard(file.shard, file.stamp)
        return file
    if isinstance(file, Mapping):
        return _decoded(file["array"], file.get("sampling_rate"))
    if hasattr(file, "get_all_samples"):  # torchcodec's decoder, which datasets hands out
        decoded = file.get_all_samples()
        return _decoded(decoded.data, decoded.sample_rate)
    if (view := _bytes_view(file)) is not None:
        return view
    if hasattr(file, "read"):
        return Reader(file, takes_arrivals)
    raise TypeError(
        "a file is a path, its content as bytes, a binary file object, an audio value of datasets or a Segment, "
        f"not {type(file).__name__}" + ("; pass its makefile('rb')" if hasattr(file, "makefile") else "")
    )
