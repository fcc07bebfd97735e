"""Each template as `init` writes it, run under act with a token that has only the permissions it asks for."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from click.testing import CliRunner

from promises.released import RELEASED
from support.github import BOT
from support.model import bash, tool, write
from support.outbox import file_text
from watchclock.cli.init import command as init

DONE = "RESULT done=1 stopped=0"
# Due at New Year, so that no slot ends while a test runs.
YEARLY = ("--schedule", "0 0 1 1 *")


@pytest.fixture
def install(hosted, github):
    def installed(name, *options, files=None, date="2020-06-01T00:00:00Z"):
        assert CliRunner().invoke(init, [name, "-C", str(hosted.path), *options]).exit_code == 0
        for path, content in (files or {}).items():
            hosted.write(path, content(hosted.read(path)) if callable(content) else content)
        hosted.commit(f"Set up {name}", date=date)
        hosted.push()
        path = f".github/workflows/{name}.yml"
        (job,) = yaml.safe_load(hosted.read(path))["jobs"].values()
        for scope in ("contents", "issues", "pull-requests", "actions"):
            github.permissions[scope.replace("-", "_")] = job["permissions"].get(scope, "none")
        return path

    return installed


@pytest.fixture
def outside():
    """A service that has one article, and keeps what is posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/articles/online" else 404)
            self.end_headers()

        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def assert_delivered(run, step="1"):
    assert (run.code, run.outputs[step]["outcome"]) == (0, "delivered"), run.log


def edit(path, old, new):
    return [tool("Read", file_path=path), tool("Edit", file_path=path, old_string=old, new_string=new)]


def slot_date():
    return f"{datetime.now(UTC).year}-01-01"


def test_agent_opens_a_draft_pull_request(install, act, model, github, hosted):
    model.script(write("docs/use.md", "Run make.\n"), DONE)
    assert_delivered(act.run(install("agent", *YEARLY)))
    (pull,) = github.pulls()
    assert (pull.title, pull.draft) == (f"Correct the documentation, {slot_date()}", True)
    assert hosted.remote_git("show", f"{pull.head}:docs/use.md") == "Run make."


def test_handover_pushes_only_after_its_check_passes(install, act, model, hosted):
    model.script(
        write("docs/overview.md", "It is a demo.\n"),
        *edit("LOG.md", "last.\n\n", "last.\n\n- Wrote the overview.\n"),
        *edit("STATE.md", "## Next", "## Later"),
        DONE,
        tool("Edit", file_path="STATE.md", old_string="## Later", new_string="## Next\n\n- Write docs/build.md."),
        bash("sh .github/watchclock/handover.sh"),
        DONE,
    )
    assert_delivered(act.run(install("handover", *YEARLY)))
    assert "A guide under docs/" in model.requests[0].prompt
    assert any("nowhere to start" in request.text for request in model.requests)
    assert not any(result.is_error for result in model.results)
    assert hosted.remote_git("diff", "--name-only", "main~", "main").split() == [
        "LOG.md",
        "STATE.md",
        "docs/overview.md",
    ]


def test_issue_to_pr_sweeps_up_a_labelled_issue(install, act, model, github):
    github.add_issue("Not yet")
    issue = github.add_issue("Add a greeting", labels=["ready"])
    review = tool("Agent", subagent_type="reviewer", description="Review", prompt="Look over hello.txt")
    model.subagent("Look over hello.txt", "Nothing is wrong.")
    model.script(write("hello.txt", "Hello\n"), review, DONE)
    assert_delivered(act.run(install("issue-to-pr")))
    assert any("a change that you did not write" in request.system for request in model.requests)
    (pull,) = github.pulls()
    (comment,) = github.comments(issue.number)
    assert pull.draft and f"#{issue.number}" in pull.body and str(pull.number) in comment.body


def test_daily_send_posts_the_due_row_and_stamps_it(install, act, model, hosted, outside):
    workflow = install("daily-send", files={"SEND.md": lambda table: table + '| 2021-01-01 | おはよう "all" | |\n'})
    assert_delivered(act.run(workflow, secrets={"WEBHOOK_URL": outside.url}, ports=[outside.server_port]))
    assert (outside.posts, model.requests) == ([{"text": 'おはよう "all"'}], [])
    waiting, sent = (row.split("|")[3].strip() for row in hosted.remote_git("show", "main:SEND.md").split("\n")[-2:])
    assert not waiting and sent


def test_chores_are_done_in_the_sandbox_and_pushed(install, act, model, hosted):
    today = datetime.now(UTC).date()
    row = f"| {today} | {today + timedelta(days=30)} | All 4 paths exist |"
    model.script(bash(f"sed -i 's/| | 2026-01-01 | |/{row}/' CHORES.md && git commit -qam Done"), DONE)
    assert_delivered(act.run(install("chores")))
    assert row in hosted.remote_git("show", "main:CHORES.md")


