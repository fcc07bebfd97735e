"""What a run changed, and which part of it may leave the machine."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from watchclock.base import globs
from watchclock.base.secrets import holds_secret
from watchclock.system.workspace import Workspace

MAX_BYTES = 50 * 1024 * 1024
_ADDED_LINE = re.compile(r"^\+(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Changes:
    paths: tuple[str, ...] = ()  # Those in the patch.
    patch: bytes = b""
    left_out: tuple[str, ...] = ()  # Outside `paths`, or protected.
    refusal: str = ""  # Why these changes must not be published.

    @property
    def any(self) -> bool:
        return bool(self.paths or self.left_out or self.refusal)


@dataclass(frozen=True)
class PathFilter:
    paths: Sequence[str]
    protect: Sequence[str]
    not_work: Collection[str]  # State files, and what the checks wrote.
    secrets: Sequence[str]

    def allows(self, path: str) -> bool:
        protected = f"{path.lower()}/".startswith(globs.PROTECTED) or globs.matches(path, self.protect)
        return globs.matches(path, self.paths) and not protected


def collect(workspace: Workspace, start: str, end: str, sieve: PathFilter) -> Changes:
    changed = [path for path in workspace.changed_paths(start, end) if path not in sieve.not_work]
    wanted = [path for path in changed if sieve.allows(path)]
    left_out = tuple(path for path in changed if not sieve.allows(path))
    if not wanted:
        return Changes(left_out=left_out)
    if (size := workspace.sizes(end, wanted)) > MAX_BYTES:
        return Changes(refusal=f"The changed files hold {size:,} bytes, and the limit is {MAX_BYTES:,}.")
    contents = zip(wanted, workspace.contents(end, wanted), strict=True)
    leaking = [path for path, data in contents if _leaks(workspace, end, path, data or b"", sieve.secrets)]
    clean = [path for path in wanted if path not in leaking]
    refusal = f"A secret was written to {', '.join(leaking[:10])}." if leaking else ""
    patch = workspace.patch(end, clean)
    return Changes(tuple(clean) if patch else (), patch, left_out, refusal)


def _leaks(workspace: Workspace, tree: str, path: str, data: bytes, secrets: Sequence[str]) -> bool:
    """A look-alike that the file held before, such as a test's dummy key, is not this run's doing."""
    if holds_secret(path, secrets):
        return True
    if not holds_secret(data.decode(errors="replace"), secrets):
        return False
    patch = workspace.patch(tree, [path]).decode(errors="replace")
    return "\nGIT binary patch\n" in patch or holds_secret("\n".join(_ADDED_LINE.findall(patch)), secrets)
