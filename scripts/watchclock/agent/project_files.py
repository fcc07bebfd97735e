"""What a launch reads from disk: context files, users' settings and servers, and slash commands."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from watchclock.agent.settings import Settings, typed_settings
from watchclock.base import globs
from watchclock.base.errors import UsageError
from watchclock.base.schema import nearest
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment, load
from watchclock.system.files import read_text

MAX_CONTEXT_BYTES = 1024 * 1024
_BUILT_IN_COMMANDS = frozenset({
    "batch", "claude-api", "code-review", "dataviz", "debug", "deep-research", "doctor", "fewer-permission-prompts",
    "goal", "init", "insights", "pr-comments", "review", "run", "security-review", "simplify", "team-onboarding",
    "update-config", "verify", "compact", "context", "usage", "cost",
})  # fmt: skip
_FRONT_MATTER = re.compile(r"\s*--- *\n(.*?)\n---", re.DOTALL)
_LONGEST_DESCRIPTION = 500


def read_context(workspace: Path, patterns: Sequence[str], label: str) -> dict[str, str]:
    """Each file that the patterns name, in their order."""
    taken_back = [pattern for pattern in patterns if pattern.startswith("!")]
    texts: dict[str, str] = {}
    size = 0
    for pattern in (pattern for pattern in patterns if pattern not in taken_back):
        paths = sorted(_files_matching(workspace, pattern))
        if not paths:
            raise UsageError(f"{label}: context: no file matches {shown(pattern)}.", "Commit it, or fix the path.")
        for path in paths:
            if path in texts or not globs.matches(path, [pattern, *taken_back]):
                continue
            if not (workspace / path).resolve().is_relative_to(workspace):
                raise UsageError(f"{label}: context: {path} links out of the repository.", "Commit the file itself.")
            texts[path] = read_text(workspace / path, f"{label}: context: {path}", MAX_CONTEXT_BYTES)
            size += len(texts[path].encode())
            if size > MAX_CONTEXT_BYTES:
                raise UsageError(
                    f"{label}: context: with {path}, the files pass the limit of {MAX_CONTEXT_BYTES:,} bytes.",
                    "List fewer, and let the agent read the rest.",
                )
    return texts


def _files_matching(workspace: Path, pattern: str) -> Iterator[str]:
    start = workspace.joinpath(*itertools.takewhile(globs.is_literal, pattern.split("/")))
    if start.is_file():
        yield start.relative_to(workspace).as_posix()
    for folder, subfolders, names in os.walk(start):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        for file in (Path(folder, name) for name in names if name != ".git"):
            path = file.relative_to(workspace).as_posix()
            if globs.matches(path, [pattern]) and file.is_file():
                yield path


def read_settings(source: Fragment, workspace: Path) -> Settings:
    """Settings given as a mapping, as JSON text, or as the path of a JSON file."""
    if not source.value:
        return {}
    if isinstance(source.value, str):
        found = _read_json(source.value, workspace, f"{source.label}: settings")
        # Through the same reader as YAML, so that the same limits and types hold.
        source = Fragment(load(json.dumps(found, ensure_ascii=False), source.label).value, source.label, ("settings",))
    return typed_settings(source)


def read_mcp_servers(sources: Sequence[str], workspace: Path) -> dict[str, Any]:
    """The servers of every --mcp-config in one mapping, because claude-code-action keeps only one file."""
    servers: dict[str, Any] = {}
    for source in sources:
        found = _read_json(source, workspace, "claude_args: --mcp-config").get("mcpServers")
        if not isinstance(found, dict):
            raise UsageError("claude_args: --mcp-config has no `mcpServers`.", 'Write it like {"mcpServers": {...}}.')
        servers |= found
    return servers


def _read_json(source: str, workspace: Path, label: str) -> dict[str, Any]:
    text = source.strip()
    if not text.startswith(("{", "[")):
        label = f"{label}: {shown(text)}"
        text = read_text(workspace / os.path.expanduser(text), label)  # noqa: PTH111 - Path's raises on ~stranger
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{label} is not valid JSON ({error}).", "Check its quotes and commas.") from None
    if not isinstance(found, dict):
        raise UsageError(f"{label} is not a JSON object.", "Put keys and values between { and }.")
    return found


def require_command(name: str, folders: Sequence[Path], label: str) -> None:
    """Claude Code answers an unknown slash command with a green run that did nothing. `folders` are like .claude/."""
    if name.startswith("mcp__"):
        return
    known = _BUILT_IN_COMMANDS.union(*map(_commands_in, folders))
    prefix, colon, _ = name.partition(":")
    from_a_plugin = colon and not any(command.startswith(f"{prefix}:") for command in known)
    if name not in known and not from_a_plugin:
        raise UsageError(
            f"{label}: the prompt starts with /{name}, and there is no such command or skill.",
            f"Commit .claude/skills/{name}/SKILL.md or .claude/commands/{name}.md, or write a plugin's as "
            f"/plugin:{name}. {nearest(name, known)}",
        )


def skills_rule(folders: Sequence[Path]) -> list[str]:
    """In the sandbox, Claude Code does not list the skills by itself. `folders` are like .claude/."""
    described = {}
    for folder in folders:
        for name, file in _command_files(folder):
            front = _front_matter(file)
            if front.get("description") and str(front.get("disable-model-invocation")).lower() != "true":
                described[name] = " ".join(f"{front['description']} {front.get('when_to_use') or ''}".split())
    lines = "".join(f"\n  - {name}: {text[:_LONGEST_DESCRIPTION]}" for name, text in sorted(described.items()))
    return [f"You can use these with the Skill tool:{lines}"] if lines else []


def _front_matter(file: Path) -> dict[str, Any]:
    """Claude Code also takes lines that are not valid YAML, such as a description with a colon in it."""
    found = _FRONT_MATTER.match(file.read_text(encoding="utf-8-sig", errors="replace"))
    try:
        value = load(found[1], file.name).value if found else None
    except UsageError:
        value = dict(re.findall(r"(?m)^([\w-]+): *(.*)$", found[1] if found else ""))
    return value if isinstance(value, dict) else {}


def _commands_in(folder: Path) -> Iterator[str]:
    for name, file in _command_files(folder):
        yield name
        if file.parent.parent == folder / "skills" and (named := _front_matter(file).get("name")):
            yield str(named)


def _command_files(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, _, names in os.walk(folder / "commands", followlinks=True):
        for file in filter(Path.is_file, (Path(parent, name) for name in names if name.endswith(".md"))):
            command = file.parent if file.name == "SKILL.md" else file.with_suffix("")
            yield ":".join(command.relative_to(folder / "commands").parts), file
    yield from ((skill.parent.name, skill) for skill in filter(Path.is_file, folder.glob("skills/*/SKILL.md")))
