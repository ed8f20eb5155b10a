"""What Windows does in its own way, through the Python package. tools/test-windows runs it."""

import _thread
import os
import re
import shutil
import subprocess
import threading
import time
from importlib import metadata
from pathlib import Path

import melstream
import numpy as np
import pytest
from melstream import Extractor

SPEECH = Path(__file__).parents[2] / "samples" / "speech.flac"


@pytest.fixture(params=["Grüße 音声 речь 🎧", "/".join(["long" * 25] * 3)], ids=["foreign", "long"])
def folder(request, tmp_path):
    path = tmp_path / request.param
    path.mkdir(parents=True)
    return path


@pytest.fixture(scope="module")
def m4a(tmp_path_factory):
    """Lossless, and with its index at the end, so that ffmpeg has to seek."""
    path = tmp_path_factory.mktemp("m4a") / "a.m4a"
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", SPEECH, "-c:a", "alac", path], check=True)
    return path


def test_audio_at_any_path(folder, m4a):
    expected = Extractor().from_file(SPEECH)
    for file in [SPEECH, m4a]:
        assert np.array_equal(Extractor().from_file(shutil.copy(file, folder / f"é{file.suffix}")), expected)


def test_settings_and_tables_at_any_path(folder):
    window = np.hanning(400).astype(np.float32)
    np.save(folder / "fenêtre.npy", window)
    Extractor(custom_window=folder / "fenêtre.npy").save(folder / "réglages.json")
    loaded = Extractor.load(folder / "réglages.json")
    assert np.array_equal(loaded.from_file(SPEECH), Extractor(custom_window=window).from_file(SPEECH))


def test_ffmpeg_reads_a_temporary_file_that_then_goes(folder, m4a):
    assert np.array_equal(Extractor(temp_dir=folder).from_file(m4a.read_bytes()), Extractor().from_file(SPEECH))
    assert os.listdir(folder) == []


def test_errors_name_the_path(tmp_path):
    with pytest.raises(FileNotFoundError, match="音声.wav"):
        melstream.load(tmp_path / "音声.wav")
    with pytest.raises(OSError, match="half"):
        melstream.load(tmp_path / "half\udce9.wav")
    with pytest.raises(IsADirectoryError):
        melstream.load(tmp_path)


def test_an_ffmpeg_in_the_working_folder_is_not_run(m4a, tmp_path, monkeypatch):
    (tmp_path / "ffmpeg.exe").write_bytes(b"MZ")
    monkeypatch.chdir(tmp_path)
    assert len(melstream.load(m4a)[0])
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    with pytest.raises(melstream.DecodeError, match="install"):
        melstream.load(m4a)


def test_ffmpeg_is_not_told_to_write_a_report(m4a, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FFREPORT", "file=report.log")
    melstream.load(m4a)
    assert os.listdir() == []


def test_ctrl_c_stops_a_long_file(tmp_path):
    """An hour, which would take minutes."""
    path = tmp_path / "long.au"
    path.write_bytes(b".snd" + b"".join(n.to_bytes(4, "big") for n in (24, 2**32 - 1, 1, 16000, 1)))
    os.truncate(path, 3600 * 16000)
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, _thread.interrupt_main).start()
        Extractor(sample_rate=44100, resampler="src-best", n_mels=1).from_file(path)
    assert time.process_time() - start < 10


def test_the_wheel_names_the_sources_of_its_lgpl_code_and_says_how_to_relink():
    package = metadata.distribution("melstream")
    notices = {name: package.read_text(f"licenses/{name}") for name in package.metadata.get_all("License-File")}
    terms = package.metadata["License-Expression"].split(" AND ")
    assert all(notices.values()) and {"LGPL-2.1", "libsndfile/copyright", "mingw-w64/copyright"} <= set(notices)
    assert {"LGPL-2.1-only", "LGPL-2.1-or-later"} <= set(terms) and not any(term.startswith("GPL") for term in terms)
    for source in ["libsndfile", "mpg123"]:
        assert re.search(rf"LGPL.*; from source package {source}=\d", notices["BUNDLED"])
    assert "To relink" in notices["BUNDLED"]
