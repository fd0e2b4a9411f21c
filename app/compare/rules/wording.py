"""What reports call each verdict, and the sentence that says what happened to a case."""

from collections.abc import Sequence

from app.compare.rules.judging import ComparedPair, Excuse, MeasureChange, new_faults
from app.compare.rules.pairing import ResultSummary
from app.compare.rules.standards import Standard
from app.rules.causes import explain
from app.rules.comparable import is_forced_by_kernel, same_setting
from app.rules.cost import with_costs
from app.rules.environments import Difference
from app.rules.measures import spell_change
from app.rules.verdicts import PairVerdict
from opsuite.results import Status
from opsuite.units import format_seconds

WORDS = {
    PairVerdict.NEWLY_FAILING: "new failure",
    PairVerdict.SLOWER: "slower",
    PairVerdict.MORE_MEMORY: "more memory",
    PairVerdict.LOOSENED: "loosened bound",
    PairVerdict.ONLY_BASE: "lost coverage",
    PairVerdict.NOT_COMPARED: "not compared",
    PairVerdict.STILL_FAILING: "already failing",
    PairVerdict.FIXED: "fixed",
    PairVerdict.FASTER: "faster",
    PairVerdict.ONLY_HEAD: "new",
    PairVerdict.WITHIN_NOISE: "unchanged",
}
WORDS_WITHOUT_BASE = {PairVerdict.NEWLY_FAILING: "failure", PairVerdict.ONLY_HEAD: "passed"}
WITH_CAUSES = (PairVerdict.SLOWER, PairVerdict.MORE_MEMORY, PairVerdict.FASTER)


def what_happened(pair: ComparedPair) -> str:
    story = _story(pair)
    if pair.verdict in (PairVerdict.SLOWER, PairVerdict.FASTER):
        story = with_costs(story, pair.costs)
    if pair.verdict in WITH_CAUSES:
        story = "; ".join(filter(None, [story, *map(spell_shift, pair.shifts), *causes_of(pair)]))
    if not pair.is_loosened:
        return story
    base, head = (next(filter(None, map(_bound_note, side)), "the usual bound") for side in pair.tries)
    return "; ".join(filter(None, [f"now held to {head}, and before to {base}", story]))


def spell_shift(shift: MeasureChange) -> str:
    measure = shift.measure
    levels = f"{measure.spell(shift.before)} → {measure.spell(shift.after)}"
    return f"{measure.noun} {levels} ({spell_change(shift.ratio, measure)})"


def needs_causes(pair: ComparedPair) -> bool:
    """Another backend is expected to do other things."""
    return pair.verdict in WITH_CAUSES and bool(pair.base and pair.head and pair.base.backend == pair.head.backend)


def causes_of(pair: ComparedPair) -> list[str]:
    if not (needs_causes(pair) and pair.base and pair.base.whole and pair.head and pair.head.whole):
        return []
    return explain(pair.base.whole, pair.head.whole, with_baseline=pair.verdict is PairVerdict.SLOWER)


def threshold_note(standard: Standard, results: Sequence[ResultSummary]) -> str:
    shares = sorted({(standard.on_cpu if found.on_cpu else standard.on_gpu).min_change for found in results})
    return f"A change of time under {', or on a CPU '.join(f'{100 * share:g}%' for share in shares)} counts as noise."


def spell_difference(difference: Difference) -> str:
    return "; ".join(f"{name} {c['before'] or 'none'} → {c['after'] or 'none'}" for name, c in difference.items())


def _story(pair: ComparedPair) -> str:
    base, head = pair.base, pair.head
    if head is None:
        return f"was {base.status if base else 'absent'}, and is missing now"
    if head.status is not Status.PASS:
        return _trouble(pair, head)
    if base and pair.ratio:
        return _time_change(pair, base, head)
    if head.whole and (issue := head.whole.fixed_issue):
        return f"passes despite {issue['url']}"
    if base is None or not base.status.executed:
        return f"held to {note}" if (note := _bound_note(head)) else ""
    if base.status.went_wrong:
        return f"was {base.trouble}" + ", and nothing has checked its output" * (
            pair.verdict is PairVerdict.NOT_COMPARED
        )
    return "" if pair.excuse else _why_not_compared(base, head)


def _trouble(pair: ComparedPair, head: ResultSummary) -> str:
    base = pair.base
    if pair.excuse is Excuse.KNOWN and head.whole and head.whole.known_issue:
        return f"{head.whole.known_issue['url']} ({head.trouble})"
    if not head.status.went_wrong:
        return head.trouble
    if base and base.status.went_wrong and base.status is not head.status:
        return f"was {base.status}, now {head.trouble}"
    if base and base.status.went_wrong and (faults := new_faults(pair.tries.base, head)):
        return f"now also {', '.join(faults)}: {head.trouble}"
    return "passed at first, then " * (pair.tries.head[0].status is Status.PASS) + head.trouble


def _time_change(pair: ComparedPair, base: ResultSummary, head: ResultSummary) -> str:
    """On a CPU, the ratio is that of the fastest calls, which need not be that of the medians."""
    assert base.median_s
    assert head.median_s
    assert pair.ratio
    ratio = f"{pair.ratio:.2f}× the time"
    basis = "" if ratio == f"{head.median_s / base.median_s:.2f}× the time" else " by their fastest calls"
    parts = [f"{format_seconds(base.median_s)} → {format_seconds(head.median_s)}", ratio + basis]
    count = sum(found.trusted_s is not None for found in pair.tries.head)
    if pair.verdict is PairVerdict.NOT_COMPARED:
        parts.append("in its only undisturbed measurement")
    elif pair.verdict is PairVerdict.SLOWER and count > 1:
        parts.append(f"in the best of {count} measurements")
    if is_forced_by_kernel(head.method) and not is_forced_by_kernel(base.method):
        parts.append(f"and it has begun to wait for the GPU or to use other streams ({head.method})")
    return ", ".join(parts)


def _why_not_compared(base: ResultSummary, head: ResultSummary) -> str:
    for side, found in (("the new result", head), ("the baseline", base)):
        if not found.median_s:
            return f"{side} has no timing"
        if found.disturbed:
            causes = "; ".join(found.whole.disturbed) if found.whole else ""
            return f"the timing of {side} is disturbed" + f" ({causes})" * bool(causes)
    if same_setting(base.method, head.method):
        return "the baseline has a peak memory, and that of the new result is unknown"
    return f"timed by {head.method}, and the baseline only by {base.method}"


def _bound_note(found: ResultSummary) -> str | None:
    return found.whole.bound_note if found.whole else None
