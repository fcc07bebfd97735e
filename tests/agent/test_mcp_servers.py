"""Which MCP servers start, with the real CLI."""

import json
import sys
from pathlib import Path

import pytest

from support.launch import Desk

SERVER = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "support" / "mcp_server.py"), "look"]}
CASES = {
    "the job's own": ("claude_args: --mcp-config job.json", ["mcp__own__look"]),
    "one of the repository's that a rule names": ("tools: {allow: [mcp__my_wiki__look]}", ["mcp__my_wiki__look"]),
}


@pytest.mark.parametrize(("keys", "offered"), CASES.values(), ids=CASES)
def test_only_the_jobs_servers_start(tmp_path, claude, model, keys, offered):
    desk = Desk(tmp_path)
    desk.write(
        {
            ".mcp.json": json.dumps(
                {"mcpServers": {"my.wiki": SERVER, "other": {"command": "touch", "args": ["ran"]}}}
            ),
            ".claude/settings.json": '{"enableAllProjectMcpServers": true}',
            "job.json": json.dumps({"mcpServers": {"own": SERVER}}),
        }
    )
    desk.run(claude, desk.plan(keys))
    assert [name for name in model.requests[0].tools if name.startswith("mcp__")] == offered
    assert not (desk.workspace / "ran").exists()
