"""The search itself: draw, run, shrink what fails, and report each bug once."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from opsuite.cases.case import Case, parse_case, suggest
from opsuite.cases.spaces.choices import Values
from opsuite.cases.spaces.sampling import Sampler
from opsuite.cases.spaces.space import Budget, Space, Try
from opsuite.errors import InputError
from opsuite.explore.findings import Finding, symptom
from opsuite.explore.shrinking import shrink
from opsuite.known_issues import KnownIssues
from opsuite.results import Result, Status
from opsuite.runner import Options, Runner
from opsuite.spec.schema import brief

TRIES = 300
TIMEOUT_S = 20.0
BUDGET, LARGE_BUDGET = Budget(300_000, 10**8), Budget(2**21, 5 * 10**8)
LARGE_EVERY = 15  # tries
MOST_REPEATED_SHRINKS = 8  # limit on shrinking failures that turn out to be known already
_DRAWS_PER_TRY = 200
_SHORTEST_TIMEOUT_S = 1.0


def drawn_tries(space: Space, sampler: Sampler) -> Iterator[Try]:
    """Distinct valid cases, for as long as the space has any to give."""
    tried: set[str] = set()
    misses = 0
    while misses < _DRAWS_PER_TRY:
        large = len(tried) % LARGE_EVERY == LARGE_EVERY - 1 and misses < _DRAWS_PER_TRY // 10
        drawn = space.draw(sampler, LARGE_BUDGET if large else BUDGET, large=large)
        misses += 1
        if drawn and (spelt := json.dumps(drawn.case)) not in tried:
            tried.add(spelt)
            misses = 0
            yield drawn


class Exploration:
    """One search of an op on a backend. It remembers its findings, so that each bug is reported once."""

    def __init__(
        self,
        runner: Runner,
        op: str,
        backend: str,
        options: Options,
        known: KnownIssues,
        run_case: Callable[[Case, Options], list[Result]] | None = None,
    ) -> None:
        """The seed picks only the cases. Their inputs use the default seed, so that `check` reproduces a failure."""
        if op not in runner.catalog(backend):
            raise InputError("op", f"unknown op {brief(op)}{suggest(op, runner.catalog(backend))}")
        self.info = runner.describe(backend)
        self.outcomes: Counter[str] = Counter()  # of the tries, without the runs that shrinking makes
        self.last_refusal: str | None = None
        self.executed_any = False
        self.shrinking: Finding | None = None  # the smallest failure so far, while one is being shrunk
        self._runner, self._known = runner, known
        self._run_case = run_case or (lambda case, options: runner.run(case, backend, options))
        self._options = replace(options, timing=False, batches=False, seed=Options.seed)
        self._space, self._sampler = Space(partial(runner.build, op, backend)), Sampler(options.seed)
        self._catalog = runner.catalog(backend)
        self._tries = drawn_tries(self._space, self._sampler)
        self._reported: list[Finding] = []
        self._repeats: list[Finding] = []
        self._slowest_pass_s = 0.0

    def run(self, tries: int) -> Iterator[Result | None]:
        """Yields after each try: the smallest case's result if it found a new bug, and otherwise None.

        If it is interrupted while it shrinks a failure, it first yields the smallest so far.
        """
        try:
            yield from (found.result if found else None for _, found in self.steps(tries))
        except KeyboardInterrupt:
            if self.shrinking:
                yield self.shrinking.result
            raise

    def steps(self, tries: int) -> Iterator[tuple[Result, Finding | None]]:
        """Each try's own result, and the new bug that it led to."""
        for _ in range(tries):
            if (drawn := self._draw()) is None:
                self.last_refusal = self.last_refusal or self._space.last_refusal
                return
            values, case = drawn
            results = self._judge(case, self._options)
            result = next(filter(_is_unknown_failure, results), next((r for r in results if r.known_issue), results[0]))
            self.outcomes["known" if result.known_issue else str(result.status)] += 1
            self._sampler.learn(values, accepted=result.status.executed)
            self.last_refusal = self.last_refusal if result.status.executed else result.reason
            self.executed_any |= result.status.executed
            yield result, self._investigate(Finding(values, result, results)) if _is_unknown_failure(result) else None

    def recall(self, numbers: Mapping[str, int], results: Sequence[Result]) -> None:
        """Treat an earlier search's finding as already reported, if these results show that it still fails."""
        for result in results:
            self._known.annotate(result)
        values = self._space.named(numbers).values
        self._reported += [Finding(values, result, results) for result in filter(_is_unknown_failure, results)]

    def skip(self, tries: int) -> None:
        """Go on from where an interrupted search with the same seed stopped."""
        for _ in range(tries):
            self._draw()

    def _draw(self) -> tuple[Values, Case] | None:
        """Draw a new case. Skip those that would hit a known hang, since each would cost a timeout."""
        hangs = [finding for finding in self._reported if finding.result.status is Status.TIMEOUT]
        for drawn in islice(self._tries, _DRAWS_PER_TRY):
            if drawn.case and not any(hang.lies_within(drawn.values) for hang in hangs):
                return drawn.values, parse_case(drawn.case, self._catalog)
        return None

    def _judge(self, case: Case, options: Options) -> list[Result]:
        self._runner.describe(self.info.name)  # starts a runner if the last one died, outside the time taken below
        start = time.monotonic()
        results = self._run_case(case, options)
        if results[0].status is Status.PASS:
            self._slowest_pass_s = max(self._slowest_pass_s, time.monotonic() - start)
        for result in results:
            self._known.annotate(result)
        return results

    def _investigate(self, failure: Finding) -> Finding | None:
        alike = [f for f in (*self._reported, *self._repeats) if symptom(f.result) == symptom(failure.result)]
        if any(finding.lies_within(failure.values) for finding in alike):
            return None
        if alike and (failure.result.status is Status.TIMEOUT or len(self._repeats) >= MOST_REPEATED_SHRINKS):
            return None
        self.shrinking = failure
        smallest, self.shrinking = self._shrunk(failure), None
        if any(smallest.is_same_bug(finding) for finding in self._reported):
            self._repeats.append(smallest)
            return None
        self._reported.append(smallest)
        return smallest

    def _shrunk(self, failure: Finding) -> Finding:
        # A smaller case should not take much longer than any that passed, so a hang shows sooner than the timeout.
        patience_s = min(self._options.timeout_s, max(_SHORTEST_TIMEOUT_S, 4 * self._slowest_pass_s))
        hangs = failure.result.status is Status.TIMEOUT
        options = replace(self._options, timeout_s=patience_s) if hangs else self._options
        smallest, smallest_case, verdicts = failure, None, {}

        def same_failure(values: Values, case: Case, options: Options) -> Finding | None:
            results = self._judge(case, options)
            alike = (
                result for result in filter(_is_unknown_failure, results) if symptom(result) == symptom(failure.result)
            )
            return next((Finding(values, result, results) for result in alike), None)

        def still_fails(values: Values) -> Values | None:
            nonlocal smallest, smallest_case
            smaller = self._space.at(values)
            if smaller.case is None or smaller.excess(LARGE_BUDGET) > 1:
                return None
            case = parse_case(smaller.case, self._catalog)
            if case.id not in verdicts:
                verdicts[case.id] = same_failure(smaller.values, case, options)
            if (found := verdicts[case.id]) is None:
                return None
            smallest, smallest_case = replace(found, values=smaller.values), case
            self.shrinking = failure if hangs else smallest  # a smaller hang is confirmed only at the end
            return smaller.values

        shrink(failure.values, still_fails)
        if smallest_case and options != self._options:
            return same_failure(smallest.values, smallest_case, self._options) or failure
        return smallest


def _is_unknown_failure(result: Result) -> bool:
    return result.status.went_wrong and not result.known_issue
