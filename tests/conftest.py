"""What CI records of every pytest run, if MELSTREAM_RECORDS names a folder for it.

tools/omissions reads which tests there are and which of them ran, and tools/coverage which lines of the package did.
"""

import os
import tempfile

import pytest

FOLDER = os.environ.pop("MELSTREAM_RECORDS", None)  # A pytest that a test starts records nothing.


class Recorder:
    def __init__(self, folder):
        import coverage

        self.folder = folder
        self.lines = []
        self.coverage = coverage.Coverage(data_file=os.path.join(folder, "coverage"), data_suffix=True)
        self.coverage.start()

    def pytest_itemcollected(self, item):
        self.lines.append(f"exists\t{item.nodeid}\n")

    def pytest_collectreport(self, report):
        if report.skipped:
            self.lines.append(f"exists\t{report.nodeid}\n")
        elif report.passed:
            self.lines.append(f"ran\t{report.nodeid}\n")

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and not report.skipped:
            self.lines.append(f"ran\t{report.nodeid}\n")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self):
        self.coverage.stop()
        self.coverage.save()
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self.folder, suffix=".tests", delete=False) as file:
            file.writelines(self.lines)


def pytest_configure(config):
    if FOLDER:
        config.pluginmanager.register(Recorder(FOLDER))
