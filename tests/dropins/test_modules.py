"""The drop-ins as modules: attributes, buffers, checkpoints, pickles, derivatives and devices."""

import copy
import ctypes
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from melstream import Extractor, _cuda, _native
from peers import EXAMPLES, assert_near, noise, ours, theirs, torch

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:At least one mel filterbank")]

HERE = Path(__file__).parent
STANDIN = HERE.parents[1] / "build" / "tests" / "libcuda_standin.so"
CLIPS = noise(2, 1, 2000)
MEL = {"n_mels": 40}


@pytest.mark.parametrize("name", EXAMPLES)
def test_attributes_and_checkpoints_are_torchaudios(name):
    arguments, make = EXAMPLES[name]
    module, original = (getattr(library, name)(**arguments) for library in (ours, theirs))
    for path, part in original.named_modules():
        for attribute, value in vars(part).items():
            assert attribute.startswith("_") or getattr(module.get_submodule(path), attribute) == value
    torch.testing.assert_close(module.state_dict(), original.state_dict(), rtol=0, atol=2e-5)

    def run(transform):
        torch.manual_seed(0)
        return transform(make(2000))

    assert torch.equal(run(pickle.loads(pickle.dumps(module))), run(module))
    module.load_state_dict(original.state_dict(), strict=True)
    original.load_state_dict(module.state_dict(), strict=True)
    assert_near(run(module), run(original), 1e-4)


def test_the_tables_are_the_engines():
    extractor, module = Extractor("torchaudio", mel_scale="slaney", mel_norm="slaney"), ours.MelSpectrogram
    table = module(mel_scale="slaney", norm="slaney").mel_scale.fb.numpy()
    np.testing.assert_allclose(table, extractor.filterbank.T, rtol=1e-6, atol=1e-15)
    assert torch.equal(module()(CLIPS), torch.from_numpy(Extractor("torchaudio")(CLIPS)))
    assert torch.equal(ours.MFCC()(CLIPS), torch.from_numpy(Extractor("torchaudio-mfcc")(CLIPS)))


