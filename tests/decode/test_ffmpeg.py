"""The ffmpeg program, which stands in for the libraries: missing, forbidden, or misbehaving."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from reading import PROGRAMS, WITHOUT_MODULE, read, refused
from recordings import signal, wav


@pytest.fixture
def fake():
    """Makes `ffmpeg` a script, in which $REAL is the real one, and gives the environment to find it in."""

    def environment(script):
        Path("ffmpeg").write_text(f"#!/bin/sh\necho $$ >pid\nREAL={shutil.which('ffmpeg')}\n{script}\n")
        Path("ffmpeg").chmod(0o755)
        return {**WITHOUT_MODULE, "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}

    return environment


def assert_gone():
    assert not Path("/proc", Path("pid").read_text().strip()).exists()


def test_without_it_the_error_says_what_to_install(studio):
    refused(studio("m4a"), "format", "(MP4/M4A)", env={**WITHOUT_MODULE, "PATH": "/nowhere"})
    refused(studio("webm"), "format", "install ffmpeg", env={**WITHOUT_MODULE, "PATH": "/nowhere"})
    assert read(studio("m4a"), env={**WITHOUT_MODULE, "PATH": "/nowhere"}).fault == "machine"
    assert refused(studio("ogg-flac"), "format", "switched off", no_ffmpeg=1).fault == "input"


def test_it_is_given_one_demuxer_and_a_descriptor(studio, fake):
    assert read(studio("m4a"), env=fake('echo "$@" >arguments; exec $REAL "$@"')).status == "ok"
    assert "-protocol_whitelist file -format_whitelist mov -f mov -i file:/" in Path("arguments").read_text()
    assert "clip.au" not in Path("arguments").read_text()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit 0", "gave no audio"),
        ("echo libavcodec is missing >&2; exit 127", "(exit status 127): libavcodec is missing"),
        ("kill -SEGV $$", "signal 11"),
        ('$REAL "$@" 2>/dev/null | head -c 50000; exit 3', "before the end"),
        ("exec sleep 60", "stalled"),
        ('$REAL "$@" 2>/dev/null | head -c 50000; exec sleep 60', "stalled"),
    ],
)
def test_its_failures_are_reported_and_it_is_reaped(studio, fake, script, cause):
    for keep in (0, 1):
        refused(studio("m4a"), "io", cause, env=fake(script), stall_ms=400 if cause == "stalled" else 0, keep=keep)
        assert_gone()


def test_it_is_stopped_when_the_reader_leaves(studio, fake):
    assert len(read(studio("alac", 30), env=fake('exec $REAL "$@"'), length=10).samples) == 10
    assert_gone()
    assert read(studio("alac"), env=fake("exec sleep 60"), cancel=8).status == "cancelled"
    assert_gone()


def test_channels_that_it_lists_in_film_order_keep_their_places(studio, fake):
    """FFmpeg 8 lists such an order. Earlier ones take it for the usual, so the script makes up that line."""

    def features(order, env):
        Path("clip").write_bytes(wav(signal(channels=6, seconds=0.2)[:, order]))
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", "clip", "-c", "copy", "clip.mov"], check=True)
        command = [
            PROGRAMS.parent / "melstream",
            *["extract", "--preset=whisper", "--overwrite", "clip.mov", "-o", "a.npy"],
        ]
        subprocess.run(command, env=env, check=True)
        return np.load("a.npy")

    line = "[info]   Stream #0:0: Audio: pcm_s16le, 16000 Hz, 6 channels (FL+FC+FR+SL+SR+LFE), s16"
    film = features([0, 2, 1, 4, 5, 3], fake(f'echo "{line}" >&2; exec $REAL "$@"'))
    np.testing.assert_allclose(film, features(range(6), WITHOUT_MODULE), atol=1e-3)


def test_a_film_without_sound(studio, each_ffmpeg):
    refused(studio("mp4-with-picture", recipe="ffmpeg mp4 -f lavfi -i color=s=32x32:d=1 -an"), "format", "no audio")
