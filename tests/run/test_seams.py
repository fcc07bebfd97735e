"""What must hold for every key and every kind, because each is built once."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.ticking import DAILY, command, day, job_text, said, tick
from watchclock.base.errors import UsageError
from watchclock.checks.engine import KINDS, checks_of
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "job.schema.json").read_text())
# Commands get the values as variables, flags and rules are filled after they are split, and a name names the ledger.
# An item may not choose which variable enters the sandbox.
FILLED_ELSEWHERE = re.compile(r"(^|\.)(run|command|claude_args|allow|deny)$|^name$|^sandbox\.env$")
NEIGHBOURS = {"expect.table": {"done": "done"}, "expect.release": {"max": "1", "per": "1d"}}


def forms(schema):
    schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return [form for each in schema["anyOf"] for form in forms(each)] if "anyOf" in schema else [schema]


def text_keys(schema, path=()):
    """Each key that takes text, with a way to write the least front matter that holds it."""
    for form in forms(schema) if "any_of" not in path else ():
        if "string" in form.get("type", ""):
            yield ".".join(path), lambda text: text
        others = dict.fromkeys(form.get("required", ()), "x") | NEIGHBOURS.get(".".join(path), {})
        for name, inner in form.get("properties", {}).items():
            for key, write in text_keys(inner, (*path, name)):
                yield key, lambda text, name=name, write=write, others=others: others | {name: write(text)}


def as_a_run_reads_it(front_matter, values):
    job = parse_job(f"---\n{json.dumps(front_matter)}\n---\nWork.", "job.md", "job", parse_config()).bound(values)
    return job.keys, source_of(job), outputs_of(job), checks_of(job)


def takes_any_text(write):
    try:
        return bool(as_a_run_reads_it(write("a1"), {}))
    except UsageError:
        return False


TEXT_KEYS = {
    key: write for key, write in text_keys(SCHEMA) if not FILLED_ELSEWHERE.search(key) and takes_any_text(write)
}


def test_the_keys_of_every_seam_are_found():
    assert {"state", "when.changed", "when.table.path", "publish.branch", "expect.issue.title"} <= TEXT_KEYS.keys()


@pytest.mark.parametrize("key", TEXT_KEYS)
@settings(max_examples=3)
@given(name=st.sampled_from(["job", "item", "repository"]), value=st.text("abc019", min_size=1, max_size=5))
def test_a_placeholder_acts_as_its_value(key, name, value):
    write, values = TEXT_KEYS[key], {name: value}
    assert as_a_run_reads_it(write(f"a{{{{ {name} }}}}"), values) == as_a_run_reads_it(write(f"a{value}"), values)


def test_a_job_that_writes_what_it_watches_runs_once(project):
    project.commit(files={"nightly/a.txt": "a"})
    keys = ('when: {changed: ["{{ job }}/**"]}', "publish: {as: push, paths: ['**/a.txt']}", "state: nightly/S.md")
    project.job("nightly", job_text(*keys, command("echo more | tee -a nightly/{a.txt,S.md,not-published}")))
    assert [said(tick(project)) for _ in range(2)] == ["delivered", "skip idle"]


@pytest.mark.parametrize(("name", "branch"), [("job", "data-nightly"), ("date", "data-2026-10-01")])
def test_a_branch_with_a_placeholder_is_continued(project, name, branch):
    publish = f'publish: {{as: push, branch: "data-{{{{ {name} }}}}"}}'
    project.job("nightly", job_text('schedule: "7 * * * *"', publish, command("echo line >> log.txt")))
    assert [said(tick(project, day(1, clock))) for clock in ("03:10", "04:10")] == ["delivered"] * 2
    assert project.remote_git("show", f"{branch}:log.txt") == "line\nline"


def test_the_house_rules_show_a_check_with_its_values(project):
    project.job("nightly", job_text(DAILY, 'expect: [{issue: {title: "^Digest {{ job }}"}}]'))
    assert "^Digest nightly" in tick(project, day(1), "--dry-run").json["house_rules"]


ONE_OF_EACH = {
    "any_of": "{any_of: [issue]}",
    "command": "{command: test -e made.md}",
    "comment": "comment",
    "commit": "commit",
    "file": "{file: made.md}",
    "heartbeat": "{heartbeat: {max_age: 1d}}",
    "issue": "issue",
    "log": "{log: {path: made.md, max_age: 1d}}",
    "pr": "pr",
    "release": "{release: {path: made.md, max: 1, per: 1d}}",
    "result": "result",
    "table": "{table: {path: plan.md, due: due, done: done}}",
    "url": "{url: {url: 'http://127.0.0.1:1/{{ slug }}', each: 'none/*.md'}}",
}


@pytest.mark.parametrize("kind", KINDS.names)
def test_a_group_of_one_acts_as_its_member(project, kind):
    def ticks(name, check):
        project.job(name, job_text(DAILY, f"expect: [{check}]", command("echo RESULT done=1 stopped=0 | tee made.md")))
        project.job(f"{name}-agent", job_text(DAILY, f"expect: [{check}]"))
        worked = tick(project, day(1), job=name)
        (project.path / "made.md").unlink()
        gated = project.watchclock("gate", f"{name}-agent", now=day(1))
        return (
            worked.code,
            said(worked),
            gated.code,
            "watchclock table"
            in json.dumps(tick(project, day(2), "--dry-run", job=f"{name}-agent").json.get("settings")),
        )

    project.commit(files={"plan.md": "| task | due | done |\n|-|-|-|\n| a | 2030-01-01 | |\n"})
    assert ticks("group", f"{{any_of: [{ONE_OF_EACH[kind]}]}}") == ticks("alone", ONE_OF_EACH[kind])


@pytest.mark.parametrize("check", ["issue", "{any_of: [issue, pr]}"])
def test_a_post_that_was_listed_late_is_found_before_a_retry(hosted, github, check):
    github.set_time(day(1))
    hosted.job("nightly", job_text(DAILY, f"expect: [{check}]"))
    assert hosted.watchclock("gate", "nightly", now=day(1)).json["decision"] == "run"
    assert said(hosted.watchclock("settle", "nightly", now=day(1, "03:20"))) == "failed missing-artifact"
    github.add_issue(
        "Digest", f"<!-- Watchclock-Work: nightly/{day(1, '03:07')} -->", author="claude[bot]", at=day(1, "03:15")
    )
    assert said(hosted.watchclock("gate", "nightly", now=day(1, "04:00"))) == "skip done delivered"


SOURCES = {
    "issues": "{issues: {label: work}}",
    "table": "{table: {path: plan.md, due: due, done: done}}",
    "changed": "{changed: [plan.md]}",
    "command": f"{{command: echo {'long' * 60}}}",
}


@pytest.mark.parametrize("how", ["pr", "push"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_later_tick_delivers_what_settle_would_have(hosted, github, source, how):
    start = hosted.commit(files={"plan.md": "| task | due | done |\n|-|-|-|\n| a | 2026-09-01 | |\n"})
    issue = github.add_issue("The item's title", labels=["work"])

    def delivered(name, *, interrupted):
        publish = f'publish: {{as: {how}, branch: {name}, message: "Do {{{{ item }}}}"}}'
        work = command("echo done > out.md; echo kept > S.md")
        hosted.job(
            name, job_text(DAILY, f"when: {SOURCES[source]}", publish, "state: S.md", "expect: [{file: out.md}]", work)
        )
        if interrupted:
            github.allow_only_refs("refs/watchclock/")
            assert said(tick(hosted, day(1), job=name)) == "failed publish-failed"
            github.allow_only_refs("refs/")
        result = tick(hosted.clone(), day(1, "04:00"), job=name)
        seen = {
            "verdict": [
                result.json["outcome"],
                result.json["items"],
                [each["check"] for each in result.json["findings"]],
            ],
            "commit": hosted.remote_git("show", "--format=%an %B", name),
            "pulls": [(pull.title, pull.body) for pull in github.pulls() if pull.head == name],
            "comments": sum(name in comment.body for comment in github.comments(issue.number)),
            "ledger": hosted.remote_git("show", f"refs/watchclock/jobs/{name}:S.md"),
            "left": hosted.remote_git("ls-tree", "-r", "--name-only", f"refs/watchclock/jobs/{name}").count(".json\n"),
        }
        return json.dumps(seen).replace(name, start)

    assert delivered("job-b", interrupted=True) == delivered("job-a", interrupted=False)


@pytest.mark.parametrize("key", ["ANTHROPIC_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY"])
def test_no_program_of_a_user_sees_our_secrets(project, key):
    def noting(name):
        return json.dumps(f'env > "$HOME/{name}"')

    keys = (
        f"when: {{command: {noting('source')}}}",
        f"run: {noting('run')}",
        f"expect: [{{command: {noting('check')}}}]",
    )
    project.job("nightly", job_text(*keys))
    secrets = {"WATCHCLOCK_LEDGER_TOKEN": "for-the-ledger", key: "for-claude", "DEPLOY_TOKEN": "theirs"}
    assert said(tick(project, env=secrets)) == "delivered"
    seen = {
        name: [value for value in secrets.values() if value in (project.home / name).read_text()]
        for name in ("source", "run", "check")
    }
    assert seen == {"source": ["theirs"], "run": ["for-claude", "theirs"], "check": ["theirs"]}
