"""device="cuda", over the stand-ins for CUDA and cuFFT. With MELSTREAM_GPU=1, on a real GPU."""

import ctypes
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import melstream
import numpy as np
import pytest
from loading import make_corpus, make_recipe
from melstream import Extractor, _cuda
from sounds import ROOT, SPEECH, noise

REAL = os.environ.get("MELSTREAM_GPU") == "1"
STANDIN = ROOT / "build" / "tests" / "libcuda_standin.so"


@pytest.fixture(autouse=True)
def back_end(monkeypatch):
    if not REAL:
        if not STANDIN.exists():
            pytest.skip("the stand-ins are not built; tools/test builds them")
        monkeypatch.setenv("MELSTREAM_CUDA_LIBRARY", str(STANDIN))
        monkeypatch.setenv("STANDIN_ALL_MANAGED", "1")


@pytest.fixture
def gpu(monkeypatch):
    """Moves a tensor to the GPU. For the stand-ins, a subclass of CPU tensors plays that part."""
    import torch

    if REAL:
        return lambda values: torch.as_tensor(values).cuda()

    class OnGpu(torch.Tensor):
        is_cuda, is_cpu, device = True, False, torch.device("cuda:0")

    def queue_and_finish(engine, items, *arguments):
        outcomes = queue(engine, items, *arguments)
        assert ctypes.CDLL(str(STANDIN)).cudaStreamSynchronize(None) == 0  # as torch's own later work would
        return outcomes

    queue = _cuda._queue
    monkeypatch.setattr(_cuda, "_current_stream", lambda tensor: 0)
    monkeypatch.setattr(_cuda, "_queue", queue_and_finish)
    return lambda values: torch.as_tensor(values).clone().as_subclass(OnGpu)


def host(tensor):
    assert tensor.is_cuda
    return tensor.cpu().numpy()


def assert_close(ours, theirs):
    assert ours.shape == theirs.shape and ours.dtype == theirs.dtype
    np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max(initial=1))


@pytest.mark.parametrize("preset", ["logmel", "whisper", "kaldi-mfcc", "w2v-bert"])
def test_arrays_and_files(preset, stereo):
    on_gpu, on_cpu = Extractor(preset, device="cuda"), Extractor(preset)
    clips = noise((2, 3, 9000))
    assert_close(on_gpu(clips, 22050), on_cpu(clips, 22050))
    assert on_gpu(clips[:0]).shape == on_cpu(clips[:0]).shape
    assert_close(on_gpu.from_file(stereo[0], 0.5, 1), on_cpu.from_file(stereo[0], 0.5, 1))


def test_a_batch_of_files_with_threads(stereo, truncated):
    items = [stereo[0], truncated, (stereo[1], 44100), stereo[0].read_bytes()] * 2
    ours, theirs = (Extractor(device=device).batch(items, 150, "skip", threads=3) for device in ("cuda", "cpu"))
    assert_close(ours.features, theirs.features)
    assert ours.status == theirs.status and list(ours.lengths) == list(theirs.lengths)


def test_a_loader_takes_an_extractor_on_the_gpu(tmp_path):
    data, recipe = make_corpus(tmp_path), make_recipe(tmp_path)
    for steps in ([], recipe):
        on_gpu, on_cpu = (
            melstream.Loader(data, Extractor(device=device), batch_seconds=3, augment=steps, threads=3)
            for device in ("cuda", "cpu")
        )
        for ours, theirs in zip(on_gpu, on_cpu, strict=True):
            assert_close(ours.features, theirs.features)
            assert ours.ids == theirs.ids and list(ours.lengths) == list(theirs.lengths)


@pytest.mark.torch
@pytest.mark.skipif(not REAL, reason="torch itself needs the GPU")
@pytest.mark.parametrize("pin_memory", [False, True])
def test_a_loader_copies_its_batches_to_the_gpu(tmp_path, pin_memory):
    import melstream.torch
    import torch

    data = make_corpus(tmp_path)

    def batches(**options):
        return list(melstream.torch.Loader([data] * 8, Extractor(), batch_size=4, waveforms=True, threads=1, **options))

    expected = batches()
    assert batches(pin_memory=pin_memory)[0].features.is_pinned() == pin_memory
    torch.cuda._sleep(200_000_000)  # The copies wait, while the loader goes on and uses its memory again.
    for ours, theirs in zip(batches(device="cuda", pin_memory=pin_memory), expected, strict=True):
        for name in ("features", "lengths", "mask", "waveforms"):
            assert np.array_equal(host(getattr(ours, name)), getattr(theirs, name).numpy())


def test_threads_and_pickles_give_the_same_bytes():
    extractor = Extractor(device="cuda:0", custom_window=np.bartlett(400), max_device_bytes=16 << 20)
    assert 0 < extractor.device_bytes <= 16 << 20 and extractor.device == "cuda:0"
    clip, expected = noise(8000), Extractor(custom_window=np.bartlett(400))(noise(8000))
    with ThreadPoolExecutor(6) as pool:
        results = [*pool.map(extractor, [clip] * 12), pickle.loads(pickle.dumps(extractor))(clip)]
    assert_close(results[0], expected)
    assert len({result.tobytes() for result in results}) == 1


