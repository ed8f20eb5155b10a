"""An error names the right culprit, in terms that Python can follow, and a batch skips only an item's own faults."""

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import SPEECH, noise, write_wav


def test_an_unusable_temp_dir_stops_a_batch(tmp_path):
    long = write_wav(tmp_path / "long.wav", noise(40 * 16000, dtype="int16"), 16000)
    with pytest.raises(FileNotFoundError, match="temporary"):
        Extractor("whisper", temp_dir=tmp_path / "gone").batch([long], on_error="skip")


def test_running_out_of_descriptors_stops_a_batch():
    import resource

    extractor, limits = Extractor(), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="Too many"):
            extractor.batch([SPEECH], on_error="skip")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_an_items_own_faults_are_skipped(tmp_path, not_audio, truncated, stereo):
    items = [
        tmp_path / "gone.wav",
        tmp_path,
        not_audio,
        truncated,
        SPEECH,
        (noise((2, 99)), 5),
        np.full((2, 900), np.nan),
    ]
    _, lengths, status = Extractor(channel=1).batch([*items, stereo[0]], on_error="skip")
    assert [item.error is not None for item in status] == [True] * len(items) + [False]
    assert lengths[-1] == 201


def test_too_large_a_gain_is_not_the_files_fault():
    with pytest.raises(ValueError, match="gain") as raised:
        Extractor(gain=1e30).from_file(SPEECH)
    assert not isinstance(raised.value, melstream.DecodeError)
    with pytest.raises(ValueError, match="gain"):
        Extractor(gain=1e30).batch([SPEECH], on_error="skip")
    assert "overflow" in Extractor().batch([noise(900) * 1e30], on_error="skip").status[0].error


def test_out_must_not_overlap_the_samples():
    extractor, memory = Extractor(), noise(40000)
    before, out = memory.copy(), memory[8000 : 8000 + 101 * 80].reshape(101, 80)
    with pytest.raises(ValueError, match="overlaps"):
        extractor(memory[:16000], out=out)
    with pytest.raises(ValueError, match="overlaps"):
        extractor.batch([memory[:16000]], on_error="skip", out=out[None])
    np.testing.assert_array_equal(memory, before)
    np.testing.assert_array_equal(extractor(memory[24000:], out=out), extractor(before[24000:]))


def test_advice_on_streams():
    with pytest.raises(ValueError, match=r"dynamic_range, for .*: transform whole clips, or use .*rolling\(30\)$"):
        Extractor("whisper").stream()
    stream = Extractor().stream()
    with pytest.raises(ValueError, match="overflow"):
        stream.push(noise(900) * 1e30)
    with pytest.raises(RuntimeError, match="Extractor.stream starts another"):
        stream.push(noise(900))
