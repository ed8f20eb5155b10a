"""The manual's links lead somewhere, and its reference pages leave nothing out."""

import re
import subprocess
import sys
from pathlib import Path

import melstream
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert not broken


@pytest.mark.parametrize(("page", "names"), [("presets.md", melstream.presets()), ("options.md", melstream.options())])
def test_every_preset_and_option_is_described(page, names):
    text = prose_of(ROOT / "docs" / page)
    assert not [name for name in names if f"`{name}`" not in text]


@pytest.mark.parametrize("subcommand", ["extract", "info", "presets", "stats", "plot", "gather"])
def test_every_flag_is_described(subcommand):
    command = [sys.executable, "-m", "melstream", subcommand, "--help"]
    flags = set(re.findall(r"(?m)^  (?:-\w, )?--([\w-]+)", subprocess.check_output(command, text=True)))
    described = set(re.findall(r"--(?:no-)?([\w-]+)", prose_of(ROOT / "docs" / "command.md")))
    assert flags and flags <= described | {"output", "version"}
