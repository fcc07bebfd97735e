"""Schedule tables, as people type them."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.base.errors import UsageError
from watchclock.tables.due_rows import rows_to_work_on
from watchclock.tables.markdown_tables import find_tables
from watchclock.tables.rows import set_cells

NOW = datetime(2026, 10, 15, 12, tzinfo=UTC)
HEAD = "| Name | Due | Sent |\n|---|---|---|\n"
CLEAN = HEAD + "| a | 2026-10-15 | |\n| b | 2026-10-16 | |\n| c | 2026-10-01 | 2026-10-01 |\n| d | 2026-10-02 | |\n"
EXAMPLE = HEAD + "| example | 2026-01-01 | |\n"


def due(text, **options):
    found = read(text, **options)
    assert found.passed_over == []
    return found.rows


def read(text, **options):
    options = {"due": "Due", "done": "Sent", "key": None, "recurring": False, "now": NOW, **options}
    return rows_to_work_on(text if isinstance(text, bytes) else text.encode(), "t.md", **options)


VARIANTS = {
    "clean": CLEAN,
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "lone cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "title directly above": "Sends\n" + CLEAN,
    "heading with a pipe above": "# Sends | 2026\n" + CLEAN,
    "front matter": "---\ntitle: x\n---\n" + CLEAN,
    "headers in bold and capitals": CLEAN.replace("Due", "**DUE**"),
    "full-width spaces": CLEAN.replace(" ", "\u3000"),
    "full-width digits": CLEAN.replace("2026-10-15", "２０２６／１０／１５"),
    "slashes": CLEAN.replace("2026-10-", "2026/10/"),
    "japanese date with its weekday": CLEAN.replace("2026-10-15", "2026年10月15日（木）"),
    "date in a code span": CLEAN.replace("2026-10-15", "`2026-10-15`"),
    "empty rows": CLEAN.replace("| b", "| | | |\n| - | - | - |\n|\n| b"),
    "blank line between rows": CLEAN.replace("| b", "\n| b"),
    "row commented out": CLEAN.replace("| b", "<!-- | x | 2026-01-01 | | -->\n| b"),
    "short rows": CLEAN.replace(" | |\n", " |\n"),
    "no outer pipes": "Name | Due | Sent\n:-- | :-: | --:\na | 2026-10-15 |\nd | 2026-10-02 | -\n",
    "in a quotation": "".join(f"> {line}\n" for line in CLEAN.splitlines()),
    "in a list": "- Sends\n\n" + "".join(f"    {line}\n" for line in CLEAN.splitlines()),
    "two tables": CLEAN.replace("| d", "\n## Later\n" + HEAD + "| d"),
    "an unrelated table": "| Who | Due |\n|-|-|\n| x | soon |\n\n" + CLEAN,
    "prose with a pipe below": CLEAN + "\nUse a | b here.\n",
    "row with no date": CLEAN + "| e | — | |\n",
    "fenced example": f"````\n```\n{EXAMPLE}```\n````\n{CLEAN}~~~md\n{EXAMPLE}~~~\n",
    "commented example": f"<!--\n\n{EXAMPLE}\n-->\n{CLEAN}",
    **{f"placeholder {mark}": CLEAN.replace("| |", f"| {mark} |") for mark in ("-", "—", "未", "未送信", "[ ]")},
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_reads_and_stamps_like_the_clean_table(text):
    assert [row.key for row in due(text)] == ["a", "d"]
    stamped = set_cells(text.encode(), "t.md", "a", {"sent": "2026-10-15"})
    assert [row.key for row in due(stamped)] == ["d"]
    pairs = zip(text.encode().splitlines(keepends=True), stamped.splitlines(keepends=True), strict=True)
    assert sum(old != new for old, new in pairs) == 1


def test_a_row_has_its_cells_line_and_date_in_the_zone():
    text = "# 予定\n| 日付 | 内容 | 送信 |\n|-|-|-|\n| 2026/10/16 | a \\| b | |\n"
    options = {"due": "日付", "done": "送信", "key": "内容", "now": datetime(2026, 10, 15, 15, tzinfo=UTC)}
    [row] = due(text, zone=ZoneInfo("Asia/Tokyo"), **options)
    assert (row.key, row.line, row.due) == ("a | b", 4, options["now"])
    assert row.cells == {"日付": "2026/10/16", "内容": "a | b", "送信": ""}
    assert due(text, **options) == []


def test_a_recurring_row_is_due_by_its_date_alone():
    assert [row.key for row in due(CLEAN, recurring=True)] == ["a", "c", "d"]


REFUSED = {
    "another key's column is not offered": (
        CLEAN.replace("Sent", "Mailed"),
        r"no column 'Sent'\. Use one of: 'Name', 'Mailed'",
    ),
    "missing column": (CLEAN.replace("Sent", "Sent at"), r"t.md:1: .*no column 'Sent'. Did you mean 'Sent at'"),
    "repeated column": (CLEAN.replace("Name", "due"), "two columns are named"),
    "full-width pipes": (CLEAN + "｜e｜2026-10-15｜｜\n", "t.md:7: .*full-width"),
    "title on the header's line": ("Sends " + CLEAN, "t.md:1: there is text before"),
    "no table": ("Nothing here.\n", "holds no table"),
    "shift-jis": ((CLEAN + "| 予定 |").encode("shift_jis"), "t.md:7: .*not UTF-8"),
    "too large": (CLEAN + " " * 2**20, "larger than the limit"),
    "too long": (CLEAN + "\n" * 50_000, "limit of 50,000"),
    "too wide": ("|a" * 101 + "|\n|-|\n", "limit of 100"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        due(text)


PASSED_OVER = {
    "unreadable date": (HEAD + "| a | next week | |\n", r"t.md:3: Due: 'next week'"),
    "ambiguous date": (HEAD + "| a | 03/04/2026 | |\n", "t.md:3: .*ambiguous"),
    "same key and date": (CLEAN + "| a | 2026/10/15 | |\n", "t.md:7: .*same key and date as line 3"),
    "empty key": (HEAD + "| | 2026-10-15 | |\n", "t.md:3: .*key is empty"),
    "stray pipe": (HEAD + "| a | 2026-10-15 | x|y | |\n", "t.md:3: this row has 5 cells"),
    "no such day": (HEAD + "| a | 2026-02-30 | |\n", r"t.md:3: .*not on the calendar"),
}


@pytest.mark.parametrize(("text", "message"), PASSED_OVER.values(), ids=PASSED_OVER)
def test_a_row_that_cannot_be_read_is_named_and_stops_no_other(text, message):
    found = read(text + "| z | 2026-10-15 | |\n")
    assert re.search(message, found.warning())
    assert [row.key for row in found.rows if row.key != "d"] == ["z"]


EDITS = {
    "empty cell": ("| a | x | |", {"Sent": "y"}, "| a | x | y |"),
    "aligned empty cell": ("| a | x |      |", {"Sent": "y"}, "| a | x | y    |"),
    "padding is kept": ("|a|\u3000x  |z|  ", {"Due": "y", "Sent": "w"}, "|a|\u3000y  |w|  "),
    "short row": ("| a |", {"Sent": "y"}, "| a | | y |"),
    "pipes and newlines": ("| a | x | |", {"Sent": "1|2\r\n3"}, "| a | x | 1\\|2<br>3 |"),
    "last backslash": ("|a|x|z|", {"Due": "C:\\"}, "|a|C:\\ |z|"),
    "cleared": ("| a | x | z |", {"Due": ""}, "| a |  | z |"),
    "first cell with no pipe": ("a | x | z", {"Name": "# 1"}, "| # 1 | x | z"),
}


@pytest.mark.parametrize(("row", "values", "expected"), EDITS.values(), ids=EDITS)
def test_only_the_named_cells_change(row, values, expected):
    assert set_cells(f"{HEAD}{row}\r\n".encode(), "t.md", "a", values) == f"{HEAD}{expected}\r\n".encode()


def test_a_repeated_key_is_refused_until_other_cells_tell_the_rows_apart():
    data = (CLEAN + "| a | 2026-10-22 | |\n").encode()
    with pytest.raises(UsageError, match="lines 3, 7"):
        set_cells(data, "t.md", "a", {"Sent": "x"})
    assert set_cells(data, "t.md", "a", {"Sent": "x"}, where={"Due": "2026-10-22"}).endswith(b"22 | x |\n")


@given(
    st.text("ab |\\`<!->#:\u3000\u2028あ\t", max_size=12).filter(lambda value: "-" not in value or "a" in value),
    st.sampled_from(["| a | x | z |", "|a|x|z|", "a | x | z", "| a |", "|a|||"]),
    st.integers(0, 2),
)
def test_any_value_reads_back_and_leaves_its_neighbours_alone(value, row, index):
    def cells(data):
        [table] = find_tables(data, "t.md")
        return [[*line.cells(), "", ""][:3] for line in table.body]

    data = f"{HEAD}{row}\n| last | 1 | 2 |\n".encode()
    expected = cells(data)
    expected[0][index] = value.strip()
    edited = set_cells(data, "t.md", "a", {("Name", "Due", "Sent")[index]: value})
    assert cells(edited) == expected


@given(st.lists(st.sampled_from([HEAD, "|", "\\", "\n", "\r", "```", "<!--", "2026-10-15", "> ", "-", "a", "\0"])))
def test_any_text_gives_rows_or_a_usage_error(pieces):
    text = "".join(pieces)
    try:
        rows = read(text).rows
    except UsageError as error:
        rows = []
        assert str(error).startswith("t.md")  # noqa: PT017
    assert all("2026-10-15" in text.splitlines()[row.line - 1] for row in rows)
