"""`--repo`: other repositories, with no checkout."""

import threading

import pytest

from support.example_ledgers import DAILY, NOW, ran, store
from support.github import BareRepository
from support.project import Project
from support.watching import cli, starting, workflow
from watchclock.report import repositories


def other(tmp_path, name, records):
    project = Project(tmp_path / name, BareRepository(tmp_path / f"{name}.git").path)
    project.job("docs", DAILY, date="2026-09-01T00:00:00Z")
    if records:
        store(project, "docs", records)
    return project


def status(project, *args, **options):
    return cli(project, "status", *args, now=NOW.isoformat(), **options)


def test_problems_come_first_and_one_out_of_reach_hides_no_other(project, tmp_path):
    good, silent, broken = other(tmp_path, "good", ran(0)), other(tmp_path, "silent", []), other(tmp_path, "broken", [])
    broken.config("limits: [")
    silent.commit("Later work", {"a.txt": "a"}, date=NOW)
    silent.push()
    project.path = tmp_path / "no-repository"
    project.path.mkdir()

    result = status(project, "--repo", good.url, "/no/such.git", silent.url, "--repo", broken.url, good.url)

    jobs = [(job["repository"], [each["cause"] for each in job["problems"]]) for job in result.json["jobs"]]
    assert (result.code, jobs) == (3, [(silent.url, ["never-started"]), (good.url, [])])
    assert [each["repository"] for each in result.json["repositories"] if each["error"]] == [broken.url, "/no/such.git"]
    assert "[4/4]" in result.stderr
    assert (list(project.path.iterdir()), list((project.directory / "tmp").iterdir())) == ([], [])


@pytest.mark.parametrize("config", ["", "ledger: {branch_prefix: claude/clock}"])
def test_a_private_repository_costs_two_fetches_wherever_its_jobs_and_ledgers_are(hosted, github, project, config):
    github.private = True
    files = {
        "ops/send.md": '---\nschedule: "0 5 * * *"\nrun: "true"\n---\n',
        ".github/workflows/send.yml": workflow(starting("ops/send.md")),
        ".github/watchclock/config.yml": config,
        ".github/watchclock/new.md": DAILY,
        "large.bin": b"\0" * 2_000_000,
    }
    hosted.commit("Add the jobs", files=files, date="2026-10-01T00:00:00Z")
    hosted.push()
    cli(hosted, "run", "ops/send.md", "--ledger", "origin", now=NOW.isoformat())
    here = status(hosted, env={"GITHUB_TOKEN": github.token}).json["jobs"]
    del github.git_requests[:], github.requests[:]

    there = status(project, "--repo", "acme/demo", env=github.env | {"GITHUB_REPOSITORY": "acme/other"}).json["jobs"]

    assert [job | {"repository": "acme/demo"} for job in here] == there
    assert there[1]["slots"][0]["outcome"] == "delivered"
    assert (sum("service" in each.query for each in github.git_requests), github.requests) == (2, [])


@pytest.mark.parametrize(("private", "code"), [(True, 0), (False, 3)])
def test_a_public_repositorys_workflow_cannot_show_a_private_one(hosted, github, private, code):
    github.private = True
    hosted.job("secret-plan", DAILY)
    result = cli(hosted.on_actions(payload={"repository": {"private": private}}), "report", "--repo", "acme/demo")
    said = result.stdout + hosted.summary() + hosted.read("watchclock-report.html")
    assert (result.code, "secret-plan" in said, "public repositories only" in said) == (code, private, not private)


def test_repositories_are_read_side_by_side(project, tmp_path, monkeypatch):
    meeting, fetch = threading.Barrier(2, timeout=60), repositories.fetch_job_files
    monkeypatch.setattr(repositories, "fetch_job_files", lambda *args: (meeting.wait(), fetch(*args)))
    urls = [other(tmp_path, name, ran(0)).url for name in "ab"]
    assert len(status(project, "docs", "--repo", "\r\n".join(urls)).json["jobs"]) == 2


@pytest.mark.parametrize(
    ("args", "said"),
    [(["demo"], "'demo' is not a repository"), (["a/b", "--ledger", "local"], "no meaning"), (["-u/x:y"], "is not a")],
)
def test_misuse(project, args, said):
    result = status(project, f"--repo={args[0]}", *args[1:])
    assert (result.code, said in result.json["error"]) == (2, True)


def test_a_password_in_a_url_is_not_shown(project, github):
    result = status(project, "--repo", github.url.replace("://", "://me:hunter2hunter2@") + "/acme/none.git")
    assert (result.code, "hunter2" in result.stdout + result.stderr) == (3, False)
