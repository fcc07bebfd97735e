"""Finds the entries in the end of a log. An entry is a dated line, with the lines that follow it."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property

from watchclock.base.times import NAMED_ZONES, date_pattern, parse_time
from watchclock.base.words import shown

_LINE_START = 300  # A line's own date stands within this many characters.
_HEADING = re.compile(r"#{2,6}\s")
_DIGIT = re.compile(r"\d")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LEAD_IN = re.compile(r"(?!\s)\W*+(?:(?:[A-Z]{2,8}|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*|\d{1,5})\W++){0,2}|[|{].*")
_TIME_KEY = re.compile(r"""\b(?:time|timestamp|ts|date|datetime|at)"?\s?[:=]\s?"?(?=\d)""")
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"([\d:]{8}(?: [AP]M)?(?: UTC| GMT| JST)?)(?: [A-Z]+)?"
# What `date`, web servers and stamps for file names write, put in the usual order.
_REORDERED = (
    (re.compile(rf"{_MONTH} +(\d\d?) {_CLOCK} (\d{{4}})"), r"\2 \1 \4 \3"),
    (re.compile(rf"(\d\d? {_MONTH}) {_CLOCK} (\d{{4}})"), r"\1 \4 \3"),
    (re.compile(r"(?<!\d)(2\d{3})-?(\d\d)-?(\d\d)[-_T](\d\d)([-:]?)(\d\d)\5(\d\d)(?!\d)"), r"\1-\2-\3T\4:\6:\7"),
    (re.compile(rf"(\d\d)/{_MONTH}/(\d{{4}}):"), r"\1 \2 \3 "),
)
_NAMED_FORMATS = {"iso": "", "iso8601": "", "rfc3339": "", "epoch": "%s", "unix": "%s"}
_DIRECTIVES = {
    **dict.fromkeys("mdHIMS", r"\d\d?"),
    **dict.fromkeys("aAbB", "[A-Za-z]{3,9}"),
    "Y": r"\d{4}", "y": r"\d\d", "j": r"\d{3}", "f": r"\d{1,6}", "p": "[AaPp][Mm]", "s": r"\d{10}",
    "z": r"(?:Z|[+-]\d\d:?\d\d)", "Z": "[A-Z]{3,5}", "%": "%",
}  # fmt: skip


@dataclass(frozen=True)
class LogEntry:
    at: datetime
    whole_day: bool  # It has a date and no time.
    text: str
    message: str  # What follows the date on its first line.

    @cached_property
    def shape(self) -> str:
        """What stays the same when the same program line writes again."""
        return re.sub(r"\d+", "", self.message.casefold()).strip()

    @property
    def stands_alone(self) -> bool:
        """A day's entry, a section or a table's row is a whole run."""
        return self.whole_day or bool(_HEADING.match(self.text)) or self.text.startswith("|")

    def output_below(self) -> "LogEntry | None":
        """The lines under the first, unless they are laid out as its details."""
        below = self.text.partition("\n")[2].lstrip("\n")
        return replace(self, text=below, message="") if below[:1].strip(" \t-*") else None

    def latest(self, now: datetime) -> datetime:
        """The latest time at which it may have been written."""
        return min(self.at + timedelta(hours=23, minutes=59, seconds=59) if self.whole_day else self.at, now)


def parse_time_format(text: str) -> str:
    """A strptime format, with the short forms that only `date` knows spelled out. Empty for the usual spellings."""
    name = re.sub(r"[ _-]", "", text.lower())
    if name in _NAMED_FORMATS:
        return _NAMED_FORMATS[name]
    spelled = text.replace("%:z", "%z").replace("%R", "%H:%M").replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
    spelled = spelled.replace("%e", "%d").replace("%-", "%")
    used = [letter for letter in re.findall(r"%(.?)", spelled) if letter != "%"]
    if not set(used) <= set(_DIRECTIVES) or not set(used) & set("djs") or len(set(used)) < len(used):
        raise ValueError(f"{shown(text)} is not a format for a date. Write it like %Y-%m-%d %H:%M:%S.")
    return spelled


def entries_of(text: str, time_format: str | None, zone: tzinfo, now: datetime) -> Iterator[LogEntry]:
    """Newest first, and as far back as their dates can be read. ValueError if the last one's cannot."""
    lines = _COLOUR.sub("", text).removeprefix("\ufeff").splitlines()
    with_digits = [index for index, line in enumerate(lines) if _DIGIT.search(line, 0, _LINE_START)]
    pattern = _pattern(time_format) if time_format else date_pattern()
    # An entry's body may mention other dates, so the surest kind of first line that the log has decides.
    has_headings = any(_HEADING.match(line) and _stamp(line, pattern) for line in lines)
    kinds: list[Callable[[re.Match[str]], object]] = [_is_heading] if has_headings else [_starts_line, bool]
    end, entry = len(lines), None
    for starts_entry in kinds:
        for index in reversed(with_digits):
            if not ((match := _stamp(lines[index], pattern)) and starts_entry(match)):
                continue
            try:
                at = _formatted(match, time_format, zone, now) if time_format else parse_time(match[0], zone)
            except ValueError:
                if entry is None:
                    raise
                return
            has_clock = re.search("%[HIs]", time_format) if time_format else match["hour"]
            before = "" if _starts_line(match) and match.string[0] != "{" else match.string[: match.start()]
            message = (before + match.string[match.end() :]).lstrip(" \t])*:|-")
            yield (entry := LogEntry(at, not has_clock, "\n".join(lines[index:end]).strip(), message.rstrip()))
            end = index
        if entry:
            break
    if entry and (above := "\n".join(lines[:end]).strip()) and not above.startswith("#"):
        yield replace(entry, at=datetime.min.replace(tzinfo=UTC), text=f"\n{above}")  # As if under an earlier entry.


