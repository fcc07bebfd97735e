"""`kind: pr`: the agent's own title and text for the pull request or commit that `publish` makes."""

from collections.abc import Sequence
from typing import Self

from watchclock.job.job_file import Job
from watchclock.outputs.base import Description
from watchclock.outputs.outbox.fields import Title, check_body
from watchclock.outputs.outbox.kind import DescribingKind, FileKeys, OutboxFile, OutboxKeys


class DescriptionFileKeys(FileKeys):
    verbatim = ("title",)

    title: Title


class DescriptionOutput(DescribingKind[OutboxKeys, DescriptionFileKeys]):
    """The title and text of the published change. Any job with `publish` allows it."""

    kind = "pr"
    in_revisions = True
    job_keys = OutboxKeys
    file_keys = DescriptionFileKeys

    @classmethod
    def of(cls, job: Job) -> Self | None:
        place, options = job.document.at("outbox", cls.kind), job.options(OutboxKeys, "outbox", cls.kind)
        if job.allows_file(cls.kind) and not job.publishes:
            raise place.error("outbox.pr: it describes published changes, and the job has none.", "Add `publish`.")
        if options.min > 1:
            raise place.error("outbox.pr: a run publishes one change, so `min` can never be met.", "Write `min: 1`.")
        return cls(options) if job.publishes else None

    def most(self, items: int) -> int:
        return min(1, super().most(items))

    def instructions(self, issues: Sequence[int]) -> tuple[str, str]:
        example = "---\nkind: pr\ntitle: What the change does\n---\nWhy, and what a reviewer should know."
        return "describes your changes, for their pull request or commit. Write it if you changed files.", example

    def validated(self, keys: DescriptionFileKeys, body: str, issues: Sequence[int]) -> DescriptionFileKeys:
        check_body(body, required=False)
        return keys

    def description(self, file: OutboxFile[DescriptionFileKeys]) -> Description:
        return Description(file.keys.title, file.body)
