"""torchaudio's transforms from one spectrogram to another."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._arrays import Array, whole
from .._filters import mel_corners, triangles
from . import _ops
from ._modules import Released, Tables, remembered

PAD_MODES = "reflect", "constant", "replicate", "circular"


def check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, choices))}")


@remembered
def filterbank(bins: int, rate: int, f_min: float, f_max: float, n_mels: int, norm: str | None, scale: str) -> Array:
    check_choice("norm", norm, None, "slaney")
    check_choice("mel_scale", scale, "htk", "slaney")
    if not f_min < f_max:
        raise ValueError(f"f_min is {f_min}, but must be below f_max, which is {f_max}")
    corners = mel_corners(whole("n_mels", n_mels, 1), f_min, f_max, scale == "htk")
    return triangles(np.linspace(0, rate // 2, whole("n_stft", bins, 1)), corners, norm == "slaney").T


def _number(value: Any) -> Any:
    """A DataLoader hands on a rate as a tensor."""
    return value.item() if isinstance(value, Tensor) else value


def _set_filters(module: Tables, *design: Any) -> None:
    """Gives a module the attributes and the buffer of the arguments of filterbank."""
    names = "n_stft", "sample_rate", "f_min", "f_max", "n_mels", "norm", "mel_scale"
    table = filterbank(*design)
    vars(module).update(zip(names, design, strict=True), _original=table)
    module._buffers["fb"] = torch.from_numpy(table.copy())


def warn_of_empty_filters(table: Array) -> None:
    if not table.any(0).all():
        # Programs filter this warning by the way that it starts.
        message = "At least one mel filterbank has all zero values: lower n_mels, or raise n_stft"
        warnings.warn(message, stacklevel=3)


class MelScale(Released):
    """As torchaudio.transforms.MelScale: (..., n_stft, frames) to (..., n_mels, frames)."""

    fb: Tensor

    def __init__(
        self,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        n_stft: int = 201,
        norm: str | None = None,
        mel_scale: str = "htk",
    ) -> None:
        self._design(n_mels, sample_rate, f_min, f_max, n_stft, norm, mel_scale)
        warn_of_empty_filters(vars(self)["_original"])

    def _design(self, n_mels: int, rate: int, f_min: float, f_max: Any, bins: int, norm: Any, scale: str) -> None:
        super().__init__()
        rate, f_max = _number(rate), _number(f_max)
        f_max = float(rate // 2) if f_max is None else f_max
        _set_filters(self, bins, rate, f_min, f_max, n_mels, norm, scale)
        filters = {"f_min": f_min, "f_max": f_max, "n_mels": n_mels, "mel_norm": norm or "none", "mel_scale": scale}
        vars(self)["_options"] = (("sample_rate", rate), *filters.items())

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tables.__setstate__(self, state)  # type: ignore[no-untyped-call]

    def forward(self, specgram: Tensor) -> Tensor:
        if not specgram.is_floating_point():
            raise TypeError("a spectrogram must have real, floating point values here")
        return _ops.product(_ops.widened(specgram).transpose(-1, -2), self.fb).transpose(-1, -2).to(specgram.dtype)


class InverseMelScale(Tables):
    """As torchaudio.transforms.InverseMelScale: the least-squares spectrogram of (..., n_mels, frames), from 0 up."""

    fb: Tensor
    n_mels: int

    def __init__(
        self,
        n_stft: int,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        norm: str | None = None,
        mel_scale: str = "htk",
        driver: str = "gels",
    ) -> None:
        super().__init__()
        check_choice("driver", driver, "gels", "gelsy", "gelsd", "gelss")
        self.driver = driver
        sample_rate, f_max = _number(sample_rate), _number(f_max)
        _set_filters(self, n_stft, sample_rate, f_min, f_max or float(sample_rate // 2), n_mels, norm, mel_scale)
        warn_of_empty_filters(vars(self).pop("_original"))

    def forward(self, melspec: Tensor) -> Tensor:
        return self._solve(melspec)

    def _solve(self, melspec: Tensor) -> Tensor:
        """Apart from `forward` for a subclass to call, since TorchScript has no super()."""
        if melspec.shape[-2] != self.n_mels:
            raise ValueError(f"the input has {melspec.shape[-2]} mel bins, but n_mels is {self.n_mels}")
        bands = _ops.widened(melspec)
        filters = self.fb.to(bands).t()
        if _ops.is_traced():
            return (
                _ops.product(bands.transpose(-1, -2), _pseudo_inverse(filters).t())
                .transpose(-1, -2)
                .relu()
                .to(melspec.dtype)
            )
        # Every frame of every clip is a column of one problem.
        columns = bands.movedim(-2, 0)
        solution: Tensor = torch.linalg.lstsq(filters, columns.flatten(1), driver=self.driver)[0]
        return solution.relu().reshape([-1] + list(columns.shape[1:])).movedim(0, -2).to(melspec.dtype)


def _pseudo_inverse(matrix: Tensor) -> Tensor:
    """ONNX has no factorisations. There Schulz's iteration stands in, and is folded into a constant."""
    if not _ops.is_exported():
        inverse: Tensor = torch.linalg.pinv(matrix)
        return inverse
    wide = matrix.double()
    inverse = wide.t() / wide.square().sum()
    for _ in range(40):  # A round doubles the share of a weak direction, so these reach a condition number of 1e5.
        inverse = 2 * inverse - inverse @ (wide @ inverse)
    return inverse.to(matrix)


