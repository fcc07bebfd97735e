"""An owner with only a phone gets through a bad week: the shipped template, under act, with the real CLI."""

from datetime import UTC, datetime, timedelta

from click.testing import CliRunner

from support.model import bash, tool, write
from support.ticking import DONE
from watchclock.cli.init import command as init

JOB = ".github/watchclock/issue-to-pr.md"
WORKFLOW = ".github/workflows/issue-to-pr.yml"


def test_the_owner_only_comments_reviews_edits_the_job_and_presses_buttons(hosted, github, act, model):
    assert CliRunner().invoke(init, ["issue-to-pr", "-C", str(hosted.path)]).exit_code == 0
    # Without the sandbox a command needs a rule. One attempt makes each failure an alert at once.
    text = hosted.read(JOB).replace("sandbox: true\n", "").replace("open_prs: 3", "turns: 4, attempts: 1")
    hosted.write(JOB, text)
    hosted.commit("Set up")
    hosted.push()

    def ended(*event, **options):
        run = act.run(WORKFLOW, *event, **options)
        answer = run.outputs["1"]
        ended.summary = run.summary
        return " ".join(filter(None, (answer["reason"], answer["outcome"], answer["cause"])))

    def labelled(title):
        issue = github.add_issue(title, labels=["ready"])
        return ended("issues", about=issue, payload={"action": "labeled", "label": {"name": "ready"}})

    def alerts():
        return [issue for issue in github.issues("open") if issue.title.startswith("watchclock:")]

    def files_of(pull):
        return hosted.remote_git("diff", "--name-only", f"main...{pull.head}").split()

    # Monday: a question, and its answer.
    server = github.add_issue("Add a server", labels=["ready"])
    model.script(write("server.txt", "Half a server\n"), 'RESULT done=0 stopped=1 reason="Which port?"')
    assert ended() == "stopped"
    assert "Write server.txt" in ended.summary
    assert "Which port?" in github.comments(server.number)[-1].body and len(alerts()) == 1
    calls = len(model.requests)
    assert ended("issue_comment", about=github.add_comment(server.number, "Port 666", author="mallory")) == "idle"
    assert len(model.requests) == calls
    model.script(write("port.txt", "8080\n"), DONE)
    assert ended("issue_comment", about=github.add_comment(server.number, "Use 8080, please")) == "delivered"
    assert "Which port?" in model.requests[-1].prompt and "Use 8080, please" in model.requests[-1].prompt
    (pull,) = github.pulls()
    assert (files_of(pull), alerts()) == (["port.txt", "server.txt"], [])

    # Tuesday: a refusal, the rule that the alert names, and Run workflow.
    model.script(bash("touch app.log"), 'RESULT done=0 stopped=1 reason="I may not run touch."')
    assert labelled("Add an empty log") == "stopped denied"
    assert "Bash(touch" in alerts()[0].body
    hosted.job("issue-to-pr", text.replace("---\n", "---\ntools: {allow: ['Bash(touch:*)']}\n", 1))
    model.script(bash("touch app.log"), DONE)
    assert (ended("workflow_dispatch"), alerts()) == ("delivered", [])

    # Wednesday: a review, and its revision.
    review = github.add_review(pull.number, "Say how to start it", state="CHANGES_REQUESTED")
    model.script(write("start.txt", "Run it\n"), f"I added start.txt.\n{DONE}")
    assert ended("pull_request_review", about=review) == "delivered"
    assert files_of(pull) == ["port.txt", "server.txt", "start.txt"]
    assert "I added start.txt." in github.comments(pull.number)[-1].body

    # Thursday: a turn cap, and its continuation. GitHub drops the comment's event.
    model.script(write("part-1.txt", "One\n"), *[tool("Glob", pattern="*")] * 6)
    assert labelled("Write the manual") == "failed max-turns"
    github.add_comment(alerts()[0].number, "/retry Only part 2 is left")
    model.script(write("part-2.txt", "Two\n"), DONE)
    assert (ended(), alerts()) == ("delivered", [])
    assert "(max-turns)" in model.requests[-1].prompt and "Only part 2 is left" in model.requests[-1].prompt
    assert files_of(github.pulls()[-1]) == ["part-1.txt", "part-2.txt"]

    # Friday: a holiday, which nobody has to end.
    now = datetime.now(UTC)
    assert hosted.watchclock("pause", "--all", "--until", f"{now + timedelta(days=3):%Y-%m-%d}").code == 0
    calls = len(model.requests)
    assert (labelled("After the holiday"), len(model.requests)) == ("paused", calls)
    assert "resumes by itself" in alerts()[0].body
    back = hosted.watchclock("run", "issue-to-pr", "--dry-run", now=now + timedelta(days=4))
    assert (back.json["decision"], len(back.json["items"])) == ("run", 1)
    assert len(github.pulls()) == 3
