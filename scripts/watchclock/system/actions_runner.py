"""What the Actions runner reads: outputs, the step summary and annotations."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from watchclock.system.environment import Environment

_MAX_SUMMARY = 250_000  # Characters: at four bytes each, still under the runner's 1 MiB.


def set_outputs(env: Environment, outputs: Mapping[str, object]) -> None:
    fence = f"watchclock_{os.urandom(12).hex()}"
    lines = []
    for name, value in outputs.items():
        text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        lines.append(f"{name}<<{fence}\n{text}\n{fence}\n" if re.search(r"[\r\n]", text) else f"{name}={text}\n")
    _append(env.get("GITHUB_OUTPUT"), "".join(lines))


def add_summary(env: Environment, markdown: str) -> None:
    _append(env.get("GITHUB_STEP_SUMMARY"), markdown[:_MAX_SUMMARY] + "\n\n")


def annotation(level: str, message: str, **properties: object) -> str:
    """The line that makes a `notice`, `warning` or `error`, with properties such as file, line and title."""
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{level}{' ' if listed else ''}{listed}::{_escaped(message)}"


def inert(text: str) -> str:
    """Text for the log that the runner will not take for a command, whoever wrote it."""
    return re.sub(r"(?m)(^|\r)(\s*):(?=:)", "\\1\\2:\u200b", text).replace("##[", "##\u200b[")


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _append(path: str | None, text: str) -> None:
    if path:
        with Path(path).open("a", encoding="utf-8", errors="replace") as file:
            file.write(text)
