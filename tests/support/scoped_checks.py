"""Runs checks inside the test's own process, against a `project` or a `hosted` clone. Pauses take no time.

`begin_run` notes what the gate notes before the work starts. With that, `look` counts only the run's own artifacts.
"""

import time
from dataclasses import replace
from datetime import UTC, datetime

from support.git import moment
from watchclock.base.markers import RunScope
from watchclock.base.yaml_document import load
from watchclock.checks.base import Context
from watchclock.checks.engine import parse_checks, run_checks
from watchclock.system.environment import Environment
from watchclock.system.site import Site

WORK = "docs/2026-10-11T23:47:00Z"
CLAUDE = "claude[bot] <41898282+claude[bot]@users.noreply.github.com>"
ACTIONS = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>"
DEPENDABOT = "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>"
LONG_AGO = "2021-01-01T00:00:00Z"


def site_of(project, now=None, pauses=None):
    def clock():
        return moment(now) if now else datetime.now(UTC).replace(microsecond=0)

    return Site(project.path, Environment(project.env), clock, ([] if pauses is None else pauses).append)


def begin_run(project, now=None, **changes):
    site = site_of(project, now)
    baseline = site.git.snapshot(also=changes.get("state", ()))
    # A file's time comes from a coarser clock than time.time(), and can be a few milliseconds behind it.
    run = RunScope("docs", (WORK,), site.now(), time.time() - 0.05, site.git.commit_of("HEAD"), "main", baseline)
    return replace(run, **{"run_id": "1001", **changes})


def look(project, checks, run=None, now=None, pauses=None, **context):
    """With a list for `pauses`, lag is waited out, and the seconds are added to it."""
    site = site_of(project, now, pauses)
    return run_checks(
        parse_checks(load(checks, "checks")), Context(site, scope=run, patient=pauses is not None, **context)
    )


def why_not(finding):
    return [miss["why_not"] for miss in finding.evidence["near_misses"]]
