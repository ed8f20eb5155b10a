"""examples/live_server.py, on a free port of the loopback interface."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import melstream
import pytest
from sounds import ROOT, SPEECH

PATIENCE = 60  # seconds, after which a test gives up on what should have come at once


@contextmanager
def server(*arguments):
    """Gives a function that connects, and returns the socket and its replies."""
    command = [sys.executable, ROOT / "examples" / "live_server.py", "--port=0", *arguments]
    # A shell's background jobs ignore Ctrl-C, and their children would too.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, handler)
        try:
            with ExitStack() as stack:
                port = int(process.stdout.readline().split()[-1])

                def connect():
                    client = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
                    return client, map(json.loads, stack.enter_context(client.makefile()))

                yield connect
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=PATIENCE) == ("", "") and process.returncode == 0
        finally:
            process.kill()


@pytest.fixture(scope="module")
def webm():
    """33 s, without sizes or an index, as a browser records it."""
    reading = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", SPEECH, "-t", "33"]
    writing = ["-c:a", "libopus", "-compression_level", "0", "-b:a", "24k", "-f", "webm", "-live", "1", "-"]
    return subprocess.run([*reading, *writing], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True).stdout


def test_clients_are_answered_side_by_side_while_they_send(webm):
    samples, _ = melstream.load(webm, 16000, resampler="ffmpeg")
    with server(f"--patience={PATIENCE}") as connect:
        clients = [connect() for _ in range(3)]
        for client, _ in clients:
            client.sendall(webm[: len(webm) // 4])
        for _, replies in reversed(clients):
            assert 1 <= next(replies)["end"] < 2
        for client, replies in clients:
            client.sendall(webm[len(webm) // 4 :])
            client.shutdown(socket.SHUT_WR)
            *_, last = replies
            expected = melstream.Extractor("whisper")(samples[round(last["start"] * 16000) :])
            assert last["done"] and last["end"] == len(samples) / 16000 and 29.99 <= last["end"] - last["start"] <= 30
            assert (last["frames"], last["mean"]) == (expected.shape[1], pytest.approx(expected.mean(), abs=1e-3))


def test_a_long_stream_and_one_that_is_no_audio_are_refused(webm):
    with server("--max-seconds=2", "--clients=1", f"--patience={PATIENCE}") as connect:
        for content, words in (webm, "at most 2 s"), (b"<!DOCTYPE html><html></html>", "HTML"):
            client, replies = connect()
            client.sendall(content)
            client.shutdown(socket.SHUT_WR)
            assert words in list(replies)[-1]["error"]


def test_a_client_that_falls_silent_is_timed_out(webm):
    with server("--patience=0.2") as connect:
        client, replies = connect()
        client.sendall(webm[:10000])
        assert list(replies)[-1] == {"error": "timed out"}
