"""Finding and writing our issues while people, other reporters and GitHub itself get in the way."""

import pytest

from support.github import ALWAYS, BOT, payloads
from watchclock.base.errors import CannotLook
from watchclock.base.problem import Recovery
from watchclock.job.config import parse_config


def crowd(desk, author="somebody"):
    desk.wait(minutes=1)
    for _ in range(250):
        desk.github.add_issue(author=author)


@pytest.mark.parametrize("crowded_by", [None, "somebody", BOT])
def test_an_issue_that_a_person_has_edited_is_found_and_keeps_the_edits(desk, crowded_by):
    desk.fail()
    issue = desk.github.issue(1)
    issue.title, issue.body = "Mine", f"On it.\n{issue.body}\nSee you.".replace("\n", "\r\n")
    desk.github.unlabel_issue(1, "watchclock")
    if crowded_by:
        crowd(desk, crowded_by)
    assert desk.fail(title="Another title", summary="News.") == [("updated", 1)]
    assert (issue.title, issue.labels) == ("Mine", [])
    assert issue.body.startswith("On it.") and issue.body.endswith("See you.") and "News." in issue.body


TYPED = {
    "a word": "On it. {}",
    "an indent": "  {}",
    "a quote mark": "> {}",
    "a BOM": "\ufeff{}",
    "a list": "- [ ] a {}",
}


@pytest.mark.parametrize("typed", TYPED.values(), ids=TYPED)
def test_text_on_the_markers_own_line_is_kept_and_hides_nothing(desk, typed):
    desk.fail()
    issue = desk.github.issue(1)
    issue.body = typed.format(issue.body.replace(" -->", " --> Mine too.", 1))
    assert desk.fail(summary="News.") + desk.recover() == [("updated", 1), ("resolved", 1)]
    assert issue.body.startswith(f"{typed.format('').strip()} Mine too.".strip())


def test_our_own_user_may_quote_an_alert_in_another_issue(desk):
    desk.fail()
    quoting = desk.github.add_issue(body=f"> {desk.github.issue(1).body}", author="octocat")
    desk.env["GITHUB_TOKEN"] = desk.github.add_token("octocat")
    assert (desk.recover(), quoting.state) == ([("resolved", 1)], "open")


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize("logins", [(BOT, "octocat"), ("octocat", BOT), ("our-app[bot]", "our-app[bot]")])
def test_tokens_find_each_others_issues(desk, logins, crowded):
    desk.env["GITHUB_TOKEN"] = desk.github.add_token(logins[0])
    desk.fail()
    if crowded:
        crowd(desk)
    desk.env["GITHUB_TOKEN"] = desk.github.add_token(logins[1])
    assert desk.fail() + desk.recover() == [("updated", 1), ("resolved", 1)]


@pytest.mark.parametrize("author", ["stranger", "other-app[bot]"])
def test_a_copy_of_our_issue_does_not_count(desk, author):
    desk.fail()
    copy = desk.github.add_issue(body=desk.github.issue(1).body, author=author, labels=["watchclock"])
    desk.recover()
    desk.wait(days=9)
    assert desk.fail() == [("opened", 3)]
    assert (copy.state, copy.comments) == ("open", [])


def test_a_passer_by_cannot_sign_a_marker(desk, monkeypatch):
    desk.fail()
    issue = desk.github.issue(1)
    issue.author, issue.body = "stranger", issue.body.replace(BOT, "stranger")
    authored = payloads._authored
    monkeypatch.setattr(payloads, "_authored", lambda *args: authored(*args) | {"author_association": "NONE"})
    assert desk.fail() == [("opened", 2)]


@pytest.mark.parametrize(("crowded", "requests"), [(False, 1), (True, 3)])
def test_health_is_cheap(desk, crowded, requests):
    if crowded:
        crowd(desk)
    desk.report()
    desk.report([], [Recovery(f"job:j{number}", desk.github.now()) for number in range(50)])
    assert len(desk.github.requests) == requests


