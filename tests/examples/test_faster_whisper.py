"""examples/faster_whisper_frontend.py against faster-whisper itself:  .ci/run faster_whisper

WHISPER_MODEL is a folder with openai/whisper-tiny, converted for CTranslate2.
"""

import os
import runpy
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from faster_whisper import BatchedInferencePipeline, WhisperModel, decode_audio

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "faster_whisper_frontend.py"
SAMPLE = str(ROOT / "samples" / "speech.flac")
example = runpy.run_path(str(EXAMPLE))
transcribe, features_for = example["transcribe"], example["features_for"]

# No sentence comes twice, since Whisper skips or invents repetitions at the slightest cause.
STORY = """The morning train left the station a few minutes after seven. Most of the people on board were reading the
news, and some were still asleep. Outside the window, the fields were covered with snow. A little girl asked her father
how long it would take to reach the city. He looked at his watch and said that they would be there before noon. At the
next stop, an old woman came in with a basket of apples. She gave one to the girl, and told her a story about the sea.
When the train finally arrived, the sun was shining and the streets were full of music. Nobody wanted to go to work that
day, so they all went to the park instead."""


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-nostdin", "-loglevel", "error", *map(str, words)], check=True, timeout=120)


@pytest.fixture(scope="module")
def model():
    return WhisperModel(os.environ["WHISPER_MODEL"], device="cpu", cpu_threads=1)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """About 40 seconds of speech, as a stereo MP3 at 44.1 kHz."""
    folder = tmp_path_factory.mktemp("story")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "160", "-w", folder / "story.wav", STORY], check=True, timeout=60)
    ffmpeg("-i", folder / "story.wav", "-ar", 44100, "-ac", 2, folder / "story.mp3")
    return str(folder / "story.mp3")


def lines_of(segments):
    return [(s.start, s.end, s.text, [(w.start, w.end, w.word) for w in s.words or []]) for s in segments]


def require_stock_transcript(model, file, **options):
    # At the higher temperatures that it falls back on, faster-whisper draws its tokens at random.
    segments, info = transcribe(model, file, temperature=0, **options)
    ours = lines_of(segments)
    stock = WhisperModel(os.environ["WHISPER_MODEL"], device="cpu", cpu_threads=1)
    stock_segments, stock_info = stock.transcribe(file, temperature=0, **options)
    assert ours == lines_of(stock_segments)
    assert info.language == stock_info.language
    assert 0 <= stock_info.duration - info.duration < 0.01
    return ours


def test_the_sample_gives_the_stock_transcript(model):
    assert "energy of a sound" in "".join(text for _, _, text, _ in require_stock_transcript(model, SAMPLE))


def test_a_recording_of_two_windows_gives_the_stock_transcript(model, story):
    _, end, text, _ = require_stock_transcript(model, story)[-1]
    assert end > 30 and "park" in text


@pytest.mark.parametrize(
    "options", [{"word_timestamps": True}, {"clip_timestamps": [8, 20]}, {"chunk_length": 20}], ids=",".join
)
def test_options_that_read_the_features_work(model, story, tmp_path, options):
    """At 16 kHz both sides read the same samples. Resampled, a few round apart, which can move a word by 20 ms."""
    file = str(tmp_path / "story.wav")
    ffmpeg("-i", story, "-ar", 16000, "-ac", 1, file)
    assert require_stock_transcript(model, file, language="en", beam_size=1, **options)


@pytest.mark.parametrize("samples", [32000, 32001, 32159])
def test_the_features_are_the_stock_ones_to_the_last_frame(model, tmp_path, samples):
    """The clip stops in mid-word, where the added zeros matter."""
    file = str(tmp_path / "cut.wav")
    ffmpeg("-i", SAMPLE, "-af", f"aresample=16000,atrim=end_sample={samples}", file)
    np.testing.assert_allclose(features_for(model, file), model.feature_extractor(decode_audio(file)), 0, 1e-4)


def test_only_the_features_are_allocated(model, story, tmp_path):
    file = tmp_path / "long.wav"
    ffmpeg("-stream_loop", -1, "-i", story, "-t", 600, "-ar", 16000, "-ac", 1, file)
    tracemalloc.start()
    try:
        transcribe(model, file, language="en")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    features_bytes = 4 * 80 * 60001  # the waveform would take twice as much
    assert features_bytes <= peak < 1.2 * features_bytes


def test_two_transcripts_from_one_model_do_not_mix(model, story):
    extractor = model.feature_extractor
    first, _ = transcribe(model, SAMPLE, language="en", chunk_length=20)
    second, _ = transcribe(model, story, language="en", clip_timestamps=[0, 4])
    assert "energy" in next(first).text and "morning" in next(second).text
    assert model.feature_extractor is extractor and extractor.nb_max_frames == 3000


def test_what_needs_the_waveform_is_refused(model):
    with pytest.raises(ValueError, match="vad_filter"):
        transcribe(model, SAMPLE, vad_filter=True)
    with pytest.raises(TypeError, match="BatchedInferencePipeline"):
        transcribe(BatchedInferencePipeline(model), SAMPLE)


def test_it_runs_as_a_program():
    command = [sys.executable, EXAMPLE, SAMPLE, "--model", os.environ["WHISPER_MODEL"]]
    assert "energy of a sound" in subprocess.check_output(command, text=True, timeout=300)
