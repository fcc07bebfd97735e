"""Gathers one repository for `status` and `report`. Its problems are those that a round of the watch would find."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from watchclock.base.errors import CannotLook, UsageError, WatchclockError
from watchclock.base.schema import nearest
from watchclock.base.words import shown
from watchclock.job.config import parse_config
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.job.loading import load_config
from watchclock.ledger import watch_state
from watchclock.ledger.budget import budgets
from watchclock.ledger.history import History
from watchclock.ledger.proposals import acceptance
from watchclock.ledger.records import time_of
from watchclock.report.overview import RepositoryStanding, Standing, standing_of
from watchclock.system.site import Site
from watchclock.watch.definitions import file_of, name_by_file, read_definitions
from watchclock.watch.facts import WatchedJob
from watchclock.watch.findings import Unreadable
from watchclock.watch.gathering import Gathering
from watchclock.watch.ledgers import Ledgers, read_ledgers
from watchclock.watch.survey import REMEMBERED, survey


def gather(site: Site, wanted: Sequence[str], where: str | None, *, from_afar: str = "") -> RepositoryStanding:
    """`wanted` are names or paths; with none, every job. `from_afar` names a repository that has no checkout here."""
    config, now = load_config(site), site.now()
    ledgers, defined = read_ledgers(site, config, where), read_definitions(site, config, wanted)
    gathering = Gathering(site, config, only_reads=True, git_only=bool(from_afar))
    state = watch_state.WatchState()
    with suppress(CannotLook):  # A later release wrote it.
        state = watch_state.parse(ledgers.state.data, now) if ledgers.state else state
    facts = gathering.facts(ledgers, state, defined)
    found = survey(facts, state, now, dispatching=False)

    errors, unreachable = _errors(defined.broken_jobs, ledgers)
    everyone = {each.name: each for each in (*gathering.everyone, *facts.watched)}
    for name in {*ledgers.histories, *errors} - everyone.keys():
        everyone[name] = _undefined(name, ledgers.histories.get(name, History()))
    current = {*found.late, *errors}
    listed = [name for name in sorted(everyone) if name in current or not _is_long_gone(everyone[name], now)]
    names = dict.fromkeys(_chosen(site, wanted, everyone, defined.jobs, strict=not from_afar)) if wanted else listed

    def standing(name: str) -> Standing:
        unseen = [] if name in ledgers.histories else unreachable
        readable = not (unseen or name in ledgers.damaged)
        job = standing_of(everyone[name], found, now, readable=readable, switched_off=facts.switched_off)
        accepted = acceptance(job.history, facts.fates.get(name, ())) if job.history else None
        faults = [*errors.get(name, ()), *unseen]
        return replace(
            job, errors=faults, repository=from_afar, acceptance=accepted if accepted and accepted.proposed else None
        )

    jobs = [standing(name) for name in names]
    of_jobs = {each.subject for each in everyone.values()}
    related = {subject for name in names for subject in everyone[name].related}
    others = [each for each in found.problems if each.subject not in of_jobs]
    quiet = watch_state.quiet_problem(ledgers.state.data, now) if ledgers.state else None
    unseen = [each.finding.summary for each in gathering.said if isinstance(each, Unreadable)]
    return RepositoryStanding(
        name=from_afar or site.repository or site.root.name,
        jobs=jobs,
        problems=[
            each
            for each in (*others, *filter(None, [quiet]))
            if not wanted or each.subject in related or not each.subject.startswith(("workflow:", "job:"))
        ],
        shared=[] if unreachable or ledgers.damaged else budgets(config.limits, ledgers.histories.values(), now, UTC),
        errors=unreachable,
        left_out=[*gathering.left_out, *unseen],
    )


def _errors(
    broken: Sequence[tuple[str, UsageError]], ledgers: Ledgers
) -> tuple[dict[str, list[WatchclockError]], list[WatchclockError]]:
    """What is wrong with each job's file or ledger, and with the places where ledgers are kept."""
    by_job: dict[str, list[WatchclockError]] = {}
    unreachable: list[WatchclockError] = []
    for name, fault in broken:
        by_job.setdefault(name, []).append(fault)
    for finding in (each.finding for each in ledgers.unreadable):
        error = CannotLook(finding.summary, finding.remedy)
        if "job" in finding.evidence:
            by_job.setdefault(finding.evidence["job"], []).append(error)
        else:
            unreachable.append(error)
    return by_job, unreachable


def _undefined(name: str, history: History) -> WatchedJob:
    job = parse_job("Not known.", "", name, parse_config())
    return WatchedJob(replace(job, name=name), history, defined=False)


def _is_long_gone(watched: WatchedJob, now: datetime) -> bool:
    """A deleted job is listed for as long as its cost can be part of this month's."""
    records = watched.history.records
    return not (watched.defined or watched.workflows or (records and now - time_of(records[-1]) < REMEMBERED))


def _chosen(
    site: Site, wanted: Sequence[str], everyone: Mapping[str, WatchedJob], jobs: Sequence[Job], *, strict: bool
) -> Iterator[str]:
    for word in wanted:
        name = name_from(word)
        if ("." in word or name not in everyone) and (label := file_of(site, word)):
            name = next((job.name for job in jobs if job.label == label), name_by_file(label))
        if name in everyone:
            yield name
        elif strict:
            remedy = nearest(word, everyone) if everyone else "Write one with `watchclock init`."
            raise UsageError(f"There is no job {shown(word)}, with a file or with a ledger.", remedy)
