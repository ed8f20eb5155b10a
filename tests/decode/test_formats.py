"""Healthy files of every kind are read whole, by every way in."""

import numpy as np
import pytest
from reading import WAYS, assert_same, doubted, read, whole
from recordings import APE, ID3V1, KINDS, LOSSY, chunk, floats, id3v2, signal, wav

OWN = [name for name, kind in KINDS.items() if not kind.by_ffmpeg]


def likeness(ours, original):
    """The correlation at the best delay."""
    size = 1 << (len(ours) + len(original)).bit_length()
    products = np.fft.irfft(np.fft.rfft(ours, size) * np.fft.rfft(original, size).conj())
    return products.max() / np.sqrt(np.square(ours).sum() * np.square(original).sum())


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_gives_its_signal_by_every_way(studio, name):
    kind = KINDS[name]
    original = floats(signal(kind.rate, kind.channels))
    report = read(studio(name))
    assert (report.status, report.message, report.damage) == ("ok", "", "")
    assert (report.rate, report.channels, "ffmpeg" in report.codec) == (kind.rate, kind.channels, kind.by_ffmpeg)
    assert report.promised in (-1, len(report.samples))
    if kind.error is LOSSY:
        assert -1 / 40 <= len(report.samples) / len(original) - 1 <= 1 / 16
        assert all(likeness(report.samples[:, c], original[:, c]) > 0.8 for c in range(kind.channels))
    else:
        np.testing.assert_allclose(report.samples, original, rtol=0, atol=kind.error)
    for way in ["pipe"] if kind.by_ffmpeg else WAYS[1:]:
        assert_same(whole(studio(name), way, capacity=777), report.samples)


@pytest.mark.parametrize("way", WAYS)
def test_ffmpeg_gets_its_input_by_every_way(studio, way):
    assert_same(whole(id3v2(300) + studio("alac"), way), floats(signal()))


@pytest.mark.parametrize("name", ["mp3", "mp3-16k", "mp3-8k", "vorbis", "opus", "opus-16k"])
def test_an_encoders_padding_is_trimmed(studio, name):
    assert len(whole(studio(name))) == 2 * KINDS[name].rate


@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000, 0x7FFFFFFF])
@pytest.mark.parametrize("after", [b"", ID3V1, APE, id3v2(99), chunk(b"LIST", b"INFOx")], ids=len)
def test_a_wav_with_a_wrong_size(size, after, way):
    assert_same(whole(wav(signal(), size=size, after=after), way), floats(signal()))


@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize("silence", [0, 50_000])
def test_a_wav_whose_size_is_out_of_date(way, silence):
    samples = np.concatenate([signal()[:300], np.zeros((silence, 2), "<i2"), signal()])
    assert_same(doubted(wav(samples, size=1002) + ID3V1, "out of date", way), floats(samples))


@pytest.mark.parametrize("way", ["path", "pipe"])
def test_a_wav_with_other_chunks(way):
    odd, large = chunk(b"note", b"odd"), chunk(b"JUNK", bytes(300_000))
    for before, after in [(odd + large, odd + large), (odd[:-1], b""), (b"", bytes(100))]:
        assert_same(whole(wav(signal(), before=before, after=after), way), floats(signal()))
    assert len(whole(wav(signal()[:0]), way)) == len(whole(wav(signal()[:0], after=odd), way)) == 0


@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize(
    "name", ["wav-s16le", "aiff-s16be", "wav-ima", "flac", "flac-piped", "mp3", "mp3-no-xing", "vorbis"]
)
def test_tags_in_front_and_behind(studio, name, way):
    assert_same(whole(id3v2(200_001) + id3v2(10) + studio(name) + APE + ID3V1, way), whole(studio(name)))


@pytest.mark.parametrize("way", ["path", "pipe"])
@pytest.mark.parametrize("junk", [b"\0" * 999, b"ICY 200 OK\r\n\r\n", np.random.default_rng(0).bytes(100_000)], ids=len)
@pytest.mark.parametrize("name", ["mp3", "aac"])
def test_junk_in_front_of_frames(studio, name, junk, way):
    assert_same(whole(junk + studio(name), way), whole(studio(name)))


