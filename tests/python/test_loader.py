"""Loader: what its batches hold, bad items, its memory and its threads."""

import gc
import os
import pickle
import signal
import sys
import tarfile
import threading
import tracemalloc

import melstream
import numpy as np
import pytest
from loading import dataset_of, digest, digests, make_corpus, make_recipe
from melstream import Dataset, Extractor, Loader
from melstream.augment import Gain, Speed
from sounds import SPEECH, assert_same, noise, speech_claiming, write_wav

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    return make_recipe(tmp_path_factory.mktemp("recipe"))


def own_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("melstream_loader")]


# ---- What a batch holds ----

SETTINGS = [
    ("logmel", {}),
    ("whisper", {}),
    ("whisper-30s", {}),
    ("kaldi-mfcc", {"out_fill": -7}),
    ("w2v-bert", {}),
    ("parakeet", {}),
    ("logmel", {"channel": "all", "max_channels": 2}),
    ("logmel", {"power": 0, "n_mels": 0, "compress": "none", "layout": "bins-frames", "out_fill": 3}),
]


@pytest.mark.parametrize("waveforms", [False, True])
@pytest.mark.parametrize(("preset", "options"), SETTINGS)
def test_batches_are_those_of_the_extractor(data, preset, options, waveforms):
    extractor, items = Extractor(preset, **options), {item.id: item for item in data}
    for batch in Loader(data[2::3] if "channel" in options else data, extractor, batch_size=5, waveforms=waveforms):
        expected = extractor.batch([items[name] for name in batch.ids])
        assert_same(batch.features, expected.features)
        assert_same(batch.mask, expected.mask)
        assert batch.lengths.tolist() == expected.lengths.tolist() and batch.status == list(expected.status)
        assert batch.fields["text"] == [f"clip {name}" for name in batch.ids] and batch.skipped == []


def test_a_column_that_a_row_lacks_is_none(data):
    batch = next(iter(Loader(data, Extractor(), batch_size=3, shuffle=False)))
    assert batch.fields == {"text": ["clip 0", "clip 1", "clip 2"], "odd": [None, 1, None]} and len(batch) == 3
    assert batch.waveforms is None and "(3, " in repr(batch)


def test_speeds_are_those_of_from_file(data):
    extractor, seen = Extractor(), set()
    for batch in Loader(data, extractor, batch_seconds=3, augment=Speed(0.5, 1, 1.1)):
        for row, name in enumerate(batch.ids):
            expected = extractor.from_file(data[int(name)], speed=batch.speeds[row])
            assert_same(batch.features[row, : batch.lengths[row]], expected)
        seen |= set(batch.speeds.tolist())
    assert seen == {0.5, 1, 1.1}


@pytest.mark.parametrize("count", [6001, 8192])
def test_crops_have_exactly_their_samples(data, count):
    extractor = Extractor("logmel", level="peak")
    loader = Loader(data, extractor, batch_seconds=2, crop_samples=count, waveforms=True, augment=[Speed(0.9, 1.1)])
    starts = set()
    for batch in [*loader, *loader]:
        assert len(batch) <= 32000 // count and batch.waveforms.shape == (len(batch), count)
        assert batch.features.shape[1] == extractor.frames(count)
        for row, length in enumerate(batch.waveform_lengths):
            whole = data.durations[int(batch.ids[row])] / batch.speeds[row] * 16000
            assert length == count if whole > count + 2 else abs(length - whole) <= 2
            assert np.abs(batch.waveforms[row]).max() == pytest.approx(1)
            assert not batch.waveforms[row, length:].any()
            expected = Extractor("logmel")(batch.waveforms[row, :length])
            np.testing.assert_allclose(batch.features[row, : batch.lengths[row]], expected, atol=1e-3)
        starts |= set(batch.offsets.tolist())
    assert len(starts) > 10


def test_a_crop_is_the_audio_at_its_offset():
    segments = [melstream.Segment(SPEECH, 1, 2)] * 4
    batch = next(iter(Loader(segments, Extractor(), batch_size=4, crop=0.5, waveforms=True)))
    for waveform, offset in zip(batch.waveforms, batch.offsets, strict=True):
        assert 1 <= offset <= 2.5
        assert_same(waveform, melstream.load(melstream.Segment(SPEECH, offset, 0.5), 16000)[0].ravel())


