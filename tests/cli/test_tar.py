"""Tar shards in WebDataset's convention."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import webdataset
from command import contents, cut_short, features, manifest, noise, run, write_wav


def wav(count, seed=0):
    return write_wav("member.wav", noise(count, seed=seed)).read_bytes()


def pack(path, members, mode="w"):
    Path(path).parent.mkdir(exist_ok=True)
    with tarfile.open(path, mode) as shard:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            shard.addfile(member, io.BytesIO(content))


def unpack(path):
    with tarfile.open(path) as shard:
        return [(member.name, shard.extractfile(member).read()) for member in shard]


def samples(count):
    return [
        pair for i in range(count) for pair in ((f"s/{i}.txt", b"text %d" % i), (f"s/{i}.wav", wav(900 + 700 * i, i)))
    ]


def as_features(members, *words):
    return [
        (name[:-3] + "npy", run("extract", *words, "-", "-o", "-", input=data).stdout)
        if name.endswith(".wav")
        else (name, data)
        for name, data in members
    ]


@pytest.mark.parametrize(
    ("name", "mode"), [("a.tar", "w"), ("a.tar.gz", "w:gz"), ("a.tgz", "w:gz"), ("a.tar.xz", "w:xz")]
)
def test_audio_becomes_arrays_and_the_rest_is_copied(name, mode):
    members = [*samples(3), ("long é" * 40 + ".mix.wav", wav(600_000)), ("big.bin", bytes(3 << 20)), ("empty.cls", b"")]
    pack(name, members, mode)
    run("extract", "--preset=whisper", name, "-o", "out")
    assert unpack("out/a.tar") == as_features(members, "--preset=whisper")
    assert [(row["output"], row["clips"]) for row in manifest("out")] == [("a.tar", 4)]


def test_webdataset_reads_the_result():
    pack("a.tar", samples(3))
    run("extract", "a.tar", "-o", "out")
    read = list(webdataset.WebDataset("out/a.tar", shardshuffle=False).decode())
    assert [(sample["__key__"], sample["txt"]) for sample in read] == [(f"s/{i}", f"text {i}") for i in range(3)]
    assert np.array_equal(read[2]["npy"], features("member.wav"))


def test_names_never_reach_the_disk(tmp_path):
    members = [("../up.wav", wav(900)), (f"{tmp_path}/rooted.txt", b"x")]
    pack("work/a.tar", members)
    run("extract", "a.tar", "-o", "out", cwd="work")
    assert sorted(contents(".")) == [
        "member.wav",
        "work/a.tar",
        "work/out/a.tar",
        "work/out/a.tar.jsonl",
        "work/out/manifest.jsonl",
        "work/out/settings.json",
    ]
    assert unpack("work/out/a.tar") == as_features(members)


def test_a_bad_member_costs_its_sample():
    good = samples(2)
    bad = [
        ("x.txt", b"before"),
        ("x.wav", wav(400_000)[:-999]),
        ("x.cls", b"1"),
        ("y.wav", "s/0.wav"),
        ("z.wav", wav(900)),
        ("z.npy", b""),
    ]
    pack("a.tar", good[:2] + bad + good[2:])
    message = run("extract", "a.tar", "-o", "out", status=1).stderr
    assert all(f"a.tar, member {name}" in message for name in ("x.wav", "y.wav", "z.npy")) and "3 left out" in message
    assert unpack("out/a.tar") == as_features(good)
    assert "1 skipped as up to date, 3 left out" in run("extract", "a.tar", "-o", "out", status=1).stderr


@pytest.mark.parametrize(
    ("mode", "size"), [("w", 0), ("w", 700), ("w", 1024), ("w", 2000), ("w", 3584), ("w:gz", 3000)]
)
def test_a_cut_shard_is_an_error_with_no_output(mode, size):
    pack("a.tar", samples(3), mode)
    os.truncate("a.tar", size)
    assert "not a whole tar" in run("extract", "a.tar", "-o", "out", status=1).stderr
    assert sorted(os.listdir("out")) == ["manifest.jsonl", "settings.json"]


def test_shards_resume_and_stay_safe(clip):
    for i in range(4):
        pack(f"in/{i}.tar", samples(i + 1))
    words = ["extract", "--list=-", "--root=in", "-o"]
    listing = "".join(f"in/{i}.tar\n" for i in range(4)).encode()
    run(*words, "whole", input=listing)
    for shard in range(2):
        run(*words, "out", f"--shard={shard}/2", input=listing)
    cut_short("out/3.tar")
    assert "1 converted, 3 skipped" in run(*words, "out", input=listing).stderr
    assert contents("out") == contents("whole")

    pack("out/1.tar", [("mine.txt", b"mine")])
    assert "1.tar is in the way" in run(*words, "out", "--n-mels=8", "--overwrite", input=listing, status=1).stderr
    assert unpack("out/1.tar") == [("mine.txt", b"mine")]
    assert "also an input" in run(*words, "in", "--overwrite", input=listing, status=2).stderr
    assert "--format ark" in run("extract", "in/0.tar", "--format=ark", "-o", "ark", status=1).stderr
    assert "name a folder" in run("extract", "in/0.tar", "-o", "a.npy", status=2).stderr
    assert "FOLDER/*.tar" in run("extract", "in", clip, "-o", "other").stderr


def test_stats_measure_the_audio_members():
    members = samples(3)
    pack("a.tar", members)
    Path("s").mkdir()
    for name, content in members:
        Path(name).write_bytes(content)
    run("stats", "a.tar", "-o", "shard.npy")
    run("stats", "s", "-o", "folder.npy")
    assert np.array_equal(np.load("shard.npy"), np.load("folder.npy"))


@pytest.mark.parametrize("program", ["gzip", "bzip2", "xz", "zstd"])
def test_any_flipped_bit_of_a_compressed_shard_fails_it_or_changes_nothing(program):
    pack("a.tar", samples(2))
    run("extract", "a.tar", "-o", "whole")
    packed = subprocess.run([program, "-c", "a.tar"], capture_output=True, check=True).stdout
    places = [*np.random.default_rng(0).integers(0, len(packed), 12), *range(len(packed) - 8, len(packed))]
    for number, place in enumerate(places):
        Path(f"{number}.tgz").write_bytes(packed[:place] + bytes([packed[place] ^ 4]) + packed[place + 1 :])
    run("extract", *(f"{number}.tgz" for number in range(len(places))), "-o", "out", status=1)
    assert all(content == Path("whole/a.tar").read_bytes() for content in contents("out", "*.tar").values())


@pytest.mark.parametrize("fault", ["header", "member", "joined"])
@pytest.mark.parametrize("command", ["extract", "stats"])
def test_members_behind_an_early_end_fail_the_shard(fault, command):
    pack("a.tar", samples(3))
    content = Path("a.tar").read_bytes()
    zeros = {"header": 512, "member": 1024, "joined": 0}[fault]
    Path("a.tar").write_bytes(content[:3584] + bytes(zeros) + content[3584 + zeros :] + content * (not zeros))
    assert "more data follows its end" in run(command, "a.tar", "-o", "out", status=1).stderr


@pytest.mark.parametrize("command", ["extract", "stats"])
def test_a_zeroed_tail_gets_a_warning(command):
    pack("a.tar", samples(5))
    assert "warning" not in run(command, "a.tar", "-o", "whole").stderr
    size = os.path.getsize("a.tar")
    os.truncate("a.tar", 3584)
    os.truncate("a.tar", size)
    assert "zeros, more than tar adds" in run(command, "a.tar", "-o", "out").stderr


@pytest.mark.parametrize("kept", [3000, 4500, 5120])
def test_zeros_that_start_within_a_member_get_a_warning(kept):
    pack("a.tar", [("a.wav", wav(2000)), ("a.txt", b"label")])
    content = Path("a.tar").read_bytes()
    Path("a.tar").write_bytes(content[:kept].ljust(len(content), b"\0"))
    assert "its last member ends in zeros" in run("extract", "a.tar", "-o", "out").stderr


def test_gather_counts_the_samples_that_were_left_out():
    pack("a.tar", [*samples(1), ("bad.wav", b"text")])
    run("extract", "a.tar", "-o", "out", status=1)
    assert "1 left out of tar shards" in run("gather", "out", status=1).stderr


def test_members_are_grouped_as_webdataset_groups_them():
    clip = wav(900)
    members = [("a.TXT", b"A"), ("README", b"x"), ("__meta__/b.wav", b""), ("a.WAV", clip), ("a.cls", b"1")]
    pack("a.tar", [pair for name, data in members for pair in (("._" + name[-5:], b"\0\5"), (name, data))])
    assert "warning" not in run("extract", "a.tar", "-o", "out").stderr
    assert [name for name, _ in unpack("out/a.tar")] == ["a.TXT", "README", "__meta__/b.wav", "a.npy", "a.cls"]
    (sample,) = webdataset.WebDataset("out/a.tar", shardshuffle=False).decode()
    assert (sample["txt"], sample["cls"]) == ("A", 1)


@pytest.mark.parametrize(
    ("names", "warning"),
    [("a.wav b.wav a.txt b.txt", 'such as "a", have no member'), ("sp0.9-a.wav sp0.9-b.wav", '"sp0", have several')],
)
def test_samples_that_were_probably_meant_otherwise_get_a_warning(names, warning):
    pack("a.tar", [(name, wav(900)) for name in names.split()])
    assert warning in run("extract", "a.tar", "-o", "out").stderr


@pytest.mark.parametrize(("first", "then"), [("", "--on-damage=keep"), ("--max-seconds=1", "--on-damage=keep")])
def test_samples_that_were_left_out_are_tried_again_with_other_flags(first, then):
    pack("a.tar", [*samples(1), ("x.wav", wav(40_000)[:-999])])
    for said in ("1 converted", "1 skipped"):
        assert said in run("extract", "a.tar", *first.split(), "-o", "out", status=1).stderr
    assert "1 converted" in run("extract", "a.tar", then, "-o", "out").stderr
    assert manifest("out")[0]["clips"] == 2


def test_the_index_lives_and_goes_with_its_shard(clip):
    pack("a.tar", samples(2))
    run("extract", "a.tar", "-o", "out")
    whole = contents("out")
    for spoil in (os.remove, cut_short):
        spoil("out/a.tar.jsonl")
        assert "1 converted" in run("extract", "a.tar", "-o", "out").stderr and contents("out") == whole
    run("extract", clip, "--prune", "-o", "out")
    assert sorted(contents("out")) == ["clip.npy", "manifest.jsonl", "settings.json"]
    Path("out/a.tar.jsonl").write_text("mine")
    assert "a.tar.jsonl is in the way" in run("extract", "a.tar", "-o", "out", status=1).stderr
    assert Path("out/a.tar.jsonl").read_text() == "mine"


@pytest.mark.parametrize("gathers", [False, True])
@pytest.mark.parametrize("words", [[], ["--prune"], ["--overwrite", "--gain=2"]])
def test_an_index_that_has_lost_its_shard_is_removed(clip, words, gathers):
    pack("a.tar", samples(2))
    run("extract", "a.tar", clip, "-o", "out")
    os.remove("out/a.tar")  # as a kill between removing the two does
    if gathers:
        assert "a.tar is missing" in run("gather", "out", status=1).stderr
    run("extract", clip, *words, "-o", "out")
    assert sorted(contents("out")) == ["clip.npy", "manifest.jsonl", "settings.json"]
