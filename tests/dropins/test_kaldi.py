"""melstream.torch.kaldi against torchaudio.compliance.kaldi, and melstream.torch.load."""

import inspect
import io
import random
import wave

import numpy as np
import pytest
from peers import assert_near, noise, ours, torch

kaldi = pytest.importorskip("torchaudio.compliance.kaldi")

pytestmark = pytest.mark.torch


def random_arguments(rng, name):
    choices = {
        "blackman_coeff": [0.3],
        "channel": [0, 1],
        "energy_floor": [0.0, 1e10],
        "frame_length": [20, 32.0],
        "frame_shift": [7.5, 40],
        "high_freq": [-400, 3800],
        "low_freq": [0, 64],
        "num_mel_bins": [13, 40],
        "preemphasis_coefficient": [0, 0.5],
        "sample_frequency": [8000, 22000.0],
        "vtln_warp": [0.85, 1.1],
        "window_type": kaldi.WINDOWS,
    }
    switches = [
        "htk_compat",
        "raw_energy",
        "remove_dc_offset",
        "round_to_power_of_two",
        "snip_edges",
        "subtract_mean",
        "use_energy",
    ]
    if name == "fbank":
        switches += ["use_log_fbank", "use_power"]
    else:
        choices |= {"cepstral_lifter": [0, 10.0], "num_ceps": [1, 12]}
    chosen = {option: rng.choice(values) for option, values in choices.items() if rng.random() < 0.5}
    return (
        chosen
        | {"vtln_high": 3000 if "high_freq" in chosen else -500}
        | {option: rng.random() < 0.5 for option in switches}
    )


@pytest.mark.parametrize("name", ["fbank", "mfcc"])
def test_arguments_and_defaults(name):
    ours_, theirs = (inspect.signature(getattr(library, name)).parameters.values() for library in (ours.kaldi, kaldi))
    assert [(p.name, p.default) for p in ours_] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize("name", ["fbank", "mfcc"])
@pytest.mark.parametrize("seed", range(60))
def test_random_arguments(name, seed):
    rng = random.Random(seed)
    arguments, clip = random_arguments(rng, name), noise(2, rng.randrange(3000, 5000), seed=seed).double() * 32768 + 99
    expected = getattr(kaldi, name)(clip, **arguments)
    for given in clip, clip.float():
        # torchaudio's filters are float32, and after subtract_mean little is left of the values.
        assert_near(getattr(ours.kaldi, name)(given, **arguments), expected.to(given.dtype), 1e-4, least=20)


@pytest.mark.parametrize("use_energy", [False, True])
def test_dither_follows_torchs_seed(use_energy):
    def run(library, seed):
        torch.manual_seed(seed)
        return library.fbank(torch.zeros(1, 64000), dither=2.0, use_energy=use_energy)

    assert torch.equal(run(ours.kaldi, 0), run(ours.kaldi, 0)) and not torch.equal(
        run(ours.kaldi, 0), run(ours.kaldi, 1)
    )
    torch.testing.assert_close(run(ours.kaldi, 0).mean(0), run(kaldi, 0).mean(0), rtol=0, atol=0.2)


def test_a_gradient():
    clip = noise(1, 700).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda x: ours.kaldi.mfcc(x, use_energy=True), clip, fast_mode=True)


def test_a_clip_under_min_duration_gives_nothing():
    assert ours.kaldi.fbank(noise(1, 800), min_duration=0.1).shape == (0,)


@pytest.mark.parametrize(
    "arguments",
    [
        {"channel": 1},
        {"frame_length": 99},
        {"frame_shift": 0},
        {"high_freq": 9000},
        {"num_ceps": 24},
        {"window_type": ""},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(AssertionError, match=next(iter(arguments))):
        ours.kaldi.mfcc(noise(1, 800), **arguments)


@pytest.mark.parametrize(("dtype", "zero", "scale"), [("int16", 0, 32768), ("uint8", 128, 128)])
def test_load(tmp_path, dtype, zero, scale):
    stored, path = (noise(500, 2).numpy() * scale + zero).astype(dtype), tmp_path / "clip.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((2, stored.itemsize, 8000, 0, "NONE", ""))
        file.writeframes(stored.tobytes())
    waveform, rate = ours.load(path)
    assert rate == 8000 and waveform.dtype == torch.float32
    np.testing.assert_array_equal(waveform.T, (stored.astype(float) - zero) / scale)
    part, _ = ours.load(io.BytesIO(path.read_bytes()), 100, 50, normalize=False, channels_first=False)
    np.testing.assert_array_equal(part.numpy(), stored[100:150], strict=True)
