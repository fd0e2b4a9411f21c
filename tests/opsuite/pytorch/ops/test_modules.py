"""Modules as kernels and references, and objects among the arguments."""

import copy
import sys
import threading
from dataclasses import dataclass

import pytest

from opwatch import assert_correct

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
nn, functional = torch.nn, torch.nn.functional


@pytest.fixture
def x():
    torch.manual_seed(0)
    return torch.randn(8, 16)


class Norm(nn.Module):
    def __init__(self, compute=lambda x, weight: functional.rms_norm(x, (16,), weight, 1e-6)):
        super().__init__()
        self.weight, self.compute = nn.Parameter(torch.ones(16)), compute
        self.extension, self.lock = sys, threading.Lock()  # which cannot be copied

    def forward(self, x):
        return self.compute(x, self.weight)


def reference():
    return nn.RMSNorm(16, eps=1e-6)


def test_a_module_that_ignores_its_new_weights_fails_and_both_are_left_as_they_were(x):
    ours, theirs = Norm(), reference()
    weights = ours.weight, theirs.weight
    assert_correct(ours, theirs, x)
    assert (ours.weight is weights[0], theirs.weight is weights[1]) == (True, True)
    assert [(weight.eq(1).all().item(), weight.grad) for weight in weights] == [(True, None)] * 2
    with pytest.raises(AssertionError, match="with the constant weights varied through load_state_dict"):
        assert_correct(Norm(lambda x, weight: functional.rms_norm(x, (16,), None, 1e-6)), theirs, x)
    with pytest.raises(AssertionError, match="weights varied"):
        assert_correct(nn.RMSNorm(16, eps=1e-6, elementwise_affine=False), theirs, x)


def test_a_parameters_gradient_is_checked_and_named(x):
    def frozen(x, weight):
        return functional.rms_norm(x, (16,), weight.detach(), 1e-6) + 0 * weight

    with pytest.raises(AssertionError, match=r"in the backward pass, .* elements of dweight"):
        assert_correct(Norm(frozen), reference(), x)


def test_a_weight_is_guarded(x):
    def reads_past(x, weight):
        return functional.rms_norm(x, (16,), weight, 1e-6) + 0 * weight.as_strided(
            (1,), (1,), weight.storage_offset() + 16
        )

    with pytest.raises(AssertionError, match="out_of_bounds"):
        assert_correct(Norm(reads_past), reference(), x)
    with pytest.raises(AssertionError, match=r"input_modified: changed 16 element.s. of its input weight"):
        assert_correct(Norm(lambda x, w: (Norm().compute(x, w), w.data.zero_())[0]), reference(), x)


class Offset(nn.Module):
    """It keeps its weight less one, and knows how to load the usual form."""

    def __init__(self):
        super().__init__()
        self.offset = nn.Parameter(torch.zeros(16))

    def _load_from_state_dict(self, state, prefix, *rest):
        state[f"{prefix}offset"] = state.pop(f"{prefix}weight") - 1
        super()._load_from_state_dict(state, prefix, *rest)

    def forward(self, x):
        return functional.rms_norm(x, (16,), self.offset + 1, 1e-6)


class Renamed(nn.Module):
    def __init__(self, use=True):
        super().__init__()
        self.gamma, self.use = nn.Parameter(torch.ones(16)), use

    def forward(self, x):
        return functional.rms_norm(x, (16,), self.gamma if self.use else None, 1e-6)


@pytest.mark.parametrize(
    "build", [Offset, Renamed, lambda: nn.Sequential(Norm()), lambda: torch.compile(Norm(), backend="eager")]
)
def test_weights_reach_a_module_that_keeps_them_another_way(x, build):
    assert_correct(build(), reference(), x.requires_grad_())


def test_a_renamed_weight_is_varied_too(x):
    with pytest.raises(AssertionError, match="weights varied"):
        assert_correct(Renamed(use=False), reference(), x)


def test_a_function_that_closes_over_the_weights_gets_them_unchanged(x):
    norm = reference()
    weight = norm.weight.detach().clone()
    assert_correct(lambda x: functional.rms_norm(x, (16,), weight, 1e-6), norm, x)


