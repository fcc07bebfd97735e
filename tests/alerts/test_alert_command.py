"""`watchclock alert` and actions/alert, as users run them."""

import pytest

from support.watching import cli

WORKFLOW = """\
on: workflow_dispatch
jobs:
  backup:
    runs-on: ubuntu-latest
    steps:
      - run: test "$HEALTHY" = yes
      - id: alert
        if: always()
        uses: OWNER/watchclock/actions/alert@v1
        with:
          body: "--json `date` $HOME"
"""


def test_raise_silence_resolve(hosted, github):
    def alert(*args, day):
        result = cli(hosted, "alert", *args, now=f"2026-10-{day:02}T00:00:00Z")
        assert result.code == 0, result
        return result.json["action"], result.json["issue"]

    hosted.config("alerts: {labels: [ops], assignees: [octocat]}")
    assert alert("raise", "夜間 backup", "--title", "No backup", "--body", "Disk full", day=1) == ("opened", 1)
    issue = github.issue(1)
    assert (issue.title, issue.labels, issue.assignees) == ("No backup", ["ops"], ["octocat"])
    assert "Disk full" in issue.body
    assert alert("silence", "夜間 backup", "--for", "2w", day=2) == ("silenced", 1)
    assert alert("resolve", "夜間 backup", day=10) == ("resolved", 1)
    assert alert("resolve", "夜間 backup", day=11) == ("none", None)


@pytest.mark.parametrize(
    ("args", "env", "code", "said"),
    [
        (["raise", " "], {}, 2, "is not a key"),
        (["silence", "k", "--for", "soon"], {}, 2, "'soon' is not a duration"),
        (["step", "--status", "failed"], {}, 2, "'failed' is not one of"),
        (["raise", "k"], {"GITHUB_TOKEN": ""}, 3, "Set GITHUB_TOKEN"),
        (["resolve", "k"], {"GITHUB_TOKEN": "expired"}, 3, "expired"),
    ],
)
def test_errors(hosted, args, env, code, said):
    result = cli(hosted, "alert", *args, env=env)
    assert result.code == code and said in result.stderr


def test_with_no_github_the_clone_remembers(project, inbox):
    project.env["WATCHCLOCK_NOTIFY"] = inbox.url
    assert [cli(project, "alert", "raise", "k").json["action"] for _ in range(2)] == ["opened", "updated"]
    assert (len(inbox.messages), project.git("status", "--porcelain")) == (1, "")


def test_each_matrix_leg_has_its_own_alert(hosted, github):
    def step(status, system):
        hosted.on_actions()
        cli(hosted, "alert", "step", "--status", status, env={"WATCHCLOCK_MATRIX": f'{{"os": "{system}"}}'})
        return hosted.outputs()["action"]

    assert [step("cancelled", "mac"), step("success", "linux"), step("skipped", "mac")] == ["opened", "none", "none"]
    assert [issue.title for issue in github.issues("open")] == ["nightly.yml/work (mac) was cancelled or timed out"]


def test_the_action_follows_the_jobs_status(hosted, github, act):
    path = hosted.write(".github/workflows/backup.yml", WORKFLOW)
    failed = act.run(path, "workflow_dispatch", env={"HEALTHY": "no"})
    assert failed.outputs["alert"] == {"action": "opened", "issue": "1"}, failed.log
    assert "backup.yml/backup: opened, issue #1" in failed.summary
    assert "--json `date` $HOME" in github.issue(1).body
    mended = act.run(path, "workflow_dispatch", env={"HEALTHY": "yes"})
    assert (mended.code, github.issue(1).state) == (0, "closed"), mended.log
