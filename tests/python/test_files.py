"""from_file, load, info and resample."""

import io
import os
import pickle
import threading
import tracemalloc
import warnings

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import MIB, SPEECH, assert_same, assert_standalone, noise, speech_claiming, write_wav


@pytest.mark.parametrize("preset", ["logmel", "torchaudio-mfcc", "w2v-bert"])
def test_paths_and_bytes_give_the_features_of_the_waveform(preset):
    extractor = Extractor(preset)
    expected = extractor(*melstream.load(SPEECH))
    content = SPEECH.read_bytes()
    for file in [SPEECH, str(SPEECH), content, bytearray(content), memoryview(content), speech_claiming(0)]:
        features = extractor.from_file(file)
        assert_same(features, expected)
        assert_standalone(features)


@pytest.mark.parametrize("preset", ["logmel", "whisper", "torchaudio-mfcc"])
def test_a_named_pipe_passes_through_in_blocks(preset, stereo, tmp_path):
    extractor = Extractor(preset, channel="all")
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[stereo[0].read_bytes()])
    writer.start()
    features = extractor.from_file(pipe)
    writer.join()
    assert_same(features, extractor.from_file(stereo[0]))
    assert_standalone(features)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize("preset", ["logmel", "whisper"])
@pytest.mark.parametrize("claim", [1000, 1_000_000])
def test_a_wrong_length_in_the_header_changes_nothing(claim, preset):
    features = Extractor(preset, on_damage="keep").from_file(speech_claiming(claim))
    assert_same(features, Extractor(preset).from_file(SPEECH))
    assert_standalone(features)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
def test_a_header_cannot_claim_memory():
    liar = speech_claiming(2**36 - 1)
    tracemalloc.start()
    features = Extractor(on_damage="keep").from_file(liar)
    waveform, _ = melstream.load(liar, on_damage="keep")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * MIB
    assert_same(features, Extractor().from_file(SPEECH))
    assert_same(waveform, melstream.load(SPEECH)[0])


def test_offset_and_duration_round_to_the_nearest_sample():
    extractor = Extractor()
    waveform, rate = melstream.load(SPEECH)
    features = extractor.from_file(SPEECH, offset=1000.6 / rate, duration=9000.4 / rate)
    assert_same(features, extractor(waveform[1001:10001], rate))
    assert_same(extractor.from_file(SPEECH, 1, 1e300), extractor(waveform[rate:], rate))
    for bad in [{"offset": -1}, {"duration": float("nan")}, {"frames": (-1, 5)}, {"frames": (0, 2.5)}]:
        with pytest.raises(ValueError, match=next(iter(bad))):
            extractor.from_file(SPEECH, **bad)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize(("start", "count"), [(0, 7), (123, 100), (400, 10**12), (123, None), (5, 0), (10**6, 5)])
def test_frames_are_that_slice_of_the_whole(start, count):
    extractor = Extractor()
    expected = extractor.from_file(SPEECH)[start:][:count]
    for file in [SPEECH, speech_claiming(0)]:
        assert_same(extractor.from_file(file, frames=(start, count)), expected)


def test_frames_are_refused_with_clip_wide_steps():
    with pytest.raises(ValueError, match="dynamic_range|clip"):
        Extractor("whisper").from_file(SPEECH, frames=(10, 10))


def test_file_into_out():
    extractor = Extractor("whisper")
    out = np.empty((80, 3000), np.float32, "F")
    written = extractor.from_file(SPEECH, out=out)
    assert written.base is out
    assert_same(written, extractor.from_file(SPEECH))
    with pytest.raises(ValueError, match="frames"):
        extractor.from_file(SPEECH, out=out[:, :10])
    with pytest.raises(ValueError, match=r"\(80, frames\)"):
        extractor.from_file(SPEECH, out=out.T)


def test_channels(stereo):
    path, samples = stereo
    each = Extractor()(samples, 44100)
    assert_same(Extractor(channel="all").from_file(path), each)
    assert_same(Extractor(channel=1).from_file(path), each[1])


