"""Replies, `/retry` and the buttons. The job's command stands for the agent: it ends as the file `ending` says."""

from functools import partial

import pytest

from support.github import ALWAYS, BOT
from support.github.events import event_payload
from support.ledgers import HOURLY
from support.ticking import DAILY, command, day, job_text, kinds, said, tick, workflow

ASKS = "echo 'RESULT done=0 stopped=1 reason=\"Which port?\"'"
ISSUES = "when: {issues: {label: ready}}"


class Owner:
    def __init__(self, project, github):
        self.project, self.github, self.runs = project, github, 100

    def job(self, *keys, ending=ASKS, limits="attempts: 1"):
        self.ends(ending)
        self.project.job("nightly", job_text(*keys, command(f"sh {self.ending}"), f"limits: {{{limits}}}"), date=day(1))

    @property
    def ending(self):
        return self.project.directory / "ending"

    def ends(self, text):
        self.ending.write_text(text)

    def tick(self, now, *flags, **options):
        self.github.set_time(now)
        self.last = tick(self.project, now, "--alert", "--ledger", "origin", *flags, **options)
        return said(self.last)

    def event(self, now, event, actor="octocat", attempt=1, run_id=None, **payload):
        self.runs += 1
        self.project.on_actions(event, run_id or self.runs, payload, attempt)
        return self.tick(now, env={"GITHUB_ACTOR": actor})

    def says(self, number, text, author="octocat"):
        self.github.advance(minutes=1)
        return self.github.add_comment(number, text, author=author)

    def says_and_github_calls(self, now, number, text, author="octocat"):
        payload = event_payload(self.github, "issue_comment", self.says(number, text, author))
        return self.event(now, "issue_comment", author, **payload)

    def heard(self, number):
        return [
            each.body.partition("\n")[0] for each in self.github.comments(number) if "watchclock:heard" in each.body
        ]

    @property
    def alert(self):
        return [issue for issue in self.github.issues() if issue.title.startswith("watchclock:")][-1]

    @property
    def requests(self):
        return [record for record in self.project.ledger("nightly") if record["type"] == "request"]


@pytest.fixture
def owner(hosted, github):
    github.set_time(day(1))
    return Owner(hosted, github)


def test_an_answer_on_the_alert_is_acted_on_once(owner):
    owner.job(DAILY)
    assert owner.tick(day(2)) == "stopped"
    assert "**To fix:** Reply here with your answer" in owner.alert.body
    owner.says(owner.alert.number, "Do what I say", author="mallory")
    owner.says(owner.alert.number, "/retry", author=BOT)
    assert owner.tick(day(2, "04:00")) == "skip done"

    owner.says(owner.alert.number, "8080 にしてください")
    assert [owner.tick(day(2, "05:00")), owner.tick(day(2, "06:00"))] == ["stopped", "skip done"]
    assert "Which port?" in owner.github.comments(owner.alert.number)[-1].body  # An edit would notify nobody.

    owner.says(owner.alert.number, "The admin port")
    owner.ends('echo "$WATCHCLOCK_ANSWER" | grep -x "The admin port"')
    assert [owner.tick(day(2, "07:00")), owner.tick(day(2, "08:00"))] == ["delivered", "skip done"]
    assert owner.heard(owner.alert.number) == ["`nightly` will continue with your answer."] * 2
    assert [each["text"] for each in owner.requests[-1]["thread"]] == ["8080 にしてください", "The admin port"]
    assert owner.alert.state == "closed"

    before = len(owner.github.requests)
    assert (owner.tick(day(2, "09:00")), len(owner.github.requests)) == ("skip done", before)


def test_a_command_revises_its_pull_request_from_the_owners_words(owner, github):
    work = (
        'echo "${WATCHCLOCK_ANSWER:-First}" >> log.md; printf -- "---\\nkind: send\\n---\\nHi" >$WATCHCLOCK_OUTBOX/a.md'
    )
    owner.job(DAILY, "publish: {revisions: 1}", "outbox: {send: {run: cat}}", ending=work)
    owner.tick(day(2))
    (pull,) = github.pulls()
    review = github.add_review(pull.number, "Shorter", state="CHANGES_REQUESTED")
    github.add_review_comment(pull.number, "Longer", path="log.md", line=1, review=review, author="mallory")
    assert owner.tick(day(2, "04:00")) == "delivered"
    assert owner.project.remote_git("show", f"{pull.head}:log.md") == "First\nShorter"
    assert "(a revision only changes its pull request): a.md." in owner.last.json["summary"]


