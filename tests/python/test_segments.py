"""Segments, chunks and speed."""

import io
import os
import subprocess
import threading
import warnings

import melstream
import numpy as np
import pytest
from melstream import Extractor, Segment
from sounds import SPEECH, assert_same, noise, speech_claiming, write_wav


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
        assert_same(row[:, :length], extractor.from_file(recording, *each)[:, :120])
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
        lambda: Segment(SPEECH, speed=11),
        lambda: Segment(SPEECH, track=-1),
        lambda: Segment(SPEECH, channel=0.5),
        lambda: Segment(SPEECH, raw="s16le"),
        lambda: Segment(SPEECH, raw="u8", input_rate=8000),
        lambda: Segment(SPEECH, input_rate=8000),
        lambda: Segment(SPEECH, raw="alaw", input_rate=8000, input_channels=0),
        lambda: Extractor().chunks(SPEECH, 0),
        lambda: Extractor().chunks(SPEECH, 1, 0),
        lambda: Extractor().from_file(SPEECH, speed=0),
    ],
)
def test_wrong_times_are_refused_at_once(call):
    with pytest.raises(ValueError):
        call()


def test_a_segment_is_taken_wherever_a_file_is(stereo):
    (path, pcm), extractor = stereo, Extractor()
    segment, samples = Segment(path, 0.5, 1, channel=1), pcm[1, 22050:66150]
    assert_same(extractor.from_file(segment), extractor(samples, 44100))
    assert_same(extractor.from_file(segment, 0.25, 5), extractor(samples[11025:], 44100))
    assert_same(extractor.from_file(segment, frames=(3, 5)), extractor(samples, 44100)[3:8])
    assert_same(melstream.load(segment, start=7, samples=100)[0], samples[7:107] / np.float32(32768))
    assert melstream.load(segment, mono=False)[0].shape == (1, 44100)
    assert melstream.info(segment) == melstream.AudioInfo(44100, 1, 44100, melstream.info(path).codec)
    chunks = list(extractor.chunks(segment, 0.6))
    assert [offset for offset, _ in chunks] == [0, 0.6]
    assert_same(chunks[1][1], extractor(samples[26460:], 44100))
    assert Segment(segment, 0.25, 5, speed=2) == Segment(path, 0.75, 0.75, channel=1, speed=2)


@pytest.mark.parametrize("channel", ["mean", 0, 3, "all"])
def test_a_segments_channel_takes_the_place_of_the_option(channel, stereo):
    (path, pcm), extractor = stereo, Extractor("whisper", channel=channel)
    expected = Extractor("whisper").from_file(write_wav(path.with_name("right.wav"), pcm[1], 44100))
    assert_same(extractor.from_file(Segment(path, channel=1)), expected[None] if channel == "all" else expected)
    with pytest.raises(ValueError, match=r"stereo\.wav: there is no channel 2"):
        extractor.from_file(Segment(path, channel=2))


def test_load_at_a_speed_keeps_the_files_rate(stereo):
    waveform, rate = melstream.load(Segment(stereo[0], channel=0, speed=1.1))
    assert rate == 44100 and melstream.info(Segment(stereo[0], speed=1.1)).samples == len(waveform)
    assert_same(waveform, melstream.resample(stereo[1][0], 48510, 44100))


def test_audio_with_no_header(stereo):
    content, extractor = stereo[1].T.tobytes(), Extractor("whisper")
    with pytest.raises(melstream.DecodeError, match=r"Segment\(file, raw="):
        extractor.from_file(content)
    raw = Segment(content, raw="s16le", input_rate=44100, input_channels=2)
    assert_same(extractor.from_file(raw), extractor.from_file(stereo[0]))


def test_a_segment_tells_its_shortfall(tmp_path):
    path, extractor = write_wav(tmp_path / "a.wav", noise(16000, dtype="int16"), 16000), Extractor()
    status = extractor.batch([Segment(path, 0.5, 10), Segment(path, 0.5, 0.55), Segment(path, 0.5)]).status
    assert [each.doubt for each in status] == ["the audio lacks the last 9.5 s of the segment", None, None]
    for read in (extractor.from_file, melstream.load, lambda segment: list(extractor.chunks(segment, 0.2))):
        with pytest.warns(melstream.AudioWarning, match="last 9.5 s"):
            read(Segment(path, 0.5, 10))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(extractor.from_file(path, 0.5, 10)) == 51


def test_chunks_tell_of_damage_that_shows_when_the_file_opens(truncated):
    with pytest.warns(melstream.AudioWarning, match="truncated") as caught:
        assert len(list(Extractor(on_damage="keep").chunks(truncated, 0.125))) == 4
    assert len(caught) == 1


def test_two_tracks_of_one_file_object_in_a_batch(tmp_path):
    path, extractor = tmp_path / "a.mka", Extractor()
    words = "-f lavfi -i sine=440:d=1 -f lavfi -i sine=880:d=1 -map 0 -map 1 -c:a flac"
    subprocess.run(["ffmpeg", "-v", "error", *words.split(), path], check=True)
    file = io.BytesIO(path.read_bytes())
    batch = extractor.batch([Segment(file, 0.5, track=track) for track in (1, 0, 1)], threads=2)
    for row, track in zip(batch.features, (1, 0, 1), strict=True):
        assert_same(row, extractor.from_file(path, 0.5, track=track))


def test_a_header_that_understates_the_length_gives_no_shortfall():
    segments = [Segment(speech_claiming(1000), 1, 3)]
    assert Extractor().batch(segments, max_frames=10).status == [melstream.ItemStatus(cut=True)]
