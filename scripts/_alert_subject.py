"""Which alert a command line belongs to, for a launcher that cannot import watchclock. This file works on Python 3.6.

The names are the package's, so the command's next good run closes the alert. A test holds the two together.
"""

import argparse
import hashlib
import json
import os
import re
import unicodedata
from pathlib import Path

JOBS_FOLDER = ".github/watchclock"


def subject_of(command: str, arguments: "list[str]") -> "str | None":
    """None if the command was not asked to alert. After a `work` or `settle` that fails, the next gate tells."""
    is_tick = command in {"run", "gate"}
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    for option in ("--name", "--key", "--ledger", "--now", "-C"):
        parser.add_argument(option, nargs="?", const="", default="")
    if is_tick:
        parser.add_argument("--alert", action="store_const", const="true", default="")
    else:
        parser.add_argument("--alert", nargs="?", const="true", default="")
    given, others = parser.parse_known_args(arguments)
    words = [*given.words, *(word for word in others if not word.startswith("-"))]
    if {"--help", "--dry-run", "--preview"} & set(others):
        return None
    if command == "alert":
        key = " ".join(given.key.split()) or _job_key() if words[:1] == ["step"] else "".join(words[1:2])
        return f"key:{key}" if key else None
    if given.alert.strip().lower() not in {"true", "yes", "on", "1", "auto"}:
        return None
    if is_tick:
        job = words[0] if words else variable("WATCHCLOCK_JOB_FILE")
        return f"job:{_slug(given.name or variable('WATCHCLOCK_NAME') or _job_name(job, Path(given.C)))}"
    if command in {"audit", "heartbeat"}:
        return f"check:{given.name.strip() or _check_name(command)}"
    return "watch" if command == "watch" else None


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _job_name(job: str, directory: Path) -> str:
    text, name = variable("WATCHCLOCK_PROMPT"), re.sub(r"(?i)\.md$", "", Path(job).name)
    if not job:
        step, _, matrix = os.environ.get("WATCHCLOCK_STEP", "").partition(" ")
        name = "-".join(filter(None, (_workflow(), variable("GITHUB_JOB"), step.strip("_"), *_leg(matrix))))
    for path in (f"{JOBS_FOLDER}/{job}.md", f"{JOBS_FOLDER}/{job}", job):
        if (directory / path).is_file():
            text = (directory / path).read_text(encoding="utf-8-sig", errors="replace")
            break
    front_matter = re.match(r"(?s)\s*---(.*?)\n---", text)
    named = front_matter and re.search(r"""(?im)^name: *["']?([\w-]+)""", front_matter[1])
    return named[1] if named else name or "prompt"


def _check_name(command: str) -> str:
    if variable("GITHUB_ACTIONS") != "true":
        return command
    leg = "" if variable("WATCHCLOCK_MATRIX") == "null" else variable("WATCHCLOCK_MATRIX")
    return _slug(" ".join(dict.fromkeys(filter(None, (_workflow(), variable("GITHUB_JOB"), leg, command)))))


def _job_key() -> str:
    key = "/".join(filter(None, (_workflow_file() or variable("GITHUB_WORKFLOW"), variable("GITHUB_JOB"))))
    leg = ", ".join(_leg(variable("WATCHCLOCK_MATRIX")))
    return f"{key} ({leg})" if leg else key


def _workflow_file() -> str:
    return variable("GITHUB_WORKFLOW_REF").partition("@")[0].rpartition("/")[2]


def _workflow() -> str:
    return _workflow_file().rpartition(".")[0] or variable("GITHUB_WORKFLOW")


def _leg(matrix: str) -> "list[str]":
    return [str(value) for _, value in sorted((json.loads(matrix or "null") or {}).items())]


def _slug(words: str) -> str:
    text = unicodedata.normalize("NFKC", words).lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", text):
        return text
    slug = re.sub(r"[^a-z0-9_]+", "-", text).strip("-_")
    if slug and max(text) < "\x80" and len(slug) <= 80:
        return slug
    return f"{slug[:70] or 'job'}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"
