"""Corpus, LengthSampler and the extractor for lhotse."""

import io
import json
import os
import pickle
import shutil
import subprocess
import tarfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from melstream import AudioWarning, Corpus, Extractor
from sounds import ROOT, SPEECH, assert_same, noise, write_wav

PROGRAM = os.path.abspath(os.environ.get("MELSTREAM", ROOT / "build" / "melstream"))
OLD = ROOT / "tests" / "cli" / "release-0.1.0"
NAMES = ["a", 'b/é"', "c"]


@pytest.fixture(autouse=True)
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index in range(3):
        write_wav(tmp_path / f"{index}.wav", noise(3000 + 2000 * index, dtype="int16"), 16000)
    rows = [{"id": name, "path": f"{index}.wav", "tokens": [index] * index} for index, name in enumerate(NAMES)]
    (tmp_path / "rows").write_text("".join(json.dumps(row) + "\n" for row in [*rows, {"path": "absent.wav"}]))


def extract(*words):
    subprocess.run([PROGRAM, "extract", "-q", *words, "-o", "out"], capture_output=True)
    return Corpus("out")


@pytest.mark.parametrize("words", ["", "--preset=whisper", "--preset=whisper --format=ark", "--preset=whisper-30s"])
def test_items_are_what_the_extractor_gives(words):
    corpus = pickle.loads(pickle.dumps(extract("--manifest=rows", *words.split())))
    assert corpus.ids == NAMES and len(corpus) == 3 and "absent" not in corpus
    for index, item in enumerate(corpus):
        assert_same(item.features, corpus.extractor.from_file(f"{index}.wav"))
        assert isinstance(item.features, np.memmap) and item.fields == {"tokens": [index] * index}
        assert item.length == corpus.lengths[index] == corpus.extractor.batch([f"{index}.wav"]).lengths[0]
        assert corpus[item.id].id == corpus[index - 3].id == NAMES[index]
    corpus[0].features[:] = 0
    assert corpus[0].features.any()
    with pytest.raises(IndexError):
        corpus[3]
    with pytest.raises(KeyError):
        corpus["absent"]


@pytest.mark.filterwarnings("ignore:.*may lack items")
def test_shards_need_not_be_gathered_and_the_newest_row_wins():
    extract("--manifest=rows", "--format=ark")
    os.replace("2.wav", "0.wav")
    for shard in range(2):
        corpus = extract("--manifest=rows", "--format=ark", f"--shard={shard}/2")
    assert corpus.ids == NAMES and corpus.lengths.tolist() == [44, 32, 44]
    extract("--manifest=rows", "--format=ark")
    with pytest.raises((RuntimeError, FileNotFoundError)):
        corpus[0]


def test_tar_shards():
    with tarfile.open("a.tar", "w") as shard:
        for key in ("z", "long" * 40):
            shard.add("1.wav", f"{key}.wav")
            for extension, content in {"txt": b"words", "json": b'{"a": 1}', "cls": b"3", "jpg": b"\xff"}.items():
                member = tarfile.TarInfo(f"{key}.{extension}")
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))
    corpus = extract("--preset=whisper", "a.tar", "0.wav")
    assert corpus.ids == ["0", "z", "long" * 40] and corpus.lengths.tolist() == [18, 31, 31]
    assert corpus["long" * 40].fields == {"txt": "words", "json": {"a": 1}, "cls": 3, "jpg": b"\xff"}
    assert_same(corpus["z"].features, Extractor("whisper").from_file("1.wav"))


def pack(members):
    with tarfile.open("a.tar", "w") as shard:
        for name, content in members:
            if isinstance(content, np.ndarray):
                np.save("member.npy", content)
            shard.add("member.npy" if isinstance(content, np.ndarray) else content, name)


def as_of_0_2_0():
    """Takes the index away."""
    os.remove("out/a.tar.jsonl")
    row = json.loads(Path("out/manifest.jsonl").read_text())
    del row["index_bytes"], row["index_checksum"]
    Path("out/manifest.jsonl").write_text(json.dumps(row) + "\n")


