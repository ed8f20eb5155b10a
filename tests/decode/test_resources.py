"""What reading costs. MELSTREAM_LONG=1 opens each file 5,000 times; `pytest -s` shows the figures."""

import os
import struct
import subprocess
from pathlib import Path

import pytest
from reading import LONG, PROGRAMS, assert_same, dump_command, in_turn, last_report, read
from recordings import ID3V1, KINDS, floats, id3v2, id3v2_header, signal, wav

HEAP = 1 << 20
HUGE = 100_000_000


def open_many(studio, names, count):
    studio.prepare(names, 0.3)
    paths = []
    for name in names:
        content = studio(name, 0.3)
        for path, part in [(name, content), (f"{name}.cut", content[: len(content) * 2 // 3 + 5])]:
            Path(path).write_bytes(part)
            paths.append(path)
    Path("page").write_text("<html>")
    command = [PROGRAMS / "decode_opens", str(count), *paths, "page", "missing"]
    done = subprocess.run(command, capture_output=True, text=True)
    print(done.stdout)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_many_opens_from_threads(studio):
    open_many(studio, [name for name, kind in KINDS.items() if not kind.by_ffmpeg], 5000 if LONG else 20)


def test_many_opens_through_ffmpeg_from_threads(studio, each_ffmpeg):
    open_many(studio, ["m4a", "webm"], 5000 if LONG else 6)


@pytest.mark.plain
@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000])
def test_a_streamed_wav_of_more_than_4_gib(size):
    block, blocks = bytes(range(256)) * 4096, 4097
    with subprocess.Popen(dump_command("fd", "-", discard=1), stdin=subprocess.PIPE) as process:
        process.stdin.write(wav(signal()[:0], size=size))
        for _ in range(blocks):
            process.stdin.write(block)
    report = last_report()
    assert (report.status, report.count) == ("ok", blocks * len(block) // 4) and report.peak_heap < HEAP


@pytest.mark.parametrize("way", ["path", "pipe"])
@pytest.mark.parametrize(
    ("name", "marker", "distance", "order"), [("rf64", b"ds64", 16, "<"), ("caf-s16be", b"data", 4, ">")]
)
@pytest.mark.parametrize("size", [2**63 - 1, 2**63])
def test_a_header_that_claims_the_impossible(studio, name, marker, distance, order, size, way):
    content = bytearray(studio(name))
    struct.pack_into(order + "Q", content, content.index(marker) + distance, size)
    report = read(bytes(content), way, keep=1)
    assert_same(report.samples, floats(signal()))
    assert "truncated" in report.damage and report.peak_heap < HEAP


@pytest.mark.parametrize(("name", "way"), in_turn(["mp3", "flac"], ["path", "pipe"]))
def test_a_tag_of_100_mb(studio, name, way):
    report = read(id3v2_header(HUGE) + bytes(HUGE) + studio(name), way)
    os.remove("clip.au")
    assert_same(report.samples, read(studio(name)).samples)
    assert report.peak_heap < HEAP


def test_a_pipe_is_spooled_to_a_file_with_no_name(studio):
    Path("spool").mkdir()
    report = read(studio("wav-ima", 120), "pipe", env={**os.environ, "TMPDIR": "spool"})
    assert report.status == "ok" and report.peak_heap < HEAP and not os.listdir("spool")
    report = read(studio("wav-ima", 120), "pipe", env={**os.environ, "TMPDIR": "nowhere"})
    assert report.status == "io" and "nowhere" in report.message and report.fault == "machine"


@pytest.mark.parametrize("name", ["wav-s16le", "flac", "mp3", "vorbis"])
def test_a_read_can_be_cancelled(studio, name):
    assert read(studio(name), cancel=3, capacity=100).status == "cancelled"


@pytest.mark.parametrize(
    ("head", "unit"),
    [
        (b"", id3v2(0)),
        (b"RIFF\xff\xff\xff\xffWAVE", bytes(8)),
        (b"FORM\x7f\xff\xff\xffAIFF", b"NAME" + bytes(4)),
        (wav(signal()), b"note" + bytes(4)),
        (wav(signal(), size=0), ID3V1),
        (b"\0\0\0\x08ftyp\0\x40\0\x08moov", b"\0\0\0\x08free"),
    ],
    ids=["tags", "wav-header", "aiff-header", "wav-tail", "trailer", "boxes"],
)
def test_a_long_walk_can_be_cancelled(head, unit):
    content = head + unit * ((4 << 20) // len(unit))
    report = read(content, "path", cancel=3)
    assert report.status == "cancelled" and not hasattr(report, "rate")
