"""Reading and validating outbox files, with no repository."""

import json
import os
import textwrap

import pytest
import yaml

from support.outbox import file_text
from support.ticking import job_text
from watchclock.base.errors import UsageError
from watchclock.base.item import Item
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.outputs.engine import outputs_of
from watchclock.outputs.outbox import folder
from watchclock.outputs.outbox.house_rules import outbox_rules
from watchclock.outputs.outbox.validation import read_outbox

EVERY_KIND = (
    "when: {issues: {label: go}}",
    "publish: {as: pr}",
    "outbox:",
    "  comment:",
    "  edit: {allow_labels: [ready, Needs Info, 要確認]}",
    "  issue: {labels: digest, allow_labels: [bug]}",
    "  send: {run: cat}",
)
ITEMS = [Item("7", issue=7), Item("12", issue=12)]


def outputs(*keys):
    return outputs_of(parse_job(job_text(*keys), "job.md", "job", parse_config()))


def read(*texts, keys=EVERY_KIND, items=ITEMS):
    raw = {f"{n}.md": text if isinstance(text, bytes) else text.encode() for n, text in enumerate(texts, 1)}
    return read_outbox(raw, outputs(*keys), items, ("hunter2-hunter2",))


def faults(*texts, **options):
    return " ".join(fault.summary for fault in read(*texts, **options).faults)


BODY = "Which version?\n\n---\n\n```sh\nx --version\n```"
KEYS = "kind: comment\nnumber: 12"
CLEAN = f"---\n{KEYS}\n---\n{BODY}\n"
AS_WRITTEN = {
    "clean": CLEAN,
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty lines": f"\n\n--- \n\n{KEYS}\n\n---\n\n\n{BODY}\n\n",
    "a title above": f"# A comment\n\n{CLEAN}",
    "a fence around the file": f"```markdown\n{CLEAN}```\n",
    "a fence around the front matter": f"```yaml\n---\n{KEYS}\n---\n```\n\n{BODY}",
    "a fence for the dashes": f"```yaml\n{KEYS}\n```\n{BODY}",
    "a fence inside the dashes": f"---\n```yaml\n{KEYS}\n```\n---\n{BODY}",
    "indented": textwrap.indent(CLEAN.replace("12", "#12"), "    "),
    "indented keys": CLEAN.replace(KEYS, "  kind: comment\n  number: #12"),
    "#12": CLEAN.replace("12", "#12"),
    "'#12'": CLEAN.replace("12", "'#12'"),
    "a remark": CLEAN.replace("12", "12 # the second"),
    "capitals": CLEAN.replace("kind: comment", "Kind: Comment").replace("number", "NUMBER"),
    "full width": CLEAN.replace("number: 12", "number：＃１２"),
}


@pytest.mark.parametrize("way", AS_WRITTEN)
def test_a_file_reads_the_same_however_it_was_written(way):
    expected = {"file": "1.md", "kind": "comment", "number": 12, "body": BODY}
    assert [file.to_json() for file in read(AS_WRITTEN[way]).files] == [expected]


@pytest.mark.parametrize(
    "title", ["Fix #12: a crash", "[Bug] it's *bad*", '"A" and "B"', "週報：12月", "2026", "@x: {y}"]
)
def test_a_title_is_the_rest_of_its_line(title):
    assert read(file_text("issue", title=title)).files[0].keys.title == title


@pytest.mark.parametrize("typed", ['"A: b"', "'A: b'", ">-\n  A:\n  b", '"A: b" # a remark'])
def test_a_title_may_be_written_as_yaml(typed):
    assert read(file_text("pr", title=typed)).description.title == "A: b"


@pytest.mark.parametrize("title", ["a word " * 20 + "more", "Fix #1: a " * 20 + "crash", "週報 " * 20 + "🚀"])
@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_a_library_may_write_the_front_matter(dump, title):
    assert read(f"---\n{dump({'kind': 'pr', 'title': title})}\n---\n").description.title == title


