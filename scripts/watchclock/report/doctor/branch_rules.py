"""Whether the rules of a branch let through what a job pushes to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from watchclock.base.errors import CannotLook, GitHubError
from watchclock.base.finding import Finding
from watchclock.job.job_file import Job
from watchclock.outputs.engine import outputs_of
from watchclock.report.doctor.findings import ON_ACTIONS, failed, ok, unknown
from watchclock.report.doctor.repository import Repository, status_of
from watchclock.report.doctor.subjects import Subject
from watchclock.system import signing

SIGNATURES = "required_signatures"
NO_CREATION = {"creation": "no new branch may be made"}
NO_UPDATE = {
    "update": "it may not be changed",
    "pull_request": "changes must come through a pull request",
    "required_status_checks": "status checks must pass first",
    "required_deployments": "a deployment must succeed first",
    "workflows": "workflows must pass first",
    "code_scanning": "code scanning must pass first",
    "merge_queue": "changes must come through the merge queue",
}
# These depend on the branch's name, or on what a run commits.
_UNTESTED = re.compile(r".*_pattern|(max_)?file_.*")
_CLASSIC_ID = 0
# Classic protection's names for the same rules.
_CLASSIC = {
    "required_pull_request_reviews": "pull_request",
    "required_status_checks": "required_status_checks",
    "restrictions": "update",
    "lock_branch": "update",
    SIGNATURES: SIGNATURES,
}
_SIGN = (
    f"Give the action `ssh_signing_key`, or set {signing.KEY}. Add its public key to an account as a signing key, "
    "and name that account in `publish.author`."
)


@dataclass(frozen=True)
class BranchRules:
    rulesets: dict[str, set[int]]  # Each kind of rule, with the rulesets, or _CLASSIC_ID, that have it.
    exists: bool
    hidden: CannotLook | None = None  # There is classic protection, which only an administrator may read.
    exempts_admins: bool = False  # The classic protection does not bind them.


def rules_of(repository: Repository, branch: str) -> BranchRules:
    rules: dict[str, set[int]] = {}
    try:
        for rule in repository.listed(f"rules/branches/{quote(branch)}"):
            rules.setdefault(rule["type"], set()).add(rule["ruleset_id"])
    except GitHubError as error:
        if error.status != 404 and "upgrade to github" not in error.message.lower():  # No rulesets on this plan.
            raise
    try:
        state = repository.get(f"branches/{quote(branch)}")
    except GitHubError as error:
        if error.status != 404:
            raise
        return BranchRules(rules, exists=False)
    if state.get("protection", {}).get("enabled", state["protected"] and not rules):
        try:
            classic = repository.get(f"branches/{quote(branch)}/protection")
        except CannotLook as error:
            return BranchRules(rules, exists=True, hidden=error)
        for key, kind in _CLASSIC.items():
            if classic.get(key) is not None and classic[key].get("enabled", True):
                rules.setdefault(kind, set()).add(_CLASSIC_ID)
        return BranchRules(rules, exists=True, exempts_admins=classic.get("enforce_admins", {}).get("enabled") is False)
    return BranchRules(rules, exists=True)


def check_branch_rules(repository: Repository, subject: Subject, job: Job) -> Iterator[Finding]:
    """`job` is bound to its placeholders."""
    if repository.default_branch is None:
        return
    site, home = repository.site, repository.default_branch[0]
    signs = subject.is_given(site, signing.KEY, "ssh_signing_key")
    for output in outputs_of(job):
        if branch := output.pushed_branch(job, home, on_actions=bool(subject.steps)):
            yield from _push(repository, subject, branch, signs=signs, once=output.opens_pulls)
        if output.opens_pulls and not signs and SIGNATURES in rules_of(repository, home).rulesets:
            summary = f"{home} requires signed commits, so the pull requests of {job.name} cannot be merged."
            yield failed("branch-rules", summary, _SIGN, branch=home)
    own_push = re.compile(
        rf"\bgit push( -\S+)*( origin( (HEAD:)?(HEAD|{re.escape(home)}))?)? *($|[);&|])", re.MULTILINE
    )
    if not job.publishes and any(map(own_push.search, (*job.keys.tools.allow, job.keys.run or ""))):
        yield from _push(repository, subject, home, signs=signs or not job.is_agent, once=False)


def _push(repository: Repository, subject: Subject, branch: str, *, signs: bool, once: bool) -> Iterator[Finding]:
    """`once`: each run makes a branch of its own."""
    rules, name = rules_of(repository, branch), subject.name
    reasons = ({} if rules.exists else NO_CREATION) | ({} if once and not rules.exists else NO_UPDATE)
    reasons |= {} if signs else {SIGNATURES: "commits must be signed"}
    binding = [kind for kind in reasons if kind in rules.rulesets]
    if subject.runs_here(repository.site) and not subject.has_job_token:
        binding = [kind for kind in binding if not _may_bypass(repository, rules, kind)]
    if binding:
        summary = f"{name} pushes to {branch}, where {' and '.join(reasons[kind] for kind in binding)}."
        other = "Choose another `publish.branch`" if once else "Use `publish: {as: pr}`"
        remedy = _SIGN if binding == [SIGNATURES] else f"{other}, or a `github_token` that may bypass the rule."
        if subject.has_job_token or subject.runs_here(repository.site):
            yield failed("branch-rules", summary, remedy, branch=branch, rules=binding)
        else:
            summary += " Its token comes from a secret, and may be allowed to bypass that."
            yield unknown("branch-rules", summary, ON_ACTIONS, branch=branch, rules=binding)
    elif rules.hidden:
        what = f"the protection of {branch}, to which {name} pushes"
        yield repository.unread("branch-rules", what, rules.hidden, "settings/branches", branch=branch)
    elif untested := sorted(filter(_UNTESTED.fullmatch, rules.rulesets)):
        summary = f"{name} pushes to {branch}, which has rules that doctor cannot test: {', '.join(untested)}."
        remedy = "Under Settings > Rules, compare them with `publish.branch`, `message`, `author` and `paths`."
        yield unknown("branch-rules", summary, remedy, branch=branch, rules=untested)
    else:
        yield ok("branch-rules", f"No rule stops {name} from pushing to {branch}.", branch=branch)


def _may_bypass(repository: Repository, rules: BranchRules, kind: str) -> bool:
    """Only an administrator can have read the classic protection."""
    rulesets = rules.rulesets[kind] - {_CLASSIC_ID}
    if _CLASSIC_ID in rules.rulesets[kind] and not rules.exempts_admins:
        return False
    try:
        answers = {repository.get(f"rulesets/{number}").get("current_user_can_bypass") for number in rulesets}
    except CannotLook as error:
        if status_of(error) in {403, 404}:
            return False
        raise
    return answers <= {"always", "exempt"}
