"""Expands the text of one simple command as bash would: quotes, escapes, variables, braces and substitutions."""

import re
from collections.abc import Callable, Mapping, Sequence

from watchclock.guard.command import MAX_EXPANDED
from watchclock.guard.refusal import UnreadableCall, excerpt, is_known, is_secret_name, unknown

# Begins the word that `<(...)` becomes; the substitution's output follows.
PIPE = "/dev/fd/63/"

_MAX_WORDS = 20_000
# Unquoted braces and commas, and the ends of words, are marked with private-use characters until a word is whole.
_OPEN, _COMMA, _CLOSE, _BREAK, _QUOTED = "\ue002", "\ue003", "\ue004", "\ue005", "\ue006"
_ALTERNATIVES = f"{_OPEN}([^{_OPEN}{_CLOSE}{_COMMA}]*{_COMMA}[^{_OPEN}{_CLOSE}]*){_CLOSE}"
_MARK_BRACES = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_UNMARK = str.maketrans(_OPEN + _COMMA + _CLOSE + _BREAK, "{,} ", _QUOTED)

_PLAIN = re.compile(rb"""[^ \t\n'"\\$`<>;&|()]+""")
_REDIRECTION = re.compile(rb"\d*(<<<|[<>]&|>[>|]?(?!\()|<>?(?!\())|&>>?")
_ASSIGNMENT = re.compile(rb"\w+(?:\[[^]\s]*])?\+?=")
_DECLARATIONS = ("export", "local", "declare", "readonly", "typeset")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}

# Given a source and the offset of a `(` or a backtick in it, runs that substitution: returns its output and its end.
Substitute = Callable[[bytes, int], tuple[str, int]]


class Parts:
    def __init__(self) -> None:
        self.assignments: list[str] = []
        self.words: list[str] = []
        self.redirections: list[tuple[str, str]] = []


