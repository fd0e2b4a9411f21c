"""What version 0.1.0 wrote opens whole. Its own code made the files in released/: see make.py there."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.alerts.notify.delivery import Deliverer
from app.http.server.application import create_app
from app.rules.symptoms import AlertKind, Symptom
from app.runs import jobs
from app.runtime.service import migrate_database, open_service
from app.settings import Settings
from app.storage.db.tables import OpDay, Series
from opsuite.cases.case import case_id
from opsuite.cases.suites import read_suite
from opsuite.known_issues import KnownIssues
from opsuite.results import Result
from tests.app.alerts.test_notifications import titles
from tests.app.calls import counts, get, hours_from_now, import_lines, items, line, softmaxes
from tests.app.receivers import webhook
from tests.app.servers import on_both_databases
from tests.app.staged_fleet import taking
from tests.app.storage.test_migrations import differences_from_the_models

RELEASED = Path(__file__).with_name("released")
RELEASED_0011 = RELEASED.with_name("released_0011")  # by version 0.2.0


def written_yesterday(name, folder=RELEASED):
    """With its dates moved, so that its mutes and messages are as fresh whenever the test runs."""
    made_on = date.fromisoformat(json.loads((folder / "sqlite.json").read_text())["made_on"])
    shift = datetime.now(UTC).date() - made_on - date.resolution
    return re.sub(
        r"\b\d{4}-\d\d-\d\d", lambda day: str(date.fromisoformat(day[0]) + shift), (folder / name).read_text()
    )


@pytest.fixture
def answers(database):
    """By path, what the release's API listed."""
    return json.loads(written_yesterday(f"{database}.json"))


@pytest.fixture
def service(settings):
    settings.data.mkdir()
    for file in (settings.embedded_database, settings.embedded_broker):
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(written_yesterday(f"{file.name}.sql"))
    if settings.database_url:
        with pytest.importorskip("psycopg").connect(settings.database_url) as connection:
            connection.execute(written_yesterday("postgresql.sql"))
    with open_service(settings) as opened:
        migrate_database(opened.database)
        yield opened


