"""What version 0.2.0 wrote opens whole, with its alerts' ids, triage and history. See released_0011/make.py."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from app.runtime.service import migrate_database, open_service
from opsuite.cases.case import case_id
from opsuite.runner import Runner
from tests.app.alerts import test_notifications
from tests.app.alerts.test_notifications import titles
from tests.app.calls import get, import_lines, items, line, send
from tests.app.servers import on_both_databases
from tests.app.storage.test_migrations import differences_from_the_models
from tests.app.storage.test_released_data import (
    RELEASED_0011,
    as_far_as,
    assert_every_track_is_summarised,
    assert_mutes_and_exclusions_hold,
    assert_results_import_into_their_series,
    written_yesterday,
)
from workers.worker import Worker

hook = test_notifications.hook


@pytest.fixture
def answers(database):
    return json.loads(written_yesterday(f"{database}.json", RELEASED_0011))


@pytest.fixture
def service(settings):
    settings.data.mkdir()
    if settings.database_url:
        with pytest.importorskip("psycopg").connect(settings.database_url) as connection:
            connection.execute(written_yesterday("postgresql.sql", RELEASED_0011))
    else:
        with closing(sqlite3.connect(settings.embedded_database)) as connection:
            connection.executescript(written_yesterday("opwatch.db.sql", RELEASED_0011))
    with open_service(settings) as opened:
        migrate_database(opened.database)
        yield opened


def states(alerts):
    return {alert["id"]: (alert["symptom"], alert["state"], alert["note"], bool(alert["mute"])) for alert in alerts}


def newest(client, backend):
    return next(alert for alert in items(client, "/alerts") if alert["backend"] == backend)


@on_both_databases
def test_every_answer_is_whole_and_each_ending_has_its_name(service, client, answers):
    assert differences_from_the_models(service.database) == []
    assert_every_track_is_summarised(service)
    for path, old in answers.items():
        if path.startswith("/"):
            assert as_far_as(old, get(client, path)["items"]) == old, path
    assert {client.get(f"/alerts/{alert['id']}").status_code for alert in answers["/alerts"]} == {200}
    resolved = items(client, "/alerts", state="resolved")
    assert {alert["backend"]: alert["worst_cases"][0]["ending"] for alert in resolved} == {
        "recovered": "recovered",
        "excluded": "withdrawn",
        "dropped": "dropped",
        "plans": "not_offered",
        "untracked": "untracked",
        "archived": "archived",
    }


@on_both_databases
def test_the_next_results_change_no_state_and_send_nothing(service, client, answers, hook):
    for series in answers["/series"]:
        if series["backend"] in ("accepted", "acknowledged", "muted", "worsened", "dropped", "output", "empty"):
            latest = items(client, f"/series/{series['id']}/history")[-1]
            later = (datetime.fromisoformat(latest["measured_at"]) + timedelta(hours=1)).isoformat()
            same = {name: latest[name] for name in ("status", "median_s", "fingerprint", "env")}
            import_lines(client, line(backend=series["backend"], measured_at=later, **same))
    assert (states(items(client, "/alerts")), titles(service, hook)) == (states(answers["/alerts"]), [])


@on_both_databases
def test_deriving_them_afresh_keeps_ids_and_triage(service, client, answers, hook):
    for op in ("softmax", "gelu"):
        send(client, "PUT", "/thresholds", op=op, min_change=0.05)  # which judges the whole history again
    [excluded] = (alert["id"] for alert in answers["/alerts"] if alert["backend"] == "excluded")
    expected = {key: state for key, state in states(answers["/alerts"]).items() if key != excluded}
    assert (states(items(client, "/alerts")), titles(service, hook)) == (expected, [])
    send(client, "DELETE", "/exclusions/1")
    assert (get(client, f"/alerts/{excluded}")["state"], titles(service, hook)) == ("open", [])


@on_both_databases
def test_old_triage_follows_the_new_rules(client):
    recovery = items(client, "/series", backend="recovered")[0]["latest"]["run_id"]
    send(client, "DELETE", f"/runs/{recovery}")
    assert (newest(client, "recovered")["state"], newest(client, "recovered")["note"]) == ("accepted", "For now.")
    send(client, "DELETE", f"/mutes/{newest(client, 'muted')['mute']['id']}")
    assert newest(client, "muted")["mute"] is None
    send(client, "DELETE", f"/runs/{items(client, '/runs', backend='plans')[0]['id']}")
    assert newest(client, "plans")["state"] == "open"


@on_both_databases
def test_its_mutes_and_exclusions_hold(service, client, answers):
    assert_mutes_and_exclusions_hold(service, client, answers, {"op": "tanh", "x": [2]})


@on_both_databases
def test_its_stored_suite_and_result_file_keep_their_cases(service, client, answers):
    assert_results_import_into_their_series(client, answers, RELEASED_0011, track="files")
    [queued] = (run for run in answers["/runs"] if run["state"] == "queued")
    order = {"backend": "numpy", "suite": "layer", "track": "files"}
    assert client.post("/api/v1/runs", json=order, headers={"Idempotency-Key": "once"}).json()["id"] == queued["id"]
    with Runner() as runner:
        worker = Worker(service, runner, backends=["numpy"])
        worker.announce()
        worker.drain()
    old = {series["case_id"] for series in answers["/series"] if series["backend"] == "numpy"}
    results = items(client, f"/runs/{queued['id']}/results")
    assert {case_id(result["case"]): result["status"] for result in results} == dict.fromkeys(old, "pass")
    models = [f"/models/{model['id']}" for model in answers["/models"]]
    for path in ("/", "/suites/layer", "/schedules", *models):
        assert client.get(path).status_code == 200, path
    assert len(models) == 2
