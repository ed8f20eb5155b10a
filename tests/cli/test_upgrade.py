"""Folders that earlier releases wrote, and settings files."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from command import contents, features, identities, info, manifest, noise, rewritten, run, write_wav

STORED = Path(__file__).with_name("release-0.1.0")
AS_THEN = ["extract", "--preset=kaldi-fbank", "--n-mels=8", "audio"]
FOLDERS = {"npy": [], "ark": ["--format=ark"], "with-stats": ["--stats=stats.npy", "--dtype=float16", "--offset=0.01"]}

# The folders of 0.2.0: the arguments that made each, and its number of outputs.
FOLDERS_0_2_0 = {
    "tar": ("in/a.tar in/b.tar.gz", 2),
    "tar-chunks": ("in/b.tar.gz --chunk=0.1 --dtype=float16", 1),
    "segments": ("--manifest=in/rows.jsonl", 6),
    "half-segments": ("--manifest=in/rows.jsonl --shard=0/2", 3),
    "segments-ark": ("--list=in/wav.scp --segments=in/segments --format=ark", 3),
    "chunks": ("in/talk.wav in/lossy.m4a --chunk=0.3 --chunk-step=0.25 --speed=1.1 --layout=bins-frames", 2),
}


def lay_out(release):
    """Its folders stand here as if they had been written here."""
    shutil.copytree(release, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in [*Path().glob("audio/*/*"), *Path().glob("in/*")]:
        os.utime(path, (1_700_000_000, 1_700_000_000))
    for path in [*Path().rglob("*.scp"), *Path().rglob("*.jsonl")]:
        path.write_text(path.read_text().replace("/srv", os.getcwd()))


@pytest.fixture
def old_folders():
    lay_out(STORED)


@pytest.fixture
def extract_as_0_2_0():
    lay_out(STORED.with_name("release-0.2.0"))
    return lambda *words, **options: run(*AS_THEN[:-1], *words, **options).stderr


@pytest.mark.parametrize("folder", FOLDERS_0_2_0)
def test_a_folder_of_0_2_0_resumes_with_no_byte_changed(extract_as_0_2_0, folder):
    words, count = FOLDERS_0_2_0[folder]
    before = contents(folder)
    assert f"0 converted, {count} skipped as up to date" in extract_as_0_2_0(*words.split(), "-o", folder)
    assert contents(folder) == before


def test_a_shard_of_0_2_0_still_counts_its_bad_sample(extract_as_0_2_0):
    before = contents("tar-faulty")
    message = extract_as_0_2_0("in/faulty.tgz", "-o", "tar-faulty", status=1)
    assert "0 converted, 1 skipped" in message and "1 left out" in message
    assert contents("tar-faulty") == before


def test_segments_that_0_2_0_began_are_finished(extract_as_0_2_0):
    before = identities("half-segments")
    assert "3 converted" in extract_as_0_2_0("--manifest=in/rows.jsonl", "--shard=1/2", "-o", "half-segments")
    run("gather", "half-segments")
    assert len(rewritten("half-segments", before)) == 3
    for now, then in zip(manifest("half-segments"), manifest("segments"), strict=True):
        assert all(now[key] == then[key] for key in ("id", "output", "frames", "fields", "settings"))


@pytest.mark.usefixtures("old_folders")
@pytest.mark.parametrize("folder", FOLDERS)
def test_an_old_folder_resumes_with_no_byte_changed(folder):
    before = contents(folder)
    message = run(*AS_THEN, *FOLDERS[folder], "-o", folder).stderr
    assert "0 converted, 6 skipped as up to date, 6 written by an earlier release" in message
    assert contents(folder) == before


@pytest.mark.usefixtures("old_folders")
@pytest.mark.parametrize("form", ["npy", "ark"])
def test_an_old_sharded_run_is_finished(form):
    folder = f"half-{form}"
    for shard, told in enumerate(["0 converted, 4 skipped", "1 converted, 1 skipped"]):
        assert told in run(*AS_THEN, f"--format={form}", f"--shard={shard}/2", "-o", folder).stderr
    run("gather", folder)
    rows = manifest(folder)
    assert rows[:5] == manifest(form)[:5] and rows[5]["release"] in run("--version").stdout.decode()
    assert sorted(contents(folder)) == sorted(contents(form))


@pytest.mark.usefixtures("old_folders")
def test_what_earlier_releases_wrote_can_be_converted_again():
    write_wav("audio/new.wav", noise(900))
    run(*AS_THEN, "-o", "npy")
    before = identities("npy")
    assert "0 converted" in run(*AS_THEN, "-o", "npy", "--redo-before=0.1.0").stderr
    assert "earlier release" not in run(*AS_THEN, "-o", "npy", "--redo-before=0.2").stderr
    assert len(rewritten("npy", before)) == 6 and all("release" in row for row in manifest("npy"))
    assert "0 converted" in run(*AS_THEN, "-o", "npy", "--redo-before=0.2.0").stderr
    for wrong in ("99.0.0", "latest", "0"):
        assert "a release up to" in run(*AS_THEN, "-o", "npy", "--redo-before", wrong, status=2).stderr


@pytest.mark.usefixtures("old_folders")
def test_an_old_folder_serves_as_settings_and_names_the_table_that_it_lacks():
    assert "6 skipped" in run("extract", "--settings=npy", "audio", "-o", "npy").stderr
    words = ["extract", "--settings=with-stats", "audio", "-o", "with-stats"]
    assert "stats" in run(*words, status=2).stderr
    assert "6 skipped" in run(*words, *FOLDERS["with-stats"]).stderr


def test_a_folder_holds_all_that_rebuilds_its_settings(clip):
    generator = np.random.default_rng(0)
    for name, shape in {"window": 300, "filterbank": (300, 2049), "stats": (2, 300)}.items():
        np.save(name, generator.uniform(0.1, 1, shape).astype(np.float32))
    words = ["--n-fft=4096", "--window-file=window.npy", "--filterbank-file=filterbank.npy", "--stats=stats.npy"]
    run("extract", "--preset=whisper", *words, clip, "-o", "out")
    assert Path("out/settings.json").stat().st_size > 4 << 20
    for settings in ("out", "out/settings.json"):
        assert np.array_equal(features(clip, "--settings", settings), np.load("out/clip.npy"))
    assert "1 skipped" in run("extract", "--settings=out", clip, "-o", "out").stderr
    assert "hop_length 160 there, 80 here" in (
        run("extract", "--hop-length=80", "--settings=out", clip, "-o", "out", status=2).stderr
    )
    assert info("--settings=out")["preset"] == "whisper"
    run("plot", "--settings=out", clip, "-o", "clip.png")
    run("stats", "--settings=out", clip, "-o", "a.npy")
    run("stats", "--preset=whisper", *words[:3], clip, "-o", "b.npy")
    assert np.array_equal(np.load("a.npy"), np.load("b.npy"))


def test_bad_settings_files_are_wrong_usage(clip):
    run("extract", clip, "-o", "out")
    text = Path("out/settings.json").read_text()
    Path("cut.json").write_text(text[:-40])
    Path("later.json").write_text(json.dumps({**json.loads(text), "format_version": 2}))
    for name in ("cut.json", "later.json", "absent.json"):
        assert name in run("info", "--settings", name, status=2).stderr
    assert "only one" in run("info", "--settings=out", "--preset=whisper", status=2).stderr


def test_half_a_sample_rounds_up():
    samples = noise(22050)
    whole, rest = write_wav("whole.wav", samples, 22050), write_wav("rest.wav", samples[5513:], 22050)
    assert np.array_equal(features(whole, "--offset=0.25"), features(rest))
