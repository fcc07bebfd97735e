import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.git import run_git
from support.github import ALWAYS, BOT
from support.watching import BORN, DAILY, checks, cli, install, starting, workflow

SOON, LATE, OVERDUE = "2026-10-01T03:30:00Z", "2026-10-01T06:00:00Z", "2026-10-03T00:00:00Z"


def dispatches(github):
    return [request for request in github.writes() if request.path.endswith("/dispatches")]


def put_ref(repository, key, file, text):
    """Writes a ledger's ref by hand."""
    source = repository / "page.tmp"
    source.write_text(text)
    blob, index = run_git(repository, "hash-object", "-w", str(source)), {"GIT_INDEX_FILE": str(repository / "index")}
    run_git(repository, "read-tree", "--empty", env=index)
    run_git(repository, "update-index", "--add", "--cacheinfo", f"100644,{blob},{file}", env=index)
    tree = run_git(repository, "write-tree", env=index)
    commit = run_git(repository, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-m", "A", tree)
    run_git(repository, "update-ref", f"refs/watchclock/{key}", commit)
    return commit


def test_with_no_github_it_reads_both_ledgers_and_says_what_it_left_out(project):
    for name in ("here", "there", "never"):
        install(project, None, name)
    cli(project, "run", "here", now="2026-10-02T04:00:00Z")
    cli(project, "run", "there", "--ledger", "origin", now="2026-10-02T04:00:00Z")
    result = cli(project, "watch", now=OVERDUE)
    statuses = {each["evidence"]["job"]: each["status"] for each in result.json["findings"]}
    assert (result.code, statuses) == (1, {"here": "ok", "there": "ok", "never": "failed"})
    assert "GITHUB_TOKEN" in result.json["left_out"][0]


def test_one_broken_thing_hides_no_other(project):
    install(project, None, "damaged")
    install(project, None, "never")
    project.job("typo", "---\nshedule: '0 3 * * *'\n---\nWork.\n")
    project.job("promise", "---\nexpect: [{flie: a}]\n---\nWork.\n")
    project.config("watch:\n  odd: {flie: a}\n  gone: {file: missing.txt}\n  here: {file: README.md}\n")
    put_ref(project.remote, "jobs/damaged", "ledger.jsonl", "not json\n")
    result = cli(project, "watch", now=OVERDUE)
    assert (result.code, sorted(checks(result))) == (2, ["file", *["invalid"] * 3, "ledger", "never-started"])
    assert "file" in checks(result, "ok")


def test_an_unreachable_ledger_is_unknown_and_not_overdue(project):
    install(project, None)
    project.git("remote", "set-url", "origin", str(project.directory / "nowhere.git"))
    result = cli(project, "watch", "--ledger", "origin", now=OVERDUE)
    assert (result.code, checks(result)) == (3, ["ledger"])


def test_a_refusing_api_leaves_what_git_shows(hosted, github):
    install(hosted, github)
    github.permissions["actions"] = "none"
    assert sorted(checks(cli(hosted, "watch", now=OVERDUE))) == ["never-started", "workflows"]
    assert github.writes() == []


def test_a_list_of_runs_that_fails_hides_no_disabled_workflow(hosted, github):
    install(hosted, github)
    install(hosted, github, "weekly").state = "disabled_inactivity"
    github.faults.fail("GET", "/actions/runs$", status=404, times=ALWAYS)
    assert (sorted(checks(cli(hosted, "watch", now=LATE))), dispatches(github)) == (["disabled", "runs"], [])


def test_a_shallow_clone_does_not_make_an_old_job_look_new(project):
    install(project, None)
    project.commit("Other work", {"a.txt": "a"}, date=OVERDUE)
    project.push()
    assert checks(cli(project.clone(depth=1).on_actions(), "watch", now=OVERDUE)) == ["never-started"]


def test_a_job_owes_nothing_from_before_its_branch_was_merged(project):
    project.git("switch", "--quiet", "--create", "new-job")
    install(project, None)
    project.git("switch", "--quiet", "main")
    project.git("merge", "--no-ff", "--message", "Merge", "new-job", env={"GIT_COMMITTER_DATE": OVERDUE})
    assert checks(cli(project, "watch", now=OVERDUE), "ok") == ["job"]


@pytest.mark.parametrize("hindrance", ["flag", "kill switch", "read-only token", "newer state"])
def test_nothing_is_dispatched(hosted, github, hindrance):
    install(hosted, github)
    if hindrance == "read-only token":
        github.permissions["contents"] = "read"
    newer = hindrance == "newer state" and put_ref(hosted.remote, "watch", "watch.json", '{"v": 2}')
    flags, env = ["--dispatch=false"] * (hindrance == "flag"), {"WATCHCLOCK_PAUSED": int(hindrance == "kill switch")}
    result = cli(hosted.on_actions(), "watch", *flags, now=LATE, env=env)
    assert (result.code, result.json["status"], dispatches(github)) == (0, "waiting", [])
    assert bool(result.json["left_out"]) == (hindrance in {"read-only token", "newer state"})
    assert not newer or hosted.remote_git("rev-parse", "refs/watchclock/watch") == newer


def test_racing_watches_dispatch_once(hosted, github):
    install(hosted, github)
    rivals = [hosted.clone().start("watch", "--ledger", "origin", now=LATE) for _ in range(2)]
    assert [hosted.finish(rival).code for rival in rivals] == [0, 0]
    assert len(dispatches(github)) == 1


def test_a_standing_check_has_one_issue_until_it_is_removed(hosted, github):
    hosted.config("watch:\n  report: {file: report.md}\n")
    hosted.on_actions()
    assert (cli(hosted, "watch", now=SOON).code, github.issues()) == (1, [])
    cli(hosted, "watch", "--alert", now=LATE)
    [issue] = github.issues("open")
    hosted.config("watch:\n")
    assert (cli(hosted, "watch", "--alert", now=OVERDUE).code, issue.state) == (0, "closed")


def test_an_alert_that_cannot_be_delivered_is_said(hosted, github):
    install(hosted, github)
    cli(hosted, "pause", "nightly", "--ledger", "origin", now=SOON)
    github.faults.fail("POST", "/issues$", status=403, times=ALWAYS)
    result = cli(hosted, "watch", "--alert", now=LATE)
    assert (result.code, checks(result)) == (3, ["alert"])


def test_an_old_pull_request_is_known_by_its_marker(hosted, github):
    install(hosted, github, keys="schedule: '0 3 1 * *'")
    cli(hosted, "run", "nightly", now=SOON)
    ours = github.add_pull("Ours", "<!-- Watchclock-Work: nightly/12 -->", author=BOT, at=BORN)
    github.add_pull("A person's", at=BORN)
    [finding] = cli(hosted, "watch", now="2026-10-12T00:00:00Z").json["findings"]
    assert (finding["check"], finding["evidence"]["pulls"]) == ("open-prs", [ours.number])


def test_fifty_healthy_jobs_take_one_fetch_and_few_requests(hosted, github):
    files, idle = {}, {"v": 1, "id": "1", "type": "idle", "at": SOON, "slot": "2026-10-01T03:00:00Z"}
    commit = put_ref(hosted.remote, "jobs/job-0", "ledger.jsonl", json.dumps(idle))
    for name in (f"job-{number}" for number in range(50)):
        files[f".github/watchclock/{name}.md"] = f"---\n{DAILY}\npublish: {{as: pr, paths: [a]}}\n---\nWork."
        files[f".github/workflows/{name}.yml"] = workflow(starting(name), "0 */4 * * *")
        hosted.remote_git("update-ref", f"refs/watchclock/jobs/{name}", commit)
        for _ in range(3):
            github.add_run(f"{name}.yml", at=SOON)
    hosted.commit("Add the jobs", files=files, date=BORN)
    hosted.push()
    result = cli(hosted.on_actions(), "watch", "--alert", now=LATE)
    assert (result.code, len(checks(result, "ok"))) == (0, 50)
    assert sum(request.query.get("service") == "git-upload-pack" for request in github.git_requests) == 1
    assert len(github.requests) <= 20


@pytest.fixture
def monitor():
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response(404 if "unknown" in self.path else 200)
            self.end_headers()

        def log_message(self, *args):
            """Its log would share standard error with the command's."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", paths
        server.shutdown()


@pytest.mark.parametrize(
    ("config", "flags", "path", "pinged", "code"),
    [
        pytest.param("", [], "/secret-id", "/secret-id", 0, id="healthy"),
        pytest.param("watch: {a: {file: b}}", [], "/secret-id?x=1", "/secret-id/fail?x=1", 1, id="nobody else is told"),
        pytest.param("watch: {a: {file: b}}", ["--alert"], "/secret-id", "/secret-id", 1, id="an issue tells"),
        pytest.param("wacth: {}", ["--alert"], "/secret-id", "/secret-id/fail", 2, id="the watch itself fails"),
        pytest.param("", [], "/secret-id-unknown", "/secret-id-unknown", 0, id="the monitor refuses"),
    ],
)
def test_ping(hosted, monitor, config, flags, path, pinged, code):
    url, paths = monitor
    hosted.config(config)
    result = cli(hosted, "watch", *flags, env={"WATCHCLOCK_PING_URL": url + path})
    assert (result.code, paths) == (code, [pinged])
    assert "secret-id" not in result.stdout + result.stderr
    assert ("not delivered" in result.stderr) == ("unknown" in path)
