"""A plan, and the shapes of its features."""

from typing import TypeAlias

import numpy as np

from . import _native
from ._arrays import FLOAT32, Array, is_tensor, tensor_view, time_slice
from ._decoder import Decoder

Shape: TypeAlias = tuple[int, ...]


class Engine:
    def __init__(self, plan: _native.Plan, decoder: Decoder) -> None:
        self.plan = plan
        self.decoder = decoder
        (
            self.sample_rate,
            self.bins,
            self.win_length,
            self.hop_length,
            self.empty_filters,
            is_complex,
            frames_last,
            self.all_channels,
            gpu,
        ) = plan.describe()
        self.gpu = None if gpu < 0 else gpu
        self.dtype = np.dtype(np.complex64) if is_complex else FLOAT32
        self.time_axis = -1 if frames_last else -2

    def shape(self, lead: Shape, frames: int) -> Shape:
        return (*lead, self.bins, frames) if self.time_axis == -1 else (*lead, frames, self.bins)

    def empty(self, lead: Shape, frames: int) -> Array:
        return np.empty(self.shape(lead, frames), self.dtype)

    def empty_clip(self, channels: int, frames: int) -> Array:
        return self.empty(self.channel_axis(channels), frames)

    def head(self, features: Array, frames: int) -> Array:
        """The first frames: `features` itself if that is all of them."""
        return features if features.shape[self.time_axis] == frames else time_slice(features, self.time_axis, 0, frames)

    def channel_axis(self, channels: int) -> Shape:
        return (channels,) if self.all_channels else ()

    def batch_channel_axis(self) -> Shape:
        return (int(self.plan.option("max_channels")),) if self.all_channels else ()

    def check_out(self, out: object, lead: Shape, frames: int) -> Array:
        """`out` as an array with room for at least `frames` frames."""
        array = tensor_view(out, "out") if type(out) is not np.ndarray and is_tensor(out) else out
        if not isinstance(array, np.ndarray):
            raise TypeError(f"out must be an array or a CPU tensor, not {type(out).__name__}")
        if array.dtype != self.dtype:
            raise TypeError(f"out is {array.dtype}, but the features are {self.dtype}")
        self.check_out_shape(array.shape, lead, frames)
        return array

    def check_out_shape(self, shape: Shape, lead: Shape, frames: int) -> None:
        room = shape[self.time_axis] if len(shape) >= 2 else -1
        if room < frames or shape != self.shape(lead, room):
            needed = self.shape(lead, frames) if frames else self._any_length(lead)
            raise ValueError(f"out has shape {shape}, but the features need {needed}")

    def _any_length(self, lead: Shape) -> str:
        return "(" + ", ".join("frames" if size < 0 else str(size) for size in self.shape(lead, -1)) + ")"
