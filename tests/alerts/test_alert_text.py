"""What an issue holds: our marker, our words, and other people's words in quotes."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.alerts import Desk
from support.github import BOT
from support.watching import World
from watchclock.alerts.marker import MAX_BODY, Body, Marker, Phase, marker_from_json, read_body, write_body

SAMPLES = Path(__file__).parents[1] / "samples"
AWKWARD = ["-->", "<!-- watchclock:end -->", "<!-- watchclock:status -->", "@octocat", "```", "`", "\n", "\r\n", "\\",
           "<img src=x>", "---", "\x00", "\u2028", "日本語", " ", '"', "}"]  # fmt: skip
awkward_text = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=8).map("".join)


def test_an_issue_reads_plainly(desk):
    desk.fail(
        "job:nightly-docs", "auth", title="nightly-docs cannot sign in to Claude", summary="The run got 401.",
        remedy="Renew `CLAUDE_CODE_OAUTH_TOKEN`.", runs=1, cost_usd=0.0, link="https://example.com/actions/runs/7",
    )  # fmt: skip
    issue = desk.github.issue(1)
    assert issue.title == "watchclock: nightly-docs cannot sign in to Claude"
    assert [line for line in issue.body.splitlines() if line and not line.startswith("<!--")] == [
        "The run got 401.",
        "**To fix:** Renew `CLAUDE_CODE_OAUTH_TOKEN`.",
        "Affects: nightly-docs",
        "First seen Thu 1 Oct 00:00 UTC · 1 run · $0.00 · [last run](https://example.com/actions/runs/7)",
    ]


def test_an_issue_of_version_1_is_understood(desk):
    desk.github.add_issue(body=(SAMPLES / "alert-marker-v1.md").read_text(encoding="utf-8"), author=BOT)
    desk.wait(days=2)
    assert desk.recover("job:docs") + desk.recover("job:triage") == [("updated", 1), ("resolved", 1)]
    assert "Recovered after 2 days." in desk.github.comments()[0].body


def test_a_state_file_of_version_1_is_understood():
    marker = marker_from_json(json.loads((SAMPLES / "alert-marker-v1.jsonl").read_bytes()))
    assert (marker.key, marker.phase) == (("key:backup", "raised"), Phase.FAILING)


@pytest.mark.parametrize(("old", "new"), [('"v":1', '"v":2'), ('"failing"', "7"), ('Z"', '"'), ('{"v"', "{v")])
def test_a_damaged_or_newer_marker_is_no_marker(old, new):
    assert read_body((SAMPLES / "alert-marker-v1.md").read_text(encoding="utf-8").replace(old, new)) is None


@given(awkward_text)
def test_a_marker_survives_any_name(name):
    now = datetime(2026, 10, 1, tzinfo=UTC)
    body = Body(Marker(name, name, Phase.FAILING, name, now, now, now), "Text.", "Above.", "Below.")
    assert read_body(write_body(body, "Status.").replace("\n", "\r\n")) == body


@settings(max_examples=60)
@given(text=awkward_text)
def test_quoted_text_stays_text(tmp_path_factory, text):
    desk = Desk(tmp_path_factory.getbasetemp())
    said = dict.fromkeys(["title", "summary", "remedy", "detail", "link"], text)
    assert desk.fail(**said) + desk.fail(**said) == [("opened", 1), ("updated", 1)]
    assert len(desk.github.writes()) == 1
    tokens = MarkdownIt().parse(desk.github.issue(1).body)
    inline = [child for token in tokens for child in token.children or ()]
    assert sum(token.type.startswith("html") for token in (*tokens, *inline)) == 3
    assert not any("@octocat" in child.content for child in inline if child.type == "text")


@pytest.mark.parametrize("filler", ["x", "`", "@", "語", "<"])
def test_long_text_is_cut_and_leaves_no_part_of_a_secret(desk, filler):
    desk.env["DEPLOY_TOKEN"] = secret = "s3cr3t*v@lue-0123456789"
    places = {"title": 180, "summary": 1990, "remedy": 1990, "detail": 9990}
    desk.fail(**{name: filler * length + secret + filler * 100_000 for name, length in places.items()})
    issue = desk.github.issue(1)
    assert len(issue.body) <= MAX_BODY and len(issue.title) <= 256
    assert "s3cr3t" not in issue.title + issue.body


def test_only_the_issue_says_that_closing_it_resumes_a_job(desk):
    world = World().add("pause", why="manual")
    said = world.watch()
    desk.report(said.problems)
    assert "Close this issue, or run `watchclock resume nightly`." in desk.github.issue(1).body
    assert [finding.remedy for finding in said.findings] == ["Run `watchclock resume nightly`."]
