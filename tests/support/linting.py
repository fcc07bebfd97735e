"""Workflows with no hazard, for tests to add one to, and `lint` in the test's own process."""

import json

from click.testing import CliRunner

from watchclock.cli.lint import command

WORKFLOW = ".github/workflows/nightly.yml"
JOB = ".github/watchclock/nightly.md"
CRONS = '  schedule:\n    - cron: "47 8 * * *"\n    - cron: "17 14 * * *"\n'
GROUP = "concurrency:\n  group: nightly\n  cancel-in-progress: false\n"
ACTION = """\
      - uses: anthropics/claude-code-action@v1
        with:
          github_token: ${{ github.token }}
          prompt: Write the report.
          claude_args: |
            --max-turns 20
            --max-budget-usd 2
            --allowedTools 'Bash(git add:*)'
"""
CHECK = "      - run: test -s report.md\n"
ALERT = "      - if: failure()\n        run: gh issue create --title Failed --body Look\n"
BARE = f"""\
on:
{CRONS}{GROUP}env:
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1"
jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write
      issues: write
    steps:
      - uses: actions/checkout@v7
        with:
          ref: main
{ACTION}{CHECK}{ALERT}"""
WATCHED = f"""\
on:
{CRONS}jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write
      issues: write
    steps:
      - uses: actions/checkout@v7
      - uses: acme/watchclock@v1
        with:
          job: nightly
          github_token: ${{{{ github.token }}}}
"""
JOB_TEXT = '---\nschedule: "47 8 * * *"\nexpect:\n  - command: test -s report.md\n---\nWrite the report.\n'


def edited(text, *changes):
    """Each change is (old, new)."""
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


def run_lint(folder, files, *args, env=None):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    quiet = dict.fromkeys(["GITHUB_ACTIONS", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"])
    arguments = ["-C", str(folder), "--now", "2026-10-01", *args]
    return CliRunner().invoke(command, arguments, env=quiet | (env or {}), catch_exceptions=False)


def found(folder, files, *args):
    """Each finding's rule, with the text of the line that it points at."""
    result = run_lint(folder, files, "--json", *args)
    findings = json.loads(result.stdout)["findings"]
    assert result.exit_code == (1 if findings else 0), result.output
    assert all(finding["remedy"] for finding in findings)
    return [(finding["check"], _line(folder, **finding["evidence"])) for finding in findings]


def rules(folder, *changes, files=None):
    """The rules that BARE breaks after these changes."""
    return [rule for rule, _ in found(folder, {WORKFLOW: edited(BARE, *changes)} | (files or {}))]


def _line(folder, file, line):
    path = folder / file
    return path.read_text("utf-8-sig", "replace").split("\n")[line - 1].strip() if path.is_file() else file
