"""Kaldi's fbank and MFCC features, with the arguments and defaults of torchaudio.compliance.kaldi.

As there, samples are taken as they are, so multiply them by 32768 for Kaldi's own numbers.

Their dither follows `torch.manual_seed`, but is not the noise that torchaudio draws. On melstream's engine they refuse
a NaN, and samples so large that they overflow.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._arrays import FLOAT32, Array, power_of_two
from .._extractor import Extractor
from .._filters import dct_matrix, lifter_weights, triangles
from . import _ops
from ._modules import Engines, as_tensor, is_plain, new_table, remembered

__all__ = ["BLACKMAN", "HAMMING", "HANNING", "POVEY", "RECTANGULAR", "WINDOWS", "fbank", "get_mel_banks", "mfcc"]

WINDOWS = HAMMING, HANNING, POVEY, RECTANGULAR, BLACKMAN = "hamming", "hanning", "povey", "rectangular", "blackman"


class _BadArgument(ValueError, AssertionError):
    """torchaudio asserts what it needs."""


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise _BadArgument(message)


@remembered
def _window(kind: str, length: int, blackman: float) -> Array:
    _require(kind in WINDOWS, f"window_type is {kind!r}, but must be one of {', '.join(WINDOWS)}")
    if kind != BLACKMAN:
        return Extractor(n_fft=length, window=kind.replace(HANNING, "hann"), periodic=False).window
    angles = np.linspace(0, 2 * np.pi, length)
    weights: Array = blackman - 0.5 * np.cos(angles) + (0.5 - blackman) * np.cos(2 * angles)
    return weights


def _corners(bands: int, rate: float, low: float, high: float, vtln: tuple[float, ...]) -> Array:
    """The filters' corners as log(1 + f / 700), of which mel is a multiple."""
    high += rate / 2 if high <= 0 else 0
    _require(bands > 3, f"num_mel_bins is {bands}, but must be more than 3")
    _require(0 <= low < high <= rate / 2, f"low_freq {low} and high_freq {high} must rise, from 0 to {rate / 2} Hz")
    corners = np.linspace(math.log1p(low / 700), math.log1p(high / 700), bands + 2)
    warp, lower, upper = vtln
    if warp != 1:
        # Frequencies between the two knees are divided by the warp, and straight lines join that to the fixed ends.
        upper += rate / 2 if upper < 0 else 0
        knees = lower * max(1, warp), upper * min(1, warp)
        _require(low < lower < upper < high, "vtln_low and vtln_high must rise, between low_freq and high_freq")
        warped = np.interp(700 * np.expm1(corners), [low, *knees, high], [low, knees[0] / warp, knees[1] / warp, high])
        corners = np.log1p(warped / 700)
    return corners


@remembered
def _filterbank(bands: int, size: int, rate: float, low: float, high: float, vtln: tuple[float, ...]) -> Array:
    """The filters' sides are straight in mel."""
    filters = triangles(np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700), _corners(bands, rate, low, high, vtln))
    filters[:, -1] = 0
    return filters


def get_mel_banks(
    num_bins: int,
    window_length_padded: int,
    sample_freq: float,
    low_freq: float,
    high_freq: float,
    vtln_low: float,
    vtln_high: float,
    vtln_warp_factor: float,
) -> tuple[Tensor, Tensor]:
    """Kaldi's filters as (num_bins, window_length_padded // 2), and their centres in Hz as (num_bins, 1)."""
    _require(window_length_padded % 2 == 0, f"window_length_padded is {window_length_padded}, but must be even")
    band = float(sample_freq), low_freq, high_freq, (vtln_warp_factor, vtln_low, vtln_high)
    filters = _filterbank(num_bins, window_length_padded, *band)[:, :-1]
    return new_table(filters), new_table(700 * np.expm1(_corners(num_bins, *band)[1:-1, None]))


@remembered
def _cepstrum(count: int, bands: int, lifter: float) -> Array:
    return (dct_matrix(count, bands) * lifter_weights(np.arange(count), lifter)).T


