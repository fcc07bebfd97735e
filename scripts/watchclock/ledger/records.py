"""The ledger's format: one JSON record a line. docs/internals/ledger-format.md describes each field."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Unpack, cast, get_args, get_origin, is_typeddict

from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator, ValidationError, from_json
from pydantic_core import core_schema as schema

from watchclock.base.errors import CannotLook
from watchclock.base.times import YEARS, iso
from watchclock.ledger.record_types import Fields, Kind, Time
from watchclock.ledger.record_types import Record as Record

FORMAT = 1
# Of a snapshot that stands for recent records, or has an index. A release that reads only 1 would repeat their work.
ARCHIVED_FORMAT = 2
MAX_BYTES = 80 * 1024 * 1024  # Version 1.0 could write past its own limit of 64 MiB.


def new_record(kind: Kind, at: datetime, **fields: Unpack[Fields[datetime | str | None, None]]) -> Record:
    given = {name: iso(value) if isinstance(value, datetime) else value for name, value in fields.items()}
    kept = {name: value for name, value in given.items() if value not in (None, "", [], {})}
    return cast("Record", {"v": FORMAT, "id": os.urandom(8).hex(), "type": kind, "at": iso(at), **kept})


def time_of(record: Mapping[str, Any], field: str = "at") -> datetime:
    return datetime.fromisoformat(record[field])


def encode(records: Iterable[Record]) -> bytes:
    encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
    return "".join(f"{encoder.encode(record)}\n" for record in records).encode(errors="replace")


def extended(data: bytes, records: Iterable[Record]) -> bytes:
    """A ledger with more records at its end. The lines that it has stay as they were written."""
    return (data.rstrip() + b"\n" if data.strip() else b"") + encode(records)


def check_size(data: bytes, label: str) -> None:
    if len(data) > MAX_BYTES:
        raise CannotLook(f"{label} is larger than the limit of {MAX_BYTES:,} bytes.", "Find what else writes to it.")


def parse(data: bytes, label: str) -> list[Record]:
    check_size(data, label)
    records = []
    for number, line in enumerate(data.decode("utf-8-sig", errors="replace").split("\n"), 1):
        try:
            if line.strip():
                records.append(_checked(line))
        except ValidationError as errors:
            raise _refusal(errors.errors(include_url=False)[0], label, number) from None
    return records


def _checked(line: str) -> Any:
    try:
        return _RECORD.validate_json(line)
    except ValidationError as errors:
        if _is_too_new(errors.errors()[0]) and (record := from_json(line)).get("type") == "snapshot":
            ours = record["v"] == ARCHIVED_FORMAT
            return _RECORD.validate_python(record | {"v": FORMAT} if ours else record) | {"v": record["v"]}
        raise


def _is_too_new(error: ErrorDetails) -> bool:
    return error["loc"] == ("v",) and error["type"] == "less_than_equal"


def _refusal(error: ErrorDetails, label: str, line: int) -> CannotLook:
    if _is_too_new(error):
        return CannotLook(
            f"{label} has a record of format {error['input']}, which this release cannot read.",
            "Upgrade watchclock.",
        )
    if not error["loc"]:
        fault = error["msg"]
    elif error["type"] == "missing":
        fault = f"{error['loc'][-1]} is missing"
    else:
        fault = f"{error['loc'][0]} cannot be {json.dumps(error['input'])[:60]}"
    return CannotLook(
        f"{label} is damaged on line {line} ({fault}).",
        "Nothing runs until it is repaired: see watchclock's docs/ledger.md.",
    )


def _any_time(text: str) -> str:
    at = datetime.fromisoformat(text)
    if at.tzinfo is None or at.year not in YEARS:
        raise ValueError("not a time with a zone")
    return text


def _first_of(*choices: CoreSchema) -> CoreSchema:
    return schema.union_schema(list(choices), mode="left_to_right")


# Every tick reads the whole ledger. So it is parsed and checked in one compiled pass, and a time as we write it is
# known by its shape, with no call into Python.
_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30))"
_TEXT = schema.str_schema()
_TIME = _first_of(
    schema.str_schema(pattern=rf"^2[0-9]{{3}}-{_DAY}T([01][0-9]|2[0-3])(:[0-5][0-9]){{2}}Z$"),
    schema.no_info_after_validator_function(_any_time, _TEXT),
)
_COUNT = schema.int_schema(ge=0, lt=10**12)
_BY_TYPE: dict[object, CoreSchema] = {
    str: _TEXT,
    Time: _TIME,
    bool: schema.bool_schema(),
    int: _COUNT,
    float: _first_of(_COUNT, schema.float_schema(ge=0, lt=1e12)),
}
_BY_NAME: dict[str, CoreSchema] = {
    "v": schema.int_schema(le=FORMAT),
    "at": _TIME,
    "slot": _first_of(_TIME, schema.str_schema(pattern=r"^(\D|$)")),
}


def _schema_of(kind: Any) -> CoreSchema:
    if is_typeddict(kind):
        fields = {
            name: schema.typed_dict_field(
                _BY_NAME.get(name) or _schema_of(each), required=name in kind.__required_keys__
            )
            for name, each in kind.__annotations__.items()
        }
        return schema.typed_dict_schema(fields, extra_behavior="allow", config={"strict": True})
    if get_origin(kind) is list:
        return schema.list_schema(_schema_of(get_args(kind)[0]))
    if get_origin(kind) is dict:
        return schema.dict_schema(*map(_schema_of, get_args(kind)))
    return _BY_TYPE.get(kind) or _schema_of(get_args(kind)[0])  # `X | Unset` and `NotRequired[X]`


_RECORD = SchemaValidator(_schema_of(Record))
