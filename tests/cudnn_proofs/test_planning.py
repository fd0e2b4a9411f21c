"""cuDNN plans the cases of every suite for the described GPUs, or the backend refuses it for the expected reason."""

import pytest

from opsuite.backends.cudnn_calls import PLANNERS
from opsuite.cases.suites import suite_names
from tests.cudnn_proofs.cases import AWKWARD, FORMS, core_cases, distinct_calls, must_plan, problem_of
from tests.cudnn_proofs.described_gpu import MODELS, architecture
from tests.cudnn_proofs.outcomes import outcomes
from tests.cudnn_proofs.refusals import expected_refusal, possible_refusal, refusal_before_ampere
from tests.sweeps import thinned


def surprises(cases, found, model="h100"):
    wrong = []
    for problem, outcome in zip(map(problem_of, cases), found, strict=True):
        reason = expected_refusal(problem)
        allowed = [reason, refusal_before_ampere(problem) if architecture(model) < 80 else None]
        allowed.append(possible_refusal(problem, architecture(model)))
        refused_as_expected = str(outcome).startswith("unsup") and any(each and each in outcome for each in allowed)
        if not (reason is None if outcome is None else refused_as_expected):
            wrong.append(f"{problem.case.label}: expected {reason or 'a plan'}; got {outcome or 'a plan'}")
    return wrong


@pytest.mark.parametrize("suite", suite_names())
def test_each_case_is_planned_or_refused_as_expected(isolated, suite):
    cases = thinned(distinct_calls(suite), 250 if suite in ("smoke", "edge") else 60)
    found = isolated(outcomes, cases)
    assert surprises(cases, found) == []
    assert None in found


def test_awkward_shapes_are_planned_or_refused_as_expected(isolated):
    assert surprises(AWKWARD, isolated(outcomes, AWKWARD)) == []


@pytest.mark.parametrize("model", MODELS)
def test_every_plan_is_built_on_each_gpu_and_each_cudnn(with_each_cudnn, model):
    others = [case for suite in suite_names() if suite != "smoke" for case in distinct_calls(suite)] + AWKWARD
    cases = thinned(core_cases(), 30, seed=model) + thinned(others, 10, seed=model)
    found = with_each_cudnn(outcomes, cases, all_plans=True, model=model)
    assert surprises(cases, found, model) == []
    assert found.count(None) > len(cases) / 3


def test_every_op_has_cases_that_the_h100_must_plan(with_each_cudnn):
    cases = core_cases()
    assert must_plan(FORMS) == FORMS
    assert {case["op"] for case in cases} == set(PLANNERS)
    assert [pair for pair in zip(cases, with_each_cudnn(outcomes, cases), strict=True) if pair[1]] == []


def test_the_generated_kernels_compile(isolated):
    cases = thinned(core_cases(), 8)
    assert [pair for pair in zip(cases, isolated(outcomes, cases, compiles=True), strict=True) if pair[1]] == []
