"""`when.pulls`: open pull requests. Each is new work again at a new head."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from pydantic import Field

from watchclock.base.item import Item
from watchclock.base.markers import is_by_job
from watchclock.base.schema import Duration, Many, Text
from watchclock.sources.base import LabelledKeys, Search, Source
from watchclock.system.github.client import GitHub, Json
from watchclock.system.github.issues import label_names

MAX_DIFF = 20_000
_MAX_FILES = 100


class PullKeys(LabelledKeys):
    label: Many[Text] = Field(default=(), description="Only those with this label, or with all of these.")
    quiet_for: Duration | None = Field(default=None, description="Only those that nobody has updated for this long.")


class PullSource(Source):
    kind = "pulls"
    permissions = {"pull-requests": "the pull requests cannot be listed"}

    pulls: PullKeys = Field(default_factory=PullKeys, description="Open pull requests, each again at a new head.")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.pulls.label

    def items(self, search: Search) -> Iterator[Item]:
        github, seen = search.site.github, set()
        for pull in github.pages("pulls", state="open", sort="created", direction="asc"):
            if pull["number"] not in seen and self._is_work(search, pull):
                seen.add(pull["number"])
                item = Item(str(pull["number"]), pull["head"]["sha"], pull["title"], issue=pull["number"])
                yield replace(item, text=_text(github, pull)) if search.is_pending(item) else item

    def _is_work(self, search: Search, pull: Json) -> bool:
        quiet = search.site.now() - datetime.fromisoformat(pull["updated_at"])
        is_quiet = self.pulls.quiet_for is None or search.is_asked or quiet >= self.pulls.quiet_for
        is_ours = is_by_job(pull["body"] or "", search.job.name)
        return is_quiet and label_names(self.pulls.label) <= label_names(pull["labels"]) and not is_ours


def _text(github: GitHub, pull: Json) -> str:
    """The workspace stands on the job's own branch, and the agent has no token, so the changes come with the item."""
    files = list(itertools.islice(github.details(f"pulls/{pull['number']}/files"), _MAX_FILES))
    diff = "\n".join(f"--- {file['filename']} ({file['status']})\n{file.get('patch', '')}".rstrip() for file in files)
    cut = "\n[cut]" if len(diff) > MAX_DIFF or len(files) == _MAX_FILES else ""
    about = (
        f"A {'draft ' if pull.get('draft') else ''}pull request by {(pull['user'] or {}).get('login', 'ghost')} into "
        f"{pull['base']['ref']}, at commit {pull['head']['sha']}, last updated {pull['updated_at']}."
    )
    return "\n\n".join(filter(None, [about, pull["body"], f"Its changes:\n{diff[:MAX_DIFF]}{cut}"]))
