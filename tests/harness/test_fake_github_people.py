"""The fake GitHub knows who may do what, who did what, and who hears of it."""

import pytest
import requests

from support.github import BOT, FakeGitHub

NOON, ONE = "2026-10-12T12:00:00Z", "2026-10-12T13:00:00Z"


@pytest.fixture
def api(github):
    def call(method, path, body=None, token=None):
        url = github.url + (path if path == "/graphql" else f"/repos/acme/demo{path}")
        return session.request(method, url, json=body, headers={"Authorization": f"Bearer {token or github.token}"})

    with requests.Session() as session:
        session.trust_env = False
        yield call


def test_only_the_permission_route_knows_a_private_member(github, api):
    github.add_person("Alice", "maintain", association="CONTRIBUTOR")
    github.add_person("bob", "triage")
    logins = ["octocat", "alice", "bob", "stranger", BOT]
    shown = [api("GET", f"/issues/{github.add_issue(author=login).number}").json() for login in logins]
    assert [each["author_association"] for each in shown] == ["MEMBER", "CONTRIBUTOR", "MEMBER", "NONE", "NONE"]
    levels = [api("GET", f"/collaborators/{login}/permission").json()["permission"] for login in logins]
    assert levels == ["admin", "write", "read", "read", "none"]
    assert [each["login"] for each in api("GET", "/collaborators?permission=push").json()] == ["octocat", "Alice"]
    assert api("GET", "/collaborators/alice/permission", token=github.add_token("bob")).status_code == 403


AUDIENCES = {
    "nobody watches a new repository": ({}, set()),
    "an assignee": ({"assignees": ["alice"]}, {"alice"}),
    "a mention": ({"body": "担当は@Alice, **@bob**"}, {"alice", "bob"}),
    "a team": ({"body": "@acme/oncall"}, set()),
    "not a mention": ({"body": "`@a` b@c.jp @\u200bd [@e](x) <!-- @f -->\n```\n@g\n```\n<!-- @h -->"}, set()),
    "one's own token": ({"author": "alice", "assignees": ["alice"], "body": "@alice"}, set()),
}


@pytest.mark.parametrize(("issue", "recipients"), AUDIENCES.values(), ids=AUDIENCES)
def test_who_hears_of_a_new_issue(issue, recipients):
    github = FakeGitHub({})
    github.add_issue(**{"author": BOT} | issue)
    assert github.notifications[0].recipients == recipients


def test_watchers_and_those_who_took_part_hear_what_follows_but_no_edit():
    github = FakeGitHub({})
    github.private = True
    github.add_person("alice")
    github.watchers.add("octocat")
    github.add_issue(author=BOT, body="@stranger")
    github.edit_issue(1, "@alice", by=BOT)
    github.add_comment(1, author="alice")
    github.close_issue(1, by=BOT)
    heard = [[each.kind for each in github.notified(login)] for login in ("octocat", "alice", "stranger")]
    assert heard == [["opened", "commented", "closed"], ["closed"], []]


def test_the_timeline_tells_who_did_what_but_not_who_edited(github, api):
    github.set_time(NOON)
    github.add_issue(labels=["a"], assignees=["octocat"])
    github.set_time(ONE)
    api("PUT", "/issues/1/labels", ["b"])
    api("POST", "/issues/1/comments", {"body": "Hello"})
    api("PATCH", "/issues/1", {"title": "New", "body": "New", "state": "closed"})
    github.lock_issue(1)
    timeline = api("GET", "/issues/1/timeline").json()
    assert [(each["event"], each["actor"]["login"], each["created_at"]) for each in timeline] == [
        *((event, "octocat", NOON) for event in ("labeled", "assigned")),
        *((event, BOT, ONE) for event in ("unlabeled", "labeled", "commented", "renamed", "closed")),
        ("locked", "octocat", ONE),
    ]
    events = [each["id"] for each in timeline if each["event"] != "commented"]
    assert [each["id"] for each in api("GET", "/issues/1/events").json()] == events
    assert [each["id"] for each in api("GET", "/issues/events").json()] == events[::-1]


EDITORS = """
query Editors($name: String!, $number: Int!) {
  repository(owner: "acme", name: $name) {
    edited: issue(number: $number) { lastEditedAt editor { login } userContentEdits(first: 1) { totalCount } }
    untouched: issueOrPullRequest(number: 2) { ... on Issue { editor { login } } ... on PullRequest { title } }
    absent: issue(number: 9) { title }
  }
}"""


def test_graphql_tells_who_edited_last(github, api):
    github.add_issue(), github.add_issue()
    github.edit_issue(1, "Other words", by="mallory", at=ONE)
    reply = api("POST", "/graphql", {"query": EDITORS, "variables": {"name": "demo", "number": 1}}).json()
    assert reply["data"]["repository"] == {
        "edited": {"lastEditedAt": ONE, "editor": {"login": "mallory"}, "userContentEdits": {"totalCount": 2}},
        "untouched": {"editor": None},
        "absent": None,
    }
    assert [error["type"] for error in reply["errors"]] == ["NOT_FOUND"]
    assert github.writes() == []


