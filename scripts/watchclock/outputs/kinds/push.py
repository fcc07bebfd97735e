"""`publish: {as: push}`: one commit on a branch."""

from watchclock.job.job_file import Job
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.commits import FileOutput, origin_of
from watchclock.outputs.item_comments import tell_items


class PushOutput(FileOutput):
    kind = how = "push"
    next_step = "pushes them"
    permissions = {"contents": "the work cannot be pushed"}

    def continues_branch(self) -> str | None:
        return self.named_branch

    def pushed_branch(self, job: Job, home: str, *, on_actions: bool) -> str:
        return self.named_branch or home

    def set_up_steps(self) -> list[str]:
        return ["Check that the default branch's rules let GitHub Actions push to it."]

    def deliver(self, work: FinishedWork) -> str:
        site, (_, _, home) = work.site, origin_of(work)
        commit = self.push(work, self.named_branch or home)
        link = f"{site.env.server_url}/{site.repository}/commit/{commit}" if site.repository else commit
        tell_items(work, link)
        return link
