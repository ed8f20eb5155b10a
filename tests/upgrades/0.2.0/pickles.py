"""Objects of release 0.2.0, and what a program of that release does with them.

With melstream 0.2.0 installed, `python pickles.py` stores each object's pickle and what came of using it. The tests use
the same pickles with today's code. The results are arrays and Python's own types, so they need no melstream to open.
"""

import contextlib
import copy
import dataclasses
import functools
import importlib
import os
import pickle
import shutil
import tempfile
from pathlib import Path

import melstream
import numpy as np
from melstream import Corpus, Extractor, ItemStatus, Segment

HERE = Path(__file__).resolve().parent
FOLDERS = ["tar", "tar-chunks", "tar-faulty", "segments", "half-segments", "segments-ark", "chunks"]
LAYOUTS = ["frames-bins", "bins-frames"]
TALK = "in/talk.wav"
CLIP = np.random.default_rng(0).uniform(-0.5, 0.5, 1200).astype(np.float32)
ITEMS = [(TALK, 3), (Segment(TALK, 0.2, 0.25), 4), (CLIP, 8000, 5), ("absent.wav", 6)]
ROWS = [{"speech": TALK, "tokens": [1, 2], "text": "a"}, {"speech": TALK, "tokens": [3], "text": "b"}]
LENGTHS = np.random.default_rng(0).integers(100, 400, 41)


