"""Whole ticks of jobs with an outbox."""

import pytest

from support.github import ALWAYS, BOT
from support.model import write
from support.outbox import file_text, outbox_job, runs, will_write
from support.ticking import DAILY, DONE, command, day, job_text, said, tick
from watchclock.init.templates import load_template

SEND = """outbox: {send: {run: 'cat >> "$HOME/sent"', max: 5}}"""
TRIAGE = (
    "when: {issues: {label: new}, take: 5}",
    "outbox: {comment: , edit: {allow_labels: [ready, new], close: true}}",
)


def sent(project):
    return (project.home / "sent").read_text().split() if (project.home / "sent").exists() else []


def test_comments_and_edits_reach_their_items_in_name_order(hosted, github):
    outbox_job(hosted, *TRIAGE, "expect: [{comment: {number: 2}}]")
    first, second = (github.add_issue(labels=["new"]) for _ in range(2))
    will_write(
        hosted,
        file_text("edit", "", number=1, add="ready", remove="new"),
        file_text("comment", "**重複** です, @hubot", number="#2"),
        file_text("edit", "", number=2, close="true"),
    )
    assert said(tick(hosted)) == "delivered"
    assert (first.labels, first.state, second.state) == (["ready"], "open", "closed")
    assert [request.method for request in github.writes()] == ["POST", "DELETE", "POST", "PATCH"]
    assert (github.comments(2)[0].body.startswith("**重複** です"), github.notified("hubot")) == (True, [])
    assert hosted.git("status", "--porcelain", "--ignored") == ""


def test_a_file_that_is_left_stays_an_alert_after_the_jobs_own_edit_ended_its_item(hosted, github):
    outbox_job(hosted, *TRIAGE, "limits: {attempts: 1}")
    will_write(hosted, file_text("edit", "", remove="new"), file_text("comment"))
    github.add_issue(labels=["new"])
    github.faults.fail("POST", "/issues/1/comments$", status=422)
    assert [said(tick(hosted, None, "--alert")) for _ in range(2)] == ["failed publish-failed", "skip idle"]
    assert github.issue(2).state == "open"
    github.add_comment(2, "/retry")
    assert said(tick(hosted, None, "--alert")) == "skip idle delivered"
    assert (len(github.comments(1)), github.issue(2).state, runs(hosted)) == (1, "closed", 1)


def test_one_wrong_file_stops_everything(hosted, github):
    outbox_job(hosted, "publish: {as: push}", SEND, also="touch new.md")
    will_write(hosted, file_text("send"), file_text("issue", title="Not allowed"))
    result = tick(hosted)
    assert (said(result), "2.md:2: the kind 'issue'" in result.json["summary"]) == ("failed missing-artifact", True)
    assert (sent(hosted), hosted.remote_git("log", "--format=%s", "main", "--", "new.md")) == ([], "")


def test_a_number_that_does_not_exist_stops_everything(hosted, github):
    outbox_job(hosted, "outbox: {comment: {on: any, max: 2}}")
    github.add_issue()
    will_write(hosted, file_text("comment", number=1), file_text("comment", number=99))
    assert (said(tick(hosted)), github.comments()) == ("failed publish-failed", [])


def test_a_refused_comment_on_a_pull_request_names_its_permission(hosted, github):
    outbox_job(hosted, "outbox: {comment: {on: any}}")
    will_write(hosted, file_text("comment", number=github.add_pull().number))
    github.permissions["pull_requests"] = "read"
    assert "`pull-requests: write`" in tick(hosted).json["remedy"]


def test_a_secret_is_sent_and_stored_nowhere(project):
    outbox_job(project, SEND, "allow_empty: true")
    will_write(project, file_text("send", "fine"), file_text("send", "hunter2-hunter2"))
    result = tick(project, None, "--ledger", "origin", env={"DEPLOY_TOKEN": "hunter2-hunter2"})
    assert (said(result), sent(project)) == ("failed missing-artifact", [])
    assert "hunter2" not in project.remote_git("log", "--all", "-p") + result.stdout + result.stderr


