"""Which paths may be written, and which hold credentials."""

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from watchclock.guard.policy import Policy
from watchclock.guard.refusal import OWN_FILES, Refusal, excerpt, is_known, known_start, unknown_names

# The same as `globs.PROTECTED` and `globs.OUTBOX`, which are too slow to import for every call.
_PROTECTED = (".github", ".claude", ".git")
_OUTBOX = ".watchclock/outbox"
_SCRATCH = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders", "/dev/shm")
# What the runner, Claude Code and other runs of ours keep in those folders.
_OTHERS_SCRATCH = ("watchclock", "claude", "_runner", "_github", "git-credentials")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd")
# The runner applies what is written to these files to every later step.
_RUNNER_FILES = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE")

_SECRET_DIRECTORIES = ("/.ssh/", "/.gnupg/", "/.config/gh/", "/.config/gcloud/")
# In a repository these hold deployment files.
_CLOUD_DIRECTORIES = ("/.aws/", "/.azure/", "/.kube/")
_SECRET_ENDINGS = (
    *("/.netrc", "/_netrc", "/.git-credentials", "/.pypirc", "/.pgpass", "/.vault-token", "/.credentials.json"),
    *("/.credentials", "/.claude.json", "/.docker/config.json", "/.cargo/credentials.toml", "/.gem/credentials"),
    *("/id_rsa", "/id_dsa", "/id_ecdsa", "/id_ed25519", ".p12", ".pfx", ".key", "private.pem", "privkey.pem"),
    *("/key.pem", "-key.pem", "_key.pem", ".key.pem", "privatekey.pem", "/.aws/credentials", "/.kube/config"),
    *("/etc/shadow", "/.envrc", "/.codex/auth.json", "/.config/git/credentials", "/.config/hub", ".tfrc.json"),
    *("/credentials.json", "/service-account.json", "/service_account.json", "/client_secret.json"),
    *("/prod.env", "/production.env", "/local.env", "secret.env", "secrets.env", "credentials.env"),
    "/.git/config",  # On Actions the checkout's token is kept here.
)
_TEMPLATES = (".example", ".sample", ".template", ".dist", ".defaults", ".schema", ".d.ts")
_HARMLESS_ENDINGS = (*_TEMPLATES, ".md", ".pub", "/known_hosts", "public.key", "public_key.pem", "public-key.pem")


class Disk:
    """All that the rules may ask of the file system. Paths are absolute."""

    def __init__(
        self,
        home: str,
        resolve: Callable[[str], str],
        glob: Callable[[str], list[str]],
        exists: Callable[[str], bool],
        read: Callable[[str], str],  # Empty for anything but a file.
    ) -> None:
        self.home = home
        self.resolve = resolve
        self.glob = glob
        self.exists = exists
        self.read = read


