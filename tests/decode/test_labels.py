"""Files that are whole but labelled carelessly are read, and what is not audio never becomes audio."""

import struct

import numpy as np
import pytest
from reading import assert_same, doubted, kept, read, refused, whole
from recordings import ID3V1, KINDS, ape, chunk, floats, id3v2, ogg_page, ogg_pages, signal, wav

BOTH_WAYS = pytest.mark.parametrize("way", ["path", "trickle"])
OGG = pytest.mark.parametrize("name", ["vorbis", "opus", "opus-16k"])
TEXT = "<call><note>déjà vu</note></call>\n" * 400


@BOTH_WAYS
@pytest.mark.parametrize("name", ["vorbis", "opus", "ogg-flac"])
def test_an_ogg_without_its_end_mark(studio, name, way):
    full, unmarked = whole(studio(name)), b"".join(ogg_pages(studio(name))[:-1])
    for behind in (b"", id3v2(30_000) + ID3V1):
        samples = doubted(unmarked + behind, "end mark", way)
        assert len(samples) > 0.8 * len(full)
        assert_same(samples, full[: len(samples)])
    if name != "ogg-flac":
        assert_same(doubted(unmarked + studio(name), "end mark", way), np.concatenate([samples, full]))


@OGG
def test_a_broadcast_that_was_joined_late(studio, name):
    pages, full = ogg_pages(studio(name)), whole(studio(name))
    late = b"".join(pages[:2] + pages[10:])
    samples = doubted(late, "joined late")
    assert len(full) / 3 < len(samples) == read(late).promised < len(full) * 2 / 3
    np.testing.assert_allclose(samples[-3000:], full[-3000:], atol=1e-3)


@OGG
def test_an_ogg_that_does_not_count_from_0(studio, name):
    pages = ogg_pages(studio(name))
    shifted = b"".join(pages[:2] + [ogg_page(page, later=4_800_000) for page in pages[2:]])
    assert_same(whole(shifted), whole(studio(name)))
    assert read(shifted + id3v2(300_000)).promised == len(whole(shifted))


@BOTH_WAYS
def test_a_wav_size_that_counts_the_header(way):
    size = signal().nbytes
    for extra in (4, 8, 16, 28, 36, 44):
        assert_same(doubted(wav(signal(), size=size + extra), "count the header", way), floats(signal()))
    for extra in (48, 4000):
        refused(wav(signal(), size=size + extra), "damaged", "truncated", way)
    refused(wav(signal(), size=size + 4000, before=chunk(b"JUNK", bytes(9000))), "damaged", "truncated", way)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("name", "marker", "distance", "order"),
    [
        ("wav-s16le", b"data", 4, "<"),
        ("wav-ima", b"data", 4, "<"),
        ("aiff-s16be", b"SSND", 4, ">"),
        ("au-s16be", b".snd", 8, ">"),
    ],
)
def test_a_round_size_is_a_placeholder(studio, name, marker, distance, order, way):
    content = bytearray(studio(name))
    for size in (10**9, 2**30, 3 * 10**9):
        struct.pack_into(order + "I", content, content.index(marker) + distance, size)
        assert_same(doubted(bytes(content), "placeholder", way), whole(studio(name)))
    for size in (10**8, 1_152_000_000):
        struct.pack_into(order + "I", content, content.index(marker) + distance, size)
        refused(bytes(content), "damaged", "truncated", way)


@BOTH_WAYS
@pytest.mark.parametrize(
    "name", ["wav-s16le", "wav-alaw", "wav-gsm", "aiff-s16be", "au-s16be", "sphere", "8svx", "avr", "htk"]
)
def test_text_and_zeros_behind_the_declared_end(studio, name, way):
    for behind in (TEXT.encode(), TEXT.encode("utf-16"), bytes(100_000) + TEXT.encode() + id3v2(9000)):
        assert_same(whole(studio(name) + behind, way), whole(studio(name)))


def test_quiet_audio_behind_a_stale_size_is_not_taken_for_text():
    quiet = np.random.default_rng(0).integers(-90, 0, (9000, 1)).astype("<i2")
    assert_same(doubted(wav(quiet, size=100), "out of date"), floats(quiet))


def test_what_is_left_unread_behind_a_chunk_is_named():
    assert_same(doubted(wav(signal(), after=chunk(b"note", b"ab")) + signal().tobytes(), "unread"), floats(signal()))


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.plain
def test_long_tags_behind_every_kind(studio, name):
    assert_same(whole(studio(name) + id3v2(70_001) + ape(200_000) + ID3V1), whole(studio(name)))


