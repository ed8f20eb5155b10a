"""Tensors as input. The tests of the modules are in tests/dropins."""

import pytest
from melstream import Extractor
from sounds import assert_same, noise, run_python

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.torch


def test_inputs_that_cannot_be_served():
    module = Extractor()
    needy = torch.rand(4000, requires_grad=True)
    with pytest.raises(ValueError, match="gradient"):
        module(needy)
    with torch.no_grad():
        assert (module(needy) == module(needy.detach())).all()
    with pytest.raises(ValueError, match="meta"):
        module(torch.empty(4000, device="meta"))
    with pytest.raises(ValueError, match=r"looks like \(samples, channels\)"):
        module(torch.rand(4000, 2))


def test_tensors_in_and_out():
    extractor, samples = Extractor(), noise((2, 4000))
    tensor, out = torch.from_numpy(samples), torch.empty(2, 80, 26).transpose(1, 2)
    extractor(tensor, out=out)
    assert_same(out.numpy(), extractor(samples))
    assert_same(extractor(tensor.double()[:, ::2]), extractor(samples[:, ::2]))
    assert_same(extractor(tensor.bfloat16()), extractor(tensor.bfloat16().float()))
    assert_same(extractor.batch(list(tensor), 26, out=out.zero_()).features, extractor(samples))


def test_import_order_changes_no_byte():
    work = (
        "import hashlib; from sounds import noise\n"
        "features = [melstream.Extractor(p)(noise(50000), 44100).tobytes() for p in ('logmel', 'librosa', 'lhotse')]\n"
        "print(hashlib.sha256(b''.join(features)).hexdigest())"
    )
    starts = [
        "import sys, melstream; assert 'torch' not in sys.modules",
        "import torch; torch.fft.rfft(torch.ones(400)); import melstream",
        "import melstream, torch; torch.fft.rfft(torch.ones(400))",
    ]
    assert len({run_python("-c", f"{start}\n{work}") for start in starts}) == 1
