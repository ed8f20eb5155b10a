"""Prints each preset's error against its original, as a Markdown table.

report.py            on the stored cases; needs NumPy alone
report.py AUDIO...   on your own recordings; needs the original tools (see originals.py)
"""

import sys
import tempfile
from pathlib import Path

import cases
import numpy as np


def worst(pairs: list[tuple[float, float]]) -> str:
    return " / ".join(f"{error:.0e}".replace("e-0", "e-") for error in np.max(pairs, axis=0))


def stored_row(preset: str, folder: Path) -> list[str]:
    found = {}
    with np.load(cases.STORED) as stored:
        for kind in (kind for name, kind in cases.CASES if name == preset):
            audio = cases.write_wav(folder / "clip.wav", *cases.make_clip(stored["speech"], preset, kind))
            got = cases.kept(cases.extract(audio, folder, preset), preset)
            found[kind] = cases.errors(got, stored[f"{preset}/{kind}"], preset)
    native = [found.pop(kind) for kind in cases.NATIVE]
    return [worst(native), worst([found.pop("whole-ratio")]), worst(list(found.values()))]


def recording_cell(preset: str, audio: Path, folder: Path) -> str:
    import originals  # here, because it imports every tool

    got, want = cases.extract(audio, folder, preset), originals.features(preset, audio)
    return worst([cases.errors(got, want, preset)]) if got.shape == want.shape else f"{got.shape} for {want.shape}"


def main() -> None:
    recordings = [Path(name) for name in sys.argv[1:]]
    columns = [audio.name for audio in recordings] or ["own rate", "from twice the rate", "from other rates"]
    print("| preset | unit |", " | ".join(columns), "|")
    print("|---" * (2 + len(columns)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, preset in cases.PRESETS.items():
            cells = [recording_cell(name, audio, Path(folder)) for audio in recordings]
            print(f"| `{name}` | {preset.unit} |", " | ".join(cells or stored_row(name, Path(folder))), "|")


if __name__ == "__main__":
    main()
