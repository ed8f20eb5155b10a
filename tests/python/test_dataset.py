"""Dataset: what it reads, and that its items are the command's."""

import gzip
import io
import json
import os
import pickle
import subprocess
import sys
import tarfile
import tracemalloc
from pathlib import Path

import melstream
import numpy as np
import pytest
from melstream import AudioWarning, Dataset, Extractor, Segment
from sounds import ROOT, SPEECH, assert_same, noise, speech_claiming, write_wav

PROGRAM = os.path.abspath(os.environ.get("MELSTREAM", ROOT / "build" / "melstream"))
ROWS = [
    {"path": "z.wav", "duration": 0.96, "text": "é", "tokens": [1, {"a": None}]},
    {"path": "sub/a.wav", "offset": 0.25, "duration": 0.5, "text": "second"},
    {"id": "rest", "path": "z.wav", "offset": 0.75},
    {"path": "sub/a.wav"},
]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("data/sub")
    write_wav("data/z.wav", noise(16000, dtype="int16"), 16000)
    write_wav("data/sub/a.wav", noise((2, 44100), 1, "int16"), 22050)
    write_rows(ROWS)


def write_rows(rows, path="data/rows.jsonl"):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def pack(members, path="a.tar", mode="w", **options):
    with tarfile.open(path, mode, **options) as shard:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            shard.addfile(member, io.BytesIO(content))
    return path


def shard_members():
    first, second = Path("data/z.wav").read_bytes(), SPEECH.read_bytes()
    return [
        *[("._z.TXT", b"\0"), ("z.TXT", b"words"), ("z.wav", first), ("z.json", b'{"a": 1}'), ("README", b"")],
        *[("é" * 90 + ".flac", second), ("é" * 90 + ".cls", b"3")],
    ]


def test_a_manifest_keeps_its_order_and_its_fields(monkeypatch):
    data = Dataset("data/rows.jsonl")
    monkeypatch.chdir("data")
    assert data.ids == ["z", "sub/a-250-750", "rest", "sub/a"] == [item.id for item in data]
    assert data.durations.tolist() == [0.96, 0.5, 0.25, 2] and not data.durations.flags.writeable
    assert [item.fields for item in data] == [{"text": "é", "tokens": [1, {"a": None}]}, {"text": "second"}, {}, {}]
    assert isinstance(data[-3], Segment) and (data[1].offset, data[1].duration) == (0.25, 0.5)
    assert melstream.load(Segment(data[1], 0.25))[0].shape == (5513,)
    assert pickle.loads(pickle.dumps(data[0])) == data[0]
    with pytest.raises(IndexError):
        data[4]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no command")
def test_its_items_give_the_commands_bytes():
    pack(shard_members())
    subprocess.run([PROGRAM, "extract", "-q", "a.tar", "--manifest=data/rows.jsonl", "-o", "out"], check=True)
    corpus, data = melstream.Corpus("out"), Dataset(["data/rows.jsonl", "a.tar"])
    made = sorted(corpus, key=lambda item: (item.id, str(item.fields)))
    ours = sorted(data, key=lambda item: (item.id, str(item.fields)))
    batch = corpus.extractor.batch(ours)
    for item, theirs, features in zip(ours, made, batch.features, strict=True):
        assert (item.id, item.fields) == (theirs.id, theirs.fields)
        assert_same(corpus.extractor.from_file(item), theirs.features)
        assert_same(features[: theirs.length], theirs.features)


def test_a_folder_is_in_the_order_of_its_paths():
    names = [f"many/{number % 3}/{number}" for number in np.random.default_rng(0).permutation(300)]
    for name in names:
        os.makedirs(Path(name).parent, exist_ok=True)
        write_wav(f"{name}.wav", noise(160 + len(name), dtype="int16"), 16000)
    data = Dataset(["data/z.wav", Path("many"), "data"], jobs=2)
    assert data.ids == ["z", *sorted(name[5:] for name in names), "sub/a", "z"]
    assert data.durations[1:-2].tolist() == [(165 + len(name)) / 16000 for name in data.ids[1:-2]]


