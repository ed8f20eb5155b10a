"""Each preset's original: a function from an audio file's path to features, called as that tool's users call it.

Needs the packages of requirements.txt, and ffmpeg and Kaldi's compute-fbank-feats and compute-mfcc-feats on PATH. The
repositories that it lists are looked for in the folder $ORIGINALS. A tool is imported only for its own presets.
"""

import io
import subprocess
from functools import partial
from pathlib import Path
from unittest import mock

import librosa
import model_originals
import numpy as np
import soundfile
import torch
import torchaudio.compliance.kaldi
import torchaudio.transforms as transforms
from loading import librosa_load, torch_load

torch_pad = torch.nn.functional.pad


def folding_pad(tensor, pad, mode="constant", value=None):
    """torch refuses to reflect a clip that is shorter than its padding; NumPy's padding stands in there."""
    if mode == "reflect" and max(pad) >= tensor.shape[-1]:
        return torch.from_numpy(np.pad(tensor.numpy(), [(0, 0)] * (tensor.ndim - 1) + [tuple(pad[:2])], "reflect"))
    return torch_pad(tensor, pad, mode, value)


def logmel(path):
    samples = librosa_load(path, 16000)
    mel = librosa.feature.melspectrogram(y=samples, sr=16000, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect")
    return np.log(np.maximum(mel, 1e-10)).T


def torchaudio_modules(*modules):
    return lambda path: torch.nn.Sequential(*modules)(torch_load(path, 16000))


def librosa_mel(path):
    return librosa.feature.melspectrogram(y=librosa_load(path))


def librosa_pcen(path):
    return librosa.pcen(librosa.feature.melspectrogram(y=librosa_load(path), power=1) * 2**31)


def openai_whisper(path, bands):
    import whisper

    return whisper.log_mel_spectrogram(path, bands)


def vocos(path):
    from vocos.feature_extractors import MelSpectrogramFeatures

    return MelSpectrogramFeatures()(torch_load(path, 24000))


def torchaudio_kaldi(path):
    return torchaudio.compliance.kaldi.fbank(torch_load(path, 16000, first_channel=True)[None])


def kaldi(path, program, bins, options=()):
    """Kaldi reads only 16-bit WAV, so any other recording reaches it rounded."""
    import kaldiio

    wav = io.BytesIO()
    soundfile.write(wav, *soundfile.read(path, dtype="int16"), format="WAV")
    command = [program, "--dither=0", "--channel=0", "--allow-downsample", "--allow-upsample", *options]
    done = subprocess.run(
        [*command, "ark:-", "ark:-"], input=b"clip " + wav.getvalue(), capture_output=True, check=True
    )
    return dict(kaldiio.load_ark(io.BytesIO(done.stdout)))["clip"].reshape(-1, bins)


def lhotse_fbank(path):
    import lhotse

    samples = lhotse.Recording.from_file(path).resample(16000).load_audio(channels=0)
    return lhotse.Fbank().extract(samples, 16000)


def hifigan(path):
    """HiFi-GAN has no package of its own, so this is its recipe on torch and librosa."""
    padded = torch.nn.functional.pad(torch.from_numpy(librosa_load(path))[None], (384, 384), "reflect")[0]
    stft = torch.stft(padded, 1024, 256, window=torch.hann_window(1024), center=False, return_complex=True)
    magnitude = (stft.real**2 + stft.imag**2 + 1e-9).sqrt()
    filters = torch.from_numpy(librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, fmax=8000))
    return (filters @ magnitude).clamp(min=1e-5).log()


def panns(path):
    import torchlibrosa

    spectrogram = torchlibrosa.Spectrogram(n_fft=1024, hop_length=320)
    mel = torchlibrosa.LogmelFilterBank(sr=32000, n_fft=1024, n_mels=64, fmin=50, fmax=14000, top_db=None)
    return mel(spectrogram(torch.from_numpy(librosa_load(path, 32000))[None]))[0, 0]


def vggish(path):
    """VGGish's own features. It resamples with resampy, for which the preset and this function use soxr."""
    from torchvggish import mel_features, vggish_params

    return mel_features.log_mel_spectrogram(
        librosa_load(path, 16000),
        audio_sample_rate=16000,
        log_offset=vggish_params.LOG_OFFSET,
        num_mel_bins=vggish_params.NUM_MEL_BINS,
        lower_edge_hertz=vggish_params.MEL_MIN_HZ,
        upper_edge_hertz=vggish_params.MEL_MAX_HZ,
    )


ORIGINALS = {
    "logmel": logmel,
    "torchaudio": torchaudio_modules(transforms.MelSpectrogram()),
    "torchaudio-db": torchaudio_modules(transforms.MelSpectrogram(), transforms.AmplitudeToDB()),
    "torchaudio-mfcc": torchaudio_modules(transforms.MFCC()),
    "spectrogram": torchaudio_modules(transforms.Spectrogram()),
    "librosa": librosa_mel,
    "librosa-db": lambda path: librosa.power_to_db(librosa_mel(path)),
    "librosa-mfcc": lambda path: librosa.feature.mfcc(y=librosa_load(path)),
    "librosa-pcen": librosa_pcen,
    "whisper": partial(openai_whisper, bands=80),
    "whisper-v3": partial(openai_whisper, bands=128),
    "kaldi-fbank": partial(kaldi, program="compute-fbank-feats", bins=23),
    "kaldi-mfcc": partial(kaldi, program="compute-mfcc-feats", bins=13),
    "lhotse": lhotse_fbank,
    "hifigan": hifigan,
    "vocos": vocos,
    "panns": panns,
    "vggish": vggish,
    "torchaudio-kaldi": torchaudio_kaldi,
    **model_originals.ORIGINALS,
}


def features(preset: str, path: Path) -> np.ndarray:
    with torch.no_grad(), mock.patch("torch.nn.functional.pad", folding_pad):
        return np.asarray(ORIGINALS[preset](str(path)), np.float32)
