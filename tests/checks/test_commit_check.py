import pytest

from support.git import OWNER
from support.scoped_checks import ACTIONS, CLAUDE, DEPENDABOT, LONG_AGO, WORK, begin_run, look, why_not
from watchclock.base.markers import work_trailer

FROM_ELSEWHERE = {
    "the agent, through the API": ({"author": CLAUDE}, "commit", None),
    "our trailer, however old": ({"message": f"A\n\n{work_trailer(WORK)}", "date": LONG_AGO}, "commit", None),
    "a person": ({"author": OWNER}, "commit", "by somebody else"),
    "Dependabot": ({"author": DEPENDABOT}, "commit", "by somebody else"),
    "any workflow": ({"author": ACTIONS}, "commit", "could be any workflow's"),
    "a workflow, told by path": ({"author": ACTIONS}, "commit: {paths: docs}", None),
    "a named author": ({"author": "Docs Bot <docs@example.com>"}, "commit: {author: DOCS@*}", None),
    "another job": ({"author": CLAUDE, "message": "A\n\nWatchclock-Work: b/1"}, "commit", "marked as the work of b/1"),
    "another path": ({"author": CLAUDE}, "commit: {paths: src/**}", "outside `paths`"),
    "another subject": ({"author": CLAUDE}, "commit: {subject: ^docs}", "another subject"),
    "an empty commit": ({"author": CLAUDE, "files": {}}, "commit", "empty"),
}


@pytest.mark.parametrize(("commit", "check", "objection"), FROM_ELSEWHERE.values(), ids=FROM_ELSEWHERE)
def test_a_commit_that_was_only_fetched(hosted, github, commit, check, objection):
    run = begin_run(hosted)
    github.git.commit("main", **{"files": {"docs/日本語.md": "a"}, **commit})
    hosted.pull()
    [finding] = look(hosted, check, run)
    assert finding.status == ("failed" if objection else "ok")
    assert objection is None or why_not(finding)[0] == objection


def test_a_commit_made_here_counts_under_any_name_once_it_is_pushed(hosted, github):
    run = begin_run(hosted)
    hosted.commit(files={"a": "a"}, author="Somebody")
    github.git.commit("main", {"b": "b"}, author=CLAUDE)
    [finding] = look(hosted, "commit", run)
    assert finding.status == "failed" and "committed but never pushed" in finding.summary

    hosted.pull()
    hosted.push("HEAD:refs/heads/claude/x")
    anywhere, pattern, main = look(hosted, "[commit, commit: {branch: claude/*}, commit: {branch: main}]", run)
    assert anywhere.evidence["sha"] == pattern.evidence["sha"] == hosted.git("rev-parse", "HEAD")
    assert main.status == "failed" and "never pushed to main" in main.summary


def test_what_was_committed_just_before_the_run_is_not_its_work(project):
    project.commit(files={"a": "a"})
    project.push()
    assert look(project, "commit", begin_run(project))[0].status == "failed"


def test_a_shallow_clone_does_not_take_an_empty_tip_for_work(hosted, github):
    github.git.commit("main", {}, author=CLAUDE)
    assert why_not(look(hosted.clone(depth=1), "commit")[0])[0] == "empty"


def test_a_ledger_branch_is_not_work(hosted, github):
    github.git.commit("claude/ledger", {"ledger.jsonl": "{}"}, author="watchclock")
    assert look(hosted, "commit")[0].status == "failed"


def test_a_remote_out_of_reach_is_unknown(project):
    project.git("remote", "set-url", "origin", str(project.directory / "gone.git"))
    assert look(project, "commit")[0].status == "unknown"