@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize("name", ["wav-s16le", "mp3", "mp3-16k", "vorbis", "opus", "opus-16k"])
def test_joined_files(studio, name, way):
    parts = [studio(name), studio(name, 0.7), studio(name, 1.3)]
    joined = np.concatenate([whole(part) for part in parts])
    assert_same(whole(b"".join(parts), way), joined)
    assert_same(whole(b"".join(parts), way, start=len(joined) - 999), joined[-999:])


@pytest.mark.parametrize("way", ["path", "trickle"])
def test_an_mp3_that_states_no_bit_rate(studio, way):
    frames = np.frombuffer(studio("mp3-bare"), np.uint8).reshape(-1, 384).copy()
    frames[:, 2] &= 0x0F
    assert_same(whole(frames.tobytes(), way), whole(studio("mp3-bare")))


def test_an_mp3_with_fraunhofers_header(studio):
    audio = studio("mp3-bare")
    size, frames = len(audio) + 384, len(audio) // 384 + 1
    header = audio[:4] + bytes(32) + b"VBRI" + bytes(6) + size.to_bytes(4, "big") + frames.to_bytes(4, "big")
    content = header.ljust(384, b"\0") + audio
    assert read(content).promised == len(whole(content)) == frames * 1152
    assert read(content[: -10 * 384]).status == "damaged"


def test_a_flac_that_understates_its_length(studio):
    content = bytearray(studio("flac"))
    content[22:26] = (4608).to_bytes(4, "big")
    assert_same(whole(bytes(content)), whole(studio("flac")))


@pytest.mark.parametrize("way", WAYS)
def test_raw_pcm(way):
    assert_same(whole(signal().tobytes(), way, raw=1, raw_rate=8000, raw_channels=2), floats(signal()))
    assert_same(whole(floats(signal()).tobytes(), way, raw=2, raw_rate=8000), floats(signal()).reshape(-1, 1))


@pytest.mark.parametrize("way", ["fd", "callbacks"])
@pytest.mark.parametrize("name", ["flac-stereo", "alac"])
def test_a_descriptor_is_read_from_its_offset(studio, name, way):
    assert_same(whole(b"x" * 77 + studio(name), way, skip=77), floats(signal()))


@pytest.mark.parametrize("name", [*OWN, "alac", "m4a"])
def test_a_selection_is_that_slice(studio, name):
    full = whole(studio(name))
    for way, start, length in [
        ("path", 1, 5),
        ("path", len(full) * 7 // 8, 999),
        ("pipe", 9001, -1),
        ("memory", len(full) - 3, 9),
        ("path", 10**12, 1),
    ]:
        ours, theirs = (
            whole(studio(name), way, start=start, length=length),
            full[start:][: length if length > 0 else None],
        )
        assert_same(ours, theirs)


@pytest.mark.parametrize("name", ["mp3", "mp3-16k", "vorbis", "opus-16k", "flac-piped"])
def test_a_selection_far_into_a_file(studio, name):
    full = whole(studio(name, 25))
    for start in np.random.default_rng(0).integers(len(full) // 2, len(full) - 2000, 4):
        ours = whole(studio(name, 25), start=start, length=2000)
        assert_same(ours, full[start : start + 2000])


@pytest.mark.parametrize("name", ["wav-s16le", "flac-stereo", "flac-piped"])
def test_a_far_offset_reads_little_of_the_file(studio, name):
    content = studio(name, 120)
    report = read(content, "callbacks", start=110 * 16000, length=1600)
    assert_same(report.samples, floats(signal(seconds=120))[110 * 16000 :][:1600])
    assert report.bytes_read < len(content) / 8


@pytest.mark.parametrize("name", ["wav-s16le", "flac-24"])
def test_mixing_and_resampling(studio, name):
    assert_same(whole(studio(name), mono=1), floats(signal()).mean(1, keepdims=True))
    halved = whole(studio(name), rate=8000)
    np.testing.assert_allclose(halved[200:-200], floats(signal())[::2][200:-200], atol=0.02)
