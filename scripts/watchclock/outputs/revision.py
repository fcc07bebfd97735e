"""A revision: one more commit on a pull request's branch, and a comment that says what it changed."""

from watchclock.base.errors import PublishError
from watchclock.base.markers import with_markers, work_in
from watchclock.base.secrets import redact
from watchclock.outputs.agent_text import safe_markdown
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.comment_once import comment_once
from watchclock.outputs.commits import FileOutput, origin_of
from watchclock.system.github.reachable import IssueClosedOff


def revise(output: FileOutput, work: FinishedWork, number: int) -> str:
    (branches, base, branch), site = origin_of(work), work.site
    pull = site.github.get(f"pulls/{number}")
    if pull["state"] == "open":
        commit = output.push(work, branch)
    else:  # A push would bring back a branch that was deleted, or add to one that nobody looks at.
        tip = branches.tip(branch) if work.is_resumed else None
        if not (commit := (tip and branches.find_work(branch, tip, base, work.markers[0])) or ""):
            raise PublishError(f"#{number} was closed while it was being revised.", "Nothing needs doing.", final=True)
    said = work.description.body if work.description else _without_result_line(work.ending.last_words)
    body = with_markers(work.markers, f"`{work.job.name}` revised this in {commit}.", safe_markdown(said), work.byline)
    try:
        comment_once(work, number, redact(body, site.env.secrets), lambda text: work.markers[0] in work_in(text))
    except IssueClosedOff as error:
        work.warn(f"{error.fault} It got no comment on what the revision changed.")
    return str(pull["html_url"])


def _without_result_line(text: str) -> str:
    return "\n".join(line for line in text.splitlines() if not line.strip("`* ").startswith("RESULT ")).strip()
