"""melstream.librosa against librosa."""

import inspect
import io
import random
import subprocess
import sys
import warnings
from operator import attrgetter
from pathlib import Path

import melstream.librosa as ours
import numpy as np
import pytest

theirs = pytest.importorskip("librosa")

pytestmark = pytest.mark.torch

SPEECH = Path(__file__).parents[2] / "samples" / "speech.flac"
SEEDS = range(60)
NAMES = [
    "load",
    "resample",
    "get_duration",
    "stft",
    "istft",
    "power_to_db",
    "amplitude_to_db",
    "feature.melspectrogram",
    "feature.mfcc",
    "feature.delta",
    "filters.mel",
]
WINDOWS = [
    *["hamming", "blackman", "blackmanharris", "nuttall", "flattop", "ones", "bartlett", "triang", "cosine", "tukey"],
    np.bartlett,
]
WINDOWS += [4.0, ("kaiser", 9), ("gaussian", 30), ("tukey", 0.2), ("tukey", 0)]


def signal(rng, least=1):
    shape = (
        *rng.choice([(), (), (2,), (2, 3)]),
        rng.choice([rng.randrange(least, 600), *[rng.randrange(600, 5000)] * 3]),
    )
    return np.random.default_rng(rng.getrandbits(32)).uniform(-1, 1, shape).astype(rng.choice(["f4", "f4", "f8"]))


