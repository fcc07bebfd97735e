"""The workspace's files as they are, and as they were."""

import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from watchclock.base import globs
from watchclock.base.errors import CannotLook
from watchclock.checks.commit_log import checked_out
from watchclock.system.file_search import matching_files
from watchclock.system.git import Git
from watchclock.system.remotes import default_branch, fetch_branch
from watchclock.system.site import Site

_EVERY_COMMIT = "--depth=2147483647"  # Unlike --unshallow, this is no error when another check got there first.


def files_matching(site: Site, patterns: Sequence[str]) -> list[str]:
    found = {path for pattern in patterns if pattern[0] != "!" for path in matching_files(site.root, pattern)}
    return sorted(path for path in found if globs.matches(path, patterns))


def pushed_commit(git: Git) -> str | None:
    """The newest commit of this branch that the remote is known to have. With no remote, the last commit."""
    tips = ("@{upstream}", f"refs/remotes/origin/{git.branch()}", "refs/remotes/origin/HEAD", "HEAD")
    return next(filter(None, (git.optional("merge-base", "HEAD", tip) for tip in tips)), None)


def commit_at(site: Site, moment: datetime) -> str | None:
    """Where this branch stood at a time. None if it is younger."""
    return checked_out(site.git, site.origin).read(
        lambda commits: next((commit.sha for commit in commits if commit.at < moment), None),
        "--first-parent",
        needs=lambda commit: commit.at >= moment,
    )


def file_history(site: Site, paths: Sequence[str]) -> dict[str, list[tuple[datetime, str]]]:
    """Each file's versions on this branch, newest first: when it was committed, and its object's name."""
    history: dict[str, list[tuple[datetime, str]]] = {path: [] for path in paths}
    if not paths or site.git.commit_of("HEAD") is None:
        return history
    if site.git.is_shallow():
        _deepen(site)
    options = ("--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-follow", "-z")
    words = iter(site.git.run("log", *options, "--format=%ct", "HEAD", "--", *paths).split(b"\0"))
    moment = site.now()
    for word in words:
        if word.strip().isdigit():
            moment = datetime.fromtimestamp(int(word), UTC)
        elif word.strip():
            history.setdefault(os.fsdecode(next(words)), []).append((moment, word.split()[3].decode()))
    return history


def true_since(site: Site, paths: Sequence[str], holds: Callable[[str, bytes], bool]) -> dict[str, datetime]:
    """Since which commit `holds` has been true of each file without a break. Now, if only in the work tree."""
    now = site.now()
    since = dict.fromkeys(paths, now)
    history = file_history(site, paths)
    depth = 0
    while paths := [path for path in paths if depth < len(history[path])]:
        contents = site.git.blobs([history[path][depth][1] for path in paths])
        paths = [path for path, data in zip(paths, contents, strict=True) if data is not None and holds(path, data)]
        since |= {path: min(history[path][depth][0], now) for path in paths}
        depth += 1
    return since


def _deepen(site: Site) -> None:
    if site.origin and (branch := default_branch(site.git, site.origin)):
        fetch_branch(site.git, site.origin, branch, _EVERY_COMMIT)
    if site.git.is_shallow():
        raise CannotLook("This clone is too shallow to show the history.", "Give actions/checkout `fetch-depth: 0`.")
