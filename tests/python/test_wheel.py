"""The package as users install it, in clean environments outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from sounds import ROOT, SPEECH

pytestmark = pytest.mark.wheel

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

# The newest Python that the wheel serves. It builds the wheel, and the one that runs these tests is the oldest.
NEWEST = os.environ.get("MELSTREAM_NEWEST_PYTHON", sys.executable)


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_and_convert(requirement, folder, python=sys.executable):
    """Returns the files that the interpreter had mapped."""
    venv = folder / "venv"
    folder.mkdir(exist_ok=True)
    run(python, "-m", "venv", "--without-pip", venv, cwd=folder)
    run(
        sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", requirement, cwd=folder
    )
    installed = {path.name.split("-")[0] for path in venv.glob("lib/*/site-packages/*.dist-info")}
    assert installed == {"melstream", "numpy"}

    shutil.copy(SPEECH, folder)
    mapped = json.loads(run(venv / "bin/python", "-I", "-c", CONVERT, cwd=folder))
    run(venv / "bin/melstream", "extract", "--preset", "whisper", "speech.flac", "-o", "command.npy", cwd=folder)
    run(venv / "bin/python", "-I", "-c", MANY_CALLS, cwd=folder)
    features = np.load(folder / "python.npy")
    assert features.shape[0] == 80 and features.std() > 0.1
    np.testing.assert_array_equal(features, np.load(folder / "command.npy"))
    return mapped


def test_self_contained_wheel(tmp_path):
    run(NEWEST, "-m", "pip", "wheel", "--no-deps", "-w", "plain", ROOT, cwd=tmp_path)
    repair = ["auditwheel", "repair", "--exclude", "libcufft*"]
    run(sys.executable, "-m", *repair, "-w", "repaired", *tmp_path.glob("plain/*.whl"), cwd=tmp_path)
    (wheel,) = tmp_path.glob("repaired/*manylinux*.whl")
    assert "-cp311-abi3-" in wheel.name or sys.version_info < (3, 11)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "melstream/py.typed" in names
    assert all(name.startswith("melstream") for name in names)

    install_and_convert(wheel, tmp_path / "newest", NEWEST)
    mapped = install_and_convert(wheel, tmp_path)
    codecs = [path for path in mapped if any(name in path for name in ["sndfile", "samplerate", "mpg123", "fftw"])]
    assert codecs and all("/melstream.libs/" in path for path in codecs)
    (extension,) = [path for path in mapped if "/melstream/_native" in path]
    exported = set(run("nm", "-D", "--defined-only", "-j", extension, cwd=tmp_path).split())
    assert exported - {"__bss_start", "_edata", "_end"} == {"PyInit__native"}  # the three are the linker's


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_git_url(tmp_path):
    install_and_convert(f"git+{ROOT.as_uri()}", tmp_path)
