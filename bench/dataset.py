"""What a Dataset costs to open, to hold and to read in workers:  python bench/dataset.py [ROWS...]

The manifests are NeMo's, with a path, a duration and a sentence in each row. Each size runs in a process of its own.
"""

import json
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

import melstream
import numpy as np

SENTENCE = "and the narrative would be tedious to him and painful to myself"
HEADERS = 20_000


def private_bytes() -> int:
    lines = Path("/proc/self/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Private_Dirty"))


def write_manifest(path: Path, count: int) -> int:
    """Returns the bytes of its paths and sentences."""
    text_bytes = 0
    with path.open("w") as file:
        for index in range(count):
            audio, text = f"audio/{index % 2484}/{index:09}.flac", f"{index} {SENTENCE}"
            text_bytes += len(audio) + len(text)
            print(json.dumps({"audio_filepath": audio, "duration": 2 + index % 1300 / 100, "text": text}), file=file)
    return text_bytes


def read_all(data: melstream.Dataset, growth: "Synchronized[int]") -> None:
    for index in range(1000):
        assert data[index].fields
    before = private_bytes()
    for item in data:
        assert item.fields
    growth.value = private_bytes() - before


def growth_in_worker(data: melstream.Dataset, method: str) -> float:
    """In MiB, over one pass."""
    context = multiprocessing.get_context(method)
    growth = context.Value("q", 0)
    worker = context.Process(target=read_all, args=(data, growth))  # type: ignore[attr-defined]
    worker.start()
    worker.join()
    return float(growth.value / 2**20)


def measure(folder: Path, count: int) -> None:
    manifest, index = folder / "rows.jsonl", folder / "rows.index"
    text_bytes = write_manifest(manifest, count)
    before, began = private_bytes(), time.perf_counter()
    data = melstream.Dataset(manifest)
    seconds, held = time.perf_counter() - began, private_bytes() - before
    print(f"{count} rows: open in {seconds:.2f} s, and take {(held - text_bytes) / count:.0f} bytes each", end=" ")
    print(f"beside {text_bytes / count:.0f} of text")
    data.save(index)
    os.sync()  # Pages that are still to be written would count as a worker's own.
    began = time.perf_counter()
    saved = melstream.Dataset(index)
    seconds = time.perf_counter() - began
    print(f"  saved: {index.stat().st_size / count:.0f} bytes each, and open in {1e3 * seconds:.1f} ms")
    for name, each, method in (
        ("forked", data, "fork"),
        ("spawned", data, "spawn"),
        ("spawned, saved", saved, "spawn"),
    ):
        print(f"  a worker ({name}) grows by {growth_in_worker(each, method):.2f} MiB in one pass")


def measure_headers(folder: Path) -> None:
    melstream.save(folder / "0.flac", np.zeros(1600, np.float32), 16000)
    for index in range(1, HEADERS):
        (folder / f"{index}.flac").hardlink_to(folder / "0.flac")
    began = time.perf_counter()
    melstream.Dataset(folder, quiet=True)
    print(f"a folder of {HEADERS} FLAC files: {1e6 * (time.perf_counter() - began) / HEADERS:.0f} µs for each header")


if __name__ == "__main__":
    for rows in map(int, sys.argv[1:] or ["100000", "1000000"]):
        with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor(1) as process:
            process.submit(measure, Path(temporary), rows).result()
    with tempfile.TemporaryDirectory() as temporary:
        measure_headers(Path(temporary))
