"""Tells a retry what the earlier attempts posted, so that it does not post it again."""

import time
from dataclasses import replace

from watchclock.agent.prompt import inert
from watchclock.base.finding import leaves_of
from watchclock.checks.counting import found_in
from watchclock.checks.engine import run_checks
from watchclock.run.claimed_run import Run


def already_posted(run: Run) -> list[str]:
    """A section for the prompt, or none."""
    earlier, checks = run.claim.get("earlier", ()), [check for check in run.check_leaves if check.finds_posts]
    lines = {name: name for attempt in earlier for name in attempt["counted"]}
    if earlier and checks and run.session.site.has_github:  # GitHub may list now what it did not list then.
        context = run.context(None, patient=False)
        assert context.scope is not None
        context = replace(context, scope=replace(context.scope, started_epoch=time.time()))
        for finding in leaves_of(run_checks(checks, context)):
            for post in found_in(finding):
                lines[post["url"]] = f"{post['url']} ({finding.check}, #{post['number']}) {post.get('title', '')}"
    if not lines:
        return []
    listed = "".join(f"\n- {inert(' '.join(line.split()))}" for line in lines.values())
    return [f"An earlier attempt already made these. Do not make them again; do only what is left:{listed}"]
