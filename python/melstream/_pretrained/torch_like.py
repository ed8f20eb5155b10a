"""Recipes for the classes whose frames are those of torch.stft: NeMo's, CLAP's and those of speech synthesis."""

import math

import numpy as np

from .._arrays import Array, power_of_two
from .recipes import (
    PADDING,
    Arguments,
    Recipe,
    filters_of,
    named_window,
    require,
    require_zeros_last,
    spectrum,
    standardised,
)


def parakeet(
    feature_size: int = 80,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    n_fft: int = 512,
    win_length: int = 400,
    preemphasis: float | None = 0.97,
) -> Arguments:
    return {
        "preset": "parakeet-128" if feature_size == 128 else "parakeet",
        **spectrum(sampling_rate, n_fft, hop_length, feature_size, sampling_rate / 2),
        "win_length": win_length,
        "preemphasis": preemphasis or 0,
    }


def cohere(
    feature_size: int = 128,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    n_fft: int = 512,
    win_length: int = 400,
    preemphasis: float | None = 0.97,
    dither: float = 1e-5,
) -> Arguments:
    advice = "melstream.transformers.wrap keeps that noise, and the preset parakeet-128 leaves it out"
    require(dither <= 0, f"its dither, which is torch's noise seeded with the clip's length; {advice}")
    return parakeet(feature_size, sampling_rate, hop_length, n_fft, win_length, preemphasis)


def _rounded(table: Array, dtype: str) -> Array:
    if dtype == "float16":
        return table.astype(np.float16)
    require(dtype == "bfloat16", f"mel_filters_dtype={dtype!r}")
    fraction, exponent = np.frexp(table)
    rounded: Array = np.ldexp(np.rint(fraction * 256) / 256, exponent)  # to 8 bits
    return rounded


def nemotron(
    feature_size: int = 80,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    n_fft: int = 512,
    win_length: int = 400,
    preemphasis: float | None = 0.97,
    mel_filters_dtype: str = "float32",
) -> Arguments:
    arguments = parakeet(feature_size, sampling_rate, hop_length, n_fft, win_length, preemphasis) | {
        "preset": "nemotron"
    }
    if mel_filters_dtype != "float32":
        tables = {"custom_window": np.hanning(win_length), "custom_filterbank": filters_of(arguments)}
        arguments |= {name: _rounded(table, mel_filters_dtype) for name, table in tables.items()}
    return arguments


def clap(
    feature_size: int = 64,
    sampling_rate: int = 48000,
    hop_length: int = 480,
    max_length_s: int = 10,
    fft_window_size: int = 1024,
    frequency_min: float = 0,
    frequency_max: float = 14000,
    truncation: str = "fusion",
    padding: str = "repeatpad",
) -> Arguments:
    """A fused clip that fits is four channels of the same features."""
    require(truncation in ("fusion", "rand_trunc"), f"truncation={truncation!r}")
    require(padding != "repeat", "padding='repeat', which ends on a part of the clip")
    require(max_length_s > 0, f"max_length_s={max_length_s}")
    return {
        "preset": "clap",
        **spectrum(sampling_rate, fft_window_size, hop_length, feature_size, frequency_max),
        **({"mel_scale": "htk", "mel_norm": "none"} if truncation == "fusion" else {}),
        "f_min": frequency_min,
        "clip_samples": max_length_s * sampling_rate,
        "clip_fill": "repeat" if padding == "repeatpad" else "zero",
    }


def inkling(
    feature_size: int = 80,
    sampling_rate: int = 16000,
    audio_token_duration_s: float = 0.05,
    window_size_multiplier: float = 2,
    n_fft: int | None = None,
) -> Arguments:
    hop = round(audio_token_duration_s * sampling_rate)
    window = round(audio_token_duration_s * window_size_multiplier * sampling_rate)
    n_fft = n_fft or window
    before = max(n_fft - hop, 0)
    return {
        "preset": "logmel",
        **spectrum(sampling_rate, n_fft, hop, feature_size, sampling_rate / 2),
        **{"extend_before": before, "extend_least": before, "extend_multiple": hop},
        **{"win_length": window, "framing": "none", "power": 1, "magnitude_eps": 1e-10, "compress": "log10"},
    }


