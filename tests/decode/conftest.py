import pytest
from recordings import KINDS, Studio


def pytest_configure(config):
    config.addinivalue_line("markers", "plain: measures the process or takes long, so it is left out under sanitizers")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    made = Studio(tmp_path_factory.mktemp("recordings"))
    made.prepare(KINDS)
    return made


@pytest.fixture(params=["libraries", "program"])
def each_ffmpeg(request, monkeypatch):
    """Runs a test with FFmpeg's libraries, and again with its program in their place."""
    if request.param == "program":
        monkeypatch.setenv("MELSTREAM_LIBAV", "/nowhere")
    return request.param
