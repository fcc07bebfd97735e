"""The ledger's format: one JSON record a line. docs/ledger.md describes each field."""

import json
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from watchclock.errors import CannotLook
from watchclock.rules.times import YEARS, iso

FORMAT = 1
MAX_BYTES = 64 * 1024 * 1024

# A plain mapping, so that fields from a later release survive being read and written by this one.
Record = dict[str, Any]


def new_record(kind: str, at: datetime, **fields: Any) -> Record:
    given = {name: iso(value) if isinstance(value, datetime) else value for name, value in fields.items()}
    kept = {name: value for name, value in given.items() if value not in (None, "", [], {})}
    return {"v": FORMAT, "id": os.urandom(8).hex(), "type": kind, "at": iso(at), **kept}


def time_of(record: Record, field: str = "at") -> datetime:
    return datetime.fromisoformat(record[field])


def encode(records: Iterable[Record]) -> bytes:
    encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
    return "".join(f"{encoder.encode(record)}\n" for record in records).encode(errors="replace")


def parse(data: bytes, label: str) -> list[Record]:
    if len(data) > MAX_BYTES:
        raise CannotLook(f"{label} is larger than the limit of {MAX_BYTES:,} bytes.", "Find what else writes to it.")
    records = []
    for number, line in enumerate(data.decode("utf-8-sig", errors="replace").split("\n"), 1):
        if not line.strip():
            continue
        try:
            # Every tick reads the whole ledger. This parser is quicker than `json`, and the records share their keys.
            records.append(_checked(from_json(line, cache_strings="keys"), label))
        except ValueError as error:
            raise CannotLook(
                f"{label} is damaged on line {number} ({error}).",
                "Nothing runs until it is mended: see docs/ledger.md.",
            ) from None
    return records


def _checked(record: Any, label: str) -> Record:
    if not isinstance(record, dict) or type(record.get("v")) is not int:
        raise ValueError("not a record with a version")
    if record["v"] > FORMAT:
        raise CannotLook(
            f"{label} has a record of format {record['v']}, and this release reads {FORMAT}.", "Upgrade watchclock."
        )
    if not record.keys() >= {"id", "type", "at"}:
        raise ValueError("id, type or at is missing")
    for name, value in record.items():
        is_plain_text = type(value) is str and name in _TEXTS  # Most fields are, and this spares them a call.
        if not is_plain_text and name in _FIELDS and not _FIELDS[name](value):
            raise ValueError(f"{name} cannot be {json.dumps(value)[:60]}")
    return record


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_time(value: Any) -> bool:
    return isinstance(value, str) and (at := datetime.fromisoformat(value)).tzinfo is not None and at.year in YEARS


def _is_slot(value: Any) -> bool:
    return isinstance(value, str) and (not value[:1].isdigit() or _is_time(value))


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e12


def _is_item(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and _is_text(value.get("id"))
        and _is_text(value.get("name"))
        and type(value.get("issue", 0)) is int
    )


def _list_of(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(test, value))


def _map_of(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(test, value.values()))


_TEXTS = {"id", "type", "claim", "outcome", "cause", "why", "note", "summary", "remedy", "detail", "session", "base",
          "branch", "schedule", "saved", "cost_source", "result", "done_items"}  # fmt: skip
_AMOUNTS = ("cost_usd", "reserved_usd", "attempt", "count", "runs", "attempts", "failed_streak")
_FIELDS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_TEXTS, _is_text),
    **dict.fromkeys(_AMOUNTS, _is_amount),
    **dict.fromkeys(("at", "lease_until", "retry_at", "first_at"), _is_time),
    **dict.fromkeys(("work", "links", "state", "also_done", "not_counted"), _list_of(_is_text)),
    **dict.fromkeys(("item_failures", "outcomes"), _map_of(_is_amount)),
    "slot": _is_slot,
    "items": _list_of(_is_item),
    "run": _map_of(_is_text),
}
