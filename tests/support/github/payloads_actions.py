"""Workflows, runs and jobs as GitHub's JSON."""

from urllib.parse import quote

from support.github.payloads import api_url, identity, links, repository, stamp, times, user, web_url


def workflow(github, record):
    page = web_url(github, f"/blob/{github.default_branch}/{quote(record.path)}")
    return {
        **identity(record.id, api_url(github, f"/actions/workflows/{record.id}"), page),
        **dict.fromkeys(["created_at", "updated_at"], stamp(record.created_at)),
        "name": record.name,
        "path": record.path,
        "state": record.state,
        "badge_url": f"{page}/badge.svg",
    }


def run(github, record):
    url = api_url(github, f"/actions/runs/{record.id}")
    return {
        **identity(record.id, url, web_url(github, f"/actions/runs/{record.id}")),
        **links(url, "artifacts cancel check_suite jobs logs rerun"),
        **times(record),
        **dict.fromkeys(["name", "display_title"], record.workflow.name),
        **dict.fromkeys(["actor", "triggering_actor"], user(github, record.actor)),
        **dict.fromkeys(["repository", "head_repository"], repository(github)),
        "path": record.workflow.path,
        "workflow_id": record.workflow.id,
        "workflow_url": api_url(github, f"/actions/workflows/{record.workflow.id}"),
        "run_number": record.id,
        "run_attempt": record.attempt,
        "run_started_at": stamp(record.created_at),
        "event": record.event,
        "status": record.status,
        "conclusion": record.conclusion,
        "head_branch": record.branch,
        "head_sha": record.head_sha,
        "head_commit": None,
        "pull_requests": [],
    }


def job(github, record, parent):
    url, page = (
        api_url(github, f"/actions/jobs/{record.id}"),
        web_url(github, f"/actions/runs/{parent.id}/job/{record.id}"),
    )
    return {
        **identity(record.id, url, page),
        **dict.fromkeys(["runner_id", "runner_name", "runner_group_id", "runner_group_name"]),
        **dict.fromkeys(["created_at", "started_at"], stamp(parent.created_at)),
        "completed_at": stamp(parent.updated_at) if record.conclusion else None,
        "run_id": parent.id,
        "run_url": api_url(github, f"/actions/runs/{parent.id}"),
        "check_run_url": api_url(github, f"/check-runs/{record.id}"),
        "workflow_name": parent.workflow.name,
        "head_branch": parent.branch,
        "head_sha": parent.head_sha,
        "name": record.name,
        "status": parent.status,
        "conclusion": record.conclusion,
        "labels": ["ubuntu-latest"],
        "steps": [
            {"number": number, "name": name, "conclusion": ending, "status": "completed" if ending else "in_progress"}
            for number, (name, ending) in enumerate(record.steps.items(), 1)
        ],
    }
