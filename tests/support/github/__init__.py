"""A stateful fake of one GitHub repository: the REST API and git over HTTP, on loopback.

The `github` fixture serves acme/demo at `github.url`; `github.env` holds the variables that point a program at it.
Times are ISO strings or aware datetimes. A login that ends in `[bot]` is an app; any other is a person.

Seed (state.py has every keyword):
    issue = github.add_issue("Look into it", labels=["research"], author="octocat", at="2026-10-01T09:00:00Z")
    github.label_issue(issue.number, "urgent");  github.close_issue(issue.number, by="octocat")
    github.add_comment(issue.number, "Done", author=BOT)
    pull = github.add_pull("Fix", head="fix", files={"a.txt": "a"});  github.merge_pull(pull.number)
    github.add_workflow("nightly.yml", state="disabled_inactivity")
    github.add_run("nightly.yml", conclusion="failure", at=..., jobs={"work": {"Settle": "failure"}})
    github.git.commit("main", {"a.txt": "a"}, author="dependabot[bot]", date=...)    # straight into the remote

Assert (records.py has every field):
    github.issues(state="open"), github.pulls(), github.issue(number), github.comments(number), github.runs
    github.requests, github.writes(), github.git_requests    # each has .method, .path, .query, .body, .status
    github.notifications                                     # what would reach a phone: .kind, .number, .actor

Configure:
    github.set_time("2026-10-12T00:00:00Z");  github.advance(minutes=5)    # real time until set; then it stands still
    github.permissions["issues"] = "read"    # of github.token: contents, issues, pull_requests, actions
    token = github.add_token("octocat", contents="read", push_access=False);  github.revoke(token)
    github.private, .has_issues, .allows_drafts, .actions_may_open_pulls, .max_per_page;  issue.locked = True
    github.protect("main");  github.allow_only_refs("refs/heads/claude/")

Break (a method or "*", a regular expression searched in the path, `times=1` or ALWAYS, `after=0` requests):
    github.faults.fail("GET", "/pulls$", status=502, times=2)
    github.faults.rate_limit("POST", "/issues$", retry_after=1)    # or reset_in=60; status=403 or 429
    github.faults.lose_reply("POST", "/git-receive-pack$")         # the write happens, then the connection drops
    github.faults.lag("POST", "/issues$", lists=2)                 # or seconds=10: what it made is not listed yet
    github.faults.before("POST", "/issues$", lambda: github.add_issue("A rival"))
    github.faults.randomize(seed=1, fail=0.05, rate_limit=0.02, lose_reply=0.05, lag=0.2);  github.faults.clear()

As on GitHub, an app's token cannot push workflow files, and with Issues off the issue list holds only pull requests.

Simulate, with no server, git or validation:
    github = FakeGitHub({"main": "a" * 40, "fix": "b" * 40})
    reply = github.handle("GET", "/repos/acme/demo/issues", {"state": "all"}, None, github.token)
    reply.status, reply.json, reply.headers, reply.lost
"""

from support.github.api import FakeGitHub
from support.github.branches import BareRepository
from support.github.faults import ALWAYS
from support.github.records import BOT, PERSON
from support.github.server import serve

__all__ = ["ALWAYS", "BOT", "PERSON", "BareRepository", "FakeGitHub", "serve"]
