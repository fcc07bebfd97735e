import csv
import io
import json
import os
import shutil
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.launch import Desk
from watchclock.agent.explain import explain_file, read_ending
from watchclock.agent.log_ending import ending_of
from watchclock.agent.log_messages import messages
from watchclock.agent.log_session import last_session
from watchclock.base.errors import UsageError

ENDINGS = Path(__file__).parent / "endings"
CAUSES = {
    row["file"]: row["cause"] or None
    for row in csv.DictReader((ENDINGS / "expected.tsv").read_text().splitlines(), delimiter="\t")
}


def recorded(name):
    text = (ENDINGS / name).read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else [json.loads(line) for line in text.splitlines()]


def lines(log):
    return "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in log)


def explain(text, variables=None):
    return ending_of(last_session(messages(io.StringIO(text).read)), variables or {})


FORMS = {
    "an array": lambda log: json.dumps(log, indent=2),
    "an array on one line": json.dumps,
    "lines": lines,
    "lines saved on Windows": lambda log: "\ufeff" + lines(log).replace("\n", "\r\n\r\n"),
    "lines among other output": lambda log: "[cron] 開始\n{oops\n" + lines(log) + "exit 1",
    "after an earlier session": lambda log: (
        lines(recorded("denied.jsonl")).replace('sion_id": "', 'sion_id": "0') + lines(log)
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("name", CAUSES)
def test_each_recording_in_each_form(tmp_path, name, form):
    (tmp_path / "log").write_bytes(form(recorded(name)).encode())
    found = explain_file(tmp_path / "log")
    assert found == explain_file(ENDINGS / name)
    assert (found.cause, bool(found.remedy)) == (CAUSES[name], bool(CAUSES[name]))


@pytest.mark.parametrize("name", sorted(CAUSES.keys() - {"killed.jsonl", "background-subagent.json"}))
def test_the_json_format_holds_only_the_closing_message(name):
    assert explain(json.dumps(recorded(name)[-1], indent=2)).cause == CAUSES[name]


CUT = {
    "at work": ("clean.json", 4, ("interrupted", None)),
    "before any reply": ("clean.json", 1, ("interrupted", None)),
    "while retrying a 401": ("expired-token.jsonl", 3, ("auth", 0)),
    "while retrying a 529": ("overloaded.jsonl", 3, ("interrupted", None)),
    "at a usage limit": ("usage-limit.json", 2, ("usage-limit", 0)),
}


@pytest.mark.parametrize(("name", "kept", "expected"), CUT.values(), ids=CUT)
def test_a_log_that_was_cut_short(name, kept, expected):
    found = explain(json.dumps(recorded(name)[: kept + 1], indent=2)[:-30])
    assert (found.cause, found.cost_usd) == expected


RESULTS = {
    "an old turn cap": ({"subtype": "error_max_turns", "is_error": False}, "max-turns"),
    "SIGINT": ({"subtype": "error_during_execution", "terminal_reason": "aborted_tools"}, "interrupted"),
    "a crash": ({"subtype": "error_during_execution"}, "interrupted"),
    "no credential": ({"result": "Not logged in · Please run /login"}, "auth"),
    "a passing 429": ({"api_error_status": 429, "result": "API Error: Request rejected (429)"}, "api-error"),
    "an old usage limit": ({"result": "Claude AI usage limit reached|1798225870"}, "usage-limit"),
    "a weekly limit": ({"api_error_status": 429, "result": "You've hit your weekly limit"}, "usage-limit"),
    "an agent that writes about errors": ({"is_error": False, "result": "Fixed: Invalid API key"}, None),
}


@pytest.mark.parametrize(("fields", "cause"), RESULTS.values(), ids=RESULTS)
def test_other_closing_messages(fields, cause):
    result = {"type": "result", "subtype": "success", "is_error": True, "num_turns": 1} | fields
    assert explain(json.dumps(result)).cause == cause


def test_a_denial_that_the_agent_got_past_is_listed_and_is_no_cause():
    denied, clean = recorded("denied.jsonl"), recorded("clean.json")
    found = explain(lines([*denied[:-2], *clean[1:3], *denied[-2:]]))
    assert (found.cause, len(found.denials)) == (None, 3)


AFTER_A_DENIAL = {
    "Edit": ({}, None),
    "TodoWrite": ({}, "denied"),
    "Agent": ({}, "denied"),
    "Bash": ({"command": "git status --short"}, "denied"),
    "Bash ": ({"command": "cat a > b"}, None),
}


@pytest.mark.parametrize("name", AFTER_A_DENIAL)
def test_looking_round_after_a_denial_is_not_getting_past_it(name):
    denied, (_, call, answer, *_) = recorded("denied.jsonl"), recorded("clean.json")
    given_input, cause = AFTER_A_DENIAL[name]
    call["message"]["content"][0] |= {"name": name.strip(), "input": given_input}
    assert explain(lines([*denied[:-2], call, answer, *denied[-2:]])).cause == cause


RESETS = {
    "8:55am (UTC)": "2026-12-26T08:55:00+00:00",
    "12am (Asia/Tokyo)": "2026-12-26T15:00:00+00:00",
    "6am (UTC)": "2026-12-27T06:00:00+00:00",
    "Jan 2, 3pm (America/New_York)": "2027-01-02T20:00:00+00:00",
    "3pm (Nowhere)": None,
    "soon": None,
}


@pytest.mark.parametrize("words", RESETS)
def test_the_json_format_gives_a_limits_reset_only_in_words(words):
    said = {"result": f"You've hit your limit · resets {words}", "written_at": "2026-12-26T06:55:13.118Z"}
    found = explain(json.dumps(recorded("usage-limit.json")[-1] | said))
    assert (found.cause, found.retry_at and found.retry_at.isoformat()) == ("usage-limit", RESETS[words])


def test_background_work_that_ended_before_a_second_result_is_clean():
    log = recorded("background-subagent.json")
    notice = {"type": "system", "subtype": "task_notification", "task_id": log[3]["task_id"]}
    assert explain(lines([*log, notice])).cause == "background"
    found = explain(lines([*log, notice, log[-2], log[-1] | {"total_cost_usd": 0.5}]))
    assert (found.cause, found.cost_usd) == (None, 0.5)


@pytest.mark.parametrize("secret", ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"])
def test_the_remedy_names_the_secret_in_use(secret):
    remedy = explain(lines(recorded("no-credit.json")), {secret: "dummy"}).remedy
    assert remedy == f"Add credit to the account behind the secret `{secret}`."


GARBAGE = {
    "prose": (b"Hello\nworld\n", "no JSON message"),
    "other JSON": (b'{"name": "demo"}', "none of its messages"),
    "UTF-16": ('{"type": "result"}'.encode("utf-16"), "UTF-8"),
    "deep nesting": (b'{"a":' * 200_000, "nested too deeply"),
    "endless noise": (b"noise\n" * 100_000, "lines are not JSON"),
}


@pytest.mark.parametrize(("content", "message"), GARBAGE.values(), ids=GARBAGE)
def test_garbage_is_refused(tmp_path, content, message):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        explain_file(tmp_path / "log")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\\n[{日', max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(st.fixed_dictionaries({"a": JSON}), max_size=4), st.sampled_from([None, 2]), st.integers(1, 40))
def test_messages_are_the_same_however_the_file_arrives(log, indent, step):
    for text in (json.dumps(log, indent=indent), lines(log)):
        file = io.StringIO(text)
        assert list(messages(lambda _size, file=file: file.read(step))) == log


@given(st.sampled_from(sorted(CAUSES)), st.data())
def test_a_field_of_any_type_still_gives_an_ending(name, data):
    log = recorded(name)
    message = data.draw(st.sampled_from(log))
    message[data.draw(st.sampled_from(sorted(message)))] = data.draw(JSON)
    assert explain(lines(log)).summary


def test_memory_does_not_grow_with_the_log(tmp_path):
    log = recorded("denied.jsonl")
    log[1]["message"]["content"][0]["input"]["content"] = "x" * 20_000
    (tmp_path / "log").write_text(lines(log[:1]) + lines(log[1:4]) * 1500 + lines(log[-1:]))
    tracemalloc.start()
    try:
        assert explain_file(tmp_path / "log").cause == "denied"
        assert tracemalloc.get_traced_memory()[1] < 1_000_000 < (tmp_path / "log").stat().st_size / 25
    finally:
        tracemalloc.stop()


STEPS = {
    "green with no session": ("success", None, "not-started", 0),
    "red with no session": ("failure", None, "not-started", 0),
    "skipped": ("skipped", None, "not-started", 0),
    "cancelled": ("cancelled", None, "interrupted", None),
    "somebody's own steps": (None, None, None, None),
    "an earlier call's file": ("failure", -60, "not-started", 0),
    "another session since the launch": ("success", 60, None, 0.015),
    "red after a clean run": ("failure", 60, None, 0.015),
    "out of time": ("timeout", 60, "interrupted", 0.015),
}


@pytest.mark.parametrize(("step", "log_age", "cause", "cost"), STEPS.values(), ids=STEPS)
def test_the_ending_that_settle_reads(tmp_path, step, log_age, cause, cost):
    desk = Desk(tmp_path)
    desk.plan().write()
    if log_age:
        shutil.copy(ENDINGS / "clean.json", desk.log)
        written = desk.log.stat().st_mtime + log_age
        os.utime(desk.log, (written, written))
        if log_age > 0:
            (desk.folder / "session-start.json").write_text("{}")
    found = read_ending(desk.folder, desk.log, step=step, variables={"HOME": str(desk.home)})
    assert (found.cause, found.cost_usd) == (cause, cost)


COMMAND = {
    "clean.json": (0, {"cause": None, "cost_usd": 0.015, "denials": [], "retry_at": None, "remedy": ""}),
    "usage-limit.json": (0, {"cause": "usage-limit", "cost_usd": 0, "retry_at": "2026-12-25T19:11:10Z"}),
    "killed.jsonl": (1, {"cause": "interrupted", "cost_usd": None}),
    "missing.json": (2, {"remedy": "Check the path."}),
}


@pytest.mark.parametrize("name", COMMAND)
def test_the_command(project, name):
    result = project.watchclock("explain", name, "-C", ENDINGS)
    code, fields = COMMAND[name]
    assert (result.code, {key: result.json[key] for key in fields}) == (code, fields)


def test_the_command_tells_a_person_the_rule(project):
    said = project.watchclock("explain", ENDINGS / "denied.jsonl", json=False).stdout
    assert said.startswith("denied: ") and "Refused: Bash touch y (needs Bash(touch y))" in said


def test_record_books_a_session_once(project):
    project.job("nightly", "Do the work.")
    for _ in range(2):
        result = project.watchclock("explain", ENDINGS / "clean.json", "--record", "nightly", "--ledger", "origin")
        assert result.code == 0
    assert [record["cost_usd"] for record in project.ledger("nightly") if record["type"] == "settle"] == [0.015]


@pytest.mark.parametrize("following", [0, 1990], ids=["whole", "across the cut"])
def test_the_last_words_hold_no_part_of_a_secret(following):
    closing = {"type": "result", "subtype": "success", "result": "I used p@ssw0rd-of-the-db" + "." * following}
    ending = explain(lines([closing]), {"DB_PASSWORD": "p@ssw0rd-of-the-db"})
    assert ending.last_words == "I used ***" + "." * following


def test_a_refused_call_that_is_cut_holds_no_part_of_a_secret():
    refused = {"tool_name": "Bash", "tool_input": {"command": "a" * 190 + " p@ssw0rd-of-the-db"}}
    closing = {"type": "result", "subtype": "success", "permission_denials": [refused]}
    [denial] = explain(lines([closing]), {"DB_PASSWORD": "p@ssw0rd-of-the-db"}).denials
    assert denial.call == "a" * 190 + " ***"