def test_of_two_runners_only_the_one_that_records_an_answer_replies(owner, github):
    owner.job(DAILY)
    owner.tick(day(2))
    owner.says(owner.alert.number, "8080")
    ref, git = "refs/watchclock/jobs/nightly", owner.project.remote_git
    before = git("rev-parse", ref)
    github.faults.lag("POST", "/comments$", seconds=60)
    owner.tick(day(2, "04:00"))
    # The second runner reads the ledger as it was, and the first one's records arrive while it looks.
    github.faults.before("GET", "/permission$", partial(git, "update-ref", ref, git("rev-parse", ref)))
    git("update-ref", ref, before)
    assert owner.tick(day(2, "04:00")) == "skip done"
    assert (len(owner.requests), len(owner.heard(owner.alert.number))) == (1, 1)


def test_the_next_tick_replies_for_one_that_died_after_recording_an_answer(owner, github):
    owner.job(DAILY)
    owner.tick(day(2))
    owner.says(number := owner.alert.number, "8080")
    with github.lock:  # No request is answered before the faults are in place.
        doomed = owner.project.start("run", "nightly", "--ledger", "origin", now=day(2, "04:00"))
        github.faults.before("POST", "/comments$", doomed.kill)
        github.faults.fail("POST", "/comments$")
    owner.project.finish(doomed)
    assert (len(owner.requests), owner.heard(number)) == (1, [])
    owner.ends("true")
    assert owner.tick(day(2, "04:10")) == "delivered"
    assert owner.heard(number) == ["`nightly` will continue with your answer."]


def test_retry_gives_fresh_attempts(owner):
    owner.job(DAILY, ending="false", limits="attempts: 2")
    assert [owner.tick(day(2, clock)) for clock in ("03:10", "03:30")] == ["failed command-failed"] * 2
    assert owner.alert.body.count("comment `/retry` here") == 1
    owner.says(owner.alert.number, "I will look at it tomorrow")
    assert owner.tick(day(2, "04:00")) == "skip gave-up"

    owner.says(owner.alert.number, "/retry the disk is back")
    assert owner.tick(day(2, "04:10"), env={"WATCHCLOCK_PAUSED": "true"}) == "skip paused"
    answers = [owner.tick(day(2, clock)) for clock in ("05:00", "05:05", "05:20", "06:00")]
    assert answers == ["failed command-failed", "skip waiting", "failed command-failed", "skip gave-up"]
    (alert,) = owner.github.issues("open")
    assert "did not deliver in 2 attempts" in owner.github.comments(alert.number)[-1].body
    assert [each["text"] for each in owner.requests[0]["thread"]] == ["I will look at it tomorrow", "the disk is back"]


def test_an_answer_counts_though_later_slots_have_run_since_the_question(owner, github):
    owner.job(HOURLY)
    assert owner.tick(day(2)) == "stopped"
    question = owner.alert.number
    owner.ends("false")
    assert owner.tick(day(2, "04:10")) == "failed command-failed"
    github.add_comment(question, "8080", at=day(2, "04:09"))  # Its tick had already looked.
    owner.ends("true")
    assert owner.tick(day(2, "04:30")) == "delivered"
    assert owner.requests[0]["thread"] == [{"by": "octocat", "text": "8080", "question": "Which port?"}]


def test_an_answer_about_watched_files_outlasts_a_change_of_them(owner):
    owner.job("when: {changed: [README.md]}")
    assert owner.tick(day(2)) == "stopped"
    owner.says(owner.alert.number, "8080")
    owner.project.commit("More", files={"README.md": "More"})
    owner.project.push()
    owner.ends("true")
    assert [owner.tick(day(2, "04:00")), owner.tick(day(2, "05:00"))] == ["delivered", "skip idle"]
    assert [request["why"] for request in owner.requests] == ["answer"]


def test_retry_takes_an_item_that_got_nothing_and_is_answered_once_it_is_delivered(owner, github):
    first, second = (github.add_issue(title, labels=["ready"]) for title in ("Serve it", "Other"))
    comments_on = "printf -- '---\\nkind: comment\\nnumber: %s\\n---\\nDone' {} >$WATCHCLOCK_OUTBOX/a.md".format
    owner.job("when: {issues: {label: ready}, take: 2}", "outbox: {comment: {}}", ending=comments_on(first.number))
    assert [owner.tick(day(2)), owner.tick(day(2, "04:00"))] == ["delivered", "skip idle"]
    owner.says(second.number, "/retry")
    owner.ends(comments_on(second.number))
    assert (owner.tick(day(2, "05:00")), owner.last.json["items"]) == ("delivered", [str(second.number)])
    assert owner.says_and_github_calls(day(2, "06:00"), first.number, "/retry") == "skip idle"
    assert owner.heard(first.number) == ["`nightly` has no failed work here to try again."]


