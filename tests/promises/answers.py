"""Short stories that run every command, and reach every reason, outcome and cause. Each yields `(label, Result)`.

The frozen answers came from these very stories, so add a story rather than change one.
"""

import json
import shutil
from collections import defaultdict

from promises.released import RELEASED

DAILY = 'schedule: "7 3 * * *"'
TABLE = "| Task | Due | Done |\n|---|---|---|\n| Water | 2026-10-01 | |\n"
# Fields whose value is a word that scripts compare.
WORDS = {"decision", "reason", "outcome", "cause", "status", "check", "action", "rule", "allowed", "paused", "slot"}
# Claude Code's own format.
FOREIGN = {"settings"}


def facts_of(story, project, github):
    """`{name: facts}`: each answer's exit code, and the type of each JSON field or, for a word, its value."""
    surface = defaultdict(set)
    for label, result in story(project, github):
        surface[label].add(f"exit {result.code}")
        fields = _fields(result.json, ()) if result.stdout else ()
        surface[label] |= {f"{'.'.join(path)}: {fact}" for path, fact in fields if path}
    return dict(surface)


def _fields(value, path):
    match value:
        case dict():
            yield path, "object"
            for key, child in () if FOREIGN & set(path) else value.items():
                yield from _fields(child, (*path, key))
        case list():
            yield path, "list"
            for child in value:
                yield from _fields(child, (*path, "*"))
        case None:
            yield path, "null"
        case str() | bool() if path[-1] in WORDS and " " not in str(value):
            yield path, json.dumps(value)
        case _:
            yield path, {str: "string", bool: "boolean"}.get(type(value), "number")


def _at(clock, day=2):
    return f"2026-10-{day:02}T{clock}:00Z"


def _jobs(project, **jobs):
    files = {f".github/watchclock/{name}.md": f"---\n{DAILY}\n{keys}\n---\nWork.\n" for name, keys in jobs.items()}
    project.commit("Add jobs", files=files, date="2026-10-01T12:00:00Z")
    project.push()


def _asker(project):
    def ask(*args, at="03:10", day=2, **options):
        return project.watchclock(*args, now=_at(at, day), **options)

    return ask


def outcomes(project, github):
    ask = _asker(project)
    _jobs(
        project,
        delivered="run: echo a > a.txt\npublish: {as: push}\nexpect: [file: a.txt]",
        empty="run: 'true'\npublish: {as: push}\nallow_empty: true",
        stopped="run: echo RESULT done=0 stopped=1 reason=help\nexpect: [file: never.txt]",
        waiting="run: 'true'\nexpect: [file: {path: never.txt, grace: 1h}]",
        missing="run: 'true'\nexpect: [file: never.txt]",
        refused="run: echo b > b.txt\npublish: {as: push}",
    )
    for job in ("delivered", "empty", "stopped", "waiting", "missing"):
        yield f"run, {job}", ask("run", job)
    github.protect("main")
    yield "run, refused", ask("run", "refused")


def reasons(project, github):
    ask = _asker(project)
    _jobs(
        project,
        fine="run: 'true'",
        failing="run: 'false'\nlimits: {attempts: 2}",
        idle="run: 'true'\nwhen: {command: 'false'}",
        late="run: 'true'\nlimits: {start_within: 1m}",
    )
    yield "gate", ask("gate", "fine")
    yield "gate, running", ask("gate", "fine")
    yield "settle", ask("settle", "fine", "--status", "success")
    yield "run, done", ask("run", "fine")
    yield "pause", ask("pause", "fine", "--note", "Away")
    yield "run, paused", ask("run", "fine", day=3)
    yield "resume", ask("resume", "fine", day=3)
    yield "run, failed", ask("run", "failing")
    yield "run, waiting", ask("run", "failing", at="03:11")
    yield "run, failed again", ask("run", "failing", at="05:00")
    yield "run, gave up", ask("run", "failing", at="09:00")
    yield "run, idle", ask("run", "idle")
    yield "run, late", ask("run", "late")
    yield "run, no such job", ask("run", "absent")
    yield "run, no such flag", ask("run", "fine", "--absent")


def agent_runs(project, github):
    ask = _asker(project)
    _jobs(project, agent="expect: [file: never.txt]\nlimits: {attempts: 2, usd_per_month: 50}", bare="model: haiku")
    yield "run --dry-run", ask("run", "agent", "--dry-run")
    yield "gate", ask("gate", "agent")
    log = shutil.copyfile(RELEASED / "logs/clean.json", project.home / "log.json")  # It must be newer than the gate.
    yield "settle, no hooks", ask("settle", "agent", "--execution-file", log)
    ask("gate", "bare")
    yield "settle, nothing promised", ask("settle", "bare")
    yield "gate, never settled", ask("gate", "agent", at="05:00")
    yield "gate, after that", ask("gate", "agent", at="12:00")
    yield "status", ask("status", at="12:01")
    yield "report", ask("report", at="12:01")
    for label, command in (("guard, allowed", "git status"), ("guard, refused", "git push --force origin main")):
        event = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(project.path)}
        yield label, ask("guard", "agent", input=json.dumps(event))


def logs(project, github):
    for log in sorted((RELEASED / "logs").iterdir()):
        yield f"explain {log.name}", project.watchclock("explain", log, now=_at("03:10"))


def watchers(project, github):
    ask = _asker(project)
    github.set_time(_at("03:10"))
    _jobs(project, nightly="run: 'true'")
    project.commit("Write", files={"notes.md": "Notes\n"}, date=_at("01:00"))
    project.push()
    github.add_comment(github.add_issue("Look").number, "Done")
    github.add_pull("Fix", head="fix", files={"a.txt": "a"})
    checks = "[file: notes.md, command: 'true', commit, heartbeat: 1d, issue, pr, comment, any_of: [file: notes.md]]"
    yield "audit", ask("audit", "--expect", checks)
    yield "audit, failed", ask("audit", "--expect", "file: never.txt")
    yield "audit, could not look", ask("audit", "--expect", "pr", env={"GITHUB_TOKEN": "revoked"})
    yield "heartbeat", ask("heartbeat", "--max-age", "1d", "--replay")
    yield "heartbeat, failed", ask("heartbeat", "--max-age", "1h")
    yield "watch", ask("watch", day=5)
    yield "alert raise", ask("alert", "raise", "backup")
    yield "alert raise, again", ask("alert", "raise", "backup")
    yield "alert resolve", ask("alert", "resolve", "backup")
    yield "alert step", ask("alert", "step", "--status", "failure", "--key", "build")
    yield "alert silence", ask("alert", "silence", "build", "--for", "1d")


def files(project, github):
    ask = _asker(project)
    project.write("TASKS.md", TABLE)
    yield "table due", ask("table", "due", "TASKS.md", "--due", "Due", "--done", "Done")
    yield "table set", ask("table", "set", "TASKS.md", "Water", "Done=2026-10-02")
    yield "init --list", ask("init", "--list")
    yield "init", ask("init", "agent")
    yield "init --local", ask("init", "agent", "--name", "here", "--local", "cron")
    yield "lint", ask("lint")
    project.write(".github/workflows/broken.yml", "on: [")
    yield "lint, failed", ask("lint")


STORIES = {story.__name__: story for story in (outcomes, reasons, agent_runs, logs, watchers, files)}
