"""What every reader is given, and what it answers with."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from app.names import MAIN_TRACK
from app.results.ingest import Entry
from opsuite.cases import Catalog
from opsuite.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Each wins over what the file says."""

    track: str | None = None
    suite: str | None = None
    backend: str | None = None
    device: str | None = None
    commit: str | None = None
    measured_at: datetime | None = None

    @property
    def facts(self) -> dict[str, str]:
        return {"commit": self.commit} if self.commit else {}


@dataclass(frozen=True)
class Setting:
    options: ImportOptions
    catalog: Catalog
    now: datetime  # the date of a result that has none


@dataclass(frozen=True)
class Reading:
    entries: list[Entry]
    track: str = MAIN_TRACK
    notes: list[str] = field(default_factory=list)  # what had to be assumed


def checked_date(place: str, date: datetime) -> datetime:
    """In UTC, which a date without a zone is taken to be."""
    if not 1970 <= date.year < 3000:
        raise InputError(place, f"the year {date.year} cannot be right")
    return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
