"""The page with a finger and with a keyboard, on a ledger that real runs wrote."""

import pytest

from support.github import BareRepository, FakeGitHub, serve
from support.project import Project
from support.tab import phone
from support.watching import cli

JOB = """\
---
schedule: "7 3 * * *"
run: test -z "$BROKEN" && echo "$WATCHCLOCK_DATE" > notes.md
publish: {as: pr, paths: [notes.md]}
limits: {attempts: 1}
---
"""
SHEET = """[...document.querySelectorAll(".sheet")].filter(sheet => sheet.checkVisibility()).map(sheet => ({
    text: sheet.innerText,
    links: [...sheet.querySelectorAll("a:not([href^='#'])")].map(link => link.pathname),
    inSight: sheet.getBoundingClientRect().top >= 0 && sheet.getBoundingClientRect().bottom <= innerHeight + 1,
}))"""


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """A pull request on the 1st and a failure on the 2nd. No tick came again until the 12th, which failed too."""
    folder = tmp_path_factory.mktemp("by-hand")
    github = FakeGitHub(BareRepository(folder / "demo.git"))
    with serve(github):
        project = Project(folder / "clone", github.git.path, github.clone_url)
        project.env |= github.env
        project.job("notes", JOB, date="2026-10-01T00:00:00Z")
        for day, broken in {1: "", 2: "yes", 12: "yes"}.items():
            runner = project.clone().on_actions(run_id=day)
            cli(runner, "run", "notes", now=f"2026-10-{day:02}T06:06:00Z", env={"BROKEN": broken})
        page = cli(project, "report", now="2026-10-12T09:00:00Z").json["output"]
    with phone(page) as opened:
        yield opened


def day(number):
    return f"a.day[href$='10-{number:02}']"


def test_a_tap_on_a_day_gives_its_pull_request_and_its_run(tab):
    tab.tap(day(1))
    [sheet] = tab.value(SHEET)
    assert (sheet["links"], sheet["inSight"]) == (["/acme/demo/pull/1", "/acme/demo/actions/runs/1"], True)
    assert "Thu 1 Oct" in sheet["text"] and "2 hours 59 minutes late" in sheet["text"]
    tab.tap(".sheet:target nav a:last-child")
    assert tab.value(SHEET) == []


def test_a_tap_on_a_bar_gives_the_cause_of_a_failure_past_the_last_seven_slots(tab):
    tab.tap("svg a[href$='10-02']")
    [sheet] = tab.value(SHEET)
    assert "command-failed" in sheet["text"] and sheet["links"] == ["/acme/demo/actions/runs/2"]
    tab.tap(".sheet:target nav a[href$='10-03']")
    assert "No tick came in time." in tab.value(SHEET)[0]["text"]


def test_the_keyboard_goes_from_a_problem_to_its_job_to_a_day_to_its_run_and_back(tab):
    def press(*keys):
        for key in keys:
            tab.press(key)
        return tab.value("document.activeElement.ariaLabel ?? document.activeElement.innerText")

    tab.value("document.querySelector('.problems a').focus()")
    assert press("Enter", "Tab") == "Skip the calendar"
    assert press("Tab", "Tab") == "2 Oct: 1 failed"
    assert press("Enter", "Tab") == "the run"
    assert press("Tab", "Tab", "Tab") == "Close"
    assert press("Enter", "Tab") == "3 Oct: 1 missed"
