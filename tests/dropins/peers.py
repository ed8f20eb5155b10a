"""torch, torchaudio and their stand-ins, for tests that are skipped without them."""

import inspect

import numpy as np
import pytest

torch = pytest.importorskip("torch")
theirs = pytest.importorskip("torchaudio.transforms")
ours = pytest.importorskip("melstream.torch")
faithful = pytest.importorskip("melstream.torchaudio.transforms")

torch.set_num_threads(1)

needs_varying_fft = pytest.mark.skipif(
    torch.__version__ < "2.7", reason="torch before 2.7 cannot trace an FFT of a varying number of frames"
)


def noise(*shape, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32))


def assert_near(actual, expected, tolerance, least=0):
    """The tolerance is relative to the largest value, or to `least` if that is more."""
    largest = expected.abs().max().item() if expected.numel() else 0
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance * max(largest, least))


def memory_order(tensor):
    """The axes from the outermost in memory to the innermost."""
    return sorted((axis for axis, size in enumerate(tensor.shape) if size > 1), key=tensor.stride, reverse=True)


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


def compare_calls(function, original, values, tolerance, slack=1, in_order=True):
    """The result without a gradient and with one, and the gradient, which may be `slack` times as far off."""
    needy = values.clone().requires_grad_()

    def run(transform, given):
        torch.manual_seed(0)
        return transform(given)

    plain, actual, expected = run(function, values), run(function, needy), run(original, needy)
    for result in plain, actual:
        assert_near(result, expected, tolerance)
        assert not in_order or memory_order(result) == memory_order(expected)
    weights = torch.randn_like(expected)
    assert_near(*(torch.autograd.grad(result, needy, weights)[0] for result in (actual, expected)), slack * tolerance)


def samples(count):
    return noise(2, 1, count)


def spectrogram(count):
    return noise(2, 1, 201, count // 200) + 0.6


# For each of torchaudio's classes: arguments, and what makes its input from a number of samples.
EXAMPLES = {
    "Spectrogram": ({"power": 1.0, "normalized": "window"}, samples),
    "MelSpectrogram": ({"n_mels": 40, "n_fft": 512, "win_length": 400}, samples),
    "MFCC": ({"melkwargs": {"n_mels": 40}}, samples),
    "Resample": ({"orig_freq": 44100}, samples),
    "AmplitudeToDB": ({"top_db": 5.0}, spectrogram),
    "MelScale": ({"n_mels": 40}, spectrogram),
    "InverseSpectrogram": ({}, lambda count: spectrogram(count) * (1 + 2j)),
    "GriffinLim": ({"n_iter": 1}, spectrogram),
    "InverseMelScale": ({"n_stft": 201, "n_mels": 20}, lambda count: spectrogram(count)[..., :20, :].clone()),
    "ComputeDeltas": ({}, spectrogram),
    "FrequencyMasking": ({"freq_mask_param": 30}, spectrogram),
    "TimeMasking": ({"time_mask_param": 9, "iid_masks": True, "p": 0.5}, spectrogram),
    "SpecAugment": ({"n_time_masks": 1, "time_mask_param": 2, "n_freq_masks": 2, "freq_mask_param": 9}, spectrogram),
}
