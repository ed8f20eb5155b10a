"""melstream.torch.Collate, and the example that uses it."""

import io
import re
import tracemalloc

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import MIB, ROOT, SPEECH, assert_same, noise, run_python, speech_claiming, write_wav

torch = pytest.importorskip("torch")
Collate = pytest.importorskip("melstream.torch").Collate

pytestmark = pytest.mark.torch


@pytest.mark.parametrize("preset", ["logmel", "whisper"])
def test_crops_are_the_features_at_their_offsets(preset, stereo):
    extractor = Extractor(preset)
    path, pcm = stereo
    items = [(path, 1), (SPEECH.read_bytes(), 2), (speech_claiming(0), 3), (torch.from_numpy(pcm), 44100, 4)]
    batch = Collate(extractor, duration=0.5)([*items, (noise(800), 16000, 5)])
    assert batch.labels.tolist() == [1, 2, 3, 4, 5]
    assert batch.lengths.tolist() == [extractor.frames(8000)] * 4 + [extractor.frames(800)]
    assert (batch.offsets[:4] > 0).all() and batch.offsets[4] == 0
    assert batch.status == [melstream.ItemStatus()] * 5
    for row, offset, file in zip(batch.features, batch.offsets.tolist(), [path, SPEECH, SPEECH], strict=False):
        assert_same(row.numpy(), extractor.from_file(file, offset, 0.5))
    start = round(batch.offsets[3].item() * 44100)
    assert_same(batch.features[3].numpy(), extractor.batch([(pcm[:, start : start + 22050], 44100)]).features[0])


def test_only_the_crop_is_decoded():
    """A hole spoils only the crops that touch it."""
    content = bytearray(SPEECH.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 200] = bytes(200)
    batch = Collate(Extractor(), duration=0.2, on_error="skip")([content] * 60)
    read = batch.offsets[batch.lengths > 0]
    assert read.min() < 1 and read.max() > 4
    with pytest.raises(melstream.DecodeError):
        Extractor().from_file(content)


def test_crops_reach_both_ends():
    offsets = Collate(Extractor(), duration=0.1)([noise(1602)] * 50).offsets
    assert set((offsets * 16000).round().tolist()) == {0, 1, 2}


def test_labels_and_errors(not_audio):
    collate = Collate(Extractor(), max_frames=20, on_error="skip")
    batch = collate([(SPEECH, "text", {"id": 1}), (not_audio, "more", {"id": 2})])
    assert batch.features.shape == (2, 20, 80)
    assert list(batch.labels[0]) == ["text", "more"] and batch.labels[1]["id"].tolist() == [1, 2]
    assert batch.status[0].cut and "page.wav" in batch.status[1].error
    assert collate([SPEECH, noise(500), melstream.load(SPEECH)]).labels is None
    with pytest.raises(ValueError, match="rate"):
        collate([(noise(500), 7)])
    with pytest.raises(TypeError, match="dict"):
        collate([{"speech": SPEECH}])


@pytest.mark.parametrize("workers", [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}])
def test_crops_differ_by_epoch_worker_and_seed_and_repeat(workers):
    def offsets(seed):
        collate, generator = Collate(Extractor(), duration=0.1, seed=seed), torch.Generator().manual_seed(0)
        loader = torch.utils.data.DataLoader([SPEECH] * 8, 2, collate_fn=collate, generator=generator, **workers)
        return [tuple(batch.offsets.tolist()) for _ in range(2) for batch in loader]

    first = offsets(1)
    assert offsets(1) == first
    assert len({*first, *offsets(2)}) == 16


def test_the_example_learns():
    losses = re.findall(r"loss ([\d.]+)", run_python(ROOT / "examples" / "train_classifier.py"))
    assert float(losses[-1]) < float(losses[0]) / 2


