"""The few facts about a session that explain its ending, gathered from its messages in constant memory."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from watchclock.agent.tools import BASELINE, OPTIONAL, READERS, WITHHELD
from watchclock.base.account import FIRST_CALLS, LAST_CALLS, MAX_CALL, one_line

Message = dict[str, Any]
T = TypeVar("T")

MAX_DENIALS = 50
_MAX_PENDING = 1000
_MAX_TEXT = 2000
_TARGETS = ("command", "file_path", "notebook_path", "url", "path", "skill", "subagent_type", "query")
_REFUSED = ("Permission to use ", "requested permissions to", "denied by your permission settings", "PreToolUse:")
# A subagent's own calls are in the log, and count for themselves.
_BOOKKEEPING = ("Agent", "Task", "Skill", "ToolSearch", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet")
_WITHOUT_STOP_REASONS = re.compile(r"[01]\.|2\.0\.|2\.1\.(?:[1-3]?[0-9]|4[0-2])\b")
# What a person's `/exit` or `/cost` leaves in a transcript.
_NOT_TO_THE_MODEL = ("<command-name>", "<local-command-", "Caveat: The messages below")
_LOOKS = re.compile(r"(?:ls|pwd|cat|head|tail|grep|wc|git (?:status|log|diff|show))(?: [^;&|<>`$\n]*)?")


class Call(NamedTuple):
    tool: str
    target: str


@dataclass(frozen=True)
class ApiFailure:
    kind: str
    status: int
    text: str


@dataclass
class ClaudeSession:
    id: str = ""
    workspace: str = ""
    key_source: str = ""
    model: str = ""
    servers: dict[str, str] | None = None  # Each MCP server's status. A transcript does not say.
    is_transcript: bool = False
    turns: int = 0  # Replies that came from the model.
    last_words: str = ""
    before_structured_output: str = ""  # With --json-schema the closing message has the JSON in place of the words.
    at_rest: bool = False  # The model's last reply ended its turn, and nothing was said to it since.
    hit_turn_cap: bool = False
    result: Message | None = None  # The closing message, unless the session went on after it.
    cost_usd: float | None = None
    failure: ApiFailure | None = None  # The API's last error, unless the model replied after it.
    failed_at: str = ""
    limit_resets_at: float | None = None
    limit_reached: bool = False
    tasks: dict[str, str] = field(default_factory=dict)  # Background work that is under way.
    abandoned: tuple[str, ...] = ()
    denied: dict[Call, str] = field(default_factory=dict)  # With the words of the refusal.
    worked_since_denial: bool = False
    made: list[tuple[str, Call]] = field(default_factory=list)  # The first calls and the last, with their ids.
    call_count: int = 0
    _calls: dict[str, Message] = field(default_factory=dict)
    _denied_ids: set[str] = field(default_factory=set)  # The closing message lists these again, in other words.
    _reply_id: str = ""
    _has_stop_reasons: bool = False

    def _system(self, message: Message) -> None:
        subtype, task = message.get("subtype"), part(message, "task_id", str)
        if subtype == "init":
            self.workspace, self.key_source = part(message, "cwd", str), part(message, "apiKeySource", str)
            listed = (server for server in part(message, "mcp_servers", list) if isinstance(server, dict))
            self.servers = {part(server, "name", str)[:200]: part(server, "status", str) for server in listed}
            self.model = part(message, "model", str)
        elif subtype == "api_retry":
            self.failure = ApiFailure(part(message, "error", str), part(message, "error_status", int), "")
        elif subtype == "task_started" and message.get("is_backgrounded") is not False:
            if len(self.tasks) < _MAX_PENDING:
                self.tasks[task] = part(message, "description", str)[:_MAX_TEXT]
        elif subtype == "task_notification":
            self.tasks.pop(task, None)
        elif subtype == "permission_denied" and (call := self._calls.pop(part(message, "tool_use_id", str), None)):
            self._deny(call, part(message, "message", str))

    def _assistant(self, message: Message) -> None:
        reply = part(message, "message", dict)
        blocks = _blocks(reply)
        for block in blocks:
            if block.get("type") == "tool_use":
                self._calls[part(block, "id", str)] = block
                self._note_call(block)
                if len(self._calls) > _MAX_PENDING:
                    del self._calls[next(iter(self._calls))]
        if message.get("parent_tool_use_id") or message.get("isSidechain"):
            return
        text = _text(reply)
        if message.get("error") or message.get("isApiErrorMessage"):
            status = part(message, "api_error_status", int) or part(message, "apiErrorStatus", int)
            self.failure = ApiFailure(part(message, "error", str), status, text[:_MAX_TEXT])
            self.failed_at = part(message, "timestamp", str)
            if limit := part(message, "quotaLimits", dict):  # A transcript has this in place of an event.
                self._rate_limit({"rate_limit_info": limit})
        elif reply.get("model") != "<synthetic>":
            reply_id = part(reply, "id", str)  # One reply is logged as a message for each of its blocks.
            self.turns += not reply_id or reply_id != self._reply_id
            self._reply_id = reply_id
            self.failure = self.result = self.cost_usd = None
            self.limit_reached = False
            self.at_rest = self._ends_the_turn(reply, part(message, "version", str))
        self.last_words = text or self.last_words

    def _note_call(self, use: Message) -> None:
        arguments = part(use, "input", dict)
        call = _call(use.get("name"), arguments)
        self.made.append(
            (part(use, "id", str), Call(call.tool, call.target or part(arguments, "pattern", str)[:_MAX_TEXT]))
        )
        self.call_count += 1
        if len(self.made) > FIRST_CALLS + LAST_CALLS:
            del self.made[FIRST_CALLS]

    def account_lines(self, secrets: Sequence[str]) -> tuple[str, ...]:
        def line(use_id: str, call: Call) -> str:
            target = call.target.replace(f"{self.workspace}/", "") if self.workspace else call.target
            refused = " (refused)" if use_id in self._denied_ids or call in self.denied else ""
            return one_line(f"{call.tool}{refused} {target}", MAX_CALL, secrets)

        return tuple(line(*each) for each in self.made)

    def _ends_the_turn(self, reply: Message, version: str) -> bool:
        if reason := part(reply, "stop_reason", str):
            self._has_stop_reasons = True
            return reason in {"end_turn", "stop_sequence"}
        # Old versions write a reply before its reason is known. There, words with no call after them end a turn.
        is_old = _WITHOUT_STOP_REASONS.match(version) or not self._has_stop_reasons
        return bool(is_old and _text(reply).strip()) and all(b.get("type") != "tool_use" for b in _blocks(reply))

    def _user(self, message: Message) -> None:
        if not (message.get("isSidechain") or _text(part(message, "message", dict)).startswith(_NOT_TO_THE_MODEL)):
            self.at_rest = False
        for block in _blocks(part(message, "message", dict)):
            call = self._calls.pop(part(block, "tool_use_id", str), None)
            if call is None:
                continue
            if not block.get("is_error"):
                self.worked_since_denial = self.worked_since_denial or _is_work(call)
            elif _is_refusal(part(call, "name", str), words := _text(block)[:_MAX_TEXT]):
                self._deny(call, words)

    def _result(self, message: Message) -> None:
        self.result, self.abandoned = message, tuple(self.tasks.values())
        self.cost_usd = _amount(message.get("total_cost_usd", message.get("cost_usd")))
        self.before_structured_output = self.last_words if "structured_output" in message else ""
        self.last_words = part(message, "result", str) or self.last_words
        for denial in part(message, "permission_denials", list):
            is_new = isinstance(denial, dict) and part(denial, "tool_use_id", str) not in self._denied_ids
            if is_new and len(self.denied) < MAX_DENIALS:
                self.denied.setdefault(_call(denial.get("tool_name"), denial.get("tool_input")), "")

    def _rate_limit(self, message: Message) -> None:
        limit = part(message, "rate_limit_info", dict)
        self.limit_reached = limit.get("status") == "rejected" and not limit.get("isUsingOverage")
        self.limit_resets_at = _amount(limit.get("resetsAt")) if self.limit_reached else None

    def _attachment(self, message: Message) -> None:
        self.hit_turn_cap |= part(message, "attachment", dict).get("type") == "max_turns_reached"

    def _cost_state(self, message: Message) -> None:
        self.cost_usd = _amount(message.get("totalCostUSD"))

    def _deny(self, use: Message, words: str) -> None:
        self.worked_since_denial = False
        if len(self._denied_ids) < _MAX_PENDING:
            self._denied_ids.add(part(use, "id", str))
        if len(self.denied) < MAX_DENIALS:
            self.denied[_call(use.get("name"), use.get("input"))] = words[:_MAX_TEXT]


_READERS = {
    "system": ClaudeSession._system,
    "assistant": ClaudeSession._assistant,
    "user": ClaudeSession._user,
    "result": ClaudeSession._result,
    "rate_limit_event": ClaudeSession._rate_limit,
    "attachment": ClaudeSession._attachment,
    "cost-state": ClaudeSession._cost_state,
}


def last_session(messages: Iterable[Message]) -> ClaudeSession | None:
    """None if there are no messages at all. Raises ValueError if none of them is Claude Code's."""
    session, strangers = None, False
    for message in messages:
        kind = message.get("type")
        reader = _READERS.get(kind) if isinstance(kind, str) else None
        if reader is None:
            strangers = True
            continue
        session_id = part(message, "session_id", str) or part(message, "sessionId", str)
        # A log that cron appends to holds one session after another.
        if session is None or (session_id and session_id != session.id and _opens_a_session(message, session)):
            session = ClaudeSession(session_id, is_transcript="sessionId" in message)
        session.id = session.id or session_id
        session.workspace = session.workspace or part(message, "cwd", str)
        reader(session, message)
    if session is None and strangers:
        raise ValueError("none of its messages is Claude Code's")
    return session


