#!/usr/bin/env python3
"""`python -m melstream` becomes the command, which is a program in this package's folder.

A self-contained wheel installs this file as the script `melstream` too. It imports nothing of the package, so that it
then starts without NumPy.
"""

import os
import signal
import sys
from importlib.util import find_spec


def main() -> None:
    package = find_spec("melstream")
    if package is None or package.origin is None:
        sys.exit(f"melstream: the package is not installed for {sys.executable}")
    program = os.path.join(os.path.dirname(package.origin), "melstream")
    if not os.path.isfile(program):
        sys.exit("melstream: this package was built without the command")
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
