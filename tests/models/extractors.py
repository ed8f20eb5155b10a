"""transformers' extractors with settings that checkpoints could have, and audio to give them."""

from functools import cache
from pathlib import Path

import melstream
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SPEECH = ROOT / "samples" / "speech.flac"

MEANS, DEVIATIONS = np.linspace(-6, -2, 40).tolist(), np.linspace(1, 3, 40).tolist()
STFT = {"feature_size": 40, "sampling_rate": 8000, "hop_length": 100, "n_fft": 255}
NEMO = {**STFT, "n_fft": 256, "win_length": 201, "preemphasis": 0.5}
GEMMA = [
    {
        "feature_size": 40,
        "per_bin_mean": MEANS,
        "per_bin_stddev": DEVIATIONS,
        "input_scale_factor": 3,
        "mel_floor": 0.1,
    },
    {"frame_length_ms": 32, "hop_length_ms": 8, "fft_overdrive": False, "preemphasis": 0.9, "min_frequency": 300},
    {"sampling_rate": 8000, "preemphasis": 0.8, "preemphasis_htk_flavor": False, "max_frequency": 4400},
    {"feature_size": 40, "per_bin_stddev": DEVIATIONS, "preemphasis": 0, "fft_overdrive": True},
]

# Each class is tried with its defaults too.
SETTINGS = {
    "Whisper": [{"feature_size": 128, "chunk_length": 2}, {**STFT, "chunk_length": 1}],
    "MossTranscribeDiarize": [{**STFT, "chunk_length": 5}],
    "Qwen3ASR": [{**STFT, "chunk_length": 2, "n_window": 7}, {"chunk_length": 1, "min_length": 20000, "n_window": 0}],
    "Dots3Note": [{**STFT, "n_fft": 256, "chunk_seconds": 5}],
    "VoxtralRealtime": [{**STFT, "global_log_mel_max": 3}, {"global_log_mel_max": None}, {"global_log_mel_max": -4}],
    "GraniteSpeech": [{"sampling_rate": 8000, "n_fft": 256, "win_length": 200, "hop_length": 80, "n_mels": 40}],
    "GraniteSpeech5": [{"num_mel_bins": 40, "hop_length": 100, "delta_win_length": 5, "logmel_floor_db": 5}],
    "AST": [
        {"sampling_rate": 22050, "num_mel_bins": 40, "max_length": 50, "mean": -6, "std": 3},
        {"do_normalize": False},
    ],
    "Speech2Text": [
        {"sampling_rate": 8000, "feature_size": 24, "num_mel_bins": 24, "normalize_vars": False},
        {"do_ceptral_normalize": False},
    ],
    "SeamlessM4T": [{"padding_value": 1}, {"sampling_rate": 8000, "feature_size": 24, "num_mel_bins": 24, "stride": 3}],
    "NeuCodec": [{"sampling_rate": 22050, "hop_length": 480, "padding_value": 0}],
    "Xcodec2": [{"hop_length": 481}],
    "FunAsrNano": [
        {
            "feature_size": 40,
            "frame_length": 20,
            "frame_shift": 5,
            "num_frames_lfr": 4,
            "stride_lfr": 5,
            "window": "hanning",
        }
    ],
    "Phi4Multimodal": [{**NEMO, "mel_min_frequency": 100, "mel_max_frequency": 4200}],
    "Lasr": [{**STFT, "win_length": 200}],
    "Gemma3nAudio": GEMMA,
    "Gemma4Audio": GEMMA,
    "Parakeet": [NEMO, {"feature_size": 128, "preemphasis": None, "n_fft": 511}],
    "NemotronAsrStreaming": [NEMO, {"mel_filters_dtype": "bfloat16"}, {"mel_filters_dtype": "float16"}],
    "CohereAsr": [{**NEMO, "dither": 0}],
    "Clap": [
        {"truncation": "rand_trunc", "frequency_min": 50, "max_length_s": 2},
        {
            "sampling_rate": 16000,
            "fft_window_size": 512,
            "hop_length": 100,
            "frequency_max": 7000,
            "padding": "pad",
            "max_length_s": 3,
        },
    ],
    "Inkling": [{"feature_size": 40, "audio_token_duration_s": 0.02, "window_size_multiplier": 1.5, "n_fft": 512}],
    "SpeechT5": [
        {
            "num_mel_bins": 40,
            "hop_length": 10,
            "win_length": 25,
            "win_function": "hamming",
            "fmin": 0,
            "fmax": 7000,
            "mel_floor": 0.01,
        }
    ],
    "UnivNet": [
        {
            "max_length_s": 1,
            "do_normalize": True,
            "compression_factor": 2,
            "compression_clip_val": 0.01,
            "mel_floor": 1e-4,
        },
        {
            "num_mel_bins": 40,
            "hop_length": 125,
            "win_length": 512,
            "filter_length": None,
            "fmin": 50,
            "fmax": 9000,
            "win_function": "povey",
        },
    ],
    "Clvp": [{**STFT, "default_audio_length": 1, "mel_norms": MEANS}, {"feature_size": 40, "mel_norms": DEVIATIONS}],
}


def variants(names):
    return [(name, index) for name in names for index in range(1 + len(SETTINGS[name]))]


def settings(name, index):
    return [{}, *SETTINGS[name]][index]


def make(name, **arguments):
    import transformers

    return getattr(transformers, f"{name}FeatureExtractor")(**arguments)


def call(extractor, clips, **arguments):
    """The same call for every class."""
    name = type(extractor).__name__
    if name == "GraniteSpeechFeatureExtractor":
        return extractor(clips)
    if name == "SpeechT5FeatureExtractor":
        return extractor(audio_target=clips, sampling_rate=extractor.sampling_rate, **arguments)
    return extractor(clips, sampling_rate=extractor.sampling_rate, **arguments)


@cache
def _speech():
    samples = melstream.load(SPEECH)[0].ravel()[10000:]
    return (samples + np.random.default_rng(1).normal(0, 1e-3, len(samples))).astype(np.float32)


def speech(length, start=0):
    """Speech over noise at -60 dB, so that no band holds rounding error alone."""
    return np.resize(_speech()[start:], length)


def assert_close(ours, theirs, note=""):
    """Within float32's rounding of a logarithm, which shows most in a band far below the frame's loudest."""
    assert ours.shape == theirs.shape, note
    error = np.abs(np.asarray(ours, float) - np.asarray(theirs, float))
    assert error.max() < 1e-2 and error.mean() < 3e-5, (
        f"{note}: {error.max():.1e} at most, {error.mean():.1e} on average"
    )
