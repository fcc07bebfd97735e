"""Workflows that run Claude with no watchclock: each case makes one change to a workflow with no hazard."""

import pytest

from support.linting import ACTION, ALERT, BARE, CHECK, CRONS, GROUP, WORKFLOW, edited, found

USES = "- uses: anthropics/claude-code-action@v1"
RULE = "--allowedTools 'Bash(git add:*)'"
PROMPT = "prompt: Write the report."
TOKEN = "          github_token: ${{ github.token }}\n"
TIMEOUT = "    timeout-minutes: 40\n"
FOREGROUND = 'CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1"'
CAPS = "--max-turns 20 --max-budget-usd 2"
SHA = "0123456789" * 4


def script(text):
    return ACTION, "      - run: |\n" + "".join(f"          {line}\n" for line in text.split("\n"))


def with_input(line):
    return PROMPT, f"{PROMPT}\n          {line}"


def beta(*lines, uses="claude-code-action@beta"):
    return ACTION, f"      - uses: anthropics/{uses}\n        with:\n" + "".join(
        f"          {each}\n" for each in lines
    )


HAZARDS = {
    "no timeout": ([(TIMEOUT, "")], "no-timeout", "work:"),
    "no group": ([(GROUP, "")], "no-concurrency", "work:"),
    "a group that cancels": ([("progress: false", "progress: true")], "no-concurrency", "cancel-in-progress: true"),
    "a group for each run": ([("group: nightly", "group: a-${{ github.run_id }}")], "no-concurrency", "concurrency:"),
    "one cron": ([('    - cron: "17 14 * * *"\n', "")], "single-cron", '- cron: "47 8'),
    "minute 0": ([("17 14", "00 14")], "minute-zero", '- cron: "00 14'),
    "a macro for a cron": ([("17 14 * * *", "@daily")], "invalid-file", '- cron: "@daily"'),
    "no turn cap": ([("--max-turns 20", "")], "no-turn-cap", USES),
    "a turn cap in a comment": ([("--max-turns 20", "# --max-turns 20")], "no-turn-cap", USES),
    "no budget": ([("--max-budget-usd 2", "")], "no-budget", USES),
    "bare Bash": ([(RULE, '--allowed-tools "Read,Bash,Edit"')], "broad-tools", "--allowed-tools"),
    "Bash with a star": ([(RULE, "--allowedTools='Bash(*)'")], "broad-tools", "--allowedTools"),
    "a shell by name": ([(RULE, "--allowedTools 'Bash(bash:*)'")], "broad-tools", "--allowedTools"),
    "permissions skipped": ([(RULE, "--dangerously-skip-permissions")], "broad-tools", "--dangerously"),
    "permissions bypassed": ([(RULE, "--permission-mode bypassPermissions")], "broad-tools", "--permission-mode"),
    "Bash in settings": ([with_input("""settings: '{"permissions": {"allow": ["Bash"]}}'""")], "broad-tools", "sett"),
    "background tasks": ([(FOREGROUND, "A: b")], "background-tasks", USES),
    "background tasks left on": ([('TASKS: "1"', 'TASKS: "0"')], "background-tasks", USES),
    "no check": ([(CHECK, "")], "no-audit", USES),
    "an echo for a check": ([(CHECK, "      - run: echo check done\n")], "no-audit", USES),
    "no alert": ([(ALERT, "")], "no-alert", USES),
    "a log for an alert": (
        [(ALERT, "      - if: failure()\n        uses: actions/upload-artifact@v7\n")],
        "no-alert",
        USES,
    ),
    "v0's prompt on v1": ([(PROMPT, f"direct_{PROMPT}")], "unknown-input", "direct_prompt"),
    "a typo": ([with_input("alowed_bots: x")], "unknown-input", "alowed_bots"),
    "an input from a later patch": ([("n@v1", "n@v1.0.10"), with_input("plugins: x")], "unknown-input", "plugins"),
    "a commit with its version": ([("n@v1", f"n@{SHA} # v1.0.90"), with_input("model: x")], "unknown-input", "model"),
    "a comment in the flags": ([(RULE, f"--model opus # the best\n            {RULE}")], "lossy-args", "--model"),
    "a hash in a value": ([(RULE, "--append-system-prompt C#")], "lossy-args", "--append"),
    "a quoted heading": ([(RULE, "--system-prompt 'a\n            # Rules\n            b'")], "lossy-args", "# Rules"),
    "a variable": ([(RULE, '--append-system-prompt "Use $HOME"')], "lossy-args", "--append"),
    "a comma in a rule": ([(RULE, "--allowedTools 'Bash(jq .a,.b)'")], "lossy-args", "--allowedTools"),
    "an unquoted rule": ([(RULE, "--allowedTools Bash(git add *)")], "lossy-args", "--allowedTools"),
    "tools with spaces": ([(RULE, "--tools Read Edit")], "lossy-args", "--tools"),
    "settings twice": ([(RULE, "--settings a.json --settings b.json")], "lossy-args", "--settings"),
    "a short flag": ([(RULE, "-c")], "lossy-args", "-c"),
    "an open quote": ([(RULE, "--model it's")], "lossy-args", "--model"),
    "an issue's body": (
        [(PROMPT, "prompt: |\n            Fix it:\n            ${{ github.event.issue.body }}")],
        "untrusted-prompt",
        "${{ github.event.issue.body",
    ),
    "a title through env": (
        [(PROMPT, "prompt: Fix ${{ env.T }}"), (FOREGROUND, FOREGROUND + "\n  T: ${{ github.event.issue.title }}")],
        "untrusted-prompt",
        "prompt:",
    ),
    "the whole event": ([(PROMPT, "prompt: See ${{ toJson(github.event) }}")], "untrusted-prompt", "prompt:"),
    "any bot's comment": ([(CRONS, "  issue_comment:\n"), with_input("allowed_bots: '*'")], "self-trigger", "issue_c"),
    "a person's token on push": (
        [(CRONS, "  push:\n"), ("github.token", "secrets.PAT"), ("git add", "git push")],
        "self-trigger",
        "push:",
    ),
    "the event's commit": (
        [("        with:\n          ref: main\n", "")],
        "stale-checkout",
        "- uses: actions/checkout",
    ),
    "the App with no id-token": ([(TOKEN, "")], "missing-permission", "permissions:"),
    "a push that cannot write": (
        [("contents: write", "contents: read"), ("git add", "git push")],
        "missing-permission",
        "permissions:",
    ),
    "the CLI with no budget": ([script("claude -p hi --max-turns 5")], "no-budget", "- run: |"),
    "the CLI through npx": (
        [script("npx -y @anthropic-ai/claude-code --print hi --max-turns 5")],
        "no-budget",
        "- run",
    ),
    "the CLI in a pipe": ([script("cat a | A=b claude --max-budget-usd 2 -p")], "no-turn-cap", "- run"),
    "the second call of two": ([script(f"claude -p a {CAPS}\nclaude -p b --max-turns 5")], "no-budget", "- run"),
    "the CLI over several lines": (
        [script(f'out=$(claude -p "a; b" {CAPS} \\\n  --dangerously-skip-permissions)')],
        "broad-tools",
        "--dangerously",
    ),
    "a comment in the CLI's prompt": (
        [script(f'claude {CAPS} -p "${{{{ github.event.comment.body }}}}"')],
        "untrusted-prompt",
        "claude",
    ),
    "beta has no budget": ([beta(TOKEN.strip(), "direct_prompt: hi", "max_turns: 5")], "no-budget", "- uses"),
    "nor has the base action's": (
        [beta("prompt_file: a.md", "max_turns: 5", uses="claude-code-base-action@beta")],
        "no-budget",
        "- uses",
    ),
}

