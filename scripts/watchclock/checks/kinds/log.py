"""`log`: a log's last entry is recent and good."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Duration, Regex, Text, ZoneName
from watchclock.base.secrets import redact
from watchclock.base.times import iso, parse_zone, shown, spoken_duration, spoken_time
from watchclock.checks.base import Check, Context
from watchclock.checks.changed_files import find_changes
from watchclock.checks.log_entries import LogEntry, last_entry, parse_time_format

TAIL_BYTES = 1024 * 1024
CLOCK_SKEW = timedelta(minutes=5)
DEFAULT_FAILURE = (
    r"(?a)(?<!\b0 )\b(?:ERROR|FATAL|CRITICAL|FAIL|FAILED|FAILURE)\b(?![=:] ?0\b)|^Traceback \(most"
    r"""|(?i:\b(?:status|result|outcome|level)"? ?[=:] ?"?(?:error|fatal|critical|fail|failed|failure)\b)"""
)
_NOT_RUNNING = "Check that the job that writes this log still runs, and that it adds entries at the end."


class LogCheck(Check):
    """A log's last entry is recent and good."""

    kind = "log"
    local = True
    shorthand = "path"

    path: Text = Field(description="The log: a path from the top of the repository, or an absolute one.")
    max_age: Duration | None = Field(None, description="The last entry's greatest age. Else `since` decides, or 24h.")
    time_format: Annotated[Text, AfterValidator(parse_time_format)] | None = Field(
        None, description="How entries are dated, for strptime. The usual spellings need none."
    )
    timezone: ZoneName | None = Field(None, description="The zone of times that name none; else the job's, or UTC.")
    failure: Regex | None = Field(None, description="An entry that matches is bad. By default ERROR, FAILED and such.")

    def describe(self) -> str:
        options = self.options_in_words("path", "max_age")
        return f"{self.path} ends with a new, dated entry that reports no failure{options}."

    def look(self, context: Context) -> Finding:
        path = self._file(context)
        evidence: dict[str, Any] = {"file": self.path}
        if not path.is_file() or not (text := _tail(path)).strip():
            state = "is empty" if path.is_file() else "does not exist"
            return self.absent(context, f"The log {self.path} {state}.", evidence, f"Check the path. {_NOT_RUNNING}")
        zone = parse_zone(self.timezone) if self.timezone else context.zone
        remedy = "Set `time_format` to the way that entries are dated, like %d/%m/%Y %H:%M."
        try:
            entry = last_entry(text, self.time_format, zone, context.site.now())
        except ValueError as error:
            return self.finding(Status.UNKNOWN, f"The last entry of {self.path}: {error}", evidence, remedy)
        if entry is None:
            summary = f"No line in the last {TAIL_BYTES:,} bytes of {self.path} has a date that can be read."
            return self.finding(Status.UNKNOWN, summary, evidence, remedy)
        if self._untouched_by_run(context):
            return self.absent(context, f"This run added nothing to {self.path}.", evidence, "Add a dated entry.")
        return self._judge(context, entry)

    def _judge(self, context: Context, entry: LogEntry) -> Finding:
        now, text = context.site.now(), redact(entry.text, context.site.env.secrets)
        age = now - entry.latest(now)
        evidence = {
            "file": self.path,
            "at": iso(entry.at),
            "age_seconds": int(age.total_seconds()),
            "entry": text[:500],
        }
        last = f"The last entry of {self.path}"
        if bad := re.search(self.failure or DEFAULT_FAILURE, text, re.MULTILINE):
            line = text[text.rfind("\n", 0, bad.start()) + 1 :].partition("\n")[0]
            summary = f"{last} reports a failure: {shown(line, 200)}."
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

    def _untouched_by_run(self, context: Context) -> bool:
        if not (context.scope and context.scope.work) or self.since:
            return False
        return not find_changes(self, context).has_changed(os.path.relpath(self._file(context), context.site.root))

    def _file(self, context: Context) -> Path:
        return (context.site.root / Path(self.path).expanduser()).resolve()


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        data = file.read(TAIL_BYTES)
    # A log holds whatever its programs printed, so a stray byte is no error.
    return (data.split(b"\n", 1)[-1] or data if start else data).decode("utf-8-sig", "replace")
