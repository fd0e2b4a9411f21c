import numpy as np
import pytest

from opsuite.backends import load_built_in
from opsuite.cases.case import parse_case
from tests.opsuite.support import backend_of, judge, problem_of, reference_values
from tests.opsuite.unequal_padding import UNEQUAL_PADDING

SUM_OF_TWO = {"op": "conv1d", "x": [1, 1, 3], "w": [1, 1, 2], "padding": 1}


@pytest.mark.parametrize("backend", ["numpy", "torch"])
@pytest.mark.parametrize("case", UNEQUAL_PADDING, ids=lambda case: case["op"])
def test_the_backends_pass(backend, case):
    pytest.importorskip(backend)
    result = judge(load_built_in(backend), case)
    assert result.status == "pass", result.reason


@pytest.mark.parametrize(("end", "sums"), [(0, [1, 3, 5]), (1, [1, 3, 5, 3]), (2, [1, 3, 5, 3, 0])])
def test_the_end_is_padded_on_its_own(end, sums):
    (y,) = reference_values(problem_of(SUM_OF_TWO | {"padding_end": end}), [[[[1, 2, 3]]], [[[1, 1]]]])
    assert y.ravel().tolist() == sums


def test_equal_padding_is_the_case_that_it_always_was():
    assert parse_case(SUM_OF_TWO | {"padding_end": [1]}).canonical == SUM_OF_TWO


def convolve(x, w, stride, padding, dilation, groups, end=None):
    return np.correlate(np.pad(x.ravel(), (*padding, *(end or padding))), w.ravel())[None, None]


def hands_on_every_keyword(x, w, *, out, **params):
    return convolve(x, w, **params)


def names_the_keywords_of_its_day(x, w, *, stride, padding, dilation, groups):
    return convolve(x, w, stride, padding, dilation, groups)


def names_the_end(x, w, *, out, padding_end, **params):
    return convolve(x, w, **params, end=padding_end)


@pytest.mark.parametrize(
    ("kernel", "unequal"),
    [(hands_on_every_keyword, "unsupported"), (names_the_keywords_of_its_day, "unsupported"), (names_the_end, "pass")],
)
def test_only_a_kernel_that_names_padding_end_is_given_it(kernel, unequal):
    backend = backend_of("conv1d", kernel)
    assert [judge(backend, SUM_OF_TWO | {"padding_end": end}).status for end in (1, 0)] == ["pass", unequal]
