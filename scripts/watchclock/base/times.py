"""Durations, dates and times as people type and read them. Parsers raise ValueError with the value and an example."""

import itertools
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from watchclock.base.words import counted, plain, shown

MAX_DURATION = timedelta(days=36_500)
YEARS = range(1970, 3000)
CLOCK_SKEW = timedelta(minutes=10)  # Two clocks that differ by more are not both right.
FILE_CLOCK_LAG = 0.02  # Seconds. A file's time comes from a coarser clock.
NAMED_ZONES = {"z": UTC, "utc": UTC, "gmt": UTC, "jst": timezone(timedelta(hours=9))}

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes", "分"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "時間"), 3600),
    **dict.fromkeys(("d", "day", "days", "日"), 86_400),
    **dict.fromkeys(("w", "week", "weeks", "週", "週間"), 604_800),
}
_AMOUNT = re.compile(r"([0-9]{1,10}(?:\.[0-9]{1,6})?) ?([^\s0-9.]+) ?")
_MONTHS = ("january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
           "november", "december")  # fmt: skip
# ALONE starts a spelling that is a date only when it is the whole value. Inside other text, it would be a guess.
# A field's name takes a digit where it comes again.
_GRAMMAR = r"""
    (?<![\d.])
    (?:ALONE(?:WEEKDAY),?\ )?
    (?: (?P<year>YEAR) (?: (?P<mark>[-/.])(?=\d\d?(?P=mark)\d) | \ ?年(?=[\ \d]+月[\ \d]+日) | ALONE\ ?[-/.年] )
        \ ?(?P<month>\d\d?)\ ?[-/.月]\ ?(?P<day>\d\d?)(?!\d)(?:\ ?日)?
      | (?:ALONE|(?=2\d{3}[01]\d[0-3])) (?P<year2>\d{4})(?P<month2>\d\d)(?P<day2>\d\d)
      | (?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year3>YEAR)
      | (?:ALONE[a-z]{3,9},?\ )?
        (?: (?<![a-z_])(?P<month4>MONTH)\.?\ (?P<day4>\d\d?)(?:st|nd|rd|th)?,?\ (?P<year4>\d{4})
          | (?P<day5>\d\d?)(?:st|nd|rd|th)?[-\ ](?P<month5>MONTH)\.?,?[-\ ](?P<year5>\d{4}) )
    )(?:ALONE|(?<=日)|(?!\d))
    (?:\ ?(?:\([^()]{1,9}\)|WEEKDAY)(?:ALONE|(?=[t,\ ]*(?:午[前後]\ ?)?\d\d?[:時])))?
    (?:[t,\ ]*(?:(?P<half2>午[前後])\ ?)?(?P<hour>\d\d?)(?::(?:ALONE|(?=\d\d))|時(?!間)|ALONE(?=\ ?[ap]m))
       (?:(?P<minute>\d\d?)(?:ALONE|(?<=:\d\d)|(?=分))分?(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)?)?
       (?:\ ?(?P<half>[ap]m)(?:ALONE|(?![a-z])))?
       (?:\ ?(?P<zone>(?:z|utc|gmt|jst)(?![a-z])|[+-]\d\d(?::?\d\d|ALONE|(?<!\ ...))(?!\d)))?
    )?
""".replace("YEAR", r"(?:ALONE|(?=19|2))\d{4}").replace("MONTH", f"(?:{'|'.join(m[:3] for m in _MONTHS)})[a-z]{{0,6}}")
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day|\.)?|[月火水木金土日](?:曜日?)?"
_DASHES = dict.fromkeys(map(ord, "‐–—−ー"), "-")  # What an editor or a Japanese keyboard makes of a hyphen.
_BEFORE_REIWA = 2018


@cache
def date_pattern(*, alone: bool = False) -> re.Pattern[str]:
    """Finds a date, with its time if it has one, inside other text: a log's line, a table's cell."""
    grammar = _GRAMMAR.replace("WEEKDAY", _WEEKDAY).replace("ALONE", "" if alone else "(?!)")
    return re.compile(grammar, re.VERBOSE | re.IGNORECASE)


