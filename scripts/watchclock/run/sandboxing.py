"""A job's sandbox through a run: its bounds, and what it has to tell the verdict."""

import re
from dataclasses import replace
from pathlib import Path

from watchclock.base.ending import REFUSED_HOST, Denial, Ending
from watchclock.base.outcomes import Cause
from watchclock.guard.hosts import host_of, is_within
from watchclock.guard.refusal import SANDBOX
from watchclock.job.job_file import Job
from watchclock.job.sandbox_keys import MCP_FILE
from watchclock.system.git import Git
from watchclock.system.sandbox.bounds import Bounds, SandboxOff
from watchclock.system.sandbox.outside import git_variables
from watchclock.system.sandbox.sandbox import Sandbox, bounds_of
from watchclock.system.survey import is_cache

_NO_HOOKS = SandboxOff(
    "Claude Code ran without watchclock's settings, which start the sandbox.",
    "Start it with the gate's `claude_args`, and look for managed settings that turn hooks off.",
)


def open_sandbox(job: Job, git: Git, run_folder: Path) -> Sandbox:
    """From here on, our own git runs no program that the agent could have written."""
    keys, folder = job.keys, run_folder / "sandbox"
    assert keys.sandbox is not None
    sandbox = Sandbox(Bounds(str(git.root)), folder, git.env)
    if Path(sandbox.files.bounds).exists():
        bounds = Bounds.read_from(sandbox.files.bounds)
    else:
        domains = list(filter(None, map(_domain, keys.tools.domains)))
        bounds = bounds_of(git, write=[*keys.sandbox.write, *keys.state], names=keys.sandbox.env, domains=domains)
        bounds = replace(bounds, protect=[pattern for pattern in keys.tools.protect if pattern != MCP_FILE])
    git.env.safeguards.update(git_variables(git, bounds))
    return replace(sandbox, bounds=bounds)


def holds_nothing_new(git: Git) -> bool:
    """Whether a person's work tree could be made again from its commits, so that deleting it would lose nothing."""
    entries = filter(None, git.text("status", "--porcelain", "-z", "--ignored", "--untracked-files=normal").split("\0"))
    return all(entry[:2] in {"!!", "??"} and is_cache(entry[3:]) for entry in entries)


def _domain(typed: str) -> str | None:
    """As the guard reads it, and with its port if it has one."""
    host, port = host_of(typed.lstrip("*.")), re.search(r":[0-9]+(?=/|$)", typed)
    return host and host + (port[0] if port else "")


def as_the_sandbox_saw_it(ending: Ending, sandbox: Sandbox) -> Ending:
    if fault := sandbox.fault() or (_NO_HOOKS if ending.cause is Cause.GUARD_OFF else None):
        return replace(ending, cause=Cause.SANDBOX_OFF, summary=fault.fault, remedy=fault.remedy, retry_at=None)
    fetches = [denial for denial in ending.denials if denial.tool == "WebFetch" and denial.guard == SANDBOX]
    hosts = list(dict.fromkeys([*sandbox.refused_hosts(), *filter(None, (host_of(each.call) for each in fetches))]))
    listed = ", ".join(f'"{host}"' if ":" in host else host for host in (*sandbox.bounds.domains, *hosts))
    advice = f"If the job needs {'it' if len(hosts) == 1 else 'them'}, set `tools: {{domains: [{listed}]}}`."
    github = host_of(sandbox.env.server_url)
    if "GH_TOKEN" not in sandbox.bounds.variables and any(is_within(host, github) for host in hosts):
        advice += " The agent has no GitHub token: deliver with `publish` or `outbox`, or give it `agent_token`."
    refused = [Denial(REFUSED_HOST, host, "", advice=advice) for host in hosts]
    return replace(ending, denials=(*refused, *(denial for denial in ending.denials if denial not in fetches)))
