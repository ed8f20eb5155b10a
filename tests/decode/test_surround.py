"""The Whisper presets mix surround sound as ffmpeg does."""

import subprocess

import numpy as np
import pytest
from reading import PROGRAMS
from recordings import signal


def features(path, *options):
    subprocess.run([PROGRAMS.parent / "melstream", "extract", *options, "--overwrite", path, "-o", "a.npy"], check=True)
    return np.load("a.npy")


@pytest.mark.parametrize(
    ("name", "layout", "channels"),
    [
        ("a.wav", "2.1", 3),
        ("a.wav", "4.0", 4),
        ("a.wav", "7.1(wide)", 8),
        ("a.flac", "3.0", 3),
        ("a.flac", "quad", 4),
        ("a.flac", "6.0", 6),
        ("a.flac", "6.1", 7),
        ("a.aiff", "5.1", 6),
        ("a.ogg", "5.1", 6),
        ("a.ac3", "5.1(side)", 6),
    ],
)
@pytest.mark.plain
def test_the_mix(name, layout, channels):
    ffmpeg = ["ffmpeg", "-v", "error"]
    raw = f"-f s16le -ar 48000 -channel_layout {layout} -i -".split()
    subprocess.run([*ffmpeg, *raw, name], input=signal(48000, channels, 0.5).tobytes(), check=True)
    subprocess.run([*ffmpeg, "-i", name, "-ac", "1", "-ar", "16000", "mono.wav"], check=True)
    ours, theirs = features(name, "--preset=whisper")[:, :45], features("mono.wav", "--preset=whisper")[:, :45]
    assert np.abs(ours - theirs).mean() < 0.002
    assert np.abs(features(name, "--preset=whisper", "--resampler=hq")[:, :45] - theirs).mean() > 0.002