@pytest.mark.parametrize(
    "typed", ["[READY, needs info]", "ready, Needs Info", "\n- ready\n-\n- needs info", "ready、needs info"]
)
def test_labels_are_spelled_as_in_the_job(typed):
    assert read(file_text("edit", "", number=7, add=typed)).files[0].keys.add == ("ready", "Needs Info")


@pytest.mark.parametrize(
    "typed", ["type: bug, 要確認", "[type: bug, 要確認]", "\n- type: bug\n- 要確認", "type: bug，要確認"]
)
def test_a_label_may_hold_a_colon(typed):
    keys = ['outbox: {edit: {on: any, allow_labels: ["type: bug", 要確認]}}']
    assert read(file_text("edit", "", number=7, add=typed), keys=keys).files[0].keys.add == ("type: bug", "要確認")


def test_files_past_max_are_only_counted():
    outbox = read(*[file_text("send")] * 9)
    assert (len(outbox.files), "has 9 files" in outbox.faults[0].summary) == (2, True)


def test_the_only_item_is_the_default_target():
    assert read(file_text("comment"), items=ITEMS[:1]).files[0].keys.number == 7


WRONG = {
    "no front matter": ("Hello", "1.md: the file has no front matter"),
    "an empty file": ("", "no front matter"),
    "a very long line": (f"```{' ' * 250_000}a b", "no front matter"),
    "no end": ("---\nkind: comment\nHello", "never ends"),
    "no kind": ("---\nnumber: 7\n---\nx", "`kind` is missing. Use one of: comment, edit, issue, pr, send."),
    "another kind": (file_text("discussion"), "'discussion' is not allowed"),
    "a list": ("---\n- kind\n---\nx", "`kind` is missing"),
    "bad YAML": (file_text("edit", add="[ready"), "not valid YAML"),
    "an indented key": (file_text("issue", title="a\n  labels: bug"), "1.md:4: not valid YAML"),
    "not UTF-8": (file_text("send", "日本語").encode("cp932"), "not UTF-8"),
    "an unknown key": (
        file_text("issue", title="a", label="bug"),
        "1.md:4: unknown key 'label'. Did you mean 'labels'?",
    ),
    "no number": (file_text("comment"), "`number` is missing. `number` must be one of 7, 12."),
    "two numbers": (file_text("comment", number="#7 #12"), "not the number of one issue"),
    "not an item": (file_text("comment", number=8), "#8 is not an item of this run"),
    "no text": (file_text("comment", " ", number=7), "no text"),
    "no message": (file_text("send", ""), "no text"),
    "no title": (file_text("issue"), "title: this key is required"),
    "a long title": (file_text("issue", title="題" * 257), "the limit is 256"),
    "a long text": (file_text("issue", "x" * 60_001, title="a"), "60,001 characters"),
    "a text that grows too long": (file_text("issue", "@a " * 19_000, title="a"), "the limit is 60,000"),
    "a large file": (file_text("send", "x" * 300_000), "limit of 262,144 bytes"),
    "a label": (
        file_text("edit", number=7, add="urgent"),
        "'urgent' is not allowed. Use only: ready, Needs Info, 要確認.",
    ),
    "a label to remove": (file_text("edit", number=7, remove="go"), "'go' is not allowed"),
    "an issue's label": (file_text("issue", title="a", labels="ready"), "Use only: bug, digest."),
    "closing": (file_text("edit", number=7, close="true"), "may not close"),
    "no change": (file_text("edit", number=7, close="no"), "changes nothing"),
    "add and remove": (file_text("edit", number=7, add="ready", remove="ready"), "both adds and removes"),
    "a known secret": (file_text("send", "It is hunter2-hunter2."), "1.md holds a secret"),
    "a token": (file_text("issue", title="ghp_" + "a" * 36), "1.md holds a secret"),
    "a secret with a Markdown escape": (file_text("issue", "ghp\\_" + "a" * 36, title="a"), "1.md holds a secret"),
    "a secret with an entity": (file_text("issue", "hunter2&#45;hunter2", title="a"), "1.md holds a secret"),
    "a secret with a control character": (file_text("pr", "hunter2\x01-hunter2", title="a"), "1.md holds a secret"),
    "a secret with an escaped one": (file_text("pr", title='"hunter2\\x01-hunter2"'), "1.md holds a secret"),
    "an escaped secret": (file_text("issue", title='"\\x68unter2-hunter2"'), "1.md holds a secret"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_fault_names_the_file_and_what_is_allowed(case):
    text, expected = WRONG[case]
    assert expected in faults(text)


@pytest.mark.parametrize(
    ("keys", "count", "expected"),
    [("", 2, ""), ("", 3, "at most 2"), ("max: 0", 1, "at most 0"), ("min: 2", 1, "needs 2 files"), ("min: 3", 3, "")],
)
def test_amounts(keys, count, expected):
    found = faults(*[file_text("send")] * count, keys=[f"outbox: {{send: {{run: cat, {keys}}}}}"])
    assert (expected in found, bool(found)) == (True, bool(expected))


@pytest.mark.parametrize(("keys", "is_met"), [(("a", "A"), False), (("a", "b"), True), (("", ""), True)])
def test_issues_with_one_key_count_once_towards_min(keys, is_met):
    texts = [file_text("issue", title="A", key=key) for key in keys]
    assert (not faults(*texts, keys=["outbox: {issue: {min: 2}}"])) is is_met


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("outbox: {coment: {}}", "Did you mean 'comment'?"),
        ("outbox: {push: {}}", "unknown kind 'push'"),
        ("outbox: [issue]", "expected kinds of file"),
        ("outbox: {send: }", "outbox.send.run: this key is required"),
        ("outbox: {issue: {min: 2, max: 1}}", "can never hold"),
        ("outbox: {issue: {max: 500}}", "limit of 200"),
        ("outbox: {issue: {previous: delete}}", "'delete' is not allowed"),
        ("outbox: {comment: {}}", "Add `on: any`"),
        ("outbox: {pr: {}}", "Add `publish`"),
    ],
)
def test_a_mistake_in_the_job_is_named(keys, expected):
    with pytest.raises(UsageError, match=r"job\.md:2") as error:
        outputs(keys)
    assert expected in str(error.value)


