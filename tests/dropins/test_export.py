"""TorchScript, torch.export, torch.compile and ONNX, each run at another length than the example's."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
from peers import EXAMPLES, assert_near, needs_varying_fft, noise, ours, samples, torch

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")]

# Newer releases of torch keep TorchScript under private names alone.
script, save, load = torch.jit._script.script, torch.jit._serialization.save, torch.jit._serialization.load

PRESETS = ["whisper", "kaldi-mfcc", "w2v-bert", "hifigan"]
SPEECH = Path(__file__).parents[2] / "samples" / "speech.flac"


def example(name):
    if name in EXAMPLES:
        return getattr(ours, name)(**EXAMPLES[name][0]), EXAMPLES[name][1]
    return ours.Frontend(name), samples


def scripted(module, *_):
    file = io.BytesIO()
    save(script(module), file)
    return load(io.BytesIO(file.getvalue()))


def exported(module, values, *rest):
    length = torch.export.Dim("length", min=values.shape[-1] // 2, max=1 << 24)
    return torch.export.export(module, (values, *rest), dynamic_shapes=[{values.ndim - 1: length}, *[None] * len(rest)])


def compiled(module, *given):
    torch.compiler.reset()
    function = torch.compile(module, fullgraph=True, dynamic=True, backend="eager")
    function(*given)
    return function


WAYS = {"script": scripted, "export": lambda *given: exported(*given).module(), "compile": compiled}
EVERY_WAY = ["script", *(pytest.param(way, marks=needs_varying_fft) for way in ["export", "compile"])]


@pytest.mark.parametrize("way", EVERY_WAY)
@pytest.mark.parametrize("name", [*PRESETS, *EXAMPLES])
def test_at_another_length(name, way):
    module, make = example(name)
    results = []
    for function in WAYS[way](module, make(4000)), module:
        torch.manual_seed(0)
        results.append(function(make(5321)))
    assert_near(*results, 1e-4)


@pytest.mark.parametrize("way", EVERY_WAY)
def test_lengths(way):
    frontend = ours.Frontend("parakeet", stack=2, deltas=1)
    function = WAYS[way](frontend, noise(2, 4000), torch.tensor([4000, 3000]))
    clips, lengths = noise(2, 5321), torch.tensor([2000, 5000])
    assert_near(function(clips, lengths), frontend(clips, lengths), 1e-4)


def test_any_torch_exports_one_length_and_compiles_with_breaks():
    frontend, clips, longer = ours.Frontend("whisper"), noise(2, 4000), noise(2, 5321)
    assert_near(torch.export.export(frontend, (clips,)).module()(clips), frontend(clips), 1e-4)
    torch.compiler.reset()
    function = torch.compile(frontend, backend="eager")
    for given in clips, longer:
        assert_near(function(given), frontend(given), 1e-4)


@pytest.mark.parametrize(("options", "word"), [({"dither": 1}, "dither"), ({"compress": "pcen"}, "pcen")])
def test_what_only_scripts_is_refused_by_name(options, word):
    frontend, clips = ours.Frontend(**options), noise(2, 4000)
    assert_near(scripted(frontend)(clips), frontend(clips), 1e-4)
    with pytest.raises(Exception, match=word):
        exported(frontend, clips)


def test_a_script_stays_float32_under_autocast():
    module, clips = scripted(ours.Frontend()), noise(2, 4000)
    with torch.autocast("cpu", torch.bfloat16):
        results = [module(clips) for _ in range(3)]  # The first calls only profile.
    assert_near(results[-1], ours.Frontend()(clips), 1e-5)


@needs_varying_fft
@pytest.mark.parametrize("preset", ["whisper", "kaldi-fbank"])
def test_onnx_on_speech(preset, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    frontend, path = ours.Frontend(preset).eval(), tmp_path / "frontend.onnx"
    dynamic = [{1: torch.export.Dim("length", min=1000)}]
    torch.onnx.export(frontend, (noise(1, 4000),), path, dynamo=True, dynamic_shapes=dynamic, verbose=False)
    speech = ours.load(SPEECH, num_frames=50001)[0]
    for clip in speech, speech[:, :1234]:
        (features,) = onnxruntime.InferenceSession(path).run(None, {"waveform": clip.numpy()})
        assert_near(torch.from_numpy(features), frontend(clip), 2e-4)


@needs_varying_fft
def test_saved_files_run_without_melstream(tmp_path):
    frontend = ours.Frontend("whisper")
    save(script(frontend), tmp_path / "script.pt")
    torch.export.save(exported(frontend, noise(1, 4000)), tmp_path / "program.pt2")
    torch.save((noise(1, 5000), frontend(noise(1, 5000))), tmp_path / "case.pt")
    program = """if True:
        import sys, torch
        sys.modules["melstream"] = None
        clip, expected = torch.load("case.pt")
        for module in torch.jit._serialization.load("script.pt"), torch.export.load("program.pt2").module():
            torch.testing.assert_close(module(clip), expected, rtol=0, atol=1e-4)
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
