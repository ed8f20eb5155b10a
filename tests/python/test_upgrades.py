"""What was built against an earlier release, or stored by one, still works."""

import pickle
import subprocess

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import ROOT, SPEECH, assert_same, frames_first, noise

STORED = ROOT / "tests" / "upgrades" / "0.1.0"
OLD_PROGRAM = ROOT / "build" / "tests" / "old_program"
UNSUPPORTED, IO = 11, 7


def run_old_program(*arguments):
    return subprocess.run([OLD_PROGRAM, *arguments], capture_output=True, timeout=60)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize("preset", melstream.presets())
def test_an_old_program_gets_todays_features_or_is_refused(preset):
    extractor, default = Extractor(preset), Extractor().settings
    fields = (STORED / "melstream.h").read_text()
    lacking = [
        name for name, value in extractor.settings.items() if value != default[name] and f" {name};" not in fields
    ]
    done = run_old_program(preset, SPEECH)
    if lacking:
        assert done.returncode == UNSUPPORTED and not done.stdout
        assert any(name in done.stderr.decode() for name in lacking)
    else:
        assert done.returncode == 0, done.stderr
        assert done.stdout == frames_first(extractor, extractor.from_file(SPEECH)).tobytes()


def test_an_error_stays_within_an_old_programs_struct():
    done = run_old_program("logmel", "missing.flac")
    assert done.returncode == IO and b"missing.flac" in done.stderr


SMALL_TABLES = {"custom_window": np.bartlett(16), "custom_filterbank": np.eye(4, 9), "stats": [[1] * 4, [2] * 4]}


def test_a_settings_file_of_0_2_0():
    loaded, clip = Extractor.load(STORED.with_name("0.2.0") / "settings.json"), noise(4000)
    assert_same(loaded(clip), Extractor(n_fft=16, hop_length=8, **SMALL_TABLES)(clip))


def test_pickled_extractors_of_0_1_0():
    plain, with_tables = pickle.loads((STORED / "extractors.pickle").read_bytes())
    clip = noise(4000)
    assert_same(plain(clip), Extractor("whisper", n_mels=40)(clip))
    assert_same(with_tables(clip), Extractor(n_fft=16, hop_length=8, n_mels=4, **SMALL_TABLES)(clip))
    assert "on_damage='keep'" in repr(with_tables)


def as_pickled_by_0_1_0(batch, kind=melstream.Batch):
    """That release had one class for both layouts, and no `doubt` in a status."""
    old = kind(*pickle.loads(pickle.dumps(tuple(batch))))
    for status in old.status:
        vars(status).pop("doubt", None)
    return pickle.loads(pickle.dumps(old))


@pytest.mark.parametrize("layout", ["bins-frames", "frames-bins"])
@pytest.mark.parametrize("preset", ["logmel", "whisper-30s", "ast"])
@pytest.mark.parametrize("max_frames", [None, 40, 80, 300])
@pytest.mark.parametrize("samples", [[32000, 4000], [8000, 4000], [4000]])
def test_the_mask_of_a_pickled_batch_of_0_1_0(layout, preset, max_frames, samples):
    batch = Extractor(preset, layout=layout).batch([*map(noise, samples), b""], max_frames, "skip")
    assert_same(as_pickled_by_0_1_0(batch).mask, batch.mask)


def test_a_batch_of_0_1_0_whose_layout_does_not_show_gives_no_mask():
    batch = Extractor("whisper").batch([b""], 100, "skip")
    with pytest.raises(ValueError, match="stored no layout"):
        _ = as_pickled_by_0_1_0(batch).mask


@pytest.mark.torch
@pytest.mark.parametrize("preset", ["logmel", "whisper"])
def test_the_mask_of_a_pickled_collated_batch_of_0_1_0(preset):
    from melstream.torch import Collate, CollatedBatch

    batch = Collate(Extractor(preset))([noise(8000), noise(4000)])
    assert as_pickled_by_0_1_0(batch, CollatedBatch).mask.equal(batch.mask)
