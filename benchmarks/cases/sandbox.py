"""What `sandbox: true` adds: to the first request to the model, and to each Bash call with its hook."""

import contextlib
import json
import shlex
from pathlib import Path

from figures import extra_time, size_ratio
from measuring import Command

from support.claude import Claude
from support.model import Model
from support.sandbox import sandbox_runtime

PROMPT = "Summarise README.md."
LINE = "echo done"


def measure(bench):
    project = bench.project("project")
    project.job("summary", f"---\nsandbox: true\n---\n{PROMPT}")
    with contextlib.closing(Model()) as model:
        claude = Claude(project.home, model)
        model.script("RESULT done=1 stopped=0")
        assert claude.bare(project.path, PROMPT).code == 0
        result = project.watchclock("run", "summary", env=claude.env)
        assert result.json["outcome"] == "unverified", result
        bare, ours = model.requests
    yield size_ratio("a sandboxed job's first request / that of bare `claude -p`", ours.size, bare.size, 0.8)

    project.env["PATH"] += f":{sandbox_runtime()}"
    calls = [_call(project, "plain", "false"), _call(project, "held", "true")]
    plain, held = bench.compare(*calls, rounds=31)
    yield extra_time("a Bash call in the sandbox / outside it", held, plain, 150)


def _call(project, name, sandbox):
    """The guard's hook and then the command, each started as Claude Code starts it."""
    project.job(name, f"---\nsandbox: {sandbox}\ntools: {{allow: [Bash], domains: [pypi.org]}}\n---\n{PROMPT}")
    flags = shlex.split(project.watchclock("gate", name).json["claude_args"])
    settings = json.loads(Path(flags[flags.index("--settings") + 1]).read_bytes())
    lines = [settings["hooks"]["PreToolUse"][-1]["hooks"][0]["command"], f"{LINE} && pwd -P >| /dev/null"]
    if prefix := settings["env"].get("CLAUDE_CODE_SHELL_PREFIX"):
        lines = [shlex.join([prefix, line]) for line in lines]
    script = f"sh -c {shlex.quote(lines[0])} >/dev/null && bash -c {shlex.quote(lines[1])}"
    event = json.dumps({"tool_name": "Bash", "tool_input": {"command": LINE}, "cwd": str(project.path)})
    return Command(["sh", "-c", script], project.path, project.env | settings["env"], event, "done")
