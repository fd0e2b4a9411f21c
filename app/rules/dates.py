"""Which dates a result may have. One in the future would stay its series' latest, and hide every later failure."""

from datetime import UTC, datetime, timedelta

from opsuite.errors import InputError

CLOCK_SKEW = timedelta(minutes=15)
_EASTMOST_ZONE = timedelta(hours=14)


def checked_date(place: str, date: datetime) -> datetime:
    """Convert the date to UTC, and refuse it if it is implausible. A date without a zone is taken as UTC.

    It may lie as far ahead as a fast clock or a local time zone explains. Such a date is moved back when its run ends.
    """
    now = datetime.now(UTC)
    latest = now + CLOCK_SKEW + (timedelta() if date.tzinfo else _EASTMOST_ZONE)
    if not 1970 <= date.year < 3000:
        raise InputError(place, f"the year {date.year} cannot be right")
    date = date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    if date > latest:
        raise InputError(place, f"{date:%Y-%m-%d %H:%M} is in the future; it is {now:%Y-%m-%d %H:%M} UTC on the server")
    return date
