"""Recipes for the classes whose frames begin at the clip's first sample, as Kaldi's and TensorFlow's do."""

from collections.abc import Callable

import numpy as np

from .._arrays import FLOAT32, Array, power_of_two
from .recipes import (
    PADDING,
    Arguments,
    Recipe,
    filters_of,
    require,
    require_zeros_last,
    spectrum,
    standardised,
    warn_if_lost,
)


def fbank(rate: int, bands: int, window_ms: float = 25, hop_ms: float = 10) -> Arguments:
    """The frames of torchaudio.compliance.kaldi.fbank, whose rounding this repeats."""
    window, hop = int(rate * window_ms * 0.001), int(rate * hop_ms * 0.001)
    require(bands > 0 and window > 0 and hop > 0, f"{bands} bands of {window} samples every {hop}")
    return {
        "sample_rate": rate,
        "n_mels": bands,
        "n_fft": power_of_two(window),
        "win_length": window,
        "hop_length": hop,
    }


def kaldi_window(name: str) -> Arguments:
    require(name in ("blackman", "hamming", "hanning", "povey", "rectangular"), f"the window {name!r}")
    return {"window": name}


def ast(
    sampling_rate: int = 16000,
    num_mel_bins: int = 128,
    max_length: int = 1024,
    do_normalize: bool = True,
    mean: float = -4.2677393,
    std: float = 4.5689974,
) -> Arguments:
    require(max_length > 0, f"max_length={max_length}")
    scale, offset = (1 / (2 * std), -mean / (2 * std)) if do_normalize else (1, 0)
    scaling = {"out_scale": scale, "out_offset": offset, "out_fill": offset}
    return {"preset": "ast", **fbank(sampling_rate, num_mel_bins), "out_frames": max_length, **scaling}


def speech2text(
    sampling_rate: int = 16000,
    num_mel_bins: int = 80,
    dither: float = 0,
    do_ceptral_normalize: bool = True,
    normalize_means: bool = True,
    normalize_vars: bool = True,
) -> Arguments:
    means, deviations = do_ceptral_normalize and normalize_means, do_ceptral_normalize and normalize_vars
    require(means or not deviations, "normalize_vars without normalize_means")
    normalize = "mean-std" if deviations else "mean" if means else "none"
    return {"preset": "speech2text", **fbank(sampling_rate, num_mel_bins), "dither": dither, "normalize": normalize}


def _pairs(padding_side: str, padding_value: float) -> Arguments:
    require(padding_side == "right", f"padding_side={padding_side!r}")
    return {"preset": "w2v-bert", "out_fill": padding_value}


def seamless(
    sampling_rate: int = 16000,
    num_mel_bins: int = 80,
    stride: int = 2,
    padding_side: str = "right",
    padding_value: float = 0,
) -> Arguments:
    """Its frames are 400 samples at any rate. It pads them to an even number at any stride, and keeps whole rows."""
    arguments = _pairs(padding_side, padding_value) | spectrum(
        sampling_rate, 512, 160, num_mel_bins, sampling_rate // 2
    )
    return arguments if stride == 2 else arguments | {"frames_multiple": 2, "stack": stride, "stack_end": "drop"}


