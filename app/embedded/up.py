"""Start the server and a worker, keep them going, and stop them on a signal."""

import fcntl
import os
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn

from app.db.migrate import upgrade
from app.embedded.first_run import queue_first_runs
from app.embedded.supervisor import WorkerSupervisor
from app.server import create_app
from app.service import Service, make_data_folder, open_service
from app.settings import Settings
from opsuite.errors import InputError

POLL_SECONDS = 0.1


def run_embedded(settings: Settings, port: int, plugins: Sequence[Path], first_run: bool) -> None:
    with _listen(port) as listener, _own_data_folder(settings), open_service(settings) as service:
        upgrade(service.database)
        service.broker.declare(settings.worker_name)
        _serve(service, listener, plugins, first_run)


def _serve(service: Service, listener: socket.socket, plugins: Sequence[Path], first_run: bool) -> None:
    ready = threading.Event()
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    app = create_app(service, ready.is_set, address)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    serving = threading.Thread(target=server.run, args=([listener],), name="server")

    with closing(WorkerSupervisor(service, plugins)) as worker:
        serving.start()
        try:
            while serving.is_alive() and not server.should_exit:
                worker.keep_alive()
                if not ready.is_set() and worker.has_announced():
                    if first_run:
                        queue_first_runs(service)
                    ready.set()
                    print(f"opwatch is up at {address} (Ctrl-C stops it)", flush=True)
                serving.join(POLL_SECONDS)
        finally:
            server.should_exit = True
            serving.join()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError("--port", f"cannot listen on {port}: {os.strerror(error.errno or 0)}") from None
    # Connections inherit this. Without it, each reply on a kept-alive one waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _own_data_folder(settings: Settings) -> Iterator[None]:
    make_data_folder(settings)
    try:
        lock = (settings.data / "up.lock").open("w")
    except OSError as error:
        raise InputError("--data", f"cannot write in {settings.data}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("--data", f"another `opwatch up` is using {settings.data}") from None
        # The embedded broker never deletes a delivered message, and holds nothing that the database lacks.
        for path in settings.data.glob(f"{settings.embedded_broker.name}*"):
            path.unlink()
        yield
