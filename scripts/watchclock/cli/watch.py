"""watchclock watch"""

import logging

import click

from watchclock.alerts.errors import alerting_on_error
from watchclock.base.errors import CannotLook, UsageError
from watchclock.base.markdown import inline
from watchclock.cli.check_options import SWITCH
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.ledger.watch_state import SUBJECT
from watchclock.system.site import Site
from watchclock.watch.one_round import WatchOptions, watch

log = logging.getLogger(__name__)


@click.command("watch")
@click.option("--ledger", default="", help="A git remote, `local` or `none`. Off Actions, both local and origin.")
@click.option("--alert", **SWITCH, help="Open an issue for each problem, and close it when it is over.")
@click.option("--dispatch", **{**SWITCH, "default": "true"}, help="`false` does not start a late slot's workflow.")
@click.option("--cancel", **SWITCH, help="Cancel workflow runs that are stuck.")
@standard
def command(site: Site, output: Printer, ledger: str, alert: bool, dispatch: bool, cancel: bool) -> int:
    """Look once, with no AI, for jobs that have stopped, or that run or cost too much.

    WATCHCLOCK_PING_URL names an outside monitor, which is told of every round.
    """
    url = site.env.get("WATCHCLOCK_PING_URL")
    options = WatchOptions(ledger.strip() or None, alert, dispatch, cancel, pinged=bool(url))
    try:
        with alerting_on_error(site, SUBJECT, "the watch", issues=alert):
            result = watch(site, options)
    except Exception:
        _ping(site, url, failed=True)
        raise
    code = output.verdict("watch", result.findings, left_out=result.left_out)
    if not result.findings:
        output.say("There are no jobs or standing checks to watch. Write a job with `watchclock init`.")
    for part in result.left_out:
        output.say(f"Left out: {part}")
        output.annotate("warning", f"Left out: {part}", title="watchclock")
        output.summary(f"\nLeft out: {inline(part)}")
    # What has an alert of its own does not alarm the monitor as well.
    _ping(site, url, failed=bool(code) and not result.told)
    return UsageError.exit_code if result.misconfigured else code


def _ping(site: Site, url: str | None, *, failed: bool) -> None:
    """A ping that does not arrive is noticed by the monitor, so here it is only a warning."""
    if url is None:
        return
    from watchclock.system.ping import ping

    try:
        ping(url, site.sleep, failed=failed)
    except CannotLook as error:
        log.warning("The ping was not delivered: %s", error)