def test_a_run_that_was_lost_is_tried_again_at_the_first_asking(owner, github):
    issue = github.add_issue("Serve it", labels=["ready"])
    owner.job(ISSUES, ending="true")

    def loses_a_run(now):
        owner.project.clone().watchclock("gate", "nightly", "--ledger", "origin", now=now)

    loses_a_run(day(2))
    assert owner.says_and_github_calls(day(2, "03:15"), issue.number, "/retry") == "skip running"
    assert "is at work now" in owner.heard(issue.number)[0]
    assert owner.says_and_github_calls(day(2, "06:00"), issue.number, "/retry") == "delivered"
    github.add_issue("Other", labels=["ready"])
    loses_a_run(day(3))
    assert owner.event(day(3, "06:00"), "workflow_dispatch") == "delivered"


def test_an_item_is_answered_on_its_issue_by_a_private_member(owner, github):
    github.add_person("alice", "write", association="CONTRIBUTOR")
    github.add_person("rita", "read", association="COLLABORATOR")
    first, second = (github.add_issue(title, labels=["ready"]) for title in ("Serve it", "Other"))
    owner.says(first.number, "Said before the question")
    owner.job(ISSUES)
    assert owner.tick(day(2)) == "stopped"
    assert "Which port?" in github.comments(first.number)[-1].body

    owner.ends("true")
    owner.says(first.number, "80", author="rita")
    assert (owner.tick(day(2, "04:00")), owner.last.json["items"]) == ("delivered", [str(second.number)])
    owner.says(first.number, "8080", author="alice")
    assert (owner.tick(day(2, "05:00")), owner.last.json["items"]) == ("delivered", [str(first.number)])
    assert (owner.tick(day(2, "06:00")), owner.alert.state) == ("skip idle", "closed")
    assert [request["by"] for request in owner.requests] == ["alice"]


def test_an_answer_with_a_new_label_is_one_run_and_a_last_word_is_none(owner, github):
    first, second = (github.add_issue(title, labels=["ready"]) for title in ("Serve it", "Other"))
    owner.job(ISSUES)
    assert [owner.tick(day(2)), owner.tick(day(2, "03:20"))] == ["stopped"] * 2
    owner.ends("true")
    owner.says(first.number, "8080")
    github.unlabel_issue(first.number, "ready")
    github.label_issue(first.number, "ready")
    owner.says(second.number, "Never mind")
    github.close_issue(second.number)
    assert [owner.tick(day(2, "04:00")), owner.tick(day(2, "05:00"))] == ["delivered", "skip idle"]
    assert owner.heard(second.number) == []


def test_a_request_for_an_item_that_is_gone_is_withdrawn(owner, github):
    issue = github.add_issue("Serve it", labels=["ready"])
    owner.job(ISSUES)
    owner.tick(day(2))
    owner.says(issue.number, "8080")
    github.edit_issue(issue.number, body="Other words", by="mallory")
    assert owner.tick(day(2, "03:30")) == "skip idle"
    assert "remove the label ready and add it again" in github.comments(issue.number)[-1].body
    owner.says(issue.number, "/retry")
    github.unlabel_issue(issue.number, "ready")
    assert owner.tick(day(2, "04:00")) == "skip idle"
    assert "will not run this again" in github.comments(issue.number)[-1].body


def test_a_comment_starts_no_scheduled_work_but_an_answer_does(owner, github):
    owner.job(DAILY)
    chat = github.add_issue("Lunch?")
    assert owner.says_and_github_calls(day(2), chat.number, "/retry") == "skip idle"
    assert (owner.project.ledger("nightly"), github.requests) == ([], [])
    assert owner.event(day(2), "schedule") == "stopped"
    assert owner.says_and_github_calls(day(2, "04:00"), owner.alert.number, "80", "mallory") == "skip idle"

    owner.ends("true")
    by_mail = "8080\n\nOn Friday, bot ***@***.***> wrote:\n> " + owner.alert.body.replace("\n", "\n> ")
    github.faults.lose_reply("POST", "/comments$")
    github.faults.lag("POST", "/comments$", lists=1)
    assert owner.says_and_github_calls(day(2, "05:00"), owner.alert.number, by_mail) == "delivered"
    assert (owner.requests[0]["thread"][0]["text"], len(owner.heard(owner.alert.number))) == ("8080", 1)
    assert owner.last.json["slot"] == day(2, "03:07")