@pytest.mark.parametrize(("keys", "expected"), [("", "failed missing-artifact"), ("allow_empty: true", "empty")])
def test_an_empty_outbox_is_no_delivery_and_old_files_are_not_sent(project, keys, expected):
    outbox_job(project, SEND, keys, 'expect: [{command: "true"}]')
    will_write(project)
    project.write(".watchclock/outbox/old.md", file_text("send"))
    assert (said(tick(project)), sent(project)) == (expected, [])


def test_files_of_a_job_with_no_outbox_are_named(project):
    project.job("nightly", job_text(command("mkdir -p .watchclock/outbox; echo Hi >.watchclock/outbox/報告.md")))
    result = tick(project)
    assert (said(result), "(the job has no `outbox`): 報告.md." in result.json["summary"]) == ("delivered", True)


def test_a_command_that_fails_sends_nothing(project):
    outbox_job(project, SEND, also="false")
    will_write(project, file_text("send"))
    result = tick(project)
    assert (said(result), sent(project), "could not be sent: 1.md" in result.stderr) == (
        "failed command-failed",
        [],
        True,
    )


def test_a_retry_on_another_runner_sends_only_what_is_left(hosted, tmp_path):
    script = f'read -r word; test "$word" != two -o -e {tmp_path}/up; echo "$word" >> {tmp_path}/sent'
    hosted.commit(files={"post.sh": script})
    outbox_job(hosted, DAILY, "outbox: {send: {run: bash -e post.sh, max: 3}}")
    will_write(hosted, *(file_text("send", word) for word in ("one", "two", "three")))
    assert said(tick(hosted, day(1), "--ledger", "origin")) == "failed publish-failed"
    (tmp_path / "up").touch()
    hosted.commit(files={"post.sh": "exit 1"})
    hosted.push()
    assert said(tick(hosted.clone(depth=1).on_actions(), day(1, "04:00"))) == "skip done delivered"
    assert ((tmp_path / "sent").read_text().split(), runs(hosted)) == (["one", "two", "three"], 1)


def test_send_runs_from_the_base_commit_with_the_jobs_secrets(project):
    project.commit(files={"post.sh": 'echo "$(cat) $HOOK_TOKEN ${ANTHROPIC_API_KEY:-none} $WATCHCLOCK_WORK" $(ls)'})
    send = """outbox: {send: {run: 'sh post.sh > "$HOME/sent"'}}"""
    outbox_job(project, DAILY, send, also="echo 'echo changed' > post.sh; touch planted")
    will_write(project, file_text("send", "@here"))
    assert said(tick(project, day(1), env={"HOOK_TOKEN": "theirs", "ANTHROPIC_API_KEY": "claude"})) == "delivered"
    assert sent(project) == ["@here", "theirs", "none", f"nightly/{day(1, '03:07')}", "README.md", "post.sh"]


@pytest.mark.parametrize(("kind", "path"), [("issue", "/issues$"), ("comment", "/comments$")])
def test_a_lost_reply_and_a_list_that_lags_for_long_give_one_post(hosted, github, kind, path):
    github.set_time(day(1))
    github.add_issue(labels=["new"])
    outbox_job(hosted, DAILY, TRIAGE[0], f"outbox: {{{kind}: }}", "limits: {retry_after: 0}")
    will_write(hosted, file_text(kind, **({"title": "A"} if kind == "issue" else {})))
    github.faults.lose_reply("POST", path)
    github.faults.lag("POST", path, lists=6)
    outcomes = [tick(hosted, day(1, clock)).json["outcome"] for clock in ("03:10", "03:11", "03:12")]
    assert ("delivered" in outcomes, len(github.writes()), runs(hosted)) == (True, 1, 1)


def test_a_lost_reply_and_a_short_lag_do_not_fail_the_run(hosted, github):
    outbox_job(hosted, "outbox: {comment: {on: any}}")
    will_write(hosted, file_text("comment", number=github.add_issue().number))
    github.faults.lose_reply("POST", "/comments$")
    github.faults.lag("POST", "/comments$", lists=2)
    assert (said(tick(hosted)), len(github.comments())) == ("delivered", 1)


