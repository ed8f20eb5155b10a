"""Threads that share objects with no GIL between them. test_wheel.py runs this in a free-threaded Python."""

import os
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import melstream
import numpy as np
from loading import digests, make_corpus, make_recipe

THREADS = 8
extractor = melstream.Extractor(n_fft=32, hop_length=16, n_mels=4)
clips = np.random.default_rng(0).uniform(-1, 1, (THREADS, 64)).astype("f4")
expected = [extractor(clip).tobytes() for clip in clips]


def in_threads(work):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, range(THREADS)))


def wrong_calls(thread, calls=20000):
    # The extension is called directly, so that the threads spend their time around its pool.
    plan, clip, out = extractor._engine.plan, clips[thread], extractor(clips[thread])
    wrong = 0
    for _ in range(calls):
        plan.transform(clip, out, 0, None)
        wrong += out.tobytes() != expected[thread]
    return wrong


def check_pool():
    assert in_threads(wrong_calls) == [0] * THREADS


def check_one_stream():
    """Each push is refused or taken whole. The chunks are all alike, so their order cannot matter."""
    stream, chunk = melstream._native.Stream(extractor._engine.plan, 0, 1, False, 0, None), clips[0, :16]

    def push(_):
        out, taken, frames = extractor(clips[0]), 0, 0
        for _ in range(10000):
            try:
                frames += stream.push(chunk, out)[0]
                taken += 1
            except RuntimeError as error:
                assert "another thread" in str(error)
        return taken, frames

    taken, frames = np.sum(in_threads(push), axis=0)
    assert frames + stream.finish(extractor(clips[0]))[0] == extractor.frames(int(taken) * len(chunk))


def check_fork():
    done = threading.Event()

    def churn(thread):
        while not done.is_set():
            assert wrong_calls(thread, 100) == 0

    with ThreadPoolExecutor(3) as pool:
        busy = [pool.submit(churn, thread) for thread in range(3)]
        try:
            for _ in range(30):
                if (child := os.fork()) == 0:
                    signal.alarm(60)
                    os._exit(wrong_calls(0, 100))
                assert os.waitpid(child, 0)[1] == 0
        finally:
            done.set()
    for future in busy:
        future.result()


def check_loader():
    with tempfile.TemporaryDirectory() as folder:
        data, recipe = [make_corpus(Path(folder))] * 20, make_recipe(Path(folder))
        alone, together = (
            melstream.Loader(data, melstream.Extractor(), batch_size=2, augment=recipe, threads=threads)
            for threads in (0, THREADS)
        )
        assert digests(alone) == digests(together)
        for _ in range(50):
            next(iter(together))
    assert threading.active_count() == 1


if __name__ == "__main__":
    assert not sys._is_gil_enabled()
    check_pool()
    check_one_stream()
    check_fork()
    check_loader()