class Paths:
    """Judges a path both as it is spelled and where its links lead."""

    def __init__(self, policy: Policy, disk: Disk) -> None:
        self.policy = policy
        self.disk = disk
        self._roots = (posixpath.normpath(policy.workspace), disk.resolve(policy.workspace))
        self._private = [disk.resolve(path) for path in policy.private]

    def write(self, path: str, cwd: str, *, shell: bool = False, whole: bool = False) -> Iterator[Refusal]:
        """A `shell` command may use globs and scratch directories. `whole` also changes all that lies below."""
        full = _absolute(path, cwd)
        if not is_known(full):
            yield from self._write_unknown(full)
            return
        if shell and any(_inside(posixpath.normpath(full), device) for device in _DEVICES):
            return
        for match in self._expand(full) if shell else [full]:
            spelled, real = posixpath.normpath(match), self.disk.resolve(match)
            if any(self._is_protected(form, whole) for form in (spelled, real)):
                yield Refusal("protected-path", f"{excerpt(path)} is protected from writing")
            if self._is_private(real, whole):
                yield Refusal(OWN_FILES, f"{excerpt(path)} belongs to watchclock")
            strays = self._relative(spelled) is not None or (path[:1] != "/" and self._relative(cwd) is not None)
            if self._relative(real) is None and not (shell and not strays and self._is_scratch(real)):
                yield Refusal("outside-workspace", f"{excerpt(path)} is outside the workspace")

    def read(self, path: str, cwd: str, *, whole: bool = False, expand: bool = True) -> Iterator[Refusal]:
        full = _absolute(path, cwd)
        forms = [full]
        if is_known(full):
            matches = self._expand(full) if expand else [full]
            forms += [form for match in matches for form in (match, self.disk.resolve(match))]
        for form in map(posixpath.normpath, forms):
            sweeps_home = whole and _inside(self.disk.home, form) and self._relative(form) is None
            if sweeps_home or self._is_credential(form):
                yield Refusal("read-credentials", f"{excerpt(path)} may hold credentials")
                return

    def is_workspace(self, path: str, cwd: str) -> bool:
        return posixpath.normpath(_absolute(path, cwd)) in self._roots

    def is_in_workspace(self, path: str, cwd: str) -> bool:
        return self._relative(self.disk.resolve(_absolute(path, cwd))) is not None

    def is_own_scratch(self, full: str) -> bool:
        """Whether a path, with all that its globs match, lies in a temporary folder and holds nothing of ours."""
        kept = (*self._roots, *self._private)
        for path in map(self.disk.resolve, self._expand(full)):
            root = next((root for root in _SCRATCH if _inside(path, root)), path)
            name = path[len(root) + 1 :]
            if not name or name.startswith((*_OTHERS_SCRATCH, *"*?[", ".*")) or not self._is_scratch(path):
                return False
            if _inside(self.disk.home, path) or any(_inside(path, ours) or _inside(ours, path) for ours in kept):
                return False
        return True

    def _write_unknown(self, full: str) -> Iterator[Refusal]:
        """Judge a path that has an unknown part by the parts that are known."""
        if any(name in _RUNNER_FILES for name in unknown_names(full)):
            yield Refusal("outside-workspace", f"{excerpt(full)} changes the workflow's later steps")
        if any(part in _PROTECTED for part in full.lower().split("/")):
            yield Refusal("protected-path", f"{excerpt(full)} is protected from writing")
        if known_start(full):
            yield from self.write(known_start(full) + "_" + full.rpartition("\ue001")[2], "/", shell=True)

    def _expand(self, full: str) -> list[str]:
        return [full, *self.disk.glob(full)] if any(sign in full for sign in "*?[") else [full]

    def _relative(self, path: str) -> str | None:
        return next((path[len(root) :].lstrip("/") for root in self._roots if _inside(path, root)), None)

    def _is_private(self, path: str, whole: bool) -> bool:
        # A temporary worktree may lie inside a private directory, and stays writable.
        in_workspace = self._relative(path) is not None
        return any(
            _inside(path, ours) or (whole and _inside(ours, path))
            for ours in self._private
            if not (in_workspace and _inside(self._roots[1], ours))
        )

    def _is_scratch(self, path: str) -> bool:
        in_home = _inside(path, self.disk.home) and self.disk.home not in (*_SCRATCH, "/")
        return not in_home and any(_inside(path, directory) for directory in _SCRATCH)

    def _is_protected(self, path: str, whole: bool) -> bool:
        relative = self._relative(path)
        if relative is None:
            return False
        # Lower case, because a Mac's disk takes `.GitHub` for `.github`.
        parts = relative.lower().split("/")
        if parts[0] in _PROTECTED or ".git" in parts or (whole and not relative):
            return True
        if f"{relative}/".startswith(f"{_OUTBOX}/"):
            return False
        if whole and any(glob.lstrip("/").startswith(f"{relative}/") for glob in self.policy.protect):
            return True
        return _matches(relative, self.policy.protect)

    def _is_credential(self, path: str) -> bool:
        lower = path.lower()
        name = posixpath.basename(lower)
        if lower.endswith(_HARMLESS_ENDINGS):
            return False
        outside = self._relative(path) is None
        return (
            name.rstrip("*") == ".env"
            or (name.startswith(".env.") and not any(word in name for word in _TEMPLATES))
            or lower.endswith(_SECRET_ENDINGS)
            or any(directory in f"{lower}/" for directory in _SECRET_DIRECTORIES)
            or (lower.startswith("/proc/") and name == "environ")
            or lower.startswith(("/run/secrets", "/var/run/secrets"))
            or (name.startswith("git-credentials-") and name.endswith(".config"))
            or (outside and (name == ".npmrc" or any(directory in f"{lower}/" for directory in _CLOUD_DIRECTORIES)))
        )


def _matches(path: str, globs: tuple[str, ...]) -> bool:
    """Importing the matcher costs as much as the rest of a call, so ask it only where literal parts leave doubt."""
    candidates = [glob for glob in globs if _may_match(glob, path)]
    if not candidates:
        return False
    last = candidates[-1]
    if not any(sign in last for sign in "![\\") and _starts_like(path, last):
        return True
    from watchclock.base.globs import matches

    return matches(path, globs)


def _starts_like(path: str, glob: str) -> bool:
    """Whether the path or a folder above it fits part for part. That is enough for a match, though not needed."""
    parts, wanted = path.split("/"), glob.split("/")
    deep_enough = len(parts) == len(wanted) if wanted[-1] == "*" else len(parts) >= len(wanted)
    return bool(path) and deep_enough and all(map(fnmatchcase, parts, wanted))


def _may_match(glob: str, path: str) -> bool:
    if any(sign in glob for sign in "![\\"):
        return True
    return all(part in path for part in re.split(r"[*?/]", glob) if part.isascii() and part != ".")


def _absolute(path: str, cwd: str) -> str:
    full = posixpath.join(cwd, path) if is_known(path[:1]) else path
    return "/" + full.lstrip("/") if full.startswith("//") else full


def _inside(path: str, directory: str) -> bool:
    return path == directory or path.startswith(directory.rstrip("/") + "/")
