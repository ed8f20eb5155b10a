"""Loader: which items come in which batch, on which rank, and going on from a state."""

import json
import shutil
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from loading import dataset_of, digests, make_corpus, make_recipe
from melstream import Extractor, Loader
from melstream._loader.order import Order
from melstream.augment import Gain, Masks, Noise, Speed
from sounds import ROOT, SPEECH

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return make_corpus(tmp_path_factory.mktemp("corpus"), 23)


def ids_of(batches):
    return [name for batch in batches for name in batch.ids]


def batches_of(epoch):
    """For each step, each rank's slice of the epoch's items."""
    return [[slice(epoch.bounds[batch], epoch.bounds[batch + 1]) for batch in step] for step in epoch.batches]


# ---- The order ----


def test_each_pass_is_the_next_epoch(data):
    loader = Loader(data, Extractor(), batch_size=5)
    first, second = ids_of(loader), ids_of(loader)
    assert first != second and sorted(first) == sorted(second) == sorted(data.ids)
    assert len(loader) == 5 and loader.epoch == 2 and "23 items" in repr(loader)
    next(iter(loader))
    after_a_dropped_pass = ids_of(loader)
    loader.set_epoch(3)
    assert ids_of(loader) == after_a_dropped_pass
    loader.set_epoch(1)
    assert ids_of(loader) == second


def test_without_shuffling(data):
    assert ids_of(Loader(data, Extractor(), batch_size=5, shuffle=False)) == data.ids
    longest_first = [data.ids[index] for index in np.argsort(-data.durations)]
    assert ids_of(Loader(data, Extractor(), batch_seconds=3, shuffle=False)) == longest_first


@pytest.mark.parametrize("factors", [(1,), (0.9, 1, 1.1)])
@pytest.mark.parametrize("kind", ["even", "skewed", "long"])
def test_a_few_thousand_utterances_have_little_padding(kind, factors):
    rng = np.random.default_rng(0)
    durations = {
        "even": rng.uniform(1, 20, 3000),
        "skewed": rng.lognormal(1.6, 0.6, 3000).clip(0.5, 35),
        "long": 17 - rng.exponential(4, 3000).clip(0, 15.5),
    }[kind]
    order = Order([durations], None, factors, None, 200, True, 0)
    epoch = order.epoch(0, 1)
    seconds = durations[epoch.items] / np.take(factors, epoch.speeds)
    padded = [seconds[rows].max() * len(seconds[rows]) for (rows,) in batches_of(epoch)]
    assert max(padded) <= 200 and np.mean(padded) > 160 and seconds.sum() > 0.95 * sum(padded)


@pytest.mark.parametrize("seed", range(150))
def test_any_order_keeps_its_promises(seed):
    rng = np.random.default_rng(seed)
    parts = [rng.lognormal(1, rng.uniform(0, 1), rng.integers(1, 120)) for _ in range(rng.integers(1, 4))]
    weights = rng.random(len(parts)).tolist() if seed % 3 == 0 else None
    factors, ranks = rng.uniform(0.5, 2, rng.integers(1, 4)), int(rng.integers(1, 9))
    size, budget = (int(rng.integers(1, 20)), None) if seed % 2 else (None, rng.uniform(3, 60))
    order, durations = Order(parts, weights, factors, size, budget, seed % 5 > 0, seed), np.concatenate(parts)
    for number in range(3):
        epoch = order.epoch(number, ranks)
        seconds = (durations[epoch.items] + 0.06) / factors[epoch.speeds]
        assert epoch.batches.shape == (order.steps(ranks), ranks)
        batches = [rows for step in batches_of(epoch) for rows in step]
        seen = Counter(place for rows in batches for place in range(rows.start, rows.stop))
        assert sorted(seen) == list(range(len(durations))) and seen.total() - len(durations) < ranks
        if weights is None:
            assert sorted(epoch.items) == list(range(len(durations)))
        else:
            shares = np.bincount(order.starts.searchsorted(epoch.items, "right") - 1, minlength=len(parts))
            np.testing.assert_allclose(shares, np.divide(weights, sum(weights)) * len(durations), atol=1)
        for rows in batches:
            count, longest = len(seconds[rows]), seconds[rows].max()
            assert any(count <= most and longest <= limit for most, limit in order.shapes.items())
            assert count <= size if size else count == 1 or count * longest <= budget


def test_weights_are_shares_and_every_item_has_its_turn(data):
    loader = Loader([data[:20], data[20:]], Extractor(), weights=(1, 3), batch_seconds=4)
    epochs = [Counter(ids_of(loader)) for _ in range(8)]
    assert all(sum(seen[name] for name in data.ids[20:]) == 17 and seen.total() == 23 for seen in epochs)
    assert set(sum(epochs, Counter())) == set(data.ids)


