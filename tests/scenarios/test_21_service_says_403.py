"""A service answered 403, and the agent kept trying. Attempts count down; then the job gives up and says so."""

from support.model import bash
from support.ticking import DAILY, DONE, day, job_text, said, tick


def test_the_job_gives_up_and_says_so_once(hosted, github, claude, model):
    hosted.env |= claude.env
    hosted.commit(files={"post.sh": "echo 'HTTP 403' >&2; exit 1\n"})
    keys = ("tools: {allow: ['Bash(sh post.sh)']}", "expect: [{file: posted.txt}]", "limits: {attempts: 2, repairs: 0}")
    hosted.job("nightly", job_text(DAILY, *keys))

    answers = []
    for hour in range(4, 8):
        model.script(bash("sh post.sh"), DONE)
        answers.append((said(tick(hosted, day(1, f"0{hour}:00"), "--alert")), len(github.issues("open"))))

    failed = "failed missing-artifact"
    assert answers == [(failed, 0), (failed, 1), ("skip gave-up", 1), ("skip gave-up", 1)]
    assert ["HTTP 403" in result.text for result in model.results] == [True, True]
    assert len(github.notifications) == 1
