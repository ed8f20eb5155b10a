"""Extractor on arrays: settings, inputs and outputs."""

import copy
import pickle
import tracemalloc

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import SPEECH, assert_same, assert_standalone, noise


def test_spectrogram_matches_numpy():
    samples = noise(4000)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, 200, "reflect"), 400)[::200]
    spectrum = np.fft.rfft(frames * np.hanning(401)[:-1]).T
    np.testing.assert_allclose(Extractor("spectrogram", power=0)(samples), spectrum, atol=1e-5)
    np.testing.assert_allclose(Extractor("spectrogram")(samples), abs(spectrum) ** 2, atol=1e-4)


@pytest.mark.parametrize("preset", melstream.presets())
def test_settings_restore_a_preset_and_predict_its_shape(preset):
    extractor = Extractor(preset)
    samples = noise(30000)
    features = extractor(samples, 44100)
    assert_standalone(features)
    assert features.shape == extractor.shape(30000, 44100)
    assert extractor.bins in features.shape
    assert_same(Extractor(**extractor.settings)(samples, 44100), features)


def test_options_take_python_and_numpy_values():
    options = {"n_mels": np.int64(40), "sample_rate": 8e3, "f_min": np.float32(12.5), "remove_dc": np.True_}
    extractor = Extractor("torchaudio", mel_scale="slaney", channel=0, **options)
    assert extractor.settings.items() >= {**options, "mel_scale": "slaney", "channel": 0}.items()
    assert (extractor.sample_rate, extractor.bins, extractor.hop_length) == (8000, 40, 200)
    assert extractor.settings.keys() == melstream.options().keys()
    assert melstream.options()["mel_scale"].choices == ("htk", "slaney")
    assert Extractor("torchaudio").empty_filters == 4
    assert repr(Extractor("whisper", n_mels=128)) == "Extractor('whisper', n_mels=128)"
    assert Extractor(n_fft=65536).memory_bytes > Extractor().memory_bytes > 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"preset": "wisper"}, ValueError, "wisper"),
        ({"n_mel": 80}, TypeError, "did you mean 'n_mels'"),
        ({"n_mels": -1}, ValueError, "n_mels"),
        ({"n_mels": 80.5}, ValueError, "n_mels"),
        ({"n_mels": None}, TypeError, "n_mels"),
        ({"gain": float("nan")}, ValueError, "gain"),
        ({"window": "triangle"}, ValueError, "hann"),
        ({"window": np.ones(400)}, TypeError, "custom_window"),
        ({"custom_window": np.ones(399), "win_length": 400}, ValueError, "399"),
        ({"custom_window": []}, ValueError, "empty"),
        ({"custom_filterbank": np.ones((201, 80))}, ValueError, "transposed"),
        ({"stats": np.ones((80, 2))}, ValueError, "transposed"),
        ({"stats": "missing.npy"}, FileNotFoundError, "missing.npy"),
        ({"on_damage": "ignore"}, ValueError, "keep"),
    ],
)
def test_bad_settings_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        Extractor(**arguments)


def test_own_tables_are_copied_from_arrays_and_files(tmp_path):
    samples = noise(4000)
    window, filterbank, stats = np.ones(400), abs(noise((3, 201))), np.array([[1, 2, 3], [2, 4, 8]])
    np.save(tmp_path / "stats.npy", stats.astype(np.float64))
    extractor = Extractor(
        "torchaudio", n_mels=3, custom_window=window, custom_filterbank=filterbank, stats=tmp_path / "stats.npy"
    )
    mel = filterbank @ Extractor("spectrogram", window="rectangular")(samples)
    window[:] = filterbank[:] = 0
    (tmp_path / "stats.npy").unlink()
    np.testing.assert_allclose(extractor(samples), (mel - stats[0, :, None]) / stats[1, :, None], rtol=1e-5)
    assert_same(pickle.loads(pickle.dumps(extractor))(samples), extractor(samples))
    assert_same(copy.deepcopy(extractor)(samples), extractor(samples))


