"""torchaudio's Resample, and the function behind it."""

import functools
import math
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from .. import _audio, _cuda
from .._arrays import Array, whole
from . import _ops
from ._modules import Engines, Released, apart, as_tensor, is_plain, needs_gradient, remembered
from ._spectra import check_choice

_LOWEST_RATE = 1000
_OLD_NAMES = {"sinc_interpolation": "sinc_interp_hann", "kaiser_window": "sinc_interp_kaiser"}
_DEFAULT_FILTER = "sinc_interp_hann", 6, 0.99


def _checked(
    orig_freq: int, new_freq: int, method: str, crossings: float, rolloff: float, is_faithful: bool
) -> tuple[int, int, str]:
    """The rates as integers, and the method by its present name. torchaudio 2 takes both old names for Kaiser's."""
    check_choice("resampling_method", _OLD_NAMES.get(method, method), *_OLD_NAMES.values())
    for name, value in ("lowpass_filter_width", crossings), ("rolloff", rolloff):
        if not value > 0:
            raise ValueError(f"{name} is {value}, but must be positive")
    if method in _OLD_NAMES and orig_freq != new_freq:
        warnings.warn(f'"{method}" resampling method name is being deprecated', stacklevel=3)
    method = "sinc_interp_kaiser" if is_faithful and method in _OLD_NAMES else _OLD_NAMES.get(method, method)
    return whole("orig_freq", orig_freq, 1), whole("new_freq", new_freq, 1), method


def _design(
    down: int, up: int, method: str, crossings: float, rolloff: float, beta: float | None
) -> tuple[int, tuple[float, float, float]]:
    """How many input samples the filter reaches to each side, and the arguments of _weights."""
    width = math.ceil(crossings * down / (min(down, up) * rolloff))
    kaiser = 14.769656459379492 if beta is None else abs(float(beta))  # torchaudio's default
    return width, (min(down, up) * rolloff / down, crossings, -1.0 if method == "sinc_interp_hann" else kaiser)


def _has_kernel(down: int, up: int, width: int) -> bool:
    # torchaudio's kernel has about as many weights as the product of the two rates in lowest terms. From 44,101 Hz to
    # 16 kHz that is 2.8 GB, nearly all of it zeros.
    return up * (2 * width + down) <= 1 << 21


def _weights(distances: Tensor, cutoff: float, crossings: float, beta: float) -> Tensor:
    """The filter at distances in input samples. A negative beta stands for the Hann window."""
    place = (distances * (cutoff / crossings)).clamp(-1, 1)
    if beta < 0:
        window = (place * (math.pi / 2)).cos().square()
    else:
        window = torch.i0(beta * (1 - place.square()).sqrt()) / torch.i0(place.new_full([1], beta))
    return cutoff * torch.sinc(place * crossings) * window


def _exact_kernel(down: int, up: int, width: int, lowpass: tuple[float, float, float]) -> Tensor:
    """(up, 1, taps): a row for each output sample of a period, in float64."""
    taps = torch.arange(-width, width + down, dtype=torch.float64, device="cpu")
    phases = torch.arange(up, dtype=torch.float64, device="cpu")
    return _weights(taps - phases[:, None, None] * down / up, *lowpass)


@remembered
def _kernel(*design: Any) -> Array:
    return _exact_kernel(*design).numpy()


@functools.lru_cache(8)
def _kept_kernel(device: torch.device, is_wide: bool, *design: Any) -> Tensor:
    with torch.inference_mode(False):  # A later call may need a gradient.
        return _exact_kernel(*design).to(device, torch.float64 if is_wide else torch.float32)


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