def parse_duration(text: str) -> timedelta:
    typed = plain(text[:100])
    parts = _AMOUNT.findall(typed)
    if not parts or _AMOUNT.sub("", typed) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f"{shown(text)} is not a duration. Write it like 90s, 30m, 2h, 6d or 1w.")
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if seconds > MAX_DURATION.total_seconds():
        raise ValueError(f"{shown(text)} is longer than 100 years. Write a shorter duration.")
    return timedelta(seconds=seconds)


def parse_time(text: str, zone: tzinfo = UTC, *, end_of_day: bool = False) -> datetime:
    """A date, or a date and time. One with no offset is read in `zone`; a bare date is that day's start or end."""
    # Our own spelling does not wait for the grammar to compile.
    if re.fullmatch(r"2[0-9]{3}(-[0-9]{2}){2}T([01][0-9]|2[0-3])(:[0-9]{2}){2}(Z|\+00:00)", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    typed = re.sub(r"^令和 ?(\d\d?)", lambda era: str(_BEFORE_REIWA + int(era[1])), plain(text[:100]))
    match = date_pattern(alone=True).fullmatch(typed.translate(_DASHES))
    if match is None:
        raise ValueError(f"{shown(text)} is not a date or time. Write it like 2026-10-15 or 2026-10-15T08:47:00Z.")
    fields = {name.rstrip("2345"): value for name, value in match.groupdict().items() if value}
    if "either" in fields:
        low, high = sorted((int(fields["either"]), int(fields["other"])))
        if low != high <= 12:
            raise ValueError(f"{shown(text)} is ambiguous: day first or month first? Write it like 2026-10-15.")
        fields |= {"month": str(low), "day": str(high)}
    try:
        return _moment(fields, zone, end_of_day)
    except ValueError as error:
        raise ValueError(f"{shown(text)} is not on the calendar ({error}). Write it like 2026-10-15.") from None


def find_time(text: str, zone: tzinfo) -> datetime | None:
    """The first date in the text. ValueError if it is ambiguous or not on the calendar."""
    match = date_pattern().search(plain(text))
    return parse_time(match[0], zone) if match else None


def _moment(fields: dict[str, str], zone: tzinfo, end_of_day: bool) -> datetime:
    year, month = int(fields["year"]), fields["month"]
    if year not in YEARS:
        raise ValueError(f"years run from {YEARS[0]} to {YEARS[-1]}")
    number = int(month) if month.isdigit() else next((n for n, m in enumerate(_MONTHS, 1) if m.startswith(month)), 0)
    hour, minute, second = (int(fields.get(unit, 0)) for unit in ("hour", "minute", "second"))
    if "half" in fields:
        hour = hour % 12 + (12 if fields["half"] in {"pm", "午後"} else 0)
    if end_of_day and "hour" not in fields:
        hour, minute, second = 23, 59, 59
    return datetime(year, number, int(fields["day"]), hour, minute, second, tzinfo=_offset(fields.get("zone")) or zone)


def _offset(text: str | None) -> tzinfo | None:
    if text is None or text in NAMED_ZONES:
        return NAMED_ZONES.get(text or "")
    digits = text[1:].replace(":", "")
    distance = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-distance if text[0] == "-" else distance)


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {plain(zone): zone for zone in available_timezones()} | {"jst": "Asia/Tokyo"}
    if plain(name) not in known:
        raise ValueError(f"{shown(name)} is not a time zone. Use an IANA name such as Asia/Tokyo or UTC.")
    return ZoneInfo(known[plain(name)])


def iso(moment: datetime) -> str:
    """The one spelling that is stored and printed in JSON: 2026-10-11T23:47:00Z."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def spoken_time(moment: datetime, zone: tzinfo = UTC) -> str:
    """Mon 12 Oct 08:47 JST"""
    local = moment.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %H:%M %Z}"


def spoken_duration(length: timedelta) -> str:
    """In the largest unit of which it holds two, and the next if over a tenth would be lost: 2 hours 59 minutes."""
    seconds = abs(int(length.total_seconds()))
    units = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
    for (size, unit), (smaller, next_unit) in itertools.pairwise(units):
        if seconds >= 2 * size or seconds == size:
            whole, rest = divmod(seconds, size)
            return counted(whole, unit) + (f" {counted(rest // smaller, next_unit)}" if 10 * rest > seconds else "")
    return counted(seconds, "second")