@pytest.mark.parametrize("name", ["wav-piped", "aiff-piped", "wav-s24le", "flac-piped", "mp3-bare", "opus"])
def test_long_tags_behind_a_pipe(studio, name):
    for tags in (id3v2(16_000), id3v2(40_000), id3v2(200_000) + ID3V1, ape(200_000)):
        assert_same(whole(studio(name) + tags, "trickle"), whole(studio(name)))


@BOTH_WAYS
@pytest.mark.parametrize("size", [None, 0xFFFFFFFF])
def test_audio_that_looks_like_a_tag_stays_audio(size, way):
    samples = signal().copy()
    samples.reshape(-1)[9000:9005] = np.frombuffer(id3v2(3000)[:10], "<i2")
    assert_same(whole(wav(samples, size=size), way), floats(samples))


@BOTH_WAYS
@pytest.mark.parametrize(
    "name", ["wav-s16le", "aiff-s16be", "wav-ima", "flac-piped", "mp3-bare", "vorbis", "aac", "wavpack"]
)
def test_a_tag_does_not_hide_a_cut(studio, name, way):
    for tag in (ID3V1, id3v2(200_000)):
        refused(studio(name)[:-110] + tag, "damaged", "truncated", way)


def test_a_tag_does_not_hide_zeroed_frames(studio):
    half = studio("mp3-bare")[: 384 * 40]
    for behind in (ID3V1, ape(100), id3v2(100) + half, studio("mp3", rate=48000)):
        refused(half + bytes(20_000) + behind, "damaged", "damaged")
    assert_same(whole(half + ape(20_000)[32:-9] + bytes(9)), whole(half))  # an APE tag without a header


@pytest.mark.parametrize("name", ["wav-gsm", "wav-ima", "wav-ms-adpcm"])
@pytest.mark.parametrize("seconds", [1, 1.04, 0.77])
def test_the_last_block_of_a_codec_adds_nothing(studio, name, seconds):
    report = read(studio(name, seconds))
    assert len(report.samples) == report.promised == int(seconds * KINDS[name].rate)


def test_a_part_block_of_adpcm_gives_what_it_holds(studio):
    content = bytearray(studio("wav-ima")[:-400].replace(b"fact", b"junk"))
    struct.pack_into("<I", content, 4, len(content) - 8)
    at = content.index(b"data")
    struct.pack_into("<I", content, at + 4, len(content) - at - 8)
    samples, full = whole(bytes(content)), whole(studio("wav-ima"))
    assert len(full) - 505 < len(samples) < len(full)
    assert_same(samples, full[: len(samples)])


@pytest.mark.parametrize(
    "stored",
    [lambda v: v << 8, lambda v: v, lambda v: v & 0xFFFFFF, lambda v: (v / 2**23).astype("<f4")],
    ids=["high", "low", "low-unsigned", "float"],
)
def test_24_bits_in_four_bytes(stored):
    values = np.concatenate([np.zeros((20_000, 2), "<i4"), signal().astype("<i4") * 255])
    content = bytearray(wav(stored(values).view("<f4")))
    content[20:22], content[34:36] = b"\1\0", b"\x18\0"
    assert_same(whole(bytes(content), "pipe"), (values / 2**23).astype("<f4"))


@pytest.mark.parametrize(("raw", "name"), [(3, "au-mulaw"), (4, "au-alaw")])
def test_raw_g711(studio, raw, name):
    assert_same(whole(studio(name)[-64000:], raw=raw, raw_rate=16000, raw_channels=2), whole(studio(name)))


def test_a_refusal_names_its_cause(studio):
    refused(bytes([0xFF, 0x7E, 0xFD, 0x7C, 0xF9, 0x75]) * 900, "format", "mu-law")
    refused(studio("flac")[studio("flac").index(b"\xff\xf8") :], "damaged", "FLAC frame")
    content = bytearray(wav(signal()))
    content[34] = 36
    refused(bytes(content), "format", "36-bit")


def test_a_piece_of_a_flac_begins_with_its_first_frame(studio):
    content, full = studio("flac", 8), whole(studio("flac", 8))
    first = content.index(b"\xff\xf8")
    piece = content[:first] + content[content.index(content[first : first + 4] + b"\x20") :]
    refused(piece, "damaged", "piece")
    samples = kept(piece)
    assert len(samples) < len(full) and read(piece, keep=1).promised == -1
    assert_same(samples, full[-len(samples) :])
    assert_same(kept(piece, start=20_000), samples[20_000:])
