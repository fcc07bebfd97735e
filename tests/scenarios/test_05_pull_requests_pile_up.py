"""Unmerged pull requests piled up and fed more work. `open_prs` waits, and reminds the person once."""

from support.ticking import DAILY, RESEARCH, command, day, job_text, said, tick


def test_the_job_waits_for_the_person(hosted, github):
    work = command('mkdir -p research; echo "$WATCHCLOCK_SLOT" > research/$WATCHCLOCK_DATE.md')
    hosted.job("nightly", job_text(DAILY, RESEARCH, work, "limits: {open_prs: 1}"))
    github.add_pull("A person's", head="mine", files={"mine.txt": "x"})
    assert [said(tick(hosted, day(number), "--alert")) for number in (1, 2)] == ["delivered", "skip waiting"]
    assert github.issues() == []

    for number in (11, 30):
        assert said(tick(hosted, day(number), "--alert")) == "skip waiting"
    (reminder,) = github.issues("open")
    assert github.comments(reminder.number) == []

    github.merge_pull(github.pulls()[1].number)
    assert said(tick(hosted, day(31), "--alert")) == "delivered"
    assert github.issues("open") == []
