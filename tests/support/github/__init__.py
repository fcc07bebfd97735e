"""A stateful fake of one GitHub repository: the REST API, git over HTTP and Git LFS, on loopback.

The `github` fixture serves acme/demo at `github.url`; `github.env` holds the variables that point a program at it.
Times are ISO strings or aware datetimes. A login that ends in `[bot]` is an app; any other is a person. `octocat` is an
admin. Every other person is a stranger, with the association NONE, until `add_person` or `add_token` names them.

Seed (state*.py has every keyword; most take `by=` or `author=`, and `at=`):
    github.add_person("alice", "write", association="CONTRIBUTOR")    # a private member; also read, triage, maintain
    issue = github.add_issue("Look into it", labels=["research"], author="octocat", at="2026-10-01T09:00:00Z")
    github.label_issue(issue.number, "urgent");  github.close_issue(issue.number, by="octocat")
    github.edit_issue(issue.number, body="Other words", by="mallory");  github.lock_issue(issue.number)
    comment = github.add_comment(issue.number, "Done", author=BOT);  github.edit_comment(comment, "Not done")
    github.react(comment, "eyes")
    pull = github.add_pull("Fix", head="fix", files={"a.txt": "a"});  github.merge_pull(pull.number)    # or fork="bob"
    review = github.add_review(pull.number, state="CHANGES_REQUESTED")
    github.add_review_comment(pull.number, "Why?", path="a.txt", line=1, review=review)
    github.add_workflow("nightly.yml", state="disabled_inactivity")
    github.add_run("nightly.yml", conclusion="failure", at=..., jobs={"work": {"Settle": "failure"}})
    github.add_run(status="queued", cancellable=False)    # a cancel gets 409
    github.git.commit("main", {"a.txt": "a"}, author="dependabot[bot]", date=...)    # straight into the remote

Assert (records.py has every field):
    github.issues(state="open"), github.pulls(), github.issue(number), github.comments(number), github.runs
    github.requests, github.writes(), github.git_requests    # each has .method, .path, .query, .body, .status
    github.notifications          # every act that can notify: .kind, .number, .actor, .recipients
    github.notified("octocat")    # those that reached this person

A person is notified after being mentioned or assigned, after writing in the issue, or as one of `github.watchers`
(nobody, at first). Never of their own token's acts, by a team's mention, by a mention in code, or by an edit.

Configure:
    github.set_time("2026-10-12T00:00:00Z");  github.advance(minutes=5)    # real time until set; then it stands still
    github.permissions["issues"] = "read"    # of github.token: contents, issues, pull_requests, actions
    token = github.add_token("hubot", contents="read", push_access=False);  github.revoke(token)
    github.private, .has_issues, .allows_drafts, .actions_may_open_pulls, .max_per_page, .max_file_size
    github.unassignable, .non_users, .watchers    # sets of logins
    github.secrets.add("ANTHROPIC_API_KEY");  github.organization_secrets;  github.default_workflow_permissions
    github.environment_secrets["live"] = {"HOOK"};  github.bypassers    # logins; the API says so, and git ignores it
    github.protect("main");  github.allow_only_refs("refs/heads/claude/")    # classic protection, GH006
    github.add_rule("main", "required_signatures", "pull_request")           # a ruleset, GH013; takes a pattern
    github.add_signing_key("bot@example.com", public_ssh_key)

A job's token reads permissions, rulesets and branches, and gets 403 for secrets, Actions settings and classic
protection. An admin's, `github.add_token("octocat")`, reads them all. Writing to a pull request through the issue
routes needs `pull_requests`. Who edited a body is only in GraphQL (graphql.py).

Break (a method or "*", a regular expression searched in the path, `times=1` or ALWAYS, `after=0` requests):
    github.faults.fail("GET", "/pulls$", status=502, times=2)
    github.faults.rate_limit("POST", "/issues$", retry_after=1)    # or reset_in=60; status=403 or 429
    github.faults.lose_reply("POST", "/git-receive-pack$")         # the write happens, then the connection drops
    github.faults.lag("POST", "/issues$", lists=2)                 # or seconds=10: what it made is not listed yet
    github.faults.before("POST", "/issues$", lambda: github.add_issue("A rival"))
    github.faults.randomize(seed=1, fail=0.05, rate_limit=0.02, lose_reply=0.05, lag=0.2);  github.faults.clear()

As on GitHub, an app's token cannot push a workflow file that is new or that no branch has any more. A push is refused
for a large file (GH001) and for an LFS pointer whose object was not uploaded (GH008); see `project.use_lfs`. With
Issues off, the issue list holds only pull requests. `github.https_url` is the same server, with `github.certificate`.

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