def test_members_of_shards_and_their_labels(data, tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as shard:
        for item in data:
            (tmp_path / "text").write_text(item.fields["text"])
            shard.add(item.file, f"{item.id}.wav")
            shard.add(tmp_path / "text", f"{item.id}.txt")
    ours, theirs = (list(Loader(each, Extractor(), batch_size=5)) for each in (tmp_path / "a.tar", data))
    assert [batch.features.tobytes() for batch in ours] == [batch.features.tobytes() for batch in theirs]
    assert [batch.fields["txt"] for batch in ours] == [batch.fields["text"] for batch in theirs]


def test_threads_change_no_byte(data, recipe):
    def two_epochs(threads, seed=0):
        extractor = Extractor("kaldi-fbank", dither=1)
        loader = Loader(data, extractor, batch_seconds=2, augment=recipe, waveforms=True, threads=threads, seed=seed)
        return digests(loader), digests(loader)

    first, second = two_epochs(0)
    assert two_epochs(1) == two_epochs(5) == (first, second)
    assert first != second and two_epochs(1, seed=1)[0] != first


def test_a_pickled_loader_goes_on_alike(data):
    loader = Loader(data, Extractor(), batch_size=5, augment=[Gain((-3, 3))])
    list(loader)
    assert digests(pickle.loads(pickle.dumps(loader))) == digests(loader)


# ---- Bad items ----


@pytest.fixture
def spoiled(data, tmp_path, not_audio, truncated):
    rows = [{"id": "good", "path": str(data[0].file)}, {"id": "gone", "path": "gone.wav", "duration": 1}]
    rows += [{"id": "cut", "path": truncated.name, "duration": 1}, {"id": "page", "path": not_audio.name}]
    with pytest.warns(melstream.AudioWarning):
        return dataset_of(tmp_path / "spoiled.jsonl", [*rows, {"id": "last", "path": str(data[1].file)}])


def test_bad_items_are_left_out_and_listed(data, spoiled):
    options = {"shuffle": False, "on_error": "skip", "waveforms": True}
    (batch,) = Loader(spoiled, Extractor(), batch_size=5, **options)
    (expected,) = Loader(data[:2], Extractor(), batch_size=5, **options)
    assert batch.ids == ["good", "last"] and [item.id for item in batch.skipped] == ["gone", "cut", "page"]
    assert "gone.wav" in batch.skipped[0].error and "page.wav" in batch.skipped[2].error
    for name in ("features", "lengths", "mask", "waveforms", "clean", "waveform_lengths"):
        assert_same(getattr(batch, name), getattr(expected, name))
    batches = list(Loader(spoiled, Extractor(), batch_size=1, **options))
    assert [len(batch) for batch in batches] == [1, 0, 0, 0, 1] and batches[1].features.shape == (0, 0, 80)
    assert sum(len(batch.skipped) for batch in Loader(spoiled, Extractor(), batch_seconds=1, on_error="skip")) == 3


def test_an_error_comes_in_its_turn_and_ends_the_threads(spoiled):
    loader = Loader(spoiled, Extractor(), batch_size=1, shuffle=False, threads=3)
    batches = iter(loader)
    assert next(batches).ids == ["good"]
    with pytest.raises(FileNotFoundError, match=r"gone\.wav"):
        next(batches)
    assert not own_threads() and loader.state_dict()["step"] == 1


@pytest.mark.parametrize("options", [{}, {"waveforms": True}, {"augment": [Speed(0.9)]}])
@pytest.mark.parametrize("claim", [None, 0, 16000])
def test_audio_beyond_its_stated_duration_is_cut_and_reported(tmp_path, options, claim):
    path = write_wav(tmp_path / "a", noise(16000, dtype="int16"), 16000)
    data = Dataset(melstream.Segment(path))
    path.write_bytes(SPEECH.read_bytes() if claim is None else speech_claiming(claim))
    (batch,) = Loader(data, Extractor(), batch_size=1, **options)
    assert 100 <= batch.lengths[0] * batch.speeds[0] <= 108
    assert batch.status[0].cut or claim == 16000


def test_a_rounded_duration_loses_nothing(data, tmp_path):
    rows = [{"path": str(data[0].file), "duration": data.durations[0] - 0.05}]
    (batch,) = Loader(dataset_of(tmp_path / "rows.jsonl", rows), Extractor(), batch_size=1)
    assert_same(batch.features[0], Extractor().from_file(data[0]))
    assert not batch.status[0].cut


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"batch_size": None}, ValueError, "either batch_size"),
        ({"batch_seconds": 5}, ValueError, "either batch_size"),
        ({"batch_size": 0}, ValueError, "batch_size"),
        ({"batch_size": None, "batch_seconds": np.nan}, ValueError, "batch_seconds"),
        ({"crop": 1, "crop_samples": 9}, ValueError, "not both"),
        ({"crop": 0}, ValueError, "too short"),
        ({"crop_samples": 16 * 10**13}, ValueError, "fits no memory"),
        ({"augment": [Gain]}, TypeError, "a step is such as"),
        ({"augment": [Speed(1), Speed(2)]}, ValueError, "twice"),
        ({"weights": [1]}, ValueError, "list of data sets"),
        ({"rank": 2, "world_size": 2}, ValueError, "rank"),
        ({"on_error": "ignore"}, ValueError, "on_error"),
        ({"seed": -1}, ValueError, "seed"),
    ],
)
def test_refusals(data, options, error, words):
    with pytest.raises(error, match=words):
        Loader(data, Extractor(), **{"batch_size": 2} | options)


