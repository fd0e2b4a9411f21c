"""Celery, used only to wake workers. A message carries nothing, so losing or repeating one is harmless."""

import logging
import socket

from celery import Celery

from opsuite.errors import InputError

WAKE_TASK = "opwatch.wake"

# A worker only listens, so without keepalives it would never learn that its connection is gone.
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}
_REDIS_OPTIONS = {
    "socket_connect_timeout": 2,
    "socket_timeout": 5,
    "socket_keepalive": True,
    "socket_keepalive_options": {getattr(socket, name): n for name, n in _KEEPALIVE.items() if hasattr(socket, name)},
}

log = logging.getLogger(__name__)


def queue_of(worker_name: str) -> str:
    return f"opwatch.{worker_name}"


class Broker:
    def __init__(self, url: str) -> None:
        self._embedded = embedded = url.startswith("sqla+sqlite")
        self.celery = Celery("opwatch", set_as_current=False, fixups=[])
        self.celery.conf.update(
            # Unlike broker_url, these two are not overridden by another project's CELERY_BROKER_URL.
            broker_read_url=url,
            broker_write_url=url,
            broker_transport_options={"connect_args": {"timeout": 60}} if embedded else _REDIS_OPTIONS,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
        )

    def declare(self, worker_name: str) -> None:
        """Create a worker's queue, which also proves that the broker can be reached."""
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                self.celery.amqp.queues[queue_of(worker_name)](connection.default_channel).declare()
        except Exception as error:  # each transport has errors of its own
            raise InputError("OPWATCH_BROKER_URL", f"cannot use the broker: {error}") from None

    def wake(self, worker_name: str) -> None:
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                self.celery.send_task(WAKE_TASK, queue=queue_of(worker_name), connection=connection)
        except Exception as error:
            log.warning("Could not wake worker %s; the sweeper will try again: %s", worker_name, error)

    def purge_delivered(self) -> None:
        """Delete the delivered messages, which the embedded queue only marks. Redis drops them by itself."""
        if self._embedded:
            with self.celery.connection_for_write() as connection:
                channel = connection.default_channel
                channel.session.query(channel.message_cls).filter_by(visible=False).delete()
                channel.session.commit()

    def close(self) -> None:
        self.celery.close()
