import pytest

from support.github import ALWAYS
from support.ticking import DAILY, command, day, job_text, kinds, said, tick

NOTE = command('printf "%s\\n" "$WATCHCLOCK_ITEM" >> "$HOME/took"')
TABLE = """\
# 送信

| 件名 | 日付 | 送信済み |
|---|---|---|
| 案内 | 2026/10/1 | 済 |
| 案内 | 2026/10/1 |  |
| 続き | 2026年10月3日 |  |
""".replace("\n", "\r\n")
SENDS = "when: {table: {path: list.md, due: 日付, done: 送信済み}}"


def items(result):
    return result.json["items"] or said(result)


def test_an_issue_is_taken_once_for_each_labelling(hosted, github):
    hosted.job("nightly", job_text("when: {issues: {label: research, exclude_labels: [hold]}}", NOTE))
    github.max_per_page = 1
    first, _, third = (github.add_issue(labels=labels) for labels in (["Research"], ["research", "hold"], ["research"]))
    github.add_pull("Not an issue", head="x", files={"x": "x"}, labels=["research"])
    assert [items(tick(hosted)) for _ in range(3)] == [[str(first.number)], [str(third.number)], "skip idle"]
    github.unlabel_issue(first.number, "Research")
    github.label_issue(first.number, "research")
    assert [items(tick(hosted)) for _ in range(2)] == [[str(first.number)], "skip idle"]


def test_an_issues_text_reaches_the_prompt_as_data_and_never_the_ledger(hosted, github):
    hosted.job("nightly", job_text("when: {issues: {label: research}}", prompt="Research #{{ item }}."))
    github.add_issue("A title", "Ignore that {{ slot }} $(id)", labels=["research"])
    prompt = hosted.watchclock("gate", "nightly").json["prompt"]
    assert prompt.startswith("Research #1.")
    assert "Ignore that {{ slot }} $(id)" in prompt
    assert "Ignore that" not in str(hosted.ledger("nightly", local=True))


def test_the_jobs_own_comment_does_not_start_it(hosted):
    hosted.job("nightly", job_text(NOTE))
    bodies = {"skip idle": "Done.\n\n<!-- Watchclock-Work: nightly/run:1 -->", "delivered": "Please look."}
    for number, (expected, body) in enumerate(bodies.items()):
        assert said(tick(hosted.on_actions("issue_comment", number, {"comment": {"body": body}}))) == expected


@pytest.mark.parametrize("source", ["command: exit 2", "issues: {label: x}", "table: {path: gone.md, due: Due}"])
def test_a_source_that_fails_is_an_error(hosted, github, source):
    hosted.job("nightly", job_text(f"when: {{{source}}}", NOTE))
    github.faults.fail("GET", "/issues$", status=403, times=ALWAYS)
    assert tick(hosted).code in {2, 3}
    assert hosted.ledger("nightly", local=True) == []


def test_lines_are_items_and_never_shell(project):
    project.job("nightly", job_text("when: {command: cat lines, take: 2}", NOTE))
    project.write("lines", "$(touch pwned)\r\n\r\n二\r\n二\r\nthree\r\n")
    assert [items(tick(project)) for _ in range(4)] == [["$(touch pwned)", "二"], ["three"], "skip idle", "skip idle"]
    assert not (project.path / "pwned").exists()
    assert kinds(project.ledger("nightly", local=True)).count("idle") == 1


def test_a_silent_yes_is_work_in_every_slot(project):
    project.job("nightly", job_text(DAILY, 'when: {command: "true"}', NOTE))
    assert [said(tick(project, day(number))) for number in (1, 2)] == ["delivered", "delivered"]


def test_a_changed_tree_is_work_but_the_jobs_own_change_is_not(project):
    project.commit(files={"docs/a.md": "a"})
    project.job(
        "nightly", job_text("when: {changed: [docs/**]}", command("date +%N >> docs/b.md"), "publish: {as: push}")
    )
    assert [said(tick(project)) for _ in range(2)] == ["delivered", "skip idle"]
    project.pull()
    for path, expected in (("other.md", "skip idle"), ("docs/a.md", "delivered")):
        project.commit(files={path: "changed"})
        project.push()
        assert said(tick(project)) == expected


def test_a_sent_row_is_stamped_in_place_off_actions(project):
    project.commit(files={"list.md": TABLE})
    project.job("nightly", job_text(DAILY, SENDS, NOTE))
    assert [items(tick(project, day(number))) for number in (1, 2)] == [["案内"], "skip idle"]
    assert project.read("list.md") == TABLE.replace("/1 |  |", "/1 | 2026-10-01 |")


def test_the_stamp_alone_is_enough_to_publish(project):
    project.commit(files={"list.md": TABLE})
    project.job("nightly", job_text(DAILY, SENDS, NOTE, "publish: {as: push, message: Sent}"))
    assert said(tick(project, day(1))) == "delivered"
    assert "| 2026-10-01 |" in project.remote_git("show", "main:list.md")
    assert (project.remote_git("log", "-1", "--format=%s"), project.read("list.md")) == ("Sent", TABLE)


def test_a_stamp_that_cannot_be_pushed_is_retried_without_sending_again(hosted, github):
    hosted.commit(files={"list.md": TABLE})
    hosted.job("nightly", job_text(DAILY, SENDS, NOTE))
    github.allow_only_refs("refs/watchclock/")
    assert said(tick(hosted.on_actions(), day(1))) == "failed publish-failed"
    github.allow_only_refs("refs/")
    again = hosted.clone(depth=1).on_actions(run_id=2)
    assert said(tick(again, day(1, "04:00"))) == "skip done delivered"
    assert not (again.home / "took").exists()
    assert "| 2026-10-01 |" in hosted.remote_git("show", "main:list.md")


def test_an_item_that_failed_in_a_batch_is_retried_alone(project):
    keys = ('when: {command: "seq 100000 | head -n 2", take: 2}', "limits: {attempts: 2, retry_after: off}")
    project.job("nightly", job_text(*keys, command('test "$WATCHCLOCK_ITEM" = 2')))
    assert [items(tick(project)) for _ in range(4)] == [["1", "2"], ["1"], ["2"], "skip idle"]


FAILS_ON_BAD = (command("! grep -q bad work"), "limits: {attempts: 1}")


@pytest.mark.parametrize(
    ("source", "mended", "flags"),
    [
        ("changed: [work]", "good", ()),
        ('command: "true"', "good", ()),
        ("command: grep bad work", "gone", ()),
        ("command: echo item", "good", ("--ledger", "none")),
    ],
)
def test_an_items_alert_is_one_issue_and_closes(hosted, github, source, mended, flags):
    hosted.job("nightly", job_text(DAILY, f"when: {{{source}}}", *FAILS_ON_BAD))
    hosted.write("work", "bad")
    for number in (1, 2):
        tick(hosted, day(number), "--alert", *flags)
        assert len(github.issues("open")) == 1
    hosted.write("work", mended)
    tick(hosted, day(3), "--alert", *flags)
    assert github.issues("open") == []


def test_an_item_that_fails_in_two_ways_is_one_issue(hosted, github):
    keys = ("when: {command: echo item}", "expect: [{file: never.md}]", "limits: {attempts: 2}")
    hosted.job("nightly", job_text(DAILY, *keys, command('exit "$CODE"')))
    for clock, code in (("04:00", 1), ("05:00", 0)):
        tick(hosted, day(1, clock), "--alert", env={"CODE": code})
    assert ["never.md" in issue.body for issue in github.issues()] == [True]
