"""CUDA tensors in and out. Work is queued on torch's current stream, and nothing here waits for it."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._arrays import as_rate, check_time_is_last, is_tensor, without_gradient
from ._batch import Batch, ItemStatus, make_batch
from ._decoder import Decoder
from ._engine import Engine, Shape
from ._request import ArrayClip, check_item_shape

Tensor: TypeAlias = Any  # torch is no requirement


def gpu_of(value: Any) -> int | None:
    """The number of the GPU that holds `value`, if it is a CUDA tensor."""
    return int(value.device.index) if is_tensor(value) and value.is_cuda else None


def device_name(device: object) -> str:
    """As the library reads it. torch knows best which GPU is current, since it sets that lazily."""
    name, torch = str(device), sys.modules.get("torch")
    if name == "cuda" and torch is not None and torch.cuda.is_initialized():
        return f"cuda:{torch.cuda.current_device()}"
    return name


def resampler(target_rate: int, device: object) -> Engine:
    """An engine for `resample` alone. With frames of one sample it has the least of buffers, and plans no FFT."""
    options = {"sample_rate": str(target_rate), "resampler": "sinc", "n_fft": "1", "hop_length": "1"}
    plan = _native.Plan("spectrogram", options, {}, device_name(device), 0)
    return Engine(plan, Decoder())


def _current_stream(tensor: Tensor) -> int:
    return int(sys.modules["torch"].cuda.current_stream(tensor.device).cuda_stream)


def _check_place(engine: Engine, name: str, value: Any) -> None:
    if gpu_of(value) != engine.gpu:
        place = value.device if is_tensor(value) else "the host"
        raise ValueError(f"{name} is on {place}, but must be a tensor on cuda:{engine.gpu}")


def _as_samples(engine: Engine, value: Any) -> Tensor:
    """float32 or int16. A converted copy may be freed at once, since torch reuses memory in stream order."""
    _check_place(engine, "the input", value)
    samples = without_gradient(value, "the input")
    if samples.ndim == 0 or not (samples.is_floating_point() or samples.dtype is sys.modules["torch"].int16):
        raise TypeError(f"samples are {samples.dtype} of shape {tuple(samples.shape)}, but must be int16 or floats")
    check_time_is_last(tuple(samples.shape))
    return samples.float() if samples.is_floating_point() else samples


def _features(engine: Engine, like: Tensor, lead: Shape, frames: int, out: Any) -> Tensor:
    """A new tensor, or the first frames of `out`."""
    dtype = getattr(sys.modules["torch"], engine.dtype.name)
    if out is None:
        return like.new_empty(engine.shape(lead, frames), dtype=dtype)
    _check_place(engine, "out", out)
    if out.dtype is not dtype:
        raise TypeError(f"out is {out.dtype}, but the features are {dtype}")
    engine.check_out_shape(tuple(out.shape), lead, frames)
    if out.numel() and any(stride == 0 and size > 1 for stride, size in zip(out.stride(), out.shape, strict=True)):
        raise ValueError("out must not be broadcast along any axis")
    return without_gradient(out, "out").narrow(engine.time_axis, 0, frames)


def _refuse_overlap(out: Tensor, samples: Tensor) -> None:
    def span(tensor: Tensor) -> range:
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
        return range(tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size())

    written, read = span(out), span(samples)
    if out.numel() and samples.numel() and (written.start in read or read.start in written):
        raise ValueError("out overlaps the samples, which writing the features would destroy")


def _addresses(tensor: Tensor, axes: int) -> list[int]:
    """Where each entry of the first axes starts, in C order."""
    starts = [tensor.data_ptr()]
    for size, stride in zip(tensor.shape[:axes], tensor.stride()[:axes], strict=True):
        step = stride * tensor.element_size() if tensor.numel() else 0
        starts = [start + i * step for start in starts for i in range(size)]
    return starts


def _room(engine: Engine, features: Tensor, has_channels: bool) -> tuple[int, int, int, int]:
    """One clip's capacity, then its frame, bin and channel strides in floats."""
    floats = engine.dtype.itemsize // 4
    strides = [max(stride, 1) * floats for stride in features.stride()]
    frame_axis, bin_axis = engine.time_axis, -3 - engine.time_axis
    return features.shape[frame_axis], strides[frame_axis], strides[bin_axis], strides[-3] if has_channels else 0


def _queue(
    engine: Engine, items: Sequence[tuple[int, ...]], like: Tensor, seed: int | None, cut: bool, resample_only: bool
) -> list[tuple[int, int, int]]:
    return engine.plan.transform_device(list(items), _current_stream(like), seed, cut, resample_only)


