"""`opwatch up` as a user runs it: real server, Celery worker, runner and signals."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import func, update

from app.storage.db.database import Database
from app.storage.db.tables import Schedule
from tests.app.calls import SOFTMAX, counts, get, items, send, softmaxes, start_run
from tests.app.packaging import build_wheel, docker_context, install_wheel
from tests.app.receivers import webhook
from tests.app.servers import OPWATCH, Redis, Up, is_running, wait_for


def wait_until_hung(plugin):
    """The process ids of the worker and of its runner, once a kernel is hanging."""
    pids = plugin.with_name("pids")
    wait_for(pids.exists, "the kernel to hang")
    found = [int(pid) for pid in pids.read_text().split()]
    pids.unlink()
    return found


def wait_until_gone(pids):
    wait_for(lambda: not any(map(is_running, pids)), "the worker and its runner to end")


def refused(folder, *arguments):
    ended = subprocess.run([OPWATCH, "up", *arguments], cwd=folder, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2, ended.stderr
    return ended.stderr


@pytest.mark.slow
def test_a_run_survives_a_killed_worker_a_stop_and_a_killed_server(tmp_path, plugin):
    arguments = ("--no-first-run", "--data", "kept", "--plugin", plugin.name)
    order = plugin.with_name("4.order")
    order.write_text("hang")
    with Up(tmp_path, *arguments) as up:
        assert up.client.get("/healthz").json()["workers"] == 1
        assert "another `opwatch up` is using kept" in refused(tmp_path, "--port", "0", "--data", "kept")
        run_id = start_run(up.client, "mine", softmaxes(3))
        first = wait_until_hung(plugin)
        assert counts(get(up.client, f"/runs/{run_id}")) == {"pass": 1}
        os.kill(first[0], signal.SIGKILL)
        second = wait_until_hung(plugin)
        assert up.stop(signal.SIGINT) == 0
        wait_until_gone(first + second)
        assert "Traceback" not in up.log.read_text()

    with Up(tmp_path, *arguments) as up:
        third = wait_until_hung(plugin)
        up.stop(signal.SIGKILL)
        wait_until_gone(third)

    order.unlink()
    with Up(tmp_path, *arguments[1:]) as up:
        assert up.ended(run_id)["state"] == "done"
        assert [result["case"] for result in items(up.client, f"/runs/{run_id}/results")] == softmaxes(3)
        assert (len(items(up.client, "/runs")), items(up.client, "/alerts")) == (1, [])
        assert up.stop(signal.SIGTERM) == 0


def test_on_postgresql_and_redis_a_scheduled_run_finds_a_regression_and_tells_of_it(tmp_path, plugin, postgres_url):
    with (
        closing(Redis(tmp_path)) as redis,
        webhook() as hook,
        Up(
            tmp_path,
            "--no-first-run",
            "--plugin",
            plugin,
            database_url=postgres_url,
            broker_url=redis.url,
            notify_urls=hook.url,
        ) as up,
    ):
        assert counts(up.ended(start_run(up.client, "mine"))) == {"pass": 1}
        plugin.with_name("3.order").write_text("wrong")
        send(
            up.client,
            "POST",
            "/schedules",
            name="yearly",
            cron="0 0 1 7 *",
            run={"backend": "mine", "cases": [SOFTMAX]},
        )
        with closing(Database(postgres_url)) as database, database.write() as session:
            session.execute(update(Schedule).values(next_run_at=func.now()))
        [message] = wait_for(lambda: hook.messages, "the message")
        assert "3 of 3 went wrong" in message["message"]
        assert message["message"].endswith(f"{up.url}/alerts/1")
        assert counts(get(up.client, "/runs/2")) == {"fail": 1}
        [series] = items(up.client, "/series", op="softmax")
        assert [point["status"] for point in items(up.client, f"/series/{series['id']}/history")] == ["pass", "fail"]
        assert [(alert["kind"], alert["state"]) for alert in items(up.client, "/alerts")] == [("correctness", "open")]
    assert list(tmp_path.glob(".opwatch/*.db")) == []


@pytest.mark.slow
def test_a_run_can_name_another_environment(tmp_path):
    with Up(tmp_path, "--no-first-run", "--env", f"next={sys.executable}") as up:
        run_id = start_run(up.client, "numpy", track="next", environment="next")
        [result] = wait_for(lambda: items(up.client, f"/runs/{run_id}/results"), "the run's result")
        assert (result["status"], result["env"]["environment"]) == ("pass", "next")


@pytest.mark.slow
def test_a_taken_port_and_a_broken_plugin_are_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port: cannot listen" in refused(tmp_path, "--port", str(taken.getsockname()[1]))
    (tmp_path / "broken.py").write_text("import no_such_module")
    assert "no_such_module" in refused(tmp_path, "--port", "0", "--plugin", "broken.py")


def test_the_command_starts_without_importing_the_service():
    code = "import sys, app.cli.main; print(sorted({'celery', 'fastapi', 'sqlalchemy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_wheel_plays_the_demo_and_fills_the_first_page_from_a_folder_with_packages_named_like_ours(
    tmp_path, monkeypatch
):
    program = install_wheel(build_wheel(docker_context(tmp_path / "context"), tmp_path / "wheel"))
    for name in ("app", "workers", "migrations", "opsuite", "opwatch"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('imported a foreign package')")
    # Only these can be meant to be a user's own, and so be on the path of a command.
    for name in ("app", "workers", "migrations"):
        shutil.copytree(tmp_path / name, tmp_path / "project" / name)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "project"))
    story = subprocess.check_output([program, "demo"], cwd=tmp_path, text=True, timeout=600)
    assert "softmax went wrong on demo" in story
    with Up(tmp_path, program=program) as up:
        alerts = items(up.client, "/alerts", track="demo", state="open")
        told = {(alert["kind"], case["name"].split()[0]) for alert in alerts for case in alert["worst_cases"]}
        assert {("correctness", "softmax"), ("performance", "matmul")} <= told
        runs = {(run["suite"], run["backend"]): run["id"] for run in items(up.client, "/runs")}
        assert {("smoke", "numpy"), ("known-bugs", "numpy")} <= set(runs)
        wait_for(lambda: counts(get(up.client, f"/runs/{runs['smoke', 'numpy']}")).get("pass"), "a first result")
        assert "CPU" in up.client.get("/").text
        for path in ("/series/1", "/static/history.js", "/docs"):
            assert up.client.get(path).status_code == 200
