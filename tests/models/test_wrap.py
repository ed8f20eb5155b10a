"""melstream.transformers.wrap against the classes that it wraps."""

import copy
import pickle
import sys

import numpy as np
import pytest
from extractors import SETTINGS, assert_close, call, make, settings, speech, variants
from melstream import Extractor

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:At least one mel filter")]

SERVED = [name for name in SETTINGS if name not in ("NeuCodec", "Xcodec2", "Inkling", "UnivNet")]
HOOK = "_torch_extract_fbank_features"
CALLS = [
    {},
    {"padding": "longest", "truncation": False, "return_attention_mask": True, "return_tensors": "pt"},
    {"padding": "max_length", "max_length": 9000, "truncation": True, "return_tensors": "np"},
    {"padding": True, "pad_to_multiple_of": 48, "do_normalize": True, "center": False},
]


def wrap(obj):
    from melstream.transformers import wrap

    return wrap(obj)


@pytest.fixture
def computed(monkeypatch):
    """Grows by an item whenever melstream has computed features."""
    results, compute = [], Extractor.__call__
    monkeypatch.setattr(Extractor, "__call__", lambda *arguments: results.append(compute(*arguments)) or results[-1])
    return results


def assert_same_batch(ours, theirs):
    assert type(ours) is type(theirs) and list(ours) == list(theirs)
    for key in theirs:
        assert type(ours[key]) is type(theirs[key]), key
        for our_row, their_row in zip(ours[key], theirs[key], strict=True):
            assert getattr(our_row, "dtype", None) == getattr(their_row, "dtype", None), key
            if np.asarray(their_row).dtype.kind == "f":
                assert_close(np.asarray(our_row), np.asarray(their_row), key)
            else:
                np.testing.assert_array_equal(our_row, their_row, key)


def seeded(function, *arguments, **keywords):
    import torch

    np.random.seed(0)
    torch.manual_seed(0)
    return function(*arguments, **keywords)


@pytest.mark.parametrize(("name", "index"), variants(SERVED))
def test_a_batch_is_the_originals(name, index, computed):
    original = make(name, **settings(name, index))
    wrapped = wrap(original)
    assert isinstance(wrapped, type(original)) and wrapped.to_json_string() == original.to_json_string()
    clips = [speech(8800), speech(4321, 7000) / 8, speech(8160, 20000)]
    for arguments in CALLS[: 1 if name in ("GraniteSpeech", "Dots3Note") else 2 if index or name == "Clap" else None]:
        if name == "Clap":  # Its padding and truncation mean something else.
            arguments = arguments and {"padding": "repeat", "max_length": 8000, "return_tensors": "pt"}
        if name in ("Speech2Text", "SpeechT5"):  # They hand every other argument on to pad.
            arguments = {key: value for key, value in arguments.items() if key not in ("do_normalize", "center")}
        computed.clear()
        assert_same_batch(seeded(call, wrapped, clips, **arguments), seeded(call, original, clips, **arguments))
        assert computed, arguments


@pytest.mark.parametrize("name", ["Whisper", "MossTranscribeDiarize", "Qwen3ASR", "CohereAsr", "Gemma3nAudio", "AST"])
def test_long_audio_is_the_originals(name):
    original, clips = make(name), [speech(600_001), speech(20000)]
    arguments = {"truncation": False, "padding": "longest", "return_attention_mask": True}
    assert_same_batch(call(wrap(original), clips, **arguments), call(original, clips, **arguments))


@pytest.mark.parametrize(
    ("name", "available"),
    [("Whisper", "is_torch_available"), ("AST", "is_speech_available"), ("Speech2Text", "is_speech_available")],
)
def test_the_paths_without_torch_or_torchaudio(name, available, monkeypatch, computed):
    monkeypatch.setattr(sys.modules[type(make(name)).__module__], available, lambda: False)
    original = make(name, sampling_rate=8000, chunk_length=1)
    wrapped = wrap(original)
    computed.clear()
    assert_same_batch(call(wrapped, speech(7000)), call(original, speech(7000)))
    assert computed


