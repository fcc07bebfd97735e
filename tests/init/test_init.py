"""`init`: what it writes, what it says, and what it leaves alone."""

import json
import plistlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from support.linting import found
from support.project import ROOT
from watchclock.cli.init import command
from watchclock.init.customise import PLACEHOLDER
from watchclock.init.templates import load_template, template_names
from watchclock.job.crons import crons_for

TOKYO = ("--schedule", "47 8 * * mon,thu", "--timezone", "asia/tokyo")
LOCAL = ".github/watchclock/local"


def init(folder, *args):
    return CliRunner().invoke(command, ["-C", str(folder), "--now", "2026-10-01", *args], catch_exceptions=False)


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_the_commands_that_it_suggests_have_a_token_where_they_need_one(tmp_path):
    said = init(tmp_path, "triage").output
    assert re.findall(r"\(gh auth token\) watchclock (\w+)", said) == ["run", "doctor"]


def test_with_no_template_it_writes_a_scheduled_job_and_says_what_is_left(tmp_path):
    result = init(tmp_path)
    assert (result.exit_code, sorted(tree(tmp_path))) == (
        0,
        [".github/watchclock/agent.md", ".github/workflows/agent.yml"],
    )
    for words in (
        "182 runner minutes a month",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "create and approve pull requests",
        PLACEHOLDER,
    ):
        assert words in result.output


def test_the_schedule_goes_in_the_job_and_its_ticks_in_the_workflow(tmp_path):
    said = json.loads(init(tmp_path, "--name", "Nightly Docs", "--uses", "acme/clock@v2", *TOKYO, "--json").stdout)
    files = tree(tmp_path)
    workflow = yaml.load(files[".github/workflows/nightly-docs.yml"], yaml.BaseLoader)
    assert 'schedule: "47 8 * * mon,thu"\ntimezone: Asia/Tokyo\n' in files[".github/watchclock/nightly-docs.md"]
    assert [entry["cron"] for entry in workflow["on"]["schedule"]] == said["crons"]
    assert said["crons"][0] == "47 23 * * 0,3"
    step = workflow["jobs"]["work"]["steps"][1]
    assert (step["uses"], step["with"]["job"]) == ("acme/clock@v2", ".github/watchclock/nightly-docs.md")
    assert not any("OWNER" in need for need in said["needs"])


@pytest.mark.parametrize("name", template_names())
def test_a_template_is_short_and_its_crons_are_those_for_its_job(name):
    template = load_template(name)
    workflow = template.files[template.workflow_path]
    assert len(workflow.splitlines()) <= 50
    assert all(line in workflow for line in ("\npermissions: {}\n", "workflow_dispatch:", "persist-credentials: false"))
    assert f"| `{name}` |" in (ROOT / "docs/templates.md").read_text()
    if template.job and template.job.schedule:
        assert template.crons == crons_for(template.job.schedule)


