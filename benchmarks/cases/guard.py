"""The PreToolUse hook, as Claude Code starts it, against a Python that does nothing."""

import json

from figures import time_ratio
from measuring import Command, python

from support.launch import Desk

KEYS = "tools: {allow: [Bash], domains: [docs.python.org], protect: [legal/**, 'docs/*.lock']}"
CALLS = {  # The tool, its input, and the rule that refuses it.
    "Read": ("Read", {"file_path": "README.md"}, None),
    "Write": ("Write", {"file_path": "notes/today.md", "content": "A line of notes.\n" * 200}, None),
    "Write, refused by a wildcard": ("Write", {"file_path": "docs/site.lock", "content": ""}, "protected-path"),
    "Bash": ("Bash", {"command": "cd src && pytest -q 2>&1 | tail -n 20 > out.txt && git diff --stat"}, None),
    "Bash, refused": ("Bash", {"command": "git push --force origin main"}, "force-push"),
}


def measure(bench):
    project, desk = bench.project("project"), Desk(bench.folder)
    launch = desk.plan(KEYS)
    launch.write()
    hook = launch.settings["hooks"]["PreToolUse"][-1]["hooks"][0]["command"]
    calls = []
    for tool, given, rule in CALLS.values():
        event = json.dumps({"tool_name": tool, "tool_input": given, "cwd": str(desk.workspace)})
        calls.append(Command(["sh", "-c", hook], desk.workspace, project.env, event, rule or "", 2 if rule else 0))
    baseline, *costs = bench.compare(python(project, "-c", "pass"), *calls, rounds=31)
    for work, cost in zip(CALLS, costs, strict=True):
        yield time_ratio(f"{work} / `python -c pass`", cost, baseline, 4)
