"""Running the command, making its inputs and reading its outputs."""

import io
import json
import os
import pty
import subprocess
import time
import wave
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("MELSTREAM", ROOT / "build" / "melstream")).resolve())
SAMPLE = ROOT / "samples" / "speech.flac"
LONG = os.environ.get("MELSTREAM_LONG") == "1"
LOOKALIKES = ["manifest-00000-of-00002.jsonl", "manifest-3-of-7.jsonl", "feats-1-of-4.ark", "feats-1-of-4.scp"]
RAW = ["--raw", "s16le", "--input-rate", "16000"]


def line(*words):
    return [PROGRAM, *(word if isinstance(word, bytes) else str(word) for word in words)]


def run(*words, status=0, **options):
    """Runs the command and checks its exit status. Its `stderr` is text."""
    options.setdefault("input", b"")
    done = subprocess.run(line(*words), capture_output=True, timeout=600, **options)
    done.stderr = done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def start(*words, **options):
    return subprocess.Popen(line(*words), stderr=subprocess.PIPE, **options)


def on_terminal(*words):
    """What the command shows when its standard error is a terminal."""
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(line(*words), stderr=theirs):
        os.close(theirs)
        try:
            while more := os.read(ours, 65536):
                shown += more
        except OSError:  # Linux's way to say that the other end is closed
            os.close(ours)
    return shown


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def with_own_mounts(script, *arguments):
    """Runs a shell script in a mount namespace of its own, with the command as $0."""
    enter = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*enter, "mount", "-t", "tmpfs", "none", "."], capture_output=True).returncode:
        pytest.skip("user namespaces are not allowed here")
    return subprocess.run([*enter, "sh", "-ec", script, PROGRAM, *arguments], capture_output=True, text=True)


def features(source, *options, **more):
    return np.load(io.BytesIO(run("extract", *options, source, "-o", "-", **more).stdout))


def info(*words):
    return json.loads(run("info", "--json", *words).stdout)


def noise(count, channels=1, seed=0):
    return np.random.default_rng(seed).integers(-8000, 8000, (count, channels), dtype=np.int16)


def write_wav(path, samples, rate=16000):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, wave.open(file, "wb") as out:
        out.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        out.writeframes(samples.tobytes())
    return path


def cut_short(path):
    path = Path(path)
    os.truncate(path, path.stat().st_size // 2)
    return path


def make_corpus(folder, count):
    """Clips of several lengths and rates in three subfolders. Returns their ids, sorted."""
    ids = [f"speaker{i % 3}/take{i:03}" for i in range(count)]
    for i, name in enumerate(ids):
        write_wav(f"{folder}/{name}.wav", noise(3000 + 977 * (i % 13), seed=i), (16000, 22050, 44100, 8000)[i % 4])
    return sorted(ids)


def plant(names):
    """Puts files of the user's own into out/."""
    for name in names:
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text(f'{{"id": "mine", "output": "{name}"}}\n')
    return {name: Path("out", name).read_bytes() for name in names}


def manifest(folder, name="manifest.jsonl"):
    return [json.loads(row) for row in Path(folder, name).read_bytes().decode().splitlines()]


def contents(folder, pattern="*"):
    """Every file's bytes, hidden ones too, with the folder's own path taken out of any scp."""
    files = {str(path.relative_to(folder)): path for path in Path(folder).rglob(pattern) if path.is_file()}
    own = os.fsencode(Path(folder).resolve())
    return {name: path.read_bytes().replace(own, b"") for name, path in files.items()}


def identities(folder, pattern="*.npy"):
    """What changes when a file is written again."""
    return {
        str(path.relative_to(folder)): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in Path(folder).rglob(pattern)
    }


def rewritten(folder, before):
    return sorted(name for name, now in identities(folder).items() if before.get(name) != now)
