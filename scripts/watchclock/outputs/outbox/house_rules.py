"""What the agent is told about the outbox: the kinds that its job allows, with an example each."""

import textwrap
from collections.abc import Sequence
from typing import Any

from watchclock.base.globs import OUTBOX
from watchclock.base.item import Item, issues_among
from watchclock.outputs.base import Output
from watchclock.outputs.outbox.fields import MAX_BODY, TargetedKind
from watchclock.outputs.outbox.kind import OutboxKind
from watchclock.outputs.outbox.validation import outbox_kinds

_GENERAL = (
    f"Write one Markdown file in {OUTBOX}/ (the folder exists) for each thing that you want sent, named like 01-a.md. "
    "When you finish, watchclock sends the files in name order, unless you end with done=0 and ask for a person. Do "
    "not post them yourself. Write as a colleague would, in the language of the task, within "
    f"{MAX_BODY:,} characters. Mentions and closing keywords have no effect. This job allows:"
)
_EACH_ITEM = "Give each item at least one file. An item that gets none is not done."


def outbox_rules(outputs: Sequence[Output], items: Sequence[Item]) -> list[str]:
    if not (kinds := outbox_kinds(outputs)):
        return []
    rule = "\n".join([_GENERAL, *(_about(kind, items) for kind in kinds)])
    return [rule, *([_EACH_ITEM] if any(item.issue for item in items) and answers_items(outputs) else [])]


def answers_items(outputs: Sequence[Output]) -> bool:
    """Whether all that the job can deliver is addressed to an issue, so that an item which got nothing is not done."""
    return bool(outputs) and all(isinstance(output, TargetedKind) for output in outputs)


def _about(kind: OutboxKind[Any, Any], items: Sequence[Item]) -> str:
    words, example = kind.instructions(issues_among(items))
    least, most = kind.options.min, kind.most(len(items))
    amount = f"exactly {most}" if least == most else f"{least} to {most}" if least else f"at most {most}"
    return f"  - `{kind.kind}`, {amount}: {words}\n" + textwrap.indent(f"```markdown\n{example}\n```", "    ")
