"""The `url` check, against a service on loopback."""

import json
import threading
from collections import Counter

import pytest

from support.looking import look
from support.service import Reply, Service, article
from support.ticking import command, job_text, tick
from watchclock.base.errors import UsageError
from watchclock.system.http import AT_ONCE, MAX_REFUSALS, Visitor

NOW = "2026-10-15T00:00:00Z"
BODY = '{"article": {"slug": "a", "likes": 3, "live": true}, "tags": [{"name": "x"}, {"name": "y"}]}'


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Service() as server:
        yield server


def moved(location):
    return Reply(302, headers={"Location": location})


# The reply, more options, the status, and how many requests it takes.
ANSWERS = {
    "there": (Reply(200), {}, "ok", 1),
    "missing": (Reply(404), {}, "failed", 1),
    "gone": (Reply(410), {}, "failed", 1),
    "needs a login": (Reply(401), {}, "unknown", 1),
    "blocked": (Reply(403), {}, "unknown", 3),
    "rate limited": (Reply(429), {}, "unknown", 3),
    "down": (Reply(503), {}, "unknown", 3),
    "busy once": ([Reply(429), Reply(200)], {}, "ok", 2),
    "told to stay away": (Reply(429, headers={"Retry-After": "3600"}), {}, "unknown", 1),
    "a refusal that is wanted": (Reply(403), {"status": [401, 403]}, "ok", 1),
    "an outage, where a status is asked for": (Reply(503), {"status": 200}, "failed", 3),
    "a refusal, where a status is asked for": (Reply(401), {"status": 200}, "failed", 1),
    "there, but should be gone": (Reply(200), {"status": 404}, "failed", 1),
    "moved": (moved("/elsewhere"), {}, "ok", 2),
    "a redirect that is wanted": (moved("/elsewhere"), {"status": 302}, "ok", 1),
    "moved to nothing": (moved("/nothing"), {}, "failed", 2),
    "moved in a circle": (moved("/page"), {}, "unknown", 6),
    "matches": (Reply(200, "<item>記事</item>"), {"matches": "記事"}, "ok", 1),
    "another charset": (
        Reply(200, "記事".encode("shift_jis"), {"Content-Type": "text/html; charset=Shift_JIS"}),
        {"matches": "記事"}, "ok", 1,
    ),
    "a 200 that says not found": (Reply(200, "Not found"), {"matches": "<item>"}, "failed", 1),
    "too large": (Reply(200, "x" * 6_000_000), {"matches": "<item>"}, "unknown", 1),
    "broken off": (Reply(200, "<", {"Content-Length": "99"}), {"matches": "<item>"}, "unknown", 3),
    "json by path": (Reply(200, BODY), {"json": {"article.slug": "a", "article.likes": 3}}, "ok", 1),
    "json nested": (Reply(200, BODY), {"json": {"article": {"live": True}}}, "ok", 1),
    "json in a list": (Reply(200, BODY), {"json": ["$.tags[0].name == x", "tags.name: y", "article"]}, "ok", 1),
    "json differs": (Reply(200, BODY), {"json": {"article.slug": "b"}}, "failed", 1),
    "json lacks it": (Reply(200, BODY), {"json": "article.published_at"}, "failed", 1),
    "not json": (Reply(200, "<html>"), {"json": True}, "failed", 1),
    "within grace": (Reply(404), {"since": "2026-10-14T23:00Z", "grace": "2h"}, "waiting", 1),
    "past grace": (Reply(404), {"since": "2026-10-14T22:00Z", "grace": "2h"}, "failed", 1),
    "grace from a time": (Reply(404), {"grace_from": "2026-10-10", "grace": "8d"}, "waiting", 1),
    "grace is for absence only": (Reply(403), {"since": "1h", "grace": "2h"}, "unknown", 3),
    "not due yet": (Reply(404), {"not_before": "2026-10-16"}, "waiting", 0),
}  # fmt: skip