def test_the_buttons_retry_for_a_person_alone(owner):
    owner.job(DAILY, ending="false")
    assert owner.event(day(2), "schedule", run_id=7) == "failed command-failed"
    assert owner.event(day(2, "04:00"), "workflow_dispatch", BOT) == "skip gave-up"
    assert owner.event(day(2, "04:10"), "schedule") == "skip gave-up"
    assert owner.event(day(2, "04:20"), "workflow_dispatch", run_id=8) == "failed command-failed"
    assert owner.event(day(2, "04:21"), "workflow_dispatch", run_id=8) == "skip gave-up"
    owner.ends("true")
    assert owner.event(day(2, "04:30"), "schedule", run_id=7, attempt=2) == "delivered"
    assert owner.event(day(2, "04:40"), "workflow_dispatch") == "skip done"


def test_the_watchs_dispatch_with_a_persons_token_is_no_press(owner, github):
    owner.job(DAILY)
    workflow(owner.project)
    github.add_workflow("nightly.yml")
    github.set_time(day(2, "06:00"))
    owner.project.watchclock("watch", "--dispatch", "--ledger", "origin", now=day(2, "06:00"))
    assert [write.path for write in github.writes() if write.path.endswith("/dispatches")]
    assert owner.event(day(2, "06:01"), "schedule") == "stopped"
    assert owner.event(day(2, "06:02"), "workflow_dispatch") == "skip done"
    assert owner.event(day(2, "06:10"), "workflow_dispatch") == "stopped"


def test_run_workflow_retries_the_slot_of_a_workflows_own_cron_unless_it_has_inputs(owner):
    owner.job()
    for number, inputs, slot in [(2, {"doctor": "false"}, day(2, "03:07")), (3, {"task": "Other"}, "run:104")]:
        assert owner.event(day(number), "schedule", schedule="7 3 * * *") == "stopped"
        owner.event(day(number, "04:00"), "workflow_dispatch", inputs=inputs)
        assert owner.last.json["slot"] == slot


def test_retry_publishes_finished_work_without_doing_it_again(owner, github):
    owner.job(DAILY, "publish: {as: pr}", ending=f"date >notes.md; echo x >>{owner.ending}.count")
    github.actions_may_open_pulls = False
    assert owner.tick(day(2)) == "failed publish-failed"
    github.actions_may_open_pulls = True
    owner.says(owner.alert.number, "/Retry")
    assert owner.tick(day(2, "03:15")) == "skip done delivered"
    assert (len(github.pulls()), owner.ending.with_suffix(".count").read_text()) == (1, "x\n")


def test_answers_that_cannot_be_read_or_acknowledged_stop_nothing(owner, github):
    owner.job(DAILY)
    owner.tick(day(2))
    owner.says(owner.alert.number, "8080")
    owner.ends("true")
    github.faults.fail("GET", "/permission$", status=403)
    assert owner.tick(day(2, "04:00")) == "skip done"
    assert "could not be read" in owner.last.stderr
    github.faults.fail("POST", "/comments$", status=403, times=ALWAYS)
    assert owner.tick(day(2, "05:00"), "--dry-run") == ""
    assert owner.requests == []
    assert owner.tick(day(2, "05:00")) == "delivered"


def test_an_issue_that_a_stranger_edited_after_its_label_waits_for_a_new_one(owner, github):
    owner.job(ISSUES, ending="true")
    issues = [github.add_issue(f"Task {n}", body="Draft", author="mallory") for n in range(3)]
    github.advance(minutes=1)
    for issue in issues:
        github.edit_issue(issue.number, body="Harmless", by="mallory")
        github.advance(minutes=1)
        github.label_issue(issue.number, "ready")
    github.advance(minutes=1)
    github.edit_issue(1, body="Other words", by="mallory")
    github.edit_issue(1, body="Other words, tidied", by="octocat")
    github.edit_issue(2, title="Other title", by="mallory")
    github.edit_issue(3, body="Clearer", by="octocat")
    assert (owner.tick(day(2)), owner.last.json["items"]) == ("delivered", ["3"])
    assert owner.tick(day(2, "04:00")) == "skip idle"
    assert "#1, #2" in owner.alert.body

    github.unlabel_issue(1, "ready")
    github.label_issue(1, "ready")
    assert (owner.tick(day(2, "05:00")), owner.last.json["items"]) == ("delivered", ["1"])


