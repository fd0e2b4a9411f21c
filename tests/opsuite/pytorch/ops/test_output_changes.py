"""An output that changes between releases within any tolerance, as in vllm #42325."""

from pathlib import Path

import pytest

import opwatch
from app.compare.rules.comparison import compare
from app.compare.rules.pairing import ResultSummary, pair_up
from opsuite.judging.digests import digest

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")

EXAMPLE = Path(__file__).parents[4] / "examples/rounding_order.py"
CASES = [{"op": "my_rms_norm", "tokens": 7, "hidden": 512, "grid": {"dtype": ["bfloat16", "float16", "float32"]}}]


def test_a_new_order_of_rounding_passes_and_is_marked(monkeypatch):
    def release(number):
        monkeypatch.setenv("RELEASE", number)
        results = opwatch.run_suite(CASES, "norms", plugins=[EXAMPLE], timing=False)
        assert [result.status for result in results] == ["pass"] * 3
        return [ResultSummary.of(result) for result in results]

    pairs = compare(pair_up(release("1"), release("2"))).pairs
    marks = {pair.head.whole.case.get("dtype", "float32"): pair.output for pair in pairs}
    assert marks == {"bfloat16": "output_changed", "float16": "output_changed", "float32": None}


def test_plain_arguments_are_part_of_the_inputs():
    from opsuite.pytorch.ops.arguments import Arguments

    one, same, other = (repr(Arguments(lambda x, eps: x, [torch.ones(2), eps], {})) for eps in (1e-6, 1e-6, 1e-5))
    assert digest([], one) == digest([], same) != digest([], other)