EDITS = {
    "in place": lambda m: m.MelSpectrogram.mel_scale.fb.mul_(3),
    "behind torch's back": lambda m: m.MelSpectrogram.mel_scale.fb.data[:50].zero_(),
    "a new window": lambda m: setattr(m.MelSpectrogram.spectrogram, "window", torch.ones(400)),
    "an attribute": lambda m: setattr(m.MelSpectrogram.spectrogram, "hop_length", 77),
    "a checkpoint": lambda m: m.load_state_dict(theirs.MFCC(melkwargs=MEL | {"f_max": 3000}).state_dict()),
    "the DCT": lambda m: m.dct_mat.neg_(),
    "the range": lambda m: setattr(m.amplitude_to_DB, "top_db", 3.0),
    "the unit": lambda m: setattr(m.amplitude_to_DB, "multiplier", 20.0),
    "a submodule": lambda m: setattr(m, "amplitude_to_DB", torch.nn.Tanh()),
    "a hook": lambda m: m.MelSpectrogram.spectrogram.register_forward_hook(lambda *given: given[2] + 9),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_takes_effect(edit):
    module, original = ours.MFCC(melkwargs=MEL), theirs.MFCC(melkwargs=MEL)
    before = module(CLIPS)
    EDITS[edit](module)
    EDITS[edit](original)
    assert_near(module(CLIPS), original(CLIPS), 1e-4)
    assert_near(module(CLIPS.clone().requires_grad_()), original(CLIPS), 1e-4)
    assert torch.equal(ours.MFCC(melkwargs=MEL)(CLIPS), before)


def test_an_edited_kernel_takes_effect():
    module = ours.Resample(3, 2)
    before = module(CLIPS)
    module.kernel *= 2
    assert_near(module(CLIPS), 2 * before, 1e-5)


def test_tables_can_be_learned():
    module = ours.MelSpectrogram()
    tables = module.mel_scale.fb.requires_grad_(), module.spectrogram.window.requires_grad_()
    assert all(gradient.any() for gradient in torch.autograd.grad(module(CLIPS).sum(), tables))


def test_a_checkpoint_of_another_shape_or_with_a_table_missing_is_refused():
    with pytest.raises(RuntimeError, match="mel_scale.fb"):
        ours.MelSpectrogram().load_state_dict(theirs.MelSpectrogram(n_mels=80).state_dict())
    checkpoint = ours.MelSpectrogram().state_dict()
    del checkpoint["spectrogram.window"]
    with pytest.raises(RuntimeError, match="spectrogram.window"):
        ours.MelSpectrogram().load_state_dict(checkpoint)


def test_modules_and_checkpoints_of_the_first_release():
    """The file holds five modules with unusual arguments, their checkpoint, a clip and its results, all from 0.1.0."""
    stored = torch.load(HERE / "released" / "modules-0.1.0.pt", weights_only=False)
    modules, clip = stored["modules"], stored["clip"]
    modules.load_state_dict(stored["checkpoint"], strict=True)
    modules.load_state_dict({}, strict=True)
    for name, module in copy.deepcopy(modules).items():
        assert_near(module(clip), stored["results"][name], 2e-6)
        assert_near(module(clip.clone().requires_grad_()), stored["results"][name], 1e-5)


@pytest.mark.parametrize("name", EXAMPLES)
def test_derivatives(name):
    arguments, make = EXAMPLES[name]
    module, values = getattr(ours, name)(**arguments), make(600)

    def seeded(given):
        torch.manual_seed(0)
        return module(given)

    wide = values.to(torch.complex128 if values.is_complex() else torch.float64).requires_grad_()
    assert torch.autograd.gradcheck(seeded, wide, fast_mode=True)
    assert torch.autograd.gradgradcheck(seeded, wide, fast_mode=True)

    silence = torch.zeros_like(values, requires_grad=True)
    (first,) = torch.autograd.grad((seeded(silence) + 1).square().sum(), silence, create_graph=True)
    assert first.isfinite().all() and torch.autograd.grad(first.real.sum(), silence)[0].isfinite().all()

    values.requires_grad_()
    with torch.autocast("cpu", torch.bfloat16):
        result = seeded(values)
    assert torch.equal(result, seeded(values))


@pytest.mark.parametrize("power", [0.3, 1, 1.5])
def test_any_power_has_finite_derivatives_on_silence(power):
    silence = torch.zeros(600, requires_grad=True)
    (first,) = torch.autograd.grad((ours.Spectrogram(power=power)(silence) + 1).log().sum(), silence, create_graph=True)
    assert first.isfinite().all() and torch.autograd.grad(first.sum(), silence)[0].isfinite().all()


@pytest.mark.parametrize("module", [ours.MelSpectrogram(pad=3), ours.Resample(2, 1)], ids=["mel", "resample"])
def test_types_and_devices(module):
    expected = module(CLIPS)
    assert torch.equal(copy.deepcopy(module).half()(CLIPS), expected)
    assert_near(module(CLIPS.double()), expected.double(), 1e-5)
    assert_near(module((CLIPS * 32768).short()), expected, 1e-3)
    assert module(CLIPS.half()).dtype == (torch.float16 if isinstance(module, ours.Resample) else torch.float32)
    assert module(CLIPS.to("meta")).shape == expected.shape
    with torch.inference_mode():
        assert torch.equal(copy.deepcopy(module)(CLIPS), expected)
    with pytest.raises(TypeError):
        module(CLIPS.long())
    with pytest.raises(ValueError, match=r"looks like \(samples, channels\)"):
        module(torch.rand(4000, 2))


def test_nothing_imports_torchaudio():
    script = "import sys, melstream.torch; assert not {'torchaudio', 'librosa', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


class OnGpu(torch.Tensor):
    """With the stand-ins for CUDA, CPU tensors of this class play tensors on a GPU."""

    is_cuda, is_cpu, device = True, False, torch.device("cuda:0")


@pytest.fixture
def gpu_plans(monkeypatch):
    """The options of each plan that is made for the GPU."""
    plans, plan = [], _native.Plan
    if not STANDIN.exists():
        pytest.skip("the stand-ins are not built; tools/test builds them")
    monkeypatch.setenv("MELSTREAM_CUDA_LIBRARY", str(STANDIN))
    monkeypatch.setenv("STANDIN_ALL_MANAGED", "1")
    monkeypatch.setattr(_cuda, "_current_stream", lambda tensor: 0)
    monkeypatch.setattr(_native, "Plan", lambda *given: ("cuda:0" in given and plans.append(given[1])) or plan(*given))
    return plans


def replica(module):
    """As torch.nn.parallel.replicate makes one for each step, which needs real GPUs."""
    made = module._replicate_for_data_parallel()
    made._modules = {name: replica(part) for name, part in module._modules.items()}
    made._buffers = {name: None if t is None else t.clone().as_subclass(OnGpu) for name, t in module._buffers.items()}
    return made


@pytest.mark.parametrize("name", ["MelSpectrogram", "MFCC", "Spectrogram", "Resample", "Frontend"])
def test_replicas_share_one_engine_for_each_gpu(gpu_plans, name):
    module, clips = getattr(ours, name)(*[44100] * (name == "Resample")), CLIPS.as_subclass(OnGpu)
    for _ in range(3):
        result = replica(module)(clips)
        assert ctypes.CDLL(str(STANDIN)).cudaStreamSynchronize(None) == 0  # as torch's own later work would
        assert_near(result.as_subclass(torch.Tensor), module(CLIPS), 1e-4)
    assert len(gpu_plans) == 1
    assert name != "Resample" or gpu_plans[0]["n_fft"] == "1"
