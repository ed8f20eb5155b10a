"""Stretches of recordings, and reading several of them in one decoding."""

import math
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from . import _native
from ._decoder import Decoder
from ._files import AudioFile, is_file

# Longer than any recording, for a segment that runs to the end.
_FOREVER = 1e9

# The seconds of audio that a shared decoding keeps for segments that overlap.
_MOST_OVERLAP = 60


def check_seconds(name: str, seconds: float) -> float:
    if not (math.isfinite(seconds) and seconds >= 0):
        raise ValueError(f"{name} is {seconds}, but must be a finite number of seconds, from 0")
    return float(seconds)


def check_speed(speed: float) -> float:
    if not 0.1 <= speed <= 10:
        raise ValueError(f"speed is {speed}, but must be from 0.1 to 10")
    return float(speed)


@dataclass(frozen=True)
class Segment:
    """A stretch of a file, in seconds, as an item of `batch` or `Collate`. It gives what `from_file` gives for it.

    The segments of one file in a batch are read in a single decoding.
    """

    file: AudioFile
    offset: float = 0
    duration: float | None = None

    def __post_init__(self) -> None:
        if not is_file(self.file):
            raise TypeError(f"a Segment is part of a file, not of {type(self.file).__name__}; slice an array yourself")
        check_seconds("offset", self.offset)
        if self.duration is not None:
            check_seconds("duration", self.duration)


def samples_of(offset: float, duration: float | None, rate: int) -> tuple[int, int]:
    """The first sample, and how many there are: -1 for all."""
    count = -1 if duration is None else _native.seconds_to_samples(duration, rate)
    return _native.seconds_to_samples(offset, rate), count


def change_speed(source: _native.Source, speed: float) -> None:
    """Call it after any selection."""
    if speed != 1:
        source.cut(speed, 0, 0, 0)
        source.take(0, -1)


class Recording:
    """One opening of a file, for segments that are taken in the order of their offsets."""

    def __init__(self, decoder: Decoder, segments: Sequence[Segment]) -> None:
        self._decoder = decoder
        self._opened = ExitStack()
        self._source: _native.Source | None = None
        self._overlap = end = 0.0
        for segment in segments:
            self._overlap = max(self._overlap, end - segment.offset)
            end = max(end, segment.offset + (_FOREVER if segment.duration is None else segment.duration))

    def serves(self, file: AudioFile) -> bool:
        """To go far back, the library opens a path or a buffer again. It cannot do that for a file object."""
        return self._overlap <= _MOST_OVERLAP or not (hasattr(file, "seekable") and file.seekable())

    def take(self, segment: Segment, stop: Callable[[], object] | None) -> _native.Source:
        if self._source is None:
            source = self._opened.enter_context(self._decoder.open(segment.file, stop=stop))
            source.cut(1, min(self._overlap, _MOST_OVERLAP), 0, 0)
            self._source = source
        self._source.take(segment.offset, -1 if segment.duration is None else segment.duration)
        return self._source

    def close(self) -> None:
        self._source = None
        self._opened.close()


def _identity(file: AudioFile | None, is_segment: bool, index: int) -> Hashable:
    while isinstance(file, Mapping) and file.get("array") is None:
        file = file.get("path") if file.get("bytes") is None else file["bytes"]
    if is_segment and isinstance(file, str | os.PathLike):
        return os.fsencode(file)
    # A file object has one position, so no two threads may read it.
    return ("object", id(file)) if file is not None and (is_segment or hasattr(file, "read")) else index


def group_by_file(items: Sequence[tuple[AudioFile | None, Segment | None]]) -> list[list[int]]:
    """Every index, with those that share a file together and in the order of their offsets."""
    groups: dict[Hashable, list[tuple[float, int]]] = {}
    for index, (file, segment) in enumerate(items):
        key = _identity(file, segment is not None, index)
        groups.setdefault(key, []).append((segment.offset if segment else 0, index))
    return [[index for _, index in sorted(group)] for group in groups.values()]
