"""The drill: would a run that does nothing, and claims success, be green? The real checks and verdict answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from watchclock.base.ending import Ending
from watchclock.base.finding import Finding, Status, leaves_of
from watchclock.base.outcomes import GOOD, Cause, Outcome
from watchclock.base.result_line import ResultLine
from watchclock.base.times import spoken_duration
from watchclock.checks.base import Check
from watchclock.checks.engine import run_checks
from watchclock.outputs import left_out
from watchclock.report.doctor.findings import ON_ACTIONS, failed, ok, unknown
from watchclock.run.claimed_run import Run
from watchclock.run.evidence import gather
from watchclock.run.outbox_evidence import with_outbox_judged
from watchclock.run.verdict import judge

LONGEST_PROGRAM = timedelta(seconds=30)
_NOT_STARTED = {126, 127}  # What a shell answers for a program that it cannot run.
_ADD = (
    "Add a check under `expect` that only this run's work can meet, like `file: {path: report.md, changed: true}`. "
    "Or let watchclock deliver the work, with `publish` or `outbox`."
)


def drill(run: Run, *, is_whole: bool, is_made_up: bool) -> Iterator[Finding]:
    """`is_whole`: the workspace has the ignored files. `is_made_up`: so is the item, since there was none."""
    job = run.job
    run.checks = [_with_short_timeout(check) for check in run.checks]
    claim = ResultLine(done=max(1, len(run.items)), stopped=0)
    # A command claims success by exiting with 0. It prints a RESULT line only where the job asks for one.
    speaks = job.is_agent or any(leaf.is_hearsay for leaf in run.check_leaves)
    ending = Ending(result=claim if speaks else None, last_words=str(claim), turns=int(job.is_agent), cost_usd=0.0)
    bundle = with_outbox_judged(run, gather(run, ending))
    if bundle.work.ending.cause is Cause.INTERRUPTED:
        raise KeyboardInterrupt
    # A sandbox that does not start here has its own finding, and says nothing about the checks.
    work, findings = replace(bundle.work, ending=ending), list(bundle.findings)
    if not job.delivers or judge(job, work, findings).outcome is Outcome.DELIVERED:
        late = [check for check in run.remote_checks if not (job.delivers and _is_met_by_publishing(check))]
        findings += run_checks(late, run.context(ending.result, patient=False))
    outcome = judge(job, work, findings).outcome
    held = [each for each in leaves_of(findings) if each.status is Status.OK and each.check != left_out.CHECK]
    evidence = {
        "outcome": outcome.value,
        "passed": [each.check for each in held],
        "checks": [each.to_json() for each in findings],
    }
    idle = f"A run of {job.name} that does nothing and claims success"
    passed = f" These pass with no work: {_listed(held)}" if held else ""
    if outcome is Outcome.EMPTY:
        yield ok("drill", f"{idle} would end as `empty`, which is green because of `allow_empty`.{passed}", **evidence)
    elif outcome in GOOD:
        why = passed or (" The job has no check." if job.is_agent else " Only the command's exit code is checked.")
        yield failed("drill", f"{idle} would be green (`{outcome}`).{why}", _ADD, **evidence)
    else:
        missing = [each for each in findings if each.status is not Status.OK]
        sure = [each for each in missing if not any(_is_doubtful(leaf, is_whole=is_whole) for leaf in each.leaves)]
        if missing and not sure:
            summary = f"The drill cannot tell whether {job.name} is green with no work. {_listed(missing)}{passed}"
            yield unknown("drill", summary, _how_to_tell(missing, is_whole=is_whole), **evidence)
            return
        notes = " There was no item, so the drill made one up." if is_made_up else ""
        if job.keys.allow_empty:
            notes += " A run that says that there was nothing to do is green, because of `allow_empty`."
        yield ok("drill", f"{idle} would not be delivered. {_listed(sure)}{passed}{notes}", **evidence)


def _is_met_by_publishing(check: Check) -> bool:
    return any(leaf.met_by_publishing for leaf in check.leaves)


def _with_short_timeout(check: Check) -> Check:
    """The check, or each member of a group, with little time for its program."""
    update: dict[str, Any] = {}
    for name, value in check:
        if isinstance(value, tuple) and value and all(isinstance(member, Check) for member in value):
            update[name] = tuple(map(_with_short_timeout, value))
        elif name == "timeout" and check.runs_program:
            update[name] = min(value, LONGEST_PROGRAM)
    return check.model_copy(update=update)


def _is_doubtful(finding: Finding, *, is_whole: bool) -> bool:
    """Whether it may have failed only because this is not the job's machine."""
    code = finding.evidence.get("exit_code")
    return finding.status is Status.UNKNOWN or code in _NOT_STARTED or bool(code and not is_whole)


def _how_to_tell(missing: Sequence[Finding], *, is_whole: bool) -> str:
    programs = [each.evidence["exit_code"] for each in leaves_of(missing) if "exit_code" in each.evidence]
    if None in programs:
        return f"The drill gives a command {spoken_duration(LONGEST_PROGRAM)}. If it passes with no work: {_ADD}"
    if programs and not is_whole:
        return f"The ignored files were too many to copy. Run the command yourself. If it passes with no work: {_ADD}"
    if programs:
        return f"Install the program that the command needs. Or: {ON_ACTIONS}"
    return " ".join(dict.fromkeys(each.remedy for each in missing))


def _listed(findings: Sequence[Finding]) -> str:
    return " ".join(f"`{each.check}`: {each.summary[:200]}" for each in findings[:5])
