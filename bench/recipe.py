"""The corpus and the recipe that the benchmarks of Loader share, with melstream and with lhotse."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import melstream
import numpy as np
from melstream.augment import Masks, Noise, Reverb, Speed

RATE = 16000
BATCH_SECONDS = 200
SPEECH = Path(__file__).resolve().parents[1] / "samples" / "speech.flac"


def write_audio(folder: Path, count: int, shortest: float, longest: float) -> list[dict[str, Any]]:
    """Utterances as FLAC, and noises and responses as WAV, as LibriSpeech, MUSAN and OpenSLR 28 have them."""
    rng, speech, rows = np.random.default_rng(0), melstream.load(SPEECH, RATE)[0].ravel(), []
    for name in ("speech", "noises", "responses"):
        (folder / name).mkdir()
    for index in range(count):
        clip = np.resize(np.roll(speech, rng.integers(len(speech))), int(rng.uniform(shortest, longest) * RATE))
        path = folder / "speech" / f"{index}.flac"
        melstream.save(path, clip * 0.7 + rng.normal(0, 0.002, len(clip)).astype("f4"), RATE, bits_per_sample=16)
        rows.append({"audio_filepath": str(path), "duration": len(clip) / RATE, "text": f"utterance {index}"})
    for index in range(20):
        noise = rng.normal(0, 0.1, int(rng.uniform(5, 120) * RATE))
        melstream.save(folder / "noises" / f"{index}.wav", noise.astype("f4"), RATE, bits_per_sample=16)
        response = rng.normal(0, 0.05, RATE) * np.exp(-np.arange(RATE) / rng.uniform(800, 2400))
        response[:100], response[100] = 0, 0.9
        melstream.save(folder / "responses" / f"{index}.wav", response.astype("f4"), RATE, bits_per_sample=16)
    return rows


def write_manifest(folder: Path, rows: list[dict[str, Any]], count: int) -> None:
    """More rows than files use the files again."""
    with (folder / "rows.jsonl").open("w") as file:
        for index in range(count):
            print(json.dumps({"id": str(index)} | rows[index % len(rows)]), file=file)


def read_rows(folder: Path) -> Iterator[dict[str, Any]]:
    with (folder / "rows.jsonl").open() as file:
        yield from map(json.loads, file)


def extractor() -> melstream.Extractor:
    return melstream.Extractor("kaldi-fbank", n_mels=80)


def our_loader(folder: Path, threads: int, augmented: bool = True) -> melstream.Loader:
    steps = [
        Speed(0.9, 1, 1.1),
        Reverb(folder / "responses", p=0.5),
        Noise(folder / "noises", snr=(10, 20), p=0.5),
        Masks(time=(2, 100), bins=(2, 27)),
    ]
    return melstream.Loader(
        folder / "rows.jsonl", extractor(), batch_seconds=BATCH_SECONDS, augment=steps * augmented, threads=threads
    )


def write_cuts(folder: Path) -> None:
    """The manifest as lhotse keeps it."""
    import lhotse

    with lhotse.CutSet.open_writer(folder / "cuts.jsonl") as cuts:
        for row in read_rows(folder):
            name, seconds = row["id"], row["duration"]
            source = lhotse.AudioSource("file", [0], row["audio_filepath"])
            cut = lhotse.Recording(name, [source], RATE, round(seconds * RATE), seconds).to_cut()
            cut.supervisions = [lhotse.SupervisionSegment(name, name, 0, seconds, text=row["text"])]
            cuts.write(cut)


def lhotse_loader(folder: Path, workers: int) -> Any:
    import lhotse
    import torch
    from lhotse import dataset

    torch.set_num_threads(1)
    noises, responses = (lhotse.RecordingSet.from_dir(folder / name, "*.wav") for name in ("noises", "responses"))
    batches = dataset.K2SpeechRecognitionDataset(
        cut_transforms=[
            dataset.PerturbSpeed([0.9, 1.1], p=2 / 3),
            dataset.ReverbWithImpulseResponse(responses, p=0.5),
            dataset.CutMix(lhotse.CutSet.from_manifests(noises), snr=(10, 20), p=0.5, pad_to_longest=False),
        ],
        input_transforms=[dataset.SpecAugment(time_warp_factor=None, num_frame_masks=2, p=1)],
        input_strategy=dataset.OnTheFlyFeatures(lhotse.Fbank(lhotse.FbankConfig(num_mel_bins=80))),
    )
    cuts = lhotse.CutSet.from_jsonl_lazy(folder / "cuts.jsonl")
    sampler = dataset.DynamicBucketingSampler(cuts, max_duration=BATCH_SECONDS, shuffle=True)
    return torch.utils.data.DataLoader(batches, sampler=sampler, batch_size=None, num_workers=workers)
