"""Extractor.rolling. The library's tests hold it to whole clips bit for bit, under random settings."""

import tracemalloc

import melstream
import numpy as np
import pytest
from melstream import Extractor, Segment
from sounds import SPEECH, assert_same, assert_standalone, frames_first, noise


@pytest.fixture(scope="module")
def speech():
    """40 s at 48 kHz."""
    return np.resize(melstream.load(SPEECH, 48000)[0], 40 * 48000)


def pushed(window, samples, size=4000):
    for start in range(0, len(samples), size):
        window.push(samples[start : start + size])
    return window


# The frames at the start that differ, and the largest difference in the others.
@pytest.mark.parametrize(
    ("preset", "edge", "tolerance"),
    [("whisper", 2, 0), ("whisper-30s", 2, 0), ("parakeet", 2, 0.01), ("wespeaker", 1, 0.001)],
)
@pytest.mark.parametrize("dropped", [0, 3.21, 12.5, 20])
def test_it_is_its_stretch_of_speech_apart_from_the_first_frames(speech, preset, edge, tolerance, dropped):
    extractor = Extractor(preset)
    window = pushed(extractor.rolling(30, sample_rate=48000), speech)
    window.drop(dropped)
    assert (window.start, window.end) == (pytest.approx(10 + dropped), 40)
    features, expected = window.features(), extractor(speech[round(window.start * 48000) :], 48000)
    assert_standalone(features)
    assert features.shape == expected.shape
    difference = frames_first(extractor, np.abs(features - expected))
    assert difference[edge:].max() <= tolerance
    assert window.length == extractor.batch([(speech[round(window.start * 48000) :], 48000)]).lengths[0]


@pytest.mark.parametrize("preset", melstream.presets())
def test_every_preset_rolls(speech, preset):
    extractor = Extractor(preset)
    window = pushed(extractor.rolling(2, sample_rate=48000), speech[:60000])
    assert_same(window.features(), extractor(speech[:60000], 48000))
    pushed(window, speech[60000:200000])
    assert 2 - extractor.hop_length / extractor.sample_rate - 1e-4 < window.end - window.start <= 2


def test_channels_kinds_of_samples_and_out():
    extractor, samples = Extractor("whisper", channel="all"), noise((9000, 2), dtype="int16")
    window = extractor.rolling(1, 44100, channels=2)
    window.push(samples[:5000])
    window.push(samples[5000:] / 32768)
    expected = np.stack([extractor(samples[:, channel], 44100) for channel in (0, 1)])
    out = np.zeros((2, 80, 100), np.float32, order="F")
    assert np.shares_memory(window.features(out), out)
    assert_same(np.ascontiguousarray(out[..., :20]), expected)
    with pytest.raises(ValueError, match="out has shape"):
        window.features(out[..., :19])
    with pytest.raises(ValueError, match="transpose it"):
        window.push(samples.T)


def test_raw_bytes():
    extractor, data = Extractor("whisper"), noise(4000, dtype="int16").tobytes()
    window = pushed(extractor.rolling(30, 8000, raw="mulaw"), data, 160)
    assert_same(window.features(), extractor.from_file(Segment(data, raw="mulaw", input_rate=8000)))


@pytest.mark.filterwarnings("error")
def test_an_empty_window_has_only_padding():
    assert Extractor("whisper").rolling(30).features().shape == (80, 0)
    window = pushed(Extractor("whisper-30s").rolling(30), noise(16000))
    window.drop(np.inf)
    assert (window.start, window.length, window.features().shape) == (1, 0, (80, 3000))


def test_refusals():
    with pytest.raises(ValueError, match="level, which scales"):
        Extractor(level="peak").rolling(30)
    with pytest.raises(ValueError, match="cuts a clip after 10$"):
        Extractor("clap").rolling(30)
    window = pushed(Extractor("whisper").rolling(30), noise(4000))
    before = window.features()
    with pytest.raises(ValueError, match="(?i)nan|finite"):
        window.push([0, np.nan])
    with pytest.raises(ValueError, match="cannot be dropped"):
        window.drop(-1)
    assert_same(window.features(), before)


def test_a_push_makes_no_array(speech):
    window = Extractor("whisper").rolling(30, sample_rate=48000)
    memory = window.memory_bytes
    tracemalloc.start()
    pushed(window, speech, 48000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4096 and window.memory_bytes == memory
