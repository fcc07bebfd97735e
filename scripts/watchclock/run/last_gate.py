"""The last gate in this clone, for a `settle` that is given no ticket: its workplace, or its answer."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.job.job_file import name_from
from watchclock.run.tick_result import TickResult
from watchclock.system.files import replace_file
from watchclock.system.held_folders import remove_folder
from watchclock.system.site import Site


@dataclass(frozen=True)
class Note:
    path: Path
    label: str  # The job's file, since settle must not read the workspace's copy to learn its name.
    result: TickResult
    folder: Path | None  # None: there is nothing left to settle.

    def save(self) -> None:
        note = {"label": self.label, "result": self.result.to_json(), "folder": self.folder and str(self.folder)}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(self.path, json.dumps(note).encode())


def leave_note(site: Site, label: str, result: TickResult, folder: Path | None, *, claimed: bool = False) -> None:
    """`claimed`: some run holds the job. If it is this clone's, a skip must not take its note away."""
    path = _notes(site) / f"{result.job}.json"
    unsettled = _read(path).folder if path.exists() else None
    if not (claimed and unsettled):
        Note(path, label, result, folder).save()
        if unsettled and unsettled != folder:  # Its lease is over, and nothing can settle it any more.
            remove_folder(unsettled)


def has_gated(site: Site, name: str) -> bool:
    return (_notes(site) / f"{name}.json").exists()


def forget_answer(site: Site, job: str | None, name: str | None) -> None:
    """If this gate breaks, `settle` must not repeat an earlier one's success."""
    with contextlib.suppress(UsageError):
        if (job or name) and (note := find_note(site, job, name)).folder is None:
            note.path.unlink(missing_ok=True)


def find_note(site: Site, job: str | None, name: str | None) -> Note:
    """The note of that job or, when none is named, of the last gate."""
    paths = sorted(_notes(site).glob("*.json"), key=lambda path: path.stat().st_mtime, reverse=True)
    wanted = name or job or ""
    for note in map(_read, paths):
        file = site.root / note.label
        names = {note.result.job} if name else {note.result.job, name_from(file.stem), name_from(file.name)}
        is_its_file = file in {(site.directory / wanted).resolve(), site.root / wanted}
        if not wanted or name_from(wanted) in names or is_its_file:
            return note
    which = f" for the job {wanted!r}" if wanted else ""
    raise UsageError(f"No gate has run here{which}.", "Run `watchclock gate` first, in this clone.")


def _notes(site: Site) -> Path:
    runner_temp = site.env.get("RUNNER_TEMP") if site.env.on_actions else None
    return (Path(runner_temp) if runner_temp else site.git.directory) / "watchclock" / "gates"


def _read(path: Path) -> Note:
    note = json.loads(path.read_bytes())
    return Note(path, note["label"], TickResult.from_json(note["result"]), note["folder"] and Path(note["folder"]))
