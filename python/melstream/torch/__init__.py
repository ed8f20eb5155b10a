"""For PyTorch: any preset as a module, stand-ins for torchaudio, and batches for training.

## Two ways to compute

At each call a module chooses between melstream's engine and ordinary torch operations. The results agree to float32's
rounding. The engine takes float32, narrower floats and int16, on the CPU or a GPU that melstream serves, if no gradient
is needed. torch's operations take all else, and every call that is compiled, exported, scripted or run under
`torch.func`. Their memory is torch's, and grows with the batch.

The engine raises an error for a NaN or an infinite sample on the CPU, and warns of a clip that is cut or gives no
frame. torch's operations do neither. The gradient of sqrt(0) is taken as 0, so silence gives no NaN. Arithmetic stays
float32 under autocast, and the tables stay float32 after `model.half()`.

- Spectrogram, MelSpectrogram and MFCC can use the engine with a `power` of 1, 2 or None, a one-sided spectrum, and
  sizes and rates within the limits of the options.
- Resample can with the default filter.
- InverseSpectrogram can on the CPU, for centred frames that overlap by half or more.
- The other classes never do.

## Checkpoints

Checkpoints of torchaudio's modules load into these with `strict=True`, and the other way round. A `.window`, `.fb`,
`.dct_mat` or `.kernel` that you load, edit or replace takes effect at the next call. Once a buffer on a GPU has been
used, though, an edit through its `.data` goes unnoticed, because looking for one would make every call wait for the
GPU.

Resample has no `kernel` if that would hold more than two million weights; from 44,101 Hz to 16 kHz, torchaudio's takes
2.8 GB. torchaudio loads such a checkpoint only with `strict=False`.

## Compiling and exporting

`torch.compile(fullgraph=True)`, `torch.export`, TorchScript and ONNX all work, and a saved file runs without melstream.

- The `min` of a varying length must be enough for two frames. Before 2.7, torch cannot trace an FFT of a varying
  number of frames at all, so with those releases use TorchScript, or ONNX with `dynamo=False`.
- ONNX cannot take complex input of a varying length, which rules out an InverseSpectrogram by itself.
- `dither` and `compress="pcen"` work in TorchScript. The other three refuse them, with an error that names the option.
- An exported FFT whose size is not a power of two becomes a matrix product, because onnxruntime's FFT is inaccurate for
  such sizes. Large sizes, such as 1,920, then run slowly.
- A compiled or exported Resample rounds its length up exactly. In an ordinary call it rounds through float32, as
  torchaudio does, and for some long clips the two lengths differ by a sample.

## Differences from torchaudio

The classes here differ from torchaudio in five places where those of `melstream.torchaudio.transforms` do not:

- The engine's results are contiguous. In torchaudio a frame's bins lie together, so `.transpose(1, 2).view(...)` works.
- MFCC clamps each clip to 80 dB below its own peak. In torchaudio, clips along the last leading axis share one peak.
- The engine refuses a NaN, and a shape such as (16000, 2), whose last axis is 8 or less and shorter than the one
  before.
- The old name `sinc_interpolation` means `sinc_interp_hann`, as before torchaudio 2, which now gives the Kaiser filter.
- MelSpectrogram and MFCC do not warn of empty mel filters.
"""

from . import kaldi
from ._collate import Collate, CollatedAudioBatch, CollatedBatch
from ._frontend import Frontend
from ._inverse import GriffinLim, InverseSpectrogram
from ._load import load
from ._loader import Loader, LoaderBatch
from ._masks import FrequencyMasking, SpecAugment, TimeMasking
from ._resample import Resample
from ._sampler import LengthSampler
from ._spectra import AmplitudeToDB, ComputeDeltas, InverseMelScale, MelScale
from ._transforms import MFCC, MelSpectrogram, Spectrogram

__all__ = [
    "MFCC",
    "AmplitudeToDB",
    "Collate",
    "CollatedAudioBatch",
    "CollatedBatch",
    "ComputeDeltas",
    "FrequencyMasking",
    "Frontend",
    "GriffinLim",
    "InverseMelScale",
    "InverseSpectrogram",
    "LengthSampler",
    "Loader",
    "LoaderBatch",
    "MelScale",
    "MelSpectrogram",
    "Resample",
    "SpecAugment",
    "Spectrogram",
    "TimeMasking",
    "kaldi",
    "load",
]
