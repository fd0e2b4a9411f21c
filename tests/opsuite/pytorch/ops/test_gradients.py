"""Backward passes, checked by `assert_correct` and tracked by `torch_op`."""

import textwrap

import pytest

import opwatch
from opwatch import ReferenceFailed, assert_correct

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def scaled(x, weight):
    return x * weight


def with_backward(backward):
    class Scaled(torch.autograd.Function):
        @staticmethod
        def forward(context, x, weight):
            context.save_for_backward(x, weight)
            return x * weight

        @staticmethod
        def backward(context, dy):
            return backward(dy, *context.saved_tensors)

    return Scaled.apply


def right(dy, x, weight):
    return dy * weight, (dy * x).sum(0)


def inputs(requires_grad=True):
    return torch.randn(8, 16, requires_grad=requires_grad), torch.randn(16, requires_grad=requires_grad)


def test_a_right_backward_passes_and_leaves_no_gradient_behind():
    x, weight = inputs()
    assert_correct(with_backward(right), scaled, x, weight)
    assert (x.grad, weight.grad) == (None, None)


def overwrites_x(dy, x, weight):
    gradients = right(dy, x, weight)
    x.data.zero_()
    return gradients


def leaves_a_row_unwritten(dy, x, weight):
    dx = torch.empty_like(x)
    dx[1:] = (dy * weight)[1:]
    return dx, (dy * x).sum(0)


@pytest.mark.parametrize(
    ("backward", "message"),
    [
        (lambda dy, x, weight: (dy * 0, (dy * x).sum(0)), "wrong_value: in the backward pass, .* elements of dx"),
        (lambda dy, x, weight: (dy * weight, (dy * x).mean(0)), "elements of dweight"),
        (lambda dy, x, weight: (dy * weight, None), "elements of dweight"),
        (lambda dy, x, weight: right(torch.ones_like(dy), x, weight), "elements of dx"),
        (overwrites_x, "input_modified"),
        (leaves_a_row_unwritten, "unwritten_output"),
    ],
    ids=["zeros", "a mean", "none", "ignores dy", "overwrites x", "unwritten"],
)
def test_a_wrong_backward_fails_unless_it_is_left_out(backward, message):
    with pytest.raises(AssertionError, match=message):
        assert_correct(with_backward(backward), scaled, *inputs())
    assert_correct(with_backward(backward), scaled, *inputs(), backward=False)
    assert_correct(with_backward(backward), scaled, *inputs(requires_grad=False))
    with pytest.raises(AssertionError, match=message):
        assert_correct(with_backward(backward), scaled, *inputs(requires_grad=False), backward=True)


def test_a_backward_may_write_over_the_incoming_gradient():
    def in_place(dy, x, weight):
        dweight = (dy * x).sum(0)
        return dy.mul_(weight), dweight

    assert_correct(with_backward(in_place), scaled, *inputs())


def test_a_backward_may_write_over_an_input_that_mutates_names():
    assert_correct(with_backward(overwrites_x), scaled, *inputs(), mutates="x")


class ForwardOnly(torch.autograd.Function):
    forward = staticmethod(lambda context, x, weight: x * weight)


@pytest.mark.parametrize("kernel", [lambda x, weight: (x * weight).detach(), ForwardOnly.apply])
def test_a_kernel_without_a_backward_passes_unless_one_is_demanded(kernel):
    assert_correct(kernel, scaled, *inputs())
    with pytest.raises(AssertionError, match="there is no backward pass"):
        assert_correct(kernel, scaled, *inputs(), backward=True)


def test_only_outputs_that_are_differentiable_on_both_sides_count():
    def reference(x, weight):
        return x * weight, x.logsumexp(-1), x.argmax(-1)

    assert_correct(lambda x, w: (x * w, x.detach().logsumexp(-1), x.argmax(-1)), reference, *inputs())
    with pytest.raises(ReferenceFailed, match="no output of the reference has a gradient"):
        assert_correct(torch.argmax, torch.argmax, torch.randn(5), backward=True)


def test_gradients_pass_through_an_input_that_is_changed_in_place():
    def add_and_scale(x, residual):
        return residual.add_(x) * 2

    assert_correct(add_and_scale, add_and_scale, *torch.randn(2, 9), mutates="residual", backward=True)


def test_a_keyword_that_the_reference_declares_goes_to_it():
    def reference(x, *, backward=False):
        return x.flip(0) if backward else x + 0

    assert_correct(lambda x, backward: x.flip(0), reference, torch.randn(5), backward=True)


def test_a_tolerance_is_given_for_each_output():
    def reference(x, weight):
        return x * weight, x + weight

    def off(first, second):
        return lambda x, weight: (x * weight * first, (x + weight) * second)

    plain = inputs(requires_grad=False)
    for options in ({"rtol": {0: 0.2}}, {"rtol": {"output 0": 0.2}}, {"rtol": [0.2, None]}, {"widen": {0: 1e6}}):
        assert_correct(off(1.1, 1), reference, *plain, **options)
        with pytest.raises(AssertionError, match=r"for output 0.*elements of output 1"):
            assert_correct(off(1.1, 1.15), reference, *plain, **options)
    sloppy = with_backward(lambda dy, x, weight: (dy * weight, (dy * x).sum(0) * 1.1))
    assert_correct(sloppy, scaled, *inputs(), rtol={"dweight": 0.2})
    with pytest.raises(AssertionError, match="dweight"):
        assert_correct(sloppy, scaled, *inputs(), rtol={0: 0.2, "dx": 0.2})
    with pytest.raises(ValueError, match="given for 'lse', but the outputs are output 0, output 1"):
        assert_correct(reference, reference, *plain, widen={"lse": 2})
    with pytest.raises(ValueError, match="only one of these"):
        assert_correct(reference, reference, *plain, widen=2, rtol={0: 0.1})


PLUGIN = """
    import opwatch, torch

    class Square(torch.autograd.Function):
        @staticmethod
        def forward(context, x, slope):
            context.save_for_backward(x)
            context.slope = slope
            return x * x

        @staticmethod
        def backward(context, dy):
            return dy.mul_(context.saved_tensors[0] * context.slope), None

    def inputs(dtype, n: int, leaf: bool = False):
        return torch.randn(n, dtype=dtype, requires_grad=leaf)

    mine = opwatch.Backend("mine", arrays="torch")
    op = opwatch.torch_op("square", lambda x: x * x, inputs, backward=True)
    mine.kernel(op, variant="right")(lambda x: Square.apply(x, 2))
    mine.kernel(op, variant="wrong")(lambda x: Square.apply(x, 1))
    mine.kernel(opwatch.torch_op("one_op", lambda x: x * x, inputs), variant="wrong")(lambda x: Square.apply(x, 1))
"""


def test_an_op_has_a_backward_that_is_checked_and_timed(tmp_path):
    (tmp_path / "mine.py").write_text(textwrap.dedent(PLUGIN))
    cases = [{"op": "square", "n": 99}, {"op": "square.backward", "n": 99}]
    cases += [{"op": "one_op", "n": 99}, {"op": "one_op", "n": 99, "leaf": True}]
    results = opwatch.run_suite(cases, "mine", plugins=[tmp_path / "mine.py"], all_plans=True)
    variants = [(result.status, bool(result.median_s)) for result in results if result.variant]
    assert variants == [("pass", True)] * 3 + [("fail", False), ("pass", True), ("fail", False)]
    assert "elements of dx are wrong" in results[-1].reason
