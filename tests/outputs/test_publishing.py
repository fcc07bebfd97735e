import shlex

import pytest

from support.ticking import DAILY, RESEARCH, command, day, job_text, said, tick

WRITE = 'mkdir -p research; echo "$WATCHCLOCK_SLOT" > research/a.md; echo ran >> "$HOME/runs"'
PUSH = "publish: {as: push}"


def files_on(project, branch):
    return project.remote_git("ls-tree", "-r", "--name-only", branch).split("\n")


def runs(project):
    return len((project.home / "runs").read_text().split())


def rival(project, path, text):
    """A command by which somebody else pushes while the job works."""
    other = project.clone()
    other.commit("A person's work", files={path: text})
    return f"git -C {shlex.quote(str(other.path))} push -q origin HEAD"


def test_a_draft_pull_request_holds_only_the_paths_and_links_its_issue(hosted, github):
    stray = "; echo x > stray.txt; echo x > .github/x.yml; echo s > STATE.md"
    publish = "publish: {paths: [research/**, .github/**, STATE.md], labels: [bot]}"
    keys = ("when: {issues: {label: research}}", "state: STATE.md", publish, "expect: [pr, comment]")
    hosted.job("nightly", job_text(*keys, command(WRITE + stray)))
    issue = github.add_issue("Ask @octocat [skip ci], fixes #9", labels=["research"])
    hosted.write("research/mine.md", "A person's edit")
    assert said(tick(hosted)) == "delivered"
    (pull,) = github.pulls()
    assert (pull.draft, pull.labels, f"Closes #{issue.number}" in pull.body) == (True, ["bot"], True)
    assert not any(word in pull.title for word in ("@octocat", "[skip ci]", "fixes #9"))
    assert hosted.remote_git("diff", "--name-only", "main", pull.head) == "research/a.md"
    assert "Watchclock-Work: nightly/1" in hosted.remote_git("log", "-1", "--format=%(trailers)", pull.head)
    assert [f"/pull/{pull.number}" in comment.body for comment in github.comments(issue.number)] == [True]
    assert hosted.git("status", "--porcelain", "-uall") == "?? research/mine.md"
    assert len(hosted.git("worktree", "list").splitlines()) == 1
    assert list((hosted.directory / "tmp").iterdir()) == []


def test_a_refused_pull_request_names_the_setting_and_only_the_publish_is_retried(hosted, github):
    hosted.job("nightly", job_text(DAILY, RESEARCH, command(WRITE)))
    github.actions_may_open_pulls = False
    refused = tick(hosted, day(1))
    assert (refused.code, said(refused)) == (1, "failed publish-failed")
    assert "Allow GitHub Actions to create and approve pull requests" in refused.json["remedy"]
    github.actions_may_open_pulls, github.allows_drafts = True, False
    assert said(tick(hosted, day(1, "03:12"))) == "skip waiting"
    assert said(tick(hosted, day(1, "04:00"))) == "skip done delivered"
    assert (len(github.pulls()), runs(hosted)) == (1, 1)


def test_a_lost_reply_and_a_lagging_list_give_one_pull_request(hosted, github):
    hosted.job("nightly", job_text(RESEARCH, command(WRITE)))
    github.faults.lose_reply("POST", "/pulls$")
    github.faults.lag("POST", "/pulls$", lists=1)
    assert (said(tick(hosted)), len(github.pulls())) == ("delivered", 1)


def test_a_fixed_branch_name_still_gives_each_slot_its_own_pull_request(hosted, github):
    hosted.job("nightly", job_text(DAILY, 'publish: {branch: docs, title: "Docs of {{ date }}"}', command(WRITE)))
    assert [said(tick(hosted, day(number))) for number in (1, 2)] == ["delivered"] * 2
    assert [pull.title for pull in github.pulls()] == ["Docs of 2026-10-01", "Docs of 2026-10-02"]
    assert github.pulls()[0].head == "docs"


def test_a_push_is_rebased_and_carries_any_kind_of_file(project):
    work = "printf '\\0\\1' > 画像.bin; echo x > 'a b.sh'; chmod +x 'a b.sh'; rm README.md; sh $HOME/rival"
    project.job("nightly", job_text(PUSH, command(work)))
    (project.home / "rival").write_text(rival(project, "theirs.md", "theirs"))
    assert said(tick(project)) == "delivered"
    project.pull()
    assert sorted(path.name for path in project.path.iterdir()) == [
        ".git",
        ".github",
        "a b.sh",
        "theirs.md",
        "画像.bin",
    ]
    assert project.git("ls-files", "-s", "a b.sh").startswith("100755")
    assert project.git("log", "-1", "--skip=1", "--format=%s") == "A person's work"


@pytest.mark.parametrize(("theirs", "why"), [("ours.md", "conflict"), ("forbidden.md", "once the work is rebased")])
def test_a_push_that_no_longer_fits_is_saved_and_never_forced(project, theirs, why):
    expect = "expect: [{command: test ! -e forbidden.md}]"
    project.job("nightly", job_text(PUSH, expect, command("echo ours > ours.md; sh $HOME/rival")))
    (project.home / "rival").write_text(rival(project, theirs, "theirs"))
    result = tick(project)
    assert (said(result), why in result.json["summary"]) == ("failed publish-failed", True)
    assert project.remote_git("log", "-1", "--format=%s", "main") == "A person's work"
    assert "git fetch origin refs/watchclock/jobs/nightly" in result.json["remedy"]


