"""Counts a job's open pull requests, for `limits.open_prs`."""

from watchclock.base.markers import work_in
from watchclock.system.github.accounts import ACTIONS_BOT, login_of
from watchclock.system.github.client import GitHub, Json


def count_open_pulls(github: GitHub, job: str, marked_only: bool) -> int:
    """The job's open pull requests. An agent that opens its own may leave the marker out, so its bot's count too."""

    def is_ours(pull: Json) -> bool:
        if work := work_in(pull["body"] or ""):
            return any(marker.startswith(f"{job}/") for marker in work)
        return not marked_only and login_of(pull) in {"claude[bot]", ACTIONS_BOT}

    return sum(map(is_ours, github.pages("pulls", state="open")))
