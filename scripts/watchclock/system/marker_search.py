"""Finds the markers of work that jobs have delivered, in commits, pull requests, issues and comments."""

from collections.abc import Collection, Iterator

from watchclock.base.errors import GitHubError
from watchclock.base.markers import NOTICE, TRAILER, work_named_in
from watchclock.system.git import Git, Remote
from watchclock.system.github.accounts import is_by_insider, login_of
from watchclock.system.github.client import GitHub, Json
from watchclock.system.github.issues import Issues
from watchclock.system.held_folders import held_folder

_COMMITS = 10_000  # That are fetched for a shallow clone.
_UNMARKED = 300  # Entries in a row with no marker. A job that is new pays for no more than these.
_ENTRIES = 9_000


def markers_in_history(git: Git, tip: str, jobs: Collection[str]) -> set[str]:
    """In the commits that this clone has."""
    wanted = (f"--grep={TRAILER}: {job}/" for job in jobs)
    return _of(jobs, git.text("log", "--format=%B", "--fixed-strings", *wanted, tip, "--"))


def markers_in_commits(git: Git, remote: Remote, branch: str, tip: str, jobs: Collection[str]) -> set[str]:
    if not git.is_shallow():
        return markers_in_history(git, tip, jobs)
    # Commits without their files, and not into the clone, which stays as small as it was made.
    with held_folder() as held:
        folder = str(held / "commits.git")
        only = ("--bare", "--template=", "--no-tags", "--no-local", "--filter=tree:0", f"--depth={_COMMITS}")
        if git.attempt(
            "clone", "--quiet", *only, "--branch", branch, "--", remote.url, folder, remote=remote
        ).returncode:
            return markers_in_history(git, tip, jobs)  # The branch is not there, or only this clone may read it.
        return markers_in_history(git.with_variables(GIT_DIR=folder), "HEAD", jobs)


def markers_on_github(github: GitHub, token: str, jobs: Collection[str]) -> set[str]:
    """What the token may not read is left out: the job cannot have written there either."""
    issues = Issues(github, token)

    def listed(path: str, **query: str) -> set[str] | None:
        try:
            entries = github.pages(path, key=None, sort="created", direction="desc", **query)
            return set(_in_entries(entries, jobs, issues))
        except GitHubError as error:
            if error.status in {401, 403, 404, 410}:
                return None
            raise

    posts = listed("issues", state="all")  # Pull requests are among them.
    return (listed("pulls", state="all") or set() if posts is None else posts) | (listed("issues/comments") or set())


def _in_entries(entries: Iterator[Json], jobs: Collection[str], issues: Issues) -> Iterator[str]:
    last = 0
    for number, entry in enumerate(entries, 1):
        body = entry.get("body") or ""
        found = _of(jobs, body) if NOTICE not in body else set()
        # Anybody can write a marker, and a stranger's must not keep work from being done.
        if found and (is_by_insider(entry) or login_of(entry) == issues.login):
            last = number
            yield from found
        if number - last == _UNMARKED or number == _ENTRIES:
            return


def _of(jobs: Collection[str], text: str) -> set[str]:
    return {marker for marker in work_named_in(text) if marker.partition("/")[0] in jobs}
