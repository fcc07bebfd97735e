"""A row that cannot be judged stops no other, and a person hears of it."""

from support.ticking import DAILY, command, day, job_text, kinds, said, tick

TABLE = "| Name | Due | Sent |\n|-|-|-|\n| a | TBD | |\n| b | 2026-10-01 | Not started |\n| c | 2026-10-01 | 保留 |\n"
JOB = job_text(DAILY, "when: {table: {path: t.md, due: Due, done: Sent}}", command("true"))


def test_it_is_named_by_every_tick_and_by_one_alert_until_it_is_corrected(hosted, github):
    hosted.commit(files={"t.md": TABLE})
    hosted.job("nightly", JOB)
    for number, verdict in ((1, "delivered"), (2, "skip idle")):
        result = tick(hosted, day(number), "--alert")
        assert (said(result), result.code) == (verdict, 0)
        [finding] = result.json["findings"]
        assert "'a' at t.md:3: Due: 'TBD'" in finding["summary"] and "'c' at t.md:5" in finding["summary"]
    assert hosted.read("t.md") == TABLE.replace("Not started", "2026-10-01")
    [alert] = github.issues()
    assert alert.state == "open" and "保留" in alert.body
    assert kinds(hosted.ledger("nightly", local=True)).count("warning") == 1

    hosted.write("t.md", hosted.read("t.md").replace("TBD", "-").replace("保留", "済"))
    assert tick(hosted, day(3), "--alert").json["findings"] == []
    assert alert.state == "closed"