def test_the_released_chores_job_lets_claude_push_by_itself(install, act, model, hosted):
    job = ".github/watchclock/chores.md"
    today = datetime.now(UTC).date()
    model.script(
        *edit("CHORES.md", "| | 2026-01-01 | |", f"| {today} | {today + timedelta(days=30)} | All 4 paths exist |"),
        bash("git add CHORES.md"),
        bash("git commit -m 'Check the paths'"),
        bash("git push origin HEAD:elsewhere"),
        bash("git push origin HEAD"),
        DONE,
    )
    assert_delivered(act.run(install("chores", files={job: (RELEASED / "init" / job).read_text()})))
    assert [result.is_error for result in model.results[-2:]] == [True, False]
    assert hosted.remote_git("log", "-1", "--format=%an: %s", "main") == "claude[bot]: Check the paths"


def test_triage_labels_an_issue_and_asks_a_question(install, act, model, github):
    issue, _ = github.add_issue("Fix the typo"), github.add_issue("A stranger's", author="mallory")
    model.script(
        write(".watchclock/outbox/1.md", file_text("edit", "", add="needs-info")),
        write(".watchclock/outbox/2.md", file_text("comment", "Which typo?")),
        DONE,
    )
    assert_delivered(act.run(install("triage", *YEARLY)))
    assert "Fix the typo" in model.requests[0].prompt and "haiku" in model.requests[0].body["model"]
    assert "A stranger's" not in model.requests[0].prompt
    assert issue.labels == ["needs-info"]
    assert [comment.body.split("\n")[0] for comment in github.comments()] == ["Which typo?"]


def test_digest_closes_the_last_issue_and_tells_the_webhook(install, act, model, github, outside):
    github.add_issue("Last week", "<!-- Watchclock-Work: digest/2020-01-01T00:00:00Z -->", BOT, ["digest"])
    model.script(
        bash("git log --format=%s"),
        write(".watchclock/outbox/1.md", file_text("issue", title="今週のまとめ")),
        write(".watchclock/outbox/2.md", file_text("send", "<!channel> まとめ")),
        DONE,
    )
    workflow = install("digest", *YEARLY)
    assert_delivered(act.run(workflow, secrets={"WEBHOOK_URL": outside.url}, ports=[outside.server_port]))
    assert len(model.results[0].text.splitlines()) == 2
    assert [issue.title for issue in github.issues("open") if issue.labels == ["digest"]] == ["今週のまとめ"]
    assert outside.posts == [{"text": "&lt;!channel&gt; まとめ"}]


def test_review_reads_another_jobs_records(install, act, model, github, hosted):
    hosted.job("other", "---\nrun: 'true'\n---\n")
    assert hosted.watchclock("run", "other", "--ledger", "origin").code == 0
    report = f"reviews/{slot_date()}.md"
    model.script(bash("sh .github/watchclock/review.sh"), write(report, "`other` should go on.\n" * 10), DONE)
    assert_delivered(act.run(install("review", *YEARLY)), step="2")
    assert "## other" in model.results[0].text and "delivered" in model.results[0].text
    (pull,) = github.pulls()
    assert hosted.remote_git("diff", "--name-only", "main", pull.head) == report


def test_push_checks_opens_one_issue_and_closes_it(install, act, github, hosted):
    workflow = install("push-checks", files={"a.txt": "<" * 7 + " HEAD\n"})
    assert act.run(workflow, "push").code == 1
    assert [issue.state for issue in github.issues()] == ["open"]
    hosted.commit("Finish the merge", files={"a.txt": "a\n"})
    hosted.push()
    assert act.run(workflow, "push").code == 0
    assert [issue.state for issue in github.issues()] == ["closed"]


def test_published_names_the_article_that_is_not_online(install, act, github, outside):
    article = "---\npublished: {}\npublished_at: 2020-06-01\n---\n".format
    files = {f"articles/{name}.md": article(name != "draft") for name in ("online", "lost", "draft")}
    files[".github/watchclock/published.yml"] = lambda checks: checks.replace("https://example.com", outside.url)
    run = act.run(install("published", files=files), ports=[outside.server_port])
    assert run.code == 1, run.log
    (issue,) = github.issues()
    assert [name for name in ("online", "lost", "draft") if f"articles/{name}" in issue.body] == ["lost"]


def test_heartbeat_rings_when_only_a_bot_commits(install, act, github, hosted):
    workflow = install("heartbeat")
    work = hosted.git("rev-parse", "HEAD")
    github.git.commit("main", {"lock": "2"}, author="dependabot[bot]", date=datetime.now(UTC) - timedelta(hours=1))
    run = act.run(workflow)
    assert (run.code, run.outputs["1"]["sha"], len(github.issues())) == (1, work, 1), run.log


def test_watch_reports_a_disabled_workflow(install, act, github):
    install("agent")
    github.add_workflow("agent.yml", state="disabled_inactivity")
    run = act.run(install("watch"))
    assert run.code == 1, run.log
    (issue,) = github.issues()
    assert "disabled" in issue.title + issue.body and "agent" in issue.title


def test_report_leaves_its_page_as_an_artifact_and_writes_nothing(install, act, github):
    github.private = True
    install("agent")
    run = act.run(install("report"))
    assert run.code == 0, run.log
    (page,) = run.artifacts.glob("*/*.html")
    assert "agent has never started" in page.read_text("utf-8") and "agent has never started" in run.summary
    assert github.writes() == []
