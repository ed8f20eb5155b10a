"""One signal in every format, as ffmpeg and sox write it, and the pieces to alter such files with."""

import struct
import subprocess
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np


class Kind(NamedTuple):
    recipe: str  # a program, the file's extension or - for a pipe, and the program's options
    error: float = 0  # the most that a sample is off; None for a lossy codec, which may also pad
    by_ffmpeg: bool = False  # FFmpeg decodes it
    rate: int = 16000
    channels: int = 2


SECONDS = 2
LOSSY = None
KINDS = {
    **{f"wav-{code}": Kind(f"ffmpeg wav -c:a pcm_{code}") for code in ("s16le", "s24le", "s32le", "f32le", "f64le")},
    **{f"wav-{code}": Kind(f"ffmpeg wav -c:a pcm_{code}", 0.02) for code in ("u8", "alaw", "mulaw")},
    **{f"aiff-{code}": Kind(f"ffmpeg aiff -c:a pcm_{code}") for code in ("s16be", "s16le", "s24be", "f32be", "f64be")},
    **{f"caf-{code}": Kind(f"ffmpeg caf -c:a pcm_{code}") for code in ("s16be", "s24le", "f32le")},
    **{f"au-{code}": Kind(f"ffmpeg au -c:a pcm_{code}") for code in ("s16be", "s32be")},
    **{
        f"{box}-{code}": Kind(f"ffmpeg {box} -c:a pcm_{code}", 0.02)
        for box in ("aiff", "caf", "au")
        for code in ("s8", "alaw", "mulaw")
    },
    **{f"{box}-piped": Kind(f"ffmpeg - -f {box}") for box in ("wav", "w64", "aiff", "caf", "au", "flac")},
    "wav-piped-by-sox": Kind("sox - -t wav"),
    "wav-6-channels": Kind("ffmpeg wav", channels=6),
    "rifx": Kind("sox wav -B"),
    "rf64": Kind("ffmpeg wav -rf64 always"),
    "w64": Kind("ffmpeg w64"),
    "sphere": Kind("sox sph"),
    "sphere-big-endian": Kind("sox sph -B"),
    "sphere-ulaw": Kind("sox sph -e u-law", 0.02),
    "flac": Kind("ffmpeg flac", channels=1),
    "flac-stereo": Kind("ffmpeg flac"),
    "flac-24": Kind("ffmpeg flac -sample_fmt s32"),
    "flac-6-channels": Kind("ffmpeg flac", channels=6),
    "mp3": Kind("ffmpeg mp3", LOSSY, rate=44100),
    "mp3-16k": Kind("ffmpeg mp3", LOSSY, channels=1),
    "mp3-8k": Kind("ffmpeg mp3", LOSSY, rate=8000, channels=1),
    "mp3-no-xing": Kind("ffmpeg - -f mp3 -q:a 4", LOSSY, rate=44100),
    "mp3-bare": Kind("ffmpeg mp3 -b:a 128k -write_xing 0 -id3v2_version 0", LOSSY, rate=48000),  # frames of 384 bytes
    "mp3-in-wav": Kind("ffmpeg wav -c:a libmp3lame", LOSSY),
    "mp2": Kind("ffmpeg mp2", LOSSY, rate=48000),
    "vorbis": Kind("ffmpeg ogg -c:a libvorbis -page_duration 100000", LOSSY),
    "opus": Kind("ffmpeg opus -page_duration 100000", LOSSY, rate=48000),
    "opus-16k": Kind("ffmpeg opus -page_duration 100000", LOSSY, channels=1),
    "wav-ima": Kind("sox wav -e ima-adpcm", LOSSY),
    "wav-ms-adpcm": Kind("sox wav -e ms-adpcm", LOSSY),
    "wav-gsm": Kind("sox wav -e gsm-full-rate", LOSSY, rate=8000, channels=1),
    "aiff-ima": Kind("ffmpeg aiff -c:a adpcm_ima_qt", LOSSY),
    "8svx": Kind("sox 8svx", 0.02, channels=1),
    "avr": Kind("sox avr"),
    "wve": Kind("sox wve", 0.02, rate=8000, channels=1),
    "mat5": Kind("sox mat5"),
    "htk": Kind("sox htk", channels=1),
    "m4a": Kind("ffmpeg m4a", LOSSY, True),
    "m4a-index-first": Kind("ffmpeg m4a -movflags faststart", LOSSY, True),
    "alac": Kind("ffmpeg m4a -c:a alac", 0, True),
    "mp4-with-picture": Kind("ffmpeg mp4 -f lavfi -i color=s=32x32:d=2 -c:v mpeg4", LOSSY, True),
    "aac": Kind("ffmpeg aac", LOSSY, True),
    "latm": Kind("ffmpeg latm -c:a aac", LOSSY, True),
    "webm": Kind("ffmpeg webm", LOSSY, True, 48000),
    "ogg-flac": Kind("ffmpeg oga -page_duration 100000", 0, True),
    "wma": Kind("ffmpeg wma", LOSSY, True, 44100),
    "avi": Kind("ffmpeg avi -c:a pcm_s16le", 0, True),
    "flv": Kind("ffmpeg flv -c:a aac", LOSSY, True),
    "transport-stream": Kind("ffmpeg ts", LOSSY, True, 48000),
    "blu-ray": Kind("ffmpeg m2ts -c:a ac3", LOSSY, True, 48000),
    "ac3": Kind("ffmpeg ac3", LOSSY, True, 48000),
    "ac3-44k": Kind("ffmpeg ac3", LOSSY, True, 44100),
    "ac3-32k": Kind("ffmpeg ac3", LOSSY, True, 32000),
    "e-ac3": Kind("ffmpeg eac3", LOSSY, True, 48000),
    "dts": Kind("ffmpeg dts -strict experimental", LOSSY, True, 48000),
    "truehd": Kind("ffmpeg thd -strict experimental", 0, True, 48000),
    "wavpack": Kind("ffmpeg wv", 0, True),
    "tta": Kind("ffmpeg tta", 0, True),
    "voc": Kind("ffmpeg voc", 0, True),
    "amr": Kind("sox amr-nb", LOSSY, True, 8000, 1),
}


