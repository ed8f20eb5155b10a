"""The tables that torchaudio and librosa hand out: in double precision, also for rates that the engine refuses."""

import numpy as np

from ._arrays import Array

_SLANEY_STEP = np.log(6.4) / 27


def mel_corners(n_mels: int, f_min: float, f_max: float, htk: bool) -> Array:
    """n_mels + 2 frequencies, evenly spaced in mel."""
    ends = np.array([f_min, f_max], np.float64)
    if htk:
        corners: Array = np.geomspace(700 + ends[0], 700 + ends[1], n_mels + 2) - 700
    else:
        low, high = np.where(ends < 1000, ends * 3 / 200, 15 + np.log(np.maximum(ends, 1000) / 1000) / _SLANEY_STEP)
        mels = np.linspace(low, high, n_mels + 2)
        corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * _SLANEY_STEP))
    corners[[0, -1]] = ends  # Rounding must not let a bin at either end into a filter.
    return corners


def triangles(places: Array, corners: Array, unit_area: bool = False) -> Array:
    """(filters, bins): filter m rises from corner m to corner m + 1, and falls to corner m + 2."""
    rows = np.array([np.interp(places, corners[m : m + 3], [0, 1, 0]) for m in range(len(corners) - 2)])
    rows = rows.reshape(len(corners) - 2, len(places))
    return rows * (2 / (corners[2:] - corners[:-2]))[:, None] if unit_area else rows


def dct_matrix(coefficients: int, bands: int, orthonormal: bool = True) -> Array:
    """(coefficients, bands): the DCT-II."""
    k = np.arange(coefficients)[:, None]
    scale = np.sqrt(np.where(k, 2, 1) / bands) if orthonormal else 2
    matrix: Array = scale * np.cos(np.pi / bands * k * (np.arange(bands) + 0.5))
    return matrix


def lifter_weights(places: Array, lifter: float) -> Array:
    """(coefficients, 1). Kaldi counts the places from 0, and librosa from 1."""
    return (1 + lifter / 2 * np.sin(np.pi * places / lifter) if lifter else np.ones(len(places)))[:, None]
