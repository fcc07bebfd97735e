"""Keeps our own git from running what the agent wrote, once a sandboxed job has a workspace."""

import re
from collections.abc import Iterator

from watchclock.system.git import Git
from watchclock.system.sandbox.bounds import Bounds
from watchclock.system.sandbox.private_git import config_of

# `.gitattributes` chooses these, and they run in the workspace, where even `python -m x` can load the agent's files.
_DRIVER = re.compile(r"filter\..+\.(clean|smudge|process)|diff\.(external|.+\.(textconv|command))|merge\..+\.driver")
_TRUSTED_DRIVER = re.compile(r'"?([^\s"]*/)?git-(lfs|crypt)"? [\w -]+(%f)?')
_PROGRAM = re.compile(r"credential\.(.+\.)?helper|core\.(sshcommand|askpass)|gpg\.(.+\.)?program")
_INCLUDE = re.compile(r"include(if\..+)?\.path")
_NEVER = (("core.hooksPath", "/dev/null"), ("core.fsmonitor", "false"))


def program_settings(git: Git) -> Iterator[str]:
    """The values in git's config that name a program which we may need, or a file of more config."""
    for key, value in config_of(git):
        if _PROGRAM.fullmatch(key):
            yield value
        elif _INCLUDE.fullmatch(key):
            yield str(git.directory / value)


def git_variables(git: Git, bounds: Bounds) -> dict[str, str]:
    """For any git that runs outside. A filter that is `required` then fails, rather than being left out."""
    safe_paths = bounds.safe_search_paths(git.env.inherited)
    config = config_of(git.with_variables(**safe_paths))
    drivers = {key: value for key, value in config if _DRIVER.fullmatch(key)}
    off = [(key, "") for key, value in drivers.items() if not _TRUSTED_DRIVER.fullmatch(value)]
    options = ["'" + f"{key}={value}".replace("'", "'\\''") + "'" for key, value in (*_NEVER, *off)]
    earlier = git.env.inherited.get("GIT_CONFIG_PARAMETERS", "")
    return {**safe_paths, "GIT_CONFIG_PARAMETERS": " ".join([earlier, *options]).strip()}
