"""The steps of `opwatch run --wait`: measure, ask the server for its verdict, and measure doubtful cases again."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from app.cli.client.bench import Executor, Incomplete, Stopped, stoppable
from app.cli.client.order import Order
from app.cli.client.progress import erase_progress, say
from app.cli.client.reports import RunReport
from app.cli.client.server import Refused, Server
from app.compare.rules.gate import GateFinding, GateVerdict
from app.compare.rules.judging import Doubt
from app.compare.rules.remeasuring import measure_until_settled
from opsuite.errors import InputError
from opsuite.known_issues import KnownIssues
from opsuite.results import Json, Result

LONGEST_PAUSE_S = 3  # the pause before measuring again, since another process can slow a CPU for seconds

_Series = tuple[str, str | None, str]  # a case, its variant and a device

_VERDICT = TypeAdapter(GateVerdict)
# Judging needs none of these. Three are bulky, and a date from a clock that runs ahead would be refused.
_NOT_SENT = ("mismatch", "telemetry", "throughput", "measured_at")


class GateSession:
    def __init__(
        self, server: Server, order: Order, bench: Executor, against: str | None, known_issues: Path | None
    ) -> None:
        self._server, self._order, self._bench, self._against = server, order, bench, against
        self._known = KnownIssues.load(known_issues)
        self._question: Json = order.fields() | {"suite": order.suite_name, "against": against, "track": order.track}
        self._report = RunReport(f"{order.filtered_name} on {order.backend}, track {order.track}")

    def judge(self, timeout_s: float) -> RunReport:
        report = self._report
        try:
            with stoppable(timeout_s), closing(self._bench):
                self._server.greet()
                self._order.find_suite(self._server)
                self._question |= {"suite": self._order.suite_name} | self._order.revision
                report.catalog = self._bench.prepare()
                self._fix_baseline()
                verdict = self._measure()
                report.verdict = replace(verdict, notes=[*self._bench.warnings, *verdict.notes])
        except Incomplete as why:
            report.verdict = GateVerdict(problems=[str(why)])
        except Stopped as why:
            report.verdict, report.signal = GateVerdict(problems=[str(why)]), why.signal
        finally:
            erase_progress()
        report.link = self._server.page_of(self._bench.run) if self._bench.run else None
        return report

    def _fix_baseline(self) -> None:
        """Pin the baseline before measuring. This also checks that the token may write and that the baseline exists."""
        try:
            reply = self._server.post("/gate", self._question)
        except Refused as refusal:
            if refusal.blamed != "against":
                raise
            hint = "; to compare files of results, use `opwatch compare`" * Path(self._against or "").is_file()
            raise InputError("--against", refusal.cause + hint) from None
        self._question["as_of"] = reply["as_of"]
        if baseline := reply["baseline"]:
            self._report.subject += f", against {baseline['name']}"
            for gap in baseline["gaps"]:
                say(f"{gap} Running anyway, to record the results.")

    def _measure(self) -> GateVerdict:
        bench = self._bench
        results = bench.measure()
        verdicts: list[GateVerdict] = []

        def find_doubts() -> dict[_Series, Doubt | None]:
            verdicts.append(self._ask(results, provisional=True))
            settles = bench.is_local or self._against  # a plain --wait measures only once
            return {_series(found): found.measure_again if settles else None for found in verdicts[-1].findings}

        def measure_again(suspects: Sequence[_Series], number: int) -> None:
            time.sleep(min(number - 1, LONGEST_PAUSE_S))
            chosen = {_series(found): found.result for found in verdicts[-1].findings}
            results.extend(bench.measure_again([results[chosen[suspect] or 0] for suspect in suspects]))

        measure_until_settled(find_doubts, measure_again, say)
        if not bench.run:
            places = sorted(found.result for found in verdicts[-1].findings if found.result is not None)
            bench.record([results[place] for place in places])
        return self._ask(results, provisional=False)  # so that the server keeps the verdict with the run

    def _ask(self, results: list[Result], provisional: bool) -> GateVerdict:
        for result in results:
            self._known.annotate(result)
        lines = [{k: v for k, v in each.to_json().items() if v is not None and k not in _NOT_SENT} for each in results]
        run_id = self._bench.run["id"] if self._bench.run else None
        reply = self._server.post(
            "/gate", self._question | {"results": lines, "run_id": run_id, "provisional": provisional}
        )
        return _VERDICT.validate_python(reply["verdict"])


def _series(finding: GateFinding) -> _Series:
    return finding.case_id, finding.variant, finding.device
