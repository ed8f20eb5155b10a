"""The steps of a Loader, each against its formula in double precision."""

import melstream
import numpy as np
import pytest
from loading import write_floats
from melstream import Extractor, Loader, Segment
from melstream.augment import Gain, Masks, Noise, Reverb, Speed
from sounds import SPEECH, assert_same, frames_first, noise, write_wav

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def augmented(clip, steps, rows=1, extractor=None, **options):
    """A batch of so many draws for one clip."""
    items = [Segment(write_floats("clip.wav", clip) if isinstance(clip, np.ndarray) else clip)] * rows
    (batch,) = Loader(items, extractor or Extractor(), batch_size=rows, augment=steps, waveforms=True, **options)
    return batch


def power(samples):
    return np.mean(np.square(samples, dtype="f8"))


def assert_close(ours, reference):
    np.testing.assert_allclose(ours, reference, rtol=0, atol=2e-6 * np.abs(reference).max())


def reverberated(clip, response):
    size = len(response) + clip.shape[-1]
    whole = np.fft.irfft(np.fft.rfft(clip.astype("f8"), size) * np.fft.rfft(response.astype("f8"), size), size)
    kept = whole[..., np.abs(response).argmax() :][..., : clip.shape[-1]]
    return kept * np.sqrt(power(clip) / power(kept))


# ---- Reverberation ----


@pytest.mark.parametrize("count", [300, 4096, 8192, 8193, 50001])
@pytest.mark.parametrize(("taps", "peak"), [(1, 0), (500, 499), (4096, 7), (4097, 4096), (20000, 130), (20000, 15000)])
def test_reverberation(count, taps, peak):
    clip, response = noise(count), noise(taps, 1) * np.exp(-np.arange(taps, dtype="f4") / 5000)
    response[peak] = -0.9
    batch = augmented(clip, [Reverb(write_floats("room.wav", response))])
    assert_close(batch.waveforms[0], reverberated(clip, response))
    assert_same(batch.clean[0], clip)
    assert_same(batch.features[0], Extractor()(batch.waveforms[0]))


def test_a_response_is_mixed_and_resampled_and_meets_every_channel():
    room = write_wav("room.wav", noise((2, 9000), 1, "int16"), 48000)
    both = Extractor(channel="all", max_channels=2)
    batch = augmented(write_wav("a.wav", noise((2, 9000), dtype="int16"), 16000), [Reverb(room)], extractor=both)
    assert_close(batch.waveforms[0], reverberated(batch.clean[0], melstream.load(room, 16000, mono=True)[0].ravel()))
    assert_same(batch.features[0], both(batch.waveforms[0]))


# ---- Noise and gain ----


@pytest.mark.parametrize("length", [700, 5000, 5001, 40000])
def test_noise_is_a_drawn_stretch_at_a_drawn_ratio(length):
    clip, hum = noise(5000), noise(length, 1).astype("f8")
    batch = augmented(clip, [Noise(write_floats("hum.wav", hum), snr=(0, 10))], rows=20)
    starts, ratios = set(), []
    for mixed in batch.waveforms:
        added = mixed.astype("f8") - clip
        start = np.fft.irfft(np.fft.rfft(hum) * np.fft.rfft(added[:700], length).conj(), length).argmax()
        stretch, ratio = np.resize(np.roll(hum, -start), len(clip)), power(clip) / power(added)
        assert_close(mixed, clip + stretch * np.sqrt(power(clip) / power(stretch) / ratio))
        assert length < len(clip) or start + len(clip) <= length
        starts.add(start)
        ratios.append(10 * np.log10(ratio))
    assert 0 <= min(ratios) < 3 and 7 < max(ratios) <= 10
    assert len(starts) > 15 or length in (5000, 5001)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_noise_at_another_rate_keeps_its_pitch(rate):
    tone = write_floats("tone.wav", np.sin(2 * np.pi * 1000 * np.arange(3 * rate) / rate), rate)
    batch = augmented(noise(16000), [Noise(tone, snr=7)], rows=3)
    for added in batch.waveforms - batch.clean:
        assert np.abs(np.fft.rfft(added)).argmax() == 1000
        assert 10 * np.log10(power(batch.clean[0]) / power(added)) == pytest.approx(7, abs=1e-4)


def test_only_the_stretch_of_a_noise_is_read():
    hum = write_floats("hum.wav", np.append(noise(160000, 1), np.full(160000, np.nan)))
    batch = augmented(noise(1600), [Noise(hum)], rows=40, on_error="skip")
    assert 10 < len(batch) < 30 and all("its noise" in item.error for item in batch.skipped)


@pytest.mark.parametrize("kind", [Noise, Reverb])
def test_silence_changes_nothing(kind):
    clip, silence = noise(3000), np.zeros(3000, "f4")
    assert_same(augmented(clip, [kind(write_floats("other.wav", silence))]).waveforms[0], clip)
    assert not augmented(silence, [kind(write_floats("other.wav", clip))]).waveforms.any()


