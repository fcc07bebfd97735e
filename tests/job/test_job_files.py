from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.ticking import job_text
from watchclock.base.errors import UsageError
from watchclock.base.schema import filled
from watchclock.base.yaml_document import decode
from watchclock.job.config import parse_config
from watchclock.job.job_file import name_from, parse_job
from watchclock.job.keys import NAME
from watchclock.sources.engine import source_of

CLEAN = job_text(
    'schedule: "47 8 * * mon"', "timezone: Asia/Tokyo", "limits: {usd_per_run: 2}", prompt="調べて\nください"
)


def read(text, config=""):
    return parse_job(decode(text.encode(), "a.md"), "a.md", "a", parse_config(config))


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN + "\n  \n",
        "# Research\n\n" + CLEAN,
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("schedule", "Schedule").replace("mon", "MON").replace("Asia/Tokyo", "asia/tokyo"),
        CLEAN.replace("usd_per_run: 2", "USD-per-run: $2.00").replace("timezone", "\ntools:\ntimezone"),
    ],
)
def test_ordinary_variants_read_like_the_clean_file(typed):
    job, clean = read(typed), read(CLEAN)
    assert (job.keys.model_dump(), job.prompt) == (clean.keys.model_dump(), clean.prompt)


FAULTS = {
    "unknown key": (job_text("name: a", "shedule: x"), "a.md:3: unknown key 'shedule'. Did you mean 'schedule'?"),
    "nested key": (job_text("limits:", "  turns: 3", "  atempts: 2"), "a.md:4: limits: unknown key 'atempts'"),
    "repeated key": (job_text("model: a", "model: b"), "a.md:3: the key 'model' is repeated (first on line 2)"),
    "repeated in another case": (job_text("model: a", "Model: b"), "a.md:3: the key 'Model' is repeated"),
    "typo in a boolean": (job_text("allow_empty: ture"), "'ture' is neither true nor false"),
    "duration": (job_text("limits: {timeout: 30}"), "limits.timeout: '30' is not a duration"),
    "cron": (job_text('schedule: ["7 3 * * *", "61 * * * *"]'), "'61 * * * *' is not a cron (bad minute)"),
    "bare star": (job_text("schedule: */5 * * * *"), "quote a value that starts with *"),
    "bare brackets": (job_text("expect: [{pr: {author: claude[bot]}}]"), "a colon or brackets"),
    "bare placeholder": (job_text("model: {{ item }}"), "Quote a value that starts with {{"),
    "full-width indent": (job_text("limits:", "\u3000turns: 3"), "a.md:3"),
    "two sources": (job_text("when: {command: a, changed: b}"), "changed and command"),
    "outside path": (job_text("state: [../x]"), "'../x' is not a file of the repository"),
    "guard rule": (job_text("tools: {unguard: [merg]}"), "Did you mean 'merge'?"),
    "no end": ("---\nmodel: a\nWork", "never ends"),
    "no start": ("schedule: x\n---\nWork", "no opening line"),
    "two starts": ("---\n---\nlimits: {}\n---\nWork", "two lines of ---"),
    "prose above": ("Hello\n---\nlimits: {}\n---\nWork", "not at the top"),
    "empty prompt": (job_text("model: a", prompt=" "), "the prompt is empty"),
    "deep": (job_text("settings: " + "[" * 40 + "]" * 40), "nested deeper"),
    "alias bomb": (
        job_text("a0: &a0 [x, x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 40))),
        "more values than the limit",
    ),
    "huge": ("x" * 2_000_000, "larger than the limit"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_its_place_and_value(name):
    text, message = FAULTS[name]
    with pytest.raises(UsageError) as raised:
        source_of(read(text))
    assert message in str(raised.value)


def test_another_encoding_is_named():
    with pytest.raises(UsageError, match=r"a\.md:2: the file is not UTF-8"):
        decode("a\n調査".encode("shift_jis"), "a.md")


def test_scalars_stay_text():
    keys = read(job_text("publish: {title: 12:30, labels: [no, 007]}")).keys
    assert (keys.publish.title, keys.publish.labels) == ("12:30", ("no", "007"))


def test_a_rule_in_the_prompt_is_not_front_matter():
    assert read("Intro\n\n---\n\nMore").prompt == "Intro\n\n---\n\nMore"


def test_limits_come_from_the_job_then_the_config_but_budgets_are_shared():
    config = "limits: {turns: 9, timeout: 1h, usd_per_month: 100}"
    limits = read(job_text("limits: {turns: off}"), config).limits
    assert (limits.turns, limits.timeout, limits.usd_per_month) == (None, timedelta(hours=1), None)


def test_placeholders_are_escaped_in_patterns_and_left_in_commands():
    keys = read(job_text("run: echo {{ item }}", 'publish: {title: "On {{item}}", paths: ["a/{{ item }}"]}')).keys
    keys = filled(keys, {"item": "*"})
    assert (keys.run, keys.publish.title, keys.publish.paths) == ("echo {{ item }}", "On *", ("a/\\*",))


def test_japanese_file_names_get_different_names():
    assert len({name_from("日報"), name_from("週報"), name_from("Nightly Docs")}) == 3


@given(st.text())
def test_any_file_name_gives_a_valid_name(words):
    assert NAME.fullmatch(name_from(words))


@given(st.text(max_size=200) | st.text("limts:{}[]-*&!|>\"' \n\tabon1", max_size=60))
def test_any_front_matter_is_read_or_refused_cleanly(text):
    try:
        assert read(f"---\n{text}\n---\nWork".encode(errors="replace").decode()).name
    except UsageError as error:
        assert str(error).startswith("a.md")  # noqa: PT017 - either ending is right
