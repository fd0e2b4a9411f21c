"""One log format for the server and the workers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from app.storage.db.database import SchemaChanged

log = logging.getLogger(__name__)


def configure_logging(speaker: str | None = None) -> None:
    """Set up logging. `speaker` names the worker in each line, since a node's workers share one stream."""
    source = speaker.replace("%", "%%") if speaker else "%(name)s"
    logging.basicConfig(format=f"%(asctime)s %(levelname)s {source}: %(message)s", level=logging.WARNING)
    for package in ("app", "workers"):
        logging.getLogger(package).setLevel(logging.INFO)


@contextmanager
def surviving_failure(what: str) -> Iterator[None]:
    """Log an error instead of raising it. A database error gets one line, as an outage repeats it every few seconds."""
    try:
        yield
    except DBAPIError as error:
        log.warning("The %s failed in the database: %s", what, " ".join(str(error.orig).split()))
    except SchemaChanged as change:
        log.warning("The %s was refused: %s", what, change)
    except Exception:
        log.exception("The %s failed", what)
