"""Starts a watchclock command from a clone, with nothing installed.

The command always runs in a private environment, in isolated mode. There, and so in the hooks that it starts, the
package comes from this folder, whatever lies in the working directory or on PYTHONPATH. The environment borrows the
libraries of the calling Python when those will do, and otherwise gets its own from the lock.

Every tick passes through here, so this file imports little. Python 3.6 must be able to import it.
"""

import hashlib
import os
import sys

OLDEST_PYTHON = (3, 11)
SCRIPTS = os.path.dirname(os.path.realpath(__file__))

# The oldest versions that work. A test holds these to pyproject.toml, which is too slow to read on every start.
LIBRARIES = {
    "click": (8, 2),
    "cronsim": (2, 6),
    "jinja2": (3, 1, 6),
    "markdown_it_py": (4,),
    "pathspec": (1,),
    "pydantic": (2, 12),
    "pygithub": (2, 11),
    "python_frontmatter": (1, 1),
    "pyyaml": (6, 0, 2),
    "rich": (14,),
    "tenacity": (9, 1),
    "tree_sitter": (0, 25),
    "tree_sitter_bash": (0, 25),
    "tzdata": (2025, 2),
}
NOTIFY_LIBRARIES = {**LIBRARIES, "apprise": (1, 9)}


def launch(command: str) -> None:
    """Replaces this process with `watchclock COMMAND`, given the arguments of this one."""
    if command == "settle":
        follow_the_gate()
    leave_old_python(os.path.join(SCRIPTS, f"{command}.py"), command)
    notify = os.environ.get("WATCHCLOCK_NOTIFY")
    needed = NOTIFY_LIBRARIES if notify else LIBRARIES
    lock = os.path.join(SCRIPTS, "requirements-notify.txt" if notify else "requirements.txt")
    borrowed = [folder for folder in sys.path if installed_in(folder)]
    if not satisfied(needed, borrowed):
        borrowed = []
    environment = environment_for(lock, borrowed)

    def is_ready() -> bool:
        finished = os.path.exists(python_of(environment)) and os.path.exists(links_file(environment))
        return finished and (bool(borrowed) or satisfied(needed, [site_packages(environment)]))

    if not is_ready():
        from _bootstrap import set_up

        set_up(
            environment, None if borrowed else lock, links_file(environment), [SCRIPTS, *borrowed], is_ready, command
        )
    python = python_of(environment)
    if command == "gate" and os.environ.get("RUNNER_TEMP"):
        with open(gate_note(), "wb") as note:
            note.write(os.fsencode(python))
    os.execv(python, [python, "-I", "-m", "watchclock", command, *sys.argv[1:]])


def follow_the_gate() -> None:
    """Settles in the gate's environment, if a gate ran in this job. A step since may have changed `python3`."""
    if not (os.environ.get("RUNNER_TEMP") and os.path.exists(gate_note())):
        return
    with open(gate_note(), "rb") as note:
        python = os.fsdecode(note.read())
    if os.path.exists(python):
        os.execv(python, [python, "-I", "-m", "watchclock", "settle", *sys.argv[1:]])


def gate_note() -> str:
    """Where a gate names its Python. A settle with other code or libraries looks elsewhere."""
    key = hashlib.sha256(ascii([SCRIPTS, bool(os.environ.get("WATCHCLOCK_NOTIFY"))]).encode()).hexdigest()
    return os.path.join(cache_folder(), f"gate-{key[:16]}")


def leave_old_python(script: str, command: str = "") -> None:
    """If this Python is too old, replaces this process with `script` in a newer one."""
    if sys.version_info < OLDEST_PYTHON:
        from _newer_python import newer_python

        python = newer_python(OLDEST_PYTHON, os.path.join(cache_folder(), "pythons"), command)
        # -E, because PYTHONPATH and PYTHONHOME are meant for the old one. The job's own commands still get them.
        os.execv(python, [python, "-E", script, *sys.argv[1:]])


def installed_in(folder: str) -> "dict[str, tuple[int, ...]]":
    """The distributions in a folder with their versions, from names such as `PyYAML-6.0.2.dist-info`."""
    try:
        entries = [entry.removesuffix(".dist-info") for entry in os.listdir(folder) if entry.endswith(".dist-info")]
    except OSError:
        return {}
    pairs = (entry.lower().rpartition("-") for entry in entries)
    return {name: tuple(int(part) for part in version.split(".") if part.isdecimal()) for name, _, version in pairs}


def satisfied(needed: "dict[str, tuple[int, ...]]", folders: "list[str]") -> bool:
    # As for an import, the first folder that has a library decides.
    versions = {name: version for folder in reversed(folders) for name, version in installed_in(folder).items()}
    return all(versions.get(name, ()) >= oldest for name, oldest in needed.items())


def environment_for(lock: str, borrowed: "list[str]") -> str:
    """The environment's folder, which is named after everything that goes into it."""
    sources = [os.path.realpath(sys.executable), sys.version, SCRIPTS, *borrowed]
    with open(lock, "rb") as file:
        key = hashlib.sha256(file.read() + ascii(sources).encode()).hexdigest()
    return os.path.join(cache_folder(), "environments", key[:16])


def cache_folder() -> str:
    cache = os.environ.get("RUNNER_TEMP") or os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(cache if os.path.isabs(cache) else os.path.expanduser("~/.cache"), "watchclock")


def python_of(environment: str) -> str:
    return os.path.join(environment, "bin", "python")


def links_file(environment: str) -> str:
    """Lists the folders that the environment imports from, beside its own."""
    return os.path.join(site_packages(environment), "watchclock.pth")


def site_packages(environment: str) -> str:
    free_threaded = "t" if "t" in sys.abiflags else ""
    return os.path.join(environment, "lib", f"python3.{sys.version_info.minor}{free_threaded}", "site-packages")