def _opens_a_session(message: Message, current: ClaudeSession) -> bool:
    return message.get("subtype") == "init" or (message["type"] == "result" and current.result is not None)


def part(message: Message, key: str, kind: type[T]) -> T:
    """A field of a message, or an empty value where it is missing or of another type."""
    value = message.get(key)
    return value if isinstance(value, kind) else kind()


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e14 else None


def _blocks(holder: Message) -> list[Message]:
    return [block for block in part(holder, "content", list) if isinstance(block, dict)]


def _text(holder: Message) -> str:
    content = holder.get("content")
    if isinstance(content, str):
        return content
    return "\n".join([part(block, "text", str) for block in _blocks(holder) if block.get("type") == "text"])


def _call(tool: Any, arguments: Any) -> Call:
    targets = (part(arguments, key, str) for key in _TARGETS) if isinstance(arguments, dict) else ()
    return Call(str(tool)[:200], next(filter(None, targets), "")[:_MAX_TEXT])


def _is_work(call: Message) -> bool:
    tool = part(call, "name", str)
    if tool == "Bash":
        return not _LOOKS.fullmatch(part(part(call, "input", dict), "command", str))
    return tool not in READERS and tool not in _BOOKKEEPING


def _is_refusal(tool: str, words: str) -> bool:
    opening = words[:200]
    if "No such tool available" in opening:  # The closing message does not list a call to a tool that was left out.
        return tool in (*BASELINE, *OPTIONAL, *WITHHELD) or tool.startswith("mcp__")
    return not opening.startswith("Exit code") and any(phrase in opening for phrase in _REFUSED)
