"""torchaudio's Resample."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from .. import _cuda
from .._arrays import Array, whole
from .._audio import resample
from . import _ops
from ._modules import Engines, Released, is_plain, needs_gradient, remembered
from ._spectra import check_choice

_LOWEST_RATE = 1000
_OLD_NAMES = {"sinc_interpolation": "sinc_interp_hann", "kaiser_window": "sinc_interp_kaiser"}
_DEFAULT_BETA = 14.769656459379492
# torchaudio's kernel has about as many weights as the product of the two rates in lowest terms. From 44,101 Hz to
# 16 kHz that is 2.8 GB, nearly all of it zeros.
_LARGEST_KERNEL = 1 << 21


def _weights(distances: Tensor, cutoff: float, crossings: float, beta: float) -> Tensor:
    """The filter at distances in input samples. A negative beta stands for the Hann window."""
    place = (distances * (cutoff / crossings)).clamp(-1, 1)
    if beta < 0:
        window = (place * (math.pi / 2)).cos().square()
    else:
        window = torch.i0(beta * (1 - place.square()).sqrt()) / torch.i0(place.new_full([1], beta))
    return cutoff * torch.sinc(place * crossings) * window


def _exact_kernel(down: int, up: int, width: int, cutoff: float, crossings: float, beta: float) -> Tensor:
    """(up, 1, taps): a row for each output sample of a period, in float64."""
    taps, phases = (torch.arange(*span, dtype=torch.float64, device="cpu") for span in ((-width, width + down), (up,)))
    return _weights(taps - phases[:, None, None] * down / up, cutoff, crossings, beta)


@remembered
def _kernel(*design: Any) -> Array:
    return _exact_kernel(*design).numpy()


def _in_blocks(rows: Tensor, kernel: Tensor, down: int) -> Tensor:
    """The convolution as two matrix products, whose backward pass is quicker: (clips, blocks, samples of a block).

    A block is so many periods that its filters reach no further than into the next one.
    """
    overhang = kernel.shape[1] - down
    periods = (overhang + down - 1) // down
    size = periods * down
    shifted = pad(kernel, [0, size]).unsqueeze(1).expand(-1, periods, -1).flatten(1)
    # Rows that are `down` shorter start each copy of the kernel that much later than the one before.
    shifted = shifted[:, : periods * (size + overhang)].reshape(-1, periods, size + overhang)
    weights = shifted.permute(2, 1, 0).flatten(1)
    count = (rows.shape[1] + overhang + down + size - 1) // size
    blocks = pad(rows, [overhang // 2, count * size - rows.shape[1] - overhang // 2])
    blocks = blocks.reshape(rows.shape[0], count, size)
    ahead = _ops.product(blocks[..., :overhang], weights[size:])
    return _ops.product(blocks, weights[:size]) + ahead.roll(-1, 1)


class Resample(Released):
    """As torchaudio.transforms.Resample: (..., time) to (..., time).

    Rates whose `kernel` would have more than two million weights get none, and are resampled without it.
    """

    def __init__(
        self,
        orig_freq: int = 16000,
        new_freq: int = 16000,
        resampling_method: str = "sinc_interp_hann",
        lowpass_filter_width: int = 6,
        rolloff: float = 0.99,
        beta: float | None = None,
        *,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        method = _OLD_NAMES.get(resampling_method, resampling_method)
        check_choice("resampling_method", method, *_OLD_NAMES.values())
        for name, value in ("lowpass_filter_width", lowpass_filter_width), ("rolloff", rolloff):
            if not value > 0:
                raise ValueError(f"{name} is {value}, but must be positive")
        orig_freq, new_freq = whole("orig_freq", orig_freq, 1), whole("new_freq", new_freq, 1)
        gcd = math.gcd(orig_freq, new_freq)
        down, up = orig_freq // gcd, new_freq // gcd
        width = math.ceil(lowpass_filter_width * down / (min(down, up) * rolloff))
        shape = -1.0 if method == "sinc_interp_hann" else abs(float(_DEFAULT_BETA if beta is None else beta))
        lowpass = min(down, up) * rolloff / down, float(lowpass_filter_width), shape
        vars(self).update(orig_freq=orig_freq, new_freq=new_freq, gcd=gcd, resampling_method=resampling_method)
        vars(self).update(lowpass_filter_width=lowpass_filter_width, rolloff=rolloff, beta=beta, width=width)
        is_default = (method, lowpass_filter_width, rolloff) == ("sinc_interp_hann", 6, 0.99)
        vars(self).update(_lowpass=lowpass, _is_default=is_default, _original=None, _engines=Engines())
        if down == up:
            return
        if method != resampling_method:
            warnings.warn(f'"{resampling_method}" resampling method name is being deprecated', stacklevel=2)
        if up * (2 * width + down) <= _LARGEST_KERNEL:
            original = vars(self)["_original"] = _kernel(down, up, width, *lowpass)
            wide = dtype is torch.float64
            kernel = _exact_kernel(down, up, width, *lowpass) if wide else torch.from_numpy(original.copy())
            self._buffers["kernel"] = kernel if dtype is None else kernel.to(dtype)

    def forward(self, waveform: Tensor) -> Tensor:
        if self.orig_freq == self.new_freq:
            return waveform
        down, up = self.orig_freq // self.gcd, self.new_freq // self.gcd
        count = waveform.shape[-1]
        length = (count * up + down - 1) // down
        if not _ops.is_traced():
            # torchaudio rounds through float32, so its length can be short of the exact one, or for long clips past it.
            rounded = torch.tensor(up * count / down, dtype=torch.float32, device="cpu")
            length = min(math.ceil(float(rounded)), (count // down + 1) * up)
        if not _ops.is_scripting():
            served = self._served(waveform, down, up, length) if self._is_default and is_plain(waveform) else None
            if served is not None:
                return served.to(waveform.dtype) if waveform.is_floating_point() else served
        rows = _ops.as_rows(waveform)
        if hasattr(self, "kernel"):
            # Blocks gain nothing where a period is longer than the filter, and must not need a large table.
            if _ops.is_traced() or 2 * self.width <= down or self.kernel.numel() * self.width > down << 20:
                periods = _ops.product(self._padded(rows, down).unsqueeze(1), self.kernel, down).transpose(1, 2)
            else:
                periods = _in_blocks(rows, self.kernel.squeeze(1), down)
        else:
            periods = self._tap_by_tap(self._padded(rows, down), down, up)
        resampled = _ops.with_lead(_ops.first(periods.flatten(1), length), waveform, 1)
        return resampled.to(waveform.dtype) if waveform.is_floating_point() else resampled

    def _padded(self, rows: Tensor, down: int) -> Tensor:
        return pad(rows, [self.width, self.width + down])

    def _tap_by_tap(self, rows: Tensor, down: int, up: int) -> Tensor:
        """(clips, periods, up), in memory that follows the clips' length alone."""
        phases = torch.arange(up, device=rows.device) * down
        if _ops.is_exported():  # With a spare period, an exporter need not treat a single one as special.
            rows = pad(rows, [0, down])
        starts = torch.arange((rows.shape[1] - 2 * self.width) // down, device=rows.device) * down
        places = starts.unsqueeze(1) + phases // up
        fractions = phases.remainder(up).to(rows) / up
        cutoff, crossings, beta = self._lowpass
        total = rows.new_zeros([rows.shape[0], starts.shape[0], up])
        for tap in range(2 * self.width + 1):
            weights = _weights(tap - self.width - fractions, cutoff, crossings, beta)
            total = total.addcmul(rows[:, tap:][:, places], weights)
        return total

    def _served(self, waveform: Tensor, down: int, up: int, length: int) -> Tensor | None:
        kernel = getattr(self, "kernel", None)
        if kernel is not None and (
            self._original is None or needs_gradient(kernel) or self._engines.edits("kernel", kernel, self._original)
        ):
            return None
        # The filter depends on the ratio alone, and torchaudio's users give ratios such as 8 to 1 for rates.
        scale = -(-_LOWEST_RATE // min(down, up))
        source, target = down * scale, up * scale

        def make() -> Any:
            resample(np.empty(0, np.float32), source, target, "sinc")  # Refuses rates that are too far apart.
            return waveform.is_cpu or _cuda.resampler(target, waveform.device)

        if (engine := self._engines.get(waveform.device, (source, target), make)) is None:
            return None
        count = waveform.shape[-1]
        if length > -(-count * up // down):
            waveform = pad(waveform, (0, -(-length * down // up) - count))
        if waveform.is_cpu:
            resampled = torch.from_numpy(resample(waveform, source, target, "sinc"))
        else:
            resampled = _cuda.resample(engine, waveform, source)
        return resampled[..., :length].contiguous()

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        if prefix + "kernel" in state and self.orig_freq != self.new_freq and not hasattr(self, "kernel"):
            shape = self.new_freq // self.gcd, 1, 2 * self.width + self.orig_freq // self.gcd
            if state[prefix + "kernel"].shape == shape:  # It is in memory already.
                self._buffers["kernel"] = state[prefix + "kernel"]
        super()._load_from_state_dict(state, prefix, *rest)

    def _rebuild(self, state: dict[str, Any]) -> None:
        Resample.__init__(self, state["orig_freq"], state["new_freq"])

    def extra_repr(self) -> str:
        return f"orig_freq={self.orig_freq}, new_freq={self.new_freq}"
