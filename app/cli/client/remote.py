"""Measuring on a server's workers."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import fields

import typer

from app.cli.client.bench import Executor, Incomplete
from app.cli.client.order import Order
from app.cli.client.progress import ProgressLine, one_line, say, so_far
from app.cli.client.server import Refused, Server, ServerError
from app.rules.names import REMEASURES_LABEL, SUITE_LABEL
from opsuite.backends.catalog import catalog_for
from opsuite.cases.case import DRAWN, Case, Catalog
from opsuite.errors import InputError
from opsuite.results import Json, Result
from opsuite.spec.schema import Schema

POLL_EVERY_S = 0.5
NO_WORKER_PATIENCE_S = 30.0
LOST_WORKER_PATIENCE_S = 120.0  # longer, because a worker that matched at first may be restarting
GPU_IN_USE_PATIENCE_S = 900.0
_RESULT_FIELDS = [field.name for field in fields(Result)]


class RemoteBench(Executor):
    def __init__(self, server: Server, order: Order) -> None:
        super().__init__(server, order)
        self._what: Json = {}
        self._unanswered: tuple[Json, str] | None = None  # a request for a run, and its key
        self._unfinished: Json | None = None

    def prepare(self) -> Catalog:
        order = self._order
        listed = self._server.each("/ops", {"backend": order.backend})
        catalog = catalog_for(order.backend, {op["name"]: Schema.from_json(op) for op in listed if not op["summary"]})
        self._what = {"labels": order.labels}
        if order.is_named:
            self._what |= {"suite": order.suite} | order.revision
        else:
            self._what["cases"] = [_as_sent(case) for case in order.read_cases(catalog)]
            self._what["labels"] = order.labels | {SUITE_LABEL: order.suite_name}
        return catalog

    def queue(self, backends: Sequence[str]) -> None:
        """Start a run on each backend or on none, and leave them to the server."""
        if not self._order.is_named:
            self._order.find_suite(self._server)
        self.prepare()
        first = self._start(self._what | ({"backends": backends} if len(backends) > 1 else {}))
        for run in (first, *(self._server.get(f"/runs/{run_id}") for run_id in first["run_ids"][1:])):
            self._order.tell_models(self._server, run)
            typer.echo(one_line(self._announcement(run)))
            if run["waiting_reason"]:
                say(run["waiting_reason"])

    def measure(self) -> list[Result]:
        self.run = self._start(self._what)
        self._order.tell_models(self._server, self.run)
        say(self._announcement(self.run))
        return self._results(self.run)

    def measure_again(self, suspects: Sequence[Result]) -> list[Result]:
        """Measure again in new runs on the same track, so that a stray slow timing is not its latest result."""
        assert self.run
        results = []
        for device in sorted({suspect.device for suspect in suspects}):
            here = [suspect for suspect in suspects if suspect.device == device]
            again = {
                "cases": [suspect.case | ({"source": DRAWN} if suspect.untimed else {}) for suspect in here],
                "all_plans": any(suspect.variant for suspect in here),
                "device": device,
                "labels": {REMEASURES_LABEL: str(self.run["id"])},
            }
            results += self._results(self._start(again))
        return results

    def close(self) -> None:
        try:
            if self._unanswered:  # the server may have started it all the same
                body, key = self._unanswered
                self._unfinished = self._server.once("POST", "/runs", json=body, headers={"Idempotency-Key": key})
            if self._unfinished:
                self._server.once("POST", f"/runs/{self._unfinished['id']}/cancel")
                say(f"Cancelled run {self._unfinished['id']}.")
        except Refused:  # it has just ended, or never began
            pass
        except ServerError:
            if self._unfinished:
                say(f"Could not cancel {self._server.page_of(self._unfinished)}")

    def _start(self, what: Json) -> Json:
        order = self._order
        asked = order.fields() | {
            name: getattr(order, name) for name in ("baseline", "track", "cuda_graph", "device", "host", "environment")
        }
        body = {name: value for name, value in asked.items() if value} | what
        self._unanswered = body, uuid.uuid4().hex
        try:
            self._unfinished = self._server.start_run(*self._unanswered)
        except InputError:
            self._unanswered = None
            raise
        self._unanswered = None
        return self._unfinished

    def _announcement(self, run: Json) -> str:
        what = f"{run['cases_total']:,} case(s) on {run['backend']}, track {run['track']}"
        return f"Started run {run['id']}, {what}: {self._server.page_of(run)}"

    def _results(self, run: Json) -> list[Result]:
        run = self._follow(run)
        self._unfinished = None
        if run["state"] != "done" or run["cases_done"] < run["cases_total"]:
            how_far = f"{run['cases_done']:,} of {run['cases_total']:,} cases"
            raise Incomplete(f"Run {run['id']} is incomplete: {run['state']} after {how_far}. {run['reason'] or ''}")
        lines = self._server.each(f"/runs/{run['id']}/results")
        return [Result.from_json({name: line[name] for name in _RESULT_FIELDS if name in line}) for line in lines]

    def _follow(self, run: Json) -> Json:
        progress, standing, since = ProgressLine(), None, 0.0
        unmatched_s = NO_WORKER_PATIENCE_S if run["waiting_for"] == "worker" else LOST_WORKER_PATIENCE_S
        while not run["ended_at"]:
            reason = run["waiting_reason"] or ""
            patience = unmatched_s if run["waiting_for"] == "worker" else GPU_IN_USE_PATIENCE_S
            if (latest := (bool(reason), patience, run["cases_done"])) != standing:
                standing, since = latest, time.monotonic()
            elif reason and time.monotonic() - since >= patience:
                raise Incomplete(f"Run {run['id']} is incomplete: no worker took it for {patience:g} s. {reason}")
            stage = "waits" if reason else f"is {run['state']}"
            counts = so_far(run["cases_done"], run["cases_total"], run["outcomes"])
            progress.show(f"Run {run['id']} {stage}", reason or counts)
            time.sleep(POLL_EVERY_S)
            run = self._server.get(f"/runs/{run['id']}")
        return run


def _as_sent(case: Case) -> Json:
    return case.canonical | {"source": case.source} | ({"calls": dict(case.calls_by_model)} if case.calls else {})
