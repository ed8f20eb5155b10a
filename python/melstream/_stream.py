"""Live audio, a chunk at a time."""

from . import _native
from ._arrays import INT16, Array
from ._engine import Engine
from ._intake import Chunk, Intake
from ._warnings import warn_of_cut_stream, warn_of_flags, warn_of_part_of_sample


class Stream:
    """One live clip, made by Extractor.stream.

    The frames of every push and of finish, joined, are those of the whole clip, bit for bit. A stream serves one
    thread at a time, and can be dropped unfinished.
    """

    def __init__(self, engine: Engine, rate: int, intake: Intake, seed: int | None) -> None:
        self._engine = engine
        self._rate = rate
        self._intake = intake
        self._seed = seed
        self._samples = 0
        self._frames = 0
        self._int16 = False
        self._warned = 0  # the library's WARN_ bits
        self._native: _native.Stream | None = self._start()

    def push(self, samples: Chunk) -> Array:
        """Takes (samples,), or (samples, channels) as sound cards deliver it, and returns the frames that it completes.

        A stream that was made with `raw` takes bytes instead, which may be split anywhere.
        A chunk with a NaN or an infinity is refused whole, and the stream goes on as if it had never come.
        """
        stream = self._unfinished()
        values = self._intake(samples)
        if len(values) == 0:
            return self._empty(0)
        if self._samples == 0 and self._int16 != (values.dtype == INT16):
            self._int16 = not self._int16
            stream = self._native = self._start()
        count = len(values) // self._intake.channels
        out = self._room(self._samples + count)
        frames, _, flags = stream.push(values, out)
        self._samples += count
        self._frames += frames
        if flags & ~self._warned & _native.WARN_CUT:
            self._warned = _native.WARN_CUT
            warn_of_cut_stream()
        return self._engine.head(out, frames).copy()

    def finish(self) -> Array:
        """Ends the clip, and returns its remaining frames."""
        stream = self._unfinished()
        out = self._room(self._samples)
        frames, _, flags = stream.finish(out)
        self._native = None
        warn_of_flags(flags & ~self._warned)
        if self._intake.waiting:
            warn_of_part_of_sample()
        return self._engine.head(out, frames).copy()

    def _start(self) -> _native.Stream:
        channels, flags = self._intake.channels, self._intake.clip_flags
        return _native.Stream(self._engine.plan, self._rate, channels, self._int16, flags, self._seed)

    def _unfinished(self) -> _native.Stream:
        if self._native is None:
            raise RuntimeError("this stream is finished; Extractor.stream starts another")
        return self._native

    def _room(self, samples: int) -> Array:
        # A stream is never ahead of a clip that ends here. With one frame to spare, the output is never full.
        frames = self._engine.plan.frames(samples, self._rate) - self._frames + 1
        return self._empty(frames)

    def _empty(self, frames: int) -> Array:
        return self._engine.empty(self._engine.channel_axis(self._intake.channels), frames)
