"""Writing a suite file from a trace."""

from collections import Counter, defaultdict
from pathlib import Path

from app.imports.traces.trace import ProfilerTrace, TimedCall, read_trace
from app.storage.results.cases import row_of_foreign_case
from opsuite.errors import InputError
from opsuite.files import open_seekable
from opsuite.pytorch.capture.calls import OperatorCall, Unmappable
from opsuite.pytorch.capture.captured import Captured, fill, require_writable, write_suite

LARGEST_SHOWN = 10
_LONGEST_LABEL = 150


def write_suite_of(source: Path, target: Path) -> str:
    """Write the suite, and return the report on its coverage, which also goes at the top of the file."""
    require_writable(target)
    try:
        with open_seekable(source) as file:
            trace = read_trace(file)
    except InputError as error:
        place = "" if error.field in ("body", str(source)) else f": {error.field}"
        raise InputError(f"{source}{place}", error.message) from None
    captured, calls = Captured(), Counter[OperatorCall]()
    for timed in trace.calls:
        calls[timed.call] += timed.times.calls
    fill(captured, calls)
    report = "\n".join(_report(trace, captured))
    if not captured.cases:
        raise InputError(str(source), f"nothing in it makes a case, so {target} was not written.\n{report}")
    devices = ", ".join(sorted({timed.device for timed in trace.calls}))
    coverage = {"coverage": share} if (share := round(trace.coverage, 4)) else {}
    description = ". ".join(filter(None, (f"{source.name}, on {devices}", trace.stretch)))
    write_suite(target, captured.cases, report, description=_printable(description), **coverage)
    return report


def _report(trace: ProfilerTrace, captured: Captured) -> list[str]:
    total = f"{trace.nanoseconds / 1e6:,.3f} ms of GPU time"
    steps = f" Their calls are counted over {trace.steps} profiler steps." if trace.steps > 1 else ""
    lines = [f"{len(captured.cases):,} case(s) cover {trace.coverage:.1%} of the trace's {total}.{steps}"]
    lines += filter(None, [trace.impossible_times])
    left_out = defaultdict(list)
    for timed in trace.calls:
        if not timed.is_covered:
            left_out[_describe(timed)].append(timed)
    rows = [(trace.share(same), sum(t.times.calls for t in same), text) for text, same in left_out.items()]
    rows.sort(reverse=True)
    lines += ["The largest calls that they do not cover:"] * bool(rows)
    lines += [f"{share:>7.1%} {count:>6,} × {text}" for share, count, text in rows[:LARGEST_SHOWN]]
    if rest := rows[LARGEST_SHOWN:]:
        lines.append(f"{sum(share for share, *_ in rest):>7.1%} in {len(rest):,} other(s)")
    if caveats := [f"{u.count:>7,} × {u.op}: {u.reason}" for u in captured.unmapped if u.partly]:
        lines += ["Mapped, except for:", *caveats]
    return [_printable(line) for line in lines]


def _describe(timed: TimedCall) -> str:
    mapped = timed.mapped
    reason = str(mapped) if isinstance(mapped, Unmappable) else f"its case leaves out {'; '.join(mapped.left_out)}"
    label = row_of_foreign_case(timed.benchmark).label
    return f"{label if len(label) <= _LONGEST_LABEL else f'{label[:_LONGEST_LABEL]}…'}: {reason}"


def _printable(text: str) -> str:
    """Replace unprintable characters, so that a name from the trace cannot break out of its comment or string."""
    return "".join(character if character.isprintable() else " " for character in text)
