"""A real HTTP receiver and a real SMTP server, on free loopback ports."""

import json
import threading
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.app.servers import free_port

SECRET = "hunter2"


@dataclass
class Inbox:
    url: str = ""
    messages: list = field(default_factory=list)
    status: int = 200  # what the HTTP receiver answers
    answer: Callable = lambda stream: None  # called before it answers


@contextmanager
def webhook():
    inbox = Inbox()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if inbox.status == 200:
                inbox.messages.append(message)
            inbox.answer(self.wfile)
            self.send_response(inbox.status)
            self.end_headers()
            self.wfile.write(self.path.encode())  # a careless receiver repeats the secret

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        inbox.url = f"json://me:{SECRET}@127.0.0.1:{server.server_port}/hooks/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield inbox
        finally:
            server.shutdown()


@contextmanager
def mail_server():
    controller = pytest.importorskip("aiosmtpd.controller", reason="aiosmtpd is not installed")
    port = free_port()
    inbox = Inbox(f"mailto://127.0.0.1:{port}?from=opwatch@example.com&to=team@example.com")

    class Handler:
        async def handle_DATA(self, _server, _session, envelope):
            inbox.messages.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    server = controller.Controller(Handler(), hostname="127.0.0.1", port=port, ready_timeout=60)
    server.start()
    try:
        yield inbox
    finally:
        server.stop()
