from datetime import timedelta

import pytest

from support.watching import CLAUDE, DAILY, World, starting, workflow
from watchclock.base.errors import GitHubError
from watchclock.base.finding import Finding, Status
from watchclock.ledger.history import History
from watchclock.watch.facts import ListedWorkflow, OpenPull
from watchclock.watch.findings import cannot_read
from watchclock.watch.roster import roster
from watchclock.watch.standing_checks import watch_check
from watchclock.workflow.workflow_file import parse_workflow

INLINE = '{uses: OWNER/watchclock@v1, with: {%sprompt: "---\\nschedule: 0 3 * * *\\n---\\nWork."}}'


def daily(world, costs, **ending):
    for day, cost in enumerate(costs, 1):
        world.at(day, 3).tick(cost=cost, **ending)
    return world


def closes(result, subject, cause):
    reported = any((each.subject, each.cause) == (subject, cause) for each in result.problems)
    return not reported and any(each.subject == subject and each.covers(cause) for each in result.recoveries)


@pytest.mark.parametrize(
    ("keys", "config", "costs", "causes"),
    [
        pytest.param(DAILY, "", [0.5, 0.4, 0.6, 0.9], [], id="ordinary"),
        pytest.param(DAILY, "", [0.5, 0.4, 0.6, 4.0], ["cost-jump"], id="a jump"),
        pytest.param(DAILY, "", [0.5, 0.4, 0.6, 4.0, 0.5], [], id="back to usual"),
        pytest.param(DAILY, "", [0.01, 0.01, 0.01, 0.2], [], id="cents"),
        pytest.param(DAILY, "", [0.5, 4.0], [], id="too few to know"),
        pytest.param(f"{DAILY}\nlimits: {{usd_per_month: 10}}", "", [2, 2, 2, 1.9], [], id="79%"),
        pytest.param(f"{DAILY}\nlimits: {{usd_per_month: 10}}", "", [2, 2, 2, 2], ["budget-80"], id="80%"),
        pytest.param(DAILY, "limits: {usd_per_month: 10}", [2, 2, 2, 2], ["budget-80"], id="shared"),
        pytest.param(f"{DAILY}\nlimits: {{usd_per_month: 4}}", "", [2, 2, 2], ["paused-budget"], id="spent"),
    ],
)
def test_spend(keys, config, costs, causes):
    assert daily(World(keys, config), costs).causes() == causes


def test_a_reservation_in_flight_is_not_spend():
    world = World(f"{DAILY}\nlimits: {{usd_per_day: 5}}")
    world.at(1, 3).tick(None)
    assert world.at(1, 3, 10).causes() == []


def test_a_day_budget_is_calm_only_after_a_calm_day():
    world = daily(World(f"{DAILY}\nlimits: {{usd_per_day: 5}}"), [4.5])
    assert not closes(world.at(2, 1).watch(), "job:nightly", "budget-80")
    assert closes(world.at(3, 1).watch(), "job:nightly", "budget-80")


@pytest.mark.parametrize(("runs", "causes"), [(3, []), (8, ["runaway"])])
def test_runs_beside_the_schedule(runs, causes):
    world = daily(World(), [0.5])
    for minute in range(runs):
        world.at(1, 5, minute).tick(event="issue_comment")
    assert world.causes() == causes


@pytest.mark.parametrize(("day", "causes"), [(1, []), (3, ["idle-spend"])])
def test_spend_on_a_day_with_no_slot(day, causes):
    world = daily(World("schedule: '0 3 1 * *'"), [0.5])
    assert world.at(day, 9).add("settle", cost_usd=2.0).causes() == causes


