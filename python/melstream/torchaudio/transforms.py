"""torchaudio.transforms: the classes of melstream.torch, changed where those depart from torchaudio."""

from torch import Tensor

from .. import torch as base
from .._missing import refusal
from ..torch import AmplitudeToDB, ComputeDeltas, GriffinLim, InverseSpectrogram, MelScale, _ops
from .functional import _mask

__all__ = [
    "MFCC",
    "AmplitudeToDB",
    "ComputeDeltas",
    "FrequencyMasking",
    "GriffinLim",
    "InverseMelScale",
    "InverseSpectrogram",
    "MelScale",
    "MelSpectrogram",
    "Resample",
    "SpecAugment",
    "Spectrogram",
    "TimeMasking",
]
__getattr__ = refusal(__name__, __all__)


class Resample(base.Resample):
    """(..., time) at one rate to (..., time) at another."""

    _is_faithful = True


class Spectrogram(base.Spectrogram):
    """(..., time) to (..., n_fft // 2 + 1, frames). The bins of a frame lie together in memory."""

    _is_faithful = True


class MelSpectrogram(base.MelSpectrogram):
    """(..., time) to (..., n_mels, frames). The bands of a frame lie together in memory."""

    _is_faithful = True
    _Spectrogram = Spectrogram


class MFCC(base.MFCC):
    """(..., time) to (..., n_mfcc, frames). Clips along the last leading axis are clamped to 80 dB below one peak."""

    _MelSpectrogram = MelSpectrogram

    def forward(self, waveform: Tensor) -> Tensor:
        if self.log_mels or waveform.dim() < 2 or waveform.shape[-2] == 1:
            return self._clip_by_clip(waveform)
        levels = self.amplitude_to_DB(self.MelSpectrogram(waveform).transpose(-1, -2))
        cepstra = _ops.product(levels.flatten(0, -3), self.dct_mat)  # Exporters need one leading axis.
        return _ops.with_lead(cepstra.transpose(1, 2), waveform, 1)


class InverseMelScale(base.InverseMelScale):
    """(..., n_mels, frames) to (..., n_stft, frames). The bins of a frame lie together in memory."""

    def forward(self, melspec: Tensor) -> Tensor:
        return self._solve(melspec).transpose(-1, -2).contiguous().transpose(-1, -2)


class FrequencyMasking(base.FrequencyMasking):
    """Blanks fewer than `freq_mask_param` neighbouring bins."""

    def forward(self, specgram: Tensor, mask_value: float | Tensor = 0.0) -> Tensor:
        return _mask(specgram, self.mask_param, mask_value, specgram.dim() - 2, self.p, self.iid_masks)


class TimeMasking(base.TimeMasking):
    """Blanks fewer than `time_mask_param` neighbouring frames, and less than a share p of them."""

    def forward(self, specgram: Tensor, mask_value: float | Tensor = 0.0) -> Tensor:
        return _mask(specgram, self.mask_param, mask_value, specgram.dim() - 1, self.p, self.iid_masks)


class SpecAugment(base.SpecAugment):
    """Several masks of both kinds on (..., bins, frames), filled with the input's mean or with 0."""

    def forward(self, specgram: Tensor) -> Tensor:
        value = specgram.new_zeros([1]) if self.zero_masking else specgram.mean()
        each = self.iid_masks and specgram.dim() > 2
        for _ in range(self.n_time_masks):
            specgram = _mask(specgram, self.time_mask_param, value, specgram.dim() - 1, self.p, each)
        for _ in range(self.n_freq_masks):
            specgram = _mask(specgram, self.freq_mask_param, value, specgram.dim() - 2, self.p, each)
        return specgram
