"""One seed for a few faults; `python -m benchmarks.exploring` runs ten seeds for all of them."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from opsuite.cases.case import parse_case
from opsuite.cases.spaces.sampling import Sampler
from opsuite.cases.spaces.space import Space
from opsuite.explore.findings import Finding
from opsuite.explore.search import BUDGET, Exploration
from opsuite.known_issues import KnownIssues
from opsuite.ops import OPS
from opsuite.results import Result, Status
from opsuite.runner import Options, Runner
from tests.opsuite.kernels import hidden_faults
from tests.sweeps import thinned

EXAMPLES = Path(__file__).parents[3] / "examples"
TWO_BUGS = """
    @mine.kernel("relu")
    def two_bugs(x, *, out):
        out[...] = np.maximum(x, 0)
        if x.size and x.shape[-1] % 32 == 31:
            out[..., -1] = -1
        if x.size and x.dtype == np.float16:
            out[..., 0] = -1
"""


@pytest.fixture(scope="module")
def runner():
    with Runner([Path(hidden_faults.__file__), EXAMPLES / "five_bugs.py", EXAMPLES / "new_op.py"]) as runner:
        yield runner


def exploring(runner, op, backend, known=None, **options):
    return Exploration(runner, op, backend, Options(**options), known or KnownIssues())


@pytest.mark.parametrize(
    ("backend", "status", "smallest"),
    [
        ("batch_past_65536", "fail", "conv2d x=65537×1×1×1 w=1×1×1×1"),
        ("empty_batch", "error", "conv2d x=0×1×1×1 w=1×1×1×1"),
        ("many_channels_last", "error", "max_pool2d x=1×257×1×1 kernel=1 channels_last"),
        ("half_a_key_tile", "fail", "attention q=1×1×1×1 k=1×1×64×1"),
        ("groups_with_dilation", "fail", "conv2d x=1×2×1×1 w=2×1×1×1 dilation=[1,2] groups=2"),
        ("misaligned_wide_rows", "crash", "rms_norm x=513 misaligned"),
    ],
)
def test_a_hidden_fault_is_found_and_shrunk_to_its_smallest_case(runner, backend, status, smallest):
    result = next(filter(None, exploring(runner, hidden_faults.CORNERS[backend], backend).run(300)))
    assert (result.status, parse_case(result.case).label) == (status, smallest)


@pytest.mark.slow
def test_a_hang_is_shrunk_and_reported_once(runner):
    (result,) = filter(None, exploring(runner, "relu", "hangs", timeout_s=1.5).run(25))
    assert (result.status, result.case) == ("timeout", {"op": "relu", "x": [7]})
    assert "1.5 s" in result.reason


@pytest.mark.parametrize(("op", "fault"), [("conv2d", "wrong_shape"), ("lrn", "out_of_bounds")])
def test_the_example_bugs_are_found_although_most_cases_are_declined(runner, op, fault):
    assert any(fault in result.faults for result in filter(None, exploring(runner, op, "five-bugs").run(300)))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("fail", {"padding1": 2}), ("error", {"padding0": 2, "stride0": 2}), True),
        (("fail", {"padding1": 2}), ("error", {"dilation0": 2}), False),
        (("fail", {"padding1": 2}), ("crash", {"padding1": 2}), False),
        (("fail", {"dtype": 1}), ("error", {"dtype": 2}), False),
        (("fail", {"image0": 4097}), ("fail", {"image1": 4097, "layout": 1}), True),
        (("fail", {"image0": 4097}), ("fail", {"image1": 33, "layout": 1}), False),
    ],
)
def test_which_shrunk_failures_are_one_bug(runner, one, other, same):
    a, b = (
        Finding(
            Space(partial(runner.build, "conv2d", "numpy")).named(numbers).values,
            Result(case={}, backend="", device="", status=Status(status)),
            (),
        )
        for status, numbers in (one, other)
    )
    assert (a.is_same_bug(b), b.is_same_bug(a)) == (same, same)


@pytest.mark.slow
def test_two_bugs_with_one_symptom_are_reported_once_each(write_plugin):
    with Runner([write_plugin(TWO_BUGS)]) as runner:
        exploration = exploring(runner, "relu", "mine")
        found = [parse_case(result.case).label for result in filter(None, exploration.run(100))]
    assert sorted(found) == ["relu x=1 float16", "relu x=31"]
    assert exploration.outcomes["fail"] > 10
    assert exploration.outcomes.total() == 100


def test_a_search_goes_on_from_where_it_was_interrupted(runner):
    whole, resumed = (exploring(runner, "relu", "numpy", seed=5) for _ in range(2))
    resumed.skip(3)
    tried, rest = [result for result, _ in whole.steps(5)], [result for result, _ in resumed.steps(2)]
    assert [result.case for result in rest] == [result.case for result in tried[3:]]
    assert {result.seed for result in tried} == {Options.seed}


@pytest.mark.slow
def test_a_known_issue_is_counted_and_hides_no_other_bug(write_plugin, tmp_path):
    issue = '[[issue]]\nurl = "https://tracker.example/1"\ncase.dtype = "float16"\nfaults = ["wrong_value"]'
    (tmp_path / "known.toml").write_text(issue)
    with Runner([write_plugin(TWO_BUGS)]) as runner:
        exploration = exploring(runner, "relu", "mine", KnownIssues.read(tmp_path / "known.toml"))
        assert [result.case for result in filter(None, exploration.run(100))] == [{"op": "relu", "x": [31]}]
    assert exploration.outcomes["known"] > 0


@pytest.mark.parametrize(("op", "backend"), [*((op, "numpy") for op in thinned(OPS, 20)), ("swiglu", "mine")])
def test_every_op_has_a_space_and_sound_kernels_pass_it(runner, op, backend):
    """On the plugin's backend, `swiglu` is the plugin's own op."""
    exploration = exploring(runner, op, backend)
    assert [result.reason for result in filter(None, exploration.run(8))] == []
    assert exploration.outcomes == {"pass": 8}


def test_the_search_reaches_the_corners_and_repeats_with_its_seed(runner):
    def cases(seed):
        space, sampler = Space(partial(runner.build, "conv2d", "numpy")), Sampler(seed)
        return [parse_case(drawn.case) for _ in range(300) if (drawn := space.draw(sampler, BUDGET))]

    drawn = cases(seed=1)
    assert [case.id for case in drawn] == [case.id for case in cases(seed=1)] != [case.id for case in cases(seed=2)]
    assert {size for case in drawn for size in case.shapes["x"]} >= {0, 1, 13, 31, 33, 65535, 65537}
    usual = [case for case in drawn if case.dtype not in ("float64", "tf32")]
    assert len({(case.dtype, case.layout.partition(":")[0]) for case in usual}) == 3 * 8
    assert len({case.dtype for case in drawn}) == 5
    assert {case.layout.partition(":")[2] for case in drawn} == {"", "x", "w", "y"}
    assert len({case.values for case in drawn}) == 9
    for key in ("padding", "stride", "dilation"):
        assert any(case.params[key][1] > case.shapes["x"][3] for case in drawn)
    assert any(case.shapes["w"][3] > case.shapes["x"][3] and case.params["groups"] > 1 for case in drawn)


@pytest.mark.parametrize(
    ("op", "backend", "code", "written", "words"),
    [
        ("relu", "mine", 1, ["fail", "fail"], "relu x=31"),
        ("tanh", "numpy", 0, [], "60 pass"),
        ("tanh", "mine", 2, [], "60 unsupported\nNothing was executed: mine has no kernel for tanh"),
        ("rellu", "mine", 2, [], "did you mean 'relu'"),
    ],
)
def test_the_command_exits_as_check_does(write_plugin, tmp_path, op, backend, code, written, words):
    out = tmp_path / "found.jsonl"
    out.touch()
    flags = ["--op", op, "--backend", backend, "--plugin", write_plugin(TWO_BUGS), "--tries", "60", "--out", out]
    done = subprocess.run([sys.executable, "-m", "opsuite", "explore", *flags], capture_output=True, text=True)
    assert words in done.stdout + done.stderr
    assert (done.returncode, [json.loads(line)["status"] for line in out.read_text().splitlines()]) == (code, written)
