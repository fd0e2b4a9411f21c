"""cuDNN plans every case of every suite for a described H100, or the backend refuses it for the expected reason."""

import pytest

from opsuite.backends.cudnn_calls import PLANNERS
from opsuite.suites import suite_names
from tests.cudnn_proofs.cases import AWKWARD, distinct_calls, problem_of
from tests.cudnn_proofs.outcomes import outcomes
from tests.cudnn_proofs.refusals import expected_refusal


def surprises(cases, found):
    wrong = []
    for problem, outcome in zip(map(problem_of, cases), found, strict=True):
        reason = expected_refusal(problem)
        as_expected = outcome is None if reason is None else str(outcome).startswith("unsup") and reason in outcome
        if not as_expected:
            wrong.append(f"{problem.case.label}: expected {reason or 'a plan'}; got {outcome or 'a plan'}")
    return wrong


@pytest.mark.parametrize("suite", suite_names())
def test_each_case_is_planned_or_refused_as_expected(isolated, suite):
    cases = distinct_calls(suite)
    found = isolated(outcomes, cases)
    assert surprises(cases, found) == []
    assert None in found


def test_awkward_shapes_are_planned_or_refused_as_expected(isolated):
    assert surprises(AWKWARD, isolated(outcomes, AWKWARD)) == []


def test_the_generated_kernel_of_every_op_compiles(isolated):
    cases = distinct_calls("smoke")
    found = isolated(outcomes, cases, compiles=True)
    assert surprises(cases, found) == []
    assert {case["op"] for case, outcome in zip(cases, found, strict=True) if outcome is None} == set(PLANNERS)
