"""The clips on which each preset is held to its original, and how to run the command on them. Needs NumPy alone."""

import itertools
import math
import os
import subprocess
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
STORED = Path(__file__).with_name("stored.npz")
COMMAND = os.environ.get("MELSTREAM", str(ROOT / "build" / "melstream"))


@dataclass(frozen=True)
class Preset:
    """What the cases need to know of an original. None of it is read from the code under test."""

    rate: int
    hop: int
    edge: int  # a length with one frame more than the length before it, or the length at which filling ends
    short: int  # a length below the padding, or below one window where there is no padding
    unit: str  # of the features; "linear" and "magnitude" are compared as a fraction of the clip's largest
    frame_axis: int


def centred(rate: int, n_fft: int, hop: int, unit: str, frame_axis: int = 1) -> Preset:
    return Preset(rate, hop, 4 * hop, n_fft // 2 - 20, unit, frame_axis)


def snipped(unit: str, short: int = 399) -> Preset:
    return Preset(16000, 160, 400 + 4 * 160, short, unit, 0)


def same(rate: int, n_fft: int, hop: int, unit: str) -> Preset:
    return Preset(rate, hop, 4 * hop, (n_fft - hop) // 2 - 20, unit, 1)


PRESETS = {
    "logmel": centred(16000, 400, 160, "ln", 0),
    "torchaudio": centred(16000, 400, 200, "linear"),
    "torchaudio-db": centred(16000, 400, 200, "dB"),
    "torchaudio-mfcc": centred(16000, 400, 200, "dB cepstrum"),
    "spectrogram": centred(16000, 400, 200, "linear"),
    "librosa": centred(22050, 2048, 512, "linear"),
    "librosa-db": centred(22050, 2048, 512, "dB"),
    "librosa-mfcc": centred(22050, 2048, 512, "dB cepstrum"),
    "librosa-pcen": centred(22050, 2048, 512, "scaled"),
    "whisper": centred(16000, 400, 160, "scaled"),
    "whisper-v3": centred(16000, 400, 160, "scaled"),
    "whisper-30s": Preset(16000, 160, 480000, 180, "scaled", 1),
    "whisper-v3-30s": Preset(16000, 160, 480000, 180, "scaled", 1),
    "kaldi-fbank": snipped("ln"),
    "kaldi-mfcc": snipped("ln"),
    "lhotse": Preset(16000, 160, 4 * 160 + 80, 100, "ln", 0),
    "ast": snipped("scaled"),
    "w2v-bert": snipped("scaled"),
    "parakeet": centred(16000, 512, 160, "scaled", 0),
    "hifigan": Preset(22050, 256, 4 * 256, 300, "ln", 1),
    "vocos": centred(24000, 1024, 256, "ln"),
    "panns": centred(32000, 1024, 320, "dB", 0),
    "clap": Preset(48000, 480, 480000, 492, "dB", 0),
    "vggish": snipped("ln"),
}

# Of these presets' features an even spread is stored. Their originals take no clip shorter than a window.
THINNED = {
    "parakeet-128": centred(16000, 512, 160, "scaled", 0),
    "nemotron": centred(16000, 512, 160, "ln", 0),
    "voxtral-realtime": centred(16000, 400, 160, "scaled"),
    "phi4": snipped("ln", 400),
    "gemma3n": Preset(16000, 160, 9 * 128 + 1, 513, "ln", 0),
    "granite": Preset(16000, 160, 5 * 160, 236, "scaled", 0),
    "qwen3-asr": Preset(16000, 160, 101 * 160, 180, "scaled", 1),
    "speech2text": snipped("scaled", 720),
    "speecht5": centred(16000, 1024, 256, "log10", 0),
    "paraformer": Preset(16000, 160, 400 + 6 * 160, 400, "ln", 0),
    "wespeaker": snipped("ln", 400),
    "campplus": snipped("ln", 400),
    "speechbrain": centred(16000, 400, 160, "dB", 0),
    "espnet": centred(16000, 512, 128, "ln", 0),
    "beats": snipped("scaled", 400),
    "passt": Preset(32000, 320, 4 * 320 + 1, 492, "scaled", 1),
    "yamnet": Preset(16000, 960, 15601, 399, "ln", 0),
    "muq": centred(24000, 2048, 240, "dB"),
    "beat-this": centred(22050, 1024, 441, "ln", 0),
    "bigvgan-24k": same(24000, 1024, 256, "ln"),
    "bigvgan-44k": same(44100, 2048, 512, "ln"),
    "tacotron2": centred(22050, 1024, 256, "ln"),
    "vits": same(22050, 1024, 256, "magnitude"),
    "f5-tts": centred(24000, 1024, 256, "ln"),
    "cosyvoice2": same(24000, 1920, 480, "ln"),
    "styletts2": centred(24000, 2048, 300, "scaled"),
    "rmvpe": centred(16000, 1024, 160, "ln"),
    "torchaudio-kaldi": snipped("ln", 400),
}
PRESETS |= THINNED

NATIVE = ("speech", "stereo", "below-edge", "edge", "above-edge", "short", "silence", "click")
RESAMPLED = ("whole-ratio", "other-ratio")
CASES = [(preset, kind) for preset in PRESETS for kind in NATIVE + RESAMPLED]

# Above the old rate's Nyquist frequency a plain logarithm would show only rounding noise, so upsampling is checked
# where the features are linear or have a floor: one preset for each resampler.
CASES += [(preset, "upsampled") for preset in ("torchaudio", "librosa", "whisper")]

# ffmpeg resamples 16-bit files in integers, and all others in floats as melstream does.
CASES += [("whisper", "32-bit"), ("whisper-v3", "32-bit")]


def make_clip(speech: np.ndarray, name: str, kind: str) -> tuple[np.ndarray, int]:
    """A case's integer samples, shaped (samples, channels), and their rate. `speech` is played at whatever rate."""
    preset = PRESETS[name]
    other_rate = {22050: 48000, 44100: 96000, 48000: 88200}.get(preset.rate, 44100)
    rates = {"whole-ratio": 2 * preset.rate, "other-ratio": other_rate, "upsampled": 8000, "32-bit": 44100}
    rate = rates.get(kind, preset.rate)
    from_edge = {"below-edge": -1, "edge": 0, "above-edge": 1, "silence": 0, "click": 0}
    if kind in from_edge:
        length = preset.edge + from_edge[kind]
    elif kind == "short":
        length = preset.short
    else:
        length = ((20 if kind == "speech" else 10) * preset.hop + 83) * rate // preset.rate

    samples = np.resize(speech, length)[:, None]
    if kind == "stereo":
        samples = np.hstack([samples, samples[::-1]]) // 2 * 2  # even, so that their mean is an integer in every tool
    if kind in ("silence", "click"):
        samples = np.zeros_like(samples)
    if kind == "click":
        samples[[-9, -1], 0] = (-7000, 20000)
    if kind == "32-bit":
        samples = samples.astype(np.int32) << 16
    return samples, rate


def write_wav(path: Path, samples: np.ndarray, rate: int) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1], samples.itemsize, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return path


def extract(audio: Path, folder: Path, preset: str, *options: str) -> np.ndarray:
    out = folder / "out.npy"
    out.unlink(missing_ok=True)
    command = [COMMAND, "extract", "--preset", preset, *options, str(audio), "-o", str(out)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr}")
    return np.load(out)


def kept(features: np.ndarray, preset: str) -> np.ndarray:
    """What is stored: all of a short clip, and both ends of one that was filled to many seconds; or a spread."""
    if preset in THINNED:  # A step that divides neither axis meets every frame, and other bins in each.
        steps = itertools.count(1 + features.size // 320)
        return features.ravel()[:: next(step for step in steps if math.gcd(step, features.size) == 1)]
    axis = PRESETS[preset].frame_axis
    return features if features.shape[axis] < 100 else features.take(np.r_[:24, -6:0], axis)


def errors(got: np.ndarray, want: np.ndarray, preset: str) -> tuple[float, float]:
    """The largest and the mean absolute error, in the preset's unit."""
    if not want.size:
        return 0.0, 0.0
    error = np.abs(got.astype(np.float64) - want)
    if PRESETS[preset].unit in ("linear", "magnitude") and want.any():
        error /= want.max()
    return float(error.max()), float(error.mean())
