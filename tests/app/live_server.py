"""The application on a real loopback port, in a thread, with no worker."""

import threading
from contextlib import contextmanager

import uvicorn

from app.http.server.application import create_app
from app.http.server.serving import address_of, listen


@contextmanager
def live_server(service, host="127.0.0.1"):
    server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None))
    with listen(host, 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address_of(listener)
        finally:
            server.should_exit = True
            thread.join()
