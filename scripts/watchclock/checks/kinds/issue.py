"""`issue`: an issue was opened."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING

from pydantic import Field

from watchclock.base.schema import Many, Regex, Text
from watchclock.checks.base import Context
from watchclock.checks.counting import Candidate, CountedCheck, missing_labels

if TYPE_CHECKING:
    from watchclock.checks.attribution import Attribution, Post

_EARLIER_ATTEMPTS = timedelta(days=8)  # How far back an issue with this run's marker is looked for.


class IssueCheck(CountedCheck):
    """An issue was opened."""

    kind = "issue"
    noun = "issue"
    verb = "opened"
    how_to_make = "Open the issue. The agent needs a tool for it, and its token `issues: write`."

    title: Regex | None = Field(None, description="A regular expression found in the title.")
    labels: Many[Text] = Field((), description="It has all of these labels.")

    def candidates(self, context: Context, whose: "Attribution") -> list[Candidate]:
        from watchclock.checks import github_posts

        start = whose.window.earliest - (_EARLIER_ATTEMPTS if whose.run and whose.run.work else timedelta())
        issues = {issue.number: issue for issue in github_posts.issues(context.site.github, start)}
        return [
            Candidate.of(issue, whose.of_post(issue) or self._mismatch(issue), title=issue.title)
            for issue in issues.values()
        ]

    def _mismatch(self, issue: "Post") -> str | None:
        if self.title and not re.search(self.title, issue.title):
            return "another title"
        return missing_labels(self.labels, issue)