def _tap_by_tap(rows: Tensor, down: int, up: int, width: int, lowpass: tuple[float, float, float]) -> Tensor:
    """(clips, periods, up) of padded rows, in memory that follows the clips' length alone."""
    phases = torch.arange(up, device=rows.device) * down
    if _ops.is_exported():  # With a spare period, an exporter need not treat a single one as special.
        rows = pad(rows, [0, down])
    starts = torch.arange((rows.shape[1] - 2 * width) // down, device=rows.device) * down
    places = starts.unsqueeze(1) + phases // up
    fractions = phases.remainder(up).to(rows) / up
    total = rows.new_zeros([rows.shape[0], starts.shape[0], up])
    for tap in range(2 * width + 1):
        total = total.addcmul(rows[:, tap:][:, places], _weights(tap - width - fractions, *lowpass))
    return total


def _length(count: int, down: int, up: int) -> int:
    if _ops.is_traced():
        return (count * up + down - 1) // down
    # torchaudio rounds through float32, so its length can be short of the exact one, or for long clips past it.
    rounded = torch.tensor(up * count / down, dtype=torch.float32, device="cpu")
    return min(math.ceil(float(rounded)), (count // down + 1) * up)


def _computed(
    waveform: Tensor, kernel: Tensor | None, down: int, up: int, width: int, lowpass: tuple[float, float, float]
) -> Tensor:
    """By torch's operations."""
    rows = _ops.as_rows(waveform)
    if kernel is None:
        periods = _tap_by_tap(pad(rows, [width, width + down]), down, up, width, lowpass)
    # Blocks gain nothing where a period is longer than the filter, and must not need a large table.
    elif _ops.is_traced() or 2 * width <= down or kernel.numel() * width > down << 20:
        periods = _ops.product(pad(rows, [width, width + down]).unsqueeze(1), kernel, down).transpose(1, 2)
    else:
        periods = _in_blocks(rows, kernel.squeeze(1), down)
    resampled = _ops.with_lead(_ops.first(periods.flatten(1), _length(waveform.shape[-1], down, up)), waveform, 1)
    return resampled.to(waveform.dtype) if waveform.is_floating_point() else resampled


def _served(engines: Engines, waveform: Tensor, down: int, up: int, is_faithful: bool) -> Tensor | None:
    """The engine's result with the default filter, if it can give one."""
    # The filter depends on the ratio alone, and torchaudio's users give ratios such as 8 to 1 for rates.
    scale = -(-_LOWEST_RATE // min(down, up))
    source, target = down * scale, up * scale

    def make() -> Any:
        _audio.resample(np.empty(0, np.float32), source, target, "sinc")  # Refuses rates that are too far apart.
        return waveform.is_cpu or _cuda.resampler(target, waveform.device)

    if (engine := engines.get(waveform.device, (source, target), make)) is None:
        return None
    clips, count = apart(waveform, is_faithful), waveform.shape[-1]
    if (length := _length(count, down, up)) > -(-count * up // down):
        clips = pad(clips, (0, -(-length * down // up) - count))
    try:
        made = _audio.resample(clips, source, target, "sinc") if clips.is_cpu else _cuda.resample(engine, clips, source)
    except ValueError:  # a sample that is not finite
        if is_faithful:
            return None
        raise
    resampled = as_tensor(made[..., 0, :length]).contiguous()
    return resampled.to(waveform.dtype) if waveform.is_floating_point() else resampled


@functools.lru_cache(4)
def _engines(down: int, up: int) -> Engines:
    return Engines()


def resample(
    waveform: Tensor,
    orig_freq: int,
    new_freq: int,
    lowpass_filter_width: int = 6,
    rolloff: float = 0.99,
    resampling_method: str = "sinc_interp_hann",
    beta: float | None = None,
) -> Tensor:
    """The function behind Resample: (..., time) to (..., time). The latest few filters are kept for later calls."""
    method = resampling_method
    if not _ops.is_scripting():
        orig_freq, new_freq, method = _checked(orig_freq, new_freq, method, lowpass_filter_width, rolloff, True)
    if orig_freq == new_freq:
        return waveform
    gcd = math.gcd(orig_freq, new_freq)
    down, up = orig_freq // gcd, new_freq // gcd
    width, lowpass = _design(down, up, method, float(lowpass_filter_width), rolloff, beta)
    if not _ops.is_scripting():
        if (method, lowpass_filter_width, rolloff) == _DEFAULT_FILTER and is_plain(waveform):
            served = _served(_engines(down, up), waveform, down, up, True)
            if served is not None:
                return served
        if _has_kernel(down, up, width) and not _ops.is_watched(waveform):  # A tracer's tensors must not be kept.
            kept = _kept_kernel(waveform.device, waveform.dtype is torch.float64, down, up, width, lowpass)
            return _computed(waveform, kept, down, up, width, lowpass)
    kernel = _exact_kernel(down, up, width, lowpass) if _has_kernel(down, up, width) else None
    return _computed(waveform, kernel, down, up, width, lowpass)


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
        orig_freq, new_freq, method = _checked(
            orig_freq, new_freq, resampling_method, lowpass_filter_width, rolloff, self._is_faithful
        )
        gcd = math.gcd(orig_freq, new_freq)
        down, up = orig_freq // gcd, new_freq // gcd
        width, lowpass = _design(down, up, method, float(lowpass_filter_width), rolloff, beta)
        vars(self).update(orig_freq=orig_freq, new_freq=new_freq, gcd=gcd, resampling_method=resampling_method)
        vars(self).update(lowpass_filter_width=lowpass_filter_width, rolloff=rolloff, beta=beta, width=width)
        is_default = (method, lowpass_filter_width, rolloff) == _DEFAULT_FILTER
        vars(self).update(_lowpass=lowpass, _is_default=is_default, _original=None, _engines=Engines())
        if down != up and _has_kernel(down, up, width):
            original = vars(self)["_original"] = _kernel(down, up, width, lowpass)
            wide = dtype is torch.float64
            kernel = _exact_kernel(down, up, width, lowpass) if wide else torch.from_numpy(original.copy())
            self._buffers["kernel"] = kernel if dtype is None else kernel.to(dtype)

    def forward(self, waveform: Tensor) -> Tensor:
        if self.orig_freq == self.new_freq:
            return waveform
        down, up = self.orig_freq // self.gcd, self.new_freq // self.gcd
        if not _ops.is_scripting():
            suits = is_plain(waveform) and self._has_default_filter()
            served = _served(self._engines, waveform, down, up, self._is_faithful) if suits else None
            if served is not None:
                return served
        if hasattr(self, "kernel"):
            return _computed(waveform, self.kernel, down, up, self.width, self._lowpass)
        return _computed(waveform, None, down, up, self.width, self._lowpass)

    def _has_default_filter(self) -> bool:
        kernel = getattr(self, "kernel", None)
        if kernel is None or not self._is_default:
            return bool(self._is_default)
        if self._original is None or needs_gradient(kernel):
            return False
        return self._engines.edits("kernel", kernel, self._original) is None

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