class _Design(NamedTuple):
    window: tuple[str, int, float]
    filterbank: tuple[int, int, float, float, float, tuple[float, float, float]]
    hop: int
    snip: bool
    dither: float
    remove_dc: bool
    preemphasis: float
    power: bool
    log: bool

    def extractor(self, device: object) -> Extractor:
        bands, size = self.filterbank[:2]
        tables: dict[str, Any] = {"custom_window": _window(*self.window)}
        tables["custom_filterbank"] = _filterbank(*self.filterbank)
        frames = {"n_fft": size, "win_length": self.window[1], "hop_length": self.hop, "n_mels": bands, **tables}
        steps = {"dither": abs(self.dither), "remove_dc": self.remove_dc, "preemphasis": self.preemphasis}
        framing, compress = "snip" if self.snip else "kaldi", "ln" if self.log else "none"
        options: dict[str, Any] = (
            frames | steps | {"framing": framing, "power": 2 if self.power else 1, "compress": compress}
        )
        return Extractor("kaldi-fbank", gain=1, device=device, **options)

    def frames(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """As _ops.conditioned gives them."""
        left, right, _ = _ops.margins("snip" if self.snip else "kaldi", self.window[1], self.window[1], self.hop)
        frames = _ops.framed(_ops.extended(rows, left, right, "symmetric"), self.window[1], self.hop)
        if self.dither != 0:
            frames = frames + self.dither * torch.randn(frames.shape, dtype=frames.dtype, device=frames.device)
        return _ops.conditioned(frames, self.remove_dc, self.preemphasis)


@functools.lru_cache(4)
def _engines(design: _Design) -> Engines:
    return Engines()


def _table(values: Array, like: Tensor) -> Tensor:
    return torch.from_numpy(np.array(values, FLOAT32)).to(like)


def _served(design: _Design, samples: Tensor) -> Tensor | None:
    extractor = _engines(design).get(samples.device, None, lambda: design.extractor(samples.device))
    if extractor is None:
        return None
    seed = int(torch.randint(2**62, (), device="cpu")) if design.dither else None
    return as_tensor(extractor(samples, dither_seed=seed))


def _analyse(
    waveform: Tensor, use_log_fbank: bool, use_power: bool, **given: Any
) -> tuple[Tensor, Tensor | None] | None:
    """The bands and the log energy as (frames, values); None for a clip under `min_duration`."""
    rate, channel = float(given["sample_frequency"]), max(given["channel"], 0)
    _require(waveform.ndim == 2, "the waveform must be (channels, time), even for one channel")
    _require(channel < len(waveform), f"there is no channel {channel} in (channels, time)")
    _require(rate > 0, "sample_frequency must be positive")
    length, hop = (int(rate * given[name] * 0.001) for name in ("frame_length", "frame_shift"))
    size = power_of_two(length) if given["round_to_power_of_two"] else length
    if not 2 <= length <= waveform.shape[1]:
        raise _BadArgument(f"choose a window size from 2 to the clip's length: frame_length is {length} samples")
    _require(hop > 0, "frame_shift must be at least a sample")
    _require(size % 2 == 0, "frame_length must be an even number of samples, unless round_to_power_of_two is set")
    _require(0 <= given["preemphasis_coefficient"] <= 1, "preemphasis_coefficient must be from 0 to 1")
    if waveform.shape[1] < given["min_duration"] * rate:
        return None
    vtln = given["vtln_warp"], given["vtln_low"], given["vtln_high"]
    design = _Design(
        (given["window_type"], length, given["blackman_coeff"]),
        (given["num_mel_bins"], size, rate, given["low_freq"], given["high_freq"], vtln),
        hop,
        given["snip_edges"],
        given["dither"],
        given["remove_dc_offset"],
        given["preemphasis_coefficient"],
        use_power,
        use_log_fbank,
    )
    rows = _ops.widened(waveform[channel : channel + 1])
    # The energy must see the noise that the bands see.
    bands = _served(design, rows[0]) if is_plain(rows) and not (design.dither and given["use_energy"]) else None
    if bands is not None and not given["use_energy"]:
        return bands, None
    (centred, frames), window = design.frames(rows), _table(_window(*design.window), rows)
    if bands is None:
        bins = _ops.spectra(frames, window, size, 0, 2 if use_power else 1)[0]
        bands = _ops.product(bins, _table(_filterbank(*design.filterbank), rows).t())
        bands = bands.clamp(min=2.0**-23).log() if use_log_fbank else bands
    if not given["use_energy"]:
        return bands, None
    energy = _ops.log_energy(centred if given["raw_energy"] else frames * window)[0]
    return bands, energy.clamp(min=math.log(given["energy_floor"])) if given["energy_floor"] else energy


def _joined(values: Tensor, first: Tensor | None, htk_compat: bool, subtract_mean: bool) -> Tensor:
    """HTK puts last what Kaldi puts first."""
    if first is not None:
        values = torch.cat([values, first] if htk_compat else [first, values], 1)
    return values - values.mean(0) if subtract_mean else values


def fbank(
    waveform: Tensor,
    blackman_coeff: float = 0.42,
    channel: int = -1,
    dither: float = 0.0,
    energy_floor: float = 1.0,
    frame_length: float = 25.0,
    frame_shift: float = 10.0,
    high_freq: float = 0.0,
    htk_compat: bool = False,
    low_freq: float = 20.0,
    min_duration: float = 0.0,
    num_mel_bins: int = 23,
    preemphasis_coefficient: float = 0.97,
    raw_energy: bool = True,
    remove_dc_offset: bool = True,
    round_to_power_of_two: bool = True,
    sample_frequency: float = 16000.0,
    snip_edges: bool = True,
    subtract_mean: bool = False,
    use_energy: bool = False,
    use_log_fbank: bool = True,
    use_power: bool = True,
    vtln_high: float = -500.0,
    vtln_low: float = 100.0,
    vtln_warp: float = 1.0,
    window_type: str = POVEY,
) -> Tensor:
    """As Kaldi's compute-fbank-feats: one channel of (channels, time) to (frames, num_mel_bins + use_energy)."""
    analysis = _analyse(**locals())
    return waveform.new_empty(0) if analysis is None else _joined(*analysis, htk_compat, subtract_mean)


def mfcc(
    waveform: Tensor,
    blackman_coeff: float = 0.42,
    cepstral_lifter: float = 22.0,
    channel: int = -1,
    dither: float = 0.0,
    energy_floor: float = 1.0,
    frame_length: float = 25.0,
    frame_shift: float = 10.0,
    high_freq: float = 0.0,
    htk_compat: bool = False,
    low_freq: float = 20.0,
    num_ceps: int = 13,
    min_duration: float = 0.0,
    num_mel_bins: int = 23,
    preemphasis_coefficient: float = 0.97,
    raw_energy: bool = True,
    remove_dc_offset: bool = True,
    round_to_power_of_two: bool = True,
    sample_frequency: float = 16000.0,
    snip_edges: bool = True,
    subtract_mean: bool = False,
    use_energy: bool = False,
    vtln_high: float = -500.0,
    vtln_low: float = 100.0,
    vtln_warp: float = 1.0,
    window_type: str = POVEY,
) -> Tensor:
    """As Kaldi's compute-mfcc-feats: one channel of (channels, time) to (frames, num_ceps)."""
    _require(0 < num_ceps <= num_mel_bins, f"num_ceps is {num_ceps}, but must be from 1 to num_mel_bins")
    analysis = _analyse(use_log_fbank=True, use_power=True, **locals())
    if analysis is None:
        return waveform.new_empty(0)
    bands, energy = analysis
    cepstra = _ops.product(bands, _table(_cepstrum(num_ceps, num_mel_bins, cepstral_lifter), bands))
    first = cepstra[:, :1] * (math.sqrt(2) if htk_compat else 1) if energy is None else energy
    return _joined(cepstra[:, 1:], first, htk_compat, subtract_mean)
