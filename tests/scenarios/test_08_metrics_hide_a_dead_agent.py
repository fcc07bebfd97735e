"""Daily metrics commits kept a repository looking alive for weeks after its agent had died."""

from support.scoped_checks import CLAUDE

METRICS = "GitHub Action <action@github.com>"
WORKFLOW = """\
on:
  schedule: [{cron: "23 6 * * *"}]
jobs:
  heartbeat:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1
        with: {persist-credentials: false}
      - id: beat
        uses: OWNER/watchclock/actions/heartbeat@v1
        with:
          max_age: 6d
          ignore_authors: |
            metrics-collector
            octocat
"""


def test_the_heartbeat_counts_work_only(project):
    work = project.commit("Write the weekly article", {"article.md": "a"}, CLAUDE, "2026-09-21T00:00:00Z")
    for day in range(1, 13):
        project.commit("Update metrics", {"metrics.csv": str(day)}, METRICS, f"2026-10-{day:02}T00:00:00Z")
    project.push()
    assert project.git("log", "-1", "--format=%cs %an") == "2026-10-12 GitHub Action"

    result = project.watchclock("heartbeat", "--max-age", "6d", now="2026-10-12T00:00:00Z")

    evidence = result.json["findings"][0]["evidence"]
    assert (result.code, evidence["sha"], evidence["age_seconds"]) == (1, work, 21 * 86_400)
    assert evidence["ignored"] == [{"author": "GitHub Action", "reason": "routine automation", "commits": 12}]


def test_the_action_opens_one_issue_and_closes_it_when_work_returns(hosted, github, act):
    work = hosted.commit("Write the weekly article", {"article.md": "a"}, CLAUDE, "2021-01-01T00:00:00Z")
    hosted.commit("Update metrics", {"metrics.csv": "1"}, "metrics-collector")
    hosted.commit("Watch the agent", {".github/workflows/heartbeat.yml": WORKFLOW})
    hosted.push()

    run = act.run(".github/workflows/heartbeat.yml")
    assert run.code != 0 and run.outputs["beat/heartbeat"]["sha"] == work, run.log
    assert [issue.state for issue in github.issues()] == ["open"]

    github.git.commit("main", {"article.md": "b"}, author=CLAUDE)
    run = act.run(".github/workflows/heartbeat.yml")
    assert run.code == 0 and run.outputs["beat"]["status"] == "ok", run.log
    assert [issue.state for issue in github.issues()] == ["closed"]
