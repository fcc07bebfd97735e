"""`comment`: a comment was posted."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status, worst
from watchclock.base.schema import Regex, Text, fill, parse_count
from watchclock.base.words import plain
from watchclock.checks.base import Context
from watchclock.checks.counting import Candidate, CountedCheck

if TYPE_CHECKING:
    from watchclock.checks.attribution import Attribution, Post

# claude-code-action posts this before the agent starts, and rewrites it when the agent ends.
_PROGRESS_NOTE = re.compile(r"\s*(?:Claude Code is working|\*\*Claude (?:encountered an error|finished @))")


def _parse_number(text: str) -> int:
    return parse_count(plain(text).removeprefix("#"), 1)


def _number(text: str) -> str:
    _parse_number(fill(text, {"item": "1"}))
    return text


class CommentCheck(CountedCheck):
    """A comment was posted."""

    kind = "comment"
    noun = "comment"
    verb = "posted"
    how_to_make = "Post the comment. The agent needs a tool for it, and its token `issues: write`."

    number: Annotated[Text, AfterValidator(_number)] | None = Field(
        None, description="The issue or pull request. By default each issue that is the run's item, or else any."
    )
    matches: Regex | None = Field(None, description="A regular expression found in the comment.")

    def look(self, context: Context) -> Finding:
        whose = self.attribution(context)
        numbers = self._numbers(context)
        if not numbers:
            return self.count(context, whose)
        findings = [self._on(number, context, whose) for number in numbers]
        if len(findings) == 1:
            return findings[0]
        status = worst(findings)
        telling = [finding for finding in findings if finding.status is status]
        evidence = {"issues": {str(n): dict(found.evidence) for n, found in zip(numbers, findings, strict=True)}}
        return self.finding(status, " ".join(finding.summary for finding in telling), evidence, telling[0].remedy)

    def _on(self, number: int, context: Context, whose: "Attribution") -> Finding:
        """The comment that links published work is a notice. An issue that can take none does not undo the work."""
        from watchclock.system.github.reachable import why_no_comment

        is_link = context.scope and context.scope.publishes and number in context.scope.issues and not self.matches
        if is_link and (why := why_no_comment(context.site.github, number)):
            return self.finding(Status.OK, f"{why} No comment is expected there.")
        return self.model_copy(update={"number": str(number)}).count(context, whose, f" on #{number}")

    def _numbers(self, context: Context) -> tuple[int, ...]:
        items = context.scope.issues if context.scope else ()
        if self.number is None:
            return items
        try:
            return (_parse_number(self.number),)
        except ValueError as error:
            if items:  # `{{ item }}` stood for several.
                return items
            raise UsageError(f"number: {error}") from None

    def candidates(self, context: Context, whose: "Attribution") -> list[Candidate]:
        from watchclock.checks import github_posts

        github = context.site.github
        if self.number is None:
            comments = github_posts.comments(github, whose.earliest)
        else:
            comments = github_posts.comments_on(github, int(self.number))

        def judged(posts: Iterable["Post"]) -> list[Candidate]:
            return [Candidate.of(post, whose.of_post(post) or self._mismatch(post)) for post in posts][::-1]

        candidates = judged(comments)
        # Reviews only make up for missing comments, so they never push the count past `max`.
        lacking = self.least - sum(candidate.objection is None for candidate in candidates)
        if self.number is not None and lacking > 0:
            reviews = judged(github_posts.reviews_on(github, int(self.number)))
            candidates += [review for review in reviews if review.objection is None][:lacking]
        return candidates

    def _mismatch(self, comment: "Post") -> str | None:
        if _PROGRESS_NOTE.match(comment.body):
            return "claude-code-action's progress note"
        if self.matches and not re.search(self.matches, comment.body, re.MULTILINE):
            return "does not hold `matches`"
        return None
