"""Runs one command in the sandbox: `enter FOLDER -- PROGRAM...`, or `enter FOLDER LINE` as Claude Code's shell prefix.

Every command waits for this process. Importing json, socket and subprocess would take longer than all its work.
"""

import _socket
import _thread
import marshal
import os
import sys

from watchclock.system.sandbox.files import SandboxFiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NOT_STARTED = 125
_REPORT = 200  # The descriptor on which a command says in which folder it ended.
_ENDS_A_COMMAND = " && pwd -P >| "  # Claude Code ends each Bash command with this and a file's name.
_LONGEST_PATH = 8192
# The first program inside. It opens the proxy's port on the sandbox's own loopback, and hands that socket out.
_FIRST = f"""\
import _signal, _socket, posix, sys
channel, port = _socket.socket(fileno=int(sys.argv[1])), _socket.socket()
port.bind(("127.0.0.1", int(sys.argv[2])))
port.listen(512)
channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, port.fileno().to_bytes(4, sys.byteorder))])
posix.dup2(channel.fileno(), {_REPORT})
channel.close()
_signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
_signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
posix.execv(sys.argv[3], sys.argv[3:])
"""


def main(folder: str, *words: str) -> int:
    files = SandboxFiles(folder)
    if words[0] != "--" and _is_the_users_own(words[0]):
        os.execv("/bin/sh", ["sh", "-c", words[0]])
    try:
        launch = _launch(files)
        if words[0] == "--":
            return _run(files, launch, list(words[1:]))[0]
        line, is_command, report_file = words[0].rpartition(_ENDS_A_COMMAND)
        if not is_command or os.environ.get("CLAUDE_PROJECT_DIR"):  # A repository's hook.
            return _run(files, launch, ["bash", "-c", words[0]], CLAUDE_PROJECT_DIR=launch["root"])[0]
        code, report = _run(files, launch, ["bash", "-c", f"{line} && pwd -P >&{_REPORT}"])
    except Exception as error:
        files.note_fault(getattr(error, "fault", str(error)), getattr(error, "remedy", ""))
        print(f"watchclock: the command was not run. {error}", file=sys.stderr)
        return NOT_STARTED
    _report_folder(report_file, report, launch["root"])
    return code


def _is_the_users_own(line: str) -> bool:
    """An MCP server, or a plugin's hook. Only Claude Code sets these variables, and never for a Bash command."""
    project, plugin = os.environ.get("CLAUDE_PROJECT_DIR"), os.environ.get("CLAUDE_PLUGIN_ROOT")
    if _ENDS_A_COMMAND in line or not project:
        return False
    is_server = not os.environ.get("CLAUDE_CODE_CHILD_SESSION")
    return is_server or bool(plugin and not f"{plugin}/".startswith(f"{project}/"))


def _launch(files: SandboxFiles) -> "dict[str, Any]":
    if not os.path.exists(files.layout):
        from watchclock.system.sandbox.layout import lay_out

        lay_out(files, dict(os.environ))
    with open(files.launch, "rb") as file:
        return dict(marshal.loads(file.read()))


def _run(files: SandboxFiles, launch: "dict[str, Any]", argv: list[str], **more: str) -> tuple[int, str]:
    """The exit code, and what the command reported."""
    variables = {name: os.environ[name] for name in launch["names"] if name in os.environ} | launch["variables"] | more
    here = os.getcwd() if f"{os.getcwd()}/".startswith(launch["root"] + "/") else launch["root"]
    # bubblewrap itself gets no variable: it starts outside, and its first process can be read from inside.
    settings = [word for pair in variables.items() for word in ("--setenv", *pair)]
    listing = os.memfd_create("arguments", 0)
    os.pwrite(listing, os.fsencode("\0".join([*launch["arguments"], "--chdir", here, *settings, ""])), 0)
    ours, theirs = _socket.socketpair()
    os.set_inheritable(theirs.fileno(), True)
    _pass_on_only(listing, theirs.fileno())
    first = [launch["python"], "-I", "-S", "-c", _FIRST, str(theirs.fileno()), str(launch["port"])]
    program = [launch["bash"], *argv[1:]] if argv[0] == "bash" else argv
    child = os.posix_spawn(launch["bwrap"], [launch["bwrap"], "--args", str(listing), *first, *program], {})
    theirs.close()
    handed = ours.recvmsg(1, _socket.CMSG_SPACE(4))[1]
    if handed:
        _thread.start_new_thread(_serve, (int.from_bytes(handed[0][2][:4], sys.byteorder), files, launch))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not handed:
        raise OSError(f"bubblewrap could not start the sandbox, and exited with {code}.")
    try:
        report = os.fsdecode(ours.recv(_LONGEST_PATH, _socket.MSG_DONTWAIT)).removesuffix("\n")
    except OSError:
        report = ""
    return code, report or here


def _pass_on_only(*kept: int) -> None:
    """An open file of Claude Code's would be a way out."""
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, *kept}:
        if os.path.lexists(f"/proc/self/fd/{descriptor}"):  # The listing had one of its own.
            os.set_inheritable(descriptor, False)


def _serve(port: int, files: SandboxFiles, launch: "dict[str, Any]") -> None:
    """A command that makes no connection does not wait for the proxy."""
    import select

    select.select([port], [], [])
    from watchclock.system.sandbox.network import serve

    serve(port, files, launch["proxy"], launch["domains"])


def _report_folder(file_name: str, folder: str, root: str) -> None:
    """Claude Code starts the next command there, and its hooks and its own git too. So no other repository will do."""
    if "'" in file_name or '"' in file_name or "\\" in file_name:
        import shlex

        file_name = shlex.split(file_name)[0]
    above = folder = root if "\0" in folder else os.path.realpath(folder)
    while above.startswith(f"{root}/") and not any(os.path.lexists(f"{above}/{name}") for name in (".git", "HEAD")):
        above = os.path.dirname(above)
    with open(file_name, "wb") as file:
        file.write(os.fsencode(folder if above == root else root))


if __name__ == "__main__":
    code = main(*sys.argv[1:])
    sys.stderr.flush()
    os._exit(code)
