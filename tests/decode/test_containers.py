"""What FFmpeg decodes, by its libraries and by its program alike: tracks, lengths, holes and crops."""

import os
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from reading import WITHOUT_MODULE, WITHOUT_PROGRAM, assert_same, dump_command, kept, read, refused, whole
from recordings import ID3V1, KINDS

FRAGMENTS = "ffmpeg mp4 -movflags empty_moov+default_base_moof -frag_duration 250000"


def box(name, body):
    return struct.pack(">I", 8 + len(body)) + name + body


def remux(words, content=None):
    subprocess.run(["ffmpeg", "-v", "fatal", *words.split()], input=content, check=True)


def tracks_of(extension, codec, *options):
    """Three tracks, of one, two and two channels."""
    signals = "-map 0 -map 0 -map 0 -ac:a:0 1 -ac:a:1 2 -ac:a:2 2 -filter:a:2 volume=0.1"
    return " ".join(["ffmpeg", extension, signals, "-c:a", codec, *options])


@pytest.mark.parametrize("name", ["m4a", "alac", "aac", "webm", "ac3", "wma", "transport-stream"])
def test_the_libraries_need_no_program_and_give_its_samples(studio, name):
    report = read(studio(name), env=WITHOUT_PROGRAM, silence=0)  # and they print nothing, although their log is on
    assert report.status == "ok" and "libraries" in report.codec
    assert_same(report.samples, whole(studio(name), env=WITHOUT_MODULE))


def test_no_ffmpeg_forbids_the_libraries_too(studio):
    refused(studio("m4a"), "format", "switched off", no_ffmpeg=1)


@pytest.mark.parametrize(("name", "loaded"), [("mp3", False), ("webm", True)])
def test_the_libraries_are_loaded_only_when_needed_and_start_no_thread(studio, name, loaded):
    Path("clip").write_bytes(studio(name))
    with subprocess.Popen(dump_command("path", "clip"), stdout=subprocess.PIPE) as process:
        process.stdout.read(1)  # It now waits for the pipe, in the middle of the audio.
        maps, threads = Path(f"/proc/{process.pid}/maps").read_text(), os.listdir(f"/proc/{process.pid}/task")
        process.stdout.read()
    assert ("libavcodec" in maps, len(threads)) == (loaded, 1)


@pytest.mark.parametrize(
    ("recipe", "default"),
    [
        (tracks_of("mp4", "aac", "-disposition:0 0 -disposition:2 default"), 2),
        (tracks_of("mka", "flac", "-disposition:0 default"), 0),
        (tracks_of("ts", "mp2"), 1),
        (tracks_of("ogg", "libvorbis"), 1),
    ],
    ids=["mp4", "mka", "ts", "ogg"],
)
def test_the_default_track_is_ffmpegs(studio, each_ffmpeg, recipe, default):
    content = studio("m4a", 0.5, recipe=recipe)
    report, mono, quiet = read(content), whole(content, track=0), whole(content, track=2)
    assert report.track == default and re.findall(r"/16000/(\d)/", report.tracks) == ["1", "2", "2"]
    assert_same(report.samples, whole(content, track=default))
    assert mono.shape[1] == 1 and quiet.max() < 0.05 < mono.max()
    assert refused(content, "format", "no track 3: it has 3", track=3).fault == "input"


def test_most_formats_have_one_track(studio):
    assert read(studio("flac"), track=0).tracks == "FLAC, 16-bit/16000/1//0;"
    refused(studio("flac"), "format", "no track 1", track=1)
    refused(studio("flac"), "argument", "track", track=-1)


def test_an_m4a_is_trimmed_to_the_length_that_it_records(studio, each_ffmpeg):
    for seconds in (1, 1.2345):
        report = read(studio("m4a", seconds))
        assert len(report.samples) == report.promised == int(16000 * seconds)


def test_webm_that_was_recorded_at_a_low_rate_is_trimmed(studio, each_ffmpeg):
    assert len(whole(studio("webm", rate=16000))) == 2 * 48000


def test_apples_note_of_the_length(studio, each_ffmpeg):
    content = studio("m4a", recipe="ffmpeg m4a -use_editlist 0")
    at = content.rindex(b"moov") - 4
    note = b" 00000000 %08X %08X %016X 00000000" % (2112, 912, 30000)
    item = box(b"mean", bytes(4) + b"com.apple.iTunes") + box(b"name", bytes(4) + b"iTunSMPB")
    item += box(b"data", b"\0\0\0\1" + bytes(4) + note)
    handler = box(b"hdlr", bytes(8) + b"mdirappl" + bytes(9))
    notes = box(b"udta", box(b"meta", bytes(4) + handler + box(b"ilst", box(b"----", item))))
    noted = content[:at] + box(b"moov", content[at + 8 : content.rindex(b"udta") - 4] + notes)
    assert_same(whole(noted), whole(content)[2112:32112])


def test_times_that_understate_the_audio_trim_nothing(studio):
    content = bytearray(studio("m4a", recipe="ffmpeg m4a -use_editlist 0"))
    struct.pack_into(">I", content, content.rindex(b"stts") + 16, 1000)
    assert len(whole(bytes(content))) == 33 * 1024


