"""Carrying out a job that explores an op."""

import time
from collections.abc import Callable

from app.runs import exploring
from app.runs.exploring import SearchReport
from app.runs.jobs import Assignment, SearchOrder
from app.runs.tracked import Bug
from app.runtime.service import Service
from app.storage.results.cases import row_of_case
from opsuite.cases.case import Case, parse_case
from opsuite.explore.findings import Finding
from opsuite.explore.search import Exploration
from opsuite.results import Result
from opsuite.runner import Options, Runner

REPORT_EVERY_S = 1.0

RunCase = Callable[[Case, Options], list[Result]]


class Explorer:
    def __init__(self, service: Service, runner: Runner, assignment: Assignment, run_case: RunCase) -> None:
        self._service, self._runner, self._assignment, self._run_case = service, runner, assignment, run_case
        self._catalog = runner.catalog(assignment.backend)
        self._report, self._reported_at = SearchReport(), time.monotonic()
        self._exploration: Exploration | None = None
        self._was_shrinking = False

    def carry_out(self, search: SearchOrder) -> None:
        if search.tries_done == search.tries:
            return
        timeout_s, backend = self._service.settings.case_timeout_seconds, self._assignment.backend
        options = Options(timeout_s, all_plans=self._assignment.all_plans, seed=search.seed)
        exploration = Exploration(self._runner, search.op, backend, options, self._service.known_issues, self._run)
        self._exploration = exploration
        self._recall(exploration, search.op, timeout_s)
        exploration.skip(search.tries_done)
        for tried, found in exploration.steps(search.tries - search.tries_done):
            if found:
                self._report.bug = self._bug(found)
                self._send()
            else:
                self._report.tries.append(tried)
        self._report.note, self._report.is_last = self._note(exploration, search), True
        self._send()

    def _recall(self, exploration: Exploration, op: str, timeout_s: float) -> None:
        """Run the op's tracked cases. Those that still fail are bugs which the search must not report again."""
        lease = self._assignment.lease
        for tracked in exploring.cases_to_recall(self._service, lease, op):
            options = Options(timeout_s, all_plans=self._assignment.all_plans or tracked.all_plans)
            results = self._run_case(parse_case(tracked.case.canonical, self._catalog), options)
            exploring.record_recalled(self._service, lease, tracked.case, results)
            exploration.recall(tracked.numbers, results)

    def _run(self, case: Case, options: Options) -> list[Result]:
        # Report at once when shrinking starts or ends, since the next case may hang until the timeout.
        has_turned = self._was_shrinking != bool(self._shrinking())
        if has_turned or time.monotonic() - self._reported_at >= REPORT_EVERY_S:
            self._send()
        return self._run_case(case, options)

    def _shrinking(self) -> Finding | None:
        return self._exploration.shrinking if self._exploration else None

    def _bug(self, found: Finding) -> Bug:
        return Bug(row_of_case(parse_case(found.result.case, self._catalog)), found.numbers, found.of_every_plan)

    def _send(self) -> None:
        so_far = self._shrinking()
        self._report.shrinking = self._bug(so_far) if so_far else None
        self._was_shrinking = bool(self._report.shrinking)
        exploring.record_report(self._service, self._assignment.lease, self._report)
        self._report, self._reported_at = SearchReport(), time.monotonic()

    def _note(self, exploration: Exploration, search: SearchOrder) -> str | None:
        where = search.op + (f" on {self._assignment.device}" if self._assignment.device else "")
        if (made := search.tries_done + exploration.outcomes.total()) < search.tries:
            return f"The search of {where} found no new case within the size budget after {made:,} tries."
        if not (exploration.executed_any or search.tries_done):
            return f"No case of {where} was executed: {exploration.last_refusal}"
        return None
