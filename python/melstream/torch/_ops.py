"""The torch operations that every module here is made of. TorchScript, torch.compile and torch.export all read them.

Rows are clips. No Python branch may depend on a clip's length, except on one too short to export.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.jit import is_scripting as is_scripting  # type: ignore[attr-defined]
from torch.nn.functional import pad

# Before torch 2.7 there is only the export that keeps Python as it is, without dynamo, to tell from compiling.
_is_exporting = getattr(torch.compiler, "is_exporting", lambda: not torch.compiler.is_dynamo_compiling())
_IS_TORCH_2_3 = torch.__version__ < "2.4"
# That release cannot trace sym_max or sym_min of plain numbers.
_larger: Any = max if _IS_TORCH_2_3 else torch.sym_max
_smaller: Any = min if _IS_TORCH_2_3 else torch.sym_min


def is_traced() -> bool:
    """Whether the operations go into a graph, which may have to serve other lengths."""
    if is_scripting():
        return False
    else:
        return torch.compiler.is_compiling() or bool(torch._C._is_tracing())


def is_exported() -> bool:
    """Whether that graph is for use elsewhere, as in ONNX, where there is no second try for an unforeseen length."""
    if is_scripting():
        return False
    else:
        return is_traced() and (_is_exporting() or torch.onnx.is_in_onnx_export())


def is_watched(tensor: Tensor) -> bool:
    """Whether something other than backward autograd needs to see the operations: a tracer, vmap, or a tangent."""
    return (
        is_traced()
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack() > 0
        or forward_ad.unpack_dual(tensor).tangent is not None  # type: ignore[no-untyped-call]
    )


def widened(values: Tensor) -> Tensor:
    """float64 stays, and all else becomes float32."""
    return values if values.dtype == torch.float64 else values.float()


def as_rows(waveform: Tensor) -> Tensor:
    """(..., samples) as (clips, samples), with int16 brought to a full scale of 1."""
    if waveform.dim() == 0 or not (waveform.is_floating_point() or waveform.dtype == torch.int16):
        raise TypeError("samples must be an array of int16, or of floating point values whose full scale is 1")
    rows = waveform.unsqueeze(0).flatten(0, -2)
    return widened(rows) if rows.is_floating_point() else rows.float() / 32768


def for_submodules(waveform: Tensor) -> Tensor:
    """With more leading axes than one, an exporter would set conditions on the number of frames."""
    return as_rows(waveform) if is_exported() else waveform


def with_lead(rows: Tensor, original: Tensor, own_axes: int) -> Tensor:
    """Gives rows the leading axes of `original`, which are all but its last `own_axes`."""
    if original.dim() == own_axes + 1:
        return rows
    if original.dim() == own_axes:
        return rows[0]
    return torch.unflatten(rows, 0, original.shape[:-own_axes])


def _product(left: Tensor, right: Tensor, stride: int) -> Tensor:
    if stride > 0:
        return torch.conv1d(left, right, None, [stride])
    if is_exported() and left.dim() == 3:  # Folding the rows into the clips would set conditions on their number.
        return torch.bmm(left, right.expand(left.shape[0], -1, -1))
    return left @ right


def _is_autocast_on() -> bool:
    if _IS_TORCH_2_3:  # Its torch.compile cannot follow the call below.
        return torch.is_autocast_enabled() or torch.is_autocast_cpu_enabled()
    return torch._C._is_any_autocast_enabled()


def product(left: Tensor, right: Tensor, stride: int = 0) -> Tensor:
    """A matrix product, or with a stride a convolution, in the precision of `left` whatever autocast says."""
    right = right.to(left)
    if is_scripting():
        if (right.new_zeros([1, 1]) @ right.new_zeros([1, 1])).dtype != left.dtype:
            # A script can neither ask for autocast nor switch it off, but float64 is left alone.
            return _product(left.double(), right.double(), stride).to(left)
    elif _is_autocast_on() and not left.is_meta:
        with torch.autocast(left.device.type, enabled=False):
            return _product(left, right, stride)
    return _product(left, right, stride)


def not_negative(count: int) -> int:
    """max(count, 0), for a count that may be an exporter's stand-in for any number."""
    if is_scripting():
        return max(count, 0)
    else:
        return count.clamp(min=0) if isinstance(count, Tensor) else _larger(count, 0)  # type: ignore


def at_most(count: int, limit: int) -> int:
    if is_scripting():
        return min(count, limit)
    else:
        return count.clamp(max=limit) if isinstance(count, Tensor) else _smaller(count, limit)  # type: ignore


def rounded_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


def counts_of(rows: Tensor) -> Tensor:
    """The length of the second axis, as a column that stands for every row."""
    return torch.full([1, 1], rows.shape[1], dtype=torch.long, device=rows.device)


