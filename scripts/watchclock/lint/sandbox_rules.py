"""Rules for what a misled agent could reach: a shell with no sandbox, and a token that can write."""

import re
from collections.abc import Iterator, Sequence

from watchclock.base.words import plain
from watchclock.base.yaml_document import Fragment, canonical
from watchclock.job.job_file import Job
from watchclock.lint.arguments import shell_flags
from watchclock.lint.claude_step import ClaudeStep, is_job_token
from watchclock.lint.hazard import Hazard, hazard
from watchclock.lint.permission_rules import WRITABLE, lacks
from watchclock.lint.tools import allowed_by, is_broad, rules_in
from watchclock.workflow.workflow_file import Step, entries, one_or_many, text_of

USE_THE_SANDBOX = "set `sandbox: true`, which gives the agent a whole shell that holds no credential."
# These run no file that the agent can write, and neither does a script in a protected folder.
_RUNS_NOTHING_OF_ITS_OWN = re.compile(
    r"Bash\(\s*(?:(?:cat|cp|curl|cut|date|diff|echo|gh|git|grep|head|jq|ls|mkdir|mv|printf|pwd|rg|rm|sleep|sort|tail"
    r"|test|touch|tr|uniq|watchclock|wc|wget)(?![\w.-])|(?:[\w.]+ )?(?:\./)?\.(?:github|claude)/)"
)


def no_sandbox(job: Job, steps: Sequence[Step]) -> Iterator[Hazard]:
    """A rule that allows any command is `broad-tools` already."""
    for place, rule in _shell_rules(job, steps)[:1] if job.keys.sandbox is None else ():
        if not is_broad(rule):
            failure = f"{rule} can run code that the agent wrote, with the run's credentials and no sandbox."
            yield hazard("no-sandbox", place, failure, f"In the job, {USE_THE_SANDBOX}")


def strangers_beside_token(use: ClaudeStep) -> Iterator[Hazard]:
    hands_over = any(step.watchclock == "work" for step in use.workflow.steps) and use.step.watchclock == "gate"
    if not (use.starts_job and use.job and use.job.is_agent) or hands_over:
        return
    job, token = use.job, use.input("github_token")
    if all(lacks(use, scope) for scope in WRITABLE) and (not token or is_job_token(token)):
        return
    issues, pulls = (job.document.at("when", kind) for kind in ("issues", "pulls"))
    kinds = {canonical(kind) for kind in entries(job.document.at("when"))}
    from_anyone = plain(text_of(issues.at("from"))) == "anyone" or ("pulls" in kinds and not pulls.at("label").value)
    # Text that a maintainer let in is still a stranger's, so it counts where a command can reach the token.
    if from_anyone or (kinds & {"issues", "pulls"} and job.keys.sandbox is None and _shell_rules(job, [use.step])):
        failure = "The agent reads text that strangers can write, in a job whose token can write."
        fix = "Use three jobs, as `watchclock init --isolated` writes them, and `sandbox: true` if it has a shell."
        yield use.hazard("strangers-beside-token", failure, fix)


def _shell_rules(job: Job, steps: Sequence[Step]) -> list[tuple[Fragment, str]]:
    """Those that can run the agent's own code, with the broad ones first."""
    allow, flags, settings = (job.document.at(*path) for path in (["tools", "allow"], ["claude_args"], ["settings"]))
    found = [(place, rule) for place in one_or_many(allow) for rule in rules_in([text_of(place)])]
    found += [(flags, rule) for rule in allowed_by(shell_flags(" ".join(job.keys.claude_args)), [])]
    found += [(settings, rule) for rule in allowed_by([], [settings.value])]
    for step in steps:
        given = {
            "claude_args": allowed_by(shell_flags(step.input("claude_args")), []),
            "settings": allowed_by([], [step.input("settings")]),
        }
        found += [(step.inputs[name], rule) for name, rules in given.items() for rule in rules]
    shells = [(place, rule) for place, rule in found if rule.startswith("Bash")]
    risky = [(place, rule) for place, rule in shells if not _RUNS_NOTHING_OF_ITS_OWN.match(rule)]
    return sorted(risky, key=lambda each: not is_broad(each[1]))
