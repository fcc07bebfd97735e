"""Our hooks, and the settings that nobody else's may change."""

import shlex
from collections.abc import Sequence

from watchclock.agent.run_files import RunFiles
from watchclock.agent.settings import Settings
from watchclock.agent.tools import WITHHELD, WITHHELD_MCP
from watchclock.system.own_python import python_command

# A hook that runs out of time lets the agent go on, so each has far more than it needs.
_GUARD_SECONDS = 120
_STOP_SECONDS = 3600
FIXED_VARIABLES = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CRON": "1",
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "0",
    "CLAUDE_CODE_SIMPLE": "0",
    "CLAUDE_CODE_SAFE_MODE": "0",
}


def command_script() -> str:
    return f'#!/bin/sh\nexec {shlex.join(python_command("watchclock"))} "$@"\n'


def fixed_settings(files: RunFiles, stop_hook: Sequence[str], before_guard: str = "") -> Settings:
    """They go in last, and by --settings, which is the one place that a repository's settings cannot override."""
    guard = shlex.join(python_command("watchclock.guard.hook", str(files.policy)))
    on_path = f'export PATH={shlex.quote(str(files.command.parent))}:"$PATH"'
    start = f'cat > {shlex.quote(str(files.proof))}; printf "%s\\n" {shlex.quote(on_path)} >> "$CLAUDE_ENV_FILE"'
    hooks = {
        "SessionStart": [_hook(start, _GUARD_SECONDS)],
        # Any exit code but 2 lets the tool run, so a guard that cannot start must give 2 as well.
        "PreToolUse": [{"matcher": "*", **_hook(f"{before_guard}{guard} || exit 2", _GUARD_SECONDS)}],
    }
    if stop_hook:
        hooks["Stop"] = [_hook(shlex.join(stop_hook), _STOP_SECONDS)]
    withheld = [*WITHHELD, *(f"mcp__*__{name}" for name in WITHHELD_MCP)]
    return {
        "disableAllHooks": False,
        "env": FIXED_VARIABLES,
        "permissions": {"defaultMode": "dontAsk", "deny": withheld},
        "hooks": hooks,
    }


def _hook(command: str, seconds: int) -> Settings:
    return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}
