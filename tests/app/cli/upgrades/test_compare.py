"""`opwatch compare`."""

import json
import re

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from tests.app.cli.upgrades.projects import relu
from tests.outside import outside

HOSTILE = "<script>alert(1)</script> | `x`\n::error::"


def line(size, status="pass", **fields):
    return {"case": relu(size), "backend": "mine", "device": "GPU", "status": status, **fields}


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(base, head, *options):
        for name, lines in (("a.jsonl", base), ("b.jsonl", head)):
            (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in lines))
        return CliRunner().invoke(cli, ["compare", "a.jsonl", "b.jsonl", *options])

    return run


@pytest.mark.parametrize(
    ("head", "code", "words"),
    [
        ([line(1, median_s=1.02), line(2)], 0, "No regression: 1 fixed, 1 unchanged"),
        ([line(1, median_s=0.5), line(2, "fail")], 0, "No regression: 1 already failing, 1 faster"),
        ([line(1), line(2)], 2, "the new result has no timing"),
        ([line(1, median_s=2.0), line(2)], 1, "2.00× the time"),
        ([line(1, "crash"), line(2)], 1, "Regression: 1 new failure"),
        ([line(2)], 1, "Regression: 1 lost coverage"),
        ([line(1, median_s=2.0, disturbed=["hot"]), line(2)], 2, "the timing of the new result is disturbed (hot)"),
        ([line(1, "skipped", reason="no GPU")], 2, "No case was executed on both sides (skipped: no GPU)"),
        ([line(3)], 2, "No case was executed on both sides"),
        ([], 2, "b.jsonl: body: holds no results"),
        ([line(1), line(2, "passed")], 2, "b.jsonl: line 2, status"),
    ],
)
def test_the_verdict(compare, head, code, words):
    done = compare([line(1, median_s=1.0), line(2, "fail")], head)
    assert (done.exit_code, words in done.output) == (code, True), done.output


def test_one_timing_on_a_cpu_counts_only_far_beyond_its_noise(compare):
    def on_cpu(seconds):
        return [line(1, median_s=seconds, device="CPU: Some", device_kind="cpu")]

    assert [compare(on_cpu(1.0), on_cpu(seconds)).exit_code for seconds in (1.3, 2.0)] == [0, 1]


@pytest.mark.parametrize(
    "name", ["nvbench/2026-04_copy1d.min", "google-benchmark/kalman_repetitions", "pytest-benchmark/upstream_2015"]
)
def test_other_tools_files_are_compared(name):
    path = str(outside(f"data/imports/{name}.json"))
    done = CliRunner().invoke(cli, ["compare", path, path])
    assert (done.exit_code, "1.00× the time" in done.stdout) == (0, True), done.output


def test_the_smallest_change_can_be_chosen(compare):
    sides = [line(1, median_s=1.0)], [line(1, median_s=1.2)]
    assert [compare(*sides, "--min-change", share).exit_code for share in ("0.1", "0.3", "0")] == [1, 0, 2]


def test_the_page_needs_nothing_else_and_users_text_stays_text(compare, tmp_path):
    head = [line(1, "error", reason=HOSTILE, env={HOSTILE: HOSTILE})]
    done = compare([line(1)], head, "--html", "report.html", "--markdown", "report.md")
    page, markdown = (tmp_path / "report.html").read_text(), (tmp_path / "report.md").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "relu x=1" in page
    assert not re.search(r'<script|<link|src=|url\(|href="[^#]', page)
    assert "<script>" not in re.sub(r"`` .*? ``", "", markdown)
    assert "### New failure (1)" in markdown
    assert "\n::" not in done.output


def test_a_report_never_overwrites_an_input(compare, tmp_path):
    assert compare([line(1)], [line(1)], "--html", "a.jsonl").exit_code == 2
    assert json.loads((tmp_path / "a.jsonl").read_text()) == line(1)


def test_calls_in_the_files_give_a_cost_and_rank_by_it(compare):
    base = [line(1, median_s=1.0, calls=1), line(2, median_s=1.0, calls=99)]
    done = compare(base, [base[0] | {"median_s": 3.0}, base[1] | {"median_s": 1.1}])
    assert re.findall(r"\+[\d.]+ s, ([\d.]+)% of its op time", done.output) == ["9.9", "2.0", "11.9"]
    assert "Weighted by calls: 1.12× the time" in done.output