def as_far_as(old, new):
    """The new answer without the fields that the release did not have."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def configured(service, **settings):
    return replace(service, settings=Settings(**vars(service.settings) | settings))


@on_both_databases
def test_every_answer_and_page_is_whole(service, client, answers):
    assert differences_from_the_models(service.database) == []
    assert_every_track_is_summarised(service)
    later = {Symptom.UNSTABLE, Symptom.METHOD_CHANGED, Symptom.SLOW_NODE, Symptom.SLOWER_LAUNCH, Symptom.MORE_MEMORY}
    assert {alert["symptom"] for alert in answers["/alerts"]} == {
        s for s in Symptom if s.kind is not AlertKind.OUTPUT
    } - later
    # The one correction: an excluded result is no longer a series' latest.
    [spoiled] = (series for series in answers["/series"] if series["case"] == softmaxes(10)[9])
    assert spoiled.pop("latest")["status"] == "fail"
    assert get(client, f"/series/{spoiled['id']}")["latest"]["status"] == "pass"
    for path, old in answers.items():
        if path.startswith("/"):
            assert as_far_as(old, items(client, path)) == old, path

    results = [result for path, listed in answers.items() if path.endswith("/results") for result in listed]
    shown = {name: answers[f"/{name}"] for name in ("runs", "series", "alerts")}
    shown["results"] = {(result["series_id"], result["status"]): result for result in results}.values()
    pages = [f"/{name}/{row['id']}" for name, rows in shown.items() for row in rows]
    failures = [result for result in results if (result["backend"], result["status"]) == ("cudnn", "fail")]
    pages += [f"/results/{result['id']}/repro.zip" for result in (failures[0], failures[-1])]
    for path in (*pages, "/", "/alerts", "/series", "/runs", "/runs/tracked-cases", "/workers", "/metrics"):
        assert (page := client.get(path)).status_code == 200, (path, page.text)

    guarded = TestClient(create_app(configured(service, auth="token")))
    for scope, status in {"read": 403, "write": 204}.items():
        token = {"Authorization": f"Bearer {answers['tokens'][scope]}"}
        assert guarded.get("/api/v1/runs", headers=token).status_code == 200
        assert guarded.delete("/api/v1/mutes/1", headers=token).status_code == status


@on_both_databases
def test_work_goes_on_where_the_release_left_it(service, client, gpus, answers):
    with webhook() as inbox:
        deliverer = Deliverer(configured(service, notify_urls=inbox.url))
        deliverer.route()
        deliverer.deliver(deliverer.targets[0])
    standing = [alert for alert in answers["/alerts"] if alert["state"] == "open" and not alert["mute"]]
    unsent = {alert["id"] for alert in standing if not any(sent["sent_at"] for sent in alert["deliveries"])}
    assert {
        int(message["message"].rpartition("/")[2]) for message in inbox.messages if "/alerts/" in message["message"]
    } == unsent
    assert len(unsent) > 2

    unfinished = [run for run in answers["/runs"] if not run["ended_at"]]
    assert [run["state"] for run in unfinished] == ["queued", "running"]
    gpus.install("a", taking(None))
    jobs.recover_expired(service)
    while gpus.work("a"):
        pass
    assert [counts(get(client, f"/runs/{run['id']}")) for run in unfinished] == [{"pass": 1}, {"pass": 2}]

    again = client.post("/api/v1/imports", content=written_yesterday("benchmark.json"), params={"format": "auto"})
    assert again.status_code == 200, "the file was imported before"

    [stopped] = (alert for alert in answers["/alerts"] if alert["symptom"] == "not_run")
    import_lines(client, line(case=softmaxes(5)[4], env={"cudnn": "9.2"}))
    assert get(client, f"/alerts/{stopped['id']}")["state"] == "resolved"
    assert items(client, "/alerts")[0]["id"] == answers["/alerts"][0]["id"], "nothing is announced twice"


@pytest.mark.parametrize("folder", [RELEASED, RELEASED_0011], ids=["0.1.0", "0.2.0"])
def test_result_suite_and_known_issue_files_open(folder):
    lines = [json.loads(text) for text in (folder / "results.jsonl").read_text().splitlines()]
    calls = {case.id: sum(case.calls_by_model.values()) or None for case in read_suite(folder / "suite.toml")}
    assert calls == {case_id(result["case"]): result.get("calls") for result in lines}

    issues = KnownIssues.read(folder / "known-issues.toml")
    assert any(result["known_issue"] for result in lines)
    for old in lines:
        result = Result.from_json(old | {"known_issue": None})
        issues.annotate(result)
        assert as_far_as(old, result.to_json()) == old


def assert_results_import_into_their_series(client, answers, folder, **query):
    lines = [json.loads(text) for text in written_yesterday("results.jsonl", folder).splitlines()]
    results = items(client, f"/runs/{import_lines(client, *lines, commit='def456', **query)['id']}/results")
    assert {result["series_id"] for result in results} <= {series["id"] for series in answers["/series"]}
    for old, new in zip(lines, results, strict=True):
        del old["measured_at"]  # the API spells it otherwise
        assert as_far_as(old, new) == old


def assert_mutes_and_exclusions_hold(service, client, answers, muted_case):
    """Four series fail: a muted one, one of a muted op, one on an excluded node, and one that nothing covers."""
    [exclusion] = answers["/exclusions"]
    [of_series] = (mute for mute in answers["/mutes"] if mute["series_id"])
    [of_op] = (mute for mute in answers["/mutes"] if mute["op"])
    series = get(client, f"/series/{of_series['series_id']}")
    assert series["latest"]["status"] == "pass"
    with webhook() as inbox:
        titles(service, inbox)
        known = {alert["id"] for alert in items(client, "/alerts")}
        same = {key: series[key] for key in ("case", "backend", "device", "variant")}
        import_lines(client, line("crash", measured_at=hours_from_now(0), **same), track=series["track"])
        import_lines(client, line("fail", backend="hushed", case=muted_case))
        sick = line("fail", backend="sick", env={"host": exclusion["node"]}, measured_at=exclusion["since"])
        assert items(client, f"/runs/{import_lines(client, sick)['id']}/results")[0]["excluded"]
        import_lines(client, line("fail", backend="loud"))
        new = {a["backend"]: a["mute"] and a["mute"]["id"] for a in items(client, "/alerts") if a["id"] not in known}
        assert new == {series["backend"]: of_series["id"], "hushed": of_op["id"], "loud": None}
        assert ["loud" in title for title in titles(service, inbox)] == [True]


def assert_every_track_is_summarised(service):
    with service.database.read() as session:
        assert set(session.scalars(select(OpDay.track))) == set(session.scalars(select(Series.track)))


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_result_file_imports_into_the_series_that_the_release_made(client, answers):
    assert_results_import_into_their_series(client, answers, RELEASED)


@on_both_databases
def test_its_mutes_and_exclusions_hold(service, client, answers):
    assert_mutes_and_exclusions_hold(service, client, answers, {"op": "matmul", "a": [2, 2], "b": [2, 2]})


@on_both_databases
def test_the_notes_of_the_release_begin_their_alerts_histories(client):
    noted = [alert for alert in items(client, "/alerts") if alert["note"]]
    assert len(noted) == 2
    for alert in noted:
        [event] = items(client, f"/alerts/{alert['id']}/history")
        assert (event["note"], event["action"], event["at"]) == (alert["note"], alert["state"], alert["opened_at"])