def picked(values: Tensor, places: Tensor) -> Tensor:
    """values[row, places[row]]. One row of places serves all."""
    if values.dim() == 3:
        return values.gather(1, places.unsqueeze(2).expand(values.shape[0], -1, values.shape[2]))
    return values.gather(1, places.expand(values.shape[0], -1))


def margins(framing: str, size: int, length: int, hop: int) -> tuple[int, int, int]:
    """How far frames reach past the clip's start and end, and where the window lies in the FFT's input."""
    if framing == "snip":
        return 0, 0, 0
    if framing == "kaldi":
        left = length // 2 - hop // 2
        return left, length - left - hop + hop // 2, 0
    padding = {"center": size // 2, "same": (size - hop) // 2, "none": 0}[framing]
    offset = (size - length) // 2
    return padding - offset, padding - (size - length - offset), offset


def _source_of(places: Tensor, counts: Tensor, mode: str) -> Tensor:
    """Where in a clip the samples past its ends come from. A short clip is folded again and again."""
    if mode == "replicate":
        return torch.minimum(places.clamp(min=0), counts - 1)
    if mode == "circular":
        return places.remainder(counts)
    repeats_ends = 1 if mode == "symmetric" else 0
    period = (2 * (counts - 1 + repeats_ends)).clamp(min=1)
    places = places.remainder(period)
    return torch.minimum(places, period - repeats_ends - places)


def extended(rows: Tensor, left: int, right: int, mode: str, counts: Tensor | None = None) -> Tensor:
    """Puts samples before and after each clip, or for negative numbers takes some away. Past `counts`, rows are 0."""
    before, after = max(left, 0), max(right, 0)
    if mode in ["zero", "constant"] or before + after == 0 or rows.shape[1] == 0:
        rows = pad(rows, [before, after])
    else:
        ends = counts_of(rows) if counts is None else counts.clamp(min=1)
        head = torch.arange(-before, 0, device=rows.device).expand(ends.shape[0], before)
        tail = ends + torch.arange(after, device=rows.device)
        rim = picked(rows, _source_of(torch.cat([head, tail], 1), ends, mode))
        if counts is None:
            rows = torch.cat([rim[:, :before], rows, rim[:, before:]], 1)
        else:
            rows = torch.cat([rim[:, :before], pad(rows, [0, after]).scatter(1, tail, rim[:, before:])], 1)
    if left < 0:
        rows = rows[:, -left:]
    return rows[:, :right] if right < 0 else rows


def framed(rows: Tensor, length: int, hop: int) -> Tensor:
    """(clips, frames, length)"""
    if not is_exported():
        return rows.unfold(1, length, hop)
    starts = torch.arange((rows.shape[1] - length) // hop + 1, device=rows.device) * hop
    return rows[:, starts.unsqueeze(1) + torch.arange(length, device=rows.device)]


def conditioned(frames: Tensor, remove_dc: bool, preemphasis: float) -> tuple[Tensor, Tensor]:
    """The frames without their mean, and those after pre-emphasis."""
    if remove_dc:
        frames = frames - frames.mean(-1, keepdim=True)
    if preemphasis == 0:
        return frames, frames
    return frames, frames - preemphasis * torch.cat([frames[..., :1], frames[..., :-1]], -1)


def log_energy(frames: Tensor) -> Tensor:
    return frames.square().sum(-1, keepdim=True).clamp(min=2.0**-23).log()


class _RealFft(torch.autograd.Function):
    """torch's own backward pass is a complex transform of the full size, which takes twice as long as this one."""

    @staticmethod
    def forward(context: Any, frames: Tensor) -> Any:
        context.size = frames.shape[-1]
        return torch.fft.rfft(frames)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        shares = torch.ones(gradient.shape[-1], dtype=gradient.dtype, device=gradient.device)
        shares[1 : (context.size + 1) // 2] = 0.5  # irfft counts these bins twice
        return torch.fft.irfft(gradient * shares, context.size, norm="forward")


def _complex_bins(frames: Tensor) -> Tensor:
    if frames.numel() == 0:  # which the FFT refuses
        nothing = frames[..., : frames.shape[-1] // 2 + 1]
        return torch.complex(nothing, nothing)
    if is_scripting():
        bins: Tensor = torch.fft.rfft(frames)
    else:
        bins = (_RealFft.apply if frames.requires_grad and not is_watched(frames) else torch.fft.rfft)(frames)
    return bins


def _has_fft(size: int) -> bool:
    """For exporters. onnxruntime's FFT is accurate only for powers of two, and the tracer cannot export any."""
    if is_scripting():
        return True
    else:
        return torch.compiler.is_compiling() and size & (size - 1) == 0


def dft_matrix(size: int, like: Tensor) -> Tensor:
    """(size, 2 * bins): the real and imaginary part of each bin in turn."""
    places = torch.arange(size, device=like.device)
    steps = (places.unsqueeze(1) * places[: size // 2 + 1] + size // 2) % size - size // 2
    angles = steps.to(like) * (-2 * math.pi / size)
    return torch.stack([angles.cos(), angles.sin()], 2).flatten(1)


def spectra(frames: Tensor, window: Tensor, n_fft: int, offset: int, power: float | None, eps: float = 0.0) -> Tensor:
    """The bins of (clips, frames, win_length), which starts `offset` samples into the FFT's input.

    They are (|bins|² + eps) ** (power / 2), or with no `power` pairs along a last axis, which exporters handle better
    than complex numbers.
    """
    frames = frames * window.to(frames)
    if frames.shape[2] != n_fft:
        frames = pad(frames, [offset, n_fft - offset - frames.shape[2]])
    if is_exported() and not _has_fft(n_fft):
        parts = product(frames, dft_matrix(n_fft, frames))
        pairs = torch.stack([parts[..., 0::2], parts[..., 1::2]], 3)
    else:
        pairs = torch.view_as_real(_complex_bins(frames))
    return pairs if power is None else magnitudes(pairs, power, eps)


def raised(values: Tensor, exponent: float) -> Tensor:
    """values ** exponent, with derivatives of 0 instead of infinity where a value is 0."""
    if exponent == 1:
        return values
    zero = values == 0
    return values.masked_fill(zero, 1.0).pow(exponent).masked_fill(zero, 0.0**exponent if exponent >= 0 else torch.inf)


def _rooted(squares: Tensor, power: float, eps: float) -> Tensor:
    return (squares + eps).pow(power / 2) if eps > 0 else raised(squares, power / 2)


def magnitudes(pairs: Tensor, power: float, eps: float = 0.0) -> Tensor:
    """(|bins|² + eps) ** (power / 2)"""
    if is_traced():  # Compilers know few complex operations.
        return _rooted(pairs.square().sum(-1), power, eps)
    bins = torch.view_as_complex(pairs)
    return bins.abs() if power == 1 and eps == 0 else _rooted(torch.real(bins * bins.conj()), power, eps)


def slope(padded: Tensor, reach: int) -> Tensor:
    """The least-squares slope along the second axis, which has `reach` more values at each end than the result."""
    length, scale = padded.shape[1] - 2 * reach, 3 / (reach * (reach + 1) * (2 * reach + 1))
    total = padded.narrow(1, reach + 1, length) - padded.narrow(1, reach - 1, length)
    for k in range(2, reach + 1):
        total = total.add(padded.narrow(1, reach + k, length) - padded.narrow(1, reach - k, length), alpha=k)
    return total * scale


def _norm_of(window: Tensor, n_fft: int, normalized: bool | str) -> Tensor:
    """What torchaudio's `normalized` divides bins by."""
    if isinstance(normalized, str):
        if normalized == "frame_length":
            return window.new_full([1], n_fft**0.5)
    elif not normalized:
        return window.new_ones([1])
    return window.square().sum().sqrt()


def scaled_window(window: Tensor, values: Tensor, win_length: int, n_fft: int, normalized: bool | str) -> Tensor:
    """A window with torchaudio's `normalized` in it, on the device of `values` and in the type they are widened to."""
    if window.shape[0] != win_length:
        raise ValueError(f"the window has {window.shape[0]} weights, but win_length is {win_length}")
    window = window.to(values.device, torch.float64 if values.dtype == torch.float64 else torch.float32)
    return window / _norm_of(window, n_fft, normalized)


def stft(rows: Tensor, window: Tensor, n_fft: int, hop: int, pad_mode: str, power: float | None) -> Tensor:
    """torch.stft's bins as (clips, frames, bins). Without a `pad_mode` the frames are not centred."""
    length = window.shape[0]
    left, right, offset = margins("none" if pad_mode == "" else "center", n_fft, length, hop)
    padded = extended(rows, left, right, pad_mode)
    if is_exported():  # With two spare frames, an exporter need not treat counts of 0 and 1 as special.
        bins = spectra(framed(pad(padded, [0, length + hop]), length, hop), window, n_fft, offset, power)
        return first(bins, not_negative(padded.shape[1] - length + hop) // hop)
    if rows.shape[1] == 0 or padded.shape[1] < length:
        return spectra(rows[:, :0, None].expand(-1, -1, length), window, n_fft, offset, power)
    return spectra(framed(padded, length, hop), window, n_fft, offset, power)


def first(rows: Tensor, count: int) -> Tensor:
    """rows[:, :count], of rows that are long enough. An exporter cannot prove that, which a slice would need."""
    if is_traced():
        return rows.index_select(1, torch.arange(count, device=rows.device))
    return rows[:, :count]
