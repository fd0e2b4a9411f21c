"""`opwatch verify`, on problems in KernelBench's form."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")

PROBLEM = """
import torch
from torch import nn

class Model(nn.Module):
    def __init__(self, width, shift):
        super().__init__()
        self.linear, self.norm, self.shift = nn.Linear(width, 8), nn.LayerNorm(width), shift

    def forward(self, x):
        return torch.relu(self.linear(self.norm(x) + x) - self.shift)

batch_size, width = 2**40, 16
shape = (batch_size, width)
shift = 0.0

def get_inputs():
    return [torch.rand(shape)]

def get_init_inputs():
    return [width, shift]
"""
SOLUTION = """
import torch
from torch import nn
from torch.nn import functional

class ModelNew(nn.Module):
    def __init__(self, width, shift):
        super().__init__()
        self.fc, self.norm, self.shift = nn.Linear(width, 8), nn.LayerNorm(width), shift

    def forward(self, x):
        return {}
"""
RIGHT = "(self.fc(self.norm(x) + x) - self.shift).clamp(min=0)"


@pytest.fixture
def verify(tmp_path):
    def verify(returned, *options):
        (tmp_path / "9_Linear.py").write_text(PROBLEM)
        (tmp_path / "mine.py").write_text(SOLUTION.format(returned))
        arguments = ["9_Linear.py", "mine.py", "--set", "batch_size=4", "--out", "out.jsonl", *options]
        command = [sys.executable, "-m", "opsuite", "verify", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        lines = (tmp_path / "out.jsonl").read_text().splitlines() if (tmp_path / "out.jsonl").exists() else []
        return done.returncode, done.stdout + done.stderr, list(map(json.loads, lines))

    return verify


def test_a_right_solution_gets_a_speed_up_and_a_line_that_imports(verify):
    from app.storage.results.line import ResultLine

    code, output, (line,) = verify(RIGHT)
    assert (code, "The solution is correct. Speed-up: " in output) == (0, True), output
    assert (ResultLine(**line).case, line["output_shapes"]) == ({"op": "9_Linear", "batch_size": 4}, [[4, 8]])


def test_a_solution_that_ignores_a_new_layers_weights_is_wrong(verify):
    code, output, _ = verify(RIGHT.replace("self.norm(x)", "functional.layer_norm(x, x.shape[1:])"))
    assert (code, "The solution is wrong." in output) == (1, True), output


@pytest.mark.parametrize(
    ("shift", "code", "statuses"),
    [("4.0", 1, ["skipped", "fail"]), ("1e6", 2, ["skipped"] * 4)],
    ids=["others", "none"],
)
def test_where_a_constant_would_pass_other_inputs_are_tried(verify, shift, code, statuses):
    ended, output, lines = verify("x.new_zeros(len(x), 8)", "--set", f"shift={shift}")
    assert (ended, [line["status"] for line in lines]) == (code, statuses), output
    assert "input_scale" not in lines[0]["case"]


@pytest.mark.parametrize(
    ("option", "message"),
    [("widht=3", "has no widht at its top level; did you mean 'width'?"), ("width", "--set: must be as in")],
)
def test_a_mistake_in_a_size_is_named(verify, option, message):
    code, output, _ = verify(RIGHT, "--set", option)
    assert (code, message in output) == (2, True), output
