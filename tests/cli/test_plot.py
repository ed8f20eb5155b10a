"""melstream plot."""

import json
import os
import struct
import zlib

import numpy as np
import pytest
from command import SAMPLE, info, noise, run, write_wav

PAPER, INK = 0, 1
LEFT, RIGHT, TOP, BOTTOM = 108, 108, 16, 58


def plot(source, *options):
    """The picture as palette indices, which rise with the value. Its rows are stored unfiltered."""
    png = run("plot", source, *options, "-o", "-").stdout
    assert png.startswith(b"\x89PNG\r\n\x1a\n")
    width, height = struct.unpack(">II", png[16:24])
    at, packed = 8, b""
    while at < len(png):
        length, kind = struct.unpack_from(">I4s", png, at)
        packed += png[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, width + 1)
    assert not rows[:, 0].any()
    return rows[:, 1:]


@pytest.mark.parametrize(
    ("words", "seconds", "onset", "ticks_below_2000"),
    [
        ("--preset=logmel", 4, 1, 4),
        ("--preset=kaldi-fbank --n-mels=80", 4, 1, 5),
        ("--preset=spectrogram --n-fft=2048", 4, 1, 2),
        ("--preset=logmel", 200, 100, 4),
    ],
)
def test_a_tone_starts_and_lies_at_its_ticks(words, seconds, onset, ticks_below_2000):
    """2 kHz, from the time of the third tick."""
    time = np.arange(16000 * seconds) / 16000
    tone = (8000 * np.sin(2 * np.pi * 2000 * time) * (time >= onset)).astype(np.int16)
    picture = plot(write_wav("tone.wav", tone[:, None] + noise(len(time)) // 100), *words.split())
    area = picture[TOP:-BOTTOM, LEFT:-RIGHT].astype(int)
    row = area[:, -50].argmax()
    column = np.argmax(area[row] > 230)
    rows_of_ticks = np.flatnonzero(picture[TOP:-BOTTOM, LEFT - 4] == INK)[::-1]
    columns_of_ticks = np.flatnonzero(picture[-BOTTOM + 3, LEFT:-RIGHT] == INK)
    assert abs(rows_of_ticks[ticks_below_2000] - row) <= 6
    assert abs(columns_of_ticks[2] - column) <= 6


def test_every_preset_gets_labels_and_a_colour_bar():
    for preset in json.loads(run("presets", "--json").stdout):
        picture = plot(SAMPLE, "--preset", preset["name"], "--width=500", "--height=300")
        assert picture.shape == (300, 500)
        assert len(np.unique(picture[TOP:-BOTTOM, LEFT:-RIGHT])) > 50
        bar = picture[TOP:-BOTTOM, -RIGHT + 20].astype(int)
        assert (bar[0], bar[-1]) == (255, 2) and (np.diff(bar) <= 0).all()
        for margin in (picture[:, :30], picture[:, 40 : LEFT - 8], picture[-30:], picture[:-BOTTOM, -60:]):
            assert set(np.unique(margin)) == {PAPER, INK}


@pytest.mark.parametrize(
    ("base", "more", "own"),
    [
        ("--preset=logmel", "--deltas=2", slice(0, 80)),
        ("--preset=kaldi-mfcc", "--deltas=1 --stack=2", slice(0, 13)),
        ("--n-mels=0", "--deltas=1", slice(0, 201)),
        ("--preset=logmel", "--stack=3", slice(0, 80)),
        ("--preset=logmel", "--deltas=1 --stack=3 --stack-left=1", slice(160, 240)),
    ],
)
def test_stats_of_deltas_and_stacks_give_the_picture_of_the_plain_frames(base, more, own):
    words = [base, *more.split()]
    stats = np.random.default_rng(0).uniform(1, 5, (2, info(*words)["shape"][1]))
    np.save("wide.npy", stats)
    np.save("own.npy", stats[:, own])
    expected = plot(SAMPLE, base, "--stats=own.npy")
    assert np.array_equal(plot(SAMPLE, *words, "--stats=wide.npy"), expected)
    assert np.array_equal(plot(SAMPLE, *words, "--stats=own.npy"), expected)
    run("extract", SAMPLE, *words, "--stats=wide.npy", "-o", "out")
    assert np.array_equal(plot(SAMPLE, "--settings=out"), expected)


def test_plot_takes_what_stats_wrote_and_refuses_another_width():
    words = ["--deltas=2", "--stack=2"]
    run("stats", SAMPLE, *words, "-o", "wide.npy")
    run("stats", SAMPLE, "-o", "own.npy")
    assert np.array_equal(plot(SAMPLE, *words, "--stats=wide.npy"), plot(SAMPLE, "--stats=own.npy"))
    assert "stats has" in run("plot", SAMPLE, "--deltas=1", "--stats=wide.npy", "-o", "a.png", status=2).stderr


def test_stats_of_linear_features_are_not_applied_to_decibels():
    np.save("neutral.npy", [np.zeros(80), np.ones(80)])
    assert not np.array_equal(
        plot(SAMPLE, "--compress=none", "--stats=neutral.npy"), plot(SAMPLE, "--compress=db", "--stats=neutral.npy")
    )


@pytest.mark.parametrize("count", [0, 1, 16000])
def test_silence_of_any_length_gives_a_picture(count):
    assert len(np.unique(plot(write_wav("zeros.wav", noise(count) * 0))[TOP:-BOTTOM, LEFT:-RIGHT])) == 1


def test_a_bad_input_gives_no_picture():
    assert "absent.wav" in run("plot", "absent.wav", "-o", "a.png", status=1).stderr
    assert os.listdir() == []
