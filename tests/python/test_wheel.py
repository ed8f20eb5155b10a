"""The package as users install it, in clean environments outside the checkout.

The tests marked `wheel` build what they need. Those marked `release` are run by `tools/wheel test`, which names its
wheel and the interpreters in the environment.
"""

import email
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sounds import ROOT, SPEECH

CONVERT = """
import json, sys, numpy, melstream
numpy.save("python.npy", melstream.Extractor("whisper").from_file("speech.flac"))
from importlib import metadata
assert metadata.version("melstream") == melstream.__version__
assert melstream.__file__.startswith(sys.prefix)
print(json.dumps(sorted({line.split()[-1] for line in open("/proc/self/maps")})))
"""

# A reference to None that is not taken ends Python 3.11 after some thousands of calls.
MANY_CALLS = """
import melstream, numpy
extractor, audio = melstream.Extractor(), {"array": numpy.zeros(500, "f4"), "sampling_rate": 16000}
for _ in range(20000):
    extractor.from_file(audio, duration=1)
"""

DECODE = """
import sys, numpy, melstream
for name in sys.argv[1:]:
    numpy.save(name + ".npy", melstream.load(name)[0])
"""

# The threads of a batch open their first decoders together. The features go into one file for each number of threads.
BATCH = """
import sys, numpy, melstream
numpy.save(sys.argv[1], melstream.Extractor().batch(sys.argv[2:], threads=int(sys.argv[1])).features)
"""

# Between two chunks the decoder is open, so any thread of its own would be there.
COUNT_THREADS = """
import os, sys, melstream
extractor, before = melstream.Extractor(), len(os.listdir("/proc/self/task"))
for name in sys.argv[1:]:
    for _ in extractor.chunks(name, 1):
        assert len(os.listdir("/proc/self/task")) == before, name
"""

# FFmpeg fills its shared tables once in a process, so each try of a race needs a new one.
RACES = int(os.environ.get("MELSTREAM_RACES", 20))

# One file for each kind of decoder that the wheel builds for itself, with the ffmpeg options that make it.
ENCODINGS = {
    "aac.m4a": "-c:a aac",
    "alac.m4a": "-c:a alac",
    "opus.webm": "-c:a libopus -ar 48000",
    "vorbis.mka": "-c:a libvorbis",
    "bare.aac": "-c:a aac",
    "ac3.ts": "-c:a ac3 -ar 48000",
    "mp2.mpg": "-c:a mp2 -ar 48000",
    "windows.wma": "-c:a wmav2",
    "lossless.wv": "-c:a wavpack",
    "adpcm.wav": "-c:a adpcm_ms",
}

# What every manylinux system has.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|util|z|gcc_s|stdc\+\+))\.so")

needs_git = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")


def python_named(role):
    return os.environ.get(f"MELSTREAM_{role}_PYTHON", sys.executable)


def attempt(*command, cwd, **variables):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=900
    )


