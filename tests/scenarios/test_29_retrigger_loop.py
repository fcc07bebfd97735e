"""A bot's comments retriggered the workflow: $140 in six hours."""

from support.watching import BORN, CLAUDE, checks, cli, workflow

NOW = "2026-10-01T07:00:00Z"


def test_the_watch_finds_the_loop(hosted, github):
    loop = workflow(CLAUDE, cron="", on="issue_comment")
    hosted.commit("Answer comments", files={".github/workflows/answer.yml": loop}, date=BORN)
    for minute in range(20):
        github.add_run("answer.yml", event="issue_comment", actor="claude[bot]", at=f"2026-10-01T06:{minute:02}:00Z")
    assert "runaway" in checks(cli(hosted, "watch", "--alert", now=NOW))
    assert "watchclock: answer.yml runs far too often" in [issue.title for issue in github.issues("open")]


def test_a_budget_ends_the_loop(hosted, github):
    hosted.job("answer", "---\nlimits: {usd_per_run: 5, usd_per_day: 10}\n---\nAnswer the comment.\n", date=BORN)
    reasons = []
    for number in range(1, 4):
        runner = hosted.clone().on_actions("issue_comment", run_id=number)
        reasons.append(cli(runner, "gate", "answer", now=f"2026-10-01T0{number}:00:00Z").json["reason"])
    assert reasons == [None, None, "paused"]
    assert "paused-budget" in checks(cli(hosted, "watch", now=NOW))
