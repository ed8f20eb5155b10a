"""Segment: which part of which file is wanted, and how it is to be read."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, Union

from ._arrays import MAX_INT32, as_rate, whole
from ._files import AudioFile, is_file

RawFormat: TypeAlias = Literal["s16le", "f32le", "mulaw", "alaw"]

# In the order of the library's MELS_RAW_.
RAW_FORMATS = (None, "s16le", "f32le", "mulaw", "alaw")


def check_seconds(name: str, seconds: float) -> float:
    if not (math.isfinite(seconds) and seconds >= 0):
        raise ValueError(f"{name} is {seconds}, but must be a finite number of seconds, from 0")
    return float(seconds)


def check_speed(speed: float) -> float:
    if not 0.1 <= speed <= 10:
        raise ValueError(f"speed is {speed}, but must be from 0.1 to 10")
    return float(speed)


def check_raw(raw: RawFormat | None) -> RawFormat | None:
    if raw not in RAW_FORMATS:
        raise ValueError(f"raw is {raw!r}, but must be one of {', '.join(map(repr, RAW_FORMATS[1:]))}")
    return raw


def check_index(name: str, index: int | None) -> int | None:
    return None if index is None else whole(name, index, 0, MAX_INT32)


@dataclass(frozen=True)
class Segment:
    """A part of a file. It is taken wherever a file is, and gives the same result in each of those places.

    Its bytes are the same alone or in any batch, and are those that the command gives for it. The segments of one file
    in a batch share its opening and, as far as that allows, its decoding. If the call has a speed too, the two
    multiply.

    Its times are a claim about the audio. If the audio ends more than 0.06 s before the segment does, you get what
    there is, and an AudioWarning or a batch's `status.doubt` says how many seconds are missing.

    A pipe gives the same features as a file, but may meet other damage: it must read through all that lies before the
    segment, and cannot look at the file's end first. A late segment of piped Ogg Opus may differ from the file's in its
    last bits. Behind a hole in a piped MP3, the last bits may depend on the other segments. One pipe can serve only one
    track, and segments that overlap by at most 60 s.

    Args:
        file: a path, the content as bytes, a binary file object, or an audio value of `datasets`.
        offset: where the part starts, in seconds.
        duration: how long it is, in seconds; by default it runs to the end. If the audio ends first, that is reported.
        track: one of the file's audio tracks, from 0. The default is the one that ffmpeg takes.
        channel: read this channel alone, from 0, whatever the extractor's option of that name says.
        speed: plays the part from 0.1 to 10 times as fast, and so higher too. The times above are those of the file.
        raw: the format of a file that has no header: "s16le", "f32le", "mulaw" or "alaw". It needs `input_rate`.
        input_rate: the rate of a raw file.
        input_channels: the channels of a raw file; by default one.
    """

    file: Union[AudioFile, "Segment"]
    offset: float = 0
    duration: float | None = None
    _: KW_ONLY
    track: int | None = None
    channel: int | None = None
    speed: float = 1
    raw: RawFormat | None = None
    input_rate: int | None = None
    input_channels: int | None = None

    def __post_init__(self) -> None:
        if not is_audio(self.file):
            raise TypeError(f"a Segment is part of a file, not of {type(self.file).__name__}; slice an array yourself")
        check_seconds("offset", self.offset)
        if self.duration is not None:
            check_seconds("duration", self.duration)
        check_speed(self.speed)
        for name in ("track", "channel", "input_channels"):
            object.__setattr__(self, name, check_index(name, getattr(self, name)))
        object.__setattr__(self, "input_rate", as_rate(self.input_rate, "input_rate") or None)
        if isinstance(self.file, Segment):
            self._lie_within(self.file)
        self._check_raw()

    @property
    def _flags(self) -> int:
        """The library's REQUEST_ bits, for how its times are to be taken."""
        return 0

    def _check_raw(self) -> None:
        check_raw(self.raw)
        if self.raw and self.input_rate is None:
            raise ValueError("raw needs input_rate, since a file without a header does not say its rate")
        if not self.raw and (self.input_rate, self.input_channels) != (None, None):
            raise ValueError("input_rate and input_channels describe a file without a header, so they need raw")
        if self.input_channels == 0:
            raise ValueError("input_channels is 0, but must be at least 1")

    def _lie_within(self, outer: "Segment") -> None:
        """Becomes the same part of the outer segment's file."""
        offset = self.offset if outer.duration is None else min(self.offset, outer.duration)
        lengths = (self.duration, None if outer.duration is None else outer.duration - offset)
        fields = {name: value for name, value in vars(outer).items() if getattr(self, name, False) is None}
        fields.update(file=outer.file, offset=outer.offset + offset, speed=check_speed(outer.speed * self.speed))
        fields.update(duration=min((length for length in lengths if length is not None), default=None))
        vars(self).update(fields)


Audio: TypeAlias = AudioFile | Segment


def is_audio(value: object) -> bool:
    """Tells a file or a Segment from an array of samples."""
    return isinstance(value, Segment) or is_file(value)
