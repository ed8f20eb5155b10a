"""One input and one output."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import RAW, SAMPLE, cut_short, features, noise, on_terminal, run, start, write_wav

SPECTRUM = ["--preset", "spectrogram", "--framing", "none"]
HANN = np.hanning(401)[:-1]


def stft(samples, window=HANN):
    """(bins, frames), as SPECTRUM frames it."""
    frames = np.lib.stride_tricks.sliding_window_view(samples[:, 0] / 32768, 400)[::200]
    return np.fft.rfft(frames * window).T


def test_a_file_a_pipe_and_raw_samples_give_the_same_array():
    samples = noise(200_000, 2)
    source = write_wav("a.wav", samples)
    assert run("extract", source, "-o", "a.npy").stderr == ""
    whole = np.load("a.npy")
    assert (whole.shape, whole.dtype) == ((1251, 80), np.float32)
    assert sorted(os.listdir()) == ["a.npy", "a.wav"]
    assert np.array_equal(features("-", input=source.read_bytes()), whole)
    assert np.array_equal(features("-", *RAW, "--input-channels", 2, input=samples.tobytes()), whole)
    floats = (samples / 32768).astype("<f4").tobytes()
    assert np.array_equal(features("-", *RAW, "--raw=f32le", "--input-channels=2", input=floats), whole)


def test_layouts_are_transposes():
    assert np.array_equal(features(SAMPLE, "--layout", "bins-frames"), features(SAMPLE).T)


def test_power_0_writes_complex_bins(clip):
    bins = features(clip, *SPECTRUM, "--power", 0)
    assert bins.dtype == np.complex64
    np.testing.assert_allclose(bins, stft(noise(16000)), atol=1e-5)


@pytest.mark.parametrize("layout", ["bins-frames", "frames-bins"])
@pytest.mark.parametrize("words", ["", "--preset whisper", "--preset spectrogram --power 0", "--dtype float16"])
def test_all_channels_lie_on_a_leading_axis(layout, words):
    source = write_wav("three.wav", noise(60_000, 3))
    options = [*words.split(), "--layout", layout]
    each = [features(source, *options, "--channel", channel) for channel in range(3)]
    assert np.array_equal(features(source, *options, "--channel", "all"), np.stack(each))


def test_channels_that_do_not_suit_the_settings_fail_the_input(clip):
    assert features(clip, "--channel", "all").shape == (1, 101, 80)
    assert "clip.wav" in run("extract", clip, "--channel", 1, "-o", "a.npy", status=1).stderr
    many = write_wav("many.wav", noise(800, 9))
    assert "--max-channels" in run("extract", many, "--channel", "all", "-o", "a.npy", status=1).stderr


def test_own_window_and_filterbank(clip):
    random = np.random.default_rng(1)
    window, filters = random.random(400), random.random((7, 201)).astype(np.float32)
    np.save("window.npy", window)
    np.save("filters.npy", filters)
    np.save("turned.npy", filters.T)
    got = features(clip, *SPECTRUM, "--window-file", "window.npy", "--filterbank-file", "filters.npy")
    np.testing.assert_allclose(got, filters @ np.abs(stft(noise(16000), window)) ** 2, rtol=1e-4)
    assert "transpose" in run("info", "--filterbank-file", "turned.npy", status=2).stderr
    assert "one axis" in run("info", "--window-file", "filters.npy", status=2).stderr
    assert "win_length" in run("info", "--window-file", "window.npy", "--win-length", 300, status=2).stderr


@pytest.mark.parametrize("words", ["--out-scale=1", "--out-scale=-3e-6", "--out-scale=2800", "--out-scale=1e-9"])
def test_float16_rounds_as_numpy_does(words):
    halves = features(SAMPLE, words, "--dtype", "float16")
    assert halves.tobytes() == features(SAMPLE, words).astype(np.float16).tobytes()


def test_float16_ends_where_rounding_would_give_infinity(clip):
    constant = ["--dtype=float16", "--out-scale=1e-30"]
    assert (features(clip, *constant, "--out-offset=-65519") == -65504).all()
    message = run("extract", clip, *constant, "--out-offset=-65520", "-o", "a.npy", status=1).stderr
    assert "clip.wav" in message and "float16" in message and not Path("a.npy").exists()


def test_offset_and_duration_give_that_slice_of_the_audio():
    samples = noise(44100)
    whole, part = write_wav("whole.wav", samples, 44100), write_wav("part.wav", samples[5444:27494], 44100)
    assert np.array_equal(features(whole, "--offset", 0.12344, "--duration", 0.5), features(part))
    assert features(whole, "--offset", 2).shape == features(whole, "--duration", 0).shape == (0, 80)


def test_a_range_of_frames_is_that_slice_of_the_features():
    whole = features(SAMPLE)
    assert np.array_equal(features(SAMPLE, "--first-frame", 123, "--frame-count", 45), whole[123:168])
    assert np.array_equal(features(SAMPLE, "--first-frame", 490), whole[490:])


def test_no_samples_give_no_frames_and_a_warning():
    source = write_wav("none.wav", noise(0))
    assert "warning: none.wav: no frames" in run("extract", "--preset=whisper", source, "-o", "a.npy").stderr
    assert np.load("a.npy").shape == (80, 0)
    assert run("extract", source, "-q", "-o", "a.npy").stderr == ""


@pytest.mark.parametrize("fill", ["--out-frames=300", "--clip-samples=48000"])
def test_a_range_within_the_padding_is_not_called_too_short(clip, fill):
    message = run("extract", clip, fill, "--first-frame=200", "--frame-count=50", "-o", "a.npy").stderr
    assert "every frame is padding" in message and "no frames" not in message and "too short" not in message
    assert np.array_equal(np.load("a.npy"), features(clip, fill)[200:250])
    assert run("extract", clip, fill, "--first-frame=90", "--frame-count=50", "-o", "a.npy").stderr == ""
    assert "no frames" in run("extract", clip, fill, "--first-frame=400", "-o", "a.npy").stderr


def test_padding_alone_is_not_called_no_frames(clip):
    message = run("extract", clip, "--framing=snip", "--duration=0.01", "--out-frames=30", "-o", "a.npy").stderr
    assert "every frame is padding: the audio is too short" in message and np.load("a.npy").shape == (30, 80)


def test_cut_audio_gives_a_warning(clip):
    assert "cut audio off" in run("extract", clip, "--out-frames", 10, "-o", "a.npy").stderr


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"<html></html>", "HTML")])
def test_a_bad_input_is_named_and_leaves_the_old_output(content, cause):
    if content is not None:
        Path("bad.wav").write_bytes(content)
    Path("a.npy").write_bytes(b"old")
    message = run("extract", "bad.wav", "-o", "a.npy", status=1).stderr
    assert "bad.wav" in message and cause in message
    assert set(os.listdir()) - {"bad.wav"} == {"a.npy"} and Path("a.npy").read_bytes() == b"old"


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_sample_that_is_not_finite_is_located(value):
    samples = (noise(400_000) / 32768).astype("<f4")
    samples[345_678] = value
    raw = [*RAW, "--raw=f32le"]
    message = run("extract", *raw, "-", "-o", "a.npy", input=samples.tobytes(), status=1).stderr
    assert "345678" in message and "finite" in message and os.listdir() == []
    kept = features("-", *raw, "--on-damage=keep", input=samples.tobytes())
    samples[345_678] = 0
    assert np.array_equal(kept, features("-", *raw, input=samples.tobytes()))


def test_damage_is_an_error_unless_kept(clip):
    cut_short(clip)
    assert "truncated" in run("extract", clip, "-o", "a.npy", status=1).stderr
    assert "warning: clip.wav" in run("extract", clip, "--on-damage", "keep", "-o", "a.npy").stderr
    assert np.load("a.npy").shape == (50, 80)


def test_ffmpeg_can_be_switched_off(clip):
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, "-c:a", "alac", "clip.m4a"], check=True)
    assert np.array_equal(features("clip.m4a"), features(clip))
    assert "ffmpeg" in run("extract", "clip.m4a", "--no-ffmpeg", "-o", "a.npy", status=1).stderr


def test_temp_dir_takes_the_spill():
    long = noise(16000 * 60).tobytes()
    nowhere = {**os.environ, "TMPDIR": "/no/such/folder"}
    words = ["extract", "--preset=whisper", *RAW, "-", "-o", "a.npy"]
    assert "/no/such/folder" in run(*words, input=long, env=nowhere, status=1).stderr
    run(*words, "--temp-dir", ".", input=long, env=nowhere)
    assert os.listdir() == ["a.npy"]


def test_an_output_that_cannot_be_written(clip):
    assert "no/a.npy" in run("extract", clip, "-o", "no/a.npy", status=1).stderr
    assert "No space" in run("extract", clip, "-o", "/dev/full", status=1).stderr
    limited = run(
        "extract", clip, "-o", "a.npy", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))
    )
    assert "too large" in limited.stderr and os.listdir() == ["clip.wav"]


@pytest.mark.plain
def test_a_disk_without_unnamed_files_that_fails_at_close(clip, preload):
    run("extract", clip, "-o", "a.npy", env=preload("network_disk"))
    assert np.array_equal(np.load("a.npy"), features(clip, env=preload("network_disk", TMPDIR=".")))
    assert "quota" in run("extract", clip, "-o", "b.npy", env=preload("network_disk", QUOTA_BYTES="9"), status=1).stderr
    assert sorted(os.listdir()) == ["a.npy", "clip.wav"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_waiting_for_input_leaves_nothing(number):
    with start("extract", *RAW, "-", "-o", "a.npy", stdin=subprocess.PIPE) as process:
        process.stdin.write(noise(1_000_000).tobytes())
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(timeout=30) == -number
    assert os.listdir() == []


def test_a_terminal_is_told_what_was_written(clip):
    assert b"wrote a.npy: float32 (101, 80)" in on_terminal("extract", clip, "-o", "a.npy")
    shown = on_terminal("extract", "--preset=torchaudio", clip, "-o", "a.npy")
    assert b"replaced a.npy" in shown and b"4 of the 128 mel filters" in shown


def test_a_script_is_told_only_if_it_asks(clip):
    assert run("extract", clip, "-o", "a.npy").stderr == ""
    assert "replaced a.npy" in run("extract", clip, "-o", "a.npy", env={**os.environ, "MELSTREAM_VERBOSE": "1"}).stderr


def test_max_seconds_refuses_long_audio_and_is_no_part_of_a_folder(tmp_path):
    with subprocess.Popen(["cat", "/dev/zero"], stdout=subprocess.PIPE) as endless:
        done = run("extract", *RAW, "--max-seconds=2", "-", "-o", "-", status=1, input=None, stdin=endless.stdout)
        endless.kill()
    assert "standard input: it is longer than the limit of 2 s" in done.stderr and not done.stdout
    for words in (["info"], ["extract", "--chunk=1", "-o", "-"], ["stats", "-o", tmp_path / "stats.npy"]):
        assert "limit of 2 s" in run(*words, "--max-seconds=2", SAMPLE, status=1).stderr
    out = tmp_path / "out"
    assert "1 failed" in run("extract", "--max-seconds=2", SAMPLE, "-o", out, status=1).stderr
    assert "1 converted" in run("extract", "--max-seconds=20", SAMPLE, "-o", out).stderr
    assert "0 converted" in run("extract", SAMPLE, "-o", out).stderr
