"""Opening audio files."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal, NamedTuple, TypeAlias

from . import _native
from ._arrays import INT16, whole
from ._files import AudioFile as AudioFile
from ._files import Origin, Reader, Samples, origin_of

OnDamage: TypeAlias = Literal["error", "keep"]
Folder: TypeAlias = str | os.PathLike[str]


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
        track: int | None = None,
    ) -> AbstractContextManager[_native.Source]:
        origin = origin_of(file)
        chosen = -1 if track is None else whole("track", track, 0, 2**31 - 1)
        how = self.keep_damaged, self.use_ffmpeg, self.temp_dir, mono, sample_rate, resampler, stop, chosen
        if isinstance(origin, Reader):
            return _rewinding(origin, lambda: _native.Source(_where(origin), *how))
        return _native.Source(_where(origin), *how)


def _where(origin: Origin) -> "_native._Where":
    if isinstance(origin, bytes):
        return _native.FROM_PATH, origin, None, False, 0, 0, 0
    if isinstance(origin, Reader):
        return _native.FROM_CALLBACKS, origin.name, origin, origin.size is not None, 0, 0, 0
    if isinstance(origin, Samples):
        values, rate = origin
        raw = _native.RAW_S16LE if values.dtype == INT16 else _native.RAW_F32LE
        return _native.FROM_MEMORY, b"decoded audio", values, True, raw, rate, values.shape[1]
    return _native.FROM_MEMORY, b"", origin, True, 0, 0, 0


@contextmanager
def _rewinding(reader: Reader, open_source: Callable[[], _native.Source]) -> Iterator[_native.Source]:
    with reader.in_use(), open_source() as source:
        yield source
