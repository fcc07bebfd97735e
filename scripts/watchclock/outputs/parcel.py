"""One delivery: its changes, where they go, and the words that go with them."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from watchclock.base.item import Item
from watchclock.base.markdown import block, inline
from watchclock.base.markers import work_marker, work_trailer
from watchclock.job.keys import AUTHOR, Publish
from watchclock.system.branches import Edits

# The heartbeat takes the first for work, and the second for routine.
_AGENT = ("claude[bot]", "41898282+claude[bot]@users.noreply.github.com")
_AUTOMATION = ("github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com")
_MAX_TITLE = 200


@dataclass(frozen=True)
class Parcel:
    job: str
    slot: str
    options: Publish  # With its placeholders filled.
    work: Sequence[str]
    items: Sequence[Item]
    base: str  # The commit that the run started from, and its branch.
    branch: str
    by_agent: bool
    patch: bytes = b""
    edits: Edits = field(default_factory=dict)
    complete: bool = True  # False if the run left some of its items undone: their issues must stay open.
    last_words: str = ""
    run_url: str = ""

    @property
    def issues(self) -> list[int]:
        return [item.issue for item in self.items if item.issue]

    @property
    def author(self) -> tuple[str, str]:
        if given := AUTHOR.fullmatch(self.options.author or ""):
            return given[1], given[2]
        return _AGENT if self.by_agent else _AUTOMATION

    @property
    def title(self) -> str:
        about = ", ".join(
            f"#{item.issue} {item.title}" if item.issue else item.title or item.name for item in self.items
        )
        # An issue's title is a stranger's text: it must not mention people, close issues or skip CI.
        about = re.sub(
            r"@|\[(?=[^\]]*(?:skip|ci))|(?<=[\s:])#(?=\d)(?<!, #)", "\\g<0>\u200b", about, flags=re.IGNORECASE
        )
        return " ".join((self.options.title or f"{self.job}: {about or self.slot}").split())[:_MAX_TITLE]

    @property
    def message(self) -> str:
        trailers = "\n".join(map(work_trailer, self.work))
        return f"{(self.options.message or self.title).strip()}\n\n{trailers}\n".replace("\0", "")

    @property
    def named_branch(self) -> str | None:
        """`publish.branch`, less what git refuses and a placeholder can bring, such as a slot's colons."""
        return self.options.branch and re.sub(r"[\x00-\x20~^:?*\[\\]+|\.\.+", "-", self.options.branch)

    @property
    def head_branches(self) -> list[str]:
        """The pull request's branch. Where the user's name for it is taken by other work, the next one serves."""
        slug = re.sub(r"\W+", "-", self.work[0].partition("/")[2]).strip("-")
        own = self.named_branch or f"watchclock/{self.job}-{slug}"
        return [own, f"{own}-{hashlib.sha256(self.work[0].encode()).hexdigest()[:8]}"]

    @property
    def pull_request_body(self) -> str:
        run = f" ([run]({self.run_url}))" if self.run_url else ""
        return self._marked(
            f"Made by the scheduled job `{self.job}` for the slot {inline(self.slot)}{run}.",
            "\n".join(f"{'Closes' if self.complete else 'Part of'} #{number}" for number in self.issues),
            f"The agent's last message:\n\n{block(self.last_words)}" if self.last_words.strip() else "",
        )

    def comment(self, link: str) -> str:
        return self._marked(f"The scheduled job `{self.job}` has delivered its work on this issue: {link}")

    def _marked(self, *paragraphs: str) -> str:
        return "\n\n".join([*filter(None, paragraphs), "\n".join(map(work_marker, self.work))])
