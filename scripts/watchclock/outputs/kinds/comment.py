"""`kind: comment`: a comment on an issue or a pull request."""

from collections.abc import Mapping, Sequence

from watchclock.outputs.base import FinishedWork
from watchclock.outputs.comment_once import comment_once
from watchclock.outputs.outbox.fields import TargetedKind, TargetFileKeys, TargetKeys, check_body
from watchclock.outputs.outbox.kind import OutboxFile, Sent, signed


class CommentOutput(TargetedKind[TargetKeys, TargetFileKeys]):
    """Comments on issues and pull requests."""

    kind = "comment"
    job_keys = TargetKeys
    file_keys = TargetFileKeys

    @property
    def permissions(self) -> Mapping[str, str]:
        return self.on_each_target("no {} can be commented on")

    def instructions(self, issues: Sequence[int]) -> tuple[str, str]:
        example = f"---\nkind: comment\nnumber: {[*issues, 12][0]}\n---\nThe comment's text."
        return f"posts a comment. {self.targets_in_words(issues)}", example

    def validated(self, keys: TargetFileKeys, body: str, issues: Sequence[int]) -> TargetFileKeys:
        check_body(body, required=True)
        return keys.model_copy(update={"number": self.number_for(keys, issues)})

    def send(self, file: OutboxFile[TargetFileKeys], work: FinishedWork) -> Sent:
        number = self.target(file)
        own = [marker for marker, item in zip(work.markers, work.items, strict=False) if item.issue == number]
        markers = own or work.markers[:1]
        marker, text = file.marker(markers), work.postable(file.body)
        posted = comment_once(work, number, signed(work, markers, text, marker), lambda body: marker in body)
        return Sent(f"Commented on #{number}", posted["html_url"])
