"""The fake GitHub's REST API behaves as GitHub's does. Replies over HTTP are also held to GitHub's description."""

from contextlib import suppress

import pytest
import requests
from github import Auth, Github

from support.github import ALWAYS, BOT, FakeGitHub, payloads, serve

REPO = "/repos/acme/demo"
NOON = "2026-10-12T12:00:00Z"
PULL = {"title": "Fix", "head": "fix", "base": "main"}


def call(github, method, path, body=None, token=None, **query):
    headers = {"Authorization": f"Bearer {token or github.token}"}
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, f"{github.url}{REPO}{path}", params=query, json=body, headers=headers)


def simulated():
    return FakeGitHub({"main": "a" * 40, "fix": "b" * 40, "same": "a" * 40})


def listed(github, path, field="number", **query):
    return [each[field] for each in github.handle("GET", REPO + path, query, None, github.token).json]


@pytest.fixture
def client(github):
    options = {"retry": None, "seconds_between_requests": 0, "seconds_between_writes": 0}
    with Github(base_url=github.url, auth=Auth.Token(github.token), **options) as client:
        yield client


@pytest.fixture
def repo(client):
    return client.get_repo("acme/demo")


def test_an_issue_from_opening_to_reopening(github, client, repo):
    github.set_time(NOON)
    repo.create_label("Alert", "ededed")
    issue = repo.create_issue("Broken", "Why", labels=["alert"], assignees=["octocat"])
    issue.add_to_labels("urgent")
    issue.remove_from_labels("urgent")
    issue.add_to_assignees("hubot")
    issue.create_comment("Still broken").edit("Fixed")
    github.advance(hours=1)
    github.close_issue(issue.number, by="octocat", reason="not_planned")

    closed = repo.get_issue(issue.number)
    assert (closed.closed_by.login, closed.state_reason, closed.closed_at.hour) == ("octocat", "not_planned", 13)
    closed.edit(state="open", body="Again")
    assert (closed.state_reason, closed.body, closed.user.id) == ("reopened", "Again", client.get_user(BOT).id)
    assert [label.name for label in closed.get_labels()] == ["Alert"]
    assert [label.name for label in repo.get_labels()] == ["Alert", "urgent"]
    assert [person.login for person in closed.assignees] == ["octocat", "hubot"]
    events = ["labeled", "assigned", "labeled", "unlabeled", "assigned", "closed", "reopened"]
    assert [event.event for event in closed.get_events()] == events
    assert [each.body for each in (*closed.get_comments(), *repo.get_issues_comments())] == ["Fixed", "Fixed"]
    assert [each.kind for each in github.notifications] == ["opened", "assigned", "commented", "closed", "reopened"]


def test_a_pull_request_follows_its_branch_until_it_is_merged(github, repo):
    github.set_time(NOON)
    github.git.commit("fix", {"README.md": "new\n"}, "First")
    number = repo.create_pull("main", "fix", title="Fix", draft=True).number
    github.advance(hours=1)
    tip = github.git.commit("fix", {"docs/日本語.md": "a\nb\n"}, "Second\n\nTrailer: yes")
    github.label_issue(number, "docs")
    github.add_review(number, state="APPROVED")
    github.add_review_comment(number, "Why?")

    [pull] = repo.get_pulls(head="acme:fix")
    assert (pull.head.sha, pull.draft, pull.updated_at.hour, pull.additions) == (tip, True, 13, 3)
    assert {file.filename: file.status for file in pull.get_files()} == {
        "README.md": "modified",
        "docs/日本語.md": "added",
    }
    assert [each.commit.message for each in pull.get_commits()] == ["First", "Second\n\nTrailer: yes"]
    assert [review.state for review in pull.get_reviews()] == ["APPROVED"]
    assert [each.body for each in (*pull.get_review_comments(), *repo.get_pulls_review_comments())] == ["Why?"] * 2

    squashed = github.merge_pull(number)
    github.git.commit("fix", {"late.txt": "late"})
    pull.edit(title="Fixed")
    assert (pull.merged, pull.state, pull.head.sha, pull.changed_files) == (True, "closed", tip, 2)
    assert [each.sha for each in repo.get_commits(path="docs")] == [squashed]
    assert (repo.get_commit("main").commit.committer.name, len(list(repo.get_commit("main").files))) == ("GitHub", 2)
    assert [each.pull_request.merged_at.hour for each in repo.get_issues(state="all")] == [13]