def test_refusals():
    with pytest.raises(ValueError, match="cpu, cuda or cuda:N"):
        Extractor(device="tpu")
    with pytest.raises(RuntimeError, match="no CUDA device 99"):
        Extractor(device="cuda:99")
    with pytest.raises(MemoryError, match="at least"):
        Extractor(device="cuda", max_device_bytes=1000)
    with pytest.raises(ValueError, match="live"):
        Extractor(device="cuda").stream()
    with pytest.raises(ValueError, match="NaN"):
        Extractor(device="cuda")(np.full(4000, np.nan))


@pytest.mark.skipif(REAL, reason="it needs two GPUs")
def test_cuda_means_the_current_device():
    def make():
        assert ctypes.CDLL(str(STANDIN)).cudaSetDevice(1) == 0
        return Extractor(device="cuda")

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(make).result().device == "cuda:1"
    assert Extractor(device="cuda").device == "cuda:0"


@pytest.mark.torch
def test_torch_says_which_device_is_current(monkeypatch):
    import torch

    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 7)
    with pytest.raises(RuntimeError, match="no CUDA device 7"):
        Extractor(device="cuda")


def test_a_resampler_takes_little():
    assert _cuda.resampler(16000, "cuda").plan.memory()[1] < 8 << 20


@pytest.mark.torch
def test_waiting_reports_what_was_not_finite(gpu):
    extractor = Extractor(device="cuda")
    extractor(gpu(np.full(4000, np.nan, "f4")))
    with pytest.raises(ValueError, match="not finite"):
        extractor.wait()
    extractor(gpu(noise(4000)))
    assert extractor.wait() is None


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_fork_is_an_error():
    extractor = Extractor(device="cuda")
    if (child := os.fork()) == 0:
        try:
            extractor.from_file(SPEECH)
        except RuntimeError as error:
            del extractor
            os._exit(0 if "fork" in str(error) else 2)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.torch
@pytest.mark.parametrize("options", [{}, {"layout": "bins-frames"}, {"power": 0, "n_mels": 0, "compress": "none"}])
def test_tensors(gpu, options):
    on_gpu, on_cpu = Extractor(device="cuda", **options), Extractor(**options)
    clips = noise((2, 3, 9000))
    for view in (lambda x: x, lambda x: x[1, 2], lambda x: x[:, ::2, 5:], lambda x: x[..., ::2], lambda x: x[:0]):
        assert_close(host(on_gpu(view(gpu(clips)), 22050)), on_cpu(view(clips), 22050))
    pcm = noise(5000, dtype="int16")
    assert_close(host(on_gpu(gpu(pcm))), on_cpu(pcm))
    assert_close(host(on_gpu(gpu(clips).double())), on_cpu(clips))

    expected = on_cpu(clips[0])
    out = gpu(np.zeros((3, *on_cpu.shape(12000))[::-1], expected.dtype)).permute(2, 1, 0)
    features = on_gpu(gpu(clips[0]), out=out)
    assert features.data_ptr() == out.data_ptr()
    assert_close(host(features), expected)


@pytest.mark.torch
@pytest.mark.parametrize("max_frames", [None, 30])
@pytest.mark.parametrize("options", [{}, {"channel": "all", "max_channels": 2, "out_fill": -5}])
def test_a_batch_of_tensors(gpu, max_frames, options):
    items = [
        (noise((2, 9000)), 16000),
        (noise(3000), 22050),
        (noise((2, 700), dtype="int16"), 44100),
        (noise((2, 500)), 1),
    ]
    theirs = Extractor(**options).batch(items, max_frames, "skip")
    ours = Extractor(device="cuda", **options).batch([(gpu(x), rate) for x, rate in items], max_frames, "skip")
    assert_close(host(ours.features), theirs.features)
    assert ours.status == theirs.status and list(ours.lengths) == list(theirs.lengths)


@pytest.mark.torch
def test_tensors_in_the_wrong_place(gpu):
    extractor, clip = Extractor(device="cuda"), noise(4000)
    with pytest.raises(ValueError, match="device="):
        Extractor()(gpu(clip))
    with pytest.raises(ValueError, match="out is on the host"):
        extractor(gpu(clip), out=np.zeros(extractor.shape(4000), np.float32))
    with pytest.raises(ValueError, match="overlaps"):
        extractor(memory := gpu(clip), out=memory[: 26 * 80].view(26, 80))
    with pytest.raises(ValueError, match="item 1"):
        extractor.batch([gpu(clip), clip])
    with pytest.raises(ValueError, match="gradient"):
        extractor(gpu(clip).requires_grad_())


@pytest.mark.torch
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("MelSpectrogram", {"pad": 9}),
        ("Spectrogram", {"power": None}),
        ("MFCC", {}),
        ("Resample", {"orig_freq": 44100}),
    ],
)
def test_modules_follow_their_input(gpu, name, arguments):
    import melstream.torch
    import torch

    module, clips = getattr(melstream.torch, name)(**arguments), torch.from_numpy(noise((2, 9000)))
    assert_close(host(module(gpu(clips))), module(clips).numpy())
    assert b"cuda" not in pickle.dumps(module)
    assert_close(host(pickle.loads(pickle.dumps(module))(gpu(clips))), module(clips).numpy())


@pytest.mark.torch
@pytest.mark.skipif(not REAL, reason="the stand-ins' streams are tested from C")
def test_work_follows_the_current_stream(gpu):
    import torch

    extractor, clips = Extractor(device="cuda"), noise((4, 160000))
    source = gpu(clips)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        features = host(extractor(source * 0.5))
    assert_close(features, melstream.Extractor()(clips * 0.5))
