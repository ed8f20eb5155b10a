"""Saves and loads every encoding, with nothing but melstream and NumPy:  python saving.py FOLDER"""

import sys
from pathlib import Path

import melstream
import numpy as np

# The extension, the keywords, soundfile's name for the result, and how far a sample may move.
ENCODINGS = [
    ("wav", {"encoding": "PCM_U", "bits_per_sample": 8}, "PCM_U8", 2**-8),
    *[("wav", {"encoding": "PCM_S", "bits_per_sample": bits}, f"PCM_{bits}", 2**-bits) for bits in (16, 24, 32)],
    ("wav", {"encoding": "PCM_F", "bits_per_sample": 32}, "FLOAT", 0),
    ("wav", {"encoding": "PCM_F", "bits_per_sample": 64}, "DOUBLE", 0),
    ("wav", {"encoding": "ULAW", "bits_per_sample": 8}, "ULAW", 0.021),
    ("wav", {"encoding": "ALAW", "bits_per_sample": 8}, "ALAW", 0.021),
    ("flac", {"bits_per_sample": 8}, "PCM_S8", 2**-8),
    *[("flac", {"bits_per_sample": bits}, f"PCM_{bits}", 2**-bits) for bits in (16, 24)],
]


def check_round_trips(folder):
    samples = np.random.default_rng(0).uniform(-0.99, 0.99, (2, 9001)).astype(np.float32)
    for extension, keywords, subtype, step in ENCODINGS:
        path = Path(folder, f"{subtype}.{extension}")
        melstream.save(path, samples, 22050, **keywords)
        loaded, rate = melstream.load(path, mono=False, use_ffmpeg=False)
        assert rate == 22050
        np.testing.assert_allclose(loaded, samples, rtol=0, atol=step, err_msg=path.name)


if __name__ == "__main__":
    check_round_trips(sys.argv[1])
