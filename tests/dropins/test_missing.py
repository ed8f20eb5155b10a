"""What the stand-ins leave out is named, however it is asked for."""

import importlib
import inspect

import pytest

LIBROSA = [f"melstream.librosa{part}" for part in ("", ".core", ".effects", ".feature", ".filters", ".util")]
TORCHAUDIO = [
    f"melstream.torchaudio{part}" for part in ("", ".transforms", ".functional", ".compliance", ".compliance.kaldi")
]


@pytest.mark.parametrize("name", [*LIBROSA, *(pytest.param(name, marks=pytest.mark.torch) for name in TORCHAUDIO)])
def test_a_missing_name(name):
    if name in TORCHAUDIO:
        pytest.importorskip("torch")
    module = importlib.import_module(name)
    words = rf"{name} has no 'display'.* on purpose.*\b{module.__all__[-1]}\b"
    assert not hasattr(module, "display") and not hasattr(module, "__wrapped__")
    with pytest.raises(AttributeError, match=words):
        module.display  # noqa: B018
    with pytest.raises(ImportError, match=words):
        exec(f"from {name} import display")
    if hasattr(module, "__path__"):
        for statement in f"import {name}.display", f"from {name}.display import show":
            with pytest.raises(ModuleNotFoundError, match=words):
                exec(statement)
    everything = {}
    exec(f"from {name} import *", everything)
    assert set(module.__all__) <= everything.keys() & dict(inspect.getmembers(module)).keys()


def test_other_missing_modules_keep_their_error():
    importlib.import_module("melstream.librosa")
    with pytest.raises(ModuleNotFoundError, match=r"^No module named 'melstream\.display'$"):
        importlib.import_module("melstream.display")
