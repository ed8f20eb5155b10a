"""Audio that FFmpeg leaves out, or gets wrong, without a word."""

import re
import struct

import numpy as np
import pytest
from reading import DAMAGE_KINDS, LONG, assert_same, doubted, kept, read, refused, whole

PACKET = 188
CLUSTER = b"\x1f\x43\xb6\x75"
SHORT_CLUSTERS = "ffmpeg webm -cluster_time_limit 400"


def flipped(content, at, bit):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def first_block(content, cluster):
    """The offsets of a cluster's name, and of the name and the track number of its first block."""
    start = [match.start() for match in re.finditer(re.escape(CLUSTER), content)][cluster]
    block = re.compile(rb"\xa3([\x80-\xff]|[\x40-\x7f].)\x81\0\0", re.DOTALL).search(content, start)
    return start, block.start(), block.end(1)


@pytest.mark.parametrize("cluster", [0, 2, -1])
def test_a_changed_bit_in_a_webm_block(studio, each_ffmpeg, cluster):
    content = studio("webm", recipe=SHORT_CLUSTERS)
    start, name, track = first_block(content, cluster)
    for at, bit in [(track, 1), (name, 2), (start + 3, 0)]:
        assert read(flipped(content, at, bit)).status == "damaged", (at, bit)
    longer = content[: start + 4] + bytes([content[start + 4] + 4]) + content[start + 5 :]
    assert read(longer).status == "damaged"


def element(name, body):
    return name + (0x10000000 | len(body)).to_bytes(4, "big") + body


