"""Whether the runner that a workflow names can do the job, and whether the work can get from one step to the next."""

import re
from collections.abc import Iterator

from watchclock.base.finding import Finding
from watchclock.checks.engine import checks_of
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Ignores
from watchclock.lint.outcome_rules import no_settle
from watchclock.lint.ticket_rules import ticket_hazards
from watchclock.report.doctor.findings import failed
from watchclock.report.doctor.subjects import Subject
from watchclock.system.site import Site
from watchclock.workflow.workflow_file import one_or_many, text_of

_MAY_CHECK_OUT = re.compile(r"checkout|clone|fetch|^\./", re.IGNORECASE)
_USE_UBUNTU = "Use `runs-on: ubuntu-24.04`"


def check_runners(subject: Subject) -> Iterator[Finding]:
    is_split = any(use.step.watchclock == "work" for use in subject.steps)
    for use in subject.steps if subject.job else ():
        if not (use.step.uses and use.step.watchclock):
            continue
        place, runs_on = f"The job `{use.parent.id}` of {use.workflow.file_name}", use.parent.source.at("runs-on")
        labels = " ".join(map(text_of, one_or_many(runs_on))).lower()
        works = use.step.watchclock == "work" or (use.starts_job and not is_split)
        if re.search(r"(^| )windows", labels):
            yield failed("workflow", f"{place} runs on Windows, where watchclock does not.", f"{_USE_UBUNTU}.")
        elif works and subject.job and subject.job.keys.sandbox is not None and (where := _no_sandbox(use, labels)):
            summary = f"{place} runs {where}, where the sandbox cannot start."
            yield failed("sandbox", summary, f"{_USE_UBUNTU} with no `container`, or remove `sandbox` from the job.")
        if "self-hosted" not in labels and not any(_MAY_CHECK_OUT.search(f"{s.uses} {s.run}") for s in use.earlier):
            yield failed("workflow", f"{place} does not check out the repository.", "Start it with actions/checkout.")
        yield from _hand_over(use)


def _no_sandbox(use: ClaudeStep, labels: str) -> str:
    container = use.parent.source.at("container").value
    if container and not re.search(r"privileged|security-opt|\$\{\{", str(container)):
        return "in a container"
    found = re.search(r"(?:^| )(macos\S*|ubuntu-slim)", labels)
    return f"on {found[1]}" if found else ""


def _hand_over(use: ClaudeStep) -> Iterator[Finding]:
    ignores = Ignores(use.step.read(use.workflow.source.label))
    for hazard in (*ticket_hazards(use), *no_settle(use)):
        if (found := hazard.to_finding()).check == "no-audit" and not ignores.cover(hazard):
            yield failed("workflow", found.summary, found.remedy, **found.evidence, rule=found.check)


def check_agents_token(site: Site, subject: Subject) -> Iterator[Finding]:
    """A job that had its agent post with `gh` loses that token when it turns the sandbox on."""
    job = subject.job
    if not (job and job.is_agent and job.keys.sandbox is not None) or job.delivers or job.keys.sandbox.env:
        return
    has_server = "mcp__" in f"{job.text} {subject.input('claude_args')} {subject.input('settings')}"
    posts = [check.kind for check in checks_of(job) if all(leaf.finds_posts for leaf in check.leaves)]
    if posts and not (has_server or subject.is_given(site, "WATCHCLOCK_AGENT_TOKEN", "agent_token")):
        summary = f"The `{posts[0]}` check needs the agent of {job.name} to post, and in the sandbox it has no token."
        yield failed("permissions", summary, "Deliver with `publish` or `outbox`, or give it `agent_token`.")