def test_segments_lists_and_other_data_sets():
    Path("raw").write_bytes(bytes(8000))
    parts = [Segment("data/sub/a.wav", 1, channel=1, speed=2), Segment("raw", raw="mulaw", input_rate=8000)]
    data = Dataset(iter([*parts, Dataset("data/rows.jsonl")[1:3]]))
    assert data.ids == ["a-1000-end", "raw", "sub/a-250-750", "rest"] and data[2].fields == {"text": "second"}
    assert data.durations.tolist() == [0.5, 1, 0.5, 0.25]
    for part, item in zip(parts, data, strict=False):
        assert_same(Extractor().from_file(item), Extractor().from_file(part))

    Path("wav.scp").write_text("r data/sub/a.wav\nq data/z.wav\n")
    Path("segments").write_text("v r 1 -1 1\nu q 0 0.5\nw r 0 1\n")
    assert Dataset(list="wav.scp").ids == ["r", "q"]
    data = Dataset("data/z.wav", list="wav.scp", segments="segments")
    assert [(item.id, item.channel) for item in data] == [("z", None), ("v", 1), ("u", None), ("w", None)]


def test_the_flags_are_the_commands():
    Path("table").write_bytes(gzip.compress('a|"é|22050|44100\n'.encode()))
    flags = {"columns": "id,text,start,stop", "path_template": "sub/{id}.wav", "time_unit": "samples"}
    (item,) = Dataset("table", audio_root=Path("data"), **flags)
    assert (item.id, item.offset, item.duration, item.fields) == ("a", 1, 1, {"text": '"é'})
    assert Dataset("data/rows.jsonl", whole_files=True).durations.tolist() == [1, 2, 1, 2]
    Path("data/no ending").write_text("wav,start_time\nz.wav,1\n")
    with pytest.warns(AudioWarning, match='"start_time" looks like a time.* with offset_column'):
        Dataset("data/no ending")


def test_two_captions_of_one_clip_are_two_items():
    data = Dataset(write_rows([{"path": "z.wav", "text": text} for text in "ab"]))
    assert [(item.id, item.fields["text"]) for item in data] == [("z", "a"), ("z", "b")]


def test_a_bad_row_raises_with_its_line_or_is_listed():
    write_rows([*ROWS, {"path": "z.wav", "offset": "soon"}])
    with pytest.raises(ValueError, match=r"rows.jsonl, line 5: its offset"):
        Dataset("data/rows.jsonl")
    with pytest.warns(AudioWarning, match="line 5"):
        data = Dataset("data/rows.jsonl", on_error="skip")
    assert len(data) == 4 and len(data.skipped) == 1


def test_a_file_that_cannot_be_read_stays_with_no_duration():
    Path("data/page.wav").write_text("<html>")
    Path("data/unknown.flac").write_bytes(speech_claiming(0))
    with pytest.warns(AudioWarning, match=r"(?s)2 of the items.*line 1: .*gone.wav.*line 3: .*page.wav"):
        data = Dataset(write_rows([{"path": name} for name in ("gone.wav", "unknown.flac", "page.wav")]))
    np.testing.assert_equal(data.durations, [np.nan, melstream.info(SPEECH).duration, np.nan])
    assert [bool(status.error) for status in Extractor().batch(data, on_error="skip").status] == [True, False, True]


@pytest.mark.parametrize(
    ("source", "flags", "error", "words"),
    [
        ("dta", {}, FileNotFoundError, "dta"),
        ((), {"manifest": "gone"}, FileNotFoundError, "gone"),
        ("data/rows.jsonl", {"id_column": "key"}, ValueError, '"key", which id_column names'),
        ("data/rows.jsonl", {"time_unit": "hours"}, ValueError, "time_unit"),
        ((), {"segments": "segments"}, ValueError, "wav.scp"),
        ([b"RIFF"], {}, TypeError, "not of bytes"),
        ([Segment(b"RIFF")], {}, TypeError, "Segment of bytes"),
    ],
)
def test_misuse_is_named(source, flags, error, words):
    with pytest.raises(error, match=words):
        Dataset(source, **flags)


def test_select():
    data = Dataset("data/rows.jsonl")
    short = data.select(data.durations < 1)
    assert short.ids == data.ids[:3] and short.select([-1, 0, 0]).durations.tolist() == [0.25, 0.96, 0.96]
    assert len(data.select([])) == 0 and data[::-1].ids == data.ids[::-1]
    for which, error in (([True], ValueError), ([4], IndexError), ([0.5], TypeError)):
        with pytest.raises(error):
            data.select(which)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no libarchive")
