"""Submodules: where they are, and whether their remote has the commit that a run moved them to."""

from watchclock.base.errors import GitError
from watchclock.system.git import Git
from watchclock.system.remotes import fetch, find_remote

MODE = "160000"


def submodule_paths(git: Git, tree: str | None = None) -> set[str]:
    """Those that .gitmodules lists, in the work tree or in `tree`."""
    if not (tree or (git.root / ".gitmodules").is_file()):
        return set()
    source = ("--blob", f"{tree}:.gitmodules") if tree else ("--file", ".gitmodules")
    listing = git.optional("config", "-z", *source, "--get-regexp", r"^submodule\..*\.path$") or ""
    return {entry.partition("\n")[2].rstrip("/") for entry in listing.split("\0") if entry}


def is_added_submodule(git: Git, path: str) -> bool:
    """Whether `git submodule add` made it. Any other repository has settings of the work, so git never runs there."""
    if path not in submodule_paths(git) or (link := git.root / path / ".git").is_dir():
        return False
    if not link.is_file():
        return not link.exists()
    folder = link.parent / link.read_text(encoding="utf-8", errors="replace").removeprefix("gitdir:").strip()
    return folder.resolve().is_relative_to(git.directory / "modules")


def is_unpushed(git: Git, path: str, commit: str) -> bool:
    """Whether only this machine has the commit, so that a fresh clone could not check it out."""
    inner = Git(git.root / path, git.env)
    if not (inner.root / ".git").exists() or inner.commit_of(commit) is None:
        return False  # It was named by its hash, and so was not made here.
    if not inner.text("rev-list", "-1", commit, "--not", "--remotes"):
        return False
    try:
        remote = find_remote(inner)
        tips = fetch(inner, remote, ["refs/heads/*", "refs/tags/*"]).values() if remote else ()
    except GitError:  # A commit that was fetched by its tag or hash is on no remote-tracking branch.
        return commit in inner.commits_made_here()
    return bool(inner.text("rev-list", "-1", "--stdin", commit, stdin="".join(f"^{tip}\n" for tip in tips).encode()))