def test_mistakes_are_named(data):
    with pytest.raises(ValueError, match="give crop_samples"):
        Loader(data, Extractor(), batch_size=2, crop=8192)
    with pytest.raises(ValueError, match="rank needs a world_size"):
        len(Loader(data, Extractor(), batch_size=2, rank=1))
    with pytest.raises(TypeError, match="not str"):
        Loader(data, Extractor(), batch_size=2).load_state_dict("{}")
    with pytest.raises(ValueError, match="each as an argument"):
        Speed([0.9, 1.1])
    with pytest.raises(ValueError, match="one pair"):
        Gain(-6, 6)
    with pytest.raises(ZeroDivisionError) as caught:
        digests(Loader(data, Extractor(), batch_size=2, shuffle=False, augment=[lambda samples, rng: 1 / 0]))
    assert sys.version_info < (3, 11) or data.ids[0] in caught.value.__notes__[0]


def test_a_pass_in_which_every_item_is_skipped_warns(data):
    loader = Loader(data, Extractor(channel=7), batch_size=4, on_error="skip")
    with pytest.warns(melstream.AudioWarning, match="every item"):
        assert not any(map(len, loader))


def test_epoch_names_the_next_pass_after_one_is_left(data):
    loader, unbroken = (Loader(data, Extractor(), batch_size=2) for _ in range(2))
    first, second = digests(unbroken), digests(unbroken)
    next(iter(loader))
    unbroken.load_state_dict(loader.state_dict())
    assert (unbroken.epoch, digests(unbroken)) == (0, first[1:])
    assert loader.epoch == 1
    loader.set_epoch(loader.epoch)
    unbroken.load_state_dict(loader.state_dict())
    assert digests(unbroken) == digests(loader) == second


# ---- Memory ----


def test_a_batch_that_is_kept_is_never_written_over(data):
    loader = Loader(data, Extractor(), batch_size=1, waveforms=True, threads=2)
    kept = [(batch.features[0, 3:].T, batch.features[0, 3:].T.copy()) for batch in loader]
    for _ in range(2):
        digests(loader)
    assert all(np.array_equal(view, copy) for view, copy in kept)


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_a_steady_loop_takes_no_new_blocks(data, recipe, threads):
    loader = Loader([data] * 3, Extractor(), batch_size=4, augment=recipe, waveforms=True, threads=threads)
    gc.disable()
    tracemalloc.start()
    try:
        places = {batch.features.ctypes.data for _ in range(3) for batch in loader}
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert len(places) <= threads + 3 and loader.memory_bytes / 8 < peak <= loader.memory_bytes


# ---- Threads ----


def test_it_works_a_bounded_way_ahead_and_ends_with_its_pass(data):
    made = threading.Semaphore(0)

    def count(samples, rng):
        made.release()
        return samples

    batches = iter(Loader(data, Extractor(), batch_size=1, augment=[count], threads=2))
    next(batches)
    assert all(made.acquire(timeout=60) for _ in range(4)) and not made.acquire(timeout=0.1)
    assert own_threads()
    del batches
    assert not own_threads()


def test_threads_end_with_the_last_batch(data):
    loader = Loader(data, Extractor(), batch_size=5)
    batches = iter(loader)
    assert len([digest(next(batches)) for _ in range(len(loader))]) == 3 and not own_threads()


@pytest.mark.skipif(os.name == "nt", reason="it needs a named pipe and a signal")
@pytest.mark.parametrize("threads", [0, 2])
def test_ctrl_c_ends_a_pass_that_waits_for_its_audio(tmp_path, threads):
    data = Dataset(melstream.Segment(path := write_wav(tmp_path / "a.wav", noise(1600, dtype="int16"), 16000)))
    path.unlink()
    os.mkfifo(path)
    ends = []

    def interrupt():
        ends.append(os.open(path, os.O_WRONLY))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    helper = threading.Thread(target=interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            helper.start()
            list(Loader(data, Extractor(), batch_size=1, threads=threads, on_error="skip"))
    finally:
        helper.join()
        signal.signal(signal.SIGINT, previous)
    for thread in own_threads():  # One that was just being started is not waited for.
        thread.join(60)
    assert not own_threads()
    os.close(ends[0])
