"""Every preset against stored outputs of its original."""

import subprocess

import cases
import numpy as np
import pytest

# The largest and the mean error allowed, by unit. FLOAT32 is rounding alone: the largest shows in a band far below the
# frame's loudest, and the mean is what a wrong window, filter or floor would move. A cepstrum sums 128 bands' errors.
FLOAT32 = {
    "linear": (2e-5, 2e-7),
    "magnitude": (2e-5, 2e-7),
    "ln": (2e-3, 3e-5),
    "log10": (1e-3, 1e-5),
    "dB": (1e-2, 1e-4),
    "dB cepstrum": (1e-2, 5e-4),
    "scaled": (5e-4, 1e-5),
}
# Where the original resampler departs from its own filter; docs/presets.md gives the causes.
SOXR_STAGES = {
    "linear": (2e-5, 2e-7),
    "magnitude": (2e-4, 1e-5),  # The quiet top bins, where soxr departs, weigh more before squaring.
    "ln": (5e-2, 1e-3),
    "log10": (2e-2, 4e-4),
    "dB": (2e-1, 4e-3),
    "dB cepstrum": (5e-2, 2e-2),
    "scaled": (5e-2, 1e-3),
}
FFMPEG_INTEGERS = (2e-2, 3e-4)
ROUNDING_TO_INT16 = (5e-3, 2e-5)  # float32's error tips a few samples over to the next integer

USE_SOXR = {"logmel", "parakeet", "hifigan", "panns", "clap", "vggish"} | {p for p in cases.PRESETS if "librosa" in p}
USE_SOXR |= {"parakeet-128", "nemotron", "phi4", "gemma3n", "speecht5", "espnet", "passt", "yamnet", "muq", "beat-this"}
USE_SOXR |= {"bigvgan-24k", "bigvgan-44k", "tacotron2", "vits", "styletts2", "rmvpe"}


def allowed_errors(preset, kind):
    if preset in ("whisper", "whisper-v3") and kind not in cases.NATIVE:
        return ROUNDING_TO_INT16 if kind == "32-bit" else FFMPEG_INTEGERS
    by_unit = SOXR_STAGES if preset in USE_SOXR and kind in ("other-ratio", "upsampled") else FLOAT32
    return by_unit[cases.PRESETS[preset].unit]


@pytest.fixture
def errors(stored, tmp_path):
    def measure(preset, kind, *options):
        audio = cases.write_wav(tmp_path / "clip.wav", *cases.make_clip(stored["speech"], preset, kind))
        got = cases.extract(audio, tmp_path, preset, *options)
        assert got.dtype == np.float32
        assert got.shape == tuple(stored[f"{preset}/{kind}/shape"])
        assert np.isfinite(got).all()
        return np.array(cases.errors(cases.kept(got, preset), stored[f"{preset}/{kind}"], preset))

    return measure


@pytest.mark.parametrize(("preset", "kind"), cases.CASES)
def test_preset_gives_its_originals_numbers(errors, preset, kind):
    np.testing.assert_array_less(errors(preset, kind), allowed_errors(preset, kind))


@pytest.mark.parametrize("preset", cases.PRESETS)
def test_another_resampler_would_be_noticed(errors, preset):
    wrong = "sinc" if preset in USE_SOXR else "hq"
    assert (errors(preset, "whole-ratio", f"--resampler={wrong}") > allowed_errors(preset, "whole-ratio")).any()


def test_an_unknown_preset_gets_the_whole_list():
    done = subprocess.run([cases.COMMAND, "info", "--preset", "x" * 200], capture_output=True, text=True)
    assert set(done.stderr.splitlines()[0].partition("the presets are ")[2].split(", ")) == set(cases.PRESETS)


def test_every_preset_has_cases():
    listing = subprocess.run([cases.COMMAND, "presets"], capture_output=True, text=True, check=True).stdout
    names = {line.split()[0] for line in listing.splitlines() if line[:1].islower()}
    assert names == set(cases.PRESETS)


@pytest.mark.parametrize("preset", cases.PRESETS)
def test_cases_probe_what_they_claim(stored, preset):
    assert not np.array_equal(stored[f"{preset}/click"], stored[f"{preset}/silence"])
    # Presets that fill to a fixed shape show the edge in their values instead.
    part = "" if stored[f"{preset}/edge/shape"][cases.PRESETS[preset].frame_axis] > 1000 else "/shape"
    assert not np.array_equal(stored[f"{preset}/below-edge{part}"], stored[f"{preset}/edge{part}"])
