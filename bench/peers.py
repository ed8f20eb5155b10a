"""The other libraries, each at its best: objects and tables are made once, and the input is already in the form that it
likes. Every function takes samples or a path, and gives a call that returns features in melstream's axes."""

from dataclasses import dataclass
from pathlib import Path

import asrfront
import av
import kaldi_native_fbank as knf
import librosa
import numpy as np
import soundfile
import soxr
import torch
import torchaudio
from timing import Call

FLOOR = 2.0**-23


@dataclass(frozen=True)
class LogMel:
    """A log-mel that all peers can make: centred and reflected, a periodic Hann window, HTK's scale, ln."""

    rate: int
    n_fft: int
    hop: int
    bands: int

    def __str__(self) -> str:
        return f"{self.n_fft}/{self.hop}/{self.bands} at {self.rate / 1000:g} kHz"


def torchaudio_transform(mel: LogMel):
    module = torchaudio.transforms.MelSpectrogram(mel.rate, mel.n_fft, hop_length=mel.hop, n_mels=mel.bands)
    return lambda tensor: module(tensor).clamp_(min=FLOOR).log_().T


def torchaudio_logmel(mel: LogMel, samples: np.ndarray) -> Call:
    transform, tensor = torchaudio_transform(mel), torch.from_numpy(samples)
    return lambda: transform(tensor)


def librosa_logmel(mel: LogMel, samples: np.ndarray) -> Call:
    """melspectrogram() builds its filterbank on every call, so this takes its steps one by one."""
    filters = librosa.filters.mel(sr=mel.rate, n_fft=mel.n_fft, n_mels=mel.bands, htk=True, norm=None)
    window = librosa.filters.get_window("hann", mel.n_fft).astype(np.float32)

    def call():
        bins = librosa.stft(samples, n_fft=mel.n_fft, hop_length=mel.hop, window=window, pad_mode="reflect")
        return np.log(np.maximum(filters @ np.abs(bins) ** 2, FLOOR)).T

    return call


def librosa_mel(samples: np.ndarray, power: int) -> Call:
    """With librosa's defaults."""
    filters = librosa.filters.mel(sr=22050, n_fft=2048)
    window = librosa.filters.get_window("hann", 2048).astype(np.float32)
    return lambda: filters @ np.abs(librosa.stft(samples, window=window)) ** power


def librosa_mfcc(samples: np.ndarray) -> Call:
    mel = librosa_mel(samples, 2)
    return lambda: librosa.feature.mfcc(S=librosa.power_to_db(mel()))


def librosa_pcen(samples: np.ndarray) -> Call:
    mel = librosa_mel(samples * 2**31, 1)
    return lambda: librosa.pcen(mel())


def knf_fbank(samples: np.ndarray, bands: int) -> Call:
    """Its extractor serves one clip only. It reads a list faster than an array."""
    options = knf.FbankOptions()
    options.mel_opts.num_bins = bands
    options.frame_opts.dither = 0
    values = (samples * 32768).tolist()

    def call():
        extractor = knf.OnlineFbank(options)
        extractor.accept_waveform(options.frame_opts.samp_freq, values)
        extractor.input_finished()
        return [extractor.get_frame(t) for t in range(extractor.num_frames_ready)]

    return call


def torchaudio_fbank(samples: np.ndarray, bands: int) -> Call:
    tensor = torch.from_numpy(samples * 32768)[None]
    return lambda: torchaudio.compliance.kaldi.fbank(tensor, num_mel_bins=bands)


def asrfront_whisper(samples: np.ndarray, pads: bool) -> Call:
    return lambda: asrfront.whisper.log_mel(samples, pad_or_trim=pads)


def torchaudio_whisper(rate: int):
    resample = torchaudio.transforms.Resample(rate, 16000)  # at 16 kHz it returns its input
    mel = torchaudio.transforms.MelSpectrogram(16000, 400, hop_length=160, n_mels=80, norm="slaney", mel_scale="slaney")

    def transform(samples: np.ndarray) -> torch.Tensor:
        logs = mel(resample(torch.from_numpy(samples)))[:, :-1].clamp_(min=1e-10).log10_()
        return logs.clamp_(min=logs.max() - 8).add_(4).div_(4)

    return transform


def soundfile_mono(path: Path) -> np.ndarray:
    samples = soundfile.read(path, dtype="float32")[0]
    return samples if samples.ndim == 1 else (samples[:, 0] + samples[:, 1]) * 0.5


def soundfile_16k(path: Path, rate: int) -> np.ndarray:
    return soundfile_mono(path) if rate == 16000 else soxr.resample(soundfile_mono(path), rate, 16000)


def pyav_16k(path: Path) -> np.ndarray:
    """FFmpeg in this process. Its frames are joined first, since one call of the resampler is faster than many."""
    joined, resampler = av.AudioFifo(), av.AudioResampler("s16", "mono", 16000)
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            frame.pts = None
            joined.write(frame)
    frames = resampler.resample(joined.read()) + resampler.resample(None)
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def whisper_of_file(path: Path, rate: int) -> dict[str, Call]:
    """Every way here that reads this format. asrfront's transform also follows the decoders of other libraries."""
    usual = torchaudio_whisper(rate)

    def fastest(samples: np.ndarray) -> np.ndarray:
        return asrfront.whisper.log_mel(samples, pad_or_trim=False)

    calls: dict[str, Call] = {"PyAV and asrfront": lambda: fastest(pyav_16k(path))}
    if path.suffix != ".m4a":
        calls["soundfile and torchaudio"] = lambda: usual(soundfile_mono(path))
        calls["soundfile, soxr and asrfront"] = lambda: fastest(soundfile_16k(path, rate))
    if path.suffix in (".flac", ".mp3"):
        calls["asrfront"] = lambda: fastest(asrfront.load(path))
    return calls
