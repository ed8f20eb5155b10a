"""A feature extractor for lhotse. Importing this module registers it, under the name "melstream".

cuts = cuts.compute_and_store_features(MelstreamExtractor("kaldi-fbank", n_mels=80), "features")
"""

from typing import Any

import numpy as np
import torch
from lhotse.features.base import FeatureExtractor, register_extractor
from lhotse.utils import compute_num_frames

from ._extractor import Extractor

__all__ = ["MelstreamConfig", "MelstreamExtractor"]


class MelstreamConfig:
    """The arguments of an Extractor. For to_yaml, give any tables as paths."""

    def __init__(self, preset: str = "logmel", **options: Any) -> None:
        self.preset = preset
        self.options = options

    def to_dict(self) -> dict[str, Any]:
        return {"preset": self.preset, **self.options}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "MelstreamConfig":
        return cls(**data)


class MelstreamExtractor(FeatureExtractor):  # type: ignore[misc]
    """Takes the arguments of Extractor, and gives (frames, bins) for audio at any rate.

    lhotse requires round(duration / frame_shift) frames. Where a preset gives more, the last are left off; where it
    gives fewer, its last frame is repeated.

    A preset that would cut audio off, such as `whisper-30s` on 45 s, raises ValueError. To store features, lhotse also
    requires a hop of whole samples at the cut's rate, so resample a cut of 22,050 Hz before you take a frame every 10
    ms.

    Import this module before you load such an extractor from YAML. It cannot mix stored features, which lhotse also
    does for `append` and for `pad` on the left. So mix, append and pad cuts before you extract.
    """

    name = "melstream"
    config_type = MelstreamConfig

    def __init__(self, preset: str | MelstreamConfig | None = None, **options: Any) -> None:
        base = preset if isinstance(preset, MelstreamConfig) else MelstreamConfig(preset or "logmel")
        self.config = MelstreamConfig.from_dict({**base.to_dict(), **options})
        arguments: dict[str, Any] = {**self.config.to_dict(), "layout": "frames-bins"}
        self._extractor = Extractor(**arguments)
        settings = self._extractor.settings
        if settings["power"] == 0 or settings["channel"] == "all":
            raise ValueError("lhotse takes one matrix of real numbers, so power 0 and channel 'all' cannot be used")
        stride = int(settings["stack_hop"] or settings["stack"])
        self._frame_shift = stride * self._extractor.hop_length / self._extractor.sample_rate

    @property
    def frame_shift(self) -> float:
        return self._frame_shift

    def feature_dim(self, sampling_rate: int) -> int:
        return self._extractor.bins

    def extract(self, samples: Any, sampling_rate: int) -> Any:
        """`samples` is (samples,) or (channels, samples). A tensor gives a tensor."""
        is_tensor = isinstance(samples, torch.Tensor)
        batch = self._extractor.batch([(samples.cpu() if is_tensor else samples, sampling_rate)])
        if batch.status[0].cut:
            raise ValueError(
                f"the preset {self.config.preset!r} with these options keeps only the start of a cut of "
                f"{samples.shape[-1] / sampling_rate:.2f} s, and lhotse needs frames for all of it: cut it into "
                "windows first, or choose settings without clip_samples and out_frames"
            )
        wanted = compute_num_frames(samples.shape[-1] / sampling_rate, self._frame_shift, sampling_rate)
        features = batch.features[0, :wanted]
        features = np.pad(features, ((0, wanted - len(features)), (0, 0)), "edge" if len(features) else "constant")
        return torch.from_numpy(features) if is_tensor else features


register_extractor(MelstreamExtractor)
