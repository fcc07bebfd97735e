from support.model import write
from support.outbox import file_text, outbox_job, will_write
from support.ticking import DAILY, DONE, ROOT_STEP, day, job_text, said, tick, workflow
from watchclock.ledger.history import History


def test_a_preview_shows_everything_and_leaves_the_slot_and_its_item_open(hosted, github):
    keys = ("when: {issues: {label: go}}", "publish: {as: pr}", "outbox: {comment: }", "state: S.md", "expect: [pr]")
    outbox_job(hosted, DAILY, *keys, also="echo 新 > a.md; echo s >> S.md")
    github.add_issue(labels=["go"])
    will_write(hosted, file_text("comment", "Done."))
    shown = tick(hosted, day(1), "--preview", "--alert")
    assert (shown.code, said(shown), shown.json["slot"]) == (0, "unverified", day(1, "03:07"))
    assert "+新" in shown.json["patch"]
    assert shown.json["outbox"] == [{"file": "1.md", "kind": "comment", "number": 1, "body": "Done."}]
    assert (github.writes(), list(github.git.branches())) == ([], ["main"])
    assert said(tick(hosted, day(1))) == "delivered"
    assert hosted.remote_git("show", "refs/watchclock/jobs/nightly:S.md") == "s"


def test_a_preview_that_fails_uses_no_attempt_and_raises_no_alert(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {issue: }", "limits: {attempts: 1}")
    will_write(hosted, file_text("issue"))
    failed = tick(hosted, day(1), "--preview", "--alert")
    assert (failed.code, said(failed), github.issues()) == (1, "failed missing-artifact", [])
    will_write(hosted, file_text("issue", title="A title"))
    assert said(tick(hosted, day(1))) == "delivered"
    assert "title: A title" in tick(hosted, day(1), "--preview", json=False).stdout


def test_a_preview_refuses_a_number_that_a_run_would_refuse(hosted):
    outbox_job(hosted, "outbox: {comment: {on: any}}")
    will_write(hosted, file_text("comment", number=99))
    assert said(tick(hosted, None, "--preview")) == "failed publish-failed"


def test_a_preview_is_paid_for_and_obeys_the_budget(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text(DAILY, "outbox: {issue: }", "limits: {usd_per_day: 0.000001}"))
    model.script(write(str(project.path / ".watchclock/outbox/a.md"), file_text("issue", title="A")), DONE)
    cost = tick(project, day(1), "--preview").json["cost_usd"]
    assert [paid for _, paid in History(project.ledger("nightly", local=True)).costs()] == [cost]
    assert said(tick(project, day(1), "--preview")) == "skip paused"


def test_the_input(hosted, github, act):
    work = """run: printf -- '---\\nkind':' issue\\ntitle':' Not sent\\n---' > "$WATCHCLOCK_OUTBOX/a.md\""""
    hosted.job("nightly", job_text("outbox: {issue: }", work))
    run = act.run(workflow(hosted, f"{ROOT_STEP}          preview: true\n"))
    assert (run.code, run.outputs["clock"]["outcome"], github.writes()) == (0, "unverified", []), run.log
    assert "Not sent" in run.summary
