"""Checks whose meaning depends on the job that promises them."""

import json

import pytest

from support.service import Reply, Service, article
from support.ticking import command, day, job_text, said
from support.watching import cli

SEND_LIST = "when: {table: {path: sends.md, due: Date, done: Sent}}"
EVIDENCE = {"note": "Note", "evidence_matches": r"#\d+"}
MISSING = "failed missing-artifact"


def sends(date="2026-10-01", sent="", note=""):
    return (
        f"| Topic | Date | Sent | Note |\n|-|-|-|-|\n| news | {date} | {sent} | {note} |\n| next | 2026-10-02 | | |\n"
    )


def table_job(*keys, **options):
    check = {"path": "sends.md", "due": "Date", "done": "Sent"} | options
    return job_text(SEND_LIST, f"expect: [{{table: {json.dumps(check)}}}]", *keys)


def between_gate_and_settle(project, files):
    assert cli(project, "gate", "nightly", now=day(2)).json["decision"] == "run"
    for path, text in files.items():
        project.write(path, text)
    return said(cli(project, "settle", "nightly", now=day(2, "03:11")))


SENDS = {
    "left for watchclock to stamp": (sends(), {}, "delivered"),
    "with its evidence": (sends(note="#12"), EVIDENCE, "delivered"),
    "without its evidence": (sends(), EVIDENCE, MISSING),
    "with only a reason": (sends(note="blocked"), {"note": "Note", "reason_matches": "^blocked"}, MISSING),
    "pushed back": (sends(date="2026-11-01"), {}, MISSING),
}


@pytest.mark.parametrize(("table", "options", "verdict"), SENDS.values(), ids=SENDS)
def test_a_send_lists_row_is_stamped_only_when_the_table_check_holds(project, table, options, verdict):
    project.commit("Plan", {"sends.md": sends(), "after.md": table})
    project.job("nightly", table_job(command("cp after.md sends.md"), **options))
    assert said(cli(project, "run", "nightly", now=day(2))) == verdict
    assert ("| news | 2026-10-01 | 2026-10-02 |" in project.read("sends.md")) == (verdict == "delivered")


def test_rows_are_named_as_the_jobs_source_names_them(project):
    project.commit("Plan", {"sends.md": sends()})
    project.job("nightly", table_job(command("true")).replace("done: Sent}", "done: Sent, key: Date}"))
    assert said(cli(project, "run", "nightly", now=day(2))) == "delivered"


@pytest.mark.parametrize(("sent", "verdict"), [("", MISSING), ("2026-10-02", "delivered")])
def test_an_agent_with_no_other_proof_marks_its_own_row(project, sent, verdict):
    project.commit("Plan", {"sends.md": sends()})
    project.job("nightly", table_job())
    assert between_gate_and_settle(project, {"sends.md": sends(sent=sent)}) == verdict


ARTICLES = {
    "an idle agent": ([], {}, MISSING),
    "an agent that wrote a draft": ([], {"articles/new.md": article(published="false")}, MISSING),
    "an agent that published": ([], {"articles/new.md": article(published="true")}, "delivered"),
    "a command that deploys": ([command("true")], {}, "delivered"),
}


@pytest.mark.parametrize(("keys", "written", "verdict"), ARTICLES.values(), ids=ARTICLES)
def test_old_articles_do_not_prove_an_agents_work(project, keys, written, verdict):
    with Service() as service:
        service.pages |= {"/old": Reply(), "/new": Reply()}
        check = json.dumps({"each": "articles/*.md", "url": service.url + "/{{ slug }}"})
        project.commit("Write", {"articles/old.md": article(published="true")})
        project.job("nightly", job_text(f"expect: [{{url: {check}}}]", *keys))
        assert between_gate_and_settle(project, written) == verdict
