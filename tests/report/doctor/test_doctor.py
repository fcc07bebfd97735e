"""Each thing that a first run would meet is found, and named with its remedy."""

from dataclasses import dataclass, field

import pytest

from support.doctoring import FILE, STEP, about, as_admin, doctor, everything, set_up, troubles
from support.github.faults import ALWAYS
from support.ticking import DAILY, RESEARCH, ROOT_STEP, WORKFLOW, job_text

GOOD = WORKFLOW + STEP
PUSH = "publish: {as: push}"
CONFIG = ".github/watchclock/config.yml"
BRANCHES = "ledger: {branch_prefix: claude/ledger}\n"
BOTH_KEYS = GOOD + "          claude_code_oauth_token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}\n"
RIGHTS = "    permissions: {actions: read, contents: write, issues: write, pull-requests: write}\n"
NO_RIGHTS = GOOD.replace(RIGHTS, "").replace("permissions: {}\n", "")
HOOK = GOOD + "        env:\n          HOOK: ${{ secrets.hook_url }}\n"


@dataclass
class Case:
    """Faults that do not bear on each other share a repository, since each run of doctor takes a second."""

    expected: list  # For each finding that is not ok, in order: "status check: words in its text".
    keys: tuple = ()
    workflow: str | None = GOOD
    config: str = ""
    github: dict = field(default_factory=dict)  # The fake's settings.


