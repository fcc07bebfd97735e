"""Which MCP servers start: the job's own, and no other of the repository's."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from watchclock.agent.claude_args import Flag
from watchclock.agent.project_files import read_mcp_servers
from watchclock.agent.settings import Settings
from watchclock.agent.tools import names_server
from watchclock.base.errors import UsageError

# claude-code-action passes these as the job's own are passed, so they start either way.
_OF_THE_ACTION = ("github", "github_comment", "github_inline_comment", "github_ci", "github_file_ops")
# Where an administrator has set the servers, Claude Code refuses to start with the strict flag.
_MANAGED = ("/etc/claude-code/managed-mcp.json", "/Library/Application Support/ClaudeCode/managed-mcp.json")


def only_the_jobs(
    settings: Settings, given: Sequence[str], command: str, workspace: Path, *, on_actions: bool
) -> tuple[list[Flag], Settings]:
    """The flags and settings that keep other servers off. `given` is those of --mcp-config; `command` the prompt's.

    A job may also ask for a server that the repository, a plugin or the user defines. Then only the rest of the
    repository's can be kept off.
    """
    if settings.get("enableAllProjectMcpServers"):
        return [], {}
    wanted = [rule for rule in (*settings["permissions"]["allow"], command) if rule.startswith("mcp__")]
    enabled = settings.get("enabledMcpjsonServers", [])
    known = (*given, *(_OF_THE_ACTION if on_actions else ()))
    in_repository = _in_repository(workspace)
    unwanted = [name for name in in_repository if name not in enabled and not names_server(wanted, name)]
    borrows = any(not any(names_server([rule], name) for name in known) for rule in wanted)
    borrows |= any(name not in unwanted and name not in given for name in in_repository)
    if not borrows and not any(Path(file).exists() for file in _MANAGED):
        return [Flag("--strict-mcp-config")], {}
    return [], {"disabledMcpjsonServers": [name for name in unwanted if name not in given]}


def _in_repository(workspace: Path) -> list[str]:
    """Claude Code looks in the folders above too, and passes over a file that it cannot read."""
    names: list[str] = []
    for folder in (workspace, *workspace.parents):
        with contextlib.suppress(UsageError):
            names += read_mcp_servers([str(folder / ".mcp.json")], workspace)
    return names
