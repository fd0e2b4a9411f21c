"""A database of any earlier revision upgrades to the models, and keeps its data."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient
from sqlalchemy import column, false, insert, inspect, select, table, text, update

import migrations
from app.http.server.application import create_app
from app.storage.db.database import Database
from app.storage.db.migrate import upgrade
from app.storage.db.tables import AlertEvent, Base, ProblemRow, Run, Schedule, Series
from opsuite.errors import InputError
from tests.app.calls import H100, SOFTMAX, hours_from_now, import_lines, items, line, send, start_run
from tests.sweeps import thinned

REVISIONS = sorted(path.name[:4] for path in Path(migrations.__file__).with_name("versions").glob("0*.py"))
LISTS = ("/runs", "/runs/1/results", "/series", "/series/1/history", "/alerts", "/schedules")
FORMER_TABLES = {"problems": "alert_members"}
FORMER_COLUMNS = {
    "alerts": {"announced": false()},
    "alert_members": {"recovered_at": ProblemRow.ended_at, "told_s": ProblemRow.level_s},
}


@pytest.fixture(params=["sqlite", "postgresql"])
def empty(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else f"sqlite:///{tmp_path}/old.db"
    with closing(Database(url)) as database:
        yield database


def copy_what_fits(source, target):
    """The rows that an older opwatch would have written: today's, less the tables and columns that came later."""
    with source.read() as reading, target.write() as writing:
        old = inspect(writing.connection())
        for model in Base.metadata.sorted_tables:
            name = model.name if old.has_table(model.name) else FORMER_TABLES.get(model.name)
            if name:
                former = FORMER_COLUMNS.get(name, {})
                names = (found["name"] for found in old.get_columns(name))
                kept = [(model.c[n] if n in model.c else former[n]).label(n) for n in names]
                for row in reading.execute(select(*kept)).mappings():
                    writing.execute(insert(table(name, *(column(c.name, c.type) for c in kept))), dict(row))


def differences_from_the_models(database):
    with database.engine.connect() as connection:
        return compare_metadata(MigrationContext.configure(connection), Base.metadata)


@pytest.mark.parametrize("revision", thinned(REVISIONS, 5))
def test_an_upgrade_keeps_every_answer(client, service, empty, revision):
    import_lines(client, line(day=1, median_s=1e-3, env={"cudnn": "9.1", "host": "nœud"}))
    import_lines(client, line("fail", day=2, faults=["wrong_value"], env={"cudnn": "9.2"}))
    start_run(client, "numpy")
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", run={"backend": "numpy", "cases": [SOFTMAX]})
    answers = {path: items(client, path) for path in LISTS}
    assert all(answers.values())

    upgrade(empty, revision)
    copy_what_fits(service.database, empty)
    upgrade(empty)

    assert differences_from_the_models(empty) == []
    upgraded = TestClient(create_app(replace(service, database=empty)))
    assert {path: items(upgraded, path) for path in LISTS} == answers


def test_series_that_a_no_break_space_had_split_are_merged(client, service, empty):
    import_lines(client, line(day=1), line(day=3, device="twin"), line(day=1, device="alone"))
    import_lines(client, line("fail", day=2), line("fail", day=4, device="twin"), line("fail", day=2, device="alone"))
    ids = {series["device"]: series["id"] for series in items(client, "/series")}
    for device in (H100, "twin"):
        send(client, "PUT", "/thresholds", series_id=ids[device], min_change=0.2)
    send(client, "POST", "/mutes", series_id=ids["twin"], until=hours_from_now(1), note="known")
    send(client, "POST", "/schedules", name="n", cron="0 2 * * *", run={"backend": "numpy", "suite": "smoke"})
    with service.database.write() as session:  # as the release stored them
        for device, spelled in {"twin": H100.replace(" ", "\u00a0"), "alone": "NVIDIA\u202fT4\u200b"}.items():
            session.execute(update(Series).where(Series.device == device).values(device=spelled))
        order = session.scalars(select(Schedule.run)).one()
        session.execute(update(Schedule).values(run=order | {"track": "a\u00a0b"}))

    upgrade(empty, "0004")
    copy_what_fits(service.database, empty)
    upgrade(empty)

    upgraded = TestClient(create_app(replace(service, database=empty)))
    merged, alone = items(upgraded, "/series")
    assert (merged["device"], merged["latest"]["measured_at"][:10], alone["device"]) == (
        H100,
        "2026-01-04",
        "NVIDIA T4",
    )
    history = items(upgraded, f"/series/{merged['id']}/history")
    assert [result["status"] for result in history] == ["pass", "fail", "pass", "fail"]
    assert [rule["series_id"] for path in ("/thresholds", "/mutes") for rule in items(upgraded, path)] == [1, 1]
    for alert in items(upgraded, "/alerts"):
        assert alert["series_count"] == len(items(upgraded, "/series", alert=alert["id"])) > 0
    with empty.read() as session:
        assert session.scalars(select(Schedule.run)).one()["track"] == "a b"


