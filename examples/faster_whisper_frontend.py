"""Transcribes a recording with faster-whisper, from melstream's features.

faster-whisper holds the whole waveform and its STFT, which take gigabytes for an hour. melstream reads the file a
block at a time, so only the features are held.

pip install . faster-whisper
python examples/faster_whisper_frontend.py samples/speech.flac
"""

import argparse
import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import melstream
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.transcribe import Segment, TranscriptionInfo


class ReadyFeatures(FeatureExtractor):
    """Takes the place of faster-whisper's extractor, and returns features that were computed beforehand."""

    def __init__(self, features: np.ndarray, **settings: int) -> None:
        super().__init__(**settings)
        self.features = features

    def __call__(self, waveform: np.ndarray, padding: int = 160, chunk_length: int | None = None) -> np.ndarray:
        # The base class notes chunk_length in this call, for the decoder to read later. One frame is enough for that.
        super().__call__(np.zeros(self.n_fft, np.float32), padding, chunk_length)
        return self.features


def features_for(model: WhisperModel, file: str | Path | BinaryIO) -> np.ndarray:
    """The (bands, frames) features of a whole file. faster-whisper differs from Whisper in adding 160 zeros."""
    bands = len(model.feature_extractor.mel_filters)
    return melstream.Extractor("whisper", n_mels=bands, extend_after=160).from_file(file)


def transcribe(
    model: WhisperModel, file: str | Path | BinaryIO, **options: Any
) -> tuple[Iterable[Segment], TranscriptionInfo]:
    """Does what model.transcribe(file, **options) does, apart from what needs the waveform."""
    if not isinstance(model, WhisperModel):
        raise TypeError("pass a WhisperModel; BatchedInferencePipeline cuts up the waveform, which is not kept")
    if options.get("vad_filter"):
        raise ValueError("vad_filter needs the waveform, which is not kept; pass clip_timestamps instead")
    features = features_for(model, file)

    # The copy shares the weights, and leaves the caller's model as it was.
    model = copy.copy(model)
    model.feature_extractor = ReadyFeatures(features, **model.feat_kwargs)

    # faster-whisper now reads only the waveform's length, so it gets a silent one that takes no memory.
    samples = (features.shape[1] - 1) * model.feature_extractor.hop_length
    segments, info = model.transcribe(np.broadcast_to(np.float32(0), samples), **options)
    return segments, info


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("audio", help="a recording of any length")
    parser.add_argument("--model", default="tiny", help="a size, a name on the hub or a folder, as WhisperModel takes")
    args = parser.parse_args()

    segments, _ = transcribe(WhisperModel(args.model), args.audio)
    for segment in segments:
        print(f"{segment.start:8.2f} {segment.end:8.2f} {segment.text}", flush=True)


if __name__ == "__main__":
    main()
