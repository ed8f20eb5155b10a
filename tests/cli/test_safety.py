"""The command removes and replaces only what it can show that it wrote, and says what it drops."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import LOOKALIKES, contents, cut_short, line, make_corpus, manifest, noise, plant, run, write_wav

FORMATS = pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
OTHER = ["--n-mels=8", "--overwrite"]


@FORMATS
def test_files_named_like_a_shards_stay(corpus, form):
    run("extract", "in", form, "--shard=0/2", "-o", "out")
    mine = plant(LOOKALIKES)
    run("extract", "in", form, "--shard=1/2", "-o", "out")
    run("gather", "out")
    run("extract", "in", form, *OTHER, "-o", "out")
    assert mine.items() <= contents("out").items()


@pytest.mark.parametrize(
    ("name", "shard"),
    [
        ("manifest.jsonl", "0/1"),
        ("feats.ark", "0/1"),
        ("feats.scp", "0/1"),
        *((name, "1/4") for name in LOOKALIKES[2:]),
    ],
)
def test_a_run_refuses_to_publish_over_a_foreign_file(corpus, name, shard):
    run("extract", "in", "--format=ark", "-o", "out")
    plant([name])
    before = contents("out")
    for more in ([], OTHER):
        assert name in run("extract", "in", "--format=ark", "--shard", shard, *more, "-o", "out", status=2).stderr
        assert contents("out") == before


@pytest.mark.parametrize("shape", [(3,), (999, 999)])
@pytest.mark.parametrize("was_converted", [False, True])
def test_an_array_of_ones_own_costs_only_its_input(corpus, was_converted, shape):
    run("extract", "in" if was_converted else "in/speaker1", "--root=in", "-o", "out")
    Path("out/speaker0").mkdir(exist_ok=True)
    np.save(f"out/{corpus[0]}.npy", np.ones(shape))
    for more in (["--force"], OTHER):
        assert f"{corpus[0]}.npy is in the way" in run("extract", "in", *more, "-o", "out", status=1).stderr
        assert np.load(f"out/{corpus[0]}.npy").shape == shape
        assert [row["status"] for row in manifest("out")] == ["error"] + ["ok"] * 11


def test_an_output_that_lost_its_row_is_adopted(corpus):
    run("extract", "in", "-o", "out")
    before = contents("out")
    os.remove("out/manifest.jsonl")
    run("extract", "in", "-o", "out")
    assert contents("out") == before


@FORMATS
def test_gather_refuses_shards_of_two_settings(corpus, form):
    for shard in range(2):
        run("extract", "in", form, f"--shard={shard}/2", "-o", "out")
    run("extract", "in", form, "--shard=0/2", *OTHER, "-o", "out")
    before = contents("out")
    assert "1 of 2 have" in run("gather", "out", status=1).stderr
    assert contents("out") == before
    run("extract", "in", form, "--shard=1/2", *OTHER, "-o", "out")
    run("gather", "out")
    assert [row["id"] for row in manifest("out")] == corpus


@FORMATS
@pytest.mark.parametrize("inputs", ["inn/", "inn", "in typo.wav", "in empty", "notes", "--list=typos", "--list=half"])
def test_inputs_are_checked_before_anything_is_removed(corpus, form, inputs):
    run("extract", "in", form, "-o", "out")
    Path("empty").mkdir()
    Path("notes").write_text("no audio")
    Path("typos").write_text("a.wav\nb.wav\n")
    Path("half").write_text(f"{corpus[0]}\tin/{corpus[0]}.wav\n{corpus[1]}\tunmounted.wav\n")
    before = contents("out")
    assert "nothing in out has been removed" in run("extract", *inputs.split(), *OTHER, "-o", "out", status=1).stderr
    assert contents("out") == before


@FORMATS
def test_audio_that_goes_away_is_announced_and_its_features_do_not_outlive_their_settings(corpus, form):
    words = ["extract", "in", form, "-o", "out"]
    run(*words)
    before = contents("out")
    os.rename("in/speaker1", "away")
    assert "4 dropped as their audio is gone" in run(*words).stderr
    assert "dropped" not in run(*words).stderr and len(manifest("out")) == 8
    os.rename("away", "in/speaker1")
    assert ("12 skipped" if "npy" in form else "4 converted") in run(*words).stderr
    assert contents("out") == before

    os.rename("in/speaker1", "away")
    run(*words)
    assert "removed as made with other settings" in run(*words, *OTHER).stderr
    run("extract", "in", form, *OTHER, "-o", "fresh")
    assert contents("out") == contents("fresh")


def test_every_other_loss_is_in_the_summary(corpus, clip):
    run("extract", "in", clip, "-o", "out")
    os.remove("out/clip.npy")
    cut_short(f"in/{corpus[0]}.wav")
    shutil.copy(clip, f"in/{corpus[1]}.flac")
    message = run("extract", "in", "-o", "out", status=1).stderr
    for words in ("1 dropped as their audio", "1 dropped as their features", "1 removed as their audio has changed"):
        assert words in message
    run("extract", "in", *OTHER, "-o", "out", status=1)
    assert not Path(f"out/{corpus[1]}.npy").exists()


@FORMATS
def test_force_converts_what_looks_current(form):
    for seed, folder in enumerate(["first", "second"]):
        os.utime(write_wav(f"{folder}/a.wav", noise(3000, seed=seed)), (1, 1))
    run("extract", "first", form, "-o", "out")
    shutil.rmtree("first")
    assert "1 converted" in run("extract", "second", form, "--force", "-o", "out").stderr
    run("extract", "second", form, "-o", "fresh")
    assert contents("out") == contents("fresh")


def test_a_forced_conversion_that_fails_keeps_what_was_there(clip):
    run("extract", clip, "-o", "out")
    before, status = contents("out"), clip.stat()
    clip.write_bytes(bytes(status.st_size))
    os.utime(clip, ns=(0, status.st_mtime_ns))
    run("extract", clip, "--force", "-o", "out", status=1)
    assert contents("out") == before


def test_many_operands_and_many_rows_whose_audio_has_gone(clip):
    run("extract", clip, "-o", "out")
    rows = [{**manifest("out")[0], "id": f"gone{i}", "source": f"/gone/{i}", "status": "error"} for i in range(10_000)]
    Path("out/manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "9999 named more than once" in run("extract", *[clip] * 10_000, "-o", "out").stderr
    assert [row["id"] for row in manifest("out")] == ["clip"]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("extract -o feats.ark", "--format ark"),
        ("extract -o x.pt", "NAME.npy"),
        ("plot -o x.svg", "ends in .png"),
        ("stats -o cmvn.txt", "ends in .npy"),
    ],
)
def test_a_misleading_output_name_gets_a_warning(clip, words, meant):
    assert meant in run(*words.split(), clip).stderr
    assert "warning" not in run(*words.split()[:2], "v1.2", clip).stderr


@pytest.mark.plain
@FORMATS
def test_a_kill_at_any_step_leaves_nothing_that_outlives_its_settings(preload, form):
    make_corpus("in", 2)
    run("extract", "in", *OTHER, "-o", "fresh")
    for step in itertools.count(1):
        words = line("extract", "in", form, "-q", "--jobs=1", "-o", "out")
        if subprocess.run(words, env=preload("kill_at", KILL_AT=str(step))).returncode == 0:
            break
        run("extract", "in", *OTHER, "-o", "out")
        assert contents("out") == contents("fresh"), step
        shutil.rmtree("out")
    assert step > 8
