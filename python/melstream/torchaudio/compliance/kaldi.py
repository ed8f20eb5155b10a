"""torchaudio.compliance.kaldi."""

from ..._missing import refusal
from ...torch.kaldi import BLACKMAN, HAMMING, HANNING, POVEY, RECTANGULAR, WINDOWS, fbank, get_mel_banks, mfcc

__all__ = ["BLACKMAN", "HAMMING", "HANNING", "POVEY", "RECTANGULAR", "WINDOWS", "fbank", "get_mel_banks", "mfcc"]
__getattr__ = refusal(__name__, __all__)
