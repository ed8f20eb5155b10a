"""Settings files, the tables in force, and other libraries' spellings."""

import json
import os
import subprocess

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import SPEECH, assert_same, noise

TABLES = {"custom_window": np.bartlett(300), "custom_filterbank": noise((7, 201)) ** 2, "stats": noise((2, 7)) + 1}


def command(*arguments):
    subprocess.run([os.environ["MELSTREAM"], *map(str, arguments)], check=True, capture_output=True)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize("preset", melstream.presets())
def test_every_preset_survives_its_file(preset, tmp_path):
    Extractor(preset).save(tmp_path / "a.json")
    loaded = Extractor.load(tmp_path / "a.json")
    assert loaded.settings == Extractor(preset).settings and repr(loaded) == repr(Extractor(preset))


def test_options_and_tables_survive(tmp_path):
    saved = Extractor("whisper", dither=0.1 / 3, dither_seed=2**64 - 1, channel=0, **TABLES)
    saved.save(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["options"]["dither_seed"] == 2**64 - 1
    loaded = Extractor.load(tmp_path / "a.json")
    assert loaded.settings == saved.settings
    assert_same(loaded(noise(4000)), saved(noise(4000)))
    assert Extractor.load(tmp_path / "a.json", hop_length=100, on_damage="keep").hop_length == 100
    with pytest.raises(TypeError, match="place of the preset"):
        Extractor.load(tmp_path / "a.json", preset="logmel")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_another_tool_has_saved_again(encoding, tmp_path):
    saved, path = Extractor(**TABLES), tmp_path / "a.json"
    saved.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent="\t", sort_keys=True), encoding, newline="\r\n")
    assert_same(Extractor.load(path)(noise(4000)), saved(noise(4000)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged.*line"),
        (lambda text: "", "empty"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "later melstream"),
        (lambda text: text.replace('"n_mels"', '"n_chromas"'), "n_chromas.*upgrade"),
        (lambda text: text.replace('"n_mels": 80,', ""), "lacks the option n_mels"),
        (lambda text: text.replace('"n_mels": 80', '"n_mels": -1'), "n_mels is"),
    ],
)
def test_a_bad_file_is_named(change, message, tmp_path):
    path = tmp_path / "a.json"
    Extractor().save(path)
    path.write_text(change(path.read_text()))
    with pytest.raises(ValueError, match=f"a.json: .*{message}") as raised:
        Extractor.load(path)
    assert not isinstance(raised.value, melstream.DecodeError)


def test_the_command_and_python_exchange_settings(tmp_path):
    extractor = Extractor("parakeet", n_fft=400, **TABLES)
    extractor.save(tmp_path / "a.json")
    command("extract", "--settings", tmp_path / "a.json", SPEECH.parent, "-o", tmp_path / "out")
    assert_same(np.load(tmp_path / "out" / "speech.npy"), extractor.from_file(SPEECH))
    assert_same(Extractor.load(tmp_path / "out").from_file(SPEECH), extractor.from_file(SPEECH))


@pytest.mark.parametrize("offset", [0.25, 0.01, 0.57])
def test_the_command_and_python_cut_at_the_same_sample(offset, tmp_path):
    command("extract", "--offset", offset, "--duration", 0.35, SPEECH, "-o", tmp_path / "a.npy")
    assert_same(np.load(tmp_path / "a.npy"), Extractor().from_file(SPEECH, offset, 0.35))


def test_the_command_and_python_measure_at_the_same_level(tmp_path):
    command("stats", "--level", "peak", "--clip-samples", 8000, SPEECH, "-o", tmp_path / "stats.npy")
    extractor = Extractor(level="peak", clip_samples=8000, stats=tmp_path / "stats.npy")
    np.testing.assert_allclose(extractor.batch([SPEECH]).features[0].mean(0), 0, atol=1e-4)


def test_a_table_sets_its_size_unless_that_was_given():
    settings = Extractor("w2v-bert", n_fft=400, **TABLES).settings
    assert (settings["win_length"], settings["n_mels"], settings["normalize"]) == (300, 7, "none")
    for contradiction in ({"win_length": 400}, {"n_mels": 80}, {"normalize": "mean"}):
        with pytest.raises(ValueError, match=next(iter(contradiction))):
            Extractor(**TABLES, **contradiction)


@pytest.mark.parametrize("preset", ["logmel", "kaldi-fbank", "torchaudio", "librosa"])
def test_the_tables_in_force_give_the_same_features(preset):
    extractor = Extractor(preset)
    window, filterbank = extractor.window, extractor.filterbank
    assert filterbank.shape == (extractor.bins, extractor.settings["n_fft"] // 2 + 1)
    assert not window.flags.writeable and not filterbank.flags.writeable
    again = Extractor(preset, window="rectangular", f_min=500, custom_window=window, custom_filterbank=filterbank)
    assert_same(again(noise(9000)), extractor(noise(9000)))


def test_the_window_is_the_plain_one():
    np.testing.assert_allclose(Extractor(periodic=False, stft_norm="window").window, np.hanning(400), atol=1e-7)
    assert_same(Extractor(**TABLES).window, np.bartlett(300).astype("f4"))
    assert_same(Extractor(**TABLES).filterbank, TABLES["custom_filterbank"])
    assert Extractor("spectrogram").filterbank is None


def test_other_libraries_spellings():
    theirs = Extractor("hifigan", f_max=None, pad_mode="constant", win_length=None)
    assert theirs.settings == Extractor("hifigan", f_max=0, pad_mode="zero").settings
    assert Extractor(window="Hanning").settings == Extractor(window="HANN").settings
    for name, advice in [("center", "framing='none'"), ("fmax", "f_max"), ("top_db", "dynamic_range")]:
        with pytest.raises(TypeError, match=advice):
            Extractor("librosa", **{name: False})
