"""What segments and tar shards cost, as ratios from one run:  python bench/corpora.py [PATH_OF_MELSTREAM]"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SPEECH = ROOT / "samples" / "speech.flac"
PROGRAM = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build" / "melstream").resolve()
ROUNDS = 5
SEGMENTS, SEGMENT_SECONDS = 200, 3
SHARDS, CLIPS_IN_SHARD = 16, 50


def best_seconds(folder: Path, *commands: list[str]) -> list[float]:
    """The commands take turns, so that a slow moment of the machine meets them all."""
    best = [float("inf")] * len(commands)
    for _ in range(ROUNDS):
        for index, words in enumerate(commands):
            began = time.perf_counter()
            subprocess.run(
                [PROGRAM, "extract", "--quiet", "--preset=whisper", *words, "-o", "out"], cwd=folder, check=True
            )
            best[index] = min(best[index], time.perf_counter() - began)
            shutil.rmtree(folder / "out")
    return best


def compare_segments(folder: Path, name: str) -> None:
    loop = ["-stream_loop", "-1", "-i", str(SPEECH), "-t", str(SEGMENTS * SEGMENT_SECONDS), "-ar", "22050"]
    subprocess.run(["ffmpeg", "-v", "error", *loop, name], cwd=folder, check=True)
    rows = [{"path": name, "offset": index * SEGMENT_SECONDS, "duration": SEGMENT_SECONDS} for index in range(SEGMENTS)]
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    whole, cut = best_seconds(folder, [name], ["--manifest=rows.jsonl"])
    print(f"{SEGMENTS} segments of {name}: {cut / whole:.2f} times the whole file's {whole:.2f} s")


def compare_shards(folder: Path) -> None:
    (folder / "clips").mkdir()
    shards = [f"{index}.tar" for index in range(SHARDS)]
    for shard in shards:
        with tarfile.open(folder / shard, "w") as archive:
            for index in range(CLIPS_IN_SHARD):
                clip = Path(shutil.copyfile(SPEECH, folder / "clips" / f"{Path(shard).stem}-{index}.flac"))
                archive.add(clip, clip.name)
    for jobs in ("--jobs=1", "--jobs=2"):
        loose, packed = best_seconds(folder, [jobs, "clips"], [jobs, *shards])
        print(f"{SHARDS} shards, {jobs}: {loose / packed:.2f} times the speed of a folder, {loose:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for recording in ("talk.mp3", "talk.m4a"):
            compare_segments(Path(temporary), recording)
        compare_shards(Path(temporary))
