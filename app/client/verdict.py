"""What became of each case, and what that adds up to."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from app.client.progress import tally
from opsuite.report import ALL_PASSED, BAD_USAGE_OR_NOTHING_RAN, WENT_WRONG


class Kind(StrEnum):
    """Worst first."""

    NEW_FAILURE = "new failure"
    FAILURE = "failure"  # where there is no baseline to call it new or old
    SLOWER = "slower"
    LOST = "lost coverage"
    UNSETTLED = "slow but disturbed"
    OLD_FAILURE = "already failing"
    KNOWN = "known issue"
    FIXED = "fixed"
    FASTER = "faster"
    PLAN_GONE = "plan gone"
    NOT_RUN = "not run"
    UNTIMED = "timing not compared"
    NEW = "new"
    UNCHANGED = "unchanged"
    PASSED = "passed"

    @property
    def blocks(self) -> bool:
        return self in (Kind.NEW_FAILURE, Kind.FAILURE, Kind.SLOWER, Kind.LOST)

    @property
    def is_listed(self) -> bool:
        """The others are only counted."""
        return self not in (Kind.NOT_RUN, Kind.UNTIMED, Kind.NEW, Kind.UNCHANGED, Kind.PASSED)

    @property
    def plural(self) -> str:
        return re.sub(r"\b(failure|issue|plan|timing)\b", r"\1s", self)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    case: str  # its label, with the variant
    device: str
    detail: str = ""
    ratio: float = 1.0


@dataclass
class GateReport:
    subject: str = ""  # what ran, and against what
    link: str | None = None
    findings: list[Finding] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why there can be no verdict
    notes: list[str] = field(default_factory=list)
    signal: int | None = None  # the one that stopped the gate

    @property
    def exit_code(self) -> int:
        kinds = {finding.kind for finding in self.findings}
        if self.signal:
            return 128 + self.signal
        if self.problems:
            return BAD_USAGE_OR_NOTHING_RAN
        if any(kind.blocks for kind in kinds):
            return WENT_WRONG
        return BAD_USAGE_OR_NOTHING_RAN if Kind.UNSETTLED in kinds else ALL_PASSED

    @property
    def word(self) -> str:
        return {ALL_PASSED: "Passed", WENT_WRONG: "Blocked"}.get(self.exit_code, "No verdict")

    @property
    def totals(self) -> str:
        counts = Counter(finding.kind for finding in self.findings)
        return tally({kind if counts[kind] == 1 else kind.plural: counts[kind] for kind in Kind})

    def listed(self) -> dict[Kind, list[Finding]]:
        """The findings worth a line each: the worst kind first, and in each the greatest change."""
        ranked = sorted(self.findings, key=lambda finding: -max(finding.ratio, 1 / finding.ratio))
        return {kind: some for kind in Kind if kind.is_listed and (some := [f for f in ranked if f.kind is kind])}

    @property
    def on_several_devices(self) -> bool:
        return len({finding.device for finding in self.findings}) > 1
