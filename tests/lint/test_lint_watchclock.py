"""Jobs, config.yml and the workflows that start them. What watchclock sees to raises no alarm."""

import pytest

from support.linting import CRONS, JOB, JOB_TEXT, WATCHED, WORKFLOW, edited, found

ROOT = "      - uses: acme/watchclock@v1\n        with:\n          job: nightly\n"
AS_COMMAND = (ROOT + "          github_token: ${{ github.token }}\n", "      - run: watchclock run --json nightly\n")
SCHEDULE = 'schedule: "47 8 * * *"'
EXPECT = "expect:\n  - command: test -s report.md\n"
CONFIG = ".github/watchclock/config.yml"


def key(line):
    return EXPECT, f"{EXPECT}{line}\n"


def inline(*lines):
    return "job: nightly", "prompt: |" + "".join(f"\n            {line}" for line in lines)


# Changes to the workflow, changes to the job, and what is found.
CASES = {
    "as it is": ([], [], []),
    "the job by its path": (
        [("job: nightly", f"job: {JOB}"), (CRONS, "  push:\n")],
        [],
        [("uncovered-schedule", "on:"), ("unsupported-event", "push:")],
    ),
    "a local copy": ([("acme/watchclock@v1", "./tools/wc"), ("issues", "pages")], [], [("missing-permission", "perm")]),
    "no timeout": ([("    timeout-minutes: 40\n", "")], [], [("no-timeout", "work:")]),
    "a timeout under the job's": ([], [key("limits: {timeout: 1h}")], [("no-timeout", "timeout-minutes")]),
    "no ledger access": ([("contents: write", "contents: read")], [], [("missing-permission", "permissions")]),
    "no ledger": ([("contents: write", "contents: read"), (ROOT, f"{ROOT}          ledger: none\n")], [], []),
    "no right to open the PR": ([], [key("publish: {as: pr}")], [("missing-permission", "permissions")]),
    "an input of v0": ([(ROOT, f"{ROOT}          max_turns: 5\n")], [], [("unknown-input", "max_turns")]),
    "flags that the root action reads itself": ([(ROOT, f"{ROOT}          claude_args: --tools Read Edit\n")], [], []),
    "weekday ticks for a daily job": (
        [("8 * * *", "8 * * 1-5"), ("14 * * *", "14 * * 1-5")],
        [],
        [("uncovered-schedule", "- cron")],
    ),
    "ticks just before the slot": ([("17 14", "17 8")], [("47 8", "57 8")], [("uncovered-schedule", "- cron")]),
    "ticks that are early in winter": (
        [("47 8", "47 7"), ("17 14", "17 8")],
        [key("timezone: Europe/London")],
        [("uncovered-schedule", "- cron")],
    ),
    "a tick after start_within": (
        [("47 8", "47 10")],
        [key("limits: {start_within: 1h}")],
        [("uncovered-schedule", "- cron")],
    ),
    "crons with their own zone": (
        [('*"\n    - cron: "17 14 * * *"', '*"\n      timezone: Asia/Tokyo\n    - cron: "17 1 * * *"')],
        [key("timezone: Asia/Tokyo\nlimits: {start_within: 30m}")],
        [],
    ),
    "one tick for each slot": (
        [],
        [(SCHEDULE, 'schedule: ["47 8 * * *", "17 14 * * *"]')],
        [("single-cron", "- cron")],
    ),
    "one cron that fires twice": ([(CRONS, '  schedule:\n    - cron: "47 8,14 * * *"\n')], [], []),
    "a job that is not there": ([("job: nightly", "job: nighty")], [], [("invalid-file", "- uses: acme")]),
    "a job from a matrix": ([("job: nightly", "job: ${{ matrix.job }}")], [], []),
    "no job": ([("          job: nightly\n", "")], [], [("invalid-file", "- uses: acme")]),
    "a gate with no settle": ([("watchclock@v1", "watchclock/actions/gate@v1")], [], [("no-audit", "- uses: acme")]),
    "an input that the heartbeat lacks": (
        [("watchclock@v1", "watchclock/actions/heartbeat@v1"), ("job: nightly", "max-age: 6d")],
        [],
        [("unknown-input", "max-age")],
    ),
    "a heartbeat that raises no alert": (
        [("watchclock@v1", "watchclock/actions/heartbeat@v1"), ("job: nightly", "alert: false"), ("issues", "pages")],
        [],
        [],
    ),
    "the command with no ledger access": (
        [AS_COMMAND, ("contents: write", "contents: read")],
        [],
        [("missing-permission", "permissions")],
    ),
    "the command with no ledger": (
        [AS_COMMAND, ("contents: write", "contents: read"), ("--json", "--ledger none")],
        [],
        [],
    ),
    "slots faster than ticks": ([], [("47 8", "* 8")], [("uncovered-schedule", "- cron")]),
    "a wrong setting": ([], [key("settings:\n  disableAllHooks: maybe")], [("invalid-file", "disableAllHooks")]),
    "no promise": ([], [(EXPECT, "")], [("no-audit", "schedule")]),
    "a command needs none": ([], [(EXPECT, "run: make\n")], []),
    "limits off": (
        [],
        [key("limits:\n  timeout: off\n  turns: off\n  usd_per_run: off")],
        [("no-timeout", "timeout: off"), ("no-turn-cap", "turns: off"), ("no-budget", "usd_per_run: off")],
    ),
    "a flag in place of a limit": ([], [key("limits: {turns: off}\nclaude_args: --max-turns 9")], []),
    "bare Bash": ([], [key("tools:\n  allow:\n    - Bash(make)\n    - Bash")], [("broad-tools", "- Bash")]),
    "permissions skipped": ([], [key("claude_args: --dangerously-skip-permissions")], [("broad-tools", "claude_args")]),
    "a flag that drops the hooks": ([], [key("claude_args: --bare")], [("invalid-file", "claude_args")]),
    "an unknown key": ([], [key("limts: {}")], [("invalid-file", "limts")]),
    "an unknown check": ([], [key("  - prs: {}")], [("invalid-file", "- prs")]),
    "a wrong option": ([], [key("  - pr:\n      max: many")], [("invalid-file", "max: many")]),
    "an inline job": ([inline("---", "expect: [pr]", "---", "Go.")], [], []),
    "an inline fault": ([inline("---", "expect: [pr]", "modle: x", "---", "Go.")], [], [("invalid-file", "modle")]),
    "an issue's text inline": (
        [inline("---", "expect: [pr]", "---", "${{ github.event.issue.body }}")],
        [],
        [("untrusted-prompt", "${{")],
    ),
    "comments, which the gate tells apart": ([(CRONS, f"{CRONS}  issue_comment:\n")], [], []),
    "gate and settle around the action": (
        [
            ("acme/watchclock@v1", "acme/watchclock/actions/gate@v1"),
            (
                "          github_token: ${{ github.token }}\n",
                (
                    "      - uses: anthropics/claude-code-action@v1\n        with:\n"
                    "          github_token: ${{ github.token }}\n          prompt: ${{ steps.gate.outputs.prompt }}\n"
                    "          claude_args: ${{ steps.gate.outputs.claude_args }}\n"
                    "      - uses: acme/watchclock/actions/settle@v1\n"
                ),
            ),
        ],
        [],
        [],
    ),
}


