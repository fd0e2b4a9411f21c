"""Rules for all tests. This file needs only pytest and opsuite, so the `gpu` tests run without the service."""

import gc
import os
from collections import Counter
from functools import cache

import pytest

from opsuite.runner import Runner
from tests.outside import ABSENT

SLOW = "slow, so only `make test-all` runs it"

# Every collection walks the libraries' many objects, which at the usual rate takes a seventh of the tests' time.
gc.set_threshold(50_000, 20, 100)


@cache
def why_no_gpu():
    # Asked of a runner, because CUDA in this process would break the tests that fork.
    with Runner() as runner:
        return runner.describe("cupy").missing


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip the tests that are marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and item.config.getoption("quick"):
        pytest.skip(SLOW)
    if item.get_closest_marker("gpu") and why_no_gpu():
        pytest.skip(f"needs a GPU: {why_no_gpu()}")


def fail_if_skipped(report):
    """CI installs all that the tests need, so a skip there would hide a test. It cannot install outside data."""
    if report.skipped and os.environ.get("OPWATCH_TEST_NO_SKIPS") and ABSENT not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"only gpu tests may skip here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if item.get_closest_marker("gpu") else fail_if_skipped(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


def what_was_skipped(reports):
    """One line, with the command that runs each kind. A file that cannot be imported counts apart from its tests."""
    counts = Counter()
    for report in reports:
        if report.when != "collect" and "gpu" in report.keywords:
            why = "need a GPU (make gpu-check)"
        elif SLOW in str(report.longrepr):
            why = "are slow (make test-all)"
        elif ABSENT in str(report.longrepr):
            why = "need the outside data (put it in ../shared)"
        else:
            why = "need PyTorch, the CUDA wheels, a browser or a server (.ci/run installs them; pytest -rs says which)"
        counts[why, report.when == "collect"] += 1
    parts = []
    for why in sorted({why for why, _ in counts}):
        kinds = ((counts[why, False], "tests"), (counts[why, True], "whole files"))
        parts.append(f"{' and '.join(f'{count} {noun}' for count, noun in kinds if count)} that {why}")
    return f"Skipped {'; '.join(parts)}."


def pytest_unconfigure(config):
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal and terminal.stats.get("skipped") and not terminal.hasopt("s"):  # -rs has listed them all
        terminal.write_line(what_was_skipped(terminal.stats["skipped"]))
