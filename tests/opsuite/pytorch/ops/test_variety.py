"""A `torch_op`'s inputs get other layouts and values, but none that break a precondition."""

import numpy as np
import pytest

import opwatch
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.cases.suites.paths import path_cases
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import Evaluation, Options

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")


def scaled(x, weight):
    return x.relu() * weight


def with_ones(rows: int, width: int):
    return torch.randn(rows, width), torch.ones(width)


def judged(kernel, reference=scaled, inputs=with_ones, options=None, **case):
    op, backend = opwatch.torch_op("mine", reference, inputs, **options or {}), opwatch.Backend("mine", "torch")
    backend.kernel(op)(kernel)
    problem = Problem(parse_case({"op": "mine", "rows": 5, "width": 12} | case, {"mine": op}), op)
    with np.errstate(all="ignore"):
        return next(Evaluation(problem, backend, open_device("torch", "cpu"), Options(timing=False)).results())


def takes_rows_for_dense(x, weight):
    return scaled(x.as_strided(x.shape, (x.shape[1], 1)), weight)


def swallows_nan(x, weight):
    return torch.where(x > 0, x, 0) * weight


@pytest.mark.parametrize(
    ("kernel", "case", "said", "precondition", "then"),
    [
        (lambda x, weight: x.relu(), {}, "in place of the ones or zeros in weight", {"weight": "fixed"}, "pass"),
        (takes_rows_for_dense, {"layout": "padded:x"}, "the padded layout for x", {"x": "contiguous"}, "pass"),
        (swallows_nan, {"values": "nan_rows"}, "nan_rows values in x", {"x": "finite"}, "unsupported"),
    ],
)
def test_a_failure_says_what_was_varied_and_a_word_rules_it_out(kernel, case, said, precondition, then):
    result = judged(kernel, **case)
    assert (result.status, said in result.reason) == ("fail", True)
    assert judged(kernel, options={"preconditions": precondition}, **case).status == then
    assert judged(scaled, **case).status == "pass"


def test_a_kernel_may_refuse_a_layout_unless_its_owner_listed_it():
    def careful(x, weight):
        assert x.is_contiguous()
        return scaled(x, weight)

    assert judged(careful, layout="padded").status == "unsupported"
    assert judged(careful, options={"layouts": ["padded"]}, layout="padded").status == "error"


def probabilities(rows: int, width: int):
    return torch.randn(rows, width).softmax(-1), torch.rand(width)


def normalised_by_its_own_peak(rows: int, width: int):
    x = torch.randn(rows, width)
    return x, x.abs().max()


@pytest.mark.parametrize("inputs", [probabilities, normalised_by_its_own_peak])
def test_computed_inputs_and_their_sources_keep_their_values(inputs):
    assert judged(scaled, inputs=inputs, values="negative").status == "unsupported"
    assert judged(scaled, inputs=inputs, values="negative", options={"preconditions": {"x": "none"}}).status == "pass"


@pytest.mark.parametrize(("values", "status"), [("shifted", "unsupported"), ("special", "pass"), ("tiny", "pass")])
def test_a_stable_kernel_is_not_held_to_a_reference_that_overflows(values, status):
    def naive(x, weight):
        return x.exp() / x.exp().sum(-1, keepdim=True) * weight

    assert judged(lambda x, weight: x.softmax(-1) * weight, naive, values=values).status == status


def test_infinities_stay_where_the_reference_makes_them_finite():
    def overflowing(x, weight):
        powers = x.double().exp()
        return (powers / (1 + powers)).float() * weight

    assert judged(overflowing, lambda x, weight: x.sigmoid() * weight, values="special").status == "fail"


def test_a_masked_logit_stays_where_the_reference_hands_it_on():
    def reference(x, weight):
        return x.log_softmax(-1)

    def multiplies_by_a_mask(x, weight):
        return reference(x, weight) + 0 * x.where(x == -torch.inf, 0)

    results = [judged(kernel, reference, values="special") for kernel in (reference, multiplies_by_a_mask)]
    assert [result.status for result in results] == ["pass", "fail"]


def test_a_misspelt_precondition_is_named():
    with pytest.raises(opwatch.InputError, match="preconditions"):
        opwatch.torch_op("mine", scaled, with_ones, preconditions={"x": "finit"})
    assert "'z', which is not a parameter" in judged(scaled, options={"preconditions": {"z": "fixed"}}).reason


def test_edge_varies_a_torch_op_by_default():
    cases = path_cases(opwatch.torch_op("mine", scaled, with_ones), is_gradient=False, is_pointwise=False)
    assert {case.get("layout") for case in cases} >= {"padded", "transposed", "expanded", "strided:weight"}
    assert {case.get("values") for case in cases} >= {"special", "tiny", "negative", "large"}