@pytest.mark.parametrize(("in_workflow", "in_job", "expected"), CASES.values(), ids=CASES)
def test_a_job_and_its_workflow(tmp_path, in_workflow, in_job, expected):
    findings = found(tmp_path, {WORKFLOW: edited(WATCHED, *in_workflow), JOB: edited(JOB_TEXT, *in_job)})
    assert [rule for rule, _ in findings] == [rule for rule, _ in expected]
    assert all(text.startswith(start) for (_, text), (_, start) in zip(findings, expected, strict=True)), findings


def test_a_backup_may_live_in_another_workflow(tmp_path):
    first, second = (edited(WATCHED, (f'    - cron: "{time} * * *"\n', "")) for time in ("17 14", "47 8"))
    assert found(tmp_path, {WORKFLOW: first, ".github/workflows/backup.yml": second, JOB: JOB_TEXT}) == []


BROKEN = {
    "a key of the config": (CONFIG, "limits: {}\nalert: {}\n", "alert: {}"),
    "a standing check": (CONFIG, "watch:\n  work:\n    heartbeat: {max_age: soon}\n", "heartbeat: {max_age: soon}"),
    "a list of checks": (".github/watchclock/site.yml", "- pr\n- ulr: x\n", "- ulr: x"),
    "a workflow's YAML": (WORKFLOW, "name: claude\non:\n\tpush:\n", "push:"),
    "a job that is not UTF-8": (JOB, b"Write\ncaf\xe9\n", "caf\ufffd"),
    "a second job of one name": (".github/watchclock/other.md", "---\nname: nightly\nrun: make\n---\n", "---"),
}


@pytest.mark.parametrize(("path", "content", "line"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_is_a_finding(tmp_path, path, content, line):
    assert found(tmp_path, {JOB: JOB_TEXT, path: content}) == [("invalid-file", line)]


def test_a_timeout_on_the_step_would_cancel_settle(tmp_path):
    workflow = edited(WATCHED, ("watchclock@v1", "watchclock@v1\n        timeout-minutes: 30"))
    assert found(tmp_path, {WORKFLOW: workflow, JOB: JOB_TEXT}) == [("no-timeout", "timeout-minutes: 30")]
