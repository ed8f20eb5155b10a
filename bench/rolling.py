"""What a rolling window costs, and how far it is from its stretch of audio:  python bench/rolling.py"""

from pathlib import Path

import melstream
import numpy as np
from timing import race

SPEECH = Path(__file__).resolve().parent.parent / "samples" / "speech.flac"
RATE, SECONDS = 48000, 30
EDGE = 2  # frames at the start, which are left out of the comparison


def row_of(preset: str, samples: np.ndarray) -> str:
    extractor = melstream.Extractor(preset)
    window = extractor.rolling(SECONDS, RATE)
    window.push(samples)
    stretch = samples[-SECONDS * RATE :]
    cost = 1 / race(preset, window.features, {"again": lambda: extractor(stretch, RATE)}).ratio
    worst = 0.0
    while window.end - window.start > 10:
        difference = np.abs(window.features() - extractor(samples[round(window.start * RATE) :], RATE))
        frames_first = difference.T if extractor.settings["layout"] == "bins-frames" else difference
        worst = max(worst, float(frames_first[EDGE:].max()))
        window.drop(0.1)
    return f"| `{preset}` | {worst:.1g} | {cost:.2f} | {window.memory_bytes / 2**20:.1f} MiB |"


def main() -> None:
    samples = np.resize(melstream.load(SPEECH, RATE)[0], 40 * RATE)
    print("| preset | largest difference | time, against computing it again | memory |\n|---|---|---|---|")
    for preset in ("whisper", "whisper-30s", "parakeet", "wespeaker"):
        print(row_of(preset, samples))


if __name__ == "__main__":
    main()
