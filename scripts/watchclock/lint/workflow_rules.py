"""Which rules apply to which step."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from watchclock.lint import (
    gate_rules,
    input_rules,
    limit_rules,
    outcome_rules,
    permission_rules,
    sandbox_rules,
    schedule_rules,
    ticket_rules,
)
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Hazard
from watchclock.workflow.workflow_file import Cron

_FOR_ANY_RUN = (
    limit_rules.no_timeout,
    limit_rules.broad_tools,
    outcome_rules.no_settle,
    schedule_rules.no_concurrency,
    input_rules.no_job,
    input_rules.untrusted_prompt,
    permission_rules.self_trigger,
    sandbox_rules.strangers_beside_token,
    gate_rules.unsupported_event,
    gate_rules.label_mismatch,
    gate_rules.skipped_tick,
)
# watchclock's root action sees to all of these.
_FOR_BARE_CLAUDE = (
    limit_rules.no_caps,
    limit_rules.background_tasks,
    limit_rules.missing_tool,
    schedule_rules.stale_checkout,
    input_rules.lossy_args,
    outcome_rules.no_audit,
    outcome_rules.no_alert,
)


def step_hazards(use: ClaudeStep, every_cron: Sequence[Cron], now: datetime) -> Iterator[Hazard]:
    yield from permission_rules.missing_permission(use)
    yield from input_rules.unknown_input(use)
    yield from ticket_rules.ticket_hazards(use)
    if use.step.runs_claude or use.starts_job:
        yield from schedule_rules.cron_rules(use, every_cron, now)
        for rule in _FOR_ANY_RUN + (_FOR_BARE_CLAUDE if use.step.runs_claude else ()):
            yield from rule(use)