def test_the_index_says_which_member_and_which_frames_are_real():
    lookalike = np.ones((80, 7), "f")
    pack([("a.EMB.npy", lookalike), ("a.mix.wav", "0.wav"), ("a.s1.wav", "1.wav"), ("b.npy", lookalike)])
    (item,) = extract("--preset=whisper-30s", "a.tar")
    assert (item.id, item.length, sorted(item.fields)) == ("a", 18, ["emb.npy", "s1.npy"])
    assert_same(item.features, Extractor("whisper-30s").from_file("0.wav"))
    Path("out/a.tar.jsonl").write_text(Path("out/a.tar.jsonl").read_text().replace('"checksum": "', '"checksum": "0'))
    with pytest.raises(ValueError, match="index"):
        Corpus("out")
    os.rename("out/a.tar.jsonl", "index")
    with pytest.raises(FileNotFoundError, match="extract again"):
        Corpus("out")
    os.rename("index", "out/a.tar.jsonl")
    as_of_0_2_0()
    with pytest.raises(ValueError, match="cannot be told"):
        Corpus("out")


def test_an_older_shard_gives_the_right_member_and_warns_of_padding():
    pack([("a.embedding.npy", np.ones((1, 192), "f")), ("a.speech.wav", "0.wav")])
    extract("--preset=whisper-30s", "a.tar")
    as_of_0_2_0()
    with pytest.warns(AudioWarning, match="padding"):
        assert Corpus("out")[0].features.shape == (80, 3000)


def test_an_unfinished_folder_gives_a_warning():
    with pytest.warns(AudioWarning, match="1 of its 4 shards"):
        extract("--manifest=rows", "--shard=0/4")
    extract("--manifest=rows")
    os.mkdir("out/.melstream-0-of-1")
    Path("out/.melstream-0-of-1/unfinished").touch()
    with pytest.warns(AudioWarning, match="was stopped"):
        Corpus("out")


def test_a_replaced_output_is_refused_but_a_copied_one_is_read():
    corpus = extract("--manifest=rows")
    date = os.stat("out/manifest.jsonl").st_mtime_ns + 10**9
    shutil.copyfile("out/c.npy", "out/a.npy")
    for name in "ac":
        os.utime(f"out/{name}.npy", ns=(date, date))
    assert corpus["c"].features.shape == (44, 80)
    with pytest.raises(ValueError, match="has changed"):
        corpus["a"]


@pytest.mark.filterwarnings("ignore:.*may lack items")
@pytest.mark.parametrize(
    ("folder", "count"), [("npy", 6), ("ark", 6), ("with-stats", 6), ("half-npy", 4), ("half-ark", 4)]
)
def test_folders_of_the_first_release(folder, count):
    corpus = Corpus(OLD / folder)
    assert len(corpus) == count and all(item.features.shape == (item.length, 8) for item in corpus)
    if folder == "with-stats":
        with pytest.raises(ValueError, match="stats"):
            _ = corpus.extractor
    else:
        np.testing.assert_allclose(
            corpus["a/four"].features, corpus.extractor.from_file(OLD / "audio/a/four.wav"), atol=1e-3
        )


def test_what_is_wrong_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"settings\.json"):
        Corpus(".")
    corpus = extract("--manifest=rows")
    os.truncate("out/a.npy", 200)
    with pytest.raises(ValueError, match=r"a\.npy is damaged"):
        corpus["a"]


