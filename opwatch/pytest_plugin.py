"""`pytest --opwatch-out FILE`: time what `assert_correct` checks, and write the results for `opwatch import`."""

import os
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import pytest

from opsuite.errors import InputError
from opsuite.files import LinesFile
from opsuite.results import Json, Result
from opsuite.torch_ops.asserting import Recorder, recording


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opwatch")
    group.addoption("--opwatch-out", type=Path, metavar="FILE", help="Time each assert_correct, and write the results.")
    group.addoption("--opwatch-backend", default="pytest", metavar="NAME", help="The backend's name in those results.")
    group.addoption("--opwatch-no-timing", action="store_true", help="Write those results without timing the kernels.")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.opwatch_out:
        config.pluginmanager.register(_Collector(config))
        if not hasattr(config, "workerinput"):  # pytest-xdist's workers send their results with their reports
            config.pluginmanager.register(_Writer(config))


class _Collector:
    def __init__(self, config: pytest.Config) -> None:
        self._backend, self._timing = config.option.opwatch_backend, not config.option.opwatch_no_timing
        self._results: list[Result] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with recording(Recorder(self._results.append, self._timing)):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        vars(report)["opwatch_results"] = [self._line(item, n, result) for n, result in enumerate(self._results, 1)]
        self._results.clear()
        return report

    def _line(self, item: pytest.Item, number: int, result: Result) -> Json:
        """A series is one test with one set of parameters, and one of its checks."""
        test, _, parameters = item.nodeid.partition("[")
        params = {"id": parameters.removesuffix("]"), "check": number if number > 1 else None}
        case = {"benchmark": test, "params": {key: value for key, value in params.items() if value}}
        if result.timing and int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)) > 1:
            result.disturbed.append("other tests ran at the same time")
        return replace(result, case=case, backend=self._backend, seed=None).to_json()


class _Writer:
    def __init__(self, config: pytest.Config) -> None:
        self._path, self._count = config.option.opwatch_out, 0
        try:
            self._file = LinesFile(self._path, "--opwatch-out")
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        config.add_cleanup(self._file.close)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for line in getattr(report, "opwatch_results", ()):
            try:
                self._file.write(line)
            except InputError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
            self._count += 1

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.write_line(f"opwatch: {self._count:,} result(s) of assert_correct in {self._path}")
