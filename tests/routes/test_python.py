"""Every route through the Python package gives a request the same bytes and the same outcome."""

import io
import os
import threading
import warnings

import awkward
import melstream
import numpy as np
import pytest
from answers import digest, of_batch, unnamed
from melstream import Extractor, Segment, _native
from melstream._decoder import Decoder
from melstream._request import Request
from melstream._run import NewArray, run_alone


@pytest.mark.parametrize(
    ("seed", "how"),
    [(0, {}), (1, {"threads": 3}), (2, {"max_frames": 2000}), (3, {"out": np.empty((20, 80, 999), "f")})],
)
def test_batch_mates_and_their_order_change_nothing(case, seed, how):
    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(awkward.PARTS))[: None if seed < 2 else 6]
    segments = case.segments()
    batch = case.extractor.batch([*(segments[index] for index in chosen), awkward.SPEECH], on_error="skip", **how)
    assert of_batch(batch)[:-1] == [case.expected[index] for index in chosen]


@pytest.mark.parametrize("form", [bytes, io.BytesIO])
def test_the_form_of_the_file_changes_nothing(case, form):
    batch = case.extractor.batch(case.segments(form(case.path.read_bytes())), on_error="skip")
    assert of_batch(batch) == case.expected


@pytest.mark.parametrize("name", [name for name in awkward.ENCODED if name.startswith("plain")])
def test_a_pipe_gives_the_same_features(recording, name, tmp_path):
    pipe, path, extractor = tmp_path / "pipe", recording(name), Extractor("whisper")
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True).start()
    piped, stored = (extractor.batch([Segment(file, *part) for part in awkward.PARTS]) for file in (pipe, path))
    assert of_batch(piped) == of_batch(stored)


@pytest.mark.filterwarnings("ignore::melstream.AudioWarning")
def test_the_arguments_of_from_file_are_those_of_a_segment(case):
    options = dict(case.options)
    arguments = {name: options.pop(name) for name in ("track", "speed") if name in options}
    file = Segment(case.path, **options) if options else case.path
    for part, expected in list(zip(awkward.PARTS, case.expected, strict=True))[1::3]:
        if not expected.error:
            assert digest(case.extractor.from_file(file, *part, **arguments)) == expected.features


def test_load_gives_the_samples_that_are_framed(case):
    extractor = Extractor(on_damage=case.on_damage)
    for segment, expected in list(zip(case.segments(), case.expected, strict=True))[:-1]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                waveform, rate = melstream.load(segment, extractor.sample_rate, on_damage=case.on_damage)
            except ValueError as error:
                assert unnamed(str(error)) == expected.error
                continue
        if len(waveform):
            assert [unnamed(str(warning.message)) for warning in caught] == list(filter(None, expected[2:]))
            assert digest(extractor(waveform, rate)) == digest(extractor.batch([segment]).features[0])


def waveform_and_words(read):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            # load says in one warning what shows at the first block and at the last.
            return digest(read()), sorted(note for warning in caught for note in str(warning.message).split("; "))
        except ValueError as error:
            return str(error)


def test_the_blocks_of_iter_samples_are_what_load_gives(case):
    for segment in case.segments()[::2]:
        arguments = {"path_or_bytes": segment, "sample_rate": 16000, "on_damage": case.on_damage}
        blocks = melstream.iter_samples(**arguments)
        joined = waveform_and_words(lambda blocks=blocks: np.concatenate([np.empty(0, "f"), *blocks]))
        assert joined == waveform_and_words(lambda arguments=arguments: melstream.load(**arguments)[0])


@pytest.mark.parametrize("name", awkward.ENCODED)
def test_chunks_are_slices_of_one_decoding(recording, name):
    """Where a part's samples do not depend on its start, they are also what from_file gives."""
    path, extractor = recording(name), Extractor()
    waveform, rate = melstream.load(path)
    for offset, features in extractor.chunks(path, 4, 3):
        assert digest(features) == digest(extractor(waveform[int(offset * rate) :][: 4 * rate], rate))
        if path.suffix not in (".m4a", ".ts", ".ac3", ".webm"):
            assert digest(features) == digest(extractor.from_file(path, offset, 4))


def test_the_cases_are_as_awkward_as_they_claim(case):
    name, answers = case.path.name, case.expected
    if name in awkward.DAMAGED:
        assert any(answer.damage if case.on_damage == "keep" else answer.error for answer in answers)
        return
    assert not any(answer.error or answer.damage for answer in answers)
    assert all(bool(answer.doubt) == (name == "placeholder.wav") for answer in answers[:10])
    assert "the audio lacks the last 4." in answers[11].doubt and "after the end" in answers[12].doubt


class Pipe:
    def __init__(self, path):
        self.read = io.BytesIO(path.read_bytes()).read


@pytest.mark.parametrize("name", awkward.DAMAGED)
def test_batch_mates_change_nothing_of_a_damaged_pipe(recording, name):
    path, extractor = recording(name), Extractor("whisper", on_damage="keep")
    alone = [of_batch(extractor.batch([Segment(Pipe(path), *part)]))[0] for part in awkward.PARTS]
    pipe = Pipe(path)
    together = of_batch(extractor.batch([Segment(pipe, *part) for part in awkward.PARTS]))
    assert [answer[1:] for answer in together] == [answer[1:] for answer in alone]
    # A pipe cannot be opened again, which is what keeps the last bits of an MP3 the same behind a hole.
    assert together == alone or name == "hole.mp3"


@pytest.mark.parametrize("form", [str, Pipe])
def test_batch_mates_change_nothing_of_opus_that_never_quite_settles(recording, form):
    path, extractor = recording("hum.opus"), Extractor("whisper")
    alone = [of_batch(extractor.batch([Segment(form(path), *part)]))[0] for part in awkward.PARTS[:-1]]
    file = form(path)
    together = of_batch(extractor.batch([Segment(file, *part) for part in awkward.PARTS[:-1]]))
    assert together == alone


@pytest.mark.parametrize("part", [(0, None), (9.5, 1)])
def test_one_request_for_a_piped_webm_takes_no_temporary_file(recording, part, tmp_path):
    path, extractor = recording("plain.webm"), Extractor("whisper", temp_dir=tmp_path / "nowhere")
    piped, stored = (extractor.batch([Segment(file, *part)]) for file in (Pipe(path), path))
    assert of_batch(piped) == of_batch(stored) and piped.lengths[0] > 0


def test_a_random_crop_of_a_piped_webm_is_that_of_the_file(recording):
    """It takes two passes, since no header gives the length."""
    path, crops = recording("plain.webm"), []
    for file in Pipe(path), path:
        request = Request(file, flags=_native.REQUEST_SIGNAL, crop=1, crop_position=0.9)
        array = NewArray(lambda channels, length: np.empty((channels, length), np.float32))
        outcome = run_alone(None, Decoder.of("error", True, None, None), request, array, None)
        crops.append(array.take(outcome.channels, outcome.samples))
    assert crops[0].shape[1] == 48000 and np.array_equal(*crops)


def test_a_pipe_has_one_track_to_give(recording):
    pipe = Pipe(recording("tracks.mka"))
    batch = Extractor().batch([Segment(pipe, 1, 1, track=track) for track in (0, 1, 0)], on_error="skip")
    assert batch.lengths.tolist() == [101, 0, 101] and "can be read only once" in batch.status[1].error