def laced(frames, lacing):
    """The flags and the rest of a block that holds several frames."""
    sizes = [len(frame) for frame in frames[:-1]]
    numbers = [sizes[0], *(np.diff(sizes) + 0x1FFF).tolist()]
    table = {
        "xiph": b"".join(b"\xff" * (size // 255) + bytes([size % 255]) for size in sizes),
        "fixed": b"",
        "ebml": b"".join((0x4000 | number).to_bytes(2, "big") for number in numbers),
    }
    return bytes([0x82 + 2 * list(table).index(lacing), len(sizes)]) + table[lacing] + b"".join(frames)


@pytest.mark.parametrize(("lacing", "rate"), [("xiph", 44100), ("fixed", 48000), ("ebml", 44100)])
def test_blocks_of_several_frames(studio, lacing, rate):
    head = studio("mp2", rate=rate, recipe="ffmpeg - -f matroska -c:a mp2").partition(CLUSTER)[0]
    audio, frames = studio("mp2", rate=rate), []
    while len(frames) < 32:
        size = 144 * 384_000 // rate + (audio[2] >> 1 & 1)
        frames.append(audio[:size])
        audio = audio[size:]

    def film(last):
        clusters = [
            element(CLUSTER, element(b"\xe7", (i * 1152_000 // rate).to_bytes(2, "big")) + element(b"\xa3", block))
            for i, block in [(0, b"\x81\0\0" + laced(frames[:16], lacing)), (16, b"\x81\0\0" + last)]
        ]
        return head + b"".join(clusters)

    sound = laced(frames[16:], lacing)
    assert len(whole(film(sound))) > 31 * 1152
    refused(film(sound[:5003]), "damaged", "breaks off")


def test_a_crop_of_webm_looks_no_further_than_its_end(studio):
    content = studio("webm", 12, channels=1, recipe=SHORT_CLUSTERS + " -af asetpts=PTS+gte(T\\,1)/TB")
    broken = flipped(content, first_block(content, -3)[2], 1)
    refused(broken, "damaged", "breaks off")
    assert_same(whole(broken, start=96000, length=9000), whole(content, start=96000, length=9000))


def transport_packets(content):
    packets = [content[at : at + PACKET] for at in range(0, len(content), PACKET)]
    return packets, [i for i, packet in enumerate(packets) if (packet[1] & 31, packet[2]) == (1, 0)]


def test_packets_cut_from_a_transport_stream(studio, each_ffmpeg):
    packets, audio = transport_packets(studio("transport-stream"))
    units = [i for i in audio if packets[i][1] & 0x40]
    middle = audio.index(units[5]) + 2
    cuts = [(units[3], units[4]), (units[3], units[3] + 1), (audio[middle], audio[middle + 16])]
    cuts += [(i, i + i % 40 + 1) for i in np.random.default_rng(0).choice(audio[20:-60], 100 if LONG else 2)]
    for first, end in cuts:
        assert read(b"".join(packets[:first] + packets[end:])).status == "damaged", (first, end)


def test_a_loss_in_a_transport_stream_costs_only_what_it_touches(studio):
    content = studio("transport-stream")
    packets, audio = transport_packets(content)
    units = [i for i in audio if packets[i][1] & 0x40]
    cut = b"".join(packets[: units[-5]] + packets[units[-4] :])
    assert_same(whole(cut, length=9000), whole(content)[:9000])
    assert kept(cut, "packets of its audio are missing").shape == whole(content).shape


def test_transport_streams_that_are_joined_or_lose_another_track_are_whole(studio):
    content = studio("transport-stream")
    assert len(whole(content * 2)) == 2 * len(whole(content))
    both = studio("transport-stream", recipe="ffmpeg ts -map 0 -map 0")
    packets, audio = transport_packets(both)
    holed = b"".join(packets[: audio[40]] + packets[audio[40] + 1 :])
    assert_same(whole(holed, track=1), whole(both, track=1))
    refused(holed, "damaged", "", track=0)


def test_audio_that_moves_to_another_pid(studio, each_ffmpeg):
    first, second = studio("transport-stream"), studio("transport-stream", recipe="ffmpeg ts -mpegts_start_pid 300")
    report = refused(first + second, "damaged", "another track")
    assert DAMAGE_KINDS[report.damage_kind] == "change"
    refused(first + second + first, "damaged", "")


def with_field(content, box, offset, value, which=-1):
    """The offset counts from the start of the box's body."""
    changed = bytearray(content)
    struct.pack_into(">I", changed, [match.end() for match in re.finditer(box, content)][which] + offset, value)
    return bytes(changed)


def test_an_index_that_leaves_packets_out(studio, each_ffmpeg):
    # Uneven times state no length to hold the audio to.
    uneven = with_field(studio("m4a", recipe="ffmpeg m4a -use_editlist 0"), b"stts", 12, 1025)
    for box, offset in [(b"stsc", 12), (b"stsz", 8)]:
        refused(with_field(uneven, box, offset, 3), "damaged", "index leads to 3 of its 33 packets")
    assert len(doubted(with_field(uneven, b"mdhd", 16, 160_000), "header states 10.000 s")) == len(whole(uneven))


def test_times_for_too_few_packets_trim_nothing(studio):
    content = studio("m4a", recipe="ffmpeg m4a -use_editlist 0")
    assert len(whole(with_field(content, b"stts", 8, 3))) >= len(whole(content))


@pytest.mark.parametrize("codec", ["aac", "ac3 -ar 48000"])  # the packets of the second have one size
def test_a_fragment_that_lists_too_few_packets(studio, codec):
    content = studio("m4a", recipe=f"ffmpeg mp4 -c:a {codec} -movflags delay_moov -frag_duration 250000")
    whole(content)
    for count in (0, 1):
        refused(with_field(content, b"trun", 4, count, which=2), "damaged", "lists fewer packets")


def flv_tags(content, later_ms=0):
    at, tags = 13, []
    while at < len(content):
        size = 15 + int.from_bytes(content[at + 1 : at + 4], "big")
        time = int.from_bytes(content[at + 4 : at + 7], "big") + later_ms
        tags.append(content[at : at + 4] + time.to_bytes(3, "big") + content[at + 7 : at + size])
        at += size
    return b"".join(tag for tag in tags if tag[0] == 8)


def test_a_crop_behind_a_change_of_aacs_configuration(studio):
    first = studio("flv", channels=1)
    content = first + flv_tags(studio("flv", 10, channels=1, rate=22050), 2100)
    refused(content, "damaged", "sample rate", start=9 * 16000)
    assert np.abs(kept(content, start=9 * 16000) - kept(content)[9 * 16000 :]).max() < 0.03


@pytest.mark.parametrize("coding", [b"ulaw", b"mu-law", b"alaw"])
def test_sphere_that_only_sph2pipe_reads(studio, coding):
    content = studio("sphere-ulaw")
    field = b"sample_coding -s%d %s,embedded-shorten-v2.00" % (len(coding) + 23, coding)
    header = content[:1024].replace(b"sample_coding -s4 ulaw", field)[:1024]
    assert "sph2pipe" in refused(header + content[1024:], "format", f"{coding.decode()} samples packed with").message