def test_graphql_refuses_with_200(github, api):
    node = f'{{ nodes(ids: ["N_{github.add_issue().id}"]) {{ ... on Issue {{ FIELD }} }} }}'
    assert "doesn't exist" in api("POST", "/graphql", {"query": node}).json()["errors"][0]["message"]
    github.permissions["issues"] = "none"
    reply = api("POST", "/graphql", {"query": node.replace("FIELD", "title")})
    assert (reply.status_code, reply.json()["errors"][0]["type"]) == (200, "FORBIDDEN")


def test_a_reaction_counts_once_and_a_lock_stops_it(github, api):
    comment = github.add_comment(github.add_issue().number)
    path = f"/issues/comments/{comment.id}"
    replies = [api("POST", f"{path}/reactions", {"content": content}) for content in ("eyes", "eyes", "ok")]
    assert [reply.status_code for reply in replies] == [201, 200, 422]
    assert api("GET", path).json()["reactions"]["eyes"] == 1
    [reaction] = api("GET", f"{path}/reactions?content=eyes").json()
    api("DELETE", f"{path}/reactions/{reaction['id']}")
    github.lock_issue(1)
    assert (api("POST", f"{path}/reactions", {"content": "eyes"}).status_code, comment.reactions) == (403, [])


def test_a_review_stays_with_the_commit_that_it_saw(github, api):
    pull = github.add_pull(head="fix")
    seen, review = pull.head_sha, github.add_review(1, state="CHANGES_REQUESTED")
    first = github.add_review_comment(1, "Why?", path="fix.txt", line=3, review=review)
    github.git.commit("fix", {"fix.txt": "Better"})
    api("POST", f"/pulls/1/comments/{first.id}/replies", {"body": "Because."})
    assert api("GET", f"/pulls/1/reviews/{review.id}").json()["commit_id"] == seen != pull.head_sha
    assert [each["body"] for each in api("GET", f"/pulls/1/reviews/{review.id}/comments").json()] == ["Why?"]
    lines = [
        (each["path"], each["line"], each.get("in_reply_to_id")) for each in api("GET", "/pulls/1/comments").json()
    ]
    assert lines == [("fix.txt", 3, None), ("fix.txt", 3, first.id)]
    assert api("GET", "/issues/1/timeline").json()[0]["state"] == "changes_requested"


def test_merged_closed_and_forked_pull_requests(github, api):
    github.merge_pull(github.add_pull().number)
    github.close_issue(github.add_pull().number)
    github.add_pull(head="main", fork="stranger", author="stranger")
    assert [api("GET", f"/pulls/{number}/merge").status_code for number in (1, 2)] == [204, 404]
    [pull] = api("GET", "/pulls").json()
    assert (pull["head"]["repo"]["full_name"], pull["head"]["sha"]) == (
        "stranger/demo",
        github.git.resolve("refs/pull/3/head"),
    )
    assert pull["head"]["sha"] not in github.git.branches().values()


@pytest.mark.parametrize(("scope", "statuses"), [("issues", [403, 201]), ("pull_requests", [201, 403])])
def test_issues_and_pull_requests_each_need_their_own_scope(github, api, scope, statuses):
    github.add_issue(), github.add_pull()
    github.permissions[scope] = "read"
    assert [api("POST", f"/issues/{number}/comments", {"body": "x"}).status_code for number in (1, 2)] == statuses


def test_a_jobs_token_cannot_read_the_settings_that_an_admin_can(github, api):
    github.secrets.add("ANTHROPIC_API_KEY")
    github.actions_may_open_pulls = False
    github.protect("main")
    paths = ["/actions/secrets", "/actions/permissions/workflow", "/branches/main/protection"]
    paths += ["/actions/secrets/anthropic_api_key", "/actions/organization-secrets", "/actions/permissions"]
    assert {api("GET", path).status_code for path in paths} == {403}
    replies = [api("GET", path, token=github.add_token("octocat")) for path in paths]
    assert {reply.status_code for reply in replies} == {200}
    assert [each["name"] for each in replies[0].json()["secrets"]] == ["ANTHROPIC_API_KEY"]
    assert replies[1].json()["can_approve_pull_request_reviews"] is False


def test_a_jobs_token_reads_rulesets(github, api):
    kinds = ["creation", "update", "deletion", "non_fast_forward", "pull_request", "required_signatures"]
    github.add_rule("release/*", *kinds)
    assert [rule["type"] for rule in api("GET", "/rules/branches/release/1").json()] == kinds
    assert (api("GET", "/rules/branches/main").json(), api("GET", "/branches/main").json()["protected"]) == ([], False)


@pytest.mark.parametrize("route", ["cancel", "force-cancel"])
def test_a_run_can_stay_queued_and_refuse_a_cancel(github, api, route):
    run = github.add_run(status="queued", cancellable=False)
    assert (api("POST", f"/actions/runs/{run.id}/{route}").status_code, run.status) == (409, "queued")
