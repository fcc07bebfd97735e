"""The simulation for jobs with an outbox: two files of one kind, and what really arrived of them."""

from campaign.machine import current
from campaign.runner import Runner
from campaign.world import World
from support.outbox import file_text
from watchclock.system.executor import Finished

ITEMS = "when: {issues: {label: todo}}"
# For each kind: the job's keys, and the file for an item or a part. `words` differ from run to run.
OUTBOX_KINDS = {
    "issue": (
        "outbox: {issue: {max: 2, labels: a, previous: close}}",
        lambda n, words: file_text("issue", words, title=n),
    ),
    "comment": (
        f"{ITEMS}\noutbox: {{comment: {{on: any, max: 2}}}}",
        lambda n, words: file_text("comment", words, number=n),
    ),
    "edit": (
        f"{ITEMS}\noutbox: {{edit: {{allow_labels: [todo, seen], close: true, on: any, max: 2}}}}",
        lambda n, _: file_text("edit", "", number=n, add="seen", remove="todo", close="true"),
    ),
    "send": ("outbox: {send: {run: post, max: 2}}", lambda n, words: file_text("send", f"{n} {words}")),
    "pr": (
        "publish: {as: pr}\noutbox: {comment: {on: any}}",
        lambda n, words: file_text("pr", words, title="Described") if n == 1 else file_text("comment", words, number=n),
    ),
}


class OutboxWorld(World):
    def __init__(self, kind):
        keys, self.file_for = OUTBOX_KINDS[kind]
        super().__init__("pr", keys=keys)
        self.outbox_kind, self.messages = kind, []
        for _ in range(2):
            self.file_issue()

    def arrivals(self):
        """The number of the file behind each thing that people can see. It trusts no marker."""
        github = self.github
        comments = [comment.number for comment in github.comments() if "Run " in comment.body]
        edits = [[event.event for event in github.issue(number).events[1:]] for number in (1, 2)]
        return sorted(
            {
                "issue": [int(each.title) for each in github.issues("open") if each.labels == ["a"]],
                "comment": comments,
                "edit": [n for n, seen in enumerate(edits, 1) if seen == ["labeled", "unlabeled", "closed"]],
                "send": [int(message.split()[0]) for message in self.messages],
                "pr": [1 for pull in github.pulls() if pull.title == "Described"] + comments,
            }[self.outbox_kind]
        )


class OutboxRunner(Runner):
    def do_the_work(self, machine, run, report):
        if run.job.publishes:
            super().do_the_work(machine, run, report)
        for number in (1, 2):
            (run.here.outbox / f"{number}.md").write_text(self.world.file_for(number, f"Run {report}"))


def post_through_the_link(work, command, text):
    """Stands in for the command of `send`."""
    current.machine.link.push("send", lambda: current.machine.world.messages.append(text.decode()))
    return Finished(0, "", "")
