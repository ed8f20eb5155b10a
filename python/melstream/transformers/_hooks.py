"""Stand-ins for the private methods with which transformers' extractors turn samples into features.

Each takes the extractor and that method's arguments. It reads the extractor's attributes and tables at every call, as
the original does, so a later change to them counts.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Array, is_tensor
from .._extractor import Extractor
from .._pretrained.kaldi_like import fbank, gemma_frames

Hook: TypeAlias = Callable[..., Any]


class Inexpressible(Exception):
    """The call goes to the original, which also raises its own errors for bad input."""


def _require(holds: object) -> None:
    if not holds:
        raise Inexpressible


def _on_cpu(device: object) -> bool:
    return device is None or str(device) == "cpu"


def _tensor(array: Array) -> Any:
    return sys.modules["torch"].from_numpy(array)


def _features(waveform: Any, axes: int, preset: str, **arguments: Any) -> Array:
    """The features of an array or tensor with that many axes."""
    # Integers are not scaled by the originals, and each has its own way with a clip shorter than its transform.
    is_float = waveform.is_floating_point() if is_tensor(waveform) else waveform.dtype.kind == "f"
    _require(is_float and waveform.ndim == axes)
    try:
        extractor = Extractor(preset, **arguments)
        _require(waveform.shape[-1] > arguments.get("n_fft", 512))
        features: Array = extractor(waveform)
    except ValueError as error:  # a setting out of range, a gradient, a tensor on a GPU, or a sample that is NaN
        raise Inexpressible(str(error)) from None
    return features


def _stft(fe: Any, filters: Any) -> dict[str, Any]:
    return {"n_fft": fe.n_fft, "hop_length": fe.hop_length, "custom_filterbank": filters}


def whisper(fe: Any, waveform: Any, device: object = "cpu") -> Array:
    _require(_on_cpu(device) and not fe.dither and isinstance(waveform, np.ndarray))
    return _features(waveform, min(waveform.ndim, 2), "whisper", **_stft(fe, fe.mel_filters.T))


def voxtral_realtime(fe: Any, waveform: Any, device: object = "cpu", center: bool = True) -> Any:
    _require(_on_cpu(device))
    framing = "center" if center else "none"
    _require(center or waveform.shape[-1] >= fe.n_fft + fe.hop_length)
    scaled = _features(waveform, 2, "whisper", **_stft(fe, fe.mel_filters.T), framing=framing, dynamic_range=0)
    # Without a fixed maximum it takes that of the whole batch. Its range of 8 is 2 after scaling.
    top = scaled.max() if fe.global_log_mel_max is None else (fe.global_log_mel_max + 4) / 4
    return _tensor(np.maximum(scaled, np.float32(top - 2), out=scaled))


def nemo(fe: Any, waveform: Any, device: object = "cpu", center: bool = True) -> Any:
    """Pre-emphasis and normalisation lie outside this method."""
    _require(_on_cpu(device))
    torch = sys.modules["torch"]
    dtype = getattr(torch, getattr(fe, "mel_filters_dtype", "float32"))
    window = torch.hann_window(fe.win_length, periodic=False).to(dtype)
    steps = {"preemphasis": 0, "normalize": "none", "drop_last_frame": False, "framing": "center" if center else "none"}
    return _tensor(
        _features(waveform, 2, "parakeet", **_stft(fe, fe.mel_filters.to(dtype)), custom_window=window, **steps)
    )


def lasr(fe: Any, waveform: Any, device: object = "cpu") -> Any:
    _require(_on_cpu(device))
    steps = {"win_length": fe.win_length, "periodic": False, "power": 2, "log_offset": 0, "log_floor": 1e-5}
    return _tensor(_features(waveform, 2, "vggish", **_stft(fe, fe.mel_filters.T), **steps))


def phi4(fe: Any, waveform: Any, audio_lengths: Any, device: object = "cpu") -> Any:
    lengths = audio_lengths.tolist()
    _require(_on_cpu(device) and min(lengths) >= fe.win_length and max(lengths) <= waveform.shape[-1])
    steps = {"win_length": fe.win_length, "preemphasis": fe.preemphasis}
    features = _features(waveform, 2, "phi4", **_stft(fe, fe.mel_filters.T), **steps)
    for row, length in zip(features, lengths, strict=True):
        if length < max(lengths):  # It silences some of the frames that reach past a shorter clip's end.
            row[(length - fe.win_length) // fe.hop_length + 1 : length // fe.hop_length - 1] = 0
    return _tensor(features)


def _kaldi(fe: Any, waveform: Any, gain: int, window: str) -> Array:
    """An extractor has tables of its own unless it leaves the work to torchaudio."""
    if hasattr(fe, "window"):
        tables = {"custom_window": fe.window, "custom_filterbank": fe.mel_filters.T}
        return _features(waveform, 1, "kaldi-fbank", gain=gain, **tables)
    return _features(waveform, 1, "kaldi-fbank", gain=gain, window=window, **fbank(fe.sampling_rate, fe.num_mel_bins))


def ast(fe: Any, waveform: Any, max_length: int) -> Array:
    features = _kaldi(fe, waveform, 1, "hann")[:max_length]
    return np.pad(features, ((0, max_length - len(features)), (0, 0)))


def seamless(fe: Any, waveform: Any) -> Array:
    return _kaldi(fe, waveform[0] if waveform.ndim == 2 else waveform, 32768, "povey")


def speech2text(fe: Any, waveform: Any) -> Array:
    _require(not fe.dither)
    return _kaldi(fe, waveform, 32768, "povey")


def fun_asr_nano(fe: Any, waveform: Any) -> Any:
    frames = fbank(fe.sampling_rate, fe.feature_size, fe.frame_length, fe.frame_shift)
    return _tensor(_features(waveform, 1, "kaldi-fbank", gain=1, window=fe.window, **frames))


def clap(fe: Any, waveform: Any, mel_filters: Any = None) -> Array:
    _require(mel_filters is not None)
    frames = {"n_fft": fe.fft_window_size, "hop_length": fe.hop_length}
    return _features(waveform, 1, "panns", custom_filterbank=mel_filters.T, **frames)


def clvp(fe: Any, waveform: Any) -> Array:
    features = _features(waveform, 1, "tacotron2", **_stft(fe, fe.mel_filters.T), power=2)
    return features if fe.mel_norms is None else features / np.array(fe.mel_norms)[:, None]


def speecht5(fe: Any, one_waveform: Any) -> Array:
    """It pads by half a window, which for an odd one is not where any framing of ours begins."""
    _require(one_waveform.ndim == 1 and len(one_waveform) > 0)
    padded = np.pad(one_waveform, fe.sample_size // 2, "reflect")
    frames = {"n_fft": fe.n_fft, "hop_length": fe.sample_stride, "custom_window": fe.window, "framing": "snip"}
    return _features(padded, 1, "speecht5", **frames, custom_filterbank=fe.mel_filters.T, log_floor=fe.mel_floor)


def _gemma(fe: Any, waveform: Any, **steps: Any) -> Array:
    _require(fe.dither <= 0 and (waveform.ndim == 1 or len(waveform) == 1))
    frames = gemma_frames(fe.window, fe.fft_length, fe.preemphasis, fe.preemphasis_htk_flavor, fe.mel_filters.T)
    steps |= {"hop_length": fe.hop_length, "gain": fe.input_scale_factor, "clip_samples": 0, "extend_multiple": 0}
    features = _features(waveform.ravel(), 1, "gemma3n", **frames, **steps)
    if fe.per_bin_mean is not None:
        features = features - np.ravel(fe.per_bin_mean)
    return features if fe.per_bin_stddev is None else features / np.ravel(fe.per_bin_stddev)


def gemma3n(fe: Any, waveform: Any, attention_mask: Any) -> tuple[Array, Array]:
    features = _gemma(fe, waveform, log_floor=float(fe.mel_floor))
    return features, attention_mask[:: fe.hop_length][: len(features)].astype(bool)


def gemma4(fe: Any, waveform: Any, attention_mask: Any) -> tuple[Array, Array]:
    before = fe.frame_length // 2
    features = _gemma(fe, waveform, extend_before=before, log_offset=float(fe.mel_floor), log_floor=0)
    return features, attention_mask[fe.frame_length - before :: fe.hop_length][: len(features)].astype(bool)


def _granite_tables(fe: Any) -> dict[str, Any]:
    mel = fe.mel_filters  # a MelSpectrogram of torchaudio
    return _stft(mel, mel.mel_scale.fb.cpu().T) | {"custom_window": mel.spectrogram.window.cpu()}


def granite(fe: Any, audio: Any, device: object = "cpu") -> Any:
    _require(_on_cpu(device))
    return _tensor(_features(audio, 2, "granite", **_granite_tables(fe)))


def granite5(fe: Any, audio: Any, device: object = "cpu") -> Any:
    """It cuts to an even number of frames before it takes their maximum and their deltas."""
    _require(_on_cpu(device) and audio.ndim == 2 and audio.shape[-1] >= fe.hop_length)
    frames = -(audio.shape[-1] // fe.hop_length // -fe.frame_stacking) * fe.frame_stacking
    steps = {"extend_least": (frames - 1) * fe.hop_length + 1, "dynamic_range": 0, "stack": 1}
    scaled = _features(audio, 2, "granite", **_granite_tables(fe), **steps)[:, :frames]
    bands = _tensor(np.maximum(scaled, scaled.max((1, 2), keepdims=True) - fe.logmel_floor_db / 4))
    deltas = sys.modules["torchaudio"].functional.compute_deltas(bands.mT, win_length=fe.delta_win_length).mT
    return sys.modules["torch"].cat([bands, deltas], -1).reshape(len(audio), frames // fe.frame_stacking, -1)


_TORCH, _NUMPY, _FBANK = "_torch_extract_fbank_features", "_np_extract_fbank_features", "_extract_fbank_features"

# By the class's name, less "FeatureExtractor", and then by the method's. Whisper has another method without torch.
HOOKS: dict[str, dict[str, Hook]] = {
    "AST": {_FBANK: ast},
    "Clap": {_NUMPY: clap},
    "Clvp": {_NUMPY: clvp},
    "CohereAsr": {_TORCH: nemo},
    "Dots3Note": {_TORCH: whisper},
    "FunAsrNano": {_FBANK: fun_asr_nano},
    "Gemma3nAudio": {"_extract_spectrogram": gemma3n},
    "Gemma4Audio": {"_extract_spectrogram": gemma4},
    "GraniteSpeech": {"_extract_mel_spectrograms": granite},
    "GraniteSpeech5": {"_extract_features": granite5},
    "Lasr": {_TORCH: lasr},
    "MossTranscribeDiarize": {_TORCH: whisper, _NUMPY: whisper},
    "NemotronAsrStreaming": {_TORCH: nemo},
    "Parakeet": {_TORCH: nemo},
    "Phi4Multimodal": {_TORCH: phi4},
    "Qwen3ASR": {_TORCH: whisper},
    "SeamlessM4T": {_FBANK: seamless},
    "Speech2Text": {_FBANK: speech2text},
    "SpeechT5": {"_extract_mel_features": speecht5},
    "VoxtralRealtime": {_TORCH: voxtral_realtime},
    "Whisper": {_TORCH: whisper, _NUMPY: whisper},
}