def run(*command, cwd, **variables):
    done = attempt(*command, cwd=cwd, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def defines(**values):
    return [f"--config-settings=cmake.define.{name}={value}" for name, value in values.items()]


def pip_install(folder, python=sys.executable):
    """The start of a command that installs into a new environment in the folder."""
    folder.mkdir(exist_ok=True)
    run(python, "-m", "venv", "--without-pip", "venv", cwd=folder)
    return [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "--no-compile"]


def install_and_convert(folder, python, *requirement):
    """Returns the files that the interpreter had mapped."""
    venv = folder / "venv"
    run(*pip_install(folder, python), *requirement, cwd=folder)
    installed = {path.name.split("-")[0] for path in venv.glob("lib/*/site-packages/*.dist-info")}
    assert installed == {"melstream", "numpy"}

    shutil.copy(SPEECH, folder)
    mapped = json.loads(run(venv / "bin/python", "-I", "-c", CONVERT, cwd=folder))
    run(venv / "bin/python", "-I", "-c", MANY_CALLS, cwd=folder)
    features = np.load(folder / "python.npy")
    assert features.shape[0] == 80 and features.std() > 0.1
    for command in [venv / "bin/melstream"], [venv / "bin/python", "-m", "melstream"]:
        run(*command, "extract", "--preset", "whisper", "speech.flac", "-o", "command.npy", cwd=folder)
        np.testing.assert_array_equal(features, np.load(folder / "command.npy"))
        (folder / "command.npy").unlink()
        assert attempt(*command, "no-such-command", cwd=folder).returncode == 2
    return mapped


def installed(folder, pattern):
    (path,) = folder.glob(f"venv/lib/*/site-packages/{pattern}")
    return path


def licenses_in(folder):
    """The terms of the installed package's licence, and its licence files, which must all be there."""
    info = installed(folder, "melstream-*.dist-info")
    fields = email.message_from_bytes((info / "METADATA").read_bytes())
    files = {name: (info / "licenses" / name).read_bytes() for name in fields.get_all("License-File")}
    assert all(len(text) > 500 for text in files.values())
    return set(fields["License-Expression"].split(" AND ")), files


def check_licensed(folder, *linked_in):
    terms, files = licenses_in(folder)
    assert {"MIT", "LGPL-2.1-only", "BSD-3-Clause"} <= terms and not any(term.startswith("GPL") for term in terms)
    assert b"Version 2.1, February 1999" in files["LGPL-2.1"]
    bundled = [path.name.rsplit("-", 1)[0] for path in installed(folder, "melstream.libs").iterdir()]
    for name in [*bundled, *linked_in]:
        assert f"{name}/copyright" in files and f"\n{name}: ".encode() in files["BUNDLED"]


def exported(library):
    names = run("nm", "-D", "--defined-only", "-j", library, cwd=ROOT).split()
    return set(names) - {"__bss_start", "_edata", "_end"}  # the three are the linker's


@pytest.mark.wheel
def test_one_wheel_serves_every_python(tmp_path):
    """The steps of tools/wheel, without the parts that are slow to build. The running Python is the oldest."""
    newest = python_named("NEWEST")
    parts = defines(MELS_SELF_CONTAINED="ON", MELS_FFTW="OFF", MELS_LIBAV="OFF", MELS_SNDFILE="OFF", MELS_CUDA="OFF")
    run(newest, "-m", "pip", "wheel", "--no-deps", *parts, "-w", "plain", ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "auditwheel", "repair", "-w", "repaired", *tmp_path.glob("plain/*.whl"), cwd=tmp_path)
    run(sys.executable, ROOT / "tools/wheel-licenses", *tmp_path.glob("repaired/*.whl"), "dist", cwd=tmp_path)
    (wheel,) = tmp_path.glob("dist/*manylinux*.whl")
    assert "-cp311-abi3-" in wheel.name or sys.version_info < (3, 11)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "melstream/py.typed" in names
    assert all(name.startswith("melstream") for name in names)

    install_and_convert(tmp_path / "newest", newest, wheel)
    mapped = install_and_convert(tmp_path, sys.executable, wheel)
    codecs = [path for path in mapped if any(name in path for name in ["libFLAC", "libsamplerate", "libmpg123"])]
    assert codecs and all("/melstream.libs/" in path for path in codecs)
    assert exported(installed(tmp_path, "melstream/_native*.so")) == {"PyInit__native"}
    check_licensed(tmp_path)


@pytest.mark.wheel
@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("melstream.libs/libmp3lame-0123abcd.so.0", b"", "is not known"),
        ("melstream/_native.abi3.so", b"(fftw-3.3.10 fftwf_wisdom", "under the GPL"),
        ("melstream/libmelstream_libav.so", b"libavcodec license: GPL version 2", "under the GPL"),
    ],
)
def test_unknown_and_gpl_code_is_refused(tmp_path, name, content, complaint):
    with zipfile.ZipFile(tmp_path / "made.whl", "w") as archive:
        archive.writestr(name, b"\x7fELF" + content)
        archive.writestr("melstream-0.dist-info/RECORD", "")
    done = attempt(sys.executable, ROOT / "tools/wheel-licenses", "made.whl", "dist", cwd=tmp_path)
    assert done.returncode == 1 and name in done.stderr and complaint in done.stderr
    assert not (tmp_path / "dist").exists()


@pytest.mark.wheel
def test_the_wheel_has_a_demuxer_for_every_container():
    asked = re.findall(r'(?:FFMPEG\(|demuxer = |LAYOUT\(\w+, )"(\w+)"', (ROOT / "src/decode/identify.c").read_text())
    built = ",".join(re.findall(r"demuxers\+?=(.*)", (ROOT / "tools/wheel-libraries").read_text())).split(",")
    in_configure = {"mpeg": "mpegps", "shn": "shorten"}
    assert "mov" in asked and {in_configure.get(name, name) for name in asked} <= set(built)


