"""What the recipes share.

A recipe is a function whose parameters are the keys that a class of transformers reads, with that class's defaults. It
returns the arguments of an Extractor that gives what the class gives for one clip, or raises ValueError.
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _native
from .._arrays import FLOAT32, Array
from .._options import to_texts

Arguments: TypeAlias = dict[str, Any]

# For the classes that pad nothing, or only what they mask, when they are given one clip.
PADDING = "padding_side padding_value"


class Recipe(NamedTuple):
    arguments: Callable[..., Arguments]
    unused: str  # keys that the class works out anew as it loads, or that change none of one clip's features


def require(holds: object, setting: str) -> None:
    if not holds:
        raise ValueError(f"no option gives {setting}")


def require_zeros_last(padding_side: str, padding_value: float) -> None:
    require(padding_side == "right", f"padding_side={padding_side!r}")
    require(padding_value == 0, f"a waveform padded with padding_value={padding_value!r}")


def warn_if_lost(key: str, saved: object, loaded: object) -> None:
    """Some classes save a setting under a key that they do not read back, so the model may have had other features."""
    if saved is not None and saved != loaded:
        message = f"the file has {key}={saved}, but transformers loads it as {loaded}, and so does melstream"
        warnings.warn(message, stacklevel=6)


def plan_of(arguments: Arguments) -> _native.Plan:
    options = dict(arguments)
    preset = options.pop("preset")
    names = [name for name, value in options.items() if isinstance(value, np.ndarray)]
    tables = {name: np.ascontiguousarray(options.pop(name), FLOAT32) for name in names}
    return _native.Plan(preset, to_texts(options), tables, "cpu", 0)


def filters_of(arguments: Arguments) -> Array:
    filters = np.empty((arguments["n_mels"], arguments["n_fft"] // 2 + 1), FLOAT32)
    plan_of(arguments).filterbank(filters)
    return filters


def spectrum(rate: int, n_fft: int, hop: int, bands: int, f_max: float) -> Arguments:
    """For transformers' and torchaudio's filters, whose bins lie evenly from 0 to rate // 2, wherever f_max is."""
    require(f_max > 0, f"filters that end at {f_max} Hz")
    require(bands > 0 and hop > 0, f"{bands} bands every {hop} samples")
    arguments: Arguments = {"sample_rate": rate, "n_fft": n_fft, "hop_length": hop, "n_mels": bands, "f_max": f_max}
    return arguments | ({"bin_spacing": "linspace"} if n_fft % 2 or rate % 2 or f_max > rate / 2 else {})


def named_window(name: str) -> Arguments:
    """A periodic window of transformers' window_function."""
    window = {"boxcar": "rectangular", "hamming_window": "hamming", "hann_window": "hann"}.get(name, name)
    require(name == "boxcar" or window in ("hann", "hamming", "povey"), f"the window {name!r}")
    return {"window": window}


def standardised(bands: int, means: object, deviations: object) -> Arguments:
    """(v - means) / deviations, of which either may be None. CLVP's deviations are all negative."""
    if means is None and deviations is None:
        return {}
    stats = np.empty((2, bands))
    stats[0] = 0 if means is None else np.asarray(means, float).reshape(bands)
    stats[1] = 1 if deviations is None else np.asarray(deviations, float).reshape(bands)
    sign = float(np.sign(stats[1, 0]))
    stats[1] *= sign
    require((stats[1] > 0).all(), "a division by 0, or by values of both signs")
    return {"stats": stats, "out_scale": sign}
