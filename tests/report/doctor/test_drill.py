"""The drill says what a real run that does nothing would be."""

import os
from datetime import timedelta

import pytest

from support.doctoring import about, as_admin, doctor, everything, set_up
from support.sandbox import program
from support.ticking import DAILY, RESEARCH, command, day, job_text, said, tick
from watchclock.base.yaml_document import load
from watchclock.checks.engine import parse_checks
from watchclock.report.doctor.drill import _with_short_timeout

TABLE = "| Task | Due | Done |\n|---|---|---|\n| one | 2026-10-01 | |\n"
ROWS = "when: {table: {path: T.md, key: Task, due: Due, done: Done}}"
STAMP = "publish: {as: push, paths: [T.md]}"
IDLE = command("true")
# name: keys, the drill's status, the verdict, the checks that passed
CASES = {
    "no-check": ([], "failed", "unverified", []),
    "old-file": (["expect: [{file: README.md}]"], "failed", "delivered", ["file"]),
    "changed-file": (["expect: [{file: {path: README.md, changed: true}}]"], "ok", "failed", []),
    "passing-tests": (["expect: [{command: test -f README.md}]"], "failed", "delivered", ["command"]),
    "tests-and-publish": ([RESEARCH, "expect: [{command: test -f README.md}]"], "ok", "failed", ["command"]),
    "a-check-writes": (["publish: {as: pr}", "expect: [{command: touch made.md}]"], "ok", "failed", ["command"]),
    "weak-alternative": (["expect: [{any_of: [{file: new.md}, {file: README.md}]}]"], "failed", "delivered", ["file"]),
    "own-word": (["tools: {allow: [WebFetch]}", "expect: [result]"], "failed", "unverified", ["result"]),
    "may-be-empty": ([RESEARCH, "allow_empty: true"], "ok", "failed", []),
    "outbox": (["outbox: {send: {run: 'true'}}"], "ok", "failed", []),
    "no-program": (["expect: [{command: no-such-program}]"], "unknown", "failed", []),
    "no-token": (["expect: [pr]"], "unknown", "failed", []),
    "stamp-only": ([ROWS, STAMP, "expect: [{file: T.md}]"], "failed", "delivered", ["file"]),
    "run-no-check": ([IDLE], "failed", "delivered", []),
    "run-old-file": ([IDLE, "expect: [{file: README.md}]"], "failed", "delivered", ["file"]),
    "run-new-file": ([IDLE, "expect: [{file: 'out/{{ date }}.md'}]"], "ok", "failed", []),
    "run-may-be-empty": ([IDLE, STAMP, "allow_empty: true"], "ok", "empty", []),
    "run-no-item": ([IDLE, "when: {command: exit 1}", "expect: [{file: '{{ item }}.md'}]"], "ok", "failed", []),
}  # fmt: skip


def test_each_job_gets_the_verdict_of_an_idle_run(project):
    jobs = {f".github/watchclock/{name}.md": job_text(DAILY, *case[0]) for name, case in CASES.items()}
    project.commit(files=jobs | {"T.md": TABLE})
    project.push()
    before = everything(project)
    drills = {
        each["evidence"]["jobs"][0]: each for each in doctor(project).json["findings"] if each["check"] == "drill"
    }
    assert everything(project) == before
    found = {
        name: (each["status"], each["evidence"]["outcome"], each["evidence"]["passed"]) for name, each in drills.items()
    }
    assert found == {name: case[1:] for name, case in CASES.items()}
    assert "README.md" in drills["old-file"]["summary"]
    assert "changed: true" in drills["old-file"]["remedy"]
    assert "allow_empty" in drills["may-be-empty"]["summary"]
    for name in ("run-no-check", "run-old-file", "run-new-file", "run-may-be-empty"):
        assert said(tick(project, day(2), job=name)).split()[0] == CASES[name][2], name


def test_the_work_never_runs_and_checks_see_a_copy_of_the_files_as_they_are(project, tmp_path):
    check = "test -f new.txt && test -f deps/tool && ! test -e README.md && echo x | tee deps/tool new.txt $TMPDIR/x"
    keys = command(f"touch {tmp_path}/ran"), f"expect: [{{command: '{check}'}}]"
    project.write(".github/watchclock/nightly.md", job_text(DAILY, *keys))
    for path, text in {".gitignore": "deps/\n", "deps/tool": "installed", "new.txt": "not committed"}.items():
        project.write(path, text)
    (project.path / "README.md").unlink()
    before = everything(project)
    assert about(doctor(project), "drill")["evidence"]["passed"] == ["command"]
    assert everything(project) == before
    assert not (tmp_path / "ran").exists()


def test_the_drill_starts_with_the_state_that_the_last_run_saved(project):
    project.job("nightly", job_text(DAILY, command("echo x > S.md"), "state: S.md", "expect: [{file: S.md}]"))
    tick(project.clone(), day(1), "--ledger", "origin")
    os.utime(project.path / ".github/watchclock/nightly.md", (1, 1))  # git would like to note that in its index.
    before = everything(project)
    assert about(doctor(project, "--ledger", "origin"), "drill")["status"] == "failed"
    assert everything(project) == before


@pytest.mark.parametrize(("check", "status"), [("issue", "ok"), ("commit", "ok"), ("{url: URL}", "failed")])
def test_remote_checks_look_at_the_real_remote(hosted, github, check, status):
    as_admin(hosted, github)
    github.private = False
    github.add_issue("An old one", at="2026-09-01T00:00:00Z")
    set_up(hosted, "expect:", "  - " + check.replace("URL", f"'{github.url}/repos/acme/demo'"))
    assert about(doctor(hosted), "drill")["status"] == status
    assert github.writes() == []


def test_a_slow_command_is_cut_short_also_in_a_group():
    [group] = parse_checks(load("any_of: [{command: make}, {command: {run: make, timeout: 5s}}]", "expect"))
    assert [leaf.timeout for leaf in _with_short_timeout(group).leaves] == [timedelta(seconds=30), timedelta(seconds=5)]


@pytest.mark.parametrize(("starts", "sandbox", "drill"), [(True, "ok", "failed"), (False, "failed", "unknown")])
def test_the_drill_runs_in_the_jobs_sandbox_or_not_at_all(project, tmp_path, starts, sandbox, drill):
    project.job("nightly", job_text(DAILY, "sandbox: true", f"expect: [{{command: 'touch {tmp_path}/out || true'}}]"))
    if not starts:
        project.env["PATH"] = f"{program(tmp_path / 'bin/bwrap', 'exit 1').parent}:{project.env['PATH']}"
    before = everything(project)
    result = doctor(project)
    assert (about(result, "sandbox")["status"], about(result, "drill")["status"]) == (sandbox, drill), result.stdout
    assert (everything(project), (tmp_path / "out").exists()) == (before, False)
