"""The waveform that an extractor would frame, for those who want to see or change it first."""

from typing import NamedTuple

import numpy as np

from .._arrays import Array
from .._audio import read_all, resample
from .._engine import FileClip
from .._extractor import Extractor
from .._files import Samples, origin_of, resolved
from .._segment import change_speed


class Waveform(NamedTuple):
    samples: Array  # at the extractor's rate: (samples,), or with channel="all" (channels, samples)
    damage: str | None = None
    doubt: str | None = None


def _decode(extractor: Extractor, clip: FileClip, believe_header: bool) -> tuple[Waveform, int]:
    file, size = resolved(clip.file)
    mono = extractor.settings["channel"] == "mean"
    with extractor._engine.decoder.open(file, mono) as source:
        rate, _, length = source.describe()
        if clip.select is not None:
            source.select(*clip.select(rate, length if believe_header else -1))
        change_speed(source, clip.speed)
        rate, _, length = source.describe()
        waveform = Waveform(read_all(source, size, mono), source.damage(), source.doubt())
    if clip.selects_by_length and believe_header and waveform.samples.shape[-1] < length:
        return _decode(extractor, clip, believe_header=False)
    return waveform, rate


def waveform_of(extractor: Extractor, clip: FileClip) -> Waveform:
    settings = extractor.settings
    waveform, rate = _decode(extractor, clip, believe_header=True)
    samples, channel = waveform.samples, settings["channel"]
    if channel not in ("mean", "all"):
        if int(channel) >= len(samples):
            raise ValueError(f"channel is {channel}, but an item's channels go from 0 to {len(samples) - 1}")
        samples = samples[int(channel)]
    if rate != extractor.sample_rate:
        samples = resample(samples, rate, extractor.sample_rate, str(settings["resampler"]))
    if settings["round_to_int16"] and not isinstance(origin_of(clip.file), Samples):
        samples = np.rint(samples * 32768).clip(-32768, 32767) / 32768
    return waveform._replace(samples=samples)
