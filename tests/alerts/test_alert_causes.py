"""One cause is one issue, whichever jobs and watchers notice it."""

import pytest

AUTH, FAILED, OVERDUE = ("job:a", "auth"), ("job:a", "missing-artifact"), ("job:a", "overdue")
BREAKER, HEARTBEAT = ("job:a", "paused-breaker"), ("check:work", "heartbeat")
DISABLED = ("workflow:a.yml", "disabled")
PAIRS = {
    "a credential explains a heartbeat": (AUTH, HEARTBEAT, True),
    "a credential explains any overdue job": (AUTH, ("job:b", "overdue"), True),
    "a credential does not explain a site that is down": (AUTH, ("check:site", "failed"), False),
    "a failure explains its job's streak": (FAILED, ("job:a", "streak"), True),
    "a failure does not explain another job": (FAILED, ("job:b", "overdue"), False),
    "a failure explains a heartbeat": (FAILED, HEARTBEAT, True),
    "one stopped item explains nothing": (("job:a", "stopped:7"), OVERDUE, False),
    "a job that has ended does not explain every heartbeat": (("job:a", "ended"), HEARTBEAT, False),
    "the breaker replaces the failure": (BREAKER, FAILED, True),
    "the breaker leaves another job's failure": (BREAKER, ("job:b", "lost"), False),
    "the shared budget explains a late job": (("repository", "paused-budget"), ("job:a", "late"), True),
    "a disabled workflow explains overdue": (DISABLED, OVERDUE, True),
    "a pause explains a heartbeat": (("job:a", "paused-manual"), HEARTBEAT, True),
    "an error explains its job's overdue slots": (("job:a", "error"), OVERDUE, True),
    "an error replaces the watch's word for a broken file": (("job:a", "error"), ("job:a", "invalid"), True),
    "the watch's error explains its silence": (("watch", "error"), ("watch", "quiet"), True),
    "a failed check replaces unknown": (("check:site", "failed"), ("check:site", "unknown"), True),
}


@pytest.mark.parametrize("order", ["cause first", "symptom first", "together"])
@pytest.mark.parametrize(("cause", "symptom", "muted"), PAIRS.values(), ids=PAIRS)
def test_a_cause_mutes_its_symptoms(desk, cause, symptom, muted, order):
    cause, symptom = desk.problem(*cause, title="The cause"), desk.problem(*symptom, title="A symptom")
    reports = {"cause first": [[cause], [symptom]], "symptom first": [[symptom], [cause]]}
    for problems in reports.get(order, [[symptom, cause]]) * 2:
        desk.report(problems)
    titles = {issue.title for issue in desk.github.issues("open")}
    assert titles == {"watchclock: The cause", *([] if muted else ["watchclock: A symptom"])}
    assert len(desk.github.issues()) == len(titles) + (muted and order == "symptom first")


def test_a_symptom_that_outlasts_its_cause_is_raised(desk):
    desk.fail(*AUTH)
    desk.github.close_issue(1)
    assert desk.fail(*HEARTBEAT) == [("muted", 1)]
    desk.recover("job:a")
    assert desk.fail(*HEARTBEAT) == [("opened", 2)]


@pytest.mark.parametrize(("workflow", "action"), [("workflow:a.yml", "muted"), ("workflow:b.yml", "opened")])
def test_a_symptom_may_name_what_would_explain_it(desk, workflow, action):
    desk.fail(*DISABLED)
    assert desk.fail(*OVERDUE, related=frozenset({workflow}))[0][0] == action


def test_ten_jobs_share_an_issue_until_each_has_recovered(desk):
    jobs = [f"job:j{number}" for number in range(10)]
    for job in jobs:
        desk.fail(job, "auth")
    assert desk.github.issue(1).title == "watchclock: 10 jobs cannot sign in to Claude"
    assert "Affects: j0, j1, j2, j3, j4, j5, j6, j7, j8, j9" in desk.github.issue(1).body
    for job in ["job:backup", *jobs[1:]]:
        desk.recover(job)
    assert len(desk.github.notifications) == 1
    assert desk.recover(jobs[0]) == [("resolved", 1)]


def test_a_deleted_job_lets_go_of_a_shared_issue(desk):
    desk.fail("job:deleted", "billing")
    desk.wait(days=34)
    assert desk.recover("job:other") == []
    desk.wait(days=2)
    assert desk.recover("job:other") == [("lapsed", 1)]


def test_old_evidence_that_is_still_reported_does_not_lapse(desk):
    paused = desk.problem("job:a", "paused-switch", remind=False)
    for _ in range(6):
        desk.report([paused])
        desk.wait(days=10)
        assert desk.fail(*HEARTBEAT) == [("muted", 1)]
