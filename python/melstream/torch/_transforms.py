"""torchaudio's transforms from samples to spectrograms, with its arguments, defaults, attributes and shapes."""

import math
import warnings
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._arrays import FLOAT32, Array, whole
from .._extractor import Extractor
from .._filters import dct_matrix
from . import _ops
from ._modules import Engines, Released, Tables, apart, as_tensor, is_plain, is_stock, needs_gradient, remembered
from ._resample import Resample as Resample  # Pickles of 0.1.0 look for it here.
from ._spectra import PAD_MODES, AmplitudeToDB, MelScale, check_choice, warn_of_empty_filters

NORMALIZATIONS = {False: "none", True: "window", "window": "window", "frame_length": "length"}
_ENGINE_PAD_MODES = {"reflect": "reflect", "constant": "zero"}

# What 0.1.0 pickled.
_Stft = namedtuple("_Stft", "n_fft win_length hop_length pad window_fn power normalized wkwargs center pad_mode")

_dct = remembered(lambda n_mfcc, n_mels, orthonormal: dct_matrix(n_mfcc, n_mels, orthonormal).T)


@remembered
def _hann(length: int) -> Array:
    return torch.hann_window(length, dtype=torch.float32, device="cpu").numpy()


def set_frames(
    module: Tables, n_fft: int, win_length: int | None, hop_length: int | None, window_fn: Any, wkwargs: Any
) -> None:
    """Gives a module the attributes and the buffer that torchaudio's arguments for frames stand for."""
    n_fft = whole("n_fft", n_fft, 1)
    length = n_fft if win_length is None else whole("win_length", win_length, 1, n_fft)
    hop = whole("hop_length", length // 2 if hop_length is None else hop_length, 1)
    original = _hann(length) if window_fn is torch.hann_window and not wkwargs else None
    window = window_fn(length, **(wkwargs or {})) if original is None else torch.from_numpy(original.copy())
    vars(module).update(n_fft=n_fft, win_length=length, hop_length=hop, _original=original, _engines=Engines())
    module._buffers["window"] = window


def frame_options(module: Any, engines: Engines) -> dict[str, Any]:
    """The Extractor's options for a module's frames, as its attributes and its window are now."""
    centred = module.center and module.pad_mode in _ENGINE_PAD_MODES
    return {
        "n_fft": module.n_fft,
        "win_length": module.win_length,
        "hop_length": module.hop_length,
        "stft_norm": NORMALIZATIONS[module.normalized],
        "framing": "center" if centred else "none",
        "pad_mode": _ENGINE_PAD_MODES.get(module.pad_mode, "zero"),
        "custom_window": engines.edits("window", module.window, module._original),
    }


def extractor_of(options: dict[str, Any], device: object) -> Extractor:
    """Among `options`, tables are bytes."""
    tables = {name: np.frombuffer(value, FLOAT32) for name, value in options.items() if isinstance(value, bytes)}
    if "custom_filterbank" in tables:
        tables["custom_filterbank"] = tables["custom_filterbank"].reshape(options["n_fft"] // 2 + 1, -1).T
    return Extractor("spectrogram", **{**options, **tables}, device=device)


def served_spectrogram(engines: Engines, waveform: Tensor, stft: Any, later: dict[str, Any]) -> Tensor | None:
    """The engine's result, if it can give one.

    `stft` has the attributes of a Spectrogram, and `later` the options of the steps after the spectrogram.
    """
    if stft.power not in (None, 1, 2) or not stft.onesided or needs_gradient(stft.window):
        return None
    layout = "frames-bins" if stft._is_faithful else "bins-frames"
    options = {**frame_options(stft, engines), "power": stft.power or 0, "layout": layout, **later}
    extractor = engines.get(waveform.device, options, lambda: extractor_of(options, waveform.device))
    if extractor is None:
        return None
    if stft.pad > 0:
        waveform = torch.nn.functional.pad(waveform, (stft.pad, stft.pad))
    if stft.center and stft.pad_mode not in _ENGINE_PAD_MODES:
        rows = _ops.extended(_ops.as_rows(waveform), stft.n_fft // 2, stft.n_fft // 2, stft.pad_mode)
        waveform = _ops.with_lead(rows, waveform, 1)
    try:
        features = extractor(apart(waveform, stft._is_faithful))[..., 0, :, :]
    except ValueError:  # a sample that is not finite, or features that overflow
        if stft._is_faithful:
            return None
        raise
    return as_tensor(features.swapaxes(-1, -2) if stft._is_faithful else features)


def check_stft(normalized: bool | str, pad_mode: str, return_complex: bool | None) -> None:
    check_choice("normalized", normalized, *NORMALIZATIONS)
    check_choice("pad_mode", pad_mode, *PAD_MODES)
    if return_complex is not None:
        warnings.warn("`return_complex` argument is now deprecated: power=None gives complex bins", stacklevel=3)


def computed_spectrogram(
    waveform: Tensor, pad: int, window: Tensor, n_fft: int, hop: int, power: float | None, pad_mode: str, onesided: bool
) -> Tensor:
    """By torch's operations. Without a `pad_mode` the frames are not centred."""
    rows = _ops.as_rows(waveform)
    if pad > 0:
        rows = torch.nn.functional.pad(rows, [pad, pad])
    bins = _ops.stft(rows, window, n_fft, hop, pad_mode, power)
    if not onesided:
        mirrored = bins[:, :, 1 : (n_fft + 1) // 2].flip(2)
        if power is None:
            mirrored = torch.stack([mirrored[..., 0], -mirrored[..., 1]], 3)
        bins = torch.cat([bins, mirrored], 2)
    bins = _ops.with_lead(bins.transpose(1, 2), waveform, 1)
    return torch.view_as_complex(bins) if power is None else bins


def _released_frames(state: dict[str, Any]) -> dict[str, Any]:
    window = state["_extractor"]._arguments["custom_window"]
    arguments: dict[str, Any] = state["_stft"]._asdict()
    return arguments if window is None else arguments | {"window_fn": lambda _: torch.tensor(window)}


def _released_mel(state: dict[str, Any]) -> dict[str, Any]:
    settings = state["_extractor"].settings
    filters = {name: settings[name] for name in ("f_min", "f_max", "n_mels", "mel_scale")}
    return _released_frames(state) | filters | {"norm": None if settings["mel_norm"] == "none" else "slaney"}


class Spectrogram(Released):
    """As torchaudio.transforms.Spectrogram: (..., time) to (..., n_fft // 2 + 1, frames)."""

    window: Tensor
    n_fft: int
    win_length: int
    hop_length: int

    def __init__(
        self,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        power: float | None = 2.0,
        normalized: bool | str = False,
        wkwargs: dict[str, Any] | None = None,
        center: bool = True,
        pad_mode: str = "reflect",
        onesided: bool = True,
        return_complex: bool | None = None,
    ) -> None:
        super().__init__()
        check_stft(normalized, pad_mode, return_complex)
        set_frames(self, n_fft, win_length, hop_length, window_fn, wkwargs)
        vars(self).update(
            pad=pad, power=power, normalized=normalized, center=center, pad_mode=pad_mode, onesided=onesided
        )

    def forward(self, waveform: Tensor) -> Tensor:
        if not _ops.is_scripting():
            served = served_spectrogram(self._engines, waveform, self, {}) if is_plain(waveform) else None
            if served is not None:
                return served
        window = _ops.scaled_window(self.window, waveform, self.win_length, self.n_fft, self.normalized)
        power = None if self.power is None else float(self.power)
        mode = self.pad_mode if self.center else ""
        return computed_spectrogram(waveform, self.pad, window, self.n_fft, self.hop_length, power, mode, self.onesided)

    def _rebuild(self, state: dict[str, Any]) -> None:
        Spectrogram.__init__(self, **_released_frames(state))


class MelSpectrogram(Released):
    """As torchaudio.transforms.MelSpectrogram: (..., time) to (..., n_mels, frames)."""

    _Spectrogram = Spectrogram

    def __init__(
        self,
        sample_rate: int = 16000,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        f_min: float = 0.0,
        f_max: float | None = None,
        pad: int = 0,
        n_mels: int = 128,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        power: float = 2.0,
        normalized: bool | str = False,
        wkwargs: dict[str, Any] | None = None,
        center: bool = True,
        pad_mode: str = "reflect",
        onesided: bool | None = None,
        norm: str | None = None,
        mel_scale: str = "htk",
    ) -> None:
        super().__init__()
        if power is None:
            raise ValueError("power is None, but mel filters cannot take complex bins")
        if onesided is not None:
            warnings.warn("Argument 'onesided' has been deprecated: mel filters take one side", stacklevel=2)
        stft = self._Spectrogram(
            n_fft, win_length, hop_length, pad, window_fn, power, normalized, wkwargs, center, pad_mode
        )
        filters = MelScale.__new__(MelScale)  # Without its warning, which the default arguments would raise.
        filters._design(n_mels, sample_rate, f_min, f_max, stft.n_fft // 2 + 1, norm, mel_scale)
        if self._is_faithful:
            warn_of_empty_filters(vars(filters)["_original"])
        self._modules.update(spectrogram=stft, mel_scale=filters)
        shared = "n_fft", "win_length", "hop_length", "pad", "power", "normalized", "center", "pad_mode"
        vars(self).update({name: getattr(stft, name) for name in shared}, _engines=Engines())
        vars(self).update(sample_rate=sample_rate, n_mels=n_mels, f_min=f_min, f_max=f_max)

    def forward(self, waveform: Tensor) -> Tensor:
        if not _ops.is_scripting():
            served = self._served(self._engines, waveform, {}) if is_plain(waveform) else None
            if served is not None:
                return served
        bands: Tensor = self.mel_scale(self.spectrogram(_ops.for_submodules(waveform)))
        return _ops.with_lead(bands, waveform, 1) if _ops.is_exported() else bands

    def _served(self, engines: Engines, waveform: Tensor, later: dict[str, Any]) -> Tensor | None:
        stft, filters = self.spectrogram, self.mel_scale
        if not (is_stock(stft, self._Spectrogram) and is_stock(filters, MelScale)):
            return None
        table, original = filters.fb, vars(filters)["_original"]
        if needs_gradient(table) or table.shape != original.shape or len(original) != stft.n_fft // 2 + 1:
            return None
        options = dict(vars(filters)["_options"], custom_filterbank=engines.edits("fb", table, original))
        return served_spectrogram(engines, waveform, stft, options | later)

    def _rebuild(self, state: dict[str, Any]) -> None:
        MelSpectrogram.__init__(self, state["sample_rate"], **_released_mel(state))


class MFCC(Released):
    """As torchaudio.transforms.MFCC: (..., time) to (..., n_mfcc, frames).

    Each clip is clamped to 80 dB below its own peak. torchaudio clamps to the peak of all the clips along the last
    leading axis, so that there a clip's coefficients depend on its batch mates.
    """

    dct_mat: Tensor
    _MelSpectrogram = MelSpectrogram

    def __init__(
        self,
        sample_rate: int = 16000,
        n_mfcc: int = 40,
        dct_type: int = 2,
        norm: str | None = "ortho",
        log_mels: bool = False,
        melkwargs: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        check_choice("dct_type", dct_type, 2)
        check_choice("norm", norm, "ortho", None)
        self.top_db = 80.0
        self.amplitude_to_DB = AmplitudeToDB("power", self.top_db)
        self.MelSpectrogram = mel = self._MelSpectrogram(sample_rate, **(melkwargs or {}))
        original = _dct(whole("n_mfcc", n_mfcc, 1, mel.n_mels), mel.n_mels, norm == "ortho")
        self._buffers["dct_mat"] = torch.from_numpy(original.copy())
        shared = "n_fft", "win_length", "hop_length", "pad", "power", "normalized", "center", "pad_mode"
        vars(self).update({name: getattr(mel, name) for name in shared}, _original=original, _engines=Engines())
        vars(self).update(sample_rate=sample_rate, n_mfcc=n_mfcc, dct_type=dct_type, norm=norm, log_mels=log_mels)

    def forward(self, waveform: Tensor) -> Tensor:
        return self._clip_by_clip(waveform)

    def _clip_by_clip(self, waveform: Tensor) -> Tensor:
        if not _ops.is_scripting():
            served = self._served(waveform) if is_plain(waveform) else None
            if served is not None:
                return served
        # With a channel axis of its own, each clip is clamped by itself.
        bands = self.MelSpectrogram(_ops.for_submodules(waveform)).transpose(-1, -2).unsqueeze(-3)
        logs = (bands + 1e-6).log() if self.log_mels else self.amplitude_to_DB(bands)
        cepstra = _ops.product(logs.squeeze(-3), self.dct_mat).transpose(-1, -2)
        return _ops.with_lead(cepstra, waveform, 1) if _ops.is_exported() else cepstra

    def _served(self, waveform: Tensor) -> Tensor | None:
        mel, levels, (n_mels, n_mfcc) = self.MelSpectrogram, self.amplitude_to_DB, self._original.shape
        if not (is_stock(mel, self._MelSpectrogram) and is_stock(levels, AmplitudeToDB)):
            return None
        if needs_gradient(self.dct_mat) or (levels.multiplier, levels.db_multiplier) != (10, 0) or levels.top_db == 0:
            return None
        if self._engines.edits("dct", self.dct_mat, self._original) is not None:
            return None
        options: dict[str, Any] = {"compress": "db", "log_floor": levels.amin, "dynamic_range": levels.top_db or 0}
        if self.log_mels:
            options = {"compress": "ln", "log_offset": 1e-6, "log_floor": 0}
        coefficients = mel._served(self._engines, waveform, options | {"n_mfcc": n_mfcc})
        if coefficients is not None and self.norm is None:
            coefficients[..., :1, :] *= 2 * math.sqrt(n_mels)
            coefficients[..., 1:, :] *= math.sqrt(2 * n_mels)
        return coefficients

    def _rebuild(self, state: dict[str, Any]) -> None:
        MFCC.__init__(self, state["sample_rate"], state["n_mfcc"], 2, "ortho", state["log_mels"], _released_mel(state))