def speecht5(
    sampling_rate: int = 16000,
    num_mel_bins: int = 80,
    hop_length: int = 16,
    win_length: int = 64,
    win_function: str = "hann_window",
    fmin: float = 80,
    fmax: float = 7600,
    mel_floor: float = 1e-10,
) -> Arguments:
    """The spectrogram of `audio_target`. Both lengths are in milliseconds."""
    window, hop = (ms * sampling_rate // 1000 for ms in (win_length, hop_length))
    require(window % 2 == 0, f"its frames for an odd window, here of {window} samples")
    filters = spectrum(sampling_rate, power_of_two(window), hop, num_mel_bins, fmax) | {"f_min": fmin}
    return {"preset": "speecht5", **filters, **named_window(win_function), "win_length": window, "log_floor": mel_floor}


def univnet(
    sampling_rate: int = 24000,
    num_mel_bins: int = 100,
    hop_length: int = 256,
    win_length: int = 1024,
    win_function: str = "hann_window",
    filter_length: int | None = 1024,
    max_length_s: int = 10,
    fmin: float = 0,
    fmax: float | None = None,
    mel_floor: float = 1e-9,
    center: bool = False,
    compression_factor: float = 1,
    compression_clip_val: float = 1e-5,
    do_normalize: bool = False,
    normalize_min: float = -11.512925148010254,
    normalize_max: float = 2.3143386840820312,
) -> Arguments:
    require(not center, "center=True, which pads the clip twice")
    require(win_length == (filter_length or power_of_two(win_length)), "a filter_length other than win_length")
    scale, offset = 1.0, math.log(compression_factor)
    if do_normalize:
        scale = 2 / (normalize_max - normalize_min)
        offset = (offset - normalize_min) * scale - 1
    return {
        "preset": "bigvgan-24k",
        **spectrum(sampling_rate, win_length, hop_length, num_mel_bins, sampling_rate / 2 if fmax is None else fmax),
        **named_window(win_function),
        **{"clip_samples": max_length_s * sampling_rate, "clip_fill": "none", "f_min": fmin},
        **{"magnitude_eps": mel_floor, "log_floor": compression_clip_val},
        **{"out_scale": scale, "out_offset": offset, "layout": "frames-bins"},
    }


def clvp(
    feature_size: int = 80,
    sampling_rate: int = 22050,
    default_audio_length: int = 6,
    hop_length: int = 256,
    n_fft: int = 1024,
    mel_norms: object = None,
    padding_side: str = "right",
    padding_value: float = 0,
) -> Arguments:
    require_zeros_last(padding_side, padding_value)
    return {
        "preset": "tacotron2",
        **spectrum(sampling_rate, n_fft, hop_length, feature_size, 8000),
        **{"clip_samples": default_audio_length * sampling_rate, "power": 2, "mel_scale": "htk"},
        **standardised(feature_size, None, mel_norms),
    }


_NEMO = f"{PADDING} do_normalize mel_filters"
_SYNTHESIS = f"{PADDING} feature_size mel_filters n_fft n_freqs window"

RECIPES = {
    "Parakeet": Recipe(parakeet, _NEMO),
    "NemotronAsrStreaming": Recipe(nemotron, _NEMO),
    "CohereAsr": Recipe(cohere, f"{_NEMO} max_audio_clip_s min_energy_window_samples overlap_chunk_second"),
    "Clap": Recipe(
        clap,
        f"{PADDING} chunk_length_s mel_filters mel_filters_slaney n_fft nb_frequency_bins nb_max_frames nb_max_samples "
        "top_db",
    ),
    "Inkling": Recipe(inkling, f"{PADDING} hop_length mel_filters window window_size"),
    "SpeechT5": Recipe(
        speecht5, f"{_SYNTHESIS} do_normalize frame_signal_scale reduction_factor sample_size sample_stride"
    ),
    "UnivNet": Recipe(univnet, f"{_SYNTHESIS} model_in_channels num_max_samples pad_end_length"),
    "Clvp": Recipe(clvp, "chunk_length mel_filters n_samples nb_max_frames"),
}
