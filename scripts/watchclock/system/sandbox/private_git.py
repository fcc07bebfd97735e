"""The sandbox's own copy of each `.git`. The real one, with its token, hooks and refs, is never shown.

The copy borrows the real objects, read-only. Commands can write to it, so git is never run on it from outside.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from watchclock.base.globs import escape
from watchclock.system.git import Git
from watchclock.system.sandbox.files import PROGRAMS

_OF_THE_REPOSITORY = re.compile(
    r"core\.(filemode|autocrlf|eol|ignorecase|symlinks|sparsecheckout\w*)|remote\..+\.(url|fetch)"
    r"|branch\..+\.(remote|merge)|submodule\..+\.(url|active)|(pull|push)\.(rebase|default)"
)
_OF_THE_USER = re.compile(r"user\.(name|email)|init\.defaultbranch|filter\.lfs\.\w+")
_COPIED = ("index", "shallow", "info/exclude", "info/attributes", "info/sparse-checkout")
_AUTHOR = (("user.name", "claude[bot]"), ("user.email", "41898282+claude[bot]@users.noreply.github.com"))
_GIVE_TOKEN = '!f() { test -z "$GH_TOKEN" || printf "username=x-access-token\\npassword=%s\\n" "$GH_TOKEN"; }; f'


@dataclass(frozen=True)
class GitCopy:
    folder: Path
    objects: dict[str, str]  # Where each real folder of objects is to be shown, and the folder.


def config_of(git: Git) -> list[tuple[str, str]]:
    entries = (entry.partition("\n") for entry in git.text("config", "--list", "-z").split("\0") if entry)
    return [(key, value if has_value else "true") for key, has_value, value in entries]


def submodules(git: Git) -> Iterator[Path]:
    """At any depth, checked out or not."""
    for entry in git.text("ls-files", "-z", "--stage").split("\0"):
        if entry.startswith("160000"):
            yield (folder := git.root / entry.partition("\t")[2])
            if (folder / ".git").exists():
                yield from submodules(Git(folder, git.env))


def copy_git(git: Git, folder: Path) -> GitCopy:
    asked = [part for name in ("objects", *_COPIED) for part in ("--git-path", name)]
    hash_name, objects, *copied = git.text("rev-parse", "--show-object-format", *asked).split("\n")
    for name in ("objects/info", "refs", "info"):
        (folder / name).mkdir(parents=True)
    shared = {path.name: path for path in git.directory.glob("sharedindex.*")}
    for name, source in ({name: git.root / path for name, path in zip(_COPIED, copied, strict=True)} | shared).items():
        if source.is_file():
            shutil.copy2(source, folder / name)
    branch = git.branch()
    (folder / "HEAD").write_text(f"ref: refs/heads/{branch}\n" if branch else f"{git.commit_of('HEAD')}\n", "utf-8")
    (folder / "packed-refs").write_bytes(git.run("for-each-ref", "--format=%(objectname) %(refname)"))
    settings = [("core.repositoryformatversion", "1"), ("extensions.objectformat", hash_name), ("gc.auto", "0")]
    settings += [(key, value) for key, value in config_of(git) if _OF_THE_REPOSITORY.fullmatch(key)]
    (folder / "config").write_bytes(_config_file(settings))
    borrowed = re.findall(r"^alternate: (.*)$", git.text("count-objects", "--verbose"), re.MULTILINE)
    sources = [str((git.root / objects).resolve()), *borrowed]
    shown = {f"/sandbox/borrowed/{folder.name}/objects": sources[0]} | {source: source for source in sources[1:]}
    (folder / "objects/info/alternates").write_text("".join(f"{place}\n" for place in shown), "utf-8")
    # Git LFS looks beside each borrowed folder.
    large = {f"{Path(place).parent}/lfs/objects": Path(real).parent / "lfs/objects" for place, real in shown.items()}
    return GitCopy(folder, shown | {place: str(real) for place, real in large.items() if real.is_dir()})


def ignore(copy: Path, paths: Iterable[str]) -> None:
    """For mount points that are no work, on which `git clean` and `git stash -u` would fail."""
    with (copy / "info/exclude").open("ab") as file:
        file.writelines(os.fsencode(f"\n/{escape(path)}\n") for path in paths)


def leave_alone(git: Git, copy: Path, paths: Iterable[str]) -> None:
    """For tracked files that look empty inside, so that no commit records them so."""
    if tracked := git.run("ls-files", "-z", "--", *paths):
        inside = git.with_variables(GIT_INDEX_FILE=str(copy / "index"))
        inside.run("update-index", "--no-split-index", "--assume-unchanged", "-z", "--stdin", stdin=tracked)


def git_script(program: str, root: str, copy: Path, locked: Iterable[str]) -> dict[str, bytes]:
    """The files of a folder that goes first on PATH. git.sh says why. A real sparse checkout keeps its own patterns."""
    paths = [os.path.relpath(path, root) for path in locked if path.startswith(f"{root}/")]
    if not paths or b'sparsecheckout = "true"' in (copy / "config").read_bytes():
        return {}
    patterns = ["/*\n", *(f"!/{escape(path)}\n" for path in paths)]
    (copy / "info/sparse-checkout").write_bytes(os.fsencode("".join(patterns)))
    head = f"#!/bin/sh\ngit={shlex.quote(program)} root={shlex.quote(root)} locked={PROGRAMS}/.locked\n"
    script = os.fsencode(head) + Path(__file__).with_name("git.sh").read_bytes()
    return {"git": script, ".locked": os.fsencode("\0".join(paths))}


def user_config(git: Git) -> bytes:
    """For the sandbox's home folder. git gets the agent's own token, if it has one, for our GitHub alone."""
    settings = [*_AUTHOR, *((key, value) for key, value in config_of(git) if _OF_THE_USER.fullmatch(key))]
    return _config_file([*settings, (f"credential.{git.env.server_url}.helper", _GIVE_TOKEN), ("safe.directory", "*")])


def _config_file(settings: list[tuple[str, str]]) -> bytes:
    lines = []
    for key, value in settings:
        section, *middle, name = key.split(".")
        heading = f"{section} {_quoted('.'.join(middle))}" if middle else section
        lines.append(f"[{heading}]\n\t{name} = {_quoted(value)}\n")
    return re.sub(r"(https?://)[^/\s]*@", r"\1", "".join(lines)).encode(errors="surrogateescape")


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'
