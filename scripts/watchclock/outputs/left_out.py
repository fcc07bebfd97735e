"""Why a changed file is not published, and the findings that say so."""

import os
from collections.abc import Iterable, Mapping
from enum import StrEnum

from watchclock.base.finding import Finding, Status
from watchclock.system.survey import is_cache

CHECK = "left-out"
_IN_A_SENTENCE = 5
_IN_THE_EVIDENCE = 200


class LeftOut(StrEnum):
    OUTSIDE = "outside-paths"
    PROTECTED = "protected"
    IN_THE_WAY = "in-the-way"
    IN_SUBMODULE = "in-submodule"
    UNPUSHED_SUBMODULE = "unpushed-submodule"
    NO_LFS_OBJECT = "no-lfs-object"
    UNREADABLE = "unreadable"
    REPLACED = "replaced-by-action"
    UNCOMMITTED = "uncommitted"
    SET_ASIDE = "set-aside"
    CHECKED_OUT = "checked-out"
    NESTED = "nested-repository"
    IGNORED = "ignored"
    EARLIER = "earlier-step"

    @property
    def is_work(self) -> bool:
        """Whether a run that left only this did something. Build output and a clone for reference are not work."""
        return self not in {LeftOut.SET_ASIDE, LeftOut.NESTED, LeftOut.IGNORED, LeftOut.EARLIER}


# The reason, and how to have such a file published.
_WORDS = {
    LeftOut.OUTSIDE: ("outside `publish.paths`", "Add them to `publish.paths`."),
    LeftOut.PROTECTED: ("protected", "A person must make these changes."),
    LeftOut.IN_THE_WAY: ("it would replace a file or folder that is not published", "Widen `publish.paths`."),
    LeftOut.IN_SUBMODULE: ("inside a submodule", "Run a job in the submodule's own repository."),
    LeftOut.UNPUSHED_SUBMODULE: ("the submodule's remote lacks that commit", "Push the submodule's commit first."),
    LeftOut.NO_LFS_OBJECT: ("a Git LFS pointer whose object is missing", "Write the file's real content."),
    LeftOut.UNREADABLE: ("git cannot read or hold it", "Check the file's permissions and name."),
    LeftOut.REPLACED: (
        "claude-code-action had replaced the pull request's version",
        "Change these files in a run that no pull request starts.",
    ),
    LeftOut.UNCOMMITTED: (
        "it had uncommitted edits before the work began",
        "Commit or discard those edits before the gate, or use `watchclock run`, which does not touch your files.",
    ),
    LeftOut.SET_ASIDE: ("left on another branch or in a stash", "Have the work leave its changes in the files."),
    LeftOut.CHECKED_OUT: (
        "the work checked out another commit, where it differs",
        "Have the work return to its own branch. To take another branch's changes, have it merge them.",
    ),
    LeftOut.NESTED: ("inside another git repository", "Remove its .git folder, or add it with `git submodule add`."),
    LeftOut.IGNORED: ("git ignores it", "Take them out of .gitignore, or have the work `git add --force` them."),
    LeftOut.EARLIER: (
        "changed before the work began",
        "To publish an earlier step's files, put that step between the gate and settle actions.",
    ),
}


def listed(paths: Iterable[str]) -> str:
    names = [_printable(path) for path in paths]
    more = len(names) - _IN_A_SENTENCE
    return ", ".join(names[:_IN_A_SENTENCE]) + (f" and {more:,} more" if more > 0 else "")


def findings_of(left_out: Mapping[str, LeftOut]) -> list[Finding]:
    """They are `ok`, since leaving a file out fails no run."""
    findings = []
    for why, (reason, remedy) in _WORDS.items():
        if paths := sorted(path for path in left_out if left_out[path] is why and not is_cache(path)):
            evidence = {"reason": why.value, "paths": list(map(_printable, paths[:_IN_THE_EVIDENCE]))}
            summary = f"Not published ({reason}): {listed(paths)}."
            findings.append(Finding(CHECK, Status.OK, summary, evidence | {"count": len(paths)}, remedy))
    return findings


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace").replace("\n", "\\n")[:300]