def test_a_job_that_pushes_to_another_branch_goes_on_from_there(project):
    project.job("nightly", job_text("publish: {as: push, branch: data}", command("echo line >> log.txt")))
    assert [said(tick(project)) for _ in range(2)] == ["delivered"] * 2
    assert project.remote_git("show", "data:log.txt") == "line\nline"
    assert "log.txt" not in files_on(project, "main")


@pytest.mark.parametrize("secret", ["$DEPLOY_TOKEN", "ghp_$(printf 'a%.0s' {1..36})"])
def test_a_secret_reaches_no_commit_ledger_or_log(project, secret):
    project.job(
        "nightly", job_text(PUSH, "state: S.md", command(f"echo {secret} | tee key.txt S.md; echo ok > ok.txt"))
    )
    result = tick(project, env={"DEPLOY_TOKEN": "hunter2-hunter2"})
    assert (said(result), "key.txt" in result.json["summary"]) == ("failed publish-failed", True)
    everything = project.remote_git("log", "--all", "-p") + result.stdout + result.stderr
    assert "hunter2" not in everything
    assert "ghp_aaaa" not in everything
    assert "ok.txt" not in files_on(project, "main")


def test_nothing_is_published_when_a_local_check_fails(project):
    project.job("nightly", job_text(PUSH, command(WRITE), 'expect: [{command: "false"}]'))
    assert said(tick(project)) == "failed missing-artifact"
    assert "research/a.md" not in files_on(project, "main")


@pytest.mark.parametrize(("keys", "expected"), [("", "failed missing-artifact"), ("allow_empty: true", "empty")])
def test_no_change_is_no_delivery(project, keys, expected):
    project.job("nightly", job_text(PUSH, command("true"), keys))
    assert said(tick(project)) == expected


def test_a_check_that_cannot_look_is_tried_again_without_the_work(hosted, github):
    hosted.job("nightly", job_text(DAILY, PUSH, command(WRITE), "expect: [{issue: {max: 0, min: 0}}]"))
    github.permissions["issues"] = github.permissions["pull_requests"] = "none"
    blind = tick(hosted, day(1))
    assert (blind.code, said(blind)) == (3, "waiting")
    github.permissions["issues"] = "read"
    assert (said(tick(hosted, day(1, "04:00"))), runs(hosted)) == ("skip done delivered", 1)


def test_the_gate_works_from_the_live_tip(hosted):
    hosted.job("nightly", job_text(PUSH, command("echo old > out.txt")))
    stale, runner = hosted.clone(), hosted.clone(depth=1).on_actions()
    hosted.commit(files={"input.txt": "fresh"})
    hosted.job("nightly", job_text(PUSH, command("cat input.txt >> out.txt")))
    assert [said(tick(clone)) for clone in (stale, runner)] == ["delivered"] * 2
    assert hosted.remote_git("show", "main:out.txt") == "freshfresh"


def test_settle_reads_the_frozen_job_whatever_the_work_did_to_it(project):
    path = project.job("nightly", job_text("expect: [{file: promised.md}]"))
    project.watchclock("gate", path)
    project.write(path, job_text("name: other"))
    assert said(project.watchclock("settle", path)) == "failed missing-artifact"


STOPS = "echo 'RESULT done={} stopped=1 reason=\"no access\"'"


def test_our_own_pull_request_does_not_vouch_for_work_that_the_run_disowns(hosted, github):
    hosted.job("nightly", job_text(RESEARCH, "expect: [pr]", command(f"{WRITE}; {STOPS.format(0)}")))
    assert (said(tick(hosted)), github.pulls()) == ("stopped", [])


def test_issues_stay_open_when_some_were_left_undone(hosted, github):
    keys = ("when: {issues: {label: go}, take: 2}", 'publish: {branch: "r/{{ slot }}"}')
    hosted.job("nightly", job_text(DAILY, *keys, command(f"{WRITE}; {STOPS.format(1)}")))
    for _ in range(2):
        github.add_issue(labels=["go"])
    assert said(tick(hosted, day(1))) == "delivered"
    assert [(pull.head, "Closes" in pull.body) for pull in github.pulls()] == [("r/2026-10-01T03-07-00Z", False)]


def test_a_commit_left_on_another_branch_is_not_nothing(project):
    work = "git switch -qc side; echo x > x; git add x; git commit -qm x; git switch -q --detach HEAD^"
    project.job("nightly", job_text(PUSH, "allow_empty: true", command(work)))
    assert said(tick(project)) == "failed missing-artifact"


def test_a_state_file_may_be_named_after_the_item(project):
    keys = ("when: {command: echo ../a}", 'state: ["s/{{ item }}.md"]', PUSH)
    project.job("nightly", job_text(*keys, command("mkdir s; echo kept > s/-a.md; touch work")))
    assert said(tick(project)) == "delivered"
    assert project.remote_git("show", "refs/watchclock/jobs/nightly:s/-a.md") == "kept"
    assert "s/-a.md" not in files_on(project, "main")


def test_another_items_failure_does_not_strand_finished_work(hosted, github):
    keys = ("when: {command: cat $HOME/items}", RESEARCH, "limits: {attempts: 2}")
    hosted.job("nightly", job_text(DAILY, *keys, command(f'test "$WATCHCLOCK_ITEM" = b; {WRITE}')))
    github.actions_may_open_pulls = False
    for item, clock in (("a", "04:00"), ("b", "05:00")):
        (hosted.home / "items").write_text(item)
        tick(hosted, day(1, clock))
    github.actions_may_open_pulls = True
    assert (tick(hosted, day(2)).json["outcome"], len(github.pulls()), runs(hosted)) == ("delivered", 1, 1)
