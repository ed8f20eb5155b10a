"""The manual's Python examples run as printed: each page's blocks in order, as a reader would paste them."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NEEDS = ("torch", "torchaudio", "transformers", "onnxscript", "lhotse")

# Blocks that are only compiled: the page, a piece of the block, and why it cannot run here.
NOT_RUN = [
    ("gpu.md", 'device="cuda"', "needs a GPU"),
    ("ray.md", "ray.data.from_items", "starts a Ray cluster, which tests/python/test_ray.py does in isolation"),
    ("ray.md", "s3://", "needs a Ray cluster and an object store"),
]


def blocks_of(page):
    """Each block, behind enough empty lines that a traceback gives its line in the page."""
    text = page.read_text(encoding="utf-8")
    found = re.finditer(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, match.start(1)) + match[1] for match in found]


PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if blocks_of(page)}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working folder with the files that the examples name."""
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    extract = ["extract", "--quiet", "--preset", "whisper", "samples/", "-o", "features/"]
    subprocess.run([sys.executable, "-m", "melstream", *extract], check=True, timeout=60)


@pytest.mark.torch
@pytest.mark.skipif(not all(map(find_spec, NEEDS)), reason=f"needs {', '.join(NEEDS)}")
@pytest.mark.filterwarnings("error::melstream.AudioWarning")
@pytest.mark.parametrize("name", PAGES)
def test_a_pages_examples_run(name, checkout):
    variables = {"__name__": "__main__"}
    for block in blocks_of(PAGES[name]):
        code = compile(block, PAGES[name], "exec")
        if not any(page == name and piece in block for page, piece, _ in NOT_RUN):
            exec(code, variables)


@pytest.mark.torch
@pytest.mark.parametrize(("name", "piece"), [entry[:2] for entry in NOT_RUN])
def test_each_exception_stands_for_one_block(name, piece):
    assert sum(piece in block for block in blocks_of(PAGES[name])) == 1
