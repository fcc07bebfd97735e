"""Pull requests and their reviews."""

from support.github.records import PERSON, LineComment, Pull, Review


class Pulls:
    def add_pull(
        self,
        title="A change",
        body="",
        author=PERSON,
        head=None,
        base=None,
        files=None,
        draft=False,
        labels=(),
        at=None,
        fork=None,
    ):
        """Opens a pull request. Its author first commits `files` to `head`, or one new file if `head` is new.

        With `fork`, a login, the branch is in that person's fork: here there is only refs/pull/N/head.
        """
        head, base = head or f"change-{len(self.numbered) + 1}", base or self.default_branch
        branch = f"fork-of-{fork}" if fork else head
        if files or branch not in self.git.branches():
            self.git.commit(branch, files or {f"{head}.txt": title}, title, author, self._at(at), start=base)
        branches = self.git.branches()
        sides = {"head": head, "base": base, "head_sha": branches[branch], "base_sha": branches[base], "fork": fork}
        pull = self._open(Pull, labels, at, title=title, body=body or None, author=author, draft=draft, **sides)
        self.git.set_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
        if fork:
            self.git.delete(branch)
        return pull

    def merge_pull(self, number, by=PERSON, at=None):
        """Squashes the pull request into its base, and returns the new commit's SHA."""
        pull, at = self.issue(number), self._at(at)
        pull.merge_commit_sha = self.git.squash(pull.base, pull.head_sha, f"{pull.title} (#{number})", pull.author, at)
        pull.merged_at = at
        self._log(pull, "merged", by, at)
        self.close_issue(number, by, None, at)
        return pull.merge_commit_sha

    def add_review(self, number, body="A review", author=PERSON, state="COMMENTED", at=None):
        """A review of the present head. `state` may also be APPROVED, CHANGES_REQUESTED or DISMISSED."""
        pull, at = self.issue(number), self._at(at)
        pull.reviews.append(Review(next(self._ids), body, author, state, at, pull.head_sha))
        self.touch(pull, at)
        self._notify("reviewed", pull, author, at, body)
        return pull.reviews[-1]

    def add_review_comment(
        self, number, body="A comment", author=PERSON, at=None, path="README.md", line=1, review=None, reply_to=None
    ):
        """A comment on a line: alone, in a `review`, or as a `reply_to` another."""
        pull = self.issue(number)
        comment = LineComment(
            **vars(self._comment(number, body, author, self._at(at))),
            path=reply_to.path if reply_to else path,
            line=reply_to.line if reply_to else line,
            commit_id=pull.head_sha,
            review_id=review and review.id,
            in_reply_to=reply_to and reply_to.id,
        )
        pull.review_comments.append(comment)
        return comment

    def review_comment(self, comment_id):
        return next((each for pull in self.pulls() for each in pull.review_comments if each.id == comment_id), None)

    def merge_ref(self, number):
        """Makes the trial merge that a `pull_request` event checks out, refs/pull/N/merge, and returns its SHA."""
        pull = self.issue(number)
        sha = self.git.merge(pull.base, pull.head_sha)
        self.git.set_ref(f"refs/pull/{number}/merge", sha)
        return sha

    def follow_branches(self):
        """Moves each open pull request to its branch's tip, and closes one whose branch is gone."""
        pulls = [
            each for each in self.numbered.values() if each.state == "open" and type(each) is Pull and not each.fork
        ]
        branches = self.git.branches() if pulls else {}
        for pull in pulls:
            if pull.head not in branches or pull.base not in branches:
                self.close_issue(pull.number, reason=None)
            elif branches[pull.head] != pull.head_sha:
                pull.head_sha, pull.base_sha = branches[pull.head], branches[pull.base]
                self.git.set_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
                self.touch(pull)
