"""Every alert reaches a person, and is written with a token that is not theirs."""

from pathlib import Path

import pytest
import yaml

from support.github import BOT
from support.watching import cli
from watchclock.job.config import parse_config

ROOT = Path(__file__).parents[2]


def test_the_owner_is_assigned_whoever_started_the_run(desk):
    desk.env["GITHUB_ACTOR"] = "ada"
    desk.fail()
    assert (desk.github.issue(1).assignees, desk.github.comments()) == (["acme"], [])


IN_AN_ORGANISATION = {
    "the person who started the run": ("ada", None, "ada"),
    "after a bot, whoever edited the workflow": ("github-merge-queue[bot]", "ada", "ada"),
    "after a stranger too": ("passer-by", "ada", "ada"),
    "with only bots, an administrator": ("renovate[bot]", "renovate[bot]", "octocat"),
}


@pytest.mark.parametrize(("actor", "editor", "told"), IN_AN_ORGANISATION.values(), ids=IN_AN_ORGANISATION)
def test_in_an_organisation_one_person_with_write_access_is_told(hosted, github, actor, editor, told):
    github.owner_type = "Organization"
    github.add_person("ada", "write", association="CONTRIBUTOR")
    if editor:
        github.git.commit(
            "main", {".github/workflows/nightly.yml": "on: push"}, author=f"A <{editor}@users.noreply.github.com>"
        )
    for verb in ("raise", "resolve"):
        cli(hosted.on_actions(), "alert", verb, "backup", env={"GITHUB_ACTOR": actor})
    assert {login for each in github.notifications for login in each.recipients} == {told}
    assert "commented" in [each.kind for each in github.notified(told)]


def test_an_owner_who_uses_their_own_token_is_warned(hosted, github):
    del github.people["octocat"]
    result = cli(hosted, "alert", "raise", "backup", env={"GITHUB_TOKEN": github.add_token("acme")})
    assert "may notify nobody" in result.stderr and "WATCHCLOCK_NOTIFY" in result.stderr


def test_an_empty_list_assigns_nobody(desk):
    desk.env["GITHUB_ACTOR"], desk.config = "ada", parse_config("alerts: {assignees: []}")
    desk.fail()
    assert (desk.github.issue(1).assignees, desk.github.comments()) == ([], [])


def test_one_assignee_who_has_left_does_not_cost_the_others(desk):
    desk.config = parse_config("alerts: {assignees: [gone, '@grace']}")
    desk.github.unassignable.add("gone")
    desk.fail()
    assert desk.github.issue(1).assignees == ["grace"]


def test_a_token_that_cannot_assign_mentions(desk):
    desk.env |= {"GITHUB_ACTOR": "ada", "GITHUB_TOKEN": desk.github.add_token(BOT, push_access=False)}
    desk.fail()
    desk.fail()
    assert [comment.body.partition(":")[0] for comment in desk.github.comments()] == ["@acme"]


def test_an_issue_that_is_nobodys_is_assigned_at_its_next_reminder(desk):
    desk.github.add_issue(body=(ROOT / "tests/samples/alert-marker-v1.md").read_text(encoding="utf-8"), author=BOT)
    desk.env["GITHUB_ACTOR"] = "ada"
    desk.wait(days=7)
    assert (desk.fail(cause="auth"), desk.github.issue(1).assignees) == ([("reminded", 1)], ["acme"])


@pytest.mark.parametrize(
    ("workflows", "personal", "author"),
    [({}, {}, BOT), ({}, {"issues": "none"}, BOT), ({}, None, BOT), ({"issues": "none"}, {}, "octocat")],
    ids=["both may", "only the workflow's may", "the personal one has expired", "only the personal one may"],
)
def test_the_workflows_token_writes_when_it_may(hosted, github, workflows, personal, author):
    github.private = True
    hosted.env["WATCHCLOCK_ALERT_TOKEN"] = github.add_token(BOT, **workflows)
    hosted.env["GITHUB_TOKEN"] = "expired" if personal is None else github.add_token("octocat", **personal)
    actions = [cli(hosted, "alert", verb, "backup").json["action"] for verb in ("raise", "raise", "resolve")]
    assert (actions, github.issue(1).author) == (["opened", "updated", "resolved"], author)


def test_an_alert_that_a_personal_token_once_wrote_is_still_found(hosted, github):
    personal = {"GITHUB_TOKEN": github.add_token("octocat")}
    cli(hosted, "alert", "raise", "backup", env=personal)
    result = cli(hosted, "alert", "resolve", "backup", env=personal | {"WATCHCLOCK_ALERT_TOKEN": github.token})
    assert (result.json["action"], github.comments()[-1].author) == ("resolved", BOT)


def test_every_step_that_alerts_is_given_the_workflows_token():
    actions = [yaml.safe_load(path.read_bytes()) for path in (ROOT / "action.yml", *ROOT.glob("actions/*/action.yml"))]
    steps = [step for action in actions for step in action["runs"]["steps"] if "alert" in step.get("run", "")]
    assert {step["env"].get("WATCHCLOCK_ALERT_TOKEN") for step in steps} == {"${{ github.token }}"}
