"""Arguments in the forms that the extension takes."""

import operator
import sys
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

FLOAT32 = np.dtype(np.float32)
INT16 = np.dtype(np.int16)
MAX_INT32 = 2**31 - 1

# A last axis this short, after a longer one, is a count of channels (7th-order ambisonics has 64), not a clip.
_LIKELY_CHANNELS = 64


def whole(name: str, value: SupportsIndex | float, least: int = 0, most: int = sys.maxsize) -> int:
    """Checks an integer argument, which may be written as 16e3."""
    if type(value) is not int:
        if isinstance(value, float | np.floating):
            if not float(value).is_integer():
                raise ValueError(f"{name} is {value}, but must be a whole number")
            value = int(value)
        elif hasattr(value, "__index__"):
            value = operator.index(value)
        else:
            raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if not least <= value <= most:
        raise ValueError(
            f"{name} is {value}, but must be " + (f"at least {least}" if value < least else f"at most {most}")
        )
    return value


def as_rate(sample_rate: int | None, name: str = "sample_rate") -> int:
    """None becomes 0, which the library reads as "no change". The library checks the range."""
    return 0 if sample_rate is None else whole(name, sample_rate, 1, MAX_INT32)


def check_seed(seed: int, name: str = "seed") -> int:
    return whole(name, seed, 0, 2**64 - 1)


def as_seed(seed: int | None) -> int | None:
    return None if seed is None else check_seed(seed, "dither_seed")


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def without_gradient(tensor: Any, name: str) -> Any:
    if tensor.requires_grad:
        if sys.modules["torch"].is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which an Extractor does not compute: pass it detached, or use "
                "melstream.torch.Frontend"
            )
        return tensor.detach()
    return tensor


def tensor_view(tensor: Any, name: str) -> Array:
    """The memory of a CPU tensor, as an array."""
    tensor = without_gradient(tensor, name)
    if not tensor.is_cpu:
        advice = "; an Extractor with device='cuda' turns CUDA tensors into CUDA tensors" if tensor.is_cuda else ""
        raise ValueError(f"{name} is on {tensor.device}, but must be on the CPU{advice}")
    array: Array = tensor.numpy()
    return array


def as_array(value: ArrayLike, name: str) -> Array:
    if type(value) is np.ndarray:
        return value
    if is_tensor(value):
        tensor: Any = value
        # NumPy has no bfloat16.
        return tensor_view(tensor.float() if tensor.dtype is sys.modules["torch"].bfloat16 else tensor, name)
    return np.asarray(value)


def _as_unconverted(value: ArrayLike) -> Array:
    samples = as_array(value, "the input")
    if samples.ndim == 0:
        raise TypeError(f"samples must be an array, not {type(value).__name__}; a file goes to from_file or load")
    dtype = samples.dtype
    if dtype is not FLOAT32 and dtype.kind != "f" and (dtype.kind, dtype.itemsize) != ("i", 2):
        raise TypeError(f"samples are {dtype}, but must be int16, or floats whose full scale is 1")
    return samples


def as_pcm(value: ArrayLike) -> Array:
    """float32 or int16 with a contiguous last axis, copied only if it is not so already."""
    samples = _as_unconverted(value)
    dtype = samples.dtype
    if (dtype is FLOAT32 or dtype is INT16) and samples.strides[-1] == dtype.itemsize and samples.flags.aligned:
        return samples
    return np.require(samples, FLOAT32 if dtype.kind == "f" else INT16, ["C", "A"])


def as_floats(samples: Array) -> Array:
    """What as_pcm gives, as float32 with a full scale of 1."""
    return samples * np.float32(1 / 32768) if samples.dtype == INT16 else samples


def check_time_is_last(shape: tuple[int, ...]) -> None:
    if len(shape) > 1 and 0 < shape[-1] <= _LIKELY_CHANNELS and shape[-2] > shape[-1]:
        raise ValueError(
            f"an array of shape {shape} looks like (samples, channels), but time must be the last axis: "
            "transpose it to take each channel as a clip, or mix the channels down first"
        )


def as_samples(value: ArrayLike) -> Array:
    """As as_pcm, for arrays with time along the last axis."""
    samples = as_pcm(value)
    check_time_is_last(samples.shape)
    return samples


def sample_count(value: ArrayLike) -> int:
    """The length of as_samples(value), with its errors but without its copy."""
    shape: tuple[int, ...] = _as_unconverted(value).shape
    check_time_is_last(shape)
    return shape[-1]


def refuse_overlap(out: Array, samples: object) -> None:
    """Features are written while samples are still being read."""
    if is_tensor(samples):
        tensor: Any = samples
        if tensor.is_cpu and tensor.dtype is not sys.modules["torch"].bfloat16:
            samples = tensor.detach().numpy()
    if isinstance(samples, np.ndarray) and np.may_share_memory(out, samples) and np.shares_memory(out, samples):
        raise ValueError("out overlaps the samples, which writing the features would destroy")


def time_slice(array: Array, axis: int, start: int, stop: int | None) -> Array:
    """A slice along axis -1 or -2."""
    return array[..., start:stop] if axis == -1 else array[..., start:stop, :]


def power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def augmented_samples(augmented: Any) -> Array:
    """What `augment` returned, as float32 with a full scale of 1."""
    try:
        samples = as_samples(augmented)
    except (TypeError, ValueError) as error:
        what = "None" if augmented is None else f"something else ({error})"
        raise type(error)(f"augment must return the samples to use, but returned {what}") from None
    return as_floats(samples)
