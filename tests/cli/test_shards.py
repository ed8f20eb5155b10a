"""Several runs on one output folder."""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from command import contents, identities, make_corpus, manifest, rewritten, run, start, wait_until

FORMATS = pytest.mark.parametrize("form", ["--format=npy", "--format=ark"])
SLOW = "--resampler=src-medium"


def run_at_once(count, *words):
    shards = [start("extract", "in", *words, f"--shard={i}/{count}", "-o", "out") for i in range(count)]
    return [(shard.communicate()[1].decode(), shard.returncode) for shard in shards]


@contextmanager
def frozen(*words):
    """A run that has written something, still holds its lock, and is killed at the end."""
    with start("extract", "in", SLOW, "--jobs=1", *words, "-o", "out") as process:
        try:
            wait_until(lambda: any(path.stat().st_size for path in Path("out").glob(".*/journal*")))
            process.send_signal(signal.SIGSTOP)
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            yield
        finally:
            process.kill()


@FORMATS
@pytest.mark.parametrize("gather", ["gather out", "extract in -o out {}"])
def test_three_shards_of_two_jobs_at_once_equal_one_run(form, gather):
    ids = make_corpus("in", 40)
    run("extract", "in", form, "-o", "whole")
    assert [status for _, status in run_at_once(3, form, "--jobs=2")] == [0, 0, 0]
    shares = [[row["id"] for row in manifest("out", f"manifest-{i}-of-3.jsonl")] for i in range(3)]
    assert all(shares) and sorted(name for share in shares for name in share) == ids
    assert contents("out", "*.npy") == contents("whole", "*.npy")
    before = identities("out")
    run(*gather.format(form).split())
    assert contents("out") == contents("whole") and rewritten("out", before) == []


@FORMATS
def test_another_shard_count_finishes_the_job(form):
    make_corpus("in", 90)
    run("extract", "in", form, SLOW, "-o", "whole")
    run("extract", "in", form, SLOW, "--shard=0/3", "-o", "out")
    with frozen(form, "--shard=1/3"):
        pass
    left = contents("out")
    assert all(status == 0 and "skipped" in message for message, status in run_at_once(2, form, SLOW))
    assert left.items() <= contents("out").items()
    run("gather", "out")
    assert contents("out") == contents("whole") and not list(Path("out").glob(".*"))


@FORMATS
def test_a_living_shard_is_left_alone(form):
    make_corpus("in", 90)
    words = ["extract", "in", form, SLOW, "-o", "out"]
    with frozen(form, "--shard=0/2"):
        work = contents("out/.melstream-0-of-2")
        assert "same shard" in run(*words, "--shard=0/2", status=1).stderr
        assert "still at work" in run("gather", "out", status=1).stderr
        run(*words, "--shard=1/2")
        assert "still at work" in run(*words).stderr
        assert contents("out/.melstream-0-of-2") == work
    assert "90 skipped" in run(*words).stderr
    assert not list(Path("out").glob("*-of-*"))


def test_shards_with_different_settings_cannot_both_win(corpus):
    shards = [start("extract", "in", f"--n-mels={40 + i}", f"--shard={i}/4", "-o", "out") for i in range(4)]
    messages = [shard.communicate()[1] for shard in shards]
    assert sorted(shard.returncode for shard in shards) == [0, 2, 2, 2]
    assert sum(b"other settings" in message for message in messages) == 3


@FORMATS
@pytest.mark.parametrize("old_form", ["--format=npy", "--format=ark"])
def test_shards_can_take_a_folder_over(corpus, form, old_form):
    run("extract", "in", old_form, "-o", "out")
    assert [status for _, status in run_at_once(3, form, "--n-mels=8", "--overwrite")] == [0, 0, 0]
    run("gather", "out")
    run("extract", "in", form, "--n-mels=8", "-o", "whole")
    assert contents("out") == contents("whole")


def test_gather_keeps_failures_and_tells_what_is_missing(corpus):
    Path("in/clash.wav").write_bytes(b"")
    Path("in/clash.flac").write_bytes(b"")
    run_at_once(20)
    os.remove(f"out/{corpus[0]}.npy")
    assert "is missing; run extract again" in run("gather", "out", status=1).stderr
    assert [row["status"] for row in manifest("out")] == ["error"] * 3 + ["ok"] * 11


def test_gather_refuses_until_every_shard_has_run(corpus):
    run("extract", "in/speaker0", "--root=in", "-o", "out")
    run("extract", "in", "--shard=0/2", "-o", "out")
    before = contents("out")
    assert "1 of 2 have" in run("gather", "out", status=1).stderr
    assert contents("out") == before
    run("extract", "in", "--shard=1/2", "-o", "out")
    for _ in range(2):
        run("gather", "out")
        assert [row["id"] for row in manifest("out")] == corpus


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("shard", ["0/1", "0/2"])
def test_gather_refuses_a_run_that_was_stopped(shard, ending):
    make_corpus("in", 90)
    words = ["extract", "in", "--resampler=src-best", "--jobs=1", "-o", "out"]
    run(*words, "--shard=1/2")
    with start(*words, f"--shard={shard}") as process:
        wait_until(lambda: any(path.stat().st_size for path in Path("out").glob(".*/journal*")))
        process.send_signal(ending)
    assert "not every shard has finished" in run("gather", "out", status=1).stderr
    run(*words, f"--shard={shard}")
    run("gather", "out")
    assert len(manifest("out")) == 90 and not list(Path("out").glob(".*"))


@FORMATS
def test_gather_removes_the_archives_of_other_settings_and_another_shard_count(form):
    ids = make_corpus("in", 9)
    for shard in range(3):
        run("extract", "in", "--format=ark", f"--shard={shard}/3", "-o", "out")
    os.remove(f"in/{ids[0]}.wav")
    for shard in range(2):
        run("extract", "in", form, "--gain=2", "--overwrite", f"--shard={shard}/2", "-o", "out")
    run("gather", "out")
    run("extract", "in", form, "--gain=2", "-o", "fresh")
    assert contents("out") == contents("fresh")
