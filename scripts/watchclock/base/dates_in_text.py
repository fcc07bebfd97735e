"""Dates and times that stand inside other text: a log's line, a table's cell."""

import re
import unicodedata
from datetime import datetime, tzinfo

from watchclock.base.times import parse_time

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
STAMP = re.compile(
    rf"""
    (?<![\d.])
    (?: (?:19|2\d)\d\d (?P<mark>[-/.]) \d\d? (?P=mark) \d\d?
      | \d{{4}}\ ?年\ ?\d\d?\ ?月\ ?\d\d?\ ?日
      | 2\d{{3}}[01]\d[0-3]\d
      | \d\d?[-/.]\d\d?[-/.](?:19|2\d)\d\d
      | \b{_MONTH}\ \d\d?(?:st|nd|rd|th)?,?\ \d{{4}}
      | \d\d?[-\ ]{_MONTH},?[-\ ]\d{{4}}
    )(?!\d)
    (?P<clock>
      (?:\ ?\([^()]{{1,9}}\))?
      [t,\ ]{{0,3}}\d\d?(?::\d\d(?::\d\d(?:[.,]\d{{1,9}})?)?|時(?!間)(?:\d\d?分(?:\d\d秒)?)?)
      (?:\ ?[ap]m\b)?
      (?:\ ?(?:(?:z|utc|gmt|jst)\b|[+-]\d\d:?\d\d(?!\d))|[+-]\d\d(?!\d))?
    )?
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def find_time(text: str, zone: tzinfo) -> datetime | None:
    """The first date in the text. ValueError if it is ambiguous or not on the calendar."""
    match = STAMP.search(unicodedata.normalize("NFKC", text))
    return parse_time(match[0], zone) if match else None
