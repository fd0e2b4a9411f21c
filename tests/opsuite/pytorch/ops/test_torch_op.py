"""A plugin's op from a PyTorch reference, through the commands and the Python API."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Literal

import pytest

import opwatch
from opsuite.cases.case import parse_case
from opsuite.errors import InputError

torch = pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")

ROOT = Path(__file__).parents[4]
PLUGIN = """
import random
import opwatch, torch

mine = opwatch.Backend("mine", arrays="torch")

def add_norm(x, residual, weight):
    residual += x
    wide = residual.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight

def inputs(dtype, tokens: int, hidden: int):
    return *torch.randn(2, tokens, hidden, dtype=dtype), torch.randn(hidden, dtype=dtype)

@mine.kernel(opwatch.torch_op("my_add_norm", add_norm, inputs, mutates=("residual",), dtypes=["bfloat16"]))
def one_block_a_row(x, residual, weight):
    residual += x
    wide = residual.float()
    squares = wide[:, :1024].pow(2).sum(-1, keepdim=True)
    return (wide * torch.rsqrt(squares / x.shape[1] + 1e-6) * weight).to(x.dtype)

def ragged(batch: int):
    lengths = [random.randint(1, 40) for _ in range(batch)]
    return {"x": torch.randn(sum(lengths)), "lengths": lengths}

def sums(x, lengths):
    return torch.stack([part.sum() for part in x.split(lengths)])

mine.kernel(opwatch.torch_op("ragged_sums", sums, ragged))(sums)
mine.kernel(opwatch.torch_op("broken", lambda x, lengths: x[10**6], ragged))(sums)
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return tmp_path / "mine.py"


def test_a_suite_runs_from_python(plugin):
    norm = {"op": "my_add_norm", "tokens": 7, "dtype": "bfloat16"}
    cases = [
        norm | {"hidden": 1024},
        norm | {"hidden": 64, "layout": "strided", "data": {"weight": "inf"}},
        {"op": "ragged_sums", "batch": 5},
        norm | {"hidden": 4096},
        norm | {"hidden": 64, "values": "large"},
        {"op": "broken", "batch": 2},
    ]
    results = opwatch.run_suite(cases, "mine", plugins=[plugin])
    assert [result.status for result in results] == ["pass", "pass", "pass", "fail", "pass", "error"]
    assert (results[0].case, results[0].median_s > 0, results[0].throughput["gbps"] > 0) == (cases[0], True, True)
    assert results[3].faults == ["wrong_value"]
    assert results[5].reason.startswith("the kernel was not judged: the reference raised IndexError")
    assert "mine.py, line" in results[5].reason


def test_exploring_finds_the_smallest_wrong_size(plugin, tmp_path):
    out = tmp_path / "found.jsonl"
    arguments = ["--op", "my_add_norm", "--backend", "mine", "--plugin", plugin, "--tries", "30", "--out", out]
    done = subprocess.run([sys.executable, "-m", "opsuite", "explore", *arguments], cwd=ROOT, capture_output=True)
    (found,) = map(json.loads, out.read_text().splitlines())
    assert (done.returncode, found["case"]["tokens"], 1024 < found["case"]["hidden"] < 1100) == (1, 1, True)


def test_the_keys_of_a_case_are_the_parameters_of_the_inputs():
    def inputs(dtype, n: int, x: tuple[int, ...], eps=1e-6, causal: bool = False, act: Literal["a", "b"] = "a"): ...

    catalog = {"mine": opwatch.torch_op("mine", abs, inputs)}
    case = parse_case({"op": "mine", "x": [2, 3], "n": 4.0, "eps": 1e-6, "act": "b"}, catalog)
    assert case.canonical == {"op": "mine", "x": [2, 3], "n": 4, "act": "b"}
    with pytest.raises(InputError, match="n: is missing"):
        parse_case({"op": "mine", "x": [2]}, catalog)
    with pytest.raises(TypeError, match="a case cannot set the parameter `bias=None`"):
        opwatch.torch_op("mine", abs, lambda bias=None: ())


@pytest.mark.parametrize(("kept", "status"), [(None, "pass"), (-1, "fail")])
def test_a_declared_reduction_is_decided_by_its_last_element(tmp_path, kept, status):
    plugin = f"""
        import opwatch, torch

        def inputs(dtype, width: int):
            return torch.randn(2, width, dtype=dtype)

        mine = opwatch.Backend("mine", arrays="torch")

        @mine.kernel(opwatch.torch_op("lse", lambda x: x.logsumexp(-1), inputs, reduced={{"x": -1}}, maskable="x"))
        def kernel(x):
            return x[:, :{kept}].float().logsumexp(-1).to(x.dtype)
    """
    (tmp_path / "lse.py").write_text(textwrap.dedent(plugin))
    case = {"op": "lse", "width": 20000, "dtype": "bfloat16"}
    (result,) = opwatch.run_suite([case], "mine", plugins=[tmp_path / "lse.py"], timing=False)
    assert result.status == status, result.reason
