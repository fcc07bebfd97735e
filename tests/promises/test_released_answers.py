"""Commands still answer as released: exit codes, JSON fields and their words, and a `run` command's variables."""

import pytest

from promises.answers import STORIES, facts_of
from promises.released import broken, frozen

ANSWERS = frozen("answers")


@pytest.mark.parametrize("story", ANSWERS)
def test_exit_codes_and_json_fields(story, hosted, github):
    assert broken(ANSWERS[story], facts_of(STORIES[story], hosted, github)) == []


@pytest.mark.parametrize("field", ["reason", "outcome", "cause"])
def test_the_stories_reach_every_released_word(field):
    facts = {fact.rpartition(".")[2] for story in ANSWERS.values() for answer in story.values() for fact in answer}
    assert {f'{field}: "{word}"' for word in frozen("names")[f"{field}s"]} - facts == set()


def test_a_run_command_gets_the_released_variables(hosted, tmp_path):
    keys = f"schedule: '7 3 * * *'\ntimezone: Asia/Tokyo\nwhen: {{command: echo apple}}\nrun: env -0 > {tmp_path}/env"
    hosted.job("nightly", f"---\n{keys}\n---\n", date="2026-10-01T00:00:00Z")
    hosted.watchclock("run", "nightly", now="2026-10-01T18:10:00Z", env={"USERS_OWN": "kept"})
    given = dict(entry.split("=", 1) for entry in (tmp_path / "env").read_text().split("\0") if entry)
    promised = frozen("names")["variables"]
    assert {name: given.get(name) for name in promised} == promised
