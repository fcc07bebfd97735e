"""`issue`: an issue was opened."""

from typing import TYPE_CHECKING

from watchclock.checks.base import Context
from watchclock.checks.counting import Candidate, TitledCheck

if TYPE_CHECKING:
    from watchclock.checks.attribution import Attribution


class IssueCheck(TitledCheck):
    """An issue was opened."""

    kind = "issue"
    needs_issues = True
    noun = "issue"
    verb = "opened"
    how_to_make = "Open the issue. The agent needs a tool for it, and its token `issues: write`."

    def candidates(self, context: Context, whose: "Attribution") -> list[Candidate]:
        from watchclock.checks import github_posts
        from watchclock.checks.attribution import EARLIER_ATTEMPTS

        start = min(whose.earliest, whose.window.earliest - EARLIER_ATTEMPTS * bool(whose.run and whose.run.work))
        issues = {issue.number: issue for issue in github_posts.issues(context.site.github, start)}
        return [
            Candidate.of(issue, whose.of_post(issue) or self.mismatch(issue), title=issue.title)
            for issue in issues.values()
        ]
