"""What segments cost in a batch, and how soon `cancel` stops a call:  python bench/segments.py"""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import melstream

SPEECH = Path(__file__).resolve().parent.parent / "samples" / "speech.flac"
SEGMENTS, ROUNDS = 200, 5


def encode(path: Path, seconds: int) -> Path:
    loop = ["-stream_loop", "-1", "-i", str(SPEECH), "-t", str(seconds)]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *loop, str(path)], check=True)
    return path


def seconds_of(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def tiling(path: Path, each: int) -> float:
    """The time of segments that tile the file, over that of the whole file. They take turns."""
    extractor = melstream.Extractor("whisper")
    segments = [melstream.Segment(path, index * each, each) for index in range(SEGMENTS)]
    calls = (lambda: extractor.batch(segments), lambda: extractor.from_file(path))
    cut, whole = zip(*([seconds_of(call) for call in calls] for _ in range(ROUNDS)), strict=True)
    return min(cut) / min(whole)


def delay_of_cancel(path: Path, after: float) -> float:
    event, times = threading.Event(), []
    timer = threading.Timer(after, lambda: (times.append(time.perf_counter()), event.set()))
    timer.start()
    with suppress(melstream.Cancelled):
        while True:
            melstream.Extractor("whisper").from_file(path, cancel=event)
    return time.perf_counter() - times[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("talk.mp3", "talk.m4a", "talk.webm", "talk.opus"):
            for each in (1, 3):
                path = encode(Path(folder, name), SEGMENTS * each)
                print(f"{SEGMENTS} segments of {each} s of {name}: {tiling(path, each):.2f} times the whole file")
            longest = max(delay_of_cancel(path, 0.013 * turn) for turn in range(1, 21))
            print(f"cancel stops {name} within {longest * 1000:.0f} ms, the longest of 20")


if __name__ == "__main__":
    main()
