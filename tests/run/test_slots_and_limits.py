import subprocess

from support.ticking import DAILY, command, day, job_text, kinds, said, tick, workflow

COUNT = command('echo "$WATCHCLOCK_SLOT" >> "$HOME/ran"')


def ran(project):
    return (project.home / "ran").read_text().split()


def test_a_slot_is_served_once_and_older_ones_are_missed(project):
    project.job("nightly", job_text(DAILY, COUNT))
    answers = [said(tick(project, now)) for now in (day(1), day(1, "22:00"), day(2, "03:06"), day(4))]
    assert answers == ["delivered", "skip done", "skip done", "delivered"]
    assert ran(project) == [day(1, "03:07"), day(4, "03:07")]
    records = project.ledger("nightly", local=True)
    assert kinds(records) == ["claim", "settle", "missed", "missed", "claim", "settle"]
    assert [record["slot"] for record in records[2:4]] == [day(2, "03:07"), day(3, "03:07")]


def test_an_edited_schedule_moves_no_slot_back_and_invents_no_missed_one(project):
    project.job("nightly", job_text(DAILY, COUNT))
    tick(project, day(1))
    project.job("nightly", job_text('schedule: "0 1,2 * * *"', COUNT))
    assert said(tick(project, day(1, "04:00"))) == "skip done"
    assert said(tick(project, day(3, "04:00"))) == "delivered"
    assert "missed" not in kinds(project.ledger("nightly", local=True))


def test_slots_of_events_reruns_and_force(hosted):
    hosted.job("nightly", job_text(DAILY, COUNT))
    hosted.job("plain", job_text(COUNT))

    def slot(now, *flags, job="nightly", **run):
        answer = tick(hosted.on_actions(**run), now, *flags, job=job).json
        return answer["slot"], answer["decision"]

    assert slot(day(1), event="workflow_dispatch", run_id=1) == (day(1, "03:07"), "run")
    assert slot(day(2), event="workflow_dispatch", run_id=1, attempt=2) == (day(1, "03:07"), "skip")
    assert slot(day(1), event="issues", run_id=2) == ("run:2", "run")
    assert slot(day(1), event="issues", run_id=2, attempt=2) == ("run:2", "skip")
    assert slot(day(1), "--force", event="workflow_dispatch", run_id=3) == ("manual:3", "run")
    assert slot(day(1, "09:00"), job="plain", payload={"schedule": "5 4 * * *"}) == (day(1, "04:05"), "run")


def test_attempts_count_down_with_a_delay_between(project):
    project.job("nightly", job_text(DAILY, command("exit 4"), "limits: {attempts: 2}"))
    results = [tick(project, day(1, clock)) for clock in ("03:10", "03:15", "03:20", "09:00")]
    assert list(map(said, results)) == [
        "failed command-failed",
        "skip waiting",
        "failed command-failed",
        "skip gave-up",
    ]
    assert [(result.code, result.json["attempt"]) for result in results] == [(1, 1), (0, None), (1, 2), (0, None)]
    assert tick(project, day(2)).json["attempt"] == 1


def test_start_within(hosted, github):
    hosted.job("nightly", job_text(DAILY, COUNT, "limits: {start_within: 2h}"))
    answers = [said(tick(hosted, now, "--alert")) for now in (day(1), day(2, "06:00"), day(2, "07:00"))]
    assert answers == ["delivered", "skip late", "skip late"]
    assert kinds(hosted.ledger("nightly", local=True)) == ["claim", "settle", "missed"]
    assert ["too late" in issue.title for issue in github.issues("open")] == [True]
    tick(hosted, day(3), "--alert")
    assert github.issues("open") == []


def test_runs_and_until_end_a_job_and_say_so_once(hosted, github):
    hosted.job("once", job_text(DAILY, COUNT, "limits: {runs: 1}"))
    hosted.job("dated", job_text(DAILY, "timezone: Asia/Tokyo", COUNT, "limits: {until: 2026/10/01}"))
    for name in ("once", "dated"):
        answers = [said(tick(hosted, day(number), "--alert", job=name)) for number in (1, 2, 20)]
        assert answers == ["delivered", "skip paused", "skip paused"]
        assert kinds(hosted.ledger(name, local=True)) == ["claim", "settle", "pause"]
    assert len(github.notifications) == 2


