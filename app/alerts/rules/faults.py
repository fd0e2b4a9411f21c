"""The problems that outcomes and outputs show: wrong, flaky, not run, changed output, and a faulty or disturbed node.

Each `judge_` function looks at the newest point. It ends the problems that this point clears, and opens new ones.
"""

from datetime import timedelta
from itertools import pairwise

from app.alerts.rules.evidence import weigh_fault
from app.alerts.rules.problems import WINDOW, Ledger, NeedsMoreHistory, SeriesProblem
from app.rules.comparable import (
    IN_MODEL,
    IsBad,
    Point,
    Points,
    can_resolve,
    heads,
    is_straggler,
    leading,
    lineage,
    method_setting,
    same_method,
    spell_start,
)
from app.rules.onsets import (
    Onset,
    OutputEvent,
    is_steady,
    is_wrong,
    onset_at,
    onset_of,
    output_changes,
    verdicts,
    wrong_since,
)
from app.rules.outcomes import NOT_RUN, Outcome
from app.rules.outputs import OutputChange, output_change
from app.rules.symptoms import Ending, Symptom
from app.rules.verdicts import can_clear, is_graver

CALM = 10  # flips are counted among this many points, and as many without a flip end a flaky problem
FLIPS_ON_ONE_STACK = 3
FLIPS_ACROSS_STACKS = 5  # where each point has a new commit, one break and its fix are no flakiness
STAYS_DISTURBED = 3  # points in a row on one node
SIDE_BY_SIDE = timedelta(hours=1)

_OUTPUT_SYMPTOMS = {
    OutputChange.OUTPUT_CHANGED: Symptom.OUTPUT_CHANGED,
    OutputChange.NO_LONGER_DETERMINISTIC: Symptom.NONDETERMINISTIC,
}


def did_not_run(point: Point) -> bool:
    return point.outcome in NOT_RUN


def has_ended(problem: SeriesProblem, points: Points, is_bad: IsBad) -> bool:
    """Whether the newest point ends the problem.

    A good result from an old stack does not, while the stack that went bad, or a bad newer one, is still in use.
    """
    return not is_bad(points[-1]) and not is_bad(leading(points)) and can_resolve(points, problem.stack, problem.since)


def is_old_news(ledger: Ledger, points: Points, symptom: Symptom) -> bool:
    """Whether the newest point is from a node that still waits for the upgrade which ended an earlier problem."""
    stack = points[-1].place.stack
    return any(p.symptom is symptom and p.stack == stack for p in ledger.problems) and is_straggler(points, points[-1])


def is_beside(point: Point, other: Point) -> bool:
    """Whether one run measured the case on two nodes at about the same time."""
    is_close = point.run_id == other.run_id and abs(point.at - other.at) <= SIDE_BY_SIDE
    return is_close and point.place.node != other.place.node


def judge_nodes(ledger: Ledger, points: Points, point: Point) -> None:
    """Open or end the problems of the point's node. `points` also has the later ones measured beside `point`.

    A node's problem ends only with a good result from that node, or when the node is no longer in use.
    """
    if did_not_run(point):
        return
    in_use = {head.place.node for head in heads([each for each in points if not did_not_run(each)])}
    for problem in ledger.ongoing(Symptom.FAULTY_NODE, Symptom.DISTURBED_NODE):
        if problem.node not in in_use or (problem.node == point.place.node and _is_healthy(problem, point)):
            ledger.end(problem, Ending.RECOVERED, point)
    accused = {p.symptom for p in ledger.ongoing(*Symptom) if p.node == point.place.node}
    if Symptom.FAULTY_NODE in accused:
        return
    judged = verdicts(points)
    own = [
        each for each in judged if each.place.node == point.place.node and (each.at, each.id) <= (point.at, point.id)
    ]
    if is_wrong(point) and point.place.node and (onset := _confined_fault(own, judged)):
        ledger.open(Symptom.FAULTY_NODE, point, onset)
    elif point.disturbed and Symptom.DISTURBED_NODE not in accused and (onset := _lasting_disturbance(own)):
        ledger.open(Symptom.DISTURBED_NODE, point, onset)


def judge_correctness(ledger: Ledger, whole: Points) -> None:
    newest, executed = whole[-1], [p for p in ledger.without_faulty_nodes(whole[-WINDOW - 1 :]) if not did_not_run(p)]
    if not executed or executed[-1] is not newest:
        return
    for problem in reversed(ledger.ongoing(Symptom.WRONG, Symptom.FLAKY)):
        if ending := _correctness_ending(problem, *_judged_as(ledger, problem.outcome, executed), newest):
            ledger.end(problem, ending, newest)
    standing = ledger.ongoing(Symptom.WRONG, Symptom.FLAKY)
    if not (is_wrong(newest) and all(is_graver(newest.outcome, problem.outcome) for problem in standing)):
        return
    points, is_bad = _judged_as(ledger, newest.outcome, executed)
    if is_old_news(ledger, points, Symptom.WRONG):
        return
    onset = wrong_since(ledger.without_past_problems(ledger.without_faulty_nodes(whole), Symptom.WRONG), newest)
    if onset.last_good is None and not ledger.history.is_whole:
        raise NeedsMoreHistory
    if _is_flaky(lineage(points, newest), is_bad):
        ledger.open(Symptom.FLAKY, newest, onset)
    else:
        ledger.open(weigh_fault(ledger.history, newest), newest, onset)
        ledger.suspect(newest, onset)


