"""Puts Claude Code's commands into the sandbox, and keeps a repository's settings from taking them out again.

Claude Code hands each Bash command, hook and MCP server to CLAUDE_CODE_SHELL_PREFIX. Its own `sandbox` setting stays
off: that cannot list the variables to keep, covers no `command` check, and a repository can add exceptions to it.
"""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from watchclock.agent.run_files import RunFiles, config_folder
from watchclock.agent.settings import Settings
from watchclock.agent.tools import path_rule
from watchclock.base.errors import UsageError
from watchclock.base.sandbox_view import GOOGLE_LOGIN
from watchclock.system.own_python import python_command
from watchclock.system.sandbox.sandbox import Sandbox
from watchclock.system.sandbox.variables import TOOLCHAINS

_CAME_THROUGH = "WATCHCLOCK_CAME_THROUGH_SHELL"
# The shell prefix tells a Bash command from a hook by the first two.
_ALWAYS_EMPTY = ("CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "BASH_ENV", "ENV", _CAME_THROUGH)
# With one of these, a repository could make a program that runs outside load the agent's files, or show more inside.
_STEERS_PROGRAMS = re.compile(
    r"(LD|GIT|XDG|NODE|BUN)_\w+|PYTHON\w+|\w*(PATH|HOME|SHELL|TMPDIR|_PROXY|_proxy)|ZDOTDIR|CLAUDE_ENV_FILE"
)
_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper")
_MANAGED_SETTINGS = ("/etc/claude-code", "managed-settings.json")
_PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def sandbox_rule(sandbox: Sandbox) -> str:
    hosts = ", ".join(sandbox.bounds.domains)
    return (
        f"Bash runs in a sandbox. It can write to {', '.join(('the workspace', '/tmp', *sandbox.bounds.write))}, and "
        f"{f'reach only {hosts}' if hosts else 'has no network'}. The other tools cannot see its /tmp. A process ends "
        "with its command, so start a server and use it in the same command."
    )


def _before_each_call(sandbox: Sandbox) -> str:
    """Shell lines for the guard's hook. It comes through the prefix only if Bash does, so it can refuse in time."""
    shell, layout, fault = map(shlex.quote, (sandbox.files.shell, sandbox.files.layout, sandbox.files.fault))
    return (
        f'[ "${_CAME_THROUGH}" ] || echo "Claude Code does not use the shell prefix of the sandbox. '
        f'Managed settings may have replaced CLAUDE_CODE_SHELL_PREFIX." >> {fault}\n'
        f"[ -e {layout} ] || [ -e {fault} ] || {shell} true < /dev/null\n"
        f'if [ -e {fault} ] || [ ! -e {layout} ]; then echo "The sandbox is off, so no tool works. Stop now." >&2; '
        "exit 2; fi\n"
    )


def sandbox_settings(sandbox: Sandbox, label: str) -> Settings:
    bounds, variables = sandbox.bounds, sandbox.env.inherited
    set_by_project = [name for file in _PROJECT_SETTINGS for name in _mapping(_read(bounds.root, file).get("env"))]
    steering = [name for name in set_by_project if _STEERS_PROGRAMS.fullmatch(name) or name in TOOLCHAINS]
    for file in _PROJECT_SETTINGS:
        if any("args" in hook for hook in _hooks(_read(bounds.root, file))):
            raise UsageError(
                f"{label}: sandbox: {file} has a hook with `args`, which Claude Code would start outside the sandbox.",
                "Write that hook as one `command` line.",
            )
    if " -" in sandbox.files.shell:
        raise UsageError(
            f"{label}: sandbox: Claude Code cannot start a program in {sandbox.folder}.",
            "Use a temporary folder whose path has no space before a hyphen.",
        )
    # The guard sees only the folder that Grep is asked to search, but Grep leaves out what a Read rule denies. It loses
    # a rule with a folder in it after a `cd`, or if the path has a bracket. So these go by name.
    names = {Path(path).name for path in bounds.masked if "/.git/" not in path}
    patterns = [
        "**/.git/**",
        f"**/{GOOGLE_LOGIN}*",
        *(f"**/{re.sub(r'[^A-Za-z0-9_.-]', '?', name)}" for name in sorted(names)),
    ]
    writable = [rule for path in bounds.write for rule in (path_rule("Edit", path), path_rule("Edit", path, "/**"))]
    sweep = python_command("watchclock.system.sandbox.links", str(sandbox.folder))
    lines = (("PreCompact", shlex.join(sweep)), ("UserPromptSubmit", f"test ! -e {shlex.quote(sandbox.files.fault)}"))
    return {
        "sandbox": {"enabled": False},
        "env": {
            **{name: variables.get(name, "") for name in steering},
            **sandbox.env.safeguards,
            **dict.fromkeys(_ALWAYS_EMPTY, ""),
            "CLAUDE_CODE_SHELL_PREFIX": sandbox.files.shell,
            # Or Claude Code reads changed files, and CLAUDE.md and skills in subfolders, through links and unguarded.
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        },
        # The agent can write CLAUDE.md, and Claude Code reads each `@file` of that unguarded.
        "claudeMdExcludes": [*patterns, "**/.env", "**/.env.*", "**/.*rc", "**/*credentials*", "**/*.{key,pem}"],
        "hooks": {event: [{"hooks": [{"type": "command", "command": f"{line} || exit 2"}]}] for event, line in lines},
        "permissions": {
            "allow": ["Bash", *writable],
            "deny": [f"Read({pattern})" for pattern in patterns],
            "additionalDirectories": list(bounds.write),
        },
    }


def sandbox_files(sandbox: Sandbox, files: RunFiles, settings: Settings, servers: Mapping[str, Any]) -> dict[Path, str]:
    """Our hooks, the job's and the user's own run outside. Any other line goes to `enter`, a repository's hooks too."""
    root = sandbox.bounds.root
    own = [settings, _read(str(config_folder(sandbox.env.variables)), "settings.json")]
    lines = [hook["command"] for each in own for hook in _hooks(each) if isinstance(hook.get("command"), str)]
    script = (
        f'#!/bin/sh\ncase "$1" in {"|".join(map(shlex.quote, dict.fromkeys(lines)))})\n'
        f'  {_CAME_THROUGH}=1 exec /bin/sh -c "$1"\nesac\nexec {shlex.join(sandbox.entry)} "$1"\n'
    )
    every = [*own, *(_read(root, file) for file in _PROJECT_SETTINGS)]
    programs = [*(hook for each in every for hook in _hooks(each)), *servers.values()]
    programs += _mapping(_read(root, ".mcp.json").get("mcpServers")).values()
    words = [*_words(programs), *(str(each[name]) for each in every for name in _HELPERS if name in each)]
    bounds = replace(sandbox.bounds, run_outside=words, read=[str(files.command)], for_agent=True)
    return {
        Path(sandbox.files.shell): script,
        Path(sandbox.files.before_call): _before_each_call(sandbox),
        Path(sandbox.files.bounds): bounds.to_json(),
    }


def has_own_rules(sandbox: Sandbox, settings: Settings) -> bool:
    """Whether anybody has a rule against some commands. Claude Code must then see each command as it was written."""
    root = sandbox.bounds.root
    others = [_read(str(config_folder(sandbox.env.variables)), "settings.json"), _read(*_MANAGED_SETTINGS)]
    every = [
        _mapping(each.get("permissions")) for each in (settings, *others, *(_read(root, f) for f in _PROJECT_SETTINGS))
    ]
    return any(
        str(rule).startswith("Bash") for each in every for kind in ("deny", "ask") for rule in _list(each.get(kind))
    )


def _read(folder: str, file: str) -> Settings:
    """Claude Code ignores a file that it cannot read, and so do we."""
    try:
        return _mapping(json.loads(Path(folder, file).read_bytes()))
    except (OSError, ValueError, RecursionError):
        return {}


def _mapping(value: object) -> Settings:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _hooks(settings: Settings) -> Iterator[Settings]:
    for groups in _mapping(settings.get("hooks")).values():
        yield from (_mapping(hook) for group in _list(groups) for hook in _list(_mapping(group).get("hooks")))


def _words(programs: Sequence[object]) -> Iterator[str]:
    for program in map(_mapping, programs):
        yield from map(str, (program.get("command", ""), program.get("headersHelper", ""), *_list(program.get("args"))))
