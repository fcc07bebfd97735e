"""A job remembers what it proposed, and what people did with it."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.outbox import file_text, outbox_job, will_write
from support.ticking import DAILY, command, day, job_text, said, tick
from watchclock.ledger.history import History
from watchclock.ledger.proposals import PULL, Acceptance, Fate, acceptance, proposal, proposals_of
from watchclock.ledger.records import new_record
from watchclock.ledger.snapshot import fold, unfolded
from watchclock.outputs.fingerprint import fingerprint

LINES = "".join(f"line {number}\n" for number in range(30))
START = datetime(2026, 1, 1, tzinfo=UTC)


def history_in(project):
    return History(project.ledger("nightly"))


@pytest.mark.parametrize("fate", ["open", "rejected"])
def test_an_identical_change_is_not_proposed_again(hosted, github, fate):
    hosted.commit(files={"a.txt": LINES})
    hosted.job(
        "nightly", job_text(DAILY, "publish: {as: pr}", "expect: [pr]", command("sed -i 's/line 20/new/' a.txt"))
    )
    assert said(tick(hosted, day(1))) == "delivered"
    if fate == "rejected":
        github.close_issue(1)
    hosted.commit(files={"a.txt": f"A new first line\n{LINES}"})
    hosted.push()
    again = tick(hosted.clone(), day(2))
    assert (again.code, said(again), len(github.pulls()), len(github.git.branches())) == (0, "empty", 1, 2)
    assert f"#1, which {'is open' if fate == 'open' else 'was rejected'}" in again.json["summary"]


def test_a_change_that_was_merged_and_then_undone_is_proposed_again(hosted, github):
    hosted.job("nightly", job_text(DAILY, "publish: {as: pr}", command("echo x > a.txt")))
    assert said(tick(hosted, day(1))) == "delivered"
    github.merge_pull(1)
    hosted.pull()
    hosted.commit(files={"a.txt": None})
    hosted.push()
    assert (said(tick(hosted, day(2))), len(github.pulls())) == ("delivered", 2)


def test_fingerprints_tell_changes_apart(project):
    def of(base, changed):
        project.commit(files=base)
        project.commit(files=changed)
        return fingerprint(project.git("diff", "--binary", "--full-index", "HEAD~").encode() + b"\n")

    same = [of({"a.bin": old}, {"a.bin": b"\0new"}) for old in (b"\0one", b"\0two")]
    others = [
        of({"a.bin": b"\0one"}, {"a.bin": b"\0other"}),
        of({"a.txt": LINES}, {"a.txt": LINES.replace("line 5\n", "line 5\nx\n")}),
        of({"a.txt": LINES}, {"a.txt": LINES.replace("line 5\n", "line 5\n x\n")}),
        of({"a.txt": LINES}, {"a.txt": LINES.replace("line 20\n", "line 20\nx\n")}),
        of({"b.txt": LINES}, {"b.txt": LINES.replace("line 20\n", "line 20\nx\n")}),
    ]
    assert (len(set(same)), len({*same, *others})) == (1, 6)


def test_the_prompt_lists_fates_and_the_watch_says_once_that_five_were_rejected(hosted, github):
    outbox_job(hosted, DAILY, "publish: {as: pr}", also='echo "$WATCHCLOCK_DATE" > a.txt')
    github.add_workflow()

    def watch(number):
        result = hosted.watchclock("watch", "--alert", now=day(number, "05:00"))
        return [finding["check"] for finding in result.json["findings"]].count("rejected")

    for number in range(1, 7):
        will_write(hosted, file_text("pr", title=f"Idea {number}"))
        assert said(tick(hosted, day(number))) == "delivered"
        if number == 6:
            assert watch(6) == 0
        (github.merge_pull if number == 1 else github.close_issue)(number)
    assert (watch(6), watch(6), len(github.issues()), github.comments(7)) == (1, 1, 1, [])
    hosted.pull()
    hosted.job("nightly", job_text(DAILY, "publish: {as: pr}"))
    prompt = hosted.watchclock("gate", "nightly", now=day(7)).json["prompt"]
    assert "#6 (pull request, rejected: a person closed it) Idea 6\n#5" in prompt
    assert "#1 (pull request, merged) Idea 1" in prompt
    assert acceptance(history_in(hosted)) == Acceptance(6, 1, 5, 1 / 6, 0.0)


def test_issues_have_fates_and_a_key_outlasts_its_issue(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {issue: {previous: close}}")
    for number in range(1, 5):
        will_write(hosted, file_text("issue", title=number, key=number))
        assert said(tick(hosted, day(number), "--ledger", "origin")) == "delivered"
        if number in {2, 3}:
            github.close_issue(number, reason="completed" if number == 2 else "not_planned")
    github.edit_issue(4, body="A person has rewritten it.")
    assert said(tick(hosted, day(5), "--ledger", "origin")) == "empty"
    assert [each["fate"] for each in proposals_of(history_in(hosted))] == ["replaced", "completed", "rejected", "open"]


def test_a_job_with_no_work_still_records_fates(hosted, github):
    hosted.job("nightly", job_text(DAILY, "when: {issues: {label: go}}", "publish: {as: pr}", command("touch a")))
    github.add_issue(labels=["go"])
    assert said(tick(hosted, day(1))) == "delivered"
    github.merge_pull(2)
    assert (said(tick(hosted, day(2))), acceptance(history_in(hosted)).share_accepted) == ("skip idle", 1)


def run_records(number, **fields):
    at = START + timedelta(days=5 * number)
    claim = new_record("claim", at, slot=at, proposals=fields.pop("seen", []))
    settle = new_record(
        "settle", at, claim=claim["id"], outcome="delivered", cost_usd=2.0, cost_source="reported", **fields
    )
    return [claim, settle]


def test_a_pull_request_of_the_first_release_is_known_by_its_link():
    records = run_records(1, links=["https://github.com/a/b/pull/7", "https://github.com/a/b/pull/3#issuecomment-1"])
    assert proposals_of(History(records)) == [proposal(7, PULL, "")]


@settings(max_examples=10)
@given(st.lists(st.sampled_from([Fate.OPEN, Fate.MERGED, Fate.REJECTED]), min_size=45, max_size=60))
def test_folding_changes_no_figure(fates):
    whole, small = [], []
    for number, fate in enumerate(fates, 1):
        seen = [proposal(number - 1, PULL, "", fate)] if number > 1 else []
        added = run_records(number, seen=seen, proposals=[proposal(number, PULL, "")], links=[f"a/pull/{number}"])
        whole, small = [*whole, *added], [*small, *added]
        if folded := fold(History(small), START + timedelta(days=5 * number), 2):
            small = [folded.snapshot, *folded.records]
    merged, rejected = (fates[1:].count(fate) for fate in (Fate.MERGED, Fate.REJECTED))
    share = merged / (merged + rejected) if merged + rejected else None
    expected = Acceptance(len(fates), merged, rejected, share, round(2 * len(fates) / merged, 6) if merged else None)
    back = [record for record in whole if record not in small]
    assert len(small) < len(whole)
    for records in (whole, small, [unfolded(small[0], back), *whole]):
        assert acceptance(History(records)) == expected
        assert proposals_of(History(records))[-20:] == proposals_of(History(whole))[-20:]
