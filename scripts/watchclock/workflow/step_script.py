"""What a workflow step's shell script runs, read with the guard's parser."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.refusal import UnreadableCall
from watchclock.job.config import JOBS_FOLDER
from watchclock.workflow.our_actions import OUR_PARTS

EXPRESSION = re.compile(r"\$\{\{((?:(?!\$\{\{).)*?)\}\}", re.DOTALL)

_ROOT = "/workspace"
_WORKSPACE = re.compile(r"\$\{\{\s*github\.workspace\s*\}\}")
_MAX_FILES = 20
_MAX_LINES = 500
_SHELLS = {"bash", "sh", "zsh", "source", "."}
_MANAGEMENT = {
    "auth", "config", "doctor", "install", "mcp", "migrate-installer", "plugin", "plugins", "setup-token", "update",
    "upgrade", "--help", "-h", "--version", "-v", "-V",
}  # fmt: skip
_LOGGING = {"--debug", "--verbose"}
# Programs that run a command in a container or an environment, each with options of its own in front.
_HOSTS = {
    "aws-vault", "devbox", "devcontainer", "direnv", "docker", "docker-compose", "doppler", "dotenv", "dotenvx",
    "infisical", "mise", "nix", "op", "podman", "retry",
}  # fmt: skip


class OurCall(NamedTuple):
    part: str
    options: CommandOptions

    @property
    def job(self) -> str:
        """Empty where only the runner knows it."""
        typed = self.options.operand(0).removeprefix(f"{_ROOT}/")
        return typed if re.fullmatch(r"[\w./][\w./-]*", typed) and "EXPRESSION" not in typed else ""


def as_word(text: str) -> str:
    """The runner fills in expressions first, so each becomes a plain word: EXPRESSION, and the names in it."""
    text = _WORKSPACE.sub(_ROOT, text)
    return EXPRESSION.sub(lambda found: "EXPRESSION" + re.sub(r"\W+", "_", found[1]), text)


def called_scripts(commands: Iterable[Command], read: Callable[[str], str]) -> list[str]:
    """The text of each shell script in the repository that these commands call."""
    files = list(dict.fromkeys(filter(None, map(_script_file, commands))))
    return [text for file in files[:_MAX_FILES] if _is_shell(file, text := read(file))]


def claude_call(command: Command) -> Command | None:
    """The command, or the one inside it, if it gives Claude a prompt."""
    if command.program in _HOSTS:
        named = [n for n, arg in enumerate(command.args) if arg == "claude" and command.words[n] != "--name"]
        words = command.args[named[-1] :] if named else []
        return Command(words, command.cwd, command.stdin) if {"-p", "--print"} & set(words) else None
    manages = next((arg for arg in command.args if arg not in _LOGGING), "") in _MANAGEMENT
    # A runner has no terminal, so the CLI takes its prompt even with no `-p`.
    has_prompt = command.args or command.stdin or command.reads
    return command if command.program in {"claude", "claude-code"} and has_prompt and not manages else None


def our_call(command: Command) -> OurCall | None:
    """The watchclock command or launcher in it. A dry run does nothing, so it is none."""
    if command.program in {"echo", "printf"} or "--dry-run" in command.args:
        return None
    for number, word in enumerate(command.words):
        part, rest = "", command.words[number + 1 :]
        if word.rpartition("/")[2] == "watchclock" and rest:
            part, *rest = rest
        elif launcher := re.search(r"(watchclock/)?scripts/(\w+)\.py$", word):
            part = launcher[2] if launcher[1] or any(JOBS_FOLDER in arg for arg in rest) else ""
        if part in OUR_PARTS:
            return OurCall(part, CommandOptions(rest, "-C --ledger --name --now", exact=True))
    return None


def commands_of(script: str, env: Mapping[str, str], folder: str = "") -> list[Command]:
    from watchclock.guard.shell import commands_in

    cwd = posixpath.normpath(posixpath.join(_ROOT, as_word(folder)))
    used = {name: env[name] for name in re.findall(r"\$\{?([A-Za-z_]\w*)", script) if name in env}
    setting = "".join(f"{name}={shlex.quote(as_word(value))}\n" for name, value in used.items())
    # The parser would join an added array to the last word of the old one.
    script = re.sub(r"(?m)^([ \t]*)(\w+)\+=\(", r"\1\2=($\2 ", as_word(script))
    with suppress(UnreadableCall):
        return commands_in(setting + script, cwd=cwd, workspace=_ROOT, home="/home")
    commands = []
    for line in script.replace("\\\n", " ").split("\n")[:_MAX_LINES]:  # Another language's plain lines still count.
        with suppress(UnreadableCall):
            commands += commands_in(line, cwd=cwd, workspace=_ROOT, home="/home")
    return commands


def _script_file(command: Command) -> str:
    if command.program in _SHELLS:
        path = next((arg for arg in command.args if not arg.startswith("-")), "")
    else:
        path = command.words[0] if command.words and "/" in command.words[0] else ""
    path = path if path.startswith("/") else f"{command.cwd}/{path}"
    is_ours = re.fullmatch(rf"{_ROOT}/([\w./-]{{1,200}})", path)
    return is_ours[1] if is_ours and ".." not in path else ""


def _is_shell(file: str, text: str) -> bool:
    return file.endswith(".sh") or bool(re.match(r"#!.*\b(?:ba|z)?sh\b", text))
