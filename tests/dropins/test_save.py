"""melstream.save, whose files are read back by melstream and by ffmpeg. This needs no torch."""

import io
import os
import random
import subprocess
import sys
import tempfile
import wave
from concurrent.futures import ThreadPoolExecutor

import melstream
import numpy as np
import pytest
from saving import ENCODINGS, check_round_trips

SILENCE = np.zeros(100, np.float32)
each_encoding = pytest.mark.parametrize(("extension", "keywords", "subtype", "step"), ENCODINGS)


def content(samples, format="wav", rate=8000, **keywords):
    file = io.BytesIO()
    melstream.save(file, samples, rate, format=format, **keywords)
    return file.getvalue()


def test_round_trips(tmp_path):
    check_round_trips(tmp_path)
    assert len(os.listdir(tmp_path)) == len(ENCODINGS)


@each_encoding
def test_ffmpeg_reads_samples_that_are_clipped_and_not_wrapped(extension, keywords, subtype, step):
    samples = np.array([0.25, -0.5, 1, -1, 1.5, -1.5, 1e30, -1e30] * 50 + [0], np.float32)
    command = ["ffmpeg", "-v", "error", "-xerror", "-i", "-", "-f", "f64le", "-"]
    decoded = subprocess.run(command, input=content(samples, extension, **keywords), capture_output=True, check=True)
    expected = samples.clip(-1, 1) if step else samples
    np.testing.assert_allclose(np.frombuffer(decoded.stdout, "<f8"), expected, rtol=0, atol=min(2 * step, 0.021))


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_type_and_memory_order_gives_the_same_file(seed):
    rng = random.Random(seed)
    shape = rng.choice([1, 2, 3, 8]), rng.choice([0, 9, 2048, rng.randrange(65, 9000)])
    bytes_ = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    values = bytes_ / 128 - 1
    extension, keywords, _, _ = rng.choice(ENCODINGS)
    forms = [values.astype(dtype, order) for dtype in ("f2", "f4", ">f4", ">f8") for order in "CF"]
    forms += [bytes_, (values * 2**15).astype("i2"), (values * 2**31).astype("i4"), values.tolist()]
    forms += [values.repeat(2, 1)[:, ::2], values[::-1].copy()[::-1]]
    expected = content(values, extension, **keywords)
    assert all(content(form, extension, **keywords) == expected for form in forms)
    assert melstream.load(expected, mono=False)[0].shape == shape


@pytest.mark.parametrize(
    ("dtype", "codec"),
    [
        ("u1", "unsigned 8-bit PCM"),
        ("i2", "16-bit PCM"),
        ("i4", "32-bit PCM"),
        ("f4", "32-bit float"),
        ("f8", "64-bit float"),
    ],
)
def test_wav_keeps_the_samples_type_and_flac_has_16_bits(dtype, codec):
    assert melstream.info(content(SILENCE.astype(dtype))).codec == f"WAV, {codec}"
    assert melstream.info(content(SILENCE.astype(dtype), "FLAC")).codec == "FLAC, 16-bit"


def test_32_bit_integers_are_kept_exactly():
    samples = np.array([-(2**31), 2**31 - 1, 2**30 + 1, -3], np.int32)
    with wave.open(io.BytesIO(content(samples))) as file:
        assert file.readframes(9) == samples.astype("<i4").tobytes()


def test_compression_and_unusual_rates():
    tone = np.sin(np.arange(20000) / 9) / 2
    assert len(content(tone, "flac", compression=8)) < len(content(tone, "flac", compression=0))
    assert melstream.info(content(tone, "flac", 96001)).sample_rate == 96001