FAULTS = {
    "the list lags": lambda faults: faults.lag("POST", "/issues$", seconds=600),
    "the issue's reply is lost": lambda faults: faults.lose_reply("POST", "/issues$"),
    "both": lambda faults: (faults.lose_reply("POST", "/issues$"), faults.lag("POST", "/issues$", seconds=600)),
    "the comment's reply is lost": lambda faults: faults.lose_reply("POST", "/comments$"),
    "the edit's reply is lost": lambda faults: faults.lose_reply("PATCH", ""),
    "a bad gateway": lambda faults: faults.fail("POST", "/issues$", status=502),
}


@pytest.mark.parametrize("login", [BOT, "our-app[bot]"])
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_faults_repeat_nothing(desk, fault, login):
    desk.env["GITHUB_TOKEN"] = desk.github.add_token(login)
    fault(desk.github.faults)
    assert desk.fail() + desk.fail() == [("opened", 1), ("updated", 1)]
    desk.wait(hours=1)
    desk.recover()
    assert [each.kind for each in desk.github.notifications] == ["opened", "commented", "closed"]


def test_racing_reporters_converge_on_the_lowest_number(desk):
    desk.github.faults.before("POST", "/issues$", lambda: desk.fail("job:a", "auth"))
    desk.github.faults.lag("POST", "/issues$", seconds=600, times=2)
    assert desk.fail("job:b", "auth") == [("updated", 1)]
    assert desk.open_numbers() == [1]
    assert "Affects: a, b" in desk.github.issue(1).body


def test_a_recovery_that_races_a_repeat_does_not_pass_for_an_acknowledgement(desk):
    desk.fail()
    desk.wait(hours=1)
    desk.github.faults.before("PATCH", "", desk.recover)
    desk.fail()
    assert desk.open_numbers() == [1]


def test_a_reminder_is_not_repeated_when_the_edit_fails(desk):
    desk.fail()
    desk.wait(days=7)
    desk.github.faults.fail("PATCH", "", times=ALWAYS)
    for _ in range(2):
        with pytest.raises(CannotLook):
            desk.fail()
    assert len(desk.github.comments()) == 1


def test_a_locked_issue_is_closed_all_the_same(desk):
    desk.fail()
    desk.github.issue(1).locked = True
    desk.wait(hours=3)
    assert desk.recover() == [("resolved", 1)]
    assert "after 3 hours" in desk.github.issue(1).body


def test_an_assignee_who_has_left_does_not_stop_the_alert(desk):
    desk.config = parse_config("alerts: {labels: [ops], assignees: [gone]}")
    desk.github.unassignable.add("gone")
    desk.fail()
    assert desk.github.issue(1).labels == ["ops"]


def test_disabled_issues_fail_only_a_raise(desk):
    desk.github.has_issues = False
    assert desk.recover() == []
    with pytest.raises(CannotLook, match="Turn on Issues"):
        desk.fail()


def test_one_undelivered_alert_stops_no_other_and_replaces_none(desk):
    desk.fail("job:a", "lost")
    desk.github.faults.fail("POST", "/issues$", status=403)
    with pytest.raises(CannotLook, match="could not be delivered"):
        desk.report([desk.problem("job:a", "paused-breaker"), desk.problem("job:b", "lost")])
    assert desk.open_numbers() == [1, 2]


def test_with_no_channel_only_raising_is_an_error(desk):
    del desk.env["GITHUB_TOKEN"]
    assert desk.recover() == desk.report([desk.problem()], issues=False) == []
    with pytest.raises(CannotLook, match=r"GITHUB_TOKEN.*WATCHCLOCK_NOTIFY"):
        desk.fail()


def test_a_recovery_closes_a_duplicate_too(desk):
    desk.fail()
    desk.github.add_issue(body=desk.github.issue(1).body, author=BOT)
    assert desk.recover() == [("resolved", 1), ("duplicate", 2)]
    assert desk.open_numbers() == []
