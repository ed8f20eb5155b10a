"""Extractor.inverse and inverse_stream."""

import numpy as np
import pytest
from melstream import Extractor


def noise(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


@pytest.fixture(params=["bins-frames", "frames-bins"])
def extractor(request):
    return Extractor("spectrogram", power=0, n_fft=512, win_length=400, hop_length=100, layout=request.param)


def by_frame(extractor, bins):
    """Turns frames-bins into the extractor's layout, or back."""
    return bins if extractor.settings["layout"] == "frames-bins" else bins.swapaxes(-1, -2)


def test_a_round_trip(extractor):
    samples = noise(2, 3, 4050)
    restored = extractor.inverse(extractor(samples), 4050)
    assert restored.dtype == np.float32
    np.testing.assert_allclose(restored, samples, rtol=0, atol=1e-5)
    np.testing.assert_array_equal(extractor.inverse(extractor(samples)), restored[..., :4000])


def test_the_callers_window():
    extractor, samples = Extractor("spectrogram", power=0, custom_window=np.kaiser(400, 5)), noise(2000)
    np.testing.assert_allclose(extractor.inverse(extractor(samples)), samples, rtol=0, atol=1e-5)


def test_any_array_of_bins_will_do(extractor):
    bins = extractor(noise(2000))
    fixed = bins.copy()
    fixed.flags.writeable = False
    for form in (bins.astype(np.complex128), np.asfortranarray(bins), bins[::-1].copy()[::-1], fixed, bins.tolist()):
        np.testing.assert_array_equal(extractor.inverse(form), extractor.inverse(bins))


@pytest.mark.parametrize("length", [None, 4050])
def test_a_stream_gives_the_same_bytes(extractor, length):
    bins, stream = extractor(noise(4050)), extractor.inverse_stream()
    blocks = np.split(by_frame(extractor, bins), [0, 1, 2, 2, 9, 30])
    with pytest.raises(ValueError, match="NaN"):
        stream.push(bins * np.nan)
    pieces = [stream.push(by_frame(extractor, block)) for block in blocks]
    with pytest.raises(ValueError, match="length"):
        stream.finish(10)
    assert np.concatenate([*pieces, stream.finish(length)]).tobytes() == extractor.inverse(bins, length).tobytes()
    with pytest.raises(RuntimeError, match="finished"):
        stream.push(bins)


def test_refusals(extractor):
    bins = extractor(noise(2000))
    with pytest.raises(TypeError, match="complex"):
        extractor.inverse(abs(bins))
    with pytest.raises(ValueError, match="257"):
        extractor.inverse(bins.T)
    with pytest.raises(ValueError, match="one channel"):
        extractor.inverse_stream().push(bins[None])
    with pytest.raises(ValueError, match="power"):
        Extractor().inverse(bins)
    with pytest.raises(ValueError, match="cannot be inverted at hop_length 400"):
        Extractor("spectrogram", power=0, hop_length=400).inverse_stream()
