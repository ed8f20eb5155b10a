"""How fast a Loader is, against a bare loop, itself and lhotse:  python bench/loader.py

Each round takes one epoch of each, in turns, and every ratio is taken within a round.
"""

import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np
import recipe

UTTERANCES = 600
ROUNDS = 7
PROCESSOR, CLOCK = range(2)


def seconds_of(work: Callable[[], object]) -> tuple[float, float]:
    began = time.process_time(), time.perf_counter()
    work()
    return time.process_time() - began[PROCESSOR], time.perf_counter() - began[CLOCK]


def main(folder: Path) -> None:
    rows, extractor = recipe.write_audio(folder, UTTERANCES, 2, 17), recipe.extractor()
    recipe.write_manifest(folder, rows, len(rows))
    recipe.write_cuts(folder)
    loaders = {
        "plain": recipe.our_loader(folder, 1, augmented=False),
        "recipe": recipe.our_loader(folder, 1),
        "two threads": recipe.our_loader(folder, 2),
        "lhotse": recipe.lhotse_loader(folder, 0),
    }
    works = {"bare": lambda: deque((extractor.from_file(row["audio_filepath"]) for row in rows), 0)}
    works |= {name: lambda loader=loader: deque(loader, 0) for name, loader in loaders.items()}
    rounds = [{name: seconds_of(work) for name, work in works.items()} for _ in range(1 + ROUNDS)][1:]
    times = {name: np.array([each[name] for each in rounds]) for name in works}
    for name, seconds in times.items():
        speed = sum(row["duration"] for row in rows) / np.median(seconds[:, PROCESSOR])
        print(f"{name}: {speed:.0f} s of audio in a second of processor time")
    for ours, theirs, measure in (
        ("plain", "bare", PROCESSOR),
        ("recipe", "plain", PROCESSOR),
        ("recipe", "lhotse", PROCESSOR),
        ("two threads", "recipe", CLOCK),
    ):
        low, ratio, high = np.quantile(times[theirs][:, measure] / times[ours][:, measure], [0, 0.5, 1])
        print(f"{ours} against {theirs}: {ratio:.2f} times the speed ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
