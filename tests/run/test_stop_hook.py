"""The stop hook and "nothing to do", with the real CLI."""

import time

from support.model import bash
from support.ticking import DONE, job_text, said, tick

NOTHING = "RESULT done=0 stopped=0"


def may_be_empty(project, claude):
    project.env |= claude.env
    project.job("nightly", job_text("allow_empty: true", "publish: {as: push}"))


def test_nothing_to_do_after_a_denial_is_sent_back(project, claude, model):
    def once_the_transcript_is_written(_request):
        time.sleep(1)
        return NOTHING

    may_be_empty(project, claude)
    model.script(bash("make"), once_the_transcript_is_written, 'RESULT done=0 stopped=1 reason="Allow make"')
    assert said(tick(project)) == "stopped denied"
    assert "was refused" in model.requests[2].text


def test_an_agent_that_claims_work_and_changed_nothing_learns_how_to_say_so(project, claude, model):
    may_be_empty(project, claude)
    model.script(DONE, NOTHING)
    assert said(tick(project)) == "empty"
    assert NOTHING in model.requests[1].text


def test_an_agent_that_only_asks_is_sent_back_and_then_fails(project, claude, model):
    may_be_empty(project, claude)
    model.script("What would you like me to do?")
    assert said(tick(project)) == "failed missing-artifact"
    assert NOTHING in model.requests[1].text
