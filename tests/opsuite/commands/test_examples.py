import pytest

FIVE_BUGS = {"suite": "known-bugs", "plugin": "examples/five_bugs.py"}


def outcomes(results, op, **keys):
    matching = (r for r in results if r["case"]["op"] == op and keys.items() <= r["case"].items())
    return {(result["status"], *result["faults"]) for result in matching}


@pytest.mark.slow
def test_each_of_the_five_bugs_is_reported_for_what_it_is(check):
    checked = check("--no-timing", backend="five-bugs", **FIVE_BUGS)
    results = checked.results
    assert outcomes(results, "conv2d", w=[1, 1, 1, 7]) == {("fail", "wrong_shape")}
    assert outcomes(results, "conv2d", x=[2, 3, 5, 5]) == {("pass",)}
    assert outcomes(results, "avg_pool2d", padding=1) == {("unsupported",)}
    assert outcomes(results, "avg_pool2d", x=[2, 3, 7, 7]) == {("pass",)}
    assert outcomes(results, "lrn") == {("fail", "wrong_value", "out_of_bounds")}
    overruns = {r["case"]["size"]: "outside y" in r["reason"] for r in results if r["case"]["op"] == "lrn"}
    assert overruns == {9: False, 11: False, 13: False, 15: True}
    assert outcomes(results, "bce_with_logits") == {("error",)}
    assert checked.code == 1

    without_gpu = check(backend="five-bugs-gpu", **FIVE_BUGS)
    assert ({result["status"] for result in without_gpu.results}, without_gpu.code) == ({"skipped"}, 2)


def test_the_overrunning_lrn_is_right_within_its_channels(check):
    cases = [{"op": "lrn", "x": [2, 7, 3, 3], "size": size, "alpha": 1} for size in (1, 4, 7)]
    assert check("--no-timing", cases=cases, plugin="examples/five_bugs.py", backend="five-bugs").code == 0


def test_a_plugin_adds_an_op(check):
    checked = check(
        "--no-timing", "--all-plans", suite="examples/swiglu.toml", plugin="examples/new_op.py", backend="mine"
    )
    assert [result["variant"] for result in checked.results] == [None, "whole", "row by row"] * 8
    assert all(0 < result["error_share"] < 1 for result in checked.results)
    assert checked.code == 0


def test_a_plugin_brings_its_pytorch_reference(check):
    pytest.importorskip("torch", reason="needs PyTorch: install the torch extra")
    checked = check("--no-timing", suite="examples/add_norm.toml", plugin="examples/torch_reference.py", backend="mine")
    assert (checked.code, [result["status"] for result in checked.results]) == (0, ["pass"] * 8)
