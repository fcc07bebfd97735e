"""The agent booked its own check-in every hour for two days."""

import json
import sys

from support import mcp_server
from support.model import bash, tool

SERVER = {"command": sys.executable, "args": [mcp_server.__file__, "send_later", "create_trigger", "look_up"]}
SERVERS = json.dumps({"mcpServers": {"remote": SERVER}})
BOOKINGS = [
    tool("CronCreate", cron="7 * * * *", prompt="Check the pull request."),
    tool("mcp__remote__send_later"),
    tool("mcp__remote__create_trigger"),
]
JOB = """\
---
claude_args: --mcp-config servers.json
tools: {allow: [mcp__remote, CronCreate, ScheduleWakeup, Bash]}
---
Look after the pull request.
"""


def test_without_watchclock_every_booking_succeeds(project, claude, model):
    model.script(*BOOKINGS, "Done.")
    claude.bare(project.path, "Look after the pull request.", "--mcp-config", SERVERS, "--allowedTools", "mcp__remote")
    assert [call.is_error for call in model.results] == [False, False, False]


def test_no_tool_schedules_even_when_the_job_allows_it(project, claude, model):
    project.commit(files={"servers.json": SERVERS})
    project.job("tend", JOB)
    by_shell = bash("echo true | at now + 1 hour")
    model.script(*BOOKINGS, by_shell, tool("mcp__remote__look_up"), "RESULT done=1 stopped=0")
    project.watchclock("run", "tend", env=claude.env)
    assert not {"ScheduleWakeup", *(call["name"] for call in BOOKINGS)} & set(model.requests[0].tools)
    assert [call.is_error for call in model.results] == [True, True, True, True, False]
    assert "[schedule]" in model.results[3].text
