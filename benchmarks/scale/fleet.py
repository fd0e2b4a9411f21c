"""What surrounds the generated history, so that no page is measured empty."""

from datetime import timedelta

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.rules.names import DEFAULT_ENVIRONMENT, MAIN_TRACK
from app.runs.suites import check_suite_file, store_suite
from app.storage import fleet
from app.storage.db.statements import database_now
from app.storage.db.tables import Offer, Run, Schedule, TrackedCase, WorkerRow
from benchmarks.scale.history import BACKEND, DEVICES, LAST_NIGHT, OPS, environment, nightlies

WORKERS, GPUS_PER_HOST = 50, 8
TRACKED_CASES = 200


def add_fleet(session: Session) -> None:
    """Workers, tracked cases, and for each nightly run its stored suite and a paused schedule."""
    until = database_now(session) + timedelta(days=365)
    for n in range(WORKERS):
        device, host = DEVICES[n % len(DEVICES)], f"generated-{n // GPUS_PER_HOST}"
        offer = Offer(environment=DEFAULT_ENVIRONMENT, backend=BACKEND, on_gpu=True, device=device, ops=list(OPS))
        offer.env = environment(device, nights_ago=0)
        place = {"name": f"{host}/{n}", "host": host, "gpu_uuid": f"GPU-generated-{n}"}
        session.add(WorkerRow(**place, plugin_ops=[], alive_until=until, offers=[offer]))
    for n, nightly in enumerate(nightlies()):
        text = "".join(f'[[case]]\nop = "{case.op}"\nx = {case.canonical["x"]}\n\n' for case in nightly.cases)
        store_suite(session, check_suite_file(nightly.suite, text.encode(), fleet.known_ops(session)))
        order = {"backend": BACKEND, "suite": nightly.suite, "device": nightly.device}
        session.add(schedule := Schedule(name=f"nightly-{n}", cron="0 2 * * *", timezone="UTC", run=order))
        session.flush()
        session.execute(update(Run).where((Run.id - 1) % len(nightlies()) == n).values(schedule_id=schedule.id))
    found = {"backend": BACKEND, "track": MAIN_TRACK, "all_plans": False, "run_id": 1, "found_at": LAST_NIGHT}
    cases = nightlies()[0].cases[:TRACKED_CASES]
    session.add_all(TrackedCase(case_id=case.id, op=case.op, numbers={}, **found) for case in cases)
