"""melstream.iter_samples. tests/routes holds it to load for awkward files."""

import io
import os
import socket
import subprocess
import threading
from contextlib import contextmanager
from functools import partial

import melstream
import numpy as np
import pytest
from melstream import iter_samples, load
from sounds import MIB, SPEECH, assert_same, assert_standalone, resident_bytes

PATIENCE = 60  # seconds, after which a test gives up on what should have come at once


@contextmanager
def pipe(buffering):
    reading, writing = os.pipe()
    with open(reading, "rb", buffering) as file, open(writing, "wb", 0) as other_end:
        yield file, other_end.write, other_end.close


@contextmanager
def sockets(buffering, seconds=None):
    ours, theirs = socket.socketpair()
    ours.settimeout(seconds)
    with ours, theirs, ours.makefile("rb", buffering) as file:
        yield file, theirs.sendall, theirs.close
        assert ours.gettimeout() == seconds


@pytest.mark.parametrize(
    "arguments", [{}, {"mono": False}, {"sample_rate": 16000, "mono": False}, {"start": 1000, "samples": 30000}]
)
def test_the_blocks_join_into_the_waveform(stereo, arguments):
    blocks = list(iter_samples(stereo[0], **arguments))
    assert len(blocks) > 1
    for block in blocks:
        assert_standalone(block)
        assert 0 < block.size <= 8192
    assert_same(np.concatenate(blocks, axis=-1), load(stereo[0], **arguments)[0])


def encoded(*arguments):
    command = ["ffmpeg", "-v", "error", "-i", SPEECH, *arguments, "-"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize(
    ("arguments", "connect", "buffering"),
    [
        (["-f", "wav"], pipe, -1),
        (["-f", "flac"], sockets, -1),
        (["-f", "mp3"], pipe, 0),
        (["-f", "ogg", "-c:a", "libvorbis"], sockets, 0),
        (["-f", "webm", "-c:a", "libopus", "-live", "1"], sockets, -1),
        (["-f", "adts"], pipe, -1),
    ],
    ids=lambda value: value[1] if isinstance(value, list) else "",
)
def test_samples_come_before_the_rest_of_the_bytes(arguments, connect, buffering, tmp_path):
    content, has_heard, waited = encoded(*arguments), threading.Event(), []
    expected, rate = load(content)
    with connect(buffering) as (file, send, close):

        def speak():
            send(content[: len(content) * 3 // 4])
            waited.append(has_heard.wait(PATIENCE))
            send(content[len(content) * 3 // 4 :])
            close()

        speaker = threading.Thread(target=speak, daemon=True)
        speaker.start()
        blocks = []
        for block in iter_samples(file, temp_dir=tmp_path / "absent"):
            blocks.append(block)
            if sum(map(len, blocks)) >= rate:
                has_heard.set()
        speaker.join()
    assert waited == [True]
    assert_same(np.concatenate(blocks), expected)


@pytest.mark.parametrize("sent", [0, 4000])
@pytest.mark.parametrize("buffering", [0, -1])
@pytest.mark.parametrize(
    "connect", [pipe, sockets, partial(sockets, seconds=2 * PATIENCE), partial(sockets, seconds=0)]
)
@pytest.mark.parametrize("read", [lambda *a, **k: list(iter_samples(*a, **k)), load], ids=["iter_samples", "load"])
def test_cancel_ends_the_wait_for_a_silent_sender(stereo, read, connect, buffering, sent):
    cancel = threading.Event()
    with connect(buffering) as (file, send, close):
        send(stereo[0].read_bytes()[:sent])
        timers = [threading.Timer(0.03, cancel.set), threading.Timer(PATIENCE, close)]
        for timer in timers:
            timer.start()
        with pytest.raises(melstream.Cancelled):
            read(file, cancel=cancel)
        assert timers[1].is_alive()
        timers[1].cancel()


@pytest.mark.parametrize("connect", [pipe, sockets])
def test_bytes_that_the_users_own_reads_left_in_the_buffer_come_at_once(stereo, connect):
    with connect(-1) as (file, send, _):
        send(b"a header\n" + stereo[0].read_bytes()[:2000])
        file.readline()
        cancel = threading.Event()
        timer = threading.Timer(PATIENCE, cancel.set)
        timer.start()
        assert len(next(iter_samples(file, cancel=cancel))) > 0
        timer.cancel()
        assert os.get_blocking(file.fileno())


def test_a_sockets_own_time_out_is_raised():
    with sockets(-1, 0.05) as (file, _, _), pytest.raises(TimeoutError):
        next(iter_samples(file))


def test_what_is_no_binary_file_object_gets_advice():
    class Asynchronous:
        async def read(self, size):
            return b""

    with socket.socket() as connection:
        for file, words in (connection, "makefile"), (Asynchronous(), "os.pipe"), (io.StringIO(), "stdin.buffer"):
            with pytest.raises(TypeError, match=words):
                next(iter_samples(file))


def test_a_class_that_changes_read_is_read_with_it(stereo):
    class Decrypting(io.BytesIO):
        def seekable(self):
            return False

        def read(self, size):
            return bytes(byte ^ 1 for byte in super().read(size))

    file = Decrypting(bytes(byte ^ 1 for byte in stereo[0].read_bytes()))
    assert_same(np.concatenate(list(iter_samples(file))), load(stereo[0])[0])


def test_limits_apply_between_blocks(stereo):
    cancel = threading.Event()
    blocks = iter_samples(stereo[0], cancel=cancel)
    next(blocks)
    cancel.set()
    with pytest.raises(melstream.Cancelled):
        next(blocks)
    given = []
    with pytest.raises(melstream.TooLong):
        given.extend(map(len, iter_samples(stereo[0], max_seconds=1)))
    assert 44100 - 8192 <= sum(given) <= 44100


def test_arguments_are_checked_at_once_and_the_file_is_let_go_at_close(stereo):
    with pytest.raises(ValueError, match="resampler"):
        iter_samples(stereo[0], resampler="best")
    with open(stereo[0], "rb") as file:
        blocks = iter_samples(file)
        next(blocks)
        blocks.close()
        assert file.tell() == 0


def test_an_hour_passes_in_level_memory():
    class Silence:
        def read(self, size):
            return bytes(size)

    call = melstream.Segment(Silence(), duration=3600, raw="s16le", input_rate=8000)
    sizes = [resident_bytes() for index, _ in enumerate(iter_samples(call, 16000)) if index % 1000 == 100]
    assert len(sizes) > 5 and sizes[-1] - sizes[0] < MIB
