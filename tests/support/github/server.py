"""Puts a FakeGitHub on a loopback port."""

import json
import socket
import ssl
import threading
import traceback
from base64 import b64decode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from support.github import openapi, tls
from support.github.git_http import GIT_PATH, answer_git
from support.github.routing import Request

TLS_HANDSHAKE = b"\x16"


@contextmanager
def serve(github):
    """Serves `github` at `github.url`. On leaving, fails if the fake crashed or broke GitHub's API description."""
    with Server(github) as server:
        github.url = f"http://127.0.0.1:{server.server_address[1]}"
        thread = threading.Thread(target=server.accept_until_stopped, daemon=True)
        thread.start()
        try:
            yield github
        finally:
            server.stop()
            thread.join()
    problems = server.crashes + [problem for reply in server.replies for problem in openapi.violations(*reply)]
    assert not problems, "The fake GitHub misbehaved:\n" + "\n".join(problems)


class Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, github):
        super().__init__(("127.0.0.1", 0), Handler)
        self.github = github
        self.replies = set()
        self.crashes = []
        self._stopped = False

    def accept_until_stopped(self):
        while not self._stopped:
            self.handle_request()

    def stop(self):
        """Wakes the accepting thread with a connection, where `shutdown` would wait for its next poll."""
        self._stopped = True
        socket.create_connection(self.server_address).close()

    def finish_request(self, request, client_address):
        # Tests kill clients in the middle of a request, and some clients do not trust the certificate.
        with suppress(ConnectionError, ssl.SSLError):
            if request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
                with tls.server_context().wrap_socket(request, server_side=True) as secured:
                    Handler(secured, client_address, self)
            else:
                Handler(request, client_address, self)

    def handle_error(self, request, client_address):
        self.crashes.append(traceback.format_exc())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        github, url = self.server.github, urlsplit(self.path)
        query, content, secret = dict(parse_qsl(url.query)), self._content(), self._secret()
        if GIT_PATH.fullmatch(url.path):
            self.headers["X-Forwarded-Proto"] = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
            request = Request(self.command, url.path, query, content, github.tokens.get(secret))
            github.git_requests.append(request)
            reply = github.faults.apply(request, lambda: answer_git(github, request, secret, self.headers), False)
            request.status = reply.status
            # On a connection that it has used before, git would quietly repeat a request whose reply is lost.
            reply.headers["Connection"] = "close"
        else:
            reply = github.handle(self.command, url.path, query, json.loads(content or "null"), secret)
            # Without the port, many replies equal one that an earlier test has had validated.
            text = json.dumps(reply.json).replace(github.url, "http://127.0.0.1")
            self.server.replies.add((self.command, reply.operation, reply.status, text))
        if reply.lost:
            self.close_connection = True
        else:
            self._send(reply)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer  # noqa: N815 - http.server's names

    def _secret(self):
        scheme, _, credentials = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic":
            return credentials
        name, _, password = b64decode(credentials).decode().partition(":")
        return password or name

    def _content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self._read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def _read(self, size):
        content = self.rfile.read(size)
        if len(content) < size:
            raise ConnectionAbortedError
        return content

    def _send(self, reply):
        content = reply.content if reply.json is None else json.dumps(reply.json).encode()
        headers = {
            "Content-Type": "application/json; charset=utf-8",
            "Content-Length": str(len(content)),
            "Date": self.date_time_string(self.server.github.now().timestamp()),
        }
        self.send_response_only(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        """Requests are recorded in `github.requests`."""
