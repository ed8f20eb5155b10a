"""Audio that is decoded as its bytes arrive: at once, as from a file, in fixed memory and with no temporary file."""

import os
import re
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from reading import DAMAGE_KINDS, LONG, WITHOUT_MODULE, assert_same, dump_command, in_turn, last_report, read, whole
from recordings import APE, ID3V1, ape, chunk, id3v2, ogg_pages, signal, wav

# Any attempt at a temporary file fails.
NO_FOLDER = {**os.environ, "TMPDIR": "nowhere"}
LIVE = ["wav-piped", "wav-s16le", "flac-piped", "mp3", "mp3-no-xing", "vorbis", "opus", "webm", "browser", "aac"]
SEGMENT, TRACKS, CLUSTER, BLOCK = b"\x18\x53\x80\x67", b"\x16\x54\xae\x6b", b"\x1f\x43\xb6\x75", b"\xa3"
OPEN_SIZE = b"\x01" + b"\xff" * 7
PIPED_WEBM = "ffmpeg - -f webm -cluster_time_limit 200"
LYRICS = b"LYRICSBEGIN" + b"IND0000210" + b"000021LYRICS200"
APE_ITEM = b"\5\0\0\0\0\0\0\0Title\0words"
BARE_APE = APE_ITEM + b"APETAGEX" + np.array([2000, len(APE_ITEM) + 32, 1, 0, 0, 0], "<u4").tobytes()


def elements(content):
    """The name, start and end of each element. Of the segment and of a cluster, that is the end of its header."""
    at = 0
    while at < len(content):
        size_at = at + 9 - content[at].bit_length()
        width = 9 - content[size_at].bit_length()
        name, size = content[at:size_at], int.from_bytes(content[size_at : size_at + width], "big") % 128**width
        end = size_at + width + (0 if name in (SEGMENT, CLUSTER) else size)
        yield name, at, end
        at = end


def as_a_browser_writes(content):
    """Neither the segment nor its clusters state a size."""
    return b"".join(
        name + OPEN_SIZE if name in (SEGMENT, CLUSTER) else content[start:end] for name, start, end in elements(content)
    )


def ends_of_blocks(content):
    return [end for name, _, end in elements(content) if name == BLOCK]


def ends_of_adts_frames(content):
    ends = [0]
    while ends[-1] < len(content):
        ends.append(ends[-1] + (int.from_bytes(content[ends[-1] + 3 : ends[-1] + 6], "big") >> 5 & 0x1FFF))
    return ends[1:-1]


def recording(studio, name):
    return as_a_browser_writes(studio("webm", recipe=PIPED_WEBM)) if name == "browser" else studio(name)


def live(content, **options):
    return read(content, "trickle", env=NO_FOLDER, **options)


def assert_as_from_a_file(content, **options):
    ours, theirs = live(content, **options), read(content, **options)
    assert (ours.status, ours.message) == (theirs.status, theirs.message)
    if theirs.status == "ok":
        for field in "damage", "doubt", "codec", "tracks":
            assert getattr(ours, field) == getattr(theirs, field)
        assert_same(ours.samples, theirs.samples)
    return ours


def arrivals(content, **options):
    """The bytes that had been taken, one at a time, whenever samples came before the end."""
    assert live(content, piece=1, arrivals=1, **options).status == "ok"
    taken = np.loadtxt("arrivals", int)[:, 0]
    return sorted(set(taken[taken < len(content)].tolist()))


@pytest.mark.parametrize(("name", "keep"), in_turn(LIVE, [1, 0]))
def test_samples_come_while_the_writer_holds_the_rest_back(studio, name, keep):
    content = recording(studio, name)
    full, half = whole(content), len(content) // 2
    due = len(read(content[:half], keep=1).samples) - 100  # a decoder may give a few more when it is told of the end
    command = dump_command("fd", "-", arrivals=1, keep=keep)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=NO_FOLDER) as process:
        have_come = threading.Event()

        def write():
            with process.stdin:
                process.stdin.write(content[:half])
                process.stdin.flush()
                if have_come.wait(60):
                    process.stdin.write(content[half:])

        writer = threading.Thread(target=write)
        writer.start()
        first = process.stdout.read(full[:due].nbytes)
        have_come.set()
        samples = np.frombuffer(first + process.stdout.read(), np.float32)
        writer.join()
    assert due > len(full) / 5 and last_report().status == "ok"
    assert_same(samples, full.ravel())


@pytest.mark.parametrize("options", ["", "-af volume=0", "-ar 16000"], ids=["sound", "silence", "16-khz"])
def test_a_block_of_webm_needs_no_byte_behind_it(studio, options):
    content = as_a_browser_writes(studio("webm", 0.5, recipe=f"{PIPED_WEBM} {options}"))
    assert arrivals(content) == ends_of_blocks(content)


