"""An outside service on loopback, and a short way to audit with one check.

service.pages["/articles/a"] = Reply(200, "<h1>A</h1>")
service.pages["/busy"] = [Reply(429), Reply(200)]  # In turn; the last one repeats. Any other path is a 404.
"""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    status: int = 200
    body: str | bytes = ""
    headers: dict = field(default_factory=dict)
    drips: bool = False  # The body never ends.
    barrier: threading.Barrier | None = None  # No answer until the barrier's other requests have arrived.


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.paths = []
        self.headers = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.server.headers.append(dict(self.headers))
        reply = self.server.pages.get(self.path, Reply(404))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if reply.barrier:
            reply.barrier.wait(20)
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(OSError):  # The client may have heard enough.
            self.wfile.write(reply.body.encode() if isinstance(reply.body, str) else reply.body)
            while reply.drips and not self.server.closing.wait(0.02):
                self.wfile.write(b".")

    def log_message(self, *_):
        """Keeps the tests' output quiet."""


def article(**fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + "---\nText.\n"


def audit(project, kind, options, *flags, now):
    """The exit code and the one finding of `watchclock audit`."""
    result = project.watchclock("audit", "--expect", json.dumps([{kind: options}]), *flags, now=now)
    [finding] = result.json["findings"]
    return result.code, finding
