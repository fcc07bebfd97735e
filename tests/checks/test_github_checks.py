"""`pr`, `comment` and `issue`: only this run's count."""

from datetime import timedelta

import pytest

from support.github import BOT, PERSON
from support.scoped_checks import ACTIONS, CLAUDE, LONG_AGO, WORK, begin_run, look, why_not
from watchclock.base.markers import work_marker

OURS, THEIRS = work_marker(WORK), work_marker("metrics/2026-10-11T23:47:00Z")
RUN_LINK = "https://github.com/acme/demo/actions/runs/"

POSTS = {
    "the workflow's token": ({"author": BOT}, None),
    "the Claude app": ({"author": "claude[bot]"}, None),
    "a link to this run": ({"author": BOT, "body": f"{RUN_LINK}7 failed. {RUN_LINK}1001"}, None),
    "our marker from an app of the user's own": ({"author": "acme[bot]", "body": OURS}, None),
    "a person": ({"author": PERSON}, "by somebody else"),
    "a person who copied our marker": ({"author": PERSON, "body": OURS}, "by somebody else"),
    "Dependabot": ({"author": "dependabot[bot]"}, "by somebody else"),
    "another job": ({"author": BOT, "body": THEIRS}, "marked as the work of metrics/2026-10-11T23:47:00Z"),
    "another run": ({"author": BOT, "body": f"{RUN_LINK}7"}, "signed by workflow run 7"),
    "a notice": ({"author": BOT, "body": "<!-- watchclock:alert -->"}, "a notice of watchclock's own"),
}


@pytest.mark.parametrize(("post", "objection"), POSTS.values(), ids=POSTS)
def test_whose_it_is(hosted, github, post, objection):
    run = begin_run(hosted)
    github.add_comment(github.add_issue(**post).number, **post)
    github.add_pull(**post)
    for finding in look(hosted, "[pr, issue, comment]", run):
        assert (finding.status, why_not(finding)) == (("failed", [objection]) if objection else ("ok", [])), finding


def test_outside_a_run_anybody_counts_but_a_routine_bot(hosted, github):
    github.add_pull(author="dependabot[bot]")
    assert [found.status for found in look(hosted, "[pr, pr: {author: 'Dependabot*'}]")] == ["failed", "ok"]
    github.add_pull(author=PERSON)
    assert [found.status for found in look(hosted, "[pr, pr: {author: 'claude[bot]'}]")] == ["ok", "failed"]


def test_only_a_marker_counts_from_before_the_run(hosted, github):
    run = begin_run(hosted, issues=(1,), baseline=None)
    github.add_comment(github.add_issue(at=LONG_AGO).number, author=BOT, at=LONG_AGO)
    github.add_pull(author=BOT, at=LONG_AGO)
    assert [found.status for found in look(hosted, "[pr, comment]", run)] == ["failed", "failed"]
    github.add_comment(1, OURS, author=BOT, at=LONG_AGO)
    github.add_pull(body=f"Text\r\n\r\n{OURS}\r\n", author=BOT, at=LONG_AGO)
    assert [found.status for found in look(hosted, "[pr, comment]", run)] == ["ok", "ok"]


@pytest.mark.parametrize("now", ["2022-01-01T00:00:00Z", "2222-01-01T00:00:00Z"])
def test_a_run_under_another_clock_still_knows_its_own(hosted, github, now):
    github.add_issue(author=BOT, at="2023-01-01T00:00:00Z")
    run = begin_run(hosted, now)
    assert look(hosted, "issue", run, now)[0].status == "failed"
    github.add_issue(author=BOT)
    assert look(hosted, "issue", run, now)[0].evidence["count"] == 1


def test_a_dead_run_is_not_credited_with_what_came_days_later(hosted, github):
    started = github.now() - timedelta(days=2)
    run = begin_run(hosted, baseline=None, started=started, started_epoch=started.timestamp())
    github.add_pull(author=BOT)
    assert look(hosted, "pr", run)[0].status == "failed"
    github.add_pull(author=BOT, at=started + timedelta(minutes=5))
    assert look(hosted, "pr", run)[0].evidence["count"] == 1


def test_where_watchclock_publishes_only_its_pull_request_counts(hosted, github):
    run = begin_run(hosted, publishes=True)
    github.add_pull(author=BOT)
    assert why_not(look(hosted, "pr", run)[0]) == ["not published by watchclock"]
    github.add_pull(author=BOT, body=OURS)
    assert look(hosted, "pr: {max: 1}", run)[0].status == "ok"


def push_branch(project, branch, author=CLAUDE):
    project.commit(files={"work.md": branch}, author=author)
    project.push(f"HEAD:refs/heads/{branch}")


@pytest.mark.parametrize("login", ["claude[bot]", PERSON])
def test_the_workspace_tells_apart_those_who_share_a_login(hosted, github, login):
    hosted.env["GITHUB_TOKEN"] = github.add_token(login)
    run = begin_run(hosted)
    push_branch(hosted, "ours")
    github.add_pull(author=login, head="theirs")
    assert why_not(look(hosted, "pr", run)[0]) == ["from a branch that this run did not make"]
    ours = github.add_pull(author=login, head="ours")
    assert [pull["number"] for pull in look(hosted, "pr", run)[0].evidence["found"]] == [ours.number]


def test_a_persons_token_makes_their_comments_the_runs_but_not_their_pull_requests(hosted, github):
    hosted.env["GITHUB_TOKEN"] = github.add_token(PERSON)
    run = begin_run(hosted)
    github.add_comment(github.add_pull(author=PERSON).number, author=PERSON)
    assert [found.status for found in look(hosted, "[comment, pr]", run)] == ["ok", "failed"]