def signal(rate=16000, channels=2, seconds=SECONDS):
    """int16: in each channel a rising tone of its own, over a little noise."""
    return _signal(rate, channels, seconds).copy()


@cache
def _signal(rate, channels, seconds):
    t = np.arange(int(seconds * rate))[:, None] / rate
    tones = np.sin(2 * np.pi * (200 + 90 * np.arange(channels) + 100 * t) * t)
    return (8000 * tones + np.random.default_rng(1).normal(0, 100, tones.shape)).astype("<i2")


def floats(samples):
    return samples / np.float32(32768)


def can_share_a_run(kind):
    """Whether ffmpeg writes it to a file, from no other input than the signal."""
    program, extension, *options = kind.recipe.split()
    return program == "ffmpeg" and extension != "-" and "-i" not in options


class Studio:
    """Makes each file once."""

    def __init__(self, folder):
        self._folder, self._made = folder, {}

    def __call__(self, name, seconds=SECONDS, **changes):
        kind = KINDS[name]._replace(**changes)
        if (kind, seconds) not in self._made:
            self._encode([kind], seconds)
        return self._made[kind, seconds]

    def prepare(self, names, seconds=SECONDS):
        """Makes many files in a few runs of ffmpeg, which takes longer to start than to encode."""
        groups = defaultdict(list)
        for kind in dict.fromkeys(KINDS[name] for name in names):
            if can_share_a_run(kind) and (kind, seconds) not in self._made:
                groups[kind.rate, kind.channels].append(kind)
        for kinds in groups.values():
            self._encode(kinds, seconds)

    def _encode(self, kinds, seconds):
        rate, channels = kinds[0].rate, kinds[0].channels
        if kinds[0].recipe.startswith("ffmpeg"):
            command = f"ffmpeg -v error -f s16le -ar {rate} -ac {channels} -i -".split()
        else:
            command = f"sox -V1 -D -t s16 -r {rate} -c {channels} -".split()
        targets = []
        for number, kind in enumerate(kinds, len(self._made)):
            _, extension, *options = kind.recipe.split()
            targets.append("-" if extension == "-" else self._folder / f"{number}.{extension}")
            command += [*options, targets[-1]]
        pcm = signal(rate, channels, seconds).tobytes()
        done = subprocess.run(command, input=pcm, stdout=subprocess.PIPE, check=True)
        for kind, target in zip(kinds, targets, strict=True):
            self._made[kind, seconds] = done.stdout or target.read_bytes()


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)


def wav(samples, rate=16000, size=None, before=b"", after=b""):
    """A WAV of int16 or float32. `size` takes the place of the data's real one."""
    width, channels = samples.itemsize, samples.shape[1]
    form = struct.pack(
        "<HHIIHH", 1 if width == 2 else 3, channels, rate, rate * channels * width, channels * width, 8 * width
    )
    body = b"WAVE" + chunk(b"fmt ", form) + before + chunk(b"data", samples.tobytes(), size) + after
    return chunk(b"RIFF", body, None if size is None else min(size + 36, 2**32 - 1))


def id3v2_header(size):
    return b"ID3\3\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0))


def id3v2(size):
    """A tag full of random bytes, as cover art is."""
    return id3v2_header(size) + np.random.default_rng(size).bytes(size)


ID3V1 = b"TAG" + b"a title".ljust(125)


def ape(size):
    body = np.random.default_rng(size).bytes(size)
    header, footer = (b"APETAGEX" + struct.pack("<IIII8x", 2000, size + 32, 1, flags) for flags in (0xA << 28, 1 << 31))
    return header + body + footer


APE = ape(40)


def ogg_pages(content):
    return [b"OggS" + page for page in content.split(b"OggS")[1:]]


def ogg_page(page, later):
    """The page with a later granule position, and its checksum mended."""
    page = bytearray(page)
    struct.pack_into("<q", page, 6, struct.unpack_from("<q", page, 6)[0] + later)
    page[22:26], checksum = bytes(4), 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    struct.pack_into("<I", page, 22, checksum)
    return bytes(page)
