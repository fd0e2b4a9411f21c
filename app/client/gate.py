"""The steps of `opwatch run --wait`, from the baseline to the verdict."""

from contextlib import closing
from pathlib import Path

from app.client.baseline import Baseline, read_baseline
from app.client.bench import Bench, Incomplete
from app.client.coverage import dropped_cases
from app.client.findings import Rules
from app.client.limits import Limits
from app.client.order import Order
from app.client.progress import erase_progress, say
from app.client.readings import Readings, devices_of
from app.client.remeasure import Remeasurement
from app.client.server import Server
from app.client.stopping import Stopped, stoppable
from app.client.verdict import GateReport
from app.rules.environments import stack_difference
from opsuite.known_issues import KnownIssues

_MOST_CHANGES = 12


class Gate:
    def __init__(
        self, server: Server, order: Order, bench: Bench, against: str | None, known_issues: Path | None
    ) -> None:
        self._server, self._order, self._bench, self._against = server, order, bench, against
        self._known = KnownIssues.read(known_issues) if known_issues else KnownIssues()
        self._verdict = GateReport(f"{order.filtered_name} on {order.backend}, track {order.track}")

    def judge(self, timeout_s: float) -> GateReport:
        verdict = self._verdict
        try:
            with stoppable(timeout_s), closing(self._bench):
                self._judge()
        except Incomplete as why:
            verdict.problems.append(str(why))
        except Stopped as why:
            verdict.problems.append(str(why))
            verdict.signal = why.signal
        finally:
            erase_progress()
        verdict.link = self._server.page_of(self._bench.run) if self._bench.run else None
        return verdict

    def _judge(self) -> None:
        server, bench, verdict = self._server, self._bench, self._verdict
        server.greet()
        catalog, limits, baseline = bench.prepare(), Limits(server), self._read_baseline()
        base = baseline.readings if baseline else {}

        remeasurement = Remeasurement(limits, base, bench.measure())
        remeasurement.hold(bench, settle_new=bench.is_local or baseline is not None)  # a plain --wait is one run
        for reading in remeasurement.best.values():
            self._known.annotate(reading.result)
        head = bench.record(remeasurement.best)
        assert bench.run
        limits.learn_noise(base, head, bench.run["id"])

        rules = Rules(catalog, limits, remeasurement.timings, has_baseline=bool(base))
        verdict.findings = [rules.judge(base.get(key), reading) for key, reading in head.items()]
        if not devices_of(head):
            reasons = (reading.result.reason for reading in head.values())
            verdict.problems.append(f"Nothing was executed: {next(filter(None, reasons), 'no case gave a result')}")
        if baseline:
            verdict.problems += baseline.gaps(head, self._order.backend)
            dropped = dropped_cases(server, self._order, baseline, head, bench.run["id"])
            verdict.findings += map(rules.dropped, (dropped or {}).values())
            if dropped is None and not verdict.problems:
                name = self._order.suite_name
                verdict.notes.append(f"The baseline has no run of {name}, so a case dropped from it would not show.")
            verdict.notes += _differences(base, head)

    def _read_baseline(self) -> Baseline | None:
        if self._against is None:
            return None
        baseline = read_baseline(self._server, self._against, self._order)
        self._verdict.subject += f", against {baseline.name}"
        for gap in baseline.gaps({}, self._order.backend):
            say(f"{gap} Running all the same, to record the results.")
        return baseline


def _differences(base: Readings, head: Readings) -> list[str]:
    """What else a reader needs to weigh the comparison: the software that changed, and the devices left out."""
    changes = {
        f"{name} {change['before'] or 'none'} → {change['after'] or 'none'}"
        for key in base.keys() & head.keys()
        for name, change in stack_difference(base[key].result.env, head[key].result.env).items()
    }
    cases = {key.case_id for key in head}
    elsewhere = devices_of({key: reading for key, reading in base.items() if key.case_id in cases})
    left_out = sorted(elsewhere - {key.device for key in head})
    return [
        *([f"Changed since the baseline: {'; '.join(sorted(changes)[:_MOST_CHANGES])}."] if changes else []),
        *([f"The baseline also ran on {', '.join(left_out)}, and this run did not."] if left_out else []),
    ]