HARMLESS = {
    "as it is": [],
    "a step's timeout": [(TIMEOUT, ""), (USES, f"{USES}\n        timeout-minutes: 9")],
    "the timeout command": [(TIMEOUT, ""), script(f"timeout 30m claude -p hi {CAPS}")],
    "a group on the job": [(GROUP, ""), (TIMEOUT, f"{TIMEOUT}    concurrency: nightly\n")],
    "a cron every quarter hour": [(CRONS, '  schedule:\n    - cron: "*/15 * * * *"\n')],
    "a whole line of comment": [(RULE, f"# It's for git\n            {RULE}")],
    "a comment at the very end": [(RULE, f"{RULE} # for git")],
    "single quotes": [(RULE, "--append-system-prompt 'Use $HOME, issue #3'")],
    "an expression as a value": [(RULE, "--model ${{ inputs.model || 'opus' }}")],
    "rules given twice": [(RULE, f"{RULE} Read --allowedTools 'Bash(npm test),Edit'")],
    "Bash denied": [(RULE, "--disallowedTools Bash")],
    "flags from an expression": [("--max-turns 20\n            --max-budget-usd 2", "${{ vars.FLAGS }}")],
    "the foreground in settings": [
        (FOREGROUND, "A: b"),
        with_input("""settings: '{"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}}'"""),
    ],
    "no tool that can go to the background": [(FOREGROUND, "A: b"), (RULE, "--tools Read,Edit")],
    "an issue's number": [(PROMPT, "prompt: Fix ${{ github.event.issue.number }} in ${{ github.repository }}")],
    "a test of a comment": [(PROMPT, "prompt: Hurry ${{ contains(github.event.comment.body, 'now') }}")],
    "comments filtered by sender": [
        (CRONS, "  issue_comment:\n"),
        with_input("allowed_bots: '*'"),
        (TIMEOUT, f"{TIMEOUT}    if: github.event.sender.type != 'Bot'\n"),
    ],
    "the job's token starts nothing": [(CRONS, "  push:\n"), ("git add", "git push")],
    "a commit of unknown version": [("n@v1", f"n@{SHA}"), with_input("model: opus")],
    "a fork's own input": [("anthropics/", "acme/"), with_input("region: eu")],
    "write-all": [(TOKEN, ""), ("permissions:\n      contents: write\n      issues: write", "permissions: write-all")],
    "watchclock's audit and alert": [(CHECK + ALERT, "      - uses: acme/watchclock/actions/audit@v1\n")],
    "an alert in a later job": [
        (ALERT, "  tell:\n    needs: work\n    if: failure()\n    steps:\n      - uses: a/slack@v1\n")
    ],
    "started by hand": [(CRONS, "  workflow_dispatch:\n"), (GROUP, ""), (CHECK + ALERT, "")],
    "@claude": [(CRONS, "  issue_comment:\n  issues:\n"), (GROUP, ""), (CHECK + ALERT, ""), (PROMPT, "")],
    "@claude beside another job's cron": [
        (CRONS, '  issue_comment:\n  schedule:\n    - cron: "0 0 * * *"\n'),
        (TIMEOUT, f"{TIMEOUT}    if: github.event_name == 'issue_comment'\n"),
        (CHECK + ALERT, ""),
        (PROMPT, ""),
    ],
    "no Claude at all": [(ACTION, ""), (TIMEOUT, ""), ("47 8", "0 8")],
    "Claude only named": [script('echo "try claude -p hi"\n# claude -p hi\nclaude --version; mkdir -p claude')],
}


