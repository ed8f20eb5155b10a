"""An Extractor's steps as torch operations, in the order and by the formulas of docs/options.md.

Where a rule for lengths is written twice, it is once for each clip's own length, in a tensor, and once for the size of
the array, which an exporter must be able to follow.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from .._extractor import Extractor
from .._filters import dct_matrix, lifter_weights
from . import _ops
from ._modules import Tables

# Options that the window and the filterbank hold, or that concern only audio of another rate or with channels.
_SETTLED = """channel max_channels sample_rate resampler low_latency round_to_int16 window periodic n_mels f_min f_max
    mel_scale mel_triangles mel_norm bin_spacing mel_shape filter_rate win_length hop_length"""
# Options that become attributes of the same name.
_KEPT = """level level_eps level_raise_only gain extend_before extend_after extend_least clip_samples clip_fill n_fft
    pad_mode dither remove_dc preemphasis_start power magnitude_eps compress log_offset pcen_eps pcen_gain pcen_bias
    pcen_power dynamic_range subtract_max n_mfcc energy deltas normalize var_eps std_eps out_scale out_offset
    out_frames out_fill stack stack_left stack_end layout"""

_LOG_UNITS = {"log10": 1 / math.log(10), "db": 10 / math.log(10)}


def _random(seed: Tensor, index: Tensor) -> Tensor:
    """SplitMix64, as in kernels/shared/dither.h. The constants are signed, and so are the shifts until masked."""
    bits = seed + (index + 1) * -0x61C8864680B583EB
    bits = (bits ^ (bits >> 30) & 0x3FFFFFFFF) * -0x40A7B892E31B1A47
    bits = (bits ^ (bits >> 27) & 0x1FFFFFFFFF) * -0x6B2FB644ECCEEE15
    return bits ^ (bits >> 31) & 0x1FFFFFFFF


def _noise(seed: int, frames: Tensor) -> Tensor:
    """The engine's own dither, of deviation 1."""
    seeds = torch.full([1], seed, dtype=torch.long)
    keys = _random(_random(seeds, torch.zeros_like(seeds)), torch.arange(frames.shape[1]))
    bits = _random(keys.unsqueeze(1), torch.arange((frames.shape[2] + 1) // 2))
    radius = (-2 * ((((bits >> 40) & 0xFFFFFF) + 1) / 16777216).log()).sqrt()
    noise = torch.view_as_real(torch.polar(radius, (bits & 0xFFFFFF) * (2 * math.pi / 16777216)))
    return noise.flatten(1)[:, : frames.shape[2]].to(frames)


def _past(values: Tensor, ends: Tensor) -> Tensor:
    """Marks the places along the second axis that lie past each row's end."""
    return torch.arange(values.shape[1], device=values.device) >= ends


def _is_tiny(divisor: Tensor) -> Tensor:
    return divisor.abs() < 2.0**-126


class Steps(Tables):
    """(clips, samples) to features, complex ones as pairs. Between the steps, values are (clips, frames, bins)."""

    extend_least: int
    extend_multiple: int
    frames_multiple: int
    stack: int
    stack_hop: int
    stack_left: int
    out_scale: float
    out_offset: float

    def __init__(self, extractor: Extractor) -> None:
        super().__init__()
        left_over: dict[str, Any] = {n: value for n, value in extractor.settings.items() if n not in _SETTLED.split()}
        take = left_over.pop
        vars(self).update({name: take(name) for name in _KEPT.split()})
        window = extractor.window.astype(np.float64)
        self.win_length, self.hop_length = len(window), extractor.hop_length
        self.left, right, self.offset = _ops.margins(take("framing"), self.n_fft, self.win_length, self.hop_length)
        self.right = right - take("drop_last_frame") * self.hop_length
        self.level_target, self.extend_multiple = take("level_target") or 1.0, take("extend_multiple") or 1
        self.delta_width, self.ddof = take("delta_width") or 2, int(take("ddof"))
        self.frames_multiple, self.stack_hop = take("frames_multiple") or 1, take("stack_hop") or self.stack
        self.dither_seed = (take("dither_seed") + 2**63) % 2**64 - 2**63
        emphasis = take("preemphasis")
        self.frame_emphasis = emphasis if take("preemphasis_scope") == "frame" else 0.0
        self.signal_emphasis, self.dropped = emphasis - self.frame_emphasis, int(self.preemphasis_start == "drop")
        self.log_floor, self.log_unit = max(take("log_floor"), 2.0**-126), _LOG_UNITS.get(self.compress, 1.0)
        self.pcen_share = 2 / (1 + math.hypot(1, 2 * take("pcen_time") * extractor.sample_rate / self.hop_length))
        self.is_reshaped = (self.out_frames, self.frames_multiple, self.stack, self.stack_hop) != (0, 1, 1, 1)

        energy = {"none": 1, "window": np.square(window).sum(), "length": self.n_fft}[take("stft_norm")]
        tables = {"window": window / math.sqrt(energy if energy > 1e-30 else 1), "filterbank": None, "dct": None}
        weights = lifter_weights(np.arange(self.n_mfcc), take("lifter"))
        if (filterbank := extractor.filterbank) is not None:
            tables["filterbank"] = filterbank.T
            tables["dct"] = (dct_matrix(self.n_mfcc, len(filterbank)) * weights).T if self.n_mfcc else None
        for name, table in (tables | {"stats": extractor._arguments["stats"]}).items():
            tensor = None if table is None else torch.from_numpy(np.array(table, np.float32, order="C"))
            self.register_buffer(name, tensor, persistent=False)

        # The default preset leaves every later option where it changes nothing.
        defaults = Extractor().settings
        self.unknown = ", ".join(f"{name}={value}" for name, value in left_over.items() if value != defaults[name])

    def forward(self, rows: Tensor, counts: Tensor | None) -> Tensor:
        """`counts` is a column of the clips' lengths."""
        if self.unknown != "":
            raise ValueError("only melstream's engine can apply " + self.unknown + ", so pass plain float32 samples")
        if _ops.is_traced() and (self.dither != 0 or self.compress == "pcen"):
            raise ValueError(("dither" if self.dither != 0 else "compress=pcen") + " cannot be compiled or exported")
        rows, counts = self._signal(rows, counts)
        reach = rows.shape[1] + self.left + self.right - self.win_length + self.hop_length
        length = _ops.not_negative(reach) // self.hop_length
        if _ops.is_exported():
            is_short = True  # for all that an exporter knows
        else:
            length = length if rows.shape[1] > 0 else 0
            is_short = length == 0
        if is_short:  # Spare frames go through the steps, and are then dropped.
            counts = _ops.counts_of(rows).expand(rows.shape[0], 1) if counts is None else counts
            rows = pad(rows, [0, self.win_length + self.hop_length + abs(self.left) + abs(self.right)])
        rows = _ops.extended(rows, self.left, self.right, self.pad_mode, counts)
        lengths = None if counts is None else self._framed(counts)
        values = self._shaped(
            self._values(_ops.framed(rows, self.win_length, self.hop_length), lengths), lengths, length
        )
        if self.power == 0:
            values = torch.stack([values[..., 0::2], values[..., 1::2]], 3)
        return values.transpose(1, 2) if self.layout == "bins-frames" else values

    def frames(self, counts: Tensor) -> Tensor:
        """The final frames that come of each clip's own audio."""
        kept = self._extended(counts)
        kept = kept.clamp(max=self.clip_samples) if self.clip_samples > 0 else kept
        fills = self.clip_samples > 0 and self.clip_fill != "none"
        total = self._stacked(
            self._framed((torch.full_like(kept, self.clip_samples) if fills else kept) - self.dropped)
        )
        real = self._framed(kept - self.dropped).masked_fill(counts == 0, 0)
        real = real.clamp(max=self.out_frames) if self.out_frames > 0 else real
        return torch.minimum((real + self.stack_hop - 1) // self.stack_hop, total)

    def _extended(self, counts: Tensor) -> Tensor:
        beyond = (counts + (self.extend_before + self.extend_after - self.extend_least)).clamp(min=0)
        result: Tensor = (
            self.extend_least + (beyond + self.extend_multiple - 1) // self.extend_multiple * self.extend_multiple
        )
        return result

    def _framed(self, counts: Tensor) -> Tensor:
        reach = counts + (self.left + self.right - self.win_length + self.hop_length)
        result: Tensor = (reach.clamp(min=0) // self.hop_length).masked_fill(counts <= 0, 0)
        return result

    def _padded(self, lengths: Tensor) -> Tensor:
        lengths = torch.full_like(lengths, self.out_frames) if self.out_frames > 0 else lengths
        return (lengths + self.frames_multiple - 1) // self.frames_multiple * self.frames_multiple

    def _overhang(self) -> int:
        """Added to a count of frames, it makes a division by stack_hop give the stacked ones."""
        return self.stack_hop + (self.stack_left - self.stack if self.stack_end == "drop" else -1)

    def _stacked(self, lengths: Tensor) -> Tensor:
        return (self._padded(lengths) + self._overhang()).clamp(min=0) // self.stack_hop

    def _signal(self, rows: Tensor, counts: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The samples that reach framing, with zeros past their counts."""
        if self.level != "none":
            rows = self._levelled(rows, _ops.counts_of(rows) if counts is None else counts)
        if self.gain != 1:
            rows = rows * self.gain
        if counts is not None:
            rows = rows.masked_fill(_past(rows, counts), 0)
        most = self.extend_after + self.extend_least + self.extend_multiple - 1
        if self.extend_before + most > 0:
            beyond = _ops.not_negative(rows.shape[1] + self.extend_before + self.extend_after - self.extend_least)
            size = self.extend_least + _ops.rounded_up(beyond, self.extend_multiple)
            rows = _ops.first(pad(rows, [self.extend_before, most]), size)
            counts = None if counts is None else self._extended(counts)
        if self.clip_samples > 0 and self.clip_fill == "none":
            rows = _ops.first(rows, _ops.at_most(rows.shape[1], self.clip_samples))
            counts = None if counts is None else counts.clamp(max=self.clip_samples)
        elif self.clip_samples > 0:
            rows, counts = self._filled(rows, _ops.counts_of(rows) if counts is None else counts), None
        if self.signal_emphasis != 0 or self.dropped > 0:
            past = _ops.extended(rows, 1, -1, "reflect" if self.preemphasis_start == "reflect" else "zero", counts)
            rows = (rows - self.signal_emphasis * past)[:, self.dropped :]
            if counts is not None:
                counts = (counts - self.dropped).clamp(min=0)
                rows = rows.masked_fill(_past(rows, counts), 0)
        return rows, counts

    def _levelled(self, rows: Tensor, counts: Tensor) -> Tensor:
        if self.clip_samples > 0:
            counts = counts.clamp(max=max(self.clip_samples - self.extend_before, 0))
        spare = pad(rows, [0, 1])  # An empty clip, too, has a maximum then.
        unused, count = _past(spare, counts), counts.clamp(min=1).to(rows)
        used = spare.masked_fill(unused, 0)
        shift, others = torch.zeros_like(used[:, :1]), torch.where(unused, used[:, :1], used)
        if self.level == "standard":
            shift = used[:, :1] + (others - used[:, :1]).sum(1, keepdim=True) / count
            variance = (used - shift).masked_fill(unused, 0).square().sum(1, keepdim=True) / count
            divisor = _ops.raised(variance + self.level_eps, 0.5)
        elif self.level == "range":
            divisor = (others.amax(1, keepdim=True) - others.amin(1, keepdim=True) + self.level_eps) / 2
            shift = others.amin(1, keepdim=True) + divisor
        elif self.level == "rms":
            divisor = _ops.raised(used.square().sum(1, keepdim=True) / count, 0.5) + self.level_eps
        else:
            divisor = (others.abs() if self.level == "peak" else others).amax(1, keepdim=True) + self.level_eps
        factor = self.level_target / divisor.masked_fill(_is_tiny(divisor), self.level_target)
        return (used[:, :-1] - shift) * (factor.clamp(min=1) if self.level_raise_only else factor)

    def _filled(self, rows: Tensor, counts: Tensor) -> Tensor:
        kept = counts.clamp(max=self.clip_samples)
        places, period = torch.arange(self.clip_samples, device=rows.device), kept.clamp(min=1)
        end = kept * (torch.full_like(period, self.clip_samples) // period) if self.clip_fill == "repeat" else kept
        return _ops.picked(pad(rows, [0, 1]), places.remainder(period)).masked_fill(places >= end, 0)

    def _values(self, frames: Tensor, lengths: Tensor | None) -> Tensor:
        """From frames of samples to the values before `stats`. Past their lengths they mean nothing."""
        if self.dither != 0:
            frames = frames + self.dither * _noise(self.dither_seed, frames)
        centred, frames = _ops.conditioned(frames, self.remove_dc, self.frame_emphasis)
        if self.power == 0:
            return _ops.spectra(frames, self.window, self.n_fft, self.offset, None).flatten(2)
        eps = self.magnitude_eps if self.power == 1 else 0.0
        values = _ops.spectra(frames, self.window, self.n_fft, self.offset, float(self.power), eps)
        if self.filterbank is not None:
            values = _ops.product(values, self.filterbank)
        values = self._compressed(values)

        ends = _ops.counts_of(values) if lengths is None else lengths
        filling = _past(values, ends).unsqueeze(2)
        if self.dynamic_range > 0 or self.subtract_max:
            peak = (values if lengths is None else torch.where(filling, values[:, :1], values)).amax([1, 2], True)
            values = torch.maximum(values, peak - self.dynamic_range) if self.dynamic_range > 0 else values
            values = values - peak if self.subtract_max else values
        if self.dct is not None:
            values = _ops.product(values, self.dct)
        if self.energy:
            values = torch.cat([_ops.log_energy(centred), values[..., 1:]], 2)
        if self.deltas > 0:
            values = self._with_deltas(values, ends)
        return values if self.normalize == "none" else self._normalized(values, filling, ends.unsqueeze(2).to(values))

    def _compressed(self, values: Tensor) -> Tensor:
        if self.compress == "none":
            return values
        if self.compress == "pcen":
            gains = (self.pcen_eps + self._smoothed(values)).pow(-self.pcen_gain)
            return _ops.raised(values * gains + self.pcen_bias, self.pcen_power) - math.pow(
                self.pcen_bias, self.pcen_power
            )
        logs = (values + self.log_offset if self.log_offset != 0 else values).clamp(min=self.log_floor).log()
        return logs if self.log_unit == 1 else logs * self.log_unit

    def _smoothed(self, values: Tensor) -> Tensor:
        """PCEN's running mean. Each round doubles the number of frames that it has taken in."""
        levels = torch.cat([torch.ones_like(values[:, :1]), self.pcen_share * values], 1)
        reach, decay = 1, 1 - self.pcen_share
        while reach < levels.shape[1]:
            levels = levels + decay * pad(levels, [0, 0, reach, -reach])
            reach, decay = 2 * reach, decay * decay
        return levels[:, 1:]

    def _with_deltas(self, values: Tensor, lengths: Tensor) -> Tensor:
        places = torch.arange(-self.delta_width, values.shape[1] + self.delta_width, device=values.device)
        places = torch.minimum(places, lengths - 1).clamp(min=0)
        orders = [values]
        for _ in range(self.deltas):
            orders.append(_ops.slope(_ops.picked(orders[-1], places), self.delta_width))
        return torch.cat(orders, 2)

    def _normalized(self, values: Tensor, filling: Tensor, lengths: Tensor) -> Tensor:
        values = (values - values[:, :1]).masked_fill(filling, 0)  # which makes a constant bin exactly 0
        values = (values - values.sum(1, keepdim=True) / lengths.clamp(min=1)).masked_fill(filling, 0)
        if self.normalize == "mean":
            return values
        variance = values.square().sum(1, keepdim=True) / (lengths - self.ddof).clamp(min=1)
        deviation = _ops.raised(variance + self.var_eps, 0.5) + self.std_eps
        result: Tensor = values / deviation.masked_fill(_is_tiny(deviation), 1)
        return result

    def _scaled(self, values: Tensor) -> Tensor:
        """`values` has its bins last, and before them any stacked frames."""
        if self.stats is not None:
            stats = self.stats.to(values).reshape(2, -1, values.shape[-1])
            values = (values - stats[0]) * (1 / stats[1]).masked_fill(_is_tiny(stats[1]), 0)
        return values if self.out_scale == 1 and self.out_offset == 0 else values * self.out_scale + self.out_offset

    def _shaped(self, values: Tensor, lengths: Tensor | None, length: int) -> Tensor:
        """Scales, fills, cuts and stacks. `length` counts the frames of a whole row."""
        if lengths is None and not self.is_reshaped:
            return self._scaled(values)
        ends = (_ops.counts_of(values) if lengths is None else lengths).unsqueeze(2)
        length = _ops.rounded_up(self.out_frames if self.out_frames > 0 else length, self.frames_multiple)
        count = _ops.not_negative(length + self._overhang()) // self.stack_hop
        # With two spare frames until the last step, an exporter need not treat counts of 0 and 1 as special.
        finals = torch.arange(count + 2, device=values.device).unsqueeze(1)
        places = (finals * self.stack_hop - self.stack_left + torch.arange(self.stack, device=values.device)).clamp(
            min=0
        )
        if self.stack_end == "edge":
            places = torch.minimum(places, self._padded(ends) - 1)
        filling = places >= (ends.clamp(max=self.out_frames) if self.out_frames > 0 else ends)
        filling = filling | (finals >= self._stacked(ends))
        clips = torch.arange(values.shape[0], device=values.device)[:, None, None]
        values = self._scaled(values[clips, torch.minimum(places, ends - 1).clamp(min=0)])
        return _ops.first(values.masked_fill(filling.unsqueeze(3), self.out_fill).flatten(2), count)
