"""The steps of `opwatch run --wait`: measure, ask the server for its verdict, and measure again where it doubts."""

import time
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter

from app.client.bench import Bench, Incomplete, Stopped, stoppable
from app.client.order import Order
from app.client.progress import erase_progress, say
from app.client.reports import Report
from app.client.server import Refused, Server
from app.compare.rules.gate import GateVerdict
from opsuite.errors import InputError
from opsuite.known_issues import KnownIssues
from opsuite.results import Json, Result

# The pause before each further measurement. A busy neighbour slows a CPU for seconds on end.
GPU_PAUSES_S = (0.0, 1.0, 2.0)
CPU_PAUSES_S = (0.0, 1.0, 2.0, 4.0, 8.0)
SETTLING_ROUNDS = 2  # for an unsteady CPU timing that has no baseline

_VERDICT = TypeAdapter(GateVerdict)
_JUDGED_FIELDS = (
    *("case", "backend", "variant", "device", "device_kind", "env", "ran", "status", "faults", "reason"),
    *("median_s", "timing", "disturbed", "known_issue", "fixed_issue"),
)


class Gate:
    def __init__(
        self, server: Server, order: Order, bench: Bench, against: str | None, known_issues: Path | None
    ) -> None:
        self._server, self._order, self._bench, self._against = server, order, bench, against
        self._known = KnownIssues.load(known_issues)
        self._question: Json = order.fields() | {"suite": order.suite_name, "against": against}
        self._report = Report(f"{order.filtered_name} on {order.backend}, track {order.track}")

    def judge(self, timeout_s: float) -> Report:
        report = self._report
        try:
            with stoppable(timeout_s), closing(self._bench):
                self._server.greet()
                self._order.find_suite(self._server)
                self._question |= self._order.revision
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
        """Before the work is done, this also shows whether the token may write and the baseline exists."""
        try:
            reply = self._server.post("/gate", self._question)
        except Refused as refusal:
            if refusal.message.startswith("against: "):
                raise InputError("--against", refusal.message.removeprefix("against: ")) from None
            raise
        self._question["as_of"] = reply["as_of"]
        if baseline := reply["baseline"]:
            self._report.subject += f", against {baseline['name']}"
            for gap in baseline["gaps"]:
                say(f"{gap} Running anyway, to record the results.")

    def _measure(self) -> GateVerdict:
        bench = self._bench
        results = bench.measure()
        for done in count():
            verdict = self._ask(results)
            settles = done < SETTLING_ROUNDS and (bench.is_local or self._against)  # a plain --wait is one run
            doubts = [f for f in verdict.findings if f.measure_again and (settles or f.measure_again != "unsteady")]
            suspects = [results[finding.result] for finding in doubts if finding.result is not None]
            pauses = CPU_PAUSES_S if any(result.device_kind == "cpu" for result in suspects) else GPU_PAUSES_S
            if not suspects or done >= len(pauses):
                break
            looks = " or ".join(sorted({str(finding.measure_again) for finding in doubts}))
            say(f"{len(suspects):,} case(s) look {looks}. Measuring again, round {done + 1}.")
            time.sleep(pauses[done])
            results += bench.measure_again(suspects)
        if bench.run:
            return verdict
        bench.record([results[finding.result] for finding in verdict.findings if finding.result is not None])
        return self._ask(results)  # so that the server keeps the verdict with the run

    def _ask(self, results: list[Result]) -> GateVerdict:
        for result in results:
            self._known.annotate(result)
        lines = [{name: getattr(result, name) for name in _JUDGED_FIELDS} for result in results]
        run_id = self._bench.run["id"] if self._bench.run else None
        reply = self._server.post("/gate", self._question | {"results": lines, "run_id": run_id})
        return _VERDICT.validate_python(reply["verdict"])
