import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.base.markers import RunScope, work_marker
from watchclock.checks.attribution import Attribution, Post, Window
from watchclock.checks.work_commits import Commit, Person, WorkRule, wildcard_matches

NOW = datetime(2026, 10, 12, tzinfo=UTC)
ACTIONS = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>"
WITH_CLAUDE = "Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>"


def commit(author="Ann <ann@example.com>", message="Work", paths=("a",), at=NOW, committer=None):
    def person(text):
        return Person(*text.removesuffix(">").split(" <"))

    return Commit("0" * 40, at, person(author), person(committer or author), message, paths)


WORKERS = [
    "claude[bot] <41898282+claude[bot]@users.noreply.github.com>",
    "Claude <noreply@anthropic.com>",
    "Claude Code <action@github.com>",
    "Copilot <198982749+Copilot@users.noreply.github.com>",
    "copilot-swe-agent[bot] <x@example.com>",
    "cursor[bot] <x@example.com>",
    "Codex <x@example.com>",
    "acme-claude[bot] <x@example.com>",
    "feature-bot <x@example.com>",
    "Talbot <x@example.com>",
]
ROUTINE = [
    ACTIONS,
    "dependabot[bot] <x@example.com>",
    "GitHub Action <action@github.com>",
    "GitHub Actions <actions@github.com>",
    "Metrics <ACTION@github.com>",
    "Metrics <actions@users.noreply.github.com>",
    "semantic-release-bot <x@example.com>",
    "Upptime Bot <x@example.com>",
    "Stats <1+stats[bot]@users.noreply.github.com>",
]


@pytest.mark.parametrize("author", WORKERS + ROUTINE)
def test_who_works_by_default(author):
    assert WorkRule().objection(commit(author), NOW) == ("routine automation" if author in ROUTINE else None)


CASES = {
    "empty": ({}, commit(paths=()), False),
    "dated after now": ({}, commit(at=NOW + timedelta(seconds=1)), False),
    "a bot's commit of an agent's work": ({}, commit(ACTIONS, WITH_CLAUDE), True),
    "a subject replaces the default": ({"subject": "^Work"}, commit(ACTIONS), True),
    "a subject is the first line": ({"subject": "Claude"}, commit(message=WITH_CLAUDE), False),
    "paths keep the default": ({"paths": ("a",)}, commit(ACTIONS), False),
    "authors replace the default": ({"authors": ("GitHub-Actions[bot]",)}, commit(ACTIONS), True),
    "authors match whole": ({"authors": ("An",)}, commit(), False),
    "authors match an address": ({"authors": ("*@example.com",)}, commit(), True),
    "a person's catch-up with an agent": ({"authors": ("claude*",)}, commit(message=WITH_CLAUDE), False),
    "a squash": ({"authors": ("claude*",)}, commit(message=WITH_CLAUDE, committer="GitHub <noreply@github.com>"), True),
    "ignoring beats naming": ({"authors": ("*",), "ignore_authors": ("ann",)}, commit(), False),
    "ignoring adds to the default": ({"ignore_authors": ("ann",)}, commit(ACTIONS), False),
    "its job": ({"job": "docs"}, commit(ACTIONS, "A\n\nWatchclock-Work: docs/1"), True),
    "a job with a longer name": ({"job": "docs"}, commit(message="A\n\nWatchclock-Work: docs-2/1"), False),
    "only ignored paths": ({"ignore_paths": ("logs",)}, commit(paths=("logs/a",)), False),
    "one other path": ({"ignore_paths": ("logs",)}, commit(paths=("logs/a", "b")), True),
    "wanted but ignored": ({"paths": ("d",), "ignore_paths": ("d/log",)}, commit(paths=("d/log", "b")), False),
}


@pytest.mark.parametrize(("options", "made", "is_work"), CASES.values(), ids=CASES)
def test_what_is_work(options, made, is_work):
    assert (WorkRule(**options).objection(made, NOW) is None) == is_work


@given(st.text("ab[?", max_size=6), st.text("ab[?*", max_size=6))
def test_a_star_is_the_only_wildcard(text, pattern):
    assert wildcard_matches(text, pattern) == bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text))


@given(
    st.from_regex(r"[a-z]{1,5}", fullmatch=True),
    st.lists(st.sampled_from([work_marker("docs/1"), "/actions/runs/7", "Done"])),
    st.integers(-99, 99),
)
def test_nothing_that_a_stranger_writes_makes_it_the_runs(login, lines, minutes):
    whose = Attribution(Window(NOW), run=RunScope("docs", ("docs/1",), NOW, 0, None, None, run_id="7"))
    assert whose.of_post(Post(1, "", Person(login), NOW + timedelta(minutes=minutes), "\n".join(lines)))
