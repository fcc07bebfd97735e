"""The `table` check."""

import pytest

from support.looking import look, start_run
from watchclock.base.errors import UsageError

NOW = "2026-10-15T09:00:00Z"
OPTIONS = {"path": "chores.md", "due": "Next", "done": "Last", "note": "Note"}
HEAD = "| Chore | Last | Next | Note |\n|-|-|-|-|\n"
DUE = "| deps | 2026-10-01 | 2026-10-15 | #1 |"
LATER = "| keys | - | 2026-11-01 | |"
OTHER = "| logs | - | 2026-10-14 | |"
DONE = "| deps | 2026-10-15 | 2026-10-29 | #2 |"
STRICT = {"evidence_matches": r"#\d+", "reason_matches": "^blocked"}


def table(*rows):
    return HEAD + "".join(f"{row}\n" for row in rows)


ANSWERS = {
    "done with evidence": (DONE, "ok", "1 done"),
    "done for the last time": ("| deps | 2026-10-15 | — | #2 |", "ok", "1 done"),
    "left with a reason": ("| deps | 2026-10-01 | 2026/10/15 | blocked: no network |", "ok", "1 with a reason"),
    "a reason added to the note": ("| deps | 2026-10-01 | 2026-10-15 | #1<br>blocked |", "ok", "1 with a reason"),
    "untouched": (DUE, "failed", "no new reason"),
    "only realigned": ("|deps|2026-10-01|2026-10-15|   #1   |", "failed", "no new reason"),
    "a vague reason": ("| deps | 2026-10-01 | 2026-10-15 | later |", "failed", "reason does not match"),
    "pushed back": ("| deps | 2026-10-01 | 2026-10-29 | blocked |", "failed", "due date was moved"),
    "date cleared": ("| deps | 2026-10-01 | | blocked |", "failed", "due date was moved"),
    "deleted": ("", "failed", "deleted"),
    "last time's evidence": ("| deps | 2026-10-15 | 2026-10-29 | #1 |", "failed", "no new evidence"),
    "last time's evidence and a word": ("| deps | 2026-10-15 | 2026-10-29 | #1, ok |", "failed", "no new evidence"),
    "done in the future": ("| deps | 2026-10-16 | 2026-10-29 | #2 |", "failed", "in the future"),
    "done long ago": ("| deps | 2026-10-02 | 2026-10-29 | #2 |", "failed", "before it was due"),
    "never due again": ("| deps | 2026-10-15 | 2026-10-15 | #2 |", "failed", "not moved on"),
    "date made unreadable": ("| deps | 2026-10-01 | soon | blocked |", "failed", "chores.md:4: Next: 'soon'"),
}


@pytest.mark.parametrize(("row", "status", "words"), ANSWERS.values(), ids=ANSWERS)
def test_what_answers_a_due_row(project, row, status, words):
    project.write("chores.md", table(DUE, LATER))
    scope = start_run(project, NOW)
    project.write("chores.md", table(LATER, row))
    finding = look(project, "table", OPTIONS | STRICT, NOW, scope=scope)
    assert finding.status == status and words in finding.summary, finding
    assert status == "ok" or finding.remedy


ITEMS = {
    "another due row may wait": (["deps"], [DONE, OTHER], "ok"),
    "but not be pushed back": (["deps"], [DONE, OTHER.replace("10-14", "10-20")], "failed"),
    "the item itself may not": (["logs"], [DONE, OTHER], "failed"),
    "items that are no rows excuse none": (["12"], [DONE, OTHER], "failed"),
}


@pytest.mark.parametrize(("items", "rows", "status"), ITEMS.values(), ids=ITEMS)
def test_a_run_answers_for_its_own_items(project, items, rows, status):
    project.write("chores.md", table(DUE, OTHER))
    scope = start_run(project, NOW, *items)
    project.write("chores.md", table(*rows))
    assert look(project, "table", OPTIONS, NOW, scope=scope).status == status


def test_rows_of_one_key_are_told_apart(project):
    sent, due = "| mail | 2026-10-08 | 2026-10-08 | #1 |", "| mail | | 2026-10-15 | |"
    project.write("chores.md", table(sent, due))
    scope = start_run(project, NOW)
    project.write("chores.md", table("| mail | 済 | 2026-10-15 | #2 |", sent))
    assert look(project, "table", OPTIONS, NOW, scope=scope).evidence["rows"][0]["answer"] == "done"


STANDING = {
    "pushed back in a commit": ([DUE.replace("10-15", "10-29")], {}, "failed"),
    "done in a commit": ([DONE], {}, "ok"),
    "overdue": ([DUE], {"grace": "8h"}, "failed"),
    "due only this morning": ([DUE], {"grace": "1d"}, "waiting"),
    "added, and overdue": ([DONE, OTHER], {}, "failed"),
    "younger than the window": ([DUE.replace("10-15", "10-29")], {"since": "90d"}, "failed"),
}


@pytest.mark.parametrize(("rows", "options", "status"), STANDING.values(), ids=STANDING)
def test_outside_a_run_history_is_the_witness_even_in_a_shallow_clone(project, rows, options, status):
    project.commit("Plan", {"chores.md": table(DUE)}, date="2026-10-01T00:00:00Z")
    project.commit("Work", {"chores.md": table(*rows)}, date="2026-10-15T08:00:00Z")
    project.push()
    assert look(project.clone(depth=1), "table", OPTIONS | {"since": "7d"} | options, NOW).status == status


def test_a_table_that_was_never_readable_is_unknown(project):
    project.commit("Plan", {"chores.md": table("| deps | | soon | |")}, date="2026-10-01T00:00:00Z")
    finding = look(project, "table", OPTIONS, NOW)
    assert finding.status == "unknown" and "chores.md:3" in finding.summary


def test_something_must_say_that_a_row_is_done(project):
    with pytest.raises(UsageError, match="Add `done` or `evidence_matches`"):
        look(project, "table", {"path": "chores.md", "due": "Next"}, NOW)
