"""A plugin's op may have the name of a built-in one. released_new_op.py is the first release's example."""

import json
from pathlib import Path

import pytest

from app.cli.up import queue_first_runs
from opsuite.cases.case import case_id
from opsuite.commands.running import run_suite
from opsuite.errors import RunnerError
from opsuite.known_issues import KnownIssues
from opsuite.repro.bundle import make_bundle
from opsuite.repro.series_history import SeriesHistory
from opsuite.runner import Runner
from tests.app.calls import get, items, start_run
from tests.opsuite.repro.bundles import run_script
from workers.worker import Worker

RELEASED = Path(__file__).with_name("released_new_op.py")
SWIGLU = {"op": "swiglu", "x": [4, 6], "beta": 1.702}
OWN_ADD, BUILT_IN_ADD = {"op": "add", "x": [5]}, {"op": "add", "a": [5], "b": [1]}
WRONG_ADD = """
from opsuite import Backend, Op, Signature, Tensor
add = Op("add", ("x",), {}, lambda x: Signature((Tensor("x", x),), (Tensor("y", x),)), lambda x: x + 1)
theirs = Backend("theirs")
theirs.kernel(add)(lambda x: x + (2 if x.size > 4 else 1))
"""


@pytest.fixture
def plugins(tmp_path):
    (tmp_path / "theirs.py").write_text(WRONG_ADD)
    return [RELEASED, tmp_path / "theirs.py"]


def statuses(results):
    return [(result["case"], result["status"]) for result in results]


def test_each_backend_is_checked_on_the_op_that_it_means(plugins):
    def check(cases, backend, **options):
        return [result.to_json() for result in run_suite(cases, backend, plugins=plugins, timing=False, **options)]

    assert statuses(check([SWIGLU], "mine")) == [(SWIGLU, "pass")]
    assert {result["status"] for result in check("smoke", "numpy", ops=["add", "swiglu"])} == {"pass"}
    # The built-in op's cases mean nothing to the plugin's.
    assert {result["case"]["op"] for result in check("smoke", "theirs", ops=["add", "relu"])} == {"relu"}


def test_the_first_runs_are_those_that_reach_a_kernel(client, service, plugins, plugin):
    with Runner([plugins[1], plugin]) as runner:
        Worker(service, runner, backends=["mine", "theirs"]).announce()
    queue_first_runs(service)
    assert {(run["backend"], run["suite"]): run["ops"] for run in items(client, "/runs")} == {
        ("mine", "smoke"): None,
        ("mine", "edge"): ["scale"],
        ("theirs", "edge"): ["add"],
    }


@pytest.mark.slow
def test_the_service_runs_explores_and_lists_it(client, service, plugins):
    worker = Worker(service, Runner(plugins, env={"CUDA_VISIBLE_DEVICES": ""}), backends=["mine", "theirs", "numpy"])
    worker.announce()
    wanted = {"mine": (SWIGLU, "pass"), "theirs": (OWN_ADD, "fail"), "numpy": (BUILT_IN_ADD, "pass")}
    runs = {backend: start_run(client, backend, [case]) for backend, (case, _) in wanted.items()}
    search = start_run(client, "theirs", None, explore={"ops": ["add"], "tries": 20, "seed": 1})
    worker.drain()
    for backend, run_id in runs.items():
        assert statuses(items(client, f"/runs/{run_id}/results")) == [wanted[backend]]
    assert get(client, f"/runs/{search}")["state"] == "done"
    assert [row["case"].keys() for row in items(client, "/tracked-cases")] == [OWN_ADD.keys()]
    for backend, shapes in (("theirs", ["x"]), ("numpy", ["a", "b"])):
        assert [op["shapes"] for op in items(client, "/ops", backend=backend) if op["name"] == "add"] == [shapes]


def test_its_results_are_imported_and_reproduced_where_the_plugin_is_unknown(client, plugins, tmp_path):
    (result,) = run_suite([OWN_ADD], "theirs", plugins=plugins)
    response = client.post("/api/v1/imports", content=json.dumps(result.to_json()))
    assert response.is_success, response.text
    assert [case_id(series["case"]) for series in items(client, "/series")] == [case_id(OWN_ADD)]
    for name, content in make_bundle(result).files.items():
        (tmp_path / "bundle" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "bundle" / name).write_bytes(content)
    assert run_script(tmp_path / "bundle", plugins[1]).faults == {"wrong_value"}


def test_a_known_issue_may_name_its_parameters(tmp_path):
    path = tmp_path / "known.toml"
    path.write_text('[[issue]]\nurl = "https://example.com/1"\nfaults = ["error"]\ncase = {op = "swiglu", beta = 2}')
    assert len(KnownIssues.read(path).issues) == 1


def test_any_built_in_name_may_be_taken(tmp_path):
    (tmp_path / "relu.py").write_text(WRONG_ADD.replace('"add"', '"relu"'))
    (result,) = run_suite([{"op": "relu", "x": [3]}], "theirs", plugins=[tmp_path / "relu.py"], timing=False)
    assert result.status == "pass"  # x + 1 is right only by the plugin's reference
    files = make_bundle(result, SeriesHistory(before_s=1e-9, after_s=1.0)).files
    assert not any(name.endswith(".npz") for name in files)  # they would hold the built-in op's answers


@pytest.mark.parametrize("order", [1, -1])
def test_it_never_judges_another_plugins_kernel_for_the_built_in_op(plugins, tmp_path, order):
    other = tmp_path / "other.py"
    other.write_text('import opwatch\nother = opwatch.Backend("other")\nother.kernel("add")(lambda a, b: a + b)')
    with pytest.raises(RunnerError, match="'add' means the built-in op on 'other'"):
        run_suite("smoke", "other", plugins=[plugins[1], other][::order])