@pytest.mark.wheel
@needs_git
def test_git_url(tmp_path):
    install_and_convert(tmp_path, sys.executable, f"git+{ROOT.as_uri()}")
    assert (tmp_path / "venv/bin/melstream").read_bytes().startswith(b"\x7fELF")
    assert b"fftw-3." in installed(tmp_path, "melstream/_native*.so").read_bytes()
    assert licenses_in(tmp_path)[0] == {"MIT", "GPL-2.0-or-later"}


@pytest.mark.wheel
@needs_git
@pytest.mark.parametrize("package", ["libflac-dev", "python3-dev"])
def test_git_url_names_a_missing_package(tmp_path, package):
    variables = {"PKG_CONFIG_LIBDIR": str(tmp_path)} if package == "libflac-dev" else {}
    options = defines(MELS_CUDA="OFF") + ([] if variables else defines(Python_INCLUDE_DIR=tmp_path))
    done = attempt(*pip_install(tmp_path), *options, f"git+{ROOT.as_uri()}", cwd=tmp_path, **variables)
    assert done.returncode != 0 and re.search(f"apt-get install .*{package}", done.stdout + done.stderr)


@pytest.fixture(scope="module", params=["FIRST_ABI3", "NEWEST"])
def released(request, tmp_path_factory):
    """A folder whose environment has the wheel of tools/wheel."""
    folder = tmp_path_factory.mktemp("released")
    install_and_convert(folder, python_named(request.param), os.environ["MELSTREAM_WHEEL"])
    return folder


def run_alone(program, *arguments, cwd):
    """Runs a program of the environment with no ffmpeg to find, and fails if it needs a library of this machine."""
    done = attempt(cwd / "venv/bin" / program, *arguments, cwd=cwd, PATH="", LD_DEBUG="files")
    assert done.returncode == 0, re.sub(r"(?m)^ +\d+:.*\n", "", done.stderr)
    loaded = re.findall(r"calling init: (.*)", done.stderr)
    ours = re.findall(r"file=(\S+) .* by \S*/site-packages/melstream[./]", done.stderr)
    assert ours
    for name in ours:
        (path,) = {path for path in loaded if Path(path).name == Path(name).name}
        assert SYSTEM.match(Path(name).name) or path.startswith(str(cwd)), path


@pytest.mark.release
def test_release_saves_every_encoding(released):
    run_alone("python", ROOT / "tests/dropins/saving.py", released, cwd=released)
    assert (released / "PCM_16.wav").exists() and (released / "PCM_16.flac").exists()


@pytest.mark.release
def test_release_is_small_and_licensed(released):
    assert "-cp311-abi3-manylinux_" in os.environ["MELSTREAM_WHEEL"]
    assert os.path.getsize(os.environ["MELSTREAM_WHEEL"]) < 15e6
    check_licensed(released, "ffmpeg", "libarchive")
    has_gpu = any(installed(released, "melstream").glob("libmelstream_cuda*"))
    assert has_gpu == any(name.startswith("cudart/") for name in licenses_in(released)[1])
    module = installed(released, "melstream/libmelstream_libav.so")
    assert b"license: LGPL version 2.1" in module.read_bytes()
    assert exported(module) == {"mels_av_module"}


@pytest.fixture(scope="module")
def encoded(released):
    for name, options in ENCODINGS.items():
        run("ffmpeg", "-i", SPEECH, *options.split(), name, cwd=released)


@pytest.mark.release
@pytest.mark.usefixtures("encoded")
def test_release_decodes_without_ffmpeg(released):
    for name in ENCODINGS:
        run("ffmpeg", "-i", name, "-f", "f32le", f"{name}.raw", cwd=released)
    run_alone("python", "-c", DECODE, *ENCODINGS, cwd=released)
    for name in ENCODINGS:
        ours, theirs = np.load(released / f"{name}.npy").ravel(), np.fromfile(released / f"{name}.raw", "f4")
        assert 0 <= len(theirs) - len(ours) < 2048, name  # The program keeps some encoders' padding.
        np.testing.assert_allclose(ours, theirs[: len(ours)], atol=1e-5, err_msg=name)
    run_alone("melstream", "extract", "aac.m4a", "-o", "aac.npy", cwd=released)
    run_alone("melstream", "plot", "opus.webm", "-o", "opus.png", cwd=released)
    assert np.load(released / "aac.npy").std() > 0.1 and (released / "opus.png").read_bytes()[1:4] == b"PNG"


