"""Shows what a preview would have sent, in the terminal and in the step summary."""

from collections.abc import Mapping
from typing import Any

from watchclock.base.markdown import block, inline
from watchclock.cli.output import Printer

_SUMMARY_CHARACTERS = 200_000  # A step summary holds 1 MiB.


def show_preview(output: Printer, shown: Mapping[str, Any]) -> None:
    parts = [("patch", shown["patch"])] if shown.get("patch") else []
    parts += [(file["file"], _as_text(file)) for file in shown.get("outbox", ())]
    for name, text in parts:
        output.say(f"\n--- {name}\n{text}")
        output.summary(f"#### {inline(name)}\n\n{block(output.safe(text), _SUMMARY_CHARACTERS // len(parts))}")


def _as_text(file: Mapping[str, Any]) -> str:
    values = {key: ", ".join(value) if isinstance(value, list) else value for key, value in file.items()}
    keys = "".join(f"{key}: {value}\n" for key, value in values.items() if key not in {"file", "body"})
    return f"{keys}\n{file['body']}".rstrip()
