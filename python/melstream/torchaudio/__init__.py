"""torchaudio's files, transforms and Kaldi features, in its own layout. It needs torch, but not torchaudio.

    import melstream.torchaudio as torchaudio

The arguments, results, gradients and memory order are torchaudio's. The code is shared with melstream.torch.

The functions of `functional` run the same code as the classes. `resample` keeps its latest eight filters, so calling it
in a loop neither rebuilds them nor grows. The functions that take audio or features work in TorchScript and under
`torch.compile`. The three that make a table do not work in TorchScript.

There are no back ends to choose between. `set_audio_backend` and the arguments `backend` and `buffer_size` do nothing,
and `list_audio_backends()` gives ["soundfile"]. `__version__` is "2.6.0", for programs that choose their calls by it.

A missing or damaged file, or one that holds a NaN, raises an error that is a RuntimeError, as in torchaudio, and also a
FileNotFoundError or a melstream.DecodeError. `load(normalize=False)` gives the integers of an 8, 16 or 24-bit WAV file.
Decoding goes through float32, so it refuses 32-bit integers, and gives 64-bit floats as float32.

Resample has no `kernel` if that would hold more than two million weights, and torchaudio then loads its checkpoint only
with `strict=False`. `kaldi.fbank` and `kaldi.mfcc` refuse a NaN.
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
