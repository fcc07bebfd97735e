"""Hazards that take two places to see: a script and a prompt, a prompt and its rules, a workflow and its job."""

import pytest

from support.linting import (
    ACTION,
    ALERT,
    BARE,
    CHECK,
    CRONS,
    JOB,
    JOB_TEXT,
    WATCHED,
    WORKFLOW,
    edited,
    found,
    rules,
    run_lint,
)

PROMPT = "prompt: Write the report."
RULE = "Bash(git add:*)"
SHELLS = ["node:*", "python:*", "python3 *", "python3.12 -c:*", "/usr/bin/perl:*", "npx:*", "uv run:*", "ruby*",
          "uv run python:*", "npm exec:*", "bash -c:*", "env:*", "python3 -u:*", "go run:*", "docker:*"]  # fmt: skip
NARROW = ["node build.js:*", "python -m pytest:*", "npx prettier:*", "uv run pytest", "nodemon:*", "python --version"]


@pytest.mark.parametrize("command", SHELLS + NARROW)
def test_a_program_that_runs_any_code_is_a_shell(tmp_path, command):
    assert rules(tmp_path, (RULE, f"Bash({command})")) == (["broad-tools"] if command in SHELLS else [])


def step(script, head="id: pick\n        run"):
    return f"      - {head}: |\n" + "".join(f"          {line}\n" for line in script.split("\n"))


OUT = '>> "$GITHUB_OUTPUT"'
ISSUE = "ISSUE=$(gh issue list --label ready --json number,title --jq '.[0]')\n"
FETCHED = {
    f'echo "x=$(gh issue view 1 --json title -q .title)" {OUT}': True,
    f'T=$(gh pr view "$N" --json body \\\n  --jq .body)\necho "x=${{T}}" {OUT}': True,
    f'{ISSUE}echo "x=$(echo "$ISSUE" | jq -r .title)" {OUT}': True,
    f'{ISSUE}if [ -n "$ISSUE" ]; then\n  T=$(jq -r \'.title\' <<< "$ISSUE")\n  echo "x=$T" {OUT}\nfi': True,
    f"{{\n  echo 'x<<EOF'\n  gh issue list\n  echo EOF\n}} {OUT}": True,
    f'gh api repos/a/b/issues/1 > i.json\necho "x=$(jq -r .body i.json)" {OUT}': True,
    f'echo "x=$(jq -r .issue.title "$GITHUB_EVENT_PATH")" {OUT}': True,
    f"gh issue view 1 --json title --jq '\"x=\" + .title' {OUT}": True,
    f"cat <<EOF {OUT}\nx=$(gh pr diff 1)\nEOF": True,
    'echo "::set-output name=x::$(gh issue ls)"': True,
    f'gh issue list | while read -r t; do\n  echo "x=$t" {OUT}\ndone': True,
    f'for t in $(gh issue list); do echo "x=$t" {OUT}; done': True,
    f'for n in $(gh issue list --json number -q .[].number); do echo "x=$n" {OUT}; done': False,
    f'{ISSUE}echo "x=$(echo "$ISSUE" | jq -r .number)" {OUT}': False,
    f'{ISSUE}echo "y=$ISSUE" {OUT}\necho x=1 {OUT}': False,
    f'{ISSUE}[ -z "$ISSUE" ] && echo "x=none" {OUT}': False,
    f"echo \"x=$(gh issue list --json number --jq '.[0]')\" {OUT}": False,
    f'echo "x=$(gh issue list --json title --jq length)" {OUT}': False,
    f'echo "x=$(gh pr list | wc -l)" {OUT}': False,
    f'echo "x=$(gh pr list --json title,number -q \'.[] | select(.title | test("a")) | .number\')" {OUT}': False,
}


@pytest.mark.parametrize(("script", "reaches"), FETCHED.items())
def test_fetched_text_reaches_the_prompt_through_an_output(tmp_path, script, reaches):
    changes = [(ACTION, step(script) + ACTION), (PROMPT, "prompt: Fix ${{ steps.pick.outputs.x }}")]
    assert rules(tmp_path, *changes) == (["untrusted-prompt"] if reaches else [])


