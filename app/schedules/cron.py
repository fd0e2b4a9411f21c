"""When a cron expression next comes due."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from opsuite.errors import InputError
from opsuite.schema import brief

_FIELDS = 5


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    try:
        zone = ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError("timezone", f"unknown time zone {brief(timezone)}; give one such as Europe/Paris") from None
    if len(cron.split()) != _FIELDS:
        raise InputError("cron", 'needs five fields, as in "0 2 * * *": minute, hour, day, month and weekday')
    try:
        times = (time.astimezone(UTC) for time in CronSim(cron, after.astimezone(zone)))
        # In the hour that the end of summer time repeats, the next time by the clock can be in the past.
        return next(time for time in times if time > after)
    except (CronSimError, ValueError) as error:
        raise InputError("cron", f"is not a cron expression: {str(error).lower()}") from None
    except StopIteration:
        raise InputError("cron", "never comes due") from None
