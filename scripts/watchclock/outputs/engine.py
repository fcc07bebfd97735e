"""Finds a job's outputs, and delivers one."""

from watchclock.base.errors import PublishError, WatchclockError
from watchclock.base.kinds import Kinds
from watchclock.job.job_file import Job
from watchclock.outputs.base import FinishedWork, Output

KINDS = Kinds[Output]("watchclock.outputs.kinds")


def outputs_of(job: Job) -> list[Output]:
    found = (kind.of(job) for kind in KINDS.all().values())
    return sorted(filter(None, found), key=lambda output: output.order)


def deliver(output: Output, work: FinishedWork) -> str | None:
    try:
        return output.deliver(work)
    except PublishError:
        raise
    except WatchclockError as error:
        raise PublishError(error.fault, error.remedy) from None
