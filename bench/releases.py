"""Measures the installed melstream beside another install of it, on whole files, and prints a table.

pip install . soundfile soxr
pip install --no-deps --target OTHER CHECKOUT
python bench/releases.py [--name NAME] OTHER

It needs the program ffmpeg, which encodes the files.
"""

import argparse
import importlib.util
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

import melstream
from clips import FILES
from timing import Row, compare, machine


def import_other(folder: Path) -> ModuleType:
    """Under another name, so that both installs take their turns in one process."""
    spec = importlib.util.spec_from_file_location("other_melstream", folder / "melstream" / "__init__.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def rows(other: ModuleType, name: str) -> Iterator[Row]:
    def measure(work: str, path: Path) -> Row:
        ours, theirs = (partial(package.Extractor("whisper").from_file, path) for package in (melstream, other))
        return compare(work, ours, {name: theirs}, 1e-3)

    with tempfile.TemporaryDirectory() as folder:
        paths = {file: file.write(Path(folder)) for file in FILES}
        for file, path in paths.items():
            yield measure(str(file), path)
        if "MELSTREAM_ISA" not in os.environ and "avx512f" in Path("/proc/cpuinfo").read_text():
            os.environ["MELSTREAM_ISA"] = "avx2"
            yield from (measure(f"{file}, with AVX2", path) for file, path in paths.items() if file.suffix == "flac")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path, metavar="OTHER", help="the folder that holds the other package melstream")
    parser.add_argument("--name", help="what the table calls it; default: its version")
    arguments = parser.parse_args()
    if not (arguments.other / "melstream" / "__init__.py").is_file():
        parser.error(f"{arguments.other} holds no package melstream")

    other = import_other(arguments.other)
    print(f"{machine()}\nmelstream {melstream.__version__}\n\n{Row.HEADER}")
    for row in rows(other, arguments.name or other.__version__):
        print(row, flush=True)


if __name__ == "__main__":
    main()