def lay_out(folder):
    """Copies the stored corpora and their audio. A pickled Corpus knows its files by their sizes and times."""
    shutil.copytree(
        HERE.parents[1] / "cli" / "release-0.2.0", folder, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    for path in Path(folder).rglob("*"):
        os.utime(path, (1_700_000_000, 1_700_000_000))


def small(**options):
    return Extractor("logmel", sample_rate=8000, n_fft=256, win_length=200, hop_length=160, n_mels=4, **options)


def for_torch():
    return importlib.import_module("melstream.torch")


def open_corpus(name):
    return Corpus(f"/proc/self/cwd/{name}")  # This path is right in whichever folder the pickle is loaded.


def use_extractor(extractor):
    sizes = [extractor.frames(999), extractor.bins, extractor.settings["n_fft"]]
    return sizes, extractor(CLIP), extractor.from_file(TALK, 0.1, 0.1), extractor.batch([CLIP, TALK]).lengths


def use_segment(segment):
    again = Segment(segment.file, segment.offset, segment.duration)
    moved = dataclasses.replace(segment, offset=0.3)
    shown = repr(segment).startswith("Segment(")
    batch = small().batch([segment, moved])
    return segment.offset, segment.duration, shown, segment == again, len({segment, again, moved}), *batch[:2]


def use_status(status):
    fields = status.cut, status.error, status.damage, status.doubt
    changed = dataclasses.replace(status, cut=not status.cut)
    as_dict = dataclasses.asdict(status)
    return fields, status == ItemStatus(*fields), len({status, ItemStatus(*fields), changed}), as_dict["doubt"]


def use_batch(batch):
    features, lengths, status = batch
    is_batch = isinstance(batch, melstream.Batch)
    return features, lengths, [*map(use_status, status)], batch.mask, copy.deepcopy(batch).mask, is_batch


def use_info(info):
    tracks = [(each.sample_rate, each.channels, each.codec, each.language, each.is_default) for each in info.tracks]
    now = melstream.info(TALK)
    return info.duration, info.channels, info.codec, info.track, tracks, len({info, now}), info.tracks == now.tracks


def use_item(item):
    name, features, length, fields = item
    return name, np.array(features), length, fields, item.id == name and item.fields is fields


def use_corpus(corpus):
    items = [use_item(item) for item in corpus]
    last = use_item(corpus[corpus.ids[-1]])
    return len(corpus), list(corpus.ids), np.array(corpus.lengths), items, last, corpus.extractor.bins


def use_collated(batch):
    parts = [[(each.cut, each.error is None) for each in part] if part is batch.status else part for part in batch]
    kinds = for_torch().CollatedBatch, for_torch().CollatedAudioBatch
    return parts, batch.mask, type(batch)(*batch).mask, [isinstance(batch, kind) for kind in kinds]


def collate(batches=0, extractor=None, **options):
    made = for_torch().Collate(extractor or small(), **{"duration": 0.1, "seed": 5, "on_error": "skip", **options})
    for _ in range(batches):
        made(ITEMS)
    return made


def use_collate(collate, items=ITEMS):
    return [use_collated(collate(items)) for _ in range(2)]


def use_collate_in_a_worker(collate):
    import torch

    options = {"collate_fn": collate, "num_workers": 1, "generator": torch.Generator().manual_seed(1)}
    return [use_collated(batch) for batch in torch.utils.data.DataLoader(ITEMS, 2, **options)]


def sampler(passes=0, epoch=None, **options):
    made = for_torch().LengthSampler(LENGTHS, 1500, seed=3, **options)
    if epoch is not None:
        made.set_epoch(epoch)
    for _ in range(passes):
        list(made)
    return made


def use_sampler(sampler):
    passes = [list(sampler), list(sampler)]
    sampler.set_epoch(9)
    return len(sampler), passes, list(sampler)


def for_lhotse():
    return importlib.import_module("melstream.lhotse").MelstreamExtractor("kaldi-fbank", n_mels=8)


def use_for_lhotse(extractor):
    rebuilt = type(extractor)(extractor.config)
    shape = extractor.frame_shift, extractor.feature_dim(8000)
    return shape, extractor.to_dict(), extractor.extract(CLIP, 8000), rebuilt.extract(CLIP, 16000)


def wrapped():
    from melstream.transformers import wrap
    from transformers import WhisperFeatureExtractor

    return wrap(WhisperFeatureExtractor(feature_size=4, n_fft=64, hop_length=800, chunk_length=1))


def use_wrapped(extractor):
    from melstream.transformers import Wrapped

    return isinstance(extractor, Wrapped), extractor(CLIP, sampling_rate=16000, return_tensors="np").input_features


# For each object: what makes it, and what uses it.
partial = functools.partial
TABLES = {"custom_window": np.bartlett(16), "custom_filterbank": np.eye(4, 9), "stats": [[1] * 4, [2] * 4]}
PLAIN = {
    "Extractor": (lambda: Extractor("whisper", n_mels=4, on_damage="keep"), use_extractor),
    "Extractor with tables": (lambda: Extractor(sample_rate=8000, n_fft=16, hop_length=200, **TABLES), use_extractor),
    "Segment": (lambda: Segment(TALK, 0.1, 0.15), use_segment),
    "Segment to the end": (lambda: Segment(TALK, 0.35), use_segment),
    "Segment of bytes": (lambda: Segment(Path(TALK).read_bytes(), duration=0.1), use_segment),
    "ItemStatus": (lambda: ItemStatus(True, "an error", "some damage", "a doubt"), use_status),
    **{
        f"Batch {layout}": (lambda layout=layout: small(layout=layout).batch([TALK, CLIP, b""], 12, "skip"), use_batch)
        for layout in LAYOUTS
    },
    "AudioInfo": (lambda: melstream.info(TALK), use_info),
    "Option": (lambda: melstream.options()["window"], lambda it: it._asdict()),
    "DecodeError": (lambda: melstream.DecodeError("bad"), lambda it: (it.args, isinstance(it, ValueError))),
    "AudioWarning": (lambda: melstream.AudioWarning("odd"), lambda it: (it.args, isinstance(it, UserWarning))),
    **{f"Corpus {name}": (partial(open_corpus, name), use_corpus) for name in FOLDERS},
    "Corpus.ids": (lambda: open_corpus("segments").ids, lambda ids: (list(ids), "lossy" in ids)),
    "CorpusItem": (lambda: open_corpus("tar")[0], use_item),
}
AUGMENTED = {"speeds": (0.9, 1, 1.1), "augment": partial(np.multiply, 0.5), "waveforms": True}
TORCH = {
    "Collate": (collate, use_collate),
    "Collate after some batches": (lambda: collate(3, small(dither=0.1), speeds=(0.9, 1, 1.1)), use_collate),
    "Collate with waveforms": (partial(collate, 1, **AUGMENTED), use_collate),
    "Collate of whole files": (partial(collate, duration=None, max_frames=10), use_collate),
    "Collate of dicts": (partial(collate, audio_key="speech", label_fill=-1), partial(use_collate, items=ROWS)),
    "Collate in a worker": (collate, use_collate_in_a_worker),
    **{
        f"{kind} {layout}": (
            lambda layout=layout, kind=kind: collate(0, small(layout=layout), waveforms="Audio" in kind)(ITEMS),
            use_collated,
        )
        for kind in ("CollatedBatch", "CollatedAudioBatch")
        for layout in LAYOUTS
    },
    "Corpus.collate": (lambda: open_corpus("tar").collate, lambda it: tuple(it([*open_corpus("segments")][1:3]))),
    "LengthSampler": (sampler, use_sampler),
    "LengthSampler after some passes": (partial(sampler, 2), use_sampler),
    "LengthSampler with a chosen epoch": (partial(sampler, 1, 4), use_sampler),
    "LengthSampler of a rank": (partial(sampler, 1, rank=2, world_size=3), use_sampler),
    "MelstreamExtractor": (for_lhotse, use_for_lhotse),
    "wrapped WhisperFeatureExtractor": (wrapped, use_wrapped),
}


def plain(value):
    """Tensors become arrays, and tuples lists."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value.numpy() if hasattr(value, "numpy") else value


def store():
    assert melstream.__version__ == "0.2.0"
    stored = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        lay_out(folder)
        for name, (make, use) in (PLAIN | TORCH).items():
            pickled = pickle.dumps(make())
            stored[name] = pickled, plain(use(pickle.loads(pickled)))
    (HERE / "objects.pickle").write_bytes(pickle.dumps(stored))


if __name__ == "__main__":
    store()