def test_a_dangling_chapter_track_and_a_bad_cover_are_harmless(studio, each_ffmpeg):
    content = bytearray(studio("m4a"))
    at = content.rindex(b"udta") - 4
    chapters = box(b"tref", box(b"chap", struct.pack(">I", 9)))
    cover = box(b"covr", box(b"data", b"\0\0\0\x0e" + bytes(4) + b"no picture" * 9))
    notes = box(b"udta", box(b"meta", bytes(4) + box(b"hdlr", bytes(8) + b"mdirappl" + bytes(9)) + box(b"ilst", cover)))
    content[at:] = chapters + notes
    for name, end in [(b"moov", len(content)), (b"trak", at + len(chapters))]:
        start = content.rindex(name) - 4
        struct.pack_into(">I", content, start, end - start)
    assert_same(whole(bytes(content)), whole(studio("m4a")))


def test_lost_fragments(studio, each_ffmpeg):
    content = studio("m4a", recipe=FRAGMENTS)
    starts = [match.start() - 4 for match in re.finditer(b"moof", content)]
    zeroed = content[: starts[2]] + bytes(starts[3] - starts[2]) + content[starts[3] :]
    removed = content[: starts[2]] + content[starts[3] :]
    for broken in (zeroed, removed):
        refused(broken, "damaged", "fragments")
        if each_ffmpeg == "libraries":
            ours, full = kept(broken), whole(content)
            assert ours.shape == full.shape
            np.testing.assert_allclose(ours[-9000:], full[-9000:], atol=0.02)
    refused(content[: starts[4]] + bytes(len(content) - starts[4]) + ID3V1, "damaged", "breaks off")
    refused(content * 2, "damaged", "second file")


@pytest.mark.parametrize("recipe", ["ffmpeg webm -cluster_time_limit 200", "ffmpeg - -f webm -cluster_time_limit 200"])
def test_damage_to_webm_shows_whatever_the_environment(studio, each_ffmpeg, monkeypatch, recipe):
    content = studio("webm", recipe=recipe)
    monkeypatch.setenv("AV_LOG_FORCE_COLOR", "1")
    monkeypatch.setenv("FFREPORT", "file=ffmpeg.log")
    middle = len(content) // 2
    holed = content[:middle] + bytes(900) + content[middle + 900 :]
    for broken in (content[:middle], holed):
        refused(broken, "damaged", "")
    assert not Path("ffmpeg.log").exists()
    if each_ffmpeg == "libraries":
        assert len(kept(holed)) == len(whole(content))
        refused(content * 2, "damaged", "second file")


def test_a_packet_that_cannot_be_decoded_leaves_silence(studio):
    content, full = bytearray(studio("m4a")), whole(studio("m4a"))
    content[6000:7500] = b"\xfe" * 1500
    refused(bytes(content), "damaged", "cannot be decoded", silence=0)
    np.testing.assert_allclose(kept(bytes(content))[-9000:], full[-9000:], atol=0.02)


@pytest.mark.parametrize("container", ["amr", "3gp"])
def test_the_pauses_of_amr_keep_their_length(studio, each_ffmpeg, container):
    speech, pause = studio("amr", 0.5)[6:], b"\x44" + bytes(5) + b"\x7c" * 99
    content = b"#!AMR\n" + pause + speech + pause + speech + pause
    if container == "3gp":
        remux("-f amr -i - -c copy a.3gp", content)
        content = Path("a.3gp").read_bytes()
    seconds = np.abs(whole(content)).reshape(14, 4000).mean(1) > 0.02
    assert list(np.flatnonzero(seconds)) == [4, 9]


@pytest.mark.parametrize(("name", "error"), [("alac", 0), ("m4a", 0.03), ("aac", 0.03), ("webm", 1e-4), ("ac3", 1e-4)])
def test_a_far_crop_is_aligned_to_the_sample(studio, name, error):
    recipe = KINDS[name].recipe + " -b:a 448k" * (name == "ac3")  # which leaves hardly a band to be filled with noise
    content, rate = studio(name, 12, channels=1, recipe=recipe), KINDS[name].rate
    full = whole(content)
    for start in (9 * rate + 123, len(full) - 700, len(full) + 5 * rate):
        ours = whole(content, start=start, length=3000)
        assert ours.shape == full[start : start + 3000].shape
        np.testing.assert_allclose(ours, full[start : start + 3000], rtol=0, atol=error)


def test_a_far_crop_heeds_the_padding_between_joined_parts(studio):
    Path("part.webm").write_bytes(studio("webm"))
    remux("-stream_loop 4 -i part.webm -c copy all.webm")
    content = Path("all.webm").read_bytes()
    np.testing.assert_allclose(whole(content, start=420_000), whole(content)[420_000:], rtol=0, atol=1e-4)


def test_a_far_crop_of_mp4_seeks(studio, each_ffmpeg):
    content = studio("alac", 120, channels=1)
    report = read(content, "callbacks", start=110 * 16000 + 7, length=1600)
    assert_same(report.samples, whole(content)[110 * 16000 + 7 :][:1600])
    assert each_ffmpeg == "program" or report.bytes_read < len(content) / 8


@pytest.mark.plain
def test_a_long_mp4_goes_to_the_program_if_there_is_one(studio):
    Path("short.m4a").write_bytes(studio("m4a", rate=8000, channels=1))
    remux("-stream_loop 4200 -i short.m4a -c copy long.m4a")
    content = Path("long.m4a").read_bytes()
    report = read(content, new_process=True, length=100)  # whose heap shows all that it loads
    assert "libraries" not in report.codec and report.peak_heap < 1 << 20
    assert_same(whole(content, env=WITHOUT_PROGRAM, length=100), report.samples)
