from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.base.result_line import ResultLine, parse_result_line
from watchclock.base.times import find_time, iso, parse_duration, parse_time, parse_zone

TOKYO = ZoneInfo("Asia/Tokyo")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("30m", 1800),
        ("2H", 7200),
        ("6 days", 518_400),
        ("1w", 604_800),
        ("1h30m", 5400),
        ("３日", 259_200),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", "6", "d", "-1d", "1 month", "1d!", "99999999w"])
def test_what_is_no_duration_is_named(text):
    with pytest.raises(ValueError, match=repr(text)):
        parse_duration(text)


@pytest.mark.parametrize(
    "text",
    ["2026-10-15", "2026/10/15", "2026.10.15", "20261015", "2026年10月15日(木)", "２０２６／１０／１５", "Oct 15, 2026",
     "15 October 2026", "10/15/2026", "15.10.2026", "2026-10-14T15:00:00Z", "2026-10-15 0:00 JST"],
)  # fmt: skip
def test_spellings_of_one_day(text):
    assert iso(parse_time(text, TOKYO)) == "2026-10-14T15:00:00Z"
    assert iso(find_time(f"sent {text} to 3 lists", TOKYO)) == "2026-10-14T15:00:00Z"


@pytest.mark.parametrize(
    ("text", "hour"),
    [("2026年10月15日 木曜日", 0), ("2026/10/15 木", 0), ("Thu 2026-10-15", 0), ("2026-10-15 Thursday 9:00", 9),
     ("15th Oct 2026", 0), ("令和８年１０月１５日", 0), ("2026ー10ー15", 0), ("2026–10–15 3pm", 15),
     ("2026年10月15日(木) 午後3時", 15), ("2026/10/15 午前9:00", 9)],
)  # fmt: skip
def test_weekdays_eras_dashes_and_halves_of_the_day(text, hour):
    assert iso(parse_time(text)) == f"2026-10-15T{hour:02}:00:00Z"


@pytest.mark.parametrize("text", ["2026 - 10 - 15", "2026/10.15", "19991231", "2026年10月15"])
def test_a_loose_spelling_is_a_date_only_as_a_whole_value(text):
    assert parse_time(text).day in {15, 31}
    assert find_time(f"build {text} ok", TOKYO) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [("3/4/2026", "ambiguous"), ("2026-02-30", "calendar"), ("0001-01-01", "years run"), ("tomorrow", "not a date")],
)
def test_what_is_no_date_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text)


def test_zones_are_found_in_any_case():
    assert parse_zone("asia/tokyo").key == "Asia/Tokyo"
    with pytest.raises(ValueError, match="IANA"):
        parse_zone("../etc")


@given(st.text() | st.text("0123456789-/.:+ Tzdhm年月日", max_size=30))
def test_any_text_is_read_or_refused_cleanly(text):
    for parse in (parse_duration, lambda typed: parse_time(typed).astimezone(UTC)):
        try:
            assert parse(text) is not None
        except ValueError as error:
            assert "Write" in str(error)  # noqa: PT017 - either ending is right


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("RESULT done=2 stopped=0 commit=abc1234", ResultLine(2, 0, "abc1234")),
        ('All done.\r\n`RESULT done=0 stopped=1 reason="needs a "key""`', ResultLine(0, 1, reason='needs a "key"')),
        ("**RESULT** done=１ stopped=0 reason=「済み」", ResultLine(1, 0, reason="済み")),
        ("RESULT done=0 stopped=1\nRESULT done=1 stopped=0", ResultLine(1, 0)),
        ("RESULT done=<n> stopped=<n>", None),
        ("I will end with RESULT done=1 stopped=0 later", None),
    ],
)
def test_result_lines(message, expected):
    assert parse_result_line(message) == expected


@given(st.integers(0, 999), st.integers(0, 999), st.text(st.characters(categories=["L", "N", "Zs"]), max_size=80))
def test_a_result_line_survives_being_written_and_read(done, stopped, reason):
    line = ResultLine(done, stopped, "abc1234", reason)
    assert parse_result_line(str(line)) == line


@given(st.text() | st.text('RESULT done=stopd1"\n ', max_size=60))
def test_no_message_breaks_the_result_reader(message):
    result = parse_result_line(message)
    assert result is None or min(result.done, result.stopped) >= 0