def test_every_template_under_another_name_and_schedule_passes_the_linters(tmp_path):
    for number, name in enumerate(template_names()):
        schedule = ("--schedule", "0 9 1,15 * *", "--timezone", "America/New_York") if name != "push-checks" else ()
        assert init(tmp_path, name, "--name", f"00{number}", "--uses", "acme/watchclock@main", *schedule).exit_code == 0
    files = tree(tmp_path)
    named = {path for text in files.values() for path in re.findall(r"\.github/watchclock/[\w-]+\.\w+", text)}
    assert named <= set(files)
    assert not any("OWNER/" in text for text in files.values())
    assert found(tmp_path, {}) == []
    workflows = [path for path in files if "/workflows/" in path]
    assert all(yaml.safe_load(files[path])["name"] == Path(path).stem for path in workflows)
    checked = subprocess.run(["actionlint", *workflows], cwd=tmp_path, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


def test_the_list_describes_each_template_and_writes_nothing(tmp_path):
    listed = json.loads(init(tmp_path, "--list", "--json").stdout)["templates"]
    assert len(listed) == 13 and all(entry["description"] for entry in listed)
    assert tree(tmp_path) == {}


def test_a_seed_that_the_repository_has_is_kept(tmp_path):
    (tmp_path / "STATE.md").write_text("Mine")
    assert "Kept your STATE.md" in init(tmp_path, "handover").output
    assert tree(tmp_path)["STATE.md"] == "Mine" and "LOG.md" in tree(tmp_path)


REFUSED = {
    "the workflow exists": ({".github/workflows/handover.yml": "Mine"}, ["handover"], "handover.yml already exists"),
    "the job exists": ({".github/watchclock/agent.md": "Mine"}, [], "agent.md already exists"),
    "the name is taken": ({".github/watchclock/a.md": "---\nname: agent\n---\nGo"}, [], "a.md is already named"),
    "a file is in a folder's place": ({".claude": "Mine"}, ["issue-to-pr"], "reviewer.md cannot be written"),
    "a misspelt template": ({}, ["hartbeat"], "Did you mean 'heartbeat'"),
    "a wrong cron": ({}, ["--schedule", "daily"], "'daily' is not a cron"),
    "a wrong zone": ({}, ["--timezone", "Tokio"], "'Tokio' is not a time zone"),
    "no ref": ({}, ["--uses", "acme/watchclock"], "does not name an action"),
    "a name that is no job's": ({}, ["--name", "README"], "cannot name a job"),
    "a schedule for a push": ({}, ["push-checks", *TOKYO], "has no schedule"),
    "a zone with nothing to move": ({}, ["watch", "--timezone", "Asia/Tokyo"], "Give --schedule too"),
    "no job to run locally": ({}, ["heartbeat", "--local", "cron"], "no job to run locally"),
}


@pytest.mark.parametrize(("before", "args", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, before, args, message):
    for path, text in before.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    result = init(tmp_path, *args)
    assert (result.exit_code, tree(tmp_path)) == (2, before)
    assert message in result.output


@pytest.fixture
def awkward(project):
    """A repository whose path a shell, cron and systemd would each misread, with a job due at 08:47 in Tokyo."""
    project.job("mark", '---\nschedule: "47 8 * * mon"\ntimezone: Asia/Tokyo\nrun: touch ran\n---\n', date="2020-01-01")
    project.path = project.path.rename(project.directory / "it's 100% $HOME")
    return project


def test_a_crontab_line_runs_the_job_as_cron_would(awkward):
    said = awkward.watchclock("init", "--name", "mark", "--local", "cron", env={"TZ": "Asia/Kolkata"}).json
    assert said["files"] == [f"{LOCAL}/mark.crontab"]
    *when, typed = awkward.read(said["files"][0]).split("\n")[1].split(" ", 5)
    assert when == ["17", "5", "*", "*", "1"]
    as_cron_reads_it = re.split(r"(?<!\\)%", typed)[0].replace(r"\%", "%")
    subprocess.run(["/bin/sh", "-c", as_cron_reads_it], env={"HOME": str(awkward.home)}, cwd=awkward.home, check=True)
    assert (awkward.path / "ran").exists()
    assert "delivered" in (awkward.home / "watchclock-mark.log").read_text()


def test_a_launchd_file_is_in_the_machines_zone(awkward):
    said = awkward.watchclock("init", "--name", "mark", "--local", "launchd", env={"TZ": "Asia/Tokyo"}).json
    agent = plistlib.loads(awkward.read(said["files"][0]).encode())
    assert agent["ProgramArguments"] == [sys.executable, "-m", "watchclock", "run", "mark", "-C", str(awkward.path)]
    assert agent["StartCalendarInterval"][0] == {"Minute": 47, "Hour": 8, "Weekday": 1}
    assert "/usr/bin" in agent["EnvironmentVariables"]["PATH"].split(":")


def test_a_systemd_timer_is_in_utc_and_its_service_is_quoted(awkward):
    service, timer = map(awkward.read, awkward.watchclock("init", "--name", "mark", "--local", "systemd").json["files"])
    assert "\nOnCalendar=Sun *-*-* 23:47:00 UTC\n" in timer
    assert service.endswith(f'"-C" "{awkward.directory}/it\'s 100%% $$HOME"\n')


@pytest.mark.parametrize("scheduler", ["cron", "launchd", "systemd"])
@pytest.mark.parametrize("job", [["--name", "mark"], ["chores"]], ids=["an existing job", "a template"])
def test_the_first_thing_to_do_locally_is_to_choose_how_one_is_told(awkward, job, scheduler):
    assert "WATCHCLOCK_NOTIFY" in awkward.watchclock("init", *job, "--local", scheduler).json["needs"][0]


def test_a_local_template_has_no_workflow(tmp_path):
    init(tmp_path, "chores", "--local", "cron")
    assert sorted(tree(tmp_path)) == [".github/watchclock/chores.md", f"{LOCAL}/chores.crontab", "CHORES.md"]


@pytest.mark.parametrize("cron", ["57 9-17 * * sun", "*/45 9 * * *", "3 * * * sun"])
def test_close_slots_have_a_spare_tick_in_both_seasons(tmp_path, cron):
    init(tmp_path, "--schedule", cron, "--timezone", "America/New_York")
    assert found(tmp_path, {}) == []


def test_slots_that_come_faster_than_ticks_are_named(tmp_path):
    assert "five minutes apart" in init(tmp_path, "--schedule", "*/2 * * * *").output


def test_a_list_of_checks_cannot_take_the_place_of_the_config(tmp_path):
    assert (init(tmp_path, "published", "--name", "config").exit_code, tree(tmp_path)) == (2, {})
