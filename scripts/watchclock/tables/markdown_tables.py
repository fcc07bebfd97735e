"""Finds the tables of a Markdown file, and the exact place of every cell, so that one can be changed alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import decode

MAX_COLUMNS = 100
MAX_LINES = 50_000

_LINE = re.compile(r"(?<![^\r\n])[\ufeff> \t\u3000\xa0]*([^\r\n]*)(?:\r\n?|\n|\Z)")
_PIPE = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?[-–—―ー－]+:?")
_HEADING = re.compile(r"#{1,6}\s")


@dataclass(frozen=True)
class Line:
    """A line, cut at its pipes. Offsets count characters from the start of the file."""

    number: int
    start: int
    text: str  # Without indentation, quote marks and trailing space.

    def spans(self) -> list[tuple[int, int]]:
        edges = [-1, *(pipe.start() for pipe in _PIPE.finditer(self.text)), len(self.text)]
        spans = [(edges[index] + 1, edges[index + 1]) for index in range(len(edges) - 1)]
        return spans[self.text.startswith("|") : len(spans) - self.closed]

    def cells(self) -> list[str]:
        return [self.text[start:end].strip().replace("\\|", "|") for start, end in self.spans()]

    @property
    def closed(self) -> bool:
        return self.text.endswith("|") and not self.text.endswith("\\|")

    @property
    def is_rule(self) -> bool:
        cells = self.cells() if "|" in self.text else []
        return bool(cells) and all(_RULE.fullmatch(cell) for cell in cells)

    def with_cell(self, index: int, value: str) -> "Line":
        text, spans = self.text, self.spans()
        if index >= len(spans):  # A short row grows to reach the cell.
            grown = text + ("" if self.closed else " |") + " |" * (index + 1 - len(spans))
            return Line(self.number, self.start, grown).with_cell(index, value)
        start, end = spans[index]
        cell = _refilled(text[start:end], value)
        if start == 0 and not value[:1].isalpha():  # With no pipe before it, it could start a heading or a comment.
            cell = f"| {cell}"
        return Line(self.number, self.start, text[:start] + cell + text[end:])


@dataclass(frozen=True)
class Table:
    line: int
    headers: list[str]
    body: list[Line] = field(default_factory=list)


def find_tables(data: bytes, label: str) -> list[Table]:
    """The tables that GitHub shows. Unlike there, rows that follow a blank line or a comment still belong."""
    text = decode(data, label)
    if text.count("\n") > MAX_LINES:
        raise UsageError(f"{label} has more lines than the limit of {MAX_LINES:,}.", "Move old rows to another file.")
    hidden = _code_and_comments(text)
    lines = [Line(line.number, line.start, "") if line.number in hidden else line for line in _lines(data.decode())]
    tables: list[Table] = []
    table, after_gap, after_row = None, False, False
    for line, below in zip(lines, [*lines[1:], Line(0, 0, "")], strict=True):
        piped = "|" in line.text and not _HEADING.match(line.text)
        if table and line.text.startswith("｜"):
            raise UsageError(f"{label}:{line.number}: this row starts with a full-width ｜.", "Type ordinary | pipes.")
        if piped and not after_row and below.is_rule:
            tables.append(table := _table(line, below, label))
            after_gap = False
        elif table and piped and (line.text.startswith("|") or not after_gap):
            if not line.is_rule:
                table.body.append(line)
        elif not line.text:
            after_gap = True
        elif after_gap or _HEADING.match(line.text):
            table = None
        after_row = piped and table is not None
    return tables


def _table(header: Line, rule: Line, label: str) -> Table:
    headers = header.cells()
    if rule.text.startswith("|") and not header.text.startswith("|") and len(headers) > len(rule.cells()):
        raise UsageError(
            f"{label}:{header.number}: there is text before the header's first pipe, which shifts every column.",
            "Move it to a line of its own.",
        )
    if len(headers) > MAX_COLUMNS:
        raise UsageError(f"{label}:{header.number}: more columns than the limit of {MAX_COLUMNS}.", "Split the table.")
    return Table(header.number, headers)


def _lines(text: str) -> Iterator[Line]:
    for number, match in enumerate(_LINE.finditer(text), 1):
        yield Line(number, match.start(1), match[1].rstrip())


def _code_and_comments(text: str) -> set[int]:
    """The numbers of the lines where a table is only an example."""
    if not re.search(r"```|~~~|<!--|^(?: {4}| {0,3}\t)", text, re.MULTILINE):  # Most files never need the library.
        return set()
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"html": True}).enable(["fence", "code", "html_block", "list", "blockquote", "heading"])
    return {
        number + 1
        for token in parser.disable("inline").parse(text)
        if token.map and (token.type in {"fence", "code_block"} or token.content.lstrip().startswith("<!--"))
        for number in range(*token.map)
    }


def _refilled(cell: str, value: str) -> str:
    """The cell with new text, and the padding that it had."""
    text = re.sub(r"\r\n?|\n", "<br>", value.strip()).replace("|", "\\|")
    if old := cell.strip():
        result = cell.replace(old, text, 1)
    else:
        result = f" {text} ".ljust(len(cell)) if cell and text else text or cell
    return f"{result} " if result.endswith("\\") else result  # It would escape the pipe that follows.
