"""Migrations, locking, and settings that cannot work."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient

from app.http.server.application import create_app
from app.runtime.service import open_service
from app.settings import Settings, load_settings
from app.storage import fleet
from app.storage.db.migrate import upgrade
from app.storage.db.tables import Base
from opsuite.errors import InputError
from tests.app.calls import get, import_lines, items, line, start_run
from tests.app.servers import free_port, on_both_databases


@on_both_databases
def test_migrations_build_the_tables_and_can_run_again(client, service):
    import_lines(client, line())
    upgrade(service.database)
    with service.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
    assert len(items(client, "/series")) == 1


def test_readers_do_not_wait_for_a_writer(client, service):
    import_lines(client, line())
    with service.database.write() as session:
        fleet.announce(session, "a", [], {}, alive_s=60)
        session.flush()
        assert client.get("/healthz").json()["workers"] == 0
    assert client.get("/healthz").json()["workers"] == 1


def test_health_waits_until_the_service_is_ready(service):
    assert TestClient(create_app(service, is_ready=lambda: False)).get("/healthz").status_code == 503


def test_a_run_is_kept_while_the_broker_is_down(tmp_path):
    with open_service(Settings(data=tmp_path, broker_url=f"redis://127.0.0.1:{free_port()}")) as service:
        upgrade(service.database)
        with pytest.raises(InputError, match="OPWATCH_BROKER_URL"):
            service.broker.declare("a")
        service.broker.wake("a")
        client = TestClient(create_app(service))
        assert get(client, f"/runs/{start_run(client, 'numpy')}")["state"] == "queued"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPWATCH_LEASE_SECONDS", "soon"),
        ("OPWATCH_DATABASE_URL", "hunter2"),
        ("OPWATCH_DATABASE_URL", "mysql://me:hunter2@127.0.0.1/db"),
        ("OPWATCH_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/db"),
    ],
)
def test_a_bad_setting_is_named_and_its_password_is_not(monkeypatch, tmp_path, name, value):
    monkeypatch.setenv(name, value.format(port=free_port()))
    with pytest.raises(InputError, match=name) as caught, open_service(load_settings(data=tmp_path)):
        pass
    assert "hunter2" not in str(caught.value)
