"""Real `opwatch` processes, on loopback. Linux only."""

import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

PATIENCE_S = 600
OPWATCH = str(Path(sys.executable).with_name("opwatch"))


@dataclass(frozen=True)
class Server:
    client: httpx.Client
    pid: int
    log: Path

    def get(self, path: str) -> httpx.Response:
        return self.client.get(path).raise_for_status()

    def peak_mebibytes(self) -> float:
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert peak
        return int(peak[1]) / 1024

    def has_ended(self, run_id: int) -> bool:
        return self.get(f"/api/v1/runs/{run_id}").json()["ended_at"] is not None


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.5)


def environment_with(settings: Mapping[str, str]) -> dict[str, str]:
    """These settings and no others, so that generated data never reaches a real database or chat room."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPWATCH_")}
    return inherited | {f"OPWATCH_{name.upper()}": value for name, value in settings.items()}


@contextmanager
def serving(*arguments: str, **settings: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, env = [OPWATCH, *arguments, f"--port={port}"], environment_with(settings)
    with (
        TemporaryDirectory() as folder,
        (log := Path(folder, "log")).open("w") as output,
        subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=PATIENCE_S) as client,
    ):

        def is_up() -> bool:
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            with suppress(httpx.ConnectError):
                return client.get("/healthz").is_success
            return False

        try:
            wait_for(is_up, "the server")
            yield Server(client, process.pid, log)
        finally:
            process.terminate()
