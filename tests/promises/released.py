"""What release 1.0 promised, as frozen in tests/samples/released-1.0.

A surface is `{name: facts}`, such as `{"run --force": {"flag", "optional"}}`. A later release may add names and facts,
and may lose none.
"""

import json
from pathlib import Path

RELEASED = Path(__file__).resolve().parents[1] / "samples" / "released-1.0"


def frozen(name):
    return json.loads((RELEASED / f"{name}.json").read_text(encoding="utf-8"))


def broken(promised, surface):
    """One line for each promise that `surface` does not keep."""
    gone = [f"{name}: is gone" for name in promised if name not in surface]
    changed = [
        f"{name}: was {fact}, is {sorted(surface[name])}"
        for name, facts in promised.items()
        for fact in facts
        if name in surface and fact not in surface[name]
    ]
    return gone + changed


def newly_required(promised, surface):
    """New names that a user of something released would now have to give. A name's last word is its own."""
    return [
        name
        for name, facts in surface.items()
        if "required" in facts and name not in promised and name.rpartition(" ")[0] in promised
    ]
