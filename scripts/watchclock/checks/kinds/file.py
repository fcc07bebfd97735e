"""`file`: files are as described."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from watchclock.base import globs
from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Count, Flag, Glob, Regex
from watchclock.base.times import spoken_time
from watchclock.base.words import counted, shown
from watchclock.base.yaml_document import decode
from watchclock.checks.base import Check, Context
from watchclock.system.file_search import matching_files
from watchclock.system.files import read_text

if TYPE_CHECKING:
    from watchclock.checks.changed_files import ChangedFiles

MAX_TEXT_BYTES = 64 * 1024 * 1024
_MAX_LISTED = 20


class FileCheck(Check):
    """Files in the workspace are as described."""

    kind = "file"
    local = True
    shorthand = "path"

    path: Glob = Field(description="A file, a folder or a pattern. At least one file must be there.")
    changed: Flag | None = Field(None, description="true: one changed, and only those are judged. false: none did.")
    appended: Flag = Field(False, description="Text was added at the end, and what was there is untouched.")
    matches: Regex | None = Field(
        None, description="A regular expression found in each; with `appended`, in the addition."
    )
    min_bytes: Count | None = Field(None, description="Each is at least this large.")
    max_bytes: Count | None = Field(None, description="Each is at most this large.")
    max_lines: Count | None = Field(None, description="Each has at most this many lines.")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.appended and self.changed is False:
            raise ValueError("a file cannot be both appended to and unchanged. Remove `changed`.")
        if self.max_bytes is not None and (self.min_bytes or 0) > self.max_bytes:
            raise ValueError(f"min_bytes is {self.min_bytes} and max_bytes is {self.max_bytes}. Lower min_bytes.")
        return self

    @property
    def proves_delivery(self) -> bool:
        return self.changed is not False

    def describe(self) -> str:
        return f"{self.path} exists{self.options_in_words('path')}."

    def look(self, context: Context) -> Finding:
        from watchclock.checks.changed_files import find_changes  # A skipped tick parses checks, and runs none.

        root = context.site.root
        if self.path.startswith(f"{root}/"):  # As `${{ github.workspace }}/report.md` gives it.
            return self.model_copy(update={"path": self.path.removeprefix(f"{root}/") or "."}).look(context)
        # Brackets are pattern syntax, and also part of names like app/[id]/page.md.
        paths = matching_files(root, self.path) or matching_files(root, re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", self.path))
        if not paths:
            remedy = "Write it. The path starts at the top of the repository, and letter case matters."
            return self.absent(context, f"There is no file at {self.path}.", {"files": []}, remedy)

        changes = find_changes(self, context) if self.appended or self.changed is not None else None
        faults = []
        if changes:
            changed = [path for path in paths if changes.has_changed(path)]
            if self.changed is False:
                faults += [f"{path} changed." for path in changed]
            elif changed:
                paths = changed
            else:
                summary = f"{_named(paths)} did not change {self._period(context)}."
                return self.absent(context, summary, {"files": paths[:_MAX_LISTED]}, "Write this run's work to it.")
            if self.appended or self.changed is False:
                gone = (path for path in changes.before if path not in changes.after)
                faults += [f"{path} was deleted." for path in gone if globs.matches(path, [self.path])]

        faults += [f"{path} {fault}." for path in paths if (fault := self._fault_in(root, path, changes))]
        evidence = {"files": paths[:_MAX_LISTED], "count": len(paths)}
        if faults:
            summary = " ".join(faults[:3]) + (f" And {len(faults) - 3} more." if len(faults) > 3 else "")
            evidence |= {"faults": faults[:_MAX_LISTED]}
            return self.finding(Status.FAILED, summary, evidence, f"Make this true: {self.describe()}")
        state = f"changed {self._period(context)}" if self.changed or self.appended else "as described"
        verb = "" if self.changed or self.appended else "is " if len(paths) == 1 else "are "
        return self.finding(Status.OK, f"{_named(paths)} {verb}{state}.", evidence)

    def _period(self, context: Context) -> str:
        if context.scope and context.scope.baseline and self.since is None:
            return "in this run"
        return f"since {spoken_time(self.start_or_default(context), context.zone)}"

    def _fault_in(self, root: Path, path: str, changes: "ChangedFiles | None") -> str | None:
        size = (root / path).stat().st_size
        if self.min_bytes is not None and size < self.min_bytes:
            return f"has {counted(size, 'byte')}, and needs {self.min_bytes}"
        if self.max_bytes is not None and size > self.max_bytes:
            return f"has {counted(size, 'byte')}, and may have {self.max_bytes}"
        if self.max_lines is not None and (lines := _count_lines(root / path)) > self.max_lines:
            return f"has {counted(lines, 'line')}, and may have {self.max_lines}"
        if self.matches is None and not self.appended:
            return None

        text = read_text(root / path, path, MAX_TEXT_BYTES)
        if self.appended and changes:
            earlier = _earlier_text(path, changes)
            if not text.startswith(earlier):
                return "was rewritten, not appended to"
            text = text[len(earlier) :]
            if not text.strip():
                return "gained no text"
        if self.matches and not re.search(self.matches, unicodedata.normalize("NFC", text), re.MULTILINE):
            return f"{'gained' if self.appended else 'holds'} nothing that matches {shown(self.matches)}"
        return None


def _count_lines(path: Path) -> int:
    """In a file of any size, and of nearly any encoding."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return sum(1 for _ in file)


def _earlier_text(path: str, changes: "ChangedFiles") -> str:
    content = changes.earlier_content(path)
    if content is None:
        raise CannotLook(
            f"{path} changed, but git has no earlier copy to show that it was only appended to.",
            "Commit the file, list it under the job's `state`, or check `changed` instead.",
        )
    text = decode(content, f"The earlier {path}", MAX_TEXT_BYTES)
    # A new entry may take the place of empty rows at the end.
    kept = text.rstrip("\n")
    return text[: len(kept) + 1] if kept else ""


def _named(paths: Sequence[str]) -> str:
    return paths[0] if len(paths) == 1 else f"{paths[0]} and {counted(len(paths) - 1, 'other file')}"
