"""What `doctor`, `migrate`, `serve` and `worker` say of a node that is not in order."""

import sys
import venv
from contextlib import closing
from importlib import metadata

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from app.cli.doctor import check_wheels
from app.cli.main import cli
from app.storage.db.database import Database
from app.storage.db.migrate import upgrade
from tests.app.servers import free_port


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("app.runtime.logs.configure_logging", lambda: None)


def opwatch(*arguments, **settings):
    ended = CliRunner().invoke(cli, arguments, env={f"OPWATCH_{k.upper()}": v for k, v in settings.items()})
    return ended.exit_code, ended.output


def test_the_version_is_that_of_the_installed_package():
    assert opwatch("--version") == (0, f"opwatch {metadata.version('opwatch')}\n")


def test_the_doctor_tells_what_a_sound_node_has_and_lacks(plugin, tmp_path):
    status, output = opwatch("doctor", "--plugin", str(plugin))
    assert status == 0
    assert "ok       backend mine: 2 ops on CPU" in output
    assert "lacking  backend torch: PyTorch cannot be imported" in output
    assert "lacking  GPUs: none is visible" in output
    assert not (tmp_path / ".opwatch").exists()


def test_the_doctor_names_all_that_is_broken_and_no_password(tmp_path):
    (tmp_path / "broken.py").write_text("import no_such_module")
    status, output = opwatch(
        *("doctor", "--plugin", "broken.py", "--env", f"next={sys.executable}"),
        database_url="sqlite:///empty.db",
        broker_url=f"redis://:hunter2@127.0.0.1:{free_port()}",
        notify_urls="nonsense://hunter2",
        known_issues="absent.toml",
        lock_dir="absent",
    )
    broken = [line[9:].split(":")[0] for line in output.splitlines() if line.startswith("broken")]
    assert broken == ["database", "broker", "messages", "known issues", "locks", "runner", "runner in next"]
    assert (status, "run `opwatch migrate`" in output, "hunter2" in output) == (1, True, False)


def test_the_doctor_names_wheels_that_overwrite_each_other(tmp_path):
    venv.create(tmp_path / "next")
    (packages,) = tmp_path.glob("next/lib/python*/site-packages")

    def install(name, version):
        (folder := packages / f"{name.replace('-', '_')}-{version}.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")

    install("nvidia-cudnn-cu13", "9.29.0.40")
    install("nvidia-cudnn-frontend", "1.27.0")
    python = str(tmp_path / "next" / "bin" / "python")
    assert check_wheels(python) == "nvidia-cudnn-cu13 9.29.0.40"
    install("nvidia_cudnn_cu12", "9.10.2.21")
    status, output = opwatch("doctor", "--env", f"next={python}")
    assert status == 1
    assert "broken   GPU wheels in next: nvidia-cudnn-cu12 9.10.2.21 and nvidia-cudnn-cu13 9.29.0.40 write" in output
    assert "pip uninstall nvidia-cudnn-cu12 nvidia-cudnn-cu13" in output


def test_old_tables_wait_for_migrate_and_newer_ones_for_an_upgrade():
    url = "sqlite:///old.db"
    with closing(Database(url)) as database:
        upgrade(database, "0001")
        for command in (["worker"], ["serve", "--port", "0"]):
            status, output = opwatch(*command, database_url=url)
            assert (status, "run `opwatch migrate`" in output) == (2, True)
        assert opwatch("migrate", database_url=url) == (0, "The database is up to date.\n")
        with database.write() as session:
            session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "upgrade opwatch on this node" in opwatch("worker", database_url=url)[1]


@pytest.mark.parametrize("option", ["next", f"default={sys.executable}", "next=absent/python"])
def test_a_bad_environment_is_refused(option):
    status, output = opwatch("worker", "--env", option)
    assert (status, output.startswith("error: --env: ")) == (2, True)
