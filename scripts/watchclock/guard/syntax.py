"""Parses shell with tree-sitter-bash, and steers round the places where that grammar and bash disagree."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from watchclock.guard.refusal import UnreadableCall, excerpt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tree_sitter import Node, Parser

MAX_BYTES = 100_000
# Here-documents and nested shells are parsed again; this bounds the sum.
_MAX_PARSED_BYTES = 20 * MAX_BYTES
_HEREDOC_PATH = "/dev/here-document/"
_HEREDOC_START = rb"""<<(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)"""
_REST_OF_LINE = rb"""(?s)(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[ \t]#[^\n]*|[^\n])*"""
# Valid forms that the grammar rejects, each with one that runs the same commands on the same files.
_UNKNOWN_TO_THE_GRAMMAR = (
    (rb"(?<=[\s(=+*/%<>-])\d+#(?=\$)", b""),  # $((10#$month))
    (rb"(?<![^\s;&|(])\[(?= )", b"test"),  # [ "$a" \> "$b" ]
    (rb"(?<![\\$])\$(?=[|\\])", rb"\\$"),  # grep end$|wc
    (rb"(?<=[\s\d])<>", b">"),  # exec 3<>file
)


class Syntax:
    """Parses the scripts of one call. `heredocs` maps a made-up path to (body, whether the shell expands it)."""

    def __init__(self) -> None:
        core, grammar = _binding("tree_sitter"), _binding("tree_sitter_bash")
        self._parser: Parser = core.Parser(core.Language(grammar.language()))
        self._parsed_bytes = 0
        self.heredocs: dict[str, tuple[bytes, bool]] = {}

    def parse(self, source: bytes) -> tuple[bytes, Node]:
        """Return an equivalent script that the grammar reads rightly, with its tree."""
        if len(source) > MAX_BYTES:
            raise UnreadableCall(f"the command is longer than {MAX_BYTES} bytes")
        if b"\0" in source:
            raise UnreadableCall("the command holds a NUL character")
        while True:
            root = self._tree(source)
            rewritten = self._lift_heredoc(source, root) or _rewritten(source, root)
            if rewritten == source and root.has_error:
                rewritten = _plainer(source)
            if rewritten == source:
                break
            source = rewritten
        if root.has_error:
            place = next((node for node in _nodes(root) if node.is_error or node.is_missing), root)
            near = source[place.start_byte :][:40] or source[-40:]
            raise UnreadableCall(f"the shell syntax near {excerpt(near.decode(errors='replace'))} cannot be parsed")
        return source, root

    def substitution_end(self, source: bytes, start: int) -> int:
        """Find the end of a `$(...)` in text that the grammar took for plain, such as a here-document."""
        end = start
        while end := source.find(b")", end) + 1:
            if not self._tree(b": $" + source[start + 1 : end]).has_error:
                return end
        raise UnreadableCall("a `$(` is never closed")

    def _tree(self, source: bytes) -> Node:
        self._parsed_bytes += len(source) + 100
        if self._parsed_bytes > _MAX_PARSED_BYTES:
            raise UnreadableCall("the command has too many here-documents or nested scripts")
        return self._parser.parse(source).root_node

    def _lift_heredoc(self, source: bytes, root: Node) -> bytes | None:
        """Turn the first here-document into a redirection: the grammar misreads much of what may follow `<<END`."""
        if b"<<" not in source:
            return None
        marker = next((node for node in _nodes(root) if node.type == "heredoc_start"), None)
        if marker is None:
            return None
        start = re.compile(_HEREDOC_START).match(source, source.rfind(b"<<", 0, marker.start_byte))
        line = start and re.compile(_REST_OF_LINE).match(source, start.end())
        if not start or not line:
            raise UnreadableCall("a here-document has no delimiter")
        delimiter = start[2].translate(None, b"'\"\\")
        lines = source[line.end() + 1 :].split(b"\n")
        bare = [text.lstrip(b"\t") for text in lines] if start[1] else lines
        if delimiter not in bare and b"$(" in source[: start.start()]:
            # Inside `$(...)`, bash lets the closing parenthesis follow the delimiter on its line.
            closing = next((index for index, text in enumerate(bare) if text.startswith(delimiter + b")")), None)
            if closing is not None:
                lines[closing : closing + 1] = [delimiter, bare[closing][len(delimiter) :]]
                bare[closing] = delimiter
        if delimiter not in bare:
            raise UnreadableCall(f"the here-document {excerpt(delimiter.decode(errors='replace'))} is never closed")
        length = bare.index(delimiter)
        path = f"{_HEREDOC_PATH}{len(self.heredocs)}"
        self.heredocs[path] = (b"\n".join([*bare[:length], b""]), delimiter == start[2])
        return b"\n".join([source[: start.start()] + b"<" + path.encode() + line[0], *lines[length + 1 :]])


def _rewritten(source: bytes, root: Node) -> bytes:
    edits = sorted({edit for node in _nodes(root) for edit in _edits(source, node)})
    pieces, position = [], 0
    for start, end, text in edits:
        pieces += [source[position:start], text]
        position = end
    return b"".join([*pieces, source[position:]])


def _plainer(source: bytes) -> bytes:
    for pattern, text in _UNKNOWN_TO_THE_GRAMMAR:
        source = re.sub(pattern, text, source)
    return source


def _edits(source: bytes, node: Node) -> Iterator[tuple[int, int, bytes]]:
    """Yield (start, end, replacement) for each known misreading of this node."""
    if node.type == "command_name" and node.text == b"time":
        # The grammar lacks this keyword, and so misreads a group or loop after it.
        if re.match(rb"[ \t]+[^-\s;&|<>)]", source[node.end_byte : node.end_byte + 80]):
            yield node.start_byte, node.end_byte, b""
    elif node.type == "for" and (loop := re.compile(rb"for[ \t]+\w+(?=[ \t]+do\s)").match(source, node.start_byte)):
        # It also wants a semicolon in `for NAME do`.
        yield loop.end(), loop.end(), b";"
    elif node.type in ("command", "file_redirect", "declaration_command", "unset_command"):
        # After a long pipeline, or before a backslash, the grammar takes the next line for more arguments.
        parts = [child for child in node.children if child.type != "comment"]
        for index, part in enumerate(parts[1:]):
            end = parts[index].end_byte
            if b"\n" in source[end : part.start_byte + 1].replace(b"\\\n", b""):
                yield end, end, b";"
                break


def _nodes(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def _binding(package: str) -> ModuleType:
    """Load a package's compiled part alone: the two `__init__` files would nearly double the cost of a call."""
    name = f"{package}._binding"
    if name not in sys.modules:
        parent = PathFinder.find_spec(package)
        spec = parent and PathFinder.find_spec(name, parent.submodule_search_locations)
        if not spec or not spec.loader:
            raise ModuleNotFoundError(f"{package} is not installed")
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
