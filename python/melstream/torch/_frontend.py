"""Frontend: any Extractor as a module."""

from typing import Any

import torch
from torch import Tensor

from .._extractor import Extractor
from . import _ops
from ._modules import Engines, as_tensor, is_plain
from ._steps import Steps


class Frontend(torch.nn.Module):
    """Turns (..., samples) at the preset's rate into its features.

    Plain float32 runs on melstream's engine. Input that needs a gradient, is float64, lies on a device that the engine
    cannot serve, or is being traced goes through the same steps as torch operations, whose memory is torch's.

    It does not resample, so put a Resample in front of it for other rates. It computes on whichever device its input is
    on, and adds nothing to a checkpoint.

    Args:
        preset: a name from `melstream.presets()`, or an Extractor.
        options: arguments of Extractor that change it.
    """

    def __init__(self, preset: str | Extractor = "logmel", **options: Any) -> None:
        super().__init__()
        if "device" in options:
            raise TypeError("a Frontend takes no device: it follows its input")
        arguments = {"preset": preset} if isinstance(preset, str) else preset._arguments
        self.extractor = Extractor(**{**arguments, **options, "device": "cpu"})
        self.sample_rate = self.extractor.sample_rate
        self.steps = Steps(self.extractor)
        self._engines = Engines()
        self._gpu_cap = options.get("max_device_bytes", arguments.get("max_device_bytes"))

    def forward(self, waveform: Tensor, lengths: Tensor | None = None) -> Tensor:
        """`lengths`, of the shape of the leading axes, counts the samples of each clip in a padded batch.

        Each clip then gets the features that it would get alone, and `out_fill` after them.
        """
        counts = None if lengths is None else self._counts(waveform, lengths)
        if not _ops.is_scripting():
            served = self._served(waveform, counts)
            if served is not None:
                return served
        features = _ops.with_lead(self.steps(_ops.as_rows(waveform), counts), waveform, 1)
        return torch.view_as_complex(features) if self.steps.power == 0 else features

    @torch.jit.export
    def frames(self, lengths: Tensor) -> Tensor:
        """How many frames come of clips of these lengths, not counting filled ones."""
        return self.steps.frames(lengths)

    def _counts(self, waveform: Tensor, lengths: Tensor) -> Tensor:
        if not _ops.is_scripting():
            lengths = lengths if isinstance(lengths, Tensor) else torch.as_tensor(lengths)
        if lengths.is_floating_point() or lengths.shape != waveform.shape[:-1]:
            raise ValueError("lengths must be whole numbers of samples, one for each clip of (..., samples)")
        # Looking at lengths on a GPU would wait for all its work.
        can_look = lengths.device.type == "cpu" and not _ops.is_traced()
        if can_look and bool(((lengths < 0) | (lengths > waveform.shape[-1])).any()):
            raise ValueError(f"lengths must lie from 0 to the {waveform.shape[-1]} samples of a row")
        return lengths.to(waveform.device, torch.long).reshape(-1, 1).clamp(0, waveform.shape[-1])

    def _served(self, waveform: Tensor, counts: Tensor | None) -> Tensor | None:
        extractor = self._extractor_for(waveform) if is_plain(waveform) else None
        if extractor is None:
            return None
        if counts is None:
            return as_tensor(extractor(waveform))
        shape = len(counts), *extractor.shape(waveform.shape[-1])
        fill = self.steps.out_fill * (1 + 1j if self.steps.power == 0 else 1)
        features = waveform.new_full(shape, fill, dtype=getattr(torch, extractor._engine.dtype.name))
        for row, count, out in zip(waveform.unsqueeze(0).flatten(0, -2), counts.tolist(), features, strict=True):
            extractor(row[: count[0]], out=out)
        return _ops.with_lead(features, waveform, 1)

    def _extractor_for(self, waveform: Tensor) -> Extractor | None:
        if waveform.is_cpu:
            return self.extractor
        arguments = {**self.extractor._arguments, "device": waveform.device, "max_device_bytes": self._gpu_cap}
        return self._engines.get(waveform.device, None, lambda: Extractor(**arguments))

    def extra_repr(self) -> str:
        return repr(self.extractor)
