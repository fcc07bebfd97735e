"""Claude Code's tools and permission rules: what an agent gets, and what it would have needed."""

import re
import shlex
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from watchclock.base.globs import PROTECTED

BASELINE = ("Read", "Glob", "Grep", "Edit", "Write", "Agent")
OPTIONAL = ("Bash", "WebFetch", "WebSearch", "Skill", "NotebookEdit", "TodoWrite", "LSP", "PowerShell", "ToolSearch")
READERS = frozenset({"Read", "Glob", "Grep"})
EDITORS = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})

# These schedule, wait, ask, or move the work to where settle does not look. No allow rule brings them.
WITHHELD = (
    "CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "RemoteTrigger", "Monitor", "Sleep", "Workflow",
    "SendMessage", "SendUserMessage", "PushNotification", "SubscribePR", "TeamCreate", "TaskOutput",
    "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree",
)  # fmt: skip
WITHHELD_MCP = (
    "send_later", "create_trigger", "update_trigger", "fire_trigger", "run_trigger", "create_routine",
    "update_routine", "create_scheduled_task", "update_scheduled_task", "schedule_task", "schedule_wakeup",
    "create_cron", "cron_create", "subscribe_pr_activity", "ask_user", "ask_user_question",
)  # fmt: skip

# Claude Code asks before any write to these, at any depth and whatever its rules, so an unattended run cannot.
_SENSITIVE = frozenset({
    ".gitconfig", ".gitmodules", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".bash_logout", ".zshrc",
    ".zprofile", ".zshenv", ".zlogin", ".zlogout", ".profile", ".envrc", ".ripgreprc", ".mcp.json", ".claude.json",
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnp.cjs", ".pnp.loader.mjs", ".pnpmfile.cjs", "bunfig.toml", ".bunfig.toml",
    ".bazelrc", ".bazelversion", ".bazeliskrc", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml",
    "lefthook.yaml", ".lefthook.yaml", "gradle-wrapper.properties", "maven-wrapper.properties", ".devcontainer.json",
    "pyrightconfig.json", ".git", ".claude", ".vscode", ".idea", ".husky", ".cargo", ".devcontainer", ".yarn", ".mvn",
})  # fmt: skip
_FILE_COMMANDS = ("cp", "mv", "rm", "touch", "mkdir", "rmdir", "tee", "sed")
_READING_COMMANDS = (
    "cat", "head", "tail", "ls", "cd", "find", "grep", "rg", "wc", "sort", "uniq", "cut", "diff", "stat", "file", "awk",
    "jq",
)  # fmt: skip

_RENAMED = {"task": "Agent", "multiedit": "Edit", "slashcommand": "Skill", "ls": "Glob"}
_SPELLINGS = {name.lower(): name for name in (*BASELINE, *OPTIONAL, *WITHHELD)} | _RENAMED
_RULE = re.compile(r"([\w*.-]+)(?:\((.*)\))?", re.DOTALL | re.ASCII)
_LONGEST_EXACT_COMMAND = 120
_KEYWORDS = re.compile(r"^(?:\s*(?:\(|(?:if|then|elif|else|while|until|do|[!{])(?!\S)))+")
# A quoted piece, or else a redirection of output with its target.
_REDIRECTION = re.compile(r"""('[^']*'|"(?:\\.|[^"\\])*"|\\.)|(?: [0-9]?)?>>? *('[^']*'|"[^"]*"|[^\s<>()]+)""")
_PART_OF_A_LINE = re.compile(r"""((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n'"\\])+)""", re.DOTALL)


def split_rules(text: str) -> list[str]:
    """The rules in a list such as `Read, Bash(git add:*) WebFetch`. Raises ValueError for what is no rule."""
    words, start, depth = [], 0, 0
    for mark in re.finditer(r"\\.|[(),、\s]", text):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth == 0 and mark[0][0] not in "\\)":
            words.append(text[start : mark.start()])
            start = mark.end()
    return [_spelled(word) for word in (*words, text[start:]) if word]


def _spelled(word: str) -> str:
    rule = _RULE.fullmatch(word)
    if not rule or rule[2] == "":
        raise ValueError(f"{word[:80]!r} is not a permission rule. Write it like WebFetch or Bash(git add:*).")
    tool = _SPELLINGS.get(rule[1].lower(), rule[1])
    if rule[2] is None:
        return tool
    # Claude Code ignores a path after Write: Edit's rules cover every tool that writes.
    return f"{'Edit' if tool in EDITORS else tool}({rule[2]})"


def tool_of(rule: str) -> str:
    return rule.partition("(")[0]


def is_withheld(tool: str) -> bool:
    return tool in WITHHELD or (tool.startswith("mcp__") and tool.rpartition("__")[2] in WITHHELD_MCP)


def names_server(rules: Iterable[str], server: str) -> bool:
    """Whether a rule is about this MCP server's tools."""
    spelled = "mcp__" + re.sub(r"[^\w-]", "_", server, flags=re.ASCII)
    return any(fnmatchcase(spelled, "__".join(rule.split("__")[:2])) for rule in rules if rule.startswith("mcp__"))


