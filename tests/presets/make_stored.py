"""Runs the original tools and writes stored.npz:  make_stored.py [PRESET...]

With names, the other presets' stored outputs stay as they are. See originals.py for what it needs.
"""

import sys
import tempfile
from pathlib import Path

import cases
import numpy as np
import originals
import soundfile
import transformers


def make_speech() -> np.ndarray:
    """A second of the sample over noise at -60 dB, so that no band holds rounding error alone."""
    samples = soundfile.read(cases.ROOT / "samples" / "speech.flac", dtype="int16", start=10000, frames=24000)[0]
    return np.rint(samples + np.random.default_rng(1).normal(0, 32, len(samples))).astype(np.int16)


def expected(preset: str, kind: str, path: Path) -> np.ndarray:
    """The original's features, or a stand-in where it fails or gives noise. docs/presets.md lists these."""
    if (preset, kind) == ("lhotse", "short"):  # it raises an error; Kaldi, which it follows, folds the clip
        options = ["--snip-edges=false", "--num-mel-bins=80", "--high-freq=-400"]
        return originals.kaldi(path, "compute-fbank-feats", 80, options) - np.float32(2 * np.log(32768))
    if (preset, kind) == ("ast", "short"):  # it raises an error; this is its filling
        return transformers.ASTFeatureExtractor().normalize(np.zeros((1024, 128), np.float32))
    features = originals.features(preset, path)
    one_frame = preset.startswith("parakeet") and kind == "short"
    if one_frame or (kind == "silence" and preset in ("parakeet", "parakeet-128", "w2v-bert", "speech2text")):
        return np.zeros_like(features)  # with no variance they give NaN, or their mean's rounding error magnified
    return features


def main() -> None:
    presets = sys.argv[1:] or list(cases.PRESETS)
    stored = dict(np.load(cases.STORED)) if sys.argv[1:] else {"speech": make_speech()}
    with tempfile.TemporaryDirectory() as folder:
        for preset, kind in (case for case in cases.CASES if case[0] in presets):
            path = cases.write_wav(Path(folder, "clip.wav"), *cases.make_clip(stored["speech"], preset, kind))
            features = expected(preset, kind, path)
            stored[f"{preset}/{kind}"] = cases.kept(features, preset)
            stored[f"{preset}/{kind}/shape"] = np.array(features.shape)
    np.savez_compressed(cases.STORED, **stored)
    print(f"{cases.STORED.stat().st_size} bytes; name the tools' versions in docs/presets.md")


if __name__ == "__main__":
    main()
