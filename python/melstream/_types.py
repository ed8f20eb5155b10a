"""The presets and options as types. tests/typing/generate.py writes this file from the library's tables."""

import sys
from collections import defaultdict
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from ._options import Value

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:
    Unpack = defaultdict(lambda: Any)

# fmt: off
Preset: TypeAlias = Literal[
    "logmel",
    "torchaudio",
    "torchaudio-db",
    "torchaudio-mfcc",
    "spectrogram",
    "librosa",
    "librosa-db",
    "librosa-mfcc",
    "librosa-pcen",
    "whisper",
    "whisper-v3",
    "whisper-30s",
    "whisper-v3-30s",
    "kaldi-fbank",
    "kaldi-mfcc",
    "lhotse",
    "ast",
    "w2v-bert",
    "parakeet",
    "hifigan",
    "vocos",
    "panns",
    "clap",
    "vggish",
    "parakeet-128",
    "nemotron",
    "voxtral-realtime",
    "phi4",
    "gemma3n",
    "granite",
    "qwen3-asr",
    "speech2text",
    "speecht5",
    "paraformer",
    "wespeaker",
    "campplus",
    "speechbrain",
    "espnet",
    "beats",
    "passt",
    "yamnet",
    "muq",
    "beat-this",
    "bigvgan-24k",
    "bigvgan-44k",
    "tacotron2",
    "vits",
    "f5-tts",
    "cosyvoice2",
    "styletts2",
    "rmvpe",
    "torchaudio-kaldi",
]


class Options(TypedDict, total=False):
    """Options for `Extractor(**options)`, each with its exact type."""

    sample_rate: int
    channel: Literal["mean", "all"] | int
    max_channels: int
    resampler: Literal["hq", "sinc", "ffmpeg", "src-best", "src-medium", "src-fastest"]
    low_latency: bool
    round_to_int16: bool
    level: Literal["none", "peak", "max", "rms", "standard", "range"]
    level_target: float
    level_eps: float
    level_raise_only: bool
    gain: float
    extend_before: int
    extend_after: int
    extend_least: int
    extend_multiple: int
    clip_samples: int
    clip_fill: Literal["zero", "repeat", "none"]
    n_fft: int
    win_length: int | None
    hop_length: int
    framing: Literal["center", "none", "same", "snip", "kaldi"]
    pad_mode: Literal["reflect", "zero", "symmetric", "constant"]
    drop_last_frame: bool
    dither: float
    dither_seed: int
    remove_dc: bool
    preemphasis: float
    preemphasis_scope: Literal["frame", "signal"]
    preemphasis_start: Literal["zero", "drop", "reflect"]
    window: Literal["hann", "hamming", "povey", "blackman", "rectangular", "hanning", "boxcar"]
    periodic: bool
    power: int | None
    magnitude_eps: float
    stft_norm: Literal["none", "window", "length"]
    n_mels: int
    f_min: float
    f_max: float | None
    mel_scale: Literal["htk", "slaney"]
    mel_triangles: Literal["hz", "mel"]
    mel_shape: Literal["triangle", "symmetric", "floor"]
    filter_rate: int
    mel_norm: Literal["none", "slaney"] | None
    bin_spacing: Literal["exact", "linspace"]
    compress: Literal["none", "ln", "log10", "db", "pcen"]
    log_offset: float
    log_floor: float
    pcen_time: float
    pcen_eps: float
    pcen_gain: float
    pcen_bias: float
    pcen_power: float
    dynamic_range: float
    subtract_max: bool
    n_mfcc: int
    lifter: float
    energy: bool
    deltas: int
    delta_width: int
    normalize: Literal["none", "mean", "mean-std"]
    ddof: Literal[1, 0]
    var_eps: float
    std_eps: float
    out_scale: float
    out_offset: float
    out_frames: int
    frames_multiple: int
    out_fill: float
    stack: int
    stack_hop: int
    stack_left: int
    stack_end: Literal["fill", "edge", "drop"]
    layout: Literal["bins-frames", "frames-bins"]


class Keywords(TypedDict, total=False):
    """What Extractor takes. A value may be text or come from `settings`, so its type is wide."""

    sample_rate: Value
    channel: Literal["mean", "all"] | Value
    max_channels: Value
    resampler: Literal["hq", "sinc", "ffmpeg", "src-best", "src-medium", "src-fastest"] | Value
    low_latency: Value
    round_to_int16: Value
    level: Literal["none", "peak", "max", "rms", "standard", "range"] | Value
    level_target: Value
    level_eps: Value
    level_raise_only: Value
    gain: Value
    extend_before: Value
    extend_after: Value
    extend_least: Value
    extend_multiple: Value
    clip_samples: Value
    clip_fill: Literal["zero", "repeat", "none"] | Value
    n_fft: Value
    win_length: Value | None
    hop_length: Value
    framing: Literal["center", "none", "same", "snip", "kaldi"] | Value
    pad_mode: Literal["reflect", "zero", "symmetric", "constant"] | Value
    drop_last_frame: Value
    dither: Value
    dither_seed: Value
    remove_dc: Value
    preemphasis: Value
    preemphasis_scope: Literal["frame", "signal"] | Value
    preemphasis_start: Literal["zero", "drop", "reflect"] | Value
    window: Literal["hann", "hamming", "povey", "blackman", "rectangular", "hanning", "boxcar"] | Value
    periodic: Value
    power: Value | None
    magnitude_eps: Value
    stft_norm: Literal["none", "window", "length"] | Value
    n_mels: Value
    f_min: Value
    f_max: Value | None
    mel_scale: Literal["htk", "slaney"] | Value
    mel_triangles: Literal["hz", "mel"] | Value
    mel_shape: Literal["triangle", "symmetric", "floor"] | Value
    filter_rate: Value
    mel_norm: Literal["none", "slaney"] | Value | None
    bin_spacing: Literal["exact", "linspace"] | Value
    compress: Literal["none", "ln", "log10", "db", "pcen"] | Value
    log_offset: Value
    log_floor: Value
    pcen_time: Value
    pcen_eps: Value
    pcen_gain: Value
    pcen_bias: Value
    pcen_power: Value
    dynamic_range: Value
    subtract_max: Value
    n_mfcc: Value
    lifter: Value
    energy: Value
    deltas: Value
    delta_width: Value
    normalize: Literal["none", "mean", "mean-std"] | Value
    ddof: Literal[1, 0] | Value
    var_eps: Value
    std_eps: Value
    out_scale: Value
    out_offset: Value
    out_frames: Value
    frames_multiple: Value
    out_fill: Value
    stack: Value
    stack_hop: Value
    stack_left: Value
    stack_end: Literal["fill", "edge", "drop"] | Value
    layout: Literal["bins-frames", "frames-bins"] | Value
