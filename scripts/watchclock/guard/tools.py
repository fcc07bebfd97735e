"""The rules, applied to tools other than the shell: file tools, WebFetch, and whatever an MCP server offers."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from watchclock.guard.hosts import reach
from watchclock.guard.paths import Paths
from watchclock.guard.policy import Policy
from watchclock.guard.refusal import Refusal, UnreadableCall, excerpt

WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
READING_TOOLS = ("Read", "NotebookRead", "Grep", "Glob", "LS")
_BUILT_IN = {
    **dict.fromkeys(("CronCreate", "ScheduleWakeup", "RemoteTrigger", "Monitor", "Sleep"), "schedule"),
    **dict.fromkeys(("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "SubscribePR"), "schedule"),
    **dict.fromkeys(("Workflow", "SendMessage", "TeamCreate"), "start-agent"),
}
_DOES = {
    "schedule": "schedules, waits or asks",
    "start-agent": "starts or wakes another agent",
    "start-workflow": "starts a workflow",
    "merge": "merges",
}

# An MCP tool is known by the words of its name. It breaks a rule if it has a word from each of the groups.
_LOOKING = "list get read search describe view show find query status download fetch"
_UNDOING = "cancel delete remove disable stop unsubscribe"
_MAKING = "create add set update new register start run fire enable edit"
_NAMES = (
    ("schedule", ("later wakeup snooze sleep remind reschedule elicit",)),
    ("schedule", (_MAKING, "cron cronjob reminder timer alarm routine schedule scheduled recurring")),
    ("schedule", ("wake", "up")),
    ("schedule", ("ask prompt wait request", "user human approval")),
    ("schedule", ("subscribe", "activity pr events")),
    ("start-workflow", ("run rerun trigger dispatch start enable retry", "workflow pipeline actions jobs")),
    ("start-workflow", ("repository", "dispatch")),
    ("schedule", (_MAKING, "trigger triggers")),
    ("merge", ("merge automerge", "pull pr branch auto automerge git")),
    ("merge", ("accept", "merge")),
    ("start-agent", ("create start spawn launch run assign", "agent copilot subagent")),
)
_WRITING = "write edit create update delete remove move rename append push commit save"
_REMARKS = ("comment", "review")  # These name the file that they are about.
_PATH_KEYS = ("path", "paths", "file", "files", "filepath", "filename", "source", "destination")
_ADDRESS_KEYS = ("url", "urls", "uri", "href", "endpoint")
_CODE_KEYS = ("code", "function", "script", "expression")
_PROSE_KEYS = ("text", "body", "content", "value", "message", "title", "description", "comment", "query", "prompt")


def refusals(tool: str, given: Mapping[str, object], cwd: str, paths: Paths) -> Iterator[Refusal]:
    rule = _rule_for_mcp(tool) if tool.startswith("mcp__") else _BUILT_IN.get(tool)
    if rule:
        yield Refusal(rule, f"{excerpt(tool)} {_DOES[rule]}")
    if given.get("run_in_background") not in (None, False, "false"):
        yield Refusal("background", "`run_in_background` leaves work running after you stop")
    if tool in ("Agent", "Task") and given.get("isolation"):
        yield Refusal("start-agent", "with `isolation`, a subagent works where nothing is checked or published")
    if tool == "Skill" and given.get("skill") in ("loop", "schedule"):
        yield Refusal("schedule", f"the skill {excerpt(str(given['skill']))} schedules later work")
    yield from _denied_input(tool, given, paths.policy)
    if tool in WRITING_TOOLS:
        key = "notebook_path" if "notebook_path" in given else "file_path"
        yield from paths.write(from_home(required_text(given, key), paths), cwd)
    elif tool in READING_TOOLS:
        yield from _reading(tool, given, cwd, paths)
    elif tool == "WebFetch":
        yield from _address(required_text(given, "url"), cwd, paths)
    elif tool.startswith("mcp__"):
        yield from _mcp_action(set(name_words(tool)), given)
        yield from _mcp_input(tool, given, cwd, paths)


def required_text(given: Mapping[str, object], key: str) -> str:
    value = given.get(key)
    if not isinstance(value, str):
        raise UnreadableCall(f"`{key}` is missing or is not text")
    return value


def name_words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.split("__", 2)[-1]).lower())


def _rule_for_mcp(tool: str) -> str | None:
    words = name_words(tool)
    if set(words[:2]) & set(_LOOKING.split()) or set(words) & set(_UNDOING.split()):
        return None
    if not words or words[-1] in _LOOKING.split():
        return None
    if "schedule" in words[:-1] or words in (["schedule"], ["wait"], ["ask"], ["monitor"]):
        return "schedule"
    if words in (["merge"], ["merge", "merge", "request"]):
        return "merge"
    return next((rule for rule, groups in _NAMES if all(set(words) & set(group.split()) for group in groups)), None)


def _reading(tool: str, given: Mapping[str, object], cwd: str, paths: Paths) -> Iterator[Refusal]:
    path = from_home(str(given.get("file_path") or given.get("notebook_path") or given.get("path") or "."), paths)
    yield from paths.read(path, cwd, whole=tool == "Grep")
    glob = given.get("pattern" if tool == "Glob" else "glob")
    if isinstance(glob, str) and not glob.startswith("!"):
        pattern = posixpath.join(path, from_home(glob, paths))
        if tool != "Glob" or not paths.is_in_workspace(pattern, cwd):  # Glob gives only names.
            yield from paths.read(pattern, cwd, expand=False)


def _mcp_action(words: set[str], given: Mapping[str, object]) -> Iterator[Refusal]:
    """What the shell rules refuse, asked of a git or file server."""
    if words & {"delete", "remove", "rm", "rmdir"} and given.get("recursive") is True:
        yield Refusal("recursive-delete", "`recursive` deletes a directory tree")
    if words >= {"git", "push"} and any(key.startswith("force") and value is True for key, value in given.items()):
        yield Refusal("force-push", "`force` can overwrite a remote branch")
    if words >= {"git", "reset"} and given.get("mode") == "hard":
        yield Refusal("discard-work", "a hard reset throws away work")
    if words >= {"git", "add"} and (given.get("all") is True or given.get("files") in (".", ["."], ["*"], ["-A"])):
        yield Refusal("stage-all", "this call stages every change")


def _mcp_input(tool: str, given: Mapping[str, object], cwd: str, paths: Paths) -> Iterator[Refusal]:
    words = set(name_words(tool))
    if not words.isdisjoint(_REMARKS):
        given = {key: value for key, value in given.items() if key not in ("path", "comments")}
    writes = bool(words & set(_WRITING.split()))
    kinds: dict[str, str] = {}
    for key, text in _texts(given):
        kind = kinds.get(key) or kinds.setdefault(key, "".join(name_words(key)[-1:]))
        if kind in _CODE_KEYS:
            for address in re.findall(r"""https?://[^\s'"`)]+""", text):
                yield from reach(address, paths.policy)
        elif kind in ("branch", "ref") and writes:
            from watchclock.guard.git import is_ledger

            if is_ledger(text, paths.policy):
                yield Refusal("ledger-write", f"{excerpt(tool)} changes watchclock's ledger")
        elif _is_address(kind, text):
            yield from _address(text, cwd, paths)
        elif kind in _PATH_KEYS and "\n" not in text:
            path = from_home(text, paths)
            # A server's paths may be on another machine, so only the protected ones are refused.
            found = paths.write(path, cwd) if writes or kind == "destination" else paths.read(path, cwd, expand=False)
            yield from (refusal for refusal in found if refusal.rule != "outside-workspace")


