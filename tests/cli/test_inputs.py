"""Which files a corpus holds, and what their outputs are called."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from command import contents, features, manifest, noise, on_terminal, run, write_wav


def outputs(folder="out"):
    return {os.path.relpath(row["source"]): row["output"] for row in manifest(folder)}


def test_a_folder_is_mirrored(corpus):
    run("extract", "--preset", "whisper", "in", "-o", "deep/out")
    assert sorted(contents("deep/out")) == ["manifest.jsonl", "settings.json", *(f"{name}.npy" for name in corpus)]
    assert [row["id"] for row in manifest("deep/out")] == corpus
    for row in manifest("deep/out"):
        array = np.load(f"deep/out/{row['output']}")
        assert np.array_equal(array, features(row["source"], "--preset", "whisper"))
        assert (row["status"], row["error"], row["frames"]) == ("ok", None, array.shape[1])
        assert row["seconds"] == pytest.approx(row["frames"] / 100, abs=0.011)


def test_hidden_files_and_transcripts_are_counted_but_odd_names_are_tried():
    for name in ("a.WAV", "no-extension", "take.007", "b.data", ".hidden.wav", ".git/c.wav", "._a.WAV"):
        write_wav(f"in/{name}", noise(800))
    for name in ("a.trans.txt", "a.TextGrid", "README", "cover.JPG"):
        Path("in", name).write_text("words")
    os.mkfifo("in/pipe.wav")
    assert "4 converted, 8 passed over" in run("extract", "in/", "-o", "out").stderr
    assert sorted(outputs().values()) == ["a.npy", "b.npy", "no-extension.npy", "take.007.npy"]


def test_links_are_followed_and_loops_end():
    for name in ("in/a/x.wav", "elsewhere/y.wav", "neighbour.wav"):
        write_wav(name, noise(800))
    links = {"a/up": "..", "a/top": "../..", "again": "a", "self": "self", "far": "../elsewhere", "z.wav": "a/x.wav"}
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    Path("elsewhere/round").symlink_to(".")
    Path("in/gone.wav").symlink_to("nothing")
    assert "in/gone.wav" in run("extract", "in", "-o", "out", status=1).stderr
    assert outputs() == {"in/a/x.wav": "a/x.npy", "in/far/y.wav": "far/y.npy", "in/z.wav": "z.npy", "in/gone.wav": None}


def test_a_link_into_a_hidden_folder_is_followed():
    write_wav("in/.cache/train/x.wav", noise(800))
    Path("in/train").symlink_to(".cache/train")
    run("extract", "in", "-o", "out")
    assert outputs() == {"in/train/x.wav": "train/x.npy"}


def test_folders_that_link_to_each_other_are_each_taken_once():
    Path("in").mkdir()
    for i in range(7):
        write_wav(f"far/{i}/deep/x.wav", noise(800))
        for other in range(7):
            Path(f"far/{i}/to{other}").symlink_to(f"../{other}")
    for name, target in {"a": "0/deep", "b": "0", "c": "0"}.items():
        Path("in", name).symlink_to(f"../far/{target}")
    run("extract", "in", "-o", "out")
    assert [row["id"] for row in manifest("out")] == ["a/x", *(f"b/to{i}/deep/x" for i in range(1, 7))]


def test_the_output_may_lie_inside_the_input(corpus):
    for output in ("in/features", "in"):
        run("extract", "in", "-o", output)
        assert "0 converted, 12 skipped" in run("extract", "in", "-o", output).stderr


def test_a_folder_with_no_audio_is_an_error():
    Path("in").mkdir()
    assert "no audio files in in" in run("extract", "in", "-o", "out", status=1).stderr
    assert not Path("out").exists()


def test_inputs_that_would_share_an_output_are_both_named():
    for name in ("in/a.wav", "in/a.flac", "in/b.wav"):
        write_wav(name, noise(800))
    message = run("extract", "in", "in/b.wav", "./in/b.wav", "-o", "out", status=1).stderr
    assert re.search("in/a.wav.*share.*in/a.flac", message) and "2 named more than once" in message
    assert [row["status"] for row in manifest("out")] == ["error", "error", "ok"]
    assert list(contents("out", "*.npy")) == ["b.npy"]


def test_root_keeps_the_folders_of_files():
    files = [write_wav(name, noise(800)) for name in ("data/a/x.wav", "data/b/x.wav", "database/y.wav")]
    assert "--root" in run("extract", *files[:2], "-o", "out", status=1).stderr
    assert "not below --root" in run("extract", *files, "--root", Path("data").resolve(), "-o", "out", status=1).stderr
    assert outputs() == {"data/a/x.wav": "a/x.npy", "data/b/x.wav": "b/x.npy", "database/y.wav": None}


def test_an_earlier_runs_output_is_not_replaced_by_another_file():
    first, second = write_wav("one/x.wav", noise(800)), write_wav("two/x.wav", noise(800, seed=1))
    os.utime(second, ns=(0, first.stat().st_mtime_ns))
    run("extract", "one", "-o", "out")
    assert re.search("two/x.wav.*one/x.wav", run("extract", "two", "-o", "out", status=1).stderr)
    assert np.array_equal(np.load("out/x.npy"), features(first))
    run("extract", "two", "-o", "out", "--overwrite")
    assert np.array_equal(np.load("out/x.npy"), features(second)) and outputs() == {"two/x.wav": "x.npy"}


NAMES = ["a.wav", "sub/my take é 音 🎵.wav", "it's.wav"]
PATHS = "".join(f"{name}\n" for name in NAMES)
PAIRS = "".join(f"utt{i} {name}\n" for i, name in enumerate(NAMES))

SAVED_AS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "joined-boms": lambda text: b"".join(row.encode("utf-8-sig") for row in text.splitlines(True)),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blanks-and-comments": lambda text: ("# all\n\n  " + text.replace("\n", " \t\n\n \n\u00a0")).encode(),
    "tabs": lambda text: re.sub(r"(utt\d) ", "\\1\t ", text).encode(),
    "quoted-paths": lambda text: re.sub(r"(?m)^(utt\d )?(.+)$", r'\1"\2"', text).encode(),
    "single-quotes": lambda text: re.sub(r"(?m)^(utt\d )?(.+)$", r"\1'\2'", text).encode(),
    "curly-quotes": lambda text: re.sub(r"(?m)^(utt\d )?(.+)$", r"\1“\2”", text).encode(),
    "quoted-fields": lambda text: re.sub(r"(utt\d)", r'"\1"', re.sub(r"(?m)^(utt\d )?(.+)$", r'\1"\2"', text)).encode(),
    "quoted-lines": lambda text: re.sub(r"(?m)^(.+)$", r'"\1"', text).encode(),
    "backslashes": lambda text: text.replace("/", "\\").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_lists_read_like_clean_ones(form):
    for name in NAMES:
        write_wav(name, noise(800))
    Path("paths").write_bytes(SAVED_AS[form](PATHS))
    run("extract", "--list", "paths", "-o", "by-path")
    assert outputs("by-path") == {name: name.replace(".wav", ".npy") for name in NAMES}
    run("extract", "--list", "-", "-o", "by-id", input=SAVED_AS[form](PAIRS))
    assert outputs("by-id") == {name: f"utt{i}.npy" for i, name in enumerate(NAMES)}


@pytest.mark.parametrize(
    "pipe", ["bad touch ran |", 'bad "touch ran |"', "touch ran|", "| touch ran", "bad | touch ran"]
)
def test_a_command_pipe_is_refused_and_the_rest_go_on(clip, pipe):
    message = run("extract", "--list", "-", "-o", "out", input=f"ok clip.wav\n{pipe}\n".encode(), status=1).stderr
    assert "line 2" in message and "command pipe" in message
    assert not Path("ran").exists() and list(contents("out", "*.npy")) == ["ok.npy"]


def test_a_table_given_as_a_list_is_told_the_form(clip):
    assert "an id, a space and a path" in run("extract", "--list=-", "-o", "out", input=b"u1,clip.wav", status=1).stderr


def test_missing_files_in_a_list_are_reported_whole():
    run("extract", "--list", "-", "-o", "out", input=b"u1 gone.wav\nsub/my take.wav\n-\n", status=1)
    assert outputs() == {"gone.wav": None, "sub/my take.wav": None, "-": None}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"RIFF\0\0", "not a text file"), (b"x" * 9000, "longer than any path"), (b"\xff\xfea\0b", "cut short")],
)
def test_what_is_no_list_is_refused(content, cause):
    assert cause in run("extract", "--list", "-", "-o", "out", input=content, status=2).stderr
    assert "absent" in run("extract", "--list", "absent", "-o", "out", status=2).stderr
    assert os.listdir() == []


def test_no_output_lands_outside_the_folder(clip, tmp_path):
    write_wav("work/link/x.wav", noise(800))
    Path("work/out").mkdir()
    Path("work/out/link").symlink_to(tmp_path)
    ids = ["../up", "a/../../up", f"{tmp_path}/rooted", ".melstream-0-of-1/lock", "manifest.jsonl/x"]
    lines = [*(f"{name} ../clip.wav" for name in ids), "link/x.wav", "../clip.wav", str(tmp_path / clip)]
    run("extract", "--list", "-", "-o", "out", input="\n".join(lines).encode(), cwd="work", status=1)
    assert set(contents(".", "*.npy")) == {"work/out/clip.npy", f"work/out{tmp_path}/clip.npy"}
    assert sum(row["status"] == "error" for row in manifest("work/out")) == 6


def test_any_name_gives_valid_json_and_no_terminal_escape():
    names = [
        b'q"uo\\te',
        b"new\nline",
        b"\x1b]0;title\x07",
        b"\xff\xc0\x80\xed\xa0\x80",
        "\x9b2J\u202e\u2028🎵".encode(),
    ]
    for name in names:
        write_wav(os.fsdecode(b"in/" + name + b".wav"), noise(800))
        Path(os.fsdecode(b"in/" + name + b"-bad.wav")).write_bytes(b"")
    shown = on_terminal("extract", "in", "-o", "out").decode()
    shown += run("info", b"in/" + names[2] + b".wav").stdout.decode()
    assert all(c.isprintable() or c in "\r\n" for c in shown) and r"\x1b]0;title\x07-bad.wav" in shown
    assert {os.fsencode(row["id"]) for row in manifest("out") if row["output"]} == set(names)
    assert "5 skipped" in run("extract", "in", "-o", "out", status=1).stderr


def test_a_name_too_long_for_its_output_fails_alone(clip):
    name = write_wav("x" * 254, noise(800))
    assert "too long" in run("extract", name, clip, "-o", "out", status=1).stderr
    assert sorted(contents("out")) == ["clip.npy", "manifest.jsonl", "settings.json"]