@pytest.mark.parametrize("name", ["Whisper", "Speech2Text", "Gemma3nAudio"])
def test_dither_goes_to_the_original(name):
    original = make(name, dither=0.01)
    ours, theirs = (seeded(call, each, speech(4000)).input_features for each in (wrap(original), original))
    np.testing.assert_array_equal(ours, theirs)


def test_odd_input_goes_to_the_original():
    import torch

    whisper, granite, ast = make("Whisper", chunk_length=1), make("GraniteSpeech"), make("SeamlessM4T")
    broken = np.append(speech(4000), np.float32("nan"))
    np.testing.assert_array_equal(call(wrap(whisper), broken).input_features, call(whisper, broken).input_features)
    integers = (speech(4000) * 1000).astype(np.int32)
    np.testing.assert_array_equal(call(wrap(ast), integers).input_features, call(ast, integers).input_features)
    with pytest.raises(RuntimeError, match="Padding size"):
        call(wrap(whisper), speech(100), padding="longest")
    learnt = torch.tensor(speech(4000), requires_grad=True)
    assert_same_batch(wrap(granite)(learnt), granite(learnt))
    assert wrap(granite)(torch.zeros(4000), device="meta").input_features.is_meta


def test_later_changes_count_and_the_original_is_left_alone():
    original = make("Whisper", chunk_length=1)
    state = np.random.get_state()[1].copy(), np.random.get_state()[2]
    wrapped, _ = wrap(original), wrap(make("Clap", max_length_s=1))
    np.testing.assert_equal(np.random.get_state()[1:3], state)
    assert wrap(wrapped) is wrapped
    wrapped.hop_length = 200
    assert original.hop_length == 160 and type(original) is type(make("Whisper"))
    assert_same_batch(call(wrapped, speech(4000)), call(make("Whisper", chunk_length=1, hop_length=200), speech(4000)))


@pytest.mark.parametrize("name", SERVED)
def test_it_pickles_and_saves_the_originals_file(name, tmp_path):
    from transformers import AutoFeatureExtractor

    wrapped = wrap(make(name))
    for copied in (pickle.loads(pickle.dumps(wrapped)), copy.deepcopy(wrapped)):
        assert type(copied) is type(wrapped) and vars(copied).keys() == vars(wrapped).keys()
    wrapped.save_pretrained(tmp_path)
    assert "melstream" not in (tmp_path / "preprocessor_config.json").read_text()
    assert type(AutoFeatureExtractor.from_pretrained(tmp_path)) is type(make(name))


def test_a_subclass_is_served_unless_it_computes_something_else():
    class Renamed(type(make("Whisper"))):
        pass

    class Louder(Renamed):
        def _torch_extract_fbank_features(self, waveform, device="cpu"):
            return super()._torch_extract_fbank_features(waveform * 1.02, device)

    assert isinstance(wrap(Renamed()), Renamed)
    with pytest.raises(RuntimeError, match=r"differ from those of Louder in transformers .* by 0\.004"):
        wrap(Louder())


def test_a_method_that_has_moved_is_noticed(monkeypatch):
    original = make("Whisper")
    kind, method = type(original), getattr(type(original), HOOK)
    monkeypatch.setattr(kind, HOOK, lambda *arguments: method(*arguments)[..., 1:])
    with pytest.raises(RuntimeError, match="in type or shape"):
        wrap(original)
    monkeypatch.setattr(kind, HOOK, lambda self, waveform, device, extra: method(self, waveform))
    monkeypatch.setattr(kind, "__call__", lambda self, clips, **_: getattr(self, HOOK)(clips[0], "cpu", 1))
    with pytest.raises(RuntimeError, match="could not be compared"):
        wrap(original)
    monkeypatch.setattr(kind, "__call__", lambda self, clips, **_: method(self, clips[0]))
    with pytest.raises(RuntimeError, match=f"does not call {HOOK}"):
        wrap(original)


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="does not serve Wav2Vec2FeatureExtractor; it serves AST, "):
        wrap(make("Wav2Vec2"))
    with pytest.raises(TypeError, match="not str"):
        wrap("openai/whisper-tiny")