def test_each_example_in_the_house_rules_is_valid():
    (rule,) = outbox_rules(outputs(*EVERY_KIND), ITEMS)
    examples = [part.split("```")[0].replace("\n    ", "\n") for part in rule.split("```markdown")[1:]]
    outbox = read(*examples)
    assert (outbox.faults, len({file.output.kind for file in outbox.files})) == ([], 5)


@pytest.mark.parametrize(("previous", "is_offered"), [("keep", True), ("close", False)])
def test_a_job_that_replaces_its_issue_is_not_offered_a_key(previous, is_offered):
    (rule,) = outbox_rules(outputs(f"outbox: {{issue: {{previous: {previous}}}}}"), ())
    assert ("`key`" in rule) is is_offered


def test_only_ordinary_files_are_read(tmp_path):
    outbox = folder.create_outbox(tmp_path)
    (tmp_path / "private").write_text(file_text("send"))
    (outbox / "link.md").symlink_to(tmp_path / "private")
    (outbox / "more").mkdir()
    os.mkfifo(outbox / "pipe.md")
    (outbox / ".DS_Store").touch()
    found = read_outbox(folder.read_folder(outbox), outputs(*EVERY_KIND), ITEMS, ()).faults
    assert [fault.summary.split(" is not an ordinary file")[0] for fault in found] == ["link.md", "more", "pipe.md"]


def test_reading_stops_past_the_limit(tmp_path):
    outbox = folder.create_outbox(tmp_path)
    for number in range(300):
        (outbox / f"{number}.md").touch()
    raw = folder.read_folder(outbox)
    (fault,) = read_outbox(raw, outputs(*EVERY_KIND), ITEMS, ()).faults
    assert (len(raw), "limit of 200 files" in fault.summary) == (201, True)