def test_without_graphql_only_a_strangers_issue_that_changed_since_its_label_waits(owner, github):
    owner.job("when: {issues: {label: ready}, take: 4}")
    for author in ("octocat", "mallory", "mallory", "mallory"):
        github.add_issue("Task", labels=["ready"], author=author)
    owner.says(1, "Soon, please", author="mallory")
    github.edit_issue(3, body="Other words", by="mallory")
    owner.says(3, "Any news?", author="mallory")
    owner.says(4, "Soon, please")
    github.faults.fail("POST", "/graphql$", status=404, times=ALWAYS)
    assert (owner.tick(day(2)), owner.last.json["items"]) == ("stopped", ["1", "2", "4"])
    github.edit_issue(4, body="Other words", by="mallory")
    owner.says(2, "8080")
    owner.says(4, "8080")
    owner.says(2, "Thanks", author="mallory")
    assert (owner.tick(day(2, "04:00")), owner.last.json["items"]) == ("stopped", ["1", "2"])
    owner.says(3, "Not yet")  # It waits for a label, and a comment is none.
    assert owner.tick(day(3)) == "skip idle"


def test_show_finds_a_publishing_jobs_local_ledger(project):
    project.job("nightly", job_text(DAILY, command("false"), "publish: {as: push}"))
    tick(project, day(2), "--ledger", "local")
    assert len(project.watchclock("show", "nightly", now=day(2)).json["attempts"]) == 1


def test_the_retry_command_takes_the_latest_a_missed_slot_or_an_item(project):
    project.job("nightly", job_text(DAILY, "timezone: UTC", command("test -e ../ok"), "limits: {attempts: 1}"))

    def retry(*flags, now):
        return project.watchclock("retry", "nightly", *flags, now=now)

    assert said(tick(project, day(2))) == "failed command-failed"
    project.write("../ok", "")
    assert retry(now=day(2, "04:00")).json == {"job": "nightly", "slot": day(2, "03:07"), "items": []}
    assert kinds(project.ledger("nightly", local=True))[-1] == "request"
    assert [said(tick(project, now)) for now in (day(2, "04:01"), day(5))] == ["delivered"] * 2
    assert retry("--slot", "2026/10/3", now=day(5)).code == 0
    late = tick(project, day(5, "04:00"))
    assert (said(late), late.json["slot"]) == ("delivered", day(3, "03:07"))
    assert said(tick(project, day(5, "05:00"))) == "skip done"
    for flags, fault in [
        ((), "ended as delivered"),
        (("--slot", "2026-10-09"), "has had no slot"),
        (("--slot", "soon"), "has no slot"),
        (("--ledger", "none"), "no tick would find"),
        (("--item", "7"), "has not run on an item"),
        (("--item", "7", "--slot", day(2)), "Both"),
    ]:
        refused = retry(*flags, now=day(5, "06:00"))
        assert (refused.code, fault in refused.json["error"]) == (2, True), refused

    project.job(
        "rows", job_text("when: {command: 'echo a; echo b'}", command("test -e ../rows"), "limits: {attempts: 1}")
    )
    assert [tick(project, day(5), job="rows").json["items"] for _ in range(3)] == [["a"], ["b"], []]
    project.write("../rows", "")
    project.watchclock("retry", "rows", "--item", "a", now=day(5))
    assert [tick(project, day(5), job="rows").json["items"] for _ in range(2)] == [["a"], []]


def test_retry_does_a_slot_that_came_too_late(owner):
    owner.job(DAILY, ending="true", limits="start_within: 1h")
    assert [owner.tick(day(2)), owner.tick(day(3, "09:00"))] == ["delivered", "skip late"]
    assert "comment `/retry` here" in owner.alert.body
    owner.says(owner.alert.number, "/retry")
    assert [owner.tick(day(3, "10:00")), owner.tick(day(3, "11:00"))] == ["delivered", "skip done"]
    assert owner.alert.state == "closed"


def test_the_work_of_one_event_is_done_again_only_by_its_own_run(owner):
    owner.job()
    assert owner.event(day(2), "issues", run_id=7, action="opened") == "stopped"
    assert "then press Re-run" in owner.alert.body
    owner.says(owner.alert.number, "8080")
    owner.ends("true")
    assert (owner.event(day(2, "04:00"), "issues", run_id=7, attempt=2), owner.last.json["slot"]) == (
        "delivered",
        "run:7",
    )
    assert owner.requests[-1]["thread"][0]["text"] == "8080"