def _is_address(kind: str, text: str) -> bool:
    if kind in _ADDRESS_KEYS:
        stays_on_site = text in ("", "back", "forward") or re.match(r"/(?![/\\])", text)
        return not stays_on_site
    return kind not in _PROSE_KEYS and re.fullmatch(r"(?i)\s*(https?|wss?|ftp|file)://\S+\s*", text) is not None


def _address(address: str, cwd: str, paths: Paths) -> Iterator[Refusal]:
    if address.lower().startswith("file://"):
        yield from paths.read(address[len("file://") :], cwd)
    yield from reach(address, paths.policy)


def _denied_input(tool: str, given: Mapping[str, object], policy: Policy) -> Iterator[Refusal]:
    for tools, pattern in policy.deny_input:
        if not _names_tool(tools, tool):
            continue
        import unicodedata

        for _, text in _texts(given):
            # A page may spell the same label in half-width or decomposed characters.
            if re.search(pattern, text) or re.search(pattern, unicodedata.normalize("NFKC", text)):
                yield Refusal("deny-input", f"this job forbids giving {excerpt(tool)} input like {excerpt(pattern)}")
                return


def _names_tool(pattern: str, tool: str) -> bool:
    """A name, an MCP server or several joined by `|`. Both `*` and `.*` stand for any text."""
    expression = re.escape(pattern.replace(".*", "*")).replace(r"\*", ".*").replace(r"\|", "|")
    return re.fullmatch(f"(?:{expression})(?:__.*)?", tool) is not None


def _texts(given: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Every string at any depth, with the nearest key above it."""
    pending = list(given.items())
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, item) for item in value]


def from_home(path: str, paths: Paths) -> str:
    return paths.disk.home + path[1:] if path == "~" or path.startswith("~/") else path
