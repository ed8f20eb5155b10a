"""The modules that release 0.2.0 pickled, and their checkpoint."""

import copy
import runpy
from pathlib import Path

import pytest
from peers import assert_near, torch

pytestmark = pytest.mark.torch

THEN = runpy.run_path(str(Path(__file__).with_name("released") / "modules_0_2_0.py"))


@pytest.fixture
def stored():
    return torch.load(THEN["STORED"], weights_only=False)


def assert_stored_results(modules, stored):
    examples = THEN["examples"]()
    assert set(modules) == set(examples) == set(stored["results"])
    for name, (_, values) in examples.items():
        assert_near(THEN["run"](modules[name], values), stored["results"][name], 1e-5)
        assert_near(THEN["run"](modules[name], values.clone().requires_grad_()), stored["results"][name], 1e-5)


def test_pickled_modules_of_0_2_0(stored):
    assert_stored_results(stored["modules"], stored)
    assert_stored_results(copy.deepcopy(stored["modules"]), stored)


def test_a_checkpoint_of_0_2_0(stored):
    modules = torch.nn.ModuleDict({name: module for name, (module, _) in THEN["examples"]().items()})
    modules.load_state_dict(stored["checkpoint"], strict=True)
    assert_stored_results(modules, stored)
