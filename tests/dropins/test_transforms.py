"""torchaudio's classes against torchaudio, on the engine and as torch operations."""

import random

import pytest
from peers import EXAMPLES, assert_near, compare_calls, faithful, noise, ours, parameters, theirs, torch

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:At least one mel filterbank")]

NAMES = list(EXAMPLES)
SEEDS = range(60)


def waveform(rng, lead=None):
    lead = rng.choice([(), (1,), (3,), (2, 2)]) if lead is None else lead
    return noise(*lead, rng.randrange(2100, 9000), seed=rng.randrange(1000))


def stft_arguments(rng):
    n_fft = rng.choice([64, 255, 400, 401, 512, 1024, 2048, rng.randrange(32, 1500)])
    windows = [(torch.hann_window, None)] * 3 + [(torch.hann_window, {"periodic": False})]
    windows += [
        (torch.hamming_window, None),
        (torch.kaiser_window, {"periodic": True, "beta": 6.0}),
        (torch.ones, None),
    ]
    window_fn, wkwargs = rng.choice(windows)
    return {
        "n_fft": n_fft,
        "win_length": rng.choice([None, rng.randrange(n_fft // 2, n_fft + 1)]),
        "hop_length": rng.choice([None, rng.randrange(16, 2 * n_fft)]),
        "pad": rng.choice([0, 0, 37]),
        "window_fn": window_fn,
        "wkwargs": wkwargs,
        "power": rng.choice([1, 2.0, 2, 1.5]),
        "normalized": rng.choice([False, True, "window", "frame_length"]),
        "center": rng.random() < 0.7,
        "pad_mode": rng.choice(["reflect", "reflect", "constant", "replicate", "circular"]),
    }


def mel_arguments(rng):
    return {
        **stft_arguments(rng),
        "f_min": rng.choice([0.0, 20, rng.uniform(0, 300)]),
        "f_max": rng.choice([None, rng.uniform(2000, 4000)]),
        "n_mels": rng.choice([23, 40, 80, 128]),
        "norm": rng.choice([None, "slaney"]),
        "mel_scale": rng.choice(["htk", "slaney"]),
    }


def rate(rng):
    return rng.choice([8000, 11025, 16000, 22050, 44100, 48000])


def compare(name, arguments, values, tolerance, *rest, slack=1):
    """Both melstream.torch's class and melstream.torchaudio's, which must also have torchaudio's memory order."""

    def made(library):
        module = getattr(library, name)(**arguments)
        return lambda given: module(given, *rest)

    original = made(theirs)
    compare_calls(made(ours), original, values, tolerance, slack, in_order=False)
    compare_calls(made(faithful), original, values, tolerance, slack)


@pytest.mark.parametrize("library", [ours, faithful])
@pytest.mark.parametrize("name", NAMES)
def test_arguments_and_defaults_are_torchaudios(name, library):
    assert parameters(getattr(library, name)) == parameters(getattr(theirs, name))
    assert parameters(getattr(library, name).forward) == parameters(getattr(theirs, name).forward)


@pytest.mark.parametrize("name", NAMES[:4])
def test_the_defaults(name):
    compare(name, {}, waveform(random.Random(0), ()), 5e-5, slack=10)


@pytest.mark.parametrize("seed", SEEDS)
def test_spectrogram(seed):
    rng = random.Random(seed)
    arguments = {**stft_arguments(rng), "power": rng.choice([None, 1.0, 2.0, 3]), "onesided": rng.random() < 0.7}
    compare("Spectrogram", arguments, waveform(rng), 3e-6, slack=100)  # A small bin's phase is mostly rounding.


@pytest.mark.parametrize("seed", SEEDS)
def test_mel_spectrogram(seed):
    """torchaudio computes its filters in float32, which moves their weights by some 1e-5."""
    rng = random.Random(seed)
    compare("MelSpectrogram", {**mel_arguments(rng), "sample_rate": rate(rng)}, waveform(rng), 1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_mfcc(seed):
    rng = random.Random(seed)
    arguments = {"n_mfcc": rng.randrange(1, 24), "log_mels": rng.random() < 0.3, "melkwargs": mel_arguments(rng)}
    arguments |= {"sample_rate": rate(rng), "norm": rng.choice(["ortho", None])}
    compare("MFCC", arguments, waveform(rng, rng.choice([(), (1,), (3, 1)])), 2e-4, slack=50)


def test_mfcc_clamps_each_clip_by_itself():
    clips = noise(2, 4000) * torch.tensor([[1], [1e-5]])
    torch.testing.assert_close(ours.MFCC()(clips)[1], theirs.MFCC()(clips[1]), rtol=0, atol=0.01)
    assert_near(ours.MFCC()(clips.double()).float(), ours.MFCC()(clips), 1e-5)
    assert (theirs.MFCC()(clips)[1] - theirs.MFCC()(clips[1])).abs().max() > 1


@pytest.mark.parametrize("seed", SEEDS)
def test_resample(seed):
    rng = random.Random(seed)
    rates = rng.choice([(rate(rng), rate(rng))] * 3 + [(rng.randrange(1, 12), rng.randrange(1, 12))])
    filters = {
        "resampling_method": rng.choice(["sinc_interp_hann", "sinc_interp_kaiser"]),
        "lowpass_filter_width": rng.choice([6, 16, 64]),
        "rolloff": rng.choice([0.99, 0.85]),
        "beta": rng.choice([None, 8.5]),
    }
    arguments = {"orig_freq": rates[0], "new_freq": rates[1], **rng.choice([{}, filters])}
    compare("Resample", arguments, waveform(rng), 1e-4)


@pytest.mark.parametrize("method", ["sinc_interp_hann", "sinc_interp_kaiser"])
def test_resampling_without_a_kernel(method):
    arguments, clips = (1601, 1400, method), noise(2, 4000).double()
    module, original = ours.Resample(*arguments), theirs.Resample(*arguments, dtype=torch.float64)
    assert not module.state_dict()
    assert_near(module(clips), original(clips), 1e-6)
    module.load_state_dict({"kernel": 2 * original.kernel})
    assert_near(module(clips.float()), 2 * original(clips).float(), 1e-5)


def test_a_gradient_through_odd_rates_takes_little_memory():
    module, clip, kept = ours.Resample(44101, 16000), noise(44101).requires_grad_(), {}

    def note(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        resampled = module(clip)
    assert_near(resampled, module(clip.detach()), 1e-4)
    assert 0 < sum(kept.values()) < 8 << 20


@pytest.mark.parametrize(("rates", "count", "excess"), [((44100, 16000), 400_031, -1), ((3, 100), 1_100_002, 1)])
def test_resampled_length_is_rounded_as_in_torchaudio(rates, count, excess):
    def length(count):
        return torch.ceil(torch.as_tensor(rates[1] * count / rates[0])).long().item()

    count = next(n for n in range(count, 2 * count) if length(n) == -(-n * rates[1] // rates[0]) + excess)
    assert_near(ours.Resample(*rates)(noise(count)), theirs.Resample(*rates)(noise(count)), 1e-4)
    assert ours.Resample(*rates)(torch.empty(count, device="meta")).shape == (length(count),)


@pytest.mark.parametrize("seed", SEEDS)
def test_inverse_spectrogram(seed):
    rng = random.Random(seed)
    arguments = stft_arguments(rng) | {"onesided": rng.random() < 0.7, "center": True}
    arguments["hop_length"] = rng.choice([None, arguments["n_fft"] // 5])
    if arguments["window_fn"] in (torch.ones, torch.hamming_window):
        arguments["center"] = arguments["win_length"] is not None
    del arguments["power"]
    clips = waveform(rng)
    bins = theirs.Spectrogram(**arguments, power=None)(clips)
    bins = bins * (1 + noise(*bins.shape))  # which no signal has
    length = rng.choice([None, clips.shape[-1] - arguments["n_fft"]])
    compare("InverseSpectrogram", arguments, bins, 1e-5, length)


def test_the_inverse_refuses_what_torchaudio_does():
    bins = ours.Spectrogram(power=None)(noise(2000))
    with pytest.raises(ValueError, match="complex"):
        ours.InverseSpectrogram()(bins.abs())
    for arguments in ({"hop_length": 400}, {"center": False}, {"n_fft": 512}):
        with pytest.raises(RuntimeError):
            ours.InverseSpectrogram(**arguments)(bins)


@pytest.mark.parametrize("seed", range(12))
def test_griffin_lim(seed):
    rng = random.Random(seed)
    frames = {"n_fft": rng.choice([64, 101]), "win_length": rng.choice([None, 60]), "power": rng.choice([1, 2.0])}
    clips = waveform(rng).double()
    arguments = {"n_iter": 3, "momentum": rng.choice([0, 0.99]), "rand_init": rng.random() < 0.5, "hop_length": 16}
    arguments |= {"length": rng.choice([None, clips.shape[-1]]), "wkwargs": {"dtype": torch.float64}}
    compare("GriffinLim", frames | arguments, theirs.Spectrogram(**frames, hop_length=16)(clips), 1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_transforms_of_spectrograms(seed):
    rng = random.Random(seed)
    lead, bins = rng.choice([(), (2,), (2, 3)]), rng.choice([129, 201, 400])
    values = noise(*lead, bins, 30, seed=seed).abs() ** 4
    filters = {name: value for name, value in mel_arguments(rng).items() if name in ("f_min", "norm", "mel_scale")}
    filters |= {"n_stft": bins, "n_mels": 20, "sample_rate": rng.choice([800, 8000, 22050])}
    compare("MelScale", filters, values, 1e-4)
    bands = theirs.MelScale(**filters)(values + 1)  # whose solution stays clear of 0, where the gradient jumps
    compare("InverseMelScale", filters | {"driver": rng.choice(["gels", "gelsd"])}, bands.contiguous(), 1e-4)
    assert ours.InverseMelScale(**filters)(bands - 2 * bands.mean()).min() == 0
    compare(
        "AmplitudeToDB", {"stype": rng.choice(["power", "magnitude"]), "top_db": rng.choice([None, 9])}, values, 1e-6
    )
    modes = ["replicate", "reflect", "constant", "circular"]
    compare("ComputeDeltas", {"win_length": rng.randrange(3, 12), "mode": rng.choice(modes)}, values, 1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_masks_are_torchaudios_under_one_seed(seed):
    rng = random.Random(seed)
    values = noise(*rng.choice([(), (2,), (2, 3)]), 40, 50)
    each, p, width = values.ndim > 2 and rng.random() < 0.5, rng.choice([1.0, 0.3, 0.01]), rng.choice([0, 9, 30, 99])
    fill = rng.choice([0.0, 7.0, torch.tensor(3.0)])
    compare("FrequencyMasking", {"freq_mask_param": width, "iid_masks": each}, values, 0, fill)
    compare("TimeMasking", {"time_mask_param": width, "iid_masks": each, "p": p}, values, 0, fill)
    counts = {"n_time_masks": 2, "time_mask_param": width, "n_freq_masks": 3, "freq_mask_param": 8}
    compare("SpecAugment", counts | {"iid_masks": each, "p": p, "zero_masking": True}, values, 0)
    masked = ours.SpecAugment(**counts)(values)
    assert ((masked == values) | (masked == values.mean())).all() and not torch.equal(masked, values)


@pytest.mark.parametrize("shape", [(128, 64), (2, 128, 64), (70, 33)])
def test_many_short_clips_are_not_taken_for_channels(shape):
    compare("Resample", {"orig_freq": 48000}, noise(*shape), 1e-4)
    compare("Spectrogram", {"n_fft": 32}, noise(*shape), 3e-6)
    compare("MelSpectrogram", {"n_fft": 32, "n_mels": 4}, noise(*shape), 1e-4)
    compare("MFCC", {"n_mfcc": 3, "log_mels": True, "melkwargs": {"n_fft": 32, "n_mels": 4}}, noise(*shape), 2e-4)


def test_settings_beyond_the_engines_limits_run_as_torch_operations():
    compare("MelSpectrogram", {"sample_rate": 250, "n_fft": 64, "n_mels": 8}, noise(2, 1000), 1e-4)
    compare("Resample", {"orig_freq": 300, "new_freq": 1}, noise(2, 9000), 1e-4)


@pytest.mark.parametrize("length", [0, 1, 150, 399])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
def test_both_paths_agree_on_short_clips(length, center):
    module = ours.MelSpectrogram(center=center)
    assert_near(module(noise(length).double()).float(), module(noise(length)), 1e-5)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("InverseMelScale", {"driver": "qr", "n_stft": 201}),
        ("MelScale", {"f_min": 9000}),
        ("GriffinLim", {"momentum": 1}),
        ("AmplitudeToDB", {"top_db": -1}),
        ("TimeMasking", {"p": 2, "time_mask_param": 9}),
        ("Spectrogram", {"normalized": "yes"}),
        ("Spectrogram", {"hop_length": 0}),
        ("Spectrogram", {"pad_mode": "wrap"}),
        ("MelSpectrogram", {"power": None}),
        ("MelSpectrogram", {"f_max": 0}),
        ("MelSpectrogram", {"n_mels": 0}),
        ("MelSpectrogram", {"norm": "l2"}),
        ("MFCC", {"norm": "l2"}),
        ("MFCC", {"dct_type": 3}),
        ("MFCC", {"n_mfcc": 129}),
        ("Resample", {"resampling_method": "linear"}),
        ("Resample", {"lowpass_filter_width": 0}),
        ("Resample", {"orig_freq": 5512.5}),
    ],
)
def test_a_bad_argument_is_named(name, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        getattr(ours, name)(**arguments)
