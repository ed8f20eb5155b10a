"""Running again: after a whole run, a change, a signal, a kill or a full disk."""

import json
import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from command import (
    contents,
    cut_short,
    features,
    identities,
    make_corpus,
    manifest,
    noise,
    on_terminal,
    rewritten,
    run,
    start,
    wait_until,
    with_own_mounts,
    write_wav,
)

FORMATS = pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
SLOW = "--resampler=src-best"


def spoil(path, at):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(bytes(64))


def age(folder, seconds, pattern="*"):
    for path in Path(folder).rglob(pattern):
        os.utime(path, ns=(0, path.stat().st_mtime_ns - seconds * 10**9))


@FORMATS
def test_any_number_of_jobs_gives_the_same_bytes(form):
    make_corpus("in", 40)
    cut_short("in/speaker1/take001.wav")
    for jobs in (1, 2, 7):
        run("extract", "in", form, "--dither=0.01", "--jobs", jobs, "-o", f"out{jobs}", status=1)
    assert contents("out1") == contents("out2") == contents("out7")


def test_a_second_run_skips_what_is_current_and_redoes_the_rest(corpus):
    run("extract", "in", "-o", "out")
    before = identities("out")
    assert "0 converted, 12 skipped" in run("extract", "in", "-o", "out").stderr
    assert rewritten("out", before) == []

    changed = write_wav(f"in/{corpus[0]}.wav", noise(3000, seed=99))
    os.utime(changed, (1, 1))
    os.remove(f"out/{corpus[1]}.npy")
    os.truncate(f"out/{corpus[2]}.npy", 0)
    cut_short(f"out/{corpus[3]}.npy")
    spoil(f"out/{corpus[4]}.npy", 0)
    spoil(f"out/{corpus[5]}.npy", 1000)
    run("extract", "in", "-o", "out")
    assert rewritten("out", before) == [f"{name}.npy" for name in corpus[:6]]
    run("extract", "in", "-o", "fresh")
    assert contents("out") == contents("fresh")


def test_outputs_are_read_again_only_if_a_crash_or_an_edit_could_have_changed_them(corpus):
    """Spoiled with their dates set back, which shows which of them the run looked into."""
    run("extract", "in", "-o", "out")
    for name, seconds in zip(corpus, (30, 600), strict=False):
        spoil(f"out/{name}.npy", 1000)
        age("out", seconds, f"{name}.npy")
    age("out", 86400)
    spoil(f"out/{corpus[2]}.npy", 1000)
    before = identities("out")
    run("extract", "in", "-o", "out")
    assert rewritten("out", before) == [f"{corpus[0]}.npy", f"{corpus[2]}.npy"]


def test_a_moved_corpus_and_a_copied_output_are_still_current(corpus):
    run("extract", "in", "-o", "out")
    os.rename("in", "moved")
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    assert "0 converted, 12 skipped" in run("extract", Path("moved").resolve(), "-o", "copy").stderr
    assert all(Path(row["source"]).exists() for row in manifest("copy"))


@FORMATS
def test_runs_from_other_working_folders_keep_their_features(form):
    for seed, path in enumerate(["a/audio/one.wav", "b/audio/two.wav", "c/audio/one.wav"]):
        Path(path).parent.mkdir(parents=True)
        write_wav(path, noise(3000, seed=seed))
    words = ["extract", "audio", form, "-o", "../out"]
    run(*words, cwd="a")
    run(*words, cwd="b")
    assert [row["source"] for row in manifest("out")] == [
        os.path.abspath(f) for f in ["a/audio/one.wav", "b/audio/two.wav"]
    ]
    before = contents("out", "*.npy"), contents("out", "*.ark")
    assert "would share the output" in run(*words, cwd="c", status=1).stderr
    assert (contents("out", "*.npy"), contents("out", "*.ark")) == before


def test_a_copy_of_the_corpus_is_no_clash(corpus):
    run("extract", "in", "-o", "out")
    shutil.copytree("in", "staged")
    spoil(f"staged/{corpus[0]}.wav", 1000)
    shutil.copystat(f"in/{corpus[0]}.wav", f"staged/{corpus[0]}.wav")
    assert "11 skipped as up to date, 1 failed" in run("extract", "staged", "-o", "out", status=1).stderr


def test_the_manifest_follows_the_corpus(corpus, clip):
    run("extract", "in", "-o", "out")
    run("extract", clip, "typo.wav", "-o", "out", status=1)
    assert [row["id"] for row in manifest("out")] == ["clip", *corpus, "typo"]
    os.remove(f"in/{corpus[0]}.wav")
    run("extract", "in", "-o", "out")
    assert [row["id"] for row in manifest("out")] == ["clip", *corpus[1:]]


