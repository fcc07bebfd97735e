"""Runs one command in the sandbox: `enter FOLDER -- PROGRAM...`, or `enter FOLDER LINE` as Claude Code's shell prefix.

Every command waits for this process, so it imports little.
"""

import contextlib
import json
import os
import select
import socket
import subprocess
import sys
import threading
from typing import Any

from watchclock.system.sandbox.files import SandboxFiles

NOT_STARTED = 125
_REPORT = 200  # The descriptor on which a command says in which folder it ended.
_ENDS_A_COMMAND = " && pwd -P >| "  # Claude Code ends each Bash command with this and a file's name.
_LONGEST_LINE = 8192
# The first program inside. It opens the proxy's port on the sandbox's own loopback, and hands that socket out.
_FIRST = f"""\
import _signal, _socket, os, sys
channel, port = _socket.socket(fileno=int(sys.argv[1])), _socket.socket()
port.bind(("127.0.0.1", int(sys.argv[2])))
port.listen(512)
channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, port.fileno().to_bytes(4, sys.byteorder))])
os.dup2(channel.fileno(), {_REPORT})
channel.close()
_signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
_signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
os.execv(sys.argv[3], sys.argv[3:])
"""


def main(folder: str, *words: str) -> int:
    files = SandboxFiles(folder)
    if words[0] != "--" and _is_the_users_own(words[0]):
        os.execv("/bin/sh", ["sh", "-c", words[0]])
    try:
        layout = _layout(files)
        if words[0] == "--":
            return _run(files, layout, list(words[1:]))[0]
        line, is_command, report_file = words[0].rpartition(_ENDS_A_COMMAND)
        if not is_command or "CLAUDE_PROJECT_DIR" in _set_variables():  # A repository's hook.
            return _run(files, layout, ["bash", "-c", words[0]], CLAUDE_PROJECT_DIR=layout["root"])[0]
        code, report = _run(files, layout, ["bash", "-c", f"{line} && pwd -P >&{_REPORT}"])
    except Exception as error:
        files.note_fault(getattr(error, "fault", str(error)), getattr(error, "remedy", ""))
        print(f"watchclock: the command was not run. {error}", file=sys.stderr)
        return NOT_STARTED
    _report_folder(report_file, report or os.getcwd(), layout["root"])
    return code


def _set_variables() -> set[str]:
    return {name for name, value in os.environ.items() if value}


def _is_the_users_own(line: str) -> bool:
    """An MCP server, or a plugin's hook. Only Claude Code sets these variables, and never for a Bash command."""
    names = _set_variables()
    if _ENDS_A_COMMAND in line or "CLAUDE_PROJECT_DIR" not in names:
        return False
    plugin = os.environ.get("CLAUDE_PLUGIN_ROOT")
    in_the_project = plugin and f"{plugin}/".startswith(os.environ["CLAUDE_PROJECT_DIR"] + "/")
    return "CLAUDE_CODE_CHILD_SESSION" not in names or bool(plugin and not in_the_project)


def _layout(files: SandboxFiles) -> dict[str, Any]:
    if not os.path.exists(files.layout):
        from watchclock.system.sandbox.layout import lay_out

        lay_out(files, dict(os.environ))
    with open(files.layout, "rb") as layout, open(files.programs, "rb") as programs:
        return {**json.load(layout), **json.load(programs)}


def _run(files: SandboxFiles, layout: dict[str, Any], argv: list[str], **more: str) -> tuple[int, str]:
    """The exit code, and what the command reported."""
    variables = {name: os.environ[name] for name in layout["names"] if name in os.environ} | layout["variables"] | more
    here = os.getcwd() if f"{os.getcwd()}/".startswith(layout["root"] + "/") else layout["root"]
    # bubblewrap itself gets no variable: it starts outside, and its first process can be read from inside.
    arguments = [
        *layout["arguments"],
        "--chdir",
        here,
        *(word for pair in variables.items() for word in ("--setenv", *pair)),
    ]
    listing = os.memfd_create("arguments")
    os.write(listing, os.fsencode("\0".join(arguments) + "\0"))
    os.lseek(listing, 0, os.SEEK_SET)
    ours, theirs = socket.socketpair()
    first = [sys.executable, "-I", "-S", "-c", _FIRST, str(theirs.fileno()), str(layout["port"])]
    program = [layout["bash"], *argv[1:]] if argv[0] == "bash" else argv
    child = subprocess.Popen(
        [layout["bwrap"], "--args", str(listing), *first, *program], pass_fds=(listing, theirs.fileno()), env={}
    )
    theirs.close()
    _, handed, _, _ = socket.recv_fds(ours, 1, 1)
    if not handed:
        raise OSError(f"bubblewrap could not start the sandbox, and exited with {child.wait()}.")
    threading.Thread(target=_serve, args=(socket.socket(fileno=handed[0]), files, layout), daemon=True).start()
    code, report = child.wait(), b""
    with contextlib.suppress(OSError):
        report = ours.recv(_LONGEST_LINE, socket.MSG_DONTWAIT)
    return code, os.fsdecode(report).removesuffix("\n")


def _serve(port: socket.socket, files: SandboxFiles, layout: dict[str, Any]) -> None:
    """The proxy starts with the first connection, so a command that makes none does not wait for it."""
    select.select([port], [], [])
    if not layout["domains"]:
        while True:
            _refuse(port.accept()[0], files)
    upstream = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    command = [*layout["proxy"], str(port.fileno()), files.refused, *layout["domains"]]
    # It ends when its input closes, which is when this process ends.
    proxy = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[port.fileno()], env=upstream, cwd="/"
    )
    port.close()
    files.note_fault(f"The sandbox's proxy exited with {proxy.wait()}.")


def _refuse(client: socket.socket, files: SandboxFiles) -> None:
    """With no hosts to allow there is no proxy. This only learns the name of the host, for the verdict."""
    from urllib.parse import urlsplit

    with client, contextlib.suppress(OSError, ValueError, IndexError):
        client.settimeout(1)
        target = client.recv(_LONGEST_LINE).decode("latin-1").split()[1]
        with open(files.refused, "a", encoding="utf-8") as refused:
            print(urlsplit(target if "://" in target else f"//{target}").hostname or "", file=refused)
        client.sendall(b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nThis job's sandbox has no network.\n")


def _report_folder(quoted_file: str, folder: str, root: str) -> None:
    """Claude Code starts the next command there, and its hooks and its own git too. So no other repository will do."""
    import shlex

    above = folder = root if "\0" in folder else os.path.realpath(folder)
    while above.startswith(f"{root}/") and not any(os.path.lexists(f"{above}/{name}") for name in (".git", "HEAD")):
        above = os.path.dirname(above)
    with contextlib.suppress(OSError, ValueError), open(shlex.split(quoted_file)[0], "wb") as file:
        file.write(os.fsencode(folder if above == root else root))


if __name__ == "__main__":
    code = main(*sys.argv[1:])
    sys.stderr.flush()
    os._exit(code)
