import os
import shutil

import pytest

from support.scoped_checks import CLAUDE, LONG_AGO, begin_run, look

BEFORE = {"log.md": "# Log\none\n\n", "docs/a.md": "", "docs/b.md": "b\n", ".gitignore": "out/\n"}
CASES = {
    "there": ({}, "path: log.md", "ok"),
    "missing": ({}, "path: new.md", "failed"),
    "a folder": ({}, "path: docs/", "ok"),
    "a star stays in its folder": ({}, "path: '*a.md'", "failed"),
    "two stars cross folders": ({"x/y/報告.md": "a"}, "path: '**/報告.md', changed: true", "ok"),
    "unchanged": ({}, "path: log.md, changed: true", "failed"),
    "saved again as it was": ({"log.md": BEFORE["log.md"]}, "path: log.md, changed: true", "failed"),
    "only changed files are judged": ({"docs/c.md": "c"}, "path: docs/*.md, changed: true, min_bytes: 1", "ok"),
    "or else all are": ({}, "path: docs/*.md, min_bytes: 1", "failed"),
    "left alone": ({"log.md": "x"}, "path: docs, changed: false", "ok"),
    "not left alone": ({"docs/a.md": "x"}, "path: docs, changed: false", "failed"),
    "too large": ({}, "path: log.md, max_bytes: 5", "failed"),
    "just short enough": ({"s.md": "a\r\nb\r\n"}, "path: s.md, max_lines: 2", "ok"),
    "a last line with no end": ({"s.md": "a\nb\nc"}, "path: s.md, max_lines: 2", "failed"),
    "BOM and CRLF": ({"s.md": "\ufeffDone\r\nx\r\n"}, "path: s.md, matches: ^Done$", "ok"),
    "not UTF-8": ({"s.md": "済".encode("cp932")}, "path: s.md, matches: 済", "unknown"),
    "lines in any encoding": ({"s.md": "済\r\n済".encode("cp932")}, "path: s.md, max_lines: 1", "failed"),
    "brackets in a name": ({"app/[id]/page.md": "a"}, "path: 'app/[id]/*.md', changed: true", "ok"),
    "brackets as a pattern": ({}, "path: 'docs/[ax].md'", "ok"),
    "appended": ({"log.md": "# Log\none\ntwo\n"}, "path: log.md, appended: true, matches: two", "ok"),
    "appended on Windows": ({"log.md": "\ufeff# Log\r\none\r\n\r\ntwo\r\n"}, "path: log.md, appended: true", "ok"),
    "a new file is appended": ({"new.md": "a"}, "path: new.md, appended: true", "ok"),
    "rewritten": ({"log.md": "# Log\ntwo\nthree\n"}, "path: log.md, appended: true", "failed"),
    "only blank rows added": ({"log.md": "# Log\none\n\n\n"}, "path: log.md, appended: true", "failed"),
    "only old text matches": ({"log.md": "# Log\none\ntwo\n"}, "path: log.md, appended: true, matches: one", "failed"),
    "an ignored output": ({"out/a.html": "a"}, "path: out/*.html, changed: true", "ok"),
    "an ignored log": ({"out/a.log": "a"}, "path: out/a.log, appended: true", "unknown"),
}


@pytest.mark.parametrize(("written", "options", "status"), CASES.values(), ids=CASES)
def test_in_a_run(project, written, options, status):
    for path, content in BEFORE.items():
        project.write(path, content)
    run = begin_run(project)
    for path, content in written.items():
        project.write(path, content)
    [finding] = look(project, f"file: {{{options}}}", run)
    assert finding.status == status, finding


def test_an_ignored_file_is_dated_by_its_time_unless_it_is_state(project):
    project.write(".gitignore", "*.txt\n")
    os.utime(project.write("stale.txt", "a"), (0, 0))
    project.write("state.txt", "a\n")
    run = begin_run(project, state=("state.txt",))
    project.write("state.txt", "a\nb\n")
    findings = look(project, "[file: {path: stale.txt, changed: true}, file: {path: state.txt, appended: true}]", run)
    assert [finding.status for finding in findings] == ["failed", "ok"]


def test_a_deleted_file_was_not_left_alone(project):
    project.commit(files={"docs/a.md": "a", "docs/b.md": "b"})
    run = begin_run(project)
    (project.path / "docs/a.md").unlink()
    assert look(project, "file: {path: docs, changed: false}", run)[0].summary == "docs/a.md was deleted."


def test_outside_a_run_history_decides_even_in_a_fresh_shallow_clone(hosted):
    hosted.commit(files={"old.md": "a\n", "log.md": "a\n"}, date=LONG_AGO)
    hosted.commit(files={"log.md": "a\nb\n"})
    hosted.push()
    clone = hosted.clone(depth=1)
    os.utime(clone.write("stray.md", "a"), (0, 0))
    clone.write("draft.md", "a")
    cases = {"old.md": "failed", "log.md": "ok", "stray.md": "failed", "draft.md": "ok"}
    assert {path: look(clone, f"file: {{path: {path}, appended: true}}")[0].status for path in cases} == cases


def test_for_a_run_that_died_elsewhere_only_its_own_commits_change_files(hosted, github):
    run = begin_run(hosted, baseline=None)
    github.git.commit("main", {"theirs.md": "a"})
    github.git.commit("main", {"ours.md": "a"}, author=CLAUDE)
    hosted.pull()
    findings = look(hosted, "[file: {path: theirs.md, changed: true}, file: {path: ours.md, changed: true}]", run)
    assert [finding.status for finding in findings] == ["failed", "ok"]


def test_what_a_run_only_pulled_is_not_its_change(project):
    project.commit(files={"docs/old.md": "a", "both.md": "a\n"}, date=LONG_AGO)
    project.push()
    run, person = begin_run(project), project.clone()
    person.commit(files={"docs/new.md": "a", "docs/old.md": None, "both.md": "a\nb\n"})
    person.commit(files={"api.md": "a"}, author=CLAUDE, committer="GitHub <noreply@github.com>")
    person.push()
    project.commit(files={"ours.md": "a"})
    project.pull()
    project.write("both.md", "a\nb\nc\n")
    cases = {
        "path: docs, changed: true": "failed",
        "path: docs, changed: false": "ok",
        "path: ours.md, changed: true": "ok",
        "path: api.md, changed: true": "ok",
        "path: both.md, appended: true, matches: c": "ok",
        "path: both.md, appended: true, matches: b": "failed",
    }
    assert {options: look(project, f"file: {{{options}}}", run)[0].status for options in cases} == cases


def test_outside_a_repository(project):
    shutil.rmtree(project.path / ".git")
    assert look(project, "file: {path: README.md, changed: true}")[0].status == "ok"
    os.utime(project.path / "README.md", (0, 0))
    assert look(project, "file: {path: README.md, changed: true}")[0].status == "failed"
