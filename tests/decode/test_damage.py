"""Damage is an error that names the file and the cause, or with `keep` a warning beside what could be read."""

import gzip
import io
import re
import zipfile

import numpy as np
import pytest
from reading import DAMAGE_KINDS, STATUSES, WITHOUT_MODULE, assert_same, kept, read, refused, whole
from recordings import ID3V1, KINDS, floats, id3v2, ogg_pages, signal, wav

# With neither a length nor frames, a cut looks like the end.
UNSIZED = [name for name in KINDS if "piped" in name and name != "flac-piped"]


def holed(content, size=700):
    middle = len(content) // 2
    return content[:middle] + bytes(size) + content[middle + size :]


@pytest.mark.parametrize("way", ["path", "pipe"])
@pytest.mark.parametrize("name", [name for name in KINDS if name not in UNSIZED])
def test_truncation(studio, name, way):
    if way == "pipe" and KINDS[name].by_ffmpeg:
        way = "memory"
    cut = studio(name)[: len(studio(name)) * 2 // 3 + 5]
    report = read(cut, way)
    assert report.status == ("format" if name == "htk" else "damaged")
    assert "truncated" in report.message or "damaged" in report.message
    if way == "path" and not KINDS[name].by_ffmpeg and name != "htk":
        saved, full = read(cut, keep=1), whole(studio(name))
        assert saved.status == "ok" and saved.damage and saved.damage in report.message
        assert len(full) / 4 < len(saved.samples) < len(full)
        assert_same(saved.samples[: len(full) // 4], full[: len(full) // 4])


@pytest.mark.parametrize("keep", [0, 1])
def test_damage_has_a_kind_and_a_time(studio, keep):
    spoilt = floats(signal())
    spoilt[8000, 1] = np.nan
    vorbis = studio("vorbis")
    for content, kind, earliest_ms, latest_ms in [
        (vorbis, "none", -1000, -1000),
        (vorbis[: len(vorbis) * 3 // 4], "truncated", 500, 1500),
        (holed(studio("flac")), "hole", 700, 1100),
        (vorbis + studio("vorbis", rate=8000), "change", 2000, 2000),
        (studio("flac") * 2, "joined", 2000, 2000),
        (wav(spoilt), "sample", 500, 500),
    ]:
        report = read(content, keep=keep)
        assert DAMAGE_KINDS[report.damage_kind] == kind and earliest_ms <= report.damage_ms <= latest_ms
        assert bool(report.damage) == (keep and kind != "none")


@pytest.mark.parametrize("name", ["m4a-index-first", "webm", "wavpack"])
def test_what_ffmpeg_could_read_is_kept(studio, name):
    content = studio(name, 8)
    saved, full = read(content[: len(content) * 2 // 3], keep=1), whole(content)
    assert saved.status == "ok" and saved.damage and len(full) / 4 < len(saved.samples) < len(full)


@pytest.mark.parametrize(
    "name",
    ["wav-s24le", "rf64", "w64", "aiff-f32be", "caf-s16be", "au-s16be", "sphere", "flac", "mp3", "vorbis", "opus"],
)
def test_a_cut_header_is_never_an_empty_clip(studio, name):
    for size in [*range(1, 48, 3), 60, 90]:
        assert read(studio(name)[:size], no_ffmpeg=1).status in ("damaged", "format"), size


@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize(
    "name", ["flac", "flac-piped", "mp3", "mp3-no-xing", "vorbis", "opus", "aac", "ogg-flac", "tta"]
)
def test_a_hole(studio, name, way):
    refused(holed(studio(name)), "damaged", "", way)
    saved, full = read(holed(studio(name)), way, keep=1), whole(studio(name))
    assert saved.status == "ok" and saved.damage and len(full) / 3 < len(saved.samples) <= len(full)


@pytest.mark.parametrize("name", ["vorbis", "opus", "opus-16k", "mp3", "mp3-bare", "mp2"])
def test_silence_keeps_what_follows_a_hole_at_its_time(studio, name):
    content, full = studio(name), whole(studio(name))
    broken = [holed(content, 1500)]
    if content.startswith(b"OggS"):
        pages = ogg_pages(content)
        broken.append(b"".join([*pages[:2], holed(pages[2], 9), *pages[3:]]))
    for each in broken:
        samples = kept(each)
        assert samples.shape == full.shape
        np.testing.assert_allclose(samples[-2000:], full[-2000:], atol=1e-3)
        np.testing.assert_allclose(kept(each, start=len(full) - 2000), samples[-2000:], atol=1e-6)


def test_a_hole_that_is_too_long_to_fill_is_named(studio):
    content = studio("flac", 120)
    assert len(kept(content[:90_000] + content[-90_000:], "not filled")) < 20 * 16000


def test_a_hole_in_flac_keeps_later_samples_at_their_times(studio):
    saved, full = read(holed(studio("flac")), keep=1).samples, whole(studio("flac"))
    assert len(saved) == len(full) and 0 < np.count_nonzero(saved != full) <= 2 * 4608
    assert_same(read(holed(studio("flac")), keep=1, start=28000).samples, full[28000:])


@pytest.mark.parametrize("way", ["path", "pipe", "trickle"])
def test_damage_near_the_end_of_an_unsized_flac_is_not_taken_for_padding(studio, way):
    """One frame's marker is lost, and the next frame's checksum fails. One more follows."""
    content = bytearray(studio("flac-piped", 0.25, rate=8000, channels=1))
    starts = [match.start() for match in re.finditer(b"\xff\xf8", content)]
    content[starts[-3]] = 0
    content[starts[-1] - 1] ^= 1
    refused(bytes(content), "damaged", "missing or corrupt", way)


def test_a_missing_or_cut_ogg_page(studio):
    pages = ogg_pages(studio("vorbis"))
    refused(b"".join(pages[:5] + pages[6:]), "damaged", "missing")
    for cut in (1, 3, 20, 40):
        refused(b"".join(pages[:-1]) + pages[-1][:cut], "damaged", "truncated")
        refused(b"".join(pages[:-1]) + pages[-1][:cut] + b"".join(pages), "damaged", "cut short")
    refused(b"".join(pages[:-1]) + bytes(len(pages[-1])) + ID3V1, "damaged", "truncated")
    refused(b"".join(pages[:2]), "damaged", "truncated")
    refused(b"".join(pages[3:]), "damaged", "")


@pytest.mark.parametrize("name", ["wav-s16le", "flac-stereo", "mp3", "vorbis", "aac"])
@pytest.mark.parametrize(("change", "cause"), [({"rate": 32000}, "sample rate"), ({"channels": 1}, "channel count")])
def test_a_signal_that_changes(studio, name, change, cause):
    joined = studio(name) + studio(name, **change)
    cause = "second FLAC" if name == "flac-stereo" else cause
    refused(joined, "damaged", cause)
    samples, first = kept(joined, cause), whole(studio(name))
    assert_same(samples[:30000], first[:30000])
    assert len(samples) == pytest.approx(2 * len(first), rel=0.03)
    second = whole(studio(name, **change), rate=KINDS[name].rate).mean(1)
    np.testing.assert_allclose(samples[-9000:-3000].mean(1), second[-9000:-3000], atol=0.02)
    assert_same(kept(joined, start=50_000), samples[50_000:])


@pytest.mark.parametrize("channels", [(2, 1), (1, 2)])
def test_a_change_between_mono_and_stereo_keeps_the_level(studio, each_ffmpeg, channels):
    first, second = (studio("aac", channels=count) for count in channels)
    samples = kept(first + second, "channel count")
    assert_same(samples[:30000], whole(first)[:30000])
    for channel in samples[-9000:-3000].T:
        np.testing.assert_allclose(channel, whole(second)[-9000:-3000].mean(1), atol=0.02)


def test_the_program_goes_on_through_a_change_too(studio):
    joined = studio("aac") + studio("aac", rate=32000)
    refused(joined, "damaged", "sample rate", env=WITHOUT_MODULE)
    assert len(kept(joined, env=WITHOUT_MODULE)) == pytest.approx(len(kept(joined)), abs=40)


def test_flac_frames_that_change(studio):
    def frames(content):
        return content[content.index(b"\xff\xf8", 8000) :]

    refused(studio("flac-piped") + frames(studio("flac-piped", rate=32000)), "damaged", "16000 to 32000 Hz")
    refused(studio("flac-piped") + frames(studio("flac")), "damaged", "from 2 to 1")
    refused(studio("flac-piped") + frames(studio("flac-24")), "damaged", "bit depth")


@pytest.mark.parametrize("name", [name for name in KINDS if name not in UNSIZED])
def test_a_second_file_is_read_or_reported(studio, name):
    report = read(studio(name) * 2, "path" if KINDS[name].by_ffmpeg else "pipe")
    if report.status == "ok":
        assert len(report.samples) == pytest.approx(
            2 * len(whole(studio(name))), rel=0.03 * (KINDS[name].error is None)
        )
    else:
        assert report.status == ("format" if name == "htk" else "damaged")


@pytest.mark.parametrize("way", ["path", "trickle"])
@pytest.mark.parametrize("name", ["aiff-s16be", "caf-s16be", "w64", "au-s16be", "sphere", "wav-ima"])
def test_more_behind_the_audio_than_padding(studio, name, way):
    for behind in [signal().tobytes(), studio("mp3"), ID3V1 + studio("flac")]:
        refused(studio(name) + behind, "damaged", "at byte", way)
        assert_same(read(studio(name) + behind, way, keep=1).samples, whole(studio(name)))
    assert_same(whole(studio(name) + bytes(6000), way), whole(studio(name)))


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("aiff-s16be", b"APPL" + (64000).to_bytes(4, "big")),
        ("caf-s16be", b"ovvw" + (64000).to_bytes(8, "big")),
        ("w64", b"levl" + bytes(12) + (64024).to_bytes(8, "little")),
    ],
    ids=["aiff", "caf", "w64"],
)
def test_chunks_behind_the_audio_are_no_damage(studio, name, header):
    content = studio(name) + 2 * (header + signal().tobytes()[:64000])
    assert_same(whole(content, "pipe"), whole(studio(name)))
    refused(content + studio(name), "damaged", "second file")


def test_joins_that_no_format_allows(studio):
    refused(studio("flac") * 2, "damaged", "second FLAC")
    assert_same(read(studio("flac") * 2, keep=1).samples, np.tile(whole(studio("flac")), (2, 1)))
    refused(studio("wav-s16le") + studio("wav-s24le"), "damaged", "another encoding")
    refused(studio("wav-s16le") + studio("wav-s16le")[:30], "damaged", "second WAV")
    refused(studio("wav-s16le") + studio("aiff-s16be"), "damaged", "second file (AIFF)")
    refused(studio("vorbis") + studio("ogg-flac"), "damaged", "another codec")


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_samples_that_are_not_finite(value, word):
    samples = floats(signal())
    samples[20000, 1] = value
    refused(wav(samples), "sample", f"sample 20000 of channel 1, at 1.250 s, is not finite ({word})")
    assert_same(read(wav(samples), keep=1).samples, np.nan_to_num(samples, neginf=0))


def test_a_pipe_that_ends_before_audio_of_less_than_a_sample():
    refused(b".snd" + np.array([9000, 1, 3, 16000, 1], ">u4").tobytes(), "damaged", "header", "pipe")


def test_raw_pcm_that_ends_within_a_sample():
    refused(signal().tobytes()[:-1], "damaged", "within a sample", "pipe", raw=1, raw_rate=16000)


@pytest.mark.parametrize(("rate", "channels"), [(0, 1), (999, 1), (768001, 1), (16000, 1025)])
def test_a_signal_beyond_the_limits(rate, channels):
    report = read(wav(np.zeros((4, channels), "<i2"), rate))
    assert report.status in ("damaged", "format") and str(rate if channels == 1 else channels) in report.message


@pytest.mark.parametrize("way", ["path", "memory", "pipe"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><title>404</title>", "HTML page"),
        (b'<?xml version="1.0"?><Error/>', "XML"),
        (b'{"error": "expired"}', "JSON"),
        (b"Access denied\n", "text"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
        (b"#EXTM3U\n#EXTINF:1,\nclip.au\n", "playlist"),
        (b"ffconcat version 1.0\nfile clip.au\n", "playlist"),
        (gzip.compress(b"RIFF", mtime=0), "gzip"),
        (bytes(5000), "audio"),
        (np.random.default_rng(3).bytes(200_000), "audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_what_is_not_audio(content, cause, way):
    for keep in (0, 1):
        refused(content, "format", cause, way, keep=keep)


def test_audio_inside_something_else_is_not_picked_out(studio):
    with zipfile.ZipFile(stored := io.BytesIO(), "w") as archive:
        archive.writestr("a.mp3", studio("mp3"))
    refused(stored.getvalue(), "format", "ZIP")
    refused(id3v2(500), "damaged", "tag")


@pytest.mark.parametrize(
    "name",
    [
        "wav-s16le",
        "rf64",
        "w64",
        "aiff-f32be",
        "caf-s24le",
        "au-s16be",
        "sphere",
        "wav-ima",
        "flac",
        "mp3",
        "vorbis",
        "opus",
    ],
)
def test_any_damage_to_a_header_ends_in_an_outcome(studio, name):
    rng = np.random.default_rng(0)
    for turn in range(24):
        content = bytearray(studio(name, 0.2))
        content[rng.integers(4, 200 if name == "sphere" else 100)] = rng.choice([0, 1, 127, 255])
        report = read(bytes(content), ("memory", "trickle")[turn % 2], no_ffmpeg=1, keep=turn % 3 == 0)
        assert report.status in STATUSES and np.isfinite(report.samples).all()
        assert report.status == "ok" or report.message.startswith("clip.au: ")
