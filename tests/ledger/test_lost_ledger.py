"""`git push --mirror` deletes the ledger. What was delivered is not delivered again, and people are told once."""

from dataclasses import replace

import pytest

from support.ticking import DAILY, command, day, job_text, kinds, said, tick
from watchclock.base.markers import work_marker
from watchclock.run.bundle_file import read_bundle, write_bundle

WRITE = command('echo "$WATCHCLOCK_ITEM $WATCHCLOCK_SLOT" >> log.txt')
ITEMS = "when: {command: \"printf 'a\\\\nthe second\\\\nc\\\\n'\"}"
# It posts by other means, as an agent with a token does.
POSTS = (command("true"), "expect: [{file: README.md}]")


def mirror(project):
    other = project.clone()
    other.git("push", "--quiet", "--mirror", "origin")
    assert project.ledger("nightly") == []


def alerts(github, state="all"):
    return [issue.title for issue in github.issues(state) if "watchclock:alert" in issue.body]


@pytest.mark.parametrize(("how", "depth"), [("push", 1), ("pr", None)])
def test_delivered_items_stay_delivered_and_the_loss_is_told_once(hosted, github, how, depth):
    hosted.job("nightly", job_text(DAILY, ITEMS, WRITE, f"publish: {{as: {how}}}"))

    def items_on(number):
        return tick(hosted.clone(depth).on_actions(), day(number), "--alert").json["items"]

    assert [items_on(1), items_on(2)] == [["a"], ["the second"]]
    assert alerts(github) == []
    mirror(hosted)
    assert items_on(3) == ["c"]
    assert alerts(github, "open") == ["watchclock: nightly has lost its ledger"]
    assert items_on(4) == []
    assert len(alerts(github)) == 1


def test_a_delivered_slot_stays_done_with_no_github(project):
    project.job("nightly", job_text(DAILY, WRITE, "publish: {as: push}"))
    tick(project, day(1))
    mirror(project)
    again = tick(project, day(1, "05:00"))
    assert (said(again), "ledger of nightly is missing" in again.stderr) == ("skip done", True)
    assert said(tick(project, day(2))) == "delivered"
    assert len(project.remote_git("show", "main:log.txt").splitlines()) == 2


@pytest.mark.parametrize("deleted_in", ["a", "the second"])
def test_a_ledger_that_is_deleted_during_the_work_loses_and_repeats_no_work(hosted, github, deleted_in):
    delete = f"git -C {hosted.remote} update-ref -d refs/watchclock/jobs/nightly"
    work = f'echo "$WATCHCLOCK_ITEM" >> log.txt; [ "$WATCHCLOCK_ITEM" != "{deleted_in}" ] || {delete}'
    hosted.job("nightly", job_text(DAILY, ITEMS, command(work), "publish: {as: push}"))
    assert [said(tick(hosted, day(number), "--alert")) for number in (1, 2, 3)] == ["delivered"] * 3
    assert hosted.remote_git("show", "main:log.txt").splitlines() == ["a", "the second", "c"]
    assert alerts(github) == ["watchclock: nightly has lost its ledger"]


def test_a_ledger_that_is_deleted_while_the_outbox_goes_out_sends_each_file_once(project):
    delete = f"git -C {project.remote} update-ref -d refs/watchclock/jobs/nightly"
    send = f"tee -a ~/sent | grep -q 2 || exit 0; [ -e ~/once ] || {{ touch ~/once; {delete}; }}"
    files = 'for n in 1 2 3; do printf -- "---\\nkind: send\\n---\\n$n" > $WATCHCLOCK_OUTBOX/$n.md; done'
    outbox = f"outbox: {{send: {{max: 3, run: '{send}'}}}}"
    project.job("nightly", job_text(DAILY, outbox, "state: S.md", command(f"{files}; echo kept > S.md")))
    ticks = [said(tick(project, day(1, clock), "--ledger", "origin")) for clock in ("03:10", "05:00")]
    assert (ticks, (project.home / "sent").read_text().split()) == (["delivered", "skip done"], ["1", "2", "3"])
    assert "lost" in kinds(project.ledger("nightly"))
    assert project.remote_git("show", "refs/watchclock/jobs/nightly:S.md") == "kept"


