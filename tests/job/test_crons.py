"""The crons that `init` gives a workflow."""

import itertools
import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watchclock.job.crons import crons_for, ticks_per_month
from watchclock.job.slots import Schedule

START = datetime(2026, 10, 1, tzinfo=UTC)
ZONES = ["UTC", "Asia/Tokyo", "Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe", "Pacific/Kiritimati"]
CASES = {
    "daily": ("47 8 * * *", "UTC", ("47 8 * * *", "27 9 * * *", "7 0,5,14,19 * * *")),
    "the day before in UTC": (
        "47 8 * * mon,thu",
        "Asia/Tokyo",
        ("47 23 * * 0,3", "27 0 * * 1,4", "7 5 * * 1,4", "7 10 * * 1-6"),
    ),
    "minute 0, in both seasons": (
        "0 9 * * *",
        "America/New_York",
        ("2 13,14 * * *", "42 14 * * *", "22 0,5,10,19 * * *"),
    ),
    "hourly": ("17 * * * *", "Europe/London", ("17 * * * *", "47 * * * *")),
    "faster than GitHub": ("* * * * *", "UTC", ("2,7,12,17,22,27,32,37,42,47,52,57 * * * *",)),
}


@pytest.mark.parametrize(("cron", "zone", "expected"), CASES.values(), ids=CASES)
def test_crons(cron, zone, expected):
    assert crons_for(Schedule((cron,), ZoneInfo(zone))) == expected


def test_crons_for_a_scheduler_in_the_jobs_own_zone_need_no_second_season():
    zone = ZoneInfo("America/New_York")
    assert crons_for(Schedule(("47 8 * * *",), zone), zone)[0] == "47 8 * * *"


@pytest.mark.parametrize(("crons", "count"), [(["7 0,12 * * *"], 61), (["7 0 1 * *", "7 0 * * 1"], 5)])
def test_ticks_per_month(crons, count):
    assert ticks_per_month(crons, START) == count


@settings(max_examples=25)
@given(
    st.integers(0, 59),
    st.sampled_from(["0", "2", "8", "23", "9,21", "*/6"]),
    st.sampled_from(["* * *", "* * 1-5", "* * 7", "1 * *", "L * *", "15 3,11 *", "13 * fri", "* * 1#1"]),
    st.sampled_from(ZONES),
)
def test_every_slot_gets_a_prompt_tick_and_a_backup_that_github_accepts(minute, hours, days, zone):
    slots = Schedule((f"{minute} {hours} {days}",), ZoneInfo(zone))
    crons = crons_for(slots)
    ticks = Schedule(crons)
    for slot, following in itertools.islice(
        itertools.pairwise(slots.between(START, START + timedelta(days=400))), 0, None, 3
    ):
        first, second = itertools.islice(ticks.after(slot - timedelta(seconds=1)), 2)
        # A time that the clocks skip is due at once, which is up to an hour before its tick.
        skipped = slot.astimezone(slots.zone).minute != minute
        assert first - slot <= timedelta(minutes=65 if skipped else 9)
        assert second < following and second - slot <= timedelta(hours=2)
    fired = list(itertools.islice(ticks.after(START), 200))
    assert all(tick.minute for tick in fired)
    assert min(later - earlier for earlier, later in itertools.pairwise(fired)) >= timedelta(minutes=5)
    assert not any(set(cron.split()[4]) - set("*,-0123456") for cron in crons)


@pytest.mark.parametrize("zone", ZONES)
def test_a_daily_slot_survives_dropped_late_and_crashed_ticks(zone):
    slots = Schedule(("47 8 * * *",), ZoneInfo(zone))
    slot = slots.next(START)

    def chance_of_delivery(crons):
        """A tick is 3 to 19 hours late, and one in ten is dropped. One run in ten crashes."""
        ticks = Schedule(crons).between(slot - timedelta(days=1), slot + timedelta(days=1))
        hours = [(tick - slot) / timedelta(hours=1) for tick in ticks]
        in_time = [max(0, min(24, hour + 19) - max(0, hour + 3)) / 16 for hour in hours]
        return 1 - math.prod(1 - 0.9 * 0.9 * chance for chance in in_time)

    assert chance_of_delivery(crons_for(slots)) > 0.999
    assert chance_of_delivery(crons_for(slots)[:1]) < 0.99
