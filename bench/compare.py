"""Measures melstream beside its peers on one thread, after checking that their outputs agree, and prints a table.

pip install . -r bench/requirements.txt
cmake -B build -DMELS_TESTS=ON && cmake --build build
python bench/compare.py [--chart docs/speed.png] [ROW...]
"""

import os

# These must be settled before NumPy and torch load their maths libraries.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import argparse
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

import melstream
import numpy as np
import peers
import soundfile
import soxr
import torch
import torchaudio
import transformers
from matplotlib.figure import Figure
from peers import LogMel
from timing import Row, check_agreement, compare, race

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("MELSTREAM_BUILD", ROOT / "build"))
PACKAGES = [
    "numpy",
    "torch",
    "torchaudio",
    "librosa",
    "kaldi-native-fbank",
    "soxr",
    "soundfile",
    "transformers",
]
SIZES = [
    LogMel(16000, 400, 160, 80),
    LogMel(16000, 512, 160, 80),
    LogMel(22050, 1024, 256, 80),
    LogMel(22050, 2048, 512, 128),
]


def speech(seconds: float, rate: int, seed: int = 0) -> np.ndarray:
    """The sample, looped, over noise at -50 dB: it fills every band, and compresses no better than a recording."""
    samples, own_rate = soundfile.read(ROOT / "samples" / "speech.flac", dtype="float32")
    looped = np.resize(soxr.resample(samples, own_rate, rate), round(seconds * rate))
    return (looped + np.random.default_rng(seed).normal(0, 0.003, len(looped))).astype(np.float32)


def extractor(mel: LogMel, **options) -> melstream.Extractor:
    sizes = {"sample_rate": mel.rate, "n_fft": mel.n_fft, "hop_length": mel.hop, "n_mels": mel.bands}
    return melstream.Extractor("logmel", mel_scale="htk", mel_norm="none", log_floor=peers.FLOOR, **sizes, **options)


def logmel_rows(seconds: int, sizes: list[LogMel]) -> Iterator[Row]:
    for mel in sizes:
        samples = speech(seconds, mel.rate)
        calls = {"torchaudio": peers.torchaudio_logmel(mel, samples), "librosa": peers.librosa_logmel(mel, samples)}
        yield compare(f"log-mel {mel}, {seconds} s", partial(extractor(mel), samples), calls, 1e-2)


def whisper_rows() -> Iterator[Row]:
    samples, theirs = speech(30, 16000), transformers.WhisperFeatureExtractor()
    calls = {"transformers": lambda: theirs(samples, sampling_rate=16000).input_features[0]}
    yield compare("`whisper-30s`, 30 s", partial(melstream.Extractor("whisper-30s"), samples), calls, 1e-3)


def kaldi_rows() -> Iterator[Row]:
    samples = speech(10, 16000)
    calls = {"kaldi-native-fbank": peers.knf_fbank(samples, 80), "torchaudio": peers.torchaudio_fbank(samples, 80)}
    ours = partial(melstream.Extractor("kaldi-fbank", n_mels=80), samples)
    yield compare("`kaldi-fbank`, 80 bands, 10 s", ours, calls, 1e-2)


def librosa_rows() -> Iterator[Row]:
    samples = speech(10, 22050)
    for preset, make in [("librosa-mfcc", peers.librosa_mfcc), ("librosa-pcen", peers.librosa_pcen)]:
        ours = partial(melstream.Extractor(preset), samples)
        yield compare(f"`{preset}`, 10 s", ours, {"librosa": make(samples)}, 1e-2)