@pytest.mark.parametrize(("reply", "options", "status", "requests"), ANSWERS.values(), ids=ANSWERS)
def test_only_a_clear_no_is_a_failure(project, service, reply, options, status, requests):
    service.pages = {"/page": reply.copy() if isinstance(reply, list) else reply, "/elsewhere": Reply(200)}
    finding = look(project, "url", {"url": f"{service.url}/page", **options}, NOW)
    assert (finding.status, len(service.paths)) == (status, requests), finding
    assert finding.remedy or status not in {"failed", "unknown"}


def test_a_redirect_to_a_file_is_not_followed(project, service):
    service.pages["/page"] = moved(project.write("page.html", "here").as_uri())
    finding = look(project, "url", {"url": f"{service.url}/page", "matches": "here"}, NOW)
    assert finding.status == "unknown" and "other than a plain http(s)" in finding.summary


def test_a_body_that_never_ends_times_out(project, service):
    service.pages["/page"] = Reply(200, drips=True)
    finding = look(project, "url", {"url": f"{service.url}/page", "matches": "x", "timeout": "0.2s"}, NOW)
    assert finding.status == "unknown" and "timed out" in finding.summary


def test_retry_after_is_obeyed(project, service):
    service.pages["/page"] = [Reply(503, headers={"Retry-After": "4"}), Reply(200)]
    pauses = []
    assert look(project, "url", f"{service.url}/page", NOW, pauses=pauses).status == "ok"
    assert pauses == [4]


def test_nothing_is_asked_once_the_time_is_up(service):
    visitor = Visitor(1, False, (), print, total_seconds=0)
    [trouble] = visitor.visit([service.url], lambda _, page: page.trouble)
    assert "ran out" in trouble and service.paths == []


def test_no_token_is_sent_and_no_query_is_shown(hosted, service):
    hosted.home.joinpath(".netrc").write_text("default login me password hunter2\n")
    result = hosted.watchclock("audit", "--expect", f"url: {service.url}/page?key=hunter2", now=NOW)
    assert (result.code, service.paths) == (1, ["/page?key=hunter2"])
    assert set(service.headers[0]) == {"Host", "User-Agent", "Accept", "Accept-Encoding", "Connection"}
    assert "hunter2" not in result.stdout + result.stderr


def each(project, service, url="/{{ slug }}", **options):
    return look(project, "url", {"url": service.url + url, "each": "articles/*.md", **options}, NOW)


