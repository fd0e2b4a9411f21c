"""docker-compose.yml as Compose reads it, and its commands as plain processes. No image is built."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.app.calls import counts, start_run
from tests.app.live_fleet import LiveFleet
from tests.app.packaging import PROJECT, build_wheel, docker_context
from tests.app.servers import accepts, free_port, wait_for

FILE = PROJECT / "docker-compose.yml"
SECRETS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two"}


@pytest.fixture(scope="module")
def compose_config():
    if shutil.which("docker-compose"):
        program = ["docker-compose"]
    elif shutil.which("docker") and not subprocess.run(["docker", "compose", "version"], check=False).returncode:
        program = ["docker", "compose"]
    else:
        pytest.skip("Docker Compose is not installed")

    def compose_config(secrets, *options):
        command = [*program, "--file", FILE, "--env-file", os.devnull, *options, "config", "--format", "json"]
        env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        return subprocess.run(command, env=env | secrets, capture_output=True, text=True)

    return compose_config


def services_of(ended):
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)["services"]


def test_there_is_no_default_secret(compose_config):
    for left_out in SECRETS:
        ended = compose_config({name: value for name, value in SECRETS.items() if name != left_out})
        assert (ended.returncode != 0, left_out in ended.stderr) == (True, True)


def test_only_the_web_port_is_published_and_all_that_stays_up_is_checked(compose_config):
    services = services_of(compose_config(SECRETS, "--profile", "gpu"))
    assert set(services) - set(services_of(compose_config(SECRETS))) == {"gpu-worker"}
    assert [name for name, service in services.items() if "ports" in service] == ["server"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert services["postgres"]["volumes"][0]["type"] == "volume"
    assert services["gpu-worker"]["command"] == services["worker"]["command"]


def test_the_build_context_gives_the_same_wheel_as_the_checkout(tmp_path):
    def files_in(wheel):
        with zipfile.ZipFile(wheel) as archive:
            return {member.filename: member.CRC for member in archive.infolist()}

    from_context = build_wheel(docker_context(tmp_path / "context"), tmp_path / "from-context")
    assert files_in(from_context) == files_in(build_wheel(PROJECT, tmp_path / "from-checkout"))


def test_only_the_gpu_workers_image_installs_a_c_compiler(compose_config, tmp_path):
    dockerfile = (PROJECT / "Dockerfile").read_text().replace("\\\n", "")
    (step,) = (line.removeprefix("RUN ") for line in dockerfile.splitlines() if "apt-get" in line)
    for program in ("apt-get", "rm"):  # these only print their arguments
        (tmp_path / program).symlink_to(shutil.which("echo"))

    def installs_gcc(build):
        env = {"PATH": tmp_path, **build.get("args", {})}
        return "gcc" in subprocess.check_output(["/bin/sh", "-c", step], env=env, text=True).split()

    services = services_of(compose_config(SECRETS, "--profile", "gpu"))
    assert [name for name, service in services.items() if installs_gcc(service.get("build", {}))] == ["gpu-worker"]


def test_its_commands_and_health_checks_make_a_working_fleet(compose_config, postgres_url, tmp_path):
    def here(words):
        """On a port of our own, and on loopback."""
        return [word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words]

    def run(*words):
        program = Path(sys.executable).with_name(words[0])
        return subprocess.run([program, *words[1:]], env=fleet.env, cwd=tmp_path, capture_output=True, text=True)

    def is_healthy(name):
        return run(*here(services[name]["healthcheck"]["test"][1:])).returncode == 0

    services, port, redis_port = services_of(compose_config(SECRETS)), free_port(), free_port()
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    broker_url = services["worker"]["environment"]["OPWATCH_BROKER_URL"].replace(
        "redis:6379", f"127.0.0.1:{redis_port}"
    )
    with LiveFleet(tmp_path, database_url=postgres_url, broker_url=broker_url, auth="token") as fleet:
        command = [*services["redis"]["command"], "--bind", "127.0.0.1", "--port", str(redis_port)]
        redis = fleet.enter_context(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL))
        fleet.callback(redis.kill)
        wait_for(lambda: accepts(redis_port), "Redis")
        assert run(*services["migrate"]["command"]).returncode == 0
        assert not is_healthy("worker")
        worker = fleet.start(*services["worker"]["command"][1:])
        fleet.connect(fleet.start(*here(services["server"]["command"][1:])))
        fleet.client.headers["Authorization"] = f"Bearer {run('opwatch', 'token').stdout.strip()}"
        worker.said("is working as")
        assert (is_healthy("server"), is_healthy("worker")) == (True, True)
        assert counts(fleet.ended(start_run(fleet.client, "numpy"))) == {"pass": 1}
