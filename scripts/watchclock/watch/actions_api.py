"""Workflows, their runs and open pull requests, in lists that cover the whole repository."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath
from urllib.parse import quote

from watchclock.base.errors import GitHubError
from watchclock.base.markers import work_in
from watchclock.base.times import iso
from watchclock.system.github.accounts import is_app
from watchclock.system.github.client import GitHub, Json
from watchclock.watch.facts import ActionsFacts, ListedWorkflow, OpenPull, WorkflowRun

RECENT_RUNS = 700
_ACTIVE_RUNS = 100
_OPEN_PULLS = 300


def read_actions(github: GitHub, since: datetime) -> tuple[ActionsFacts, GitHubError | None]:
    """The workflows with their runs, or without them and the reason: the list of runs is the first to time out."""
    repository = github.get("")
    workflows = list(github.pages("actions/workflows", key="workflows"))
    files = {workflow["id"]: _file_name(workflow) for workflow in workflows}
    actions = ActionsFacts(
        default_branch=repository["default_branch"],
        is_public=not repository.get("private"),
        listed={
            files[workflow["id"]]: ListedWorkflow(workflow.get("state", ""), _time(workflow.get("updated_at")) or since)
            for workflow in workflows
        },
    )
    try:
        return replace(actions, runs=_runs(github, files, since)), None
    except GitHubError as error:
        return replace(actions, runs_known=False), error


def _runs(github: GitHub, files: Mapping[object, str], since: datetime) -> list[WorkflowRun]:
    """The newest runs since then, and older ones that are still active."""

    def runs(most: int, **query: str) -> list[Json]:
        return list(itertools.islice(github.pages("actions/runs", key="workflow_runs", **query), most))

    found = runs(RECENT_RUNS, created=f">={iso(since)}")
    found += runs(_ACTIVE_RUNS, status="in_progress") + runs(_ACTIVE_RUNS, status="queued")
    # Whether a later run has gone past one that has been queued since before then.
    for workflow in {run["workflow_id"] for run in found if run.get("status") == "queued" and _start(run) < since}:
        found += github.get(f"actions/workflows/{workflow}/runs", status="completed", per_page=10)["workflow_runs"]
    by_id = {run["id"]: _run(run, files.get(run.get("workflow_id")) or _file_name(run)) for run in found}
    return sorted(by_id.values(), key=lambda run: run.started, reverse=True)


def last_commit(github: GitHub) -> datetime | None:
    """When the default branch last moved."""
    commits = github.get("commits", per_page=1)
    return _time((commits[0]["commit"].get("committer") or {}).get("date")) if commits else None


def open_pulls(github: GitHub) -> list[OpenPull]:
    """The oldest open pull requests. Anybody can type a marker, so those from forks are left out."""
    listed = itertools.islice(github.pages("pulls", state="open", sort="created", direction="asc"), _OPEN_PULLS)
    return [
        OpenPull(
            pull["number"],
            datetime.fromisoformat(pull["created_at"]),
            pull.get("html_url", ""),
            frozenset(work.partition("/")[0] for work in work_in(pull.get("body") or "")),
        )
        for pull in listed
        if _repository_of(pull, "head") in {None, _repository_of(pull, "base")}
    ]


def dispatch(github: GitHub, file_name: str, branch: str) -> None:
    """Sending it twice is harmless: the second tick finds its slot taken."""
    github.write("POST", f"actions/workflows/{quote(file_name)}/dispatches", {"ref": branch})


def cancel(github: GitHub, run_id: str) -> str | None:
    """None if GitHub agreed, else the run's status. It refuses for a run that has ended, and for some queued ones."""
    try:
        github.write("POST", f"actions/runs/{run_id}/cancel")
    except GitHubError as error:
        if error.status != 409:
            raise
        return str(github.get(f"actions/runs/{run_id}")["status"])
    return None


def _run(run: Json, file_name: str) -> WorkflowRun:
    actor = run.get("triggering_actor") or run.get("actor") or {}
    return WorkflowRun(
        id=str(run["id"]),
        workflow=file_name,
        event=run.get("event", ""),
        status=run.get("status") or "",
        conclusion=run.get("conclusion"),
        started=_start(run),
        url=run.get("html_url", ""),
        by_bot=not actor or actor.get("type") == "Bot" or is_app(actor.get("login", "")),
    )


def _start(run: Json) -> datetime:
    return datetime.fromisoformat(run.get("run_started_at") or run["created_at"])


def _file_name(entry: Json) -> str:
    return PurePosixPath(entry.get("path", "").partition("@")[0]).name


def _repository_of(pull: Json, side: str) -> str | None:
    return ((pull.get(side) or {}).get("repo") or {}).get("full_name")


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
