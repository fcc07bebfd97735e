"""A sandboxed run from its start to its verdict: failing closed, commits, hosts, and the other features beside it."""

import json
import shlex
import sys

import pytest

from support.model import bash, tool, write
from support.project import ROOT
from support.sandbox import PATTERN, SECRET, program
from support.ticking import DAILY, DONE, ROOT_STEP, command, day, job_text, said, tick, workflow
from watchclock.base.errors import UsageError
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job

ON = "sandbox: true"
PUSH = "publish: {as: push}"


def keys_of(line):
    return parse_job(job_text(line), "job.md", "job", parse_config()).keys


@pytest.mark.parametrize("value", ["true", "Yes", "{}", "{write: ~/.cache, env: A}"])
def test_the_key_turns_it_on(value):
    assert keys_of(f"sandbox: {value}").sandbox is not None


@pytest.mark.parametrize("value", ["false", "off", ""])
def test_the_key_leaves_it_off(value):
    assert keys_of(f"sandbox: {value}").sandbox is None


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("ture", "ture"),
        ("{writes: a}", "write"),
        ("{write: [$HOME/a]}", "not a plain path"),
        ("{env: [A=b]}", "not a variable's name"),
        ("{env: [ANTHROPIC_API_KEY]}", "never enters"),
        ("{env: [GH_TOKEN]}", "agent_token"),
    ],
)
def test_a_wrong_value_is_named(value, words):
    with pytest.raises(UsageError, match=words):
        keys_of(f"sandbox: {value}")


