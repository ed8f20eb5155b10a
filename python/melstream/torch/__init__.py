"""For PyTorch: any preset as a module, stand-ins for torchaudio, and batches for training."""

from . import kaldi
from ._collate import Collate, CollatedAudioBatch, CollatedBatch
from ._frontend import Frontend
from ._inverse import GriffinLim, InverseSpectrogram
from ._load import load
from ._loader import Loader, LoaderBatch
from ._masks import FrequencyMasking, SpecAugment, TimeMasking
from ._resample import Resample
from ._sampler import LengthSampler
from ._spectra import AmplitudeToDB, ComputeDeltas, InverseMelScale, MelScale
from ._transforms import MFCC, MelSpectrogram, Spectrogram

__all__ = [
    "MFCC",
    "AmplitudeToDB",
    "Collate",
    "CollatedAudioBatch",
    "CollatedBatch",
    "ComputeDeltas",
    "FrequencyMasking",
    "Frontend",
    "GriffinLim",
    "InverseMelScale",
    "InverseSpectrogram",
    "LengthSampler",
    "Loader",
    "LoaderBatch",
    "MelScale",
    "MelSpectrogram",
    "Resample",
    "SpecAugment",
    "Spectrogram",
    "TimeMasking",
    "kaldi",
    "load",
]
