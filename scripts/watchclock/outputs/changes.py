"""What a run changed, and which part of it may leave the machine. Each change is in the patch, or has a reason."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from watchclock.base import globs
from watchclock.base.patches import with_lfs_pointers
from watchclock.base.secrets import holds_secret
from watchclock.outputs.left_out import LeftOut, listed
from watchclock.outputs.others_changes import ACTIONS_COPIES, OthersChanges
from watchclock.system import lfs, submodules
from watchclock.system.git import Differences, Entry
from watchclock.system.survey import Survey
from watchclock.system.workspace import MAX_PATCH_BYTES, Workspace

MAX_BYTES = 50 * 1024 * 1024
_NAMED_PATHS = 30  # So many always fit on a command line.
_ADDED_LINE = re.compile(r"^\+(.*)", re.MULTILINE)
_OUTBOX_RULE = str(PurePosixPath(globs.OUTBOX).with_name(".gitignore"))

Entries = dict[str, Entry | None]


@dataclass(frozen=True)
class Changes:
    paths: tuple[str, ...] = ()  # Those in the patch.
    patch: bytes = b""
    left_out: Mapping[str, LeftOut] = field(default_factory=dict)
    refusal: str = ""  # Why these changes must not be published.
    mixed: tuple[str, ...] = ()  # Files in the patch that had changes before the work too.

    @property
    def any(self) -> bool:
        return bool(self.paths or self.refusal) or any(why.is_work for why in self.left_out.values())


@dataclass(frozen=True)
class PathFilter:
    paths: Sequence[str]
    protect: Sequence[str]
    not_work: Collection[str]  # State files, and what the checks wrote.
    secrets: Sequence[str]

    def is_protected(self, path: str) -> bool:
        return f"{path.lower()}/".startswith(globs.PROTECTED) or globs.matches(path, self.protect)

    def allows(self, path: str) -> bool:
        return globs.matches(path, self.paths) and not self.is_protected(path)

    def may_be_work(self, path: str) -> bool:
        is_ours = path == _OUTBOX_RULE or f"{path}/".startswith((f"{ACTIONS_COPIES}/", f"{globs.OUTBOX}/"))
        return path not in self.not_work and not is_ours


def collect(
    workspace: Workspace, start: str, end: str, allowed: PathFilter, others: OthersChanges, survey: Survey
) -> Changes:
    """`start` and `end` are the workspace's snapshots before and after the work."""
    differences = workspace.differences(others.ground, end)
    before = workspace.differences(workspace.base, start) if differences else {}
    if differences and others.ground != workspace.base:  # A pull leaves a submodule's checkout where it was.
        moved = workspace.differences(start, end)
        before |= {path: pair for path, pair in differences.items() if path not in moved and _is_repository(pair[1])}
    left_out, wanted = _unseen(survey, differences), Entries()
    for path, (old, new) in differences.items():
        if not allowed.may_be_work(path) or _is_others(path, old, new, others, survey):
            continue
        if path in before and before[path][1] == new:
            if allowed.allows(path) and _was_edited(workspace.root / path, old, new):
                left_out[path] = LeftOut.EARLIER
        elif path in others.replaced:
            left_out[path] = LeftOut.REPLACED
        elif path in others.checked_out:
            left_out[path] = LeftOut.CHECKED_OUT
        elif why := _reason(workspace, path, old, new, allowed):
            left_out[path] = why
        else:
            wanted[path] = new
    left_out |= dict.fromkeys(_in_the_way(wanted, differences), LeftOut.IN_THE_WAY)
    wanted = {path: entry for path, entry in wanted.items() if path not in left_out}
    changes = _packed(workspace, others.ground, end, wanted, allowed.secrets) if wanted else Changes()
    if unresolved := [path for path in survey.in_conflict if path in wanted]:
        changes = replace(changes, refusal=changes.refusal or f"A merge conflict was left in {listed(unresolved)}.")
    named = {path: why for path, why in (left_out | dict(changes.left_out)).items() if allowed.may_be_work(path)}
    return replace(changes, left_out=named, mixed=tuple(path for path in changes.paths if path in before))


def review(workspace: Workspace, base: str, tree: str, allowed: PathFilter, pointers: Mapping[str, str]) -> Changes:
    """The same rules for a tree that another machine's patch made. `pointers` are that patch's."""
    differences = workspace.differences(base, tree)
    wanted = {path: new for path, (_, new) in differences.items()}
    added = {path for path, (old, new) in differences.items() if _is_repository(new) and not _is_repository(old)}
    nested = added - submodules.submodule_paths(workspace.git, tree) if added else set()
    if forbidden := [
        path for path in wanted if path in nested or not (allowed.allows(path) and allowed.may_be_work(path))
    ]:
        return Changes(left_out=dict.fromkeys(forbidden, LeftOut.PROTECTED))
    changes = _packed(workspace, base, tree, wanted, allowed.secrets) if wanted else Changes()
    carried = {path: pointers[path] for path in changes.paths if path in pointers}
    return replace(changes, patch=with_lfs_pointers(changes.patch, carried))


def _unseen(survey: Survey, differences: Differences) -> dict[str, LeftOut]:
    groups = {
        LeftOut.IGNORED: [path for path in survey.ignored if path not in differences and path != _OUTBOX_RULE],
        LeftOut.UNREADABLE: [*survey.unreadable, *(path for path in survey.untracked if path not in differences)],
        LeftOut.IN_SUBMODULE: survey.in_submodules,
        LeftOut.NESTED: survey.in_repositories,
    }
    return {path: why for why, paths in groups.items() for path in paths}


