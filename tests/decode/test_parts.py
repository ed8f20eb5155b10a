"""A part's samples depend on the file and the part's start alone, whatever its decoder has read before."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from reading import LONG, PROGRAMS, WITHOUT_MODULE, assert_same, kept, refused, whole
from recordings import KINDS, floats, ogg_page, ogg_pages

DRAWS = 200 if LONG else 12


def parts(content, spans, full, keep=0, env=None):
    """Reads each (start, length) through one decoder. `full` tells the channels."""
    Path("clip").write_bytes(content)
    command = [PROGRAMS / "decode_parts", "clip", str(keep), *(f"{start}:{length}" for start, length in spans)]
    done = subprocess.run(command, capture_output=True, timeout=120, env=env, check=True)
    rows = np.array([line.split() for line in done.stderr.splitlines()], np.int64)
    is_wide = len(done.stdout) == 4 * rows[:, 2].sum() * full.shape[1]
    samples = np.frombuffer(done.stdout, np.float32) if is_wide else floats(np.frombuffer(done.stdout, np.int16))
    pieces = np.split(samples.reshape(-1, full.shape[1]), np.cumsum(rows[:-1, 2]))
    return [
        SimpleNamespace(origin=origin, landed=landed, samples=piece, opened=opened, bytes_read=size, decoded=decoded)
        for (origin, landed, _, opened, size, decoded), piece in zip(rows, pieces, strict=True)
    ]


def assert_exact_parts(content):
    """The later starts are reached by going on, and the rest, in falling order, by fresh skips."""
    full = whole(content)
    starts = np.sort(np.random.default_rng(len(content)).integers(0, len(full), 4 * DRAWS))
    spans = [(start, 700) for start in [*starts[::-1], *starts[::6], len(full) + 9]]
    for (start, length), part in zip(spans, parts(content, spans, full), strict=True):
        assert part.origin == 0 and part.landed <= start
        assert_same(part.samples, full[start : start + length])


@pytest.mark.parametrize(
    ("options", "rate", "channels"),
    [
        ("mp3", 44100, 2),
        ("mp3 -b:a 32k", 48000, 2),
        ("mp3 -q:a 4", 32000, 1),
        ("mp3", 22050, 1),
        ("mp3 -b:a 8k", 24000, 2),
        ("mp3 -q:a 2", 16000, 2),
        ("mp3 -q:a 9", 8000, 1),
        ("mp3 -b:a 64k", 11025, 2),
        ("mp2", 48000, 2),
        ("mp2 -b:a 32k", 16000, 1),
    ],
)
def test_parts_of_mpeg_audio_are_exact(studio, options, rate, channels):
    assert_exact_parts(studio("mp3", 8, recipe=f"ffmpeg {options}", rate=rate, channels=channels))


def test_parts_of_joined_and_of_cut_mp3_are_exact(studio):
    assert_exact_parts(studio("mp3-16k", 3.3) + studio("mp3-16k") + studio("mp3-16k", 3.3))
    bare = studio("mp3-bare", 6, rate=24000, channels=1, recipe="ffmpeg mp3 -b:a 32k -write_xing 0 -id3v2_version 0")
    for frames in (3, 10, 21):  # of 96 bytes; those that follow lack their bit reservoir
        assert_exact_parts(bare[96 * frames :])


@pytest.mark.parametrize("name", ["vorbis", "opus-16k", "flac", "wav-s24le", "wav-ima", "wav-ms-adpcm", "aiff-ima"])
def test_parts_of_other_formats_are_exact(studio, name):
    assert_exact_parts(studio(name, 1 if name == "opus-16k" else 6))


def test_parts_of_alac_are_exact(studio):
    assert_exact_parts(studio("alac", 12, channels=1))


def wandering(rate, samples):
    """Parts that tile, overlap, jump either way, and pass the end."""
    tiles = [(7 * rate + i * rate // 2 + i % 3, rate // 2) for i in range(5)]
    overlaps = [(10 * rate + i * 999, rate) for i in range(3)]
    drawn = [(start, 3000) for start in np.random.default_rng(0).integers(7 * rate, samples, DRAWS // 4)]
    return [*tiles, *overlaps, (samples - 500, rate), (samples + rate, 9), (samples - 400, 9), (5, 99), *drawn]


def assert_parts_stand_alone(content, rate, error, keep=0):
    read = kept if keep else whole
    full = read(content)
    spans = wandering(rate, len(full))
    together = parts(content, spans, full, keep)
    for (start, length), part in zip(spans, together, strict=True):
        assert part.landed <= start and (start < 8 * rate or part.landed > min(start, len(full)) - 3.2 * rate)
        assert_same(part.samples, read(content, start=start, length=length))
        np.testing.assert_allclose(part.samples, full[start : start + length], rtol=0, atol=error if part.origin else 0)
    assert sum(part.opened for part in together) == 1


@pytest.mark.parametrize(
    ("name", "changes", "error"),
    [
        ("m4a", {}, 0.03),
        ("aac", {"recipe": "ffmpeg aac -aac_pce 1 -aac_pns 0"}, 0),  # with no noise, the lead-in shows
        ("latm", {}, 0.03),
        ("flv", {}, 0.03),
        ("transport-stream", {"recipe": "ffmpeg ts -b:a 32k", "rate": 16000}, 1e-4),
        ("ac3", {"recipe": "ffmpeg ac3 -b:a 448k"}, 1e-4),
        ("webm", {"recipe": "ffmpeg webm -compression_level 0"}, 1e-4),
        ("webm", {"recipe": "ffmpeg webm -compression_level 0 -application voip -b:a 10k"}, 0.01),
    ],
    ids=["m4a", "adts-with-layout", "latm", "flv", "ts", "ac3", "webm", "webm-speech"],
)
def test_a_restart_gives_what_a_fresh_skip_gives(studio, name, changes, error):
    assert_parts_stand_alone(studio(name, 12, channels=1, **changes), changes.get("rate", KINDS[name].rate), error)


def test_a_restart_behind_damage_that_the_opening_found(studio):
    content = studio("m4a-index-first", 12, channels=1)
    assert_parts_stand_alone(content + studio("flac"), 16000, 0.03, keep=1)


@pytest.mark.parametrize("name", ["m4a", "aac", "flv", "mp3-16k", "vorbis"])
def test_tiles_read_the_file_only_a_few_times(studio, name):
    content = studio(name, 12, channels=1)
    if name in ("aac", "mp3-16k", "vorbis"):
        content *= 10
    full = whole(content)
    overlap = 20_000 if KINDS[name].by_ffmpeg else 0
    spans = [(start, 2000 + overlap) for start in range(8 * 16000, len(full) - 30_000, 2000)]
    together = parts(content, spans, full)
    assert sum(part.opened for part in together) == 1
    assert together[-1].bytes_read < (4 * len(content) if name != "m4a" else 70_000 * len(spans))


OPUS_RATE = 8000
OPUS_MODES = {
    "celt": "-application lowdelay -b:a 24k",
    "silk": "-application voip -b:a 8k",
    "two-streams": "-application lowdelay -b:a 24k -mapping_family 255",
}


@pytest.fixture
def opus(studio):
    """Makes Ogg Opus in one of the codec's modes, with a second to a page."""

    def make(mode, seconds=20, channels=1):
        recipe = f"ffmpeg opus -compression_level 0 -fflags bitexact {OPUS_MODES[mode]}"
        return studio("opus", seconds, recipe=recipe, rate=OPUS_RATE, channels=channels)

    return make


