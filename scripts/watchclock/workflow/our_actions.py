"""watchclock's own actions, read from the action.yml files of the checkout or of the wheel."""

from functools import cache
from pathlib import Path

from watchclock.base.yaml_document import load

_PACKAGE = Path(__file__).resolve().parents[1]
_TOP = _PACKAGE if (_PACKAGE / "action.yml").is_file() else _PACKAGE.parents[1]
_FILES = {"run": _TOP / "action.yml"} | {path.parent.name: path for path in _TOP.glob("actions/*/action.yml")}

OUR_PARTS = tuple(_FILES)


@cache
def our_inputs(part: str) -> frozenset[str]:
    return frozenset(load(_FILES[part].read_text(encoding="utf-8"), part).at("inputs").value)