def amplitude_to_DB(
    x: Tensor, multiplier: float, amin: float, db_multiplier: float, top_db: float | None = None
) -> Tensor:
    """multiplier * (log10(max(x, amin)) - db_multiplier), at most `top_db` below the peak of the last three axes."""
    levels = _ops.widened(x).clamp(min=amin).log10() * multiplier
    if db_multiplier != 0:
        levels = levels - multiplier * db_multiplier
    if top_db is not None:
        peaks = levels.amax([-3, -2, -1] if x.dim() > 2 else [-2, -1], keepdim=True)
        levels = torch.maximum(levels, peaks - top_db)
    return levels.to(x.dtype) if x.is_floating_point() else levels


class AmplitudeToDB(torch.nn.Module):
    """As torchaudio.transforms.AmplitudeToDB. `top_db` counts from the maximum over the last three axes."""

    def __init__(self, stype: str = "power", top_db: float | None = None) -> None:
        super().__init__()
        if top_db is not None and top_db < 0:
            raise ValueError(f"top_db is {top_db}, but must be positive")
        self.stype = stype
        self.top_db = top_db
        self.multiplier = 10.0 if stype == "power" else 20.0
        self.amin = 1e-10
        self.ref_value = 1.0
        self.db_multiplier = 0.0

    def forward(self, x: Tensor) -> Tensor:
        top_db = None if self.top_db is None else float(self.top_db)
        return amplitude_to_DB(x, self.multiplier, self.amin, self.db_multiplier, top_db)


def compute_deltas(specgram: Tensor, win_length: int = 5, mode: str = "replicate") -> Tensor:
    """The slope of (..., frames) over `win_length` frames. `mode` says what lies past the ends."""
    if not _ops.is_scripting():
        check_choice("mode", mode, *PAD_MODES)
    if win_length < 3:
        raise ValueError(f"win_length is {win_length}, but must be at least 3")
    reach = (win_length - 1) // 2
    rows = _ops.extended(_ops.as_rows(specgram), reach, reach, mode)
    return _ops.slope(rows, reach).reshape(specgram.shape).to(specgram.dtype)


class ComputeDeltas(torch.nn.Module):
    """As torchaudio.transforms.ComputeDeltas: the slope of (..., frames) over `win_length` frames."""

    def __init__(self, win_length: int = 5, mode: str = "replicate") -> None:
        super().__init__()
        check_choice("mode", mode, *PAD_MODES)
        self.win_length = win_length
        self.mode = mode

    def forward(self, specgram: Tensor) -> Tensor:
        return compute_deltas(specgram, self.win_length, self.mode)
