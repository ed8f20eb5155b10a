"""Times transformers' feature extractors against the same objects wrapped by melstream, on one thread.

python bench/models.py [CLASS...]
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy and torch start theirs

import sys
import warnings
from pathlib import Path

import melstream
import melstream.transformers
import numpy as np
import transformers
from timing import Row, compare

SPEECH = Path(__file__).resolve().parent.parent / "samples" / "speech.flac"
CLASSES = """Whisper Qwen3ASR VoxtralRealtime AST SeamlessM4T Speech2Text Parakeet Phi4Multimodal Gemma3nAudio
    GraniteSpeech Clap"""


def row(name: str, clips: int, seconds: int) -> Row:
    """The whole default call, with its padding and masks."""
    stock = getattr(transformers, f"{name}FeatureExtractor")(**({"truncation": "rand_trunc"} if name == "Clap" else {}))
    wrapped = melstream.transformers.wrap(stock)
    rate, key = stock.sampling_rate, stock.model_input_names[0]
    noise = np.random.default_rng(0).normal(0, 1e-3, (clips, seconds * rate))
    batch = list((np.resize(melstream.load(SPEECH, rate)[0], noise.shape) + noise).astype(np.float32))
    arguments = {} if name == "GraniteSpeech" else {"sampling_rate": rate}
    peer = {f"`{name}`": lambda: stock(batch, **arguments)[key]}
    return compare(f"{clips} × {seconds} s", lambda: wrapped(batch, **arguments)[key], peer, tolerance=2e-2)


def main() -> None:
    warnings.filterwarnings("ignore", "At least one mel filter")
    print(f"melstream {melstream.__version__}, transformers {transformers.__version__}\n{Row.HEADER}")
    for name in sys.argv[1:] or CLASSES.split():
        for clips, seconds in ((1, 10), (1, 30), (16, 10)) if name == "Whisper" else ((1, 10),):
            print(row(name, clips, seconds), flush=True)


if __name__ == "__main__":
    main()
