"""torchaudio's files, transforms and Kaldi features, in its own layout. It needs torch, but not torchaudio.

    import melstream.torchaudio as torchaudio

The arguments, results, gradients and memory order are torchaudio's. The code is shared with melstream.torch.
"""

from .._missing import refusal
from . import compliance, functional, transforms
from ._files import AudioMetaData, get_audio_backend, info, list_audio_backends, load, save, set_audio_backend

__version__ = "2.6.0"  # Programs choose their calls by this, so it names the release of torchaudio that is followed.

__all__ = [
    "AudioMetaData",
    "compliance",
    "functional",
    "get_audio_backend",
    "info",
    "list_audio_backends",
    "load",
    "save",
    "set_audio_backend",
    "transforms",
]
__getattr__ = refusal(__name__, __all__)