def test_gain_and_its_chance():
    clip = noise(500)
    waveforms = augmented(clip, [Gain((-12, -6), p=0.25)], rows=400).waveforms
    gains = [10 * np.log10(power(waveform) / power(clip)) for waveform in waveforms if (waveform != clip).any()]
    assert 70 < len(gains) < 130 and -12 <= min(gains) < -11.5 and -6.5 < max(gains) <= -6
    assert_close(augmented(clip, Gain(5)).waveforms[0], clip.astype("f8") * 10**0.25)


def test_steps_come_in_their_order_after_speed_and_before_masks():
    room, hum = write_floats("room.wav", noise(900, 1)), write_floats("hum.wav", np.ones(10))
    steps = [Masks(time=(1, 9), fill=99), Reverb(room), Noise(hum, snr=0), Speed(1.1), Gain(-20)]
    batch = augmented(noise(9000), steps, rows=5)
    assert_same(batch.clean[0], augmented(noise(9000), [Speed(1.1)]).waveforms[0])
    assert_close(
        batch.waveforms[0], (reverberated(batch.clean[0], noise(900, 1)) + np.sqrt(power(batch.clean[0]))) / 10
    )
    assert (batch.features == 99).any()


def test_the_clean_signal_has_the_waveforms_level_factor():
    batch = augmented(noise(4000), [Gain(-20)], extractor=Extractor(level="peak"))
    assert_close(batch.clean, batch.waveforms.astype("f8") * 10)


# ---- Masks ----


@pytest.mark.parametrize("fill", ["mean", -99])
@pytest.mark.parametrize(
    "options", [{}, {"layout": "bins-frames"}, {"clip_samples": 16000}, {"power": 0, "n_mels": 0, "compress": "none"}]
)
def test_masks_are_stripes_within_the_real_frames(options, fill):
    extractor, widths = Extractor(**options), set()
    items = [Segment(SPEECH, 1, seconds) for seconds in (0.05, 0.6)] * 100
    steps = [Masks(time=(1, 8), bins=(1, 5), fill=fill)]
    (masked,), (plain,) = (Loader(items, extractor, batch_size=200, augment=each) for each in (steps, []))
    for ours, theirs, length in zip(masked.features, plain.features, plain.lengths, strict=True):
        ours, theirs = frames_first(extractor, ours), frames_first(extractor, theirs)
        changed = (ours != theirs)[:length]
        frames, bins = np.flatnonzero(changed.all(1)), np.flatnonzero(changed.all(0))
        expected = theirs.astype("c16")
        expected[frames] = expected[:length, bins] = expected[:length].mean() if fill == "mean" else fill
        np.testing.assert_allclose(ours, expected, rtol=1e-6)
        assert (np.diff(frames) == 1).all() and (np.diff(bins) == 1).all()
        widths |= {(len(frames), len(bins))} if length > 8 else set()
    assert {frames for frames, _ in widths} == set(range(9)) and {bins for _, bins in widths} == set(range(6))


def test_masks_take_their_counts():
    features = augmented(noise(16000), [Masks(time=(3, 1), bins=(2, 1), fill=99)], rows=100).features == 99
    assert features.all(2).sum(1).max() == 3 and features.all(1).sum(1).max() == 2


# ---- The user's own ----


def test_a_function_gets_the_samples_and_a_seeded_generator():
    def shorten(samples, rng):
        return samples[: rng.integers(500, 4000)].astype("f8") * 2

    clip = noise(4000)
    batch = augmented(clip, [shorten, Gain(-20)], rows=6)
    assert len(set(batch.waveform_lengths)) == 6
    assert_same(augmented(clip, [shorten, Gain(-20)], rows=6).features, batch.features)
    for row, length in enumerate(batch.waveform_lengths):
        assert_close(batch.waveforms[row, :length], clip[:length].astype("f8") / 5)
        assert_same(batch.features[row, : batch.lengths[row]], Extractor()(batch.waveforms[row, :length]))


def test_a_function_that_lengthens_a_clip_is_cut_and_reported():
    batch = augmented(noise(4000), [lambda samples, rng: np.tile(samples, 3)])
    assert batch.status[0].cut and 4000 <= batch.waveform_lengths[0] < 5200 and not batch.clean[0, 4000:].any()


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda samples, rng: 1 / 0, ZeroDivisionError, "division"),
        (lambda samples, rng: None, TypeError, "None"),
        (lambda samples, rng: np.stack([samples] * 2), ValueError, "shape"),
    ],
)
def test_a_functions_fault_is_never_skipped(function, error, words):
    with pytest.raises(error, match=words):
        augmented(noise(4000), [function], on_error="skip")


@pytest.mark.parametrize(
    "make",
    [
        Speed,
        lambda: Speed(0),
        lambda: Gain((3, -3)),
        lambda: Gain(np.inf),
        lambda: Gain(1, p=2),
        lambda: Masks(time=100),
        lambda: Masks(bins=(2, -1)),
        lambda: Masks(fill="zero"),
        lambda: Noise(write_floats("empty.wav", [])),
    ],
)
def test_refusals(make):
    with pytest.raises(ValueError):
        make()
