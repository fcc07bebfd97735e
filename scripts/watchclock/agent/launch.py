"""Everything that Claude Code is started with, the same on Actions and locally."""

import json
import logging
import shlex
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from watchclock.agent import hooks, project_files
from watchclock.agent.claude_args import Flag, as_action_args, as_argv, parse_flags, values_of
from watchclock.agent.mcp_servers import only_the_jobs
from watchclock.agent.prompt import house_rules, inert, material, slash_command
from watchclock.agent.run_files import RunFiles, config_folder
from watchclock.agent.sandbox import has_own_rules, sandbox_files, sandbox_rule, sandbox_settings
from watchclock.agent.settings import Settings, merged
from watchclock.agent.tools import is_withheld, path_rule, split_rules, tool_list, tool_of
from watchclock.base.errors import UsageError
from watchclock.base.globs import PROTECTED
from watchclock.base.item import Item
from watchclock.base.schema import fill, filled, parse_count, parse_usd
from watchclock.base.yaml_document import Fragment
from watchclock.guard.job_policy import policy_for
from watchclock.guard.policy import Policy
from watchclock.job.job_file import Job
from watchclock.system.files import read_text

if TYPE_CHECKING:
    from watchclock.system.sandbox.sandbox import Sandbox


log = logging.getLogger(__name__)

# claude-code-action puts all of its inputs, as JSON, in one environment variable, and Linux allows that 128 KiB.
MAX_ACTION_PROMPT_BYTES = 100_000
_SHARED_BRANCHES = ("GITHUB_REF_NAME", "GITHUB_BASE_REF")
_TABLE_RULES = ("Bash(watchclock table set:*)", "Bash(watchclock table due:*)")
# Users' flags that are folded into ours, or that say what ours say already. Every other flag is passed on.
_FOLDED = {
    "--allowedTools", "--disallowedTools", "--tools", "--settings", "--mcp-config", "--model", "--max-turns",
    "--max-budget-usd", "--system-prompt", "--append-system-prompt", "--append-system-prompt-file",
    "--permission-mode", "--print", "--output-format", "--verbose",
}  # fmt: skip


@dataclass(frozen=True)
class Brief:
    job: Job  # Bound to this run.
    workspace: Path
    folder: Path  # The run's private folder, outside the workspace. It need not exist yet.
    variables: Mapping[str, str] = field(default_factory=dict)  # WATCHCLOCK_JOB and the rest.
    items: Sequence[Item] = ()
    work: Sequence[str] = ()  # This run's markers.
    outputs: Sequence[str] = ()  # The house rules of the job's outputs.
    promises: Sequence[str] = ()  # One line for each check.
    notes: Sequence[str] = ()  # Sections of our own for the prompt.
    discussion: Sequence[str] = ()  # Sections with what people have said. They follow the items.
    state: Mapping[str, str] = field(default_factory=dict)  # The text of each state file.
    stop_hook: Sequence[str] = ()
    wrap_up_at: float | None = None
    ledger_branches: str | None = None
    edits_tables: bool = False
    extra_args: str = ""  # The root action's own `claude_args` and `settings`.
    extra_settings: str = ""
    on_actions: bool = False
    variables_of_user: Mapping[str, str] = field(default_factory=dict, repr=False)  # The process's environment.
    sandbox: "Sandbox | None" = None
    throw_away: bool = False  # Nobody needs the workspace after the run.


@dataclass(frozen=True)
class Launch:
    prompt: str
    args: list[str]  # What follows `claude`, -p included. The prompt goes to its standard input.
    action_args: str  # claude-code-action's `claude_args`.
    settings: Settings
    files: Mapping[Path, bytes]
    folder: Path

    @property
    def prompt_file(self) -> Path:
        return RunFiles(self.folder).prompt

    @property
    def house_rules(self) -> str:
        """All that is appended to Claude Code's system prompt."""
        return self.files[RunFiles(self.folder).house_rules].decode(errors="replace")

    def write(self) -> None:
        files = RunFiles(self.folder)
        for path, content in self.files.items():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o700 if path == files.command or path.name == "shell" else 0o600)
            path.write_bytes(content)
        files.proof.unlink(missing_ok=True)


def budget_of(job: Job, extra_args: str = "") -> float | None:
    """The dollars that one run may spend: an explicit flag beats the job's limit."""
    typed = values_of(_users_flags(job, extra_args), "--max-budget-usd")
    try:
        return parse_usd(typed[-1]) if typed else job.limits.usd_per_run
    except ValueError as error:
        raise UsageError(f"{job.label}: claude_args: --max-budget-usd: {error}") from None