CASES = {
    "the usual first mistakes": Case(
        ["failed workflow: Replace OWNER", "failed ledger: ledger.branch_prefix", "failed secrets: ANTHROPIC_API_KEY",
         "failed pull-requests: create and approve", "failed labels: gh label create 'to do'",
         "failed issues: no alert"],
        (RESEARCH, "when: {pulls: {label: to do}}"),
        WORKFLOW + ROOT_STEP,
        github={"allowed_refs": ["refs/heads/"], "secrets": {"CLAUDE_CODE_OAUTH_TOKEN"},
                "actions_may_open_pulls": False, "has_issues": False},
    ),
    "a workflow's mistakes": Case(
        ["failed workflow: forse", "failed secrets: no key", "failed permissions: pull-requests: write",
         "failed branch-rules: publish.branch", "failed branch-rules: cannot be merged", "failed alerts: nobody",
         "failed launch: bypassPermissions", "unknown drill: cannot start"],
        workflow=GOOD.replace("anthropic_api_key", "#").replace(", pull-requests: write", "")
        + "          forse: true\n          claude_args: --permission-mode bypassPermissions\n",
        config="alerts: {assignees: []}",
        github={"rules": [("watchclock/*", "creation"), ("main", "required_signatures")]},
    ),
    "a protected branch": Case(
        ["failed ledger: claude/ledger/", "failed ledger: claude/ledger/jobs/nightly",
         "failed secrets: gh secret set HOOK_URL", "failed permissions: contents: write",
         "failed branch-rules: as: pr", "failed alerts: team", "failed alerts: no such user"],
        (PUSH,),
        NO_RIGHTS + HOOK.removeprefix(GOOD),
        BRANCHES + "alerts: {assignees: [acme/ops, octokat]}",
        {"protected_branches": {"main"}, "rules": [("claude/*", "update")], "non_users": {"octokat"}},
    ),
    "an agent that pushes": Case(
        ["unknown ledger: deleting", "failed secrets: CLAUDE_CODE_OAUTH_TOKEN", "failed issues: `issue` check",
         "failed branch-rules: ssh_signing_key", "failed issues: no alert"],
        ("tools: {allow: ['Bash(git push origin HEAD)']}", "expect: [issue]"),
        BOTH_KEYS,
        BRANCHES,
        {"rules": [("claude/*", "deletion"), ("main", "required_signatures")], "secrets": set(), "has_issues": False},
    ),
    "a runner that cannot do the job": Case(
        ["failed sandbox: on macos-15", "failed workflow: actions/checkout", "failed workflow: settle",
         "failed permissions: agent_token"],
        ("sandbox: true", "expect: [issue]"),
        GOOD.replace("ubuntu-latest", "macos-15").replace("actions/checkout", "actions/setup-node")
        .replace("watchclock@", "watchclock/actions/gate@").replace("anthropic_api_key", "#"),
    ),
    "no workflow": Case(
        ["failed config: config.yml", "failed workflow: No workflow starts nightly",
         "unknown branch-rules: commit_message_pattern"],
        ("run: 'true'", RESEARCH), None, "limts: {}", {"rules": [("watchclock/*", "commit_message_pattern")]},
    ),
    "all is well with a pull request": Case(
        [],
        (RESEARCH,),
        BOTH_KEYS.replace("job: nightly", "job: ${{ matrix.job }}").replace(
            RIGHTS, RIGHTS + "    environment: live\n    strategy: {matrix: {job: [nightly]}}\n"
        ) + "        env:\n          A: ${{ secrets.a }}\n          B: ${{ secrets['B'] }}\n"
        + "          C: ${{ secrets.C }} # Optional.\n",
        github={"organization_secrets": {"A"}, "environment_secrets": {"live": {"B"}},
                "rules": [("*", "pull_request")]},
    ),
    "all is well with a push": Case(
        [],
        (PUSH, "when: {issues: {label: READY}}"),
        NO_RIGHTS,
        BRANCHES,
        {"default_workflow_permissions": "write", "actions_may_open_pulls": False, "allowed_refs": ["refs/heads/"],
         "labels": {"ready": "Ready"}, "rules": [("*", "non_fast_forward")]},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_each_fault_is_one_finding_and_nothing_is_left(hosted, github, name):
    case = CASES[name]
    as_admin(hosted, github)
    set_up(hosted, *case.keys, workflow=case.workflow, files={CONFIG: case.config})
    vars(github).update(case.github)
    before = everything(hosted)
    result = doctor(hosted)
    assert troubles(result) == [each.partition(": ")[0] for each in case.expected], result.stdout
    for finding, expected in zip(
        (f for f in result.json["findings"] if f["status"] != "ok"), case.expected, strict=True
    ):
        assert expected.partition(": ")[2] in finding["summary"] + finding["remedy"]
    assert result.code == bool(case.expected)
    assert (everything(hosted), github.writes()) == (before, [])


def test_what_init_writes_is_healthy_once_its_steps_are_done(hosted, github):
    as_admin(hosted, github)
    for args in (["agent"], ["issue-to-pr", "--isolated"], ["watch"]):
        needs = hosted.watchclock("init", *args, "--uses", "acme/watchclock@v1").json["needs"]
        assert "watchclock doctor" in needs[-1]
    assert "is not on main" in about(doctor(hosted, "agent"), "workflow")["summary"]
    hosted.commit()
    hosted.push()
    github.add_label("ready")
    result = doctor(hosted)
    assert (result.code, result.json["status"], troubles(result)) == (0, "ok", [])
    assert about(result, "alerts")["evidence"] == {"recipients": ["acme"], "jobs": ["agent", "issue-to-pr"]}
    assert (
        sum(request.path.endswith("/git-receive-pack") for request in github.git_requests) == 2 * 3
    )  # One probe a run.


def test_an_edit_that_was_not_pushed_a_pause_and_a_disabled_workflow_are_named(hosted, github):
    as_admin(hosted, github)
    set_up(hosted)
    hosted.watchclock("pause", "nightly", "--ledger", "origin", now="2026-10-01T00:00:00Z")
    hosted.write(FILE, GOOD + "# More.\n")
    github.add_workflow("nightly.yml", state="disabled_inactivity")
    result = doctor(hosted)
    assert troubles(result) == ["waiting workflow", "waiting job", "failed workflow"]
    assert "gh workflow enable nightly.yml" in about(result, "workflow")["remedy"]


def test_what_a_runs_token_may_not_read_is_unknown(hosted, github):
    set_up(hosted, PUSH)
    github.protect("main")
    result = doctor(hosted)
    assert (result.code, troubles(result)) == (3, ["unknown secrets", "unknown workflow", "unknown branch-rules"])
    assert "/acme/demo/settings/secrets/actions" in about(result, "secrets")["remedy"]


def test_with_no_token_the_files_and_the_drill_are_still_checked(hosted):
    set_up(hosted, "expect: [{file: README.md}]")
    result = doctor(hosted, env={"GITHUB_TOKEN": None})
    assert [each for each in troubles(result) if not each.startswith("unknown")] == ["failed drill"]
    assert "gh auth token" in about(result, "github")["remedy"]


@pytest.mark.parametrize(("value", "status"), [("", "failed"), ("https://example.com/s3cr3t", "ok"), (None, "unknown")])
def test_on_actions_a_secret_is_judged_by_its_value(hosted, value, status):
    set_up(hosted, PUSH, workflow=HOOK)
    result = doctor(hosted.on_actions("workflow_dispatch"), env={"HOOK": value, "ANTHROPIC_API_KEY": "sk-ant-dummy"})
    assert (result.json["status"], about(result, "secrets")["status"]) == (status, status)
    assert "s3cr3t" not in result.stdout + hosted.summary()


def test_a_schedule_that_runs_doctor_in_place_of_the_work_is_red(hosted):
    set_up(hosted, PUSH)
    inputs = {"WATCHCLOCK_DOCTOR": "true", "WATCHCLOCK_FILLED_INPUTS": "anthropic_api_key=true github_token=true"}
    assert troubles(hosted.on_actions().watchclock("gate", "nightly", env=inputs)) == ["failed workflow"]
    assert hosted.outputs()["decision"] == "skip"
    assert (hosted.watchclock("settle").json["decision"], hosted.ledger("nightly")) == ("skip", [])


def test_a_token_that_cannot_push_is_named(hosted, github):
    set_up(hosted)
    github.permissions["contents"] = "read"
    found = about(doctor(hosted), "ledger")
    assert (found["status"], "contents: write" in found["remedy"]) == ("failed", True)


@pytest.mark.parametrize("pushes_before", [0, 2])
def test_the_probe_is_removed_when_a_reply_is_lost(hosted, github, pushes_before):
    set_up(hosted)
    github.faults.lose_reply("POST", "/git-receive-pack$", after=pushes_before)
    result = doctor(hosted)
    assert hosted.remote_git("for-each-ref", "refs/watchclock") == ""
    assert about(result, "ledger")["status"] == ("ok" if pushes_before == 2 else "unknown")


def test_a_probe_that_stays_is_named(hosted, github):
    set_up(hosted)
    github.faults.fail("POST", "/git-receive-pack$", status=502, times=ALWAYS, after=2)
    ref = about(doctor(hosted), "ledger")["evidence"]["ref"]
    assert hosted.remote_git("for-each-ref", "--format=%(refname)", "refs/watchclock") == ref


@pytest.mark.parametrize(("bypassers", "status"), [(set(), "failed"), ({"octocat"}, "ok")])
def test_a_local_job_needs_claude_and_its_token_may_bypass_a_rule(hosted, github, bypassers, status):
    as_admin(hosted, github)
    set_up(hosted, PUSH, workflow=None)
    hosted.watchclock("init", "--local", "cron", "--name", "nightly")
    github.add_rule("main", "pull_request")
    github.protect("main")
    github.bypassers = bypassers
    result = doctor(hosted, env={"PATH": "/usr/bin:/bin"})
    assert "`claude` is not on PATH" in about(result, "launch")["summary"]
    assert (about(result, "workflow")["status"], about(result, "branch-rules")["status"]) == ("ok", status)


def test_a_source_that_cannot_be_read_and_a_broken_file_hide_nothing_else(project):
    project.job("broken", "---\nschedule: often\n---\nWork.")
    project.job("rows", job_text(DAILY, "run: 'true'", "when: {command: exit 7}"))
    project.job("odd", job_text("expect: [{fiel: x}]"))
    project.write(".github/workflows/x.yml", "watchclock: [")
    found = troubles(doctor(project, "--ledger", "local"))
    assert found == ["failed workflow", "failed job", "failed job", "failed source", "failed drill"]


def test_a_job_that_does_not_exist_is_wrong_usage(project):
    assert (doctor(project).code, doctor(project, "nightly").code) == (2, 2)


def test_the_action_runs_doctor_with_the_runs_own_secrets_and_does_no_work(hosted, github, model, act):
    hosted.watchclock("init", "agent")
    hosted.commit()
    hosted.push()
    empty = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": ""}
    run = act.run(".github/workflows/agent.yml", "workflow_dispatch", inputs={"doctor": "true"}, secrets=empty)
    assert run.code == 1, run.log
    assert all(words in run.summary for words in ("| ok | ledger |", "| failed | secrets |", "| ok | drill |")), run.log
    assert (hosted.remote_git("for-each-ref", "refs/watchclock"), github.writes(), model.requests) == ("", [], [])


def test_an_inline_job_and_a_job_that_only_the_runner_names_are_found(project):
    inline = ROOT_STEP.replace("job: nightly", "prompt: Write the report.")
    workflow = WORKFLOW + inline.replace("OWNER/", "acme/") + '      - run: watchclock run "$JOB" --alert\n'
    set_up(project, workflow=workflow)
    findings = doctor(project).json["findings"]
    drills = {each["evidence"]["jobs"][0]: each["status"] for each in findings if each["check"] == "drill"}
    assert drills == {"nightly": "ok", "nightly-work": "failed"}
    assert "nightly is started by nightly.yml." in [each["summary"] for each in findings]
    assert about(doctor(project, "nightly-work"), "drill")["evidence"]["jobs"] == ["nightly-work"]


def test_a_repository_with_no_commit_is_told_to_make_one(project):
    project.git("update-ref", "-d", "HEAD")
    project.watchclock("init", "agent")
    result = doctor(project)
    assert "Commit the files" in about(result, "drill")["remedy"]
    assert about(result, "ledger")["status"] == "ok", result.stdout
