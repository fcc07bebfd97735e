"""In a person's clone: which uncommitted files are theirs, and which an earlier run's work left there."""

import json
from collections.abc import Sequence

from watchclock.system.files import replace_file
from watchclock.system.git import Differences
from watchclock.system.workspace import Workspace


class PersonsEdits:
    def __init__(self, workspace: Workspace, baseline: str, tree: str) -> None:
        """`baseline` and `tree` are the workspace's snapshots before and after the work."""
        self._file = workspace.git.directory / "watchclock" / "written-by-runs.json"
        self._worked = workspace.differences(baseline, tree)
        self._uncommitted = workspace.differences(workspace.base, baseline) if self._worked else {}
        noted = json.loads(self._file.read_bytes()) if self._file.exists() else ()
        self._by_runs = {(path, blob) for path, blob in noted} & _contents(self._uncommitted)

    def under_the_work(self) -> set[str]:
        """The files that a person had edited, and that the work has written too."""
        theirs = {path for path, _ in _contents(self._uncommitted) - self._by_runs}
        return {path for path, (_, new) in self._worked.items() if new and path in theirs}

    def is_reverted(self, path: str) -> bool:
        return self._worked[path][1] == self._uncommitted[path][0]

    def note_work(self, paths: Sequence[str]) -> None:
        """Settle leaves the work in the clone, uncommitted. A retry must not take it for the person's."""
        if written := _contents({path: self._worked[path] for path in paths if path in self._worked}):
            self._file.parent.mkdir(exist_ok=True)
            replace_file(self._file, json.dumps(sorted(self._by_runs | written)).encode())


def _contents(differences: Differences) -> set[tuple[str, str]]:
    """Each path that has new content, with that content's name."""
    return {(path, new.name) for path, (old, new) in differences.items() if new and (not old or old.name != new.name)}
