"""Turns a job's `tools` into the guard's policy. The hook never imports this: it reads the policy as JSON."""

from collections.abc import Sequence

from watchclock.guard.policy import Policy
from watchclock.job.keys import JobKeys


def policy_for(
    keys: JobKeys,
    workspace: str,
    *,
    private: Sequence[str] = (),
    wrap_up_at: float | None = None,
    ledger_branches: str | None = None,
    shared_branches: Sequence[str] = (),
    sandbox: str | None = None,
    throw_away: bool = False,
    any_command: bool = False,
) -> Policy:
    return Policy(
        workspace,
        protect=keys.tools.protect,
        domains=keys.tools.domains,
        deny_input=[(denied.tool, denied.matches) for denied in keys.tools.deny_input],
        unguard=keys.tools.unguard,
        private=private,
        wrap_up_at=wrap_up_at,
        ledger_branches=ledger_branches,
        publishes=keys.publish is not None,
        shared_branches=shared_branches,
        sandbox=sandbox,
        throw_away=throw_away,
        any_command=any_command,
    )
