"""Choosing a track, and warnings of doubtful labels."""

import struct
import subprocess

import melstream
import numpy as np
import pytest


def ffmpeg(words, path):
    subprocess.run(["ffmpeg", "-v", "error", *words.split(), path], check=True)
    return path


def test_tracks_are_listed_and_chosen(tmp_path):
    inputs = "-f lavfi -i sine=440:r=16000:d=1 -f lavfi -i sine=880:r=8000:d=1 -map 0 -map 1 -c:a flac"
    film = ffmpeg(f"{inputs} -disposition:0 0 -disposition:1 default -metadata:s:0 language=fra", tmp_path / "a.mka")
    info = melstream.info(film)
    assert (info.track, info.sample_rate) == (1, 8000)
    assert info.tracks == (melstream.Track(16000, 1, "flac", "fra", False), melstream.Track(8000, 1, "flac", "", True))
    waveform, rate = melstream.load(film, track=0)
    extractor = melstream.Extractor()
    assert rate == 16000 and np.array_equal(extractor.from_file(film, track=0), extractor(waveform))
    with pytest.raises(melstream.DecodeError, match="no track 2"):
        extractor.from_file(film, track=2)
    with pytest.raises(ValueError, match="track"):
        melstream.load(film, track=-1)


def test_a_doubtful_label_is_a_warning(tmp_path):
    content = bytearray(ffmpeg("-f lavfi -i sine=d=1", tmp_path / "a.wav").read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, 2_000_000_000)
    for read in (melstream.load, melstream.info, melstream.Extractor().from_file):
        with pytest.warns(melstream.AudioWarning, match="placeholder"):
            read(content)
    assert "placeholder" in melstream.Extractor().batch([content]).status[0].doubt