TITLE = "$(gh issue view 1 --json title -q .title)"
SCRIPT = "      - id: pick\n        uses: actions/github-script@v8\n        with:\n          script: "
PICK = "jobs:\n  a:\n    outputs:\n      x: ${{ steps.pick.outputs.x }}\n    steps:\n" + step(f'echo "x={TITLE}" {OUT}')
OTHER_WAYS = {
    "the environment": [(ACTION, step(f'echo "T={TITLE}" >> $GITHUB_ENV') + ACTION), (PROMPT, "prompt: ${{ env.T }}")],
    "another job": [
        ("jobs:\n", PICK),
        ("  work:\n", "  work:\n    needs: a\n"),
        (PROMPT, "prompt: ${{ needs.a.outputs.x }}"),
    ],
    "github-script": [
        (ACTION, f"{SCRIPT}core.setOutput('x', context.payload.issue.title)\n{ACTION}"),
        (PROMPT, "prompt: ${{ steps.pick.outputs.x }}"),
    ],
    "all outputs": [
        (ACTION, step(f'echo "x={TITLE}" {OUT}') + ACTION),
        (PROMPT, "prompt: ${{ toJSON(steps.pick.outputs) }}"),
    ],
    "the command line": [(ACTION, step(f'T={TITLE}\nclaude -p "Fix $T" --max-turns 9 --max-budget-usd 1'))],
}


@pytest.mark.parametrize("changes", OTHER_WAYS.values(), ids=OTHER_WAYS)
def test_fetched_text_takes_other_ways(tmp_path, changes):
    assert rules(tmp_path, *changes) == ["untrusted-prompt"]


ORDERS = {
    "Open one with `gh issue create`.": "Bash(gh issue create:*)",
    "Use the gh CLI to list the issues.": "Bash(gh issue list:*)",
    "gh pr createでPRを作成してください。": "Bash(gh:*)",
    "Do not guess. End with git push.": "Bash(git push *)",
    "First run `npm test`.": "Bash(npm test)",
    "Run npm test and fix what fails.": "Bash(npm test)",
    "Use gh to open an issue.": "Bash(gh:*)",
    "List the issues with the GitHub CLI.": "Bash(gh issue list:*)",
    "If there is no change, run `gh issue close` without asking.": "Bash(gh issue close:*)",
    "変更がない場合は、ghを使って閉じる。": "Bash(gh:*)",
    "Run `./build.sh` and do not guess.": "Bash(./build.sh)",
    "Do not run `gh pr merge`.": None,
    "If it fails, never use gh.": None,
    "Do it without `gh pr merge`.": None,
    "gh pr merge は使わないこと。": None,
    "Describe `make test` in the README.": None,
    "The numbers are high issue by issue.": None,
}


@pytest.mark.parametrize(("prompt", "rule"), ORDERS.items())
def test_a_prompt_orders_what_no_rule_allows(tmp_path, prompt, rule):
    expected = ["missing-tool"] if rule else []
    assert rules(tmp_path, (PROMPT, f"prompt: {prompt}")) == expected
    job = edited(JOB_TEXT, ("Write the report.", f"Write.\n{prompt}"))
    assert found(tmp_path, {WORKFLOW: WATCHED, JOB: job}) == [(name, prompt) for name in expected]
    allowed = edited(job, ("expect:", f"tools: {{allow: ['{rule or RULE}']}}\nexpect:"))
    assert [name for name, _ in found(tmp_path, {JOB: allowed}) if name != "no-sandbox"] == []


def test_the_repositorys_settings_can_allow_it(tmp_path):
    settings = {".claude/settings.json": '{"permissions": {"allow": ["Bash(gh issue:*)"]}}'}
    assert rules(tmp_path, (PROMPT, "prompt: Run gh issue list."), files=settings) == []


EXCUSED = (
    ACTION,
    ACTION.replace("        with:", "        id: claude\n        continue-on-error: true\n        with:"),
)
AFTER_AN_EXCUSE = {
    "if: always()\n        run: curl -d '${{ job.status }}' $SLACK": False,
    "if: failure()\n        run: gh issue create": False,
    "if: steps.claude.conclusion == 'failure'\n        run: gh issue create": False,
    "if: always()\n        uses: a/watchclock/actions/alert@v1\n        with: {status: '${{ job.status }}'}": False,
    "if: always()\n        name: Check status\n        run: curl -d '${{ job.status }}' $SLACK": False,
    "if: steps.claude.outcome == 'failure'\n        run: gh issue create": True,
    "if: always()\n        run: curl -d '${{ steps.claude.outcome }}' $SLACK": True,
    f"run: test -s report.md\n{ALERT}": True,
}


@pytest.mark.parametrize(("later", "is_told"), AFTER_AN_EXCUSE.items())
def test_an_excused_failure_is_not_in_the_jobs_status(tmp_path, later, is_told):
    assert ("no-alert" not in rules(tmp_path, EXCUSED, (CHECK + ALERT, f"      - {later}\n"))) == is_told