def test_dict_rows_and_labels_of_unequal_length():
    collate = Collate(Extractor("whisper"))
    rows = [
        {"audio": {"bytes": SPEECH.read_bytes(), "path": None}, "tokens": [1, 2, 3], "text": "a", "speaker": 7},
        {"audio": noise(8000), "sampling_rate": 8000, "tokens": [], "text": "b", "speaker": 8},
        {"path": SPEECH, "tokens": [4], "text": None, "speaker": 9},
    ]
    batch = collate(rows)
    assert batch.labels["tokens"].tolist() == [[1, 2, 3], [-100] * 3, [4, -100, -100]]
    assert batch.labels["tokens"].dtype == torch.int64
    assert batch.labels["text"] == ["a", "b", None] and batch.labels["speaker"].tolist() == [7, 8, 9]
    assert batch.lengths[1] == 100 and batch.mask.sum(1).tolist() == batch.lengths.tolist() and len(batch) == 5
    assert collate([(SPEECH, torch.tensor([1, 2])), (SPEECH, torch.tensor([3]))]).labels.tolist() == [[1, 2], [3, -100]]
    assert Collate(Extractor(), label_fill=0)([(SPEECH, [1, 2]), (SPEECH, [3, 4])]).labels.tolist() == [[1, 2], [3, 4]]


def test_segments_are_cropped_within_themselves():
    extractor, segments = Extractor(), [melstream.Segment(SPEECH, 1, 0.6), melstream.Segment(SPEECH, 2, 0.3)]
    assert_same(Collate(extractor)(segments).features.numpy(), extractor.batch(segments).features)
    batch = Collate(extractor, duration=0.5)(segments * 10)
    assert batch.lengths.tolist() == [51, 31] * 10 and (batch.offsets[1::2] == 2).all()
    assert 1 <= batch.offsets[::2].min() < batch.offsets[::2].max() <= 1.1


@pytest.mark.parametrize("options", [{"preset": "whisper"}, {"channel": 1}, {"channel": "all", "max_channels": 2}])
def test_speeds_and_aligned_waveforms(options, stereo, not_audio):
    extractor, (path, pcm) = Extractor(**options), stereo
    items = [path] * 8 + [(pcm, 44100), not_audio]
    how = {"duration": 0.5, "speeds": (0.9, 1, 1.1), "on_error": "skip", "seed": 1}
    plain, batch = Collate(extractor, **how)(items), Collate(extractor, **how, waveforms=True)(items)
    assert set(batch.speeds.tolist()) == {0.9, 1, 1.1} and batch.waveform_lengths.tolist() == [8000] * 9 + [0]
    assert_same(batch.features.numpy(), plain.features.numpy())
    assert batch.status == plain.status and batch.mask.shape == (10, extractor.frames(8000))
    for row, offset, speed in zip(batch.features[:8], batch.offsets.tolist(), batch.speeds.tolist(), strict=False):
        assert_same(row.numpy(), extractor.from_file(path, offset, 0.5 * speed, speed=speed))
    assert_same(Extractor(**options | {"channel": "mean"})(batch.waveforms[0]), batch.features[0].numpy())


def test_a_hook_changes_the_waveform():
    extractor = Extractor()
    batch = Collate(extractor, augment=lambda samples: samples + noise(len(samples)))([SPEECH])
    samples = melstream.load(SPEECH, 16000)[0]
    assert_same(batch.features[0].numpy(), extractor(samples + noise(len(samples))))


@pytest.mark.parametrize("item", [SPEECH, noise(800)], ids=["file", "array"])
def test_dither_differs_by_row_and_batch_and_repeats_with_the_seed(item):
    def rows(seed):
        collate = Collate(Extractor(dither=0.1), seed=seed)
        return [row.numpy().tobytes() for _ in range(2) for row in collate([item] * 2).features]

    assert rows(1) == rows(1) and len({*rows(1), *rows(2)}) == 8


def test_a_crop_is_drawn_again_if_the_header_overstates_the_length():
    extractor = Extractor(on_damage="keep")
    batch = Collate(extractor, duration=1)([speech_claiming(100 * 22050)] * 8)
    assert batch.lengths.tolist() == [101] * 8
    for row, offset in zip(batch.features, batch.offsets.tolist(), strict=True):
        assert_same(row.numpy(), extractor.from_file(SPEECH, offset, 1))


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100])
@pytest.mark.parametrize("samples", [16384, 8192, 7777])
@pytest.mark.parametrize("how", [{}, {"augment": np.copy}])
def test_a_crop_has_exactly_its_samples_from_any_rate(rate, samples, how, tmp_path):
    pcm = noise(2 * rate, dtype="int16")
    collate = Collate(Extractor("vocos"), duration=samples / 24000, speeds=(0.9, 1, 1.1), waveforms=True, **how)
    batch = collate([write_wav(tmp_path / "a.wav", pcm, rate), (pcm, rate)] * 3)
    assert batch.waveforms.shape == (6, samples) and batch.waveform_lengths.tolist() == [samples] * 6


