"""`show`: one slot's attempts, each with its verdict and the account of what the agent did."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from watchclock.agent.run_files import config_folder
from watchclock.base.account import call_lines
from watchclock.base.times import iso, spoken_time
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.kept_records import with_patches
from watchclock.report.slot_lines import RUNNING, UNSETTLED
from watchclock.run.session import Session


def attempts_in(session: Session, history: History, slot: str) -> list[dict[str, Any]]:
    still_saved = {attempt.id for attempt in with_patches(session.ledger.history)}
    return [_described(session, attempt, is_saved=attempt.id in still_saved) for attempt in history.in_slot(slot)]


def _described(session: Session, attempt: Attempt, *, is_saved: bool) -> dict[str, Any]:
    settles, request = attempt.settles, attempt.request
    last: Any = {} if attempt.is_open else attempt.last
    links = (link for settle in settles for link in settle.get("links", []) + settle.get("counted", []))
    return {
        "attempt": attempt.claim.get("attempt"),
        "started": iso(attempt.started),
        "items": attempt.item_names,
        "asked": request and {"by": request.record.get("by"), "how": request.record.get("why")},
        "outcome": attempt.outcome or (RUNNING if attempt.is_live(session.site.now()) else UNSETTLED),
        "cause": attempt.cause,
        "summary": last.get("summary", ""),
        "detail": last.get("detail", ""),
        "remedy": last.get("remedy", ""),
        "findings": last.get("findings", []),
        "links": list(dict.fromkeys(links)),
        "run": attempt.run.get("url"),
        "cost_usd": attempt.cost_usd,
        "saved": last.get("saved") if is_saved else None,
        "account": next((settle["account"] for settle in settles if "account" in settle), None),
        "transcript": _transcript(session, attempt),
    }


def _transcript(session: Session, attempt: Attempt) -> str | None:
    """Claude Code's own file, where this machine did the work. It has the results that the account leaves out."""
    name = next((settle["session"] for settle in attempt.settles if "session" in settle), "")
    if session.site.env.on_actions or not name.replace("-", "").isalnum():
        return None
    return next(map(str, config_folder(session.site.env.variables).glob(f"projects/*/{name}.jsonl")), None)


def lines(session: Session, attempt: dict[str, Any]) -> Iterator[str]:
    started = spoken_time(datetime.fromisoformat(attempt["started"]), session.job.zone)
    verdict = attempt["outcome"] + (f" ({attempt['cause']})" if attempt["cause"] else "")
    yield f"\n{started}: {', '.join([verdict, *attempt['items']])}, ${attempt['cost_usd']:.2f}"
    account, asked = attempt["account"], attempt["asked"]
    parts = {
        "Asked by": asked and [f"{asked['by'] or 'a person'} ({asked['how']})"],
        "Verdict": [attempt["summary"]],
        "Reason": [attempt["detail"]],
        "To fix": [attempt["remedy"]],
        "Findings": [f"{each['status']} {each['check']}: {each['summary']}" for each in attempt["findings"]],
        "Links": [*attempt["links"], attempt["run"]],
        "Saved": [attempt["saved"]],
        "Did": account and call_lines(account),
        "Said last": account and account["last_words"].splitlines(),
        "Transcript": [attempt["transcript"]],
    }
    for heading, texts in parts.items():
        for place, text in enumerate(filter(None, texts or ())):
            yield f"  {'' if place else heading:<11} {text}"
