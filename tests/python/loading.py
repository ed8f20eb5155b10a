"""Corpora and helpers for the tests of Loader."""

import json
import struct
from pathlib import Path

import numpy as np
from melstream import Dataset
from sounds import noise, write_wav


def write_floats(path, samples, rate=16000):
    """A WAV file that keeps float32 samples exactly."""
    content = np.asarray(samples, "<f4").tobytes()
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 3, 1, rate, 4 * rate, 4, 32)
    body = b"WAVE" + form + b"data" + struct.pack("<I", len(content)) + content
    Path(path).write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return Path(path)


def dataset_of(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Dataset(path)


def make_corpus(folder, count=12):
    """Clips of up to a second, at two rates, in mono and stereo."""
    rows = []
    for index in range(count):
        rate, seconds = (16000, 22050)[index % 2], 0.3 + 0.7 * (index * 5 % count) / count
        write_wav(folder / f"{index}.wav", noise((1 + index % 3 // 2, int(seconds * rate)), index, "int16"), rate)
        rows.append({"path": f"{index}.wav", "text": f"clip {index}"} | ({"odd": index} if index % 2 else {}))
    return dataset_of(folder / "corpus.jsonl", rows)


def make_recipe(folder):
    """One step of each kind."""
    from melstream.augment import Gain, Masks, Noise, Reverb, Speed

    room = write_floats(folder / "room.wav", noise(5000, 1) * np.exp(-np.arange(5000) / 900), 22050)
    hum = write_wav(folder / "hum.wav", noise(30000, 2, "int16"), 8000)

    def add_offset(samples, rng):
        return samples + rng.uniform(-0.01, 0.01)

    changes = [Reverb(room, p=0.5), Noise(hum, p=0.5), Gain((-6, 6)), add_offset]
    return [Speed(0.9, 1, 1.1), *changes, Masks(time=(2, 10), bins=(2, 9))]


def digest(batch):
    """All of a batch, in a form that can be compared and holds on to none of its arrays."""
    parts = {name: part.numpy() if hasattr(part, "numpy") else part for name, part in vars(batch).items()}
    return {name: (part.shape, part.tobytes()) if hasattr(part, "shape") else part for name, part in parts.items()}


def digests(batches):
    return [digest(batch) for batch in batches]
