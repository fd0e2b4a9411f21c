"""Inputs and references that helper processes make while a GPU works."""

import hashlib
from functools import partial

import numpy as np
import pytest

from opsuite.backends import load_built_in
from opsuite.cases.case import parse_case
from opsuite.cases.problem import Problem
from opsuite.devices.host import HostDevice
from opsuite.evaluation.evaluate import Evaluation, Options
from opsuite.judging import reference
from opsuite.judging.inputs import make_inputs
from opsuite.judging.memory import host_work_bytes
from opsuite.ops import OPS
from opsuite.results import Status
from opsuite.runner import Runner
from opsuite.runner.work_ahead import WorkAhead

SEED = 7
# Each with a digest of both draws' inputs, as the first release made them. Stored results depend on these.
RELEASED = [
    (
        {
            "op": "conv2d",
            "x": [8, 64, 48, 48],
            "w": [64, 64, 3, 3],
            "padding": 1,
            "dtype": "float16",
            "layout": "channels_last",
        },
        "14f2142ffc5daa09",
    ),
    ({"op": "softmax", "x": [1025, 4096], "dtype": "bfloat16"}, "d53450b8742f94d7"),
    (
        {"op": "matmul.backward", "a": [1024, 512], "b": [512, 1024], "dtype": "tf32", "values": "positive"},
        "85e1b5fc343d117a",
    ),
    ({"op": "cross_entropy", "logits": [512, 1000]}, "4b236c0da0d6aa0f"),
    ({"op": "batch_norm.inference", "x": [8, 32, 32, 32], "values": "shifted", "dtype": "float64"}, "4d5f00b0b1a4ea85"),
    ({"op": "relu", "x": [600, 1000], "values": "special", "dtype": "bfloat16"}, "6ae044c7e515ea02"),
    ({"op": "bce_with_logits", "logits": [400, 1000], "values": "large"}, "42bad5e7993b9826"),
]
RELUS = [{"op": "relu", "x": [rows, 1000]} for rows in range(300, 310)]

PLUGIN = """
import os, pathlib
import numpy as np
from opsuite import Backend
from opsuite.devices.host import HostDevice
from opsuite.judging import reference

def refuse(*_):
    raise AssertionError("the runner made inputs itself")

mine = Backend("mine")
if os.environ["PASS_FOR_A_GPU"]:
    HostDevice.kind, reference.make_inputs = "gpu", refuse

@mine.kernel("relu")
def relu(x):
    children = pathlib.Path(f"/proc/self/task/{os.getpid()}/children")
    pathlib.Path(__file__).with_name("helpers").write_text(children.read_text())
    return np.maximum(x, 0)
"""


def problem_of(case):
    return Problem(parse_case(case), OPS[case["op"]])


def digest(draws):
    return hashlib.sha256(b"".join(array.tobytes() for inputs in draws for array in inputs)).hexdigest()[:16]


@pytest.fixture(scope="module")
def ahead():
    ahead = WorkAhead(helpers=2)
    yield ahead
    ahead.close()


@pytest.mark.parametrize(("case", "released"), RELEASED, ids=[case["op"] for case, _ in RELEASED])
def test_a_case_and_a_seed_give_the_released_inputs_whoever_makes_them(ahead, case, released):
    ahead.expect([case], SEED)
    assert digest(make_inputs(problem_of(case), SEED, number) for number in range(2)) == released
    assert digest(ahead.take(case, SEED, number).inputs for number in range(2)) == released


def test_a_reference_made_ahead_gives_the_same_verdict_and_is_not_made_again(ahead, monkeypatch):
    case = {"op": "softmax", "x": [300, 1000], "dtype": "bfloat16"}
    evaluation = partial(Evaluation, problem_of(case), load_built_in("numpy"), HostDevice(), Options(timing=False))
    (alone,) = evaluation().results()
    ahead.expect([case], 0)
    monkeypatch.delattr(reference.ComputedInputSet, "_targets")
    (helped,) = evaluation(ahead=partial(ahead.take, case, 0)).results()
    assert (helped.status, helped.error_share) == (Status.PASS, alone.error_share)


def test_small_cases_other_seeds_and_what_is_not_built_in_are_left_to_the_runner(ahead):
    others = [{"op": "relu", "x": [8]}, {"op": "mine", "x": [10**6]}, {"op": "relu"}]
    ahead.expect([*others, RELUS[0]], 0)
    assert [ahead.take(case, 0, 0) for case in others] + [ahead.take(RELUS[0], 1, 0)] == [None] * 4


def test_work_ahead_stays_within_its_memory_and_still_reaches_every_case():
    budget = 2.5 * 2 * sum(host_work_bytes(problem_of(RELUS[0])))
    huge, ahead = {"op": "relu", "x": [10**5, 10**5]}, WorkAhead(1, budget)
    for index, case in enumerate(RELUS):
        ahead.expect([huge, *RELUS[index:]], 0)
        assert 0 < ahead.bytes_in_use <= budget
        assert np.array_equal(ahead.take(case, 0, 1).inputs, make_inputs(problem_of(case), 0, 1))
    assert ahead.take(huge, 0, 0) is None
    ahead.close()
    assert ahead.bytes_in_use == 0


def test_helpers_that_die_leave_the_work_to_the_runner():
    ahead = WorkAhead(1)
    ahead.expect(RELUS[:2], 0)
    ahead._helpers[0].kill()
    assert ahead.take(RELUS[1], 0, 1) is None
    ahead.expect(RELUS[2:3], 0)
    assert ahead.take(RELUS[2], 0, 0) is None
    ahead.close()


@pytest.mark.parametrize(("gpu", "helpers"), [("yes", 2), ("", 0)])
def test_a_runner_has_helpers_only_beside_a_gpu(tmp_path, gpu, helpers):
    (tmp_path / "kernels.py").write_text(PLUGIN)
    with Runner([tmp_path / "kernels.py"], env={"PASS_FOR_A_GPU": gpu, "OPWATCH_HOST_HELPERS": "2"}) as runner:
        cases = runner.looking_ahead(map(parse_case, RELUS[:3]))
        results = [result for case in cases for result in runner.run(case, "mine", Options(timing=False))]
    assert [(result.case, result.reason) for result in results] == [(case, None) for case in RELUS[:3]]
    assert len((tmp_path / "helpers").read_text().split()) == helpers
