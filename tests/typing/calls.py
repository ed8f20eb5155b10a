"""Read by mypy, and never run. An `ignore` that is not needed is an error, so each one proves a refusal."""

from typing import Any

import melstream
from melstream import Extractor


def refused() -> None:
    Extractor("wisper", n_mel=80)  # type: ignore[call-arg]
    Extractor(sr=16000)  # type: ignore[call-arg]
    Extractor(n_mels=[80])  # type: ignore[arg-type]
    Extractor(hop_length=None)  # type: ignore[arg-type]
    preset: melstream.Preset = "wisper"  # type: ignore[assignment]
    options: melstream.Options = {"window": "han"}  # type: ignore[typeddict-item]
    options = {"n_mels": "80"}  # type: ignore[typeddict-item]
    options = {"n_mel": 80}  # type: ignore[typeddict-unknown-key]
    Extractor(preset, **options)


def accepted_since_0_1(preset: str, window: str, loose: dict[str, Any], other: Extractor) -> None:
    Extractor(preset, window=window)
    Extractor("whisper" + "-v3", **loose)
    Extractor(n_fft=0.025 * 16000, n_mels="80", periodic=1, gain=2, channel="all")
    Extractor(n_fft=other.settings["n_fft"], framing=other.settings["framing"])
    for name in melstream.presets():
        Extractor(name, on_damage="keep", device="cpu")


def accepted() -> None:
    options: melstream.Options = {"window": "hanning", "f_max": None, "channel": 1, "gain": 2, "periodic": False}
    Extractor("whisper", **options)
    Extractor(f_max=None, mel_norm=None, pad_mode="constant")
