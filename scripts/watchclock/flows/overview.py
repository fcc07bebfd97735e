"""Gathers every job and ledger for `status` and `report`. What is broken is said, and hides nothing else."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from pathlib import PurePosixPath

from watchclock.adapters.files import read_text
from watchclock.adapters.site import Site
from watchclock.errors import CannotLook, UsageError, WatchclockError
from watchclock.flows.loading import find_job, label_of, load_config, load_jobs, read_job
from watchclock.flows.watch_ledgers import Ledgers, read_ledgers
from watchclock.rules.budget import budgets
from watchclock.rules.config import Config, parse_config
from watchclock.rules.history import History
from watchclock.rules.job import Job, name_from, parse_job
from watchclock.rules.overview import Overview, Standing, standing_of
from watchclock.rules.schema import nearest
from watchclock.rules.times import shown
from watchclock.rules.watch.facts import Watched
from watchclock.rules.watch.roster import roster, starts_in
from watchclock.rules.workflow import WORKFLOWS_FOLDER, Workflow, parse_workflow


def gather(site: Site, wanted: Sequence[str], where: str | None) -> Overview:
    """`wanted` are names or paths; with none, every job."""
    config, now = load_config(site), site.now()
    ledgers, workflows = read_ledgers(site, config, where), _workflows(site)
    jobs, broken = _jobs(site, config, workflows, wanted)
    errors, unreachable = _errors(broken, ledgers)
    everyone = {each.name: each for each in roster(jobs, ledgers.histories, workflows, config)}
    for name in {*ledgers.histories, *errors} - everyone.keys():
        everyone[name] = _undefined(name, ledgers.histories.get(name, History()))
    names = dict.fromkeys(_name_of(site, word, everyone, jobs) for word in wanted) or sorted(everyone)

    def standing(name: str) -> Standing:
        unseen = [] if name in ledgers.histories else unreachable
        readable = not (unseen or name in ledgers.damaged)
        return standing_of(everyone[name], [*errors.get(name, ()), *unseen], now, readable=readable)

    return Overview(
        now=now,
        repository=site.repository or site.root.name,
        jobs=[standing(name) for name in names],
        shared=[] if unreachable or ledgers.damaged else budgets(config.limits, ledgers.histories.values(), now, UTC),
        unreachable=unreachable,
    )


def _workflows(site: Site) -> list[Workflow]:
    """They hold the inline jobs, and the crons of jobs with no schedule. A broken one is for `lint` to explain."""
    workflows = []
    for path in sorted((site.root / WORKFLOWS_FOLDER).glob("*.y*ml")):
        with suppress(UsageError):
            workflows.append(parse_workflow(read_text(path, path.name), label_of(site, path)))
    return workflows


def _jobs(
    site: Site, config: Config, workflows: Sequence[Workflow], wanted: Sequence[str]
) -> tuple[list[Job], dict[str, UsageError]]:
    """Those in the folder, and those elsewhere that a workflow or the command line names."""
    jobs, broken = load_jobs(site, config)
    for word in (*wanted, *(file for start in starts_in(workflows) for file in start.files)):
        label = _file_of(site, word) if word.lower().endswith(".md") else None
        if label and label not in {*broken, *(job.label for job in jobs)}:
            try:
                jobs.append(read_job(site, site.root / label, config))
            except UsageError as error:
                broken[label] = error
    return jobs, broken


def _file_of(site: Site, word: str) -> str | None:
    try:
        return label_of(site, find_job(site, word))
    except UsageError:
        return None


def _errors(
    broken: Mapping[str, UsageError], ledgers: Ledgers
) -> tuple[dict[str, list[WatchclockError]], list[CannotLook]]:
    """What is wrong with each job's file or ledger, and with the places where ledgers are kept."""
    by_job: dict[str, list[WatchclockError]] = {}
    unreachable = []
    for label, fault in broken.items():
        by_job.setdefault(_name_by_file(label), []).append(fault)
    for finding in (blind.finding for blind in ledgers.blind):
        error = CannotLook(finding.summary, finding.remedy)
        if "job" in finding.evidence:
            by_job.setdefault(finding.evidence["job"], []).append(error)
        else:
            unreachable.append(error)
    return by_job, unreachable


def _name_by_file(label: str) -> str:
    return name_from(PurePosixPath(label).stem)


def _undefined(name: str, history: History) -> Watched:
    job = parse_job("Not known.", "", name, parse_config())
    return Watched(replace(job, name=name), history, defined=False)


def _name_of(site: Site, word: str, everyone: Mapping[str, Watched], jobs: Sequence[Job]) -> str:
    name = name_from(word)
    if ("." in word or name not in everyone) and (label := _file_of(site, word)):
        name = next((job.name for job in jobs if job.label == label), _name_by_file(label))
    if name not in everyone:
        remedy = nearest(word, everyone) if everyone else "Write one with `watchclock init`."
        raise UsageError(f"There is no job {shown(word)}, with a file or with a ledger.", remedy)
    return name
