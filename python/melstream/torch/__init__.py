"""For PyTorch: drop-ins for torchaudio's transforms, and a collate function for DataLoader."""

from ._collate import Collate, CollatedAudioBatch, CollatedBatch
from ._sampler import LengthSampler
from ._transforms import MFCC, MelSpectrogram, Resample, Spectrogram

__all__ = [
    "MFCC",
    "Collate",
    "CollatedAudioBatch",
    "CollatedBatch",
    "LengthSampler",
    "MelSpectrogram",
    "Resample",
    "Spectrogram",
]
