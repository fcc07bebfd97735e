"""Runs a command as an ordinary user in a network namespace of its own, which has loopback and nothing else.

    subprocess.run(isolated(["/usr/bin/curl", service.url]))    # reaches the servers that this test has started
    run_isolated(command, [port], cwd=..., env=..., timeout=60)  # reaches these ports alone

The command opens the ports inside (namespace.py) and hands the listening sockets out. This module accepts on them, for
as long as the command lives, and relays to the real ports. Where there is no namespace to be had, nothing starts.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import uuid
from functools import cache
from pathlib import Path

INNER = Path(__file__).with_name("namespace.py")
MAX_PORTS = 200
_inside = set()  # The descriptors of listeners that belong to a namespace.


def isolated(command, ports=None):
    """The command line that runs `command`, whose first word is a path, in a new namespace. It keeps its process id."""
    chosen = json.dumps(None if ports is None else sorted(ports))
    return [sys.executable, "-I", "-S", str(INNER), relay(), chosen, *map(str, command)]


def run_isolated(command, ports, *, cwd, env, timeout):
    """The exit code, and stdout with stderr."""
    with subprocess.Popen(
        isolated(command, ports),
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=timeout)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return process.returncode, output


@cache
def relay():
    """The name of the abstract socket on which this process takes the listeners of new namespaces."""
    name = f"watchclock-tests-{uuid.uuid4().hex}"
    server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    server.bind(f"\0{name}")
    server.listen()

    def accept():
        while True:
            _in_background(_serve_namespace, server.accept()[0])

    _in_background(accept)
    return name


def _in_background(function, *args):
    threading.Thread(target=function, args=args, daemon=True).start()


def _served_ports():
    """The loopback ports on which this process listens."""
    ports = set()
    for entry in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(OSError):  # Another thread may close one at any time.
            if int(entry.name) not in _inside and entry.is_socket():
                with socket.socket(fileno=os.dup(int(entry.name))) as each:
                    if each.family == socket.AF_INET and each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                        ports.add(each.getsockname()[1])
    return sorted(ports)


def _serve_namespace(channel):
    with contextlib.suppress(ConnectionError), contextlib.ExitStack() as cleanup:
        with channel:
            channel.send(json.dumps(_served_ports()).encode())
            _, descriptors, _, _ = socket.recv_fds(channel, 1, MAX_PORTS)
        if not descriptors:
            return
        process, *listening = descriptors
        cleanup.callback(os.close, process)
        listeners = [cleanup.enter_context(socket.socket(fileno=descriptor)) for descriptor in listening]
        _inside.update(listening)
        cleanup.callback(_inside.difference_update, listening)
        while process not in (ready := select.select([process, *listeners], [], [])[0]):
            for listener in ready:
                _in_background(_pass_on, listener.accept()[0])


def _pass_on(inside):
    # A connection that breaks on one side is closed on the other, as it would be with no relay.
    with inside, contextlib.suppress(OSError), socket.create_connection(inside.getsockname()) as outside:
        peers = {inside: outside, outside: inside}
        for end in peers:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while peers:
            for source in select.select(list(peers), [], [])[0]:
                if data := source.recv(65536):
                    peers[source].sendall(data)
                else:
                    peers.pop(source).shutdown(socket.SHUT_WR)
