"""A run waited 90 minutes for a permission that nobody could give."""

import json
import subprocess

from support.model import bash, write

JOB = """\
---
expect:
  - file: {path: report.md, changed: true}
---
Build the site and write report.md.
"""


def test_without_watchclock_the_run_asks_and_waits(project, claude, model):
    model.script(bash("make site"), "Done.")
    hosted_by_an_app = ["--input-format", "stream-json", "--permission-prompt-tool", "stdio"]
    with subprocess.Popen(
        [claude.executable, "-p", "--output-format", "stream-json", "--verbose", *hosted_by_an_app],
        cwd=project.path,
        env=project.env | claude.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            prompt = {"type": "user", "message": {"role": "user", "content": "Build the site."}}
            print(json.dumps(prompt), file=process.stdin, flush=True)
            said = (json.loads(line) for line in process.stdout)
            last = next(message for message in said if message["type"] in {"control_request", "result"})
            assert last["request"]["subtype"] == "can_use_tool"
            assert process.poll() is None
        finally:
            process.kill()


def test_the_call_is_denied_and_the_agent_goes_on(project, claude, model):
    project.job("site", JOB)
    model.script(bash("make site"), write("report.md", "The site was not built.\n"), "RESULT done=1 stopped=0")
    result = project.watchclock("run", "site", env=claude.env)
    assert [call.is_error for call in model.results] == [True, False]
    assert (result.code, result.json["outcome"]) == (0, "delivered")


def test_what_was_not_done_is_reported_with_the_rule_that_would_allow_it(project, claude, model):
    project.job("site", JOB)
    model.script(bash("make site"), "Done.")
    result = project.watchclock("run", "site", env=claude.env)
    assert (result.code, result.json["outcome"], result.json["cause"]) == (1, "failed", "denied")
    assert "Bash(make site)" in result.stdout
