"""Whoever can write to the broker can wake a worker, and nothing more."""

from contextlib import closing
from pathlib import Path

import pytest

from app.runtime.broker import WAKE_TASK, Broker, queue_of
from tests.app.servers import Up, wait_for


class Touch:
    """Creates a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.slow
def test_a_worker_refuses_a_pickled_message(tmp_path):
    marker = tmp_path / "unpickled"
    with (
        Up(tmp_path, "--no-first-run", worker_name="node1") as up,
        closing(Broker(f"sqla+sqlite:///{tmp_path}/.opwatch/broker.db")) as broker,
    ):
        broker.celery.send_task(WAKE_TASK, [Touch(marker)], queue=queue_of("node1"), serializer="pickle")
        wait_for(lambda: "ContentDisallowed" in up.log.read_text() or marker.exists(), "the worker to read it")
    assert not marker.exists()