def plan_launch(brief: Brief) -> Launch:
    """Reads the workspace and writes nothing. Whatever would waste a run is a UsageError here, before any spend."""
    job, root, files = brief.job, brief.workspace.resolve(), RunFiles(brief.folder)
    keys = job.keys
    flags = _users_flags(job, brief.extra_args)
    task = _task(brief, flags)
    settings = _settings(brief, flags)
    allow, deny = settings["permissions"]["allow"], settings["permissions"]["deny"]
    named = [tool for tool in _rules(brief, values_of(flags, "--tools")) if tool != "default"]
    tools = tool_list([*allow, *named, *(["Skill"] if slash_command(task) else [])], deny)

    context = project_files.read_context(root, [path for path in keys.context if path not in keys.state], job.label)
    sections = [*brief.notes, *material(context, brief.state, brief.items), *brief.discussion]
    prompt, overflow = _fitted(brief, task, sections)
    rules = _house_rules(brief, allow, tools)
    session_id = str(uuid.uuid4())
    policy = _policy(brief, settings)
    servers = project_files.read_mcp_servers(values_of(flags, "--mcp-config"), root)
    strict, off = only_the_jobs(settings, [*servers], slash_command(task) or "", root, on_actions=brief.on_actions)
    settings = merged(settings, off)
    texts = {
        files.prompt: prompt,
        files.house_rules: "\n\n".join([rules, *_appended(brief, flags), *overflow]),
        files.settings: json.dumps(settings, indent=2),
        files.policy: policy.to_json(),
        files.command: hooks.command_script(),
        files.session_id: session_id,
    }
    if brief.sandbox:
        texts |= sandbox_files(brief.sandbox, files, settings, servers)
    ours = [
        Flag("--permission-mode", ("dontAsk",)),
        Flag("--tools", (",".join(tools),)),
        Flag("--settings", (str(files.settings),)),
        Flag("--append-system-prompt-file", (str(files.house_rules),)),
        Flag("--session-id", (session_id,)),
        *_limits(brief, flags),
        *(flag for flag in strict if flag not in flags),
        *(Flag(name, _filled(brief, values)) for name, values in flags if name not in _FOLDED),
    ]
    if replacement := _filled(brief, values_of(flags, "--system-prompt")):
        texts[files.system_prompt] = replacement[-1]
        ours.append(Flag("--system-prompt-file", (str(files.system_prompt),)))
    if servers:
        texts[files.mcp_config] = json.dumps({"mcpServers": servers})
    ours += _server_flags(brief, allow, texts.get(files.mcp_config))
    return Launch(
        prompt=prompt,
        args=["-p", "--output-format", "stream-json", "--verbose", *as_argv(ours)],
        action_args=as_action_args(ours),
        settings=settings,
        files={path: text.encode(errors="replace") for path, text in texts.items()},
        folder=brief.folder,
    )


def _house_rules(brief: Brief, allow: Sequence[str], tools: Sequence[str]) -> str:
    posts = any(rule.startswith(("Bash", "mcp__")) and rule not in _TABLE_RULES for rule in allow)
    own_rules = [*([sandbox_rule(brief.sandbox)] if brief.sandbox else []), *brief.outputs]
    if brief.sandbox and "Skill" in tools:
        folders = [config_folder(brief.variables_of_user), brief.workspace.resolve() / ".claude"]
        own_rules += project_files.skills_rule(folders)
    return house_rules(brief.job.keys, own_rules, brief.promises, brief.work, posts=posts, tables=brief.edits_tables)


def _policy(brief: Brief, settings: Settings) -> Policy:
    """What the guard holds each call against."""
    return policy_for(
        brief.job.keys,
        str(brief.workspace.resolve()),
        private=[str(brief.folder.resolve())],
        wrap_up_at=brief.wrap_up_at,
        ledger_branches=brief.ledger_branches,
        shared_branches=[name for variable in _SHARED_BRANCHES if (name := brief.variables_of_user.get(variable))],
        sandbox=brief.sandbox.files.layout if brief.sandbox else None,
        throw_away=brief.throw_away,
        any_command=bool(brief.sandbox and not has_own_rules(brief.sandbox, settings)),
    )


def _server_flags(brief: Brief, allow: Sequence[str], mcp_config: str | None) -> list[Flag]:
    """The action starts its own GitHub servers for the names in --allowedTools, and then drops a file of servers."""
    from_github = tuple(rule for rule in allow if rule.startswith("mcp__github"))
    flags = [Flag("--allowedTools", from_github)] if from_github else []
    if mcp_config:
        inline = from_github and brief.on_actions
        flags.append(Flag("--mcp-config", (mcp_config if inline else str(RunFiles(brief.folder).mcp_config),)))
    return flags


def _users_flags(job: Job, extra_args: str) -> list[Flag]:
    return [*parse_flags(job.keys.claude_args, f"{job.label}: claude_args"), *parse_flags([extra_args], "claude_args")]


def _filled(brief: Brief, values: Iterable[str]) -> tuple[str, ...]:
    """Placeholders are filled after a list is split, so that an item's text cannot add a flag or a rule."""
    return tuple(fill(value, brief.job.values) for value in values)


def _rules(brief: Brief, lists: Sequence[str]) -> list[str]:
    try:
        return list(_filled(brief, split_rules(" ".join(lists))))
    except ValueError as error:
        raise UsageError(f"{brief.job.label}: tools: {error}") from None


