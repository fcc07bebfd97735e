"""The same changes through Apprise, with GitHub and without."""

import pytest

from support.github import ALWAYS
from support.watching import cli, install
from watchclock.alerts.file_store import state_file
from watchclock.base.errors import CannotLook


@pytest.fixture(autouse=True)
def _notified(desk, inbox):
    desk.env["WATCHCLOCK_NOTIFY"] = inbox.url


def kinds(inbox):
    return [message["type"] for message in inbox.messages]


@pytest.mark.parametrize("github", [True, False])
def test_an_outage_is_told_reminded_and_ended(desk, inbox, github):
    if not github:
        del desk.env["GITHUB_TOKEN"]
    for _ in range(10):
        desk.fail(detail=f"<!channel> @everyone {inbox.url}")
        desk.wait(days=1)
    desk.recover()
    desk.recover()
    assert kinds(inbox) == ["failure", "failure", "success"]
    first, _, last = (message["message"] for message in inbox.messages)
    assert "To fix: Mend it." in first and ("/issues/1" in first) is github
    assert not any(text in first for text in ("<!channel>", "@everyone", "secret-path"))
    assert "Recovered after 10 days." in last


def test_without_the_alert_flag_github_is_left_alone(desk, inbox):
    assert desk.report([desk.problem()], issues=False) == [("opened", None)]
    assert (kinds(inbox), desk.github.requests) == (["failure"], [])


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("issue_follows", [False, True])
def test_apprise_takes_over_from_github(desk, inbox, method, issue_follows):
    desk.github.faults.fail(method, "/issues$", status=403, times=ALWAYS)
    for _ in range(2):
        with pytest.raises(CannotLook):
            desk.fail()
    assert kinds(inbox) == ["failure"]
    desk.github.faults.clear()
    if issue_follows:
        desk.fail()
    desk.recover()
    assert kinds(inbox).count("success") == 1


def test_a_refused_message_is_an_error_and_is_sent_again(desk, inbox):
    del desk.env["GITHUB_TOKEN"]
    inbox.status = 500
    with pytest.raises(CannotLook, match=r"address 1 \(json\)") as caught:
        desk.fail()
    assert "secret-path" not in str(caught.value)
    inbox.status = 200
    desk.fail()
    assert kinds(inbox) == ["failure"]


@pytest.mark.parametrize("separator", [",", " ", "\r\n", ", "])
def test_one_bad_address_neither_stops_nor_floods_the_other(desk, inbox, separator):
    desk.env["WATCHCLOCK_NOTIFY"] = separator.join(["nosuch://hunter2", inbox.url])
    with pytest.raises(CannotLook, match="address 1 is not an Apprise URL"):
        desk.report([desk.problem()], issues=False)
    desk.report([desk.problem()], issues=False)
    assert kinds(inbox) == ["failure"]


def test_a_damaged_state_file_costs_one_more_message(desk, inbox):
    desk.report([desk.problem()], issues=False)
    state_file(desk.site).write_bytes(b"\xff{")
    for _ in range(2):
        desk.report([desk.problem()], issues=False)
    assert kinds(inbox) == ["failure", "failure"]


def test_the_watch_with_no_github_tells_of_an_outage_once_and_of_its_end(project, inbox):
    install(project, None)
    project.env["WATCHCLOCK_NOTIFY"] = inbox.url
    assert [cli(project, "watch", now=f"2026-10-0{day}T09:00:00Z").code for day in (3, 4)] == [1, 1]
    assert [message["title"] for message in inbox.messages] == ["watchclock: nightly has never started"]
    cli(project, "run", "nightly", now="2026-10-04T10:00:00Z")
    assert cli(project, "watch", now="2026-10-04T11:00:00Z").code == 0
    assert kinds(inbox) == ["failure", "success"]
