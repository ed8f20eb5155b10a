"""Segments, chunks and speed."""

import io
import os
import subprocess
import threading

import melstream
import numpy as np
import pytest
from melstream import Extractor, Segment
from sounds import SPEECH, assert_same, noise, write_wav


@pytest.fixture(params=["flac", "mp3", "ogg", "m4a"])
def recording(request, tmp_path):
    path = tmp_path / f"speech.{request.param}"
    subprocess.run(["ffmpeg", "-v", "error", "-i", SPEECH, "-ar", "22050", path], check=True)
    return path


@pytest.mark.parametrize("how", [{}, {"max_frames": 120, "threads": 2}])
def test_each_segment_of_a_batch_is_from_file(recording, how):
    extractor = Extractor("whisper")
    times = [*np.random.default_rng(0).uniform(0.05, [4, 1], (10, 2)).tolist(), (4, None), (0, 0.5)]
    items = [Segment(recording, *each) for each in times]
    batch = extractor.batch(
        [*items, recording, Segment(recording, 99), Segment("absent.wav"), Segment("absent.wav")],
        on_error="skip",
        **how,
    )
    for row, length, each in zip(batch.features, batch.lengths, times, strict=False):
        np.testing.assert_allclose(row[:, :length], extractor.from_file(recording, *each)[:, :120], atol=1e-4)
    assert batch.lengths[-3:].tolist() == [0, 0, 0] and [bool(status.error) for status in batch.status[-3:]] == [
        False,
        True,
        True,
    ]


def test_segments_of_a_pipe_show_that_it_is_read_once(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[SPEECH.read_bytes()], daemon=True).start()
    times = [(3, 1), (0, 2), (1, 2.5)]
    from_pipe, from_file = (Extractor().batch([Segment(file, *each) for each in times]) for file in (pipe, SPEECH))
    assert_same(from_pipe.features, from_file.features)


@pytest.mark.parametrize(("step", "offsets"), [(None, [0, 2, 4]), (1.25, [0, 1.25, 2.5, 3.75]), (3, [0, 3])])
def test_each_chunk_is_from_file(recording, step, offsets):
    extractor = Extractor("parakeet")
    chunks = list(extractor.chunks(io.BytesIO(recording.read_bytes()), 2, step))
    assert [offset for offset, _ in chunks] == offsets
    for offset, features in chunks:
        np.testing.assert_allclose(features, extractor.from_file(recording, offset, 2), atol=1e-3)


def test_chunks_end_with_an_error_where_the_file_does():
    chunks = Extractor().chunks(SPEECH.read_bytes()[:-30000], 1)
    assert next(chunks)[0] == 0
    with pytest.raises(melstream.DecodeError):
        list(chunks)


def test_speed_is_the_same_samples_at_another_rate(tmp_path):
    extractor, samples = Extractor(), noise(32000, dtype="int16")
    path = write_wav(tmp_path / "a.wav", samples, 16000)
    assert_same(extractor.from_file(path, 0.5, 1, speed=0.9), extractor(samples[8000:24000], 14400))


@pytest.mark.torch
@pytest.mark.parametrize("speed", [0.9, 1.1])
def test_speed_is_torchaudios(speed):
    import torch
    import torchaudio

    extractor, (samples, rate) = Extractor(resampler="sinc"), melstream.load(SPEECH, 16000)
    theirs = torchaudio.functional.speed(torch.from_numpy(samples), rate, speed)[0]
    ours = extractor.from_file({"array": samples, "sampling_rate": rate}, speed=speed)
    np.testing.assert_allclose(np.exp(ours), np.exp(extractor(theirs)), rtol=1e-2, atol=1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Segment(SPEECH, -1),
        lambda: Segment(SPEECH, 0, float("nan")),
        lambda: Extractor().chunks(SPEECH, 0),
        lambda: Extractor().chunks(SPEECH, 1, 0),
        lambda: Extractor().from_file(SPEECH, speed=0),
    ],
)
def test_wrong_times_are_refused_at_once(call):
    with pytest.raises(ValueError):
        call()
