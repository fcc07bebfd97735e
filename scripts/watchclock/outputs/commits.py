"""What the outputs that publish files share: one commit with its words, pushed without force."""

import re
from dataclasses import dataclass
from typing import ClassVar, Self

from watchclock.base.errors import GitError, PublishError
from watchclock.base.markers import work_trailer
from watchclock.base.secrets import redact
from watchclock.job.job_file import Job
from watchclock.job.keys import AUTHOR, Publish
from watchclock.outputs.agent_text import safe_plain
from watchclock.outputs.base import FinishedWork, Recheck, RunOutput
from watchclock.system.branches import Branches

# The heartbeat takes the first for work, and the second for routine.
_AGENT = ("claude[bot]", "41898282+claude[bot]@users.noreply.github.com")
_AUTOMATION = ("github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com")
_MAX_TITLE = 200
_PUSHES = 6
_FAULTS = 3


@dataclass(frozen=True)
class FileOutput(RunOutput):
    """A value of `publish.as`."""

    how: ClassVar[str]
    next_step: ClassVar[str]  # What follows the commit, in the house rules.
    carries_files = True

    options: Publish

    @classmethod
    def of(cls, job: Job) -> Self | None:
        options = job.keys.publish
        return cls(options) if options and options.how == cls.how else None

    def house_rules(self) -> list[str]:
        paths = "" if self.options.paths == ("**",) else f" under {', '.join(self.options.paths)}"
        return [
            f"Leave your changes in the files{paths}. When you finish, watchclock commits them and {self.next_step}."
        ]

    @property
    def named_branch(self) -> str | None:
        """`publish.branch`, less what git refuses and a placeholder can bring, such as a slot's colons."""
        return self.options.branch and re.sub(r"[\x00-\x20~^:?*\[\\]+|\.\.+", "-", self.options.branch)

    def title(self, work: FinishedWork) -> str:
        if work.description and not self.options.title:
            return safe_plain(work.description.title)
        about = ", ".join(
            f"#{item.issue} {item.title}" if item.issue else item.title or item.name for item in work.items
        )
        # An issue's title is a stranger's text: it must not mention people, close issues or skip CI.
        about = re.sub(
            r"@|\[(?=[^\]]*(?:skip|ci))|(?<=[\s:])#(?=\d)(?<!, #)", "\\g<0>\u200b", about, flags=re.IGNORECASE
        )
        return " ".join((self.options.title or f"{work.job.name}: {about or work.slot}").split())[:_MAX_TITLE]

    def push(self, work: FinishedWork, target: str, recheck: Recheck | None = None) -> str:
        """Gives the commit on `target` that holds the work."""
        branches, base, home = origin_of(work)
        trailers = "\n".join(map(work_trailer, work.markers))
        described = f"{self.title(work)}\n\n{safe_plain(work.description.body) if work.description else ''}"
        words = f"{(self.options.message or described).strip()}\n\n{trailers}\n".replace("\0", "")
        message, faults = redact(words, work.site.env.secrets), 0

        def commit_on(parent: str) -> str | None:
            return branches.commit(parent, work.patch, work.edits, message, self._author(work))

        for attempt in range(_PUSHES):
            tip = branches.tip(target)
            if tip and (landed := branches.find_work(target, tip, base, work.markers[0])):
                return landed
            parent = tip or _start_of_branch(branches, home, base)
            commit = commit_on(parent)
            if commit is None and tip:
                return tip
            if commit and recheck and parent != base:
                recheck(commit, parent, lambda: commit_on(base) or base)
            try:
                if branches.push(commit or parent, target):
                    return commit or parent
            except GitError as error:
                if (faults := faults + 1) == _FAULTS:
                    raise PublishError(error.fault, _remedy(error)) from None
            work.site.sleep(0.2 * attempt)
        raise PublishError(
            f"{target} moved {_PUSHES} times while the work was being pushed.", "A later tick tries again."
        )

    def _author(self, work: FinishedWork) -> tuple[str, str]:
        if given := AUTHOR.fullmatch(self.options.author or ""):
            return given[1], given[2]
        return _AGENT if work.job.is_agent else _AUTOMATION


def origin_of(work: FinishedWork) -> tuple[Branches, str, str]:
    """The remote's branches, with the commit and the branch that the run started from."""
    if not (work.branches and work.base and work.branch):
        raise PublishError("There is no remote branch to publish to.", "Check out a branch that `origin` has.")
    return work.branches, work.base, work.branch


def _start_of_branch(branches: Branches, home: str, base: str) -> str:
    """A new branch starts where the run did, unless that would publish somebody's unpushed commits."""
    tip = branches.tip(home)
    if tip is None:
        raise PublishError(f"The remote has no branch {home}.", "Push it first.")
    return base if branches.descends(home, tip, base) else tip


def _remedy(error: GitError) -> str:
    if any(word in error.output.lower() for word in ("protected", "rule violation")):
        return "The branch refuses direct pushes. Use `publish: {as: pr}`, or let this token bypass the rule."
    return error.remedy
