"""`commit`: a commit reached the remote."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Glob, Many, Regex, Text
from watchclock.base.times import iso, spoken_time
from watchclock.base.words import counted
from watchclock.checks.base import Check, Context, branch_name
from watchclock.checks.counting import (
    Candidate,
    evidence_of,
    named,
    not_counted,
    split,
    window_of,
    workspace_of,
)
from watchclock.system.remotes import fetch
from watchclock.system.site import Site

if TYPE_CHECKING:
    from watchclock.checks.attribution import Attribution
    from watchclock.checks.commit_log import CommitLog
    from watchclock.checks.work_commits import Commit


class CommitCheck(Check):
    """A commit that changes something reached the remote."""

    kind = "commit"
    met_by_publishing = True
    local = False
    takes_turns = True

    branch: Text | None = Field(None, description="The remote's branch; * is a wildcard. By default, any.")
    paths: Many[Glob] = Field((), description="It changes a file that one of these patterns names.")
    author: Many[Text] = Field((), description="Names or addresses that count, in place of the run's own.")
    subject: Regex | None = Field(None, description="A regular expression found in the message's first line.")

    def describe(self) -> str:
        return f"A commit that is not empty was pushed{self.options_in_words()}."

    def look(self, context: Context) -> Finding:
        from watchclock.checks.attribution import Attribution

        window = window_of(self, context)
        whose = Attribution(window, self.author, context.scope, workspace=workspace_of(context, window))
        remote = self._remote_history(context.site)
        found, near = split(self._candidates(remote, whose))
        evidence = evidence_of(found, near, window)
        place = self.branch or "the remote"
        since = spoken_time(window.start, context.zone)
        if found:
            summary = f"{counted(len(found), 'commit')} reached {place} since {since}: {named(found)}."
            return self.finding(Status.OK, summary, {**evidence, "sha": found[0].facts["sha"]})
        if stranded := self._stranded(context.site, remote, whose):
            verb, target = "were" if stranded[1:] else "was", f" to {self.branch}" if self.branch else ""
            summary = f"{named(stranded)} {verb} committed but never pushed{target}."
            remedy = "Push it. The token needs `contents: write`, and an app's token lasts only an hour."
            return self.absent(context, summary, {**evidence, "unpushed": [c.facts["sha"] for c in stranded]}, remedy)
        summary = f"No commit {'by this run ' if context.scope else ''}reached {place} since {since}."
        if self.branch and not remote.tips:
            summary += " The remote has no such branch."
        remedy = "Commit the work and push it. If the run commits under another name, give it as `author`."
        return self.absent(context, summary + not_counted(near), evidence, remedy)

    def _remote_history(self, site: Site) -> "CommitLog":
        from watchclock.checks.commit_log import CommitLog
        from watchclock.checks.work_commits import wildcard_matches

        git = site.git
        if site.origin is None:
            raise CannotLook("This clone has no remote named origin.", "Add one with `git remote add origin URL`.")
        pattern = "refs/heads/" + branch_name(self.branch or "*")
        refs = ("".join(pattern.partition("*")[:2]),)
        tips = {sha for ref, sha in fetch(git, site.origin, refs).items() if wildcard_matches(ref, pattern)}
        return CommitLog(git, tuple(sorted(tips)), site.origin, refs)

    def _candidates(self, history: "CommitLog", whose: "Attribution", *options: str) -> list[Candidate]:
        def judge(commits: Iterator["Commit"]) -> list[Candidate]:
            recent = whose.window.recent(commits, lambda commit: commit.at)
            return [self._candidate(commit, whose) for commit in recent if not commit.is_bookkeeping]

        return history.read(
            judge, *options, needs=lambda commit: commit.at in whose.window and not commit.is_bookkeeping
        )

    def _candidate(self, commit: "Commit", whose: "Attribution") -> Candidate:
        from watchclock.checks.work_commits import WorkRule

        content = WorkRule(subject=self.subject, paths=self.paths)
        objection = whose.of_commit(commit, narrowed=bool(self.subject or self.paths))
        objection = objection or content.objection_to_content(commit)
        facts = {"sha": commit.sha, "author": str(commit.author), "at": iso(commit.at), "subject": commit.subject[:200]}
        return Candidate(f"{commit.sha[:7]} by {commit.author.name}", facts, objection)

    def _stranded(self, site: Site, remote: "CommitLog", whose: "Attribution") -> list[Candidate]:
        """Commits that would count, had they been pushed."""
        from watchclock.checks.commit_log import checked_out

        local = checked_out(site.git, site.origin)
        return split(self._candidates(local, whose, "--branches", "--not", *remote.tips, "--not"))[0]
