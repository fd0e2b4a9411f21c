"""What a capture found, and writing it as a suite file. Only an earlier capture is ever overwritten."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opsuite.cases.case import Case
from opsuite.errors import InputError
from opsuite.pytorch.capture.calls import OperatorCall, Unmappable
from opsuite.pytorch.capture.mapping import map_call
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


def fill(captured: Captured, calls: Mapping[OperatorCall, int]) -> None:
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


_HEADING = "# Written by opsuite.capture, which replaces this file for as long as this line stands first."


def require_writable(path: Path) -> None:
    """Raise InputError if the file cannot be written. This is checked before the model's possibly long run."""
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(str(path), "cannot be written: its folder is missing or read-only")
    if path.exists() and not (path.is_file() and _is_replaceable(path)):
        raise InputError(str(path), "exists and is not an earlier capture; remove it, or choose another name")


def write_suite(path: Path, cases: list[Json], comment: str, **top: str | float) -> None:
    lines = [_HEADING, "#", *(f"# {line}" for line in comment.splitlines()), *_assignments(top)]
    for case in cases:
        lines += ["", "[[case]]", *_assignments(case)]
    # The ranks of a distributed job may all write at once.
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        draft.write_text("\n".join([*lines, ""]), encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _assignments(table: Json) -> list[str]:
    """Format TOML assignments. For numbers, lists and strings, JSON is also valid TOML."""
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]


def _is_replaceable(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(_HEADING)) in ("", _HEADING)
