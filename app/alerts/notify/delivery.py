"""Sending what is in the outbox, at least once to each target. Any number of servers may do it at once."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from app.alerts.mutes import is_muted
from app.alerts.notify.targets import TIMEOUT_SECONDS, UNANSWERED, Destination, read_targets
from app.alerts.outbox import compose
from app.rules.symptoms import AlertState
from app.runtime.periodic import repeating
from app.runtime.service import Service
from app.storage.db.statements import database_now, hold_lock
from app.storage.db.tables import Alert, Delivery, Message, MessageState

POLL_SECONDS = 1
LONGEST_BACKOFF_SECONDS = 600
UNANSWERED_ATTEMPTS = 3
DEFAULT_ADDRESS = "http://127.0.0.1:8000"

log = logging.getLogger(__name__)


class Deliverer:
    def __init__(self, service: Service, address: str = DEFAULT_ADDRESS) -> None:
        self.targets = read_targets(service.settings)
        self._database = service.database
        self._tracks = service.settings.notify_tracks.split()
        self._address = service.settings.public_address or address

    @contextmanager
    def running(self) -> Iterator[None]:
        """Deliver messages in the background.

        Each target has its own thread, so that one that hangs delays no other.
        """
        with ExitStack() as threads:
            threads.enter_context(repeating("outbox", self.route, POLL_SECONDS))
            for target in self.targets:
                threads.enter_context(
                    repeating(f"delivery to {target.name}", partial(self.deliver, target), POLL_SECONDS)
                )
            yield

    def route(self) -> None:
        """Create a delivery to every target for each waiting message.

        A new message waits until its alert is not muted, and a held one until its alert is open again.
        """
        with self._database.read() as session:
            if not _unrouted(session):
                return
        with self._database.write() as session:
            hold_lock(session, "outbox")
            now = database_now(session)
            for message in _unrouted(session):
                message.state = MessageState.ROUTED
                if any(fnmatchcase(message.track, track) for track in self._tracks):
                    routed = set(session.scalars(select(Delivery.target).filter_by(message_id=message.id)))
                    waiting = (target.name for target in self.targets if target.name not in routed)
                    session.add_all(
                        Delivery(message_id=message.id, target=name, next_attempt_at=now) for name in waiting
                    )

    def deliver(self, target: Destination) -> None:
        """Send what is due, until something fails."""
        while delivery := self._claim(target):
            message = delivery.message
            body = f"{message.body}\n{self._address}{message.path}"
            error = target.send(message.subject, body, good_news=message.alert_id is None)
            self._record(delivery, error)
            if error:
                log.warning("Could not notify %s: %s", target.name, error)
                return

    def _claim(self, target: Destination) -> Delivery | None:
        """Claim the next due delivery and refresh its text. Messages whose alert is no longer open are held back."""
        with self._database.read() as session:
            if session.scalar(_due(session, target)) is None:
                return None
        with self._database.write() as session:
            while delivery := session.scalar(_due(session, target).with_for_update(skip_locked=True, of=Delivery)):
                message = delivery.message
                if message.alert_id and session.get_one(Alert, message.alert_id).state is not AlertState.OPEN:
                    message.state = MessageState.HELD
                    session.delete(delivery)
                    continue
                if message.alert_id:
                    compose(session, message)
                # If this process dies while it sends, the delivery falls due again.
                delivery.next_attempt_at = database_now(session) + timedelta(seconds=2 * TIMEOUT_SECONDS)
                delivery.attempts += 1
                return delivery
        return None

    def _record(self, claimed: Delivery, error: str | None) -> None:
        with self._database.write() as session:
            now = database_now(session)
            if (delivery := session.get(Delivery, (claimed.message_id, claimed.target))) is None:
                return
            wait_s = _wait_after(delivery, error) if error else None
            delivery.next_attempt_at = now + timedelta(seconds=wait_s) if wait_s else None
            delivery.error, delivery.sent_at = error, None if error else now


def _wait_after(delivery: Delivery, error: str) -> int | None:
    """Return the seconds until the next attempt, or None to give up.

    A target that does not answer may still be showing each attempt to people, so it gets only a few.
    """
    if error != UNANSWERED:
        return int(min(2**delivery.attempts, LONGEST_BACKOFF_SECONDS))
    is_hopeless = delivery.error == UNANSWERED and delivery.attempts >= UNANSWERED_ATTEMPTS
    return None if is_hopeless else LONGEST_BACKOFF_SECONDS


def _unrouted(session: Session) -> Sequence[Message]:
    is_open = Message.alert_id.in_(select(Alert.id).where(Alert.state == AlertState.OPEN))
    waiting = (Message.state == MessageState.NEW) | ((Message.state == MessageState.HELD) & is_open)
    return session.scalars(select(Message).where(waiting, _may_go(session)).order_by(Message.id)).all()


def _due(session: Session, target: Destination) -> Select[Delivery]:
    is_due = Delivery.next_attempt_at <= database_now(session)
    query = select(Delivery).join(Message).where(Delivery.target == target.name, is_due, _may_go(session))
    return query.order_by(Delivery.next_attempt_at, Delivery.message_id).limit(1)


def _may_go(session: Session) -> ColumnElement[bool]:
    return ~select(Alert.id).where(Alert.id == Message.alert_id, is_muted(session)).correlate(Message).exists()
