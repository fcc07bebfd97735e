import json
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.launch import Desk
from watchclock.agent.launch import MAX_ACTION_PROMPT_BYTES, budget_of
from watchclock.agent.prompt import inert, material
from watchclock.agent.settings import typed_settings
from watchclock.base.errors import UsageError
from watchclock.base.item import Item
from watchclock.base.yaml_document import Fragment
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.system.own_python import python_command

BASELINE = "Read,Glob,Grep,Edit,Write,Agent"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def value(launch, flag):
    return launch.args[launch.args.index(flag) + 1] if flag in launch.args else None


def house_rules(desk, launch):
    return launch.files[desk.folder / "house-rules.md"].decode()


TOOLS = {
    "the baseline": ("", BASELINE),
    "a rule brings its tool": ("tools: {allow: ['Bash(git add:*)', webfetch]}", f"{BASELINE},Bash,WebFetch"),
    "a flag's unquoted rule": ("claude_args: --allowed-tools Bash(git add:*),WebSearch", f"{BASELINE},Bash,WebSearch"),
    "a rule in the settings": ("settings: {permissions: {allow: WebFetch}}", f"{BASELINE},WebFetch"),
    "a list of tools adds up": ("claude_args: --tools Bash Monitor default", f"{BASELINE},Bash"),
    "nothing that schedules or asks": ("tools: {allow: [CronCreate, AskUserQuestion, ScheduleWakeup]}", BASELINE),
    "a denied tool is gone": ("tools: {deny: [Task, 'Read(./secret)']}", "Read,Glob,Grep,Edit,Write"),
    "an MCP tool is not built in": ("tools: {allow: [mcp__docs__search]}", BASELINE),
}


@pytest.mark.parametrize(("keys", "tools"), TOOLS.values(), ids=TOOLS)
def test_the_tool_list_is_exact(desk, keys, tools):
    assert value(desk.plan(keys), "--tools") == tools


LIMITS = {
    "the defaults": ("", "", (None, "60", "5", 5)),
    "the job's": ("model: haiku\nlimits: {turns: 9, usd_per_run: 0.5}", "", ("haiku", "9", "0.5", 0.5)),
    "off": ("limits: {turns: off, usd_per_run: off}", "", (None, None, None, None)),
    "a flag wins": ("model: haiku\nclaude_args: --max-turns=7 --model opus", "", ("opus", "7", "5", 5)),
    "the input wins": ("claude_args: --max-budget-usd 2", "--max-budget-usd 20", (None, "60", "20", 20)),
}


@pytest.mark.parametrize(("keys", "extra", "expected"), LIMITS.values(), ids=LIMITS)
def test_an_explicit_flag_beats_a_limit(desk, keys, extra, expected):
    launch = desk.plan(keys, extra_args=extra)
    flags = [value(launch, flag) for flag in ("--model", "--max-turns", "--max-budget-usd")]
    job = parse_job(f"---\n{keys}\n---\nThe task.", "job", "job", parse_config())
    assert (*flags, budget_of(job, extra)) == expected


REFUSED = {
    "no hooks": ("claude_args: --bare", "--bare turns off hooks"),
    "asking": ("claude_args: --permission-mode default", "'default' would ask"),
    "everything allowed": ("claude_args: --dangerously-skip-permissions", "tools.allow"),
    "an old session": ("claude_args: -c", "--continue chooses the session"),
    "no number of turns": ("claude_args: --max-turns many", "'many' is not a whole number"),
    "no budget": ("claude_args: --max-budget-usd 0", "allows no work"),
    "an open rule": ("tools: {allow: ['Bash(git add']}", "'Bash(git add' is not a permission rule"),
    "missing context": ("context: [docs/*.md]", "no file matches 'docs/*.md'"),
    "too much context": ("context: ['big-*']", "pass the limit"),
    "context in Shift JIS": ("context: sjis.txt", "not UTF-8"),
    "context from outside": ("context: link", "links out of the repository"),
    "a missing settings file": ("settings: nowhere.json", "'nowhere.json' cannot be read"),
    "broken JSON": ("""settings: '{"env": }'""", "not valid JSON"),
    "a wrong type": ("settings:\n  cleanupPeriodDays: soon", "job.md:3: settings.cleanupPeriodDays: 'soon'"),
    "a list for a mapping": ("settings: {env: [A]}", "settings.env: expected keys and values"),
    "a misspelled event": ("settings: {hooks: {PreToolUze: []}}", "Did you mean 'PreToolUse'?"),
    "half a hook": ("settings: {hooks: {Stop: [{hooks: [{type: command}]}]}}", "a hook has no `command`"),
    "servers without their key": ("claude_args: --mcp-config '{}'", "no `mcpServers`"),
}


