"""Collate, Ray's actor and lhotse's extractor give a request what from_file gives it."""

import awkward
import melstream
import numpy as np
import pytest
from answers import digest, of_batch, of_row

pytestmark = pytest.mark.torch


@pytest.fixture(scope="module")
def collate():
    return pytest.importorskip("melstream.torch").Collate


@pytest.mark.parametrize("how", [{}, {"waveforms": True}, {"augment": np.copy}], ids=["plain", "waveforms", "augment"])
def test_collate(case, collate, how):
    assert of_batch(collate(case.extractor, on_error="skip", **how)(case.segments())) == case.expected


def test_waveforms_are_what_the_features_were_made_from(case, collate):
    batch = collate(case.extractor, on_error="skip", waveforms=True)(case.segments())
    for waveform, length, expected in zip(batch.waveforms, batch.waveform_lengths, case.expected, strict=True):
        if length:
            assert digest(case.extractor(waveform[:length])) == expected.features


@pytest.mark.parametrize("how", [{}, {"waveforms": True}], ids=["plain", "waveforms"])
@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
def test_crops_at_other_speeds(case, collate, how):
    segments = case.segments()[:9]
    speed = segments[0].speed * 1.1
    batch = collate(case.extractor, duration=0.25, speeds=[1.1], on_error="skip", **how)(segments)
    for segment, offset, answer in zip(segments, batch.offsets.tolist(), of_batch(batch), strict=True):
        if answer.error:
            continue
        crop = melstream.Segment(case.path, offset, 0.25 * speed, **dict(case.options) | {"speed": speed})
        assert segment.offset - 1e-4 <= offset <= segment.offset + segment.duration
        assert digest(case.extractor.from_file(crop)) == answer.features


@pytest.mark.parametrize("name", ["surround.flac", "plain.m4a", "hole.mp3", "placeholder.wav"])
def test_rays_actor(recording, name):
    ray, arrow = pytest.importorskip("melstream.ray"), pytest.importorskip("pyarrow")
    path, extractor = str(recording(name)), melstream.Extractor("whisper", on_damage="keep")
    rows = [{"path": path, "from": float(offset), "for": duration} for offset, duration in awkward.PARTS]
    table = ray.ExtractFeatures(extractor, "path", 500, "from", "for")(arrow.Table.from_pylist(rows))
    columns = [table[column].to_pylist() for column in ("length", "error", "damage", "doubt")]
    answers = list(map(of_row, table["features"].combine_chunks().to_numpy(), *columns))
    assert answers == of_batch(extractor.batch([melstream.Segment(path, *part) for part in awkward.PARTS]))


def test_lhotses_extractor(recording):
    lhotse = pytest.importorskip("melstream.lhotse")
    segment = melstream.Segment(recording("odd-rate.wav"), 3, 2)
    features = lhotse.MelstreamExtractor("lhotse").extract(*melstream.load(segment, mono=False))
    assert digest(features) == digest(melstream.Extractor("lhotse").from_file(segment))
    with pytest.raises(ValueError, match="only the start of a cut of 45.00 s"):
        lhotse.MelstreamExtractor("whisper-30s").extract(np.zeros(45 * 16000, "f"), 16000)
