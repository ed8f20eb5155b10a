"""A data set's saved index."""

import json
import os
import pickle
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from melstream import Dataset, Segment, _index
from sounds import LONG, ROOT


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"path": f"é/{n}.wav", "offset": n, "duration": 1 + n % 7, f"key{n % 20}": [n] * (n % 5)} for n in range(1500)
    ]
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Dataset(["rows.jsonl", Segment("b.raw", 0, 3, raw="alaw", input_rate=8000)])


def described(data):
    return [(item, item.fields) for item in data], data.durations.tolist()


def test_it_opens_as_it_was_saved_and_a_pickle_holds_only_its_path(data):
    data.save("all.index")
    opened = Dataset(Path("all.index"))
    assert described(opened) == described(data) == described(pickle.loads(pickle.dumps(data)))
    pickled = pickle.dumps(opened)
    assert len(pickled) < 500 and described(pickle.loads(pickled)) == described(data)


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot replace a file that is mapped")
def test_an_open_index_can_be_replaced(data):
    data.save("all.index")
    opened = Dataset("all.index")
    pickled = pickle.dumps(opened)
    opened.select([1500, 7, 7]).save("all.index")
    assert os.path.getsize("all.index") < 20_000 and len(described(opened)[0]) == 1501
    assert described(Dataset([data[:2], "all.index"])) == described(data.select([0, 1, 1500, 7, 7]))
    with pytest.raises(RuntimeError, match="has changed"):
        pickle.loads(pickled)
    with pytest.raises(ValueError, match="takes no flags"):
        Dataset("all.index", whole_files=True)


def test_an_empty_one(data):
    data.select([]).save("none")
    assert described(Dataset("none")) == ([], [])


def test_a_later_version_is_named(data):
    data.save("a.index")
    content = bytearray(Path("a.index").read_bytes())
    content[16] = 2
    Path("a.index").write_bytes(content)
    with pytest.raises(ValueError, match="later melstream"):
        Dataset("a.index")


@pytest.mark.parametrize("is_large", [False, True])
def test_any_damage_is_an_error_and_never_another_row(data, monkeypatch, is_large):
    """A large index is checked only as it is read."""
    monkeypatch.setattr(_index, "_CHECKED_AT_ONCE_BYTES", 0 if is_large else 1 << 30)
    data.save("a.index")
    whole, chance = Path("a.index").read_bytes(), random.Random(0)
    for trial in range(20_000 if LONG else 60):
        content, at = (
            bytearray(whole),
            chance.choice([chance.randrange(250), chance.randrange(len(whole)), len(whole) - 1]),
        )
        kind = chance.randrange(4)
        if kind == 0:
            content[at] ^= 1 << chance.randrange(8)
        else:
            content[at : [None, len(whole), at + 300, at][kind]] = chance.randbytes([0, 0, 300, 8][kind])
        Path(f"{trial}.index").write_bytes(content)
        with pytest.raises(ValueError, match=r"damaged|later melstream"):
            opened = Dataset(f"{trial}.index")
            assert is_large and np.array_equal(opened.durations, data.durations)
            for index in [*range(0, 1500, 50), 1500]:
                assert (opened[index], opened[index].fields) == (data[index], data[index].fields)
        opened = None
        if LONG:
            os.remove(f"{trial}.index")


def test_the_first_format_opens():
    data = Dataset(ROOT / "tests" / "upgrades" / "0.3.0" / "rows.index")
    assert data.ids == ["talk-500-1500", "named", "call"] and data.durations.tolist() == [1, 2, 1.5]
    assert [item.fields for item in data] == [{"text": "é"}, {"tokens": [1, 2]}, {}]
    assert Path(data[0].file).as_posix().endswith("/srv/talk.wav")
    assert (data[2].raw, data[2].input_rate, data[2].speed) == ("mulaw", 8000, 2)
