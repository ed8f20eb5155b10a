"""librosa's everyday functions, with its arguments, defaults, shapes and numbers.

    import melstream.librosa as librosa

float32 samples are transformed by melstream's engine, and float64 samples by NumPy, in double precision. An argument
that cannot be honoured raises ParameterError, which names it.
"""

from . import feature, filters
from ._audio import get_duration, load, resample
from ._checks import ParameterError
from ._decibels import amplitude_to_db, power_to_db
from ._spectrum import istft, stft

__all__ = [
    "ParameterError",
    "amplitude_to_db",
    "feature",
    "filters",
    "get_duration",
    "istft",
    "load",
    "power_to_db",
    "resample",
    "stft",
]
