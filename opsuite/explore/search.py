"""The search itself: draw, run, shrink what fails, and report each bug once."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from opsuite.cases import Case, suggest
from opsuite.errors import InputError
from opsuite.explore.choices import Values
from opsuite.explore.findings import Finding, symptom
from opsuite.explore.sampling import Sampler
from opsuite.explore.shrinking import shrink
from opsuite.explore.space import Space
from opsuite.known_issues import KnownIssues
from opsuite.results import Result, Status
from opsuite.runner import Options, Runner
from opsuite.schema import brief

TRIES = 300
TIMEOUT_S = 20.0
MOST_REPEATED_SHRINKS = 8  # of failures that turn out to be a bug already found
_DRAWS_PER_TRY = 200
_SHORTEST_TIMEOUT_S = 1.0


class Exploration:
    def __init__(self, runner: Runner, op: str, backend: str, options: Options, known: KnownIssues) -> None:
        if op not in runner.catalog:
            raise InputError("op", f"unknown op {brief(op)}{suggest(op, runner.catalog)}")
        self.info = runner.describe(backend)
        self.outcomes: Counter[str] = Counter()  # of the tries, without the runs that shrinking makes
        self.last_refusal: str | None = None
        self._runner, self._known = runner, known
        self._options = replace(options, timing=False)
        self._space, self._sampler = Space(runner, op), Sampler(options.seed)
        self._tried: set[str] = set()
        self._reported: list[Finding] = []
        self._repeats: list[Finding] = []
        self._slowest_pass_s = 0.0

    def run(self, tries: int) -> Iterator[Result | None]:
        """Yields after each try: the smallest case's result if it found a new bug, and otherwise None."""
        for _ in range(tries):
            if (drawn := self._draw()) is None:
                return
            values, case = drawn
            results = self._judge(case, self._options)
            result = next(filter(_is_news, results), next((r for r in results if r.known_issue), results[0]))
            self.outcomes["known" if result.known_issue else str(result.status)] += 1
            self._sampler.learn(values, accepted=result.status.executed)
            self.last_refusal = self.last_refusal if result.status.executed else result.reason
            yield self._investigate(Finding(values, result)) if _is_news(result) else None

    def _draw(self) -> tuple[Values, Case] | None:
        """A case not yet tried. Those that would meet a hang already found are passed over: each costs a timeout."""
        hangs = [finding for finding in self._reported if finding.result.status is Status.TIMEOUT]
        for _ in range(_DRAWS_PER_TRY):
            drawn = self._space.draw(self._sampler)
            if drawn.case is None or drawn.too_large or drawn.case.id in self._tried:
                continue
            if not any(hang.lies_within(drawn.values) for hang in hangs):
                self._tried.add(drawn.case.id)
                return drawn.values, drawn.case
        return None

    def _judge(self, case: Case, options: Options) -> list[Result]:
        self._runner.describe(self.info.name)  # starts a runner if the last one died, outside the time taken below
        start = time.monotonic()
        results = self._runner.run(case, self.info.name, options)
        if results[0].status is Status.PASS:
            self._slowest_pass_s = max(self._slowest_pass_s, time.monotonic() - start)
        for result in results:
            self._known.annotate(result)
        return results

    def _investigate(self, failure: Finding) -> Result | None:
        alike = [f for f in (*self._reported, *self._repeats) if symptom(f.result) == symptom(failure.result)]
        if any(finding.lies_within(failure.values) for finding in alike):
            return None
        if alike and (failure.result.status is Status.TIMEOUT or len(self._repeats) >= MOST_REPEATED_SHRINKS):
            return None
        smallest = self._shrunk(failure)
        if any(smallest.is_same_bug(finding) for finding in self._reported):
            self._repeats.append(smallest)
            return None
        self._reported.append(smallest)
        return smallest.result

    def _shrunk(self, failure: Finding) -> Finding:
        # A smaller case should not take much longer than any that passed, so a hang shows sooner than the timeout.
        patience_s = min(self._options.timeout_s, max(_SHORTEST_TIMEOUT_S, 4 * self._slowest_pass_s))
        hangs = failure.result.status is Status.TIMEOUT
        options = replace(self._options, timeout_s=patience_s) if hangs else self._options
        smallest, smallest_case, verdicts = failure, None, {}

        def same_failure(case: Case, options: Options) -> Result | None:
            news = filter(_is_news, self._judge(case, options))
            return next((result for result in news if symptom(result) == symptom(failure.result)), None)

        def still_fails(values: Values) -> Values | None:
            nonlocal smallest, smallest_case
            smaller = self._space.at(values)
            if smaller.case is None or smaller.too_large:
                return None
            if smaller.case.id not in verdicts:
                verdicts[smaller.case.id] = same_failure(smaller.case, options)
            if (result := verdicts[smaller.case.id]) is None:
                return None
            smallest, smallest_case = Finding(smaller.values, result), smaller.case
            return smaller.values

        shrink(failure.values, still_fails)
        if smallest_case and options != self._options:
            confirmed = same_failure(smallest_case, self._options)
            return replace(smallest, result=confirmed) if confirmed else failure
        return smallest


def _is_news(result: Result) -> bool:
    return result.status.went_wrong and not result.known_issue
