"""`pause --until` and `pause --all`."""

from support.ticking import DAILY, command, day, job_text, kinds, said, tick

WORK = command("date +%N >>log.md")


def outcomes(project, now):
    (job,) = project.watchclock("status", "nightly", now=now).json["jobs"]
    return {slot["slot"][8:10]: slot["outcome"] for slot in job["slots"]}


def test_a_holiday_ends_by_itself_and_misses_no_slot(project):
    project.job("nightly", job_text(DAILY, WORK, "limits: {start_within: 2h}"), date=day(1))
    tick(project, day(2))
    paused = project.watchclock("pause", "nightly", "--until", "2026-10-05", now=day(2, "12:00"))
    assert paused.json == {"job": "nightly", "paused": True, "until": "2026-10-05T23:59:59Z"}
    assert said(tick(project, day(5))) == "skip paused"
    assert outcomes(project, day(5)) == {"02": "delivered", "03": "paused", "04": "paused", "05": "paused"}
    assert not project.watchclock("status", now=day(6, "00:01")).json["jobs"][0]["paused"]
    assert [said(tick(project, now)) for now in (day(6, "00:05"), day(6))] == ["skip paused", "delivered"]
    assert "missed" not in kinds(project.ledger("nightly", local=True))
    tick(project, day(8))
    assert [outcomes(project, day(8))[f"0{number}"] for number in (5, 6, 7, 8)] == [
        "paused",
        "delivered",
        "missed",
        "delivered",
    ]


def test_a_holidays_last_slot_runs_only_if_a_person_asks(project):
    project.job("nightly", job_text(DAILY, WORK), date=day(1))
    project.watchclock("pause", "nightly", "--until", "2026-10-05", now=day(2, "12:00"))
    assert [said(tick(project, day(6, clock))) for clock in ("00:05", "01:00")] == ["skip paused"] * 2
    assert kinds(project.ledger("nightly", local=True)) == ["pause", "resume", "idle"]
    assert outcomes(project, day(6, "01:00"))["05"] == "paused"
    project.watchclock("retry", "nightly", now=day(6, "01:00"))
    assert said(tick(project, day(6, "01:00"))) == "delivered"
    project.watchclock("pause", "nightly", "--until", "2026-10-20", now=day(6, "02:00"))
    project.watchclock("resume", "nightly", now=day(7, "12:00"))
    assert said(tick(project, day(7, "12:00"))) == "delivered"


def test_no_tick_is_expected_for_a_holidays_slots(project):
    project.job("nightly", job_text("schedule: '7 3 * * fri'", WORK), date=day(1))
    tick(project, day(2))
    project.watchclock("pause", "nightly", "--until", "2026-10-17", now=day(2, "12:00"))
    assert project.watchclock("heartbeat", now=day(16)).json["status"] == "waiting"
    assert project.watchclock("watch", now=day(22)).json["status"] == "ok"
    assert outcomes(project, day(22)) == {"02": "delivered", "09": "paused", "16": "paused"}
    (late,) = project.watchclock("watch", now=day(25)).json["findings"]
    assert (late["check"], late["evidence"]["slot"]) == ("overdue", day(23, "03:07"))
    project.job("new", job_text("schedule: '7 3 * * fri'", WORK), date=day(2))
    project.watchclock("pause", "new", "--until", "2026-10-30", now=day(2, "12:00"))
    assert "‖ paused" in project.watchclock("status", "new", now=day(22), json=False).stdout


def test_all_jobs_are_paused_each_in_its_zone_and_resumed(project):
    project.job("nightly", job_text(DAILY, WORK))
    project.job("tokyo", job_text(DAILY, "timezone: Asia/Tokyo", WORK))
    paused = project.watchclock("pause", "--all", "--until", "2026-10-05 09:00", now=day(2))
    assert [job["until"] for job in paused.json["jobs"]] == [day(5, "09:00"), day(5, "00:00")]
    project.watchclock("pause", "tokyo", "--until", "2026-10-09", now=day(3))
    assert [said(tick(project, day(6), job=name)) for name in ("nightly", "tokyo")] == ["delivered", "skip paused"]
    assert not project.watchclock("resume", "--all", now=day(6)).json["paused"]
    for flags in [(), ("tokyo", "--all"), ("tokyo", "--until", "2026-10-01"), ("tokyo", "--until", "later")]:
        assert project.watchclock("pause", *flags, now=day(6)).code == 2
    assert said(tick(project, day(6), job="tokyo")) == "delivered"


def test_a_heartbeat_does_not_count_the_holiday(project):
    project.job("nightly", job_text(DAILY, WORK, "publish: {as: push}"), date=day(1))
    project.commit("Work\n\nWatchclock-Work: nightly/1", files={"log.md": "1"}, date=day(2))
    project.push()
    project.watchclock("pause", "nightly", "--until", "2026-10-10", now=day(2, "12:00"))

    def heartbeat(now, job="nightly"):
        return project.watchclock("heartbeat", "--job", job, "--max-age", "2d", now=now).json["status"]

    assert [heartbeat(day(number)) for number in (9, 12, 13)] == ["waiting", "waiting", "failed"]
