"""Audio to mel spectrograms in fixed memory.

    extractor = melstream.Extractor("whisper")
    features = extractor.from_file("speech.flac")

`melstream.torch` has drop-ins for torchaudio's transforms and a collate function; `melstream.ray` works on a cluster.
"""

from . import _native, augment
from ._audio import AudioInfo, Track, info, iter_samples, load, resample
from ._batch import Batch, ItemStatus
from ._corpus import Corpus, CorpusItem
from ._dataset import Dataset
from ._extractor import Extractor
from ._inverse import InverseStream
from ._item import DatasetItem
from ._loader import Loader, LoaderBatch, SkippedItem
from ._native import Cancelled, DecodeError, TooLong
from ._options import Option, options, presets
from ._rolling import RollingWindow
from ._save import save
from ._segment import Segment
from ._stream import Stream
from ._types import Options, Preset
from ._warnings import AudioWarning

__version__: str = _native.VERSION

__all__ = [
    "AudioInfo",
    "AudioWarning",
    "Batch",
    "Cancelled",
    "Corpus",
    "CorpusItem",
    "Dataset",
    "DatasetItem",
    "DecodeError",
    "Extractor",
    "InverseStream",
    "ItemStatus",
    "Loader",
    "LoaderBatch",
    "Option",
    "Options",
    "Preset",
    "RollingWindow",
    "Segment",
    "SkippedItem",
    "Stream",
    "TooLong",
    "Track",
    "augment",
    "info",
    "iter_samples",
    "load",
    "options",
    "presets",
    "resample",
    "save",
]