@pytest.mark.parametrize(("changes", "rule", "line"), HAZARDS.values(), ids=HAZARDS)
def test_a_hazard_is_found_on_its_line(tmp_path, changes, rule, line):
    findings = found(tmp_path, {WORKFLOW: edited(BARE, *changes)})
    assert [(check, text[: len(line)]) for check, text in findings] == [(rule, line)]


@pytest.mark.parametrize("changes", HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_change_raises_no_alarm(tmp_path, changes):
    assert found(tmp_path, {WORKFLOW: edited(BARE, *changes)}) == []


def test_an_input_that_the_version_ignores_caps_nothing(tmp_path):
    workflow = edited(BARE, ("n@v1", "n@beta"), with_input("allowed_tools: Bash"))
    assert [rule for rule, _ in found(tmp_path, {WORKFLOW: workflow})] == [
        *["no-budget", "no-turn-cap"],
        *["unknown-input", "broad-tools", "unknown-input"],
    ]


def test_a_cap_after_a_comment_is_lost_with_it(tmp_path):
    workflow = edited(BARE, ("--max-turns 20", "--max-turns 20 # enough"))
    assert [rule for rule, _ in found(tmp_path, {WORKFLOW: workflow})] == ["no-budget", "lossy-args"]


def test_the_repositorys_settings_can_keep_tasks_in_the_foreground(tmp_path):
    settings = '{"env": {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}}'
    assert found(tmp_path, {WORKFLOW: edited(BARE, (FOREGROUND, "A: b")), ".claude/settings.json": settings}) == []
