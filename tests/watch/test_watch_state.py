import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.git import moment
from support.watching import workflow
from watchclock.ledger.watch_state import WatchState, encode, parse, quiet_problem
from watchclock.watch.next_round import with_round
from watchclock.workflow.workflow_file import parse_workflow

SAMPLE = (Path(__file__).parents[1] / "samples" / "watch-v1.json").read_bytes()
LATER = moment("2027-01-01T00:00:00Z")
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.just("2026-10-01T00:00:00"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "since", "count"]), inner),
    max_leaves=5,
)


def test_the_frozen_sample_is_read_and_written_alike():
    assert parse(SAMPLE).dispatches["nightly"].count == 2
    assert json.loads(encode(parse(SAMPLE))) == json.loads(SAMPLE)
    assert quiet_problem(SAMPLE, LATER).cause == "quiet"


@pytest.mark.parametrize("data", [b"", b"\xff", b"[" * 100_000, b"[]", SAMPLE.replace(b'"v": 1', b'"v": 2')], ids=len)
def test_a_missing_damaged_or_newer_page_is_no_problem(data):
    assert quiet_problem(data, LATER) is None


@given(st.sampled_from(sorted(json.loads(SAMPLE))), ANY_JSON)
def test_no_damage_to_a_field_stops_a_gate(field, value):
    problem = quiet_problem(json.dumps(json.loads(SAMPLE) | {field: value}).encode(), LATER)
    assert problem is None or problem.subject == "watch"


@pytest.mark.parametrize(
    ("cron", "now", "quiet"),
    [
        pytest.param("0 * * * *", "2026-10-01T21:00:00Z", False, id="19 hours late"),
        pytest.param("0 * * * *", "2026-10-03T00:00:00Z", True, id="two days"),
        pytest.param("0 0 * * thu", "2026-10-08T20:00:00Z", False, id="weekly"),
        pytest.param("", "2026-12-01T00:00:00Z", False, id="started by hand only"),
    ],
)
def test_quiet_follows_the_watchs_own_schedule(cron, now, quiet):
    own = parse_workflow(workflow("{uses: OWNER/watchclock/actions/watch@v1}", cron), "watch.yml")
    state = with_round(WatchState(), [own], "watch.yml", moment("2026-10-01T00:10:00Z"))
    assert bool(quiet_problem(encode(state), moment(now))) == quiet
