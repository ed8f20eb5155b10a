"""load, save and info, as torchaudio 2.6 has them. Arguments that concern its back ends have no effect."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .. import _audio, _save
from .._native import DecodeError
from ..torch import _load

# Words in melstream's name for a codec, and torchaudio's name for the encoding. The first that matches counts.
_ENCODINGS = {
    "FLAC": "FLAC",
    "unsigned": "PCM_U",
    "-bit PCM": "PCM_S",
    "-bit float": "PCM_F",
    "mu-law": "ULAW",
    "A-law": "ALAW",
    "MP3": "MP3",
    "Vorbis": "VORBIS",
    "Opus": "OPUS",
}

_MOST_CHANNELS = 1024


class _Undecodable(DecodeError, RuntimeError):
    """Programs written for torchaudio catch RuntimeError to skip a bad file."""


class _NotFound(FileNotFoundError, RuntimeError):
    """They do the same for a missing one."""


class _Unreachable(OSError, RuntimeError):
    """And for any other refusal of the system's."""


@contextlib.contextmanager
def _runtime_errors() -> Iterator[None]:
    try:
        yield
    except DecodeError as error:
        raise _Undecodable(*error.args) from None
    except FileNotFoundError as error:
        raise _NotFound(error.errno, error.strerror, error.filename) from None
    except OSError as error:
        raise _Unreachable(error.errno, error.strerror or str(error), error.filename) from error


@dataclass
class AudioMetaData:
    """What `info` returns. `bits_per_sample` is 0 for a lossy codec, or where it is not known."""

    sample_rate: int
    num_frames: int
    num_channels: int
    bits_per_sample: int
    encoding: str


def info(uri: Any, format: str | None = None, buffer_size: int = 4096, backend: str | None = None) -> AudioMetaData:
    """Describes a path or an open file. The format comes from the content."""
    with _runtime_errors():
        facts = _audio.info(uri)
    # For the formats that FFmpeg reads, torchaudio gives FFmpeg's name for the codec.
    other = facts.tracks[facts.track].codec.upper() if "ffmpeg" in facts.codec and facts.tracks else "UNKNOWN"
    encoding = next((name for words, name in _ENCODINGS.items() if words in facts.codec), other)
    stated = re.search(r"(\d+)-bit", facts.codec)
    bits = int(stated[1]) if stated else 8 if encoding in ("ULAW", "ALAW") else 0
    return AudioMetaData(facts.sample_rate, facts.samples, facts.channels, bits, encoding)


def load(
    uri: Any,
    frame_offset: int = 0,
    num_frames: int = -1,
    normalize: bool = True,
    channels_first: bool = True,
    format: str | None = None,
    buffer_size: int = 4096,
    backend: str | None = None,
) -> tuple[Tensor, int]:
    """The float32 samples of a path or an open file, as (channels, time), and their rate.

    With `normalize` off, a WAV file of integers gives those integers. The format comes from the content.
    """
    with _runtime_errors():
        waveform, rate = _load.load(uri, frame_offset, num_frames, normalize, channels_first)
    return waveform.contiguous(), rate


def save(
    uri: Any,
    src: Tensor,
    sample_rate: int,
    channels_first: bool = True,
    format: str | None = None,
    encoding: str | None = None,
    bits_per_sample: int | None = None,
    buffer_size: int = 4096,
    backend: str | None = None,
    compression: float | None = None,
) -> None:
    """Writes (channels, time) as WAV or FLAC, to a path or an open file. See melstream.save."""
    if not isinstance(src, Tensor):
        raise TypeError(f"src must be a tensor, not {type(src).__name__}; melstream.save takes NumPy's arrays")
    if src.ndim != 2:
        raise ValueError(f"Expected 2D Tensor, got {src.ndim}D: src must be (channels, time), even for one channel")
    if format is None and hasattr(uri, "write"):
        raise RuntimeError("`format` is required when saving to a file object: pass 'wav' or 'flac'")
    samples = (src.float() if src.dtype is torch.bfloat16 else src).numpy(force=True)
    channels = samples if channels_first else samples.T
    if len(channels) > _MOST_CHANNELS:
        raise ValueError(f"src has {len(channels)} channels: transpose it, or pass channels_first={not channels_first}")
    with _runtime_errors():
        _save.write(uri, channels, sample_rate, format, encoding, bits_per_sample, compression)


def list_audio_backends() -> list[str]:
    """The one back end of torchaudio that brings nothing but load, save and info, and whose defaults `save` has."""
    return ["soundfile"]


def get_audio_backend() -> str | None:
    """None, as in torchaudio since it chooses a back end for each call."""
    return None


def set_audio_backend(backend: str | None) -> None:
    """Does nothing: melstream chooses a decoder by each file's content."""
