"""Runs one check inside the test's own process, on a real clone, with no pauses."""

import json
import time

from watchclock.base.markers import RunScope
from watchclock.base.times import parse_time
from watchclock.base.yaml_document import load
from watchclock.checks.base import Context
from watchclock.checks.engine import parse_checks, run_checks
from watchclock.system.environment import Environment
from watchclock.system.site import Site


def site_of(project, now, pauses=None):
    return Site(
        project.path, Environment(project.env), lambda: parse_time(now), ([] if pauses is None else pauses).append
    )


def look(project, kind, options, now, *, pauses=None, **context):
    checks = parse_checks(load(json.dumps({kind: options}, ensure_ascii=False), "checks"))
    [finding] = run_checks(checks, Context(site_of(project, now, pauses), **context))
    return finding


def start_run(project, now, *items):
    """The scope of a job's run that starts from the workspace as it stands."""
    git = site_of(project, now).git
    variables = {"WATCHCLOCK_ITEMS": "\n".join(items)}
    return RunScope(
        "job", ("job/slot",), parse_time(now), time.time(), git.commit_of("HEAD"), "main", git.snapshot(),
        variables=variables,
    )  # fmt: skip