def resampler_rows(rate: int) -> Iterator[Row]:
    samples = speech(10, rate)
    sinc = {"torchaudio": partial(torchaudio.transforms.Resample(rate, 16000), torch.from_numpy(samples))}
    hq = {"soxr HQ": partial(soxr.resample, samples, rate, 16000, "HQ")}
    for resampler, calls in [("sinc", sinc), ("hq", hq)]:
        ours = partial(melstream.resample, samples, rate, 16000, resampler=resampler)
        yield compare(f"`{resampler}` resampling, {rate / 1000:g} to 16 kHz, 10 s", ours, calls, 1e-3)


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def folder_rows() -> Iterator[Row]:
    """Whole processes, with the files in the page cache. 12 s is the mean length in LibriSpeech."""
    clips, seconds = 100, 12
    with tempfile.TemporaryDirectory() as folder:
        audio, out = Path(folder, "audio"), Path(folder, "features")
        audio.mkdir()
        paths = [audio / f"{i}.flac" for i in range(clips)]
        for i, path in enumerate(paths):
            soundfile.write(path, speech(seconds, 16000, i), 16000)
        convert = partial(run, BUILD / "melstream", "extract", "--jobs=1", audio, "-o", out)
        convert()
        ours = melstream.Extractor()
        for path in paths:
            check_agreement("the command", ours.from_file(path), np.load(out / f"{path.stem}.npy"), 1e-4)
        decode = {"libsndfile, only decoding": partial(run, BUILD / "bench" / "bench_decode", "--once", *paths)}
        work = f"the command, {clips} FLAC files of {seconds} s to .npy"
        yield race(work, convert, decode, partial(shutil.rmtree, out, ignore_errors=True))


class Files(torch.utils.data.Dataset):
    def __init__(self, paths: list[Path], load) -> None:
        self.paths, self.load = paths, load

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int):
        return self.load(self.paths[index])


def loader_rows() -> Iterator[Row]:
    """An epoch with no worker processes, so that both sides have one thread."""
    resample, transform = torchaudio.transforms.Resample(44100, 16000), peers.torchaudio_transform(SIZES[0])

    def theirs(path: Path) -> torch.Tensor:
        left, right = torch.from_numpy(soundfile.read(path, dtype="float32")[0]).T
        return transform(resample((left + right) * 0.5))  # several times as fast as mean() across interleaved channels

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{i}.wav") for i in range(16)]
        for i, path in enumerate(paths):
            soundfile.write(path, np.stack([speech(10, 44100, 2 * i), speech(10, 44100, 2 * i + 1)], 1), 44100)
        ours, peer = (
            partial(list, torch.utils.data.DataLoader(Files(paths, load), batch_size=8))
            for load in (extractor(SIZES[0], resampler="sinc").from_file, theirs)
        )
        work = "DataLoader, 16 stereo WAV files of 10 s at 44.1 kHz"
        yield compare(work, ours, {"soundfile and torchaudio": peer}, 5e-2)


ROWS = {
    "logmel": partial(logmel_rows, 10, SIZES),
    "short": partial(logmel_rows, 1, SIZES[:1]),
    "whisper": whisper_rows,
    "kaldi": kaldi_rows,
    "librosa": librosa_rows,
    "from-44k": partial(resampler_rows, 44100),
    "from-48k": partial(resampler_rows, 48000),
    "loader": loader_rows,
    "folder": folder_rows,
}


def draw(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 0.33 * len(rows) + 0.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([row.work.replace("`", "") for row in rows], [row.ratio for row in rows], color="#2a6f97")
    axes.bar_label(bars, [f"{row.ratio:.1f}  against {row.peer}" for row in rows], padding=4)
    axes.axvline(1, color="#aaaaaa", linewidth=0.8)
    axes.set(xlim=(0, 1.5 * max(row.ratio for row in rows)), xlabel="times as fast, on one thread")
    axes.margins(y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the ratios as bars")
    arguments = parser.parse_args()
    names = arguments.rows or list(ROWS)
    if unknown := set(names) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()}; choose from {', '.join(ROWS)}")

    torch.set_num_threads(1)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores")
    print(f"melstream {melstream.__version__}", *(f"{name} {version(name)}" for name in PACKAGES), sep=", ")
    print(f"\n{Row.HEADER}")
    rows = []
    with torch.inference_mode():
        for row in (row for name in names for row in ROWS[name]()):
            print(row, flush=True)
            rows.append(row)
    if arguments.chart:
        draw(rows, arguments.chart)


if __name__ == "__main__":
    main()
