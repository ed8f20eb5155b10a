"""Measures melstream beside its peers on one thread, after checking that their outputs agree, and prints tables.

pip install . -r bench/requirements.txt
cmake -B build -DMELS_TESTS=ON && cmake --build build
python bench/compare.py [--chart docs/speed.png] [ROW...]

The rows of whole files need the program ffmpeg, which encodes them.
"""

import os

# These must be settled before NumPy and torch load their maths libraries.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import argparse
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
from clips import FILES, ROOT, SECONDS, speech, stereo_speech
from matplotlib.figure import Figure
from peers import LogMel
from timing import Row, check_agreement, compare, machine, race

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
    "asrfront",
    "av",
]
SIZES = [
    LogMel(16000, 400, 160, 80),
    LogMel(16000, 512, 160, 80),
    LogMel(22050, 1024, 256, 80),
    LogMel(22050, 2048, 512, 128),
]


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


def asrfront_rows() -> Iterator[Row]:
    for preset, seconds, pads in [("whisper", 10, False), ("whisper-30s", 5, True)]:
        samples = speech(seconds, 16000)
        ours, theirs = partial(melstream.Extractor(preset), samples), peers.asrfront_whisper(samples, pads)
        yield compare(f"`{preset}`, {seconds} s", ours, {"asrfront": theirs}, 1e-3)


def shared_part(features: object) -> np.ndarray:
    """Resamplers differ above 6 kHz and at a clip's ends, and decoders differ in how much of the padding they keep."""
    return np.asarray(features)[:72, 2 : 100 * SECONDS - 2]


def file_rows() -> Iterator[Row]:
    """From a path to Whisper's features, with the file in the page cache."""
    whisper = melstream.Extractor("whisper")
    with tempfile.TemporaryDirectory() as folder:
        for file in FILES:
            path = file.write(Path(folder))
            ours, calls = partial(whisper.from_file, path), peers.whisper_of_file(path, file.rate)
            # FFmpeg has an Opus decoder of its own, and that standard leaves decoders more freedom than the others do.
            tolerance = 1e-1 if file.suffix == "opus" else 2e-2
            for name, call in calls.items():
                check_agreement(name, shared_part(ours()), shared_part(call()), tolerance)
            yield race(str(file), ours, calls)
            if file is FILES[0]:  # the form of LibriSpeech, also against the usual way to read it
                usual = "soundfile and torchaudio"
                yield race(str(file), ours, {usual: calls[usual]})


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
            soundfile.write(path, stereo_speech(10, 44100, i), 44100)
        ours, peer = (
            partial(list, torch.utils.data.DataLoader(Files(paths, load), batch_size=8))
            for load in (extractor(SIZES[0], resampler="sinc").from_file, theirs)
        )
        work = "DataLoader, 16 stereo WAV files of 10 s at 44.1 kHz"
        yield compare(work, ours, {"soundfile and torchaudio": peer}, 5e-2)


# Each group is a table of docs/performance.md.
FROM_SAMPLES = "Samples in memory"
GROUPS = {
    "Whole files to log-mel": {"files": file_rows},
    FROM_SAMPLES: {
        "logmel": partial(logmel_rows, 10, SIZES),
        "short": partial(logmel_rows, 1, SIZES[:1]),
        "asrfront": asrfront_rows,
        "whisper": whisper_rows,
        "kaldi": kaldi_rows,
        "librosa": librosa_rows,
        "from-44k": partial(resampler_rows, 44100),
        "from-48k": partial(resampler_rows, 48000),
    },
    "Many files": {"loader": loader_rows, "folder": folder_rows},
}
NAMES = [name for group in GROUPS.values() for name in group]


def draw(tables: dict[str, list[Row]], path: Path) -> None:
    """A panel for each table, all on one scale."""
    heights = [len(rows) for rows in tables.values()]
    figure = Figure(figsize=(10, 0.28 * sum(heights) + 0.45 * len(tables) + 0.5), layout="constrained")
    panels = figure.subplots(len(tables), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, rows) in zip(panels, tables.items(), strict=True):
        color = "#2a6f97" if title == FROM_SAMPLES else "#c8691c"
        bars = axes.barh(range(len(rows)), [row.ratio for row in rows], color=color)
        axes.bar_label(bars, [f"{row.ratio:.1f}  against {row.peer}" for row in rows], padding=4)
        axes.set_yticks(range(len(rows)), [row.work.replace("`", "") for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_title(title, loc="left", fontweight="bold", color=color)
        axes.axvline(1, color="#aaaaaa", linewidth=0.8)
        axes.spines[["top", "right"]].set_visible(False)
    longest = max(row.ratio for rows in tables.values() for row in rows)
    panels[-1].set(xlim=(0, 1.5 * longest), xlabel="times as fast, on one thread")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(NAMES)}; default: all")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the ratios as bars")
    arguments = parser.parse_args()
    names = arguments.rows or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no row {unknown.pop()}; choose from {', '.join(NAMES)}")

    torch.set_num_threads(1)
    print(machine())
    print(f"melstream {melstream.__version__}", *(f"{name} {version(name)}" for name in PACKAGES), sep=", ")
    tables = {}
    with torch.inference_mode():
        for title, group in GROUPS.items():
            for row in (row for name in group if name in names for row in group[name]()):
                if title not in tables:
                    print(f"\n## {title}\n\n{Row.HEADER}")
                print(row, flush=True)
                tables.setdefault(title, []).append(row)
    if arguments.chart:
        draw(tables, arguments.chart)


if __name__ == "__main__":
    main()