def test_the_kill_switch_stops_even_force(hosted, github):
    hosted.job("nightly", job_text(DAILY, COUNT))
    for flags in ((), ("--force",)):
        assert said(tick(hosted, day(1), "--alert", *flags, env={"WATCHCLOCK_PAUSED": "1"})) == "skip paused"
    assert len(github.issues("open")) == 1
    typo = tick(hosted, day(1), env={"WATCHCLOCK_PAUSED": "ture"})
    assert (typo.code, "'ture'" in typo.stderr) == (2, True)
    assert said(tick(hosted, day(1, "04:00"), "--alert", env={"WATCHCLOCK_PAUSED": "false"})) == "delivered"
    assert github.issues("open") == []


def test_pause_and_resume_find_the_ledger_on_origin(project):
    project.job("nightly", job_text(DAILY, COUNT))
    tick(project, day(1), "--ledger", "origin")
    assert project.watchclock("pause", "nightly", "--note", "Away until Monday.", now=day(1, "12:00")).code == 0
    paused = tick(project, day(2), "--ledger", "origin")
    assert (said(paused), "Away until Monday." in paused.json["summary"]) == ("skip paused", True)
    assert project.watchclock("resume", "nightly", now=day(2, "12:00")).json == {"job": "nightly", "paused": False}
    assert said(tick(project, day(2, "13:00"), "--ledger", "origin")) == "delivered"
    assert "Did you mean 'nightly'" in project.watchclock("pause", "nigthly").stderr


def gated_run(project, name, now):
    """An agent's run that reports no cost, so that its reservation stands."""
    gate = project.watchclock("gate", name, "--ledger", "origin", now=now)
    return project.watchclock("settle", name, now=now) if gate.json["decision"] == "run" else gate


def test_an_unreported_cost_counts_as_its_reservation_until_the_period_ends(project):
    project.job("nightly", job_text('schedule: "7 * * * *"', "limits: {usd_per_run: 2, usd_per_day: 3}"))
    times = (day(1, "01:10"), day(1, "02:10"), day(1, "03:10"), day(2, "00:10"))
    assert [said(gated_run(project, "nightly", now)) for now in times] == ["unverified"] * 2 + [
        "skip paused",
        "unverified",
    ]
    settle = project.ledger("nightly")[1]
    assert (settle["cost_usd"], settle["cost_source"]) == (2, "reserved")


def test_the_repositorys_budget_covers_all_jobs_but_stops_no_command(project):
    project.config("limits: {usd_per_month: 5}")
    for name, keys in {"a": "", "b": "", "free": COUNT}.items():
        project.job(name, job_text(DAILY, keys))
    assert said(gated_run(project, "a", day(1))) == "unverified"
    assert said(gated_run(project, "b", day(1))) == "skip paused"
    assert said(tick(project, day(1), "--ledger", "origin", job="free")) == "delivered"


def test_a_timeout_ends_the_whole_process_group(project):
    project.job("nightly", job_text(command('sleep 600 & echo $! > "$HOME/pid"; wait'), "limits: {timeout: 1s}"))
    assert said(tick(project)) == "failed interrupted"
    assert not is_running(int((project.home / "pid").read_text()))


def test_a_run_that_is_told_to_stop_still_settles(project):
    project.job("nightly", job_text(command("kill -TERM $PPID; sleep 600")))
    assert said(tick(project)) == "failed interrupted"
    assert kinds(project.ledger("nightly", local=True)) == ["claim", "settle"]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.startswith("Z")


def test_a_pause_holds_on_actions_and_here_even_before_the_first_run(hosted):
    hosted.job("nightly", job_text(DAILY, COUNT))
    workflow(hosted)
    hosted.watchclock("pause", "nightly", now=day(1))
    assert [said(tick(clone, day(1))) for clone in (hosted, hosted.clone().on_actions())] == ["skip paused"] * 2


def test_a_second_pause_is_announced_after_the_first_was_closed(hosted, github):
    hosted.job("nightly", job_text(DAILY, "expect: [{file: never.md}]", "limits: {attempts: 1, failures: 1}"))
    for number in (1, 2):
        github.set_time(day(number))
        hosted.watchclock("gate", "nightly", "--alert", now=day(number))
        assert said(hosted.watchclock("settle", "nightly", now=day(number, "03:20"))) == "failed missing-artifact"
        (issue,) = github.issues("open")
        github.close_issue(issue.number, at=day(number, "12:00"))