@pytest.mark.parametrize("batching", [{"batch_size": 4}, {"batch_seconds": 2.5}])
def test_ranks_take_equal_steps_and_together_see_every_item(data, batching):
    loaders = [Loader(data, Extractor(), rank=rank, world_size=3, **batching) for rank in range(3)]
    passes = [list(loader) for loader in loaders]
    assert {len(batches) for batches in passes} == {len(loaders[0])}
    assert sorted(name for batches in passes for name in ids_of(batches)) == sorted(data.ids)
    assert loaders[0].state_dict() == loaders[2].state_dict()
    with pytest.raises(ValueError, match="needs a rank"):
        len(Loader(data, Extractor(), world_size=3, **batching))


# ---- States ----


def test_a_state_goes_on_at_the_next_batch_from_anywhere(data, tmp_path):
    recipe, decoded = make_recipe(tmp_path), []

    def count(samples, rng):
        decoded.append(1)
        return samples

    def make(threads):
        return Loader(data, Extractor(), batch_seconds=6, augment=[*recipe, count], threads=threads)

    loader, batches = make(2), []
    states = [loader.state_dict()]
    for batch in (batch for _ in range(3) for batch in loader):
        batches += digests([batch])
        states.append(json.loads(json.dumps(loader.state_dict())))
    for done, state in enumerate(states[: len(loader) + 2]):
        resumed = make(done % 3)
        resumed.load_state_dict(state)
        assert resumed.state_dict() == state and resumed.epoch == done // len(loader)
        if done % 2:
            resumed.set_epoch(resumed.epoch)
        decoded.clear()
        rest = digests(resumed)
        assert rest == batches[done : (done // len(loader) + 1) * len(loader)]
        assert len(decoded) == sum(len(batch["ids"]) for batch in rest)
        assert digests(islice(resumed, 1)) == [batches[done + len(rest)]]


def test_the_epoch_of_a_state_from_its_end_has_nothing_left(data):
    loader, resumed = (Loader(data, Extractor(), batch_size=9) for _ in range(2))
    list(loader)
    resumed.load_state_dict(loader.state_dict())
    resumed.set_epoch(0)
    assert ids_of(resumed) == [] and ids_of(resumed) == ids_of(loader)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("data", lambda data: {"data": data[1:]}),
        ("data", lambda data: {"data": data[::-1]}),
        ("extractor", lambda _: {"extractor": Extractor(n_mels=40)}),
        ("batch_size", lambda _: {"batch_size": 6}),
        ("crop", lambda _: {"crop": 0.2}),
        ("augment", lambda _: {"augment": [Gain((-3, 4))]}),
        ("shuffle", lambda _: {"shuffle": False}),
        ("seed", lambda _: {"seed": 1}),
        ("weights", lambda data: {"data": [data], "weights": [1]}),
        ("world_size", lambda _: {"rank": 0, "world_size": 2}),
    ],
)
def test_another_loaders_state_is_refused_by_name(data, name, change):
    arguments = {"data": data, "extractor": Extractor(), "batch_size": 5, "augment": [Gain((-3, 3))]}
    with pytest.raises(ValueError, match=f"(differs in|from a) {name}[, ]"):
        Loader(**arguments | change(data)).load_state_dict(Loader(**arguments).state_dict())


def test_a_damaged_or_later_state_is_refused(data):
    loader = Loader(data, Extractor(), batch_size=5)
    state = loader.state_dict()
    for damaged in ({}, state | {"step": -1}, state | {"step": 6}, state | {"epoch": "1"}, state | {"world_size": 0}):
        with pytest.raises(ValueError, match="damaged"):
            loader.load_state_dict(damaged)
    with pytest.raises(ValueError, match="later melstream"):
        loader.load_state_dict(state | {"version": 2})


def test_data_may_move(data, tmp_path):
    shutil.copytree(Path(data[0].file).parent, tmp_path / "moved")
    loader, moved = (Loader(each, Extractor(), batch_size=5) for each in (data, tmp_path / "moved" / "corpus.jsonl"))
    rest = iter(loader)
    next(rest)
    moved.load_state_dict(loader.state_dict())
    assert digests(moved) == digests(rest)


def test_the_first_format_goes_on_with_the_same_batches(tmp_path):
    kept = json.loads((ROOT / "tests" / "upgrades" / "0.3.0" / "loader.json").read_text())
    rows = [{"id": str(row), "path": str(SPEECH), "offset": row / 8, "duration": 1 + row / 16} for row in range(16)]
    steps = [Speed(0.9, 1.1), Noise(dataset_of(tmp_path / "noises.jsonl", rows[:2])), Masks(time=(2, 9))]
    loader = Loader(dataset_of(tmp_path / "rows.jsonl", rows), Extractor("whisper"), batch_seconds=6, augment=steps)
    loader.load_state_dict(kept["state"])
    rest = list(loader)
    assert [batch.ids for batch in rest] == kept["ids"]
    np.testing.assert_allclose([batch.features.mean() for batch in rest], kept["means"], atol=1e-4)
