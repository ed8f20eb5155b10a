"""The tables that torchaudio and librosa hand out: in double precision, also for rates that the engine refuses."""

import math

import numpy as np

from ._arrays import Array

_HTK_FACTOR = 2595 / math.log(10)
_SLANEY_STEP = math.log(6.4) / 27


def to_mel(hz: Array, htk: bool) -> Array:
    """HTK's scale, or Slaney's, which is linear up to 15 at 1 kHz and logarithmic above."""
    if htk:
        mels: Array = np.log1p(hz / 700) * _HTK_FACTOR
        return mels
    return np.where(hz < 1000, hz / 200 * 3, 15 + np.log(np.maximum(hz / 1000, 1)) / _SLANEY_STEP)


def to_hz(mels: Array, htk: bool) -> Array:
    if htk:
        hz: Array = np.expm1(mels / _HTK_FACTOR) * 700
        return hz
    return np.where(mels < 15, mels * 200.0 / 3, 1000 * np.exp((mels - 15.0) * _SLANEY_STEP))


def mel_corners(n_mels: int, f_min: float, f_max: float, htk: bool) -> Array:
    """n_mels + 2 frequencies, evenly spaced in mel."""
    ends = np.array([f_min, f_max], np.float64)
    low, high = to_mel(ends, htk)
    corners = to_hz(np.linspace(low, high, n_mels + 2), htk)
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