@FORMATS
def test_features_outlive_audio_that_is_out_of_reach(corpus, form):
    listing = "".join(f"in/{name}.wav\n" for name in corpus).encode()
    run("extract", "in", form, "-o", "out")
    before = contents("out")
    shutil.rmtree("in")
    run("extract", "in", form, "-o", "out", status=1)
    done = run("extract", "--list=-", "--root=in", form, "-o", "out", input=listing, status=1)
    assert done.stderr.count("are kept") == 12
    assert contents("out") == before


def test_an_id_that_names_another_file_is_redone(clip):
    other = write_wav("other.wav", noise(16000, seed=1))
    for source in (clip, other):
        run("extract", "--list", "-", "-o", "out", input=f"utt {source}".encode())
        assert np.array_equal(np.load("out/utt.npy"), features(source))


def test_a_source_that_goes_bad_loses_its_output_until_damage_is_kept(corpus):
    output = Path(f"out/{corpus[0]}.npy")
    run("extract", "in", "-o", "out")
    cut_short(f"in/{corpus[0]}.wav")
    for _ in range(2):
        assert "11 skipped as up to date, 1 failed" in run("extract", "in", "-o", "out", status=1).stderr
        assert "truncated" in manifest("out")[0]["error"] and not output.exists()
        run("extract", "in", "-o", "out", "--on-damage=keep")
        assert manifest("out")[0]["damaged"] and "truncated" in manifest("out")[0]["warning"] and output.exists()


@pytest.mark.parametrize("change", ["--n-mels=40", "--dtype=float16", "--format=ark", "--offset=0.1", "--stats=s.npy"])
def test_other_settings_are_refused_unless_overwritten(corpus, clip, change):
    np.save("s.npy", np.ones((2, 80)))
    run("extract", "in", clip, "-o", "out")
    before = contents("out")
    message = run("extract", "in", "-o", "out", change, status=2).stderr
    assert change[2:].split("=")[0].replace("-", "_") in message and "--overwrite" in message
    assert contents("out") == before
    for words in ([change], []):
        run("extract", "in", "-o", "out", *words, "--overwrite")
        run("extract", "in", "-o", f"fresh{len(words)}", *words)
        assert contents("out") == contents(f"fresh{len(words)}")


def test_equal_settings_spelled_otherwise_are_accepted(corpus):
    run("extract", "in", "-o", "out", "--preset=whisper-v3")
    assert (
        "12 skipped" in run("extract", "in", "-o", "out", "--preset=whisper", "--n-mels=128", "--win-length=400").stderr
    )
    settings = json.loads(Path("out/settings.json").read_text())
    assert (settings["format_version"], settings["preset"], settings["options"]["n_mels"]) == (1, "whisper-v3", 128)
    Path("out/settings.json").write_text(json.dumps({**settings, "format_version": 2, "more": [{"a": "]"}]}))
    assert "later melstream" in run("extract", "in", "-o", "out", status=2).stderr


