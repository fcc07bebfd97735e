"""A scripted Messages API on loopback, for the real Claude CLI to talk to.

    model.script(
        tool("Write", file_path="notes.md", content="..."),      # one tool call
        [tool("Read", file_path="a"), tool("Glob", pattern="*")],  # several at once, and text if wanted
        lambda request: f"I saw {request.results[0].text}",       # decided when the request arrives
        "RESULT done=1 stopped=0",                                 # text ends the agent's turn
    )

A turn can also be an error (UNAUTHORIZED, NO_CREDIT, OVERLOADED, `usage_limit(...)`) or STALL.
"""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class ApiError:
    status: int
    kind: str
    message: str
    headers: dict = field(default_factory=dict)


UNAUTHORIZED = ApiError(401, "authentication_error", "invalid x-api-key")
NO_CREDIT = ApiError(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.")
OVERLOADED = ApiError(529, "overloaded_error", "Overloaded")
STALL = object()  # The request gets no answer until the test ends. `model.stalled` is set when it begins.


def usage_limit(resets_at):
    """A subscription's limit, until a datetime. The CLI reads it as one only under `claude.subscription_env`."""
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(int(resets_at.timestamp())),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    return ApiError(429, "rate_limit_error", "This request would exceed your account's rate limit.", headers)


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command):
    return tool("Bash", command=command)


def write(path, content):
    return tool("Write", file_path=str(path), content=content)


@dataclass(frozen=True)
class ToolResult:
    name: str
    input: dict
    text: str
    is_error: bool


def _text_of(content):
    """The words in a message, a system prompt or a tool result, each of which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


@dataclass(frozen=True)
class Request:
    body: dict
    size: int

    @property
    def tools(self):
        return [offered["name"] for offered in self.body.get("tools", [])]

    @property
    def system(self):
        return _text_of(self.body.get("system", ""))

    @property
    def prompt(self):
        """The message that opened the conversation."""
        return _text_of(self.body["messages"][0]["content"])

    @property
    def text(self):
        """What was said to the model since it last spoke, such as a stop hook's reason."""
        return "\n".join(_text_of(message["content"]) for message in self._news())

    @property
    def results(self):
        """The results of the tools that the model called last, in the order of the calls."""
        results = {block["tool_use_id"]: block for block in _blocks(self._news(), "tool_result")}
        return [
            ToolResult(call["name"], call["input"], _text_of(result.get("content", "")), result.get("is_error", False))
            for call in _blocks(self.body["messages"], "tool_use")
            if (result := results.get(call["id"]))
        ]

    def _news(self):
        messages = self.body["messages"]
        spoke = max((index for index, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        return messages[spoke + 1 :]


def _blocks(messages, kind):
    contents = (message["content"] for message in messages if isinstance(message["content"], list))
    return [block for content in contents for block in content if block["type"] == kind]


class Model:
    """Plays the script, and keeps what it was sent. Set the token counts to steer what each turn costs."""

    def __init__(self):
        self.input_tokens = 1000
        self.output_tokens = 100
        self.requests = []
        self.side_calls = []
        self.stalled = threading.Event()
        self.closed = threading.Event()
        self._turns = []
        self._subagents = {}
        self._faults = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *turns):
        """Replaces the script. A final text or error is repeated for good; after any other end comes "Done."."""
        self._turns = list(turns)

    def subagent(self, words, *turns):
        """Scripts, apart from the main one, the conversation whose opening prompt contains `words`."""
        self._subagents[words] = list(turns)

    @property
    def results(self):
        """Every tool result received so far, subagents' included."""
        return [result for request in self.requests for result in request.results]

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()
        if self._faults:
            raise self._faults[0]

    def answer(self, request):
        """The turn that answers a request, and its token usage."""
        if not request.tools:
            # Titles and summaries are the CLI's own business: they take no turn and cost nothing.
            self.side_calls.append(request)
            return "ok", {"input_tokens": 0, "output_tokens": 0}
        with self._lock:
            self.requests.append(request)
            turns = next((turns for words, turns in self._subagents.items() if words in request.prompt), self._turns)
            turn = turns[0] if turns else "Done."
            if len(turns) > 1 or not isinstance(turn, str | ApiError):
                turns.pop(0)
        if callable(turn):
            try:
                turn = turn(request)
            except Exception as fault:
                # Raised on the server's thread it would fail no test, so `close` raises it.
                self._faults.append(fault)
                turn = ApiError(400, "invalid_request_error", f"The script failed: {fault!r}")
        return turn, {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}


def _message(turn, model_name, usage):
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {**part, "id": f"toolu_{uuid.uuid4().hex}"}
        for part in (turn if isinstance(turn, list) else [turn])
    ]
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model_name,
        "content": content,
        "stop_reason": "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn",
        "stop_sequence": None,
        "usage": usage,
    }


def _events(message):
    """A message, cut into the events that stream it."""
    usage = message["usage"]
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        if path == "/v1/messages/count_tokens":
            # Where this is missing, the CLI counts by sending the model a message.
            self._send(200, json.dumps({"input_tokens": len(payload) // 4}), {"Content-Type": "application/json"})
            return
        if path != "/v1/messages":
            self._refuse(ApiError(404, "not_found_error", "Not found"))
            return
        model = self.server.model
        request = Request(json.loads(payload), len(payload))
        turn, usage = model.answer(request)
        if turn is STALL:
            model.stalled.set()
            model.closed.wait()
        elif isinstance(turn, ApiError):
            self._refuse(turn)
        else:
            self._reply(_message(turn, request.body["model"], usage), stream=request.body.get("stream"))

    def _reply(self, message, stream):
        if stream:
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
            self._send(200, "".join(events), {"Content-Type": "text/event-stream"})
        else:
            self._send(200, json.dumps(message), {"Content-Type": "application/json"})

    def _refuse(self, error):
        body = {"type": "error", "error": {"type": error.kind, "message": error.message}}
        self._send(error.status, json.dumps(body), {"Content-Type": "application/json", **error.headers})

    def _send(self, status, text, headers):
        payload = text.encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(payload))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        """Keeps the access log out of the tests' output."""