def neucodec(
    sampling_rate: int = 16000, hop_length: int = 320, padding_side: str = "right", padding_value: float = 1
) -> Arguments:
    frames = fbank(sampling_rate, 80, 400 / sampling_rate * 1000, 160 / sampling_rate * 1000)
    extension = {"extend_after": 1, "extend_multiple": hop_length}
    return _pairs(padding_side, padding_value) | frames | extension | {"f_max": sampling_rate // 2}


def xcodec2(
    sampling_rate: int = 16000, hop_length: int = 320, padding_side: str = "right", padding_value: float = 1
) -> Arguments:
    """NeuCodec's signal, between half a hop of zeros at each end."""
    half = hop_length // 2
    extension = {"extend_before": half, "extend_after": half + 1, "extend_least": 2 * half}
    return neucodec(sampling_rate, hop_length, padding_side, padding_value) | extension


def fun_asr_nano(
    feature_size: int = 80,
    sampling_rate: int = 16000,
    frame_length: float = 25,
    frame_shift: float = 10,
    num_frames_lfr: int = 7,
    stride_lfr: int = 6,
    window: str = "hamming",
) -> Arguments:
    frames = fbank(sampling_rate, feature_size, frame_length, frame_shift) | kaldi_window(window)
    rows = {"stack": num_frames_lfr, "stack_hop": stride_lfr, "stack_left": (num_frames_lfr - 1) // 2}
    return {"preset": "paraformer", "gain": 1, **frames, **rows}


def phi4(
    feature_size: int = 80,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    n_fft: int = 512,
    win_length: int = 400,
    preemphasis: float = 0.97,
    mel_min_frequency: float = 0,
    mel_max_frequency: float = 7690,
) -> Arguments:
    filters = spectrum(sampling_rate, n_fft, hop_length, feature_size, mel_max_frequency)
    return {
        "preset": "phi4",
        **filters,
        "f_min": mel_min_frequency,
        "win_length": win_length,
        "preemphasis": preemphasis,
    }


def lasr(
    feature_size: int = 128, sampling_rate: int = 16000, hop_length: int = 160, n_fft: int = 512, win_length: int = 400
) -> Arguments:
    filters = spectrum(sampling_rate, n_fft, hop_length, feature_size, 7500)
    logarithm = {"log_offset": 0, "log_floor": 1e-5}
    return {"preset": "vggish", **filters, "win_length": win_length, "periodic": False, "power": 2, **logarithm}


def gemma_frames(window: Array, n_fft: int, preemphasis: float, htk_flavor: bool, filters: Array) -> Arguments:
    """Gemma cuts frames of one sample more than its window, and drops the last, or the first after pre-emphasis."""
    weights = np.pad(window, (1, 0) if preemphasis > 0 and not htk_flavor else (0, 1))
    if len(weights) > n_fft:
        # A transform of twice the size has room for that sample, and its even bins are those of the smaller one.
        spread = np.zeros((len(filters), n_fft + 1), FLOAT32)
        spread[:, ::2] = filters
        n_fft, filters = 2 * n_fft, spread
    return {"n_fft": n_fft, "custom_window": weights, "custom_filterbank": filters, "preemphasis": max(preemphasis, 0)}


def _gemma(
    version: int, window_ms: float, band: tuple[float, float], alpha: float, floor: float
) -> Callable[..., Arguments]:
    """The recipe of Gemma 3n or Gemma 4, which differ in their defaults, their first frame and their logarithm."""

    def recipe(
        feature_size: int = 128,
        sampling_rate: int = 16000,
        frame_length_ms: float = window_ms,
        hop_length_ms: float = 10,
        min_frequency: float = band[0],
        max_frequency: float = band[1],
        preemphasis: float = alpha,
        preemphasis_htk_flavor: bool = True,
        fft_overdrive: bool = version == 3,
        dither: float = 0,
        input_scale_factor: float = 1,
        mel_floor: float = floor,
        per_bin_mean: object = None,
        per_bin_stddev: object = None,
        padding_side: str = "right",
        padding_value: float = 0,
        frame_length: int | None = None,
        hop_length: int | None = None,
    ) -> Arguments:
        width, hop = (round(sampling_rate * ms / 1000) for ms in (frame_length_ms, hop_length_ms))
        warn_if_lost("frame_length", frame_length, width)
        warn_if_lost("hop_length", hop_length, hop)
        require_zeros_last(padding_side, padding_value if version == 3 else 0)
        n_fft = power_of_two(width) * (2 if fft_overdrive else 1)
        filters = spectrum(sampling_rate, n_fft, hop, feature_size, max_frequency) | {"f_min": min_frequency}
        arguments = {"preset": "gemma3n", **filters, **standardised(feature_size, per_bin_mean, per_bin_stddev)}
        arguments |= {"gain": input_scale_factor, "dither": max(dither, 0) * abs(input_scale_factor)}
        # A symmetric Hann window of one sample more is the periodic one and a zero.
        arguments |= {"win_length": width + 1, "preemphasis": max(preemphasis, 0), "log_floor": mel_floor}
        if width == n_fft or (preemphasis > 0 and not preemphasis_htk_flavor):
            bank = filters_of(arguments | {"win_length": 0})
            arguments |= gemma_frames(np.hanning(width + 1)[:-1], n_fft, preemphasis, preemphasis_htk_flavor, bank)
        if version == 4:  # It masks every frame that reaches the padding.
            arguments |= {"extend_before": width // 2, "extend_multiple": 0, "clip_samples": 480000 + width // 2}
            arguments |= {"log_offset": mel_floor, "log_floor": 0}
        return arguments

    return recipe


_TABLES = "mel_filters window"
_CODEC_CONSTANTS = "feature_size frame_length frame_shift num_mel_bins stride"

RECIPES = {
    "AST": Recipe(ast, f"{PADDING} {_TABLES} feature_size"),
    "Speech2Text": Recipe(speech2text, f"{PADDING} {_TABLES} feature_size"),
    "SeamlessM4T": Recipe(seamless, "feature_size"),
    "NeuCodec": Recipe(neucodec, _CODEC_CONSTANTS),
    "Xcodec2": Recipe(xcodec2, _CODEC_CONSTANTS),
    "FunAsrNano": Recipe(fun_asr_nano, PADDING),
    "Phi4Multimodal": Recipe(
        phi4, f"{PADDING} mel_filters audio_compression_rate audio_downsample_rate audio_feat_stride"
    ),
    "Lasr": Recipe(lasr, f"{PADDING} do_normalize mel_filters"),
    "Gemma3nAudio": Recipe(_gemma(3, 32, (125, 7600), 0.97, 1e-5), f"{_TABLES} fft_length"),
    "Gemma4Audio": Recipe(_gemma(4, 20, (0, 8000), 0, 1e-3), f"{_TABLES} fft_length"),
}
