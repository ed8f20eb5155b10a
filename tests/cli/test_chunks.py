"""Long recordings: --chunk, --speed, and the progress of one file."""

import os
import re
import threading
import time

import numpy as np
import pytest
from command import features, manifest, noise, on_terminal, run, write_wav


@pytest.mark.parametrize(
    "words", ["", "--preset=whisper --out-fill=-3", "--channel=all --layout=bins-frames", "--speed=0.9"]
)
@pytest.mark.parametrize(("step", "count"), [(None, 4), (0.25, 7), (0.8, 3)])
def test_each_chunk_is_a_clip_of_its_own_and_the_last_is_filled(words, step, count):
    source = write_wav("long.wav", noise(41000, 2), 22050)
    chunks = features(
        "-", *words.split(), "--chunk=0.5", *[f"--chunk-step={step}"] * bool(step), input=source.read_bytes()
    )
    assert len(chunks) == count
    for index, chunk in enumerate(chunks):
        alone = features(source, *words.split(), "--offset", index * (step or 0.5), "--duration=0.5")
        assert (chunk.shape == alone.shape) == (index < count - 1)
        wanted = np.full_like(chunk, -3 if "fill" in words else 0)
        wanted[tuple(map(slice, alone.shape))] = alone
        assert np.array_equal(chunk, wanted)


def test_chunks_in_a_corpus_and_in_stats(clip):
    write_wav("empty.wav", noise(0))
    run("extract", clip, "empty.wav", "--chunk=0.25", "--dtype=float16", "-o", "out")
    assert [(row["chunks"], row["frames"]) for row in manifest("out")] == [(4, 104), (0, 0)]
    assert (np.load("out/clip.npy").shape, np.load("out/empty.npy").shape) == ((4, 26, 80), (0, 26, 80))
    assert "chunk 0.25 there, not set here" in run("extract", clip, "--dtype=float16", "-o", "out", status=2).stderr
    run("stats", clip, "--chunk=0.25", "-o", "stats.npy")
    np.testing.assert_allclose(np.load("stats.npy")[0], features(clip, "--chunk=0.25").mean((0, 1)), atol=1e-5)


@pytest.mark.parametrize(("speed", "rate"), [(0.9, 19845), (1.1, 24255), (1, 22050)])
def test_speed_is_the_same_samples_at_another_rate(speed, rate):
    samples = noise(30000)
    played = features(write_wav("a.wav", samples, 22050), "--speed", speed, "--first-frame=5")
    assert np.array_equal(played, features(write_wav("b.wav", samples, rate))[5:])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--chunk=0", "more than 0"),
        ("--chunk-step=1", "needs --chunk"),
        ("--chunk=0.001 --preset=kaldi-fbank", "too short"),
        ("--chunk=1 --format=ark", "leading axis"),
        ("--speed=0", "0.1 to 10"),
        ("--segments=x", "--list"),
        ("--id-column=x", "--manifest"),
    ],
)
def test_wrong_usage(clip, words, cause):
    assert cause in run("extract", clip, *words.split(), "-o", "out", status=2).stderr


@pytest.mark.parametrize("output", ["out.npy", "out"])
def test_one_long_file_shows_progress(output):
    content = write_wav("whole.wav", noise(16000 * 30)).read_bytes()
    os.mkfifo("slow.wav")

    def feed():
        with open("slow.wav", "wb") as pipe:
            pipe.write(content[:500_000])
            time.sleep(0.3)
            pipe.write(content[500_000:])

    threading.Thread(target=feed, daemon=True).start()
    assert re.search(rb"0:00:\d\d( of 0:00:30)? read", on_terminal("extract", "slow.wav", "-o", output))