@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_members_of_a_shard_are_read_in_any_order(form):
    clip = Path("data/z.wav").read_bytes()
    with pytest.warns(AudioWarning, match="several audio members"):
        data = Dataset(pack([*shard_members(), ("m.s1.wav", b"other"), ("m.wav", clip)], format=form))
    assert data.ids == ["z", "é" * 90, "m"]
    assert [item.fields for item in data] == [{"txt": "words", "json": {"a": 1}}, {"cls": 3}, {"s1.wav": b"other"}]
    for index, path in [(2, "data/z.wav"), (1, SPEECH), (0, "data/z.wav")]:
        assert_same(melstream.load(data[index])[0], melstream.load(path)[0])
        assert data.durations[index] == melstream.info(path).duration
    data.save("a.index")
    pack(shard_members())
    for use in (lambda: melstream.load(data[0]), lambda: data[0].fields, lambda: Dataset("a.index")):
        with pytest.raises(RuntimeError, match=r"a\.tar has changed"):
            use()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no libarchive")
def test_shards_that_cannot_be_indexed():
    for mode in ("gz", "xz"):
        with pytest.raises(ValueError, match="unpack it"):
            Dataset(pack(shard_members(), "a.tar", f"w:{mode}"))
    with pytest.raises(ValueError, match="sample e: its audio is empty"):
        Dataset(pack([("e.wav", b""), *shard_members()]))
    content = Path(pack(shard_members())).read_bytes()
    for broken in (content * 2, content[:20000]):
        Path("a.tar").write_bytes(broken)
        with pytest.raises(ValueError, match="not a whole tar"):
            Dataset("a.tar")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no libarchive")
@pytest.mark.parametrize("kept", [1000, 32400, 33280])
def test_zeros_that_start_within_a_member_get_a_warning(kept):
    content = Path(pack([("a.wav", Path("data/z.wav").read_bytes()), ("a.txt", b"label")])).read_bytes()
    Dataset("a.tar")
    Path("a.tar").write_bytes(content[:kept].ljust(len(content), b"\0"))
    with pytest.warns(AudioWarning, match="its last member ends in zeros"):
        Dataset("a.tar")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs GNU tar")
def test_a_sparse_member_is_refused_with_advice():
    os.truncate("data/z.wav", 1 << 20)
    subprocess.run(["tar", "--sparse", "--hole-detection=raw", "-cf", "a.tar", "data/z.wav", SPEECH], check=True)
    with pytest.raises(ValueError, match="without --sparse"):
        Dataset("a.tar")


def test_advice_is_given_in_python():
    os.mkdir("shards")
    pack([], "shards/a.tar")
    with pytest.raises(ValueError, match=r'glob\("FOLDER/\*.tar"\)'):
        Dataset("shards")
    with pytest.warns(AudioWarning, match='offset_column="onset" and end_column="offset"; or pass whole_files=True'):
        Dataset(write_rows([{"path": "z.wav", "onset": 0, "offset": 1}], "data/metadata.jsonl"))
    with pytest.warns(AudioWarning, match="metadata.jsonl is skipped.* manifest= "):
        Dataset("data")


def test_rows_take_under_100_bytes_beside_their_text():
    rows = [{"path": f"speaker{n % 97}/{n}.flac", "duration": 1.5, "a long name": "words"} for n in range(20_000)]
    write_rows(rows)
    tracemalloc.start()
    data = Dataset("data/rows.jsonl")
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used - sum(len(row["path"] + "words") for row in rows) < 100 * len(data)


@pytest.mark.torch
@pytest.mark.parametrize("workers", [0, 2])
def test_a_plain_loader_gets_the_fields_as_labels(workers):
    from melstream.torch import Collate
    from torch.utils.data import DataLoader

    data = Dataset(write_rows([{**row, "speaker": index} for index, row in enumerate(ROWS)]))
    first, second = DataLoader(data, 2, collate_fn=Collate(Extractor()), num_workers=workers)
    assert first.labels["text"] == ["é", "second"] and second.labels["speaker"].tolist() == [2, 3]
    assert first.lengths.tolist() == [101, 51] and first.offsets.tolist() == [0, 0.25]
