"""Turns the bounds into bubblewrap's arguments, once, before the first command. It starts from an empty system."""

import fcntl
import json
import marshal
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from watchclock.base.globs import OUTBOX
from watchclock.base.sandbox_view import is_under
from watchclock.system.environment import Environment
from watchclock.system.files import replace_file
from watchclock.system.git import Git
from watchclock.system.own_python import own_folders
from watchclock.system.sandbox.bounds import Bounds, SandboxOff, own_cache
from watchclock.system.sandbox.files import HOME, PROGRAMS, SandboxFiles
from watchclock.system.sandbox.outside import program_settings
from watchclock.system.sandbox.private_git import copy_git, git_script, ignore, leave_alone, submodules, user_config
from watchclock.system.sandbox.protected import folders_above, missing_folders, protected_paths
from watchclock.system.sandbox.toolchains import SYSTEM, credentials_among, credentials_in_workspace, toolchain_paths
from watchclock.system.sandbox.variables import PROXY_PORT, listed_variables, variables_inside

_ISOLATION = ("--unshare-user", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_Facts = dict[str, object]
Mounts = dict[str, tuple[str, ...]]  # A place inside, and the option and source that fill it.


def lay_out(files: SandboxFiles, variables: Mapping[str, str]) -> None:
    """The environment is that of the first command, since a workflow may set its toolchain up after the gate."""
    with open(files.bounds) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not os.path.exists(files.layout):
            bounds = Bounds.read_from(files.bounds)
            launch, layout = _layout(files, bounds, {**variables, **bounds.fixed})
            replace_file(Path(files.launch), marshal.dumps(launch | json.loads(Path(files.programs).read_bytes())))
            replace_file(Path(files.layout), json.dumps(layout).encode())


def _layout(files: SandboxFiles, bounds: Bounds, variables: Mapping[str, str]) -> tuple[_Facts, _Facts]:
    if is_under(bounds.home, [bounds.root]):
        remedy = "Run the job in a clone that lies below your home folder, or beside it."
        raise SandboxOff(f"The workspace holds the home folder {bounds.home}, which the sandbox must hide.", remedy)
    git = Git(Path(bounds.root), Environment({**variables, **bounds.safe_search_paths(variables)}))
    # Steps of the workflow can run between the gate and the agent, and sign in to a cloud.
    late = credentials_in_workspace(git, bounds, os.stat(files.bounds).st_mtime_ns) if bounds.for_agent else []
    late = [path for path in late if path not in bounds.masked]
    bounds = replace(bounds, masked=[*bounds.masked, *late])
    inside = variables_inside(bounds, variables)
    cache = own_cache(git.env)
    made = missing_folders(bounds, cache)
    for folder in (files.tmp, files.home, files.git, *made, *bounds.write):
        if not os.path.exists(folder):
            os.makedirs(folder)
    ours = [*own_folders(), os.path.dirname(os.path.dirname(sys.executable)), cache]
    tools = toolchain_paths(bounds, listed_variables(variables), [sys.executable]) | set(own_folders())
    shown = _outermost(
        {*filter(os.path.exists, SYSTEM), *(path for path in tools if not is_under(path, bounds.writable))}
    )
    hidden = [*bounds.masked, *credentials_among(tools, git.env.secrets)]
    hidden += [place for place in bounds.private if is_under(place, shown) and os.path.exists(place)]
    shown |= _outermost({path for path in tools if is_under(path, hidden) and not is_under(path, bounds.writable)})
    mounts: Mounts = {place: ("--ro-bind-try", place) for place in (*shown, *bounds.read)}
    mounts |= {place: ("--symlink", os.readlink(place)) for place in SYSTEM if os.path.islink(place)}
    mounts |= {place: ("--bind", place) for place in bounds.writable}
    locked = protected_paths(bounds, git, _package_for(bounds.root, ours), program_settings(git))
    in_workspace = {place: ("--ro-bind", place) for place in locked} | _git_mounts(files, git)
    ignore(Path(files.git, "0"), [os.path.relpath(path, bounds.root) for path in (*made, *bounds.masked)])
    if bounds.masked:
        leave_alone(git, Path(files.git, "0"), bounds.masked_names)
    mounts[PROGRAMS] = ("--ro-bind", _programs(files, git, bounds, locked))
    outbox = f"{bounds.root}/{OUTBOX}"
    unlocked = (
        [outbox] if is_under(outbox, locked) and os.path.isdir(outbox) and os.path.realpath(outbox) == outbox else []
    )
    in_workspace |= {place: ("--bind", place) for place in unlocked}
    mounts |= in_workspace | _own_files(files, git, bounds, [*tools, *bounds.write])
    empty = _write(f"{files.folder}/empty", b"")
    mounts |= {place: ("--tmpfs",) if os.path.isdir(place) else ("--ro-bind", empty) for place in hidden}
    pinned = {above for place in (*in_workspace, *bounds.masked) for above in folders_above(place)}
    _put_safe_programs_first(bounds, variables)
    launch: _Facts = {
        "python": sys.executable,
        "arguments": [*_ISOLATION, *_arguments(mounts, pinned, bounds)],
        "variables": inside,
        "names": bounds.names,
        "root": bounds.root,
        "domains": bounds.domains,
        "port": PROXY_PORT,
    }
    return launch, {
        "root": bounds.root,
        "head": git.commit_of("HEAD"),
        "made": made,
        "masked_late": late,
        "view": {
            "writable": bounds.writable,
            "locked": sorted(locked),
            "unlocked": unlocked,
            "shown": sorted(shown),
            "hidden": hidden,
        },
    }


def _outermost(paths: set[str]) -> set[str]:
    return {path for path in paths if paths.isdisjoint(folders_above(path))}


def _package_for(root: str, folders: Iterable[str]) -> list[str]:
    """If watchclock runs from a clone in the workspace, its launchers run again after the agent."""
    return [os.path.join(folder, "watchclock") if folder == root else folder for folder in folders]


def _git_mounts(files: SandboxFiles, git: Git) -> Mounts:
    """Our git looks into submodules, so the agent must not be able to put a repository of its own in their place."""
    mounts: Mounts = {}
    for number, root in enumerate((git.root, *submodules(git))):
        if not (root / ".git").exists():
            root.mkdir(parents=True, exist_ok=True)
            mounts[str(root)] = ("--ro-bind", str(root))
            continue
        copy = copy_git(Git(root, git.env), Path(files.git, str(number)))
        mounts |= {place: ("--ro-bind", source) for place, source in copy.objects.items()}
        if (root / ".git").is_dir():
            mounts[f"{root}/.git"] = ("--bind", str(copy.folder))
        else:
            place = f"/sandbox/git/{number}"
            mounts[place] = ("--bind", str(copy.folder))
            mounts[f"{root}/.git"] = ("--ro-bind", _write(f"{copy.folder}.link", f"gitdir: {place}\n".encode()))
    return mounts


def _programs(files: SandboxFiles, git: Git, bounds: Bounds, locked: set[str]) -> str:
    (folder := Path(files.folder, "bin")).mkdir()
    program = shutil.which("git", path=git.env.get("PATH")) or "/usr/bin/git"
    for name, content in git_script(program, bounds.root, Path(files.git, "0"), sorted(locked)).items():
        (folder / name).touch(0o700)
        (folder / name).write_bytes(content)
    return str(folder)


def _own_files(files: SandboxFiles, git: Git, bounds: Bounds, places: Iterable[str]) -> Mounts:
    """The home folder is a new one, with links to the parts of the real one that are shown."""
    for place in _outermost({place for place in places if is_under(place, [bounds.home])}):
        # A read-only folder is linked entry by entry, so that a tool can add to it, as Go adds ~/go/pkg.
        is_read_only = os.access(f"{place}/", os.R_OK) and not is_under(place, bounds.writable)
        for target in Path(place).iterdir() if is_read_only else [Path(place)]:
            link = Path(files.home, target.relative_to(bounds.home))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    if not os.path.lexists(config := f"{files.home}/.gitconfig"):
        _write(config, user_config(git))
    # Java and ssh take the home folder from here, not from HOME.
    users = _write(f"{files.folder}/passwd", f"agent:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/sh\n".encode())
    return {
        "/proc": ("--proc",),
        "/dev": ("--dev",),
        "/tmp": ("--bind", files.tmp),
        HOME: ("--bind", files.home),
        "/etc/passwd": ("--ro-bind", users),
    }


def _write(path: str, content: bytes) -> str:
    Path(path).write_bytes(content)
    return path


def _arguments(mounts: Mounts, pinned: set[str], bounds: Bounds) -> list[str]:
    # Commands own /tmp. Were the way to a mount point theirs too, they could replace it with a link.
    tops = {"/".join(place.split("/")[:3]) for place in mounts if place.startswith("/tmp/")}
    mounts = dict.fromkeys(tops, ("--tmpfs",)) | mounts
    arguments: list[str] = []
    for place in sorted(mounts):
        arguments += [*mounts[place], place]
        if place in bounds.writable:
            # A mount point cannot be renamed, even when it is covered again. So no protected path can be moved away.
            below = sorted(folder for folder in pinned if folder != place and is_under(folder, [place]))
            arguments += [word for folder in below for word in ("--ro-bind", folder, folder)]
            arguments += [*mounts[place], place] if below else []
    emptied = [place for place, mount in mounts.items() if mount == ("--tmpfs",)]
    return [*arguments, *(word for place in (*emptied, "/") for word in ("--remount-ro", place))]


def _put_safe_programs_first(bounds: Bounds, variables: Mapping[str, str]) -> None:
    """The workflow's later steps, ours among them, find `bash` and `python3` on PATH."""
    safe = bounds.safe_search_paths(variables)
    if safe.get("PATH") and variables.get("GITHUB_PATH"):
        with open(variables["GITHUB_PATH"], "a", encoding="utf-8") as file:
            file.writelines(f"{folder}\n" for folder in reversed(safe["PATH"].split(os.pathsep)))
    if "LD_LIBRARY_PATH" in safe and variables.get("GITHUB_ENV"):
        with open(variables["GITHUB_ENV"], "a", encoding="utf-8") as file:
            print(f"LD_LIBRARY_PATH={safe['LD_LIBRARY_PATH']}", file=file)