def _is_others(path: str, old: Entry | None, new: Entry | None, others: OthersChanges, survey: Survey) -> bool:
    if path in survey.empty_placeholders and (old is None or path in others.replaced):
        return True
    return any(path in theirs and theirs[path] == new for theirs in (others.pulled, others.replaced))


def _is_repository(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == submodules.MODE


def _was_edited(place: Path, old: Entry | None, new: Entry | None) -> bool:
    """False for a second checkout, and for a file that differs only because its attributes were added later."""
    if _is_repository(new):
        return old is not None
    if not (old and new and old.mode == new.mode and place.is_file()):
        return True
    data = place.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest() != old.name


def _reason(
    workspace: Workspace, path: str, old: Entry | None, new: Entry | None, allowed: PathFilter
) -> LeftOut | None:
    git = workspace.git
    if _is_repository(new) and not _is_repository(old) and not submodules.is_added_submodule(git, path):
        return LeftOut.NESTED
    if not allowed.allows(path):
        return LeftOut.PROTECTED if allowed.is_protected(path) else LeftOut.OUTSIDE
    if new and _is_repository(new) and submodules.is_unpushed(git, path, new.name, workspace.base, workspace.remote):
        return LeftOut.UNPUSHED_SUBMODULE
    return None


def _in_the_way(wanted: Entries, differences: Differences) -> list[str]:
    """A file cannot take the place of a folder, nor a folder that of a file, whose removal is not published."""
    staying = {path for path, (old, _) in differences.items() if old and path not in wanted}
    if not staying:
        return []
    folders = {folder for path in staying for folder in _folders_of(path)}
    return [path for path, new in wanted.items() if new and (path in folders or staying & _folders_of(path))]


def _folders_of(path: str) -> set[str]:
    return set(map(str, PurePosixPath(path).parents))


def _packed(workspace: Workspace, ground: str | None, tree: str, wanted: Entries, secrets: Sequence[str]) -> Changes:
    """`tree` has the wanted changes, and may have others."""
    files = {path: entry for path, entry in wanted.items() if entry and not _is_repository(entry)}
    objects = [entry.name for entry in files.values()]
    if (read := workspace.contents(objects, MAX_BYTES)) is None:
        return _too_large(workspace.size(objects))
    contents = dict(zip(files, read, strict=True))
    in_lfs = _new_in_lfs(workspace, ground, files, contents)
    if (size := sum(map(len, read)) + sum(lfs.size_behind(contents[path]) for path in in_lfs)) > MAX_BYTES:
        return _too_large(size)
    wanted, left_out = dict(wanted), {}
    for path in in_lfs:
        if (content := lfs.content_behind(workspace.git, contents[path], workspace.remote)) is None:
            left_out[path] = LeftOut.NO_LFS_OBJECT
        else:
            contents[path], wanted[path] = content, Entry(files[path].mode, workspace.git.store(content))
    leaking = [path for path in wanted if _leaks(workspace, ground, path, wanted[path], contents.get(path), secrets)]
    clean = {path: entry for path, entry in wanted.items() if path not in leaking and path not in left_out}
    patch = workspace.patch(ground, clean) if in_lfs or not clean else _patch_of(workspace, ground, tree, clean)
    if len(patch) > MAX_PATCH_BYTES:
        return Changes(refusal=f"The changes make a patch of {len(patch):,} bytes, over {MAX_PATCH_BYTES:,}.")
    patch = with_lfs_pointers(patch, {path: files[path].name for path in in_lfs if path in clean})
    return Changes(tuple(clean), patch, left_out, f"A secret was written to {listed(leaking)}." if leaking else "")


def _patch_of(workspace: Workspace, ground: str | None, tree: str, wanted: Entries) -> bytes:
    """Building a tree of these changes alone takes three more processes, so it is the last choice."""
    if not (others := workspace.differences(ground, tree).keys() - wanted.keys()):
        return workspace.patch(ground, tree)
    # To git, a path also means everything under it.
    if len(wanted) <= _NAMED_PATHS and all(wanted.keys().isdisjoint(_folders_of(path)) for path in others):
        return workspace.patch(ground, tree, only=list(wanted))
    return workspace.patch(ground, wanted)


def _too_large(size: int) -> Changes:
    return Changes(refusal=f"The changed files hold {size:,} bytes, and the limit is {MAX_BYTES:,}.")


def _new_in_lfs(
    workspace: Workspace, ground: str | None, files: Mapping[str, Entry], contents: Mapping[str, bytes]
) -> list[str]:
    """The server has the object of a file that was only moved or copied."""
    if not (pointers := [path for path, data in contents.items() if lfs.may_be_pointer(data)]):
        return []
    known = set(workspace.git.tree(ground).values()) if ground else set()
    return sorted(path for path in lfs.tracked(workspace.git, pointers) if files[path].name not in known)


def _leaks(
    workspace: Workspace, ground: str | None, path: str, entry: Entry | None, data: bytes | None, secrets: Sequence[str]
) -> bool:
    """A look-alike that the file held before, such as a test's dummy key, is not this run's doing."""
    if holds_secret(path, secrets):
        return True
    if not (data and holds_secret(data.decode(errors="replace"), secrets)):
        return False
    patch = workspace.patch(ground, {path: entry}).decode(errors="replace")
    return "\nGIT binary patch\n" in patch or holds_secret("\n".join(_ADDED_LINE.findall(patch)), secrets)
