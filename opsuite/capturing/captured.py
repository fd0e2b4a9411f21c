"""What a capture found: its distinct cases, and the calls that they do not fully describe."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from opsuite.capturing.calls import Call, Unmappable
from opsuite.capturing.mapping import map_call
from opsuite.cases import Case
from opsuite.results import Json

# With a few hundred bytes to a case, this keeps the file within what the suite reader takes.
MAX_CASES = 50_000


@dataclass(frozen=True)
class Unmapped:
    op: str  # PyTorch's operator
    reason: str
    count: int  # of calls
    partly: bool  # the calls have cases, and `reason` is what those leave out


@dataclass
class Captured:
    cases: list[Json] = field(default_factory=list)  # as in a cases file, in the order of their first calls
    unmapped: list[Unmapped] = field(default_factory=list)  # the most frequent first

    def __str__(self) -> str:
        lines = [f"{len(self.cases):,} case{'s' * (len(self.cases) != 1)}"]
        for partly, title in ((False, "Not mapped:"), (True, "Mapped, except for:")):
            rows = [f"{u.count:>7,} × {u.op}: {u.reason}" for u in self.unmapped if u.partly == partly]
            lines += [title, *rows] if rows else []
        return "\n".join(lines)


def fill(captured: Captured, calls: Mapping[Call, int]) -> None:
    cases: dict[str, Case] = {}
    operators: defaultdict[str, Counter[str]] = defaultdict(Counter)
    taken_back: Counter[str] = Counter()
    caveats: defaultdict[str, set[str]] = defaultdict(set)
    unmapped: Counter[tuple[str, str, bool]] = Counter()
    for call, count in calls.items():
        try:
            mapped = map_call(call)
            if len(cases) + sum(case.id not in cases for case in mapped.cases) > MAX_CASES:
                raise Unmappable(f"it is past the limit of {MAX_CASES:,} cases")
        except Unmappable as refusal:
            unmapped[call.operator, str(refusal), False] += count
            continue
        for case in mapped.cases:
            cases.setdefault(case.id, case)
            operators[case.id][call.operator] += count
            caveats[case.id].update(mapped.left_out)
        taken_back.update({case.id: count for case in mapped.includes})
        for phrase in mapped.left_out:
            unmapped[call.operator, phrase, True] += count
    captured.cases = [
        case.canonical | {"calls": total, "source": _source(operators[key], caveats[key])}
        for key, case in cases.items()
        if (total := operators[key].total() - taken_back[key]) > 0
    ]
    captured.unmapped = [Unmapped(op, reason, count, partly) for (op, reason, partly), count in unmapped.most_common()]


def _source(operators: Counter[str], caveats: set[str]) -> str:
    calls = ", ".join(f"{count:,} × {operator}" for operator, count in operators.items())
    return f"{calls}; except for {'; '.join(sorted(caveats))}" if caveats else calls
