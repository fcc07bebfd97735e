"""Workflows, their runs and the runs' jobs."""

import operator
import re
from functools import partial

from support.github import payloads_actions as payloads
from support.github.routing import REPO, Refusal, Reply, found, page, route, time_in

WORKFLOW = REPO + "/actions/workflows/{workflow_id}"
RUN = REPO + "/actions/runs/{run_id}"
COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "": operator.eq}


def _created_within(run, condition):
    """GitHub's search syntax for dates: `>=A`, `<A`, `A..B` or `A`. A bare date stands for its whole day."""
    if ".." in condition:
        start, end = condition.split("..")
        return all(_created_within(run, bound) for bound in (f">={start}", f"<={end}") if not bound.endswith("*"))
    sign, text = re.fullmatch(r"([<>]=?|)(.*)", condition).groups()
    if "T" in text:
        return COMPARISONS[sign](run.created_at, time_in(text))
    return COMPARISONS[sign](run.created_at.date(), time_in(text).date())


def _list_runs(github, request, runs):
    query = request.query
    matching = [
        run
        for run in runs
        if query.get("status", run.status) in (run.status, run.conclusion)
        and all(query.get(name) in (None, getattr(run, name)) for name in ("event", "branch", "actor", "head_sha"))
        and ("created" not in query or _created_within(run, query["created"]))
    ]
    matching.sort(key=lambda run: (run.created_at, run.id), reverse=True)
    return page(github, request, matching, payloads.run, "workflow_runs")


def _run(github, run_id):
    return found(next((run for run in github.runs if run.id == int(run_id)), None))


@route("GET", REPO + "/actions/workflows", "actions")
def list_workflows(github, request):
    return page(github, request, github.workflows, payloads.workflow, "workflows")


@route("GET", WORKFLOW, "actions")
def get_workflow(github, request, workflow_id):
    return payloads.workflow(github, found(github.workflow(workflow_id)))


@route("POST", WORKFLOW + "/dispatches", "actions")
def dispatch_workflow(github, request, workflow_id):
    workflow, ref = found(github.workflow(workflow_id)), request.body.get("ref", "")
    branch, inputs = ref.removeprefix("refs/heads/"), request.body.get("inputs")
    if workflow.state != "active":
        raise Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    if not workflow.dispatchable:
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    if not github.git.resolve(branch):
        raise Refusal(422, f"No ref found for: {ref}")
    actor = request.token.login
    github.add_run(workflow, status="queued", event="workflow_dispatch", branch=branch, actor=actor, inputs=inputs)
    return Reply(204)


@route("GET", WORKFLOW + "/runs", "actions")
def list_workflow_runs(github, request, workflow_id):
    workflow = found(github.workflow(workflow_id))
    return _list_runs(github, request, [run for run in github.runs if run.workflow is workflow])


@route("GET", REPO + "/actions/runs", "actions")
def list_runs(github, request):
    return _list_runs(github, request, github.runs)


@route("GET", RUN, "actions")
def get_run(github, request, run_id):
    return payloads.run(github, _run(github, run_id))


@route("POST", RUN + "/force-cancel", "actions")
@route("POST", RUN + "/cancel", "actions")
def cancel_run(github, request, run_id):
    run = _run(github, run_id)
    if run.status == "completed":
        raise Refusal(409, "Cannot cancel a workflow run that is completed.")
    if not run.cancellable:
        raise Refusal(409, "Cannot cancel a workflow re-run that has not yet queued.")
    run.status, run.conclusion, run.updated_at = "completed", "cancelled", github.now()
    for job in run.jobs:
        job.conclusion = "cancelled"
    return Reply(202, {})


@route("GET", RUN + "/jobs", "actions")
def list_jobs(github, request, run_id):
    run = _run(github, run_id)
    return page(github, request, run.jobs, partial(payloads.job, parent=run), "jobs")
