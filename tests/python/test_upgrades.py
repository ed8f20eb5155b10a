"""What was built against an earlier release, or stored by one, still works."""

import pickle
import runpy
import subprocess
import sys

import melstream
import numpy as np
import pytest
from melstream import Extractor
from sounds import ROOT, SPEECH, assert_same, frames_first, noise

STORED = ROOT / "tests" / "upgrades" / "0.1.0"
OLD_PROGRAMS = {"0.1.0": "old_program", "0.2.0": "old_program_0_2_0"}
PICKLES = runpy.run_path(str(STORED.with_name("0.2.0") / "pickles.py"))
UNSUPPORTED, IO = 11, 7
FIELD_NAMES = {"ddof": "variance"}  # where an option's field has another name


def run_old_program(name, *arguments):
    return subprocess.run([ROOT / "build" / "tests" / name, *arguments], capture_output=True, timeout=60)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize("preset", melstream.presets())
@pytest.mark.parametrize("release", OLD_PROGRAMS)
def test_an_old_program_gets_todays_features_or_is_refused(release, preset):
    extractor, default = Extractor(preset), Extractor().settings
    fields = (STORED.with_name(release) / "melstream.h").read_text()
    lacking = [
        name
        for name, value in extractor.settings.items()
        if value != default[name] and f" {FIELD_NAMES.get(name, name)};" not in fields
    ]
    done = run_old_program(OLD_PROGRAMS[release], preset, SPEECH)
    if lacking:
        assert done.returncode == UNSUPPORTED and not done.stdout
        assert any(name in done.stderr.decode() for name in lacking)
    else:
        assert done.returncode == 0, done.stderr
        assert done.stdout == frames_first(extractor, extractor.from_file(SPEECH)).tobytes()


@pytest.mark.parametrize("program", [*OLD_PROGRAMS.values(), "old_cuts"])
def test_an_error_stays_within_an_old_programs_struct(program):
    done = run_old_program(program, "logmel", "missing.flac")
    assert done.returncode == IO and b"missing.flac" in done.stderr


def test_an_old_program_with_cuts_and_an_engine():
    extractor = Extractor("logmel")
    chunks = [features for _, features in extractor.chunks(SPEECH, 1.5, 1.25)]
    segments = [extractor.from_file(SPEECH, offset, 1, speed=1.1) for offset in (0.5, 1.25)]
    from_memory = extractor(melstream.load(SPEECH)[0].ravel()[:1000])
    done = run_old_program("old_cuts", SPEECH)
    assert done.returncode == 0, done.stderr
    assert done.stdout == np.concatenate([*chunks, *segments, from_memory]).tobytes()


def assert_as_then(now, then):
    """Features are held to a tolerance, since their last bits depend on the processor. All else is exact."""
    assert type(now) is type(then)
    if isinstance(then, np.ndarray):
        assert (now.shape, now.dtype) == (then.shape, then.dtype)
        np.testing.assert_allclose(now, then, rtol=0, atol=1e-3 if then.dtype == np.float32 else 0)
    elif isinstance(then, dict):
        assert_as_then([*map(list, now.items())], [*map(list, then.items())])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_as_then(*pair)
    else:
        assert now == then


@pytest.fixture(scope="module")
def old_folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    PICKLES["lay_out"](folder)
    return folder


@pytest.fixture
def objects(old_folders, monkeypatch):
    """For each name, the pickle of 0.2.0 and what came of using it then."""
    monkeypatch.chdir(old_folders)
    return pickle.loads((STORED.with_name("0.2.0") / "objects.pickle").read_bytes())


CASES = [*PICKLES["PLAIN"], *(pytest.param(name, marks=pytest.mark.torch) for name in PICKLES["TORCH"])]


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_pickle_of_0_2_0_does_what_it_did(objects, name):
    pickled, then = objects[name]
    if sys.platform == "win32" and b"PosixPath" in pickled:
        pytest.skip("it holds a path of Linux")
    _, use = (PICKLES["PLAIN"] | PICKLES["TORCH"])[name]
    assert_as_then(PICKLES["plain"](use(pickle.loads(pickled))), then)
    assert_as_then(PICKLES["plain"](use(pickle.loads(pickle.dumps(pickle.loads(pickled))))), then)


@pytest.mark.parametrize("name", [name for name in PICKLES["TORCH"] if name.split()[0] in ("Collate", "LengthSampler")])
@pytest.mark.torch
def test_a_seed_gives_the_crops_and_batches_of_0_2_0(objects, name):
    make, use = PICKLES["TORCH"][name]
    assert_as_then(PICKLES["plain"](use(make())), objects[name][1])


@pytest.mark.parametrize("folder", PICKLES["FOLDERS"])
def test_a_folder_of_0_2_0_is_read_as_it_was(objects, folder):
    assert_as_then(PICKLES["plain"](PICKLES["use_corpus"](melstream.Corpus(folder))), objects[f"Corpus {folder}"][1])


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
