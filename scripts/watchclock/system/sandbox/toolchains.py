"""Which of this machine's files the sandbox shows: the system, and the toolchains that the environment names."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from watchclock.base.sandbox_view import is_under
from watchclock.base.secrets import redact
from watchclock.system.git import Git
from watchclock.system.sandbox.bounds import SEARCH_PATHS, Bounds
from watchclock.system.sandbox.variables import TOOLCHAINS
from watchclock.system.survey import is_cache

# Not /run, /var, /tmp or /home: they hold credentials, and the sockets of services such as Docker.
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store", "/sys")
# What belongs to a `bin` folder, where the folder above it also holds other things.
_BESIDE_BIN = (
    "bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "version", "versions", "installs", "plugins", "tools",
)  # fmt: skip
_INSTALLED_AT_HOME = (
    ".rustup", ".tool-versions", ".cache/Cypress", ".cache/ms-playwright", ".cache/node/corepack",
    ".cache/pypoetry/virtualenvs", ".local/share/uv/python", ".local/share/virtualenvs",
)  # fmt: skip
_SYSTEM_SETTINGS = ("environment", "gitconfig", "npmrc", "pip.conf", "profile", "bash.bashrc")
_CREDENTIAL_NAME = re.compile(
    r"\.env(rc|\.(?!example|sample|template).+)?|\.(netrc|pypirc)"
    r"|\.?(git-)?credentials(\.(json|toml|ya?ml|txt|ini|xml))?|gha-creds-.*|.*\.key"
)
_IN_A_FOLDER = (".env", "settings.local.json", ".git/config", "*/.git/config", "*/*/.git/config")
_DATA = ("", ".json", ".pem", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".properties")
_FEW_FILES = 20
_LOGIN_SETTING = re.compile(r"(?im)^\S*(_auth|token|password|secret)\S* *= *[^\s$]")
_LARGEST_SETTINGS_FILE = 32_768


def toolchain_paths(bounds: Bounds, variables: Mapping[str, str], programs: Iterable[str]) -> set[str]:
    """`programs` are more that must run inside."""
    path, *others = (variables.get(name, "").split(os.pathsep) for name in SEARCH_PATHS)
    found = {folder for folders in others for folder in folders}
    found |= {variables[name] for name in TOOLCHAINS if name in variables}
    found |= {os.path.join(bounds.home, name) for name in _INSTALLED_AT_HOME}
    pending, seen = [*path, *map(os.path.dirname, programs)], set()
    while pending:
        folder = os.path.normpath(pending.pop())
        if folder in seen or not os.path.isabs(folder) or is_under(folder, SYSTEM[:7]):
            continue
        seen.add(folder)
        found.update(_installation(folder, bounds))
        pending += [os.path.realpath(folder), *_linked_folders(folder)]
    spellings = {spelling for place in found if os.path.isabs(place) for spelling in _spellings(place)}
    return {place for place in spellings if os.path.exists(place) and not _holds_private(place, bounds)}


def _spellings(place: str) -> tuple[str, str]:
    return os.path.normpath(place), os.path.realpath(place)


def _holds_private(place: str, bounds: Bounds) -> bool:
    real = os.path.realpath(place)
    kept_out = (bounds.root, "/run", "/var/run", "/proc", "/dev", *bounds.private)
    return any(is_under(folder, [real]) for folder in kept_out) or os.path.exists(f"{real}/.git/config")


def _installation(folder: str, bounds: Bounds) -> list[str]:
    """A folder of programs, and what they need around them."""
    packages, inside, _ = folder.partition("/node_modules/")
    if inside:
        return [f"{packages}/node_modules"]
    above, name = os.path.split(folder)
    if _holds_private(folder, bounds):
        return [entry.path for entry in _entries(folder) if entry.is_file() and os.access(entry.path, os.X_OK)]
    if name not in {"bin", "sbin", "shims"}:
        return [folder]
    # Such as ~/.cargo and ~/.local, where a login lies beside the programs.
    is_settings_folder = os.path.dirname(os.path.realpath(above)) == bounds.home and "/." in above
    if is_settings_folder or _holds_private(above, bounds):
        return [folder, *(f"{above}/{part}" for part in _BESIDE_BIN)]
    return [above]


def _linked_folders(folder: str) -> Iterator[str]:
    for entry in _entries(folder):
        if entry.is_symlink() and os.path.isfile(entry.path) and os.access(entry.path, os.X_OK):
            yield os.path.dirname(os.path.join(os.path.realpath(folder), os.readlink(entry.path)))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def credential_files(paths: Iterable[str], secrets: Iterable[str]) -> list[str]:
    """Those that are named like a file of credentials, or have one in them."""
    known = tuple(secrets)

    def holds_one(path: Path) -> bool:
        if path.is_symlink() or not (path.is_file() and os.access(path, os.R_OK) and path.stat().st_size):
            return False
        if _CREDENTIAL_NAME.fullmatch(path.name):
            return True
        if path.stat().st_size > _LARGEST_SETTINGS_FILE or os.access(path, os.X_OK):
            return False
        text = path.read_text(errors="replace")
        is_settings = path.name.endswith(("rc", "rc.yml", ".conf", "environment"))
        return redact(text, known) != text or bool(is_settings and _LOGIN_SETTING.search(text))

    return [path for path in paths if holds_one(Path(path))]


def credentials_in_workspace(git: Git, bounds: Bounds, after_ns: int = 0) -> list[str]:
    """Among untracked files and changed dotfiles. `after_ns` leaves out those that have not changed since that time."""
    names = [name for name in git.text("ls-files", "-z", "--modified").split("\0") if _may_be_settings(name)]
    for name in filter(None, git.text("ls-files", "-z", "--others", "--directory").split("\0")):
        if name.endswith("/"):
            names += _in_untracked_folder(Path(bounds.root, name))
        elif "/" not in name or _may_be_a_login(name):  # Most sign-in steps leave their files at the top.
            names.append(name)
    paths = sorted({os.path.join(bounds.root, name) for name in names})
    plain = [path for path in paths if os.path.realpath(path) == path and os.path.isfile(path)]
    new = [path for path in plain if os.stat(path).st_ctime_ns > after_ns and not is_under(path, [*bounds.let_in])]
    return credential_files(new, git.env.secrets)


def _in_untracked_folder(folder: Path) -> list[str]:
    """A folder of keys is small. In a large one, such as installed packages, only a second checkout is looked for."""
    entries = [] if is_cache(folder.name) else _entries(str(folder))
    logins = [entry.path for entry in entries if _may_be_a_login(entry.name)] if len(entries) <= _FEW_FILES else []
    return [*logins, *(str(path) for pattern in _IN_A_FOLDER for path in folder.glob(pattern))]


def _may_be_a_login(path: str) -> bool:
    return _may_be_settings(path) or os.path.splitext(path)[1] in _DATA


def credentials_among(shown: Iterable[str], secrets: Iterable[str]) -> list[str]:
    """What to hide again, of the system and at the top of each toolchain."""
    tops = [entry.path for place in shown for entry in _entries(place) if _may_be_settings(entry.name)]
    tops += [f"{place}/etc/npmrc" for place in ("/usr", "/usr/local", *shown)]
    return [*credential_files([*tops, *(f"/etc/{name}" for name in _SYSTEM_SETTINGS)], secrets), *_ours_alone("/etc")]


def _may_be_settings(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(".") or name.endswith(".conf") or _CREDENTIAL_NAME.fullmatch(name) is not None


def _ours_alone(folder: str) -> Iterator[str]:
    """What this user may read and others may not, such as /etc/shadow for root."""
    for entry in _entries(folder):
        if entry.is_symlink() or not os.access(entry.path, os.R_OK):
            continue
        if not entry.stat().st_mode & stat.S_IROTH:
            yield entry.path
        elif entry.is_dir():
            yield from _ours_alone(entry.path)
