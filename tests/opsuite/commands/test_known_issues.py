from dataclasses import replace

import pytest

from opsuite.errors import InputError
from opsuite.known_issues import KnownIssues, _matches
from opsuite.results import Fault, Result, Status

ISSUE = """
[[issue]]
url = "https://tracker.example/1"
backend = "cudnn"
device = "NVIDIA H100*"
case = { op = "conv*", dtype = "float32", x = ["*", 16, 8, 8], stride = [1, 1] }
versions = { cudnn = ">=9.8, <=9.10" }
faults = ["wrong_value", "crash"]
"""
CASE = {"op": "conv2d", "x": [4, 16, 8, 8], "w": [1, 16, 3, 3]}
FAILURE = Result(
    case=CASE,
    backend="cudnn",
    device="NVIDIA H100 80GB HBM3",
    status=Status.FAIL,
    faults=[Fault.WRONG_VALUE],
    env={"cudnn": "9.10.2"},
)


def test_the_shipped_issues_are_held_to_versions_and_never_announce_a_fix():
    for issue in KnownIssues.load(None).issues:
        assert (issue.where["backend"] in ("cudnn", "torch"), bool(issue.link["note"])) == (True, True)
        assert {comparison for clauses in issue.versions.values() for comparison, _ in clauses} == {"=="}
        assert not _matches(issue.where["reason"], "")


@pytest.mark.parametrize(
    ("line", "known"),
    [
        ('reason = "*NaN*"', True),
        ('reason = "*zero*"', False),
        ("case.x = ['>3', '<=16', 8, 8]", True),
        ("case.x = ['>4', 16, 8, 8]", False),
    ],
)
def test_an_issue_may_match_the_reason_and_compare_a_size(tmp_path, line, known):
    result = replace(FAILURE, reason="got NaN")
    read(tmp_path, f'[[issue]]\nurl = "https://tracker.example/1"\nfaults = ["wrong_value"]\n{line}').annotate(result)
    assert bool(result.known_issue) is known


def read(tmp_path, text):
    (tmp_path / "known.toml").write_text(text)
    return KnownIssues.read(tmp_path / "known.toml")


@pytest.mark.parametrize(
    ("change", "known", "fixed"),
    [
        ({}, True, False),
        ({"status": Status.CRASH, "faults": []}, True, False),
        ({"faults": [Fault.WRONG_VALUE, Fault.OUT_OF_BOUNDS]}, False, False),
        ({"status": Status.TIMEOUT, "faults": []}, False, False),
        ({"status": Status.SKIPPED, "faults": []}, False, False),
        ({"status": Status.PASS, "faults": []}, False, True),
        ({"status": Status.PASS, "faults": [], "env": {"cudnn": "9.7.1"}}, False, False),
        ({"env": {"cudnn": "9.11.0"}}, False, False),
        ({"env": {}}, False, False),
        ({"backend": "cupy"}, False, False),
        ({"device": "NVIDIA A100"}, False, False),
        ({"case": CASE | {"dtype": "float16"}}, False, False),
        ({"case": CASE | {"stride": [1, 2]}}, False, False),
        ({"case": CASE | {"x": [4, 16, 9, 8]}}, False, False),
        ({"case": {"benchmark": "conv", "params": {}}}, False, False),
    ],
)
def test_only_the_described_bug_is_known(tmp_path, change, known, fixed):
    result = replace(FAILURE, **change)
    read(tmp_path, ISSUE).annotate(result)
    assert (bool(result.known_issue), bool(result.fixed_issue)) == (known, fixed)


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("https://tracker.example/1", "javascript:alert(1)", "issue[0].url"),
        ("backend", "backends", "issue[0].backends"),
        ("stride", "strides", "issue[0].case.strides"),
        (">=9.8, <=9.10", "9.8 to 9.10", "issue[0].versions.cudnn"),
        ('"crash"', '"segfault"', "issue[0].faults"),
        ('["wrong_value", "crash"]', "[]", "issue[0].faults"),
        ("[[issue]]", "[[issues]]", "issues"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(tmp_path, old, new, field):
    with pytest.raises(InputError) as raised:
        read(tmp_path, ISSUE.replace(old, new))
    assert raised.value.field.endswith(f"known.toml: {field}")


def test_a_key_that_only_a_plugins_op_could_have_is_warned_of_where_it_is_missing(tmp_path, caplog):
    text = ISSUE.replace('backend = "cudnn"', "").replace("stride", "strides")
    own = replace(FAILURE, backend="mine", case=CASE | {"strides": 1})
    read(tmp_path, text).annotate(own)
    assert (bool(own.known_issue), caplog.text) == (True, "")
    read(tmp_path, text).annotate(replace(FAILURE))
    assert "case.strides" in caplog.text
    assert "did you mean 'stride'?" in caplog.text


def test_a_known_failure_still_runs_is_not_green_and_does_not_fail_the_check(check, tmp_path):
    def run(size):
        cases = [{"op": "lrn", "x": [2, 7, 3, 3], "size": size, "alpha": 1}]
        options = {"plugin": "examples/five_bugs.py", "known_issues": "examples/known-issues.toml"}
        return check("--no-timing", cases=cases, backend="five-bugs", **options)

    known = run(15)
    assert (known.code, known.results[0]["status"]) == (0, "fail")
    assert known.results[0]["known_issue"]["url"].endswith("/1922")
    assert known.output.endswith("1 known\n")
    assert run(17).code == 1
