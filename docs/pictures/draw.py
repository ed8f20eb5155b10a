"""Draws the tutorial's pictures from the sample, into this folder:  python docs/pictures/draw.py"""

import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import melstream
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from melstream.augment import Gain, Masks, Noise, Reverb, Speed
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).resolve().parent
SPEECH = HERE.parents[1] / "samples" / "speech.flac"
RATE = 16000


def show(axes: Axes, extractor: melstream.Extractor, features: NDArray[Any], title: str, **style: Any) -> None:
    by_bins = features if extractor.settings["layout"] == "bins-frames" else features.T
    seconds = by_bins.shape[1] * extractor.hop_length / extractor.sample_rate
    extent = (0, seconds, 0, len(by_bins))
    image = axes.imshow(by_bins, origin="lower", aspect="auto", extent=extent, cmap="magma", **style)
    axes.set_title(title, loc="left", fontsize=10)
    axes.set_ylabel("band")
    axes.figure.colorbar(image, ax=axes, pad=0.01)


def frames() -> Figure:
    extractor, (samples, _) = melstream.Extractor("logmel"), melstream.load(SPEECH, RATE)
    figure, (whole, close) = plt.subplots(2, figsize=(8, 3.8), layout="constrained")
    times, first, length = np.arange(len(samples)) / RATE, 20, len(extractor.window)
    whole.plot(times, samples, linewidth=0.3, color="0.35")
    for frame in range(first, first + 4):
        start = frame * extractor.hop_length - length // 2
        close.plot(times[start : start + length], extractor.window, label=f"frame {frame}")
    left, right = close.get_xlim()
    close.plot(times, samples, linewidth=0.8, color="0.35")
    whole.axvspan(left, right, color="tab:orange", alpha=0.5)
    whole.set(xlim=(0, times[-1]), ylabel="sample")
    close.set(xlim=(left, right), xlabel="seconds", ylabel="sample, and weight")
    close.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


def filters() -> Figure:
    bank = melstream.Extractor("logmel", n_fft=4096, n_mels=20, mel_norm="none").filterbank
    assert bank is not None
    figure, axes = plt.subplots(figsize=(8, 1.9), layout="constrained")
    axes.plot(np.linspace(0, RATE / 2, bank.shape[1]), bank.T, linewidth=1)
    axes.set(xlim=(0, RATE / 2), ylim=(0, 1.05), xlabel="Hz", ylabel="weight")
    return figure


def presets() -> Figure:
    figure, grid = plt.subplots(2, 2, figsize=(8, 4), layout="constrained", sharex=True)
    for axes, name in zip(grid.flat, ("whisper", "kaldi-fbank", "parakeet", "hifigan"), strict=True):
        extractor = melstream.Extractor(name)
        features = extractor.from_file(SPEECH)
        show(axes, extractor, features, f"{name}: {features.shape}")
    figure.supxlabel("seconds", fontsize=10)
    return figure


def augmentations() -> Figure:
    extractor, rng = melstream.Extractor("logmel"), np.random.default_rng(0)
    figure, grid = plt.subplots(3, 2, figsize=(8, 5.4), layout="constrained", sharex=True)
    with tempfile.TemporaryDirectory() as folder:
        hiss, room = Path(folder, "hiss.wav"), Path(folder, "room.wav")
        melstream.save(hiss, rng.normal(0, 0.1, RATE), RATE)
        melstream.save(room, rng.normal(0, 0.1, RATE) * np.exp(-np.arange(RATE) / 1500), RATE)
        steps = {
            "none": [],
            "Speed(1.25)": [Speed(1.25)],
            'Reverb("room.wav")': [Reverb(room)],
            'Noise("hiss.wav", snr=15)': [Noise(hiss, snr=15)],
            "Gain(db=-20)": [Gain(db=-20)],
            "Masks(time=(2, 60), bins=(2, 15))": [Masks(time=(2, 60), bins=(2, 15))],
        }
        for axes, (title, augment) in zip(grid.flat, steps.items(), strict=True):
            (batch,) = melstream.Loader(SPEECH, extractor, batch_size=1, augment=augment)
            show(axes, extractor, batch.features[0], title, vmin=-18, vmax=2)
            axes.set_xlim(0, 5)
    figure.supxlabel("seconds", fontsize=10)
    return figure


def main() -> None:
    for draw in (frames, filters, presets, augmentations):
        path = HERE / f"{draw.__name__}.png"
        draw().savefig(path, dpi=100)
        Image.open(path).convert("RGB").quantize().save(path, optimize=True)  # a third of the size


if __name__ == "__main__":
    main()
