"""Recipes for Whisper's features and their variants."""

from .recipes import PADDING, Arguments, Recipe, require, require_zeros_last, spectrum, warn_if_lost

# Whisper's filters end here at any rate.
_F_MAX = 8000


def whisper(
    feature_size: int = 80,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    chunk_length: int = 30,
    n_fft: int = 400,
    dither: float = 0,
    padding_side: str = "right",
    padding_value: float = 0,
) -> Arguments:
    require_zeros_last(padding_side, padding_value)
    require(chunk_length > 0, f"chunk_length={chunk_length}")
    return {
        "preset": "whisper-v3-30s" if feature_size == 128 else "whisper-30s",
        **spectrum(sampling_rate, n_fft, hop_length, feature_size, _F_MAX),
        "clip_samples": chunk_length * sampling_rate,
        "dither": abs(dither),
    }


def qwen3_asr(
    feature_size: int = 128,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    chunk_length: int = 30,
    n_fft: int = 400,
    dither: float = 0,
    n_window: int = 50,
    min_length: int = 8000,
    padding_side: str = "right",
    padding_value: float = 0,
) -> Arguments:
    """The extractor's own call fills a clip to chunk_length, and cuts none. The preset follows the processor's call."""
    require_zeros_last(padding_side, padding_value)
    return {
        "preset": "qwen3-asr",
        **spectrum(sampling_rate, n_fft, hop_length, feature_size, _F_MAX),
        "extend_least": max(chunk_length * sampling_rate, min_length),
        "frames_multiple": 2 * n_window,
        "dither": abs(dither),
    }


def dots3(
    feature_size: int = 128,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    chunk_length: int = 60,
    chunk_seconds: int | None = None,
    n_fft: int = 400,
    dither: float = 0,
    padding_side: str = "right",
    padding_value: float = 0,
) -> Arguments:
    """It fills a clip to a whole chunk, and then keeps 8 frames for each token that the clip has begun."""
    seconds = chunk_length if chunk_seconds is None else chunk_seconds
    chunk = whisper(feature_size, sampling_rate, hop_length, seconds, n_fft, dither, padding_side, padding_value)
    # The most zeros that add no frame must cover the last frame's window.
    zeros = hop_length - 1
    require(n_fft % 2 == 0 and n_fft // 2 - hop_length <= zeros, f"its last frames with n_fft={n_fft}")
    extension = {"extend_after": zeros, "extend_least": zeros, "extend_multiple": 8 * hop_length}
    return chunk | extension | {"clip_fill": "none"}


def voxtral_realtime(
    feature_size: int = 128,
    sampling_rate: int = 16000,
    hop_length: int = 160,
    n_fft: int = 400,
    global_log_mel_max: float | None = 1.5,
) -> Arguments:
    arguments = {"preset": "voxtral-realtime", **spectrum(sampling_rate, n_fft, hop_length, feature_size, _F_MAX)}
    if global_log_mel_max is None:
        return arguments | {"log_floor": 1e-10, "dynamic_range": 8}
    return arguments | {"log_floor": max(10 ** (global_log_mel_max - 8), 1e-10)}


def granite(
    sampling_rate: int = 16000,
    n_fft: int = 512,
    win_length: int = 400,
    hop_length: int = 160,
    n_mels: int = 80,
    melspec_kwargs: dict[str, int] | None = None,
) -> Arguments:
    loaded = {"n_fft": n_fft, "win_length": win_length, "hop_length": hop_length, "n_mels": n_mels}
    warn_if_lost("melspec_kwargs", melspec_kwargs, loaded | {"sample_rate": sampling_rate})
    return {"preset": "granite", **spectrum(sampling_rate, n_fft, hop_length, n_mels, sampling_rate // 2), **loaded}


# do_normalize counts only as an argument of the call.
_DERIVED = "do_normalize mel_filters n_samples nb_max_frames"

RECIPES = {
    "Whisper": Recipe(whisper, _DERIVED),
    "MossTranscribeDiarize": Recipe(whisper, _DERIVED),
    "Qwen3ASR": Recipe(qwen3_asr, _DERIVED),
    "Dots3Note": Recipe(dots3, _DERIVED),
    "VoxtralRealtime": Recipe(voxtral_realtime, f"{PADDING} do_normalize mel_filters win_length"),
    "GraniteSpeech": Recipe(granite, f"{PADDING} feature_size projector_downsample_rate projector_window_size"),
}
