"""The targets of OPWATCH_NOTIFY_URLS. Their URLs hold secrets, so nothing outside this file sees one."""

import logging
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from urllib.parse import parse_qsl

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode

from app.settings import Settings
from opsuite.errors import InputError

CONNECT_SECONDS = 10
ANSWER_SECONDS = 30
TIMEOUT_SECONDS = 60  # for a whole message, which may go in parts
UNANSWERED = "it did not answer in time, but may have received the message"

_HTTP_STATUS = re.compile(r"error=([1-5]\d\d)\b")
_REFUSED = "it did not accept the message"


@dataclass(frozen=True)
class Destination:
    # A name such as "Slack 1". It stays the same when a mistyped URL is corrected, so waiting messages then arrive.
    name: str
    _apprise: Apprise = field(repr=False)

    def send(self, subject: str, body: str, *, good_news: bool) -> str | None:
        """Send a message. Return None on success, and otherwise the reason for the failure."""
        kind = NotifyType.SUCCESS if good_news else NotifyType.WARNING
        outcome: SimpleQueue[str | None] = SimpleQueue()
        # Apprise's own timeout uses threads that Python joins at exit, so a slow target would block shutdown.
        threading.Thread(target=lambda: outcome.put(self._notify(subject, body, kind)), daemon=True).start()
        try:
            return outcome.get(timeout=TIMEOUT_SECONDS)
        except Empty:
            return UNANSWERED

    def _notify(self, subject: str, body: str, kind: NotifyType) -> str | None:
        with self._apprise.notify(body, subject, kind, NotifyFormat.TEXT, log_level=logging.DEBUG) as result:
            if result:
                return None
            causes = {entry.message for entry in result.logs()} - {_REFUSED}
            return UNANSWERED if UNANSWERED in causes else max(causes, key=lambda c: "HTTP" in c, default=_REFUSED)


def read_targets(settings: Settings) -> list[Destination]:
    _keep_urls_out_of_the_log()
    asset = AppriseAsset(app_id="opwatch", app_desc="opwatch", image_url_mask="", image_url_logo="", service_timeout=0)
    targets = []
    seen: Counter[str] = Counter()
    for number, url in enumerate(settings.notify_urls.get_secret_value().split(), start=1):
        service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise InputError("OPWATCH_NOTIFY_URLS", f"URL {number} is not one that Apprise can use")
        _apply_defaults(service, url)
        name = str(service.service_name)
        seen[name] += 1
        targets.append(Destination(f"{name} {seen[name]}", Apprise(service, asset=asset)))
    return targets


def _apply_defaults(service: NotifyBase, url: str) -> None:
    """Set longer timeouts than Apprise's 4 s, and split long messages, unless the URL sets those options itself."""
    given = dict(parse_qsl(url.partition("?")[2].lower()))
    if "cto" not in given:
        service.socket_connect_timeout = max(service.socket_connect_timeout, CONNECT_SECONDS)
    if "rto" not in given:
        service.socket_read_timeout = max(service.socket_read_timeout, ANSWER_SECONDS)
    if "overflow" not in given:
        service.overflow_mode = OverflowMode.SPLIT


def _keep_urls_out_of_the_log() -> None:
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)
    apprise_log = logging.getLogger("apprise")
    apprise_log.setLevel(logging.DEBUG)  # only at this level does it tell a timeout from a refused connection
    apprise_log.propagate = False  # the deliverer logs each failure itself
    apprise_log.addFilter(_reword)


def _reword(record: logging.LogRecord) -> bool:
    """Reduce an Apprise log record to its cause.

    The log is the only source of that, but it may quote the secret URL.
    """
    text = record.getMessage()
    if status := _HTTP_STATUS.search(text):
        record.msg = f"it answered HTTP {status[1]}"
    elif "Read timed out" in text:
        record.msg = UNANSWERED
    else:
        is_failure = record.levelno >= logging.WARNING and "connection" in text.lower()
        record.msg = "the connection failed" if is_failure else _REFUSED
    record.args, record.exc_info = (), None
    return True
