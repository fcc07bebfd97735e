"""Which commits are work, and whose. "Somebody without [bot] in the name" is wrong both ways on real repositories."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from watchclock.base import globs
from watchclock.base.markers import work_in
from watchclock.base.words import plain

_CODING_AGENTS = frozenset(
    {"claude", "claude code", "copilot", "copilot-swe-agent", "cursor", "cursor agent", "codex", "openai-codex",
     "chatgpt-codex-connector", "devin-ai-integration", "google-labs-jules", "gemini-cli", "openhands",
     "opencode-agent", "amazon-q-developer", "gemini-code-assist", "codegen-sh", "factory-droid", "lovable-dev"}
)  # fmt: skip
# An app of a user's own naming often says what it runs: acme-claude[bot].
_AGENT_APP = re.compile(r"\b(claude|codex|copilot)\b.*\[bot\]")
_ACTIONS_NAMES = frozenset({"github action", "github actions", "github-actions", "github actions bot", "actions-user"})
_ACTIONS_ADDRESSES = ("action@github.com", "actions@github.com", "*github-actions*@*github.com",
                      "actions@users.noreply.github.com")  # fmt: skip
_ROUTINE_WITHOUT_SUFFIX = frozenset(
    {"semantic-release-bot", "upptime bot", "renovate", "renovate bot", "renovate-bot", "dependabot", "snyk-bot",
     "imgbotapp", "pyup-bot", "weblate", "hosted weblate", "crowdin bot"}
)  # fmt: skip
_CO_AUTHOR = re.compile(r"^co-authored-by:([^<\n]*)<([^>\n]*)>", re.IGNORECASE | re.MULTILINE)


def wildcard_matches(text: str, pattern: str) -> bool:
    """The whole text, with `*` as the only wildcard, so that `claude[bot]` means itself."""
    first, *rest = pattern.split("*")
    if not rest or not text.startswith(first):
        return text == pattern
    position = len(first)
    for part in rest[:-1]:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return text[position:].endswith(rest[-1])


@dataclass(frozen=True)
class Person:
    """A git signature, or a GitHub login with no address."""

    name: str
    address: str = ""

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if self.address else self.name

    def is_among(self, patterns: Iterable[str]) -> bool:
        return any(wildcard_matches(spelling, plain(pattern)) for pattern in patterns for spelling in self._spellings)

    @cached_property
    def _spellings(self) -> set[str]:
        return {plain(text) for text in (self.name, self.address, str(self)) if text}

    @property
    def is_coding_agent(self) -> bool:
        name = plain(self.name)
        return name.removesuffix("[bot]") in _CODING_AGENTS or bool(_AGENT_APP.search(name))

    @property
    def is_actions(self) -> bool:
        """The identity that every workflow shares. It says nothing about which workflow, or whether it did work."""
        address = self.address.casefold()
        return not self.is_coding_agent and (
            plain(self.name).removesuffix("[bot]") in _ACTIONS_NAMES
            or any(wildcard_matches(address, pattern) for pattern in _ACTIONS_ADDRESSES)
        )

    @property
    def is_app(self) -> bool:
        return "[bot]" in str(self).casefold()

    @cached_property
    def is_routine(self) -> bool:
        """An app that we do not know is routine: a false alarm gets corrected, and a hidden outage does not."""
        is_automation = self.is_app or self.is_actions or plain(self.name) in _ROUTINE_WITHOUT_SUFFIX
        return is_automation and not self.is_coding_agent


@dataclass(frozen=True)
class Commit:
    sha: str
    at: datetime  # The committer's date. An author's date can be months older.
    author: Person
    committer: Person
    message: str
    paths: tuple[str, ...] = ()  # An empty commit has none, nor has a merge, whose work is in the commits it brings.
    is_merge: bool = False

    @property
    def subject(self) -> str:
        return self.message.strip().partition("\n")[0].strip()

    @property
    def made_on_github(self) -> bool:
        """A squash merge, or a commit made through the API."""
        return self.committer.address == "noreply@github.com"

    @property
    def is_bookkeeping(self) -> bool:
        """A write to a ledger that is kept on branches. What watchclock publishes has a trailer."""
        return self.committer.name == "watchclock" and not work_in(self.message)

    @property
    def authors(self) -> tuple[Person, ...]:
        """A squash or a bot's commit may name the agent only as a co-author. A person who used one is not one."""
        if not (self.made_on_github or self.author.is_routine):
            return (self.author,)
        named = (Person(name.strip(), address) for name, address in _CO_AUTHOR.findall(self.message))
        return (self.author, *(one for one in named if one.is_coding_agent or (one.is_app and not one.is_actions)))


@dataclass(frozen=True)
class WorkRule:
    job: str | None = None
    authors: tuple[str, ...] = ()
    ignore_authors: tuple[str, ...] = ()
    subject: str | None = None
    paths: tuple[str, ...] = ()
    ignore_paths: tuple[str, ...] = ()

    def objection(self, commit: Commit, now: datetime) -> str | None:
        """Why a commit is not work, or None if it is."""
        if commit.at > now:
            return "dated in the future"
        return self._objection_to_author(commit) or self.objection_to_content(commit)

    def _objection_to_author(self, commit: Commit) -> str | None:
        if commit.author.is_among(self.ignore_authors):
            return "in `ignore_authors`"
        people = [person for person in commit.authors if not person.is_among(self.ignore_authors)]
        if self.authors and not any(person.is_among(self.authors) for person in people):
            return "not in `authors`"
        if self.job and not any(work.startswith(f"{self.job}/") for work in work_in(commit.message)):
            return f"not published by {self.job}"
        is_default = not (self.authors or self.subject or self.job)
        if is_default and all(person.is_routine for person in people):
            return "routine automation"
        return None

    def objection_to_content(self, commit: Commit) -> str | None:
        if not commit.paths:
            return "a merge" if commit.is_merge else "empty"
        if self.subject and not re.search(self.subject, commit.subject):
            return "another subject"
        kept = [path for path in commit.paths if not (self.ignore_paths and globs.matches(path, self.ignore_paths))]
        if not kept:
            return "only in `ignore_paths`"
        if self.paths and not any(globs.matches(path, self.paths) for path in kept):
            return "outside `paths`"
        return None
