"""torchaudio's transforms from spectrograms back to samples."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from .._arrays import whole
from .._inverse import Inverter
from . import _ops
from ._modules import Engines, Tables, is_plain, needs_gradient
from ._spectra import check_choice
from ._transforms import NORMALIZATIONS, extractor_of, frame_options, set_frames


def _overlapped(frames: Tensor, hop: int) -> Tensor:
    """Adds up (clips, frames, size), each frame a hop after the one before. The sum ends in less than a hop of 0."""
    parts = (frames.shape[2] + hop - 1) // hop
    pieces = torch.split(pad(frames, [0, parts * hop - frames.shape[2]]), hop, 2)
    total = pad(pieces[0], [0, 0, 0, parts - 1])
    for part in range(1, parts):
        total = total + pad(pieces[part], [0, 0, part, parts - 1 - part])
    return total.flatten(1)


def istft(pairs: Tensor, window: Tensor, n_fft: int, hop: int, center: bool, length: int | None) -> Tensor:
    """As torch.istft, of (clips, frames, n_fft // 2 + 1, 2). That function is slower, and cannot be traced."""
    offset, start = (n_fft - window.shape[0]) // 2, n_fft // 2 if center else 0
    window = pad(window, [offset, n_fft - window.shape[0] - offset])
    if _ops.is_exported():  # ONNX's inverse FFT is not to be relied on.
        places = torch.arange(2 * (n_fft // 2 + 1), device=pairs.device)
        shares = ((places > 1) & (places < n_fft + n_fft % 2)).to(pairs) + 1  # All but two bins have a mirror image.
        frames = _ops.product(pairs.flatten(2), (_ops.dft_matrix(n_fft, pairs) * shares).t() * (window / n_fft))
    else:
        frames = torch.fft.irfft(torch.view_as_complex(pairs), n_fft) * window
    count = (frames.shape[1] - 1) * hop + n_fft - start  # samples that the frames reach
    size = count - start if length is None else length
    weights = _overlapped(window.square().expand(1, frames.shape[1], n_fft), hop)
    unweighted = weights <= 1e-11 * window.square().amax()
    if not (_ops.is_traced() or frames.is_meta) and bool(unweighted[:, start : start + min(count, size)].any()):
        raise RuntimeError("this window and hop_length cannot be inverted: window overlap add leaves samples at 0")
    samples = _overlapped(frames, hop) / weights.masked_fill(unweighted, 1)
    if _ops.is_traced() or size > count:
        return _ops.first(pad(samples[:, start:], [0, size]), size)
    return samples[:, start : start + size]


def as_pairs(spectrogram: Tensor, n_fft: int, onesided: bool) -> Tensor:
    """Complex (..., bins, frames) as real (clips, n_fft // 2 + 1, frames, 2)."""
    if not torch.is_complex(spectrogram):
        raise ValueError("the spectrogram must have a complex dtype, as Spectrogram(power=None) gives")
    expected = n_fft // 2 + 1 if onesided else n_fft
    pairs = torch.view_as_real(spectrogram if _ops.is_exported() else spectrogram.resolve_conj())
    if pairs.shape[-3] != expected:
        raise RuntimeError(f"the spectrogram has {pairs.shape[-3]} bins, but n_fft calls for {expected}")
    rows = _ops.widened(pairs).unsqueeze(0).flatten(0, -4)
    return rows if onesided else rows[:, : n_fft // 2 + 1]


def unpadded(samples: Tensor, spectrogram: Tensor, length: int | None, padding: int) -> Tensor:
    """Rows of samples with the spectrogram's leading axes. As in torchaudio, padding goes only if a length is given."""
    samples = samples.contiguous()
    return _ops.with_lead(samples if length is None else samples.narrow(1, padding, length), spectrogram, 2)


class InverseSpectrogram(Tables):
    """As torchaudio.transforms.InverseSpectrogram: complex (..., bins, frames) to (..., time)."""

    def __init__(
        self,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        normalized: bool | str = False,
        wkwargs: dict[str, Any] | None = None,
        center: bool = True,
        pad_mode: str = "reflect",
        onesided: bool = True,
    ) -> None:
        super().__init__()
        check_choice("normalized", normalized, *NORMALIZATIONS)
        set_frames(self, n_fft, win_length, hop_length, window_fn, wkwargs)
        vars(self).update(pad=pad, normalized=normalized, center=center, pad_mode=pad_mode, onesided=onesided)

    def forward(self, spectrogram: Tensor, length: int | None = None) -> Tensor:
        pairs = as_pairs(spectrogram, self.n_fft, self.onesided)
        samples = self._samples(pairs, None if length is None else length + 2 * self.pad)
        return unpadded(samples, spectrogram, length, self.pad)

    def _samples(self, pairs: Tensor, length: int | None) -> Tensor:
        if not _ops.is_scripting():
            served = self._served(torch.view_as_complex(pairs), length) if is_plain(pairs) else None
            if served is not None:
                return served
        window = _ops.scaled_window(self.window, pairs, self.win_length, self.n_fft, self.normalized)
        return istft(pairs.transpose(1, 2), window, self.n_fft, self.hop_length, self.center, length)

    def _served(self, bins: Tensor, length: int | None) -> Tensor | None:
        # Where frames leave an end of the clip without weight, the engine would give 0 in place of an error.
        if not (bins.is_cpu and self.center and self.hop_length <= self.win_length // 2) or bins.numel() == 0:
            return None
        if needs_gradient(self.window) or (length or 0) >= bins.shape[2] * self.hop_length:
            return None
        engines: Engines = self._engines
        options = frame_options(self, engines) | {"power": 0, "framing": "center"}
        inverter = engines.get(bins.device, options, lambda: Inverter(extractor_of(options, "cpu")._engine))
        return None if inverter is None else torch.from_numpy(inverter(bins.numpy(force=True), length))


def _check_momentum(momentum: float) -> None:
    if momentum < 0 or not momentum < 1:
        raise ValueError(f"momentum is {momentum}, but must be in the range [0, 1)")


def griffinlim(
    specgram: Tensor,
    window: Tensor,
    n_fft: int,
    hop_length: int,
    win_length: int,
    power: float,
    n_iter: int,
    momentum: float,
    length: int | None,
    rand_init: bool,
) -> Tensor:
    """The function behind GriffinLim: (..., n_fft // 2 + 1, frames) with no phase, to (..., time)."""
    _check_momentum(momentum)
    wanted = _ops.widened(specgram).reshape(-1, specgram.shape[-2], specgram.shape[-1])
    wanted = _ops.raised(wanted, 1 / power).unsqueeze(3)
    window = _ops.scaled_window(window, wanted, win_length, n_fft, False)
    # Complex numbers are pairs here, along the last axis.
    if rand_init:
        phases = torch.rand(list(wanted.shape[:3]) + [2], dtype=wanted.dtype, device=wanted.device)
    else:
        phases = pad(torch.ones_like(wanted), [0, 1])
    wanted = wanted.transpose(1, 2).contiguous()
    samples = istft(wanted * phases.transpose(1, 2), window, n_fft, hop_length, True, length)
    before = torch.zeros_like(wanted)
    for _ in range(n_iter):
        bins = _ops.stft(samples, window, n_fft, hop_length, "reflect", None)
        ahead = bins.sub(before, alpha=momentum / (1 + momentum))
        sizes = _ops.magnitudes(ahead, 1.0).unsqueeze(3)
        samples = istft(ahead * (wanted / sizes.masked_fill(sizes == 0, 1)), window, n_fft, hop_length, True, length)
        before = bins
    return _ops.with_lead(samples.contiguous(), specgram, 2)


class GriffinLim(Tables):
    """As torchaudio.transforms.GriffinLim: (..., n_fft // 2 + 1, frames) with no phase, to (..., time).

    This is the fast variant of Perraudin, Balazs and Søndergaard (2013). It always runs as torch operations.
    """

    def __init__(
        self,
        n_fft: int = 400,
        n_iter: int = 32,
        win_length: int | None = None,
        hop_length: int | None = None,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        power: float = 2.0,
        wkwargs: dict[str, Any] | None = None,
        momentum: float = 0.99,
        length: int | None = None,
        rand_init: bool = True,
    ) -> None:
        super().__init__()
        _check_momentum(momentum)
        set_frames(self, n_fft, win_length, hop_length, window_fn, wkwargs)
        vars(self).update(n_iter=whole("n_iter", n_iter), power=power, momentum=momentum)
        vars(self).update(length=length, rand_init=rand_init)

    def forward(self, specgram: Tensor) -> Tensor:
        return griffinlim(
            specgram,
            self.window,
            self.n_fft,
            self.hop_length,
            self.win_length,
            float(self.power),
            self.n_iter,
            float(self.momentum),
            self.length,
            self.rand_init,
        )
