"""The demo's runs. They take the same path as any others: jobs, a worker, a runner, ingest and detection."""

from pathlib import Path

import typer

from app.alerts import wording
from app.alerts.queries import AlertFilter, list_alerts
from app.rules.names import DEMO_TRACK
from app.runs import jobs
from app.runs.queries import get_run
from app.runs.submit import RunOrder, submit_run
from app.runtime.periodic import repeating
from app.runtime.service import Service
from app.storage import fleet
from app.storage.db.paging import PageRequest
from opsuite import demo
from opsuite.runner import Runner
from workers.worker import Worker

CLEAN_RUNS = 6  # a baseline needs five

CASES = [
    {"op": "softmax", "x": [64, 1000]},
    {"op": "softmax", "x": [64, 1000], "values": "large"},
    {"op": "softmax", "x": [8, 4096], "values": "shifted"},
    {"op": "matmul", "a": [256, 16], "b": [16, 16]},
    {"op": "matmul", "a": [512, 32], "b": [32, 32]},
]
RELEASES = (
    ("Release 1 is right and quick. A few runs give each case a baseline.", CLEAN_RUNS),
    ("Release 2 saves a pass in softmax, by no longer subtracting the maximum.", 1),
    ("Release 3 rewrites matmul as a loop over rows.", 1),
)


def tell(service: Service, folder: Path) -> None:
    """Run the demo, writing each release of its plugin to `folder` in turn."""
    plugin = folder / demo.FILE
    plugin.write_bytes(demo.source_of(1))
    worker = Worker(service, Runner([plugin]), backends=[demo.BACKEND])
    worker.announce()
    try:
        with repeating("heartbeat", worker.pulse, service.settings.pulse_seconds):
            for number, (heading, runs) in enumerate(RELEASES, start=1):
                typer.secho(f"\n{heading}", bold=True)
                plugin.write_bytes(demo.source_of(number))
                for _ in range(runs):
                    run_id = submit_run(service, RunOrder(backend=demo.BACKEND, cases=CASES, track=DEMO_TRACK)).id
                    worker.drain()
                    _show(service, run_id)
    finally:
        jobs.fail_runs_on(service, demo.BACKEND, "The demo was interrupted.")
        with service.database.write() as session:
            fleet.forget(session, worker.name)


def _show(service: Service, run_id: int) -> None:
    with service.database.read() as session:
        run = get_run(session, run_id)
        counts = ", ".join(f"{count} {outcome}" for outcome, count in run.outcome_counts.items())
        typer.echo(f"  Run {run.id}: {run.reason or counts}")
        for report in list_alerts(session, AlertFilter(track=DEMO_TRACK), PageRequest(limit=10)).items:
            if report.alert.run_id == run_id:
                typer.secho(f"\n  Alert {report.alert.id}: {report.title}", fg="red", bold=True)
                typer.echo("\n".join(f"    {line}" for line in wording.lines(report)))