@pytest.mark.parametrize(("keys", "message"), REFUSED.values(), ids=REFUSED)
def test_what_would_waste_a_run_is_refused(desk, keys, message):
    desk.write({"big-1": "x" * 600_000, "big-2": "x" * 600_000, "sjis.txt": "日報".encode("shift_jis")})
    (desk.workspace / "link").symlink_to(__file__)
    with pytest.raises(UsageError, match=re.escape(message)):
        desk.plan(keys)


COMMANDS = {
    ".claude/commands/日報.md": "Write it.",
    ".claude/commands/docs/fix.md": "Fix it.",
    ".claude/skills/triage/SKILL.md": "\ufeff---\r\nname: sort-issues\r\n---\r\nSort them.",
    "../home/.claude/skills/mine/SKILL.md": "Mine.",
}


@pytest.mark.parametrize("command", ["日報", "docs:fix", "triage", "sort-issues", "mine", "init", "plugin:anything"])
def test_a_slash_command_stays_first_and_brings_skill(desk, command):
    desk.write(COMMANDS)
    launch = desk.plan(prompt=f"  /{command} now", items=[Item("7")])
    assert launch.prompt.startswith(f"/{command} now\n")
    assert value(launch, "--tools") == f"{BASELINE},Skill"


@pytest.mark.parametrize(("command", "nearest"), [("triag", "triage"), ("docs:fx", "docs:fix"), ("fix", "docs:fix")])
def test_an_unknown_slash_command_is_refused(desk, command, nearest):
    desk.write(COMMANDS)
    with pytest.raises(UsageError, match=f"no such command or skill.*Did you mean '{nearest}'"):
        desk.plan(prompt=f"/{command}")


def test_a_path_is_no_slash_command(desk):
    assert value(desk.plan(prompt="/docs/index.md is out of date."), "--tools") == BASELINE


def test_a_prompt_that_fills_to_nothing_is_refused(desk):
    with pytest.raises(UsageError, match="the prompt is empty"):
        desk.plan(prompt="{{ item }}", values={"item": ""})


