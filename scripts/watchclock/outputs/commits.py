"""What the outputs that publish files share: one commit with its words, pushed without force."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

from watchclock.base.errors import GitError, PublishError
from watchclock.base.markers import work_trailer
from watchclock.base.secrets import redact
from watchclock.job.job_file import Job
from watchclock.job.keys import AUTHOR, Publish
from watchclock.outputs.agent_text import safe_plain
from watchclock.outputs.base import FinishedWork, RunOutput
from watchclock.outputs.left_out import listed
from watchclock.outputs.refused_pushes import refusal_of
from watchclock.system import signing
from watchclock.system.branches import Branches, BranchNameBlocked, Person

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

    def push(self, work: FinishedWork, target: str, *, is_own: bool = False) -> str:
        """Gives the commit on `target` that holds the work. `is_own`: the branch is for this work alone."""
        branches, base, home = origin_of(work)
        trailers = "\n".join(map(work_trailer, work.markers))
        described = f"{self.title(work)}\n\n{safe_plain(work.description.body) if work.description else ''}"
        words = f"{(self.options.message or described).strip()}\n\n{trailers}\n".replace("\0", "")
        message, faults = redact(words, work.site.env.secrets), 0

        @cache
        def commit_on(parent: str) -> str | None:
            return branches.commit(parent, work.patch, work.edits, message, self._author(work), self._signer(work))

        for attempt in range(_PUSHES):
            tip = branches.tip(target)
            if tip and (landed := branches.find_work(target, tip, base, work.markers[0])):
                if unlike := _unlike_the_work(work, landed):
                    work.warn(f"Not published (an earlier commit already delivered this work): {listed(unlike)}.")
                return landed
            if tip and is_own:
                raise BranchNameBlocked(f"The branch {target} holds other work.", "Delete or rename it.")
            parent = tip or _start_of_branch(branches, home, base, commit_on)
            commit = commit_on(parent)
            if unlike := _unlike_the_work(work, commit or parent, parent):
                if commit is None or parent == base:
                    fault = f"The commit would not hold what the checks saw in {listed(unlike)}."
                    raise PublishError(fault, "Look for a merge driver in .gitattributes.", final=True)
                work.warn(f"The merge kept the branch's newer version, and not the work's: {listed(unlike)}.")
            if commit is None and tip:
                return tip
            if commit and parent != base:
                work.recheck(commit, parent, lambda: commit_on(base) or base)
            try:
                if branches.push(commit or parent, target):
                    return _confirmed(branches, target, commit or parent)
            except GitError as error:
                if (faults := faults + 1) == _FAULTS:
                    raise refusal_of(error, for_a_pull=self.opens_pulls, is_signed=bool(self._signer(work))) from None
            work.site.sleep(0.2 * attempt)
        raise PublishError(
            f"{target} moved {_PUSHES} times while the work was being pushed.", "A later tick tries again."
        )

    def _author(self, work: FinishedWork) -> Person:
        return _person(self.options.author) or (_AGENT if work.job.is_agent else _AUTOMATION)

    def _signer(self, work: FinishedWork) -> Person | None:
        if not work.site.env.get(signing.KEY):
            return None
        return _person(self.options.author) or _person(work.site.env.get("WATCHCLOCK_SIGNER")) or self._author(work)


def _person(text: str | None) -> Person | None:
    return (given[1], given[2]) if (given := AUTHOR.fullmatch(text or "")) else None


def origin_of(work: FinishedWork) -> tuple[Branches, str, str]:
    """The remote's branches, with the commit and the branch that the run started from."""
    if not (work.branches and work.base and work.branch):
        raise PublishError("There is no remote branch to publish to.", "Check out a branch that `origin` has.")
    return work.branches, work.base, work.branch


def _start_of_branch(branches: Branches, home: str, base: str, commit_on: Callable[[str], str | None]) -> str:
    """A new branch starts where the run did, unless that would publish unpushed commits or old workflow files."""
    tip = branches.tip(home)
    if tip is None:
        if default := branches.default():
            remedy = f"Push it, unless it was renamed to {default[0]}. The next attempt does the work again there."
            raise PublishError(f"The remote has no branch {home}.", remedy, final=True)
        raise PublishError(f"The remote has no branch {home}.", "Push it first.")
    if not branches.descends(home, tip, base):
        return tip
    if branches.workflows_differ(base, tip):  # To GitHub, a new branch with the old files edits the workflows.
        with contextlib.suppress(PublishError):  # After a conflict, a token that may do so still gets through.
            commit_on(tip)
            return tip
    return base


def _unlike_the_work(work: FinishedWork, commit: str, parent: str | None = None) -> list[str]:
    return [path for path in origin_of(work)[0].unlike_the_patch(commit, work.patch, parent) if path not in work.edits]


def _confirmed(branches: Branches, target: str, commit: str) -> str:
    """A push can succeed and the branch still lack it: a hook moved it back, or pushes go to another address."""
    tip = branches.tip(target)
    if not (tip and branches.descends(target, tip, commit)):
        raise PublishError(
            f"The push was accepted, but {target} on the remote does not hold the commit {commit[:12]}.",
            "Look for a hook that resets the branch, or a `pushInsteadOf` setting. A later tick tries again.",
        )
    return commit
