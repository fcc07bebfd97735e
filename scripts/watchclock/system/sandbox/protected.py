"""What stays read-only inside the workspace."""

import os
import re
from collections.abc import Iterable, Iterator

from watchclock.base import globs
from watchclock.base.sandbox_view import is_under
from watchclock.system.git import Git
from watchclock.system.sandbox.bounds import Bounds, SandboxOff

_MOST_PATHS = 500  # Each is a mount, and every command pays for it.
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_BETWEEN_WORDS = re.compile(r"""[\s;&|()<>=!"'`]+""")
_FOLDERS = [name.rstrip("/") for name in globs.PROTECTED if name != ".git/"]


def missing_folders(bounds: Bounds, cache: str) -> list[str]:
    """Only what exists can be mounted. git does not see an empty folder, so these can be made for the run."""
    whole = [pattern.removesuffix("**").strip("/") for pattern in bounds.protect if pattern.endswith(("/", "/**"))]
    wanted = [os.path.join(bounds.root, name) for name in (*_FOLDERS, *whole) if name and globs.is_literal(name)]
    return [folder for folder in (*wanted, cache) if bounds.can_write(folder) and not os.path.lexists(folder)]


def protected_paths(bounds: Bounds, git: Git, ours: Iterable[str], git_settings: Iterable[str]) -> set[str]:
    """`ours`: the folders that watchclock itself runs from."""
    folders = [os.path.join(bounds.root, name) for name in _FOLDERS]
    for path in (*folders, os.path.join(bounds.root, ".git")):
        if os.path.islink(path):
            raise SandboxOff(f"{path} is a link, which the sandbox cannot protect.", "Make it a real folder.")
    named = _named_files([".mcp.json", *bounds.run_outside, *git_settings], bounds.root)
    found = {*folders, *_links_in(folders), *ours, *named, *_matching(bounds, git)}
    real = {path for path in map(os.path.realpath, found) if os.path.exists(path) and is_under(path, bounds.writable)}
    real = {path for path in real if not is_under(path, [f"{bounds.root}/.git"])}
    outermost = {path for path in real if real.isdisjoint(folders_above(path))}
    if len(outermost) > _MOST_PATHS:
        raise SandboxOff(
            f"`tools.protect` names {len(outermost):,} separate paths, and the sandbox can hold {_MOST_PATHS}.",
            "Protect whole folders, like docs/**.",
        )
    return outermost


def folders_above(path: str) -> Iterator[str]:
    while (path := os.path.dirname(path)) != "/":
        yield path


def _links_in(folders: Iterable[str]) -> Iterator[str]:
    """What they lead to is read as if it lay there. A link to a folder that holds them is left out."""
    for folder in folders:
        for parent, subfolders, names in os.walk(folder):
            links = filter(os.path.islink, (os.path.join(parent, name) for name in (*subfolders, *names)))
            yield from (link for link in links if not is_under(folder, [os.path.realpath(link)]))


def _named_files(commands: Iterable[str], root: str) -> Iterator[str]:
    for command in commands:
        plain = re.sub(r"""\$\{?(CLAUDE_PROJECT_DIR|GITHUB_WORKSPACE|PWD)\}?["']?""", lambda _: root, command)
        words = [plain, *(text for _, text in _QUOTED.findall(plain)), *_BETWEEN_WORDS.split(plain)]
        yield from filter(os.path.isfile, (os.path.join(root, word) for word in words))


def _matching(bounds: Bounds, git: Git) -> Iterator[str]:
    """Whole folders where the patterns allow, and otherwise each file."""
    if not bounds.protect:
        return
    takes_back = any(pattern.startswith("!") for pattern in bounds.protect)
    files = git.text("ls-files", "-z", "--cached", "--others", "--directory").split("\0")
    paths = {f"/{file.rstrip('/')}" for file in files if file}
    for folder in {"", *paths, *(above for path in paths for above in folders_above(path))}:
        if (not takes_back and globs.matches(f"{folder}/\x01/\x01"[1:], bounds.protect)) or (
            folder in paths and globs.matches(folder[1:], bounds.protect)
        ):
            yield bounds.root + folder