@pytest.mark.parametrize(
    ("preset", "samples"), [("logmel", 48000), ("whisper", 48000), ("kaldi-fbank", 48240), ("hifigan", 76800)]
)
def test_waveforms_end_where_max_frames_does(preset, samples, tmp_path):
    extractor, seen = Extractor(preset), []
    long = write_wav(tmp_path / "long.wav", np.tile(noise(16000, dtype="int16"), 200), 16000)
    items = [long, melstream.Segment(long, 0, 2.99)]
    tracemalloc.start()
    batch = Collate(extractor, max_frames=300, waveforms=True)(items)
    augmented = Collate(extractor, max_frames=300, augment=lambda x: seen.append(len(x)) or x)(items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * MIB
    assert seen == batch.waveform_lengths.tolist() == [samples, len(melstream.load(items[1], extractor.sample_rate)[0])]
    assert_same(batch.features.numpy(), extractor.batch(items, 300).features)
    assert augmented.status == batch.status == [melstream.ItemStatus(cut=True), melstream.ItemStatus()]
    assert augmented.lengths.tolist() == batch.lengths.tolist()


@pytest.mark.parametrize("how", [{}, {"speeds": (0.9, 1.1)}, {"augment": np.copy}, {"duration": 0.1}])
def test_segments_share_one_reading_whatever_is_done_with_them(how):
    class Counting(io.BytesIO):
        given = 0

        def read(self, size):
            content = super().read(size)
            self.given += len(content)
            return content

    file = Counting(SPEECH.read_bytes())
    Collate(Extractor(), **how)([melstream.Segment(file, index / 4, 0.25) for index in reversed(range(20))])
    assert file.given < 1.5 * SPEECH.stat().st_size


def test_what_augment_may_return():
    extractor, pcm = Extractor(), noise(8000, dtype="int16")
    batch = Collate(extractor, augment=lambda _: pcm, waveforms=True)([SPEECH])
    assert_same(batch.features[0].numpy(), extractor(pcm))
    assert_same(batch.waveforms[0].numpy(), pcm / np.float32(32768))
    for wrong in (None, pcm.astype("int32"), "loud"):
        with pytest.raises(TypeError, match="augment must return"):
            Collate(extractor, augment=lambda _, wrong=wrong: wrong, on_error="skip")([SPEECH])
    with pytest.raises(ValueError, match=r"augment returned the shape \(2, 8000\)"):
        Collate(extractor, augment=lambda _: np.stack([pcm, pcm]), waveforms=True)([SPEECH])


def test_augment_is_called_in_the_order_of_the_items():
    lengths = []
    items = [melstream.Segment(SPEECH, 3, 0.3), noise(99), melstream.Segment(SPEECH, 1, 0.1)]
    Collate(Extractor(), augment=lambda x: lengths.append(len(x)) or x)(items)
    assert lengths == [4800, 99, 1600]


def test_times_in_a_dict_row_are_labels_and_get_one_warning():
    collate, row = Collate(Extractor()), {"audio": SPEECH, "offset": 1, "duration": 2}
    with pytest.warns(melstream.AudioWarning, match="Segment") as caught:
        batches = [collate([row, row]) for _ in range(2)]
    assert len(caught) == 1 and batches[1].labels["offset"].tolist() == [1, 1]
    assert_same(batches[1].features[0].numpy(), Extractor().from_file(SPEECH))


def test_the_last_item_may_lack_a_label():
    assert Collate(Extractor())([(SPEECH, "a"), SPEECH]).labels == ["a", None]


def test_a_crop_past_the_length_that_a_header_understates_is_in_no_doubt():
    batch = Collate(Extractor(), duration=0.5)([melstream.Segment(speech_claiming(1000), 1, 3)])
    assert batch.lengths.tolist() == [51] and batch.status == [melstream.ItemStatus()]
