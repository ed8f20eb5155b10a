"""Resident memory stays flat. `pytest -s` shows each growth."""

import json
import tracemalloc

import numpy as np
import pytest
from melstream import Extractor
from sounds import MIB, noise, run_python, write_wav


def growth_of(*scenario):
    growth = json.loads(run_python("scenarios.py", *scenario, timeout=1800))
    print(f"\n{' '.join(scenario)}: {growth} bytes")
    return growth


@pytest.mark.parametrize(
    "scenario", ["mixed_clips_into_out", "short_lived_threads", "abandoned_streams", "files_and_errors"]
)
def test_nothing_is_left_behind(scenario):
    assert growth_of(scenario) < MIB


def test_sorting_an_epoch_leaves_nothing_behind():
    assert growth_of("starts_of_long_epochs") < MIB


def test_kept_results_hold_nothing_else():
    assert growth_of("mixed_clips_beyond_kept_results") <= 8 * MIB


@pytest.mark.parametrize("preset", ["whisper", "logmel"])
def test_a_long_file_needs_no_second_copy(preset, tmp_path):
    path = write_wav(tmp_path / "long.wav", np.tile(noise(16000, dtype="int16"), 900), 16000)
    tracemalloc.start()
    try:
        features = Extractor(preset).from_file(path)
        assert 16 * MIB < features.nbytes <= tracemalloc.get_traced_memory()[1] < features.nbytes + MIB
    finally:
        tracemalloc.stop()


@pytest.mark.torch
def test_a_transform_for_every_item():
    assert growth_of("transform_per_item") < MIB


@pytest.mark.torch
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_loader_workers(method):
    assert max(growth_of("loader_workers", method)) < MIB


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_dataset_in_a_worker(method):
    assert growth_of("dataset_in_worker", method) < MIB
