"""What a Loader gives."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from .._batch import ItemStatus

ArrayT = TypeVar("ArrayT")


class SkippedItem(NamedTuple):
    id: str
    error: str


@dataclass(eq=False, repr=False)
class LoaderBatch(Generic[ArrayT]):
    """Row i of `features` has lengths[i] real frames, then padding. Each list has a value for each row."""

    features: ArrayT  # (rows, ...) in the extractor's layout
    lengths: ArrayT
    mask: ArrayT  # (rows, frames): true for the real frames
    ids: list[str]
    fields: dict[str, list[Any]]  # None for a row that lacks the column
    status: list[ItemStatus]
    skipped: list[SkippedItem]  # with on_error="skip", the items that have no row
    offsets: ArrayT  # the second of its file at which each row starts
    speeds: ArrayT
    # These three only with `waveforms`. They are at the extractor's rate, and padded with zeros.
    waveforms: ArrayT | None = None  # what the features were made from, after the option `level`
    clean: ArrayT | None = None  # the same before Reverb, Noise, Gain and your own functions
    waveform_lengths: ArrayT | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped)} skipped" if self.skipped else ""
        return f"<LoaderBatch with features of {tuple(getattr(self.features, 'shape', ()))}{skipped}>"
