"""Answers the connections that a command makes to its proxy port, until the process ends."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Sequence
from urllib.parse import urlsplit

from watchclock.system.sandbox.files import SandboxFiles

_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nThis job's sandbox has no network.\n"


def serve(descriptor: int, files: SandboxFiles, proxy: Sequence[str], domains: Sequence[str]) -> None:
    port = socket.socket(fileno=descriptor)
    while not domains:
        _refuse(port.accept()[0], files)
    upstream = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    # It ends when its input closes, which is when this process ends.
    child = subprocess.Popen(
        [*proxy, str(descriptor), files.refused, *domains],
        stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[descriptor], env=upstream, cwd="/",
    )  # fmt: skip
    port.close()
    if (code := child.wait()) > 0:  # A signal ends it together with a command whose time ran out.
        files.note_fault(f"The sandbox's proxy exited with {code}.")


def _refuse(client: socket.socket, files: SandboxFiles) -> None:
    """With no hosts to allow there is no proxy. This only learns the name of the host, for the verdict."""
    with client, contextlib.suppress(OSError, ValueError, IndexError):
        client.settimeout(1)
        target = client.recv(8192).decode("latin-1").split()[1]
        with open(files.refused, "a", encoding="utf-8") as refused:
            print(urlsplit(target if "://" in target else f"//{target}").hostname or "", file=refused)
        client.sendall(_REFUSAL)
