"""What a session was started with. A log does not say, and a remedy must not advise what is there already."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from watchclock.agent.run_files import RunFiles
from watchclock.agent.tools import names_server


@dataclass(frozen=True)
class Launched:
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    servers: Sequence[str] = ()  # Those of the job's --mcp-config.

    @classmethod
    def read(cls, files: RunFiles) -> "Launched | None":
        try:
            settings = json.loads(files.settings.read_bytes())
            servers = json.loads(files.mcp_config.read_bytes())["mcpServers"] if files.mcp_config.exists() else ()
            return cls(settings["permissions"]["allow"], settings["permissions"]["deny"], settings["env"], [*servers])
        except (OSError, ValueError, LookupError):
            return None

    def needs(self, server: str) -> bool:
        return server in self.servers or names_server(self.allow, server)
