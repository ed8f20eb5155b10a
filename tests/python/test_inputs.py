"""The forms in which people hold a file."""

import array
import gzip
import io
import mmap
import pickle
import subprocess
from types import SimpleNamespace

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import SPEECH, assert_same, noise

CONTENT = SPEECH.read_bytes()


class Pipe:
    """It gives a few bytes at a time, and cannot seek."""

    def __init__(self, content):
        self._content = io.BytesIO(content)

    def read(self, size):
        return self._content.read(min(size, 1000))


def behind_a_header():
    file = io.BytesIO(b"header" + CONTENT)
    file.seek(6)
    return file


def mapped():
    with SPEECH.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


FORMS = {
    "BytesIO": lambda: io.BytesIO(CONTENT),
    "behind a header": behind_a_header,
    "gzip": lambda: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(CONTENT))),
    "pipe": lambda: Pipe(CONTENT),
    "mmap": mapped,
    "array of bytes": lambda: array.array("B", CONTENT),
    "bytes in a dict": lambda: {"bytes": CONTENT, "path": "gone.flac"},
    "path in a dict": lambda: {"bytes": None, "path": str(SPEECH)},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_is_the_file(form):
    extractor = Extractor("whisper")
    assert_same(extractor.from_file(form()), extractor.from_file(SPEECH))
    assert_same(extractor.from_file(form(), 1, 2), extractor.from_file(SPEECH, 1, 2))
    assert_same(extractor.batch([form(), form()], threads=2).features[1], extractor.from_file(SPEECH))
    assert_same(melstream.load(form())[0], melstream.load(SPEECH)[0])
    assert melstream.info(form()) == melstream.info(SPEECH)


def test_a_file_object_is_left_where_it_was_and_is_named(truncated):
    file = behind_a_header()
    Extractor().from_file(file)
    assert file.tell() == 6
    with truncated.open("rb") as file, pytest.raises(melstream.DecodeError, match=r"truncated\.wav"):
        Extractor().from_file(file)
    with truncated.open() as file, pytest.raises(TypeError, match="'rb'"):
        Extractor().from_file(file)


def test_a_file_object_in_a_format_of_ffmpegs(tmp_path):
    subprocess.run(["ffmpeg", "-v", "error", "-i", SPEECH, tmp_path / "a.m4a"], check=True)
    with (tmp_path / "a.m4a").open("rb") as file:
        assert_same(Extractor().from_file(file), Extractor().from_file(tmp_path / "a.m4a"))


@pytest.mark.parametrize("after", [0, 30000])
def test_a_file_objects_own_error_comes_through(after):
    class Failing(Pipe):
        def read(self, size):
            if self._content.tell() >= after:
                raise ConnectionResetError("the line went dead")
            return super().read(size)

    with pytest.raises(ConnectionResetError, match="went dead"):
        Extractor(on_damage="keep").from_file(Failing(CONTENT))


@pytest.mark.parametrize("samples", [noise(9000), noise(9000, dtype="float64"), noise((2, 9000), dtype="int16")])
def test_decoded_audio_is_taken_as_its_samples(samples):
    extractor = Extractor("whisper")
    expected = extractor.batch([(samples, 22050)]).features[0]
    decoder = SimpleNamespace(get_all_samples=lambda: SimpleNamespace(data=samples, sample_rate=22050))
    for value in ({"path": "gone.wav", "array": samples, "sampling_rate": 22050}, decoder):
        assert_same(extractor.from_file(value), expected)
        assert_same(extractor.batch([value]).features[0], expected)
        assert melstream.info(value).samples == 9000


@pytest.mark.parametrize("value", [{"bytes": None, "path": None}, {"array": noise(900)}])
def test_an_audio_dict_that_lacks_something(value):
    assert "sampling_rate" in Extractor().batch([value], on_error="skip").status[0].error


@pytest.mark.torch
def test_arrows_buffers_and_scalars():
    import pyarrow

    for value in (pyarrow.py_buffer(CONTENT), pyarrow.array([CONTENT])[0]):
        assert_same(Extractor().batch([value]).features[0], Extractor().from_file(SPEECH))


@pytest.mark.parametrize("layout", ["frames-bins", "bins-frames"])
def test_a_batch_has_a_mask(layout):
    batch = Extractor(layout=layout).batch([noise(1600), noise(480)], max_frames=12)
    expected = np.array([[True] * 11 + [False], [True] * 4 + [False] * 8])
    for same in (batch, pickle.loads(pickle.dumps(batch)), type(batch)(*batch)):
        assert isinstance(same, melstream.Batch) and len(same) == 3 and repr(same).startswith("Batch(")
        assert_same(same.mask, expected)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_segments_that_share_one_file(form):
    extractor, file, offsets = Extractor(), form(), [3, 0.5, 2, 0, 1, 3.5, 1.5, 2.5]
    batch = extractor.batch([melstream.Segment(file, offset, 1) for offset in offsets], threads=4)
    for row, offset in zip(batch.features, offsets, strict=True):
        assert_same(row, extractor.from_file(SPEECH, offset, 1))


def test_one_file_object_is_read_in_several_ways_at_once():
    extractor, file = Extractor(), behind_a_header()
    whole = extractor.from_file(SPEECH)
    for offset, features in extractor.chunks(file, 2):
        assert_same(extractor.from_file(file), whole)
        assert_same(features, extractor.from_file(SPEECH, offset, 2))
    batch = extractor.batch([file, melstream.Segment(file, 1), file, file], threads=4)
    assert_same(batch.features[[0, 2, 3]], np.stack([whole] * 3))
    assert file.tell() == 6


def test_a_segment_past_the_end_says_so():
    _, lengths, status = Extractor().batch([melstream.Segment(SPEECH, 100, 1), melstream.Segment(SPEECH, 1, 1)])
    assert list(lengths) == [0, 101] and "after the end" in status[0].doubt and status[1].doubt is None
