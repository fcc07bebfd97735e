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
NO_REF = "        with:\n          ref: main\n"
READ_ONLY = ("contents: write", "contents: read")
SHA = "0123456789" * 4


def script(text):
    return ACTION, "      - run: |\n" + "".join(f"          {line}\n" for line in text.split("\n"))


def with_input(line):
    return PROMPT, f"{PROMPT}\n          {line}"


def as_check(text):
    return CHECK, f"      - {text}\n"


def as_alert(condition, text):
    return ALERT, f"      - if: {condition}\n        {text}\n"


def with_env(line):
    return FOREGROUND, f"{FOREGROUND}\n  {line}"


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
    "Sunday as 7": ([("17 14 * * *", "17 14 * * 5-7")], "invalid-file", '- cron: "17 14'),
    "the month's last day": ([("17 14 * * *", "17 14 L * *")], "invalid-file", '- cron: "17 14'),
    "a group for each tick": (
        [("group: nightly", "group: ${{ github.event.issue.number || github.run_id }}")],
        "no-concurrency",
        "concurrency:",
    ),
    "an expression that adds no cap": ([("--max-budget-usd 2", "${{ vars.A && '--verbose' }}")], "no-budget", USES),
    "an action's pull request that cannot be opened": (
        [(CHECK, f"{CHECK}      - uses: peter-evans/create-pull-request@v7\n")],
        "missing-permission",
        "permissions:",
    ),
    "a tool's pull request that cannot be opened": (
        [(RULE, "--allowedTools mcp__github__create_pull_request")],
        "missing-permission",
        "permissions:",
    ),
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
    "two files of servers": ([(RULE, "--mcp-config a.json --mcp-config b.json")], "lossy-args", "--mcp-config"),
    "a filter that only looks like one on the actor": (
        [
            (CRONS, "  issue_comment:\n"),
            with_input("allowed_bots: '*'"),
            (TIMEOUT, f"{TIMEOUT}    if: contains(github.event.issue.labels.*.name, 'refactor')\n"),
        ],
        "self-trigger",
        "issue_comment:",
    ),
    "a later issue with a person's token": (
        [(CRONS, "  issues:\n"), with_env("GH_TOKEN: ${{ secrets.PAT }}")],
        "self-trigger",
        "issues:",
    ),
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
    "the CLI with no -p": ([script("echo hi | claude --max-turns 5")], "no-budget", "- run"),
    "the CLI in a loop": ([script("until sudo -u a claude -p a --max-turns 5; do :; done")], "no-budget", "- run"),
    "the CLI beside another language": ([script("if ($a) { b }\nclaude -p a --max-turns 5")], "no-budget", "- run"),
    "a cap in the prompt": ([script('claude -p "Use --max-budget-usd 2" --max-turns 5')], "no-budget", "- run"),
    "a variable for the CLI": (
        [script(f'cd .\necho "$BODY" | claude -p {CAPS}'), with_env("BODY: ${{ github.event.issue.body }}")],
        "untrusted-prompt",
        "echo",
    ),
    "a body by index": ([(PROMPT, "prompt: Fix ${{ github.event['issue']['body'] }}")], "untrusted-prompt", "prompt"),
    "Bash after other mentions": (
        [(PROMPT, "prompt: Use Bash"), (RULE, f"{RULE}\n            --allowedTools Bash")],
        "broad-tools",
        "--allowedTools Bash",
    ),
    "a short flag after a long one": ([(RULE, "-m opus")], "lossy-args", "-m opus"),
    "a folded comment": ([("args: |", "args: >"), (RULE, f"# Git\n            {RULE}")], "lossy-args", "# Git"),
    "the foreground in a comment": (
        [(FOREGROUND, "A: b"), script(f"# {FOREGROUND}\nclaude -p hi {CAPS}")],
        "background-tasks",
        "- run",
    ),
    "a check in a message": ([as_check("run: git commit -m 'Weekly audit'")], "no-audit", USES),
    "an excused check": ([as_check("run: test -s a || true")], "no-audit", USES),
    "a check that may fail": ([as_check("run: test -s a\n        continue-on-error: true")], "no-audit", USES),
    "a check that only asks": (
        [as_check("name: Check for changes\n        run: git diff --quiet || echo a=b >> $GITHUB_OUTPUT")],
        "no-audit",
        USES,
    ),
    "an exit after a failure": ([(CHECK, ""), ("Look", "Look; exit 1")], "no-audit", USES),
    "an echo for an alert": ([as_alert("failure()", "run: echo There was an issue")], "no-alert", USES),
    "word of success": ([as_alert("success() && !cancelled()", "run: gh issue comment 1")], "no-alert", USES),
    "a fetch that moves nothing": ([(NO_REF, "      - run: git fetch --tags\n")], "stale-checkout", "- uses"),
    "the same cron twice": ([("17 14", "47 8")], "single-cron", '- cron: "47 8'),
    "minute 0 and one more": ([("17 14", "0,15 14")], "minute-zero", '- cron: "0,15'),
    "a later release of v1": ([("n@v1", "n@v1.1.0"), with_input("model: x")], "unknown-input", "model"),
    "a later push that cannot write": (
        [READ_ONLY, (CHECK, f"{CHECK}      - run: git push\n")],
        "missing-permission",
        "permissions:",
    ),
    "an alert that cannot write": (
        [("issues: write", "issues: read"), with_env("GH_TOKEN: ${{ github.token }}")],
        "missing-permission",
        "permissions:",
    ),
    "a prompt that asks for a push": (
        [READ_ONLY, ("git add", "git"), (PROMPT, "prompt: End with git push.")],
        "missing-permission",
        "permissions:",
    ),
    "a later push with a person's token": (
        [
            (CRONS, "  push:\n"),
            ("ref: main", "ref: main\n          token: ${{ secrets.PAT }}"),
            ("test -s", "git push; test -s"),
        ],
        "self-trigger",
        "push:",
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
    "July and every seventh day": [("17 14 * * *", "17 14 7 jul */7")],
    "a pull before Claude": [(NO_REF, "      - run: git -C . pull --ff-only\n")],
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
    "those tools denied": [(FOREGROUND, "A: b"), (RULE, "--disallowedTools Agent,Bash")],
    "a prompt after the rules": [script(f'claude {CAPS} --allowedTools Read -p "Use Bash"')],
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
    "flags after a redirection": [script(f"claude -p hi 2>&1 {CAPS}")],
    "flags after a heading": [script(f'claude -p "Task\n# Rules" \\\n  {CAPS}')],
    "flags in a variable": [script(f'MORE="{CAPS}"\nclaude -p hi $MORE')],
    "flags in env": [script("claude -p hi $MORE"), with_env(f"MORE: {CAPS}")],
    "flags in an array": [script('A=(--max-turns 5)\nA+=(--max-budget-usd 2)\nclaude -p hi "${A[@]}"')],
    "flags from elsewhere": [script("claude -p hi ${{ vars.CLAUDE_FLAGS }}\nclaude -p hi $EXTRA_ARGS")],
    "a command in a here-document": [script(f"claude -p {CAPS} <<'END'\nclaude -p hi\nEND")],
    "a body that Claude never gets": [
        script(f'echo "$BODY" | wc -c\nclaude -p hi {CAPS}'),
        with_env("BODY: ${{ github.event.issue.body }}"),
    ],
    "a check in Claude's own step": [script(f"claude -p hi {CAPS}\ntest -s report.md"), (CHECK, "")],
    "a check named in Japanese": [as_check("name: 成果物を確認\n        run: ./look.sh")],
    "a check by an action": [as_check("name: Verify\n        uses: acme/exists@v1")],
    "a script after a failure": [as_alert("failure()", "run: python tell.py")],
    "an event that Claude's work is not": [
        (CRONS, "  issues:\n    types: [labeled]\n"),
        ("github.token", "secrets.PAT"),
        ("git add", "gh issue create"),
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


@pytest.mark.parametrize("call", ["./ci/agent.sh", "cd ci && bash -e agent.sh", '"$GITHUB_WORKSPACE/ci/agent.sh"'])
def test_a_script_in_the_repository_is_followed(tmp_path, call):
    files = {WORKFLOW: edited(BARE, script(call)), "ci/agent.sh": "set -e\r\nclaude -p 報告 --max-turns 5\r\n"}
    assert found(tmp_path, files) == [("no-budget", "- run: |")]


def test_each_line_with_a_strangers_text_is_named(tmp_path):
    lines = [f"${{{{ {each} }}}}" for each in ("github.event.issue.title", "github.run_id", "github.event.issue.body")]
    workflow = edited(BARE, (PROMPT, "\n            ".join(["prompt: |", *lines])))
    assert found(tmp_path, {WORKFLOW: workflow}) == [("untrusted-prompt", line) for line in lines[::2]]


def test_beta_needs_a_timeout_that_is_written_down(tmp_path):
    inputs = [TOKEN.strip(), "direct_prompt: hi", "max_turns: 5"]
    for more, expected in (([], [("no-timeout", "work:")]), (["timeout_minutes: 9"], [])):
        workflow = edited(BARE, (TIMEOUT, ""), beta(*inputs, *more))
        assert found(tmp_path, {WORKFLOW: workflow}, "--ignore", "no-budget") == expected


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
