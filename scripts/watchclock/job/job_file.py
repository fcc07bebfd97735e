"""A job file: the front matter is the contract, and the body is the prompt."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from zoneinfo import ZoneInfo

from frontmatter.default_handlers import YAMLHandler

from watchclock.base.errors import UsageError
from watchclock.base.schema import M, filled, validate
from watchclock.base.yaml_document import Fragment, canonical, load
from watchclock.job.config import Config
from watchclock.job.keys import NAME, JobKeys
from watchclock.job.limits import Limits
from watchclock.job.slots import Schedule

_FENCE = re.compile(r"^-{3,}[ \t\u3000]*$", re.MULTILINE)
_KEY = rf"(?:{'|'.join(JobKeys.model_fields)})[ ]*[:：]"
_FENCED_KEY = re.compile(
    rf"^[ \t]*-{{3,}}[ \t\u3000]*\n(?:(?:#.*)?\n){{0,20}}[ \t]*{_KEY}", re.MULTILINE | re.IGNORECASE
)
_UNFENCED_KEY = re.compile(r"\s*(schedule|timezone|when|expect|publish|outbox|limits|run):", re.IGNORECASE)


@dataclass(frozen=True)
class Job:
    name: str
    label: str  # Where it came from, for messages: a path from the repository's top, or "prompt".
    text: str
    prompt: str
    keys: JobKeys
    document: Fragment  # The front matter with its lines. Each kind of check or source validates its own part.
    limits: Limits  # The job's, over the defaults in config.yml.
    values: Mapping[str, str] = field(default_factory=dict)  # What its placeholders were bound to.
    has_ledger: bool = True  # False with `--ledger none`.

    def bound(self, values: Mapping[str, str]) -> "Job":
        """The job with its placeholders filled. A run does this once, so that no reader of a key has to."""
        return replace(self, keys=filled(self.keys, values), values=values)

    def options(self, model: type[M], *path: str) -> M:
        """The part of the front matter that a kind of source or output reads for itself."""
        return filled(validate(model, self.document.at(*path)), self.values)

    def has(self, *path: str) -> bool:
        return self.document.at(*path).value not in (None, "", [])

    @property
    def revisions(self) -> int:
        return self.keys.publish.revisions if self.keys.publish else 0

    @property
    def publishes(self) -> bool:
        """Whether watchclock delivers the changed files."""
        return self.keys.publish is not None

    @property
    def delivers(self) -> bool:
        """Whether watchclock delivers the work: the changed files, the outbox, or both."""
        return self.publishes or self.keys.outbox is not None

    def allows_file(self, kind: str) -> bool:
        """Whether `outbox` names this kind. It needs no keys below it."""
        return isinstance(self.keys.outbox, dict) and kind in map(canonical, self.keys.outbox)

    @property
    def works_on_pulls(self) -> bool:
        return isinstance(self.keys.when, dict) and "pulls" in map(canonical, self.keys.when)

    @property
    def watches_files(self) -> bool:
        return self.has("when", "changed")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.keys.timezone)

    @property
    def schedule(self) -> Schedule | None:
        return Schedule(self.keys.schedule, self.zone) if self.keys.schedule else None

    @property
    def is_agent(self) -> bool:
        return self.keys.run is None


def parse_job(text: str, label: str, default_name: str, config: Config) -> Job:
    front_matter, first_line, body = _split(text, label)
    document = load(front_matter, label, first_line=first_line)
    keys = validate(JobKeys, document)
    prompt = re.sub(r"\A\s*\n", "", body).rstrip()
    if not (prompt if keys.run is None else keys.run).strip():
        raise UsageError(
            f"{label}: the prompt is empty, so nothing would run.",
            "Write the task below the front matter, or give `run:` a command.",
        )
    return Job(
        keys.name or name_from(default_name), label, text, prompt, keys, document, keys.limits.over(config.limits)
    )


def name_from(words: str) -> str:
    """A job's name from a file's or a workflow's. Where letters are lost, a hash keeps 日報 and 週報 apart."""
    text = unicodedata.normalize("NFKC", words).lower()
    if NAME.fullmatch(text):
        return text
    slug = re.sub(r"[^a-z0-9_]+", "-", text).strip("-_")
    if slug and text.isascii() and len(slug) <= 80:
        return slug
    return f"{slug[:70] or 'job'}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def _split(text: str, label: str) -> tuple[str, int, str]:
    """The front matter, the line that it starts on, and the body."""
    fence, keyed = _FENCE.search(text), _FENCED_KEY.search(text)
    above = text[: fence.start()] if fence else text
    is_title = all(line.lstrip().startswith(("#", "<!--")) for line in above.splitlines() if line.strip())
    line = above.count("\n") + 1
    if fence and (not above.strip() or (is_title and keyed and keyed.start() == fence.start())):
        try:
            front_matter, body = YAMLHandler(fm_boundary=_FENCE).split(text[fence.start() :])
        except ValueError:
            raise UsageError(f"{label}:{line}: the front matter never ends.", "Close it with a line of ---.") from None
        if not front_matter.strip() and _UNFENCED_KEY.match(body) and _FENCE.search(body):
            raise UsageError(f"{label}:{line}: the front matter opens with two lines of ---.", "Delete one of them.")
        return front_matter, line, body
    # Settings that silently became prose would leave the job with no checks and no limits.
    if keyed and "```" not in text[: keyed.start()]:
        line = text.count("\n", 0, keyed.start()) + 1
        raise UsageError(
            f"{label}:{line}: the front matter is not at the top.", "Start the file with an unindented ---."
        )
    if fence and _UNFENCED_KEY.match(text):
        raise UsageError(f"{label}:1: the front matter has no opening line.", "Start the file with ---.")
    return "", 1, text
