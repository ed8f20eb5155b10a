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
    """Row i of `features` has lengths[i] real frames, then padding. Each list has a value for each row.

    Attributes:
        features: (rows, ...) in the extractor's layout.
        mask: (rows, frames), true for the real frames.
        fields: each column's values, with None for a row that lacks it.
        skipped: with on_error="skip", the items that have no row.
        offsets: the second of its file at which each row starts.
        waveforms: only with `waveforms`. What the features were made from, at the extractor's rate, after the option
            `level`, and padded with zeros.
        clean: the same before Reverb, Noise, Gain and your own functions.
    """

    features: ArrayT
    lengths: ArrayT
    mask: ArrayT
    ids: list[str]
    fields: dict[str, list[Any]]
    status: list[ItemStatus]
    skipped: list[SkippedItem]
    offsets: ArrayT
    speeds: ArrayT
    waveforms: ArrayT | None = None
    clean: ArrayT | None = None
    waveform_lengths: ArrayT | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped)} skipped" if self.skipped else ""
        return f"<LoaderBatch with features of {tuple(getattr(self.features, 'shape', ()))}{skipped}>"
