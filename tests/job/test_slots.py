from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.base.times import iso
from watchclock.job.slots import Schedule

at = datetime.fromisoformat
LATEST = {
    "on the dot": (["47 8 * * mon,thu"], "Asia/Tokyo", "2026-10-11T23:47:00Z", "2026-10-11T23:47:00Z"),
    "a second early": (["47 8 * * mon,thu"], "Asia/Tokyo", "2026-10-11T23:46:59Z", "2026-10-07T23:47:00Z"),
    "19 hours late, past midnight": (["47 8 * * *"], "Asia/Tokyo", "2026-10-12T18:47:00Z", "2026-10-11T23:47:00Z"),
    "a list": (["0 9 * * *", "30 17 * * *"], "UTC", "2026-10-12T18:00:00Z", "2026-10-12T17:30:00Z"),
    "skipped, so moved forward": (["30 2 * * *"], "America/New_York", "2026-03-08T07:05:00Z", "2026-03-08T07:00:00Z"),
    "before the skipped time": (["30 2 * * *"], "America/New_York", "2026-03-08T06:55:00Z", "2026-03-07T07:30:00Z"),
    "repeated, first pass": (["30 1 * * *"], "America/New_York", "2026-11-01T05:35:00Z", "2026-11-01T05:30:00Z"),
    "repeated, between": (["30 1 * * *"], "America/New_York", "2026-11-01T06:15:00Z", "2026-11-01T05:30:00Z"),
    "repeated, second pass": (["30 1 * * *"], "America/New_York", "2026-11-01T06:35:00Z", "2026-11-01T05:30:00Z"),
    "leap day": (["0 0 29 2 *"], "UTC", "2026-10-12T00:00:00Z", "2024-02-29T00:00:00Z"),
}


@pytest.mark.parametrize("name", LATEST)
def test_the_latest_slot(name):
    crons, zone, now, slot = LATEST[name]
    assert iso(Schedule(tuple(crons), ZoneInfo(zone)).latest(at(now))) == slot


@given(
    st.lists(st.sampled_from(["30 2 * * *", "30 1 * * *", "15 * * * *", "0 0 * * sun", "*/20 1-3 * * *"]), min_size=1),
    st.sampled_from(["America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Tokyo"]),
    st.sampled_from(["2026-03-08", "2026-03-29", "2026-04-04", "2026-10-03", "2026-10-25", "2026-11-01"]),
    st.times(),
)
def test_now_lies_between_the_latest_slot_and_the_next(crons, zone, date, clock):
    schedule, now = Schedule(tuple(crons), ZoneInfo(zone)), datetime.combine(at(date), clock, UTC)
    latest = schedule.latest(now)
    assert latest <= now < schedule.next(latest)
    assert schedule.latest(latest) == latest
