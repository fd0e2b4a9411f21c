"""The memory that a large case takes, and what happens when there is not enough."""

import tracemalloc

import numpy as np
import pytest

from opsuite.backends.backend import Backend
from opsuite.cases.case import parse_case
from opsuite.devices import open_device
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.judging import inputs
from opsuite.runner import Runner
from tests.opsuite.support import problem_of

TABLE = {"op": "embedding", "weight": [2**16, 512], "indices": [4]}
TABLE_BYTES = 2**27


def judged(kernel):
    backend = Backend("mine")
    backend.kernel("embedding")(kernel)
    (result,) = Evaluation(problem_of(TABLE), backend, open_device("numpy"), Options(timing=False)).results()
    return result


@pytest.fixture
def huge_table(monkeypatch):
    monkeypatch.setattr(inputs, "HUGE_TABLE", 2**20)
    monkeypatch.setattr(inputs, "PERIOD", 262_139)


def test_a_huge_table_is_held_once(huge_table):
    tracemalloc.start()
    try:
        status = judged(lambda weight, indices: weight[indices]).status
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert status == "pass"
    assert peak < 1.5 * TABLE_BYTES


def scribbling(weight, indices):
    weight[-1, -1] += 1
    return weight[indices]


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        (lambda weight, indices: weight[indices - 1], "wrong_value"),
        (lambda weight, indices: weight.ravel()[(indices[:, None] * 512 + np.arange(512)) % 2**20], "wrong_value"),
        (scribbling, "input_modified"),
    ],
)
def test_faults_show_in_a_huge_table(huge_table, kernel, fault):
    assert judged(kernel).faults == [fault]


def test_a_reference_that_exceeds_the_runners_memory_is_no_crash(write_plugin, monkeypatch):
    plugin = """
    from dataclasses import replace
    from opsuite.ops import OPS

    def greedy(x):
        hoard = np.ones(2**29, np.uint8)
        time.sleep(600)

    mine.kernel(replace(OPS["relu"], name="greedy", reference=greedy))(lambda x: x)
    """
    monkeypatch.setenv("OPWATCH_RUNNER_MEMORY_MIB", "250")
    with Runner([write_plugin(plugin)]) as runner:
        (result,) = runner.run(parse_case({"op": "greedy", "x": [4]}, runner.catalog()), "mine", Options(timing=False))
    assert result.status == "skipped"
    assert "needs more memory" in result.reason
    assert "250 MiB" in result.reason
