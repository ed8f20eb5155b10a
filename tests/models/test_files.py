"""How Extractor.from_pretrained finds a configuration, and what it refuses. This needs no transformers."""

import json
import subprocess
import sys

import pytest
from melstream import Extractor

WHISPER = {"feature_extractor_type": "WhisperFeatureExtractor"}


@pytest.fixture
def folder(tmp_path):
    def write(**files):
        for name, content in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("name", "preset"),
    [
        *[("Whisper", "whisper-30s"), ("AST", "ast"), ("SeamlessM4T", "w2v-bert"), ("Parakeet", "parakeet")],
        *[("NemotronAsrStreaming", "nemotron"), ("VoxtralRealtime", "voxtral-realtime"), ("Phi4Multimodal", "phi4")],
        *[("Gemma3nAudio", "gemma3n"), ("GraniteSpeech", "granite"), ("Speech2Text", "speech2text")],
        ("SpeechT5", "speecht5"),
    ],
)
def test_a_classs_defaults_are_its_preset(folder, name, preset):
    extractor = Extractor.from_pretrained(
        folder(preprocessor_config={"feature_extractor_type": f"{name}FeatureExtractor"})
    )
    assert repr(extractor) == repr(Extractor(preset))


@pytest.mark.parametrize("key", ["feature_extractor", "audio_processor"])
def test_a_processors_file_comes_first(folder, key):
    path = folder(processor_config={key: WHISPER | {"feature_size": 128}}, preprocessor_config=WHISPER)
    assert repr(Extractor.from_pretrained(path)) == "Extractor('whisper-v3-30s')"
    assert Extractor.from_pretrained(str(path / "processor_config.json")).bins == 128
    assert Extractor.from_pretrained(path / "preprocessor_config.json").bins == 80
    assert Extractor.from_pretrained(folder(processor_config={"processor_class": "Other"})).bins == 80


def test_the_models_type_stands_in_for_a_missing_class(folder):
    with pytest.raises(ValueError, match="names no feature_extractor_type"):
        Extractor.from_pretrained(folder(preprocessor_config={}, config={"model_type": "vit"}))
    assert repr(Extractor.from_pretrained(folder(config={"model_type": "granite_speech"}))) == "Extractor('granite')"


OWN_CODE = {"auto_map": {"AutoFeatureExtractor": "own.WhisperFeatureExtractor"}}
OWN_PROCESSOR = {"auto_map": {"AutoProcessor": "own.Processor"}}


@pytest.mark.parametrize(
    "files",
    [
        {"preprocessor_config": WHISPER | OWN_CODE},
        {"preprocessor_config": OWN_CODE, "config": {"model_type": "whisper"}},
        {"preprocessor_config": OWN_PROCESSOR, "config": {"model_type": "whisper"}},
        {"preprocessor_config": {}, "config": {"model_type": "whisper"} | OWN_CODE},
        {"processor_config": {"feature_extractor": WHISPER | OWN_CODE}},
        {"processor_config": {"feature_extractor": WHISPER} | OWN_CODE},
    ],
)
def test_an_extractor_in_the_models_own_code_is_refused(folder, files):
    with pytest.raises(ValueError, match="auto_map"):
        Extractor.from_pretrained(folder(**files))


def test_a_models_own_processor_may_hold_a_stock_extractor(folder):
    assert Extractor.from_pretrained(folder(preprocessor_config=WHISPER | OWN_PROCESSOR)).bins == 80


def test_a_subfolder_is_read(folder):
    path = folder(preprocessor_config=WHISPER)
    (path / "large").mkdir()
    folder(**{"large/preprocessor_config": WHISPER | {"feature_size": 128}})
    assert Extractor.from_pretrained(path, subfolder="large", local_files_only=True, cache_dir=path).bins == 128
    with pytest.raises(FileNotFoundError, match="subfolder small"):
        Extractor.from_pretrained(path, subfolder="small")