def test_a_workflow_is_dispatched_and_its_run_cancelled(github, repo):
    github.add_run(
        "nightly.yml", "failure", at="2020-06-01T00:00:00Z", jobs={"a": {"Gate": "success"}, "b": {"X": "failure"}}
    )
    github.add_workflow("idle.yml", state="disabled_inactivity")
    assert [each.state for each in repo.get_workflows()] == ["active", "disabled_inactivity"]
    assert not repo.get_workflow("idle.yml").create_dispatch("main")
    assert repo.get_workflow("nightly.yml").create_dispatch("main", {"force": "true"})

    queued, failed = repo.get_workflow("nightly.yml").get_runs()
    assert [(job.conclusion, job.steps[0].name) for job in failed.jobs()] == [("success", "Gate"), ("failure", "X")]
    assert (queued.status, github.runs[-1].inputs) == ("queued", {"force": "true"})
    assert [call(github, "POST", f"/actions/runs/{queued.id}/cancel").status_code for _ in range(2)] == [202, 409]
    assert repo.get_workflow_run(queued.id).conclusion == "cancelled"


RUN_FILTERS = {
    "none, newest first": ({}, [3, 2, 1]),
    "from an instant": ({"created": ">=2026-10-02T09:00:00+09:00"}, [3, 2]),
    "after a whole day": ({"created": ">2026-10-02"}, [3]),
    "a range": ({"created": "2026-10-01..2026-10-02"}, [2, 1]),
    "a status": ({"status": "completed"}, [2, 1]),
    "a conclusion as the status": ({"status": "failure"}, [2]),
    "an event": ({"event": "push"}, [1]),
}


@pytest.mark.parametrize(("query", "ids"), RUN_FILTERS.values(), ids=RUN_FILTERS)
def test_runs_are_filtered(query, ids):
    github = simulated()
    github.add_run(run_id=1, at="2026-10-01T00:00:00Z", event="push")
    github.add_run(run_id=2, at="2026-10-02T00:00:00Z", conclusion="failure")
    github.add_run(run_id=3, at="2026-10-03T00:00:00Z", status="in_progress")
    reply = github.handle("GET", f"{REPO}/actions/runs", query, None, github.token)
    assert [run["id"] for run in reply.json["workflow_runs"]] == ids


LIST_FILTERS = {
    "open issues and pull requests, newest first": ("/issues", {}, [4, 3, 1]),
    "closed": ("/issues", {"state": "closed"}, [2]),
    "every label, in any case": ("/issues", {"labels": "A,b", "state": "all"}, [1]),
    "an unknown label": ("/issues", {"labels": "z"}, []),
    "creator": ("/issues", {"creator": BOT, "state": "all"}, [2]),
    "since means updated": ("/issues", {"since": "2026-10-05T00:00:00Z"}, [1]),
    "by update": ("/issues", {"sort": "updated", "direction": "asc"}, [3, 4, 1]),
    "head with its owner": ("/pulls", {"head": "acme:fix"}, [3]),
    "head without its owner is ignored": ("/pulls", {"head": "fix"}, [4, 3]),
    "base": ("/pulls", {"base": "same"}, [4]),
}


@pytest.mark.parametrize(("path", "query", "numbers"), LIST_FILTERS.values(), ids=LIST_FILTERS)
def test_lists_are_filtered(path, query, numbers):
    github = simulated()
    github.set_time("2026-10-01T00:00:00Z")
    github.add_issue(labels=["a", "b"])
    github.close_issue(github.add_issue(labels=["a"], author=BOT).number)
    github.add_pull(head="fix")
    github.add_pull(base="same")
    github.add_comment(1, at="2026-10-05T00:00:00Z")
    assert listed(github, path, **query) == numbers


def switch_off(setting):
    return lambda github: setattr(github, setting, False)


REFUSALS = {
    "revoked token": (lambda github: github.revoke(github.token), "/issues", {"title": "T"}, 401, "Bad credentials"),
    "read-only token": (lambda github: github.permissions.update(issues="read"), "/issues", {}, 403, "by integration"),
    "issues disabled": (switch_off("has_issues"), "/issues", {"title": "T"}, 410, "disabled"),
    "no title": (None, "/issues", {"title": " "}, 422, "missing_field"),
    "long title": (None, "/issues", {"title": "x" * 257}, 422, "maximum is 256"),
    "long comment": (None, "/issues/1/comments", {"body": "x" * 65537}, 422, "maximum is 65536"),
    "locked": (lambda github: setattr(github.issue(1), "locked", True), "/issues/1/comments", {}, 403, "locked"),
    "no such issue": (None, "/issues/9/comments", {"body": "B"}, 404, "Not Found"),
    "Actions may not open pulls": (switch_off("actions_may_open_pulls"), "/pulls", PULL, 403, "is not permitted"),
    "no drafts": (switch_off("allows_drafts"), "/pulls", PULL | {"draft": True}, 422, "Draft pull requests"),
    "no such head": (None, "/pulls", PULL | {"head": "gone"}, 422, '"head"'),
    "nothing to merge": (None, "/pulls", PULL | {"head": "same"}, 422, "No commits between main and same"),
    "second pull": (lambda github: github.add_pull(head="fix"), "/pulls", PULL, 422, "already exists for acme:fix"),
}