def _queue_clips(
    engine: Engine, samples: Tensor, rate: int, out: Tensor, room: tuple[int, int, int, int], seed: int | None
) -> int:
    """Returns the warning flags. An `out` with no axis of bins takes resampled samples."""
    samples = samples if samples.stride(-1) == 1 else samples.contiguous()
    axes = samples.ndim - 1
    clip = samples.shape[-1], not samples.is_floating_point(), rate, 0
    pairs = zip(_addresses(samples, axes), _addresses(out, axes), strict=True)
    items = [(source, *clip, target, *room) for source, target in pairs]
    outcomes = _queue(engine, items, samples, seed, False, out.ndim == samples.ndim)
    return outcomes[0][2] if outcomes else 0


def transform(engine: Engine, value: Any, rate: int, out: Any, seed: int | None) -> tuple[Tensor, int]:
    """The features of (..., samples), and the warning flags."""
    samples = _as_samples(engine, value)
    frames = engine.plan.frames(samples.shape[-1], rate)
    features = _features(engine, samples, tuple(samples.shape[:-1]), frames, out)
    if out is not None:
        _refuse_overlap(features, samples)
    return features, _queue_clips(engine, samples, rate, features, _room(engine, features, False), seed)


def resample(engine: Engine, value: Any, rate: int) -> Tensor:
    """(..., samples) at `rate`, brought to the engine's by its resampler."""
    samples = _as_samples(engine, value)
    resampler = _native.resampler_named(engine.plan.option("resampler"))
    length = _native.resampled_length(resampler, rate, engine.sample_rate, samples.shape[-1])
    out = samples.new_empty((*samples.shape[:-1], length), dtype=sys.modules["torch"].float32)
    _queue_clips(engine, samples, rate, out, (length, 0, 0, 0), None)
    return out


def tensors_among(items: Sequence[object]) -> list[ArrayClip]:
    """All the items if they are CUDA tensors, or else none."""
    on_gpu = [isinstance(item, ArrayClip) and gpu_of(item.samples) is not None for item in items]
    if any(on_gpu) and not all(on_gpu):
        raise ValueError(f"item {on_gpu.index(False)} of the batch is not a CUDA tensor, but others are")
    return [item for item in items if isinstance(item, ArrayClip)] if any(on_gpu) else []


def _interleaved(engine: Engine, clip: ArrayClip) -> tuple[Tensor, int, int]:
    """(samples, channels), the rate and the frames."""
    samples, rate = _as_samples(engine, clip.samples), as_rate(clip.sample_rate)
    channels = check_item_shape(tuple(samples.shape))
    if engine.channel_axis(channels) != engine.batch_channel_axis():
        (wanted,) = engine.batch_channel_axis()
        raise ValueError(f"its count of channels is {channels}, but must be {wanted} (for a batch, max_channels)")
    columns = samples[:, None] if samples.ndim == 1 else samples.T
    return columns.contiguous(), rate, engine.plan.frames(len(columns), rate)


def fill(engine: Engine, clips: Sequence[ArrayClip], width: int | None, skip: bool, out: Any) -> Batch:
    """Extractor.batch for CUDA tensors. All the clips go to the device in one call, and share its tiles."""
    status = [ItemStatus()] * len(clips)
    good = {}
    for index, clip in enumerate(clips):
        try:
            good[index] = _interleaved(engine, clip)
        except ValueError as error:
            if not skip:
                raise
            status[index] = ItemStatus(error=str(error))
    like, lead = clips[0][0], (len(clips), *engine.batch_channel_axis())
    frames = width or max((frames for _, _, frames in good.values()), default=0)
    features = _features(engine, like, lead, frames, out[: len(clips)] if is_tensor(out) else out)
    for index in good if out is not None else ():
        _refuse_overlap(features, clips[index][0])
    features.fill_(float(engine.plan.option("out_fill")))
    rows, room = _addresses(features, 1), _room(engine, features, len(lead) > 1)
    items = [
        (samples.data_ptr(), len(samples), not samples.is_floating_point(), rate, samples.shape[1], rows[index], *room)
        for index, (samples, rate, _) in good.items()
    ]
    lengths = np.zeros(len(clips), np.int64)
    outcomes = _queue(engine, items, like, None, width is not None, False)
    for index, (written, real, flags) in zip(good, outcomes, strict=True):
        lengths[index] = min(real, written)
        status[index] = ItemStatus(bool(flags & _native.WARN_CUT))
    return make_batch(engine, features, lengths, status)
