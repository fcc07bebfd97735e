"""One round of the watch: look, remember, start late jobs again, and tell people."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime

from watchclock.alerts.causes import ERROR
from watchclock.alerts.reporting import report
from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.job.config import Config
from watchclock.job.loading import load_config
from watchclock.ledger import watch_state as state_format
from watchclock.ledger.store import WATCH, MemoryStore, RefContent, RefUpdate, rewrite
from watchclock.ledger.watch_state import QUIET, SUBJECT, WatchState
from watchclock.system import notify
from watchclock.system.site import Site
from watchclock.watch import actions_api as api
from watchclock.watch.definitions import read_definitions
from watchclock.watch.dispatch import TRIES
from watchclock.watch.findings import over
from watchclock.watch.gathering import Gathering
from watchclock.watch.ledgers import Ledgers, read_ledgers
from watchclock.watch.missed_slots import slots_in_alerts, watch_missed
from watchclock.watch.next_round import with_round
from watchclock.watch.survey import WatchFacts, WatchResult, survey

log = logging.getLogger(__name__)

# By the status of a run that GitHub refused to cancel.
_CANCELS = {
    None: (Status.OK, "was cancelled"),
    "completed": (Status.OK, "has ended by itself"),
    "queued": (Status.WAITING, "is still queued: GitHub refused to cancel it. The watch ignores it"),
}


@dataclass(frozen=True)
class WatchOptions:
    ledger: str | None = None
    alert: bool = False
    dispatch: bool = True
    cancel: bool = False
    pinged: bool = False  # An outside monitor expects this round.


@dataclass(frozen=True)
class Round:
    findings: list[Finding]
    left_out: list[str]
    misconfigured: bool  # A standing check cannot be read.
    told: bool  # Whatever is wrong has reached people as an alert.


def watch(site: Site, options: WatchOptions) -> Round:
    config = load_config(site)
    ledgers = read_ledgers(site, config, options.ledger)
    gathering = Gathering(site, config)
    left_out = gathering.left_out
    if isinstance(ledgers.store, MemoryStore):
        left_out.append("Jobs: with `--ledger none` nothing is known about their runs.")
    state = _state_in(ledgers, left_out)
    facts = gathering.facts(ledgers, state, read_definitions(site, config))
    # A person's look at the terminal is not a round that anybody relies on, or expects again.
    on_duty = bool(site.env.on_actions or options.alert or options.pinged or options.ledger)
    dispatching = options.dispatch and not facts.switched_off
    result = _survey_and_remember(site, facts, ledgers, state, left_out, on_duty=on_duty, dispatching=dispatching)

    findings = [*result.findings, *_dispatch(site, facts, result), *(_cancel(site, result) if options.cancel else ())]
    told = False
    if options.alert or notify.addresses(site.env):
        undelivered = _alert(site, config, facts, result, ledgers, issues=options.alert)
        findings += undelivered
        told = not undelivered
    return Round(findings, left_out, gathering.misconfigured, told)


def _state_in(ledgers: Ledgers, left_out: list[str]) -> WatchState:
    try:
        return state_format.parse(ledgers.state.data) if ledgers.state else WatchState()
    except CannotLook as error:
        ledgers.state = None  # A later release's page is not ours to replace.
        left_out.append(_unremembered(error))
        return WatchState()


def _survey_and_remember(
    site: Site,
    facts: WatchFacts,
    ledgers: Ledgers,
    state: WatchState,
    left_out: list[str],
    *,
    on_duty: bool,
    dispatching: bool,
) -> WatchResult:
    """A dispatch is counted before it is sent. Where the count cannot be kept, none is sent."""
    now = site.now()
    result: WatchResult | None = None

    def revise(page: RefContent) -> RefUpdate:
        nonlocal result, state
        state = state_format.parse(page.data, now)
        result = survey(facts, state, now, dispatching=dispatching)
        kept = with_round(result.state, facts.workflows, site.env.workflow_file, now) if on_duty else result.state
        return state_format.encode(kept), {}

    try:
        if ledgers.state:
            rewrite(ledgers.store, WATCH, ledgers.state, revise, site.sleep)
    except CannotLook as error:
        left_out.append(_unremembered(error))
        result = None
    if result is None:
        return survey(facts, state, now, dispatching=False)
    return replace(result, recoveries=[*result.recoveries, *([over(SUBJECT, now, QUIET)] if on_duty else [])])


def _unremembered(error: CannotLook) -> str:
    return f"Dispatching, and counting how long a check is unknown: the watch's state was not saved. {error}"


def _dispatch(site: Site, facts: WatchFacts, result: WatchResult) -> list[Finding]:
    findings = []
    for file, jobs in result.dispatch.items():
        assert facts.actions is not None
        number = max(result.state.dispatches[job].count for job in jobs)
        try:
            api.dispatch(site.github, file, facts.actions.default_branch)
        except CannotLook as error:
            log.warning("%s is late, and could not be started again. %s", file, error)
            continue
        summary = f"{file} was started again for {', '.join(jobs)} (try {number} of {TRIES})."
        findings.append(Finding("dispatch", Status.WAITING, summary, {"workflow": file, "jobs": jobs, "try": number}))
    return findings


def _cancel(site: Site, result: WatchResult) -> list[Finding]:
    findings = []
    for run in result.stuck:
        evidence = {"workflow": run.workflow, "run": run.id, "url": run.url}
        try:
            refused = api.cancel(site.github, run.id)
            status, said = _CANCELS.get(refused, (Status.UNKNOWN, f"is still {refused}: GitHub refused to cancel it"))
            findings.append(Finding("cancel", status, f"Run {run.id} of {run.workflow} {said}.", evidence))
        except CannotLook as error:
            findings.append(Finding("cancel", Status.UNKNOWN, error.fault, evidence, error.remedy))
    return findings


def _alert(
    site: Site, config: Config, facts: WatchFacts, result: WatchResult, ledgers: Ledgers, *, issues: bool
) -> list[Finding]:
    """A finding for an alert that could not be delivered, so that the step is red and says so."""
    problems, recoveries = list(result.problems), [*result.recoveries, over(SUBJECT, site.now(), ERROR)]
    # These have no finding: the job is well again, so the round is not red.
    for each in (each for each in facts.watched if each.name in result.late):
        sight = result.state.sights[each.name]
        missed, recovery = watch_missed(each, sight, site.now(), hears_retry=each.name in ledgers.beside_state)
        problems += missed
        recoveries.append(recovery)
    try:
        changes = report(site, config, problems, recoveries, issues=issues)
    except CannotLook as error:
        return [Finding("alert", Status.UNKNOWN, f"Alerts could not be delivered: {error.fault}", {}, error.remedy)]
    if (slots := slots_in_alerts(problems, changes)) != result.state.missed:
        _remember_missed(site, ledgers, slots)
    return []


def _remember_missed(site: Site, ledgers: Ledgers, slots: dict[str, datetime]) -> None:
    def revise(page: RefContent) -> RefUpdate:
        return state_format.encode(replace(state_format.parse(page.data), missed=slots)), {}

    try:
        if ledgers.state:
            rewrite(ledgers.store, WATCH, ledgers.store.read_one(WATCH), revise, site.sleep)
    except CannotLook as error:
        log.warning("`/retry` for a missed slot waits for the next round: the watch's state was not saved. %s", error)