def _stamp(line: str, pattern: re.Pattern[str]) -> re.Match[str] | None:
    start = unicodedata.normalize("NFKC", line[:_LINE_START])
    if pattern is date_pattern():
        for spelling, usual in _REORDERED:
            start = spelling.sub(usual, start, 1)
    keyed = _TIME_KEY.search(start) if start.startswith("{") else None
    return pattern.search(start, keyed.end() if keyed else 0)


def _is_heading(match: re.Match[str]) -> bool:
    return _HEADING.match(match.string) is not None


def _starts_line(match: re.Match[str]) -> bool:
    before = match.string[: match.start()]
    return _LEAD_IN.fullmatch(before) is not None


def _pattern(time_format: str) -> re.Pattern[str]:
    def piece(match: re.Match[str]) -> str:
        if match[1]:
            return f"(?P<{match[1]}>{_DIRECTIVES[match[1]]})" if match[1] in "sZ" else _DIRECTIVES[match[1]]
        return " +" if match[0].isspace() else re.escape(match[0])

    return re.compile(r"(?<!\d)" + re.sub(r"%(.)|\s+|.", piece, unicodedata.normalize("NFKC", time_format)))


def _formatted(match: re.Match[str], time_format: str, zone: tzinfo, now: datetime) -> datetime:
    named = match.groupdict()
    if "s" in named:
        return datetime.fromtimestamp(int(named["s"]), UTC)
    # strptime knows few zones by name, and applies none.
    layout = unicodedata.normalize("NFKC", time_format).replace("%Z", named.get("Z", ""))
    zone = NAMED_ZONES.get(named.get("Z", "").lower(), zone)

    def read(text: str, layout: str) -> datetime:
        moment = datetime.strptime(text, layout)  # noqa: DTZ007 - the next line gives it a zone.
        return moment if moment.tzinfo else moment.replace(tzinfo=zone)

    if re.search("%[Yy]", layout):
        return read(match[0], layout)
    year = now.astimezone(zone).year
    moment = read(f"{year} {match[0]}", f"%Y {layout}")
    return moment if moment <= now + timedelta(days=1) else read(f"{year - 1} {match[0]}", f"%Y {layout}")
