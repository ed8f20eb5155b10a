"""Frontend's torch operations, held to the engine."""

import copy
import pickle
import random

import melstream
import numpy as np
import pytest
from melstream import Extractor
from peers import assert_near, noise, ours, torch

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::melstream.AudioWarning")]


def random_options(rng):
    """Small sizes, and every option that the torch path applies."""

    def maybe(**options):
        return options if rng.random() < 0.3 else {}

    def choice(name):
        return rng.choice(melstream.options()[name].choices)

    n_fft = rng.randrange(16, 80)
    options = {
        "n_fft": n_fft,
        "win_length": rng.choice([n_fft, rng.randrange(8, n_fft)]),
        "hop_length": rng.randrange(3, rng.choice([n_fft // 2, 2 * n_fft])),
        "n_mels": 0,
        **{name: choice(name) for name in CHOICES.split()},
        **{name: rng.random() < 0.3 for name in ("drop_last_frame", "remove_dc", "periodic")},
        **maybe(gain=rng.uniform(-3, 3)),
        **maybe(clip_samples=rng.randrange(1, 600)),
        **maybe(dither=0.1, dither_seed=rng.getrandbits(64)),
        **maybe(preemphasis=rng.random()),
        **maybe(level=choice("level"), level_target=rng.choice([0, 0.3]), level_eps=rng.choice([0, 0.1])),
        **maybe(extend_before=rng.randrange(50), extend_after=rng.randrange(50)),
        **maybe(extend_least=rng.randrange(300), extend_multiple=rng.randrange(90)),
    }
    options |= maybe(level_raise_only=options.get("level") in ("peak", "max", "rms"))
    if options["preemphasis_scope"] == "signal":
        options["preemphasis_start"] = choice("preemphasis_start")
    options |= maybe(custom_window=noise(options["win_length"]).numpy() + 1)
    if rng.random() < 0.1:
        return options | {"power": 0, "compress": "none", "normalize": "none"}
    # Floors and epsilons keep rounding from being magnified without bound.
    options |= {"power": rng.choice([1, 2]), "log_floor": 0.01, "var_eps": 0.1, "pcen_eps": 0.01}
    if rng.random() < 0.7:
        options |= {"n_mels": rng.randrange(3, 9)}
        options |= maybe(n_mfcc=3, lifter=rng.choice([0, 22]), energy=rng.random() < 0.5)
    options |= maybe(magnitude_eps=0.1) | maybe(log_offset=0.5) | maybe(dynamic_range=rng.uniform(0.5, 5))
    options |= maybe(pcen_time=0.01, pcen_gain=0.8, pcen_bias=1, pcen_power=0.3) | maybe(deltas=rng.choice([1, 2]))
    options |= maybe(std_eps=0.5) | maybe(out_scale=-0.5, out_offset=2) | maybe(out_fill=-7)
    options |= maybe(subtract_max=True) | maybe(delta_width=rng.randrange(5)) | maybe(ddof=0)
    options |= maybe(out_frames=rng.randrange(1, 30)) | maybe(frames_multiple=rng.randrange(9))
    stack = rng.randrange(1, 5)
    stacking = maybe(
        stack=stack, stack_hop=rng.randrange(6), stack_left=rng.randrange(stack), stack_end=choice("stack_end")
    )
    if options["normalize"] == "none":
        width = Extractor(**options, **rng.choice([{}, stacking])).bins
        options |= maybe(stats=np.random.default_rng(0).choice([0, 0.5, 2], (2, width)))
    return options | stacking


CHOICES = "clip_fill framing pad_mode preemphasis_scope window stft_norm compress normalize layout"


@pytest.mark.parametrize("seed", range(400))
def test_random_settings(seed):
    rng = random.Random(seed)
    frontend = ours.Frontend(**random_options(rng))
    size = rng.choice([0, 1, rng.randrange(100), *[rng.randrange(100, 900)] * 5])
    clips = noise(*rng.choice([(), (3,), (2, 1)]), size, seed=seed) + 0.1
    if clips.ndim == 2 and size < 3:
        clips = clips[0]  # or it would look like (samples, channels)
    lengths = torch.randint(size + 1, clips.shape[:-1], generator=torch.Generator().manual_seed(seed))
    for given in (None, lengths):
        assert_near(frontend(clips.clone().requires_grad_(), given), frontend(clips, given), 1e-4, least=1)
    alone = [row[:length] for row, length in zip(clips.reshape(lengths.numel(), size), lengths.flatten(), strict=True)]
    assert frontend.frames(lengths).flatten().tolist() == list(frontend.extractor.batch(alone).lengths)


@pytest.mark.parametrize("preset", melstream.presets())
def test_every_preset(preset):
    extractor, clips = Extractor(preset), noise(2, 12000)
    frontend, expected = ours.Frontend(preset), torch.from_numpy(extractor(clips))
    assert torch.equal(frontend(clips), expected)
    needy = torch.stack([clips[0], torch.zeros(12000)]).requires_grad_()
    features = frontend(needy)
    assert_near(features[0], expected[0], 1e-4)
    assert_near(features[1], torch.from_numpy(extractor(torch.zeros(12000))), 1e-4, least=1)
    (first,) = torch.autograd.grad(features.square().sum(), needy, create_graph=True)
    (second,) = torch.autograd.grad(first.sum(), needy)
    assert first[0].any() and first.isfinite().all() and second.isfinite().all()


@pytest.mark.parametrize("preset", ["whisper", "kaldi-mfcc", "w2v-bert", "parakeet", "lhotse", "ast", "whisper-30s"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_padded_batch_is_the_extractors_batch(preset, dtype):
    clips, lengths = noise(4, 5000) * torch.tensor([[1], [1e-3], [1], [1]]), torch.tensor([5000, 3001, 900, 0])
    frontend = ours.Frontend(preset)
    batch = frontend.extractor.batch([clip[:length] for clip, length in zip(clips, lengths, strict=True)])
    clips[2, 900:] = torch.nan
    assert_near(frontend(clips.to(getattr(torch, dtype)), lengths).float(), torch.from_numpy(batch.features), 1e-4)
    assert frontend.frames(lengths).tolist() == list(batch.lengths)


@pytest.mark.parametrize("lengths", [[100], [100, 4001], [-1, 100], [0.5, 1.0]])
def test_bad_lengths(lengths):
    with pytest.raises(ValueError, match="lengths"):
        ours.Frontend()(noise(2, 4000), lengths)


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        ("whisper", {}),
        ("kaldi-mfcc", {"n_mfcc": 3, "deltas": 2, "dither": 1}),
        ("parakeet", {"n_fft": 17}),
        ("hifigan", {}),
        ("librosa-pcen", {"gain": 10}),
        ("spectrogram", {"power": 0, "n_mels": 0}),
    ],
    ids=str,
)
def test_derivatives(preset, options):
    frontend = ours.Frontend(preset, **{"n_fft": 16, "win_length": 14, "hop_length": 8, "n_mels": 3, **options})
    inputs = noise(2, 40).double().requires_grad_(), torch.tensor([40, 29])
    assert torch.autograd.gradcheck(frontend, inputs, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(frontend, inputs, fast_mode=True)


def test_functional_transforms_do_not_reach_the_engine():
    frontend, clips = ours.Frontend(), noise(3, 2000)
    assert_near(torch.vmap(frontend)(clips), frontend(clips), 1e-5)
    with torch.autograd.forward_ad.dual_level():
        features = frontend(torch.autograd.forward_ad.make_dual(clips, clips))
        assert_near(torch.autograd.forward_ad.unpack_dual(features).tangent, torch.full_like(features, 2), 1e-3)


def test_types_and_devices():
    frontend, clips = ours.Frontend("kaldi-mfcc"), noise(2, 2000)
    assert_near(frontend(clips.double()), frontend(clips).double(), 1e-5)
    assert frontend(clips.to("meta")).shape == frontend(clips).shape
    assert frontend(clips.double()[:0]).shape == frontend(clips[:0]).shape
    needy = clips.clone().requires_grad_()
    expected = frontend(needy)
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(frontend(needy), expected)
        assert frontend(needy.bfloat16()).dtype == torch.float32
    assert torch.equal(frontend.half()(needy), expected)


def test_an_extractor_with_changes_and_copies():
    frontend = ours.Frontend(Extractor("whisper", custom_window=np.hamming(400)), n_mels=20)
    clip = noise(2000)
    expected = torch.from_numpy(Extractor("whisper", custom_window=np.hamming(400), n_mels=20)(clip))
    assert not frontend.state_dict()
    for module in (frontend, copy.deepcopy(frontend), pickle.loads(pickle.dumps(frontend))):
        assert torch.equal(module(clip), expected)
        assert_near(module(clip.double()).float(), expected, 1e-5)


def test_an_unknown_option_is_refused_by_name(monkeypatch):
    settings = Extractor.settings.fget
    monkeypatch.setattr(Extractor, "settings", property(lambda self: settings(self) | {"novel": self.bins != 80}))
    clip = noise(2000).requires_grad_()
    assert ours.Frontend()(clip).requires_grad
    with pytest.raises(ValueError, match="novel=True"):
        ours.Frontend(n_mels=20)(clip)
