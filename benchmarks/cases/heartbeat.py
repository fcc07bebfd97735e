"""A heartbeat against importing PyGithub, and on a long history against a short one."""

from datetime import timedelta

from figures import memory, time_ratio
from jobs import LAST_SLOT, NOW
from measuring import launcher, python

from support.git import OWNER, run_git

BOT = "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>"


def measure(bench):
    projects = [_with_commits(bench.project("short"), 100), _with_commits(bench.project("long"), bench.size(100_000))]
    beats = [launcher(each, "heartbeat", "--max-age", "6d", "--now", NOW, says='"status": "ok"') for each in projects]
    baseline, short, long = bench.compare(python(projects[0], "-c", "import github"), *beats)
    yield time_ratio("a heartbeat on 100 commits / `import github`", short, baseline, 1.0)
    yield time_ratio("a heartbeat on 100,000 commits / on 100", long, short, 1.2)
    yield memory("the larger of these", [short, long], 80)


def _with_commits(project, total):
    """Half an hour apart. One in twenty is work, and a bot has made nineteen since the last of those."""
    commits = []
    for age in reversed(range(total)):
        who = f"{OWNER if age % 20 == 19 else BOT} {(LAST_SLOT - timedelta(minutes=30 * age)).timestamp():.0f} +0000"
        parent = "" if commits else "from refs/heads/main^0\n"
        change = f"M 100644 inline notes/{age % 20}.md\ndata <<END\n{age}\nEND\n"
        commits.append(f"commit refs/heads/main\ncommitter {who}\ndata <<END\nUpdate the notes\nEND\n{parent}{change}")
    run_git(project.remote, "fast-import", "--quiet", stdin="".join(commits).encode())
    project.pull()
    return project
