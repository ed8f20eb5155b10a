"""The C extension. Arguments are positional. A sample rate of 0 is the plan's own."""

from collections.abc import Callable
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Outcome: TypeAlias = tuple[int, int, int]  # frames written, real frames, WARN_ bits

# FROM_, the path or name, the buffer or reader or (path, first byte, count), whether that can seek, a raw format
# with its rate and channels, and the track or -1
_Where: TypeAlias = tuple[int, bytes, object, bool, int, int, int, int]

# The length that the header claims or -1, the codec, the chosen track, and all the tracks
_Part: TypeAlias = tuple[int, str, int, list[tuple[int, int, str, str, bool]]]

# As the library's mels_batch_spec
_BatchSpec: TypeAlias = tuple[int, float, float, float, int, bool]

VERSION: str
ARRAY_FEATURES: int
ARRAY_SIGNAL: int
FROM_PATH: int
FROM_MEMORY: int
FROM_CALLBACKS: int
FROM_SAMPLES: int
INPUT_ANY: int
INPUT_AUDIO: int
INPUT_LIST: int
INPUT_MANIFEST: int
REQUEST_CHANNEL: int
REQUEST_INNER_IN_SAMPLES: int
REQUEST_LENGTH_ONLY: int
REQUEST_BLOCKS: int
CLIP_DECODED: int
REQUEST_NO_FEATURES: int
REQUEST_ROUNDED_DURATION: int
REQUEST_SEED: int
REQUEST_SIGNAL: int
REQUEST_STRICT: int
REQUEST_UNROUNDED: int
ROUNDING_SECONDS: float
STEP_CALL: int
STEP_GAIN: int
STEP_MASK_BINS: int
STEP_MASK_FRAMES: int
STEP_NOISE: int
STEP_REVERB: int
WARN_CUT: int
WARN_NO_FRAMES: int
WARN_SHORT: int

class DecodeError(ValueError): ...
class TooLong(DecodeError): ...
class Cancelled(Exception): ...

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
        self, samples: NDArray[Any], out: NDArray[Any], sample_rate: int, seed: int | None, /
    ) -> _Outcome: ...
    def transform_device(
        self, items: list[tuple[int, ...]], stream: int, seed: int | None, cut: bool, resample: bool, /
    ) -> list[_Outcome]:
        """An item is (address, count, int16?, rate, channels), then its output's (address, capacity, 3 strides)."""

@final
class Run:
    def __new__(
        cls,
        plan: Plan | None,
        requests: tuple[tuple[Any, ...], ...],
        skip_bad: bool,
        is_cancelled: Callable[[], bool] | None,
        allocate: Callable[[int, int], NDArray[Any]] | None,
        opened: Callable[[_Part], bool] | None,
        /,
    ) -> Run:
        """`allocate` takes the channels and the length, and keeps its array alive. `opened` says whether to stop."""

    def work(self) -> Exception | None:
        """One thread's share. It returns the error that stopped it, which then cancels the other threads."""

    def next_chunk(self) -> Exception | None: ...
    def abandon(self) -> None: ...
    def outcomes(self) -> list[tuple[Any, ...] | None]: ...
    def move(self, index: int, array: int, out: NDArray[Any], /) -> None: ...
    def close(self) -> None: ...

@final
class Rolling:
    def __new__(
        cls, plan: Plan, seconds: float, sample_rate: int, channels: int, flags: int, seed: int | None, /
    ) -> Rolling: ...
    def push(self, samples: NDArray[Any], /) -> None: ...
    def features(self, out: NDArray[Any], /) -> None: ...
    def drop(self, seconds: float, /) -> None: ...
    def describe(self) -> tuple[float, float, int, int, int]:
        """The start, the end, the frames, the real frames and the bytes of memory."""

class Stream:
    def __new__(
        cls, plan: Plan, sample_rate: int, channels: int, int16: bool, flags: int, seed: int | None, /
    ) -> Stream: ...
    def push(self, samples: NDArray[Any], out: NDArray[Any], /) -> _Outcome: ...
    def finish(self, out: NDArray[Any], /) -> _Outcome: ...

def load_settings(path: bytes, given: dict[str, Any], /) -> tuple[str, dict[str, str], bytes, bytes, bytes]:
    """The preset, the options, and the float32 values of the window, the filterbank and the stats."""

def measure_batch(plan: Plan, spec: _BatchSpec, /) -> tuple[int, int]:
    """The bytes of the block and of the scratch."""

def fill_batch(
    run: Run,
    spec: _BatchSpec,
    seconds: NDArray[Any],
    steps: NDArray[Any],
    block: NDArray[Any],
    scratch: NDArray[Any],
    call: Callable[[int, int, bytearray], NDArray[Any]],
    /,
) -> tuple[Exception | None, int, int, tuple[int, int, int]]:
    """The error that stopped it, the frames, the samples, and where the three arrays start in the block."""

def settings_text(path: bytes, /) -> bytes: ...
def trim_heap() -> None: ...
def checksum(content: bytes, /) -> int: ...
def read_dataset(
    inputs: tuple[tuple[bytes, int, float, float], ...],
    flags: tuple[Any, ...],
    where: _Where,
    decoder: tuple[Any, ...],
    reading: int,
    rows: bytearray,
    text: bytearray,
    contexts: bytearray,
    report: Callable[[str, str], None],
    /,
) -> str:
    """Appends to the arrays, and returns the library's doubt. `report` takes "problem", "warning" or "shard"."""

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
