"""What real runs delivered, and what people did with it."""

from support.example_ledgers import DAILY, NOW, ran, store
from support.ticking import command, day, job_text
from support.watching import cli
from watchclock.ledger.proposals import PULL, Fate, proposal

SCHEDULE = 'schedule: "7 3 * * *"'
WRITES = command('echo "$WATCHCLOCK_DATE" > "$WATCHCLOCK_DATE.md"')


def page(project, now):
    cli(project, "report", now=now)
    return project.read("watchclock-report.html")


def test_the_share_accepted_is_githubs_with_a_token_and_the_ledgers_without(hosted, github):
    hosted.job("notes", job_text(SCHEDULE, WRITES, "publish: {as: pr, paths: ['*.md']}", prompt=""), date=day(1))
    for number in (1, 2, 3):
        cli(hosted, "run", "notes", now=day(number))
    github.merge_pull(1)
    github.close_issue(2)

    def acceptance(*args, **env):
        return cli(hosted, "status", *args, now=day(3), env=env).json["jobs"][0]["acceptance"]

    assert acceptance() == {"proposed": 3, "accepted": 1, "rejected": 1, "share_accepted": 0.5, "usd_per_accepted": 0}
    assert acceptance("--repo", "acme/demo") == acceptance()
    assert acceptance(GITHUB_TOKEN="")["share_accepted"] is None
    assert "since a job's last run" in hosted.watchclock("status", env={"GITHUB_TOKEN": ""}, json=False).stdout
    assert "50% <small>1 of 2</small>" in page(hosted, day(3))


def test_the_cost_per_accepted_result_includes_failed_and_rejected_work(project):
    fates = [proposal(1, PULL, "A", Fate.MERGED), proposal(2, PULL, "B", Fate.REJECTED), proposal(3, PULL, "C")]
    project.write(".github/watchclock/docs.md", DAILY)
    store(project, "docs", ran(2, "failed", cost=2) + ran(1, cost=3) + ran(0, cost=1.5, proposals=fates))
    assert "50% accepted (1 of 2 decided), $6.50 for each" in project.watchclock("status", now=NOW, json=False).stdout
    assert "<dt>Cost per accepted</dt><dd>$6.50</dd>" in page(project, NOW.isoformat())


def test_an_issue_from_the_outbox_is_linked_and_a_preview_is_no_delivery(hosted, github):
    posts = command("""printf -- '---\\nkind: issue\\ntitle: News\\n---\\nText' > "$WATCHCLOCK_OUTBOX/a.md" """)
    hosted.job("news", job_text(SCHEDULE, posts, "outbox: {issue: {}}", prompt=""), date=day(1))
    cli(hosted, "run", "news", "--preview", now=day(1))
    cli(hosted, "run", "news", now=day(1, "04:00"))
    text = page(hosted, day(1, "05:00"))
    assert ('/issues/1">issue #1</a>' in text, "1 of 1 slot<" in text) == (True, True)


def test_what_the_job_posted_by_itself_is_linked(hosted, github):
    hosted.job("asks", job_text(SCHEDULE, command("true"), "expect: [issue]", prompt=""), date=day(1))
    cli(hosted.on_actions(), "gate", "asks")
    github.add_issue("News", author="github-actions[bot]")
    assert cli(hosted, "settle", "asks", "--status", "success").json["outcome"] == "delivered"
    assert '/issues/1">issue #1</a>' in page(hosted, None)


def test_an_edit_is_not_called_a_comment_and_the_last_slots_list_few_results(project):
    links = [f"https://example.com/issues/{number}#issue-7" for number in range(1, 11)]
    store(project, "triage", ran(0, links=links))
    text = page(project, NOW.isoformat())
    assert (text.count(">edit of #1<"), text.count(">edit of #10<"), "and 8 more" in text) == (2, 1, True)
