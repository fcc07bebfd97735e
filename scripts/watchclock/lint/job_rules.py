"""Rules for a watchclock job. Its defaults are safe, so these find what was switched off or never promised."""

from collections.abc import Iterator, Sequence

from watchclock.agent.claude_args import Flag, parse_flags, values_of
from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import Fragment
from watchclock.checks.engine import parse_named_checks
from watchclock.job.job_file import Job
from watchclock.lint import tools
from watchclock.lint.arguments import shell_flags
from watchclock.lint.hazard import Hazard, hazard
from watchclock.lint.prompt_commands import advice, refused_commands, with_gh_by_name
from watchclock.lint.sandbox_rules import USE_THE_SANDBOX, no_sandbox
from watchclock.workflow.workflow_file import Step, Workflow, one_or_many, text_of


def job_hazards(job: Job, workflows: Sequence[Workflow], steps: Sequence[Step], own_settings: str) -> Iterator[Hazard]:
    """With the workflows and steps that start the job, and the repository's .claude/settings.json."""
    limits = job.document.at("limits")
    if job.limits.timeout is None:
        failure = "The timeout is off, so a hung run holds the job's claim."
        yield hazard("no-timeout", limits.at("timeout"), failure, "Set `limits.timeout`, like 30m.")
    if not job.is_agent:
        return
    flags = shell_flags(" ".join(job.keys.claude_args))
    if job.limits.turns is None and not values_of(flags, "--max-turns"):
        failure = "The limit on turns is off, so a confused run loops until it times out."
        yield hazard("no-turn-cap", limits.at("turns"), failure, "Set `limits.turns`, like 60.")
    if job.limits.usd_per_run is None and not values_of(flags, "--max-budget-usd"):
        failure = "The budget is off, so one run can use up the credit or the quota."
        yield hazard("no-budget", limits.at("usd_per_run"), failure, "Set `limits.usd_per_run`, like 5.")
    audited = any(step.watchclock == "audit" for workflow in workflows for step in workflow.steps)
    if not (job.keys.expect or job.delivers or audited):
        failure = "The job has no check, so a run that did nothing ends as `unverified` and stays green."
        yield hazard("no-audit", job.document, failure, "Add `expect`, `publish` or `outbox`.")
    yield from _tools(job, flags)
    yield from no_sandbox(job, steps)
    yield from _missing_tools(job, flags, steps, own_settings)


def _missing_tools(job: Job, flags: list[Flag], steps: Sequence[Step], own_settings: str) -> Iterator[Hazard]:
    given = [step.input("settings") for step in steps]
    if job.keys.sandbox is not None:
        return  # It has a whole shell.
    settings = [job.document.at("settings").value, own_settings, *given]
    if any(isinstance(each, str) and each.strip()[:1] not in {"", "{"} for each in settings):
        return  # A file or an expression, which may allow it.
    more = [flag for step in steps for flag in shell_flags(step.input("claude_args"))]
    rules = [*job.keys.tools.allow, *tools.allowed_by([*flags, *more], settings)]
    first_line = job.text.count("\n", 0, max(job.text.rfind(job.prompt), 0)) + 1
    prompt = with_gh_by_name(job.prompt)
    for command in refused_commands(prompt, rules):
        line = first_line + prompt.count("\n", 0, max(prompt.find(command), 0))
        yield Hazard(job.label, line, "missing-tool", *advice(command, "`tools.allow`"))


def _tools(job: Job, flags: list[Flag]) -> Iterator[Hazard]:
    allow, typed, settings = (job.document.at(*path) for path in (["tools", "allow"], ["claude_args"], ["settings"]))
    found = [(place, rule) for place in one_or_many(allow) for rule in tools.rules_in([text_of(place)])]
    broad = [(place, rule) for place, rule in found if tools.is_broad(rule)]
    in_flags = [(typed, word) for word in tools.broad_flags(flags)]
    for place, word in (*broad, *in_flags, *((settings, word) for word in tools.broad_settings(settings.value))):
        if job.keys.sandbox is None or not tools.is_broad(word):
            yield hazard(
                "broad-tools",
                place,
                f"{word} {tools.BROAD}",
                f"Allow only 'Bash(git add:*)' and the like, or {USE_THE_SANDBOX}",
            )
    try:
        parse_flags(job.keys.claude_args, "claude_args")
    except UsageError as error:
        if not in_flags:
            yield hazard("invalid-file", typed, error.fault, error.remedy)


def standing_check_hazards(watch: Fragment) -> Iterator[Hazard]:
    for name, checks in parse_named_checks(watch).items():
        if any(leaf.waits_for_ever for check in checks for leaf in check.leaves):
            failure = "`since` moves with the clock and is shorter than `grace`, so absence is `waiting` for ever."
            yield hazard("no-alert", watch.at(name), failure, "Remove `grace`, and add its length to `since`.")
