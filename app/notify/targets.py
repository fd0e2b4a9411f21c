"""The targets of OPWATCH_NOTIFY_URLS. Their URLs hold secrets, so nothing outside this file sees one."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, field

from apprise import Apprise, AppriseAsset, AppriseResultStatus, NotifyFormat, NotifyType

from app.settings import Settings
from opsuite.errors import InputError

TIMEOUT_SECONDS = 20

_HTTP_STATUS = re.compile(r"error=([1-5]\d\d)\b")
_REFUSED = "it did not take the message"


@dataclass(frozen=True)
class Target:
    # Such as "Slack 1". It stays the same when a mistyped URL is mended, so waiting messages then arrive.
    name: str
    _apprise: Apprise = field(repr=False)

    def send(self, subject: str, body: str, *, good_news: bool) -> str | None:
        """None if it was sent, otherwise why not."""
        kind = NotifyType.SUCCESS if good_news else NotifyType.WARNING
        with self._apprise.notify(body, subject, kind, NotifyFormat.TEXT, timeout=TIMEOUT_SECONDS) as result:
            if result:
                return None
            if result.status is AppriseResultStatus.TIMEOUT:
                return f"no answer within {TIMEOUT_SECONDS} s"
            return next((entry.message for entry in result.logs() if entry.message != _REFUSED), _REFUSED)


def read_targets(settings: Settings) -> list[Target]:
    _keep_urls_out_of_the_log()
    asset = AppriseAsset(app_id="opwatch", app_desc="opwatch", image_url_mask="", image_url_logo="")
    targets = []
    seen: Counter[str] = Counter()
    for number, url in enumerate(settings.notify_urls.get_secret_value().split(), start=1):
        service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise InputError("OPWATCH_NOTIFY_URLS", f"URL {number} is not one that Apprise can use")
        name = str(service.service_name)
        seen[name] += 1
        targets.append(Target(f"{name} {seen[name]}", Apprise(service, asset=asset)))
    return targets


def _keep_urls_out_of_the_log() -> None:
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)
    apprise_log = logging.getLogger("apprise")
    apprise_log.propagate = False  # the deliverer logs each failure itself
    apprise_log.addFilter(_reword)


def _reword(record: logging.LogRecord) -> bool:
    """Apprise tells why it failed only through its log, and may quote the URL there. Keep nothing but the cause."""
    text = record.getMessage()
    if status := _HTTP_STATUS.search(text):
        record.msg = f"it answered HTTP {status[1]}"
    else:
        record.msg = "the connection failed" if "connection" in text.lower() else _REFUSED
    record.args, record.exc_info = (), None
    return True
