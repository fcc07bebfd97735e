"""Finds a remote and reads what it holds now, leaving no ref behind."""

import os
import re
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

from watchclock.base.errors import GitError
from watchclock.system.git import Git, Remote

_PAUSES = (0.25, 0.5)  # Seconds before each further try.
_PASSING = re.compile(
    r"error: 5\d\d|HTTP 5\d\d|hung up|reset by peer|Empty reply|early EOF|shallow\.lock|bad object refs/"
)


def find_remote(git: Git, name: str = "origin", token: str | None = None) -> Remote | None:
    """A remote by its name, URL or path. A token goes only to the GitHub that it belongs to."""
    url = git.optional("config", "--get", f"remote.{name}.url") or (name if re.search(r"[/:]", name) else None)
    if url is None:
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
    scratch = f"refs/watchclock-fetch/{os.urandom(8).hex()}/"
    # Asking for a pattern makes a ref that is not there an empty answer, not an error.
    specs = [f"+{ref.rstrip('*')}*:{scratch}{ref.rstrip('*')}*" for ref in refs]
    flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", *options)
    run_patiently(git, remote, "fetch", *flags, "--", remote.url, *specs)
    found = dict(
        line.split() for line in git.text("for-each-ref", "--format=%(refname) %(objectname)", scratch).splitlines()
    )
    if found:
        git.run("update-ref", "--stdin", stdin=os.fsencode("".join(f"delete {ref}\n" for ref in found)))
    prefixes = tuple(ref[:-1] for ref in refs if ref.endswith("*"))
    commits = {ref.removeprefix(scratch): commit for ref, commit in found.items()}
    return {ref: commit for ref, commit in commits.items() if ref in refs or ref.startswith(prefixes)}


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


def default_branch(git: Git, remote: Remote) -> str | None:
    listing = git.text("ls-remote", "--symref", "--", remote.url, "HEAD", remote=remote)
    match = re.match(r"ref: refs/heads/(\S+)\tHEAD", listing)
    return match[1] if match else None