LIVE = article(title='"A: b"', published="true", published_at="2026-10-14 09:00")
SPELLINGS = {
    "clean": LIVE,
    "crlf and bom": "\ufeff" + LIVE.replace("\n", "\r\n"),
    "blank lines and spaces": "\n\n" + LIVE.replace("---\n", "--- \n\n"),
    "capitals and quotes": article(Published='"True"', Published_At="'2026/10/14'"),
    "comments": article(published="yes # 公開", published_at="２０２６年１０月１４日 9時 # JST"),
    "no time": article(published="true"),
    "a rule in the body": LIVE + "\n---\npublished: false\n---\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_each_published_file_is_looked_for_and_no_other(project, service, text):
    project.write("articles/live.md", text)
    project.write("articles/draft.md", article(published="false"))
    project.write("articles/notes.md", "# No front matter\n")
    project.write("articles/soon.md", article(published="true", published_at="2026-10-15 09:01"))
    finding = each(project, service, where={"published": True}, not_before="published_at", timezone="Asia/Tokyo")
    assert (finding.status, service.paths) == ("failed", ["/live"])
    assert (finding.evidence["drafts"], finding.evidence["scheduled"]) == (2, 1)


CHOICES = {
    "defaults": ({}, ["/idea", "/tech"]),
    "a bare key": ({"where": "published"}, ["/idea", "/tech"]),
    "a sentence": ({"where": "type == tech"}, ["/tech"]),
    "any of": ({"where": {"type": ["idea", "book"]}}, ["/idea"]),
    "a list's member": ({"where": {"topics": "git"}}, ["/idea"]),
    "a missing key is false": ({"where": {"draft": False}}, ["/idea", "/tech"]),
    "under each": ({"each": {"path": "articles/*.md", "where": "type: idea"}}, ["/idea"]),
    "an exception": ({"each": ["articles/*.md", "!articles/idea.md"]}, ["/tech"]),
    "a key in braces": ({"not_before": "{{ goes_out }}"}, ["/future", "/idea"]),
}


@pytest.mark.parametrize(("options", "paths"), CHOICES.values(), ids=CHOICES)
def test_the_ways_to_choose_files(project, service, options, paths):
    project.write("articles/tech.md", article(published="true", type="tech", goes_out="2027-01-01"))
    project.write("articles/idea.md", article(published="true", type="idea", topics="[git, ci]"))
    project.write("articles/draft.md", article(published="false", type="tech"))
    project.write("articles/future.md", article(published="true", published_at="2027-01-01"))
    each(project, service, **options)
    assert sorted(service.paths) == paths


PLACEHOLDERS = {
    "name": ("articles/記事 #1.md", "/{{name}}", "/%E8%A8%98%E4%BA%8B%20%231"),
    "a book's folder": ("books/git/config.yaml", "/{{ slug }}/{{ dir }}/{{ stem }}", "/git/git/config"),
    "path": ("a/b c.md", "/{{ path }}", "/a/b%20c.md"),
    "front matter": ("a.md", "/{{ title }}?d={{ date }}", "/a%2Fb%3Fc%26d?d=2026-01-02"),
    "the run's": ("a.md", "/{{ repository }}/{{ item }}", "/acme/demo/x%23y"),
}


@pytest.mark.parametrize(("path", "url", "asked"), PLACEHOLDERS.values(), ids=PLACEHOLDERS)
def test_placeholders_are_encoded(project, service, path, url, asked):
    fields = "title: a/b?c&d\ndate: 2026-01-02\n"
    project.write(path, f"---\n{fields}---\n" if path.endswith(".md") else fields)
    values = {"repository": "acme/demo", "item": "x#y", "date": "2026-10-15"}
    look(project, "url", {"url": service.url + url, "each": path}, NOW, values=values)
    assert service.paths == [asked]


def test_one_feed_serves_many_articles(project, service):
    project.write("articles/a.b.md", LIVE)
    project.write("articles/c.md", LIVE)
    service.pages["/feed"] = Reply(200, "<link>/aXb</link><link>/c</link>")
    finding = each(project, service, "/feed", matches="/{{ slug }}<")
    assert [page["status"] for page in finding.evidence["pages"]] == ["failed", "ok"]
    assert service.paths == ["/feed"]


UNREADABLE = {
    "typo in the flag": (article(published="ture"), "bad.md:2: published: 'ture'"),
    "bad time": (article(published="true", published_at="tomorrow"), "bad.md:3: published_at: 'tomorrow'"),
    "bad yaml": (article(title="a: b: c"), "bad.md:2: not valid YAML"),
    "never closed": ("---\npublished: true\n", "never ends"),
    "title above": ("# Title\n\n" + LIVE, "does not start with YAML front matter"),
    "slug of dots": (article(published="true", slug=".."), "names no page"),
}


@pytest.mark.parametrize(("text", "message"), UNREADABLE.values(), ids=UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_and_hides_no_other(project, service, text, message):
    project.write("articles/bad.md", text)
    project.write("articles/good.md", LIVE)
    service.pages["/good"] = Reply(200)
    finding = each(project, service, where={"published": True})
    assert (finding.status, finding.evidence["online"]) == ("unknown", 1)
    assert message in finding.summary


def test_a_pattern_that_finds_nothing_is_not_ok(project, service):
    assert each(project, service).status == "unknown"


def test_a_grace_key_that_no_file_has_is_named(project, service):
    project.write("articles/a.md", article(published="true", published_at="2026-10-01"))
    options = {
        "each": "articles/*.md",
        "url": f"{service.url}/{{{{ slug }}}}",
        "grace": "99d",
        "grace_from": "publishd_at",
    }
    finding = look(project, "url", options, "2026-10-15")
    assert finding.status == "unknown" and "'publishd_at'" in finding.summary


def test_pages_are_fetched_side_by_side(project, service):
    barrier = threading.Barrier(AT_ONCE)
    for number in range(AT_ONCE):
        project.write(f"articles/{number}.md", LIVE)
        service.pages[f"/{number}"] = Reply(200, barrier=barrier)
    assert each(project, service).status == "ok"


def test_a_service_that_keeps_refusing_is_left_alone(project, service):
    for number in range(30):
        project.write(f"articles/{number}.md", LIVE)
        service.pages[f"/{number}"] = Reply(403)
    assert each(project, service).status == "unknown"
    assert len(Counter(service.paths)) < MAX_REFUSALS + AT_ONCE


GRACES = {
    "from its own time": ({"grace": "2d"}, "2026-10-16T09:00:00Z"),
    "from a key": ({"grace": "1w", "grace_from": "queued"}, "2026-10-19T00:00:00Z"),
    "from the commit that published it": ({"grace": "1w", "grace_from": "commit"}, "2026-10-17T00:00:00Z"),
    "from the previous one": ({"grace": "8d", "grace_from": "previous"}, "2026-10-16T00:00:00Z"),
    "the previous one is too old": ({"grace": "7d", "grace_from": "previous"}, None),
}


@pytest.mark.parametrize(("options", "until"), GRACES.values(), ids=GRACES)
def test_where_grace_starts(project, service, options, until):
    text = article(published="true", published_at="2026-10-14 09:00", queued="2026-10-12")
    files = {"articles/new.md": text.replace("true", "false"), "articles/old.md": article(published="true")}
    project.commit("Publish one", files, date="2026-10-08T00:00:00Z")
    project.commit("Publish another", {"articles/new.md": text}, date="2026-10-10T00:00:00Z")
    project.commit("Fix typos", {name: project.read(name) + "x" for name in files}, date="2026-10-13T00:00:00Z")
    service.pages["/old"] = Reply(200)
    finding = each(project, service, **options)
    assert (finding.status, finding.evidence["pages"][0].get("waiting_until")) == (
        "waiting" if until else "failed",
        until,
    )


MISTAKES = {
    "no scheme": ({"url": "service.invalid/a"}, "not an http"),
    "a login": ({"url": "https://me:hunter2@service.invalid/?k=hunter2"}, "user name or password"),
    "status": ({"status": 2000}, "not an HTTP status"),
    "where alone": ({"where": "published"}, "Add `each`"),
    "grace_from alone": ({"each": "*.md", "grace_from": "previous"}, "grace: 8d"),
    "condition": ({"json": "likes > 3"}, "not a condition"),
}


@pytest.mark.parametrize(("options", "message"), MISTAKES.values(), ids=MISTAKES)
def test_mistaken_options_are_refused(project, service, options, message):
    with pytest.raises(UsageError, match=message) as error:
        look(project, "url", {"url": service.url, **options}, NOW)
    assert "hunter2" not in json.dumps(str(error.value))


@pytest.mark.parametrize("placeholder", ["{{slug}}", "{slug}", "${slug}"])
def test_every_spelling_of_a_placeholder_is_filled(project, service, placeholder):
    project.write("articles/a.md", article(published="true"))
    service.pages["/a"] = Reply()
    assert look(project, "url", {"each": "articles/*.md", "url": f"{service.url}/{placeholder}"}, NOW).status == "ok"


def test_a_new_run_does_not_renew_an_old_articles_grace(project, service):
    project.commit(files={"articles/old.md": "---\npublished: true\n---\n"}, date="2026-01-01T00:00:00Z")
    check = {"each": "articles/*.md", "url": service.url + "/{{ slug }}", "grace": "2h"}
    project.job(
        "nightly", job_text(command("cp articles/old.md articles/new.md"), f"expect: [{json.dumps({'url': check})}]")
    )
    (finding,) = tick(project).json["findings"]
    statuses = {page["file"]: page["status"] for page in finding["evidence"]["pages"]}
    assert statuses == {"articles/old.md": "failed", "articles/new.md": "waiting"}