def frame_arguments(rng):
    n_fft = rng.choice([64, 255, 400, 512, rng.randrange(32, 500)])
    return {
        "n_fft": n_fft,
        "win_length": rng.choice([None, rng.randrange(n_fft // 2, n_fft)]),
        "hop_length": rng.choice([None, rng.randrange(8, n_fft // 2), rng.randrange(8, 2 * n_fft)]),
        "window": rng.choice(["hann", rng.choice(WINDOWS)]),
        "center": rng.random() < 0.7,
    }


def filter_arguments(rng):
    return {
        "sr": rng.choice([500, 8000, 22050, 22050, 11025.5]),
        "n_mels": rng.choice([13, 40, 128]),
        "fmin": rng.choice([0.0, 30]),
        "fmax": rng.choice([None, None, 3000, 12000.0]),
        "htk": rng.random() < 0.5,
        "norm": rng.choice(["slaney", "slaney", None, 1, 2.0, np.inf]),
    }


def compare(name, tolerance, *arguments, **keywords):
    """The same shape, type and warnings, and values within a share of the largest."""
    results, warned = [], []
    for library in ours, theirs:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            results.append(attrgetter(name)(library)(*arguments, **keywords))
        warned.append({str(warning.message)[:30] for warning in caught if warning.category is UserWarning})
    assert warned[0] == warned[1]
    assert (np.shape(results[0]), np.result_type(results[0])) == (np.shape(results[1]), np.result_type(results[1]))
    np.testing.assert_allclose(*results, rtol=0, atol=tolerance * np.abs(results[1]).max())


@pytest.mark.parametrize("name", NAMES)
def test_arguments_and_defaults(name):
    def parameters(library):
        listed = inspect.signature(attrgetter(name)(library)).parameters.values()
        return [(p.name, p.kind, p.name == "filename" or p.default) for p in listed]

    assert parameters(ours) == parameters(theirs)


@pytest.mark.parametrize("seed", SEEDS)
def test_stft(seed):
    rng = random.Random(seed)
    arguments = frame_arguments(rng) | {"pad_mode": rng.choice(["constant", "reflect", "symmetric", "edge"])}
    y = signal(rng, 1 if arguments["center"] else 512)
    compare("stft", 1e-6 if y.dtype == np.float32 else 1e-12, y, **arguments)


@pytest.mark.parametrize("seed", SEEDS)
def test_istft(seed):
    rng = random.Random(seed)
    # Where a sample has next to no weight, both results are mostly rounding; so frames overlap well, or not at all.
    arguments = frame_arguments(rng) | rng.choice([{"hop_length": None, "center": True}] * 3 + [{"window": "hamming"}])
    y = signal(rng, 512)
    bins = theirs.stft(y, **arguments)
    bins *= np.random.default_rng(seed).uniform(0, 2, bins.shape)
    length = rng.choice([None, y.shape[-1] if arguments["hop_length"] else y.shape[-1] // 2, 100])
    compare("istft", 5e-6 if y.dtype == np.float32 else 1e-11, bins, length=length, **arguments)


def test_out_and_dtype():
    y = signal(random.Random(0), 599).astype(np.float32)
    bins = ours.stft(y, n_fft=64)
    room = np.zeros((*bins.shape[:-1], bins.shape[-1] + 5), np.complex128)
    np.testing.assert_array_equal(ours.stft(y, n_fft=64, out=room), bins)
    out = np.empty_like(y)
    assert ours.istft(room[..., :-5], length=y.shape[-1], out=out) is out
    np.testing.assert_allclose(out, y, rtol=0, atol=1e-5)
    compare("stft", 1e-6, y, n_fft=64, dtype=np.complex128)
    compare("istft", 1e-6, bins, dtype=np.float64)


@pytest.mark.parametrize("seed", SEEDS)
def test_mel_filters_and_spectrograms(seed):
    rng = random.Random(seed)
    filters, frames, y = filter_arguments(rng), frame_arguments(rng), signal(rng, 512)
    compare("filters.mel", 2e-7, n_fft=frames["n_fft"], dtype=rng.choice([np.float32, np.float64]), **filters)
    compare("feature.melspectrogram", 5e-6, y=y, power=rng.choice([1, 2.0, 2.0, 1.5]), **filters, **frames)
    compare("feature.melspectrogram", 2e-6, S=abs(theirs.stft(y, n_fft=256)), **filters)


@pytest.mark.parametrize("seed", SEEDS)
def test_mfcc(seed):
    rng = random.Random(seed)
    arguments = {"n_mfcc": rng.choice([1, 13]), "dct_type": rng.choice([1, 2, 3]), "norm": rng.choice(["ortho", None])}
    arguments |= {"lifter": rng.choice([0, 22]), "mel_norm": rng.choice(["slaney", None])}
    compare("feature.mfcc", 1e-5, y=signal(rng, 512), n_mels=20, **frame_arguments(rng), **arguments)


@pytest.mark.parametrize("seed", SEEDS)
def test_delta(seed):
    rng = random.Random(seed)
    data = signal(rng, 20)
    arguments = {"width": rng.choice([5, 9, 15]), "order": rng.choice([1, 2, 3])}
    arguments |= rng.choice([{}, {}, {"polyorder": 4}, {"delta": 0.5, "cval": 2.0}])
    mode = rng.choice(["interp", "interp", "nearest", "mirror", "wrap", "constant"])
    compare("feature.delta", 1e-5, data, mode=mode, **arguments)
    compare("feature.delta", 1e-5, data.T, mode=mode, axis=0, **arguments)


@pytest.mark.parametrize("name", ["power_to_db", "amplitude_to_db"])
@pytest.mark.parametrize("seed", range(20))
def test_decibels(name, seed):
    rng = random.Random(seed)
    values = rng.choice([signal(rng) ** 9, signal(rng) * (1 + 1j), 0.3, [1, 20, 0]])
    arguments = {"ref": rng.choice([1.0, 0.1, np.max]), "amin": rng.choice([1e-10, 1e-3])}
    compare(name, 1e-6, values, top_db=rng.choice([None, 80.0, 20]), **arguments)


def soxr_tolerance(source, target):
    """soxr works in stages, which one filter matches closely only when it divides the rate by a small whole number."""
    return 2e-4 if source / target in (1, 2, 3) else 1e-2


@pytest.mark.parametrize("seed", range(30))
def test_resample(seed):
    rng = random.Random(seed)
    pair = rng.choice([(44100, 22050), (48000, 16000), (4, 1), rng.sample([8000, 22050, 48000, 5512.5], 2)])
    rates = {"orig_sr": pair[0], "target_sr": pair[1]}
    y = ours.load(SPEECH, offset=1, duration=rng.uniform(0.2, 0.3), dtype=rng.choice([np.float32, np.float64]))[0]
    y, axis = rng.choice([(y, -1), (np.stack([y, -y]), -1), (np.stack([y, -y], 1), 0)])
    compare("resample", soxr_tolerance(*pair), y, axis=axis, fix=rng.random() < 0.7, scale=rng.random() < 0.3, **rates)


@pytest.mark.parametrize("seed", range(30))
def test_load(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "clip.wav"
    y = ours.load(SPEECH, sr=None, offset=1, duration=0.6)[0]
    pytest.importorskip("soundfile").write(path, rng.choice([y, np.stack([y, y[::-1]], 1)]), 44100)
    arguments = {"sr": rng.choice([None, 22050, 16000, 16000.0]), "mono": rng.random() < 0.5}
    arguments |= {"offset": rng.choice([0, 0.0123]), "duration": rng.choice([None, 0.2001, 9])}
    (actual, rate), (expected, their_rate) = (
        library.load(rng.choice([path, io.BytesIO(path.read_bytes())]), **arguments) for library in (ours, theirs)
    )
    assert (rate, type(rate), actual.shape, actual.dtype) == (their_rate, type(their_rate), expected.shape, np.float32)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=soxr_tolerance(44100, rate) * abs(expected).max())


def test_get_duration():
    for arguments in {"path": SPEECH}, {"y": np.zeros((2, 999)), "sr": 8000}, {"S": np.zeros((9, 7)), "n_fft": 17}:
        compare("get_duration", 1e-15, **arguments)
    compare("get_duration", 1e-15, S=np.zeros((9, 7)), center=False)


Y = np.zeros(4000, np.float32)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("load", {"res_type": "kaiser_best", "path": SPEECH, "sr": 8000}),
        ("load", {"dtype": np.int16, "path": SPEECH}),
        ("resample", {"res_type": "polyphase", "y": Y, "orig_sr": 2, "target_sr": 1}),
        ("resample", {"orig_sr": 300, "y": Y, "target_sr": 1}),
        ("stft", {"y": Y.astype(np.int16)}),
        ("stft", {"y": Y + np.nan}),
        ("stft", {"window": "dpss", "y": Y}),
        ("stft", {"window": np.ones(9), "y": Y}),
        ("stft", {"pad_mode": "wrap", "y": Y}),
        ("stft", {"hop_length": 0, "y": Y}),
        ("stft", {"n_fft": 4096, "center": False, "y": Y}),
        ("stft", {"out": np.zeros((1025, 8)), "y": Y}),
        ("power_to_db", {"amin": 0, "S": Y}),
        ("amplitude_to_db", {"top_db": -1, "S": Y}),
        ("feature.melspectrogram", {"norm": "l1", "y": Y}),
        ("feature.mfcc", {"dct_type": 5, "y": Y}),
        ("feature.mfcc", {"lifter": -1, "y": Y}),
        ("feature.delta", {"width": 4, "data": Y}),
        ("feature.delta", {"mode": "far", "data": Y}),
    ],
    ids=lambda value: value if isinstance(value, str) else next(iter(value)),
)
def test_what_cannot_be_honoured_is_named(name, arguments):
    with pytest.raises(ours.ParameterError, match=rf"\b{next(iter(arguments))}\b"):
        attrgetter(name)(ours)(**arguments)


def test_it_imports_neither_librosa_nor_scipy():
    script = f"""if True:
        import sys, melstream.librosa as librosa
        y, _ = librosa.load({str(SPEECH)!r})
        librosa.feature.delta(librosa.feature.mfcc(y=librosa.istft(librosa.stft(y, window="blackman"))))
        assert not {{"librosa", "scipy", "torch"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
