"""Walks a shell script without running it, and lists every simple command that it could run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.output import printed
from watchclock.guard.refusal import UnreadableCall, excerpt, is_known, unknown
from watchclock.guard.scratch import made_folders
from watchclock.guard.syntax import Syntax
from watchclock.guard.words import PIPE, Expander, Parts
from watchclock.guard.wrappers import SHELLS, wrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 40
MAX_COMMANDS = 5_000
_MAX_TEXT = 5_000_000

_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_EXPANDING = ("word", "string", "expansion", "command_substitution", "regex", "extglob_pattern")
_CHAINS = ("list", "pipeline", "negated_command")
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".rb", ".pl")
_STDIN = ("-", "/dev/stdin", "/dev/fd/0")
# Kept among a shell's variables, under names that no script can use, so that subshells inherit them.
_UNCHECKED_CD, _ERREXIT = "cd?", "set -e"


def commands_in(script: str, *, cwd: str, workspace: str, home: str) -> list[Command]:
    """Raises `UnreadableCall`. Both sides of every condition count. A wrapper is listed, and so is what it wraps."""
    known = {"HOME": home, "PWD": cwd, "GITHUB_WORKSPACE": workspace, "CLAUDE_PROJECT_DIR": workspace}
    walk = _Walk(workspace)
    walk.script(script.encode(errors="replace"), _Scope({**known, "IFS": " ", "SHELL": "sh", "TMPDIR": "/tmp"}, ["sh"]))
    return walk.commands


class _Scope:
    """The state of one shell. A subshell gets a copy."""

    def __init__(self, variables: dict[str, str], arguments: Sequence[str], stdin: str | None = None) -> None:
        self.variables = variables
        self.arguments = arguments
        self.stdin = stdin
        self.jobs: list[Command] = []  # Started with `&`, and not yet waited for or killed.

    def copy(self, stdin: str | None = None) -> _Scope:
        return _Scope(dict(self.variables), self.arguments, self.stdin if stdin is None else stdin)

    def assign(self, assignments: Sequence[str]) -> None:
        for assignment in assignments:
            name, equals, value = assignment.partition("=")
            if name.endswith("+"):
                value = self.variables.get(name[:-1], "") + value
            if equals:
                self.variables[name.rstrip("+")] = value

    def path(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.variables["PWD"], path) if is_known(path[:1]) else path)


class _Walk:
    """Each step returns what it would print, as far as that is known."""

    def __init__(self, workspace: str) -> None:
        self.commands: list[Command] = []
        self._workspace = workspace
        self._syntax = Syntax()
        self._functions: dict[str, tuple[bytes, Node]] = {}
        self._written: dict[str, str] = {}
        self._directories: list[str] = []
        self._made: set[str] = set()
        self._depth = 0
        self._steps = 0
        self._text = 0

    def script(self, script: bytes, scope: _Scope) -> str:
        source, root = self._syntax.parse(script)
        return self._node(source, root, scope)

    def _descend(self) -> None:
        self._depth += 1
        self._steps += 1
        if self._depth > MAX_DEPTH:
            raise UnreadableCall(f"the command is nested more than {MAX_DEPTH} levels deep")
        if len(self.commands) > MAX_COMMANDS or self._steps > 10 * MAX_COMMANDS or self._text > _MAX_TEXT:
            raise UnreadableCall(f"the script runs more than {MAX_COMMANDS} commands, or expands to too much text")

    def _node(self, source: bytes, node: Node, scope: _Scope, end: int = 0) -> str:
        """`end` is where the redirections after this node stop: the grammar hangs them on the whole chain."""
        self._descend()
        end = max(end, node.end_byte)
        if node.type in _SIMPLE:
            output = self._simple(self._expander(source, node.start_byte, end, scope, node).command(), scope)
        elif node.type in ("redirected_statement", *_CHAINS):
            output = self._chain(source, node, scope, end)
        elif end > node.end_byte:
            parts = self._expander(source, node.end_byte, end, scope, node.parent).command()
            self._simple(parts, scope)
            inner = _Scope(scope.variables, scope.arguments, self._input(parts, scope))
            inner.jobs = scope.jobs
            output = self._node(source, node, inner)
        elif node.type in _EXPANDING:
            output = self._expander(source, node.start_byte, end, scope, node).text()[:0]
        elif node.type == "for_statement":
            output = self._loop(source, node, scope)
        elif node.type == "function_definition":
            output = self._define(source, node, scope)
        elif node.type == "file_redirect":
            output = self._simple(self._expander(source, node.start_byte, end, scope, node).command(), scope)
        else:
            output = self._block(source, node, scope.copy() if node.type == "subshell" else scope)
        self._depth -= 1
        self._text += len(output)
        return output

    def _block(self, source: bytes, node: Node, scope: _Scope) -> str:
        outputs = []
        for child in node.children:
            if child.type == "&" and node.type != "binary_expression":
                for job in self.commands[-1:]:
                    job.detached = True
                    scope.jobs.append(job)
            elif child.is_named and child.type != "comment":
                outputs.append(self._node(source, child, scope))
        return "".join(outputs)

    def _chain(self, source: bytes, node: Node, scope: _Scope, end: int) -> str:
        """Go through `a | b && c` from left to right, however the grammar has grouped it."""
        links: list[tuple[Node, int]] = []
        pending = [(node, end)]
        while pending:
            link, stop = pending.pop()
            body = link.child_by_field_name("body") if link.type == "redirected_statement" else None
            if body:
                pending.append((body, stop))
            elif link.type in _CHAINS:
                *first, last = [child for child in link.children if child.type not in ("comment", "!")]
                pending += [(last, stop), *((child, child.end_byte) for child in reversed(first))]
            else:
                links.append((link, stop))
        outputs, piped, checked = [], None, {}
        for index in range(0, len(links), 2):
            link, stop = links[index]
            feeds = index + 1 < len(links) and links[index + 1][0].type in ("|", "|&")
            inner = scope.copy(piped) if feeds or piped is not None else scope
            start = scope.variables["PWD"]
            if link.type == "redirected_statement":
                output = self._simple(self._expander(source, link.start_byte, stop, inner, link).command(), inner)
            else:
                output = self._node(source, link, inner, stop)
            piped = output if feeds else None
            outputs += [] if feeds else [output]
            # What follows `cd x &&` runs only in x, and so does all that follows `cd x || exit`.
            after = source[stop : links[index + 2][1]].split()[:2] if index + 2 < len(links) else []
            if after == [b"||", b"exit"] and scope.variables["PWD"] != start:
                scope.variables.pop(_UNCHECKED_CD, None)
            elif after[:1] == [b"&&"] and scope.variables["PWD"] != start and _UNCHECKED_CD in scope.variables:
                checked[_UNCHECKED_CD] = scope.variables.pop(_UNCHECKED_CD)
            elif after[:1] == [b"||"]:
                scope.variables |= checked
        scope.variables |= checked
        return "".join(outputs)

    def _loop(self, source: bytes, node: Node, scope: _Scope) -> str:
        name, body = node.named_children[0], node.named_children[-1]
        listed = node.children_by_field_name("value")
        values = list(scope.arguments[1:])
        if listed:
            parts = self._expander(source, listed[0].start_byte, listed[-1].end_byte, scope, node).command()
            values = parts.assignments + parts.words
        outputs = []
        for value in values or [unknown()]:
            scope.variables[source[name.start_byte : name.end_byte].decode()] = value
            outputs.append(self._node(source, body, scope))
        return "".join(outputs)

    def _define(self, source: bytes, node: Node, scope: _Scope) -> str:
        # The body is walked now, since a later call may use the function, and again with each call's arguments.
        name, *rest = node.named_children
        for part in rest:
            self._node(source, part, _Scope(dict(scope.variables), ["sh"]))
        body = node.child_by_field_name("body") or rest[0]
        self._functions[source[name.start_byte : name.end_byte].decode()] = (source, body)
        return ""

    def _expander(self, source: bytes, start: int, end: int, scope: _Scope, near: Node | None) -> Expander:
        def substitute(text: bytes, at: int) -> tuple[str, int]:
            self._descend()
            if text[at : at + 1] == b"`":
                closed = re.compile(rb"(?s)`((?:\\.|[^`\\])*)`").match(text, at)
                if not closed:
                    raise UnreadableCall("a backtick is never closed")
                result = self.script(re.sub(rb"\\([`$\\])", rb"\1", closed[1]), scope.copy()), closed.end()
            elif node := _substitution_at(near, at):
                output = self._block(source, node, scope.copy())
                result = unknown() if node.type == "arithmetic_expansion" else output, node.end_byte
            else:
                stop = self._syntax.substitution_end(text, at - 1)
                inside = text[at:stop] if text[at : at + 2] == b"((" else text[at + 1 : stop - 1]
                result = self.script(inside, scope.copy()), stop
            self._depth -= 1
            return result

        return Expander(source, (start, end), scope.variables, scope.arguments, substitute)

    def _input(self, parts: Parts, scope: _Scope) -> str | None:
        stdin = scope.stdin
        for operator, target in parts.redirections:
            if operator == "<<<":
                stdin = target + "\n"
            elif operator == "<" and target in self._syntax.heredocs:
                body, expands = self._syntax.heredocs[target]
                stdin = self._expander(body, 0, len(body), scope, None).text() if expands else body.decode()
            elif operator == "<":
                stdin = self._content(target, scope)
        return stdin

    def _content(self, path: str, scope: _Scope) -> str | None:
        """The text of a `<(...)`, or of a file that this same call wrote."""
        return path.removeprefix(PIPE) if path.startswith(PIPE) else self._written.get(scope.path(path))

    def _simple(self, parts: Parts, scope: _Scope) -> str:
        command = Command(parts.words, scope.variables["PWD"], self._input(parts, scope))
        for operator, target in parts.redirections:
            if operator in ("<", "<>"):
                command.reads.append(target)
            if ">" in operator and not (operator == ">&" and (target.isdigit() or target == "-")):
                command.writes.append(target)
        self._text += sum(map(len, parts.assignments))
        if parts.assignments and parts.words:
            scope = scope.copy()
        scope.assign(parts.assignments)
        output = self._run(command, scope)
        for target in command.writes + (command.args if command.program == "tee" else []):
            if is_known(output[:1]) and not target.startswith("/dev/"):
                self._written[scope.path(target)] = output
        return output

    def _run(self, command: Command, scope: _Scope) -> str:
        self._descend()
        is_vague = not is_known(command.program) or "*" in command.program or "?" in command.program
        if is_vague and not command.program.endswith(_SCRIPT_ENDINGS):
            raise UnreadableCall(f"the program in {excerpt(' '.join(command.words))} is known only when it runs")
        self.commands.append(command)
        command.cd_may_have_failed = _UNCHECKED_CD in scope.variables
        self._made.update(map(scope.path, made_folders(command)))
        self._text += sum(map(len, command.words)) + len(command.stdin or "")
        self._change_state(command, scope)
        if command.words and command.words[0] in self._functions:
            output = self._call(command, scope)
        elif (script := self._script_of(command, scope)) is not None:
            text, arguments = script
            shared = command.program in ("eval", "source", ".")
            variables = scope.variables if shared else {**scope.variables, "PWD": command.cwd}
            stdin = None if text is command.stdin else command.stdin
            output = self.script(text.encode(errors="replace"), _Scope(variables, arguments, stdin))
        else:
            outputs = [self._run(inner, scope) for inner in wrapped(command)]
            output = "".join(outputs) if outputs else printed(command, self._workspace)
        self._depth -= 1
        return output

    def _call(self, command: Command, scope: _Scope) -> str:
        # While it runs, its name means the program again, as in `git() { command git "$@"; }`.
        source, body = function = self._functions.pop(command.words[0])
        output = self._node(source, body, _Scope(scope.variables, command.words, command.stdin))
        self._functions[command.words[0]] = function
        return output

    def _script_of(self, command: Command, scope: _Scope) -> tuple[str, Sequence[str]] | None:
        """The shell text that this command runs, with its `$0`, `$1` and so on."""
        if command.program == "eval":
            return " ".join(CommandOptions(command.args, in_front=True).operands), scope.arguments
        words = command.words
        if command.program in SHELLS or command.program in ("source", "."):
            args = [f"-{arg[1:]}" if arg in ("+o", "+O", "+e", "+x", "+u") else arg for arg in command.args]
            options = CommandOptions(args, "-o -O --rcfile --init-file", in_front=True, exact=True)
            if options.has("-n --version --help"):
                return None
            if options.has("-c"):
                return options.operand(0), options.operands[1:] or ["sh"]
            if options.has("-s") or not options.operands or options.operand(0) in _STDIN:
                return None if command.stdin is None else (command.stdin, ["sh", *options.operands])
            words = options.operands
        elif not words or "/" not in words[0]:
            return None
        text = self._content(words[0], scope)
        if text is None or (text.startswith("#!") and not re.match(r"#!.*\b(ba|z|da|k)?sh\b", text)):
            return None
        return text, words

    def _change_state(self, command: Command, scope: _Scope) -> None:
        program, variables = command.program, scope.variables
        if program in ("cd", "pushd", "popd"):
            target = CommandOptions(command.args).operand(0) or variables["HOME"]
            if program == "pushd":
                self._directories.append(variables["PWD"])
            elif program == "popd":
                target = self._directories.pop() if self._directories else unknown()
            target = variables.get("OLDPWD", unknown()) if target == "-" else scope.path(target)
            variables["OLDPWD"], variables["PWD"] = variables["PWD"], target
            if target not in self._made and _ERREXIT not in variables:
                variables[_UNCHECKED_CD] = ""
        elif program in ("export", "local", "declare", "readonly", "typeset"):
            scope.assign(command.args)
        elif program == "read":
            names = CommandOptions(command.args, "-a -d -n -N -p -t -u").operands
            variables.update(dict.fromkeys(names, unknown()))
            if len(names) == 1 and command.stdin:
                variables[names[0]] = command.stdin.partition("\n")[0]
        elif program == "set" and command.args[:1] == ["--"]:
            scope.arguments = ["sh", *command.args[1:]]
        elif program == "set" and CommandOptions(command.args, "-o").has("-e"):
            variables[_ERREXIT] = ""
        elif program in ("wait", "kill"):
            _end_jobs(command, scope.jobs)
        elif program == "shift":
            scope.arguments = ["sh", *scope.arguments[2:]]
        elif program == "alias":
            for definition in command.args:
                self.script(definition.partition("=")[2].encode(errors="replace"), scope.copy())


def _end_jobs(command: Command, jobs: list[Command]) -> None:
    """Process numbers are unknown, so each that is named counts for one job."""
    options = CommandOptions(command.args, "-s")
    named = [job for job in options.operands if not is_known(job) or job.startswith("%")]
    if options.has("-n -0") or (command.program == "kill" and not named):
        return
    for _ in range(min(len(named), len(jobs)) if command.args else len(jobs)):
        jobs.pop().detached = False


def _substitution_at(near: Node | None, parenthesis: int) -> Node | None:
    """The grammar's node for the `$(`, `$((` or `<(` whose parenthesis is at this offset."""
    while near and near.end_byte <= parenthesis:
        near = near.parent
    opener = near and near.descendant_for_byte_range(parenthesis, parenthesis + 1)
    return opener.parent if opener and opener.type in ("$(", "$((", "<(", ">(") else None
