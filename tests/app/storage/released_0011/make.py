"""Write this folder's files with the code of version 0.2.0, commit 70a79e3, whose database revision is 0011.

    git archive --prefix=release/ 70a79e3 | tar -x -C /tmp
    cd /tmp/release && PYTHONPATH=. PYTHON PATH/TO/make.py

It needs PostgreSQL and `pg_dump`. Every import below is the release's.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from app.db.migrate import upgrade
from app.db.tables import Run
from app.notify.delivery import Deliverer
from app.results.cases import row_of_case
from app.server.application import create_app
from app.service import open_service
from app.upkeep.archiving import archive_idle_tracks
from fastapi.testclient import TestClient
from sqlalchemy import update
from tests.service.calls import hours_from_now, import_lines, items, line, send
from tests.service.receivers import webhook
from tests.service.servers import Postgres
from tests.service.staged_fleet import StagedFleet, taking

from app.runs import tracked
from app.settings import Settings
from opsuite.cases import parse_case

HERE = Path(__file__).parent
START = datetime.now(UTC).replace(microsecond=0) - timedelta(days=4)
LISTS = ("runs", "series", "alerts", "mutes", "thresholds", "exclusions", "output-watches", "tracks")
LISTS += ("suites", "suites/layer/revisions", "schedules", "drains", "models")


def at(hour):
    return (START + timedelta(hours=hour)).isoformat()


def hourly(client, name, *files, first=0, host="box", **query):
    """Each file lists a status, a time in µs or an output for each hour. The benchmark has a backend of its own."""
    for values in files:
        lines = []
        for hour, value in enumerate(values, first):
            how = {"median_s": value * 1e-6} if isinstance(value, int) else {"status": value}
            if value in ("a", "b"):
                how = {"fingerprint": {"inputs": "1", "output": value, "deterministic": True}}
            lines.append(line(backend=name, measured_at=at(hour), env={"host": host}, **how))
        first += len(values)
        run = import_lines(client, *lines, **query)
    return run["id"]


def triage(client, **body):
    key = items(client, "/alerts")[0]["id"]
    send(client, "PATCH", f"/alerts/{key}", **body)
    return key


def mute(client, **scope):
    send(client, "POST", "/mutes", until=hours_from_now(24 * 90), note="Not now.", **scope)


def make_alerts(service, client, deliver):
    hourly(client, "accepted", [10] * 8, [20] * 5)
    deliver()
    triage(client, state="accepted", note="The price of the new layout.")
    hourly(client, "acknowledged", ["pass"], ["fail"], ["fail"])
    deliver()
    key = triage(client, state="acknowledged", note="Zoë's on it")
    send(client, "PATCH", f"/alerts/{key}/history/2", note="Zoë is on it.")
    hourly(client, "muted", [10] * 8, [13] * 5)
    for _ in range(2):  # the release let mutes stack
        mute(client, alert_id=triage(client, note="Slight."))
    hourly(client, "worsened", [10] * 8, [11] * 5)
    deliver()
    triage(client, state="acknowledged")
    hourly(client, "worsened", [30] * 5, first=13)
    hourly(client, "recovered", [10] * 8, [20] * 5)
    deliver()
    triage(client, state="accepted", note="For now.")
    hourly(client, "recovered", [10] * 5, first=13)
    hourly(client, "excluded", ["pass"])
    hourly(client, "excluded", ["fail"], first=1, host="sick")
    deliver()
    send(client, "POST", "/exclusions", node="sick", since=at(0), until=at(9), note="A loose cable.")
    hourly(client, "dropped", ["pass"], ["fail"], ["unsupported"])
    triage(client, state="accepted")
    send(client, "PUT", "/output-watches", op="softmax")
    hourly(client, "output", ["a"], ["b"])
    hourly(client, "empty", ["skipped"])
    triage(client, state="acknowledged")
    cases = [{"op": op, "x": [2]} for op in ("relu", "gelu")]
    for hour, count in enumerate((2, 1)):
        import_lines(
            client, *(line(case=c, backend="vanished", measured_at=at(hour)) for c in cases[:count]), suite="s"
        )
    for hour, plans in enumerate(({"eng0": "pass", "eng1": "fail"}, {"eng0": "pass"})):
        import_lines(client, *(line(s, backend="plans", variant=v, measured_at=at(hour)) for v, s in plans.items()))
    run_id = hourly(client, "untracked", ["fail"])
    with service.database.write() as session:
        case = row_of_case(parse_case({"op": "softmax", "x": [2, 3]}))
        tracked.track(session, session.get(Run, run_id), case, {}, all_plans=False)
    send(client, "DELETE", "/tracked-cases/1")
    hourly(client, "archived", ["fail"], track="idle")
    with service.database.write() as session:
        session.execute(update(Run).filter_by(track="idle").values(ended_at=START - timedelta(days=40)))
    archive_idle_tracks(service)
    gpus = StagedFleet(service, client)
    gpus.install("a")
    gpus.run_on("aaaaa")
    gpus.install("a", taking(2.0), cudnn="9.2")
    gpus.run_on("a")
    send(client, "PUT", "/thresholds", op="relu", min_change=0.2)
    mute(client, op="tanh")
    deliver()


def make_files(folder):
    """The results of suite.toml, on a plugin's backend and on a built-in one."""
    plugin = Path(shutil.copy("tests/service/explored_kernels.py", folder))
    plugin.with_name("shortest").write_text("3")
    check = [sys.executable, "-m", "opsuite", "check", "--suite", HERE / "suite.toml", "--all-plans"]
    check += ["--plugin", plugin, "--known-issues", HERE / "known-issues.toml"]
    text = ""
    for backend in ("mine", "numpy"):
        subprocess.run([*check, "--backend", backend, "--out", folder / "out.jsonl"], check=False)
        text += (folder / "out.jsonl").read_text()
    (HERE / "results.jsonl").write_text(text.replace(f'"{socket.gethostname()}"', '"box"'))


