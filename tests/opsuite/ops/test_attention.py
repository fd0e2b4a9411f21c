"""What is particular to the attention ops. Their faulty and sound kernels are in kernels/attention_kernels.py."""

import itertools

import numpy as np
import pytest

from opsuite import InputError
from opsuite.judging.inputs import make_inputs
from opsuite.judging.reference import PIECE_ELEMENTS, cuts
from opsuite.ops.attention import Scoring
from tests.opsuite.kernels.attention_kernels import tiled
from tests.opsuite.kernels.mutants import right
from tests.opsuite.support import NUMPY, backend_of, judge, problem_of, reference_values, suite

DENSE = {"op": "attention", "q": [2, 4, 9, 8], "k": [2, 2, 20, 8]}
PACKED = {"op": "varlen_attention", "q": [14, 4, 8], "k": [14, 2, 8], "seqlens_q": [5, 0, 2]}
PAGED = {"op": "paged_attention", "q": [3, 1, 4, 8], "k_cache": [9, 4, 2, 8], "seqlens_k": [9, 0]}
SMOKE = [case for case in suite("smoke") if "attention" in case.op]


def inputs_of(case):
    problem = problem_of(case)
    return dict(zip((tensor.name for tensor in problem.inputs), make_inputs(problem, 0, 0), strict=True))


@pytest.mark.parametrize(
    "keys",
    [{"scale": 0.5}, {"softcap": 30}, {"window_size": 3}, {"align": "bottom_right"}, {"v_depth": 4}, {"bias": [20]}],
    ids=lambda keys: next(iter(keys)),
)
def test_a_kernel_that_knows_only_causal_runs_the_cases_that_it_can(keys):
    def plain(q, k, v, out, causal):
        out[...] = right("attention", out, q, k, v, causal=causal)

    backend = backend_of("attention", lambda q, k, v, **keywords: plain(q, k, v, **keywords))
    assert judge(backend, DENSE | {"causal": True}).status == "pass"
    assert judge(backend, DENSE | keys).reason.endswith(f"takes no `{next(iter(keys))}`")


def test_only_visible_pairs_count_as_work():
    sides, lengths = (-1, 0, 2, 9), (0, 1, 4, 7)
    for causal, left, right_side, align, queries, keys in itertools.product(
        (False, True), sides, sides, ("top_left", "bottom_right"), lengths, lengths
    ):
        ahead = np.arange(keys) - np.arange(queries)[:, None] - (keys - queries) * (align == "bottom_right")
        limit = 0 if causal else right_side
        visible = ((ahead >= -left) | (left < 0)) & ((ahead <= limit) | (limit < 0))
        assert Scoring(causal, (left, right_side), None, 0, align).pairs(queries, keys) == visible.sum()


def test_a_query_that_sees_no_key_gives_zeros_and_no_gradient():
    case = {"q": [1, 1, 5, 8], "k": [1, 1, 2, 8], "causal": True, "align": "bottom_right"}
    for op in ("attention", "attention.backward"):
        first, *_ = reference_values(problem_of(case | {"op": op}), inputs_of(case | {"op": op}).values())
        assert (np.count_nonzero(first[0, 0, :3]), np.count_nonzero(first[0, 0, 4])) == (0, 8)


@pytest.mark.parametrize("case", SMOKE, ids=lambda case: case.label)
def test_a_reference_in_pieces_and_tiles_is_the_same(monkeypatch, case):
    whole = judge(tiled, case)
    monkeypatch.setattr("opsuite.judging.reference.PIECE_ELEMENTS", 1)
    monkeypatch.setattr("opsuite.ops.attention.TILE_SCORES", 700)
    assert len(list(cuts(problem_of(case).signature))) == 2
    in_pieces = judge(tiled, case)
    assert (whole.status, in_pieces.error_share) == ("pass", pytest.approx(whole.error_share))


