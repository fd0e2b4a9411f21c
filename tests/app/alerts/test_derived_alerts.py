"""After any imports, triage, exclusions and deletions, the alerts are those of a database that only saw what remains.

For a longer search, run `ALERT_SEEDS=200 pytest tests/app/alerts/test_derived_alerts.py`.
"""

import os
import random
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.alerts import rejudge
from app.http.server.application import create_app
from app.runtime.service import open_service
from app.settings import Settings
from app.storage.db.migrate import upgrade
from app.storage.db.tables import Message, OpDay
from tests.app.calls import get, hours_from_now, import_lines, items, line, send
from tests.sweeps import RUNS_ALL

SEEDS = int(os.environ.get("ALERT_SEEDS", 3 if RUNS_ALL else 1))
RUNS = [("sqlite", seed) for seed in range(SEEDS)] + [("postgresql", SEEDS + seed) for seed in range(SEEDS // 3)]
START = datetime.now(UTC).replace(microsecond=0) - timedelta(days=6)  # recent enough for messages
SERIES = [(op, backend) for op in ("relu", "gelu", "tanh") for backend in ("cudnn", "torch")]
BEHAVIOURS = (10, 10, 10, 10, 13, 20, 60, "fail", "crash", "unsupported", None)


def date(step):
    return (START + timedelta(hours=2 * step)).isoformat()


def results(rng, step, behaviours, version, *, host="good", plans=(), scale=1):
    """One measurement of each series. A behaviour is a time in µs, a status, or None for a case that is left out."""
    shared = {"measured_at": date(step), "env": {"cudnn": version, "host": host}}
    lines = [line(status, case={"op": "relu", "x": [2]}, variant=name, **shared) for name, status in plans]
    for (op, backend), how in zip(SERIES, behaviours, strict=True):
        fields = {"median_s": how * scale * 1e-6 * rng.gauss(1, 0.01)} if isinstance(how, int) else {"status": how}
        if isinstance(how, int) and backend == SERIES[0][1]:
            fields |= {"peak_bytes": how * 2**20, "launch_s": fields["median_s"] ** 2}
        lines += [line(case={"op": op, "x": [2]}, backend=backend, **shared, **fields)] if how else []
    return lines


def true_files(rng):
    """Eras of a few files each. Now and then the whole machine is slow for one file."""
    files, steps, behaviours = [], count(), [10] * len(SERIES)
    for era in range(4):
        version = f"9.{rng.choice([era, era, max(era - 1, 0)])}"
        plans = [(name, rng.choice(["pass", "pass", "fail"])) for name in rng.sample(["a", "b"], rng.randint(1, 2))]
        for _ in range(rng.randint(2, 4) if era else 2):
            scale = 3 if era and rng.random() < 0.1 else 1
            nights = [next(steps) for _ in range(rng.randint(1, 4) if era else 4)]
            files.append([r for n in nights for r in results(rng, n, behaviours, version, plans=plans, scale=scale)])
        behaviours = [rng.choice([old, rng.choice(BEHAVIOURS)]) for old in behaviours]
        behaviours[0] = behaviours[0] or 10
    return files


def wrong_file(rng, step):
    """It lies between the true results of this step and those of the next."""
    behaviours = [rng.choice([10, 1, 10_000, "fail", "skipped", None]) for _ in SERIES]
    behaviours[1] = behaviours[1] or "skipped"
    version, offset = rng.choice(["9.0", "9.2", "10"]), rng.uniform(0.1, 0.3)
    return [
        r
        for n in range(rng.choice([1, 6]))
        for r in results(rng, step + offset + n / 10, behaviours, version, host="sick")
    ]


def describe(case):
    ends = (case[end] and case[end]["measured_at"] for end in ("last_good", "first_bad"))
    return repr(
        (case["name"], case["backend"], case["variant"], *ends, case["before_s"], case["after_s"], case["ending"])
    )


def alerts_of(client):
    """By id, each alert in terms that hold no id."""
    found = {}
    for listed in items(client, "/alerts"):
        alert = get(client, f"/alerts/{listed['id']}?cases=100")
        cases = sorted(map(describe, alert["worst_cases"]))
        found[alert["id"]] = (
            alert["symptom"],
            alert["state"],
            bool(alert["mute"]),
            repr(alert["environment_change"]),
            *cases,
        )
    return found


def everything(client, service):
    statuses = ("failing", "slower", "passing")
    standing = {
        (status, s["name"], s["backend"], s["variant"])
        for status in statuses
        for s in items(client, "/series", status=status)
    }
    with service.database.read() as session:
        days = {
            (d.day, d.op, d.backend, d.ran, d.failed, d.timed, d.slow, round(d.log_change, 9))
            for d in session.scalars(select(OpDay))
        }
    return Counter([*alerts_of(client).values(), *standing, *days])


def assert_same(ours, theirs):
    assert not ours - theirs + (theirs - ours), f"only ours: {ours - theirs}\nonly theirs: {theirs - ours}"


def triage(client, alert_id, action):
    if action == "mute":
        send(client, "POST", "/mutes", alert_id=alert_id, until=hours_from_now(1), note="later")
    elif client.patch(f"/api/v1/alerts/{alert_id}", json={"state": action}).status_code == 422:
        send(client, "PATCH", f"/alerts/{alert_id}", state="acknowledged")


@contextmanager
def fresh_database(folder):
    with open_service(Settings(data=folder)) as service:
        upgrade(service.database)
        yield TestClient(create_app(service)), service


class Messages:
    """Checks after each step that none is written twice, and that no open alert goes untold."""

    def __init__(self, client, service):
        self._client, self._service, self._told = client, service, set()

    def check(self):
        with self._service.database.read() as session:
            messages = session.scalars(select(Message)).all()
        assert [text for text, times in Counter((m.subject, m.body) for m in messages).items() if times > 1] == []
        announced = {message.alert_id for message in messages}
        for alert in items(self._client, "/alerts", state="open"):
            cases = {(alert["symptom"], case["series_id"]) for case in alert["worst_cases"] if not case["ending"]}
            # An alert that was split from another is no news.
            assert alert["id"] in announced or cases & self._told, alert["title"]
            self._told |= {(alert["symptom"], s["id"]) for s in items(self._client, "/series", alert=alert["id"])}
        return len(messages)


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    """So that deletions and exclusions are judged in several transactions, as large ones are."""
    monkeypatch.setattr(rejudge, "SERIES_AT_ONCE", 5)
    monkeypatch.setattr(rejudge, "PART_SIZE", 3)
    monkeypatch.setattr(rejudge, "GAP_SECONDS", 0)


@pytest.mark.parametrize(("database", "seed"), RUNS)
def test_any_order_of_imports_and_deletions_gives_the_alerts_of_what_remains(client, service, tmp_path, seed):
    rng = random.Random(seed)
    files, runs, messages = true_files(rng), {}, Messages(client, service)
    files += [wrong_file(rng, rng.randrange(25)) for _ in range(2)]
    for index in rng.sample(range(len(files)), len(files)):
        runs[index] = import_lines(client, *files[index], suite="nightly")["id"]
        if rng.random() < 0.2:
            send(client, "DELETE", f"/runs/{runs.pop(rng.choice(sorted(runs)))}")
        messages.check()
    gone = rng.choice([series for series in items(client, "/series") if series["op"] != "relu"])
    send(client, "DELETE", f"/series/{gone['id']}")
    messages.check()

    with fresh_database(tmp_path / "fresh") as (fresh, fresh_service):
        for lines in sorted((files[index] for index in runs), key=lambda lines: lines[0]["measured_at"]):
            if kept := [
                each for each in lines if (each["case"]["op"], each["backend"]) != (gone["op"], gone["backend"])
            ]:
                import_lines(fresh, *kept, suite="nightly")
        assert_same(everything(client, service), everything(fresh, fresh_service))


@pytest.mark.parametrize(("database", "seed"), RUNS)
def test_triage_comes_out_as_if_the_mistakes_had_never_been_made(client, service, tmp_path, seed):
    rng = random.Random(seed)
    files, messages = true_files(rng), Messages(client, service)
    for index in rng.sample(range(2, len(files) - 1), 2):
        files[index : index + 2] = files[index + 1], files[index]
    actions, undo, newest = ("acknowledged", "accepted", "accepted", "mute"), [], 0

    def take_back_mistakes():
        while undo:
            run_id, lines = undo.pop(rng.randrange(len(undo)))
            if rng.random() < 0.5:
                send(client, "DELETE", f"/runs/{run_id}")
            else:
                until = (datetime.fromisoformat(lines[-1]["measured_at"]) + timedelta(seconds=1)).isoformat()
                send(client, "POST", "/exclusions", node="sick", since=lines[0]["measured_at"], until=until)
            messages.check()

    with fresh_database(tmp_path / "fresh") as (fresh, fresh_service):
        for lines in files:
            for each in (client, fresh):
                import_lines(each, *lines, suite="nightly")
            messages.check()
            newest = max(newest, (datetime.fromisoformat(lines[-1]["measured_at"]) - START) / timedelta(hours=2))
            if rng.random() < 0.5:
                take_back_mistakes()
                ours, theirs = alerts_of(client), alerts_of(fresh)
                assert_same(Counter(ours.values()), Counter(theirs.values()))
                for key, alert in ours.items():
                    if alert[1] == "open" and rng.random() < 0.5:
                        action, twin = rng.choice(actions), next(k for k in theirs if theirs[k] == alert)
                        triage(client, key, action)
                        triage(fresh, twin, action)
            if rng.random() < 0.35 and not undo:
                step = rng.choice([newest, rng.randrange(int(newest))])
                mistake = wrong_file(rng, step)
                run_id = import_lines(client, *mistake)["id"]
                undo.append((run_id, mistake))
                for alert in items(client, "/alerts", state="open") if step == newest else ():
                    if {case["first_bad"] and case["first_bad"]["run_id"] for case in alert["worst_cases"]} == {run_id}:
                        triage(client, alert["id"], rng.choice(actions))
                messages.check()
        take_back_mistakes()
        assert_same(everything(client, service), everything(fresh, fresh_service))
