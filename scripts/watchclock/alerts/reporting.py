"""Raises, resolves and silences alerts, for every command that has something to tell people."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from watchclock.alerts import wording
from watchclock.alerts.causes import ACCOUNT_WIDE, kind_of, name_of
from watchclock.alerts.findings import check_subject
from watchclock.alerts.marker import Alert
from watchclock.alerts.plan import plan, plan_silence
from watchclock.alerts.sending import AlertChange, AlertSender, Planner
from watchclock.alerts.step import AlertStep
from watchclock.base.errors import CannotLook, UsageError
from watchclock.base.problem import Problem, Recovery
from watchclock.base.schema import validate
from watchclock.base.yaml_document import load
from watchclock.job.config import CONFIG_PATHS, AlertSettings, Config, parse_config
from watchclock.job.loading import load_jobs
from watchclock.ledger.health import subject_of
from watchclock.system import notify
from watchclock.system.files import read_text
from watchclock.system.github.alert_token import has_issues
from watchclock.system.site import Site


def report(
    site: Site, config: Config, problems: Sequence[Problem], recoveries: Sequence[Recovery], *, issues: bool = True
) -> list[AlertChange]:
    """Brings the alerts up to date. Raises CannotLook if one cannot be delivered, after trying all the others.

    With `issues=False` nothing is read from or written to GitHub, and only Apprise is told.
    """
    if not (problems or recoveries):
        return []
    if problems and issues:
        require_channel(site)
    secrets = (*site.env.secrets, *notify.addresses(site.env))
    cleaned = [wording.cleaned(problem, secrets) for problem in problems]
    now = site.now()
    # A job or a watch reports its health again soon. A key may be resolved only once, right after it was raised.
    thorough = bool(problems) or any(kind_of(recovery.subject) == "key" for recovery in recoveries)

    def planner(alerts: Sequence[Alert]) -> list[AlertStep]:
        return plan(alerts, cleaned, recoveries, now, config.alerts.remind)

    return _deliver(site, config, planner, issues=issues, thorough=thorough)


def silence(site: Site, config: Config, name: str, until: datetime) -> list[AlertChange]:
    """`name` is a key, a job, a standing check or an account-wide cause, or a whole subject such as `job:nightly`."""
    require_channel(site)
    now = site.now()
    configured = [subject_of(job.name) for job in load_jobs(site, config)[0]]
    configured += [check_subject(check) for check in config.watch.value or ()]
    configured += [f"account:{cause}" for cause in ACCOUNT_WIDE]

    def planner(alerts: Sequence[Alert]) -> list[AlertStep]:
        known = {*configured, *(each for alert in alerts for each in (alert.marker.subject, *alert.marker.affected))}
        subjects = sorted(subject for subject in known if name in {subject, name_of(subject)})
        unheard_of = name if name.startswith(("job:", "check:", "workflow:", "key:")) else f"key:{name}"
        return [step for subject in subjects or [unheard_of] for step in plan_silence(alerts, subject, until, now)]

    return _deliver(site, config, planner, issues=True, thorough=True)


def usable_config(site: Site) -> Config:
    """A broken config.yml must not stop an alert. Its `alerts` still count, if they can be read."""
    for path in (path for path in CONFIG_PATHS if (site.root / path).exists()):
        with suppress(UsageError):
            section = load(read_text(site.root / path, path), path).at("alerts")
            return parse_config()._replace(alerts=validate(AlertSettings, section))
    return parse_config()


def require_channel(site: Site) -> None:
    if not (has_issues(site) or notify.addresses(site.env)):
        missing = "GITHUB_REPOSITORY to owner/name" if site.env.token else "GITHUB_TOKEN or GH_TOKEN"
        raise CannotLook(
            "There is nowhere to deliver an alert.", f"Set {missing} for Issues, or {notify.VARIABLE} for Apprise."
        )


def _deliver(site: Site, config: Config, planner: Planner, *, issues: bool, thorough: bool) -> list[AlertChange]:
    delivery = AlertSender(site, planner)
    if issues and has_issues(site):
        delivery.through_issues(config.alerts, thorough=thorough)
    elif notify.addresses(site.env):
        delivery.through_apprise()
    return delivery.finish()
