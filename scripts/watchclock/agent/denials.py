"""Why a call was refused, and what would let the work go on."""

import re
from collections.abc import Sequence

from watchclock.agent.launched import Launched
from watchclock.agent.log_session import Call, ClaudeSession
from watchclock.agent.tools import is_covered, is_withheld, names_server, narrowest_rule, sensitive_path, split_rules
from watchclock.base.ending import Denial, Ending, code
from watchclock.base.outcomes import Cause
from watchclock.base.secrets import redact
from watchclock.base.words import counted

_GUARD_RULE = re.compile(r"watchclock guard refused this call \[([a-z-]+)\]")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
# Claude Code reads these as plain text.
_HERE_DOCUMENT = re.compile(r"""(?:\$\(cat )?<<-?\s*(['"]?)(\w+)\1(.*?)\n(?s:.*?)(?:^\s*\2$\n?\)?|\Z)""", re.MULTILINE)
_COMPOUND = re.compile(r"(?:^|[;&|\n])\s*(?:\(|(?:for|while|until|case)\s)|<\(|\{[^\s{}]*,[^\s{}]*\}")
_NO_RULE = "No allow rule would help: change the prompt, or the deny rule or hook that refused it."
_HEADING = (
    "Claude Code refuses a command's argument in which a line starts with #. Tell the agent in the prompt to write "
    "the text to a file and pass that file, as with `--body-file` or `git commit -F`."
)
_FORM = (
    "Claude Code refuses a loop, a subshell, `$(...)` or a path outside the workspace, even where each command is "
    "allowed. Tell the agent in the prompt to run plain commands, or add `Bash` to `tools.allow` for a whole shell."
)


def denial_of(
    call: Call, words: str, session: ClaudeSession, launched: Launched | None, secrets: Sequence[str]
) -> Denial:
    """`words` is what Claude Code answered."""
    shown = " ".join(redact(call.target, secrets).split())[:200]
    if words.startswith("PreToolUse:"):
        guard = _GUARD_RULE.search(words)
        return Denial(call.tool, shown, "", guard[1] if guard else "")
    if "denied by your permission settings" in words or words.rstrip().endswith("has been denied."):
        return Denial(call.tool, shown, "")
    if launched and call.tool in launched.deny and not is_withheld(call.tool):
        return Denial(call.tool, shown, "", advice=f"If the job needs it, take {code(call.tool)} out of `tools.deny`.")
    needed = _split(narrowest_rule(call.tool, call.target, session.workspace))
    lacking = [rule for rule in needed if not (launched and is_covered(rule, launched.allow))]
    advice = _advice(call, session, is_allowed=bool(needed) and not lacking)
    if advice is _HEADING and launched and lacking:
        advice += f" Add {code(', '.join(lacking))} to `tools.allow` too."
    return Denial(call.tool, shown, "" if advice else ", ".join(lacking), advice=advice)


def _advice(call: Call, session: ClaudeSession, *, is_allowed: bool) -> str:
    """What to do about a call that the narrowest rule would not let through."""
    if path := sensitive_path(call.tool, call.target, session.workspace):
        return (
            f"Claude Code protects {code(path)}, and no allow rule lets the agent write it. Make that change by hand "
            "or in a `run` job, or commit a script that makes it and allow that script."
        )
    if call.tool.startswith("mcp__") and not is_withheld(call.tool):
        offered = session.servers is None or any(names_server([call.tool], name) for name in session.servers)
        missing = f"No MCP server offers {code(call.tool)}. Give its server with `--mcp-config` in `claude_args`."
        return missing if is_allowed or not offered else ""
    if call.tool != "Bash":
        return ""
    line = _HERE_DOCUMENT.sub(r"\3", call.target)
    texts = _QUOTED.findall(line)
    if any(re.search(r"\n\s*#", text) for text in texts):
        return _HEADING
    bare = _QUOTED.sub("''", line)
    substitutes = any(re.search(r"(?<!\\)(?:\$\(|`)", text) for text in (bare, *texts) if text[:1] != "'")
    return _FORM if is_allowed or substitutes or _COMPOUND.search(bare) else ""


def _split(rules: str) -> list[str]:
    try:
        return split_rules(rules)
    except ValueError:  # A log may hold any name for a tool.
        return [rules]


def denied(denials: Sequence[Denial]) -> Ending:
    calls = ", ".join(f"{denial.tool} {code(denial.call)}".strip() for denial in denials[:3])
    rules = list(dict.fromkeys(denial.rule for denial in denials if denial.rule))[:5]
    guards = list(dict.fromkeys(denial.guard for denial in denials if denial.guard))
    remedies = list(dict.fromkeys(denial.advice for denial in denials if denial.advice))[:3]
    if rules:
        remedies.append(f"If the job needs it, add {', '.join(map(code, rules))} to `tools.allow`.")
    if guards:
        remedies.append(f"Change the prompt to keep to the guard's rule {', '.join(map(code, guards))}.")
    return Ending(
        Cause.DENIED,
        f"The agent was refused {counted(len(denials), 'call')}: {calls}{', ...' if len(denials) > 3 else ''}.",
        " ".join(remedies) or _NO_RULE,
    )
