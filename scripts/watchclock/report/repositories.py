"""`--repo`: repositories with no checkout, side by side. Each costs one fetch of its jobs and one of its ledgers."""

import logging
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from watchclock.base.errors import CannotLook, GitHubError, UsageError, WatchclockError
from watchclock.base.words import shown
from watchclock.report.gathering import gather
from watchclock.report.overview import Overview, RepositoryStanding
from watchclock.system.environment import Environment
from watchclock.system.job_files import fetch_job_files
from watchclock.system.remotes import repository_of
from watchclock.system.site import Site

log = logging.getLogger(__name__)

_SIDE_BY_SIDE = 10
_OWNER_AND_NAME = re.compile(r"([A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?/?", re.ASCII)
# These are about the repository in which the command runs.
_NOT_THEIRS = {"GITHUB_REPOSITORY", "WATCHCLOCK_PAUSED", "WATCHCLOCK_ALERT_TOKEN", "GIT_DIR", "GIT_WORK_TREE"}
_TOKENS = {"GITHUB_TOKEN", "GH_TOKEN", "WATCHCLOCK_LEDGER_TOKEN"}
_IN_PUBLIC = (
    "Anybody can read this workflow's log and files, so it reads public repositories only. "
    "Run it in a private repository."
)


def overview_of(site: Site, words: Sequence[str], repositories: Sequence[str], where: str | None) -> Overview:
    """`words` choose jobs. After `--repo`, those that look like a repository are more of them."""
    repositories = [name for text in repositories for name in _listed(text)]
    if not repositories:
        return Overview(site.now(), [gather(site, words, where)])
    if where and where.lower() in {"local", "none"}:
        raise UsageError(f"--ledger {where} has no meaning with --repo.", "Leave out one of them.")
    jobs = [word for word in words if word.lower().endswith(".md") or not re.search("[/:]", word)]
    typed = [*repositories, *(word for word in words if word not in jobs)]
    urls = {_url_of(site, word): _without_login(word) for word in typed}
    overview = Overview(site.now(), _gather_all(site, urls, jobs, where or "origin"), from_afar=True)
    if jobs and not overview.jobs and not overview.errors:
        raise UsageError(f"None of these repositories has a job {shown(jobs[0])}.", "Leave it out to list them all.")
    return overview


def _listed(text: str) -> list[str]:
    """An action passes a list as lines, and an input that was left out as empty text. A path may hold spaces."""
    lines = [line.strip().removeprefix("- ") for line in text.splitlines()]
    return [name for line in lines for name in ([line] if line[:1] in "/." else re.split(r"[\s,]+", line)) if name]


def _gather_all(site: Site, urls: dict[str, str], jobs: Sequence[str], where: str) -> list[RepositoryStanding]:
    public, now = _runs_in_public(site), site.now()
    hidden = _NOT_THEIRS | (_TOKENS if public else set())
    env = Environment({name: value for name, value in site.env.variables.items() if name not in hidden})

    def one(url: str, name: str) -> RepositoryStanding:
        try:
            with tempfile.TemporaryDirectory(prefix="watchclock-report-") as folder:
                there = replace(site, directory=Path(folder).resolve(), env=env, now=lambda: now)
                fetch_job_files(url, there.directory, env)
                on_github = urlsplit(url).hostname == urlsplit(env.server_url).hostname
                there.repository = repository_of(url) if on_github else None
                return gather(there, jobs, where, from_afar=name)
        except (WatchclockError, OSError) as error:
            known = error if isinstance(error, WatchclockError) else CannotLook(f"{error}.", "Check the disk.")
            refused = public and isinstance(known, CannotLook)
            return RepositoryStanding(name, errors=[CannotLook(known.fault, _IN_PUBLIC) if refused else known])

    pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
    try:
        tasks = [pool.submit(one, url, name) for url, name in urls.items()]
        for number, task in enumerate(as_completed(tasks), 1):
            log.info("[%d/%d] %s", number, len(tasks), task.result().name)
    finally:
        pool.shutdown(cancel_futures=True)
    return [task.result() for task in tasks]


def _url_of(site: Site, word: str) -> str:
    if match := _OWNER_AND_NAME.fullmatch(word):
        return f"{site.env.server_url}/{match[1]}.git"
    if word.startswith(("/", ".")):
        return (site.directory / word).resolve().as_uri()
    if not re.fullmatch(r"(https?|ssh|git|file)://[^\s\[\]]+|\w[\w.@-]*:[^\s:]+", word):
        fault = f"--repo: {shown(_without_login(word))} is not a repository."
        raise UsageError(fault, "Write it like octocat/demo, or give its git URL.")
    return word


def _without_login(word: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", word)


def _runs_in_public(site: Site) -> bool:
    """Whether this is a workflow of a public repository, or of one that is not known to be private."""
    if not site.env.on_actions:
        return False
    if (private := (site.env.event.get("repository") or {}).get("private")) is None and site.has_github:
        try:
            private = site.github.get("")["private"]
        except GitHubError as error:
            log.warning("This repository may be public. %s", error)
    return not private
