import pytest

from support.git import run_git
from support.scoped_checks import ACTIONS, CLAUDE, look

NOW = "2026-10-12T12:00:00Z"  # A Monday.
DAY = 86_400


def beat(project, options="", now=NOW):
    return look(project, f"heartbeat: {{{options}}}", now=now)[0]


def add_metrics(project, count):
    """Puts that many routine commits on the remote's main, in one process."""
    commits = (
        f"commit refs/heads/main\ncommitter {ACTIONS} {1_791_700_000 + number} +0000\ndata 0\n"
        f"{'' if number else 'from refs/heads/main^0' + chr(10)}M 644 inline metrics\ndata 4\n{number:04}\n"
        for number in range(count)
    )
    run_git(project.remote, "fast-import", "--quiet", stdin="".join(commits).encode())


THRESHOLDS = [
    ("max_age: 2d", "2026-10-07T09:30:00Z", "ok"),
    ("max_age: 2d", "2026-10-07T09:30:01Z", "failed"),
    ("", "2026-10-12T09:00:00Z", "ok"),
    ("", NOW, "failed"),
    ("max_age: 1d, since: 2026-10-10, grace: 1w", NOW, "waiting"),
    ("schedule: '0 9 * * mon,thu'", "2026-10-12T08:00:00Z", "ok"),
    ("schedule: '0 9 * * mon,thu'", NOW, "waiting"),
    ("schedule: '0 9 * * mon,thu'", "2026-10-13T10:00:00Z", "failed"),
    ("schedule: '0 9 * * mon,thu', timezone: Asia/Tokyo", "2026-10-13T01:00:00Z", "failed"),
    ("schedule: '0 9 * * mon,thu', misses: 1", "2026-10-09T10:00:00Z", "failed"),
    ("schedule: '0 * * * *', misses: 3", "2026-10-05T13:01:00Z", "failed"),
]


def test_thresholds(project):
    project.commit(files={"a": "a"}, date="2026-10-05T09:30:00Z", author_date="2026-01-01T00:00:00Z")
    project.push()
    assert [(options, now, beat(project, options, now).status) for options, now, _ in THRESHOLDS] == THRESHOLDS


def test_it_reads_the_remotes_default_branch_and_nothing_else(project):
    other = project.clone()
    work = other.commit(files={"a": "a"}, date="2026-10-02T12:00:00Z")
    other.push()
    other.commit(files={"b": "b"}, date=NOW)
    other.push("HEAD:refs/heads/orphaned")
    project.commit("Never pushed", files={"c": "c"}, date=NOW)
    evidence = beat(project).evidence
    assert (evidence["sha"], evidence["age_seconds"], evidence["source"]) == (work, 10 * DAY, "remote")
    assert beat(project, "branch: orphaned").status == "ok"
    assert beat(project, "branch: absent").status == "failed"


def test_a_persons_merge_of_routine_commits_is_not_work(project):
    project.git("switch", "--quiet", "--create", "bump")
    project.commit(files={"lock": "2"}, author=ACTIONS, date=NOW)
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "bump", env={"GIT_COMMITTER_DATE": NOW})
    project.push()
    assert {ignored["reason"] for ignored in beat(project).evidence["ignored"]} == {"a merge", "routine automation"}


def test_an_old_date_on_top_does_not_hide_newer_work(project):
    work = project.commit(files={"a": "a"}, date="2026-10-10T00:00:00Z")
    project.commit(files={"lock": "2"}, author=ACTIONS, date=NOW)
    project.commit(files={"b": "b"}, date="2026-09-01T00:00:00Z")
    project.push()
    assert beat(project).evidence["sha"] == beat(project, "branch: origin/main").evidence["sha"] == work


def test_no_work_at_all_is_a_failure(project):
    finding = beat(project, "authors: nobody")
    assert (finding.status, finding.evidence["sha"], finding.evidence["age_seconds"]) == ("failed", None, None)


def test_a_shallow_clone_is_deepened_or_else_unknown(hosted):
    work = hosted.commit(files={"a": "a"}, date="2026-10-10T12:00:00Z")
    hosted.push()
    add_metrics(hosted, 150)
    assert beat(hosted.clone(depth=1)).evidence["sha"] == work

    stranded = hosted.clone(depth=1)
    stranded.git("remote", "remove", "origin")
    finding = beat(stranded)
    assert finding.status == "unknown" and "shallow" in finding.summary


def test_a_local_copy_can_show_work_but_not_its_absence(project):
    project.commit(files={"a": "a"}, date=NOW)
    project.push()
    project.git("remote", "set-url", "origin", str(project.directory / "gone.git"))
    assert "local copy of main" in beat(project).summary
    assert (beat(project).status, beat(project, now="2027-01-01T00:00:00Z").status) == ("ok", "unknown")
    project.git("remote", "remove", "origin")
    assert beat(project, now="2027-01-01T00:00:00Z").status == "failed"


def test_it_stops_at_the_first_work_commit(project):
    """Older history is damaged, and reading it would be an error."""
    damaged = project.commit(files={"a": "a"})
    for number in range(3):
        project.commit(files={"a": str(number)}, date=NOW)
    project.git("remote", "remove", "origin")
    (project.path / ".git/objects" / damaged[:2] / damaged[2:]).unlink()
    assert (beat(project).status, beat(project, "authors: nobody").status) == ("ok", "unknown")


def test_replay_lists_when_it_would_have_rung(project):
    for day in ("01", "03", "20"):
        project.commit(files={"a": day}, author=CLAUDE, date=f"2026-09-{day}T00:00:00Z")
    project.push()
    result = project.watchclock("heartbeat", "--max-age", "6d", "--author", "x, claude[bot]", "--replay", now=NOW)
    assert result.json["findings"][0]["evidence"]["replay"] == [
        {"rang": "2026-09-09T00:00:00Z", "recovered": "2026-09-20T00:00:00Z"},
        {"rang": "2026-09-26T00:00:00Z", "recovered": None},
    ]


@pytest.mark.parametrize(("flag", "value"), [("--max-age", "six"), ("--subject", "("), ("--alert", "ture")])
def test_a_wrong_flag_names_its_value(project, flag, value):
    result = project.watchclock("heartbeat", flag, value)
    assert result.code == 2 and repr(value) in result.stderr


def test_a_bare_repository_and_its_mirror_are_read_like_a_clone(project):
    work = project.commit(files={"a": "a"}, date=NOW)
    project.push()
    add_metrics(project, 3)
    mirror = project.directory / "mirror.git"
    project.git("clone", "--quiet", "--mirror", str(project.remote), str(mirror))
    for repository in (project.remote, mirror):
        result = project.watchclock("heartbeat", "-C", str(repository), "--path", "a", now=NOW)
        assert (result.code, result.json["findings"][0]["evidence"]["sha"]) == (0, work)