@pytest.mark.parametrize(
    ("cron", "runs", "how", "causes"),
    [
        pytest.param("*/30 * * * *", 48, {}, [], id="its cron explains them"),
        pytest.param("0 3 * * *", 30, {}, ["runaway"], id="its cron does not"),
        pytest.param("", 30, {"event": "pull_request"}, [], id="people are busy"),
        pytest.param("", 30, {"event": "issue_comment", "by_bot": True}, ["runaway"], id="a bot is"),
        pytest.param("", 30, {"event": "issue_comment", "by_bot": True, "conclusion": "skipped"}, [], id="skipped"),
    ],
)
def test_workflow_runs(cron, runs, how, causes):
    world = daily(World(text=workflow(starting("nightly"), cron)), [0.5], event="workflow_dispatch")
    for minute in range(runs):
        world.at(1, 4, minute).run(**how)
    assert world.causes() == causes


@pytest.mark.parametrize(
    ("outcome", "runs", "causes"),
    [("empty", 6, []), ("empty", 7, ["streak"]), ("unverified", 7, ["streak"]), ("delivered", 20, [])],
)
def test_streaks(outcome, runs, causes):
    assert daily(World(), [0.5] * runs, outcome=outcome).causes() == causes


@pytest.mark.parametrize(
    ("job", "days", "causes"), [("nightly", 7, []), ("nightly", 9, ["open-prs:old"]), ("other", 9, [])]
)
def test_pull_requests(job, days, causes):
    world = daily(World(), [0.5] * 10)
    world.pulls = [OpenPull(7, world.now - timedelta(days=days), "", frozenset({job}))]
    assert world.causes() == causes
    assert closes(world.watch(), "job:nightly", "open-prs:old") == (not causes)


@pytest.mark.parametrize(
    ("minutes", "status", "found", "stuck"),
    [(39, "in_progress", "job", []), (41, "in_progress", "stuck", ["1"]), (41, "completed", "lost", [])],
)
def test_an_open_claim(minutes, status, found, stuck):
    world = World()
    world.at(1, 3).run(status, run_id="1").tick(None)
    result = world.at(1, 3, minutes).watch()
    assert ([each.check for each in result.findings], [run.id for run in result.stuck]) == ([found], stuck)


@pytest.mark.parametrize(("job", "hours", "stuck"), [("", 1, 0), ("", 3, 1), ("timeout-minutes: 300", 3, 0)])
def test_a_run_that_hangs_with_no_claim(job, hours, stuck):
    world = daily(World(text=workflow(starting("nightly"), job=job)), [0.5])
    result = world.at(1, 4).run("in_progress").at(1, 4 + hours).watch()
    assert (len(result.stuck), [problem.cause for problem in result.problems]) == (stuck, ["stuck"] * stuck)


@pytest.mark.parametrize(
    ("public", "day", "enabled", "causes"),
    [
        (True, 49, 1, []),
        (True, 55, 1, ["inactive"]),
        (False, 55, 1, []),
        (True, 70, 62, []),
        (True, 115, 62, ["inactive"]),
    ],
)
def test_the_sixty_day_limit(public, day, enabled, causes):
    world = World()
    world.public, world.listed = public, {"nightly.yml": ListedWorkflow("active", world.at(enabled).now)}
    world.at(day, 3).tick()
    assert world.causes() == causes


@pytest.mark.parametrize(
    ("step", "booked", "causes"),
    [(CLAUDE, None, ["unrecorded"]), (CLAUDE, "77", []), ("{run: make}", None, []), (starting("gone"), None, [])],
)
def test_runs_with_no_record(step, booked, causes):
    world = World(text=workflow(step))
    world.jobs = []
    if booked:
        world.add("settle", cost_usd=1.0, run={"id": booked})
    assert world.at(1, 3).run(run_id="77").causes() == causes


def test_unknown_alerts_only_when_it_persists_and_closes_nothing():
    world = World(f"{DAILY}\nlimits: {{overdue: off}}")

    def look(status, day, hour):
        world.said = list(watch_check("site", [Finding("url", status, "No answer.")], (), world.at(day, hour).now))
        return world.watch()

    assert look(Status.UNKNOWN, 1, 0).problems == look(Status.OK, 1, 6).problems == []
    assert look(Status.UNKNOWN, 1, 13).problems == []
    lasting = look(Status.UNKNOWN, 2, 1)
    assert [(each.subject, each.cause) for each in lasting.problems] == [("check:site", "unknown")]
    assert not closes(lasting, "check:site", "failed")


