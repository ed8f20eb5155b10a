"""Frequencies in Hz and in mel. A number gives a number, and an array gives an array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._filters import to_hz, to_mel


def hz_to_mel(frequencies: ArrayLike, *, htk: bool = False) -> Any:
    """On Slaney's scale, or with `htk` on HTK's."""
    return to_mel(np.asanyarray(frequencies), htk)[()]


def mel_to_hz(mels: ArrayLike, *, htk: bool = False) -> Any:
    """Undoes hz_to_mel."""
    return to_hz(np.asanyarray(mels), htk)[()]


def fft_frequencies(*, sr: float = 22050, n_fft: int = 2048) -> Array:
    """The frequency of each bin of `stft`."""
    return np.fft.rfftfreq(n_fft, 1 / sr)


def mel_frequencies(n_mels: int = 128, *, fmin: float = 0.0, fmax: float = 11025.0, htk: bool = False) -> Array:
    """Frequencies from `fmin` to `fmax` that lie evenly in mel."""
    return to_hz(np.linspace(hz_to_mel(fmin, htk=htk), hz_to_mel(fmax, htk=htk), n_mels), htk)
