"""Making a data set's index: the library finds the rows, and the files' headers give the durations that those lack."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

from . import _native
from ._decoder import Decoder
from ._files import stamp_of
from ._index import ROW, SECONDS, Index, Reading
from ._request import Request, where_file
from ._run import Run
from ._segment import Segment

# In the order of the library's mels_dataset_spec.
_TEXT_FLAGS = (
    *("segments", "root", "path_column", "id_column", "offset_column", "duration_column", "end_column"),
    *("channel_column", "columns", "path_template", "audio_root"),
)
FLAGS = (*_TEXT_FLAGS, "time_unit", "whole_files")
_TIME_UNITS = (None, "seconds", "samples", "ms")
_FLAG = re.compile(
    "--("
    + "|".join(name.replace("_", "-") for name in (*FLAGS, "list", "manifest"))
    + r")\b(?: (onset|offset|path,samples)\b)?"
)

_INPUTS_AT_ONCE = 4096
_HEADERS_AT_ONCE = 128
_MOST_PROBLEMS_KEPT = 1000


def _as_keyword(flag: re.Match[str]) -> str:
    name = flag[1].replace("-", "_")
    if flag[2]:
        return f'{name}="{flag[2]}"'
    return name + ("=True" if name == "whole_files" else "" if "_" in name else "=")


def _in_python(message: str) -> str:
    """The library's messages name the command's flags, and a shell's patterns."""
    return _FLAG.sub(_as_keyword, message).replace("FOLDER/*.tar", 'sorted(glob("FOLDER/*.tar"))')


class Problems:
    """The first of any number of messages."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[str] = []

    def add(self, message: str) -> None:
        self.count += 1
        if self.count <= _MOST_PROBLEMS_KEPT:
            self.first.append(message)

    def __str__(self) -> str:
        return "".join(f"\n  {message}" for message in self.first[:5]) + ("\n  ..." if self.count > 5 else "")


class Collector:
    """Give it the inputs in order, and then flush."""

    def __init__(self, flags: dict[str, Any], decoder: Decoder) -> None:
        if flags["time_unit"] not in _TIME_UNITS:
            raise ValueError(f"time_unit is {flags['time_unit']!r}, but must be 'seconds', 'samples' or 'ms'")
        texts = (None if flags[name] is None else os.fsencode(flags[name]) for name in _TEXT_FLAGS)
        self._flags = (*texts, _TIME_UNITS.index(flags["time_unit"]), flags["whole_files"])
        self._decoder = decoder
        self._waiting: list[tuple[bytes, int, float, float]] = []
        self._reading: Reading | None = None
        self._numbers: dict[Reading, int] = {}
        self.index = Index()
        self.bad_rows = Problems()
        self.warnings: list[str] = []

    def add(self, path: str, kind: int, reading: Reading, offset: float = 0, duration: float = 0) -> None:
        if reading != self._reading or (len(self._waiting) >= _INPUTS_AT_ONCE and kind != _native.INPUT_LIST):
            self.flush()
        self._reading = reading
        self._waiting.append((os.fsencode(path), kind, offset, duration))

    def flush(self) -> None:
        if self._reading is None or not self._waiting:
            return
        index, reading, inputs, self._waiting = self.index, self._reading, tuple(self._waiting), []
        if self._numbers.setdefault(reading, len(index.readings)) == len(index.readings):
            index.readings.append(reading)
        # Only the lists go with the segments.
        flags = self._flags if inputs[0][1] == _native.INPUT_LIST else (None, *self._flags[1:])
        where, before = where_file(b"", Segment("", **reading.options()), None), len(index)
        arrays = index.arrays["rows"], index.arrays["text"], index.arrays["contexts"]
        try:
            doubt = _native.read_dataset(
                inputs, flags, where, self._decoder, self._numbers[reading], *arrays, self._report
            )
        except ValueError as error:
            raise ValueError("\n  ".join([_in_python(str(error)), *self.warnings])) from None
        if doubt.endswith("it holds no audio"):
            self.warnings.append(doubt)
        given = np.frombuffer(index.arrays["rows"], ROW)["duration"][before:] / reading.speed
        index.arrays["seconds"] += np.where(given > 0, given, np.nan).astype(SECONDS).data

    def _report(self, kind: str, text: str) -> None:
        if kind == "shard":
            self.index.shards[os.path.join(os.getcwd(), text)] = stamp_of(text)
        elif kind == "problem":
            self.bad_rows.add(_in_python(text))
        else:
            self.warnings.append(_in_python(text))


def _show_progress(done: int, total: int) -> None:
    bar = "#" * (30 * done // total)
    line = f"[{bar:.<30}] {done}/{total} durations"
    print("\r" + (line if done < total else " " * len(line) + "\r"), end="", file=sys.stderr, flush=True)


def measure(
    index: Index, item_at: Callable[[int], Segment], decoder: Decoder, jobs: int | None, quiet: bool
) -> list[tuple[int, Exception]]:
    """Fills in the durations that are missing. Returns the first rows that still lack one, with their errors."""
    seconds = index.seconds()
    missing = np.flatnonzero(np.isnan(seconds))

    def read_headers(numbers: Sequence[int]) -> list[tuple[int, Exception]]:
        items = list(map(item_at, numbers))
        with Run(None, decoder, [Request(item, flags=_native.REQUEST_LENGTH_ONLY) for item in items], True) as run:
            outcomes = run.work()
        for number, item, outcome in zip(numbers, items, outcomes, strict=True):
            seconds[number] = np.nan if outcome.error else outcome.seconds / item.speed
        return [(number, outcome.error) for number, outcome in zip(numbers, outcomes, strict=True) if outcome.error]

    failures: list[tuple[int, Exception]] = []
    starts = range(0, len(missing), _HEADERS_AT_ONCE)
    shows_progress = not quiet and len(starts) > 1 and sys.stderr is not None and sys.stderr.isatty()
    with ExitStack() as stack:
        threads = ThreadPoolExecutor(jobs, "melstream")
        stack.callback(threads.shutdown, cancel_futures=True)
        chunks = threads.map(lambda start: read_headers(missing[start : start + _HEADERS_AT_ONCE].tolist()), starts)
        for start, failed in zip(starts, chunks, strict=True):
            failures += failed[: _MOST_PROBLEMS_KEPT - len(failures)]
            if shows_progress:
                _show_progress(min(start + _HEADERS_AT_ONCE, len(missing)), len(missing))
    return failures
