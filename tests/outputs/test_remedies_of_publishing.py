"""A remedy that names a rule, key or setting is followed, and the next tick delivers the same slot."""

from collections.abc import Callable
from typing import NamedTuple

import pytest

from support.ticking import DAILY, command, day, job_text, said, tick

PUSH, PULL = "publish: {as: push}", "publish: {as: pr}"
WORK = command("echo x > work.md")
SLOW = "expect: [{command: {run: sleep 1.5, timeout: %s}}]"


class Case(NamedTuple):
    keys: str
    obstacle: Callable
    named: str  # In the remedy.
    then_keys: str | None = None
    then: Callable = lambda hosted, github: None


def setting(name, value):
    return lambda hosted, github: setattr(github, name, value)


def permission(name, level):
    return lambda hosted, github: github.permissions.update({name: level})


CASES = {
    "a protected branch": Case(PUSH, lambda _, github: github.protect("main"), "`publish: {as: pr}`", PULL),
    "a ruleset": Case(PUSH, lambda _, github: github.add_rule("main", "pull_request"), "`publish: {as: pr}`", PULL),
    "a rule on the pull request's branch": Case(
        PULL, lambda _, github: github.allow_only_refs("refs/watchclock/", "refs/heads/bot/"), "`publish.branch`",
        "publish: {as: pr, branch: bot/docs}",
    ),
    "a branch in the way": Case(
        "publish: {as: push, branch: data/daily}", lambda hosted, _: hosted.push("HEAD:refs/heads/data"),
        "`publish.branch`", "publish: {as: push, branch: daily}",
    ),
    "the pull-request setting": Case(
        PULL, setting("actions_may_open_pulls", False), "Allow GitHub Actions to create and approve pull requests",
        then=setting("actions_may_open_pulls", True),
    ),
    "pull-requests": Case(
        PULL, permission("pull_requests", "read"), "pull-requests: write", then=permission("pull_requests", "write")
    ),
    "contents": Case(PUSH, permission("contents", "read"), "contents: write", then=permission("contents", "write")),
    "refs outside branches": Case(
        PUSH, lambda _, github: github.allow_only_refs("refs/heads/"), "`ledger.branch_prefix`",
        then=lambda hosted, _: hosted.config("ledger: {branch_prefix: clock}"),
    ),
    "a check's timeout": Case(f"{PUSH}\n{SLOW % '1s'}", lambda *_: None, "`timeout`", f"{PUSH}\n{SLOW % '1m'}"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_remedy_works_when_it_is_followed(hosted, github, case):
    hosted.job("nightly", job_text(DAILY, WORK, case.keys))
    case.obstacle(hosted, github)
    refused = tick(hosted.clone().on_actions(), day(1))
    assert refused.code != 0
    assert case.named in refused.json["remedy"]
    case.then(hosted, github)
    if case.then_keys:
        hosted.job("nightly", job_text(DAILY, WORK, case.then_keys))
    result = tick(hosted.clone().on_actions(run_id=2), day(1, "05:00"))
    assert (result.code, said(result).removeprefix("skip done ")) == (0, "delivered"), result.json
    assert "work.md" in hosted.remote_git("log", "--branches", "--name-only")


# A commit passes if `grep` with these arguments holds for its subject, address and files.
RULES = {
    "publish.message": ("Commit message must match a given regex pattern: ^chore", "^chore", "message: chore"),
    "publish.author": ("Commit author email address must end with: @acme.test", "@acme", "author: B <b@acme.test>"),
    "publish.paths": ("GITHUB PUSH PROTECTION\nFile path is restricted", "-zv secret.key", "paths: [work.md]"),
}


@pytest.mark.parametrize("key", RULES)
def test_a_rule_on_the_commit_itself_names_the_key_that_meets_it(project, key):
    refusal, grep, correction = RULES[key]
    work = command("touch work.md secret.key")
    project.job("nightly", job_text(DAILY, work, PUSH))
    hook = project.remote / "hooks" / "pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(
        "#!/bin/sh\nread old new ref\n"
        f"git log -1 --format='%s %ae' --name-only $new | grep -q {grep} && exit\n"
        "git log -1 $new | grep -q Watchclock-Work || exit 0\n"
        f"echo 'error: GH013: Repository rule violations found.'; echo '- {refusal}'; exit 1\n"
    )
    hook.chmod(0o755)
    assert f"`{key}`" in tick(project, day(1)).json["remedy"]
    project.job("nightly", job_text(DAILY, work, f"publish: {{as: push, {correction}}}"))
    assert said(tick(project, day(1, "05:00"))).removeprefix("skip done ") == "delivered"