@pytest.mark.parametrize(("statuses", "hours"), [([403], 12), ([429], 24), ([429, 502], 12)])
def test_a_rate_limit_must_last_longer_than_other_refusals(statuses, hours):
    world = World(f"{DAILY}\nlimits: {{overdue: off}}")
    world.said = [cannot_read("watch", "runs", GitHubError("GitHub refused.", status=each)) for each in statuses]
    alerted = [hour for hour in (0, 11, 12, 23, 24) if world.at(1 + hour // 24, hour % 24).watch().problems]
    assert alerted[0] == hours


def test_a_deleted_job_is_not_overdue_and_its_issues_close():
    world = daily(World(), [0.5])
    assert world.at(5).causes() == ["overdue"]
    world.jobs = []
    result = world.at(6).watch()
    assert (result.findings, closes(result, "job:nightly", "overdue")) == ([], True)


@pytest.mark.parametrize(
    ("step", "job", "ledgers", "scheduled"),
    [
        pytest.param(INLINE % "name: Digest, ", "", [], ["digest"], id="inline with a name"),
        pytest.param(INLINE % "", "", [], ["ci-work"], id="inline that never ran"),
        pytest.param(INLINE % "", "", ["old", "new"], ["new"], id="a renamed step"),
        pytest.param(INLINE % "", "strategy: {matrix: {x: [a, b]}}", ["a", "b"], ["a", "b"], id="matrix legs"),
        pytest.param(starting("gone"), "", ["gone"], [], id="its file is gone"),
    ],
)
def test_jobs_with_no_file(step, job, ledgers, scheduled):
    histories = {}
    for day, name in enumerate(ledgers, 1):
        histories[name] = History(World().at(day).add("idle", slot="run:1", run={"workflow": "ci.yml"}).records)
    found = roster([], histories, [parse_workflow(workflow(step, job=job), "ci.yml")], World().config)
    assert [each.name for each in found if each.schedules] == scheduled


def test_a_matrix_of_job_files_is_dispatched():
    world = World(text=workflow(starting("'${{ matrix.job }}'"), job="strategy: {matrix: {job: [nightly]}}"))
    assert world.at(1, 6).watch().dispatch == {"nightly.yml": ["nightly"]}


@pytest.mark.parametrize(
    ("script", "has_run", "found"),
    [
        ("watchclock run --alert --ledger origin nightly", False, True),
        ("python scripts/run.py .github/watchclock/nightly.md", False, True),
        ("make work", True, True),
        ("make nightly", False, False),
        ("watchclock run --alert nightly-docs", False, False),
    ],
)
def test_a_workflow_that_starts_the_job_through_a_script_is_started_again(script, has_run, found):
    world = World(text=workflow(f"{{run: {script}}}"))
    if has_run:
        world.at(1, 3).tick()
    assert world.at(2, 6).watch().dispatch == ({"nightly.yml": ["nightly"]} if found else {})


def test_a_disabled_workflow_with_the_jobs_name_is_reported():
    world = World(text=workflow("{run: make}"))
    world.listed = {name: ListedWorkflow("disabled_manually", world.now) for name in ("nightly.yml", "other.yml")}
    assert [problem.subject for problem in world.watch().problems] == ["workflow:nightly.yml"]


def test_a_pull_request_that_lost_its_marker_is_known_from_the_ledger():
    world, url = World("schedule: '0 3 1 * *'"), "https://github.com/acme/demo/pull/7"
    world.at(1, 3).tick(links=[url])
    world.pulls = [OpenPull(7, world.now, url, frozenset())]
    assert (world.at(8).causes(), world.at(12).causes()) == ([], ["open-prs:old"])
