"""The library's option table as keywords."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import FLOAT32, Array, as_array

Value: TypeAlias = bool | int | float | str
Table: TypeAlias = ArrayLike | os.PathLike[str]
_Kind: TypeAlias = Literal["switch", "integer", "real", "choice"]
_Row = TypeVar("_Row")


class Option(NamedTuple):
    """One keyword of Extractor."""

    kind: _Kind
    help: str
    choices: tuple[str, ...]


def _rows(row_at: Callable[[int], _Row | None]) -> list[_Row]:
    rows: list[_Row] = []
    while (row := row_at(len(rows))) is not None:
        rows.append(row)
    return rows


_OPTIONS = {
    name: Option(cast(_Kind, kind), text, tuple(choices.split("|")) if choices else ())
    for name, kind, text, choices, _ in _rows(_native.option_at)
}


# How librosa, torchaudio and Kaldi spell values. These mean the same in all of them, so they are taken.
_PEERS_VALUES: dict[tuple[str, str | None], Value] = {
    ("f_max", None): 0,
    ("win_length", None): 0,
    ("power", None): 0,
    ("mel_norm", None): "none",
    ("pad_mode", "constant"): "zero",
    ("window", "hanning"): "hann",
    ("window", "boxcar"): "rectangular",
}

# And their names for options, which are translated in the message.
_PEERS_NAMES = {
    **dict.fromkeys(["sr", "sampling_rate", "sample_frequency"], "sample_rate"),
    **dict.fromkeys(["fmin", "low_freq"], "f_min"),
    **dict.fromkeys(["fmax", "high_freq"], "f_max"),
    **dict.fromkeys(["num_mel_bins", "feature_size"], "n_mels"),
    **dict.fromkeys(["window_fn", "window_type"], "window, or custom_window"),
    "center": "framing='center' for True, and framing='none' for False",
    "snip_edges": "framing='snip' for True, and framing='kaldi' for False",
    "htk": "mel_scale='htk' or mel_scale='slaney'",
    "norm": "mel_norm='slaney' or mel_norm='none'",
    "normalized": "stft_norm='window' or stft_norm='length'",
    "top_db": "dynamic_range",
    "amin": "log_floor",
    "res_type": "resampler",
    "mono": "channel='mean' or channel='all'",
    "frame_length": "win_length, in samples",
    "frame_shift": "hop_length, in samples",
    "num_ceps": "n_mfcc",
    "cepstral_lifter": "lifter",
    "use_energy": "energy",
    "remove_dc_offset": "remove_dc",
    "preemphasis_coefficient": "preemphasis",
}


def options() -> dict[str, Option]:
    """The settings that Extractor takes as keywords, by name."""
    return dict(_OPTIONS)


def presets() -> dict[str, str]:
    """Each preset's name, and whose numbers it gives."""
    return dict(_rows(_native.preset_at))


def words_of(name: str) -> list[str]:
    """The words that an option takes, in other libraries' spellings too."""
    return [*_OPTIONS[name].choices, *(word for option, word in _PEERS_VALUES if option == name and word)]


def _refuse_name(name: str) -> NoReturn:
    import difflib

    near = difflib.get_close_matches(name, _OPTIONS, 1)
    advice = f"did you mean {near[0]!r}?" if near else "melstream.options() lists them"
    if name in _PEERS_NAMES:
        advice = f"here that is {_PEERS_NAMES[name]}"
    raise TypeError(f"there is no option {name!r}; {advice}")


def _to_text(name: str, value: object) -> str:
    if name not in _OPTIONS:
        _refuse_name(name)
    if value is None or isinstance(value, str):
        value = _PEERS_VALUES.get((name, value and value.lower()), value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return str(int(value)) if _OPTIONS[name].kind != "real" and value.is_integer() else repr(float(value))
    advice = "; an array goes in custom_window" if name == "window" else ""
    if (name, value is None) == ("hop_length", True):
        advice = "; librosa's None is win_length // 4, and torchaudio's win_length // 2"
    raise TypeError(f"{name} must be a number, a bool or a string, not {type(value).__name__}{advice}")


def to_texts(values: Mapping[str, object]) -> dict[str, str]:
    return {name: _to_text(name, value) for name, value in values.items()}


def _from_text(option: Option, text: str) -> Value:
    if option.kind == "switch":
        return text == "true"
    if text in option.choices and not text.isdigit():
        return text
    return float(text) if option.kind == "real" else int(text)


def settings_of(plan: _native.Plan) -> dict[str, Value]:
    return {name: _from_text(option, plan.option(name)) for name, option in _OPTIONS.items()}


def as_table(name: str, table: Table | None) -> Array | None:
    """A private float32 copy of an array, or of a .npy file."""
    if table is None:
        return None
    if isinstance(table, str | os.PathLike):
        path = os.fsencode(table)
        values = np.empty(_native.read_table(path, None), FLOAT32)
        _native.read_table(path, values)
    else:
        values = as_array(table, name).astype(FLOAT32, order="C", casting="same_kind")
    return values


def load_arguments(path: str | os.PathLike[str], overrides: dict[str, Any]) -> dict[str, Any]:
    """The arguments of Extractor that a settings file stands for: its preset, and whatever differs from that."""
    if "preset" in overrides:
        raise TypeError("a settings file takes the place of the preset, so give only one of them")
    preset, texts, window, filterbank, stats = _native.load_settings(os.fsencode(path), overrides)
    base = _native.Plan(preset, {}, {}, "cpu", 0)
    arguments: dict[str, Any] = {"preset": preset}
    arguments |= {name: _from_text(_OPTIONS[name], text) for name, text in texts.items() if text != base.option(name)}
    shapes = {"custom_window": (-1,), "custom_filterbank": (int(texts["n_mels"]), -1), "stats": (2, -1)}
    for (name, shape), values in zip(shapes.items(), (window, filterbank, stats), strict=True):
        if values:
            arguments[name] = np.frombuffer(values, FLOAT32).reshape(shape)
    return arguments | overrides
