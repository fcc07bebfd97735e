"""Work that looks like the run's or the agent's and is not, and the other way round."""

import pytest

from support.git import OWNER
from support.github import BOT
from support.scoped_checks import ACTIONS, CLAUDE, WORK, begin_run, look

GITHUB = "GitHub <noreply@github.com>"
WITH_CLAUDE = "Fix (#1)\n\nCo-authored-by: Claude <noreply@anthropic.com>"
WITH_APP = "Write (#2)\n\nCo-authored-by: acme-writer[bot] <1+acme-writer[bot]@users.noreply.github.com>"


@pytest.mark.parametrize(("author", "status"), [(OWNER, "failed"), (ACTIONS, "ok"), (CLAUDE, "ok")])
def test_a_persons_squash_is_not_the_runs_for_naming_claude(project, author, status):
    run, other = begin_run(project), project.clone()
    other.commit(WITH_CLAUDE, {"a": "a"}, author=author, committer=GITHUB)
    other.push()
    assert look(project, "commit", run)[0].status == status


@pytest.mark.parametrize(
    "form", ["Done. <!-- Watchclock-Work: {} -->", "<!--watchclock-work: {}-->", "  Watchclock-Work: {}"]
)
@pytest.mark.parametrize(("work", "status"), [("metrics/1", "failed"), (WORK, "ok")])
def test_a_loosely_written_marker_still_rules_out_another_job(hosted, github, form, work, status):
    run = begin_run(hosted)
    github.add_issue(author=BOT, body=form.format(work))
    assert look(hosted, "issue", run)[0].status == status


BEATS = {
    "a squash of an app of your own": (WITH_APP, OWNER, ["--author", "acme-writer[bot]"], 0),
    "an unknown app stays routine": (WITH_APP, ACTIONS, [], 1),
    "an ignored co-author": (WITH_CLAUDE, ACTIONS, ["--ignore-author", "claude"], 1),
    "a subject keeps its space": ("docsify", ACTIONS, ["--subject", "^docs "], 1),
    "and loses a block's line break": ("docs update", ACTIONS, ["--subject", "^docs \n"], 0),
}


@pytest.mark.parametrize(("message", "author", "flags", "code"), BEATS.values(), ids=BEATS)
def test_heartbeat(project, message, author, flags, code):
    project.commit(message, {"a": "a"}, author=author, committer=GITHUB)
    project.push()
    assert project.watchclock("heartbeat", *flags).code == code
