"""examples/web and the JavaScript package, in headless Chromium with a fake microphone:  .ci/run browser

MELS_PACKAGE is the built package. If MELS_SCREENSHOT names a file, a picture of the page is saved there.
"""

import os
import shutil
import subprocess
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = {"n_mels": 128, "n_fft": 512, "compress": "db", "low_latency": True}  # as in page.js
SPEECH = ["-i", ROOT / "samples" / "speech.flac"]


def write_wav(path, source):
    command = ["ffmpeg", "-nostdin", "-loglevel", "error", *source, "-ar", "48000", "-bitexact", path]
    subprocess.run(command, check=True, timeout=60)
    return path


@pytest.fixture
def site(tmp_path):
    """The folder that is served, set up as index.html says."""
    folder = shutil.copytree(ROOT / "examples" / "web", tmp_path / "site", ignore=shutil.ignore_patterns("melstream"))
    shutil.copytree(os.environ["MELS_PACKAGE"], folder / "melstream")
    shutil.copy(Path(__file__).with_name("browser.js"), folder)
    write_wav(folder / "speech.wav", SPEECH)
    return folder


@pytest.fixture
def open_page(site):
    """Opens the page in a browser whose microphone plays a WAV file over and over."""

    def open_with(microphone=site / "speech.wav", *, is_allowed=True):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in (
            "--headless",
            "--no-sandbox",  # the sandbox does not start as root, and would keep the microphone from reading its file
            "--disable-dev-shm-usage",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={microphone}",
            "--use-fake-ui-for-media-stream" if is_allowed else "--deny-permission-prompts",
        ):
            options.add_argument(flag)
        # Given no path, Selenium would download a driver.
        service = webdriver.ChromeService(shutil.which("chromedriver") or pytest.fail("install chromium-driver"))
        page = stack.enter_context(webdriver.Chrome(options, service))
        page.set_script_timeout(120)
        page.set_window_size(928, 600)
        page.get(f"http://127.0.0.1:{server.server_port}/")
        return page

    with ExitStack() as stack:
        handler = partial(SimpleHTTPRequestHandler, directory=site)
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        yield open_with


def call(page, function, *arguments):
    """Calls a function of browser.js."""
    return page.execute_script(f"return import('./browser.js').then((m) => m.{function}(...arguments))", *arguments)


def element(page, tag):
    return page.find_element("tag name", tag)


def wait_for(page, condition):
    WebDriverWait(page, 60, poll_frequency=0.2).until(lambda _: condition())


def click_for_status(page, words):
    element(page, "button").click()
    wait_for(page, lambda: words in element(page, "output").text)


def listen(page, frames):
    """The brightness of the canvas as (frames, bands), once sound has moved that far across it."""
    click_for_status(page, "Listening")
    wait_for(page, lambda: call(page, "framesSinceSound") >= frames)
    assert page.get_log("browser") == []
    return np.array(call(page, "brightness"))


def test_the_page_draws_the_spectrogram_of_the_speech(open_page):
    page = open_page()
    drawn = listen(page, 780)
    if "MELS_SCREENSHOT" in os.environ:
        element(page, "body").screenshot(os.environ["MELS_SCREENSHOT"])
    wanted = np.clip(np.reshape(call(page, "transformSpeech", SETTINGS), (-1, 128)), -60, 10)

    # The microphone starts anywhere, and drops samples on a busy machine, so each half second is looked for by itself.
    def matches(picture):
        pieces = [wanted[at : at + 50].ravel() for at in range(0, len(wanted) - 100, 50)]
        places = [picture[at : at + 50].ravel() for at in range(len(picture) - 50)]
        return np.corrcoef(pieces, [place for place in places if place.any()])[: len(pieces), len(pieces) :].max(axis=1)

    assert np.median(matches(drawn)) > 0.95
    assert np.median(matches(drawn[::-1])) < 0.8  # the same sounds backwards do not pass


# The centres of the 128 bands divide Slaney's scale, on which 8 kHz is 45.25, into 129 steps.
@pytest.mark.parametrize(
    ("hertz", "label", "mel"), [(250, "250 Hz", 3.75), (1000, "1 kHz", 15), (4000, "4 kHz", 35.16)]
)
def test_a_tone_is_drawn_in_its_band_beside_its_label(open_page, tmp_path, hertz, label, mel):
    page = open_page(write_wav(tmp_path / "tone.wav", ["-f", "lavfi", "-i", f"sine={hertz}:duration=10"]))
    band = np.median(listen(page, 100)[-80:], axis=0).argmax()
    assert band == round(mel / 45.25 * 129) - 1
    canvas, text = element(page, "canvas").rect, page.find_element("xpath", f"//span[.='{label}']").rect
    assert text["y"] + text["height"] / 2 == pytest.approx(
        canvas["y"] + canvas["height"] * (1 - (band + 0.5) / 128), abs=2
    )


def test_stop_releases_the_microphone_and_start_works_again(open_page):
    page = open_page()
    call(page, "watchMicrophones")
    listen(page, 20)
    click_for_status(page, "Stopped")
    assert call(page, "microphoneStates") == ["ended"]
    listen(page, call(page, "framesSinceSound") + 50)
    assert call(page, "microphoneStates") == ["ended", "live"]


def test_the_page_says_that_the_microphone_is_refused(open_page):
    click_for_status(open_page(is_allowed=False), "Permission denied")


def test_the_page_says_that_the_package_is_missing(open_page, site):
    shutil.rmtree(site / "melstream")
    click_for_status(open_page(), "Cannot start")


def test_the_page_says_that_its_settings_cannot_be_streamed(open_page, site):
    script = site / "page.js"
    script.write_text(script.read_text().replace('"logmel"', '"whisper"'))
    click_for_status(open_page(), "dynamic_range")


def test_a_page_a_worker_and_the_worklet_give_the_same_bits(open_page):
    page = open_page()
    wanted = call(page, "transformSpeech", SETTINGS)
    assert call(page, "transformSpeechInWorker", SETTINGS) == wanted
    streamed = call(page, "streamSpeechInWorklet", SETTINGS)
    # The worklet's stream is never finished, so it lacks the frames whose windows reach the end.
    assert len(wanted) - 3 * 128 <= len(streamed) and streamed == wanted[: len(streamed)]
    assert page.get_log("browser") == []


def test_load_takes_every_kind_of_source_and_names_its_failures(open_page):
    wanted = {
        "a relative URL": "loaded",
        "bytes of another frame": "loaded",
        "a module of another frame": "loaded",
        "bytes in a worklet": "loaded",
        "nothing in a worklet": "MelstreamError argument: an audio worklet cannot fetch",
        "a URL in a worklet": "MelstreamError argument: an audio worklet cannot fetch",
        "a missing file": "MelstreamError io: cannot load missing.wasm: status 404",
        "a failed fetch": "MelstreamError io: cannot load blob:",
        "a page in its place": "MelstreamError io: cannot load index.html",
    }
    outcomes = call(open_page(), "loadOutcomes")
    assert {case: outcome[: len(wanted[case])] for case, outcome in outcomes.items()} == wanted
