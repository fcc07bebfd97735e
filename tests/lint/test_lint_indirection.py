"""Claude behind a container, a retry or a composite action, and a stranger's text that takes a detour."""

import pytest

from support.linting import ACTION, BARE, WORKFLOW, edited, found, rules

CALL = "claude -p hi --max-turns 5"
CAPS = "--max-turns 5 --max-budget-usd 2"
BODY = "${{ github.event.issue.body }}"
COMPOSITE = ".github/actions/agent/action.yml"
COMPOSITE_TEXT = f"""\
inputs:
  task: {{default: Write the report.}}
  flags: {{default: {CAPS}}}
runs:
  using: composite
  steps:
    - uses: anthropics/claude-code-action@v1
      with:
        github_token: ${{{{ github.token }}}}
        prompt: ${{{{ inputs.task }}}}
        claude_args: ${{{{ inputs.flags }}}}
"""


def run(text, *keys):
    lines = [*keys, "run: |", *(f"  {line}" for line in text.split("\n"))]
    return "      - " + "\n        ".join(lines) + "\n"


@pytest.mark.parametrize(
    "step",
    [
        run(f"docker run --rm -p 80:80 image {CALL}"),
        run(f"mise exec -- {CALL}"),
        run(f"devcontainer exec --workspace-folder . {CALL}"),
        run("./agent.sh", "working-directory: ci"),
        run("${{ github.workspace }}/ci/agent.sh"),
        f"      - uses: nick-fields/retry@v3\n        with:\n          command: {CALL}\n",
    ],
)
def test_a_call_is_found_inside_another(tmp_path, step):
    assert rules(tmp_path, (ACTION, step), files={"ci/agent.sh": CALL}) == ["no-budget"]


@pytest.mark.parametrize("text", ["docker run --name claude -p 80:80 image", "claude --debug plugin validate ."])
def test_what_gives_no_prompt_is_no_call(tmp_path, text):
    assert rules(tmp_path, (ACTION, run(text))) == []


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("{}", []),
        ("{flags: --max-turns 5}", [("no-budget", "- uses: anthropics/claude-code-action@v1")]),
        (f"{{task: '{BODY}'}}", [("untrusted-prompt", "prompt: ${{ inputs.task }}")]),
    ],
)
def test_a_composite_action_is_read_with_its_inputs(tmp_path, given, expected):
    workflow = edited(BARE, (ACTION, f"      - uses: ./.github/actions/agent\n        with: {given}\n"))
    assert found(tmp_path, {WORKFLOW: workflow, COMPOSITE: COMPOSITE_TEXT}) == expected


def test_a_composite_action_has_its_callers_timeout(tmp_path):
    step = "      - uses: ./.github/actions/agent\n        timeout-minutes: 9\n"
    assert rules(tmp_path, ("    timeout-minutes: 40\n", ""), (ACTION, step), files={COMPOSITE: COMPOSITE_TEXT}) == []


def first(text):
    return run(text, "id: first", f"env: {{BODY: '{BODY}'}}")


def asking(prompt):
    return ACTION.replace("Write the report.", prompt)


BOTH = '{ echo "text<<END"; echo "$BODY"; echo END; echo "number=1"; } >> "$GITHUB_OUTPUT"'
FROM_FILE = ACTION.replace("code-action", "code-base-action").replace("prompt: Write the report.", "prompt_file: a.txt")
DETOURS = {
    "an output": (first(BOTH) + asking("Do ${{ steps.first.outputs.text }}"), True),
    "the output beside it": (first(BOTH) + asking("Do ${{ steps.first.outputs.number }}"), False),
    "its length": (
        first('echo "size=$(echo "$BODY" | wc -c)" >> $GITHUB_OUTPUT') + asking("${{ steps.first.outputs.size }}"),
        False,
    ),
    "a variable": (first('echo "TASK=$BODY" >> $GITHUB_ENV') + asking("Do ${{ env.TASK }}"), True),
    "the action's prompt file": (
        first("cat > a.txt <<END\nDo $BODY\nEND") + FROM_FILE.replace("github_token", "anthropic_api_key"),
        True,
    ),
    "the command's prompt file": (first('echo "$BODY" > a.txt') + run(f'claude -p "$(cat a.txt)" {CAPS}'), True),
    "a file to read as data": (first('echo "$BODY" > a.txt') + run(f'claude -p "Read a.txt" {CAPS}'), False),
    "a comparison": (asking("Empty ${{ github.event.issue.body == '' }}"), False),
    "a choice": (asking("Do ${{ github.event.issue.number && github.event.issue.body || '' }}"), True),
    "what only maintainers write": (asking("For ${{ github.event.issue.milestone.title }}"), False),
}


@pytest.mark.parametrize(("steps", "reaches"), DETOURS.values(), ids=DETOURS)
def test_a_strangers_text_is_followed_to_the_prompt(tmp_path, steps, reaches):
    assert rules(tmp_path, (ACTION, steps)) == ["untrusted-prompt"] * reaches
