"""melstream.torchaudio's functions against torchaudio, and what sets its classes apart from melstream.torch's."""

import copy
import pickle
import random
import subprocess
import sys
import warnings

import pytest
from peers import (
    EXAMPLES,
    assert_near,
    compare_calls,
    faithful,
    memory_order,
    needs_varying_fft,
    noise,
    ours,
    parameters,
    theirs,
    torch,
)

F = pytest.importorskip("melstream.torchaudio.functional")
originals = pytest.importorskip("torchaudio.functional")

pytestmark = [
    pytest.mark.torch,
    pytest.mark.filterwarnings("ignore:At least one mel filterbank", "ignore::FutureWarning"),
]

SEEDS = range(30)


def lead(rng):
    return rng.choice([(), (1,), (3,), (2, 2)])


def compare(name, values, tolerance, *rest, slack=1):
    function, original = getattr(F, name), getattr(originals, name)
    compare_calls(lambda given: function(given, *rest), lambda given: original(given, *rest), values, tolerance, slack)


def compare_tables(actual, expected, tolerance):
    assert_near(actual, expected, tolerance)
    assert memory_order(actual) == memory_order(expected)
    actual.zero_()  # which a later call must not see


def frames(rng):
    """window, n_fft, hop_length and win_length"""
    n_fft = rng.choice([64, 255, 400, 512])
    length = rng.choice([n_fft, rng.randrange(n_fft // 2, n_fft)])
    return rng.choice([torch.hann_window, torch.hamming_window])(length), n_fft, rng.randrange(8, length // 2), length


@pytest.mark.parametrize("name", F.__all__)
def test_arguments_and_defaults(name):
    assert parameters(getattr(F, name)) == parameters(getattr(originals, name))


@pytest.mark.parametrize("seed", SEEDS)
def test_spectrogram_and_its_inverse(seed):
    rng = random.Random(seed)
    clips = noise(*lead(rng), rng.randrange(900, 3000)).to(rng.choice([torch.float32] * 3 + [torch.float64]))
    framing = rng.choice([0, 21]), *frames(rng)
    normalized, onesided = rng.choice([False, True, "window", "frame_length"]), rng.random() < 0.7
    padding = rng.random() < 0.7, rng.choice(["reflect", "constant", "replicate", "circular"])
    compare(
        "spectrogram", clips, 3e-6, *framing, rng.choice([None, 1, 2.0, 3]), normalized, *padding, onesided, slack=100
    )
    rest = normalized, True, "reflect", onesided
    bins = originals.spectrogram(clips, *framing, None, *rest)
    compare("inverse_spectrogram", bins * (1 + noise(*bins.shape)), 1e-5, rng.choice([None, 700]), *framing, *rest)


@pytest.mark.filterwarnings("ignore:A window was not provided")
def test_the_defaults_of_torchs_stft():
    compare("spectrogram", noise(2, 900), 3e-6, 0, None, 64, None, None, 2.0, False)


def test_a_window_can_be_learnt():
    def through(library):
        return lambda window: library.spectrogram(noise(900), 0, window, 64, 16, 64, 2.0, True)

    compare_calls(through(F), through(originals), torch.hann_window(64), 1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_griffinlim(seed):
    rng = random.Random(seed)
    (window, *sizes), power = frames(rng), rng.choice([1.0, 2.0])
    values = originals.spectrogram(noise(*lead(rng), 1200).double(), 0, window.double(), *sizes, power, False)
    rest = power, 3, rng.choice([0, 0.99]), rng.choice([None, 1200]), rng.random() < 0.5
    compare("griffinlim", values, 1e-7, window.double(), *sizes, *rest)


@pytest.mark.parametrize("seed", SEEDS)
def test_resample(seed):
    rng = random.Random(seed)
    rates = rng.choices(rng.choice([[8000, 16000, 22050, 44100, 48000], [16e3, 24e3], range(1, 9)]), k=2)
    shape = rng.choice([6, 32]), rng.choice([0.99, 0.85]), rng.choice(["sinc_interp_hann", "sinc_interp_kaiser"])
    design = *rates, *rng.choice([(), shape, (*shape, 8.5)])
    clips = noise(*lead(rng), rng.randrange(1, 3000))
    compare("resample", clips.double(), 1e-6, *design)
    # For float32 samples, torchaudio works out its filter in float32 too, so its double result is the reference.
    assert_near(F.resample(clips, *design), originals.resample(clips.double(), *design).float(), 1e-5)
    assert F.resample(clips.half(), *design).dtype == torch.half


def test_resampling_in_a_loop_reuses_a_few_filters(monkeypatch):
    made, make = [], ours._resample._exact_kernel
    monkeypatch.setattr(ours._resample, "_exact_kernel", lambda *design: made.append(design) or make(*design))
    with torch.inference_mode():
        for _ in range(3):
            F.resample(noise(999), 44100, 16000)
            F.resample(noise(999), 44100, 16000, 17)
    F.resample(noise(999).requires_grad_(), 44100, 16000, 17).sum().backward()
    assert F.resample(noise(999), 44101, 16000, 17).shape == (363,)
    assert len(made) == 1
    for rate in range(2, 40):
        F.resample(noise(99), rate, 1, 17)
    assert ours._resample._kept_kernel.cache_info().currsize <= 8


@pytest.mark.parametrize("seed", SEEDS)
def test_tables(seed):
    rng = random.Random(seed)
    rate = rng.choice([8000, 11025, 16000, 44100])
    bands = rng.choice([65, 201, 513]), rng.choice([0, 20.0]), rng.uniform(0.3, 0.5) * rate, rng.randrange(1, 80), rate
    calls = {
        "melscale_fbanks": (*bands, rng.choice([None, "slaney"]), rng.choice(["htk", "slaney"])),
        "linear_fbanks": bands,
        "create_dct": (rng.randrange(1, 40), rng.randrange(1, 128), rng.choice([None, "ortho"])),
    }
    for name, arguments in [*calls.items()] * 2:
        compare_tables(getattr(F, name)(*arguments), getattr(originals, name)(*arguments), 1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_kaldis_filters(seed):
    rng = random.Random(seed)
    libraries = [pytest.importorskip(f"{top}torchaudio.compliance.kaldi") for top in ("melstream.", "")]
    arguments = rng.randrange(4, 80), rng.choice([256, 400, 1024]), rng.choice([8000, 16000.0]), rng.choice([0, 20.0])
    arguments += rng.choice([0.0, -200, 3900]), 100.0, rng.choice([3500.0, 3000]), rng.choice([1.0, 0.9, 1.1])
    for tables in zip(*(kaldi.get_mel_banks(*arguments) for kaldi in libraries), strict=True):
        compare_tables(*tables, 1e-4)
    assert parameters(libraries[0].get_mel_banks) == parameters(libraries[1].get_mel_banks)
    for name in "fbank", "mfcc":
        compare_tables(*(getattr(kaldi, name)(noise(1, 2000)) for kaldi in libraries), 1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_functions_of_spectrograms(seed):
    rng = random.Random(seed)
    values = noise(*lead(rng), 30, 30, seed=seed).abs() ** 4
    values = rng.choice([values, values.mT, values.double()])
    compare(
        "amplitude_to_DB",
        values,
        1e-6,
        rng.choice([10.0, 20]),
        rng.choice([1e-10, 1e-3]),
        rng.choice([0, 0.5]),
        rng.choice([None, 9]),
    )
    compare("DB_to_amplitude", values * 300 - 9, 2e-6, rng.choice([1, 0.2]), rng.choice([1, 0.5]))
    compare("compute_deltas", values, 1e-6, rng.randrange(3, 12), rng.choice(["replicate", "reflect", "constant"]))
    mask = rng.choice([0, 9, 99]), rng.choice([0.0, 7]), values.ndim - rng.choice([1, 2]), rng.choice([1.0, 0.3, 0.01])
    compare("mask_along_axis", values, 0, *mask)
    if values.ndim > 2:
        compare("mask_along_axis_iid", values, 0, *mask)


WINDOW = torch.hann_window(64)
CALLS = {
    "spectrogram": (noise(2, 900), 0, WINDOW, 64, 16, 64, 2.0, False),
    "inverse_spectrogram": (noise(2, 33, 9) * 1j, 99, 3, WINDOW, 64, 16, 64, "window"),
    "griffinlim": (noise(2, 33, 9).abs(), WINDOW, 64, 16, 64, 2.0, 1, 0.5, None, False),
    "resample": (noise(2, 900), 3, 2),
    "amplitude_to_DB": (noise(2, 9, 9), 10.0, 1e-5, 0.0, 9.0),
    "DB_to_amplitude": (noise(9), 1.0, 0.5),
    "compute_deltas": (noise(2, 9, 9),),
    "mask_along_axis": (noise(2, 9, 9), 8, 0.0, 1),
    "mask_along_axis_iid": (noise(2, 9, 9), 8, 0.0, 1),
}


@pytest.mark.parametrize(
    "name", [*CALLS, *(name for name in EXAMPLES if getattr(faithful, name) is not getattr(ours, name))]
)
def test_scripting_and_compiling(name):
    if name in CALLS:
        function, given = getattr(F, name), CALLS[name]
    else:
        function, given = getattr(faithful, name)(**EXAMPLES[name][0]), [EXAMPLES[name][1](4000)]
    results = []
    for way in function, torch.jit._script.script(function), torch.compile(function, fullgraph=True, backend="eager"):
        torch.manual_seed(0)
        results.append(way(*given))
        assert_near(results[-1], results[0], 1e-4)


@pytest.mark.parametrize(
    ("name", "arguments", "word"),
    [
        ("spectrogram", (noise(900), 0, WINDOW, 64, 16, 60, 2.0, False), "win_length"),
        ("spectrogram", (noise(900), 0, WINDOW, 64, 16, 64, 2.0, "yes"), "normalized"),
        ("resample", (noise(9), 0, 8000), "orig_freq"),
        ("resample", (noise(9), 8000, 5512.5), "new_freq"),
        ("resample", (noise(9), 2, 1, 6, 0.99, "linear"), "resampling_method"),
        ("mask_along_axis", (noise(2, 9, 9), 3, 0.0, 0), "axis"),
        ("mask_along_axis_iid", (noise(9, 9), 3, 0.0, 1), "dimensions"),
        ("compute_deltas", (noise(9, 9), 5, "wrap"), "mode"),
        ("create_dct", (3, 9, "l2"), "norm"),
    ],
)
def test_a_bad_argument_is_named(name, arguments, word):
    with pytest.raises(ValueError, match=word):
        getattr(F, name)(*arguments)


@pytest.mark.parametrize("name", EXAMPLES)
def test_pickles_copies_and_checkpoints(name):
    arguments, make = EXAMPLES[name]
    module, original = getattr(faithful, name)(**arguments), getattr(theirs, name)(**arguments)
    original.load_state_dict(module.state_dict())
    module.load_state_dict(original.state_dict())
    for twin in pickle.loads(pickle.dumps(module)), copy.deepcopy(module):
        assert type(twin) is type(module)
        compare_calls(twin, module, make(4000), 1e-4)


def test_only_this_package_has_torchaudios_memory_order():
    clips = noise(2, 4000)
    assert faithful.MelSpectrogram()(clips).transpose(1, 2).view(2, -1).shape == (2, 21 * 128)
    assert faithful.MFCC().MelSpectrogram.spectrogram(clips).mT.is_contiguous()
    assert ours.MelSpectrogram()(clips).is_contiguous()


@pytest.mark.parametrize("shape", [(2,), (3, 2), (2, 1)])
def test_mfcc_clamps_a_batch_as_torchaudio_does(shape):
    clips = noise(*shape, 4000)
    clips[-1] *= 1e-5
    compare_calls(faithful.MFCC(), theirs.MFCC(), clips, 2e-4, slack=50)


@needs_varying_fft
@pytest.mark.parametrize("shape", [(2, 1), (2, 3)])
def test_mfcc_exports_for_any_length(shape):
    module, length = faithful.MFCC(), torch.export.Dim("length", min=2000, max=1 << 24)
    program = torch.export.export(module, (noise(*shape, 4000),), dynamic_shapes=[{2: length}])
    assert_near(program.module()(noise(*shape, 5321)), module(noise(*shape, 5321)), 1e-4)


@pytest.mark.parametrize("name", ["Spectrogram", "MelSpectrogram", "MFCC", "Resample"])
def test_nan_passes_through(name):
    clips = noise(2, 1, 4000)
    clips[1, 0, 2000] = torch.nan
    actual, expected = (getattr(library, name)(**EXAMPLES[name][0])(clips) for library in (faithful, theirs))
    assert actual[1].isnan().any()
    assert_near(actual[0], expected[0], 2e-4)


def test_no_shape_is_taken_for_samples_and_channels():
    compare_calls(faithful.Resample(8000), theirs.Resample(8000), noise(100, 2), 1e-4)


def test_empty_filters_are_warned_of():
    for make in faithful.MelSpectrogram, lambda: F.melscale_fbanks(201, 0, 8000, 128, 16000):
        with pytest.warns(UserWarning, match="At least one mel filterbank"):
            make()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        faithful.MelSpectrogram(n_mels=40)


def test_every_way_of_importing_works_without_torchaudio():
    program = """if True:
        import sys
        sys.modules["torchaudio"] = None
        import melstream.torchaudio as torchaudio
        import melstream.torchaudio.compliance.kaldi as kaldi
        import melstream.torchaudio.functional as F
        from melstream.torchaudio.transforms import Resample
        assert torchaudio.compliance.kaldi is kaldi and torchaudio.functional is F
        assert torchaudio.transforms.Resample is Resample
        torchaudio.set_audio_backend("sox_io")
        assert torchaudio.get_audio_backend() is None and torchaudio.list_audio_backends()
    """
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("length", [None, 3000])
def test_the_inverses_give_contiguous_samples(length):
    bins = theirs.Spectrogram(power=None)(noise(2, 4000))
    for given in (bins.clone().requires_grad_(), bins.to(torch.complex128)):
        assert faithful.InverseSpectrogram()(given, length).is_contiguous()
        assert F.inverse_spectrogram(given, length, 0, torch.hann_window(400), 400, 200, 400, False).is_contiguous()
    assert faithful.GriffinLim(n_iter=1, length=length and 4000)(bins.abs()).is_contiguous()


@pytest.mark.filterwarnings("ignore:.*being deprecated")
@pytest.mark.parametrize("name", ["sinc_interpolation", "kaiser_window"])
def test_the_old_names_of_the_resampling_methods(name):
    samples = noise(2, 4000)
    expected = originals.resample(samples, 16000, 24000, resampling_method=name)
    assert_near(F.resample(samples, 16000, 24000, resampling_method=name), expected, 1e-4)
    assert_near(faithful.Resample(16000, 24000, name)(samples), expected, 1e-4)
    released = "sinc_interp_hann" if name == "sinc_interpolation" else "sinc_interp_kaiser"
    assert torch.equal(ours.Resample(16000, 24000, name)(samples), ours.Resample(16000, 24000, released)(samples))


def test_a_rate_may_be_a_tensor():
    from melstream.torchaudio.compliance import kaldi

    samples = noise(1, 4000)
    calls = [
        lambda rate: faithful.MelSpectrogram(rate, f_max=rate // 2)(samples),
        lambda rate: faithful.MFCC(rate)(samples),
        lambda rate: faithful.InverseMelScale(201, 20, rate).fb,
        lambda rate: kaldi.fbank(samples, sample_frequency=rate),
        lambda rate: kaldi.mfcc(samples, sample_frequency=rate),
    ]
    assert all(torch.equal(call(torch.tensor(8000)), call(8000)) for call in calls)
