"""The arguments that say how files are read."""

import os
from typing import Literal, NamedTuple, TypeAlias

OnDamage: TypeAlias = Literal["error", "keep"]
Folder: TypeAlias = str | os.PathLike[str]


class Decoder(NamedTuple):
    """Fields of the library's mels_source_spec, in the order in which the extension takes them."""

    keep_damaged: bool = False
    no_ffmpeg: bool = False
    temp_dir: bytes = b""
    max_seconds: float = 0
    # What the signal becomes where there is no extractor.
    mono: bool = False
    sample_rate: int = 0
    resampler: int = 0

    @classmethod
    def of(
        cls,
        on_damage: OnDamage,
        use_ffmpeg: bool,
        temp_dir: Folder | None,
        max_seconds: float | None,
        signal: tuple[bool, int, int] = (False, 0, 0),
    ) -> "Decoder":
        if on_damage not in ("error", "keep"):
            raise ValueError(f"on_damage is {on_damage!r}, but must be 'error' or 'keep'")
        if max_seconds is not None and not max_seconds > 0:
            raise ValueError(f"max_seconds is {max_seconds}, but must be more than 0, or None for no limit")
        folder = b"" if temp_dir is None else os.fsencode(temp_dir)
        return cls(on_damage == "keep", not use_ffmpeg, folder, max_seconds or 0, *signal)
