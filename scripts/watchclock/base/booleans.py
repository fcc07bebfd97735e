"""Yes and no as people type them. It stands apart from `schema`, so that reading a variable needs no pydantic."""

from watchclock.base.times import plain, shown

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def parse_bool(text: str) -> bool:
    if plain(text) not in _BOOLEANS:
        raise ValueError(f"{shown(text)} is neither true nor false. Write one of those.")
    return _BOOLEANS[plain(text)]