@pytest.mark.parametrize("name", ["clip.npy", "manifest.jsonl", "settings.json"])
def test_somebody_elses_files_are_at_most_set_aside(clip, name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    assert name in run("extract", clip, "-o", "out", status=2).stderr
    assert os.listdir("out") == [name] and Path("out", name).read_text() == "{}"
    assert "is now called" in run("extract", clip, "-o", "out", "--overwrite").stderr
    assert Path("out", f"{name}.aside-1").read_text() == "{}"


def test_a_damaged_manifest_costs_only_its_bad_rows_and_can_remove_nothing_outside(corpus):
    run("extract", "in", "-o", "out")
    Path("mine.npy").write_text("mine")
    rows = manifest("out")
    forged = {**rows[0], "id": "../mine", "output": "../mine.npy", "settings": "1"}
    lines = [json.dumps(rows[0])[:90], "\0" * 200_000, json.dumps(forged), *map(json.dumps, rows[1:])]
    Path("out/manifest.jsonl").write_text("\n".join(lines))
    assert "1 converted, 11 skipped" in run("extract", "in", "-o", "out").stderr
    assert manifest("out") == rows and Path("mine.npy").exists()


@FORMATS
def test_killed_at_twenty_random_moments(form):
    make_corpus("in", 48)
    cut_short("in/speaker1/take001.wav")
    words = ["extract", "in", form, "--resampler=src-fastest", "--jobs=2", "-o"]
    began = time.monotonic()
    run(*words, "whole", status=1)
    seconds, whole, moments, kills = time.monotonic() - began, contents("whole"), random.Random(6), 0
    while kills < 20:
        with start(*words, "out") as process:
            time.sleep(moments.uniform(0, seconds))
            process.kill()
        kills += process.returncode == -signal.SIGKILL
        visible = {name: data for name, data in contents("out").items() if not name.startswith(".")}
        assert visible.items() <= whole.items()
        if moments.random() < 0.5 or kills == 20:
            run(*words, "out", status=1)
            assert contents("out") == whole and not list(Path("out").glob(".*"))
            shutil.rmtree("out")


@FORMATS
def test_a_killed_run_is_not_done_over(form):
    make_corpus("in", 60)
    with start("extract", "in", form, SLOW, "--jobs=1", "-o", "out") as process:
        wait_until(lambda: any(path.read_text().count("\n") >= 3 for path in Path("out").glob(".*/journal*")))
        process.kill()
    (journal,) = Path("out").glob(".*/journal*")
    done = journal.read_text().count("\n")
    message = run("extract", "in", form, SLOW, "-o", "out").stderr
    assert f" {done} skipped" in message or f" {done - 1} skipped" in message  # the last may not have taken its name


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_whole_outputs_and_their_manifest(number, clip):
    make_corpus("in", 30)
    last = write_wav("in/z.wav", noise(800))
    write_wav("in/speaker1/long.wav", noise(44100 * 60), 44100)
    run("extract", last, SLOW, "-o", "out")
    with start("extract", "in", SLOW, "--jobs=1", "-o", "out") as process:
        wait_until(lambda: len(identities("out/speaker0")) == 10)
        process.send_signal(number)
        assert process.wait(timeout=30) == -number and b"again to go on" in process.stderr.read()
    listed = [row["output"] for row in manifest("out")]
    own = ["manifest.jsonl", "settings.json", ".melstream-0-of-1/unfinished"]
    assert sorted(contents("out")) == sorted([*own, *listed]) and len(listed) == 11
    os.remove("in/speaker1/long.wav")
    assert "11 skipped" in run("extract", "in", SLOW, "-o", "out").stderr
    run("extract", "in", SLOW, "-o", "fresh")
    assert contents("out") == contents("fresh")


@FORMATS
def test_a_full_disk_stops_the_run_and_the_next_one_finishes(form):
    make_corpus("in", 60)
    run("extract", "in", form, "-o", "whole")
    script = """mkdir -p disk; mount -t tmpfs -o size=8k none disk
        for size in 8k 100k 500k 1100k; do
            mount -o remount,size=$size disk
            if "$0" extract in "$1" -o disk/out; then exit 1; fi
        done
        mount -o remount,size=9m disk; "$0" extract in "$1" -o disk/out; cp -r disk/out copy"""
    done = with_own_mounts(script, form)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("No space left on device") == 4 and "disk is full" in done.stderr
    assert "skipped" in done.stderr.splitlines()[-1]
    os.rename("copy", "disk/out")
    assert contents("disk/out") == contents("whole")


@FORMATS
def test_a_limit_on_file_size_stops_the_run(corpus, form):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    assert "still to do" in run("extract", "in", form, "-o", "out", preexec_fn=limit, status=1).stderr
    run("extract", "in", form, "-o", "out")
    run("extract", "in", form, "-o", "whole")
    assert contents("out") == contents("whole")


@pytest.mark.plain
@FORMATS
def test_an_error_at_close_counts(corpus, preload, form):
    quota = preload("network_disk", QUOTA_BYTES="30000")
    assert "quota" in run("extract", "in", form, "-o", "out", env=quota, status=1).stderr
    assert all(len(data) <= 30000 for name, data in contents("out").items() if not name.startswith("."))
    run("extract", "in", form, "-o", "out")


def test_progress_shows_only_on_a_terminal(corpus):
    shown = on_terminal("extract", "in", "-o", "a").decode()
    assert "[####" in shown and "12/12 files, 0.00 h of audio" in shown and "x, 0:00:00 left" in shown
    assert shown.split("\r")[-2].startswith("melstream: 12 converted")
    assert on_terminal("extract", "in", "-o", "b", "--quiet") == b""
    done = run("extract", "in", "-o", "c")
    assert done.stdout == b"" and len(done.stderr.splitlines()) == 1