@pytest.mark.parametrize("options", ["", "-af volume=0"], ids=["sound", "silence"])
def test_a_frame_of_adts_needs_no_byte_behind_it(studio, options):
    content = studio("aac", 0.5, recipe=f"ffmpeg aac {options}")
    ends, came = ends_of_adts_frames(content), arrivals(content)
    assert came[0] <= max(ends[0], 20) and came[1:] == [end for end in ends if end > came[0]]


@pytest.mark.parametrize("front", [b"", id3v2(300), id3v2(300) + bytes(50)], ids=["bare", "tag", "padded-tag"])
def test_only_the_first_frame_of_mp3_needs_the_next_ones_header(studio, front):
    content = studio("mp3-bare", 0.5)
    ends = [len(front) + end for end in range(384, len(content), 384)]
    assert arrivals(front + content) == [ends[0] + 4, *ends[1:]]


@pytest.mark.parametrize("name", ["vorbis", "opus"])
def test_a_page_of_ogg_needs_no_byte_behind_it(studio, name):
    content = studio(name, 0.5)
    assert arrivals(content) == np.cumsum([len(page) for page in ogg_pages(content)]).tolist()[2:-1]


@pytest.mark.parametrize("keep", [0, 1])
def test_a_frame_of_flac_needs_no_byte_behind_it(studio, keep):
    content = studio("flac-piped", 0.5)
    starts = [match.start() for match in re.finditer(b"\xff\xf8..[\0-\7]", content, re.DOTALL)]
    assert arrivals(content, keep=keep) == starts[1:]


@pytest.mark.parametrize("size", [None, 0xFFFFFFFF])
def test_a_sample_of_wav_needs_nine_bytes_behind_it(size):
    content = wav(signal(seconds=0.1), size=size)
    assert arrivals(content) == list(range(44 + 4 + 9, len(content), 4))


@pytest.mark.parametrize(
    "tail",
    [ID3V1, APE, BARE_APE, LYRICS + ID3V1, id3v2(3000), chunk(b"id3 ", id3v2(9000)), chunk(b"LIST", bytes(99))],
    ids=["id3v1", "ape", "bare-ape", "lyrics", "id3v2", "id3-chunk", "list"],
)
def test_a_tag_behind_a_wav_is_held_back(tail):
    content = wav(signal(seconds=0.2), size=0xFFFFFFFF)
    assert_same(whole(content + tail, "trickle", env=NO_FOLDER, piece=3), whole(content))


@pytest.mark.parametrize("name", LIVE)
def test_any_split_of_the_bytes_gives_the_files_samples(studio, name):
    content, rng = recording(studio, name), np.random.default_rng(0)
    for piece in [13, 997, 50021] * (10 if LONG else 1):
        seed = rng.integers(1000)
        assert_same(whole(content, "trickle", env=NO_FOLDER, piece=piece, seed=seed), whole(content))


@pytest.mark.parametrize("name", LIVE)
def test_a_large_tag_in_front_is_not_kept(studio, name):
    content = recording(studio, name)
    assert_same(whole(id3v2(200_000) + content, "trickle", env=NO_FOLDER, piece=9973), whole(content))


@pytest.mark.parametrize("name", ["wav-s16le", "flac", "opus", "vorbis"])
def test_a_large_comment_in_the_header_is_not_kept(studio, name):
    Path("notes").write_text(";FFMETADATA1\ncomment=" + "words " * 30_000)
    extension = {"wav-s16le": "wav", "vorbis": "ogg"}.get(name, name)
    content = studio(name, 0.5, recipe=f"ffmpeg {extension} -i notes -map_metadata 1")
    assert len(content) > 180_000 and assert_as_from_a_file(content, piece=9973).status == "ok"


def test_tags_between_and_behind_units(studio):
    frames, webm = studio("aac"), recording(studio, "browser")
    for tail in ID3V1, ape(100_000), id3v2(100_000), bytes(3000), bytes(40) + id3v2(20_000), id3v2(500)[:200]:
        for content in frames, webm, studio("webm"):
            assert assert_as_from_a_file(content + tail, piece=4999).status == "ok"
    assert len(assert_as_from_a_file(frames + id3v2(100_000) + frames).samples) == 2 * len(whole(frames))