def test_changed_buffers_are_outputs(x):
    norm = nn.BatchNorm1d(16)
    hasty, before = nn.BatchNorm1d(16, momentum=0.9), copy.deepcopy(norm.state_dict())
    assert_correct(copy.deepcopy(norm), norm, x)
    assert_correct(norm, norm, x)
    with pytest.raises(AssertionError, match="elements of running_mean are wrong"):
        assert_correct(hasty, norm, x)
    assert all(torch.equal(each.state_dict()[key], before[key]) for each in (norm, hasty) for key in before)


class Layer:
    def __init__(self):
        self.keys = None


@dataclass(slots=True)
class Cache:
    layers: list
    pages: torch.Tensor
    length: int = 0


def append(x, cache, kept=8):
    layer = cache.layers[0]
    layer.keys = x[:kept] + 0 if layer.keys is None else torch.cat([layer.keys, x])
    cache.pages[cache.length] = x[0]
    cache.length += 1
    return x.sum(0)


def test_what_a_call_leaves_in_an_object_is_judged_and_then_undone(x):
    cache = Cache([Layer()], torch.zeros(2, 16))
    pages = cache.pages
    assert_correct(append, append, x, cache)
    with pytest.raises(AssertionError, match=r"cache.layers\[0\].keys is 7×16, not 8×16"):
        assert_correct(lambda x, cache: append(x, cache, 7), append, x, cache)
    with pytest.raises(AssertionError, match=r"elements of cache.pages are wrong"):
        assert_correct(lambda x, cache: (append(x, cache), cache.pages.fill_(1))[0], append, x, cache)
    assert (cache.layers[0].keys, cache.length, cache.pages is pages, pages.any().item()) == (None, 0, True, False)


def test_a_sparse_input_gets_a_clear_error():
    with pytest.raises(TypeError, match="x is a sparse"):
        assert_correct(lambda x: x.to_dense(), lambda x: x.to_dense(), torch.eye(3).to_sparse())


def test_fp4_and_e8m0_are_inputs_and_outputs():
    packed = torch.randint(256, (4, 16), dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    scales = (2.0 ** torch.arange(-2, 2)).to(torch.float8_e8m0fnu)

    def reference(packed, scales, factor=2):
        assert (packed.dtype, scales.dtype) == (torch.float4_e2m1fn_x2, torch.float8_e8m0fnu)
        low = packed.view(torch.uint8) & 15
        return low.view(packed.dtype), (scales.float() * factor).to(scales.dtype), low * scales.float()[:, None]

    assert_correct(reference, reference, packed, scales)
    with pytest.raises(AssertionError, match="elements of output 1"):
        assert_correct(lambda *given: reference(*given, factor=4), reference, packed, scales)
    with pytest.raises(AssertionError, match="elements of output 0"):
        assert_correct(lambda *given: (given[0], *reference(*given)[1:]), reference, packed, scales)


def test_a_module_among_the_arguments_has_its_weights_varied(x):
    norm = nn.LayerNorm(16).requires_grad_(False)
    assert_correct(
        lambda x, norm: functional.layer_norm(x, (16,), norm.weight, norm.bias), lambda x, norm: norm(x), x, norm
    )
    with pytest.raises(AssertionError, match="weights varied"):
        assert_correct(lambda x, norm: functional.layer_norm(x, (16,), norm.weight), lambda x, norm: norm(x), x, norm)
    assert not norm.bias.any()


def test_what_a_call_puts_into_a_list_or_a_dict_is_judged(x):
    def remember(x, past, factor=1):
        past["keys"].append(x * factor)
        return x + 1

    past = {"keys": [torch.zeros(2)]}
    assert_correct(remember, remember, x, past)
    with pytest.raises(AssertionError, match=r"elements of past\['keys'\]\[1\] are wrong"):
        assert_correct(lambda x, past: remember(x, past, 2), remember, x, past)
    assert len(past["keys"]) == 1
