"""The audio that compare.py and releases.py work on."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

ROOT = Path(__file__).resolve().parents[1]
SECONDS = 10  # of each file


def speech(seconds: float, rate: int, seed: int = 0) -> np.ndarray:
    """The sample, looped, over noise at -50 dB: it fills every band, and compresses no better than a recording."""
    samples, own_rate = soundfile.read(ROOT / "samples" / "speech.flac", dtype="float32")
    looped = np.resize(soxr.resample(samples, own_rate, rate), round(seconds * rate))
    return (looped + np.random.default_rng(seed).normal(0, 0.003, len(looped))).astype(np.float32)


def stereo_speech(seconds: float, rate: int, seed: int = 0) -> np.ndarray:
    """(samples, 2), with other noise in each channel."""
    return np.stack([speech(seconds, rate, 2 * seed), speech(seconds, rate, 2 * seed + 1)], 1)


@dataclass(frozen=True)
class File:
    format: str
    suffix: str
    rate: int
    channels: int
    encoder: str = ""  # ffmpeg's options; without any, libFLAC writes the file, as it did most corpora

    def __str__(self) -> str:
        return f"{self.format}, {self.rate / 1000:g} kHz {'mono' if self.channels == 1 else 'stereo'}"

    def write(self, folder: Path) -> Path:
        lossless = folder / f"{self.rate}-{self.channels}.flac"
        soundfile.write(lossless, (speech if self.channels == 1 else stereo_speech)(SECONDS, self.rate), self.rate)
        path = lossless.with_suffix(f".{self.suffix}")
        if self.encoder:
            subprocess.run(
                ["ffmpeg", "-v", "error", "-nostdin", "-i", lossless, *self.encoder.split(), path], check=True
            )
        return path


FILES = [
    File("FLAC", "flac", 16000, 1),
    File("FLAC", "flac", 44100, 2),
    File("MP3", "mp3", 44100, 2, "-c:a libmp3lame -b:a 128k"),
    File("Ogg Vorbis", "ogg", 44100, 2, "-c:a libvorbis -q:a 4"),
    File("Ogg Opus", "opus", 48000, 1, "-c:a libopus -b:a 32k"),
    File("M4A", "m4a", 16000, 1, "-c:a aac -b:a 48k"),
    File("M4A", "m4a", 44100, 2, "-c:a aac -b:a 128k"),
]
