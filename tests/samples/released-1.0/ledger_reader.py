"""The ledger's format: one JSON record a line. docs/ledger.md describes each field."""

import json
import os
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator, ValidationError
from pydantic_core import core_schema as schema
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


def extended(data: bytes, records: Iterable[Record]) -> bytes:
    """A ledger with more records at its end. The lines that it has stay as they were written."""
    return (data.rstrip() + b"\n" if data.strip() else b"") + encode(records)


def parse(data: bytes, label: str) -> list[Record]:
    if len(data) > MAX_BYTES:
        raise CannotLook(f"{label} is larger than the limit of {MAX_BYTES:,} bytes.", "Find what else writes to it.")
    records = []
    for number, line in enumerate(data.decode("utf-8-sig", errors="replace").split("\n"), 1):
        try:
            if line.strip():
                records.append(_RECORD.validate_json(line))
        except ValidationError as errors:
            raise _refusal(errors.errors(include_url=False)[0], label, number) from None
    return records


def _refusal(error: ErrorDetails, label: str, line: int) -> CannotLook:
    if error["loc"] == ("v",) and error["type"] == "less_than_equal":
        return CannotLook(
            f"{label} has a record of format {error['input']}, and this release reads {FORMAT}.", "Upgrade watchclock."
        )
    if not error["loc"]:
        fault = error["msg"]
    elif error["type"] == "missing":
        fault = f"{error['loc'][-1]} is missing"
    else:
        fault = f"{error['loc'][0]} cannot be {json.dumps(error['input'])[:60]}"
    return CannotLook(
        f"{label} is damaged on line {line} ({fault}).", "Nothing runs until it is mended: see docs/ledger.md."
    )


def _any_time(text: str) -> str:
    at = datetime.fromisoformat(text)
    if at.tzinfo is None or at.year not in YEARS:
        raise ValueError("not a time with a zone")
    return text


def _first_of(*choices: CoreSchema) -> CoreSchema:
    return schema.union_schema(list(choices), mode="left_to_right")


def _object(required: dict[str, CoreSchema], optional: dict[str, CoreSchema]) -> CoreSchema:
    both = (required | optional).items()
    fields = {name: schema.typed_dict_field(kind, required=name in required) for name, kind in both}
    return schema.typed_dict_schema(fields, extra_behavior="allow", config={"strict": True})


# Every tick reads the whole ledger. So it is parsed and checked in one compiled pass, and a time as we write it is
# known by its shape, with no call into Python.
_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30))"
_TEXT = schema.str_schema()
_TIME = _first_of(
    schema.str_schema(pattern=rf"^2[0-9]{{3}}-{_DAY}T([01][0-9]|2[0-3])(:[0-5][0-9]){{2}}Z$"),
    schema.no_info_after_validator_function(_any_time, _TEXT),
)
_AMOUNT = _first_of(schema.int_schema(ge=0, lt=10**12), schema.float_schema(ge=0, lt=1e12))
_TEXTS = ("claim", "outcome", "cause", "why", "note", "summary", "remedy", "detail", "session", "base", "branch",
          "schedule", "saved", "cost_source", "result", "done_items")  # fmt: skip
_OPTIONAL: dict[str, CoreSchema] = {
    "slot": _first_of(_TIME, schema.str_schema(pattern=r"^(\D|$)")),
    **dict.fromkeys(_TEXTS, _TEXT),
    **dict.fromkeys(("cost_usd", "reserved_usd", "attempt", "count", "runs", "attempts", "failed_streak"), _AMOUNT),
    **dict.fromkeys(("lease_until", "retry_at", "first_at"), _TIME),
    **dict.fromkeys(("work", "links", "state", "also_done", "not_counted"), schema.list_schema(_TEXT)),
    **dict.fromkeys(("item_failures", "outcomes"), schema.dict_schema(_TEXT, _AMOUNT)),
    "items": schema.list_schema(_object({"id": _TEXT, "name": _TEXT}, {"issue": schema.int_schema()})),
    "run": schema.dict_schema(_TEXT, _TEXT),
}
_RECORD = SchemaValidator(
    _object({"v": schema.int_schema(le=FORMAT), "id": _TEXT, "type": _TEXT, "at": _TIME}, _OPTIONAL)
)
