"""Extractor.stream."""

from itertools import cycle, pairwise

import numpy as np
import pytest
from melstream import AudioWarning, Extractor, Segment
from sounds import assert_same, assert_standalone, frames_first, noise


@pytest.mark.parametrize("dtype", ["float32", "int16", "float64"])
@pytest.mark.parametrize("settings", [{}, {"preset": "hifigan"}, {"deltas": 2, "stack": 3}, {"preset": "ast"}])
def test_any_chunks_give_the_bytes_of_the_whole_clip(settings, dtype):
    extractor = Extractor(**settings)
    samples = noise(60000, dtype=dtype)
    cuts = np.sort([0, 1, 1, *np.random.default_rng(1).integers(0, 60000, 30)])
    stream = extractor.stream(44100)
    parts = [stream.push(chunk) for chunk in np.split(samples, cuts)] + [stream.finish()]
    for part in parts:
        assert_standalone(part)
    joined = np.concatenate([frames_first(extractor, part) for part in parts])
    assert_same(joined, frames_first(extractor, extractor(samples, 44100)))


@pytest.mark.parametrize("channel", ["mean", "all"])
def test_stream_of_interleaved_channels(channel, stereo):
    extractor = Extractor(channel=channel)
    stream = extractor.stream(44100, channels=2)
    parts = [stream.push(chunk) for chunk in np.array_split(stereo[1].T, 7)] + [stream.finish()]
    assert_same(np.concatenate(parts, axis=-2), extractor.from_file(stereo[0]))


def test_stream_keeps_to_its_latency():
    extractor = Extractor(low_latency=True)
    first_window = 200 * 3
    assert len(extractor.stream(48000).push(noise(first_window + extractor.latency(48000) + 3))) >= 1
    assert extractor.latency(48000) < Extractor().latency(48000)


def test_stream_refusals():
    with pytest.raises(ValueError, match="dynamic_range"):
        Extractor("whisper").stream()
    extractor, samples = Extractor(), noise(4000)
    stream = extractor.stream()
    parts = [stream.push(samples[:2000])]
    with pytest.raises(ValueError, match="(?i)nan|finite"):
        stream.push(np.r_[samples, np.nan])
    with pytest.raises(ValueError, match="channels=1"):
        stream.push(noise((100, 2)))
    with pytest.raises(TypeError, match="int16"):
        stream.push(noise(100, dtype="int16"))
    parts += [stream.push(samples[2000:, None]), stream.finish()]
    assert_same(np.concatenate(parts), extractor(samples))
    with pytest.raises(RuntimeError, match="finished"):
        stream.push(samples)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("raw", ["s16le", "f32le", "mulaw", "alaw"])
def test_raw_bytes_split_anywhere_give_the_features_of_their_file(raw, channels):
    extractor = Extractor("whisper", dynamic_range=0)  # It rounds the samples of files.
    data = noise(6000, dtype="float32" if raw == "f32le" else "int16").tobytes()
    cuts = [0, *np.sort(np.random.default_rng(2).integers(0, len(data), 60)), len(data)]
    stream = extractor.stream(8000, channels=channels, raw=raw)
    kinds = cycle([bytes, bytearray, memoryview])
    parts = [stream.push(next(kinds)(data[start:end])) for start, end in pairwise(cuts)] + [stream.finish()]
    expected = extractor.from_file(Segment(data, raw=raw, input_rate=8000, input_channels=channels))
    assert_same(np.concatenate(parts, axis=-1), expected)


def test_bytes_and_arrays_are_not_taken_for_each_other():
    with pytest.raises(TypeError, match="raw="):
        Extractor().stream().push(bytes(100))
    with pytest.raises(TypeError, match="must be bytes"):
        Extractor().stream(raw="s16le").push(noise(100))
    with pytest.raises(ValueError, match="'mulaw'"):
        Extractor().stream(raw="ulaw")


def test_a_raw_stream_that_ends_within_a_sample_warns():
    stream = Extractor().stream(raw="s16le")
    stream.push(bytes(3201))
    with pytest.warns(AudioWarning, match="within a sample"):
        stream.finish()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("settings", "seconds"),
    [
        ({"preset": "whisper-30s", "dynamic_range": 0}, 30),
        ({"preset": "ast"}, 10),
        ({"preset": "clap"}, 10),
        ({"preset": "gemma3n"}, 30),
    ],
)
def test_a_stream_warns_once_at_the_first_push_that_it_drops(settings, seconds):
    extractor = Extractor(**settings)
    stream, second = extractor.stream(), noise(extractor.sample_rate)
    for _ in range(seconds):
        stream.push(second)
    with pytest.warns(AudioWarning, match="left out"):
        stream.push(second)
    stream.push(second)
    stream.finish()
