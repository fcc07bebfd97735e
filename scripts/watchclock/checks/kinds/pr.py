"""`pr`: a pull request was opened or pushed to."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import Field

from watchclock.base import globs
from watchclock.base.schema import Flag, Glob, Many, Text
from watchclock.checks.base import Context, branch_name
from watchclock.checks.counting import Candidate, TitledCheck
from watchclock.system.github.client import GitHub

if TYPE_CHECKING:
    from watchclock.checks.attribution import Attribution, Pull
    from watchclock.checks.work_commits import Commit


class PullRequestCheck(TitledCheck):
    """A pull request was opened or pushed to."""

    kind = "pr"
    met_by_publishing = True
    noun = "pull request"
    verb = "opened or pushed to"
    how_to_make = "Push the branch and open the pull request, or have watchclock do both with `publish`."

    branch: Text | None = Field(None, description="The pull request's own branch; * is a wildcard.")
    draft: Flag | None = Field(None, description="Whether it is a draft. By default, either.")
    paths: Many[Glob] = Field((), description="It changes a file that one of these patterns names.")

    def candidates(self, context: Context, whose: "Attribution") -> list[Candidate]:
        from watchclock.checks import github_posts

        github = context.site.github
        # A pull request that is updated while the pages turn is listed twice.
        pulls = {
            pull.post.number: pull for pull in whose.window.recent(github_posts.pulls(github), lambda p: p.updated)
        }
        return [
            Candidate.of(
                pull.post,
                self._objection(github, pull, whose),
                title=pull.post.title,
                branch=pull.branch,
                sha=pull.sha,
                state=pull.state,
            )
            for pull in pulls.values()
        ]

    def _objection(self, github: GitHub, pull: "Pull", whose: "Attribution") -> str | None:
        """The free questions come first: each of the others costs a request."""
        from watchclock.checks import github_posts
        from watchclock.checks.attribution import OUTSIDE_WINDOW

        not_opened = whose.of_opening(pull)
        is_marked = whose.is_marked(pull.post.body)
        was_active = whose.window.overlaps(pull.post.at, pull.updated)
        if not_opened and not (was_active or is_marked or whose.made_here(pull.sha)):
            return OUTSIDE_WINDOW
        # A person who opens the pull request from the branch that watchclock pushed chooses its title and form.
        is_adopted = is_marked and not_opened and whose.run and whose.run.publishes
        if not is_adopted and (mismatch := self._mismatch(pull)):
            return mismatch
        if not_opened:
            is_new = pull.post.at in whose.window
            if is_new and not is_marked and not whose.made_here(pull.sha):
                return not_opened
            if not _was_pushed_to(github, pull, whose):
                return "updated, but not by a push that counts" if not_opened == OUTSIDE_WINDOW else not_opened
        number = pull.post.number
        if self.paths and not any(globs.matches(path, self.paths) for path in github_posts.pull_paths(github, number)):
            return "changes nothing in `paths`"
        return None

    def _mismatch(self, pull: "Pull") -> str | None:
        from watchclock.checks.work_commits import wildcard_matches

        if self.branch and not wildcard_matches(pull.branch, branch_name(self.branch)):
            return f"from the branch {pull.branch}"
        if self.draft is not None and pull.draft != self.draft:
            return "a draft" if pull.draft else "not a draft"
        return self.mismatch(pull.post)


def _was_pushed_to(github: GitHub, pull: "Pull", whose: "Attribution") -> bool:
    """A comment or a label updates a pull request too, so only its commits can say."""
    from watchclock.checks import github_posts

    if pull.from_fork and whose.run and not whose.made_here(pull.sha):  # Anyone can sign anything in a fork.
        return False
    # `author` may name whoever opened it, or whoever pushed.
    views = [whose, replace(whose, authors=())] if pull.post.author.is_among(whose.authors) else [whose]

    def counts(commit: "Commit") -> bool:
        return any(view.of_commit(commit, narrowed=pull.post.author.is_actions) is None for view in views)

    return any(map(counts, github_posts.pull_commits(github, pull.post.number)))