@pytest.mark.parametrize(("prepare", "path", "body", "status", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_refused_write_changes_nothing(prepare, path, body, status, message):
    github = simulated()
    github.add_issue()
    if prepare:
        prepare(github)
    before = list(github.notifications)
    with serve(github):
        reply = call(github, "POST", path, body)
    assert reply.status_code == status and message in reply.text
    assert github.notifications == before


def test_only_a_personal_token_has_a_user():
    github = simulated()
    assert github.handle("GET", "/user", token=github.token).status == 403
    assert github.handle("GET", "/user", token=github.add_token("hubot")).json["login"] == "hubot"


def test_a_private_repository_is_hidden_from_strangers():
    github = simulated()
    assert github.handle("GET", REPO).status == 200
    github.private = True
    assert github.handle("GET", REPO).status == 404


def test_labels_and_assignees_vanish_without_push_access(github):
    body = {"title": "T", "labels": ["a"], "assignees": ["octocat"]}
    issue = call(github, "POST", "/issues", body, token=github.add_token("hubot", push_access=False)).json()
    assert (issue["labels"], issue["assignees"]) == ([], [])


def test_links_lead_through_every_page_and_keep_the_filter(github, repo):
    github.max_per_page = 2
    for number in range(1, 11):
        github.add_issue(labels=["odd"] * (number % 2))
    assert [issue.number for issue in repo.get_issues(labels=["odd"])] == [9, 7, 5, 3, 1]
    assert [request.query.get("page") for request in github.requests[1:]] == [None, "2", "3"]


LAGGING = {
    "issue": ("/issues", {"title": "T"}),
    "pull": ("/pulls", PULL),
    "comment": ("/issues/1/comments", {"body": "B"}),
}


@pytest.mark.parametrize(("path", "body"), LAGGING.values(), ids=LAGGING)
def test_something_new_misses_the_next_lists(path, body):
    github = simulated()
    github.add_issue()
    github.faults.lag("POST", path, lists=2)
    made = github.handle("POST", REPO + path, {}, body, github.token).json["id"]
    assert [made in listed(github, path, "id") for _ in range(3)] == [False, False, True]


def test_lag_by_the_clock_hides_an_issue_from_lists_only():
    github = simulated()
    github.set_time(NOON)
    github.faults.lag("POST", "/issues$", seconds=10)
    github.handle("POST", f"{REPO}/issues", {}, {"title": "T"}, github.token)
    github.advance(seconds=9)
    assert (listed(github, "/issues"), github.handle("GET", f"{REPO}/issues/1").status) == ([], 200)
    github.advance(seconds=1)
    assert listed(github, "/issues") == [1]


def test_a_scripted_fault_strikes_only_the_requests_it_names():
    github = simulated()
    github.faults.fail("GET", "/issues$", status=503, times=2, after=1)
    paths = ["/issues", "/pulls", "/issues", "/issues", "/issues"]
    assert [github.handle("GET", REPO + path).status for path in paths] == [200, 200, 503, 503, 200]


def test_rate_limits_say_how_long_to_wait(github):
    github.set_time(NOON)
    github.faults.rate_limit("GET", "/issues$", status=429, retry_after=7)
    github.faults.rate_limit("*", "/pulls$", reset_in=60, times=ALWAYS)
    secondary, primary = call(github, "GET", "/issues"), call(github, "GET", "/pulls")
    assert (secondary.status_code, secondary.headers["retry-after"]) == (429, "7")
    assert (primary.status_code, int(primary.headers["x-ratelimit-reset"])) == (403, github.now().timestamp() + 60)


def test_a_write_whose_reply_is_lost_has_happened(github):
    github.faults.before("POST", "/issues$", lambda: github.add_issue("Rival"))
    github.faults.lose_reply("POST", "/issues$")
    with pytest.raises(requests.ConnectionError):
        call(github, "POST", "/issues", {"title": "Ours"})
    assert [issue.title for issue in github.issues()] == ["Rival", "Ours"]


def test_random_faults_repeat_with_their_seed():
    def endings(seed):
        github = simulated()
        github.faults.randomize(seed, fail=0.2, rate_limit=0.1, lose_reply=0.1)
        replies = [github.handle("POST", f"{REPO}/issues", {}, {"title": "T"}, github.token) for _ in range(200)]
        return [(reply.status, reply.lost) for reply in replies]

    assert endings(1) == endings(1) != endings(2)
    assert {(201, False), (201, True), (429, False), (502, False), (504, False)} <= set(endings(1))


BROKEN_USERS = {
    "a reply that GitHub would not give": (lambda github, login: {"login": login}, "is a required property"),
    "a crash": (None, "TypeError"),
}


@pytest.mark.parametrize(("render", "complaint"), BROKEN_USERS.values(), ids=BROKEN_USERS)
def test_a_fault_in_the_fake_fails_the_test(monkeypatch, render, complaint):
    monkeypatch.setattr(payloads, "user", render)
    with (
        pytest.raises(AssertionError, match=complaint),
        serve(simulated()) as github,
        suppress(requests.ConnectionError),
    ):
        call(github, "GET", "")
