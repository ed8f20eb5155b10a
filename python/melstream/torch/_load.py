"""torchaudio.load."""

import re
from typing import Any

import torch
from torch import Tensor

from .. import _audio
from .._arrays import whole

# Bits in a WAV file: the type that torchaudio gives them, its full scale and its zero.
_INTEGERS = {8: (torch.uint8, 2**7, 128), 16: (torch.int16, 2**15, 0), 24: (torch.int32, 2**31, 0)}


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
    """As torchaudio.load: the float32 samples of a path or an open file, as (channels, time), and their rate.

    With `normalize` off, a WAV file of integers gives those integers. `format`, `buffer_size` and `backend` have no
    effect, since the format comes from the content.
    """
    file = uri.read() if hasattr(uri, "read") and not normalize else uri  # which is then opened twice
    count = None if num_frames == -1 else whole("num_frames", num_frames, 1)
    samples, rate = _audio.load(file, start=whole("frame_offset", frame_offset), samples=count, mono=False)
    waveform = torch.from_numpy(samples)
    if not normalize and (stored := re.match(r"WAV.* (\d+)-bit PCM", _audio.info(file).codec)):
        if int(stored[1]) not in _INTEGERS:
            raise ValueError(
                f"normalize=False cannot give {stored[1]}-bit integers, since decoding goes through float32"
            )
        dtype, scale, zero = _INTEGERS[int(stored[1])]
        waveform = (waveform * scale + zero).to(dtype)
    return waveform if channels_first else waveform.t(), rate