def test_many_rows_take_little_memory_and_many_items_few_descriptors(tmp_path):
    extract("0.wav", "--format=ark")
    line = (tmp_path / "out/manifest.jsonl").read_text()
    held = len(os.listdir("/dev/fd")), [Corpus("out")[0] for _ in range(300)]
    assert len(os.listdir("/dev/fd")) - held[0] <= 128 and np.array_equal(held[1][0].features, held[1][-1].features)

    (tmp_path / "out/manifest.jsonl").write_text("".join(line.replace('"0"', f'"{i:05}"') for i in range(20_000)))
    tracemalloc.start()
    corpus = Corpus("out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(corpus) == 20_000 and peak < 100 * len(corpus) and "12345" in corpus


@pytest.mark.torch
def test_a_loader_takes_the_corpus_as_it_is_or_in_padded_batches():
    from melstream.torch import LengthSampler
    from torch.utils.data import DataLoader

    corpus = extract("--manifest=rows", "--preset=whisper", "--out-fill=-2")
    assert [item.id[0] for item in DataLoader(corpus, num_workers=1)] == NAMES
    (batch,) = DataLoader(corpus, batch_sampler=LengthSampler(corpus.lengths, 999), collate_fn=corpus.collate)
    wanted = corpus.extractor.batch([f"{NAMES.index(name)}.wav" for name in batch.id])
    assert_same(batch.features.numpy(), wanted.features)
    assert batch.length.tolist() == wanted.lengths.tolist() and batch.fields["tokens"].shape == (3, 2)


@pytest.mark.torch
@pytest.mark.parametrize(("count", "ranks"), [(2000, 1), (2000, 3), (10, 4), (2, 3), (0, 2)])
def test_the_sampler_keeps_its_budget_and_gives_each_rank_as_many(count, ranks):
    from melstream.torch import LengthSampler

    lengths = np.random.default_rng(count).integers(0, 1500, count)
    samplers = [LengthSampler(lengths, 8000, rank=rank, world_size=ranks) for rank in range(ranks)]
    epochs = [[list(sampler) for sampler in samplers] for _ in range(2)]
    assert {len(share) for shares in epochs for share in shares} == {len(samplers[0])}
    first, second = ([batch for share in shares for batch in share] for shares in epochs)
    given = sorted(index for batch in first for index in batch)
    assert (given if count >= ranks else sorted(set(given))) == list(range(count))
    padded = [len(batch) * lengths[batch].max() for batch in first]
    assert max(padded, default=0) <= 8000
    if count > 100:
        assert lengths.sum() > 0.9 * sum(padded)
        assert len(set(map(frozenset, first)) & set(map(frozenset, second))) < len(first) / 10
    samplers[0].set_epoch(0)
    assert list(samplers[0]) == list(samplers[0]) == epochs[0][0]


@pytest.mark.torch
@pytest.mark.parametrize("preset", ["kaldi-fbank", "whisper", "w2v-bert"])
def test_lhotse_on_the_fly_and_stored(preset):
    import lhotse
    from lhotse.dataset import OnTheFlyFeatures
    from melstream.lhotse import MelstreamExtractor

    MelstreamExtractor(preset, n_mels=40).to_yaml("extractor.yaml")
    extractor = lhotse.FeatureExtractor.from_yaml("extractor.yaml")
    cuts = (
        lhotse.CutSet.from_cuts(lhotse.Recording.from_file(path).to_cut() for path in (SPEECH, "1.wav"))
        .resample(16000)
        .to_eager()
    )
    features, lengths = OnTheFlyFeatures(extractor)(cuts)
    stored = cuts.compute_and_store_features(
        extractor, "features", storage_type=lhotse.NumpyFilesWriter, progress_bar=False
    )
    lhotse.validate(stored, read_data=True)
    for cut, row, length in zip(stored, features, lengths, strict=True):
        assert_same(cut.load_features(), row[:length].numpy())
        ours = Extractor(preset, n_mels=40, layout="frames-bins")(cut.load_audio()[0])
        assert_same(ours[:length], row[: min(length, len(ours))].numpy())


@pytest.mark.torch
def test_lhotse_options_change_a_config():
    from melstream.lhotse import MelstreamConfig, MelstreamExtractor

    config = MelstreamConfig("kaldi-fbank", n_mels=40, hop_length=320)
    extractor = MelstreamExtractor(config, n_mels=80)
    assert (extractor.feature_dim(16000), extractor.frame_shift, config.options["n_mels"]) == (80, 0.02, 40)
