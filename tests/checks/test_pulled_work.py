"""A colleague pushes, and the run only pulls. No check takes that for the run's work."""

from dataclasses import replace

import pytest

from support.git import OWNER
from support.scoped_checks import ACTIONS, LONG_AGO, begin_run, look
from support.service import article
from watchclock.base.result_line import ResultLine

TABLE = "| Name | Due | Sent |\n|-|-|-|\n| a | 2020-01-01 | {} |\n"
PUSHES = {
    "a person": {"author": OWNER},
    "a commit that was made long before it was pushed": {"author": OWNER, "date": LONG_AGO},
    "another workflow": {"author": ACTIONS},
    "a person's own Claude session": {"author": "Claude <noreply@anthropic.com>"},
}
CHECKS = {
    "commit": "failed",
    "file: {path: run.log, changed: true}": "failed",
    "file: {path: run.log, changed: false}": "ok",
    "log: {path: run.log, max_age: 5000w}": "failed",
    "table: {path: t.md, due: Due, done: Sent}": "failed",
    "release: {max: 0}": "ok",
}


@pytest.mark.parametrize("commit", PUSHES.values(), ids=PUSHES)
def test_what_was_pulled_is_not_the_runs(project, commit):
    project.commit(files={"t.md": TABLE.format(""), "run.log": "2020-01-01 ok\n"}, date=LONG_AGO)
    project.push()
    run, colleague = begin_run(project), project.clone()
    files = {"t.md": TABLE.format("Done"), "run.log": "2020-01-02 ok\n", "articles/a.md": article(published="true")}
    colleague.commit(files=files, **commit)
    colleague.push()
    project.pull()
    assert {check: look(project, check, run)[0].status for check in CHECKS} == CHECKS
    claimed = replace(run, result=ResultLine(1, 0, project.git("rev-parse", "HEAD")))
    assert "is somebody else's" in look(project, "result", claimed)[0].summary
