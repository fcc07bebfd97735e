"""Words as people type them, and as messages show them. Reading a variable comes here, so it needs no pydantic."""

import unicodedata

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def plain(text: str) -> str:
    """Full-width digits, letters and spaces as their ordinary forms, in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def shown(value: object, limit: int = 80) -> str:
    """A value as an error message quotes it: on one line, and cut."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def parse_bool(text: str) -> bool:
    if plain(text) not in _BOOLEANS:
        raise ValueError(f"{shown(text)} is neither true nor false. Write one of those.")
    return _BOOLEANS[plain(text)]


def with_rest_cut(text: str, limit: int) -> str:
    """For a prompt, whose reader must know that there was more."""
    return text if len(text) <= limit else f"{text[:limit]}\n[The rest is cut.]"
