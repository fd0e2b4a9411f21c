"""Write this folder's files with the code of version 0.1.0, commit 6c47b50. It needs PostgreSQL and `pg_dump`.

    git archive --prefix=release/ 6c47b50 | tar -x -C /tmp
    cd /tmp/release && PYTHONPATH=. PYTHON PATH/TO/make.py

Every import below is the release's, so this script does not run on today's code.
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
from app.db.tables import TokenScope
from app.notify.courier import Courier
from app.security.tokens import create_token
from app.server import create_app
from app.service import open_service
from fastapi.testclient import TestClient
from tests.service.calls import H100, hours_from_now, import_lines, items, line, send, softmaxes, start_run
from tests.service.receivers import webhook
from tests.service.servers import Postgres
from tests.service.staged_fleet import StagedFleet, failing, in_turn, taking
from tests.service.test_schedules import fall_due

from app.runs import jobs
from app.settings import Settings
from opsuite.results import Result, Status
from opsuite.runner import Runner
from workers.worker import Worker

HERE = Path(__file__).parent
RELEASE = Path.cwd()
CASES = softmaxes(12)
LISTS = ("runs", "series", "alerts", "mutes", "thresholds", "exclusions", "drains", "schedules", "tracked-cases")


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def newest_alert(client):
    return items(client, "/alerts")[0]["id"]


def import_nights(client, case, nights, cudnn="9.2", **query):
    """Each night is a status or a time in µs. The last five are on a new cuDNN."""
    lines = [
        line(
            case=case,
            measured_at=days_ago(len(nights) - index),
            env={"cudnn": cudnn if index >= len(nights) - 5 else "9.1", "host": "nœud"},
            **{"status": night} if isinstance(night, str) else {"median_s": night * 1e-6},
        )
        for index, night in enumerate(nights)
    ]
    return import_lines(client, *lines, **query)


def make_imports(client):
    import_nights(client, CASES[1], [10] * 8 + [20] * 5)
    send(client, "PATCH", f"/alerts/{newest_alert(client)}", state="accepted", note="The price of the new layout.")
    import_nights(client, CASES[2], [10] * 8 + [14] * 5, cudnn="9.1.1")
    send(client, "PATCH", f"/alerts/{newest_alert(client)}", state="acknowledged", note="Zoë's on it; 100% sure")
    import_nights(client, CASES[3], ["pass", "fail"], track="pr-7")
    import_lines(client, line(case=CASES[3], env={"cudnn": "9.2", "host": "nœud"}), track="pr-7")
    import_nights(client, CASES[4], ["pass", "unsupported"])
    import_lines(client, line(case=CASES[5]), line(case=CASES[6]), suite="nightly")
    import_lines(client, line(case=CASES[5], median_s=1e-5), suite="nightly")
    import_lines(client, line("skipped", case=CASES[7], backend="cupy", reason="No GPU was found."))
    import_lines(client, *(line(case=CASES[8], variant=name) for name in ("eng0", "eng1")))
    import_lines(client, line(case=CASES[8], variant="eng0"))
    import_lines(client, line(case=CASES[9], measured_at=days_ago(3), env={"host": "box"}))
    import_lines(client, line("fail", case=CASES[9], measured_at=days_ago(2), env={"host": "sick"}))
    send(client, "POST", "/exclusions", node="sick", since=days_ago(2.5), until=days_ago(1.5), note="A loose cable.")
    import_lines(client, *(json.loads(text) for text in (HERE / "results.jsonl").read_text().splitlines()))
    client.post("/api/v1/imports?format=auto", content=(HERE / "benchmark.json").read_text()).raise_for_status()


def make_runs(service, client, plugin):
    gpus = StagedFleet(service, client)
    gpus.install("a")
    gpus.install("b")
    gpus.run_on("ab", [CASES[0], CASES[10], CASES[11]])
    gpus.install("a", failing)
    gpus.run_on("a", [CASES[0]])  # its peer passes
    gpus.install("a", in_turn(failing, taking(1.0)))
    gpus.run_on("a", [CASES[10]])
    gpus.install("b", lambda _: {"status": Status.PASS, "median_s": 1.0, "disturbed": ["The GPU was throttled."]})
    gpus.run_on("bbb", [CASES[11]])
    with Runner([plugin]) as runner:
        worker = Worker(service, runner, backends=["mine"])
        worker.announce()
        start_run(client, "mine", None, explore={"ops": ["relu"], "tries": 4, "seed": 1})
        worker.drain()
        start_run(client, "mine", [{"op": "double", "x": [2]}], commit="abc123", labels={"by": "ci"})
        worker.drain()
        worker.sign_off()
    send(client, "POST", "/mutes", alert_id=newest_alert(client), until=hours_from_now(24 * 90), note="Next sprint.")
    send(client, "POST", f"/runs/{start_run(client, 'cudnn')}/cancel")
    start_run(client, "cudnn", CASES[:2])
    half_done = jobs.claim(service, "a")
    first = Result(case=CASES[0], backend="cudnn", device=H100, status=Status.PASS, env=gpus.nodes["a"].env)
    jobs.record_case(service, half_done.lease, half_done.cases[0], [first])
    start_run(client, "cudnn", CASES[2:3])


def make_rules(service, client):
    send(client, "PUT", "/thresholds", op="softmax", min_change=0.07)
    send(client, "PUT", "/thresholds", series_id=1, min_change=0.3)
    send(client, "POST", "/mutes", series_id=2, until=hours_from_now(24 * 90), note="Noisy.")
    send(client, "POST", "/mutes", op="matmul", until=hours_from_now(24 * 90), note="Being rewritten.")
    send(client, "POST", "/drains", node="sick", note="Waiting for a part.")
    run = {"backend": "torch", "suite": "smoke"}
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", timezone="Europe/Paris", run=run)
    fall_due(service)  # and no worker has that backend
    send(client, "POST", "/schedules", name="weekly", cron="0 3 * * 0", paused=True, run=run)
    with service.database.write() as session:
        return {scope: create_token(session, f"for {scope}", scope)[1] for scope in TokenScope}


def fill(folder, plugin, database_url):
    """Returns what the release's API answers, and its tokens, which open nothing but these files."""
    with webhook() as inbox:
        known = {"known_issues": HERE / "known-issues.toml", "notify_urls": inbox.url, "worker_name": "node1"}
        with open_service(Settings(data=folder, database_url=database_url, **known)) as service:
            upgrade(service.database)
            client, courier = TestClient(create_app(service)), Courier(service)
            make_imports(client)
            courier.route()
            courier.deliver(courier.targets[0])
            make_runs(service, client, plugin)
            inbox.status = 500
            courier.route()
            courier.deliver(courier.targets[0])
            tokens = make_rules(service, client)
            answers = {f"/{name}": items(client, f"/{name}") for name in LISTS}
            for name, parts in {"runs": ("results", "remeasurements"), "series": ("changes",)}.items():
                paths = (f"/{name}/{row['id']}/{part}" for row in answers[f"/{name}"] for part in parts)
                answers |= {path: items(client, path) for path in paths}
            return {"made_on": f"{datetime.now(UTC):%Y-%m-%d}", "tokens": tokens} | answers