def test_every_form_of_input_gives_the_same_bytes():
    pcm = noise(5000, dtype="int16")
    floats = pcm / np.float32(32768)
    unaligned = np.frombuffer(b"\0" + floats.tobytes(), np.float32, offset=1)
    forms = [pcm, pcm.astype(">i2"), floats.astype(np.float64), floats.astype(">f4"), floats.tolist(), unaligned]
    forms += [np.repeat(floats, 2)[::2], floats[::-1].copy()[::-1], pickle.loads(pickle.dumps(floats))]
    extractor = Extractor()
    for form in forms:
        assert_same(extractor(form), extractor(floats))


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_native_types_are_not_copied(dtype):
    extractor = Extractor()
    clips = noise((2, 200_000), dtype=dtype)[:, :160_000]
    out = np.empty((2, *extractor.shape(160_000)), np.float32)
    tracemalloc.start()
    extractor(clips, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000


@pytest.mark.parametrize("preset", ["logmel", "torchaudio-mfcc"])
def test_leading_axes_are_separate_clips(preset):
    extractor = Extractor(preset)
    clips = (noise((3, 2, 3000)) * np.float32([1, 1e-5])[:, None]).swapaxes(0, 1)[:, ::-1]
    features = extractor(clips)
    for index in np.ndindex(2, 3):
        assert_same(features[index], extractor(clips[index]))
    assert extractor(np.zeros((0, 3000), np.float32)).shape == (0, *extractor.shape(3000))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("settings", [{}, {"preset": "whisper"}, {"preset": "spectrogram", "power": 0}])
def test_out_in_either_order(settings, order):
    extractor = Extractor(**settings)
    clips = noise((2, 3000))
    expected = extractor(clips)
    out = np.empty(expected.shape, expected.dtype, order)
    assert extractor(clips, out=out) is out
    assert_same(out, expected)

    longer = np.full((2, *extractor.shape(9000)), 7777, expected.dtype, order)
    written = extractor(clips, out=longer)
    assert written.base is longer
    assert_same(written, expected)
    assert np.count_nonzero(longer != 7777) == expected.size


def test_bad_out_is_refused():
    extractor, samples = Extractor(), noise(1600)
    read_only = np.empty((11, 80), np.float32)
    read_only.flags.writeable = False
    for out, error, message in [
        (np.empty((10, 80), np.float32), ValueError, r"\(10, 80\).*\(11, 80\)"),
        (np.empty((80, 11), np.float32), ValueError, r"\(11, 80\)"),
        (np.empty(880, np.float32), ValueError, r"\(11, 80\)"),
        (np.empty((11, 80)), TypeError, "float64"),
        (np.empty((11, 80), np.float32)[::-1], ValueError, "reversed"),
        (read_only, ValueError, "read-only"),
        ([], TypeError, "list"),
    ]:
        with pytest.raises(error, match=message):
            extractor(samples, out=out)


@pytest.mark.parametrize(
    ("samples", "rate", "error", "message"),
    [
        (np.zeros((16000, 2)), None, ValueError, r"looks like \(samples, channels\)"),
        (np.zeros((4, 16000, 1)), None, ValueError, r"looks like \(samples, channels\)"),
        (np.zeros(16000, np.int32), None, TypeError, "int32"),
        (np.zeros(16000, np.complex64), None, TypeError, "complex64"),
        (np.r_[np.zeros(1000), np.nan], None, ValueError, "(?i)nan|finite"),
        ("speech.wav", None, TypeError, "from_file"),
        (None, None, TypeError, "NoneType"),
        (np.zeros(16000), 0, ValueError, "sample_rate"),
        (np.zeros(16000), 44, ValueError, "44"),
        (np.zeros(16000), 44100.5, ValueError, "whole"),
        (np.zeros(16000), 2**40, ValueError, "sample_rate"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_extractor_usable(samples, rate, error, message):
    extractor = Extractor()
    with pytest.raises(error, match=message):
        extractor(samples, rate)
    assert_same(extractor(noise(1000)), Extractor()(noise(1000)))


def test_lost_audio_warns():
    with pytest.warns(melstream.AudioWarning, match="left out") as caught:
        Extractor(clip_samples=1000)(noise(2000))
    assert caught[0].filename == __file__
    with pytest.warns(melstream.AudioWarning, match="too short"):
        assert Extractor()(noise(0)).shape == (0, 80)


def test_frames_within_the_padding_warn_of_the_part_asked_for():
    with pytest.warns(melstream.AudioWarning, match="ends before the part asked for"):
        assert Extractor(out_frames=1000).from_file(SPEECH, frames=(900, 10)).shape == (10, 80)


def test_dither_seed_of_a_call_overrides_the_setting():
    samples = noise(2000)
    assert_same(Extractor(dither=0.1)(samples, dither_seed=2**63), Extractor(dither=0.1, dither_seed=2**63)(samples))
    assert not np.array_equal(Extractor(dither=0.1)(samples, dither_seed=5), Extractor(dither=0.1)(samples))
