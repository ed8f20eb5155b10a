"""librosa.core: the functions that are also at the top of the package."""

from .._missing import refusal
from ._audio import get_duration, load, resample, to_mono
from ._decibels import amplitude_to_db, db_to_amplitude, db_to_power, power_to_db
from ._frequencies import fft_frequencies, hz_to_mel, mel_frequencies, mel_to_hz
from ._spectrum import istft, stft

__all__ = [
    "amplitude_to_db",
    "db_to_amplitude",
    "db_to_power",
    "fft_frequencies",
    "get_duration",
    "hz_to_mel",
    "istft",
    "load",
    "mel_frequencies",
    "mel_to_hz",
    "power_to_db",
    "resample",
    "stft",
    "to_mono",
]
__getattr__ = refusal(__name__, __all__)