def make_suites(client):
    client.put("/api/v1/suites/layer", content=(HERE / "suite.toml").read_text()).raise_for_status()
    lines = map(json.loads, (HERE / "results.jsonl").read_text().splitlines())
    run = import_lines(client, *lines, suite="layer", track="files")
    order = {"backend": "numpy", "suite": "layer", "track": "files"}
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", paused=True, run=order)
    client.post("/api/v1/runs", json=order, headers={"Idempotency-Key": "once"}).raise_for_status()
    send(client, "POST", "/drains", node="sick", note="Waiting for a part.")
    mute(client, series_id=items(client, "/series", track="files", backend="numpy")[0]["id"])
    return f"/runs/{run['id']}/results"


def fill(folder, database_url):
    """Returns what the release's API answers."""
    with webhook() as inbox:
        settings = Settings(data=folder, database_url=database_url, notify_urls=inbox.url)
        with open_service(settings) as service:
            upgrade(service.database)
            client, deliverer = TestClient(create_app(service)), Deliverer(service)
            make_alerts(service, client, lambda: (deliverer.route(), deliverer.deliver(deliverer.targets[0])))
            paths = [make_suites(client), *(f"/{name}" for name in LISTS)]
            deliverer.route()
            deliverer.deliver(deliverer.targets[0])
            paths += ["/series?status=failing", "/series?status=slower"]
            paths += [f"/alerts/{alert['id']}/history" for alert in items(client, "/alerts")]
            answers = {path: client.get(f"/api/v1{path}").raise_for_status().json()["items"] for path in paths}
            return {"made_on": f"{datetime.now(UTC):%Y-%m-%d}"} | answers


def save_answers(name, answers):
    rows = (f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in answers.items())
    (HERE / name).write_text("{\n" + ",\n".join(rows) + "\n}\n")


def main(folder):
    os.environ |= {"OPWATCH_LOCK_DIR": str(folder), "CUDA_VISIBLE_DEVICES": ""}
    make_files(folder)
    save_answers("sqlite.json", fill(folder / "data", None))
    with closing(sqlite3.connect(folder / "data/opwatch.db")) as connection:
        (HERE / "opwatch.db.sql").write_text("".join(f"{statement}\n" for statement in connection.iterdump()))
    with closing(Postgres()) as server:
        url = f"{server.url}/postgres"
        save_answers("postgresql.json", fill(folder / "other", url))
        dump = subprocess.check_output(["pg_dump", "--no-owner", "--rows-per-insert=1000", url], text=True)
    # Without comments, psql's own commands, and settings that only some versions know.
    (HERE / "postgresql.sql").write_text(re.sub(r"(?m)^(--.*|\\.*|SET .*|)\n", "", dump))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
