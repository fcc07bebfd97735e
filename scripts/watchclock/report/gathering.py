"""Gathers every job and ledger for `status` and `report`. What is broken is said, and hides nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC

from watchclock.base.errors import CannotLook, UsageError, WatchclockError
from watchclock.base.schema import nearest
from watchclock.base.times import shown
from watchclock.job.config import parse_config
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.job.loading import load_config
from watchclock.ledger.budget import budgets
from watchclock.ledger.history import History
from watchclock.report.overview import Overview, Standing, standing_of
from watchclock.system.site import Site
from watchclock.watch.definitions import file_of, name_by_file, read_definitions
from watchclock.watch.facts import WatchedJob
from watchclock.watch.ledgers import Ledgers, read_ledgers
from watchclock.watch.roster import roster


def gather(site: Site, wanted: Sequence[str], where: str | None) -> Overview:
    """`wanted` are names or paths; with none, every job."""
    config, now = load_config(site), site.now()
    ledgers, defined = read_ledgers(site, config, where), read_definitions(site, config, wanted)
    jobs, workflows = defined.jobs, defined.workflows  # A broken workflow is for `lint` to explain.
    errors, unreachable = _errors(defined.broken_jobs, ledgers)
    everyone = {each.name: each for each in roster(jobs, ledgers.histories, workflows, config)}
    for name in {*ledgers.histories, *errors} - everyone.keys():
        everyone[name] = _undefined(name, ledgers.histories.get(name, History()))
    names = dict.fromkeys(_name_of(site, word, everyone, jobs) for word in wanted) or sorted(everyone)
    switched_off = site.env.flag("WATCHCLOCK_PAUSED")

    def standing(name: str) -> Standing:
        unseen = [] if name in ledgers.histories else unreachable
        readable = not (unseen or name in ledgers.damaged)
        faults = [*errors.get(name, ()), *unseen]
        return standing_of(everyone[name], faults, now, readable=readable, switched_off=switched_off)

    return Overview(
        now=now,
        repository=site.repository or site.root.name,
        jobs=[standing(name) for name in names],
        shared=[] if unreachable or ledgers.damaged else budgets(config.limits, ledgers.histories.values(), now, UTC),
        unreachable=unreachable,
    )


def _errors(
    broken: Sequence[tuple[str, UsageError]], ledgers: Ledgers
) -> tuple[dict[str, list[WatchclockError]], list[CannotLook]]:
    """What is wrong with each job's file or ledger, and with the places where ledgers are kept."""
    by_job: dict[str, list[WatchclockError]] = {}
    unreachable = []
    for name, fault in broken:
        by_job.setdefault(name, []).append(fault)
    for finding in (blind.finding for blind in ledgers.blind):
        error = CannotLook(finding.summary, finding.remedy)
        if "job" in finding.evidence:
            by_job.setdefault(finding.evidence["job"], []).append(error)
        else:
            unreachable.append(error)
    return by_job, unreachable


def _undefined(name: str, history: History) -> WatchedJob:
    job = parse_job("Not known.", "", name, parse_config())
    return WatchedJob(replace(job, name=name), history, defined=False)


def _name_of(site: Site, word: str, everyone: Mapping[str, WatchedJob], jobs: Sequence[Job]) -> str:
    name = name_from(word)
    if ("." in word or name not in everyone) and (label := file_of(site, word)):
        name = next((job.name for job in jobs if job.label == label), name_by_file(label))
    if name not in everyone:
        remedy = nearest(word, everyone) if everyone else "Write one with `watchclock init`."
        raise UsageError(f"There is no job {shown(word)}, with a file or with a ledger.", remedy)
    return name
