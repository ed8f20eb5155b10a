"""The torch modules of release 0.2.0, with unusual arguments.

With melstream 0.2.0 installed, `python modules_0_2_0.py` stores the modules, their checkpoint and their results. Their
tables are edited first, so that a module gives those results only if it has taken the stored tables.
"""

from pathlib import Path

import melstream
import melstream.torch as ours
import numpy as np
import torch

STORED = Path(__file__).with_name("modules-0.2.0.pt")
MEL = {"n_fft": 64, "hop_length": 48, "n_mels": 6}


def noise(*shape):
    return torch.from_numpy(np.random.default_rng(0).uniform(-0.5, 0.5, shape).astype(np.float32))


CLIP, SPECTRUM = noise(2, 400), noise(2, 17, 9) + 0.6


def examples():
    """Each module, newly made, and its input."""
    tables = {"custom_window": np.bartlett(16), "custom_filterbank": np.eye(4, 9), "stats": [[1] * 4, [2] * 4]}
    return {
        "Spectrogram": (ours.Spectrogram(32, 24, 40, power=1.0, normalized="window"), CLIP),
        "MelSpectrogram": (ours.MelSpectrogram(8000, norm="slaney", mel_scale="slaney", **MEL), CLIP),
        "MFCC": (ours.MFCC(8000, 4, log_mels=True, melkwargs=MEL), CLIP),
        "Resample": (ours.Resample(12000, 8000, lowpass_filter_width=4), CLIP),
        "AmplitudeToDB": (ours.AmplitudeToDB("magnitude", 5.0), SPECTRUM),
        "MelScale": (ours.MelScale(4, 8000, n_stft=17), SPECTRUM),
        "InverseMelScale": (ours.InverseMelScale(17, 4, 8000), SPECTRUM[:, :4]),
        "InverseSpectrogram": (ours.InverseSpectrogram(32, hop_length=8), SPECTRUM * (1 + 2j)),
        "GriffinLim": (ours.GriffinLim(32, n_iter=1, hop_length=8), SPECTRUM),
        "ComputeDeltas": (ours.ComputeDeltas(3), SPECTRUM),
        "FrequencyMasking": (ours.FrequencyMasking(9), SPECTRUM),
        "TimeMasking": (ours.TimeMasking(5, iid_masks=True, p=0.5), SPECTRUM),
        "SpecAugment": (ours.SpecAugment(1, 4, 2, 5), SPECTRUM),
        "Frontend": (ours.Frontend("kaldi-mfcc", sample_rate=8000, n_fft=64, win_length=50, n_mels=13), CLIP),
        "Frontend with tables": (ours.Frontend(melstream.Extractor(n_fft=16, hop_length=32, **tables)), CLIP),
    }


def run(module, values):
    torch.manual_seed(0)
    return module(values)


def store():
    assert melstream.__version__ == "0.2.0"
    made = examples()
    modules = torch.nn.ModuleDict({name: module for name, (module, _) in made.items()})
    for table in modules.state_dict().values():
        table.mul_(1.25)
    results = {name: run(*example) for name, example in made.items()}
    torch.save({"modules": modules, "checkpoint": modules.state_dict(), "results": results}, STORED)


if __name__ == "__main__":
    store()
