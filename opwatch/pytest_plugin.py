"""`pytest --opwatch-out FILE`: time what `assert_correct` checks, and write the results for `opwatch import`."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from opsuite.environment.sources import Sources
from opsuite.errors import InputError
from opsuite.evaluation.baselines import COMPILED, NO_BASELINE, REFERENCE
from opsuite.files import LinesFile
from opsuite.pytorch.ops.asserting import ResultHooks, recording
from opsuite.results import Json, Result, Status


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opwatch")
    group.addoption("--opwatch-out", type=Path, metavar="FILE", help="Time each assert_correct, and write the results.")
    group.addoption("--opwatch-backend", default="pytest", metavar="NAME", help="The backend's name in those results.")
    group.addoption("--opwatch-no-timing", action="store_true", help="Write those results without timing the kernels.")
    baselines = (REFERENCE, COMPILED, NO_BASELINE)
    group.addoption("--opwatch-baseline", choices=baselines, default=REFERENCE, help="What to time them against.")


def pytest_configure(config: pytest.Config) -> None:
    if not config.option.opwatch_out:
        return
    # pytest-xdist's workers send their results with their reports, and leave a file in case they die first.
    worker = getattr(config, "workerinput", None)
    try:
        file = LinesFile(Path(worker["opwatch_pending"]) if worker else config.option.opwatch_out, "--opwatch-out")
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    config.add_cleanup(file.close)
    config.pluginmanager.register(_Collector(config, file.write_provisionally))
    if not worker:
        config.pluginmanager.register(_Writer(config, file))


class _Collector:
    """Gathers each test's `assert_correct` results, and attaches them to its report."""

    def __init__(self, config: pytest.Config, leave_behind: Callable[[Sequence[Json]], None]) -> None:
        self._backend, self._timing = config.option.opwatch_backend, not config.option.opwatch_no_timing
        self._baseline, self._leave_behind = config.option.opwatch_baseline, leave_behind
        self._results: list[Result] = []
        self._sources, self._test_files = Sources(), set[Path]()

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self._test_files.add(collector.path)

    def pytest_collection_finish(self) -> None:
        self._sources.files()  # hashes them before they can be edited

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        def begin(crash: Result) -> None:
            self._leave_behind(self._lines(item, [*self._results, crash]))

        def keep(result: Result) -> None:
            self._results.append(result)
            self._leave_behind(self._lines(item, self._results))

        with recording(ResultHooks(begin, keep, self._timing, self._baseline)):
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outside the hook that applies `xfail`
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._results:
            results = self._results if report.failed else map(_skip_expected_failure, self._results)
            # As text, because xdist sends only the plainest types.
            vars(report)["opwatch_results"] = json.dumps(self._lines(item, list(results)))
            self._results.clear()
            self._leave_behind([])
        return report

    def _lines(self, item: pytest.Item, results: Sequence[Result]) -> list[Json]:
        """Turn results into JSON lines, with a series for each test, set of parameters and check."""
        test, _, parameters = item.nodeid.partition("[")
        crowded = ["other tests ran at the same time"] * (int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)) > 1)
        lines, sources = [], self._sources.facts(without=self._test_files - {item.path}) if results else {}
        for number, result in enumerate(results, 1):
            params = {"id": parameters.removesuffix("]"), "check": number if number > 1 else None}
            case = {"benchmark": test, "params": {key: value for key, value in params.items() if value}}
            disturbed = result.disturbed + crowded if result.timing else []
            named = replace(result, case=case, backend=self._backend, seed=None, env=result.env | sources)
            lines.append(replace(named, disturbed=disturbed).to_json())
        return lines


def _skip_expected_failure(result: Result) -> Result:
    """Mark a failed check as skipped, for a test that expected it under `xfail` or `pytest.raises`."""
    if not result.status.went_wrong:
        return result
    reason = f"the test expects this check to fail: {result.reason}"
    return replace(result, status=Status.SKIPPED, faults=[], mismatch=None, reason=reason)


class _Writer:
    """Writes the results in test reports to the output file. Under xdist, only the controller has one."""

    def __init__(self, config: pytest.Config, file: LinesFile) -> None:
        self._path, self._file, self._count = config.option.opwatch_out, file, 0
        self._pending = Path(tempfile.mkdtemp(prefix="opwatch-"))
        config.add_cleanup(partial(shutil.rmtree, self._pending, ignore_errors=True))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["opwatch_pending"] = str(self._pending / node.gateway.id)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        left = self._pending / node.gateway.id
        if left.exists():
            self._write([json.loads(line) for line in left.read_text(encoding="utf-8").splitlines()])
            left.unlink()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._write(json.loads(getattr(report, "opwatch_results", "[]")))

    def _write(self, lines: list[Json]) -> None:
        for line in lines:
            try:
                self._file.write(line)
            except InputError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
            self._count += 1

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.write_line(f"opwatch: {self._count:,} result(s) of assert_correct in {self._path}")
