"""What is said of the pattern of an output's wrong elements."""

import json

import numpy as np
import pytest

from opsuite.judging.pattern import WrongElements

S = np.s_


def gathered(shape, where, spoil, step=None):
    expected = np.random.default_rng(0).uniform(1, 2, shape)
    actual, bound = expected.copy(), expected / 80
    actual[where] = spoil(expected[where])
    shares = np.nan_to_num(np.abs(actual - expected) / bound, nan=np.inf, posinf=np.inf)
    elements = WrongElements(shape)
    for start in range(0, shape[0], step or shape[0]):
        block = S[start : start + (step or shape[0])]
        if (shares[block] > 1).any():
            origin = [start] + [0] * (len(shape) - 1)
            elements.add(shares[block], actual[block], expected[block], bound[block], origin)
    return elements, shares[np.isfinite(shares)].max(initial=0)


def halved(values):
    return values / 2


def flat(shape, chosen):
    return chosen(np.arange(np.prod(shape))).reshape(shape)


@pytest.mark.parametrize("step", [None, 3])
@pytest.mark.parametrize(
    ("shape", "where", "words"),
    [
        ((100, 64), S[31::32], "3 whole rows, where row % 32 = 31"),
        ((100, 64), S[96:], "4 whole rows, where row ≥ 96 (the last 4)"),
        ((100, 64), S[17], "1 whole row, where row = 17"),
        ((100, 64), S[[5, 17]], "2 whole rows, where row is one of 5, 17"),
        ((100, 70), S[:, 64:], "6 whole columns, where column ≥ 64 (the last 6)"),
        ((9, 256), S[:, np.arange(256) % 64 >= 48], "64 whole columns, where column % 64 ≥ 48"),
        ((100, 70), S[32:64, :8], "256 elements, where 32 ≤ row ≤ 63 and column < 8"),
        ((1000,), S[999:], "1 element, where index = 999 (the last)"),
        ((4, 8, 20, 16), S[:, 3], "one whole head or channel, where index[1] = 3"),
        ((4, 64, 16), S[:, 31::32], "8 whole rows, where index[1] % 32 = 31"),
        (
            (4, 50, 16),
            flat((4, 50), lambda row: row % 32 == 31),
            "6 whole rows, where row % 32 = 31, with the leading axes flattened",
        ),
        ((10, 110), flat((10, 110), lambda at: at >= 896), "the last 204 elements, counted along the rows"),
        ((100, 100), flat((100, 100), lambda at: at * at % 97 == 1), "2.07% of the elements, scattered"),
        ((10, 10), S[:], "every element"),
    ],
)
def test_where_they_lie_in_whatever_blocks_they_come(shape, where, words, step):
    elements, share = gathered(shape, where, halved, step)
    assert elements.describe(share, 0).split("; ")[0] == words


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (halved, "actual is 0.5 × expected; 40 times the bound"),
        (np.negative, "actual is -1 × expected; 160 times the bound"),
        (np.zeros_like, "actual is 0; 80 times the bound"),
        (lambda values: values * np.nan, "actual is NaN"),
        (lambda values: values * np.inf, "actual is infinite"),
        (lambda values: values - 0.25, "actual is expected − 0.25; 20 times the bound"),
        (lambda values: np.round(values * 4) + 3, "484 times the bound"),
    ],
)
def test_what_they_hold(spoil, words):
    elements, share = gathered((100, 64), S[31::32], spoil)
    assert elements.describe(share, 0).partition("; ")[2].endswith(words)
    assert ("actual" in elements.describe(share, 0)) == ("actual" in words)


def test_the_map_is_small_and_loses_no_single_element():
    elements, _ = gathered((2000, 3000), S[1999, 0:1], halved)
    rows = elements.error_map()
    assert (rows[-1], set("".join(rows[:-1]))) == ("2" + "." * 47, {"."})
    assert len(json.dumps(rows)) < 3000
