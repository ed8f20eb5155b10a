"""Files on which separate ways of reading would be likely to disagree, and the parts that are asked of each."""

import struct
import subprocess
from pathlib import Path

import numpy as np

SPEECH = Path(__file__).resolve().parents[2] / "samples" / "speech.flac"
SECONDS = 14

# (offset, duration): they tile, overlap, nest, repeat, leave gaps, start after the first 8 s, and run past the end.
PARTS = [
    (0, 1.5),
    (1.5, 1.2503),
    (2.7503, 2),
    (3, 0.4),
    (4.2, 4.5),
    (9.01, 1),
    (10.01, 0.7),
    (10.01, 0.3),
    (10.2, 1.9),
    (12.5, None),
    (13.2, 1.1),
    (13.5, 5),
    (20, 1),
]

SURROUND = "-filter_complex", "pan=5.1|c0=c0|c1=0.3*c0|c2=-0.8*c0|c3=0.9*c0|c4=0.1*c0|c5=-0.2*c0"
TWO_TRACKS = "-f", "lavfi", "-i", "anoisesrc=r=8000:a=0.1:seed=1", "-map", "0", "-map", "1", "-c:a", "flac"

ENCODED = {
    "surround.flac": SURROUND,
    "surround.m4a": SURROUND,
    "tracks.mka": TWO_TRACKS,
    "odd-rate.wav": ("-ar", "37801", "-ac", "2"),
    "floats.wav": ("-ar", "16000", "-c:a", "pcm_f32le"),
    "plain.wav": ("-ar", "11025"),
    "plain.flac": (),
    "plain.mp3": ("-ar", "16000", "-b:a", "32k"),
    "plain.m4a": ("-b:a", "24k"),
    "plain.ts": ("-c:a", "aac", "-b:a", "24k"),
    "plain.ac3": ("-ar", "32000"),
    "plain.ogg": (),
    "plain.opus": ("-compression_level", "0"),
    "plain.webm": ("-compression_level", "0"),
}

# Made only for a test of its own. The last bits of such a steady sound depend on where decoding began.
HUM = {"hum.opus": ("-af", "aresample=48000,aeval=0.9*sin(2*PI*50*t)", "-b:a", "96k", "-compression_level", "5")}


def with_hole(content, share=0.25):
    at = int(len(content) * share)
    return content[:at] + bytes(700) + content[at + 700 :]


def with_nan(content):
    at = content.index(b"data") + 8 + 4 * 16000 * 5
    return content[:at] + np.float32("nan").tobytes() + content[at + 4 :]


def with_data_size(content, size):
    at = content.index(b"data") + 4
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def with_flac_length(content, samples):
    return content[:22] + struct.pack(">I", samples) + content[26:]


DAMAGED = {
    "hole.flac": ("plain.flac", with_hole),
    "hole.mp3": ("plain.mp3", with_hole),
    "hole.ogg": ("plain.ogg", with_hole),
    "hole.opus": ("plain.opus", with_hole),
    "hole.m4a": ("plain.m4a", lambda content: with_hole(content, 0.67)),
    "truncated.wav": ("plain.wav", lambda content: content[: len(content) * 3 // 4]),
    "truncated.flac": ("plain.flac", lambda content: content[: len(content) * 3 // 4]),
    "nan.wav": ("floats.wav", with_nan),
}

WRONG_HEADERS = {
    "placeholder.wav": ("plain.wav", lambda content: with_data_size(content, 2_000_000_000)),
    "no-length.flac": ("plain.flac", lambda content: with_flac_length(content, 0)),
    "understated.flac": ("plain.flac", lambda content: with_flac_length(content, 50_000)),
}


def make(folder, name):
    path = folder / name
    if path.exists():
        return path
    if name in ENCODED | HUM:
        loop = ["-stream_loop", "-1", "-i", SPEECH]
        subprocess.run(["ffmpeg", "-v", "error", *loop, *(ENCODED | HUM)[name], "-t", str(SECONDS), path], check=True)
    else:
        original, change = (DAMAGED | WRONG_HEADERS)[name]
        path.write_bytes(change(make(folder, original).read_bytes()))
    return path
