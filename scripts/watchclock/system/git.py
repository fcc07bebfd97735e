"""git, as a process. Nothing here touches a person's index, branches or edits."""

import base64
import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from watchclock.base.errors import GitError, UsageError
from watchclock.base.secrets import redact
from watchclock.system.environment import Environment

_SECONDS = 300
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
# Hooks and a file monitor are programs, which an agent could have planted to be run with our token.
_OPTIONS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "gc.auto=0",
            "maintenance.auto=false", "log.showSignature=false", "push.gpgSign=false")  # fmt: skip
_REFUSED = re.compile(r"40[13]|Authentication failed|could not read Username|[Pp]ermission|not granted")


@dataclass(frozen=True)
class Remote:
    """Where to fetch and push. The token travels in the environment, never in a URL, an argument or a file."""

    url: str
    token: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Git:
    root: Path
    env: Environment
    extra: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def discover(cls, directory: Path, env: Environment) -> "Git":
        try:
            return cls(Path(cls(directory, env).text("rev-parse", "--show-toplevel")), env)
        except GitError as error:
            if "dubious ownership" in error.output:
                raise UsageError(error.fault, "Add the folder to git's safe.directory.") from None
            raise UsageError(
                f"{directory} is not in a git repository with a work tree.",
                "Run this in a clone or give one with -C; on Actions, put actions/checkout first.",
            ) from None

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
                _argv(args), input=stdin, capture_output=True, cwd=self.root, env=self._variables(remote),
                timeout=_SECONDS, check=False,
            )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} gave no answer in {_SECONDS} seconds.", "Check the network.") from None
        except FileNotFoundError:
            raise UsageError("git is not on PATH.", "Install git.") from None

    @contextlib.contextmanager
    def stream(self, *args: str) -> Iterator[Iterator[bytes]]:
        """Output in pieces, as it comes. Leaving early stops git, so a reader pays only for what it reads."""
        with (
            tempfile.TemporaryFile() as said,
            subprocess.Popen(
                _argv(args), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=said, cwd=self.root,
                env=self._variables(None),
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
            " ".join(line.split()) for line in output.splitlines() if line.startswith(("fatal", "error", "remote", "!"))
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

    def _variables(self, remote: Remote | None) -> dict[str, str]:
        variables = {**self.env.inherited, **self.env.safeguards, **_QUIET, **self.extra}
        if remote and remote.token:
            login = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
            first = int(variables.get("GIT_CONFIG_COUNT") or 0)
            # The empty value drops a header that actions/checkout left, since GitHub refuses two.
            for number, value in enumerate(("", f"Authorization: basic {login}"), first):
                variables[f"GIT_CONFIG_KEY_{number}"] = f"http.{remote.url}.extraHeader"
                variables[f"GIT_CONFIG_VALUE_{number}"] = value
            variables["GIT_CONFIG_COUNT"] = str(first + 2)
        return variables

    @cached_property
    def directory(self) -> Path:
        """The .git folder of this work tree."""
        return Path(self.text("rev-parse", "--absolute-git-dir"))

    def commit_of(self, revision: str) -> str | None:
        return self.optional("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def branch(self) -> str | None:
        ref = self.optional("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.optional("merge-base", "--is-ancestor", older, newer) is not None

    def blobs(self, names: Sequence[str]) -> list[bytes | None]:
        """The contents of objects such as `<commit>:<path>`, in one process. None for what is not a file."""
        output = (
            self.run("cat-file", "--batch", stdin=os.fsencode("".join(f"{name}\n" for name in names))) if names else b""
        )
        contents: list[bytes | None] = []
        start = 0
        for _ in names:
            end = output.index(b"\n", start)
            *_, kind, size = output[start:end].split()
            start = end + 1
            if size.isdigit():
                contents.append(output[start : start + int(size)] if kind == b"blob" else None)
                start += int(size) + 1
            else:
                contents.append(None)
        return contents

    def tree(self, revision: str, *folders: str) -> dict[str, str]:
        """Every file of a commit or tree, with its object's name."""
        entries = self.text("ls-tree", "-r", "-z", revision, "--", *folders).split("\0")
        return {path: meta.split()[2] for meta, _, path in (entry.partition("\t") for entry in entries if entry)}

    def changed_paths(self, old: str, new: str) -> list[str]:
        return [path for path in self.text("diff-tree", "-r", "-z", "--name-only", old, new).split("\0") if path]

    @contextlib.contextmanager
    def scratch_index(self) -> Iterator["Git"]:
        with tempfile.TemporaryDirectory(prefix="watchclock-") as folder:
            yield self.with_variables(GIT_INDEX_FILE=f"{folder}/index")

    def with_files(self, revision: str | None, files: Mapping[str, bytes | None]) -> str:
        """A tree like the revision's, with these files written or, where they are None, removed."""
        kept = {path: data for path, data in files.items() if data is not None}
        blobs = {path: self.text("hash-object", "-w", "--stdin", stdin=data) for path, data in kept.items()}
        with self.scratch_index() as scratch:
            if revision:
                scratch.run("read-tree", revision)
            if gone := [path for path in files if path not in kept]:
                scratch.run("update-index", "--force-remove", "--", *gone)
            listing = "".join(f"100644 {blob}\t{path}\0" for path, blob in blobs.items())
            scratch.run("update-index", "-z", "--index-info", stdin=os.fsencode(listing))
            return scratch.text("write-tree")

    def commit(self, tree: str, parent: str | None, message: str, author: tuple[str, str]) -> str:
        name, address = author
        signed = self.with_variables(
            GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=address, GIT_COMMITTER_NAME=name, GIT_COMMITTER_EMAIL=address
        )
        parents = ["-p", parent] if parent else []
        return signed.text("commit-tree", "--no-gpg-sign", *parents, tree, stdin=message.encode(errors="replace"))

    def push(self, remote: Remote, refspec: str, *options: str) -> None:
        flags = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", *options)
        self.run("push", *flags, "--", remote.url, refspec, remote=remote)

    def snapshot(self, also: Iterable[str] = ()) -> str:
        """The work tree as it stands, as a tree object. `also` are files to take even though they are ignored."""
        with self.scratch_index() as scratch:
            if (self.directory / "index").exists():  # Its record of file times saves hashing every file.
                shutil.copy2(self.directory / "index", scratch.extra["GIT_INDEX_FILE"])
            added = scratch.attempt("add", "--all", "--ignore-errors")
            if added.returncode > 1:  # 1: it passed over something that git cannot hold, such as an empty repository.
                raise self.error("add", added.stderr)
            if present := [path for path in also if (self.root / path).is_file()]:
                scratch.run("add", "--force", "--", *present)
            return scratch.text("write-tree")


def _argv(args: Sequence[str]) -> list[str]:
    return ["git", *(part for option in _OPTIONS for part in ("-c", option)), *args]
