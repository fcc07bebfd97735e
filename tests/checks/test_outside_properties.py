"""Properties of the rules behind the `url`, `release` and `log` checks."""

import contextlib
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote, urlsplit

from hypothesis import given
from hypothesis import strategies as st

from watchclock.base.errors import UsageError
from watchclock.base.field_conditions import first_unmet, parse_conditions
from watchclock.checks.articles import over_quota, parse_article
from watchclock.checks.log_entries import entries_of
from watchclock.system.web_pages import fill_url

NOW = datetime(2026, 10, 15, tzinfo=UTC)
LAYOUTS = ["%Y-%m-%dT%H:%M:%SZ", "[%Y/%m/%d %H:%M:%S]", "%a %b %d %H:%M:%S UTC %Y", "## %Y年%m月%d日 %H:%M:%S"]


@given(st.text(min_size=1).filter(lambda value: value.strip(".")))
def test_a_value_stays_in_its_place_in_a_url(value):
    parts = urlsplit(fill_url("https://service.invalid/a/{{ slug }}", lambda _: value))
    assert (parts.netloc, parts.query, parts.fragment) == ("service.invalid", "", "")
    assert [unquote(step) for step in parts.path.split("/")] == ["", "a", value]


@given(st.lists(st.integers(0, 100), max_size=12), st.integers(0, 4), st.integers(1, 48))
def test_the_quota_agrees_with_trying_every_period(hours, most, per):
    times = {str(index): NOW + timedelta(hours=hour) for index, hour in enumerate(hours)}
    periods = [{str(i) for i, hour in enumerate(hours) if start <= hour < start + per} for start in range(101)]
    expected = {name for period in periods if len(period) > most for name in period}
    assert set(over_quota(times, most, timedelta(hours=per))) == expected


@given(
    st.lists(st.integers(0, 10**9), min_size=1, max_size=5), st.sampled_from(LAYOUTS), st.text("ab \n-:", max_size=20)
)
def test_the_last_entry_is_found_whatever_follows_its_date(ages, layout, body):
    moments = [NOW - timedelta(seconds=age) for age in ages]
    text = "".join(f"{moment.strftime(layout)} x{body}\n" for moment in moments)
    assert next(entries_of(text, None, UTC, NOW)).at == moments[-1]


@given(st.lists(st.sampled_from(["---", "\n", "\r\n", "published", ": ", "true", "[", "- ", "#", "\t", "\ufeff", "*"])))
def test_any_file_gives_fields_or_a_usage_error(pieces):
    with contextlib.suppress(UsageError):
        article = parse_article("".join(pieces).encode(), "a.md")
        assert "true" in pieces or not article.is_published(parse_conditions({"published": "true"}))


@given(st.lists(st.text("xyz", min_size=1), max_size=4), st.text("abc", min_size=1))
def test_data_meets_itself_as_conditions(keys, value):
    for key in keys:
        value = {key: value}
    conditions = parse_conditions({"top": value})
    assert first_unmet(conditions, {"top": value}) is None
    assert first_unmet(conditions, {"other": value}) is not None