@pytest.mark.parametrize(
    "case",
    [
        {"op": "attention", "q": [1, 32, 32768, 128], "k": [1, 8, 32768, 128], "causal": True},
        {"op": "varlen_attention", "q": [32768, 32, 128], "k": [32768, 8, 128], "seqlens_q": [32000, 768]},
        # flash-attention #2214, flashinfer #574 and jax #23701
        {"op": "attention", "q": [1600, 729, 16, 72], "k": [1600, 729, 16, 72]},
        PAGED | {"q": [4, 1, 32, 256], "k_cache": [128, 32, 8, 256], "cache_dtype": "float8_e4m3fn"},
        {"op": "attention.backward", "q": [16, 16, 512, 48], "k": [16, 16, 512, 48], "mask": [1, 1, 512]}
        | {"bias": [16, 16, 512, 512], "bias_grad": True, "data": {"q": 1, "k": 1, "v": 1}},
    ],
    ids=lambda case: case["op"],
)
def test_a_large_case_falls_into_pieces_that_fit(case):
    signature = problem_of(case).signature
    piece = next(cuts(signature))
    largest = max(signature.scratch, *(tensor.size for tensor in signature.inputs))
    assert largest * piece.stop // piece.units <= PIECE_ELEMENTS


def test_a_mask_has_blind_rows_and_long_hidden_stretches():
    mask = inputs_of(DENSE | {"k": [2, 2, 256, 8], "mask": [2, 1, 9, 256]})["mask"].reshape(-1, 256)
    sees = mask.any(axis=1)
    assert 0 < np.count_nonzero(~sees) < len(mask) / 4
    assert (sees & ~mask[:, :64].any(axis=1)).any()
    assert (sees & ~mask[:, -64:].any(axis=1)).any()


def test_lengths_repeat_until_the_tokens_are_used_up():
    offsets = inputs_of(PACKED)["cu_seqlens_k"]
    assert (offsets.dtype, offsets.tolist()) == (np.int32, [0, 5, 5, 7, 12, 12, 14])


@pytest.mark.parametrize("cache_dtype", ["same", "float8_e4m3fn", "float8_e5m2"])
def test_pages_are_shuffled_and_only_unused_slots_are_spoilt(cache_dtype):
    given = inputs_of(PAGED | {"unused": "nan", "cache_dtype": cache_dtype})
    pages = given["block_table"][[0, 2]].ravel().tolist()
    assert (given["cache_seqlens"].tolist(), len(set(pages)), pages == sorted(pages)) == ([9, 0, 9], 6, False)
    for name in ("k_cache", "v_cache"):
        assert np.count_nonzero(np.isfinite(given[name].astype(float)).all(axis=(2, 3))) == 18
    assert judge(NUMPY, PAGED | {"unused": "nan", "cache_dtype": cache_dtype}).status == "pass"


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (DENSE | {"bias": [3, 9, 20]}, "bias: 3×9×20 does not broadcast to the scores, 2×4×9×20"),
        (DENSE | {"mask": [1, 1, 1, 1, 20]}, "mask: .* does not broadcast"),
        (DENSE | {"op": "attention.backward", "bias_grad": True}, "bias_grad: needs a bias"),
        (DENSE | {"window_size": -2}, "window_size: must be at least -1"),
        (PACKED | {"seqlens_q": [5, 4]}, "seqlens_q: adds up to 9, but q has 14 tokens"),
        (PACKED | {"seqlens_k": [7]}, "seqlens_k: must list 3 lengths"),
        (PACKED | {"seqlens_q": 0}, "seqlens_q: adds up to 0"),
        (PAGED | {"seqlens_k": 13}, "k_cache: has 9 pages, but the sequences fill 12"),
        (PAGED | {"seqlens_k": [1, 1, 1, 1]}, "seqlens_k: lists 4 lengths for a batch of 3"),
    ],
)
def test_a_case_that_does_not_fit_is_refused_by_key(case, message):
    with pytest.raises(InputError, match=message):
        problem_of(case)


def test_packed_sequences_reach_flash_attention_on_a_gpu(monkeypatch):
    """Fake tensors show that PyTorch accepts the call. They compute nothing."""
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    from torch._subclasses import FakeTensorMode

    from opsuite.backends.torch_code.attention import varlen_attention

    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (9, 0))
    monkeypatch.delattr(torch.nn.functional, "scaled_dot_product_attention")
    problem = problem_of(PACKED | {"dtype": "float16", "causal": True, "window_size": [3, -1], "scale": 0.5})
    with FakeTensorMode():
        inputs = [torch.empty(p.shape, dtype=getattr(torch, p.storage.name), device="cuda") for p in problem.inputs]
        assert varlen_attention(torch, *inputs, **problem.case.params).shape == (14, 4, 8)
