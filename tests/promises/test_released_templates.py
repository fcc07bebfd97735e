"""What the released `init` wrote is in users' repositories, and still works."""

import json
import plistlib
import re
import shlex
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from promises import declared
from promises.released import RELEASED, frozen

WRITTEN = RELEASED / "init"
AGENT_JOBS = ("agent", "chores", "handover", "issue-to-pr", "review", "triage")
NOW = "2026-10-05T08:50:00Z"  # A Monday, just after every template's slot.
ONE_MESSAGE = "| Date | Message | Sent |\n|---|---|---|\n| 2026-10-05 | Good morning | |\n"
ONE_CHORE = "| Chore | Next due | Last done | Note |\n|---|---|---|---|\n| Sweep | 2026-10-05 | | |\n"


def install(project, folder=WRITTEN, files=None):
    shutil.copytree(folder, project.path, dirs_exist_ok=True)
    for path, text in (files or {}).items():
        project.write(path, text)
    project.commit("Run init", date="2026-10-04T12:00:00Z")
    project.push()


def script(project, *command, **env):
    return subprocess.run(command, cwd=project.path, env=project.env | env, capture_output=True, text=True)


@pytest.fixture
def webhook():
    """A receiver on loopback, with its `url` and the `posts` that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posts = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_every_template_is_still_offered(project):
    offered = {template["name"] for template in project.watchclock("init", "--list").json["templates"]}
    assert set(frozen("names")["templates"]) <= offered


@pytest.mark.parametrize("folder", ["init", "init-local"])
def test_the_files_pass_lint(folder, project):
    install(project, RELEASED / folder)
    result = project.watchclock("lint", now=NOW)
    assert (result.code, result.json["findings"]) == (0, [])


@pytest.mark.parametrize("workflow", sorted(WRITTEN.glob(".github/workflows/*")), ids=lambda path: path.stem)
def test_a_workflow_gives_its_actions_the_inputs_that_they_have_and_need(workflow):
    steps = [step for job in yaml.safe_load(workflow.read_bytes())["jobs"].values() for step in job["steps"]]
    [step] = [step for step in steps if step.get("uses", "").startswith("acme/watchclock")]
    action = f"{step['uses'].removeprefix('acme/watchclock').partition('@')[0]}/action.yml".lstrip("/")
    inputs = {name: facts for name, facts in declared.actions().items() if name.startswith(f"{action} input ")}
    given = {f"{action} input {name}" for name in step["with"]}
    assert {name for name, facts in inputs.items() if "required" in facts} <= given <= set(inputs)


def test_each_agent_job_would_run_with_its_prompt_and_tools(hosted, github):
    install(hosted, files={"CHORES.md": ONE_CHORE})
    github.add_issue("Ready", labels=["ready"], at="2026-10-04T12:00:00Z")
    github.add_issue("New", at="2026-10-04T12:00:00Z")
    for job in AGENT_JOBS:
        path = f".github/watchclock/{job}.md"
        _, keys, prompt = hosted.read(path).split("---\n", 2)
        answer = hosted.watchclock("run", path, "--dry-run", now=NOW).json
        assert answer.get("decision") == "run", answer
        assert max(re.split(r"{{.*?}}|\n", prompt), key=len) in answer["prompt"]
        for rule in yaml.safe_load(keys).get("tools", {}).get("allow", ()):
            assert rule in json.dumps([answer["args"], answer["settings"]])


def test_daily_send_posts_once_and_review_reads_its_ledger(hosted, webhook):
    install(hosted, files={"SEND.md": ONE_MESSAGE})
    hosted.on_actions(workflow="daily-send").env["WEBHOOK_URL"] = webhook.url
    answers = [hosted.watchclock("run", "daily-send", now=NOW).json for _ in range(2)]
    assert [(answer["outcome"], answer["reason"]) for answer in answers] == [("delivered", None), (None, "done")]
    assert webhook.posts == [{"text": "Good morning"}]
    assert "| Good morning | 2026-10-05" in hosted.remote_git("show", "main:SEND.md")

    hosted.persist_credentials()
    heading, *lines = script(hosted, "sh", ".github/watchclock/review.sh").stdout.splitlines()
    assert heading == "## daily-send"
    assert ("settle", "delivered") in [(record["type"], record.get("outcome")) for record in map(json.loads, lines)]


@pytest.mark.parametrize(("labelled", "status"), [(True, "ok"), (False, "failed")])
def test_the_triage_script_finds_its_items_and_checks_them(labelled, status, hosted, github):
    install(hosted)
    number = github.add_issue("New", at="2026-10-04T12:00:00Z").number
    assert hosted.watchclock("gate", "triage", now=NOW).json["items"] == [f"issue-{number}"]
    if labelled:
        script(hosted, "python3", ".github/watchclock/triage.py", "label", str(number), "ready")
    answer = hosted.watchclock("settle", "triage", now=NOW).json
    assert [finding["status"] for finding in answer["findings"] if finding["check"] == "command"] == [status]


def test_the_check_scripts_and_the_list_of_checks_pass(project):
    install(project, files={"articles/draft.md": "---\npublished: false\n---\n"})
    scripts = [f"--expect=command: sh .github/watchclock/{name}.sh" for name in ("handover", "push-checks")]
    answer = project.watchclock("audit", "--expect", ".github/watchclock/published.yml", *scripts, now=NOW).json
    found = [(finding["check"], finding["status"]) for finding in answer["findings"]]
    assert found == [("url", "ok"), ("command", "ok"), ("command", "ok")]


COMMAND_IN = {
    "by-cron.crontab": lambda text: shlex.split(re.search(r"PATH=\S+ (.*) >>", text)[1]),
    "watchclock-by-systemd.service": lambda text: shlex.split(re.search(r"ExecStart=(.*)", text)[1]),
    "watchclock.by-launchd.plist": lambda text: plistlib.loads(text.encode())["ProgramArguments"],
}


@pytest.mark.parametrize("file", COMMAND_IN)
def test_a_local_schedulers_command_does_the_work(file, project, webhook):
    install(project, RELEASED / "init-local", {"SEND.md": ONE_MESSAGE})
    command = COMMAND_IN[file](project.read(f".github/watchclock/local/{file}"))
    # The words after `python -m watchclock`, which is also how the launchers start it.
    arguments = [project.path if word == "/home/octocat/demo" else word for word in command[3:]]
    result = project.watchclock(*arguments, now=NOW, env={"WEBHOOK_URL": webhook.url}, json=False)
    assert (result.code, webhook.posts) == (0, [{"text": "Good morning"}]), result
