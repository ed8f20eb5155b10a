"""The stand-ins for torchaudio and librosa against those libraries, on one thread.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python bench/dropins.py [WORD]

Run it on a quiet machine. With a word, only the rows that hold it are timed.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import librosa
import melstream.librosa
import melstream.torch
import soundfile
import torch
import torchaudio
from timing import Call, Row, compare

Case = tuple[str, Call, dict[str, Call], float]  # the work, our call, the peer's, and how far they may differ

SPEECH = Path(__file__).parents[1] / "samples" / "speech.flac"
VOCODER = {"sample_rate": 24000, "n_fft": 1024, "hop_length": 256, "n_mels": 100, "power": 1.0}


def with_gradient(module: Callable[[torch.Tensor], torch.Tensor], values: torch.Tensor) -> torch.Tensor:
    result = module(needy := values.detach().requires_grad_())
    torch.autograd.grad(result, needy, torch.ones_like(result))
    return result.detach()


def torchaudio_cases() -> Iterator[Case]:
    clips = torch.rand(16, 1, 24000) - 0.5
    bins = torchaudio.transforms.Spectrogram(power=None)(clips)
    trained = [
        ("MelSpectrogram", {}, clips),
        ("MelSpectrogram", VOCODER, clips),
        ("Spectrogram", {}, clips),
        ("MFCC", {}, clips),
        ("Resample", {"orig_freq": 44100}, clips),
        ("Resample", {"orig_freq": 48000}, clips),
        ("InverseSpectrogram", {}, bins),
    ]
    for name, arguments, values in trained:
        ours, theirs = (getattr(library, name)(**arguments) for library in (melstream.torch, torchaudio.transforms))
        work = f"`{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})`, forward and backward"
        yield work, partial(with_gradient, ours, values), {"torchaudio": partial(with_gradient, theirs, values)}, 0.1

    mel = torchaudio.transforms.MelSpectrogram(**VOCODER)
    ours_call = partial(with_gradient, melstream.torch.Frontend("vocos"), clips)
    their_call = partial(with_gradient, lambda samples: mel(samples).clamp(min=1e-7).log(), clips)
    yield '`Frontend("vocos")`, forward and backward', ours_call, {"torchaudio": their_call}, 1e-2

    clip = torch.rand(1, 88200)
    plain: dict[str, Callable[[Any, Any], object]] = {
        "`MelSpectrogram()(clip)`, built anew for 88,200 samples": lambda classes, _: classes.MelSpectrogram()(clip),
        "`InverseSpectrogram()(bins)`": lambda classes, _: classes.InverseSpectrogram()(bins),
        "`kaldi.fbank(clip, num_mel_bins=80)`": lambda _, kaldi: kaldi.fbank(clip, num_mel_bins=80),
    }
    for work, call in plain.items():
        their_call = partial(call, torchaudio.transforms, torchaudio.compliance.kaldi)
        yield work, partial(call, melstream.torch, melstream.torch.kaldi), {"torchaudio": their_call}, 0.1


def librosa_cases(folder: str) -> Iterator[Case]:
    speech = melstream.load(SPEECH, 44100)[0]
    path = Path(folder, "stereo.wav")
    soundfile.write(path, torch.from_numpy(speech).repeat(2, 2).T.numpy(), 44100)
    samples = librosa.load(path)[0]
    bins = librosa.stft(samples)
    calls: dict[str, Callable[[Any], object]] = {
        "`load`, `melspectrogram` and `power_to_db` of a 44.1 kHz stereo WAV": lambda library: library.power_to_db(
            library.feature.melspectrogram(y=library.load(path)[0])
        ),
        "`feature.mfcc`": lambda library: library.feature.mfcc(y=samples),
        "`stft`": lambda library: library.stft(samples),
        "`istft`": lambda library: library.istft(bins),
    }
    for work, call in calls.items():
        yield work, partial(call, melstream.librosa), {"librosa": partial(call, librosa)}, 0.1


def main(word: str = "") -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "At least one mel filterbank")
    print(f"torch {torch.__version__}, torchaudio {torchaudio.__version__}, librosa {librosa.__version__}\n")
    print(Row.HEADER)
    with tempfile.TemporaryDirectory() as folder:
        for case in *torchaudio_cases(), *librosa_cases(folder):
            if word in case[0]:
                print(compare(*case), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
