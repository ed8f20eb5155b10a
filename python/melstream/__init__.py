"""Audio to mel spectrograms in fixed memory.

    extractor = melstream.Extractor("whisper")
    features = extractor.from_file("speech.flac")

`melstream.torch` has drop-ins for torchaudio's transforms and a collate function; `melstream.ray` works on a cluster.

Wherever a file is taken, it can be any of these:

- a path, as a `str` or a `pathlib.Path`;
- the file's content, as `bytes` or any other buffer of bytes, such as Arrow's or an `mmap`. It is not copied;
- a binary file object. It is read from its present position, a block at a time, and put back there if it can seek;
- an audio value of Hugging Face's `datasets`: a dict of "bytes" and "path", a dict of "array" and "sampling_rate", or
  one of its decoder objects. The last two are samples already, so the option `round_to_int16` does not apply to them;
- a `Segment` of any of those. The other arguments of the call then apply within the segment.

These are the errors:

- `ValueError`: a setting, rate, shape or sample is out of range.
- `TypeError`: an option is unknown, or an argument has the wrong type.
- `OSError`, such as `FileNotFoundError`: the operating system could not open, read or write a file.
- `DecodeError`, a `ValueError`: a file is not audio, is damaged or cut short, or holds NaN or infinity.
- `TooLong`, a `DecodeError`: a file decodes to more than `max_seconds`.
- `Cancelled`: the event `cancel` was set.
- `MemoryError`: memory ran out.
- `RuntimeError`: a GPU is missing, has failed, or is used after `fork`; or a stream is used after `finish`.

`AudioWarning` says that a clip was cut, gave no frame, or was read in spite of damage or doubt. Batches report these in
their `status` instead.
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
