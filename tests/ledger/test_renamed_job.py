"""A ledger belongs to a name. The gate and `lint` notice when a job leaves its own behind."""

import pytest

from support.ticking import DAILY, command, day, job_text, said, tick

KEYS = (DAILY, "when: {command: \"printf 'a\\\\nb\\\\n'\"}", command("true"))
OLD, NEW = ".github/watchclock/nightly.md", ".github/watchclock/digest.md"


def rules(project):
    return [each["check"] for each in project.watchclock("lint", now=day(2)).json["findings"]]


def rename(project, text):
    project.commit("Rename the job", files={OLD: None, NEW: text})
    project.push()


@pytest.mark.parametrize(
    ("on_actions", "name", "item"), [(True, "nightly", "b"), (False, "digest", "a")], ids=["keep", "start again"]
)
def test_a_renamed_file_repeats_nothing_and_each_remedy_works(project, on_actions, name, item):
    def machine():
        return project.clone(depth=1).on_actions() if on_actions else project

    project.job("nightly", job_text(*KEYS))
    tick(machine(), day(1))
    rename(project, job_text(*KEYS))
    assert rules(machine()) == ["renamed-job"]
    refused = tick(machine(), day(2), job="digest")
    assert (refused.code, f"`name: {name}`" in refused.stderr) == (2, True)
    project.job("digest", job_text(f"name: {name}", *KEYS))
    assert rules(machine()) == []
    assert tick(machine(), day(2), job="digest").json["items"] == [item]


def test_where_nothing_would_repeat_the_gate_warns_and_goes_on(project):
    project.job("nightly", job_text(DAILY, command("true")))
    tick(project, day(1), "--ledger", "origin")
    rename(project, job_text(DAILY, command("true")))
    assert tick(project, day(1, "09:00"), "--ledger", "origin", job="digest").code == 2
    result = tick(project, day(2), "--ledger", "origin", job="digest")
    assert (said(result), "`name: nightly`" in result.stderr) == ("delivered", True)
    assert rules(project) == ["renamed-job"]


def test_an_edited_name_is_noticed_too(project):
    project.job("nightly", job_text("name: first", *KEYS))
    tick(project, day(1))
    project.job("nightly", job_text("name: second", *KEYS))
    assert rules(project) == ["renamed-job"]
    assert "`name: first`" in tick(project, day(2)).stderr
    assert said(tick(project, day(2), "--force")) == "delivered"
    assert rules(project) == []


@pytest.mark.parametrize("change", ["a copy", "another job in its place"])
def test_a_new_job_is_not_taken_for_an_old_one(project, change):
    project.job("nightly", job_text(*KEYS))
    tick(project, day(1))
    if change == "a copy":
        project.job("digest", job_text(*KEYS))
    else:
        rename(project, job_text(DAILY, command("echo digest"), prompt=""))
    result = tick(project, day(1), job="digest")
    assert (said(result), "was named" in result.stderr, rules(project)) == ("delivered", False, [])


@pytest.mark.parametrize(("now", "warns"), [(day(1, "18:05"), True), (day(2, "18:05"), False)])
def test_a_slot_that_moves_on_a_delivered_day_is_named(project, now, warns):
    project.job("nightly", job_text(DAILY, command("true")))
    tick(project, day(1))
    project.job("nightly", job_text('schedule: "0 18 * * *"', command("true")))
    result = tick(project, now)
    assert (said(result), "The schedule has changed" in result.stderr) == ("delivered", warns)
