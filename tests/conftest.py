"""Rules for all tests. This file needs only pytest and opsuite, so the `gpu` tests run without the service."""

import os
from functools import cache

import pytest

from opsuite.runner import Runner
from tests.outside import ABSENT


@cache
def why_no_gpu():
    # Asked of a runner, because CUDA in this process would break the tests that fork.
    with Runner() as runner:
        return runner.describe("cupy").missing


def pytest_runtest_setup(item):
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