@pytest.mark.parametrize(
    ("name", "samples", "keywords", "words"),
    [
        *[(name, np.append(np.zeros(9000), np.nan), {}, "sample 9000 .* NaN") for name in ("a.wav", "a.flac")],
        ("a.wav", SILENCE + np.inf, {"bits_per_sample": 16}, "infinite"),
        ("a.mp3", SILENCE, {}, "'mp3'"),
        ("a.wav", SILENCE, {"format": "ogg"}, "'ogg'"),
        ("a", SILENCE, {}, "format="),
        ("a.wav", np.zeros((16000, 2)), {}, "time must be the last axis"),
        ("a.wav", np.zeros((1, 1, 99)), {}, "shape"),
        ("a.wav", np.zeros((0, 99)), {}, "channels"),
        ("a.flac", np.zeros((9, 99)), {}, "channels is 9"),
        ("a.wav", SILENCE.astype(np.int64), {}, "int64"),
        ("a.wav", SILENCE * 1j, {}, "complex"),
        ("a.wav", SILENCE, {"sample_rate": 0}, "sample_rate"),
        ("a.wav", SILENCE, {"encoding": "MP3"}, "encoding"),
        ("a.wav", SILENCE, {"encoding": "PCM_S", "bits_per_sample": 8}, "PCM_U"),
        ("a.wav", SILENCE, {"encoding": "PCM_U", "bits_per_sample": 16}, "PCM_S"),
        ("a.wav", SILENCE, {"encoding": "PCM_F", "bits_per_sample": 16}, "32 or 64"),
        ("a.wav", SILENCE, {"encoding": "ULAW", "bits_per_sample": 16}, "8 bits"),
        ("a.wav", SILENCE, {"bits_per_sample": 12}, "12 bits"),
        ("a.flac", SILENCE, {"bits_per_sample": 32}, "32 bits"),
        ("a.flac", SILENCE, {"encoding": "PCM_F"}, "PCM_F"),
        ("a.flac", SILENCE, {"compression": 9}, "compression"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_the_old_file(tmp_path, name, samples, keywords, words):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(ValueError, match=words):
        melstream.save(tmp_path / name, samples, **{"sample_rate": 8000} | keywords)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_failed_write_leaves_no_partial_file(tmp_path):
    (tmp_path / "old.wav").write_bytes(b"old")
    (tmp_path / "empty.wav").touch()
    program = """if True:
        import melstream, numpy, resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
        for name in "old.wav", "empty.wav", "new.wav", "absent/new.wav":
            try:
                melstream.save(name, numpy.zeros(9000), 8000)
            except OSError as error:
                print(error.filename)
    """
    output = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, text=True)
    assert output.split() == ["old.wav", "empty.wav", "new.wav", "absent/new.wav"]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old.wav": b"old", "empty.wav": b""}


def test_whoever_holds_the_file_open_sees_the_audio(tmp_path):
    with tempfile.NamedTemporaryFile(suffix=".wav", dir=tmp_path) as file:
        for samples in SILENCE, SILENCE[:9] + 0.5:
            melstream.save(file.name, samples, 8000)
            file.seek(0)
            assert file.read() == content(samples)


def test_links_permissions_and_pipes_stay(tmp_path):
    file, link, pipe = (tmp_path / f"{name}.wav" for name in ("file", "link", "pipe"))
    file.write_bytes(b"old")
    file.chmod(0o600)
    link.symlink_to(file)
    melstream.save(link, SILENCE, 8000)
    assert link.is_symlink() and file.read_bytes() == content(SILENCE) and file.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        melstream.save(pipe, SILENCE, 8000)
        assert pipe.is_fifo() and reader.read() == content(SILENCE)


def test_a_file_object_need_not_seek_or_take_all_at_once():
    class Trickle(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += data[:7]
            return len(data[:7])

    file = Trickle()
    melstream.save(file, SILENCE, 8000, format="flac")
    assert file.taken == content(SILENCE, "flac")


def test_threads_give_the_same_files():
    samples, formats = np.random.default_rng(0).uniform(-1, 1, 20000), ["wav", "flac"] * 20
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda format: content(samples, format), formats))) == 2


def test_a_short_clip_reaches_a_file_that_is_still_open(tmp_path):
    with (tmp_path / "a.wav").open("wb") as file:
        melstream.save(file, np.zeros(10, "f"), 8000, format="wav")
        assert melstream.info(file.name).samples == 10


@pytest.mark.skipif(os.name == "nt", reason="Windows replaces no open file")
def test_a_file_that_is_open_for_reading_is_replaced_and_not_written_over(tmp_path):
    path = tmp_path / "a.wav"
    melstream.save(path, np.zeros(10, "f"), 8000)
    with path.open("rb") as old:
        melstream.save(path, np.zeros(20, "f"), 8000)
        assert (melstream.info(old).samples, melstream.info(path).samples) == (10, 20)
