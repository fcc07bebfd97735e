"""The `release` check."""

import pytest

from support.looking import look, start_run
from support.service import article

NOW = "2026-10-15T00:00:00Z"
OPTIONS = {"min_lead": "12h", "max": 1, "per": "day"}


def at(time):
    return article(published="true", published_at=time)


PUSHED = {
    "articles/out.md": at("2026-10-01 09:00"),
    "articles/untimed.md": article(published="true"),
    "articles/broken.md": article(published="true", published_at="long ago"),
    "articles/queued.md": at("2026-10-20 09:00"),
    "articles/draft.md": article(published="false"),
}
CHANGES = {
    "nothing": ({}, "ok", "No article is newly"),
    "a new draft": ({"new": article(published="false")}, "ok", "No article is newly"),
    "a typo fixed in an old one": ({"untimed": article(published="true") + "x"}, "ok", "No article is newly"),
    "exactly the lead": ({"new": at("2026-10-15 12:00")}, "ok", "1 newly published"),
    "exactly a day apart": ({"new": at("2026-10-21 09:00")}, "ok", "1 newly published"),
    "crlf, bom and a japanese date": ({"new": "\ufeff" + at("2026年10月17日").replace("\n", "\r\n")}, "ok", "1 newly"),
    "no time": ({"new": article(published="true")}, "failed", "new.md is published with no `published_at`"),
    "a draft turned on": ({"draft": article(published="True")}, "failed", "draft.md is published with no"),
    "too soon": ({"new": at("2026-10-15 11:59")}, "failed", "only 11 hours ahead"),
    "in the past": ({"new": at("2025-10-20")}, "failed", "not ahead at all"),
    "pulled forward": ({"queued": at("2026-10-15 01:00")}, "failed", "only 1 hour ahead"),
    "beside a queued one": ({"new": at("2026-10-19 23:00")}, "failed", "new.md is one of 2 articles within 1 day"),
    "an unreadable time": ({"new": at("tomorrow")}, "failed", "new.md:3: published_at: 'tomorrow'"),
    "an unreadable flag": ({"new": article(published="ture")}, "failed", "neither true nor false"),
}


@pytest.mark.parametrize(("files", "status", "words"), CHANGES.values(), ids=CHANGES)
def test_what_a_run_may_release(project, files, status, words):
    project.commit("Write", PUSHED, date="2026-10-01T00:00:00Z")
    scope = start_run(project, NOW)
    for name, text in files.items():
        project.write(f"articles/{name}.md", text)
    finding = look(project, "release", OPTIONS, NOW, scope=scope)
    assert finding.status == status and words in finding.summary, finding


UNTIMED = article(published="true")
QUOTA = {
    "room": ("2026-10-14T12:00:00Z", [UNTIMED], "ok"),
    "one too many, with the last day's": ("2026-10-14T12:00:00Z", [UNTIMED, UNTIMED], "failed"),
    "the older one is out of the period": ("2026-10-13T12:00:00Z", [UNTIMED, UNTIMED], "ok"),
    "one is scheduled for later": ("2026-10-14T12:00:00Z", [UNTIMED, at("2026-10-20")], "ok"),
    "a time that has passed": ("2026-10-14T12:00:00Z", [at("2026-10-14")], "ok"),
    "backdated ones go out now": ("2026-10-14T12:00:00Z", [at("2025-01-01"), at("2025-02-01")], "failed"),
}


@pytest.mark.parametrize(("earlier", "new", "status"), QUOTA.values(), ids=QUOTA)
def test_a_quota_alone_needs_no_times(project, earlier, new, status):
    project.commit("Write", {f"articles/old{n}.md": UNTIMED for n in range(3)}, date="2026-10-01T00:00:00Z")
    project.commit("Write", {"articles/last.md": UNTIMED, "articles/old0.md": UNTIMED + "x"}, date=earlier)
    scope = start_run(project, NOW)
    for number, text in enumerate(new):
        project.write(f"articles/new{number}.md", text)
    finding = look(project, "release", {"max": 2, "per": "1d"}, NOW, scope=scope)
    assert finding.status == status and (status == "ok" or "one of 3 articles" in finding.summary)


def test_outside_a_run_whatever_is_not_pushed_is_new(project):
    project.commit("Write", {"articles/new.md": at("2026-10-15 01:00")}, date="2026-10-01T00:00:00Z")
    assert look(project, "release", OPTIONS, NOW).status == "failed"
    project.push()
    assert look(project, "release", OPTIONS, NOW).evidence["new"] == 0


@pytest.mark.parametrize(("committed", "status"), [("2026-10-14T00:00:00Z", "ok"), ("2026-10-14T23:00:00Z", "failed")])
def test_a_look_back_measures_the_lead_from_the_commit(project, committed, status):
    project.commit("Write", {"articles/new.md": at("2026-10-15 01:00")}, date=committed)
    project.push()
    assert look(project, "release", OPTIONS | {"since": "7d"}, NOW).status == status


@pytest.mark.parametrize(("zone", "status"), [("UTC", "ok"), ("Asia/Tokyo", "failed")])
def test_other_keys_and_zones(project, zone, status):
    project.write("posts/new.md", article(date="2026-10-15 13:00"))
    options = {"path": "posts/**", "flag": {"draft": False}, "time": "date", "timezone": zone}
    finding = look(project, "release", OPTIONS | options, NOW)
    assert (finding.status, finding.evidence["new"]) == (status, 1)