UPDATES = {
    "a comment": (lambda hosted, github: github.add_comment(1, author=BOT), "failed"),
    "a label": (lambda hosted, github: github.label_issue(1, "x", by=BOT), "failed"),
    "a person's push": (lambda hosted, github: github.git.commit("old", {"b": "b"}), "failed"),
    "a formatter's push": (lambda hosted, github: github.git.commit("old", {"b": "b"}, author=ACTIONS), "failed"),
    "the agent's push by API": (lambda hosted, github: github.git.commit("old", {"b": "b"}, author=CLAUDE), "ok"),
    "a push from here": (lambda hosted, github: push_branch(hosted, "old", "Docs Writer"), "ok"),
}


@pytest.mark.parametrize(("update", "status"), UPDATES.values(), ids=UPDATES)
def test_an_old_pull_request_counts_only_when_pushed_to(hosted, github, update, status):
    github.add_pull(author="claude[bot]", head="old", at=LONG_AGO)
    run = begin_run(hosted)
    hosted.git("fetch", "--quiet")
    hosted.git("switch", "--quiet", "old")
    update(hosted, github)
    assert look(hosted, "pr", run)[0].status == status


def test_options(hosted, github):
    run = begin_run(hosted)
    github.add_pull("Docs: 10月", author=BOT, head="claude/docs", files={"docs/a.md": "a"}, draft=True, labels=["Auto"])
    github.add_issue("Weekly report", author=BOT, labels=["report"])
    github.add_comment(2, "Result:\r\nall good\r\n", author=BOT)
    github.add_comment(1, "**Claude encountered an error after 3s**", author="claude[bot]")
    github.add_comment(1, "**Claude finished @owner's task in 9s** —— [View job](x)\n\n---\nHi", author="claude[bot]")
    cases = {
        "pr: {branch: claude/*, title: ^Docs, draft: true, labels: auto, paths: docs/**, max: 1}": "ok",
        "pr: {branch: claude}": "failed",
        "pr: {title: ^Fix}": "failed",
        "pr: {draft: false}": "failed",
        "pr: {labels: [auto, other]}": "failed",
        "pr: {paths: src/**}": "failed",
        "pr: {min: 2}": "failed",
        "pr: {max: 0}": "failed",
        "issue: {title: report$, labels: report, max: 1}": "ok",
        "issue: {title: Docs}": "failed",
        "issue: {labels: auto}": "failed",
        "comment: {number: '#2', matches: ^all good$}": "ok",
        "comment: {matches: bad}": "failed",
        "comment: {number: 1}": "failed",
        "comment: {number: '{{ item }}'}": "unknown",
    }
    assert {text: look(hosted, text, run)[0].status for text in cases} == cases


def test_a_review_is_a_comment_on_its_pull_request(hosted, github):
    run = begin_run(hosted)
    number = github.add_pull(author=PERSON).number
    github.add_review(number, body="", author=BOT)
    assert look(hosted, f"comment: {{number: {number}}}", run)[0].status == "failed"
    github.add_review(number, body="Two faults.", author=BOT)
    assert look(hosted, f"comment: {{number: {number}}}", run)[0].status == "ok"


def test_closing_a_duplicate_is_enough(hosted, github):
    run = begin_run(hosted)
    kept, extra = github.add_issue(author=BOT), github.add_issue(author=BOT)
    assert "Close or delete" in look(hosted, "issue: {max: 1}", run)[0].remedy
    github.close_issue(extra.number)
    [finding] = look(hosted, "issue: {max: 1}", run)
    assert (finding.status, finding.evidence["found"][0]["number"]) == ("ok", kept.number)


def test_each_item_needs_its_own_comment(hosted, github):
    run = begin_run(hosted, issues=(github.add_issue().number, github.add_issue().number))
    github.add_comment(1, author=BOT)
    [finding] = look(hosted, "comment", run)
    assert finding.status == "failed" and "on #2" in finding.summary
    github.add_comment(2, author=BOT)
    assert look(hosted, "comment", run)[0].status == "ok"


def test_a_duplicate_is_found_on_a_later_page(hosted, github):
    github.max_per_page = 2
    run = begin_run(hosted)
    for author in (BOT, PERSON, PERSON, PERSON, BOT):
        github.add_issue(author=author)
        github.add_comment(1, author=author)
        github.add_pull(author=author)
    for finding in look(hosted, "[pr: {max: 1}, issue: {max: 1}, comment: {max: 1, number: 1}]", run):
        assert (finding.status, finding.evidence["count"]) == ("failed", 2)


def test_lag_is_waited_out_once_for_all_checks(hosted, github):
    run, pauses = begin_run(hosted), []
    assert [found.status for found in look(hosted, "[pr, issue, comment]", run, pauses=pauses)] == ["failed"] * 3
    assert sum(pauses) == 10

    pauses.clear()
    github.faults.lag("POST", "/issues$", lists=2)
    github.handle("POST", "/repos/acme/demo/issues", {}, {"title": "Late"}, github.token)
    assert look(hosted, "any_of: [pr, issue]", run, pauses=pauses)[0].status == "ok"
    assert pauses == [1, 2]


def test_a_missing_permission_is_unknown_and_named(hosted, github):
    github.private, github.permissions["pull_requests"] = True, "none"
    [finding] = look(hosted, "pr", begin_run(hosted))
    assert finding.status == "unknown" and "pull-requests: read" in finding.remedy
