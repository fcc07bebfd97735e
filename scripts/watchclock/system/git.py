"""git, as a process. Nothing here touches a person's index, branches or edits."""

import base64
import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from watchclock.base.errors import GitError, UsageError
from watchclock.base.secrets import redact
from watchclock.system.environment import Environment
from watchclock.system.held_folders import held_folder
from watchclock.system.snapshot import take_snapshot

_SECONDS = 300
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
# Hooks and a file monitor are programs, which an agent could have planted to be run with our token.
_SAFE = ("core.hooksPath=/dev/null", "core.fsmonitor=false")
# A person's own settings must not write into their clone, or change what is read and pushed.
_PLAIN = ("gc.auto=0", "maintenance.auto=false", "core.splitIndex=false", "fetch.writeCommitGraph=false",
          "core.quotePath=false", "core.useReplaceRefs=false", "log.showSignature=false", "push.gpgSign=false",
          "push.pushOption=", "i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8",
          "log.mailmap=false")  # fmt: skip
_REFUSED = re.compile(r"40[13]|Authentication failed|could not read Username|[Pp]ermission|not granted")
_HEADER_BYTES = 100  # More than `cat-file --batch` adds to an object.
_OBJECT_NAME = re.compile(r"[0-9a-f]{40,64}")
_WHERE = ("--show-toplevel", "--git-dir", "--git-common-dir")
_HEAD_IF_ANY = ("--revs-only", "HEAD^{commit}", "--symbolic-full-name", "HEAD")
_ENDS_WITH_HEAD = re.compile(r"\n([0-9a-f]{40,64})(?:\n(HEAD|refs/.+))?\Z")
# Only these, and work on a scratch index, see scratch objects: git writes no object that it can already see.
_READS_SNAPSHOTS = frozenset({"cat-file", "ls-tree", "diff-tree"})


@dataclass(frozen=True)
class Remote:
    """Where to fetch and push. The token travels in the environment, never in a URL, an argument or a file."""

    url: str
    token: str | None = field(default=None, repr=False)


class GitFolders(NamedTuple):
    own: Path  # The .git folder of this work tree.
    common: Path  # Where the objects and settings are. In a linked worktree, it is another.


class GitObject(NamedTuple):
    name: str
    kind: str
    data: bytes


class Entry(NamedTuple):
    """What a tree has at a path."""

    mode: str
    name: str  # Of its object.


# For each path that differs between two trees: its entry in the old and in the new one. None where it has none.
Differences = dict[str, tuple[Entry | None, Entry | None]]


