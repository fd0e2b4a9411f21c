"""Inputs and parameters that a case may leave out, and kernels that were written before them."""

import pytest

from opsuite import InputError, Op, Param, Signature, Tensor
from opsuite.spec.schema import Schema
from tests.opsuite.ops.test_typed_tensors import judged, problem_for


def signature(x, shift, runs):
    return Signature((Tensor("x", x), *([Tensor("shift", shift)] if shift else [])), (Tensor("y", x),))


PARAMS = {"shift": Param("shape", optional=True, late=True), "runs": Param("lengths", optional=True)}
SHIFT = Op("mine", ("x",), PARAMS, signature, lambda x, shift, runs: x if shift is None else x + shift)


def shifted(x, *, shift):
    return x.copy() if shift is None else x + shift


@pytest.mark.parametrize("case", [{}, {"shift": [1]}, {"shift": [700], "runs": [3, 0]}])
def test_an_optional_input_comes_by_keyword(case):
    assert judged(SHIFT, shifted, case).status == "pass"


def test_a_late_parameter_goes_only_to_functions_that_name_it():
    def forwarding(x, workspace, **keywords):
        assert keywords.keys() == {"out", "runs"}
        return x.copy()

    assert judged(SHIFT, forwarding, workspace=lambda x, runs: 8).status == "pass"
    refused = judged(SHIFT, forwarding, {"shift": [1]}, workspace=lambda x, runs: 8)
    assert (refused.status, refused.reason) == ("unsupported", "the kernel forwarding takes no `shift`")


def test_shapes_and_lengths_keep_their_repeats_in_the_id():
    assert problem_for(SHIFT).case.canonical == {"op": "mine", "x": [700]}
    canonical = problem_for(SHIFT, shift=[1, 1], runs=4).case.canonical
    assert (canonical["shift"], canonical["runs"]) == ([1, 1], [4])
    assert Schema.from_json(SHIFT.to_json()).params == PARAMS


@pytest.mark.parametrize("keys", [{"shift": 3}, {"shift": []}, {"runs": []}, {"runs": [2, -1]}, {"runs": "3"}])
def test_a_bad_shape_or_length_is_refused_by_name(keys):
    with pytest.raises(InputError, match=next(iter(keys))):
        problem_for(SHIFT, **keys)
