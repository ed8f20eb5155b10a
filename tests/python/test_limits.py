"""Bounding the work on an upload: max_seconds, a full `out`, and cancel."""

import gc
import io
import os
import pickle
import struct
import sys
import threading
import weakref

import melstream
import numpy as np
import pytest
from melstream import Extractor, Segment
from sounds import SPEECH, assert_same, noise, speech_claiming

# As a WAV that was written to a pipe has it, and so with no length.
HEADER = struct.pack(
    "<4sI4s4sIHHIIHH4sI", b"RIFF", 2**32 - 1, b"WAVE", b"fmt ", 16, 1, 1, 16000, 32000, 2, 16, b"data", 2**32 - 1
)


class Endless:
    """An upload of noise that never ends. It counts its seconds, and sets `event` after two."""

    def __init__(self):
        self.seconds, self.event, self._rest = 0, threading.Event(), HEADER

    def read(self, size):
        if not self._rest:
            self._rest = noise(16000, dtype="int16").tobytes()
            self.seconds += 1
            assert self.seconds < 100_000, "it was not stopped"
        if self.seconds > 2:
            self.event.set()
        given, self._rest = self._rest[:size], self._rest[size:]
        return given


READS = {
    "from_file": lambda file, **how: Extractor("whisper", **how).from_file(file),
    "batch": lambda file, **how: Extractor("whisper", **how).batch([file], 300),
    "chunks": lambda file, **how: list(Extractor(**how).chunks(file, 1, 0.75)),
    "load": melstream.load,
    "info": lambda file, **how: melstream.info(file, verify=True, **how),
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_max_seconds_refuses_as_soon_as_that_much_is_decoded(read):
    upload = Endless()
    with pytest.raises(melstream.TooLong, match="a file object: it is longer than the limit of 10 s") as caught:
        read(upload, max_seconds=10)
    assert upload.seconds < 16 and isinstance(pickle.loads(pickle.dumps(caught.value)), melstream.DecodeError)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize("read", READS.values(), ids=READS)
@pytest.mark.parametrize("claim", [0, 1000, 10**9])
def test_max_seconds_goes_by_the_samples_and_not_by_the_header(read, claim):
    info = melstream.info(SPEECH)
    read(speech_claiming(claim), max_seconds=info.duration, on_damage="keep")
    with pytest.raises(melstream.TooLong):
        read(speech_claiming(claim), max_seconds=(info.samples - 1) / info.sample_rate, on_damage="keep")


def test_max_seconds_counts_the_part_and_is_an_items_own_fault():
    extractor = pickle.loads(pickle.dumps(Extractor(max_seconds=2)))
    assert_same(extractor.from_file(SPEECH, 3, 2, speed=0.5), Extractor().from_file(SPEECH, 3, 2, speed=0.5))
    items = [Segment(SPEECH, 0, 3), Segment(SPEECH, 1, 2), SPEECH, noise(48000)]
    assert [bool(status.error) for status in extractor.batch(items, on_error="skip").status] == [1, 0, 1, 0]
    for wrong in (0, -1, float("nan")):
        with pytest.raises(ValueError, match="max_seconds"):
            Extractor(max_seconds=wrong)


@pytest.mark.parametrize("preset", ["whisper", "logmel", "beat-this"])
def test_a_full_out_stops_the_work(preset):
    extractor, upload = Extractor(preset), Endless()
    with pytest.raises(ValueError, match="the output holds") as caught:
        extractor.from_file(upload, out=np.empty(extractor.shape(3 * extractor.sample_rate), np.float32))
    assert upload.seconds < 8 and type(caught.value) is ValueError


CANCELLABLE = {
    "from_file": lambda file, cancel: Extractor().from_file(file, cancel=cancel),
    "batch": lambda file, cancel: Extractor().batch([SPEECH, file], on_error="skip", cancel=cancel),
    "threads": lambda file, cancel: Extractor("whisper").batch([file, Endless()], 10, threads=2, cancel=cancel),
    "load": lambda file, cancel: melstream.load(file, cancel=cancel),
}


@pytest.mark.parametrize("call", CANCELLABLE.values(), ids=CANCELLABLE)
def test_cancel_stops_a_call(call):
    upload, running = Endless(), threading.active_count()
    with pytest.raises(melstream.Cancelled):
        call(upload, upload.event)
    assert threading.active_count() == running
    untouched = Endless()
    with pytest.raises(melstream.Cancelled):
        call(untouched, upload.event)
    assert untouched.seconds == 0
    with pytest.raises(TypeError, match="Event"):
        call(untouched, True)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_cancel_ends_the_wait_for_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    event = threading.Event()
    threading.Timer(0.05, event.set).start()
    with pytest.raises(melstream.Cancelled):
        Extractor().from_file(tmp_path / "pipe", cancel=event)


def test_cancel_reaches_into_a_long_array_and_changes_no_result():
    class SetLater:
        asked = 0

        def is_set(self):
            self.asked += 1
            return self.asked > 1

    extractor, clips = Extractor("whisper"), [(noise((2, 50000)), 22050), noise(99), np.full(50000, np.nan)]
    plain, watched = (extractor.batch(clips, on_error="skip", cancel=event) for event in (None, threading.Event()))
    assert_same(watched.features, plain.features)
    assert "NaN" in watched.status[2].error
    with pytest.raises(melstream.Cancelled):
        Extractor(resampler="src-best").batch([(noise(44100 * 600, dtype="int16"), 44100)], cancel=SetLater())


@pytest.mark.parametrize("max_frames", [None, 100])
def test_a_batch_is_one_call_for_each_thread(max_frames):
    calls, items = [], [SPEECH, Segment(SPEECH, 1, 1), Segment(io.BytesIO(SPEECH.read_bytes())), noise(999)]

    def note(frame, event, function):
        if event == "c_call" and function.__name__ in ("work", "transform"):
            calls.append(threading.get_ident())

    threading.setprofile(note)
    sys.setprofile(note)
    try:
        Extractor().batch(items * 5, max_frames, threads=3)
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    assert len(calls) == 3


def test_a_file_objects_own_error_is_skipped_and_any_other_is_raised():
    class Failing:
        def __init__(self, error):
            self.error = error

        def read(self, size):
            raise self.error

    for threads in (1, 2):
        batch = Extractor().batch([Failing(TimeoutError("too slow")), SPEECH], on_error="skip", threads=threads)
        assert [status.error for status in batch.status] == ["too slow", None]
        with pytest.raises(KeyError):
            Extractor().batch([SPEECH, Failing(KeyError()), SPEECH], on_error="skip", threads=threads)


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_a_file_object_that_fails_is_let_go(read):
    class Failing:
        def read(self, size):
            raise TimeoutError

    file = Failing()
    remains = weakref.ref(file)
    with pytest.raises(TimeoutError):
        read(file)
    del file
    gc.collect()
    assert remains() is None
