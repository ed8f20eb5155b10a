"""torchaudio.compliance."""

from ..._missing import refusal
from . import kaldi

__all__ = ["kaldi"]
__getattr__ = refusal(__name__, __all__)
