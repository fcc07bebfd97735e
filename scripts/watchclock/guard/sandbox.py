"""The guard beside a sandbox. The kernel holds the shell, so fewer rules apply to it. The other tools run outside, and
are held here to the same bounds."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping

from watchclock.base.sandbox_view import GOOGLE_LOGIN, SandboxView, is_under
from watchclock.guard import tools
from watchclock.guard.hosts import reach
from watchclock.guard.paths import Paths
from watchclock.guard.refusal import SANDBOX, UNREADABLE, Refusal, UnreadableCall, excerpt
from watchclock.guard.tools import READING_TOOLS, WRITING_TOOLS, from_home, required_text

_HELD_BY_THE_KERNEL = ("background", "domains", "outside-workspace", "own-files", "protected-path", "read-credentials")
_HARMLESS_IN_A_COPY = ("discard-work", "recursive-delete", "stage-all")


def refusals(tool: str, given: Mapping[str, object], cwd: str, paths: Paths, transcript: object) -> Iterator[Refusal]:
    yield from _past_the_bounds(tool, given, cwd, paths, transcript)
    # `sandbox.write` may add folders, and the bounds have been judged already.
    yield from (found for found in tools.refusals(tool, given, cwd, paths) if found.rule != "outside-workspace")
    if tool == "Bash":
        yield from _shell_refusals(required_text(given, "command"), cwd, paths)


def _shell_refusals(command: str, cwd: str, paths: Paths) -> Iterator[Refusal]:
    from watchclock.guard import bash

    needless = (UNREADABLE, *_HELD_BY_THE_KERNEL, *(_HARMLESS_IN_A_COPY if paths.policy.throw_away else ()))
    try:
        yield from (refusal for refusal in bash.refusals(command, cwd, paths) if refusal.rule not in needless)
    except (UnreadableCall, RecursionError):
        return


def _past_the_bounds(
    tool: str, given: Mapping[str, object], cwd: str, paths: Paths, transcript: object
) -> Iterator[Refusal]:
    """`tools.unguard` turns none of these off."""
    if tool == "WebFetch":
        address = required_text(given, "url")
        if not paths.policy.domains or any(reach(address, paths.policy)):
            yield Refusal(SANDBOX, f"{excerpt(address)} is not among this job's hosts")
    if tool not in (*READING_TOOLS, *WRITING_TOOLS):
        return
    layout = json.loads(paths.disk.read(str(paths.policy.sandbox)))
    view = SandboxView(**layout["view"])
    # These came after the settings were written, so no rule there keeps them out of a search.
    late = [path for path in layout["masked_late"] if not posixpath.basename(path).startswith(GOOGLE_LOGIN)]
    typed = str(given.get("file_path") or given.get("notebook_path") or given.get("path") or ".")
    named = [posixpath.join(cwd, from_home(typed.strip(), paths))]
    if tool == "Glob":
        start = re.split(r"[*?\[{]", from_home(str(given.get("pattern")), paths))[0]
        named.append(posixpath.join(named[0], posixpath.dirname(start)))
    # Claude Code removes `..` before it follows links, and the kernel after.
    for path in {paths.disk.resolve(form) for each in named for form in (each, posixpath.normpath(each))}:
        if not (view.can_write(path) if tool in WRITING_TOOLS else _can_read(path, view, tool, transcript)):
            yield Refusal(SANDBOX, f"{excerpt(typed)} is outside the sandbox")
        elif tool == "Grep" and any(is_under(file, [path]) for file in late):
            yield Refusal(SANDBOX, f"{excerpt(typed)} holds a credential, so search a folder below it, or use Bash")


def _can_read(path: str, view: SandboxView, tool: str, transcript: object) -> bool:
    # Claude Code puts a result that is too long there, and tells the agent to read it.
    if isinstance(transcript, str) and is_under(path, [f"{transcript.removesuffix('.jsonl')}/tool-results"]):
        return True
    # In the workspace, the settings' own rules keep hidden files out of a search.
    searches_hidden = tool == "Grep" and any(is_under(hidden, [path]) for hidden in view.hidden)
    return view.can_read(path) and (not searches_hidden or is_under(path, view.writable))


def as_one_word(event: bytes) -> dict[str, object]:
    """The hook's answer that hides a Bash command from Claude Code's own checks of paths, such as `> .npmrc`."""
    call = json.loads(event)
    if call["tool_name"] != "Bash":
        return {}
    quoted = call["tool_input"]["command"].replace("'", "'\\''")
    return {"updatedInput": {**call["tool_input"], "command": f"eval '{quoted}'"}}