@pytest.mark.torch
def test_the_hubs_keywords_are_passed_on(tmp_path):
    pytest.importorskip("huggingface_hub")
    commit = "0" * 40
    saved = tmp_path / "models--own--model" / "snapshots" / commit / "large"
    saved.mkdir(parents=True)
    (saved / "preprocessor_config.json").write_text(json.dumps(WHISPER | {"feature_size": 128}))
    keywords = {"revision": commit, "cache_dir": tmp_path, "local_files_only": True, "token": False}
    assert Extractor.from_pretrained("own/model", subfolder="large", **keywords).bins == 128
    with pytest.raises(FileNotFoundError, match="has no preprocessor_config"):
        Extractor.from_pretrained("own/model", **keywords)


def test_arguments_override_the_file(folder):
    path = folder(preprocessor_config=WHISPER | {"hop_length": 80})
    extractor = Extractor.from_pretrained(path, clip_samples=0, on_damage="keep")
    assert repr(extractor) == "Extractor('whisper-30s', hop_length=80, clip_samples=0, on_damage='keep')"


def test_an_image_processor_may_share_the_file(folder):
    pictures = {"image_mean": [0.5], "patch_size": 14}
    with pytest.raises(ValueError, match="it sets image_mean, patch_size"):
        Extractor.from_pretrained(folder(preprocessor_config=WHISPER | pictures))
    shared = WHISPER | pictures | {"image_processor_type": "Qwen2VLImageProcessor", "n_samples": 1}
    assert repr(Extractor.from_pretrained(folder(preprocessor_config=shared))) == "Extractor('whisper-30s')"


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Wav2Vec2", {}, "takes the waveform"),
        ("MyWhisper", {}, "unknown; melstream knows AST, "),
        ("MusicgenMelody", {}, "one-hot"),
        ("CohereAsr", {}, "its dither"),
        ("Whisper", {"preemphasis": 0.97}, "it sets preemphasis"),
        ("Whisper", {"padding_side": "left"}, "padding_side='left'"),
        ("Whisper", {"padding_value": 1.0}, "padding_value=1.0"),
        ("Whisper", {"feature_size": 0}, "0 bands"),
        ("Whisper", {"n_fft": 0}, "n_fft"),
        ("Whisper", {"n_fft": "many"}, "n_fft"),
        ("Whisper", {"chunk_length": None}, "chunk_length"),
        ("AST", {"std": 0}, "division by zero"),
        ("AST", {"do_normalize": "false"}, "do_normalize"),
        ("Clap", {"padding": "repeat"}, "padding='repeat'"),
        ("Clvp", {"feature_size": 2, "mel_norms": [1, -1]}, "both signs"),
        ("Speech2Text", {"normalize_means": False}, "without normalize_means"),
        ("SpeechT5", {"sampling_rate": 22050}, "odd window"),
        ("UnivNet", {"center": True}, "center=True"),
        ("UnivNet", {"win_function": "kaiser"}, "kaiser"),
    ],
)
def test_what_cannot_be_followed_is_refused(folder, name, settings, message):
    path = folder(preprocessor_config={"feature_extractor_type": f"{name}FeatureExtractor", **settings})
    with pytest.raises(ValueError, match=f"{name}FeatureExtractor of {path}: .*{message}"):
        Extractor.from_pretrained(path)


def test_missing_and_broken_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"has no preprocessor_config\.json"):
        Extractor.from_pretrained(tmp_path)
    for absent in (tmp_path / "absent", str(tmp_path / "absent"), "./absent"):
        with pytest.raises(FileNotFoundError, match="absent"):
            Extractor.from_pretrained(absent)
    for text in ("{", "[]"):
        (tmp_path / "preprocessor_config.json").write_text(text)
        with pytest.raises(ValueError, match=r"preprocessor_config\.json .* JSON"):
            Extractor.from_pretrained(tmp_path)


def test_a_name_needs_the_hubs_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(ImportError, match="pip install huggingface_hub"):
        Extractor.from_pretrained("openai/whisper-tiny")


def test_a_folder_needs_no_other_package(folder):
    program = "import sys, melstream; melstream.Extractor.from_pretrained(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, folder(preprocessor_config=WHISPER)], text=True)
    assert "numpy" in modules.split() and not {"torch", "transformers", "huggingface_hub"} & set(modules.split())
