"""The Whisper presets mix surround sound as ffmpeg does."""

import subprocess

import numpy as np
import pytest
from reading import PROGRAMS
from recordings import signal


def features(path, *options):
    subprocess.run([PROGRAMS.parent / "melstream", "extract", *options, "--overwrite", path, "-o", "a.npy"], check=True)
    return np.load("a.npy")


LAYOUTS = [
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
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """For each name and layout, a folder with that file and ffmpeg's mix of it."""
    made, raws, encodes, files, mixes = {}, [], [], [], []
    for index, (name, layout, channels) in enumerate(LAYOUTS):
        folder = made[name, layout] = tmp_path_factory.mktemp("surround")
        signal(48000, channels, 0.5).tofile(folder / "raw")
        raws += ["-f", "s16le", "-ar", "48000", "-channel_layout", layout, "-i", folder / "raw"]
        encodes += ["-map", str(index), folder / name]
        files += ["-i", folder / name]
        mixes += ["-map", str(index), "-ac", "1", "-ar", "16000", folder / "mono.wav"]
    for words in raws + encodes, files + mixes:
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *words], check=True)
    return made


@pytest.mark.parametrize(("name", "layout"), [case[:2] for case in LAYOUTS])
@pytest.mark.plain
def test_the_mix(folders, monkeypatch, name, layout):
    monkeypatch.chdir(folders[name, layout])
    ours, theirs = features(name, "--preset=whisper")[:, :45], features("mono.wav", "--preset=whisper")[:, :45]
    assert np.abs(ours - theirs).mean() < 0.002
    assert np.abs(features(name, "--preset=whisper", "--resampler=hq")[:, :45] - theirs).mean() > 0.002