class Expander:
    """Reads `source[start:end]` once, from left to right."""

    def __init__(
        self,
        source: bytes,
        span: tuple[int, int],
        variables: Mapping[str, str],
        arguments: Sequence[str],
        substitute: Substitute,
    ) -> None:
        self._source = source
        self._at, self._end = span
        self._variables = variables
        self._arguments = arguments
        self._substitute = substitute
        self._length = 0

    def command(self) -> Parts:
        parts = Parts()
        while self._skip_blanks():
            if operator := self._take(_REDIRECTION):
                self._skip_blanks()
                parts.redirections.append((operator.lstrip("0123456789"), self._word(split=False).translate(_UNMARK)))
            elif (not parts.words or parts.words[0] in _DECLARATIONS) and (name := self._take(_ASSIGNMENT)):
                value = self._array() if self._peek() == b"(" else self._word(split=False).translate(_UNMARK)
                (parts.words if parts.words else parts.assignments).append(name + value)
            else:
                parts.words += self._fields()
            if len(parts.words) > _MAX_WORDS:
                raise UnreadableCall(f"a command has more than {_MAX_WORDS} words")
        return parts

    def text(self) -> str:
        """Expand as in a here-document, where quotes mean nothing."""
        return self._quoted(b"").translate(_UNMARK)

    def _fields(self) -> list[str]:
        start = self._at
        marked = self._word(split=True)
        if self._at == start:
            raise UnreadableCall(f"the shell syntax near {excerpt(_text(self._source[start:][:40]))} cannot be parsed")
        return [word.translate(_UNMARK) for field in marked.split(_BREAK) if field for word in _braces(field)]

    def _array(self) -> str:
        self._at += 1
        words: list[str] = []
        while self._take(rb"(?:\s|\\\n|#.*)*") is not None and self._peek() != b")":
            words += self._fields()
        self._at += 1
        return " ".join(words)

    def _word(self, *, split: bool) -> str:
        pieces = []
        if self._peek() == b"~" and self._take(rb"~(?=/|[\s;&|<>)]|$)"):
            pieces.append(self._variables["HOME"])
        while self._at < self._end:
            first = self._peek()
            if plain := self._take(_PLAIN):
                pieces.append(plain.translate(_MARK_BRACES))
            elif first == b"\\":
                pieces.append(self._escaped(None))
            elif first == b"'":
                pieces.append(_QUOTED + self._need(rb"'[^']*'")[1:-1])
            elif first == b'"' or self._peek(2) == b'$"':
                self._at += 1 if first == b'"' else 2
                nothing = self._peek(3) == b'$@"' and len(self._arguments) < 2
                pieces.append(("" if nothing else _QUOTED) + self._quoted(b'"'))
            elif self._peek(2) == b"$'":
                pieces.append(_QUOTED + unescape(self._need(rb"(?s)\$'(?:\\.|[^'\\])*'")[2:-1]))
            elif self._peek(2) in (b"<(", b">("):
                self._at += 1
                pieces.append(PIPE + self._substitution().translate(_UNMARK))
            elif first in b"$`":
                value = self._expansion()
                pieces.append(re.sub(r"\s+", _BREAK, value) if split else value)
            else:
                break
        return "".join(pieces)

    def _quoted(self, closer: bytes) -> str:
        pieces: list[str] = []
        while self._at < self._end:
            first = self._peek()
            if first == closer:
                self._at += 1
                return "".join(pieces)
            if first == b"\\":
                pieces.append(self._escaped(b"$`\\\n" + closer))
            elif first in b"$`":
                pieces.append(self._expansion())
            else:
                pieces.append(self._need(rb'["}]|[^"}\\$`]+'))
        if closer:
            raise UnreadableCall(f"a closing {closer.decode()} is missing")
        return "".join(pieces)

    def _escaped(self, special: bytes | None) -> str:
        self._at += 1
        following = self._peek()
        if not following or (special is not None and following not in special):
            return "\\"
        if not following.isascii():
            return ""
        self._at += 1
        return "" if following == b"\n" else following.decode()

    def _expansion(self) -> str:
        value = self._expanded()
        self._length += len(value)
        if self._length > MAX_EXPANDED:
            raise UnreadableCall(f"a command expands to more than {MAX_EXPANDED} characters")
        return value

    def _expanded(self) -> str:
        if self._peek() == b"`":
            return self._substitution()
        self._at += 1
        if self._peek() == b"(":
            return self._substitution()
        if self._peek() == b"{":
            return self._parameter()
        name = self._take(rb"[A-Za-z_]\w*|[\d@*#?$!-]")
        return self._value(name) if name else "$"

    def _substitution(self) -> str:
        output, self._at = self._substitute(self._source, self._at)
        return output.rstrip("\n")

    def _parameter(self) -> str:
        self._at += 1
        name = self._take(rb"\w+|[@*]") or ""
        if self._take(rb"\[[@*]]"):
            return self._value(name).replace(" ", _BREAK) + self._quoted(b"}")
        operator = self._take(rb":?[-=+?]") or ""
        rest = self._quoted(b"}")
        if not name or operator.endswith("+"):
            return rest if name else unknown()
        value = self._value(name)
        if operator.endswith(("-", "=")):
            # A variable from outside may or may not be set. Its default is the better guess, but for a secret.
            return value if value and (is_known(value) or not rest or is_secret_name(name)) else rest.strip("'\"")
        return unknown(name) if rest and not operator else value

    def _value(self, name: str) -> str:
        if name in ("@", "*"):
            return (_BREAK if name == "@" else " ").join(self._arguments[1:])
        if name.isdigit():
            return self._arguments[int(name)] if int(name) < len(self._arguments) else ""
        return self._variables.get(name, unknown(name if name.isidentifier() else ""))

    def _skip_blanks(self) -> bool:
        while self._peek() in (b" ", b"\t") or self._peek(2) == b"\\\n":
            self._at += 2 if self._peek() == b"\\" else 1
        return self._at < self._end

    def _peek(self, length: int = 1) -> bytes:
        return self._source[self._at : min(self._at + length, self._end)]

    def _take(self, pattern: bytes | re.Pattern[bytes]) -> str | None:
        match = re.compile(pattern).match(self._source, self._at, self._end)
        if match is None:
            return None
        self._at = match.end()
        return _text(match[0])

    def _need(self, pattern: bytes) -> str:
        taken = self._take(pattern)
        if taken is None:
            raise UnreadableCall("a closing quote is missing")
        return taken


def unescape(text: str) -> str:
    """Read the backslash escapes of `$'...'`, `printf` and `echo -e`."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, match[0])

    return re.sub(r"\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|.)", character, text) if "\\" in text else text


def _braces(field: str) -> list[str]:
    pending, words = [field], []
    while pending:
        word = pending.pop()
        group = _COMMA in word and re.search(_ALTERNATIVES, word)
        if group:
            pending += [word[: group.start()] + part + word[group.end() :] for part in reversed(group[1].split(_COMMA))]
        else:
            words.append(word)
        if (len(words) + len(pending)) * len(field) > MAX_EXPANDED:
            raise UnreadableCall("braces expand to too many words")
    return words


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
