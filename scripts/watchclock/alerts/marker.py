"""What an alert remembers, and how that is hidden in its issue's body."""

import functools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Any

from pydantic import AwareDatetime, TypeAdapter

from watchclock.base.markers import NOTICE

VERSION = 1
MAX_BODY = 65_536
_MARKER = re.compile(rf"{NOTICE}alert (\{{[^<>\n]*\}}) -->(.*)")
_STATUS = f"{NOTICE}status -->"
_END = f"{NOTICE}end -->"

Key = tuple[str, str]  # Subject and cause.


class Phase(StrEnum):
    """We close an issue and change its phase in one write. So a closed issue that is `failing` was closed by others."""

    FAILING = "failing"
    RECOVERED = "recovered"
    SUPERSEDED = "superseded"
    DUPLICATE = "duplicate"
    STANDBY = "standby"  # Nothing has failed yet: the issue only holds a silence.


@dataclass(frozen=True)
class Sighting:
    at: AwareDatetime  # Of the evidence.
    heard: AwareDatetime  # When it was last reported, to within a day, so that a mere repeat needs no edit.
    runs: int = 0
    cost_usd: float | None = None


@dataclass(frozen=True)
class Marker:
    subject: str
    cause: str
    phase: Phase
    title: str  # As we last wrote it. An issue with another title was renamed, and keeps it.
    first: AwareDatetime
    last: AwareDatetime
    told: AwareDatetime  # When people were last notified.
    affected: Mapping[str, Sighting] = field(default_factory=dict)  # The subjects that have not recovered yet.
    related: tuple[str, ...] = ()
    link: str = ""
    relapses: int = 0
    ended: AwareDatetime | None = None
    silent_until: AwareDatetime | None = None
    zone: str = "UTC"  # Of every time that the alert shows.
    flaps: int = 0  # Quick relapses in a row.
    calm: timedelta | None = None  # It flaps, so it closes only after being healthy for this long.
    healthy_since: AwareDatetime | None = None
    by: str = ""  # The author. A copy of the body in somebody else's issue does not match it.

    @property
    def key(self) -> Key:
        return self.subject, self.cause


@dataclass(frozen=True)
class Alert:
    marker: Marker
    text: str  # Markdown: what is wrong, and the remedy.
    open: bool
    number: int | None = None  # None until it has an issue.

    @property
    def failing(self) -> bool:
        return self.marker.phase is Phase.FAILING

    @property
    def acknowledged(self) -> bool:
        return self.failing and not self.open


@dataclass(frozen=True)
class Body:
    """An issue's body in its parts. `above` and `below` are what people wrote around ours."""

    marker: Marker
    text: str
    above: str = ""
    below: str = ""
    displaced: bool = False  # Something stands before the marker on its line.


@functools.cache
def _schema() -> TypeAdapter[Marker]:
    return TypeAdapter(Marker)


def marker_to_json(marker: Marker) -> dict[str, Any]:
    return {"v": VERSION, **_schema().dump_python(marker, mode="json", exclude_defaults=True)}


def marker_from_json(data: Any) -> Marker:
    """Raises ValueError for a damaged marker, and for one of another version."""
    if not isinstance(data, dict) or data.get("v") != VERSION:
        raise ValueError(f"not a marker of version {VERSION}")
    return _schema().validate_python(data)


def write_body(body: Body, status: str) -> str:
    data = json.dumps(marker_to_json(body.marker), ensure_ascii=False, separators=(",", ":"))
    # These could end the HTML comment or mention somebody. They occur only inside JSON strings.
    data = re.sub(r"[<>@]|(?<=-)-", lambda match: f"\\u{ord(match[0]):04x}", data)
    ours = f"{NOTICE}alert {data} -->\n\n{body.text}\n\n{_STATUS}\n\n{status}\n\n{_END}"
    room = max(0, MAX_BODY - len(ours) - 4)
    above = body.above[:room]
    return "\n\n".join(filter(None, (above, ours, body.below[: room - len(above)])))


def read_body(text: str) -> Body | None:
    text = text.replace("\r\n", "\n")
    for match in _MARKER.finditer(text):
        try:
            marker = marker_from_json(json.loads(match[1]))
        except (ValueError, RecursionError):
            continue
        before = text[: match.start()]
        ours, _, below = text[match.end() :].partition(_END)
        above = f"{before.rstrip()} {match[2].strip()}".strip()
        return Body(marker, ours.partition(_STATUS)[0].strip(), above, below.strip(), before[-1:] not in {"", "\n"})
    return None
