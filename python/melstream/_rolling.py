"""The features of the latest seconds of live audio."""

from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array
from ._engine import Engine
from ._intake import Chunk, Intake


class RollingWindow:
    """The latest seconds of a live stream, made by Extractor.rolling.

    Its features are those of the audio from `start` to `end` as a whole clip, apart from the first few frames, which
    see the audio before `start` where a clip has padding. Its memory is fixed. It serves one thread at a time.
    """

    def __init__(self, engine: Engine, seconds: float, rate: int, intake: Intake, seed: int | None) -> None:
        self._engine = engine
        self._intake = intake
        self._native = _native.Rolling(engine.plan, seconds, rate, intake.channels, intake.clip_flags, seed)

    def push(self, samples: Chunk) -> None:
        """Takes a chunk as Stream.push does, and forgets the audio that no longer fits.

        A chunk with a NaN or an infinity is refused whole, and the window goes on as if it had never come.
        """
        self._native.push(self._intake(samples))

    def features(self, out: ArrayLike | None = None) -> Array:
        """The features of the window, up to the last sample that was pushed, with the preset's padding.

        `out` can be in any memory order and longer than the features, and the part that was written is returned.
        """
        engine = self._engine
        lead, frames = engine.channel_axis(self._intake.channels), self._native.describe()[2]
        room = engine.empty(lead, frames) if out is None else engine.head(engine.check_out(out, lead, frames), frames)
        self._native.features(room)
        return room

    def drop(self, seconds: float) -> None:
        """Forgets the oldest seconds, rounded to the nearest hop, or all that there are. `start` moves on."""
        self._native.drop(seconds)

    @property
    def start(self) -> float:
        """Where the window begins, in seconds of the stream. It is always a whole number of hops."""
        return self._native.describe()[0]

    @property
    def end(self) -> float:
        """The seconds that have been pushed."""
        return self._native.describe()[1]

    @property
    def length(self) -> int:
        """How many frames of the features are not padding."""
        return self._native.describe()[3]

    @property
    def memory_bytes(self) -> int:
        """All that the window holds, apart from the tables that it shares with its Extractor."""
        return self._native.describe()[4]
