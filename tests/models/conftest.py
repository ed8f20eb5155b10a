from importlib.util import find_spec

import pytest


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch"):
        for module in ("torch", "torchaudio", "transformers", "datasets", "accelerate"):
            if find_spec(module) is None:
                pytest.skip(f"{module} is not installed")