def test_a_strangers_copy_of_a_marker_is_not_our_post(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {comment: {on: any}, issue: }")
    github.add_issue()
    will_write(hosted, file_text("comment", number=1), file_text("issue", title="A", key="k"))
    assert said(tick(hosted, day(1), "--ledger", "none")) == "delivered"
    github.comments(1)[0].author = github.issue(2).author = "mallory"
    assert said(tick(hosted, day(1), "--ledger", "none")) == "delivered"
    assert (len(github.comments(1)), len(github.issues())) == (2, 3)


@pytest.mark.parametrize(
    ("previous", "expected"),
    [
        ("keep", [("Day 1", "open"), ("Day 2", "open")]),
        ("close", [("Day 1", "closed"), ("Day 2", "open")]),
        ("update", [("Day 2", "open")]),
    ],
)
def test_the_previous_issue(hosted, github, previous, expected):
    outbox_job(hosted, DAILY, f"outbox: {{issue: {{labels: digest, previous: {previous}}}}}", "expect: [issue]")
    for number in (1, 2):
        will_write(hosted, file_text("issue", title=f"Day {number}"))
        assert said(tick(hosted, day(number))) == "delivered"
        github.add_issue("Another job's", "<!-- Watchclock-Work: other/1 -->", author="github-actions[bot]")
    assert [(issue.title, issue.state) for issue in github.issues() if issue.labels == ["digest"]] == expected
    assert {issue.state for issue in github.issues() if not issue.labels} == {"open"}


def test_an_issue_that_a_failed_try_closed_does_not_count_as_accepted(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {issue: {previous: close}}")
    will_write(hosted, file_text("issue", title="A"))
    tick(hosted, day(1))
    github.faults.before("PATCH", "/issues/1$", lambda: github.close_issue(1, by=BOT))
    github.faults.fail("PATCH", "/issues/1$", status=422)
    assert [tick(hosted, day(2, clock)).json["outcome"] for clock in ("03:10", "04:00")] == ["failed", "delivered"]
    assert hosted.watchclock("status", now=day(2, "05:00")).json["jobs"][0]["acceptance"]["accepted"] == 0


def test_update_stays_with_the_issue_that_was_written_last(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {issue: {previous: update, max: 2}}")
    for number, titles in enumerate(["AB", "C", "D"], 1):
        will_write(hosted, *(file_text("issue", title=title) for title in titles))
        tick(hosted, day(number))
    assert [issue.title for issue in github.issues()] == ["D", "B"]


def test_two_files_that_say_the_same_are_two_posts(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {comment: {on: any, min: 2}}")
    will_write(hosted, *[file_text("comment", number=github.add_issue().number)] * 2)
    github.faults.lose_reply("POST", "/comments$")
    assert (said(tick(hosted, day(1))), len(github.comments())) == ("delivered", 2)


def test_a_digest_with_no_webhook_says_that_its_message_was_not_posted(hosted, github):
    keys = load_template("digest").job.text.split("---\n")[1]
    outbox_job(hosted, keys[keys.index("outbox:") : keys.index("limits:")])
    will_write(hosted, file_text("send"))
    assert said(tick(hosted)) == "failed missing-artifact"
    will_write(hosted, file_text("issue", title="A week"), file_text("send"))
    assert "the message was not posted" in tick(hosted).json["findings"][-1]["summary"]


def test_a_key_opens_one_issue_even_after_it_was_closed(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {issue: {max: 2}}")
    will_write(hosted, file_text("issue", title="A", key="CVE-1"), file_text("issue", title="B", key="cve-1"))
    assert said(tick(hosted, day(1))) == "delivered"
    github.close_issue(1)
    assert said(tick(hosted, day(2), "--preview")) == "empty"
    again = tick(hosted, day(2))
    assert (said(again), "/issues/1" in again.json["summary"], len(github.issues())) == ("empty", True, 1)


def test_the_runs_own_marker_in_a_file_is_not_shown(hosted, github):
    outbox_job(hosted, DAILY, "outbox: {issue: }")
    will_write(hosted, file_text("issue", f"Text\n\n<!-- Watchclock-Work: nightly/{day(1, '03:07')} -->", title="A"))
    assert (said(tick(hosted, day(1))), github.issue(1).body.startswith("Text\n\n<sub>")) == ("delivered", True)


def test_labels_that_github_drops_are_not_delivered(hosted, github):
    outbox_job(hosted, *TRIAGE)
    github.add_issue(labels=["new"])
    will_write(hosted, file_text("edit", "", add="ready"))
    result = tick(hosted, env={"GITHUB_TOKEN": github.add_token("hubot", push_access=False)})
    assert (said(result), "write access" in result.json["remedy"]) == ("failed publish-failed", True)


@pytest.mark.parametrize(("locked", "expected"), [([1], "delivered"), ([1, 2], "failed publish-failed")])
def test_a_locked_issue_holds_back_no_other(hosted, github, locked, expected):
    outbox_job(hosted, *TRIAGE)
    will_write(hosted, *(file_text("comment", number=github.add_issue(labels=["new"]).number) for _ in range(2)))
    for number in locked:
        github.lock_issue(number)
    result = tick(hosted)
    assert (said(result), "1.md was not sent: #1 is locked" in result.stdout) == (expected, True)


def test_the_agent_describes_its_pull_request(hosted, github):
    outbox_job(hosted, "when: {issues: {label: go}}", "publish: {as: pr}", also="touch new.md; git add -f .watchclock")
    github.add_issue(labels=["go"])
    will_write(hosted, file_text("pr", "## 理由\n\nFixes #9\n```sh\nmake", title="索引を直す: [skip ci]"))
    assert said(tick(hosted)) == "delivered"
    (pull,) = github.pulls()
    assert pull.title.replace("\u200b", "") == "索引を直す: [skip ci]"
    assert pull.body.startswith("## 理由\n\nF\u200bixes #9\n```sh\nmake\n```\n\nCloses #1\n\n<sub>")
    assert "`nightly`</sub>" in pull.body
    assert hosted.remote_git("log", "-1", "--format=%s", pull.head) == pull.title
    assert hosted.remote_git("diff", "--name-only", "main", pull.head) == "new.md"


def test_a_description_alone_is_no_delivery_and_a_message_alone_is(project):
    outbox_job(project, "publish: {as: push}", SEND)
    will_write(project, file_text("pr", title="Nothing"))
    assert said(tick(project)) == "failed missing-artifact"
    will_write(project, file_text("send", "hello"))
    assert (said(tick(project)), sent(project)) == ("delivered", ["hello"])


def test_the_outbox_waits_for_the_publish(hosted, github):
    outbox_job(hosted, DAILY, "publish: {as: pr}", SEND, also="touch new.md")
    will_write(hosted, file_text("send", "hello"), file_text("pr", title="Kept for the retry"))
    github.faults.fail("POST", "/pulls$", status=403, times=ALWAYS)
    assert (said(tick(hosted, day(1))), sent(hosted)) == ("failed publish-failed", [])
    github.faults.clear()
    assert (said(tick(hosted, day(1, "04:00"))), sent(hosted)) == ("skip done delivered", ["hello"])
    assert github.pulls()[0].title == "Kept for the retry"


def test_two_jobs_in_one_clone_do_not_mix_their_files(project):
    for name in ("a", "b"):
        work = f"""run: 'printf -- "---\\nkind: send\\n---\\n{name}" > "$WATCHCLOCK_OUTBOX/{name}.md"; sleep 1'"""
        project.job(name, job_text(SEND, work))
    results = [project.finish(process) for process in [project.start("run", name) for name in ("a", "b")]]
    assert ([said(result) for result in results], sorted(sent(project))) == (["delivered"] * 2, ["a", "b"])


def test_the_stop_hook_sends_the_agent_back_with_the_fault(hosted, github, claude, model):
    hosted.env |= claude.env
    hosted.job("nightly", job_text(*TRIAGE, 'tools: {protect: ["**"]}'))
    issue, place = github.add_issue(labels=["new"]), str(hosted.path / ".watchclock/outbox/1.md")
    model.script(
        write(place, file_text("edit", "", add="urgent")), DONE, write(place, file_text("edit", "", add="ready")), DONE
    )
    assert (said(tick(hosted)), issue.labels) == ("delivered", ["new", "ready"])
    assert "1.md: the label 'urgent' is not allowed. Use only: ready, new." in model.requests[2].text
