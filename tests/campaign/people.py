"""What people do in the repository, once a day."""

from campaign import agent, oracle
from campaign.runner import Runner
from support.github import payloads
from support.github.records import PERSON
from watchclock.alerts.marker import read_body


def work_as_people_do(world):
    """Somebody merges what is open and commits, and Dependabot sometimes opens a pull request."""
    github, now = world.github, world.clock.now()
    for pull in github.pulls("open"):
        github.merge_pull(pull.number)
        world.remote.delete(pull.head)
        for line in (pull.body or "").splitlines():
            if line.startswith("Closes #"):
                github.close_issue(int(line.removeprefix("Closes #")))
    world.remote.commit("main", {"NOTES.md": f"Written at {now}, after {len(github.numbered)} issues\n"}, date=now)
    if world.random.random() < 0.2:
        github.add_pull("Bump a library", author="dependabot[bot]")


def answer_alerts(world):
    """The owner answers each question that they were notified of, and asks for a retry on other alerts."""
    github = world.github
    heard_of = {notification.number for notification in github.notified(PERSON)}
    for issue in oracle.alerts(world, "open"):
        is_question = read_body(issue.body).marker.cause.startswith("stopped")
        if issue.number in heard_of and world.strikes("answer" if is_question else "retry"):
            comment = github.add_comment(issue.number, agent.ANSWER if is_question else "/retry")
            payload = {
                "action": "created",
                "issue": payloads.issue(github, issue),
                "comment": payloads.comment(github, comment),
                "sender": {"login": PERSON},
            }
            if not world.strikes("dropped"):
                world.clock.start(world.clock.now(), Runner(world, event="issue_comment", payload=payload))
