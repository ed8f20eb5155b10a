"""librosa's everyday functions, with its arguments, defaults, shapes and numbers.

    import melstream.librosa as librosa

float32 samples are transformed by melstream's engine, and float64 samples by NumPy, in double precision. An argument
that cannot be honoured raises ParameterError, which names it.

`window` can be weights, a function, or one of hann, hamming, blackman, blackmanharris, nuttall, flattop, boxcar,
bartlett, triang, cosine, kaiser, gaussian and tukey. `res_type` can be soxr_hq, sinc_best, sinc_medium or sinc_fastest.
`load` takes a path, a file descriptor or an open file, but no SoundFile. Decoding and resampling are always float32.
"""

from .._missing import refusal
from . import core, effects, feature, filters, util
from ._checks import ParameterError
from .core import (
    amplitude_to_db,
    db_to_amplitude,
    db_to_power,
    fft_frequencies,
    get_duration,
    hz_to_mel,
    istft,
    load,
    mel_frequencies,
    mel_to_hz,
    power_to_db,
    resample,
    stft,
    to_mono,
)

__version__ = "0.11.0"  # Programs choose their calls by this, so it names the release of librosa that is followed.

__all__ = [
    "ParameterError",
    "amplitude_to_db",
    "core",
    "db_to_amplitude",
    "db_to_power",
    "effects",
    "feature",
    "fft_frequencies",
    "filters",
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
    "util",
]
__getattr__ = refusal(__name__, __all__)
