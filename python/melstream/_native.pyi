"""The C extension. Arguments are positional. A sample rate of 0 is the plan's own."""

from collections.abc import Callable
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Outcome: TypeAlias = tuple[int, int, int]  # frames written, real frames, WARN_ bits

# FROM_, the path or name, the buffer or reader, whether a reader can seek, then RAW_ with its rate and channels
_Where: TypeAlias = tuple[int, bytes, object, bool, int, int, int]

VERSION: str
FROM_PATH: int
FROM_MEMORY: int
FROM_CALLBACKS: int
RAW_S16LE: int
RAW_F32LE: int
WARN_CUT: int
WARN_NO_FRAMES: int

class DecodeError(ValueError): ...
class CapacityError(ValueError): ...

@final
class Plan:
    def __new__(
        cls,
        preset: str,
        options: dict[str, str],
        tables: dict[str, NDArray[Any]],
        device: str,
        max_device_bytes: int,
        /,
    ) -> Plan: ...
    def describe(self) -> tuple[int, int, int, int, int, int, int, int, int]:
        """Rate, bins, window, hop, empty filters, complex?, frames last?, all channels?, the GPU (negative: none)."""

    def memory(self) -> tuple[int, int]:
        """One thread's bytes on the host and on the GPU."""

    def json(self, preset: str, /) -> bytes: ...
    def window(self, out: NDArray[Any], /) -> None: ...
    def filterbank(self, out: NDArray[Any], /) -> None: ...
    def wait(self) -> None: ...
    def frames(self, samples: int, sample_rate: int, /) -> int: ...
    def latency(self, sample_rate: int, /) -> int: ...
    def option(self, name: str, /) -> str: ...
    def transform(
        self, samples: NDArray[Any], out: NDArray[Any], sample_rate: int, channels: int, seed: int | None, cut: bool, /
    ) -> _Outcome:
        """The last axis of `samples` interleaves `channels`. With 0 it is mono, and `out` has no channel axis."""

    def transform_device(
        self, items: list[tuple[int, ...]], stream: int, seed: int | None, cut: bool, resample: bool, /
    ) -> list[_Outcome]:
        """An item is (address, count, int16?, rate, channels), then its output's (address, capacity, 3 strides)."""

    def transform_source(
        self,
        source: Source,
        out: NDArray[Any],
        drain: Callable[[int], object] | None,
        first_frame: int,
        frame_count: int,
        seed: int | None,
        cut: bool,
        /,
    ) -> _Outcome: ...

@final
class Source:
    def __new__(
        cls,
        where: _Where,
        keep_damaged: bool,
        use_ffmpeg: bool,
        temp_dir: bytes,
        mono: bool,
        sample_rate: int,
        resampler: int,
        stop: Callable[[], object] | None,
        track: int,
        /,
    ) -> Source:
        """`stop` is called now and then, and raises to cancel. A `track` of -1 is the file's default."""

    def __enter__(self) -> Source: ...
    def __exit__(self, *exception: object) -> None: ...
    def cut(self, speed: float, overlap: float, chunk: float, chunk_step: float, /) -> None:
        """From now on the source stands for the clip that `take` or `next_chunk` gave last."""

    def take(self, offset: float, duration: float, /) -> None: ...
    def next_chunk(self) -> float | None: ...
    def codec(self) -> str: ...
    def damage(self) -> str | None: ...
    def doubt(self) -> str | None: ...
    def tracks(self) -> tuple[int, list[tuple[int, int, str, str, bool]]]: ...
    def describe(self) -> tuple[int, int, int]:
        """Rate, channels, and the length that the header claims, or -1."""

    def read(self, out: NDArray[Any], /) -> int: ...
    def select(self, start: int, length: int, /) -> None: ...

@final
class Stream:
    def __new__(cls, plan: Plan, sample_rate: int, channels: int, int16: bool, seed: int | None, /) -> Stream: ...
    def push(self, samples: NDArray[Any], out: NDArray[Any], /) -> _Outcome: ...
    def finish(self, out: NDArray[Any], /) -> _Outcome: ...

def load_settings(path: bytes, given: dict[str, Any], /) -> tuple[str, dict[str, str], bytes, bytes, bytes]:
    """The preset, the options, and the float32 values of the window, the filterbank and the stats."""

def seconds_to_samples(seconds: float, sample_rate: int, /) -> int: ...

@final
class Inverse:
    def __new__(cls, plan: Plan, /) -> Inverse: ...
    def length(self, frames: int, /) -> int: ...
    def transform(self, bins: NDArray[Any], out: NDArray[Any], /) -> int: ...
    def push(self, bins: NDArray[Any], out: NDArray[Any], /) -> int: ...
    def finish(self, length: int, out: NDArray[Any], /) -> int: ...

def encode(
    samples: NDArray[Any], sample_rate: int, container: int, store: int, bits: int, effort: int, /
) -> bytearray: ...
def option_at(index: int, /) -> tuple[str, str, str, str | None, int] | None: ...
def preset_at(index: int, /) -> tuple[str, str] | None: ...
def read_table(path: bytes, out: NDArray[Any] | None, /) -> tuple[int, int]: ...
def resample(
    resampler: int, source_rate: int, target_rate: int, samples: NDArray[Any], out: NDArray[Any], /
) -> None: ...
def resampled_length(resampler: int, source_rate: int, target_rate: int, count: int, /) -> int: ...
def resampler_named(name: str, /) -> int: ...
