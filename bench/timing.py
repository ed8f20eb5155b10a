"""Times melstream and its peers in turns, and takes each ratio within a round of turns."""

import gc
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

ROUNDS = 15
MOST_SECONDS = 8  # for a row, unless its first rounds take longer
TURN_SECONDS = 0.01
STEADY = 0.1  # how far the machine's speed may stray in a round that counts

Call = Callable[[], object]


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float  # seconds a call
    theirs: float
    ratio: float
    spread: float  # half the ratios' interquartile range, over their median
    steady: bool

    HEADER = "| work | against | its time | melstream's | speed ratio |\n|---|---|---|---|---|"

    def __str__(self) -> str:
        theirs, ours = (f"{1e3 * seconds:.3g} ms" for seconds in (self.theirs, self.ours))
        ratio = f"**{self.ratio:.{1 if self.ratio >= 2 else 2}f}** ± {self.spread:.0%}"
        return f"| {self.work} | {self.peer} | {theirs} | {ours} | {ratio}{'' if self.steady else ' (unsteady)'} |"


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores"


def take_turn(call: Call, prepare: Call = lambda: None, seconds: float = TURN_SECONDS) -> float:
    """The mean seconds of as many calls as fill a turn."""
    total, calls = 0.0, 0
    while total < seconds:
        prepare()
        start = time.perf_counter()
        call()
        total += time.perf_counter() - start
        calls += 1
    return total / calls


ANGLES = np.linspace(0, 9, 4096, dtype=np.float32)


def yardstick() -> float:
    """The time of some fixed work, which shows how fast the machine is just now."""
    return take_turn(lambda: np.sin(ANGLES), seconds=0.001)


@cache
def usual_yardstick() -> float:
    return float(np.median([yardstick() for _ in range(1000)]))


def take_round(calls: list[Call], prepare: Call) -> tuple[float, list[float]]:
    """How far the machine strayed from its usual speed, and each call's time."""
    yardsticks, times = [yardstick()], []
    for call in calls:
        times.append(take_turn(call, prepare))
        yardsticks.append(yardstick())
    return abs(float(np.mean(yardsticks)) / usual_yardstick() - 1), times


def race(work: str, ours: Call, peers: dict[str, Call], prepare: Call = lambda: None) -> Row:
    """Against the fastest peer. `prepare` runs before every call, untimed.

    A round in which the machine's speed strays is repeated, so that times compare from row to row. If too few are
    steady, the steadiest count, and the row says so."""
    calls, rounds = [ours, *peers.values()], []
    gc.disable()
    try:
        take_round(calls, prepare)  # to warm up
        deadline = time.monotonic() + MOST_SECONDS
        while sum(strayed <= STEADY for strayed, _ in rounds) < ROUNDS:
            rounds.append(take_round(calls, prepare))
            if len(rounds) >= ROUNDS and time.monotonic() > deadline:
                break
    finally:
        gc.enable()
    strays, times = zip(*sorted(rounds)[:ROUNDS], strict=True)
    own, *others = np.transpose(times)
    peer, theirs = min(zip(peers, others, strict=True), key=lambda pair: np.median(pair[1] / own))
    low, ratio, high = np.quantile(theirs / own, [0.25, 0.5, 0.75])
    return Row(work, peer, np.median(own), np.median(theirs), ratio, (high - low) / 2 / ratio, max(strays) <= STEADY)


def check_agreement(name: str, ours: object, theirs: object, tolerance: float) -> None:
    """Beyond the tolerance, a race would mean nothing."""
    a, b = np.asarray(ours), np.asarray(theirs)
    if a.shape != b.shape:
        raise SystemExit(f"{name} gives the shape {b.shape}, and melstream {a.shape}")
    error = float(np.abs(a - b).max())
    if not error <= tolerance:
        raise SystemExit(f"{name} differs from melstream by {error:.1e}; {tolerance:g} is allowed")


def compare(work: str, ours: Call, peers: dict[str, Call], tolerance: float) -> Row:
    for name, peer in peers.items():
        check_agreement(name, ours(), peer(), tolerance)
    return race(work, ours, peers)
