"""What segments and tar shards cost, as ratios from one run:  python bench/corpora.py [PATH_OF_MELSTREAM]"""

import json
import shutil
import statistics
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
SHARD_COUNTS, CLIPS = (1, 4, 16), 800


def time_rounds(folder: Path, *commands: list[str]) -> list[list[float]]:
    """Each command's seconds in each round. They take turns, so that a slow moment of the machine meets them all."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(ROUNDS):
        for seconds, words in zip(times, commands, strict=True):
            began = time.perf_counter()
            subprocess.run(
                [PROGRAM, "extract", "--quiet", "--preset=whisper", *words, "-o", "out"], cwd=folder, check=True
            )
            seconds.append(time.perf_counter() - began)
            shutil.rmtree(folder / "out")
    return times


def compare_segments(folder: Path, name: str) -> None:
    loop = ["-stream_loop", "-1", "-i", str(SPEECH), "-t", str(SEGMENTS * SEGMENT_SECONDS), "-ar", "22050"]
    subprocess.run(["ffmpeg", "-v", "error", *loop, name], cwd=folder, check=True)
    rows = [{"path": name, "offset": index * SEGMENT_SECONDS, "duration": SEGMENT_SECONDS} for index in range(SEGMENTS)]
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    whole, cut = map(min, time_rounds(folder, [name], ["--manifest=rows.jsonl"]))
    print(f"{SEGMENTS} segments of {name}: {cut / whole:.2f} times the whole file's {whole:.2f} s")


def compare_shards(folder: Path) -> None:
    (folder / "clips").mkdir()
    clips = [Path(shutil.copyfile(SPEECH, folder / "clips" / f"{index}.flac")) for index in range(CLIPS)]
    for count in SHARD_COUNTS:
        shards = [f"{index}-of-{count}.tar" for index in range(count)]
        for index, shard in enumerate(shards):
            with tarfile.open(folder / shard, "w") as archive:
                for clip in clips[index::count]:
                    archive.add(clip, clip.name)
        for jobs in ("--jobs=1", "--jobs=2"):
            loose, packed = time_rounds(folder, [jobs, "clips"], [jobs, *shards])
            ratios = [of_folder / of_shards for of_folder, of_shards in zip(loose, packed, strict=True)]
            print(
                f"{count} shards, {jobs}: {statistics.median(ratios):.2f} times the speed of a folder "
                f"({min(ratios):.2f} to {max(ratios):.2f}), which takes {min(loose):.2f} s"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for recording in ("talk.mp3", "talk.m4a"):
            compare_segments(Path(temporary), recording)
        compare_shards(Path(temporary))
