"""When a CronJob's schedule asks for the next run."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from nginx_installer.spec.backups import BackupSpec
from nginx_installer.spec.model.common import seconds


def next_run(spec: BackupSpec, after: datetime) -> datetime | None:
    """Returns None if no run is to come, or if the schedule is malformed, which the API server reports."""
    # Imported here, so that an operator with no backups does not pay for it.
    from croniter import croniter

    if not spec.schedule or spec.suspend:
        return None
    try:
        if spec.schedule.startswith("@every "):
            return after + timedelta(seconds=seconds(spec.schedule.removeprefix("@every ")))
        local = after.astimezone(ZoneInfo(spec.time_zone or "UTC"))
        return croniter(spec.schedule.replace("?", "*"), local).get_next(datetime)
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        return None
