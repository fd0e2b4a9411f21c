"""Rankings in which many scores are tied."""

import pytest
import torch

from opsuite.errors import ReferenceFailed
from opwatch import assert_correct


def shuffled_top(scores, k, largest=True):
    """A correct top-k that breaks ties in an order of its own."""
    order = torch.randperm(scores.shape[1], generator=torch.Generator().manual_seed(1))
    return order[scores[:, order].sort(descending=largest, stable=True).indices[:, :k]]


def saturated():
    return (torch.randn(64, 256) * 4).bfloat16()


TOP_8 = {
    "topk": lambda x: x.sigmoid().topk(8).indices,
    "a slice of a sort": lambda x: x.sigmoid().argsort(descending=True)[:, :8].contiguous(),
    "another axis": lambda x: x.sigmoid().T.topk(8, 0).indices.int().T.long(),
}


@pytest.mark.parametrize("name", TOP_8)
def test_any_order_of_many_ties_passes_but_no_lower_score_and_no_repeat(name):
    reference, x = TOP_8[name], saturated()
    assert_correct(lambda x: shuffled_top(x.sigmoid(), 8), reference, x)
    for last in (60, 0):
        with pytest.raises(AssertionError, match="wrong_value"):
            assert_correct(lambda x, last=last: shuffled_top(x.sigmoid(), 64)[:, [*range(7), last]], reference, x)


def test_a_row_of_nan_allows_any_indices_and_leaves_the_other_rows_checked():
    def reference(x):
        return x.topk(8).indices

    x = torch.randn(4, 32_000)
    x[1] = torch.nan
    assert_correct(lambda x: shuffled_top(x, 8), reference, x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: shuffled_top(x, 9)[:, 1:].contiguous(), reference, x)


def test_nan_comes_last_in_an_ascending_order():
    def reference(x):
        return x.topk(2, largest=False).indices

    x = torch.tensor([[torch.nan, 1, 1, 1, 2]])
    assert_correct(lambda x: torch.tensor([[3, 2]]), reference, x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: torch.tensor([[0, 1]]), reference, x)


def test_a_sort_with_too_many_right_answers_blames_nobody_unless_another_row_is_wrong():
    def reference(x):
        return x.argsort(descending=True)

    x = torch.stack([torch.zeros(4096), torch.randperm(4096).float()])
    assert_correct(reference, reference, x)
    with pytest.raises(ReferenceFailed, match="tied"):
        assert_correct(lambda x: shuffled_top(x, 4096), reference, x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: shuffled_top(-x, 4096), reference, x)


def test_what_follows_from_too_many_ties_passes_in_the_usual_orders_and_is_otherwise_undecided():
    def total(values, indices):
        return values.gather(1, indices).sum(1)

    def reference(x, values):
        return total(values, x.topk(8).indices)

    x, values = torch.randn(2, 4, 100)
    x[0] = 0.5
    assert_correct(
        lambda x, values: total(values, x.argsort(descending=True, stable=True)[:, :8]), reference, x, values
    )
    with pytest.raises(ReferenceFailed, match="tied"):
        assert_correct(lambda x, values: total(values, shuffled_top(x, 8)), reference, x, values)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x, values: total(values, shuffled_top(x, 7)), reference, x, values)


def test_a_mask_of_tied_picks_blames_nobody_for_one_that_no_run_made():
    def mask(x, indices):
        return torch.zeros_like(x).scatter(1, indices, 1.0)

    x = torch.randn(2, 32_000)
    x[0] = 0.5
    with pytest.raises(ReferenceFailed, match="tied"):
        assert_correct(lambda x: mask(x, shuffled_top(x, 8)), lambda x: mask(x, x.topk(8).indices), x)
    with pytest.raises(AssertionError, match="wrong_value"):
        assert_correct(lambda x: mask(x, shuffled_top(x, 7)), lambda x: mask(x, x.topk(8).indices), x)