def test_settings_from_every_source_are_typed_and_merged(desk):
    desk.write({"more.json": '\ufeff{\r\n"env": {"FROM_FILE": 1}, "disableAllHooks": true\r\n}'})
    keys = """\
claude_args: --settings more.json
settings:
  includeCoAuthoredBy: no
  env: {DAY: "{{ date }}", CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: 0}
  permissions: {defaultMode: plan}
  hooks: {Stop: {hooks: {type: command, command: "echo {{ item }}", timeout: 5}}}"""
    values = {"date": "2026-10-12", "item": "; reboot"}
    settings = desk.plan(keys, extra_settings='{"cleanupPeriodDays": 3}', stop_hook=["ours"], values=values).settings
    assert (settings["includeCoAuthoredBy"], settings["cleanupPeriodDays"]) == (False, 3)
    assert (settings["disableAllHooks"], settings["permissions"]["defaultMode"]) == (False, "dontAsk")
    assert (settings["env"]["DAY"], settings["env"]["FROM_FILE"]) == ("2026-10-12", "1")
    assert settings["env"]["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] == "1"
    theirs, ours = (group["hooks"][0] for group in settings["hooks"]["Stop"])
    assert (theirs, ours["command"]) == ({"type": "command", "command": "echo {{ item }}", "timeout": 5}, "ours")


_KEYS = st.sampled_from(["env", "hooks", "Stop", "type", "command", "timeout", "permissions", "allow", "model", "x"])
_DOCUMENTS = st.recursive(
    st.none() | _KEYS | st.sampled_from(["", "5", "yes"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=6,
)


@given(st.dictionaries(_KEYS, _DOCUMENTS, max_size=2))
def test_any_settings_are_typed_or_refused(document):
    try:
        settings = typed_settings(Fragment(document, "job.md"))
    except UsageError:
        return
    assert all(isinstance(text, str) for text in settings.get("env", {}).values())
    assert all(isinstance(groups, list) for groups in settings.get("hooks", {}).values())


def test_an_item_cannot_add_a_flag_or_a_rule(desk):
    keys = "claude_args: --name {{item}}\ntools: {allow: ['Edit(docs/{{ item }}.md)']}"
    launch = desk.plan(keys, values={"item": "a), Bash, (b --bare"})
    assert "--bare" not in launch.args
    assert value(launch, "--tools") == BASELINE


def test_the_prompt_holds_task_context_state_and_item_in_that_order(desk):
    desk.write({"docs/b.md": "\ufeff二\r\n", "docs/a.md": "One {{ job }}", "docs/old.md": "Old", "STATE.md": "Stale"})
    launch = desk.plan(
        "context: [docs/*.md, '!docs/old.md', STATE.md]\nstate: STATE.md",
        "Fix #{{ item }} with `make $X`.",
        values={"item": "7", "job": "job"},
        state={"STATE.md": "Next: tests"},
        items=[Item("7", title="Typo", text="Use {{ job }}")],
    )
    assert launch.prompt.startswith("Fix #7 with `make $X`.\n")
    fenced = re.findall(r"```text\n(.*?)\n```", launch.prompt, re.DOTALL)
    assert fenced == ["One {{ job }}", "二", "Next: tests", "7\n\nTypo\n\nUse {{ job }}"]
    assert not desk.folder.exists()


@given(st.text("`@!:#[ \n~ab。"))
def test_an_item_stays_inside_its_fence_and_is_never_obeyed(text):
    (section,) = material({}, {}, [Item("1", text=text)])
    fence = section.rpartition("\n")[2]
    assert section.count(fence) == 2
    assert not re.search(r"[\s。]@|!`|```!|\n *::|##\[", section)
    assert inert(text).replace("\u200b", "") == text


def test_material_too_large_for_an_input_travels_in_a_file(desk):
    desk.write({"big.md": "長" * 60_000})
    launch = desk.plan("context: big.md", on_actions=True)
    assert len(launch.prompt) < 200 and "長" * 60_000 in house_rules(desk, launch)
    assert "長" * 60_000 in desk.plan("context: big.md").prompt
    with pytest.raises(UsageError, match="list that under `context`"):
        desk.plan(prompt="x" * MAX_ACTION_PROMPT_BYTES, on_actions=True)


HOUSE_RULES = {
    "the RESULT line": ("", "RESULT done=<n> stopped=<n>", True),
    "what counts": ("", "  - a pull request is open", True),
    "no marker without a tool that posts": ("publish: {as: pr}", "Watchclock-Work", False),
    "the marker": ("tools: {allow: 'Bash(gh pr create:*)'}", "<!-- Watchclock-Work: job/7 -->", True),
    "who publishes": ("publish: {paths: docs/**}", "under docs/**. When you finish, watchclock commits", True),
    "the outbox stays open": ("outbox: {issue: }\ntools: {protect: '**'}", "always write to .watchclock/outbox/", True),
    "whose posts count": ("publish: {as: pr}", "What watchclock publishes and posts for you", True),
    "an empty run is not offered": ("", "nothing to do", False),
    "an empty run is offered": ("allow_empty: true", "nothing to do", True),
    "the user's own": ("claude_args: --append-system-prompt 'Use British spelling.'", "Use British spelling.", True),
}


@pytest.mark.parametrize(("keys", "words", "said"), HOUSE_RULES.values(), ids=HOUSE_RULES)
def test_the_house_rules_fit_the_job(desk, keys, words, said):
    launch = desk.plan(keys, promises=["a pull request is open"], work=["job/7"])
    assert (words in house_rules(desk, launch)) is said


def test_servers_are_inline_only_where_the_action_would_drop_a_file(desk):
    desk.write({"mcp.json": '{"mcpServers": {"a": {"command": "a"}}}'})
    keys = """claude_args: [--mcp-config, mcp.json, '{"mcpServers": {"b": {"command": "b"}}}']"""
    assert value(desk.plan(keys, on_actions=True), "--mcp-config") == str(desk.folder / "mcp.json")
    launch = desk.plan(keys + "\ntools: {allow: mcp__github__create_issue}", on_actions=True)
    assert list(json.loads(value(launch, "--mcp-config"))["mcpServers"]) == ["a", "b"]
    assert "--allowedTools 'mcp__github__create_issue'" in launch.action_args


def test_the_workspace_cannot_shadow_our_modules(desk):
    desk.write(dict.fromkeys(["watchclock/__init__.py", "runpy.py", "click.py"], "raise SystemExit('shadowed')"))
    command = python_command("watchclock", "--version")
    done = subprocess.run(command, cwd=desk.workspace, env={"PYTHONPATH": "."}, capture_output=True, text=True)
    assert (done.stdout.split()[:2], done.stderr) == (["watchclock,", "version"], "")


def test_a_wildcard_rule_leaves_the_tool_list_exact(tmp_path):
    args = Desk(tmp_path).plan("tools: {allow: ['*', 'Cron*']}").args
    assert args[args.index("--tools") + 1] == "Read,Glob,Grep,Edit,Write,Agent"


def test_a_slash_command_that_schedules_does_not_exist(tmp_path):
    with pytest.raises(UsageError, match="no such command"):
        Desk(tmp_path).plan(prompt="/loop 5m check the build")