def save(name, text):
    text = re.sub(rf"\b{re.escape(socket.gethostname())}\b", "box", text)
    text = re.sub(rf"({re.escape(tempfile.gettempdir())}|{re.escape(sys.prefix)})/[\w./-]*/", "", text)
    (HERE / name).write_text(text)


def save_answers(name, answers):
    def terse(value):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    save(name, "{\n" + ",\n".join(f"{terse(key)}:{terse(value)}" for key, value in answers.items()) + "\n}\n")


def dump_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        return "".join(f"{statement}\n" for statement in connection.iterdump())


def main(folder):
    os.environ |= {"OPWATCH_LOCK_DIR": str(folder), "CUDA_VISIBLE_DEVICES": ""}
    plugin = Path(shutil.copy(RELEASE / "tests/service/explored_kernels.py", folder))
    plugin.with_name("shortest").write_text("3")
    check = ["check", "--suite", HERE / "suite.toml", "--backend", "mine", "--plugin", plugin, "--all-plans"]
    check += ["--known-issues", HERE / "known-issues.toml", "--out", folder / "results.jsonl"]
    subprocess.run([sys.executable, "-c", "from app.cli import main; main()", *check], check=False)
    save("results.jsonl", (folder / "results.jsonl").read_text())

    save_answers("sqlite.json", fill(folder / "data", plugin, None))
    save("opwatch.db.sql", dump_sqlite(folder / "data/opwatch.db"))
    save("broker.db.sql", dump_sqlite(folder / "data/broker.db"))

    with closing(Postgres()) as server:
        url = f"{server.url}/postgres"
        save_answers("postgresql.json", fill(folder / "other", plugin, url))
        dump = subprocess.check_output(["pg_dump", "--no-owner", "--rows-per-insert=1000", url], text=True)
    # Without comments, psql's own commands, and settings that only some versions know.
    save("postgresql.sql", re.sub(r"(?m)^(--.*|\\.*|SET .*|)\n", "", dump))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
