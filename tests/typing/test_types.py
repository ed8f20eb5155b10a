"""The generated types are those of the library. What mypy makes of them is in calls.py."""

import typing

import generate
import melstream
import melstream.augment
import mypy.api


def test_the_types_are_current():
    assert generate.TYPES.read_text() == generate.text(), "run: python tests/typing/generate.py"


def test_annotations_can_be_read_at_run_time():
    assert typing.get_args(melstream.Preset) == tuple(melstream.presets())
    assert list(typing.get_type_hints(melstream.Options)) == list(melstream.options())
    assert {"preset", "options"} <= set(typing.get_type_hints(melstream.Extractor.__init__))


def test_the_annotations_of_every_constructor_can_be_read():
    """Tools that make a command line or a reference of a class need this."""
    public = [getattr(module, name) for module in (melstream, melstream.augment) for name in module.__all__]
    unread = []
    for each in (each for each in public if isinstance(each, type)):
        try:
            typing.get_type_hints(each.__init__)
        except NameError as error:
            unread.append(f"{each.__name__}: {error}")
    assert not unread


PROGRAM = """
from enum import Enum
from typing import Final
from melstream import Extractor, load
from melstream.lhotse import MelstreamExtractor
from melstream.torch import Frontend

class Model(str, Enum):
    SPEECH = "whisper"

FIXED: Final = "kaldi"
def refused() -> None:
    Extractor("wisper")  # There is no preset "wisper"; did you mean "whisper"?
    Extractor(preset="?")  # There is no preset "?"
    Extractor(window="han")  # There is no window "han"; did you mean "hann"?
    Extractor(mel_norm=FIXED)  # There is no mel_norm "kaldi"
    Extractor("WHISPER")  # There is no preset "WHISPER"; did you mean "whisper"?
    Extractor.load("a.json", window="han")  # There is no window "han"; did you mean "hann"?
    load("a.wav", resampler="sink")  # There is no resampler "sink"; did you mean "sinc"?
    Frontend("vocoss")  # There is no preset "vocoss"; did you mean "vocos"?
    MelstreamExtractor(pad_mode="reflekt")  # There is no pad_mode "reflekt"; did you mean "reflect"?

def accepted(name: str) -> None:
    Extractor(name, window=name)
    Extractor("whisper" + "-v3", window="hanning", framing=FIXED, n_mels="80", channel="1", power="1", compress="dB")
    Frontend(Extractor(Model.SPEECH, window="Hanning"))
"""


def test_the_plugin_refuses_misspelt_words_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = "[mypy]\nplugins = melstream.mypy_plugin\n[mypy-torch.*,lhotse.*]\nfollow_imports = skip"
    (tmp_path / "mypy.ini").write_text(settings)
    lines = (line.partition("  # ")[2] for line in PROGRAM.splitlines())
    expected = [f"<string>:{number}: error: {text}  [arg-type]" for number, text in enumerate(lines, 1) if text]
    assert mypy.api.run(["--no-error-summary", "-c", PROGRAM])[0].splitlines() == expected
