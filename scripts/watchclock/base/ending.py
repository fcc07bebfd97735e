"""How a run ended. It explains a verdict, and never makes one."""

from dataclasses import dataclass
from datetime import datetime

from watchclock.base.outcomes import Cause
from watchclock.base.result_line import ResultLine

REFUSED_HOST = "Network"  # The `tool` of a denial by the sandbox, whose `call` is a host.


@dataclass(frozen=True)
class Denial:
    tool: str
    call: str  # The command, path or URL, cut short.
    rule: str  # The narrowest allow rule that would let it through. Empty where no rule would.
    guard: str = ""  # The guard's rule, if it was the guard that refused.
    advice: str = ""  # What to do where no rule would help.


@dataclass(frozen=True)
class Ending:
    cause: Cause | None = None  # None: clean.
    summary: str = ""  # One sentence of ours.
    remedy: str = ""
    cost_usd: float | None = None  # None: not reported, which is not zero.
    denials: tuple[Denial, ...] = ()
    retry_at: datetime | None = None  # When a usage limit lifts.
    result: ResultLine | None = None
    last_words: str = ""  # The end of the agent's last message, or of a command's output.
    session_id: str = ""
    turns: int = 0
    calls: tuple[str, ...] = ()  # For the account: the first tool calls and the last, a masked line each.
    call_count: int = 0

    @property
    def was_heard(self) -> bool:
        """Whether there is a log of what the agent said."""
        return bool(self.turns or self.session_id or self.cost_usd)

    def leaves_undone(self, items: int) -> bool:
        """Whether the run says that it stopped short of some of its items. It does not say which."""
        return self.result is not None and self.result.stopped > 0 and self.result.done < items


def quoted(text: str) -> str:
    """Somebody else's words, to end a sentence of ours with."""
    return f": {code(' '.join(text[:300].split()))}" if text.strip() else ""


def code(text: str) -> str:
    return "`" + text.replace("`", "'") + "`" if text else ""
