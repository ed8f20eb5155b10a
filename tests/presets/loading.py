"""How the originals get their samples, and how those without a package are imported."""

import importlib.util
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest import mock

import librosa
import numpy as np
import soundfile
import torch
import torchaudio.transforms as transforms


def torch_load(path, rate, first_channel=False):
    samples, file_rate = soundfile.read(path, dtype="float32", always_2d=True)
    channels = torch.from_numpy(samples).T
    return transforms.Resample(file_rate, rate)(channels[0] if first_channel else channels.mean(0))


def librosa_load(path, rate=22050):
    return librosa.load(path, sr=rate)[0]


def ffmpeg_load(path):
    # Without the limit, ffmpeg mixes stereo to float as 0.707 (L + R).
    command = ["ffmpeg", "-i", path, "-rematrix_maxval", "1", "-ac", "1", "-ar", "16000", "-f", "f32le", "-"]
    return np.frombuffer(subprocess.run(command, input=b"", capture_output=True, check=True).stdout, np.float32).copy()


@cache
def source(package, name, unneeded=""):
    """One file of a package, or of a repository under $ORIGINALS, with mocks for the modules that are unneeded."""
    installed = package.isidentifier() and importlib.util.find_spec(package)
    path = Path(installed.submodule_search_locations[0] if installed else Path(os.environ["ORIGINALS"], package), name)
    spec = importlib.util.spec_from_file_location(f"original_{path.stem}", path)
    module = importlib.util.module_from_spec(spec)
    stubs = {name: mock.MagicMock() for name in unneeded.split()}
    sys.modules.update(stubs)
    with mock.patch.object(sys, "path", [str(path.parent), *sys.path]):
        spec.loader.exec_module(module)
    for name in stubs:
        del sys.modules[name]
    return module
