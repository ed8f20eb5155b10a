"""The manual's examples run as printed: each page's blocks in order, as a reader would paste them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SPEECH = ROOT / "samples" / "speech.flac"
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
NEEDS = ("torch", "torchaudio", "transformers", "onnxscript", "lhotse")

# Blocks whose syntax alone is checked: the page, a piece of the block, and why it cannot run here.
NOT_RUN = [
    ("README.md", "tools/test", "it runs this test"),
    ("README.md", "sudo cmake --install", "it installs, as tests/install does into a folder of its own"),
    ("corpus.md", "ray.data.from_items", "it starts a Ray cluster, which tests/python/test_ray.py does in isolation"),
    ("embedding.md", "cc examples/extract.c", "it needs an install, so tests/install runs it"),
    ("gpu.md", "--device cuda", "it needs a GPU"),
    ("gpu.md", 'device="cuda"', "it needs a GPU"),
    ("installing.md", "sudo apt-get", "it installs, as tests/install does into a folder of its own"),
    ("installing.md", "brew install", "it needs a Mac"),
    ("memory.md", "melstream-soak", "it takes long, so tests/soak runs each scenario briefly"),
    ("serving.md", "http.server", "it serves until it is stopped; tests/examples/test_web.py opens the page"),
]


def blocks_of(name, language):
    """Each block, behind enough empty lines that an error gives its line in the page, and whether it is to be run."""
    text = PAGES[name].read_text(encoding="utf-8")
    for match in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        is_run = not any(page == name and piece in match[1] for page, piece, _ in NOT_RUN)
        yield "\n" * text.count("\n", 0, match.start(1)) + match[1], is_run


def pages_with(language):
    return [name for name in PAGES if any(blocks_of(name, language))]


@pytest.fixture
def folder(name, tmp_path, monkeypatch):
    """A working folder with the files that the examples name. The README's need only one recording."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if name == "README.md":
        shutil.copy(SPEECH, "speech.flac")
        return
    shutil.copytree(SPEECH.parent, "samples")
    shutil.copytree(SPEECH.parent, "corpus")
    Path("wav.scp").write_text("one samples/speech.flac\n")
    Path("segments").write_text("first one 0 2\n")


def run_shell_blocks(name):
    variables = {**os.environ, "SLURM_ARRAY_TASK_ID": "0", "SLURM_ARRAY_TASK_COUNT": "1"}
    for block, is_run in blocks_of(name, "sh"):
        command = ["bash", "-euo", "pipefail", *([] if is_run else ["-n"]), "-c", block, name]
        subprocess.run(command, check=True, timeout=120, env=variables, stdin=subprocess.DEVNULL)


def make_manifests():
    Path("talks").mkdir()
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "3", "-i", SPEECH, "talks/a.mp3"], check=True)
    ((row, _),) = blocks_of("manifests.md", "json")
    Path("train.jsonl").write_text(json.dumps(json.loads(row)))
    Path("shards").mkdir()
    with tarfile.open("shards/train-000.tar", "w") as shard:
        shard.add(SPEECH, "one.flac")


@pytest.mark.parametrize("name", pages_with("sh"))
def test_a_pages_shell_blocks_run(name, folder):
    if name == "manifests.md":
        make_manifests()
    run_shell_blocks(name)


@pytest.mark.torch
@pytest.mark.skipif(not all(map(find_spec, NEEDS)), reason=f"needs {', '.join(NEEDS)}")
@pytest.mark.filterwarnings("error::melstream.AudioWarning")
@pytest.mark.parametrize("name", pages_with("python"))
def test_a_pages_python_blocks_run(name, folder):
    run_shell_blocks(name)  # Some write the folders that Python then reads.
    variables = {"__name__": "__main__"}
    for block, is_run in blocks_of(name, "python"):
        code = compile(block, PAGES[name], "exec")
        if is_run:
            exec(code, variables)


@pytest.mark.parametrize(("name", "piece"), [entry[:2] for entry in NOT_RUN])
def test_each_exception_stands_for_one_block(name, piece):
    assert sum(piece in block for block, _ in blocks_of(name, "(?:python|sh)")) == 1
