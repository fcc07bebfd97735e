"""Where a run's files are: ours in its private folder, and Claude Code's own."""

from collections.abc import Mapping
from pathlib import Path


class RunFiles:
    def __init__(self, folder: Path) -> None:
        self.prompt = folder / "prompt.md"
        self.house_rules = folder / "house-rules.md"
        self.system_prompt = folder / "system-prompt.md"
        self.settings = folder / "settings.json"
        self.mcp_config = folder / "mcp.json"
        self.policy = folder / "policy.json"
        self.command = folder / "bin" / "watchclock"
        self.session_id = folder / "session-id"  # Its modification time is the moment of the launch.
        self.proof = folder / "session-start.json"  # Only our SessionStart hook writes it.


def config_folder(variables: Mapping[str, str]) -> Path:
    """Where Claude Code keeps the user's own commands, skills and transcripts."""
    return Path(variables.get("CLAUDE_CONFIG_DIR") or Path(variables.get("HOME") or Path.home(), ".claude"))
