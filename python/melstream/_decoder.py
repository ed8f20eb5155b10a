"""Opening audio files."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from . import _native

AudioFile: TypeAlias = str | os.PathLike[str] | os.PathLike[bytes] | bytes | bytearray | memoryview
OnDamage: TypeAlias = Literal["error", "keep"]
Folder: TypeAlias = str | os.PathLike[str]

CONTENT_TYPES = (bytes, bytearray, memoryview)
FILE_TYPES = (str, *CONTENT_TYPES, os.PathLike)

# Any header is believed up to this much memory.
_TRUSTED_BYTES = 16 << 20

# Opus at its lowest bit rate packs 64 samples into a byte.
_MOST_SAMPLES_PER_BYTE = 128


class Decoder(NamedTuple):
    """How files are read."""

    keep_damaged: bool
    use_ffmpeg: bool
    temp_dir: bytes

    @classmethod
    def of(cls, on_damage: OnDamage, use_ffmpeg: bool, temp_dir: Folder | None) -> "Decoder":
        if on_damage not in ("error", "keep"):
            raise ValueError(f"on_damage is {on_damage!r}, but must be 'error' or 'keep'")
        return cls(on_damage == "keep", use_ffmpeg, b"" if temp_dir is None else os.fsencode(temp_dir))

    def open(
        self,
        file: AudioFile,
        mono: bool = False,
        sample_rate: int = 0,
        resampler: int = 0,
        stop: Callable[[], object] | None = None,
    ) -> _native.Source:
        if isinstance(file, CONTENT_TYPES):
            path, content = b"", file
        elif isinstance(file, str | os.PathLike):
            path, content = os.fsencode(file), None
        else:
            advice = "; pass what its read() returns" if hasattr(file, "read") else ""
            raise TypeError(f"a file is a path or its content as bytes, not {type(file).__name__}{advice}")
        return _native.Source(
            path, content, self.keep_damaged, self.use_ffmpeg, self.temp_dir, mono, sample_rate, resampler, stop
        )


def can_reopen(file: AudioFile) -> bool:
    """False for a named pipe or a device, which can be read only once."""
    return isinstance(file, CONTENT_TYPES) or os.path.isfile(file)


def is_trusted(file: AudioFile, samples: int, result_bytes: int) -> bool:
    """Whether a result may be allocated on the word of a header: it is small, or the file's size bears it out."""
    if result_bytes <= _TRUSTED_BYTES:
        return True
    size = memoryview(file).nbytes if isinstance(file, CONTENT_TYPES) else os.path.getsize(file)
    return samples <= size * _MOST_SAMPLES_PER_BYTE
