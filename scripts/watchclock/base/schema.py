"""The types that turn a document's text into values, and the errors that name file, line, value and next step."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from types import SimpleNamespace
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from watchclock.base import globs
from watchclock.base.times import parse_duration, parse_zone
from watchclock.base.words import parse_bool, plain, shown
from watchclock.base.yaml_document import Fragment, canonical

# Looking through every installed package for pydantic's plugins takes a tenth of a skipped tick, and none is wanted.
# PYDANTIC_DISABLE_PLUGINS saves only part of that, and would reach the job's own programs.
sys.modules.setdefault("pydantic.plugin._loader", SimpleNamespace(get_plugins=tuple))  # type: ignore[arg-type]

_PLACEHOLDER = re.compile(r"(?<!\$)\{\{\s*(job|slot|date|item|repository)\s*\}\}")
_EXPECTED = {"string_type": "text", "tuple_type": "a list", "list_type": "a list", "dict_type": "keys and values"}


class _KeyFault(ValueError):
    def __init__(self, key: str, fault: str) -> None:
        super().__init__(fault)
        self.key = key


def nearest(word: str, known: Iterable[str]) -> str:
    """The remedy for a word that is not one of `known`."""
    import difflib

    options = sorted(known)
    close = difflib.get_close_matches(canonical(word[:80]), options, n=1, cutoff=0.5)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(options)}."


class Model(BaseModel):
    """A set of keys. They match in any letter case, an empty value means the default, and a stranger is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        known = {field.alias or name for name, field in cls.model_fields.items()}
        if not isinstance(data, dict):
            raise ValueError(f"expected keys and values, not {shown(data)}. The keys are: {', '.join(sorted(known))}.")
        values: dict[str, Any] = {}
        for key, value in data.items():
            if canonical(key) not in known:
                raise _KeyFault(key, f"unknown key {shown(key)}. {nearest(key, known)}")
            if canonical(key) in values:
                raise _KeyFault(key, f"the key {shown(key)} is repeated. Keep one.")
            values[canonical(key)] = value
        return {key: value for key, value in values.items() if value is not None}


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], fragment: Fragment) -> M:
    try:
        return model.model_validate({} if fragment.value is None else fragment.value)
    except ValidationError as errors:
        error = errors.errors(include_url=False)[0]
    place = fragment.at(*error["loc"])
    where = ".".join(step for step in place.path if isinstance(step, str))
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, _KeyFault):
        place = place.at(cause.key)
    if cause is not None:
        fault = str(cause)
    elif error["type"] == "missing":
        fault = "this key is required. Add it."
    elif error["type"] in _EXPECTED:
        fault = f"expected {_EXPECTED[error['type']]}, not {shown(error['input'])}. Check the indentation and quotes."
    else:
        fault = f"{shown(error['input'])} is not allowed. {error['msg']}."
    raise place.error(f"{where}: {fault}" if where else fault)


def scalar(parse: Callable[[str], Any], *json_types: str, off: bool = False) -> tuple[PlainValidator, WithJsonSchema]:
    """Annotations for a value that `parse` reads from text. With `off`, that word gives None."""

    def read(value: Any) -> Any:
        if isinstance(value, dict | list):
            raise ValueError(f"expected one value, not {shown(value)}.")
        return None if off and plain(str(value)) in {"off", "false"} else parse(str(value))

    types = [*json_types, *(["boolean"] if off else [])]
    return PlainValidator(read), WithJsonSchema({"type": types[0] if len(types) == 1 else types})


def parse_count(text: str, least: int = 0) -> int:
    digits = plain(text).replace("_", "")
    if not re.fullmatch(r"[0-9]{1,12}|[0-9]{1,3}(,[0-9]{3}){1,3}", digits) or int(digits.replace(",", "")) < least:
        raise ValueError(f"{shown(text)} is not a whole number of {least} or more. Write one, like 3.")
    return int(digits.replace(",", ""))


