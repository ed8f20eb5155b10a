"""The memory of a whole loader over three epochs of a million short utterances.

    python bench/loader_memory.py                          the soak: it fails unless memory is small and flat
    python bench/loader_memory.py --chart docs/loader.png  also beside lhotse and a DataLoader over a list

Each loader runs in a fresh process, with two threads or two workers. Its memory is the sum of the proportional set
sizes of that process and its workers, so a page that they share counts once.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import recipe

EPOCHS = 3
MOST_MIB, MOST_GROWTH_MIB = 300, 8
NAMES = {"melstream": "melstream.Loader", "list": "DataLoader over a list, with Collate", "lhotse": "lhotse"}


def total_mib() -> float:
    children = [child for path in Path("/proc/self/task").glob("*/children") for child in path.read_text().split()]
    total = 0
    for process in [os.getpid(), *children]:
        with suppress(OSError):  # A worker may just have ended.
            lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return total / 1024


def list_loader(folder: Path) -> Iterable[Any]:
    from melstream.torch import Collate
    from torch.utils.data import DataLoader

    rows = [{"audio": row["audio_filepath"], "id": row["id"], "text": row["text"]} for row in recipe.read_rows(folder)]
    collate = Collate(recipe.extractor())
    return DataLoader(rows, batch_size=200, shuffle=True, collate_fn=collate, num_workers=2, persistent_workers=True)


def row_counts(kind: str, folder: Path) -> Iterator[int]:
    if kind == "lhotse":
        loader = recipe.lhotse_loader(folder, 2)
        return (len(batch["inputs"]) for _ in range(EPOCHS) for batch in loader)
    loader = recipe.our_loader(folder, 2) if kind == "melstream" else list_loader(folder)
    return (len(batch.features) for _ in range(EPOCHS) for batch in loader)


def sample(kind: str, folder: Path, rows: int, most_seconds: float) -> None:
    """Prints pairs of epochs done and MiB."""
    samples, done, deadline = [], 0, time.monotonic() + most_seconds
    for step, count in enumerate(row_counts(kind, folder)):
        done += count
        if step % 10 == 0:
            samples.append((done / rows, total_mib()))
            if time.monotonic() > deadline:
                break
    print(json.dumps(samples))


def run(kind: str, folder: Path, rows: int, most_seconds: float) -> list[tuple[float, float]]:
    code = f"import loader_memory as m; m.sample({kind!r}, m.Path({str(folder)!r}), {rows}, {most_seconds})"
    samples: list[tuple[float, float]] = json.loads(
        subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent)
    )
    print(f"{NAMES[kind]}: at most {max(mib for _, mib in samples):.0f} MiB in {samples[-1][0]:.2f} epochs", flush=True)
    return samples


def draw(samples: dict[str, list[tuple[float, float]]], picture: str) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(8, 3.4), layout="constrained")
    for kind, pairs in samples.items():
        stopped = " (stopped early)" if pairs[-1][0] < EPOCHS - 0.1 else ""
        axes.plot(*zip(*pairs, strict=True), label=NAMES[kind] + stopped, linewidth=1)
    axes.set(xlabel="epochs", ylabel="memory of all processes (MiB)", xlim=(0, EPOCHS), ylim=0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture, dpi=100)


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--chart", metavar="PICTURE")
    parser.add_argument("--peer-minutes", type=float, default=10, help="after which each of the others is stopped")
    arguments = parser.parse_args()
    recipe.write_manifest(folder, recipe.write_audio(folder, 500, 0.3, 1), arguments.rows)
    samples = {"melstream": run("melstream", folder, arguments.rows, 1e9)}
    most = max(mib for _, mib in samples["melstream"])
    growth = most - max(mib for epochs, mib in samples["melstream"] if epochs <= 1)
    print(f"It grew by {growth:.1f} MiB after the first epoch.", flush=True)
    if arguments.chart:
        recipe.write_cuts(folder)
        samples |= {kind: run(kind, folder, arguments.rows, 60 * arguments.peer_minutes) for kind in ("list", "lhotse")}
        draw(samples, arguments.chart)
    if most >= MOST_MIB or growth >= MOST_GROWTH_MIB:
        raise SystemExit(f"it must stay under {MOST_MIB} MiB, and grow by less than {MOST_GROWTH_MIB}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
