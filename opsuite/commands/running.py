"""Running a list of cases on this machine, for `opwatch check` and for `run_suite`."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from opsuite.cases.case import Case, Catalog, each_case
from opsuite.cases.filter import CaseFilter
from opsuite.cases.suites import each_in_suite, suite_names, suite_table
from opsuite.errors import InputError
from opsuite.evaluation.baselines import check_baseline
from opsuite.files import blaming, read_json, read_toml
from opsuite.known_issues import KnownIssues
from opsuite.results import Result
from opsuite.runner import Options, Runner

Cases = Callable[[], Iterator[Case]]
AnyPath = str | os.PathLike[str]


def run_suite(
    suite: AnyPath | Sequence[Mapping[str, Any]],
    backend: str,
    *,
    plugins: Sequence[AnyPath] = (),
    ops: Sequence[str] = (),
    dtypes: Sequence[str] = (),
    timing: bool = True,
    all_plans: bool = False,
    seed: int = Options.seed,
    timeout_s: float = Options.timeout_s,
    known_issues: AnyPath | None = None,
    baseline: str | None = None,
) -> list[Result]:
    """What `opwatch check` does, with the results as a list. Kernels run in a child process, so a crash is a result.

    `suite` is the name of a built-in suite, the path of a suite file, or a list of cases. A mistake raises InputError.
    """
    if any(isinstance(names, str | os.PathLike) for names in (plugins, ops, dtypes)) or not isinstance(backend, str):
        raise TypeError("backend is a name, and plugins, ops and dtypes are lists")
    known = KnownIssues.load(Path(known_issues) if known_issues else None)
    with runner_with([Path(plugin) for plugin in plugins]) as runner:
        check_baseline(baseline, runner.backends)
        if isinstance(suite, str | os.PathLike):
            path, cases = cases_source(os.fspath(suite), None, runner.catalog(backend), ops)
        else:
            path, cases = None, partial(each_case, list(suite), runner.catalog(backend))
        check = Check(runner, backend, path, cases, CaseFilter(ops, dtypes))
        return [
            result for _, result in check.run(Options(timeout_s, timing, all_plans, seed, baseline=baseline), known)
        ]


@contextmanager
def runner_with(plugins: Sequence[Path] | None, env: Mapping[str, str] | None = None) -> Iterator[Runner]:
    """Start a runner, and fail if any of these plugins does not load, even one that the backend does not need."""
    with Runner(plugins or (), env=env) as runner:
        if plugins:
            runner.require_plugins()
        yield runner


class Check:
    """Runs a list of cases. All are validated first and parsed again as they run, to keep memory use low."""

    def __init__(self, runner: Runner, backend: str, path: Path | None, cases: Cases, wanted: CaseFilter) -> None:
        self._runner, self._cases, self._wanted = runner, cases, wanted
        self._catalog = runner.catalog(backend)
        self.count = 0
        with blaming(path) if path else nullcontext():
            for case in self._chosen():
                runner.validate(case, backend)
                self.count += 1
        self.info = runner.describe(backend)

    def run(self, options: Options, known: KnownIssues) -> Iterator[tuple[Case, Result]]:
        for case in self._runner.looking_ahead(self._chosen()):
            for result in self._runner.run(case, self.info.name, options):
                known.annotate(result)
                yield case, result

    def _chosen(self) -> Iterator[Case]:
        return self._wanted.each(self._cases(), self._catalog)


def cases_source(
    suite: str | None, cases_file: Path | None, catalog: Catalog, ops: Sequence[str] | None
) -> tuple[Path, Cases]:
    """The file that --suite or --cases names, and a function that parses its cases one by one."""
    if cases_file and suite is None:
        return cases_file, partial(each_case, read_json(cases_file), catalog)
    if suite is None or cases_file:
        raise InputError("--suite, --cases", "give exactly one of the two")
    table = read_toml(Path(suite)) if is_suite_file(suite) else suite_table(suite, catalog, ops)
    return Path(suite), partial(each_in_suite, table, catalog)


def is_suite_file(suite: str) -> bool:
    return suite not in suite_names() and (suite.lower().endswith(".toml") or Path(suite).is_file())
