"""The steps that a Loader can take with each clip. They only describe it: the work is done in C.

The crop and Speed come first, Masks last, and the others in the order given. A function `(samples, rng) -> samples` is
a step too.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import whole
from ._dataset import Dataset, Source
from ._request import Request
from ._segment import check_speed

__all__ = ["Gain", "Masks", "Noise", "Reverb", "Speed"]

# What is drawn for one step of one item: the library's mels_step, with `audio` as the index of a request.
_STEP = np.dtype(
    [("kind", "i4"), ("audio", "i4"), *((name, "f8") for name in ("amount", "position", "extent", "fill"))]
)

_Range: TypeAlias = float | tuple[float, float]
_Drawn: TypeAlias = NDArray[np.void]


def _range(name: str, given: _Range) -> tuple[float, float]:
    values = np.asarray(given, float)
    low, high = np.broadcast_to(values, 2).tolist() if values.shape in ((), (2,)) else (math.nan, math.nan)
    if not -math.inf < low <= high < math.inf:
        raise ValueError(f"{name} is {given!r}, but must be a number of dB, or a range (low, high)")
    return low, high


def _stripes(name: str, given: tuple[int, int]) -> tuple[int, int]:
    if np.shape(given) != (2,):
        raise ValueError(f"{name} is {given!r}, but must be (count, most): how many stripes, and how wide at most")
    return whole(f"the count of {name}", given[0], 0, 1000), whole(f"the width of {name}", given[1])


class _Step:
    """It takes `_slots` of the library's steps for each item."""

    _slots = 1

    def _draw(self, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
        """Fills in (items, slots) steps that are zeros, and appends the requests of their audio."""

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._settings().items())})"


class _ByChance(_Step):
    def __init__(self, p: float) -> None:
        if not 0 <= p <= 1:
            raise ValueError(
                f"p is {p}, but must be a probability, from 0 to 1; a range of dB is one pair, such as (-6, 6)"
            )
        self.p = float(p)

    def _choose(self, rng: np.random.Generator, steps: _Drawn, kind: int) -> None:
        steps["kind"] = kind * (rng.random(steps.shape) < self.p)


def _readable(source: Source, name: str) -> Dataset:
    data = source if isinstance(source, Dataset) else Dataset(source)
    usable = data.durations > 0
    if not usable.any():
        raise ValueError(f"{name} holds no audio that can be read")
    return data if usable.all() else data.select(usable)


def _draw_audio(data: Dataset, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
    drawn, rows = rng.integers(len(data), size=len(steps)), np.flatnonzero(steps["kind"])
    steps["audio"][rows, 0] = len(requests) + np.arange(len(rows))
    requests += [Request(data[index]) for index in drawn[rows].tolist()]


class Speed(_Step):
    """Plays each clip at one of these speeds, drawn evenly, within the one resampling. 1.1 is shorter and higher."""

    _slots = 0

    def __init__(self, *factors: float) -> None:
        if not 1 <= len(factors) <= 1000 or any(np.ndim(factor) for factor in factors):
            raise ValueError("Speed needs from 1 to 1000 factors, each as an argument, as in Speed(0.9, 1, 1.1)")
        self.factors = tuple(map(check_speed, factors))


class Reverb(_ByChance):
    """Convolves the clip with a drawn impulse response, with probability `p`.

    It keeps as many samples as the clip has, from the response's largest magnitude on, and scales them to the clip's
    mean power. `responses` is anything that makes a Dataset.
    """

    def __init__(self, responses: Source, p: float = 1) -> None:
        self.responses = _readable(responses, "responses")
        super().__init__(p)

    def _draw(self, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
        self._choose(rng, steps, _native.STEP_REVERB)
        _draw_audio(self.responses, rng, steps, requests)


class Noise(_ByChance):
    """Adds a drawn stretch of a drawn noise, repeated if it is short, with probability `p`.

    The ratio of the mean powers is drawn evenly from `snr`, in dB. A silent clip or a silent stretch adds nothing.
    `noises` is anything that makes a Dataset.
    """

    def __init__(self, noises: Source, snr: _Range = (10, 20), p: float = 1) -> None:
        self.noises, self.snr = _readable(noises, "noises"), _range("snr", snr)
        super().__init__(p)

    def _draw(self, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
        self._choose(rng, steps, _native.STEP_NOISE)
        steps["amount"], steps["position"] = rng.uniform(*self.snr, steps.shape), rng.random(steps.shape)
        _draw_audio(self.noises, rng, steps, requests)


class Gain(_ByChance):
    """Scales the clip by a gain that is drawn evenly from `db`, with probability `p`."""

    def __init__(self, db: _Range, p: float = 1) -> None:
        self.db = _range("db", db)
        super().__init__(p)

    def _draw(self, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
        self._choose(rng, steps, _native.STEP_GAIN)
        steps["amount"] = rng.uniform(*self.db, steps.shape)


class Masks(_Step):
    """SpecAugment's stripes, within the clip's real frames, in either layout.

    `time` and `bins` are each (count, most): that many stripes, with widths drawn evenly from 0 to `most`. They are set
    to `fill`, which is a number, or the mean of the clip's real frames.
    """

    def __init__(
        self, time: tuple[int, int] = (0, 0), bins: tuple[int, int] = (0, 0), fill: float | Literal["mean"] = "mean"
    ) -> None:
        if fill != "mean" and (isinstance(fill, str) or math.isnan(fill)):
            raise ValueError(f"fill is {fill!r}, but must be 'mean' or a number")
        self.time, self.bins = _stripes("time", time), _stripes("bins", bins)
        self.fill = fill if fill == "mean" else float(fill)
        self._slots = self.time[0] + self.bins[0]

    def _draw(self, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
        counts, widths = zip(self.time, self.bins, strict=True)
        steps["kind"] = np.repeat([_native.STEP_MASK_FRAMES, _native.STEP_MASK_BINS], counts)
        steps["amount"], steps["fill"] = np.repeat(widths, counts), math.nan if self.fill == "mean" else self.fill
        steps["position"], steps["extent"] = rng.random((2, *steps.shape))


class _Call(_Step):
    """The user's own function."""

    def __init__(self, function: Callable[[Any, np.random.Generator], Any]) -> None:
        self._function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def _draw(self, rng: np.random.Generator, steps: _Drawn, requests: list[Request]) -> None:
        steps["kind"] = _native.STEP_CALL
