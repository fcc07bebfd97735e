"""Empty runs paid for a full prompt, eight times a day. `when` decides with no AI."""

from support.ticking import DONE, day, job_text, kinds, said, tick


def test_the_model_hears_nothing_until_there_is_work(hosted, github, claude, model):
    hosted.env |= claude.env
    hosted.job("nightly", job_text('schedule: "7 */3 * * *"', "when: {issues: {label: research}}"))
    model.script(DONE)
    assert [said(tick(hosted, day(1, clock))) for clock in ("00:10", "03:10", "03:40")] == ["skip idle"] * 3
    assert (model.requests, kinds(hosted.ledger("nightly", local=True))) == ([], ["idle", "idle"])

    github.add_issue(labels=["research"])
    worked = tick(hosted, day(1, "04:00"))
    assert (worked.json["slot"], worked.json["decision"], len(model.requests)) == (day(1, "03:07"), "run", 1)
