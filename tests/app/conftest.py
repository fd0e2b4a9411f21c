import os
import shutil
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient

from app.http.server.application import create_app
from app.node.settings import NodeSettings
from app.runtime.service import make_data_folder, open_service
from app.settings import Settings
from app.storage.db.database import Database
from app.storage.db.migrate import upgrade
from tests.app.servers import Postgres
from tests.app.staged_fleet import StagedFleet


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path_factory):
    """A developer's OPWATCH_DATABASE_URL must never receive a test's data."""
    for name in (*Settings.model_fields, *NodeSettings.model_fields):
        monkeypatch.delenv(f"OPWATCH_{name.upper()}", raising=False)
    monkeypatch.setenv("OPWATCH_LOCK_DIR", str(tmp_path_factory.mktemp("locks")))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # nor may a test start workers on their GPUs


@pytest.fixture(autouse=True)
def _machine_without_pytorch(monkeypatch, tmp_path_factory):
    """Every worker probes every backend as it starts. PyTorch takes seconds to import, and no test here runs it."""
    folder = tmp_path_factory.mktemp("hidden")
    (folder / "torch.py").write_text("raise ModuleNotFoundError(\"No module named 'torch'\", name='torch')")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


@pytest.fixture(scope="session")
def postgres_process():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def postgres(postgres_process):
    return postgres_process.url


def administer(postgres, *statements):
    import psycopg

    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@pytest.fixture
def postgres_url(postgres):
    name = f"test_{uuid.uuid4().hex}"
    administer(postgres, f"CREATE DATABASE {name}")
    return f"{postgres}/{name}"


@pytest.fixture(scope="session")
def migrated_postgres(postgres):
    administer(postgres, "CREATE DATABASE migrated")
    with closing(Database(f"{postgres}/migrated")) as template:
        upgrade(template)
    return "migrated"


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "opwatch.db"
    with closing(Database(f"sqlite:///{path}")) as template:
        upgrade(template)
    return path


@pytest.fixture
def database():
    """Tests marked `on_both_databases` override this."""
    return "sqlite"


@pytest.fixture
def settings(request, database, tmp_path):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    return Settings(data=tmp_path / "data", database_url=url, worker_name="node1")


@pytest.fixture
def service(request, settings):
    """Its database is a copy of one that was migrated once."""
    if settings.database_url:
        server, _, name = settings.database_url.rpartition("/")
        template = request.getfixturevalue("migrated_postgres")
        administer(server, f"DROP DATABASE {name}", f"CREATE DATABASE {name} TEMPLATE {template}")
    else:
        make_data_folder(settings)
        shutil.copy(request.getfixturevalue("migrated_sqlite"), settings.embedded_database)
    with open_service(settings) as opened:
        yield opened


@pytest.fixture
def client(service):
    """The application without its sweeper, so that nothing happens unless the test does it."""
    client = TestClient(create_app(service))
    with start_blocking_portal() as client.portal:  # one event loop, as a server has, and not one for each request
        yield client


@pytest.fixture
def plugin(tmp_path):
    """A copy of kernels.py. Its kernels obey files beside it."""
    return Path(shutil.copy(Path(__file__).with_name("kernels.py"), tmp_path))


@pytest.fixture
def gpus(service, client):
    return StagedFleet(service, client)
