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
    *["to_mono", "db_to_power", "db_to_amplitude", "fft_frequencies", "mel_frequencies", "hz_to_mel", "mel_to_hz"],
    *["effects.trim", "effects.split", "feature.rms"],
    *["util.normalize", "util.frame", "util.fix_length", "util.pad_center", "util.tiny"],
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
    np.testing.assert_allclose(*results, rtol=0, atol=tolerance * np.abs(results[1]).max(initial=0))


@pytest.mark.parametrize("name", NAMES)
def test_arguments_and_defaults(name):
    def parameters(library):
        listed = inspect.signature(attrgetter(name)(library)).parameters.values()
        return [(p.name, p.kind, p.name == "filename" or p.default) for p in listed if p.name != "axes"]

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


@pytest.mark.parametrize("name", ["power_to_db", "amplitude_to_db"])
@pytest.mark.parametrize("ref", [1.0, np.max, np.median])
def test_decibels_along_axes(name, ref):
    values = np.random.default_rng(0).uniform(0, 1, (2, 9, 7)) ** 9 * np.array([1, 1e-4])[:, None, None]
    convert, original = getattr(ours, name), getattr(theirs, name)
    for axes in "auto", (-2, -1), (1, 2):
        np.testing.assert_allclose(
            convert(values, ref=ref, top_db=20, axes=axes),
            [original(channel, ref=ref, top_db=20) for channel in values],
            atol=1e-9,
        )
    np.testing.assert_allclose(
        convert(values[0], ref=ref, top_db=20, axes=-1),
        [original(row, ref=ref, top_db=20) for row in values[0]],
        atol=1e-9,
    )
    for few in values[0, 0], 0.3:
        np.testing.assert_allclose(convert(few, ref=ref, axes="auto"), original(few, ref=ref), atol=1e-9)


def test_mfcc_of_each_channel_by_itself():
    y = np.random.default_rng(0).uniform(-1, 1, (2, 5000)) * [[1], [1e-5]]
    alone = np.array([theirs.feature.mfcc(y=channel) for channel in y])
    np.testing.assert_allclose(ours.feature.mfcc(y=y, axes="auto"), alone, atol=1e-4)
    assert abs(ours.feature.mfcc(y=y) - alone).max() > 10


@pytest.mark.parametrize("seed", range(30))
def test_conversions(seed):
    rng = random.Random(seed)
    values, htk = abs(signal(rng)), rng.random() < 0.5
    compare("to_mono", 1e-6, values)
    for name in "db_to_power", "db_to_amplitude":
        compare(name, 2e-6, rng.choice([60 * values - 50, -3.0, 20, np.arange(9)]), ref=rng.choice([1.0, 0.3]))
    compare("hz_to_mel", 1e-6, rng.choice([8000 * values, 440, 4000.5, [0, 999, 1000, 9000]]), htk=htk)
    # For low mels in float32, librosa's own rounding is larger than ours, so its double result is the reference.
    exact = theirs.mel_to_hz(60 * values.astype(np.float64), htk=htk).astype(values.dtype)
    np.testing.assert_allclose(ours.mel_to_hz(60 * values, htk=htk), exact, rtol=2e-6)
    compare("mel_to_hz", 1e-13, rng.choice([3, 40.5, [0, 14, 15, 50]]), htk=htk)
    compare("fft_frequencies", 1e-15, sr=rng.choice([8000, 22050, 5512.5]), n_fft=rng.randrange(2, 999))
    compare(
        "mel_frequencies", 1e-14, rng.randrange(1, 99), fmin=rng.choice([0, 20.5]), fmax=rng.uniform(500, 9000), htk=htk
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_rms(seed):
    rng = random.Random(seed)
    y, length, dtype = signal(rng, 512), rng.randrange(16, 512), rng.choice([np.float32, np.float64])
    frames = {
        "hop_length": rng.randrange(8, 600),
        "center": rng.random() < 0.7,
        "pad_mode": rng.choice(["constant", "reflect", "edge"]),
    }
    compare(
        "feature.rms", 2e-6, y=rng.choice([y, (y * 30000).astype(np.int16)]), frame_length=length, dtype=dtype, **frames
    )
    bins = theirs.stft(y, n_fft=length)
    compare("feature.rms", 2e-6, S=rng.choice([bins, abs(bins)]), frame_length=length, dtype=dtype)


@pytest.mark.parametrize("seed", SEEDS)
def test_trim_and_split(seed):
    rng = random.Random(seed)
    y = signal(rng)
    y *= np.repeat(rng.choices([0, 1e-4, 1e-2, 1], k=10), 500)[: y.shape[-1]]
    arguments = {
        "top_db": rng.choice([20, 60]),
        "ref": rng.choice([np.max, np.max, 1.0, 1e4]),
        "aggregate": rng.choice([np.max, np.mean]),
    }
    arguments |= {"frame_length": rng.choice([64, 255, 2048]), "hop_length": rng.choice([16, 100, 512])}
    compare("effects.split", 0, y, **arguments)
    for actual, expected in zip(ours.effects.trim(y, **arguments), theirs.effects.trim(y, **arguments), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_util(seed):
    rng = random.Random(seed)
    data = signal(rng, 20)[..., :40]
    axis = rng.randrange(-data.ndim, data.ndim)
    count, padding = data.shape[axis], rng.choice([{}, {"mode": "edge"}, {"constant_values": 3}])
    compare("util.pad_center", 0, data, size=count + rng.randrange(9), axis=axis, **padding)
    compare("util.fix_length", 0, data, size=rng.randrange(2 * count), axis=axis, **padding)
    frames = {"frame_length": rng.randint(1, count), "hop_length": rng.randint(1, 5), "axis": axis}
    compare("util.frame", 0, data, **frames)
    view = ours.util.frame(data, **frames)
    assert np.shares_memory(view, data) and not view.flags.writeable

    data[..., 3] = 0
    values = rng.choice([data, data * (1 + 2j), 0 * data, (data * 9).astype(int)])
    norm, threshold = rng.choice([np.inf, -np.inf, 0, 1, 2, 0.5, None]), rng.choice([None, 0.9])
    fill = rng.choice([None, False, norm != 0])
    compare("util.normalize", 1e-6, values, norm=norm, axis=rng.choice([axis, None]), threshold=threshold, fill=fill)
    compare("util.tiny", 0, values)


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
        ("feature.rms", {"frame_length": 64, "S": np.ones((9, 9))}),
        ("to_mono", {"y": Y + np.nan}),
        ("util.frame", {"frame_length": 4001, "hop_length": 1, "x": Y}),
        ("util.frame", {"hop_length": 0, "frame_length": 9, "x": Y}),
        ("util.pad_center", {"size": 9, "data": Y}),
        ("util.normalize", {"S": Y + np.inf}),
        ("util.normalize", {"norm": -1, "S": Y}),
        ("util.normalize", {"threshold": 0, "S": Y}),
        ("util.normalize", {"fill": True, "norm": 0, "S": Y}),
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
