"""Runs a command in a network namespace of its own, where only chosen loopback ports of this machine can be reached.

Run as a script, this file is the inner half: it opens those ports inside the namespace, hands the listening sockets
out, and becomes the command. The outer half accepts on them and relays to the real ports.
"""

import contextlib
import fcntl
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
REMEDY = "These tests need Linux with user namespaces: `unshare --map-root-user --net true` must work."


def run_isolated(command, ports, *, cwd, env, timeout):
    """The exit code, and stdout with stderr. Where there is no namespace to be had, the command does not start."""
    unshare = shutil.which("unshare")
    assert unshare, REMEDY
    ours, theirs = socket.socketpair()
    inner = [sys.executable, "-I", __file__, str(theirs.fileno()), ",".join(map(str, ports)), *command]
    with theirs:
        process = subprocess.Popen(
            [unshare, "--map-root-user", "--net", *inner],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    with ours, process:
        ready, descriptors, _, _ = socket.recv_fds(ours, 1, len(ports))
        assert ready, f"{process.stdout.read()}{REMEDY}"
        listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        for listener in listeners:
            threading.Thread(target=_accept, args=(listener,), daemon=True).start()
        try:
            output, _ = process.communicate(timeout=timeout)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            for listener in listeners:
                listener.shutdown(socket.SHUT_RDWR)
    return process.returncode, output


def _accept(listener):
    with listener, contextlib.suppress(OSError):  # shutting the listener down ends the loop
        while True:
            inside, _ = listener.accept()
            threading.Thread(target=_relay, args=(inside,), daemon=True).start()


def _relay(inside):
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


def _enter(channel, ports, *command):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",")]
    with socket.socket(fileno=int(channel)) as outer:
        socket.send_fds(outer, [b"."], [listener.fileno() for listener in listeners])
    os.execv(command[0], command)


if __name__ == "__main__":
    _enter(*sys.argv[1:])
