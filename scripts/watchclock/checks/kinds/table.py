"""`table`: each due row was done with evidence, or kept its due date and got a reason."""

from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any, Self

from pydantic import Field, model_validator

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Regex, RelativePath, Text, ZoneName
from watchclock.base.times import date_pattern, iso
from watchclock.base.words import counted, shown
from watchclock.checks.base import Check, Context
from watchclock.checks.changed_files import find_changes
from watchclock.checks.file_versions import commit_at, file_history
from watchclock.job.job_file import Job
from watchclock.system.files import read_bytes
from watchclock.tables.cell_words import bare
from watchclock.tables.due_items import table_of
from watchclock.tables.due_rows import HOW_TO_CORRECT, DueRows, select_due
from watchclock.tables.row_answers import RowAnswer, Standard, paired
from watchclock.tables.rows import Row, read_rows

_LISTED = 50


class TableCheck(Check):
    """Each due row was done with evidence, or kept its due date and got a reason."""

    kind = "table"
    edits_tables = True
    local = True

    path: RelativePath = Field(description="The Markdown file.")
    due: Text = Field(description="The column of due dates.")
    done: Text | None = Field(None, description="The column that says when a row was done.")
    note: Text | None = Field(None, description="The column for the evidence, or the reason.")
    key: Text | None = Field(None, description="The column that names a row; the first by default.")
    evidence_matches: Regex | None = Field(None, description="What a done row's new note must match.")
    reason_matches: Regex | None = Field(None, description="What an undone row's new note must match.")
    timezone: ZoneName | None = Field(None, description="The zone of the dates; else the job's, or UTC.")

    _is_send_list: bool = False  # The job takes its items from this table, and each row is done once.
    _stamped: bool = False  # watchclock marks the send list's rows after this check has held.

    @model_validator(mode="after")
    def _can_tell_done(self) -> Self:
        if self.done is None and self.evidence_matches is None:
            raise ValueError("a done row cannot be told from a postponed one. Add `done` or `evidence_matches`.")
        return self

    def within(self, job: Job, *, alone: bool) -> Self:
        source = table_of(job)
        if source is None or source.path != self.path:
            return self
        check = self.model_copy(update={"key": self.key or source.key})  # The run's items are named by that column.
        is_send_list = source.is_stamped and bare(source.done or "") == bare(self.done or "")
        # With nothing else to show the work, an agent that did none would get its row stamped. It marks its own.
        witnessed = not (job.is_agent and alone) or bool(job.publishes or self.note or self.evidence_matches)
        check._is_send_list, check._stamped = is_send_list, is_send_list and witnessed
        return check

    def describe(self) -> str:
        return f"Every due row of {self.path} is answered. {self._how()}"

    def _how(self) -> str:
        note = self.note or "the row"
        evidence = f" that matches {shown(self.evidence_matches)}" if self.evidence_matches else ""
        if self._stamped:
            proof = f", and needs new evidence{evidence} in {note}" if self.note or evidence else ""
            return f"Each row of this run keeps its date in {self.due}{proof}. watchclock fills in {self.done}."
        dated = f"today's date in {self.done} and " if self.done else ""
        reason = f" that matches {shown(self.reason_matches)}" if self.reason_matches else ""
        return (
            f"A row that was done needs {dated}new evidence{evidence} in {note}. "
            f"Any other keeps its date in {self.due}, and needs a new reason{reason} in {note}."
        )

    def look(self, context: Context) -> Finding:
        zone = context.zone_for(self.timezone)
        start, now = self.start_or_default(context), context.site.now()
        before = self._earlier_rows(context, start, zone)
        try:
            after = self._rows(read_bytes(context.site.root / self.path, self.path), zone)
        except UsageError as error:
            if before is None:
                raise
            return self.finding(Status.FAILED, error.fault, {"file": self.path}, error.remedy or "Correct that cell.")
        job = context.scope if context.scope and context.scope.work else None
        if job and before is not None and self._was_only_pulled(context, before, after):
            after = before
        pairs = paired(after if before is None else before, after)
        if job is None:  # Rows that were added since can be overdue too.
            kept = {new.line for _, new in pairs if new}
            pairs += [(row, row) for row in after if row.line not in kept]
        standard = Standard(
            self.path, self.due, self.done, self.note, self.evidence_matches, self.reason_matches, start, now, zone
        )
        due_by = job.started if job else now
        asked = _items(context) & {old.key for old, _ in pairs}
        due = {id(row) for row in self._due([old for old, _ in pairs], due_by, zone).rows}
        answers = []
        for old, new in pairs:
            if id(old) in due or (old.key in asked and self._is_undated_chore(old, due_by)):
                answer, why = standard.answer(old, new, stamped=self._stamped and old.key in asked)
                if answer is not RowAnswer.UNANSWERED or not asked or old.key in asked:
                    answers.append((new or old, answer, why))
        answered = {row.line for row, _, _ in answers}
        rest = self._due([row for row in after if row.line not in answered], due_by, zone)
        return self._naming(rest, self._verdict(context, start, answers), in_job=job is not None)

    def _due(self, rows: list[Row], now: datetime, zone: tzinfo) -> DueRows:
        recurring = False if self._is_send_list else None
        return select_due(rows, self.path, done=self.done, recurring=recurring, now=now, zone=zone)

    def _is_undated_chore(self, row: Row, now: datetime) -> bool:
        """A recurring row is an item by its date alone, whatever word stands for its last time."""
        is_dated = self.done and date_pattern().search(bare(row.cell(self.done)))
        return row.due <= now and not (self._is_send_list or is_dated)

    def _was_only_pulled(self, context: Context, before: list[Row], after: list[Row]) -> bool:
        return before != after and self.since is None and find_changes(self, context).was_only_pulled(self.path)

    def _naming(self, rest: DueRows, finding: Finding, *, in_job: bool) -> Finding:
        """A row that cannot be judged fails no run. But a standing check cannot say that no row is overdue."""
        if not rest.passed_over:
            return finding
        return replace(
            finding,
            status=finding.status if in_job or finding.status is Status.FAILED else Status.UNKNOWN,
            summary=f"{finding.summary} {rest.warning()}",
            evidence={**finding.evidence, **rest.finding().evidence},
            remedy=finding.remedy or HOW_TO_CORRECT,
        )

    def _verdict(self, context: Context, start: datetime, answers: list[tuple[Row, RowAnswer, str]]) -> Finding:
        worst_first = sorted(answers, key=lambda entry: -list(RowAnswer).index(entry[1]))
        rows = [
            {"key": row.key, "line": row.line, "answer": answer.value, "why": why} for row, answer, why in worst_first
        ]
        evidence: dict[str, Any] = {"file": self.path, "since": iso(start), "due": len(rows), "rows": rows[:_LISTED]}
        bad = [entry for entry in worst_first if entry[1] in {RowAnswer.FAULTY, RowAnswer.UNANSWERED}]
        if not bad:
            done = sum(answer is RowAnswer.DONE for _, answer, _ in answers)
            summary = f"{counted(len(rows), 'row')} due in {self.path}: {done} done, {len(rows) - done} with a reason."
            return self.finding(Status.OK, summary if rows else f"No row of {self.path} was due.", evidence)
        told = " ".join(f"{shown(row.key)} ({self.path}:{row.line}) {why}." for row, _, why in bad[:5])
        summary = told + (f" {len(bad) - 5} more rows also fail." if len(bad) > 5 else "")
        evidence["line"] = bad[0][0].line
        if bad[0][1] is RowAnswer.FAULTY:
            return self.finding(Status.FAILED, summary, evidence, self._how())
        # A standing check's window slides, so there a row's grace runs from its own due date.
        oldest = min(row.due for row, _, _ in bad)
        return self.absent(context, summary, evidence, self._how(), since=max(oldest, self.start(context) or oldest))

    def _rows(self, data: bytes, zone: tzinfo) -> list[Row]:
        also = [self.note] if self.note else []
        return read_rows(data, self.path, due=self.due, done=self.done, key=self.key, zone=zone, also=also)

    def _earlier_rows(self, context: Context, start: datetime, zone: tzinfo) -> list[Row] | None:
        """The table at the start or, if it is younger, as first committed. None if there is none that can be read."""
        site, scope = context.site, context.scope
        in_run = (scope.baseline or scope.base) if scope and self.since is None else None
        revision = in_run or commit_at(site, start)
        data = site.git.blobs([f"{revision}:{self.path}"])[0] if revision else None
        if data is None and not in_run:
            newer = [blob for moment, blob in file_history(site, [self.path])[self.path] if moment >= start]
            data = site.git.blobs(newer[-1:])[0] if newer else None
        try:
            return None if data is None else self._rows(data, zone)
        except UsageError:
            if in_run:  # Correcting the table must not be a way to move its dates unseen.
                raise
            return None


def _items(context: Context) -> set[str]:
    return set(context.scope.variables.get("WATCHCLOCK_ITEMS", "").split("\n")) if context.scope else set()