def _task(brief: Brief, flags: Sequence[Flag]) -> str:
    job = brief.job
    task = fill(job.prompt, brief.job.values, inert)
    if not task.strip():
        raise UsageError(f"{job.label}: the prompt is empty, so nothing would run.", "Write the task in it.")
    command = slash_command(task)
    if command is None:
        return task
    if Flag("--disable-slash-commands") in flags:
        raise UsageError(f"{job.label}: --disable-slash-commands turns off the prompt's /{command}.", "Remove it.")
    projects = [brief.workspace / folder / ".claude" for folder in (".", *values_of(flags, "--add-dir"))]
    project_files.require_command(command, [*projects, config_folder(brief.variables_of_user)], job.label)
    return task.lstrip()


def _fitted(brief: Brief, task: str, sections: list[str]) -> tuple[str, list[str]]:
    """The prompt, and the sections that must travel in the system prompt's file because no input can hold them."""
    whole = "\n\n".join([task, *sections])
    if not brief.on_actions or _input_size(whole) <= MAX_ACTION_PROMPT_BYTES:
        return whole, []
    if _input_size(task) > MAX_ACTION_PROMPT_BYTES:
        raise UsageError(
            f"{brief.job.label}: the prompt is larger than the limit of {MAX_ACTION_PROMPT_BYTES:,} bytes on Actions.",
            "Move most of it to a file, and list that under `context`.",
        )
    return f"{task}\n\nThe files and items for this task are at the end of the system prompt.", sections


def _input_size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace"))


def _appended(brief: Brief, flags: Sequence[Flag]) -> list[str]:
    paths = values_of(flags, "--append-system-prompt-file")
    texts = [read_text(brief.workspace / path, f"--append-system-prompt-file {path}") for path in paths]
    return [*_filled(brief, values_of(flags, "--append-system-prompt")), *texts]


def _settings(brief: Brief, flags: Sequence[Flag]) -> Settings:
    job, root = brief.job, brief.workspace.resolve()
    sources = [
        job.document.at("settings"),
        *(Fragment(text, "claude_args") for text in values_of(flags, "--settings")),
        Fragment(brief.extra_settings.strip(), "input"),
    ]
    theirs: Settings = {}
    for source in sources:
        theirs = merged(theirs, project_files.read_settings(source, root))
    theirs |= {name: filled(theirs[name], brief.job.values) for name in ("env", "permissions") if name in theirs}
    if job.keys.model or values_of(flags, "--model"):  # The environment may not choose another for subagents.
        theirs = merged({"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "inherit"}}, theirs)
    if theirs.get("disableAllHooks"):
        log.warning("%s: settings: disableAllHooks is ignored, because the guard is a hook.", job.label)

    allow = [*_rules(brief, job.keys.tools.allow), *_rules(brief, values_of(flags, "--allowedTools"))]
    deny = [*_rules(brief, job.keys.tools.deny), *_rules(brief, values_of(flags, "--disallowedTools"))]
    for tool in filter(is_withheld, map(tool_of, allow)):
        log.warning("%s: %s is left out: nothing may schedule, wait or ask in an unattended run.", job.label, tool)
    allow += [path_rule("Edit", str(root), "/**"), *(_TABLE_RULES if brief.edits_tables else ())]
    if slash_command(job.prompt):
        allow.append("Skill")
    if "protected-path" not in job.keys.tools.unguard:
        deny += [path_rule("Edit", str(root / folder), "/**") for folder in PROTECTED]
    for_the_job = {"env": dict(brief.variables), "permissions": {"allow": allow, "deny": deny}}
    settings, before_guard = merged(theirs, for_the_job), ""
    if brief.sandbox:
        settings = merged(settings, sandbox_settings(brief.sandbox, job.label))
        before_guard = f". {shlex.quote(brief.sandbox.files.before_call)} || exit 2; "
    elif token := brief.variables_of_user.get("WATCHCLOCK_AGENT_TOKEN", "").strip():
        settings = merged(settings, {"env": {"GH_TOKEN": token}})
    return merged(settings, hooks.fixed_settings(RunFiles(brief.folder), brief.stop_hook, before_guard))


def _limits(brief: Brief, flags: Sequence[Flag]) -> list[Flag]:
    typed_turns = values_of(flags, "--max-turns")
    try:
        turns = parse_count(typed_turns[-1], 1) if typed_turns else brief.job.limits.turns
    except ValueError as error:
        raise UsageError(f"{brief.job.label}: claude_args: --max-turns: {error}") from None
    budget = budget_of(brief.job, brief.extra_args)
    if budget == 0:
        raise UsageError(f"{brief.job.label}: a budget of $0 a run allows no work.", "Raise it, or pause the job.")
    model = [brief.job.keys.model, *values_of(flags, "--model")][-1]
    chosen = {"--model": model, "--max-turns": turns, "--max-budget-usd": budget}
    return [Flag(name, (str(value).removesuffix(".0"),)) for name, value in chosen.items() if value]
