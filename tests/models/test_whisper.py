"""A wrapped processor in the tools of transformers and datasets, with openai/whisper-tiny."""

import pickle
import runpy

import melstream
import numpy as np
import pytest
from extractors import ROOT, SPEECH, assert_close, make, speech

pytestmark = pytest.mark.torch

MODEL = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def processors():
    """The wrapped one and the stock one."""
    from melstream.transformers import wrap
    from transformers import AutoProcessor

    stock = AutoProcessor.from_pretrained(MODEL)
    return wrap(stock), stock


def test_a_processor_stays_one_and_saves_the_same_files(processors, tmp_path):
    from melstream.transformers import Wrapped

    wrapped, stock = processors
    assert type(wrapped) is type(stock) and not isinstance(stock.feature_extractor, Wrapped)
    assert isinstance(pickle.loads(pickle.dumps(wrapped)).feature_extractor, Wrapped)
    files = []
    for name, processor in zip(("wrapped", "stock"), processors, strict=True):
        processor.save_pretrained(tmp_path / name)
        files.append({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()})
    assert files[0] == files[1]


def test_a_processor_may_call_its_extractor_an_audio_processor(processors):
    from melstream.transformers import Wrapped, wrap
    from transformers import GraniteSpeechProcessor

    assert isinstance(
        wrap(GraniteSpeechProcessor(make("GraniteSpeech"), processors[1].tokenizer)).audio_processor, Wrapped
    )


def test_the_pipeline_transcribes_short_and_long_audio_alike(processors):
    from melstream.transformers import Wrapped
    from transformers import pipeline

    samples, rate = melstream.load(SPEECH)
    short = melstream.resample(samples, rate, 16000).ravel()
    clips = [short, np.concatenate([short, np.zeros(31 * 16000 - len(short), np.float32), short])]
    texts = []
    for processor in processors:
        transcribe = pipeline("automatic-speech-recognition", MODEL, feature_extractor=processor.feature_extractor)
        assert isinstance(transcribe.feature_extractor, Wrapped) == (not texts)
        settings = {"language": "en", "num_beams": 1, "max_new_tokens": 40}
        texts.append([transcribe(clip, return_timestamps=True, generate_kwargs=settings) for clip in clips])
    assert texts[0] == texts[1] and len(texts[0][0]["text"].split()) > 5


def test_datasets_maps_in_two_processes(processors):
    from datasets import Dataset
    from datasets.fingerprint import Hasher
    from melstream.transformers import Wrapped, wrap

    wrapped, stock = (processor.feature_extractor for processor in processors)

    def features(row):
        assert isinstance(wrapped, Wrapped)
        return {"features": wrapped(row["samples"], sampling_rate=16000, padding="longest").input_features[0]}

    clips = [speech(4000 + 500 * index) for index in range(4)]
    mapped = Dataset.from_dict({"samples": clips}).map(features, num_proc=2).with_format("numpy")
    for clip, row in zip(clips, mapped, strict=True):
        assert_close(row["features"], stock(clip, sampling_rate=16000, padding="longest").input_features[0])
    assert Hasher.hash(wrapped) == Hasher.hash(wrap(stock)) != Hasher.hash(stock)  # so map finds its cache again


def test_fine_tuning_gives_the_same_loss_and_transcript(processors, tmp_path):
    import pyarrow
    import pyarrow.parquet
    from transformers import AutoProcessor

    rows = [
        {"audio": {"bytes": SPEECH.read_bytes(), "path": "speech.flac"}, "text": text} for text in ("One.", "And two.")
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "rows.parquet")
    finetune = runpy.run_path(ROOT / "examples" / "finetune_whisper.py")["finetune"]
    (our_losses, our_text), (losses, text) = (
        finetune(MODEL, processor, str(tmp_path / "rows.parquet"), str(tmp_path / name), steps=2, batch_size=1)
        for name, processor in zip(("wrapped", "stock"), processors, strict=True)
    )
    assert len(losses) == 2 and our_losses == pytest.approx(losses, rel=1e-3)
    assert our_text == text and text
    assert type(AutoProcessor.from_pretrained(tmp_path / "wrapped").feature_extractor) is type(make("Whisper"))