@dataclass(frozen=True)
class Git:
    root: Path
    env: Environment
    extra: Mapping[str, str] = field(default_factory=dict, repr=False)
    known_folders: GitFolders | None = None
    found_at: tuple[str, str] | None = None  # HEAD's commit and ref when the repository was discovered.
    is_private: bool = False  # watchclock made this repository, and no person uses it.
    scratch_objects: Path | None = None  # While this folder exists, it takes the new objects that need not last.
    compared: dict[tuple[str, str], Differences] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def discover(cls, directory: Path, env: Environment) -> "Git":
        try:
            answer = cls(directory, env).text("rev-parse", *_WHERE, *_HEAD_IF_ANY)
        except GitError as error:
            if "dubious ownership" in error.output:
                raise UsageError(error.fault, "Add the folder to git's safe.directory.") from None
            raise UsageError(
                f"{directory} is not in a git repository with a work tree.",
                "Run this in a clone or give one with -C; on Actions, put actions/checkout first.",
            ) from None
        head = _ENDS_WITH_HEAD.search(answer)
        root, own, common = answer[: head.start() if head else None].rsplit("\n", 2)
        found_at = (head[1], head[2] or "HEAD") if head else None
        return cls(Path(root), env, known_folders=_folders(directory, own, common), found_at=found_at)

    @classmethod
    def for_history(cls, directory: Path, env: Environment) -> "Git":
        """Only commits will be read, so a bare repository does as well as a clone."""
        try:
            return cls.discover(directory, env)
        except UsageError:
            if (here := cls(directory, env)).optional("rev-parse", "--is-bare-repository") == "true":
                return here
            raise

    def run(self, *args: str, stdin: bytes = b"", remote: Remote | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, remote=remote)
        if done.returncode:
            raise self.error(args[0], done.stdout + done.stderr if args[0] == "push" else done.stderr)
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"", remote: Remote | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, remote=remote)).rstrip("\n")

    def optional(self, *args: str) -> str | None:
        """The answer to a question that git answers "no" to by failing."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")

    def attempt(
        self, *args: str, stdin: bytes = b"", remote: Remote | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        try:
            return subprocess.run(
                _argv(args), input=stdin, capture_output=True, cwd=self.root, env=self._variables(args[0], remote),
                timeout=_SECONDS, check=False,
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} gave no answer in {_SECONDS} seconds.", "Check the network.") from None
        except FileNotFoundError:
            raise UsageError("git is not on PATH.", "Install git.") from None

    @contextlib.contextmanager
    def stream(self, *args: str, stdin: bytes = b"") -> Iterator[Iterator[bytes]]:
        """Output in pieces, as it comes. Leaving early stops git, so a reader pays only for what it reads."""
        with (
            _file_with(stdin) as given,
            tempfile.TemporaryFile() as said,
            subprocess.Popen(
                _argv(args), stdin=given, stdout=subprocess.PIPE, stderr=said, cwd=self.root,
                env=self._variables(args[0], None),
            ) as child,
        ):  # fmt: skip

            def pieces() -> Iterator[bytes]:
                assert child.stdout is not None
                while piece := os.read(child.stdout.fileno(), 65_536):
                    yield piece
                if child.wait():
                    said.seek(0)
                    raise self.error(args[0], said.read())

            try:
                yield pieces()
            finally:
                child.kill()

    def error(self, command: str, said: bytes) -> GitError:
        output = redact(said.decode(errors="replace"), self.env.secrets)
        lines = [
            " ".join(line.split()) for line in output.splitlines() if re.match(r"fatal|error|remote:\s*\S|!", line)
        ]
        remedy = "Check the remote and the network, and try again."
        if command not in {"fetch", "push", "ls-remote"}:
            remedy = "Check the repository with git status and git fsck."
        elif _REFUSED.search(output):
            access = "write" if command == "push" else "read"
            remedy = f"Use a token that may {access} the repository; on Actions, `permissions: contents: {access}`."
        return GitError(
            f"git {command} failed ({'; '.join(lines[:3]) or output.strip()[:200]}).", remedy, output=output
        )

    def with_variables(self, **variables: str) -> "Git":
        return replace(self, extra={**self.extra, **variables})

    def with_config(self, settings: Mapping[str, str]) -> "Git":
        return self._with_settings(settings.items())

    def _with_settings(self, settings: Iterable[tuple[str, str]]) -> "Git":
        count = int(self.extra.get("GIT_CONFIG_COUNT") or self.env.get("GIT_CONFIG_COUNT") or 0)
        variables: dict[str, str] = {}
        for key, value in settings:
            variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
        return self.with_variables(GIT_CONFIG_COUNT=str(count), **variables)

    def _variables(self, command: str, remote: Remote | None) -> dict[str, str]:
        extra = self.extra
        # A partial clone fetches a file that it lacks whenever a command reads it, and may hold no credential.
        remote = remote or Remote(f"{self.env.server_url}/", self.env.token)
        if remote.token:
            login = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
            key = f"http.{remote.url}.extraHeader"
            # The empty value drops a header that actions/checkout left, since GitHub refuses two.
            extra = self._with_settings([(key, ""), (key, f"Authorization: basic {login}")]).extra
        is_scratch = command in _READS_SNAPSHOTS or "GIT_INDEX_FILE" in extra
        if is_scratch and self.scratch_objects and self.scratch_objects.is_dir():
            extra = {**extra, "GIT_OBJECT_DIRECTORY": str(self.scratch_objects)}
        return {**self.env.inherited, **self.env.safeguards, **_QUIET, **extra}

    @cached_property
    def folders(self) -> GitFolders:
        return self.known_folders or _folders(
            self.root, *self.text("rev-parse", "--git-dir", "--git-common-dir").rsplit("\n", 1)
        )

    @property
    def directory(self) -> Path:
        """The .git folder of this work tree."""
        return self.folders.own

    def commit_of(self, revision: str) -> str | None:
        return self.optional("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def branch(self) -> str | None:
        ref = self.optional("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def head(self) -> tuple[str | None, str | None]:
        """The commit and the branch that were checked out when the repository was discovered."""
        if self.found_at is None:
            return self.commit_of("HEAD"), self.branch()
        commit, ref = self.found_at
        return commit, ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None

    def is_shallow(self) -> bool:
        return (self.folders.common / "shallow").exists()

    def refs(self, *prefixes: str) -> dict[str, str]:
        """Each ref below these, with its object's name."""
        listing = self.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.optional("merge-base", "--is-ancestor", older, newer) is not None

    def blobs(self, names: Sequence[str]) -> list[bytes | None]:
        """The contents of objects such as `<commit>:<path>`, in one process. None for what is not a file."""
        return [found.data if found and found.kind == "blob" else None for found in self.objects(names)]

    def objects(self, names: Sequence[str]) -> list[GitObject | None]:
        return _objects_in(self.run("cat-file", "--batch", stdin=_lines(names))) if names else []

    def blobs_within(self, names: Sequence[str], limit: int) -> list[bytes] | None:
        """None as soon as they prove to hold more than about `limit` bytes. A missing one is empty."""
        output = bytearray()
        with self.stream("cat-file", "--batch", stdin=_lines(names)) as pieces:
            for piece in pieces:
                output += piece
                if len(output) > limit + _HEADER_BYTES * len(names):
                    return None
        return [found.data if found else b"" for found in _objects_in(output)]

    def tree(self, revision: str, *folders: str) -> dict[str, str]:
        """Every file of a commit or tree, with its object's name."""
        entries = self.text("ls-tree", "-r", "-z", revision, "--", *folders).split("\0")
        return {path: meta.split()[2] for meta, _, path in (entry.partition("\t") for entry in entries if entry)}

    def differences(self, old: str, new: str) -> Differences:
        if old == new:
            return {}
        if not (_OBJECT_NAME.fullmatch(old) and _OBJECT_NAME.fullmatch(new)):
            return self._compare(old, new)
        if (old, new) not in self.compared:  # An object never changes, so git is asked once.
            self.compared[old, new] = self._compare(old, new)
        return dict(self.compared[old, new])

    def _compare(self, old: str, new: str) -> Differences:
        words = self.text("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new).split("\0")
        found: Differences = {}
        for meta, path in zip(words[::2], words[1::2], strict=False):
            old_mode, new_mode, old_name, new_name, _ = meta[1:].split()
            found[path] = (_entry(old_mode, old_name), _entry(new_mode, new_name))
        return found

    def changed_paths(self, old: str, new: str) -> list[str]:
        return list(self.differences(old, new))

    @contextlib.contextmanager
    def scratch_index(self) -> Iterator["Git"]:
        with held_folder() as folder:
            yield self.with_variables(GIT_INDEX_FILE=f"{folder}/index")

    def with_scratch_objects(self, folder: Path) -> "Git":
        """Snapshots go into the folder, so that files which are never committed do not pile up in .git."""
        if not (folder / "info").is_dir():
            (folder / "info").mkdir(parents=True)
            (folder / "info" / "alternates").write_bytes(bytes(self.folders.common / "objects") + b"\n")
        return replace(self, scratch_objects=folder, known_folders=self.folders)

    def files_now(self, also: Iterable[str] = ()) -> dict[str, str]:
        """Every file of the work tree with its object's name. No object is kept."""
        if self.scratch_objects or self.is_private:
            return self.tree(self.snapshot(also))
        with held_folder() as folder:
            return self.with_scratch_objects(folder / "objects").files_now(also)

    @contextlib.contextmanager
    def apart(self) -> Iterator["Git"]:
        """The objects, with an empty index and work tree. Even `apply --cached` reads and writes a work tree."""
        with held_folder() as folder:
            (root := folder / "files").mkdir()
            places = {"GIT_DIR": self.directory, "GIT_WORK_TREE": root, "GIT_INDEX_FILE": folder / "index"}
            elsewhere = self.with_variables(GIT_LFS_SKIP_SMUDGE="1", **{key: str(at) for key, at in places.items()})
            yield replace(elsewhere, root=root).with_config({"core.sparseCheckout": "false"})

    def with_entries(self, revision: str | None, entries: Mapping[str, Entry | None]) -> str:
        """A tree like the revision's, with these entries set or, where they are None, removed."""
        with self.apart() as scratch:
            if revision:
                scratch.run("read-tree", revision)
            if gone := [path for path, entry in entries.items() if entry is None]:
                scratch.run("update-index", "--force-remove", "-z", "--stdin", stdin=os.fsencode("\0".join(gone)))
            listing = "".join(f"{entry.mode} {entry.name}\t{path}\0" for path, entry in entries.items() if entry)
            scratch.run("update-index", "-z", "--index-info", stdin=os.fsencode(listing))
            return scratch.write_tree()

    def write_tree(self) -> str:
        """The index as a tree. Without the option, a partial clone fetches every file that it lacks."""
        return self.text("write-tree", "--missing-ok")

    def store(self, data: bytes) -> str:
        return self.text("hash-object", "-w", "--stdin", stdin=data)

    def with_files(self, revision: str | None, files: Mapping[str, bytes | None]) -> str:
        """A tree like the revision's, with these files written or, where they are None, removed."""
        entries = {path: None if data is None else Entry("100644", self.store(data)) for path, data in files.items()}
        return self.with_entries(revision, entries)

    def commit(self, tree: str, parent: str | None, message: str, author: tuple[str, str], *options: str) -> str:
        people = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
                  for part, value in zip(("NAME", "EMAIL"), author, strict=True)}  # fmt: skip
        named = replace(self, extra={**people, **self.extra})
        flags = (*(options or ["--no-gpg-sign"]), *(["-p", parent] if parent else []))
        return named.text("commit-tree", *flags, tree, stdin=message.encode(errors="replace"))

    def push(self, remote: Remote, refspec: str, *options: str) -> None:
        flags = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", *options)
        self.run("push", *flags, "--", remote.url, refspec, remote=remote)

    def snapshot(self, also: Iterable[str] = ()) -> str:
        """The work tree as it stands, as a tree object. `also` are files to take even though they are ignored."""
        return take_snapshot(self, also)


def _lines(names: Sequence[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


@contextlib.contextmanager
def _file_with(data: bytes) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def _objects_in(output: bytes | bytearray) -> list[GitObject | None]:
    """What `cat-file --batch` printed. None for a name that it did not find."""
    contents: list[GitObject | None] = []
    start = 0
    while start < len(output):
        end = output.index(b"\n", start)
        *first, kind, size = output[start:end].split()
        start = end + 1
        if size.isdigit():
            contents.append(GitObject(first[0].decode(), kind.decode(), bytes(output[start : start + int(size)])))
            start += int(size) + 1
        else:
            contents.append(None)
    return contents


def _entry(mode: str, name: str) -> Entry | None:
    return Entry(mode, name) if int(mode) else None


def _folders(start: Path, *names: str) -> GitFolders:
    return GitFolders(*((start / name).resolve() for name in names))


def _argv(args: Sequence[str]) -> list[str]:
    return ["git", *(part for option in (*_SAFE, *_PLAIN) for part in ("-c", option)), *args]
