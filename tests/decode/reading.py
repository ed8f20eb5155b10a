"""Reading audio through decode_dump, which stands in tests/ beside the command."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np

PROGRAMS = Path(os.environ.get("MELSTREAM", Path(__file__).parents[2] / "build/melstream")).resolve().parent / "tests"
MODULE = PROGRAMS.parent / "libmelstream_libav.so"
os.environ.setdefault("MELSTREAM_LIBAV", str(MODULE))
LONG = os.environ.get("MELSTREAM_LONG") == "1"
STATUSES = ["ok", "argument", "config", "state", "memory", "capacity", "sample", "io", "format", "damaged", "cancelled"]
DAMAGE_KINDS = ["none", "truncated", "hole", "change", "joined", "sample", "header"]
WITHOUT_MODULE = {**os.environ, "MELSTREAM_LIBAV": "/nowhere"}
WITHOUT_PROGRAM = {**os.environ, "PATH": "/nowhere"}
WAYS = ["path", "memory", "fd", "callbacks", "trickle", "pipe"]


def dump_command(way, path, **options):
    return [PROGRAMS / "decode_dump", way, path, *(f"{name}={int(value)}" for name, value in options.items())]


def last_report():
    lines = (line.partition(" ") for line in Path("report").read_text(errors="replace").splitlines())
    report = SimpleNamespace(**{name: int(text) if text.lstrip("-").isdigit() else text for name, _, text in lines})
    report.status = STATUSES[report.status]
    report.fault = ["caller", "input", "machine"][report.fault]
    return report


def read(content, way="path", env=None, **options):
    """The report, with `samples` as (count, channels). The file's name never fits its format."""
    Path("clip.au").write_bytes(content)
    command = dump_command("fd", "-", **options) if way == "pipe" else dump_command(way, "clip.au", **options)
    done = subprocess.run(command, input=content if way == "pipe" else b"", capture_output=True, timeout=60, env=env)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
    report = last_report()
    report.samples = np.frombuffer(done.stdout, np.float32).reshape(-1, getattr(report, "channels", 1))
    return report


def whole(content, way="path", **options):
    report = read(content, way, **options)
    assert (report.status, report.message, report.damage, report.doubt) == ("ok", "", "", "")
    return report.samples


def doubted(content, cause, way="path", **options):
    """The samples of a file that is read by default, with a warning."""
    report = read(content, way, **options)
    assert (report.status, report.message, report.damage) == ("ok", "", "") and cause in report.doubt
    return report.samples


def kept(content, cause="", way="path", **options):
    report = read(content, way, keep=1, **options)
    assert (report.status, report.message) == ("ok", "") and report.damage and cause in report.damage
    return report.samples


def refused(content, status, cause, way="path", **options):
    report = read(content, way, **options)
    assert report.status == status and cause in report.message, report.message
    assert report.message.startswith("-: " if way == "pipe" else "clip.au: ")
    return report


def assert_same(ours, theirs):
    assert ours.shape == theirs.shape and np.array_equal(ours, theirs)