def judge_coverage(ledger: Ledger, points: Points) -> None:
    """Open or end the problem that a case does not run. A variant that stops running gets only a note on its run."""
    newest = points[-1]
    for problem in ledger.ongoing(Symptom.VANISHED, Symptom.NOT_RUN):
        if problem.symptom is Symptom.VANISHED or has_ended(problem, points, did_not_run):
            ledger.end(problem, Ending.RECOVERED, newest)
    if not (ledger.history.is_default_plan and did_not_run(newest)) or all(map(did_not_run, points)):
        return
    if not (ledger.ongoing(Symptom.NOT_RUN) or is_old_news(ledger, points, Symptom.NOT_RUN)):
        onset = onset_of(ledger.without_past_problems(points, Symptom.NOT_RUN), newest, did_not_run)
        if onset.last_good:
            ledger.open(Symptom.NOT_RUN, newest, onset)


def judge_outputs(ledger: Ledger, window: Points) -> None:
    newest, points = window[-1], [point for point in ledger.without_faulty_nodes(window) if point.bits]
    if not points or points[-1] is not newest:
        return
    standing = ledger.ongoing(*_OUTPUT_SYMPTOMS.values())
    # Until its output is accepted, an open problem also covers later changes, including a change back.
    covered = {problem.symptom for problem in standing if not ledger.acceptance(problem, newest)}
    for problem in standing:
        if _has_old_output(problem, points):
            ledger.end(problem, Ending.RECOVERED, newest)
    if any(newest.id in watched for watched in ledger.history.watches):
        for event in output_changes(points):
            symptom = _OUTPUT_SYMPTOMS[event.change]
            if event.after is newest and symptom not in covered and _is_new_output(points, event):
                ledger.open(symptom, newest, event.onset)


def _judged_as(ledger: Ledger, outcome: Outcome | None, executed: Points) -> tuple[Points, IsBad]:
    """Return the points that bear on a failure of this kind, and the test for it.

    A crash that follows a wrong result is judged as a separate problem.
    """
    for problem in ledger.ongoing(Symptom.WRONG, Symptom.FLAKY):
        if is_graver(outcome, milder := problem.outcome):
            return executed, lambda point: is_graver(point.outcome, milder)
    return verdicts(executed), is_wrong


def _correctness_ending(problem: SeriesProblem, points: Points, is_bad: IsBad, newest: Point) -> Ending | None:
    if points[-1] is not newest:
        return None
    is_mended = has_ended(problem, points, is_bad) and can_clear(newest.outcome, problem.outcome)
    if problem.symptom is Symptom.FLAKY:
        line = [point for point in lineage(points, newest) if problem.spans(point) and point.id != problem.first_bad_id]
        if len(line) < CALM or _flips(line, is_bad):
            return None
        if is_bad(newest):
            return Ending.SUPERSEDED
    return Ending.RECOVERED if is_mended else None


def _is_flaky(line: Points, is_bad: IsBad) -> bool:
    on_its_stack = [point for point in line if point.place.stack == line[-1].place.stack]
    return _flips(on_its_stack, is_bad) >= FLIPS_ON_ONE_STACK or _flips(line, is_bad) >= FLIPS_ACROSS_STACKS


def _flips(points: Points, is_bad: IsBad) -> int:
    return sum(is_bad(one) != is_bad(other) for one, other in pairwise(points[-CALM:]))


def _confined_fault(of_node: Points, points: Points) -> Onset | None:
    """Find where a node began to fail, if other nodes with the same software passed in the meantime."""
    head = of_node[-1]
    own = [point for point in of_node if point.place.stack == head.place.stack]
    start = spell_start(own, is_wrong)
    first_bad = own[start]
    others = [p for p in points if p.place.stack == head.place.stack and p.place.node not in (None, head.place.node)]
    beside = [point for point in others if is_beside(point, head)]
    # A single failure and a later pass elsewhere may just be a fault and its fix.
    between = [point for point in others if first_bad.at <= point.at <= head.at]
    if not (beside or between) or any(is_wrong(p) for p in others if p.at >= first_bad.at or p in beside):
        return None
    return onset_at(own, start)


def _lasting_disturbance(of_node: Points) -> Onset | None:
    # A trace has no readings of its GPU. Its timings count as disturbed only if the trace itself is incomplete.
    start = spell_start(of_node, lambda point: point.disturbed and point.method != IN_MODEL)
    return onset_at(of_node, start) if len(of_node) - start >= STAYS_DISTURBED else None


def _is_healthy(problem: SeriesProblem, point: Point) -> bool:
    if problem.symptom is Symptom.DISTURBED_NODE:
        return point.seconds > 0 or point.method == IN_MODEL
    if problem.before_s and problem.after_s:
        is_fast = 0 < point.seconds < (problem.before_s + problem.after_s) / 2
        return is_fast and same_method(method_setting(point.method), problem.timing_method)
    return not is_wrong(point)


def _has_old_output(problem: SeriesProblem, points: Points) -> bool:
    def shows_it(point: Point) -> bool:
        change = output_change(problem.before_bits, point.bits)
        return change is not None and _OUTPUT_SYMPTOMS[change] is problem.symptom

    if not has_ended(problem, points, shows_it):
        return False
    return points[-1].bits == problem.before_bits if problem.symptom is Symptom.OUTPUT_CHANGED else is_steady(points)


def _is_new_output(points: Points, event: OutputEvent) -> bool:
    """Whether the output is new on this stack. An autotuner, or a mixed fleet, alternates between a few outputs."""
    before, after = event.before, event.after
    if event.change is OutputChange.NO_LONGER_DETERMINISTIC or before.place.stack != after.place.stack:
        return True
    earlier = points[: points.index(before)]
    return not any((point.bits, point.place.stack) == (after.bits, after.place.stack) for point in earlier)
