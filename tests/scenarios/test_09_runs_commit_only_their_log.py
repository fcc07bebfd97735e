"""More than a thousand runs were green, and each had committed nothing but its own log."""

from support.scoped_checks import CLAUDE

NOW = "2026-10-12T12:00:00Z"


def test_empty_and_log_only_commits_are_not_work(project):
    work = project.commit("Write an article", {"articles/a.md": "a"}, CLAUDE, "2026-09-01T00:00:00Z")
    project.commit("Run complete", {"logs/run.log": "nothing to do"}, CLAUDE, "2026-10-12T09:00:00Z")
    project.commit("Run complete", author=CLAUDE, date="2026-10-12T10:00:00Z")
    project.push()

    audit = project.watchclock("audit", "--expect", "[commit, commit: {paths: articles/**}]", now=NOW)
    any_commit, an_article = audit.json["findings"]
    assert (audit.code, any_commit["status"], an_article["status"]) == (1, "ok", "failed")
    assert [miss["why_not"] for miss in an_article["evidence"]["near_misses"][:2]] == ["empty", "outside `paths`"]

    heartbeat = project.watchclock("heartbeat", "--max-age", "6d", "--ignore-path", "logs/**", now=NOW)
    assert (heartbeat.code, heartbeat.json["findings"][0]["evidence"]["sha"]) == (1, work)