def test_finished_work_outlasts_a_ledger_that_is_deleted_as_its_push_is_refused(project):
    project.job("nightly", job_text(DAILY, command("echo ran | tee -a ~/runs > out"), "publish: {as: push}"))
    (hook := project.remote / "hooks" / "update").parent.mkdir(exist_ok=True)
    hook.write_text('#!/bin/sh\n[ "$1" != refs/heads/main ] || { rm -rf refs/watchclock; exit 1; }\n')
    hook.chmod(0o755)
    assert said(tick(project, day(1))) == "failed publish-failed"
    hook.unlink()
    assert said(tick(project.clone(), day(1, "05:00"))) == "skip done delivered"
    assert (project.remote_git("show", "main:out"), (project.home / "runs").read_text()) == ("ran", "ran\n")


def test_settle_takes_the_bundles_copy_of_a_ticket_only_if_it_is_true(project):
    project.job("nightly", job_text(DAILY, WRITE, "publish: {as: push, paths: [log.txt]}"))
    ticket = project.watchclock("gate", "nightly", now=day(1)).json["ticket"]
    path, altered = project.directory / "bundle", project.directory / "altered"
    project.clone().watchclock("work", "nightly", "--ticket", ticket, "--bundle", path, now=day(1))
    mirror(project)
    bundle = read_bundle(path)
    write_bundle(altered, replace(bundle, ticket=bundle.ticket.replace(b"[log.txt]", b"['**']")), ())

    def settle(file):
        return project.clone().watchclock("settle", "nightly", "--ticket", ticket, "--bundle", file, now=day(1))

    assert "has no claim" in settle(altered).json["error"]
    assert (said(settle(path)), said(tick(project, day(1, "05:00")))) == ("delivered", "skip done")
    assert kinds(project.ledger("nightly")) == ["lost", "claim", "prepared", "settle"]


def test_the_watch_tells_the_same_loss_before_any_tick_and_closes_it_later(hosted, github):
    hosted.job("nightly", job_text(DAILY, WRITE, "publish: {as: push}"), date=day(1, "00:00"))
    tick(hosted.clone().on_actions(), day(1))
    mirror(hosted)
    assert "was missing" in hosted.clone().on_actions().watchclock("watch", "--alert", now=day(2, "03:08")).stdout
    assert said(tick(hosted.clone().on_actions(), day(2), "--alert")) == "delivered"
    assert alerts(github) == ["watchclock: nightly has lost its ledger"]
    tick(hosted.clone().on_actions(), day(6), "--alert")
    assert "watchclock: nightly has lost its ledger" not in alerts(github, "open")


@pytest.mark.parametrize("place", ["issue", "comment"])
@pytest.mark.parametrize(("author", "answer"), [("claude[bot]", "skip done"), ("stranger", "delivered")])
def test_a_marker_in_a_post_counts_unless_a_stranger_wrote_it(hosted, github, place, author, answer):
    hosted.job("nightly", job_text(DAILY, *POSTS))
    text = f"The digest.\n\n{work_marker('nightly/2026-10-01T03:07:00Z')}"
    if place == "issue":
        github.add_issue("Digest", text, author=author)
    else:
        github.add_comment(github.add_issue("Digests").number, text, author=author)
    assert said(tick(hosted.on_actions(), day(1))) == answer


def test_a_new_job_looks_once_and_raises_no_alarm(hosted, github):
    hosted.job("nightly", job_text(DAILY, *POSTS))
    github.add_issue("Digest", work_marker("nightly-docs/2026-10-01T03:07:00Z"), author="claude[bot]")
    for number in (1, 2):
        assert said(tick(hosted.on_actions(), day(number))) == "delivered"
    assert "lost" not in kinds(hosted.ledger("nightly"))
    assert len(github.requests) == 2