def with_pages(content, change):
    return b"".join(change(ogg_pages(content)))


def with_wrong_times(pages):
    return [*pages[:6], ogg_page(pages[6], later=96_000), ogg_page(pages[7], later=-200_000), *pages[8:]]


def with_empty_frames(pages):
    """The frames from 13 s to 14 s keep only their first byte, as in a pause that the encoder did not transmit."""
    page, packets = pages[15], pages[15][26]
    emptied = page[:27] + bytes([1] * packets) + bytes([page[27 + packets]] * packets)
    return [*pages[:15], ogg_page(emptied, later=0), *pages[16:]]


def with_both_modes(celt, silk):
    """Each page's number and time fit either file."""
    return b"".join(pair[index // 4 % 2] for index, pair in enumerate(zip(*map(ogg_pages, (celt, silk)), strict=True)))


OPUS_FILES = {
    "celt": lambda opus: opus("celt"),
    "silk": lambda opus: opus("silk"),
    "both-modes": lambda opus: with_both_modes(opus("celt"), opus("silk")),
    "chain": lambda opus: opus("celt", 9.3) + opus("silk", 1.1) + opus("celt", 9.3),
    "wrong-times": lambda opus: with_pages(opus("celt"), with_wrong_times),
    "empty-frames": lambda opus: with_pages(opus("celt"), with_empty_frames),
    "two-streams": lambda opus: opus("two-streams", channels=2),
}


@pytest.mark.parametrize("name", OPUS_FILES)
def test_parts_of_opus_stand_alone_and_match_a_full_decode(opus, name):
    content = OPUS_FILES[name](opus)
    full = whole(content)
    seconds = [(8.5, 4), (12, 3), (14.5, 2), (16.1, 9), (12.5, 1), (25, 1), (1, 1)]
    drawn = np.random.default_rng(0).uniform((0, 0.1), (21, 5), (DRAWS, 2)) if LONG else []
    spans = [(int(start * OPUS_RATE), int(length * OPUS_RATE)) for start, length in [*seconds, *drawn]]
    error = 0 if name in ("silk", "two-streams") else 1e-6
    for (start, length), part in zip(spans, parts(content, spans, full), strict=True):
        assert_same(part.samples, whole(content, start=start, length=length))
        np.testing.assert_allclose(part.samples, full[start : start + length], rtol=0, atol=error if part.origin else 0)
    assert_same(whole(content, "trickle", start=12 * OPUS_RATE), full[12 * OPUS_RATE :])


@pytest.mark.parametrize("lost", [slice(5, 6), slice(10, 14), slice(15, 16)], ids=["early", "lead-in", "within"])
def test_a_part_of_opus_keeps_its_place_around_a_hole(opus, lost):
    content = with_pages(opus("celt"), lambda pages: pages[: lost.start] + pages[lost.stop :])
    start, length = 12 * OPUS_RATE, 3 * OPUS_RATE
    part = kept(content, "pages are missing", start=start, length=length)
    np.testing.assert_allclose(part, kept(content)[start : start + length], rtol=0, atol=1e-6)
    refused(content, "damaged", "pages are missing", start=start, length=length)


@pytest.mark.skipif(sys.platform != "linux", reason="the samples are counted through an option of the GNU linker")
@pytest.mark.parametrize(
    ("mode", "starts", "length", "most"),
    [
        ("celt", [17.9], 1, 4),
        ("celt", range(20), 1, 23.1),
        ("silk", range(20), 1, 20.1),
        ("celt", range(9, 17), 3, 8 * 3 + 22.2),
        ("silk", range(9, 17), 3, 9 + 8 * (3 + 5)),
    ],
    ids=["late", "tiles", "tiles-of-silk", "overlaps", "overlaps-of-silk"],
)
def test_parts_of_opus_decode_little_besides(opus, mode, starts, length, most):
    """All in seconds."""
    spans = [(int(start * OPUS_RATE), length * OPUS_RATE) for start in starts]
    together = parts(opus(mode), spans, np.empty((0, 1)))
    assert sum(part.opened for part in together) <= 2  # the first 8 s leave no place to return to
    assert len(spans) * length - 1 < together[-1].decoded / OPUS_RATE <= most


def test_the_program_begins_on_a_grid(studio):
    rate, line = 96000, 43 * 96000
    Path("short.m4a").write_bytes(studio("m4a", rate=rate, channels=1, recipe="ffmpeg m4a -use_editlist 0"))
    subprocess.run(["ffmpeg", "-v", "error", "-i", "short.m4a", "-c", "copy", "short.aac"], check=True)
    looped = Path("short.aac").read_bytes() * 23
    subprocess.run(
        ["ffmpeg", "-v", "error", "-f", "aac", "-i", "-", "-c", "copy", "long.m4a"], input=looped, check=True
    )
    content = Path("long.m4a").read_bytes()
    full = whole(content, env=WITHOUT_MODULE)
    spans = [(line - 3000, 4000), (line + 999, 4000), (line + 5000, 4000), (line + 2000, 4000), (77, 4000)]
    together = parts(content, spans, full, env=WITHOUT_MODULE)
    assert [part.origin > 0 for part in together] == [False, True, True, True, False]
    for (start, length), part in zip(spans, together, strict=True):
        assert_same(part.samples, whole(content, start=start, length=length, env=WITHOUT_MODULE))
        np.testing.assert_allclose(part.samples, full[start : start + length], rtol=0, atol=0.03 if part.origin else 0)
    assert_same(together[1].samples[1001:], together[3].samples[:2999])
