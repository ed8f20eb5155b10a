"""Windows by SciPy's names, in the periodic form that librosa asks it for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array
from ._checks import ParameterError

# Weights of cos 0, -cos θ, cos 2θ and so on.
_COSINE_SUMS = {
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "blackmanharris": (0.35875, 0.48829, 0.14128, 0.01168),
    "nuttall": (0.3635819, 0.4891775, 0.1365995, 0.0106411),
    "flattop": (0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
    "boxcar": (1.0,),
}
# The symmetric form of n weights, from their places x between -1 and 1.
_SHAPES: dict[str, Callable[..., Any]] = {
    "bartlett": lambda x, n: 1 - abs(x),
    "triang": lambda x, n: 1 - abs(x) * (n - 1) / (n + n % 2),
    "cosine": lambda x, n: np.cos(np.pi / 2 * x * (n - 1) / n),
    "kaiser": lambda x, n, beta: np.kaiser(n, beta),
    "gaussian": lambda x, n, deviation: np.exp(-0.5 * (x * (n - 1) / 2 / deviation) ** 2),
    "tukey": lambda x, n, alpha=0.5: np.sin(np.pi / 2 * np.minimum((1 - abs(x)) / min(alpha, 1), 1)) ** 2,
}
_ALIASES = {"han": "hann", "hamm": "hamming", "ham": "hamming", "triangle": "triang", "gauss": "gaussian"}
_ALIASES |= dict.fromkeys(["box", "ones", "rect", "rectangular"], "boxcar")


def _named(name: str, parameters: tuple[Any, ...], length: int) -> Array:
    places = np.linspace(-1, 1, length + 1)
    if name in _COSINE_SUMS and not parameters:
        weights: Array = np.polynomial.chebyshev.chebval(np.cos(np.pi * places), _COSINE_SUMS[name])
    elif name == "tukey" and parameters and parameters[0] <= 0:
        weights = np.ones(length + 1)
    else:
        weights = _SHAPES[name](places, length + 1, *parameters)
    return weights[:-1] if length > 1 else np.ones(1)


def get_window(window: Any, length: int) -> Array:
    """From a name, a tuple of a name and its parameter, Kaiser's beta, a function of the length, or the weights."""
    if callable(window):
        window = np.asarray(window(length))
    if isinstance(window, np.ndarray | list):
        if np.shape(window) != (length,):
            raise ParameterError(f"window has shape {np.shape(window)}, but win_length is {length}")
        return np.asarray(window, np.float64)
    described: tuple[Any, ...] = (
        window if isinstance(window, tuple) else (window,) if isinstance(window, str) else ("kaiser", window)
    )
    try:
        return _named(_ALIASES.get(described[0], described[0]), tuple(map(float, described[1:])), length)
    except (LookupError, TypeError, ValueError):
        names = ", ".join([*_COSINE_SUMS, *_SHAPES])
        raise ParameterError(f"melstream does not have window={window!r}: pass its weights, or name {names}") from None
