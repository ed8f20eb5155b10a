"""Transcribes a clip with Whisper twice, from melstream's features and from the model's own, and compares the tokens.

pip install . torch transformers
python examples/whisper_tokens.py samples/speech.flac
"""

import argparse
import sys

import melstream
import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audio", help="English speech; the first 30 seconds are used")
    parser.add_argument("--model", default="openai/whisper-tiny", help="a name on huggingface.co, or a folder")
    args = parser.parse_args()

    processor = WhisperProcessor.from_pretrained(args.model)
    model = WhisperForConditionalGeneration.from_pretrained(args.model)

    ours = melstream.Extractor.from_pretrained(args.model).from_file(args.audio)

    # The model's extractor neither decodes nor resamples.
    samples, rate = melstream.load(args.audio)
    samples = melstream.resample(samples, rate, 16000, resampler="ffmpeg")
    theirs = processor(samples, sampling_rate=16000).input_features[0]

    our_tokens, their_tokens = (
        model.generate(torch.from_numpy(features)[None], language="en", task="transcribe")[0].tolist()
        for features in (ours, theirs)
    )
    print("melstream:   ", processor.decode(our_tokens, skip_special_tokens=True).strip())
    print("transformers:", processor.decode(their_tokens, skip_special_tokens=True).strip())
    print(f"features differ by at most {np.abs(ours - theirs).max():.1e}")
    print(f"the same {len(our_tokens)} tokens" if our_tokens == their_tokens else "the tokens differ")
    return int(our_tokens != their_tokens)


if __name__ == "__main__":
    sys.exit(main())
