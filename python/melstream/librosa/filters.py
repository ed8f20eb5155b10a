"""librosa.filters.mel."""

import math
import warnings
from numbers import Real

import numpy as np
from numpy.typing import DTypeLike

from .._arrays import Array
from .._filters import mel_corners, triangles
from .._missing import refusal
from ._checks import ParameterError

__all__ = ["mel"]
__getattr__ = refusal(__name__, __all__)


def mel(
    *,
    sr: float,
    n_fft: int,
    n_mels: int = 128,
    fmin: float = 0.0,
    fmax: float | None = None,
    htk: bool = False,
    norm: str | float | None = "slaney",
    dtype: DTypeLike = np.float32,
) -> Array:
    """Mel filters, (n_mels, n_fft // 2 + 1). With "slaney" each has an area of 1, and with a number p a p-norm of 1."""
    if not (norm is None or norm == "slaney" or (isinstance(norm, Real) and (norm >= 0 or norm == -math.inf))):
        raise ParameterError(f"norm={norm!r} must be 'slaney', None or the order of a norm")
    fmax = sr / 2 if fmax is None else fmax
    if not fmin < fmax:
        raise ParameterError(f"fmin={fmin} must be below fmax={fmax}")
    corners = mel_corners(int(n_mels), fmin, fmax, htk)
    weights = triangles(np.fft.rfftfreq(n_fft, 1 / sr), corners, norm == "slaney")
    if not (norm is None or isinstance(norm, str)):
        sizes = np.linalg.norm(weights, norm, 1, keepdims=True)
        weights /= np.where(sizes > 0, sizes, 1)
    if (~weights.any(1) & (corners[:-2] != 0)).any():
        # Programs filter this warning by the way that it starts.
        warnings.warn("Empty filters detected in mel frequency basis: lower n_mels, or raise n_fft", stacklevel=2)
    return weights.astype(dtype)
