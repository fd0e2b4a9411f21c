"""Real processes for tests: PostgreSQL, Redis and `opwatch up`, each on a free loopback port."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest

OPWATCH = Path(sys.executable).with_name("opwatch")


def wait_for(condition, what, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    """A server that can be crashed and started again. A database's name can be added to its `url`."""

    def __init__(self):
        pytest.importorskip("psycopg", reason="psycopg is not installed")
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if not initdb:
            pytest.skip("PostgreSQL is not installed")
        self._programs = Path(initdb).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self._folder = tempfile.mkdtemp(prefix="opwatch-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port = free_port()
        self.url = f"postgresql://opwatch@127.0.0.1:{self._port}"
        self._run("initdb", "--username=opwatch", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()

    def start(self):
        options = f"-F -h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run("pg_ctl", "start", "-l", f"{self._folder}/log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    """A server that keeps nothing on disk, and so comes back empty."""

    def __init__(self, folder):
        if not shutil.which("redis-server"):
            pytest.skip("Redis is not installed")
        self._folder, self._port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self._port), "--save", "", "--dir", self._folder]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_for(lambda: accepts(self._port), "Redis")

    def close(self):
        self.process.kill()
        self.process.wait()


class Nginx:
    """A reverse proxy on `port`. `directives` go in its server block."""

    def __init__(self, folder, port, directives, tls=False):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            pytest.skip("nginx is not installed")
        buffers = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        server = f"listen 127.0.0.1:{port} {'ssl' if tls else ''}; {directives}"
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} "
            f"http {{ access_log off; {buffers} server {{ {server} }} }}"
        )
        self.process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        wait_for(lambda: accepts(port), "nginx")

    def close(self):
        self.process.kill()
        self.process.wait()


class Up:
    """`opwatch up`, started in `folder` and ready for requests."""

    def __init__(self, folder, *arguments, program=OPWATCH, **settings):
        self.log = folder / "up.log"
        env = os.environ | {f"OPWATCH_{name.upper()}": str(value) for name, value in settings.items()}
        with self.log.open("w") as log:
            command = [program, "up", "--port", "0", *arguments]
            self.process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)

    def __enter__(self):
        try:
            self.url = wait_for(self._announced_url, "opwatch up")
        except BaseException:
            self.stop()
            raise
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.stop()
        print(self.log.read_text())

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def ended(self, run_id):
        def if_ended():
            run = self.client.get(f"/api/v1/runs/{run_id}").json()
            return run["ended_at"] and run

        return wait_for(if_ended, f"run {run_id}")

    def _announced_url(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"up at (http://\S+)", self.log.read_text())
        return found and found[1]


on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"])
