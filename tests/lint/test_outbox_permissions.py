import pytest

from support.linting import JOB, WATCHED, WORKFLOW, found
from support.ticking import job_text


@pytest.mark.parametrize(
    ("keys", "granted", "missing"),
    [
        ("outbox: {issue: }", "", 0),
        ("when: {issues: }\noutbox: {edit: {close: true}}", "", 0),
        ("outbox: {comment: {on: any}}", "read", 1),
        ("outbox: {comment: {on: any}}", "write", 0),
        ("when: {pulls: {label: ready}}\noutbox: {send: {run: cat}}", "", 1),
        ("when: {pulls: {label: ready}}\noutbox: {send: {run: cat}}", "read", 0),
        ("when: {pulls: {label: ready}}\noutbox: {comment: }", "read", 1),
        ("when: {pulls: {label: ready}}\noutbox: {comment: }", "write", 0),
    ],
)
def test_the_outbox_and_its_source_ask_for_their_permissions(tmp_path, keys, granted, missing):
    workflow = WATCHED.replace("issues: write\n", f"issues: write\n      pull-requests: {granted or 'none'}\n")
    hazards = found(tmp_path, {WORKFLOW: workflow, JOB: job_text('schedule: "47 8 * * *"', keys)})
    assert ["missing-permission" in str(hazard) for hazard in hazards] == [True] * missing
