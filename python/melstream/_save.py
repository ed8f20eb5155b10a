"""Writing WAV and FLAC files, with the names and defaults of torchaudio 2.6."""

import contextlib
import errno
import io
import os
import stat
import sys
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import MAX_INT32, Array, as_array, check_time_is_last, whole
from ._replace import replace_file

Target: TypeAlias = str | bytes | os.PathLike[str] | IO[bytes]

# With the values of MELS_CONTAINER_ and MELS_STORE_ in melstream_encode.h.
_CONTAINERS = {"wav": 0, "flac": 1}
_STORES = {"PCM_S": 0, "PCM_U": 0, "PCM_F": 1, "ULAW": 2, "ALAW": 3}
_USUAL_BITS = {"PCM_S": 32, "PCM_F": 32}
_WRITES = os.O_WRONLY | os.O_RDWR


def save(
    path: Target,
    samples: ArrayLike,
    sample_rate: int,
    *,
    format: str | None = None,
    encoding: str | None = None,
    bits_per_sample: int | None = None,
    compression: int | None = None,
) -> None:
    """Writes (samples,) or (channels, samples) as WAV or FLAC. A failure leaves no partial file.

    By default WAV keeps the samples' own type, and FLAC has 16 bits. Integers are clipped at full scale, and a NaN or
    an infinity raises ValueError.

    These are the encodings of WAV, with their default number of bits first: "PCM_S" has 32, 16 or 24; "PCM_F" has 32 or
    64; "PCM_U", "ULAW" and "ALAW" have 8. With no encoding, 8, 16, 24 or 32 bits give integers, and 64 gives floats.
    WAV holds at most 4 GiB, and FLAC at most eight channels. Other formats are refused.

    The file is made in memory, written beside the path, and then renamed. The exception is a file that is empty, or
    that your program has open for writing, such as a NamedTemporaryFile. That is written in place, and a failed write
    leaves it empty.

    Args:
        path: a path, or a binary file object, which need not be able to seek.
        samples: floats whose full scale is 1, or uint8, int16 or int32 at their type's full scale.
        format: "wav" or "flac"; by default the path's extension.
        encoding: for WAV, "PCM_S", "PCM_U", "PCM_F", "ULAW" or "ALAW".
        bits_per_sample: 8, 16 or 24, and for WAV also 32 or 64.
        compression: FLAC's level, from 0 to 8.
    """
    array = as_array(samples, "samples")
    if array.ndim not in (1, 2):
        raise ValueError(f"samples have the shape {array.shape}, but must be (samples,) or (channels, samples)")
    try:
        check_time_is_last(array.shape)
    except ValueError:
        raise ValueError(
            f"samples have the shape {array.shape}, but time must be the last axis: transpose them"
        ) from None
    write(path, np.atleast_2d(array), sample_rate, format, encoding, bits_per_sample, compression)


def write(
    target: Target,
    channels: Array,
    sample_rate: int,
    format: str | None,
    encoding: str | None,
    bits: int | None,
    compression: float | None,
) -> None:
    """As `save`, for an array that is known to be (channels, samples)."""
    container = _container(target, format)
    samples = _encodable(channels)
    bits = whole("bits_per_sample", bits, 8, 64) if bits else None
    if container == "flac":
        encoding, bits = "PCM_S" if encoding in (None, "FLAC") else encoding, bits or 16
        if encoding != "PCM_S":
            raise ValueError(f"encoding is {encoding!r}, but FLAC holds only 'PCM_S'")
        effort = 0 if compression is None else whole("compression", compression, 0, 8) + 1
    else:
        (encoding, bits), effort = _wav_encoding(channels.dtype, encoding, bits), 0
    rate = whole("sample_rate", sample_rate, 1, MAX_INT32)
    content = _native.encode(samples, rate, _CONTAINERS[container], _STORES[encoding], bits, effort)
    if isinstance(target, str | bytes | os.PathLike):
        _write_path(os.fsdecode(target), content)
    else:
        _write_all(target, content)


def _container(target: Target, format: str | None) -> str:
    is_path = isinstance(target, str | bytes | os.PathLike)
    if not (is_path or hasattr(target, "write")):
        raise TypeError(f"audio is saved to a path or a binary file object, not to {type(target).__name__}")
    if format is None and isinstance(target, str | bytes | os.PathLike):
        format = os.path.splitext(os.fsdecode(target))[1][1:]
    if not format:
        raise ValueError("there is no extension to tell the format by: pass format='wav' or format='flac'")
    if format.lower() not in _CONTAINERS:
        raise ValueError(f"melstream does not write the format {format!r}, only 'wav' and 'flac'")
    return format.lower()


def _encodable(samples: Array) -> Array:
    """float32, float64 or int16, with the same values, and contiguous in either order."""
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    if (kind, size) == ("u", 1):
        samples = (samples.astype(np.int16) - 128) * 256
    elif (kind, size) == ("i", 4):
        samples = samples / 2**31
    elif kind != "f" and (kind, size) != ("i", 2):
        raise ValueError(f"samples are {samples.dtype}, but must be floats, uint8, int16 or int32")
    dtype = np.int16 if samples.dtype.kind == "i" else np.float32 if samples.itemsize <= 4 else np.float64
    return np.require(samples, dtype, ["F" if samples.flags.f_contiguous else "C", "A"])


def _wav_encoding(dtype: np.dtype[np.generic], encoding: str | None, bits: int | None) -> tuple[str, int]:
    if not encoding:
        if bits is None and dtype.kind == "f":
            return "PCM_F", 32 if dtype.itemsize <= 4 else 64
        bits = bits or 8 * dtype.itemsize
        return {8: "PCM_U", 64: "PCM_F"}.get(bits, "PCM_S"), bits
    if encoding not in _STORES:
        raise ValueError(f"encoding is {encoding!r}, but must be one of {', '.join(_STORES)}")
    bits = bits or _USUAL_BITS.get(encoding, 8)
    if encoding == ("PCM_S" if bits == 8 else "PCM_U"):
        raise ValueError(f"WAV has no {bits}-bit {encoding}: its 8-bit integers are PCM_U, and wider ones are PCM_S")
    return encoding, bits


def _write_all(file: IO[bytes], content: bytearray) -> None:
    if not isinstance(file, io.RawIOBase):
        file.write(content)
        if hasattr(file, "flush"):  # Its name may be handed on while it is still open.
            file.flush()
        return
    rest = memoryview(content)
    while rest:  # An unbuffered file may take only a part.
        if not (count := file.write(rest)):
            raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes")
        rest = rest[count:]


def _write_path(path: str, content: bytearray) -> None:
    old = os.stat(path) if os.path.exists(path) else None
    try:
        # A new file under the name would be lost on whoever holds the old one, as with a NamedTemporaryFile or a pipe.
        if old and (not stat.S_ISREG(old.st_mode) or old.st_size == 0 or _is_open_for_writing(old)):
            _overwrite(path, content)
        else:
            replace_file(path, [content])
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _is_open_for_writing(file: os.stat_result) -> bool:
    """In this process, on systems that tell."""
    if sys.platform == "win32" or not os.path.isdir("/dev/fd"):
        return False
    import fcntl

    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):
            if os.path.samestat(file, os.fstat(descriptor)) and fcntl.fcntl(descriptor, fcntl.F_GETFL) & _WRITES:
                return True
    return False


def _overwrite(path: str, content: bytearray) -> None:
    with open(path, "wb", buffering=0) as file:
        try:
            _write_all(file, content)
        except BaseException:
            with contextlib.suppress(OSError):
                file.truncate(0)
            raise
