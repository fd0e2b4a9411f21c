"""The gate's rules for one case. docs/pull-requests.md has them as a table."""

import json
from dataclasses import dataclass

from app.client.limits import Limits
from app.client.readings import GateResult, Key, times_of
from app.client.verdict import Finding, Kind
from app.detection import MIN_REMEASUREMENTS
from opsuite.cases import Catalog, parse_case
from opsuite.errors import InputError
from opsuite.units import format_seconds


@dataclass(frozen=True)
class Rules:
    catalog: Catalog
    limits: Limits
    timings: dict[Key, int]  # the undisturbed ones of each case that was measured again
    has_baseline: bool

    def judge(self, base: GateResult | None, head: GateResult) -> Finding:
        ran_before = base if base and base.status.executed else None
        if not head.status.executed:
            if ran_before:
                return self._finding(_loss_of(head), head, _trouble(head))
            return self._finding(Kind.NOT_RUN, head, _trouble(head))
        if head.status.went_wrong:
            return self._failure(ran_before, head)
        if head.result.fixed_issue and not self.limits.is_slow(base, head):
            return self._finding(Kind.FIXED, head, f"passes despite {head.result.fixed_issue['url']}")
        if not ran_before:
            return self._finding(Kind.NEW if self.has_baseline else Kind.PASSED, head)
        if ran_before.status.went_wrong:
            return self._finding(Kind.FIXED, head, f"was {_trouble(ran_before)}")
        return self._timing(ran_before, head)

    def dropped(self, base: GateResult) -> Finding:
        return self._finding(_loss_of(base), base, "the baseline ran it, and this run does not hold it")

    def _failure(self, base: GateResult | None, head: GateResult) -> Finding:
        if issue := head.result.known_issue:
            return self._finding(Kind.KNOWN, head, f"{issue['url']} ({_trouble(head)})")
        if base and base.status.went_wrong:
            change = f"was {base.status}, now " if base.status is not head.status else ""
            return self._finding(Kind.OLD_FAILURE, head, change + _trouble(head))
        flaky = "passed at first, then " if head.key in self.timings else ""
        return self._finding(Kind.NEW_FAILURE if self.has_baseline else Kind.FAILURE, head, flaky + _trouble(head))

    def _timing(self, base: GateResult, head: GateResult) -> Finding:
        if not (times := times_of(base, head)):
            return self._finding(Kind.UNTIMED, head)
        before, after = times
        ratio = after / before
        detail = f"{format_seconds(before)} → {format_seconds(after)}, {ratio:.2f}× the time"
        if self.limits.is_slow(base, head):
            if (count := self.timings.get(head.key, 0)) >= MIN_REMEASUREMENTS:
                return self._finding(Kind.SLOWER, head, f"{detail}, at best in {count} measurements", ratio)
            return self._finding(Kind.UNSETTLED, head, f"{detail}, with {count} undisturbed measurement(s)", ratio)
        if ratio * self.limits.of(base, head) <= 1:
            return self._finding(Kind.FASTER, head, detail, ratio)
        return self._finding(Kind.UNCHANGED, head, detail, ratio)

    def _finding(self, kind: Kind, reading: GateResult, detail: str = "", ratio: float = 1.0) -> Finding:
        result = reading.result
        try:
            label = parse_case(result.case, self.catalog).label
        except InputError:  # a case of the baseline whose op is gone
            label = json.dumps(result.case, ensure_ascii=False)
        return Finding(kind, label + (f" [{result.variant}]" if result.variant else ""), result.device, detail, ratio)


def _loss_of(reading: GateResult) -> Kind:
    """Plans come and go with a library's heuristics. It is the default that users get."""
    return Kind.PLAN_GONE if reading.result.variant else Kind.LOST


def _trouble(reading: GateResult) -> str:
    return f"{reading.status}: {reading.result.reason}" if reading.result.reason else str(reading.status)
