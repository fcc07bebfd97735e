"""`log`: a log's last run is recent and good."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Duration, Regex, Text, ZoneName
from watchclock.base.secrets import redact
from watchclock.base.times import iso, spoken_duration, spoken_time
from watchclock.base.words import shown
from watchclock.checks.base import Check, Context
from watchclock.checks.changed_files import find_changes
from watchclock.checks.log_entries import LogEntry, entries_of, parse_time_format
from watchclock.checks.log_runs import failing_line, last_run

TAIL_BYTES = 1024 * 1024
CLOCK_SKEW = timedelta(minutes=5)
_NOT_RUNNING = "Check that the job that writes this log still runs, and that it adds entries at the end."


class LogCheck(Check):
    """A log's last run is recent and good."""

    kind = "log"
    local = True
    shorthand = "path"

    path: Text = Field(description="The log: a path from the top of the repository, or an absolute one.")
    max_age: Duration | None = Field(None, description="The last entry's greatest age. By default `since`, or 24h.")
    time_format: Annotated[Text, AfterValidator(parse_time_format)] | None = Field(
        None, description="The format of the dates, for strptime."
    )
    timezone: ZoneName | None = Field(None, description="The zone of times. By default the job's, or UTC.")
    failure: Regex | None = Field(None, description="A run that matches is bad. By default, common errors.")

    def describe(self) -> str:
        options = self.options_in_words("path", "max_age")
        return f"{self.path} ends with a new, dated entry that reports no failure{options}."

    def look(self, context: Context) -> Finding:
        path = self._file(context)
        evidence: dict[str, Any] = {"file": self.path}
        if not path.is_file() or not (text := _tail(path)).strip():
            state = "is empty" if path.is_file() else "does not exist"
            return self.absent(context, f"The log {self.path} {state}.", evidence, f"Check the path. {_NOT_RUNNING}")
        zone = context.zone_for(self.timezone)
        remedy = "Set `time_format` to the way that entries are dated, like %d/%m/%Y %H:%M."
        changes = find_changes(self, context) if context.scope and context.scope.work and not self.since else None
        name = os.path.relpath(path, context.site.root)
        added = _addition(path, changes.earlier_content(name)) if changes else None
        try:
            run = last_run(entries_of(text, self.time_format, zone, context.site.now()))
            # In a job's own run there is no need to guess where it began.
            run = list(entries_of(added or "", self.time_format, zone, context.site.now())) or run
        except ValueError as error:
            return self.finding(Status.UNKNOWN, f"The last entry of {self.path}: {error}", evidence, remedy)
        if not run:
            summary = f"No line in the last {TAIL_BYTES:,} bytes of {self.path} has a date that can be read."
            return self.finding(Status.UNKNOWN, summary, evidence, remedy)
        if changes and not changes.has_changed(name):
            return self.absent(context, f"This run added nothing to {self.path}.", evidence, "Add a dated entry.")
        return self._judge(context, run)

    def _judge(self, context: Context, run: list[LogEntry]) -> Finding:
        entry, now, secrets = run[0], context.site.now(), context.site.env.secrets
        age = now - entry.latest(now)
        evidence = {
            "file": self.path,
            "at": iso(entry.at),
            "age_seconds": int(age.total_seconds()),
            "entry": redact(entry.text, secrets)[:500],
        }
        last = f"The last entry of {self.path}"
        if (line := failing_line(run, self.failure)) is not None:
            summary = f"The last run in {self.path} reports a failure: {shown(redact(line, secrets), 200)}."
            return self.finding(Status.FAILED, summary, evidence, "Fix what it reports, and run the job again.")
        if entry.at > now + CLOCK_SKEW:
            summary = f"{last} is dated {iso(entry.at)}, which is in the future, so its age is not known."
            return self.finding(Status.UNKNOWN, summary, evidence, "Set `timezone` to the log's, or fix the entry.")
        if self.max_age is not None:
            if age > self.max_age:
                summary = f"{last} is {spoken_duration(age)} old, and the limit is {spoken_duration(self.max_age)}."
                return self.absent(context, summary, evidence, _NOT_RUNNING)
        elif self.since or not (context.scope and context.scope.work):
            start = self.start_or_default(context)
            if entry.latest(now) < start.replace(second=0, microsecond=0):  # Many logs keep no seconds.
                summary = f"{self.path} has no entry since {spoken_time(start, context.zone)}."
                return self.absent(context, summary, evidence, _NOT_RUNNING)
        return self.finding(Status.OK, f"{last} is {spoken_duration(age)} old, and reports no failure.", evidence)

    def _file(self, context: Context) -> Path:
        return (context.site.root / Path(self.path).expanduser()).resolve()


def _addition(path: Path, earlier: bytes | None) -> str | None:
    """What was appended to an earlier version. None for a new or rewritten file, which may hold many runs."""
    with path.open("rb") as file:
        is_appended = earlier and file.read(len(earlier)) == earlier
    return _tail(path, len(earlier)) if earlier and is_appended else None


def _tail(path: Path, skipped: int = 0) -> str:
    with path.open("rb") as file:
        start = file.seek(max(skipped, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        data = file.read(TAIL_BYTES)
    # A log holds whatever its programs printed, so a stray byte is no error.
    return (data.split(b"\n", 1)[-1] or data if start > skipped else data).decode("utf-8-sig", "replace")
