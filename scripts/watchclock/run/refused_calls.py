"""Which refused calls explain missing work. Good runs have refusals too, and so do runs that fail for other reasons."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from watchclock.agent.tools import EDITORS, READERS
from watchclock.base.ending import Denial, Ending
from watchclock.base.finding import Finding, leaves_of
from watchclock.base.outcomes import Cause

_LOOKS = re.compile(
    r"(?:ls|pwd|cat|head|tail|grep|rg|wc|find|tree|which|whoami|id|uname|date|env|printenv|echo|cd|sort|jq|df|du|stat"
    r"|git (?:status|log|diff|show)|gh \w+ (?:list|view|status|checks))\b[^>]*$"
)
_SENDS = re.compile(r"\b(?:git|gh|curl|wget|http|rsync|scp)\b|publish|deploy|release|upload|post|push|send")
_NAMES_A_REFUSAL = re.compile(r"(?i)permi|refus|denied|deny|allow|block|\btool|権限|拒否|許可|ツール")
# Kinds of check that look at the workspace. The rest look at something that a call must send.
_OF_FILES = frozenset({"publish", "file", "table", "log", "release", "state"})


def behind_missing(ending: Ending, missing: Sequence[Finding], *, changed: bool) -> list[Denial]:
    """The refusals that may be why these checks do not hold."""
    got_no_further = ending.cause is Cause.DENIED  # The agent only read after the last refusal.
    if got_no_further and not changed:
        return list(ending.denials)
    findings = list(leaves_of(missing))
    return [
        denial
        for denial in ending.denials
        if any(_explains(denial, finding, was_last=got_no_further or not changed) for finding in findings)
    ]


def behind_stop(ending: Ending) -> list[Denial]:
    """The refusals that the agent stopped for."""
    reason = ending.result.reason if ending.result else ""
    if _NAMES_A_REFUSAL.search(reason):
        return list(ending.denials)
    got_no_further = ending.cause is Cause.DENIED
    return [each for each in ending.denials if _is_named(each, reason) or (got_no_further and not _only_looks(each))]


def _explains(denial: Denial, finding: Finding, *, was_last: bool) -> bool:
    if _only_looks(denial) or finding.check == "result":
        return False
    if _is_named(denial, f"{finding.summary} {finding.evidence.get('output', '')}"):
        return True
    if finding.check == "command":
        return False
    if finding.check in _OF_FILES:
        # A file that was written, and written wrong, is not the doing of a refusal.
        is_absent = finding.check == "publish" or (finding.check == "file" and "faults" not in finding.evidence)
        return was_last and (is_absent or finding.check == "table")
    if denial.tool in EDITORS:
        return was_last
    return denial.tool != "Bash" or was_last or bool(_SENDS.search(denial.call))


def _only_looks(denial: Denial) -> bool:
    if denial.tool == "Bash":
        return all(_LOOKS.match(part.strip()) for part in re.split(r"[;&|]+", denial.call))
    return denial.tool in READERS


def _is_named(denial: Denial, text: str) -> bool:
    subject = PurePosixPath(denial.call).name if denial.tool in EDITORS else " ".join(denial.call.split()[:2])
    return bool(subject) and subject.lower() in text.lower()