def test_a_failure_can_be_excused_in_the_shell(tmp_path):
    call = step("claude -p Write --max-turns 9 --max-budget-usd 1 || true")
    assert rules(tmp_path, (ACTION + CHECK, call)) == ["no-alert", "no-audit"]


def of_job(folder, *changes, job=JOB_TEXT, more=""):
    return found(folder, {WORKFLOW: edited(WATCHED, *changes) + more, JOB: job})


NEIGHBOURS = {
    "if: always()\n        run: ./record.sh": True,
    "if: ${{ !cancelled() }}\n        run: git commit -am Log && git push": True,
    "if: Always() && env.HOOK != ''\n        run: ./record.sh": True,
    "uses: slackapi/slack-github-action@v2": True,
    "if: always() && steps.w.outputs.decision == 'run'\n        run: ./record.sh": False,
    "if: failure()\n        run: curl $SLACK": False,
    "if: always()\n        run: echo ${{ steps.w.outputs.outcome }}": False,
    "run: curl https://hc-ping.com/1": False,
    "run: ls": False,
    "if: success() || failure()\n        run: ./deploy.sh": True,
}


@pytest.mark.parametrize(("later", "runs"), NEIGHBOURS.items())
def test_a_later_step_runs_on_skipped_ticks(tmp_path, later, runs):
    assert of_job(tmp_path, more=f"      - {later}\n") == ([("skipped-tick", f"- {later}".split("\n")[0])] * runs)


LABELS = {
    "github.event.label.name == 'claude'": True,
    "contains(github.event.issue.labels.*.name, '調査')": True,
    """contains(fromJSON('["a", "b"]'), github.event.label.name)""": True,
    "contains(toJSON(github.event.issue.labels.*.name), 'claude')": True,
    "github.event.label.name == 'Ready'": False,
    """contains(fromJSON('["a", "ready"]'), github.event.label.name)""": False,
    "!contains(github.event.issue.labels.*.name, 'hold')": False,
}


@pytest.mark.parametrize(("test", "differs"), LABELS.items())
def test_the_workflow_and_the_job_name_one_label(tmp_path, test, differs):
    condition = f"if: github.event_name != 'issues' || {test}"
    changes = [(CRONS, f"{CRONS}  issues: {{types: [labeled]}}\n"), ("  work:\n", f"  work:\n    {condition}\n")]
    job = edited(JOB_TEXT, ("expect:", "when: {issues: {label: ready}}\nexpect:"))
    assert of_job(tmp_path, *changes, job=job) == [("label-mismatch", condition)] * differs


@pytest.mark.parametrize(("event", "refused"), [("push", True), ("release", True), ("workflow_dispatch", False)])
def test_the_action_refuses_some_events_to_an_agent_and_none_to_a_command(tmp_path, event, refused):
    trigger = (CRONS, f"{CRONS}  {event}:\n")
    assert of_job(tmp_path, trigger) == [("unsupported-event", f"{event}:")] * refused
    assert of_job(tmp_path, trigger, job=edited(JOB_TEXT, ("expect:", "run: make\nexpect:"))) == []


@pytest.mark.parametrize(("since", "expected"), [("1d", [("no-alert", "work:")]), ("3d", []), ("2026-10-01", [])])
def test_a_grace_that_outlasts_a_sliding_window_never_ends(tmp_path, since, expected):
    config = f"watch:\n  work:\n    commit: {{since: {since}, grace: 2d}}\n"
    assert found(tmp_path, {".github/watchclock/config.yml": config}) == expected


STRANGERS = {
    "x.sh": "npx claude-code -p Hello\n",
    ".github/workflows/x.py": "print(1)\n",
    "compose.yml": "services: {}\n",
    ".github/actions/a/action.yml": "runs: {steps: [uses: anthropics/claude-code-action@v1]}\n",
}


@pytest.mark.parametrize(("name", "text"), STRANGERS.items())
def test_a_file_with_no_rules_is_not_called_clean(project, name, text):
    project.write(name, text)
    result = project.watchclock("lint", name)
    assert result.code == 2 and f"'{name}' is not a workflow" in result.stderr


def test_a_folder_counts_only_what_was_understood(tmp_path):
    assert "0 findings in 1 file." in run_lint(tmp_path, {"d/a.yml": BARE, "d/b.yml": "a: b\n"}, "d").stdout
