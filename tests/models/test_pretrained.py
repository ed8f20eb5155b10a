"""Extractor.from_pretrained against the classes of transformers themselves."""

import json
import pickle

import numpy as np
import pytest
from extractors import SETTINGS, SPEECH, assert_close, call, make, settings, speech, variants
from melstream import AudioWarning, Extractor

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:At least one mel filter")]

CASES = [case for case in variants(SETTINGS) if case[0] != "GraniteSpeech5" and case != ("CohereAsr", 0)]
ONLY_VALID_FRAMES = ("Parakeet", "NemotronAsrStreaming", "CohereAsr", "Gemma4Audio")


def one_clip(name, original, clip):
    batch = call(original, [clip])
    key = next(key for key in ("input_features", "audio_input_features", "input_values") if key in batch)
    features = np.asarray(batch[key][0])
    if name in ONLY_VALID_FRAMES:
        return features[np.asarray(batch.get("attention_mask", batch.get("input_features_mask"))[0])]
    return features[0] if name == "Clap" else features


def both(name, folder, **arguments):
    """Ours and the original, from one file. Some classes do not save all their arguments, so those are added."""
    saved = json.loads(make(name, **arguments).to_json_string()) | arguments
    (folder / "preprocessor_config.json").write_text(json.dumps(saved))
    return Extractor.from_pretrained(folder), type(make(name)).from_pretrained(folder)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize(("name", "index"), CASES)
def test_one_clip_is_the_originals(name, index, tmp_path):
    ours, original = both(name, tmp_path, **settings(name, index))
    edge = 32 * ours.hop_length  # a multiple of Gemma's 128 samples, Dots3's 8 frames and the codecs' hop too
    window = len(ours.window) % ours.hop_length
    for length in (edge - 1, edge, edge + 1, edge + window - 1, edge + window, edge + ours.hop_length + window, 30011):
        assert_close(ours(speech(length)), one_clip(name, original, speech(length)), f"{length} samples")
    clip = np.concatenate([speech(5000), np.zeros(5000, np.float32), speech(5000) / 4])
    assert_close(ours(clip), one_clip(name, original, clip), "with silence")

    ours.save(tmp_path / "ours.json")
    for copy in (pickle.loads(pickle.dumps(ours)), Extractor.load(tmp_path / "ours.json")):
        np.testing.assert_array_equal(copy.batch([clip]).features[0], ours(clip))


@pytest.mark.parametrize("name", ["Whisper", "Gemma3nAudio", "Gemma4Audio", "UnivNet", "Clvp", "AST"])
def test_a_long_clip_is_cut_where_the_original_cuts_it(name, tmp_path):
    ours, original = both(name, tmp_path)
    with pytest.warns(AudioWarning, match="its end was left out"):
        assert_close(ours(speech(500_000)), one_clip(name, original, speech(500_000)))


@pytest.mark.parametrize("name", ["Qwen3ASR", "VoxtralRealtime", "Dots3Note"])
def test_a_long_clip_is_whole_where_the_original_keeps_it(name, tmp_path):
    ours, original = both(name, tmp_path)
    assert_close(ours(speech(500_000)), one_clip(name, original, speech(500_000)))


@pytest.mark.parametrize("name", ["Whisper", "Speech2Text", "Gemma3nAudio"])
def test_dither_is_as_strong_as_the_originals(name, tmp_path):
    plain = {"Whisper": {"chunk_length": 5}, "Speech2Text": {"do_ceptral_normalize": False}}
    ours, original = both(name, tmp_path, dither=0.01, **plain.get(name, {"input_scale_factor": 4}))
    silence = np.zeros(80000, np.float32)
    assert ours(silence).mean() == pytest.approx(one_clip(name, original, silence).mean(), abs=0.05)


@pytest.mark.parametrize(
    ("name", "arguments"), [("Gemma3nAudio", {"hop_length_ms": 5}), ("GraniteSpeech", {"n_mels": 40})]
)
def test_a_setting_that_transformers_loses_is_lost_with_a_warning(name, arguments, tmp_path):
    make(name, **arguments).save_pretrained(tmp_path)
    with pytest.warns(UserWarning, match="transformers loads it as") as caught:
        ours = Extractor.from_pretrained(tmp_path)
    assert caught[0].filename == __file__
    assert_close(ours(speech(9000)), one_clip(name, type(make(name)).from_pretrained(tmp_path), speech(9000)))


def test_whisper_by_name_and_as_a_processor_saves_it(tmp_path):
    from transformers import AutoProcessor

    processor = AutoProcessor.from_pretrained("openai/whisper-tiny")
    processor.save_pretrained(tmp_path)
    ours = Extractor.from_pretrained("openai/whisper-tiny")
    assert repr(ours) == repr(Extractor.from_pretrained(tmp_path)) == "Extractor('whisper-30s')"
    assert_close(ours(speech(50000)), one_clip("Whisper", processor.feature_extractor, speech(50000)))
    assert ours.from_file(SPEECH).shape == (80, 3000)


def test_a_model_on_the_hub_that_takes_the_waveform_is_refused():
    with pytest.raises(ValueError, match="takes the waveform"):
        Extractor.from_pretrained("facebook/wav2vec2-base-960h")


def test_a_cached_model_loads_offline_and_another_does_not(monkeypatch):
    online = Extractor.from_pretrained("openai/whisper-tiny")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert Extractor.from_pretrained("openai/whisper-tiny").settings == online.settings
    with pytest.raises(OSError, match="cache"):
        Extractor.from_pretrained("openai/whisper-tiny", revision="never-fetched")


def test_the_refusals_name_real_classes():
    import transformers
    from melstream._pretrained import _REFUSED

    assert [name for name in _REFUSED if not hasattr(transformers, f"{name}FeatureExtractor")] == []


@pytest.mark.parametrize(
    ("name", "preset", "length", "masked"),
    [
        ("Whisper", "whisper-30s", lambda n: n // 160, lambda n: -(-n // 160)),
        ("Qwen3ASR", "qwen3-asr", lambda n: n // 160, lambda n: -(-n // 160)),
        ("VoxtralRealtime", "voxtral-realtime", lambda n: n // 160, lambda n: (n - 240) // 160),
        ("SeamlessM4T", "w2v-bert", lambda n: (n - 80) // 320, lambda n: (n - 240) // 320),
        ("Gemma3nAudio", "gemma3n", lambda n: (-(-n // 128) * 128 - 353) // 160, lambda n: -(-n // 160)),
        ("Parakeet", "parakeet", lambda n: n // 160, None),
        ("NemotronAsrStreaming", "nemotron", lambda n: n // 160, None),
        ("Phi4Multimodal", "phi4", lambda n: (n - 240) // 160, None),
        ("Speech2Text", "speech2text", lambda n: (n - 240) // 160, None),
    ],
)
def test_lengths_and_masks_are_as_the_manual_says(name, preset, length, masked):
    counts = [9600, 9601, 9679, 9680, 9840]
    clips = [speech(count) for count in counts]
    batch = call(make(name), [*clips, speech(12000)], padding="longest", return_attention_mask=True)
    (mask,) = (value for key, value in batch.items() if key.endswith("mask"))
    assert Extractor(preset).batch(clips).lengths.tolist() == [length(count) for count in counts]
    assert [int(row.sum()) for row in mask[:-1]] == [(masked or length)(count) for count in counts]
