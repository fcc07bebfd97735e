"""Five posts were pushed at once. The service took two, and silently dropped the others as over its quota."""

from support.service import article, audit

CHECK = {"path": "articles/*.md", "min_lead": "1h", "max": 2, "per": "1d", "timezone": "Asia/Tokyo"}


def schedule(project, days):
    for number, day in enumerate(days):
        project.write(f"articles/{number}.md", article(published="true", published_at=f"2026-10-{day} 09:00"))
    project.commit("Publish five posts")


def test_they_are_refused_before_the_push_until_they_are_spread_out(project):
    schedule(project, [16] * 5)
    code, finding = audit(project, "release", CHECK, now="2026-10-15")
    assert (code, finding["evidence"]["refused"]) == (1, 5)
    assert "at most 2 in any 1 day" in finding["remedy"]

    schedule(project, [16, 16, 17, 17, 18])
    code, finding = audit(project, "release", CHECK, now="2026-10-15")
    assert (code, finding["evidence"]["new"]) == (0, 5)
