"""`publish: {as: pr}`: one commit on a branch of its own, and a pull request for it."""

import hashlib
import re
from collections.abc import Sequence

from watchclock.base.errors import GitHubError, PublishError
from watchclock.base.markdown import block, inline
from watchclock.base.markers import with_markers, work_in
from watchclock.base.secrets import redact
from watchclock.job.job_file import Job
from watchclock.ledger.proposals import PULL, Fate
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.commits import FileOutput, origin_of
from watchclock.outputs.fates import as_proposal
from watchclock.outputs.fingerprint import fingerprint
from watchclock.outputs.item_comments import tell_items
from watchclock.outputs.revision import revise
from watchclock.system.branches import BranchNameBlocked
from watchclock.system.github.client import Json

SETTING = '"Allow GitHub Actions to create and approve pull requests"'
_NOT_ALLOWED = (
    f"In the repository's Settings > Actions > General > Workflow permissions, turn on {SETTING}. "
    "An organisation must allow it first."
)


class PullRequestOutput(FileOutput):
    kind = "pull_request"
    how = "pr"
    next_step = "opens the pull request"
    needs_github = True
    in_revisions = True
    opens_pulls = True
    permissions = {"contents": "the work cannot be pushed", "pull-requests": "the pull request cannot be opened"}

    @property
    def labels(self) -> Sequence[str]:
        return self.options.labels

    def pushed_branch(self, job: Job, home: str, *, on_actions: bool) -> str:
        return self._own_branch(job, job.values.get("slot", ""))

    def _own_branch(self, job: Job, slot_or_item: str) -> str:
        slug = re.sub(r"\W+", "-", slot_or_item).strip("-")
        return self.named_branch or f"watchclock/{job.name}-{slug}"

    def set_up_steps(self) -> list[str]:
        return [f"Under Settings > Actions > General, turn on {SETTING}."]

    def repeats(self, work: FinishedWork) -> str | None:
        number = work.memory.recall(_change_key(work)) if work.patch and not work.revises else None
        if not (number and work.site.has_github):
            return None
        try:
            pull = work.site.github.get(f"pulls/{number}")
        except GitHubError as error:
            if error.status in {404, 410}:
                return None
            raise
        work.memory.proposals.append(seen := as_proposal(PULL, pull))
        if seen["fate"] == Fate.MERGED or (work.is_resumed and work.markers[0] in work_in(pull["body"] or "")):
            return None
        fate = "is open" if seen["fate"] == Fate.OPEN else "was rejected"
        return f"The change is identical to #{number}, which {fate}, so it is not proposed again: {pull['html_url']}"

    def deliver(self, work: FinishedWork) -> str:
        if work.revises:
            return revise(self, work, work.revises)
        pull = self._find_or_open(work)
        if isinstance(pull, str):
            link = f"{work.site.env.server_url}/{work.site.repository}/commit/{pull}"
        else:
            link = str(pull["html_url"])
            work.memory.proposals.append(as_proposal(PULL, pull))
            work.memory.remember[_change_key(work)] = str(pull["number"])
            self._complete(work, pull)
        tell_items(work, link)
        return link

    def _complete(self, work: FinishedWork, pull: Json) -> None:
        github, number = work.site.github, pull["number"]
        if work.markers[0] not in work_in(pull["body"] or ""):  # Checks and limits know a job's work by its marker.
            github.write("PATCH", f"pulls/{number}", {"body": with_markers(work.markers, pull["body"] or "")})
        if self.options.labels:
            github.write("POST", f"issues/{number}/labels", {"labels": list(self.options.labels)})

    def _find_or_open(self, work: FinishedWork) -> Json | str:
        """The pull request or, if a person has merged the pushed branch in some other way, the commit."""
        branches, base, home = origin_of(work)
        for head in self._head_branches(work):
            if pull := _find(work, head):
                return pull
            home_tip = branches.tip(home) if work.is_resumed else None
            if merged := home_tip and branches.find_work(home, home_tip, base, work.markers[0]):
                return merged
            try:
                self.push(work, head, is_own=True)
            except BranchNameBlocked:
                continue
            # A runner that stalled in the push may find the pull request opened by another, and even merged.
            return _find(work, head) or self._open(work, head)
        raise PublishError(f"The branch {head} holds other work.", "Delete or rename it.")

    def _head_branches(self, work: FinishedWork) -> list[str]:
        """Where the user's name for the branch is taken by other work, the next one serves."""
        own = self._own_branch(work.job, work.markers[0].partition("/")[2])
        suffixed = f"{own}-{hashlib.sha256(work.markers[0].encode()).hexdigest()[:8]}"
        return [own, suffixed, suffixed.replace("/", "-")]  # A branch `a` stands in the way of every `a/...`.

    def _open(self, work: FinishedWork, head: str) -> Json:
        site = work.site
        title, body = (redact(text, site.env.secrets) for text in (self.title(work), _body(work)))

        base = _base_branch(work)

        def create(*, draft: bool) -> Json:
            request = {"title": title, "body": body, "head": head, "base": base, "draft": draft}
            return site.github.create("pulls", request, find=lambda: _find(work, head))

        try:
            return create(draft=self.options.draft)
        except GitHubError as error:
            if "not permitted to create" in error.message:
                raise PublishError(error.fault, _NOT_ALLOWED) from None
            if error.status == 422 and "draft" in error.message.lower():  # Some plans have no drafts.
                return create(draft=False)
            if error.status != 422 or "already exists" not in error.message:
                raise
            for seconds in (0, 2, 4, 4):  # The list lags.
                site.sleep(seconds)
                if pull := _find(work, head):
                    return pull
            raise


def _base_branch(work: FinishedWork) -> str:
    """The run's own, unless it was renamed while the work waited, or merged into the default branch."""
    branches, base, home = origin_of(work)
    default = branches.default() if work.is_resumed and branches.tip(home) is None else None
    return default[0] if default and branches.descends(*default, base) else home


def _change_key(work: FinishedWork) -> str:
    return f"change {fingerprint(work.patch)}"


def _find(work: FinishedWork, head: str) -> Json | None:
    github = work.site.github
    pulls = github.pages("pulls", state="all", head=f"{github.repository.partition('/')[0]}:{head}")
    return next((pull for pull in pulls if pull["head"]["ref"] == head and _holds_work(work, pull)), None)


def _holds_work(work: FinishedWork, pull: Json) -> bool:
    """A person may open the pull request from the pushed branch, or rewrite its text. Then its commits tell."""
    if marked := work_in(pull["body"] or ""):
        return work.markers[0] in marked
    commits = work.site.github.pages(f"pulls/{pull['number']}/commits")
    return any(work.markers[0] in work_in(each["commit"]["message"]) for each in commits)


def _body(work: FinishedWork) -> str:
    verb = "For" if work.job.works_on_pulls else "Closes" if work.is_complete else "Part of"
    links = "\n".join(f"{verb} #{number}" for number in work.issues)
    if work.description:
        return with_markers(work.markers, work.postable(work.description.body), links, work.byline)
    run = f" ([run]({work.run_url}))" if work.run_url else ""
    last_words = work.ending.last_words if work.job.is_agent else ""
    return with_markers(
        work.markers,
        f"Made by the scheduled job `{work.job.name}` for the slot {inline(work.slot)}{run}.",
        links,
        f"The agent's last message:\n\n{block(last_words)}" if last_words.strip() else "",
    )
