"""What came of a request, in one form for every route."""

import hashlib
import warnings
from typing import NamedTuple

import numpy as np


class Answer(NamedTuple):
    features: str | None = None  # a hash of the shape and the bytes
    error: str | None = None  # these three without the file's name, which depends on the form that it was given in
    damage: str | None = None
    doubt: str | None = None


def digest(features):
    return f"{features.shape} {hashlib.sha1(np.ascontiguousarray(features).tobytes()).hexdigest()[:12]}"


def unnamed(text):
    return text and text.split(": ", 1)[-1]


def of_row(features, length, error, damage, doubt):
    """`features` is (bins, frames), and may be padded."""
    if error:
        return Answer(error=unnamed(error))
    return Answer(digest(np.asarray(features)[:, :length]), None, unnamed(damage), unnamed(doubt))


def of_batch(batch):
    rows = zip(batch.features, batch.lengths, batch.status, strict=True)
    return [of_row(row, length, status.error, status.damage, status.doubt) for row, length, status in rows]


def from_file(extractor, segment):
    """Its warnings must be the notes of a batch of that one segment, which is then the answer."""
    (in_batch,) = of_batch(extractor.batch([segment], on_error="skip"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            features = extractor.from_file(segment)
        except ValueError as error:
            assert in_batch == Answer(error=unnamed(str(error)))
            return in_batch
    said = [unnamed(str(warning.message)) for warning in caught]
    assert in_batch.features == digest(features)
    if features.size:
        assert said == [note for note in in_batch[2:] if note]
    return in_batch
