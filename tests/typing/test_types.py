"""The generated types are those of the library. What mypy makes of them is in calls.py."""

import typing

import generate
import melstream


def test_the_types_are_current():
    assert generate.TYPES.read_text() == generate.text(), "run: python tests/typing/generate.py"


def test_annotations_can_be_read_at_run_time():
    assert typing.get_args(melstream.Preset) == tuple(melstream.presets())
    assert list(typing.get_type_hints(melstream.Options)) == list(melstream.options())
    assert {"preset", "options"} <= set(typing.get_type_hints(melstream.Extractor.__init__))