@pytest.mark.release
@pytest.mark.usefixtures("encoded")
def test_release_has_ffmpegs_locks_but_not_its_threads(released):
    needed = run("nm", "-D", "--undefined-only", installed(released, "melstream/libmelstream_libav.so"), cwd=released)
    assert "pthread_once" in needed and "pthread_mutex_lock" in needed
    run_alone("python", "-c", COUNT_THREADS, *ENCODINGS, cwd=released)


@pytest.fixture(scope="module")
def m4a_files(released):
    (released / "m4a").mkdir()
    names = [f"m4a/{index}.m4a" for index in range(8)]
    for index, name in enumerate(names):
        run("ffmpeg", "-i", SPEECH, "-ss", index / 2, "-t", 1, name, cwd=released)
    return names


@pytest.mark.release
def test_release_command_decodes_m4a_on_several_threads(released, m4a_files):
    def features(jobs):
        shutil.rmtree(released / "out", ignore_errors=True)
        run(released / "venv/bin/melstream", "extract", "--jobs", jobs, "m4a", "-o", "out", cwd=released, PATH="")
        return [path.read_bytes() for path in sorted(released.glob("out/*.npy"))]

    alone = features(1)
    assert len(set(alone)) == len(m4a_files)
    for race in range(RACES):
        assert features(8 if race % 2 else 2) == alone


@pytest.mark.release
def test_release_package_decodes_m4a_on_several_threads(released, m4a_files):
    def features(threads):
        run(released / "venv/bin/python", "-I", "-c", BATCH, threads, *m4a_files, cwd=released, PATH="")
        return np.load(released / f"{threads}.npy")

    alone = features(1)
    assert len(alone) == len(m4a_files) and alone.std() > 0.1
    for race in range(RACES):
        np.testing.assert_array_equal(features(8 if race % 2 else 2), alone)


@pytest.mark.release
@pytest.mark.parametrize("compression", ["gz", "bz2", "xz", "zst"])
def test_release_reads_tar_shards(released, compression):
    shard = f"shard.tar.{compression}"
    run("tar", "--auto-compress", "-cf", shard, "speech.flac", cwd=released)
    run_alone("melstream", "extract", "--preset", "whisper", shard, "-o", f"{compression}/", cwd=released)
    run("tar", "-xf", "shard.tar", cwd=released / compression)
    np.testing.assert_array_equal(np.load(released / compression / "speech.npy"), np.load(released / "python.npy"))


@pytest.mark.release
def test_release_runs_from_a_folder_of_its_own(released):
    pip = [sys.executable, "-m", "pip", "--python", released / "venv/bin/python"]
    run(*pip, "install", "--no-deps", "--target", "a folder", os.environ["MELSTREAM_WHEEL"], cwd=released)
    said = attempt("a folder/bin/melstream", "--version", cwd=released, PYTHONPATH="a folder", LD_DEBUG="files")
    assert said.returncode == 0 and "melstream" in said.stdout and "a folder/melstream/melstream" in said.stderr


@pytest.mark.release
def test_the_script_leaves_signals_as_the_shell_set_them(released):
    """The command is held while it waits for its input, and is asked which signals it ignores."""

    def ignored(program):
        os.mkfifo(released / "pipe")
        with subprocess.Popen([program, "info", "pipe"], cwd=released) as child, open(released / "pipe", "wb"):
            mask = re.findall(r"SigIgn:\s*(\w+)", Path(f"/proc/{child.pid}/status").read_text())[0]
            child.send_signal(signal.SIGKILL)
        (released / "pipe").unlink()
        return mask

    assert ignored(released / "venv/bin/melstream") == ignored(installed(released, "melstream/melstream"))


@pytest.mark.release
def test_source_installs_on_the_oldest_python(tmp_path):
    install_and_convert(tmp_path, python_named("OLDEST"), *defines(MELS_CUDA="OFF"), ROOT)
    hints = "import melstream, typing; typing.get_type_hints(melstream.Extractor.__init__)"
    run(tmp_path / "venv/bin/python", "-c", hints, cwd=tmp_path)


@pytest.mark.release
def test_free_threaded_python(tmp_path):
    install_and_convert(tmp_path, python_named("FREE"), *defines(MELS_CUDA="OFF"), ROOT)
    python = tmp_path / "venv/bin/python"
    run(python, "-I", "-c", "import melstream, sys; assert not sys._is_gil_enabled()", cwd=tmp_path)
    run(python, ROOT / "tests/python/free_threads.py", cwd=tmp_path, PYTHON_GIL="0")
