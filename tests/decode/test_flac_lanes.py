"""FLAC's lanes against libFLAC alone: the same samples, errors and warnings, with few frames left to libFLAC."""

import os
import select
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from reading import LONG, WAYS, assert_same, dump_command, in_turn, read
from recordings import ID3V1, floats, signal

CPU = Path("/proc/cpuinfo")
FLAGS = set(CPU.read_text().split()) if CPU.exists() else set()
NEEDS = {"avx2": {"avx2", "fma"}, "avx512": {"avx512_vbmi2"}}
ISAS = [isa for isa, flags in NEEDS.items() if flags <= FLAGS]
COSTS = {"bytes_read", "peak_heap", "libflac_calls"}
COUNT = 100_003

pytestmark = pytest.mark.skipif(not ISAS, reason="libFLAC decodes everything on this processor")


@cache
def sound(kind, channels):
    """int16. `varied` has tones, silence, clicks, noise at full scale, equal channels, and unused low bits."""
    tones = signal(channels=channels, seconds=7)[:COUNT]
    if kind == "opposed":  # left minus right needs 17 bits
        return tones[:, :1] * np.array([3, -2], "<i2")
    parts = np.array_split(tones, 8)
    if kind == "varied":
        parts[1][:] = 0
        parts[2][:] //= 2000
        parts[2][::301] = 15000
        parts[3][:] = np.random.default_rng(2).integers(-16000, 16000, parts[3].shape) * (3 - channels)
        parts[4][:] = parts[4][:, :1]
        parts[5][:] &= ~7
        parts[6][:] = parts[6][:, :1] + parts[6] // 50
    return tones


@cache
def encoded(recipe, channels=2, kind="varied", rate=16000, bits=16):
    program, *options = recipe.split()
    pcm = sound(kind, channels)
    pcm = {8: (pcm >> 8).astype("i1"), 16: pcm}[bits]
    with TemporaryDirectory() as folder:
        path = Path(folder, "a.flac")
        if program == "flac":
            raw = f"--endian=little --sign=signed --channels={channels} --bps={bits} --sample-rate={rate}"
            command = ["flac", "--totally-silent", "--force-raw-format", *raw.split(), *options, "-o", path, "-"]
        else:
            raw = f"-f s16le -ar {rate} -ac {channels}"
            command = ["ffmpeg", "-v", "error", *raw.split(), "-i", "-", *options, *([] if "-" in options else [path])]
        done = subprocess.run(command, input=pcm.tobytes(), stdout=subprocess.PIPE, check=True)
        return done.stdout or path.read_bytes()


def compare(content, way="path", **options):
    """The report of libFLAC alone, with `left`, the most calls of libFLAC that any kernels' lanes needed."""
    theirs = read(content, way, env={**os.environ, "MELSTREAM_FLAC": "libflac"}, **options)
    left = 0
    for isa in ISAS:
        ours = read(content, way, env={**os.environ, "MELSTREAM_FLAC": "lanes", "MELSTREAM_ISA": isa}, **options)
        assert_same(ours.samples, theirs.samples)
        for name in vars(theirs).keys() - COSTS - {"samples"}:
            assert getattr(ours, name) == getattr(theirs, name)
        left = max(left, getattr(ours, "libflac_calls", 0))
    theirs.left = left
    return theirs


def assert_decoded_in_lanes(content, samples):
    report = compare(content)
    assert report.status == "ok" and report.libflac_calls > 20 and report.left <= 2
    assert_same(report.samples, floats(samples))


SETTINGS = [
    *(f"flac -{level}" for level in range(9)),
    "flac -b 192",
    "flac -b 1000 -r 3,3",
    "flac -b 4608 -r 8,8",
    "flac -b 16 -l 4",
    "flac -l 12 -q 15",
    "flac -q 5",
    "flac --lax -l 32",
    "flac --disable-fixed-subframes --disable-constant-subframes -l 0",
    *(f"ffmpeg -compression_level {level}" for level in (0, 2, 5, 8, 11)),
    "ffmpeg -frame_size 333",
    "ffmpeg -lpc_type cholesky",
    "ffmpeg -f flac -",
]
STEREO_SETTINGS = [
    "flac -l 0 --no-mid-side",
    *(f"ffmpeg -ch_mode {mode}" for mode in ("indep", "left_side", "right_side", "mid_side")),
]


@pytest.mark.parametrize(
    ("recipe", "channels"), in_turn(SETTINGS, [2, 1]) + in_turn(STEREO_SETTINGS, [2, 1] if LONG else [2])
)
def test_the_settings_of_encoders(recipe, channels):
    assert_decoded_in_lanes(encoded(recipe, channels), sound("varied", channels))


@pytest.mark.parametrize("rate", [8000, 11025, 12000, 37800, 44100, 96000, 100001])
def test_each_way_to_state_a_rate(rate):
    assert_decoded_in_lanes(encoded("flac --lax", 1, rate=rate), sound("varied", 1))


