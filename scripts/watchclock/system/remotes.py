"""Finds a remote and reads what it holds now, leaving no ref behind."""

import contextlib
import fcntl
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from watchclock.base.errors import GitError
from watchclock.system.git import Git, Remote

_PAUSES = (0.25, 0.5)  # Seconds before each further try.
_PASSING = re.compile(
    r"error: 5\d\d|HTTP 5\d\d|hung up|reset by peer|Empty reply|early EOF|shallow\.lock|bad object refs/"
)
# A work tree's own refs are never packed, so each is a file, unless the repository uses reftable.
_SCRATCH = "refs/worktree/watchclock-"
_NOTHING_ELSE = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_MISSING = re.compile(r"couldn't find remote ref (\S+)")


def find_remote(git: Git, name: str = "origin", token: str | None = None) -> Remote | None:
    """A remote by its name, URL or path. A token goes only to the GitHub that it belongs to."""
    urls = git.optional("config", "--get-all", f"remote.{name}.url") or (name if re.search(r"[/:]", name) else "")
    if not (url := urls.partition("\n")[0]):  # git fetches from the first. Any others are copies.
        return None
    # A relative path would mean something else from a temporary work tree.
    return remote_at(git, url if ":" in url else str(git.root / url), token)


def remote_at(git: Git, url: str, token: str | None = None) -> Remote:
    token = token or git.env.token
    parts = urlsplit(url) if url.startswith(("http://", "https://")) else None
    host = parts.netloc.rpartition("@")[2] if parts else None
    ours = {urlsplit(git.env.server_url).netloc, urlsplit(git.env.api_url).netloc}
    if not (parts and token and host in ours):
        return Remote(url)
    # claude-code-action leaves a token in the URL, and revokes it when it ends.
    return Remote(parts._replace(netloc=str(host)).geturl(), token)


def repository_of(url: str) -> str | None:
    """`owner/name` from a remote's URL. A folder on this machine has none."""
    match = re.fullmatch(r"(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:(?!/))(?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
    return match[1] if match else None


def fetch(git: Git, remote: Remote, refs: Sequence[str], *options: str) -> dict[str, str]:
    """Fetches refs (full names, or patterns that end in `*`) and gives the commit of each one that exists."""
    with _locked(git, fcntl.LOCK_SH):
        return _fetch_into(git, remote, refs, f"{_SCRATCH}{os.urandom(8).hex()}/", options)


def _fetch_into(git: Git, remote: Remote, refs: Sequence[str], scratch: str, options: Sequence[str]) -> dict[str, str]:
    flags = (*_NOTHING_ELSE, "--no-prune", *options)
    wanted = list(refs)
    while wanted:
        try:
            run_patiently(git, remote, "fetch", *flags, "--", remote.url, *(f"+{ref}:{scratch}{ref}" for ref in wanted))
            break
        except GitError as error:
            if not (missing := _MISSING.search(error.output)) or missing[1] not in wanted:
                raise
            wanted.remove(missing[1])
    if (git.folders.common / "reftable").exists():
        return {ref.removeprefix(scratch): commit for ref, commit in remove_refs(git, scratch).items()}
    folder = git.directory / scratch
    found = {
        path.relative_to(folder).as_posix(): path.read_text().strip() for path in folder.rglob("*") if path.is_file()
    }
    shutil.rmtree(folder, ignore_errors=True)
    return found


def remove_refs(git: Git, prefix: str) -> dict[str, str]:
    """Gives the commit that each one had."""
    found = git.refs(prefix)
    git.run("update-ref", "--stdin", stdin=os.fsencode("".join(f"delete {ref}\n" for ref in found)))
    return found


def sweep_fetches(git: Git) -> None:
    """Removes the refs of fetches that were killed. It leaves them to a later tick while any fetch is running."""
    with _locked(git, fcntl.LOCK_EX | fcntl.LOCK_NB) as is_alone:
        for folder in git.directory.glob(f"{_SCRATCH}*") if is_alone else ():
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _locked(git: Git, how: int) -> Iterator[bool]:
    folder, is_locked = os.open(git.directory, os.O_RDONLY), False
    try:
        with contextlib.suppress(OSError):  # It is taken, or the file system has no locks.
            fcntl.flock(folder, how)
            is_locked = True
        yield is_locked
    finally:
        os.close(folder)


def run_patiently(git: Git, remote: Remote, *args: str) -> bytes:
    """A plain loop, because every tick comes here and tenacity takes as long to import as a fetch to run."""
    for pause in _PAUSES:
        try:
            return git.run(*args, remote=remote)
        except GitError as error:
            if not _PASSING.search(error.output):
                raise
        time.sleep(pause)
    return git.run(*args, remote=remote)


def fetch_branch(git: Git, remote: Remote, branch: str, *options: str) -> str | None:
    return fetch(git, remote, [f"refs/heads/{branch}"], *options).get(f"refs/heads/{branch}")


def fetch_commit(git: Git, remote: Remote, commit: str, *options: str) -> None:
    run_patiently(git, remote, "fetch", *_NOTHING_ELSE, *options, "--", remote.url, commit)


def get_commit(git: Git, remote: Remote | None, commit: str, *options: str) -> bool:
    """Fetches it if the clone lacks it, and says whether it is there now."""
    if git.commit_of(commit):
        return True
    if remote:
        with contextlib.suppress(GitError):
            fetch_commit(git, remote, commit, *options)
    return bool(git.commit_of(commit))


def list_remote(git: Git, remote: Remote, option: str, *patterns: str) -> tuple[str, dict[str, str]]:
    """The branch that HEAD names, which takes `--symref`, and the commit of each ref."""
    listing = run_patiently(git, remote, "ls-remote", option, "--", remote.url, *patterns).decode(
        errors="surrogateescape"
    )
    head = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
    return head[1] if head else "", {ref: tip for tip, ref in re.findall(r"^(\w+)\t(.+)$", listing, re.MULTILINE)}


def default_branch(git: Git, remote: Remote) -> str | None:
    return list_remote(git, remote, "--symref", "HEAD")[0] or None
