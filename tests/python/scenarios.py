"""Workloads for test_memory.py. Each runs in a process of its own, and prints its growth in bytes:

python scenarios.py NAME [ARGUMENT...]
"""

import contextlib
import json
import multiprocessing
import sys
import tempfile
import threading
from pathlib import Path

import melstream
import numpy as np
from sounds import LONG, SPEECH, noise, resident_bytes, write_wav

RATES = [8000, 16000, 22050, 24000, 32000, 44100, 48000]


def growth(step, warm_rounds, rounds):
    for _ in range(warm_rounds):
        step()
    before = resident_bytes()
    for _ in range(rounds - warm_rounds):
        step()
    return resident_bytes() - before


def transform_per_item():
    import torch
    from melstream.torch import MelSpectrogram

    for round in range(200_000 if LONG else 4_000):
        mel = MelSpectrogram()(torch.rand(1, 88200))
        if round == 999:
            before = resident_bytes()
    assert mel.shape == (1, 128, 442)
    return resident_bytes() - before


def mixed_clips():
    """2,000 clips of 1 to 20 s."""
    audio, rng = noise(20 * max(RATES)), np.random.default_rng(0)
    for rate in rng.choice(RATES, 2000):
        yield audio[: rng.integers(rate, 20 * rate)], rate


def mixed_clips_into_out():
    extractor = melstream.Extractor()
    out = np.ones(extractor.shape(20 * 16000), np.float32)
    unseen, before = set(RATES), None
    for clip, rate in mixed_clips():
        extractor(clip, rate, out)
        unseen.discard(rate)
        if not unseen and before is None:
            before = resident_bytes()
        after = resident_bytes()
    return after - before


def mixed_clips_beyond_kept_results():
    extractor, kept = melstream.Extractor(), []
    for index, (clip, rate) in enumerate(mixed_clips()):
        if index == 0:
            before = resident_bytes()
        features = extractor(clip, rate)
        if index % 100 == 0:
            kept.append(features)
        after = resident_bytes()
    return after - before - sum(features.nbytes for features in kept)


def short_lived_threads():
    extractor, clip = melstream.Extractor(), noise(8000)

    def step():
        threads = [threading.Thread(target=extractor, args=(clip, 44100)) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    return growth(step, 200, 10_000 if LONG else 700)


def abandoned_streams():
    shared, clip = melstream.Extractor(), noise(2000)

    def step():
        for extractor in [shared, melstream.Extractor()]:
            extractor.stream(44100).push(clip)

    return growth(step, 100, 200_000 if LONG else 10_000)


def files_and_errors():
    extractor, content, bad_clip = melstream.Extractor(), SPEECH.read_bytes(), np.r_[noise(100), np.nan]

    def step():
        extractor.from_file(bytearray(content), duration=0.02)
        melstream.load(SPEECH, 8000, samples=100)
        extractor.batch([bad_clip, "missing.wav", b"<html></html>"], 5, "skip")
        with contextlib.suppress(ValueError):
            melstream.Extractor(custom_window=np.ones(5000))

    return growth(step, 100, 50_000 if LONG else 1_500)


def _read_rows(data, answers):
    def private_bytes():
        lines = Path("/proc/self/smaps_rollup").read_text().splitlines()
        return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Private_Dirty"))

    assert all(item.fields for item in data[:1000])
    before = private_bytes()
    assert all(item.fields for item in data)
    answers.put(private_bytes() - before)


def dataset_in_worker(method):
    """What the pages that a worker alone holds grow by in one pass."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows").write_text(
            "".join(f'{{"path": "{n}", "duration": 1, "n": "{n}"}}\n' for n in range(50_000))
        )
        data = melstream.Dataset(Path(folder, "rows"))
    context = multiprocessing.get_context(method)
    answers = context.Queue()
    context.Process(target=_read_rows, args=(data, answers)).start()
    return answers.get(timeout=120)


class ReportingCollate:
    def __init__(self, collate):
        self.collate = collate

    def __call__(self, items):
        from torch.utils.data import get_worker_info

        return self.collate(items), get_worker_info().id, resident_bytes()


def loader_workers(method):
    """For each data set, the most that a worker's peak in any epoch exceeds its peak in the first."""
    from melstream.torch import Collate
    from torch.utils.data import DataLoader

    rng, growths, order = np.random.default_rng(0), [], []
    count = 64 if LONG else 16
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for index, seconds in enumerate([*rng.uniform(0.5, 2, count), *rng.uniform(4, 8, count)]):
            rate = RATES[index % len(RATES)]
            paths.append(write_wav(Path(folder, f"{index}.wav"), noise((2, int(seconds * rate)), 0, "int16"), rate))
        # The same workers serve both data sets, which is harder on them than a new loader.
        loader = DataLoader(
            paths,
            batch_size=2,
            sampler=order,
            num_workers=2,
            collate_fn=ReportingCollate(Collate(melstream.Extractor())),
            multiprocessing_context=method,
            persistent_workers=True,
            prefetch_factor=1,  # or a reading may count an earlier batch that still waits in the queue
            timeout=120,
        )
        for first in [0, count]:
            order[:] = range(first, first + count)
            peaks = np.zeros((20, 2), np.int64)
            for epoch in peaks:
                for _, worker, resident in loader:
                    epoch[worker] = max(epoch[worker], resident)
            assert peaks.all()
            growths.append(int((peaks[1:] - peaks[0]).max()))
    return growths


def starts_of_long_epochs():
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.jsonl")
        rows.write_text(400_000 * (json.dumps({"path": str(SPEECH), "offset": 1, "duration": 0.1}) + "\n"))
        loader = melstream.Loader(rows, melstream.Extractor(), batch_seconds=0.2, threads=0)
        sizes = []
        for _ in range(6):
            for _ in loader:
                sizes.append(resident_bytes())
                break
    return max(sizes) - sizes[0]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
