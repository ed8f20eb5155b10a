"""melstream.torchaudio's save, info and load, against soundfile. Today's torchaudio no longer has its own."""

import io
import pickle
import subprocess
from pathlib import Path

import melstream
import pytest
from peers import assert_near, noise, torch
from saving import ENCODINGS

torchaudio = pytest.importorskip("melstream.torchaudio")
soundfile = pytest.importorskip("soundfile")

pytestmark = pytest.mark.torch

SPEECH = Path(__file__).parents[2] / "samples" / "speech.flac"


@pytest.mark.parametrize("channels_first", [True, False])
@pytest.mark.parametrize(("extension", "keywords", "subtype", "step"), ENCODINGS)
def test_every_encoding(tmp_path, extension, keywords, subtype, step, channels_first):
    path, waveform = tmp_path / f"clip.{extension.upper()}", noise(3, 5001)
    given = waveform if channels_first else waveform.t().contiguous()
    torchaudio.save(path, given, 22050, channels_first, **keywords)
    read, rate = soundfile.read(path, dtype="float32")
    assert (rate, soundfile.info(path).subtype) == (22050, subtype)
    torch.testing.assert_close(torch.from_numpy(read).t(), waveform, rtol=0, atol=step)
    facts = torchaudio.AudioMetaData(22050, 5001, 3, keywords["bits_per_sample"], keywords.get("encoding", "FLAC"))
    assert torchaudio.info(path) == torchaudio.info(io.BytesIO(path.read_bytes())) == pickle.loads(pickle.dumps(facts))
    loaded, rate = torchaudio.load(str(path), 100, 200, channels_first=False)
    assert rate == 22050 and loaded.is_contiguous()
    assert_near(loaded, torch.from_numpy(read[100:300]), 1e-7)


@pytest.mark.parametrize(
    ("keywords", "subtype"),
    [
        ({}, "FLOAT"),
        *[({"bits_per_sample": bits}, name) for bits, name in [(8, "PCM_U8"), (16, "PCM_16"), (32, "PCM_32")]],
        *[({"encoding": kind}, name) for kind, name in [("PCM_S", "PCM_32"), ("PCM_U", "PCM_U8"), ("ULAW", "ULAW")]],
        ({"backend": "sox", "buffer_size": 1, "compression": 128.2}, "FLOAT"),
    ],
)
def test_defaults(keywords, subtype):
    for waveform in noise(1, 99).requires_grad_(), noise(1, 99).bfloat16(), noise(70, 9):
        file = io.BytesIO()
        torchaudio.save(uri=file, src=waveform, sample_rate=8000, format="wav", **keywords)
        facts = soundfile.info(io.BytesIO(file.getvalue()))
        assert (facts.subtype, facts.channels, facts.frames) == (subtype, *waveform.shape)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16])
def test_integers_come_back(tmp_path, dtype):
    waveform = torch.arange(torch.iinfo(dtype).min, torch.iinfo(dtype).max + 1).to(dtype).reshape(2, -1)
    torchaudio.save(tmp_path / "clip.wav", waveform, 8000)
    assert_near(torchaudio.load(tmp_path / "clip.wav", normalize=False)[0], waveform, 0)


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.mp3", "MP3"), ("a.ogg", "VORBIS"), ("a.opus", "OPUS"), ("a.m4a", "AAC")]
)
def test_info_of_lossy_files(tmp_path, name, encoding):
    subprocess.run(["ffmpeg", "-v", "error", "-i", SPEECH, "-t", "0.5", "-ar", "48000", tmp_path / name], check=True)
    channels, count = torchaudio.load(tmp_path / name)[0].shape
    assert torchaudio.info(tmp_path / name) == torchaudio.AudioMetaData(48000, count, channels, 0, encoding)


def test_errors_are_torchaudios_too(tmp_path):
    for call in torchaudio.load, torchaudio.info:
        for file, kind in (tmp_path / "absent.wav", FileNotFoundError), (io.BytesIO(b"<html>"), melstream.DecodeError):
            with pytest.raises(RuntimeError) as caught:
                call(file)
            assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)
    with pytest.raises(RuntimeError, match="format"):
        torchaudio.save(io.BytesIO(), noise(1, 9), 8000)
    with pytest.raises(ValueError, match="2D"):
        torchaudio.save(tmp_path / "clip.wav", noise(9), 8000)
    with pytest.raises(ValueError, match="has 16000 channels"):
        torchaudio.save(tmp_path / "clip.wav", noise(16000, 1), 8000)


def test_saving_says_what_is_wrong(tmp_path):
    samples = torch.zeros(2, 4000)
    with pytest.raises(TypeError, match=r"melstream\.save"):
        torchaudio.save(tmp_path / "a.wav", samples.numpy(), 8000)
    with pytest.raises(ValueError, match="channels_first=False"):
        torchaudio.save(tmp_path / "a.wav", samples.T, 8000)
    (tmp_path / "folder.wav").mkdir()
    for name in ("absent/a.wav", "folder.wav"):
        with pytest.raises(RuntimeError, match=name) as caught:
            torchaudio.save(tmp_path / name, samples, 8000)
        assert isinstance(caught.value, OSError)
