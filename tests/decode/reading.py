"""Reading audio through decode_dump, which stands in tests/ beside the command.

Most reads are forks of decode_server, which loads its libraries once. With MELSTREAM_LONG=1 and under sanitizers, every
read is a new process.
"""

import atexit
import os
import subprocess
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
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
SERVER = PROGRAMS / "decode_server"
MAY_FORK = SERVER.exists() and not LONG and not os.environ.get("MELSTREAM_SANITIZED")
# How the commonest of the library's own formats begin. A fork is quicker without FFmpeg's libraries.
OWN_STARTS = (b"RIFF", b"RF64", b"riff", b"FORM", b"caff", b".snd", b"NIST", b"fLaC", b"OggS", b"ID3", b"\xff\xfb")


def environment(env=None):
    """As pairs, and without what pytest changes for each test."""
    return frozenset(pair for pair in (env or os.environ).items() if not pair[0].startswith("PYTEST_"))


USUAL_ENVIRONMENT = environment()


def in_turn(cases, variants):
    """Each case with one of the variants, which take turns; with MELSTREAM_LONG=1, with all of them."""
    if LONG:
        return [(case, variant) for case in cases for variant in variants]
    return [(case, variants[i % len(variants)]) for i, case in enumerate(cases)]


def dump_command(way, path, **options):
    return [PROGRAMS / "decode_dump", way, path, *(f"{name}={int(value)}" for name, value in options.items())]


def last_report():
    lines = (line.partition(" ") for line in Path("report").read_text(errors="replace").splitlines())
    report = SimpleNamespace(**{name: int(text) if text.lstrip("-").isdigit() else text for name, _, text in lines})
    report.status = STATUSES[report.status]
    report.fault = ["caller", "input", "machine"][report.fault]
    return report


@cache
def server(variables, with_ffmpeg):
    folder, env = TemporaryDirectory(), dict(variables)
    command = [SERVER, folder.name, *([env["MELSTREAM_LIBAV"]] if with_ffmpeg else [])]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env)
    atexit.register(folder.cleanup)
    atexit.register(process.communicate)
    return process, Path(folder.name)


def run_forked(command, env, with_ffmpeg):
    process, folder = server(environment(env), with_ffmpeg)
    process.stdin.write("\t".join([os.getcwd(), *command[1:]]) + "\n")
    process.stdin.flush()
    code = os.waitstatus_to_exitcode(int(process.stdout.readline()))
    return subprocess.CompletedProcess(command, code, *((folder / name).read_bytes() for name in ("stdout", "stderr")))


def read(content, way="path", env=None, new_process=False, **options):
    """The report, with `samples` as (count, channels). The file's name never fits its format."""
    for name in "clip.au", "report":
        Path(name).unlink(missing_ok=True)  # ext4 sends a file to the disk at once if it is written over.
    Path("clip.au").write_bytes(content)
    command = dump_command("fd", "-", **options) if way == "pipe" else dump_command(way, "clip.au", **options)
    if MAY_FORK and way != "pipe" and not new_process:
        done = run_forked(command, env, with_ffmpeg=not content.startswith(OWN_STARTS))
    else:
        given = content if way == "pipe" else b""
        done = subprocess.run(command, input=given, capture_output=True, timeout=60, env=env)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
    report = last_report()
    report.samples = np.frombuffer(done.stdout, np.float32).reshape(-1, getattr(report, "channels", 1))
    return report


def whole(content, way="path", **options):
    if way == "path" and not options and environment() == USUAL_ENVIRONMENT:
        return read_whole_once(content).copy()
    return read_whole(content, way, **options)


@lru_cache(maxsize=128)
def read_whole_once(content):
    """Most tests compare with the same few plain reads."""
    return read_whole(content)


def read_whole(content, way="path", **options):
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