@pytest.mark.parametrize("channels", [1, 2])
def test_samples_of_8_bits(channels):
    assert_decoded_in_lanes(encoded("flac", channels, bits=8), sound("varied", channels) & ~255)


@pytest.mark.parametrize(
    ("recipe", "channels", "kind"),
    [
        ("ffmpeg -ch_mode mid_side", 2, "opposed"),
        ("ffmpeg -sample_fmt s32", 2, "tones"),
        ("flac --lax -b 4609", 1, "tones"),
        ("flac", 3, "tones"),
    ],
)
def test_unusual_streams_are_left_to_libflac(recipe, channels, kind):
    report = compare(encoded(recipe, channels, kind))
    assert report.left == report.libflac_calls
    assert_same(report.samples, floats(sound(kind, channels)))


# The most bytes that a trickle gives at once: too few for a batch of frames, and enough for many.
PIECES = [701, 1_000_003]


@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_reading(way, keep):
    report = compare(encoded("flac -b 256") + ID3V1, way, keep=keep, piece=PIECES[keep])
    assert_same(report.samples, floats(sound("varied", 2)))
    assert report.left < report.libflac_calls / 2 or (way, keep) == ("trickle", 0)


@pytest.mark.parametrize("way", ["path", "pipe"])
def test_crops(way):
    for start, length in np.random.default_rng(3).integers(COUNT, size=(8, 2)):
        report = compare(encoded("flac -b 1152"), way, start=start, length=length, capacity=1 + length % 9000)
        assert_same(report.samples, floats(sound("varied", 2))[start:][:length])


def test_a_crop_of_two_frames_takes_no_batch():
    content = encoded("flac")
    assert compare(content, length=8192).left == 2 and compare(content, length=8193).left == 1


def damaged(content, random):
    at, other = sorted(random.integers(len(content) // 20, len(content), 2))
    frame = content.find(b"\xff\xf8", at)
    yield content[:at]
    yield content[:frame]
    yield content[:at] + bytes([content[at] ^ 1 << other % 8]) + content[at + 1 :]
    yield content[:at] + content[other:]
    yield content[:other] + content[at:]
    yield content[:frame] + bytes(7) + content[frame:]
    yield content[:frame] + content[content.find(b"\xff\xf8", frame + 2) :]
    yield content + content[:other]


@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize("recipe", ["flac -b 256", "ffmpeg -f flac -"])
def test_damage(recipe, way, keep):
    random = np.random.default_rng([keep, len(way)])
    reports = [compare(content, way, keep=keep, piece=PIECES[keep]) for content in damaged(encoded(recipe), random)]
    assert sum(bool(report.damage if keep else report.message) for report in reports) >= 6
    if keep and way == "path":
        assert all(report.left < 20 for report in reports)
    elif keep:  # libFLAC also takes the last few frames of whatever a pipe has at hand
        assert all(report.left < 20 + report.libflac_calls / 4 for report in reports)


def test_samples_that_look_like_the_next_header():
    verbatim = "flac -b 256 --disable-fixed-subframes --disable-constant-subframes -l 0"
    content = encoded(verbatim, 1, "tones")
    frame_bytes = 6 + 1 + 2 * 256 + 2
    start = content.index(b"\xff\xf8") + 5 * frame_bytes
    frame = bytearray(content[start : start + frame_bytes - 2])
    frame[107:113] = content[start + frame_bytes :][:6]
    crc = 0
    for byte in frame:
        crc ^= byte << 8
        for _ in range(8):
            crc = crc << 1 ^ (crc >> 15) * 0x18005
    report = compare(content[:start] + frame + crc.to_bytes(2, "big") + content[start + frame_bytes :])
    assert (report.status, report.count, report.left) == ("ok", COUNT, 2)


@pytest.mark.parametrize("frames", [3, 6, 12])
def test_a_live_pipe_is_not_kept_waiting(frames):
    content = encoded("flac -b 4096 --no-padding", 1)
    header = content[content.index(b"\xff\xf8") :][:4]
    command = dump_command("fd", "-")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            # Standard output's buffer may hold back a part of the last frame. The pipes hold all that is in flight.
            process.stdin.write(content[: content.index(header + bytes([frames]))])
            received = 0
            while received <= 4 * 4096 * (frames - 1):
                assert select.select([process.stdout], [], [], 30)[0]
                received += len(process.stdout.read(1 << 20))
        finally:
            process.kill()


def test_memory_does_not_depend_on_the_stream():
    def extra(content):
        lanes, alone = (read(content, env={**os.environ, "MELSTREAM_FLAC": name}) for name in ("lanes", "libflac"))
        return lanes.peak_heap - alone.peak_heap

    small, large = extra(encoded("flac -b 192", 1)), extra(encoded("flac -b 4608 -r 8,8"))
    assert abs(small - large) < 8 << 10 and large < 620 << 10


def test_a_wrong_name_is_refused():
    report = read(encoded("flac"), env={**os.environ, "MELSTREAM_FLAC": "fast"})
    assert report.status == "config" and "lanes or libflac" in report.message
