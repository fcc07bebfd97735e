"""Audits a step that watchclock did not start. With no gate to say where the run began, the runner and git must."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path

from watchclock.base.ending import Ending
from watchclock.base.errors import CannotLook, UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.markers import RunScope
from watchclock.base.times import spoken_duration
from watchclock.checks import github_posts
from watchclock.checks.attribution import LONGEST_JOB, Attribution, Window
from watchclock.checks.base import Check, Context
from watchclock.checks.commit_log import CommitLog
from watchclock.checks.engine import run_checks
from watchclock.checks.work_commits import Commit
from watchclock.system.reflog import moves
from watchclock.system.site import Site

log = logging.getLogger(__name__)

_BLIND_GUESS = timedelta(hours=1)


def audit(site: Site, checks: Sequence[Check], since: datetime | None, ending: Ending | None) -> list[Finding]:
    """On Actions, or given a run's log, only that run's artifacts count. Anywhere else, anybody's do."""
    scope = _scope(site, since, ending) if site.env.on_actions or ending else None
    values = {"date": str((scope.started if scope and since is None else site.now()).date())}
    if site.repository:
        values["repository"] = site.repository
    findings = run_checks(checks, Context(site, scope.started if scope else since, scope, values=values))
    return _explained(findings, ending) if ending else findings


def read_execution_file(path: Path) -> Ending | None:
    """It only explains, so a file that is missing or broken changes no verdict."""
    from watchclock.agent.explain import explain_file

    try:
        return explain_file(path)
    except UsageError as error:
        log.warning("%s The audit continues without it.", error.fault)
        return None


def _scope(site: Site, since: datetime | None, ending: Ending | None) -> RunScope:
    now = site.now()
    started = since or _run_start(site)
    scope = RunScope(
        job="",
        work=(),
        started=started,
        started_epoch=int(time.time()) - max(0, (now - started).total_seconds()),
        base=None,
        branch=None,
        run_id=site.env.run_id,
        result=ending.result if ending else None,
    )
    if since or not site.in_repository:
        return scope
    window = Window.of_run(scope, now, datetime.now(UTC))
    base = _commit_at_start(site, window)
    base = base and _before_earlier_jobs(site, base, Attribution(window, run=scope))
    return replace(scope, base=base, baseline=base)


def _run_start(site: Site) -> datetime:
    if site.env.run_id and site.has_github:
        try:
            return github_posts.run_start(site.github, site.env.run_id)
        except CannotLook:
            log.info("GitHub did not say when this run began (that takes `actions: read`), so the job's start is used.")
    if (began := _job_start(site)) is None:
        log.warning("The run's start is not known, so the last %s counts. Give `since`.", spoken_duration(_BLIND_GUESS))
        return site.now() - _BLIND_GUESS
    return site.now() - min(timedelta(seconds=int(time.time()) - int(began)), LONGEST_JOB)


def _job_start(site: Site) -> float | None:
    """By the machine's clock: when the runner made the first step's files, or else when the clone was made."""
    temp = site.env.get("RUNNER_TEMP")
    if temp and (times := [path.stat().st_mtime for path in Path(temp).glob("_runner_file_commands/*")]):
        return min(times)
    reflog = moves(site.git, "HEAD") if site.in_repository else []
    return reflog[-1].at.timestamp() if reflog else None


def _commit_at_start(site: Site, window: Window) -> str | None:
    """What the run checked out, or else where HEAD stood when it began."""
    reflog = moves(site.git, "HEAD")
    during = list(takewhile(lambda move: move.at in window, reflog))
    if during and not during[-1].made:
        return during[-1].sha
    return reflog[len(during)].sha if len(during) < len(reflog) else None


def _before_earlier_jobs(site: Site, checkout: str, whose: Attribution) -> str:
    """An audit in a job of its own checks out what the run's earlier jobs have pushed."""

    def oldest(commits: Iterator[Commit]) -> str:
        start, is_own = checkout, False
        for commit in commits:
            if is_own:
                start = commit.sha
            if commit.at not in whose.window:
                break
            is_own = whose.of_commit(commit, narrowed=False) is None
        return start

    history = CommitLog(site.git, (checkout,), site.origin, ("refs/heads/*",))
    try:
        return history.read(oldest, "--first-parent", needs=lambda commit: commit.at in whose.window)
    except CannotLook:
        return checkout


def _explained(findings: list[Finding], ending: Ending) -> list[Finding]:
    """The first failure gets the reason why the agent fell short."""
    index = next((index for index, finding in enumerate(findings) if finding.status is Status.FAILED), None)
    if index is None:
        return findings
    failed = findings[index]
    story = {"cause": ending.cause, "denied": [denial.call for denial in ending.denials], "said": ending.last_words}
    findings[index] = replace(
        failed,
        summary=f"{failed.summary} {ending.summary if ending.cause else 'The agent ended with no error.'}",
        evidence={**failed.evidence, "ending": story},
        remedy=ending.remedy if ending.cause and ending.remedy else failed.remedy,
    )
    return findings