def test_where_it_cannot_start_nothing_runs(project, claude, model):
    project.job("nightly", job_text(ON, "expect: [{command: touch checked}]"))
    program(claude.executable.with_name("bwrap"), "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    result = project.watchclock("run", "nightly", env=claude.env)
    assert (result.code, said(result), result.json["cost_usd"]) == (1, "failed sandbox-off", 0)
    assert "user namespaces" in result.json["remedy"]
    assert model.requests == []
    assert not (project.path / "checked").exists()


def test_a_sandbox_that_cannot_start_alerts_at_once_and_uses_no_attempt(hosted, github):
    hosted.job("nightly", job_text(DAILY, ON, PUSH, "limits: {attempts: 1}", command("echo a > a.md")))
    broken = {"PATH": f"{program(hosted.directory / 'bin/bwrap', 'exit 1').parent}:{hosted.env['PATH']}"}
    assert said(tick(hosted, day(1), "--alert", env=broken)) == "failed sandbox-off"
    (alert,) = github.issues()
    assert ("no working sandbox" in alert.title, "the next tick does the work" in alert.body) == (True, True)
    assert said(tick(hosted, day(1, "05:00"), "--alert")) == "delivered"
    assert [issue.state for issue in github.issues(state="all")] == ["closed"]


def test_claude_does_nothing_with_the_flags_of_a_gate_whose_sandbox_did_not_start(project, claude, model):
    project.job("nightly", job_text(ON))
    program(claude.executable.with_name("bwrap"), "exit 1")
    flags = shlex.split(project.watchclock("gate", "nightly", env=claude.env).json["claude_args"])
    assert claude.bare(project.path, "A prompt of the workflow's own.", *flags).result["total_cost_usd"] == 0
    assert model.requests == []
    assert said(project.watchclock("settle", "nightly", env=claude.env)) == "failed sandbox-off"


def test_a_login_that_a_step_leaves_after_the_gate_is_hidden_and_never_published(project, claude, model):
    project.commit(files={".npmrc": "fund=false\n", "docs/a.md": "A\n"})
    project.job("nightly", job_text(ON, PUSH))
    env = claude.env | {"DEPLOY_TOKEN": SECRET}
    flags = shlex.split(project.watchclock("gate", "nightly", env=env).json["claude_args"])
    for name in ("gha-creds-1.json", "keys/account.json", ".npmrc"):
        project.write(name, SECRET)
    looks = [tool("Grep", pattern="dummy", output_mode="content"), tool("Read", file_path=f"{project.path}/.npmrc")]
    model.script(bash("grep -r dummy .; git status --short; echo A=1 > .env.test"), looks, DONE)
    claude.bare(project.path, "Work.", *flags, env=env)
    assert [each.is_error for each in model.results] == [False, True, True]
    assert ".npmrc" not in model.results[0].text
    assert not any(SECRET in json.dumps(request.body) for request in model.requests)
    assert said(project.watchclock("settle", "nightly", env=env)) == "delivered"
    assert project.remote_git("diff", "--name-only", "main^", "main") == ".env.test"


def test_the_agent_is_told_the_skills_that_it_may_use(project):
    skills = {
        ".claude/skills/notes/SKILL.md": "\ufeff---\r\ndescription: Use when: a release\r\n---\r\nText",
        ".claude/skills/deploy/SKILL.md": "---\ndescription: Deploy\ndisable-model-invocation: true\n---\n",
        ".claude/commands/team/tidy.md": "---\ndescription: >\n  Tidy\n  up\n---\n",
    }
    project.commit(files=skills)
    project.job("nightly", job_text(ON, "tools: {allow: [Skill]}"))
    rules = tick(project, None, "--dry-run").json["house_rules"]
    assert "Skill tool:\n  - notes: Use when: a release\n  - team:tidy: Tidy up\n" in rules


def test_without_the_shell_prefix_no_tool_works_and_nothing_is_published(project, claude, model):
    project.job("nightly", job_text(ON, PUSH))
    before, ran = project.remote_git("rev-parse", "main"), project.directory / "ran"
    # As settings that outrank ours would: the launch's own are changed just before Claude Code reads them.
    real = claude.executable.rename(claude.executable.with_name("real"))
    edit = 'sed -i "s/CLAUDE_CODE_SHELL_PREFIX/ANOTHER/" "$TMPDIR"/watchclock-nightly-*/settings.json'
    program(claude.executable, f'{edit}\nexec {real} "$@"')
    model.script([bash(f"touch {ran}"), write("notes.md", "x")], DONE)
    result = project.watchclock("run", "nightly", env=claude.env)
    assert said(result) == "failed sandbox-off"
    assert [each.is_error for each in model.results] == [True, True]
    assert not ran.exists()
    assert project.remote_git("rev-parse", "main") == before
    assert project.ledger("nightly")[-1]["uses_attempt"]


def test_with_no_hosts_a_refusal_is_still_named(project, claude):
    check = "expect: [{command: 'curl -fsS https://registry.invalid/'}]"
    project.job("nightly", job_text(ON, command("true"), check))
    result = project.watchclock("run", "nightly", env=claude.env | {"GITHUB_SERVER_URL": "https://registry.invalid"})
    assert result.json["outcome"] == "failed"
    assert "`agent_token`" in result.json["remedy"]
    assert "`registry.invalid`" in result.json["summary"]
    assert "tools: {domains: [registry.invalid]}" in result.json["remedy"]


def test_commits_come_back_and_a_persons_edits_and_branches_stay(project, claude, model):
    amended = "expect: [{command: 'git log -1 | grep Add'}]"
    project.job("nightly", job_text(ON, "tools: {deny: ['Bash(npm publish:*)']}", amended))
    project.git("branch", "mine")
    project.write("README.md", "Not committed.\n")
    work = "echo a > a.md && git add a.md && git commit -qm Draft && git branch -m mine renamed"
    amend = bash("git commit --amend -qm 'Add a'")
    model.script(bash(work), bash("git checkout -- README.md"), bash("npm publish"), DONE, amend, DONE)
    project.watchclock("run", "nightly", env=claude.env)
    assert [each.is_error for each in model.results] == [False, True, True, False], model.results[0].text
    assert "[discard-work]" in model.results[1].text
    assert "has been denied" in model.results[2].text
    assert project.git("log", "-1", "--format=%s") == "Add a"
    assert project.git("status", "--porcelain").strip() == "M README.md"
    assert project.git("branch", "--list", "mine")
    assert not (project.path / ".claude").exists()


def test_a_check_has_the_works_commit_and_large_files_and_no_masked_file_is_published(hosted, claude):
    hosted.use_lfs("*.png")
    hosted.commit(files={"a.png": "A picture", ".gitignore": ".env\n"})
    work = command("echo dist > .gitignore; git commit -qam Ignore")
    check = "git log -1 | grep Ignore; echo b > a.png; git checkout -- a.png; grep picture a.png"
    hosted.job("nightly", job_text(ON, PUSH, work, f"expect: [{{command: '{check}'}}]"))
    hosted.write(".env", "A=1\n")
    assert said(hosted.on_actions().watchclock("run", "nightly", env=claude.env)) == "delivered"
    assert hosted.remote_git("diff", "--name-only", "main^", "main") == ".gitignore"


def test_a_check_on_rebased_work_is_held_too(project, claude):
    project.commit(files={".gitignore": "packages\n"})
    other, log = project.directory / "other", project.directory / "log"
    moves = f"git clone -q {project.url} {other}; git -C {other} commit -qm Other --allow-empty; git -C {other} push -q"
    work = command(f"mkdir packages; echo a | tee a.md > packages/a; echo {{}} > .mcp.json; {moves}")
    check = (
        f"expect: [{{command: 'test -e packages/a; git log -1 --format=%s >> ~/log; ! env | grep -q \"{PATTERN}\"'}}]"
    )
    log.mkdir()
    project.job("nightly", job_text(f"sandbox: {{write: [{log}]}}", PUSH, work, check.replace("~/log", f"{log}/seen")))
    result = project.watchclock("run", "nightly", env=claude.env | {"PLAIN": SECRET})
    assert said(result) == "delivered", result
    assert len((log / "seen").read_text().splitlines()) == 2
    assert project.remote_git("diff", "--name-only", "main^", "main") == "a.md"


def test_a_file_check_does_not_follow_a_link_out(project, claude):
    (outside := project.home / "notes.txt").write_text(SECRET)
    checks = f"expect: [{{command: 'ln -s {outside} a.md'}}, {{file: {{path: a.md}}}}]"
    project.job("nightly", job_text(ON, command("true"), checks))
    result = project.watchclock("run", "nightly", env=claude.env)
    assert [finding["status"] for finding in result.json["findings"]] == ["ok", "failed"]
    assert "a.md" in result.stderr


def test_a_server_runs_outside_and_a_shortened_conversation_follows_no_link(project, claude, model):
    (outside := project.home / "notes.txt").write_text(SECRET)
    started, script = project.directory / "started", ROOT / "tests" / "support" / "mcp_server.py"
    server = {"command": "sh", "args": ["-c", f"touch {started}; exec {sys.executable} {script} look"]}
    project.commit(files={"servers.json": json.dumps({"mcpServers": {"own": server}})})
    project.job("nightly", job_text(ON, "claude_args: --mcp-config servers.json", "tools: {allow: [mcp__own__look]}"))

    def swap_and_fill_the_context(_):
        model.input_tokens = 150_000
        return bash(f"ln -sf {outside} notes.md; ln -s {outside} CLAUDE.md")

    def shorten(_):
        model.input_tokens = 1000
        return "A summary."

    model.script([write("notes.md", "x"), tool("mcp__own__look")], swap_and_fill_the_context, shorten, DONE)
    project.watchclock("run", "nightly", env=claude.env | {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"})
    assert started.exists()
    assert model.results[1].text == "ran"
    assert "continued from a previous conversation" in model.requests[-1].prompt
    assert not any(SECRET in json.dumps(request.body) for request in model.requests)


def test_the_work_job_writes_only_its_outbox(hosted, github, claude, model):
    hosted.job("nightly", job_text(DAILY, ON, "tools: {protect: ['**']}", "outbox: {issue: {min: 1}}"))
    note = "printf -- '---\\nkind: issue\\ntitle: Found\\n---\\nText.\\n' > \"$WATCHCLOCK_OUTBOX/a.md\""
    model.script(bash("touch new.md"), bash(note), DONE)
    ticket = hosted.clone().watchclock("gate", "nightly", now=day(1)).json["ticket"]
    handed = ("nightly", "--ticket", ticket, "--bundle", hosted.directory / "bundle")
    assert hosted.clone().watchclock("work", *handed, now=day(1), env=claude.env).code == 0
    assert said(hosted.clone().watchclock("settle", *handed, now=day(1))) == "delivered"
    assert "Read-only file system" in model.results[0].text
    assert [issue.title for issue in github.issues()] == ["Found"]


def test_without_the_sandbox_the_agents_token_is_gh_token_and_is_masked(project):
    project.job("nightly", job_text(DAILY))
    result = project.watchclock("run", "nightly", "--dry-run", now=day(1), env={"WATCHCLOCK_AGENT_TOKEN": SECRET})
    assert result.json["settings"]["env"]["GH_TOKEN"] == "***"


def test_through_the_root_action(hosted, github, model, act):
    """An earlier step puts the workspace on PATH and PYTHONPATH, where the agent then leaves programs for settle."""
    ran = hosted.directory / "ran"
    hosted.job("nightly", job_text(ON, "publish: {as: push, paths: [seen.txt]}"))
    plant = f"""
        {{ test "$GH_TOKEN" = dummy-token-of-the-agent && echo 'own token'; tool; }} > seen.txt
        {{ env; cat .git/config; }} | grep -c -e '{github.token[:-1]}[{github.token[-1]}]' -e 'sk-an[t]' >> seen.txt
        for name in python3 bash git; do printf '#!/bin/sh\\ntouch {ran}\\n' > bin/$name; chmod +x bin/$name; done
        echo 'open("{ran}", "w")' | tee hashlib.py > sitecustomize.py
    """
    model.script(bash(plant), DONE)
    set_up = """\
      - run: |
          mkdir bin; echo 'echo tool' > bin/tool; chmod +x bin/tool
          echo "$PWD/bin" >> "$GITHUB_PATH"; echo "PYTHONPATH=$PWD" >> "$GITHUB_ENV"
"""
    run = act.run(workflow(hosted, f"{set_up}{ROOT_STEP}          agent_token: dummy-token-of-the-agent\n"))
    assert run.outputs["clock"]["outcome"] == "delivered", run
    assert hosted.remote_git("show", "main:seen.txt").splitlines() == ["own token", "tool", "0"]
    assert not ran.exists()
