from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import awkward
import melstream
import pytest
from answers import from_file


@dataclass
class Case:
    """One file, read in one way."""

    path: Path
    on_damage: str = "error"
    options: tuple = ()  # of Segment, as pairs

    @cached_property
    def extractor(self):
        return melstream.Extractor("whisper", on_damage=self.on_damage)

    def segments(self, file=None):
        return [melstream.Segment(file or self.path, *part, **dict(self.options)) for part in awkward.PARTS]

    @cached_property
    def expected(self):
        """Each part by itself."""
        return [from_file(self.extractor, segment) for segment in self.segments()]


WAYS = [
    *((name, "error", ()) for name in [*awkward.ENCODED, *awkward.DAMAGED, *awkward.WRONG_HEADERS]),
    *((name, "keep", ()) for name in awkward.DAMAGED),
    ("tracks.mka", "error", (("track", 1),)),
    ("surround.flac", "error", (("channel", 4),)),
    ("plain.m4a", "error", (("speed", 0.9),)),
    ("plain.wav", "error", (("raw", "mulaw"), ("input_rate", 22050))),
]


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """Makes a file of awkward.py by its name."""
    folder = tmp_path_factory.mktemp("awkward")
    return lambda name: awkward.make(folder, name)


@pytest.fixture(scope="session", params=WAYS, ids=lambda way: "-".join([*way[:2], *dict(way[2])]))
def case(request, recording):
    name, on_damage, options = request.param
    return Case(recording(name), on_damage, options)