def is_covered(rule: str, allow: Iterable[str]) -> bool:
    """Whether one of `allow` admits all that `rule` would."""
    for other in allow:
        prefix = other.removesuffix(":*)").removesuffix(" *)")
        if other in {rule, tool_of(rule)} or (rule.startswith("mcp__") and fnmatchcase(f"{rule}__", f"{other}__*")):
            return True
        if prefix != other and rule.startswith((f"{prefix} ", f"{prefix})", f"{prefix}:*)")):
            return True
    return False


def sensitive_path(tool: str, target: str, workspace: str) -> str:
    """The path that Claude Code itself protects, if the call writes one."""
    paths = [target] if tool in EDITORS else []
    if tool == "Bash":
        commands, paths = _commands(target)
        for program, *operands in map(str.split, commands):
            if program in _FILE_COMMANDS:
                paths += [operand.strip("'\"") for operand in (operands[-1:] if program == "cp" else operands)]
    inside = (path.removeprefix(f"{workspace}/") if workspace else path for path in paths)
    return next((path for path in inside if _SENSITIVE.intersection(path.lower().split("/"))), "")


def tool_list(wanted: Iterable[str], deny: Iterable[str]) -> list[str]:
    """The built-in tools that exist in a run: the baseline, and the tool of each wanted rule."""
    tools = dict.fromkeys((*BASELINE, *map(tool_of, wanted)))
    denied = set(deny)
    built_in = (tool for tool in tools if "*" not in tool and not tool.startswith("mcp__"))
    return [tool for tool in built_in if tool not in denied and not is_withheld(tool)]


def path_rule(tool: str, path: str, below: str = "") -> str:
    """A rule for a literal path. An absolute one gets two slashes: with one it would start at the settings file."""
    literal = re.sub(r"[\\*?\[\]]", r"\\\g<0>", path)
    escaped = re.sub(r"[\\()]", r"\\\g<0>", literal)
    return f"{tool}({'/' if path.startswith('/') else './'}{escaped}{below})"


def narrowest_rule(tool: str, target: str, workspace: str) -> str:
    """What `tools.allow` needs for one call, whose `target` is its command, path or URL. Empty if nothing helps."""
    if is_withheld(tool):
        return ""
    if not target:
        return tool
    if tool == "Bash":
        commands, written = _commands(target)
        edits = (narrowest_rule("Edit", path, workspace) for path in written)
        outside = (rule for command in commands for rule in _outside_rules(command, workspace))
        return ", ".join(dict.fromkeys(filter(None, [*map(_command_rule, commands), *edits, *outside])))
    if tool in EDITORS | READERS:
        path = PurePosixPath(target)
        inside = path.relative_to(workspace) if workspace and path.is_relative_to(workspace) else path
        if tool in EDITORS and str(inside).startswith(PROTECTED):
            return ""
        return path_rule("Edit" if tool in EDITORS else "Read", str(inside), "/**" if tool in {"Glob", "Grep"} else "")
    if tool == "WebFetch":
        try:
            return f"WebFetch(domain:{host})" if (host := urlsplit(target).hostname) else ""
        except ValueError:
            return ""
    return f"{tool}({target})" if tool in {"Skill", "Agent"} else tool


def _commands(line: str) -> tuple[list[str], list[str]]:
    """Claude Code wants a rule for each command of a line, and for each file that it redirects to."""
    head, here_document, _ = line.partition("<<")  # What follows is text.
    commands, written = [], []
    for part in _PART_OF_A_LINE.findall(head + here_document):
        targets = [match[2] for match in _REDIRECTION.finditer(part) if match[2]]
        written += [target.strip("'\"") for target in targets if not re.match(r"&|/dev/|.*\$", target)]
        command = _KEYWORDS.sub("", _REDIRECTION.sub(lambda match: match[1] or "", part)).strip()
        if command.count(")") > command.count("("):
            command = command.rstrip(") ")
        if command and not re.match(r"(for|case) |(done|fi|esac|})$|#", command):
            commands.append(command)
    return commands, written


def _outside_rules(command: str, workspace: str) -> list[str]:
    """Claude Code knows what these programs do with a path, and wants a rule for one outside the workspace."""
    program, *operands = shlex.split(command) if _is_whole(command) else [""]
    if not workspace or program not in (*_FILE_COMMANDS, *_READING_COMMANDS):
        return []
    edits = program in _FILE_COMMANDS and (program != "sed" or any(word.startswith("-i") for word in operands))
    if program in {"sed", "awk", "grep", "rg", "jq"}:  # Its first operand is a script or a pattern.
        operands = [word for word in operands if not word.startswith("-")][1:]
    paths = (word for word in operands if re.fullmatch(r"/(?!dev/)[^*?$`\n]+", word))
    outside = (path for path in paths if not PurePosixPath(path).is_relative_to(workspace))
    return [path_rule("Edit" if edits else "Read", path.rstrip("/") or path) for path in outside]


def _command_rule(command: str) -> str:
    if len(command) <= _LONGEST_EXACT_COMMAND and not re.search(r"[\n*\\$`]|<<|\"", command) and _is_whole(command):
        return f"Bash({command})"
    # A message or a wildcard is different next time, so the rule stops before it.
    prefix = re.match(r"[\w./=-]*(?: [a-z][\w./-]*(?= |$)){0,2}", command)
    return f"Bash({prefix[0]}:*)" if prefix and prefix[0] else "Bash"


def _is_whole(command: str) -> bool:
    try:
        shlex.split(command)
    except ValueError:
        return False
    return command.count("(") == command.count(")")