@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("name", ["webm", "browser", "aac"])
def test_damage_is_reported_as_in_a_file(studio, name, keep):
    content = recording(studio, name)
    ends = ends_of_adts_frames(content) if name == "aac" else ends_of_blocks(content)
    at = ends[len(ends) // 4]
    for broken, kind in [
        *((content[: at + more], "truncated") for more in (4, 5, 50)),
        (content[:at] + bytes(900) + content[at + 900 :], "hole"),
        (content[:at] + bytes(30_000), "hole"),
        (content + studio("flac"), "joined"),
        *([] if name == "aac" else [(content * 2, "joined")]),
    ]:
        report = assert_as_from_a_file(broken, keep=keep)
        assert report.status == "damaged" or DAMAGE_KINDS[report.damage_kind] == kind


def test_a_hole_in_flac_is_kept_as_in_a_file(studio):
    content = studio("flac-stereo", 8)
    for at in np.random.default_rng(0).integers(9000, len(content) - 9000, 40 if LONG else 4):
        assert assert_as_from_a_file(content[:at] + bytes(5000) + content[at + 5000 :], keep=1, piece=50021).damage


def test_a_browsers_gaps_and_its_missing_end_are_no_damage(studio):
    content = as_a_browser_writes(studio("webm", recipe=PIPED_WEBM + " -af asetpts=PTS+gte(T\\,1)/TB"))
    report = assert_as_from_a_file(content[: ends_of_blocks(content)[79]])
    assert (report.status, report.doubt, len(report.samples)) == ("ok", "", 80 * 960 - 312)
    assert_same(whole(content[: ends_of_blocks(content)[79] + 1], "trickle"), report.samples)  # with a block's name


@pytest.mark.parametrize("name", ["webm", "aac"])
def test_a_far_crop_is_that_of_the_file(studio, name):
    content = studio(name, 12, channels=1)
    assert len(assert_as_from_a_file(content, start=len(whole(content)) - 9000, length=3000).samples) == 3000


def test_a_film_with_large_frames_and_two_tracks(studio):
    picture = "-f lavfi -i color=s=320x240:d=0.5:r=10 -map 1 -c:v rawvideo -allow_raw_vfw 1"
    content = studio("webm", 0.5, recipe=f"ffmpeg mkv {picture} -map 0 -map 0 -c:a:0 libopus -ar:a:0 16000 -c:a:1 aac")
    for track in (0, 1):
        assert assert_as_from_a_file(content, track=track, piece=50021).status == "ok"
    assert assert_as_from_a_file(content, track=2).status == "format"


def test_what_cannot_be_live_is_spooled(studio):
    content = recording(studio, "browser")
    start, end = next((start, end) for name, start, end in elements(content) if name == TRACKS)
    first = next(end for name, _, end in elements(content) if name == SEGMENT)
    rest = content[content.index(b"\x15\x49\xa9\x66", content.index(b"\xec", first)) : start] + content[end:]
    index = b"\x11\x4d\x9b\x74\x91\x4d\xbb\x8e\x53\xab\x84" + TRACKS + b"\x53\xac\x84"
    tracks_last = content[:first] + index + (len(index) + 4 + len(rest)).to_bytes(4, "big") + rest + content[start:end]
    assert_same(whole(tracks_last, "trickle"), whole(content))
    assert live(tracks_last).fault == "machine"
    for each in content, id3v2(100_000) + studio("aac"):
        assert_same(whole(each, "trickle", env=WITHOUT_MODULE), whole(each, env=WITHOUT_MODULE))
    unknown = content.replace(b"A_OPUS", b"A_NONE")
    assert read(unknown, "trickle").status == read(unknown).status == "format"


@pytest.mark.parametrize("name", ["browser", "aac"])
def test_a_live_stream_can_be_cancelled(studio, name):
    for polls in (2, 5, 30):
        assert live(recording(studio, name), cancel=polls).status == "cancelled"


@pytest.mark.plain
@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "ogg", "webm", "adts"])
def test_a_long_stream_takes_no_more_memory_than_a_short_one(studio, name):
    """The long one has ten minutes, and its WebM has a cluster for each packet."""
    kind = {"wav": "wav-u8", "mp3": "mp3-8k", "ogg": "vorbis", "adts": "aac"}.get(name, name)
    Path("part").write_bytes(studio(kind, rate=8000, channels=1))
    options = {"flac": [], "webm": ["-c", "copy", "-cluster_size_limit", "1"]}.get(name, ["-c", "copy"])
    command = ["ffmpeg", "-v", "fatal", "-stream_loop", "299", "-i", "part", *options, "-f", name, "-"]
    content = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    short, long = (read(content, "pipe", env=NO_FOLDER, discard=1, keep=1, length=n) for n in (500_000, -1))
    assert (long.status, long.damage) == ("ok", "") and long.count > 590 * long.rate
    assert long.peak_heap < short.peak_heap + 100_000
