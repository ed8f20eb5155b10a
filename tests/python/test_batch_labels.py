"""The labels of a batch are all kept, exactly."""

import itertools
import math
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pytest

torch = pytest.importorskip("torch")
labels = pytest.importorskip("melstream.torch._labels")

pytestmark = pytest.mark.torch

HASH = 0xFEDCBA9876543211


def as_tuples(values):
    return labels.join_labels([(value,) for value in values], False, None)


def as_tuples_with_fill(values):
    return labels.join_labels([(value,) for value in values], False, -100)


def as_second_fields(values):
    return labels.join_labels([("text", value) for value in values], False, None)[1]


def as_dicts_in_tuples(values):
    return labels.join_labels([({"key": value},) for value in values], False, None)["key"]


def as_dicts(values):
    return labels.join_labels([({"key": value},) for value in values], True, None)["key"]


every_route = pytest.mark.parametrize(
    "join", [as_tuples, as_tuples_with_fill, as_second_fields, as_dicts_in_tuples, as_dicts]
)


def plain(value):
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


@every_route
def test_any_two_labels_come_back(join):
    numbers = [True, 3, -1, 2**24 + 1, 2**53 + 1, HASH, 2**70, 0.1, 0.5, math.inf, 1 + 0.1j, Decimal("0.1")]
    typed = [np.float32(0.1), np.int64(2**53 + 1), np.uint64(HASH), torch.tensor(0.1), torch.tensor(2**24 + 1)]
    for pair in itertools.product([*numbers, *typed, None, "text"], repeat=2):
        assert plain(join(pair)) == plain(pair), pair


@every_route
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([1, 2], "int64"),
        ([True, False], "bool"),
        ([0.1, math.nan], "float64"),
        ([1, 0.5], "float32"),
        ([1, 0.1], "float64"),
        ([2**24 + 1, 0.5], "float64"),
        ([1, HASH], "uint64"),
        ([np.float32(0.1), np.float32(math.nan)], "float32"),
        ([np.zeros((2, 3), "int16")] * 2, "int16"),
        ([torch.tensor([2**24 + 1]), torch.tensor([0.5])], "float64"),
    ],
)
def test_numbers_become_a_tensor_that_is_wide_enough(join, values, dtype):
    joined = join(values)
    assert joined.dtype == getattr(torch, dtype)
    np.testing.assert_equal(plain(joined), plain(values))


@every_route
@pytest.mark.parametrize("values", [[-1, HASH], [2**53 + 1, 0.5], [2**70, 1], [[HASH], [1, 2]], [[2**53 + 1, 0.5], []]])
def test_what_no_tensor_holds_stays_a_list(join, values):
    assert join(values) == values


@every_route
def test_padded_numbers_are_not_rounded(join):
    assert join([[2**24 + 1, 2], torch.tensor([0.5])]).tolist() == [[2**24 + 1, 2], [0.5, -100]]


def test_tuples_are_left_to_default_collate():
    values = [("a", [1, 2], {"id": 7}), ("b", [3, 4], {"id": 8})]
    texts, tokens, rest = labels.join_labels(values, False, None)
    assert texts == ("a", "b") and plain(tokens) == [[1, 3], [2, 4]] and rest["id"].tolist() == [7, 8]


def test_a_wider_type_leaves_default_collates_arrangement_alone():
    span = namedtuple("span", "start end")
    texts, lists, spans = labels.join_labels([("a", [1, 2], span(0, 1)), ("b", [0.1, 4], span(0.1, 2))], False, None)
    assert texts == ("a", "b") and plain(lists) == [[1, 0.1], [2, 4]] and spans.start.tolist() == [0, 0.1]


@pytest.mark.parametrize("values", [[{"id": 1}, np.int32(3)], [[], {}], [["a"], "b"], [("a",), {"b": 1}]])
def test_labels_of_different_kinds_stay_a_list(values):
    assert as_tuples(values) == values


@pytest.mark.parametrize("fill", [None, 0])
@pytest.mark.parametrize("place", range(3))
def test_a_missing_label_is_none(place, fill):
    def joined(fields, missing=(), of_dicts=False):
        return labels.join_labels([missing if index == place else fields for index in range(3)], of_dicts, fill)

    def column(value):
        return [None if index == place else value for index in range(3)]

    assert joined((5,)) == column(5)
    assert plain(joined(("a", 5))) == [column("a"), column(5)]
    assert plain(joined(("a", 5), ("a",))) == [["a"] * 3, column(5)]
    assert joined(({"id": 5},), of_dicts=True) == {"id": column(5)}
    assert joined(({"id": 5, "text": "a"},), ({"text": "a"},)) == {"id": column(5), "text": ["a"] * 3}
    assert joined(()) is None and labels.join_labels([], False, fill) is None


def test_a_hash_comes_through_a_worker():
    (batch,) = torch.utils.data.DataLoader([HASH, 1], 2, collate_fn=as_tuples, num_workers=1)
    assert batch.tolist() == [HASH, 1]