def parse_usd(text: str) -> float:
    amount = plain(text).removeprefix("$")
    if not re.fullmatch(r"([0-9]{1,9}|[0-9]{1,3}(,[0-9]{3})+)(\.[0-9]+)?|\.[0-9]+", amount):
        raise ValueError(f"{shown(text)} is not an amount of dollars. Write it like 5 or 0.50.")
    return float(amount.replace(",", ""))


class TypedText(str):
    """Text whose kind decides how its placeholders are filled."""

    def filled(self, values: Mapping[str, str]) -> str:
        return self


class RegexText(TypedText):
    def filled(self, values: Mapping[str, str]) -> str:
        return RegexText(fill(self, values, re.escape))


class GlobText(TypedText):
    def filled(self, values: Mapping[str, str]) -> str:
        return GlobText(fill(self, values, globs.escape))


class FileNameText(TypedText):
    def filled(self, values: Mapping[str, str]) -> str:
        """What fills a placeholder stays inside one name."""
        return FileNameText(fill(self, values, lambda text: re.sub(r"[^\w-]+", "-", text)))


class CommandText(TypedText):
    """A shell command. It is never filled: it gets the values as variables, so that no shell reads them as code."""


class WordsText(TypedText):
    """Flags or rules. Each is filled after the text is split, so that an item's name cannot add one."""


def _regex(text: str) -> RegexText:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"{shown(text)} is not a regular expression ({error}). Escape literal ( [ * + ?.") from None
    return RegexText(text)


def _glob(text: str) -> GlobText:
    pattern = text.strip().removeprefix("./")
    if not pattern or ".." in pattern.split("/"):
        raise ValueError(f"{shown(text)} is not inside the repository. Write a path from its top, like docs/**.")
    globs.validate(pattern)
    return GlobText(pattern)


def _relative_path(text: str) -> str:
    parts = [part for part in text.strip().split("/") if part not in {"", "."}]
    if not parts or text.strip().startswith(("/", "~")) or {"..", ".git"} & set(parts) or min(text) < " ":
        raise ValueError(f"{shown(text)} is not a file of the repository. Write a path from its top, like docs/a.md.")
    return "/".join(parts)


def listed(value: Any) -> Any:
    """One value stands for a list of one, and empty rows do not count."""
    return [item for item in value if item is not None] if isinstance(value, list | tuple) else [value]


T = TypeVar("T")
Many = Annotated[tuple[T, ...], BeforeValidator(listed, json_schema_input_type=list[T] | T)]

Flag = Annotated[bool, *scalar(parse_bool, "boolean", "string")]
Count = Annotated[int, *scalar(parse_count, "integer", "string")]
Positive = Annotated[int, *scalar(lambda text: parse_count(text, 1), "integer", "string")]
Duration = Annotated[timedelta, *scalar(parse_duration, "string")]
Text = Annotated[str, *scalar(str, "string", "number", "boolean")]
Regex = Annotated[Text, AfterValidator(_regex)]
Glob = Annotated[str, AfterValidator(_glob)]
Command = Annotated[Text, AfterValidator(CommandText)]
Words = Annotated[Text, AfterValidator(WordsText)]
RelativePath = Annotated[str, AfterValidator(_relative_path)]
ZoneName = Annotated[str, AfterValidator(lambda name: parse_zone(name.strip()).key)]


def fill(text: str, values: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    """Replaces `{{ job }}`, `{{ slot }}`, `{{ date }}`, `{{ item }}` and `{{ repository }}`, in one pass."""
    return _PLACEHOLDER.sub(lambda match: escape(values[match[1]]) if match[1] in values else match[0], text)


def filled(value: T, values: Mapping[str, str]) -> T:
    """A copy of a model, or of any of its values, with the placeholders replaced."""
    result: Any = value
    if isinstance(value, BaseModel):
        result = value.model_copy(
            update={name: filled(getattr(value, name), values) for name in value.model_fields_set}
        )
    elif isinstance(value, tuple | list):
        result = type(value)(filled(item, values) for item in value)
    elif isinstance(value, dict):
        result = {key: filled(item, values) for key, item in value.items()}
    elif isinstance(value, str):
        result = value.filled(values) if isinstance(value, TypedText) else fill(value, values)
    return result  # type: ignore[no-any-return]
