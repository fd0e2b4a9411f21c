"""`opwatch serve` and `opwatch worker` as processes, with the kernels of fleet_kernels.py."""

import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.app.calls import get
from tests.app.servers import OPWATCH, wait_for


class Command:
    def __init__(self, log, arguments, env):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [OPWATCH, *arguments], cwd=log.parent, env=env, stdout=output, stderr=output
            )

    def said(self, pattern):
        def search():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return wait_for(search, f"{self.log.name} to say {pattern}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.process.terminate()
        self.process.wait(60)
        print(f"--- {self.log.name}\n{self.log.read_text()}")


class LiveFleet(ExitStack):
    def __init__(self, folder, **settings):
        super().__init__()
        self.folder = folder
        self.plugin = shutil.copy(Path(__file__).with_name("fleet_kernels.py"), folder)
        (folder / "hidden").mkdir()
        (folder / "hidden/cupy.py").write_text("raise ImportError('hidden, as it is slow to import')")
        self.env = os.environ | {f"OPWATCH_{name.upper()}": str(value) for name, value in settings.items()}
        self.env["PYTHONPATH"] += f"{os.pathsep}{folder / 'hidden'}"
        self._started = 0

    def start(self, *arguments, **env):
        self._started += 1
        command = Command(self.folder / f"{self._started}-{arguments[0]}.log", arguments, self.env | env)
        self.callback(command.close)
        return command

    def serve(self):
        return self.connect(self.start("serve", "--port", "0"))

    def worker(self, *arguments, **env):
        return self.start("worker", "--plugin", self.plugin, *arguments, **env)

    def connect(self, server):
        self.server, url = server, server.said(r" at (http://\S+) \(Ctrl-C")[1]
        fresh = httpx.Limits(max_keepalive_connections=0)  # the server may close an idle one just as it is reused
        self.client = self.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=120, limits=fresh))
        return server

    def order(self, width, what):
        (self.folder / f"{width}.order").write_text(what)

    def paused(self):
        """Once a kernel has paused: the process ids of its worker and runner, and the GPU that it sees."""
        note = self.folder / "paused"
        wait_for(note.exists, "a kernel to pause")
        worker, runner, gpu = note.read_text().split(" ")
        note.unlink()
        return int(worker), int(runner), gpu

    def resume(self):
        (self.folder / "resume").touch()

    def ended(self, run_id):
        def if_ended():
            time.sleep(0.2)  # asking more often would starve the worker
            run = get(self.client, f"/runs/{run_id}")
            return run["ended_at"] and run

        return wait_for(if_ended, f"run {run_id}", patience_s=240)