def test_an_upgrade_finds_timing_methods_removed_plans_and_the_last_result_that_counts(client, service, empty):
    timing = {"low_s": 1.0, "high_s": 1.0, "min_s": 1.0, "spread": 0.0, "samples": 9, "converged": True}
    cold = {"median_s": 1.0, "timing": timing | {"method": "cold"}, "reason": "a \x00 and a \\u0000"}
    import_lines(client, line(day=1, variant="eng0", **cold), line("fail", 1, variant="eng1"))
    import_lines(client, line(day=2, variant="eng0", env={"host": "sick"}))
    send(client, "POST", "/exclusions", node="sick", since="2026-01-01T00:00:00Z", until="2026-02-01T00:00:00Z")
    upgrade(empty, "0004")
    copy_what_fits(service.database, empty)
    with empty.write() as session:
        session.execute(text("UPDATE series SET latest_result_id = 3 WHERE variant = 'eng0'"))
        session.execute(text("INSERT INTO plans SELECT id, variant = 'eng0' FROM series"))

    upgrade(empty)

    upgraded = TestClient(create_app(replace(service, database=empty)))
    assert [series["latest"]["run_id"] for series in items(upgraded, "/series")] == [1, 1]
    assert items(upgraded, "/series", status="failing") == []
    with empty.read() as session:
        assert session.scalars(text("SELECT timing_method FROM results ORDER BY id")).all() == ["cold", None, None]


def test_an_upgrade_dates_old_triage_and_reads_the_limit_of_a_timeout(client, service, empty):
    hang = "no progress for 2.5 s while running the kernel \x00"
    import_lines(client, line("timeout", backend="a", reason=hang), line("timeout", backend="b", reason="it hung"))
    import_lines(client, line("timeout", backend="c", reason=hang, timeout_s=9.0))
    key = items(client, "/alerts")[0]["id"]
    for note in ("inherited", "undated"):
        send(client, "PATCH", f"/alerts/{key}", note=note)
    upgrade(empty, "0018")
    copy_what_fits(service.database, empty)
    with empty.write() as session:
        session.execute(update(AlertEvent).filter_by(note="inherited").values(at=datetime(2020, 1, 1, tzinfo=UTC)))
        session.execute(update(AlertEvent).filter_by(note="undated").values(at=None))

    upgrade(empty)

    upgraded = TestClient(create_app(replace(service, database=empty)))
    history = items(upgraded, f"/alerts/{key}/history")
    assert [(event["note"], event["at"][:4]) for event in history] == [("undated", "2019"), ("inherited", "2020")]
    results = items(upgraded, "/runs/1/results") + items(upgraded, "/runs/2/results")
    assert [(r["timeout_s"], r["reason"]) for r in results] == [(2.5, hang), (None, "it hung"), (9.0, hang)]


def test_an_upgrade_keeps_idempotency_keys(client, service, empty):
    def post(to, key, **body):
        return to.post("/api/v1/runs", json={"backend": "numpy", **body}, headers={"Idempotency-Key": key})

    post(client, "suite", suite="smoke"), post(client, "cases", cases=[SOFTMAX])
    upgrade(empty, "0018")
    copy_what_fits(service.database, empty)
    with empty.write() as session:  # both releases gave the first request this digest
        released = "c9643f828c2eb12dd007a7d9c7f097e57ca25c18f7843d54d46f16e4c93012f1"
        session.execute(update(Run).filter_by(idempotency_key="suite").values(order_digest=released))

    upgrade(empty)

    upgraded = TestClient(create_app(replace(service, database=empty)))
    assert post(upgraded, "suite", suite="smoke").json()["id"] == 1
    assert post(upgraded, "suite", suite="smoke", all_plans=True).status_code == 422
    assert post(upgraded, "cases", cases=[SOFTMAX]).json()["id"] == 2


def test_a_schedule_from_before_explorations_is_shown(client, service):
    send(client, "POST", "/schedules", name="nightly", cron="0 2 * * *", run={"backend": "numpy", "suite": "smoke"})
    answer = items(client, "/schedules")
    with service.database.write() as session:
        order = dict(session.scalars(select(Schedule.run)).one())
        del order["explore"]
        session.execute(update(Schedule).values(run=order))

    assert items(client, "/schedules") == answer
    assert "smoke on numpy" in client.get("/workers").text


def test_servers_that_start_together_take_turns(empty):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(upgrade, [empty] * 3))
    assert differences_from_the_models(empty) == []


def test_a_database_from_a_newer_version_is_refused(empty):
    upgrade(empty)
    with empty.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="a newer opwatch"):
        upgrade(empty)
