"""Takes live audio from several clients at once, and keeps a rolling window of Whisper's features for each.

    python examples/live_server.py --port 8765
    ffmpeg -v error -re -i samples/speech.flac -f webm -cluster_time_limit 100 - | nc -N 127.0.0.1 8765

The second line needs OpenBSD's netcat. A client sends a stream such as a browser's WebM, and shuts its side of the
connection down at the end. For every second of audio it gets a line of JSON. Put your model in `transcribe`.
"""

import argparse
import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

import melstream

WHISPER = melstream.Extractor("whisper")  # Threads can share one. For a model of transformers, take "whisper-30s".
WINDOW_SECONDS = 30


def transcribe(window: melstream.RollingWindow) -> dict[str, Any]:
    """Stands in for a model. Once part of a real transcript is final, call `window.drop` with its seconds."""
    features = window.features()  # (80, frames)
    return {"start": window.start, "end": window.end, "frames": features.shape[1], "mean": float(features.mean())}


def send(client: socket.socket, message: dict[str, Any]) -> None:
    client.sendall(json.dumps(message).encode() + b"\n")


def listen(client: socket.socket, max_seconds: float, cancel: threading.Event) -> None:
    """Runs on a thread, since it waits for the client's bytes. melstream releases the GIL while it works."""
    window = WHISPER.rolling(WINDOW_SECONDS)
    told = 0.0
    with client.makefile("rb") as file:
        # Whisper's own resampler, which holds back only a millisecond.
        blocks = melstream.iter_samples(file, 16000, resampler="ffmpeg", max_seconds=max_seconds, cancel=cancel)
        with closing(blocks):
            for block in blocks:
                window.push(block)
                if window.end >= told + 1:
                    told = window.end
                    send(client, transcribe(window))
    send(client, {**(transcribe(window) if window.length else {}), "done": True})


def answer(client: socket.socket, limits: argparse.Namespace, cancel: threading.Event) -> None:
    with client, suppress(OSError):  # A client that has gone cannot be told.
        client.settimeout(limits.patience)
        try:
            listen(client, limits.max_seconds, cancel)
        except melstream.TooLong:
            send(client, {"error": f"send at most {limits.max_seconds:g} s"})
        except melstream.DecodeError as error:
            send(client, {"error": str(error)})
        except (TimeoutError, melstream.Cancelled):
            send(client, {"error": "timed out"})
            return
        # Closing a socket with unread bytes resets it, and the client might lose the last line.
        client.shutdown(socket.SHUT_WR)
        while not cancel.is_set() and client.recv(65536):
            pass


async def attend(client: socket.socket, limits: argparse.Namespace, threads: ThreadPoolExecutor) -> None:
    cancel = threading.Event()
    loop = asyncio.get_running_loop()
    # A client that sends a byte now and then would never run into the socket's time-out.
    deadline = loop.call_later(limits.max_seconds + limits.patience, cancel.set)
    try:
        await loop.run_in_executor(threads, answer, client, limits, cancel)
    finally:
        deadline.cancel()
        cancel.set()  # At Ctrl-C, this ends the thread.


async def serve(limits: argparse.Namespace) -> None:
    loop = asyncio.get_running_loop()
    places = asyncio.Semaphore(limits.clients)
    attending: set[asyncio.Task[None]] = set()
    threads = ThreadPoolExecutor(limits.clients)
    with socket.create_server(("127.0.0.1", limits.port)) as server:
        server.setblocking(False)
        print(f"listening on port {server.getsockname()[1]}", flush=True)
        while await places.acquire():
            client, _ = await loop.sock_accept(server)
            task = asyncio.create_task(attend(client, limits, threads))
            attending.add(task)
            task.add_done_callback(attending.discard)
            task.add_done_callback(lambda _: places.release())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8765, help="on 127.0.0.1; 0 takes a free one")
    parser.add_argument("--clients", type=int, default=32, help="served at once; others wait for their turn")
    parser.add_argument("--max-seconds", type=float, default=600, help="the most audio that a client may send")
    parser.add_argument("--patience", type=float, default=10, help="seconds of silence on the line that end a client")
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(parser.parse_args()))


if __name__ == "__main__":
    main()
