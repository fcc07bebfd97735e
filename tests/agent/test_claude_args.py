import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.agent.claude_args import Flag, as_action_args, as_argv, parse_flags
from watchclock.agent.tools import narrowest_rule, split_rules
from watchclock.base.errors import UsageError

LOSSY = runpy.run_path(str(Path(__file__).parents[1] / "support/standins/claude-code-action/claude_args.py"))

TYPED = {
    "one line": (["--model opus --debug"], ["--model", "opus", "--debug"]),
    "an equals sign": (["--name='a b'"], ["--name", "a b"]),
    "comments": (["# it's cheap\n--model haiku # for now\n--name c#"], ["--model", "haiku", "--name", "c#"]),
    "a heading inside quotes": (["--name 'a\n# b'"], ["--name", "a\n# b"]),
    "continued lines": (["--model \\\n  opus\r\n--debug\r\n"], ["--model", "opus", "--debug"]),
    "a full-width space": (["--model\u3000opus"], ["--model", "opus"]),
    "a list of words": (["--name", "it's $5", "--debug"], ["--name", "it's $5", "--debug"]),
    "a list of lines": (["--model opus", "--add-dir a b"], ["--model", "opus", "--add-dir", "a", "b"]),
    "nothing": ([""], []),
}


@pytest.mark.parametrize(("entries", "argv"), TYPED.values(), ids=TYPED)
def test_flags_are_read_as_typed(entries, argv):
    assert as_argv(parse_flags(entries, "claude_args")) == argv


MISTYPED = {
    "an open quote": ("--name 'a", "Close every quote"),
    "no flag": ("opus", "'opus' is not a flag"),
    "no value": ("--model", "--model has no value"),
    "no quotes": ("--append-system-prompt Be brief", "'brief' is a second"),
    "a short flag": ("-x", "Use its long name"),
}


@pytest.mark.parametrize(("line", "message"), MISTYPED.values(), ids=MISTYPED)
def test_mistyped_flags_are_refused(line, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        parse_flags([line], "claude_args")


def through_the_action(flags):
    return parse_flags([shlex.join(LOSSY["command_line"](LOSSY["parse"](as_action_args(flags))))], "action")


@given(st.lists(st.text("ab '\"$#,()*\n\\=日"), min_size=1, max_size=3, unique=True))
def test_a_value_survives_the_action_or_is_refused(values):
    flags = [Flag("--plugin-dir", (value,)) for value in values]
    try:
        arrived = through_the_action(flags)
    except UsageError:
        assert any("#" in value or "\\" in value for value in values)
    else:
        assert arrived == flags


def test_json_that_the_action_would_garble_is_spelled_differently():
    agents = {"reviewer": {"prompt": "Keep \\'this\\'"}}
    (flag,) = through_the_action([Flag("--agents", (json.dumps(agents, indent=2),))])
    assert json.loads(flag.values[0]) == agents


RULES = {
    "commas and spaces": ("Read, Bash(git add:*) WebFetch", ["Read", "Bash(git add:*)", "WebFetch"]),
    "a comma inside": ("Bash(cut -d, -f1:*)", ["Bash(cut -d, -f1:*)"]),
    "nested brackets": ("Bash(python -c 'f(1, 2)')", ["Bash(python -c 'f(1, 2)')"]),
    "another case": ("bash(ls)、webfetch", ["Bash(ls)", "WebFetch"]),
    "a path after Write": ("Write(docs/**)", ["Edit(docs/**)"]),
}


@pytest.mark.parametrize(("text", "rules"), RULES.values(), ids=RULES)
def test_rules_are_split_outside_their_brackets(text, rules):
    assert split_rules(text) == rules


NARROWEST = {
    "a short command": ("Bash", "npm test", "Bash(npm test)"),
    "a message": ("Bash", 'git commit -m "a; b"', "Bash(git commit:*)"),
    "a wildcard": ("Bash", "wc *.md", "Bash(wc:*)"),
    "a line": ("Bash", "make 2>&1 | tee log && make", "Bash(make), Bash(tee log)"),
    "a here-document": ("Bash", "gh pr create -F - <<EOF\nrm x\nEOF", "Bash(gh pr create:*)"),
    "a file inside": ("Write", "/repo/a[1].md", "Edit(./a\\\\[1\\\\].md)"),
    "a file outside": ("Read", "/etc/hosts", "Read(//etc/hosts)"),
    "a protected file": ("Edit", "/repo/.github/x.yml", ""),
    "a page": ("WebFetch", "https://Docs.Python.org:443/3/", "WebFetch(domain:docs.python.org)"),
    "an MCP tool": ("mcp__docs__search", "words", "mcp__docs__search"),
    "a tool that schedules": ("mcp__remote__send_later", "", ""),
}


@pytest.mark.parametrize(("tool", "target", "rule"), NARROWEST.values(), ids=NARROWEST)
def test_the_narrowest_rule(tool, target, rule):
    assert narrowest_rule(tool, target, "/repo") == rule


@given(st.sampled_from(["Bash", "Write", "Grep"]), st.text("ab /'\"()\\*;&<\n$"))
def test_a_suggested_rule_can_be_pasted_into_a_job(tool, target):
    rules = narrowest_rule(tool, target, "/a")
    assert ", ".join(split_rules(rules)) == rules or rules == "Write"
