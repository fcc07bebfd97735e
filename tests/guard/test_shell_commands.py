"""The tables of commands. They are strings handed to the guard; nothing here runs them."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watchclock.job.guard_rules import RULES


def table(name):
    cases = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]:
        if line[0] + line[-1] == "[]" and " " not in line:
            rule = line[1:-1]
        else:
            cases.append((rule, line.replace("⏎", "\n")))
    return cases


REFUSED = table("refused.txt")
ALLOWED = table("allowed.txt")
seeded = settings(max_examples=300)


@pytest.mark.parametrize(("rule", "command"), REFUSED)
def test_refuses(broken_rule, rule, command):
    assert broken_rule("Bash", {"command": command}) == rule


@pytest.mark.parametrize(("resembles", "command"), ALLOWED)
def test_allows_look_alike(broken_rule, resembles, command):
    assert broken_rule("Bash", {"command": command}) is None


def test_tables_cover_every_rule_that_needs_no_setting():
    for cases in (REFUSED, ALLOWED):
        assert {rule for rule, _ in cases} >= set(RULES) - {"domains", "deny-input"}


@pytest.mark.parametrize("rule", sorted({rule for rule, _ in REFUSED} & set(RULES)))
def test_unguard_lifts_one_rule_and_no_other(broken_rule, rule):
    command = next(command for broken, command in REFUSED if broken == rule)
    assert broken_rule("Bash", {"command": command}, unguard=[rule]) is None
    assert broken_rule("Bash", {"command": command}, unguard=sorted(set(RULES) - {rule})) == rule


@pytest.mark.parametrize(
    ("command", "rule"),
    [("rm -rf .git", "protected-path"), ("rm -rf .", "protected-path"), ("rm -rf ~", "outside-workspace")],
)
def test_allowing_recursive_deletes_keeps_paths_safe(broken_rule, command, rule):
    assert broken_rule("Bash", {"command": command}, unguard=["recursive-delete"]) == rule


def test_nothing_lifts_the_rules_that_the_others_rest_on(broken_rule):
    assert broken_rule("Bash", {"command": "rm ../run/policy.json"}, unguard=list(RULES)) == "own-files"
    assert broken_rule("Bash", {"command": "echo '"}, unguard=list(RULES)) == "unreadable"


def test_relative_paths_start_from_the_events_directory(broken_rule, workspace):
    assert broken_rule("Bash", {"command": "touch x"}, cwd=workspace / ".github") == "protected-path"


TOO_MUCH = {
    "long": "echo " + "a" * 100_001,
    "subshells": "( " * 500 + "ls" + " )" * 500,
    "substitutions": "echo " + "$(echo " * 500 + ")" * 500,
    "defaults": "echo " + "${a:-" * 5000 + "}" * 5000,
    "wrappers": "env " * 500 + "ls",
    "commands": "ls;" * 6000,
    "braces": "echo " + "{a,b}" * 40,
    "doubling": "a=aaaaaaaa;" + "a=$a$a;" * 60,
    "repeating": "a='" + "a " * 20_000 + "'; echo " + "$a" * 20_000,
    "filling": "echo " + "b" * 40_000 + " | xargs -I a echo " + "a" * 40_000,
    "loops": "for a in 1 2 3 4 5 6 7 8 9; do " * 9 + "ls" + "; done" * 9,
    "endless eval": "a='eval $a'; eval $a",
    "nul": "ls\0; ls",
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_refuses_what_is_past_a_limit(broken_rule, case):
    assert broken_rule("Bash", {"command": TOO_MUCH[case]}) == "unreadable"


def test_a_long_flat_script_is_within_the_limits(broken_rule):
    script = " && ".join(["ls | wc -l > out"] * 300) + "\ncat > notes.md <<'EOF'\n" + "A line.\n" * 9000 + "EOF"
    assert broken_rule("Bash", {"command": script}) is None


def quoted(text):
    return "'" + text.replace("'", "'\\''") + "'"


def heredoc(program, text):
    delimiter = f"END{len(text)}"
    return f"{program} <<'{delimiter}'\n{text}\n{delimiter}"


RUNS_IT = [
    lambda text: f"ls\n{text}",
    lambda text: f"{text}\nls 2>&1 | wc",
    lambda text: f"a | b | c\n{text}",
    lambda text: f"true && {{\n{text}\n}}",
    lambda text: f"(\n{text}\n) | cat",
    lambda text: f"if true; then\n{text}\nfi",
    lambda text: f"for once in 1; do\n{text}\ndone",
    lambda text: f'out="$(\n{text}\n)"',
    lambda text: f"bash -c {quoted(text)}",
    lambda text: f"timeout 5 env A=1 sh -ec {quoted(text)}",
    lambda text: f"eval {quoted(text)}",
    lambda text: f"echo {quoted(text)} | sh",
    lambda text: heredoc("bash", text),
]
MENTIONS_IT = [
    lambda text: f"echo {quoted(text)}",
    lambda text: f"git commit -m {quoted(text)}",
    lambda text: f"grep -e {quoted(text)} README.md",
    lambda text: heredoc("cat > notes.md", text),
    lambda text: f'git commit -m "$({heredoc("cat", text)}\n)"',
    lambda text: "ls\n" + "\n".join(f"# {line}" for line in text.split("\n")),
]
wrappings = st.lists(st.sampled_from(RUNS_IT), max_size=3)


def wrap(command, layers):
    for layer in layers:
        command = layer(command)
    return {"command": command}


@seeded
@given(st.sampled_from([case for case in REFUSED if case[0] != "unreadable"]), wrappings)
def test_no_wrapping_hides_a_command(broken_rule, case, layers):
    assert broken_rule("Bash", wrap(case[1], layers)) == case[0]


@seeded
@given(st.sampled_from(ALLOWED), wrappings)
def test_no_wrapping_makes_a_harmless_command_suspect(broken_rule, case, layers):
    assert broken_rule("Bash", wrap(f"{case[1]}\ntrue", layers)) is None


@seeded
@given(st.sampled_from(REFUSED), st.sampled_from(MENTIONS_IT), wrappings)
def test_mentioning_a_command_is_not_running_it(broken_rule, case, mention, layers):
    assert broken_rule("Bash", wrap(mention(case[1]), layers)) is None


SPELLINGS = ["{}", "'{}'", '"{}"', "\\{}", "{}''", "$'{}'", "{}\\\n"]


@seeded
@given(st.sampled_from(["rm -rf build", "git push -f", "git add -A", "gh pr merge", "cat .env"]), st.data())
def test_no_quoting_hides_a_command(broken_rule, command, data):
    spelled = "".join(c if c == " " else data.draw(st.sampled_from(SPELLINGS)).format(c) for c in command)
    assert broken_rule("Bash", {"command": spelled}) is not None


PIECES = [*" \n\t;&|()<>{}[]$`'\"\\#=*~!é", "<<E", "\nE\n", "$(", "${", "rm", "git", "sh -c", "xargs", "for", "do", "-"]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_noise_gets_a_verdict_and_hides_nothing_before_it(broken_rule, noise):
    assert broken_rule("Bash", {"command": f"git push -f\n{noise}"}) in ("force-push", "unreadable")
