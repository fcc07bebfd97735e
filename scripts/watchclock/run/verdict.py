"""The verdict. Evidence decides the outcome; how the run ended only explains it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from watchclock.agent.denials import denied
from watchclock.base.ending import REFUSED_HOST, Ending, code
from watchclock.base.finding import Finding, Status, leaves_of, worst
from watchclock.base.outcomes import CUT_OFF, FREE, UNGUARDED, Cause, Outcome
from watchclock.job.job_file import Job
from watchclock.run.refused_calls import behind_missing, behind_stop

_NEVER_STARTS = FREE | {Cause.NOT_STARTED, Cause.API_ERROR}
# These find only what this run made. A file or a page may have been there before it.
_ATTRIBUTED = frozenset({"pr", "comment", "issue", "commit"})
_ALLOW_EMPTY = re.compile(r" ?If [^.]*, set `allow_empty`\.")  # A check's advice to a job that lacks the key.


@dataclass(frozen=True)
class Work:
    """What a run left behind, apart from what the checks found."""

    ending: Ending
    changed: bool  # Any file but its state.
    publishable: bool  # Any file that watchclock would publish.
    checked: bool  # The job has a check that can prove delivery.
    watched: bool = True  # Whether anybody saw how it ended.
    sends: bool = False  # Any outbox file that watchclock would send.


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    summary: str
    cause: Cause | None = None
    remedy: str = ""
    unfinished: bool = False  # The work is done: only publishing it, or looking for it, is tried again.
    untried: bool = False  # The sandbox did not start, so no work did.

    @property
    def uses_attempt(self) -> bool:
        if self.outcome is Outcome.WAITING:
            return not self.unfinished and self.cause is not Cause.USAGE_LIMIT
        return self.outcome is Outcome.FAILED and self.cause not in FREE and not self.untried


def judge(job: Job, work: Work, findings: Sequence[Finding], *, can_look_again: bool = False) -> Verdict:
    """Where watchclock delivers, `delivered` on the local findings means: go on and deliver."""
    verdict = _by_the_evidence(job, work, findings, can_look_again=can_look_again)
    hosts = [denial for denial in work.ending.denials if denial.tool == REFUSED_HOST]
    if not hosts or hosts[0].advice in verdict.remedy:
        return verdict
    refused = f"{verdict.summary} The sandbox refused {', '.join(code(host.call) for host in hosts)}."
    if verdict.remedy:
        return replace(verdict, summary=refused, remedy=f"{verdict.remedy} {hosts[0].advice}")
    return replace(verdict, summary=f"{refused} {hosts[0].advice}")


def _by_the_evidence(job: Job, work: Work, findings: Sequence[Finding], *, can_look_again: bool) -> Verdict:
    ending, missing = work.ending, [finding for finding in findings if finding.status is not Status.OK]
    if ending.cause in UNGUARDED or _proves_nothing(job, work, findings):
        return _explained(ending)
    if job.delivers and (_is_half_done(work) or not (work.sends or (job.publishes and work.publishable))):
        return _undelivered(job, work, missing)
    if missing and can_look_again and worst(missing) is not Status.FAILED and not _asks_for_a_person(ending):
        return Verdict(Outcome.WAITING, _summary(missing), remedy=_remedy(missing), unfinished=True)
    if missing:
        return _undelivered(job, work, missing)
    if job.delivers or work.checked:
        but = f" {ending.summary}" if ending.cause is Cause.MCP_FAILED else ""
        return Verdict(Outcome.DELIVERED, f"The evidence shows that the work was delivered.{but}")
    if _is_abnormal(ending) or _asks_for_a_person(ending):
        return _undelivered(job, work, missing)
    if not job.is_agent and work.watched:
        return Verdict(Outcome.DELIVERED, "The command exited with 0.")
    if ending.result and _is_empty(job, work, missing):
        return _undelivered(job, work, missing)
    return Verdict(Outcome.UNVERIFIED, "The run ended cleanly. The job has no check, so its work was not verified.")


def _proves_nothing(job: Job, work: Work, findings: Sequence[Finding]) -> bool:
    """Checks that hold after a run that broke before it did anything held before it too."""
    ending = work.ending
    took_no_turn = not ending.cost_usd and (ending.cause in _NEVER_STARTS or not ending.turns)
    telling = _ATTRIBUTED if job.is_agent else _ATTRIBUTED | {"url"}
    made_something = work.changed or any(f.check in telling and f.status is Status.OK for f in leaves_of(findings))
    return _is_abnormal(ending) and took_no_turn and not made_something


def _is_half_done(work: Work) -> bool:
    ending = work.ending
    if ending.cause in CUT_OFF:
        return ending.result is None or ending.cause is Cause.BACKGROUND
    if ending.cause is Cause.MCP_FAILED:
        return not (work.checked or (ending.result and ending.result.done))
    gave_up = ending.result is not None and ending.result.done == 0 and _asks_for_a_person(ending)
    return _is_abnormal(ending) or (gave_up and not work.checked)


def _undelivered(job: Job, work: Work, missing: Sequence[Finding]) -> Verdict:
    ending = work.ending
    if _is_abnormal(ending):
        return _explained(ending)
    if _asks_for_a_person(ending):
        refused = behind_stop(ending)
        remedy = denied(refused).remedy if refused else "Do what the agent's reason asks for."
        return Verdict(
            Outcome.STOPPED, "The agent stopped, and gave its reason.", Cause.DENIED if refused else None, remedy
        )
    if _is_empty(job, work, missing):
        return Verdict(Outcome.EMPTY, "There was nothing to do, which this job allows.")
    if worst(missing) is Status.WAITING:
        return Verdict(Outcome.WAITING, _summary(missing), remedy=_remedy(missing))
    summary, remedy = _summary(missing), _remedy(missing)
    could_be_empty = _could_be_empty(job, work, missing)
    refused = behind_missing(ending, missing, changed=work.changed)
    if refused := refused or list(ending.denials if could_be_empty and _says_nothing_to_do(ending) else ()):
        refusal = denied(refused)
        return Verdict(Outcome.FAILED, f"{summary} {refusal.summary}".strip(), Cause.DENIED, refusal.remedy)
    if could_be_empty and not ending.result:
        summary = f"The agent changed nothing, and did not say that there was nothing to do. {summary}"
        remedy = (
            "Read its last message in the run's log. Say in the prompt what to do, and when there is nothing to do."
        )
    elif job.keys.allow_empty:
        remedy = _ALLOW_EMPTY.sub("", remedy)
    return Verdict(Outcome.FAILED, summary, Cause.MISSING_ARTIFACT, remedy)


def _explained(ending: Ending) -> Verdict:
    outcome = Outcome.WAITING if ending.cause is Cause.USAGE_LIMIT else Outcome.FAILED
    untried = ending.cause is Cause.SANDBOX_OFF and ending.cost_usd == 0 and not ending.call_count
    return Verdict(outcome, ending.summary, ending.cause, ending.remedy, untried=untried)


def _is_abnormal(ending: Ending) -> bool:
    """Good runs often have denials, so those explain a failure and never make one."""
    return ending.cause not in {None, Cause.DENIED}


def _asks_for_a_person(ending: Ending) -> bool:
    return ending.result is not None and ending.result.stopped > 0 and bool(ending.result.reason.strip())


def _is_empty(job: Job, work: Work, missing: Sequence[Finding]) -> bool:
    ending = work.ending
    # A command, or a step that left no log, has no way to say it.
    says_so = _says_nothing_to_do(ending) or not (ending.result or (job.is_agent and ending.was_heard))
    return _could_be_empty(job, work, missing) and says_so and not ending.denials


def _says_nothing_to_do(ending: Ending) -> bool:
    return ending.result is not None and ending.result.done == ending.result.stopped == 0


def _could_be_empty(job: Job, work: Work, missing: Sequence[Finding]) -> bool:
    doubtful = any(finding.status is Status.UNKNOWN or finding.check == "result" for finding in leaves_of(missing))
    return job.keys.allow_empty and not (work.changed or doubtful)


def _summary(missing: Sequence[Finding]) -> str:
    return " ".join(finding.summary for finding in missing[:5])[:1500]


def _remedy(missing: Sequence[Finding]) -> str:
    return " ".join(dict.fromkeys(finding.remedy for finding in missing[:5] if finding.remedy))[:1500]
