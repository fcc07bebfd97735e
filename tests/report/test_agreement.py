"""`status` names the problems that the watch finds, no more and no fewer."""

import pytest

from support.example_ledgers import DAILY, NOW, ran, store
from support.watching import checks, cli, install
from watchclock.ledger.records import new_record

WEEKLY = DAILY.replace("* * *", "* * fri")
CASES = {
    "healthy": (DAILY, ran(0), {}, []),
    "never started": (DAILY, [], {}, ["never-started"]),
    "failed six days ago, with no retry": (WEEKLY, ran(6, "failed", "denied"), {}, ["denied"]),
    "failed this morning": (WEEKLY.replace("fri", "thu"), ran(0, "failed", "denied"), {}, []),
    "over its budget": (DAILY, ran(0, cost=42), {}, ["budget-80", "paused-budget"]),
    "under the kill switch": (DAILY, ran(0), {"WATCHCLOCK_PAUSED": 1}, ["paused-switch"]),
    "lost": (DAILY, ran(0)[:1], {}, ["lost"]),
    "empty for a week": (DAILY, [r for day in range(7, -1, -1) for r in ran(day, "empty")], {}, ["streak"]),
    "a promise that cannot be read": ("---\nexpect: [flie]\n---\nWork.", [], {}, ["invalid"]),
}


@pytest.mark.parametrize(("text", "records", "env", "causes"), CASES.values(), ids=CASES)
def test_status_and_the_watch_agree(project, text, records, env, causes):
    project.job("docs", text, date="2026-09-15T00:00:00Z")
    if records:
        store(project, "docs", records)
    [job] = cli(project, "status", now=NOW.isoformat(), env=env).json["jobs"]
    watched = checks(cli(project, "watch", now=NOW.isoformat(), env=env), "failed", "waiting")
    assert sorted(problem["cause"] for problem in job["problems"]) == causes
    assert sorted(set(watched) - {"job"}) == causes
    cli(project, "report", now=NOW.isoformat(), env=env)
    assert ("No open problems" in project.read("watchclock-report.html")) == (not causes)


def test_with_a_token_it_sees_a_disabled_workflow_and_runs_no_standing_check(hosted, github):
    install(hosted, github).state = "disabled_inactivity"
    hosted.config("watch: {a: {command: touch ran}}")
    [repository] = cli(hosted, "status", now="2026-10-01T01:00:00Z").json["repositories"]
    assert [problem["cause"] for problem in repository["problems"]] == ["disabled"]
    assert (github.writes(), (hosted.path / "ran").exists()) == ([], False)


def test_the_terminal_puts_what_is_urgent_first_and_shows_the_question(project):
    ledgers = {
        "a-paused": [*ran(0), new_record("pause", NOW, why="manual")],
        "b-costly": ran(0, cost=33),
        "c-asking": ran(0, "stopped", detail="Which region is meant?"),
    }
    for name, records in ledgers.items():
        project.write(f".github/watchclock/{name}.md", DAILY)
        store(project, name, records)
    shown = project.watchclock("status", now=NOW, json=False, env={"COLUMNS": 200}).stdout
    words = ["Open problems", "c-asking", "Which region is meant?", "Warnings", "b-costly", "on purpose", "a-paused"]
    assert sorted(words, key=shown.index) == words


def test_a_deleted_job_has_no_problem_and_leaves_the_list(project):
    for name, days_ago in {"lately": 9, "long-ago": 40}.items():
        store(project, name, ran(days_ago, "stopped", run={"workflow": "deleted.yml"}))
    listed, asked = (cli(project, "status", *names, now=NOW.isoformat()).json["jobs"] for names in ([], ["long-ago"]))
    assert [(job["name"], job["problems"]) for job in (*listed, *asked)] == [("lately", []), ("long-ago", [])]


def test_a_shared_budget_that_is_spent_is_more_than_a_warning(project):
    project.write(".github/watchclock/config.yml", "limits: {usd_per_month: 5}")
    store(project, "docs", ran(0, cost=6))
    assert project.watchclock("status", now=NOW, json=False).stdout.startswith("Open problems")
