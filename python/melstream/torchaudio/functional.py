"""torchaudio.functional: the function behind each class of `transforms`."""

from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from .._arrays import whole
from .._filters import dct_matrix, triangles
from .._missing import refusal
from ..torch import _inverse, _masks, _ops, _spectra, _transforms
from ..torch._inverse import griffinlim
from ..torch._modules import Engines, is_plain, new_table
from ..torch._resample import resample
from ..torch._spectra import amplitude_to_DB, compute_deltas

__all__ = [
    "DB_to_amplitude",
    "amplitude_to_DB",
    "compute_deltas",
    "create_dct",
    "griffinlim",
    "inverse_spectrogram",
    "linear_fbanks",
    "mask_along_axis",
    "mask_along_axis_iid",
    "melscale_fbanks",
    "resample",
    "spectrogram",
]
__getattr__ = refusal(__name__, __all__)

_engines = Engines()


def spectrogram(
    waveform: Tensor,
    pad: int,
    window: Tensor,
    n_fft: int,
    hop_length: int,
    win_length: int,
    power: float | None,
    normalized: bool | str,
    center: bool = True,
    pad_mode: str = "reflect",
    onesided: bool = True,
    return_complex: bool | None = None,
) -> Tensor:
    """(..., time) to (..., n_fft // 2 + 1, frames). With no `power` the bins are complex."""
    if not _ops.is_scripting():
        _transforms.check_stft(normalized, pad_mode, return_complex)
        window, hop_length, win_length = _frames(window, n_fft, hop_length, win_length)
        if is_plain(waveform) and not _ops.is_watched(window) and window.shape == (win_length,):
            stft = SimpleNamespace(window=window, n_fft=n_fft, hop_length=hop_length, win_length=win_length, pad=pad)
            vars(stft).update(power=power, normalized=normalized, center=center, pad_mode=pad_mode, onesided=onesided)
            vars(stft).update(_original=None, _is_faithful=True)
            served = _transforms.served_spectrogram(_engines, waveform, stft, {})
            if served is not None:
                return served
    window = _ops.scaled_window(window, waveform, win_length, n_fft, normalized)
    mode = pad_mode if center else ""
    return _transforms.computed_spectrogram(waveform, pad, window, n_fft, hop_length, power, mode, onesided)


def _frames(window: Tensor | None, n_fft: int, hop: int | None, length: int | None) -> tuple[Tensor, int, int]:
    """torchaudio hands these to torch.stft, which has a default for each."""
    length = whole("win_length", n_fft if length is None else length, 1, n_fft)
    hop = whole("hop_length", n_fft // 4 if hop is None else hop, 1)
    return torch.ones(length) if window is None else window, hop, length


def inverse_spectrogram(
    spectrogram: Tensor,
    length: int | None,
    pad: int,
    window: Tensor,
    n_fft: int,
    hop_length: int,
    win_length: int,
    normalized: bool | str,
    center: bool = True,
    pad_mode: str = "reflect",
    onesided: bool = True,
) -> Tensor:
    """Complex (..., bins, frames) to (..., time)."""
    if not _ops.is_scripting():
        _spectra.check_choice("normalized", normalized, *_transforms.NORMALIZATIONS)
        window, hop_length, win_length = _frames(window, n_fft, hop_length, win_length)
    pairs = _inverse.as_pairs(spectrogram, n_fft, onesided).transpose(1, 2)
    window = _ops.scaled_window(window, pairs, win_length, n_fft, normalized)
    samples = _inverse.istft(pairs, window, n_fft, hop_length, center, None if length is None else length + 2 * pad)
    return _inverse.unpadded(samples, spectrogram, length, pad)


def DB_to_amplitude(x: Tensor, ref: float, power: float) -> Tensor:
    """Undoes amplitude_to_DB. A `power` of 1 gives powers, and 0.5 gives magnitudes."""
    return ref * torch.pow(10.0, x * (power / 10))


def melscale_fbanks(
    n_freqs: int,
    f_min: float,
    f_max: float,
    n_mels: int,
    sample_rate: int,
    norm: str | None = None,
    mel_scale: str = "htk",
) -> Tensor:
    """Triangular filters that lie evenly in mel, as (n_freqs, n_mels)."""
    filters = _spectra.filterbank(n_freqs, int(sample_rate), float(f_min), float(f_max), n_mels, norm, mel_scale)
    _spectra.warn_of_empty_filters(filters)
    return new_table(filters)


def linear_fbanks(n_freqs: int, f_min: float, f_max: float, n_filter: int, sample_rate: int) -> Tensor:
    """Triangular filters that lie evenly in Hz, as (n_freqs, n_filter)."""
    if not f_min < f_max:
        raise ValueError(f"f_min is {f_min}, but must be below f_max, which is {f_max}")
    return new_table(triangles(np.linspace(0, sample_rate // 2, n_freqs), np.linspace(f_min, f_max, n_filter + 2)).T)


def create_dct(n_mfcc: int, n_mels: int, norm: str | None) -> Tensor:
    """The DCT-II as (n_mels, n_mfcc)."""
    _spectra.check_choice("norm", norm, "ortho", None)
    return new_table(dct_matrix(n_mfcc, n_mels, norm == "ortho")).t()


def _mask(specgram: Tensor, limit: int, value: float | Tensor, axis: int, p: float, each: bool) -> Tensor:
    _masks.check_dimensions(specgram, each)
    last = specgram.dim() - 1
    if axis != last and axis != last - 1:
        raise ValueError(f"axis is {axis}, but must be {last - 1} for frequency or {last} for time")
    if _masks.masks_nothing(specgram.shape[axis], limit, _masks.check_share(p)):
        return specgram
    if each:  # torchaudio leaves the masked axis innermost in memory.
        return _masks.masked(specgram.transpose(axis, -1), value, -1, limit, p, True).contiguous().transpose(axis, -1)
    return _masks.masked(specgram, value, axis - last - 1, limit, p, False).contiguous()


def mask_along_axis(specgram: Tensor, mask_param: int, mask_value: float, axis: int, p: float = 1.0) -> Tensor:
    """Fills one random stretch, the same in every spectrogram: shorter than `mask_param`, and than a share p."""
    return _mask(specgram, mask_param, mask_value, axis, p, False)


def mask_along_axis_iid(
    specgrams: Tensor, mask_param: int, mask_value: float | Tensor, axis: int, p: float = 1.0
) -> Tensor:
    """As mask_along_axis, but each spectrogram of (..., bins, frames) gets a stretch of its own."""
    return _mask(specgrams, mask_param, mask_value, axis, p, True)