@pytest.mark.parametrize(
    "read", [Extractor().from_file, melstream.load, lambda file: melstream.info(file, verify=True)]
)
def test_errors_are_the_usual_ones_and_name_the_file(read, tmp_path, not_audio, truncated):
    odd, shown = ("\x1b", r"\\x1b") if os.name == "nt" else ("\udce9\x1b", r"\\xe9\\x1b")  # Windows' names are Unicode
    for file, error, message in [
        (tmp_path / "missing.wav", FileNotFoundError, "missing.wav"),
        (tmp_path / f"caf{odd}.wav", FileNotFoundError, f"caf{shown}"),
        (not_audio, melstream.DecodeError, "page.wav"),
        (truncated, melstream.DecodeError, "truncated.wav"),
        (b"", melstream.DecodeError, "empty"),
        ("nul\0.wav", ValueError, "null"),
        (io.BytesIO(), melstream.DecodeError, "a file object.*empty"),
        (3, TypeError, "binary file object"),
    ]:
        with pytest.raises(error, match=message) as caught:
            read(file)
        assert type(pickle.loads(pickle.dumps(caught.value))) is error


def test_kept_damage_warns_each_time_and_is_not_remembered(truncated):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        assert len(melstream.load(truncated, on_damage="keep")[0]) == 8000
        for _ in range(2):
            assert len(Extractor(on_damage="keep").from_file(truncated)) == 51
    assert [(w.category, w.filename) for w in caught] == [(melstream.AudioWarning, __file__)] * 3
    assert "truncated.wav" in str(caught[0].message)
    assert "truncated.wav" not in str(globals().get("__warningregistry__"))


def test_load(stereo):
    path, pcm = stereo
    samples = pcm / np.float32(32768)
    mean = samples.mean(axis=0)
    for arguments, expected, rate in [
        ({}, mean, 44100),
        ({"mono": False}, samples, 44100),
        ({"mono": False, "start": 100, "samples": 5000}, samples[:, 100:5100], 44100),
        ({"start": 88000, "samples": 5000}, mean[88000:], 44100),
        ({"samples": 0}, mean[:0], 44100),
        ({"sample_rate": 16000}, melstream.resample(mean, 44100, 16000), 16000),
        ({"sample_rate": 8000, "mono": False, "resampler": "sinc"}, melstream.resample(pcm, 44100, 8000, "sinc"), 8000),
    ]:
        waveform, waveform_rate = melstream.load(path, **arguments)
        assert waveform_rate == rate
        assert_same(waveform, expected)
        assert_standalone(waveform)
    assert_same(melstream.load(speech_claiming(0), mono=False)[0], melstream.load(SPEECH)[0][None])


def test_info(stereo, tmp_path):
    info = melstream.info(stereo[0])
    assert (info.sample_rate, info.channels, info.samples, info.duration) == (44100, 2, 88200, 2.0)
    assert "WAV" in info.codec
    assert melstream.info(speech_claiming(0)).samples == len(melstream.load(SPEECH)[0])
    assert melstream.info(write_wav(tmp_path / "none.wav", noise(0, dtype="int16"), 8000)).samples == 0


@pytest.mark.parametrize("resampler", melstream.options()["resampler"].choices)
def test_resample_gives_the_samples_that_are_framed(resampler):
    clips = noise((2, 5000))
    extractor = Extractor(resampler=resampler)
    resampled = melstream.resample(clips, 22050, 16000, resampler)
    assert_standalone(resampled)
    assert_same(extractor(resampled), extractor(clips, 22050))
    assert melstream.resample(noise(0), 22050, 16000, resampler).shape == (0,)


def test_resample_refuses_with_the_reason():
    with pytest.raises(ValueError, match="hq"):
        melstream.resample(noise(100), 44100, 16000, "linear")
    with pytest.raises(ValueError, match="441"):
        melstream.resample(noise(100), 441, 16000)
    with pytest.raises(ValueError, match="looks like"):
        melstream.resample(noise((1000, 2)), 44100, 16000)


@pytest.mark.parametrize("read", [melstream.load, Extractor().from_file])
def test_a_file_that_holds_nan_is_a_decode_error(read):
    float_au = b".snd" + np.array([24, 8, 6, 16000, 1], ">u4").tobytes() + np.array([0, np.nan], ">f4").tobytes()
    with pytest.raises(melstream.DecodeError, match="NaN"):
        read(float_au)
