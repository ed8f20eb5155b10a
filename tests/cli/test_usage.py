"""Flags, help, info and presets."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import SAMPLE, features, info, line, noise, run, with_own_mounts, write_wav


def test_version_and_help_go_to_standard_output():
    assert run("--version").stdout.startswith(b"melstream 0.")
    assert b"Examples:" in run("--help").stdout and len(run("--help").stdout.splitlines()) <= 24
    for command in ("extract", "info", "presets", "stats", "plot", "gather"):
        assert f"melstream {command}".encode() in run("--help").stdout
        assert run(command, "-h").stdout.startswith(f"Usage: melstream {command}".encode())


@pytest.mark.parametrize("command", ["extract", "info", "presets", "stats", "plot", "gather"])
def test_the_examples_in_a_commands_help_work(command):
    write_wav("corpus/a.wav", noise(16000))
    os.symlink(SAMPLE, "speech.flac")
    Path("train.jsonl").write_text('{"audio_filepath": "speech.flac"}\n')
    rows = run(command, "--help").stdout.decode().splitlines()
    examples = [row.split()[1:] for row in rows if row.startswith("  melstream ")]
    assert command in [words[0] for words in examples]
    for words in examples:
        if command == "extract":  # these are alternatives, and those of the other commands are steps
            shutil.rmtree("features", ignore_errors=True)
        run(*words)


def helped_flags(*words):
    return set(re.findall(r"^  (--[\w-]+)", run(*words).stdout.decode(), re.MULTILINE))


def test_the_help_on_settings_shows_the_presets_values():
    assert re.search(rb"--n-mels .*\[128\]", run("extract", "--preset=whisper-v3", "--help-settings").stdout)


def test_every_setting_is_a_flag_with_help():
    settings = info("--preset", "kaldi-mfcc")["settings"]
    flags = {f"--{name.replace('_', '-')}": json.dumps(value).strip('"') for name, value in settings.items()}
    assert set(flags) == helped_flags("extract", "--help-settings") == helped_flags("--help-settings")
    assert helped_flags("extract", "--help") & {*flags, "--help-settings"} == {"--help-settings"}
    assert info(*(f"{flag}={value}" for flag, value in flags.items()))["settings"] == settings


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [
        ("--n-mels 40", "n_mels", 40),
        ("--n_mels=40", "n_mels", 40),
        ("--n-mels 40 --preset whisper-v3", "n_mels", 40),
        ("--f-max -400", "f_max", -400),
        ("--remove-dc", "remove_dc", True),
        ("--preset kaldi-fbank --remove-dc=false", "remove_dc", False),
        ("--preset kaldi-fbank --remove-dc false", "remove_dc", False),
        ("--preset kaldi-fbank --no-remove-dc", "remove_dc", False),
        ("--preset torchaudio", "hop_length", 200),
    ],
)
def test_ways_to_give_a_setting(words, name, value):
    assert info(*words.split())["settings"][name] == value


def test_inputs_may_stand_anywhere_and_look_like_options():
    write_wav("-x.wav", noise(1600))
    run("extract", "--remove-dc", "./-x.wav", "-oa.npy", "--n-mels", "8")
    run("extract", "--remove-dc", "--n-mels", "8", "--output=b.npy", "--", "-x.wav")
    assert np.load("a.npy").shape == (11, 8)
    assert np.array_equal(np.load("a.npy"), np.load("b.npy"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--n-mel 40", "did you mean --n-mels?"),
        ("--frobnicate", "unknown option --frobnicate"),
        ("-z", "unknown option -z"),
        ("--n-mels", "--n-mels needs a value"),
        ("--n-mels --quiet", "--n-mels needs a value"),
        ("--n-mels eighty", "eighty"),
        ("--n-mels 5000", "4096"),
        ("--n-fft 256 --win-length 400", "win_length"),
        ("--preset wisper", "wisper"),
        ("--window hanning", "hann"),
        ("--jobs 0", "from 1 to"),
        ("--jobs 99999999999999999999", "from 1 to"),
        ("--shard 3/3", "I from 0"),
        ("--shard 1/3", "write to a folder"),
        ("--format ark", "write to a folder"),
        ("--format ark --dtype float16", "float32"),
        ("--dtype f16", "float32|float16"),
        ("--offset -1", "seconds"),
        ("--duration nan", "seconds"),
        ("--raw s16le", "--input-rate"),
        ("--input-rate 8000", "--raw"),
        ("--raw s16le --input-rate 768000 --sample-rate 1000 --n-mels 4", "256 to 1"),
        ("--preset whisper --first-frame 3", "dynamic_range"),
        ("--preset spectrogram --power 0 --dtype float16", "complex"),
        ("--temp-dir nowhere", "nowhere"),
        ("--stats absent.npy", "absent.npy"),
        ("--width 500", "not an option of melstream extract"),
        ("clip.wav", "holds one clip"),
    ],
)
def test_wrong_usage_names_its_cause_and_writes_nothing(clip, words, cause):
    assert cause in run("extract", clip, "-o", "out.npy", *words.split(), status=2).stderr
    assert os.listdir() == ["clip.wav"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "no command"),
        ("convert", "unknown command"),
        ("--preset whisper extract", "command comes first"),
        ("extract clip.wav", "-o OUTPUT"),
        ("extract -o out.npy", "needs an input"),
        ("extract . -o out.npy", "holds one clip"),
        ("extract - -o out", "standard input"),
        ("extract clip.wav -o clip.wav", "is a file"),
        ("plot clip.wav -o clip.wav", "also an input"),
        ("info clip.wav clip.wav", "one too many"),
        ("gather .", "settings.json"),
    ],
)
def test_wrong_operands(clip, words, cause):
    before = clip.read_bytes()
    assert cause in run(*words.split(), status=2).stderr
    assert os.listdir() == ["clip.wav"] and clip.read_bytes() == before


def test_presets_say_what_they_match_and_whether_they_run_live():
    presets = json.loads(run("presets", "--json").stdout)
    table = [row.split(maxsplit=2) for row in run("presets").stdout.decode().splitlines()[1:]]
    assert table == [[each["name"], "yes" if each["live"] else "no", each["matches"]] for each in presets]
    assert {("logmel", "yes"), ("whisper", "no"), ("parakeet", "no")} <= {(name, live) for name, live, _ in table}


@pytest.mark.parametrize(
    "words",
    ["", "--preset w2v-bert", "--preset clap", "--channel all --offset 1", "--first-frame 490 --frame-count 50"],
)
def test_info_gives_the_shape_that_extract_writes(words):
    assert tuple(info(SAMPLE, *words.split())["shape"]) == features(SAMPLE, *words.split()).shape


def test_info_as_text_holds_what_the_json_does():
    facts = info("--preset", "whisper")
    text = dict(
        row.split(maxsplit=1)
        for row in run("info", "--preset", "whisper").stdout.decode().splitlines()
        if not row.endswith(":")
    )
    assert set(text) == {*facts, *facts["settings"]} - {"settings"}
    assert int(text["memory_bytes"]) == facts["memory_bytes"] > facts["workspace_bytes"] > 0
    assert (text["shape"], facts["shape"]) == ("(80, frames)", [80, None])


def test_a_failed_write_to_standard_output_is_an_error():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(line("presets"), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space" in done.stderr


def test_default_jobs_follow_affinity():
    one = {min(os.sched_getaffinity(0))}
    assert json.loads(run("info", "--json", preexec_fn=lambda: os.sched_setaffinity(0, one)).stdout)["jobs"] == 1


@pytest.mark.parametrize(("quota", "cores"), [("50000", 1), ("150000", 2), ("max", 10**6)])
def test_default_jobs_follow_the_control_group(quota, cores):
    """Over a stand-in for /sys/fs/cgroup that holds the files of both versions."""
    script = """mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir cpu
        echo "$1 100000" >cpu.max; echo "$1" >cpu/cpu.cfs_quota_us; echo 100000 >cpu/cpu.cfs_period_us
        exec "$0" info --json"""
    assert json.loads(with_own_mounts(script, quota).stdout)["jobs"] == min(cores, len(os.sched_getaffinity(0)))
