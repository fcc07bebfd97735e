"""An alert from its first failure to its recovery."""

from datetime import timedelta

import pytest

from watchclock.alerts import reporting
from watchclock.alerts.findings import judge
from watchclock.alerts.resuming import resumes
from watchclock.base.finding import Finding, Status
from watchclock.base.markers import NOTICE
from watchclock.base.problem import Recovery
from watchclock.job.config import parse_config
from watchclock.ledger.history import History
from watchclock.ledger.records import new_record


def test_a_month_of_hourly_failures_is_one_issue_and_six_messages(desk):
    for hour in range(30 * 24):
        desk.fail(summary=f"Run {hour} failed.", runs=hour + 1)
        desk.wait(hours=1)
    assert len(desk.github.notifications) == 5
    assert desk.recover() == [("resolved", 1)]
    [issue] = desk.github.issues()
    assert len(desk.messages()) == 6
    assert "Run 719 failed." in issue.body
    assert issue.comments[-1].body.startswith("Recovered after 30 days.")
    assert all(NOTICE in each.body for each in (issue, *issue.comments))


@pytest.mark.parametrize(("remind", "again", "expected"), [("2d", True, 4), ("off", True, 0), ("2d", False, 0)])
def test_reminders(desk, remind, again, expected):
    desk.config = parse_config(f"alerts: {{remind: {remind}}}")
    for _ in range(10):
        desk.fail(remind=again)
        desk.wait(days=1)
    assert len(desk.github.comments()) == expected


@pytest.mark.parametrize(("hours", "expected"), [(0, ("reopened", 1)), (48, ("reopened", 1)), (96, ("opened", 2))])
def test_a_quick_relapse_reopens(desk, hours, expected):
    desk.fail()
    desk.recover()
    desk.wait(hours=hours)
    assert desk.fail() == [expected]
    assert desk.open_numbers() == [expected[1]]


def test_late_news_changes_nothing(desk):
    earlier = desk.github.now() - timedelta(minutes=5)
    desk.fail(summary="The newer one.")
    assert desk.recover(at=earlier) == []
    desk.fail(at=earlier, summary="The older one.")
    assert "The newer one." in desk.github.issue(1).body
    desk.recover()
    assert desk.fail(at=earlier) == [("none", 1)]
    assert desk.open_numbers() == []


@pytest.mark.parametrize(
    ("fields", "left"),
    [({}, []), ({"causes": {"stopped"}}, [1, 2]), ({"causes": {"stopped:7"}}, [2]), ({"causes": {"stopped:8"}}, [1])],
)
def test_a_recovery_covers_whole_causes(desk, fields, left):
    desk.report([desk.problem(cause="stopped:7"), desk.problem(cause="stopped:8")])
    desk.recover(**fields)
    assert desk.open_numbers() == left


def test_a_problem_outweighs_a_recovery_in_the_same_report(desk):
    assert desk.report([desk.problem()], [Recovery("job:docs", desk.github.now())]) == [("opened", 1)]


def test_a_closed_issue_is_quiet_until_it_recovers_and_fails_anew(desk):
    desk.fail()
    desk.github.close_issue(1)
    desk.wait(days=20)
    assert desk.fail() == [("acknowledged", 1)]
    assert desk.recover() == [("resolved", 1)]
    assert (desk.open_numbers(), desk.github.comments()) == ([], [])
    assert desk.fail() == [("reopened", 1)]


@pytest.mark.parametrize(
    ("closer", "pause_began", "expected"),
    [("octocat", 0, True), ("octocat", 1, False), ("stale[bot]", 0, False), ("us", 0, False), (None, 0, False)],
)
def test_closed_by_person(desk, closer, pause_began, expected):
    desk.env["GITHUB_TOKEN"] = desk.github.add_token("octocat")
    since = desk.github.now() + timedelta(days=pause_began)
    desk.fail(cause="paused-breaker")
    if closer == "us":
        desk.recover()
    elif closer:
        desk.github.close_issue(1, by=closer)
    paused = History([new_record("pause", since, why="breaker")])
    assert bool(resumes(desk.site, desk.config, {"docs": paused})) is expected


@pytest.mark.parametrize(
    ("statuses", "left"), [(["ok"], []), (["ok", "waiting"], [1]), (["ok", "unknown"], [1]), ([], [1])]
)
def test_only_good_evidence_closes_a_check(desk, statuses, left):
    def report(statuses):
        findings = [Finding("heartbeat", Status(status), "No work for 9 days.") for status in statuses]
        return reporting.report(desk.site, desk.config, *judge("work", findings, desk.github.now()))

    assert [change.cause for change in report(["failed", "ok"])] == ["heartbeat"]
    report(statuses)
    assert desk.open_numbers() == left


def silence(desk, name, days):
    return reporting.silence(desk.site, desk.config, name, desk.github.now() + timedelta(days=days))


@pytest.mark.parametrize(
    ("name", "subject", "cause"),
    [("backup", "key:backup", "raised"), ("job:docs", "job:docs", "lost"), ("auth", "job:docs", "auth"),
     ("job:docs", "job:docs", "auth")],
)  # fmt: skip
def test_a_silence_works_before_any_failure_and_expires(desk, name, subject, cause):
    silence(desk, name, 3)
    desk.wait(days=2)
    assert desk.fail(subject, cause)[0][0] == "silenced"
    assert desk.open_numbers() == []
    desk.wait(days=1)
    desk.fail(subject, cause)
    assert len(desk.open_numbers()) == 1


def test_a_silence_holds_back_reminders_and_relapses(desk):
    desk.fail()
    silence(desk, "docs", 10)
    desk.wait(days=9)
    assert desk.fail() == [("silenced", 1)]
    desk.recover()
    assert desk.fail() == [("silenced", 1)]
    silence(desk, "docs", 0)
    assert desk.fail() == [("reopened", 1)]


def test_the_end_of_a_silence_is_said_once(desk):
    desk.fail()
    silence(desk, "docs", 1)
    desk.wait(days=1)
    assert desk.fail() + desk.fail() == [("reminded", 1), ("updated", 1)]
