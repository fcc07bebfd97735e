"""Messages through Apprise, to the addresses in WATCHCLOCK_NOTIFY. The addresses are secrets: no error shows one."""

import re

from watchclock.base.errors import CannotLook
from watchclock.system.environment import Environment

VARIABLE = "WATCHCLOCK_NOTIFY"


class PartlySent(CannotLook):
    """The message reached some of the addresses."""


def addresses(env: Environment) -> list[str]:
    # A comma or a space may also stand inside an address, as in a list of recipients.
    return list(filter(None, re.split(r"[\s,]+(?=[A-Za-z][\w+]{0,30}://)", (env.get(VARIABLE) or "").strip(","))))


def send(env: Environment, title: str, text: str, *, good_news: bool) -> None:
    """Tries every address, then raises CannotLook if any of them failed."""
    try:
        import apprise
    except ImportError:
        raise CannotLook(f"{VARIABLE} is set, but Apprise is not installed.", "Install watchclock[notify].") from None

    kind = apprise.NotifyType.SUCCESS if good_news else apprise.NotifyType.FAILURE
    urls = addresses(env)
    faults = []
    for position, url in enumerate(urls, 1):
        target = apprise.Apprise()
        if not target.add(url):
            faults.append(f"address {position} is not an Apprise URL")
        elif not target.notify(text, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT):
            faults.append(f"address {position} ({url.partition(':')[0]}) refused it or did not answer")
    if faults:
        raise (PartlySent if len(faults) < len(urls) else CannotLook)(
            f"A notification was not delivered through {VARIABLE}: {'; '.join(faults)}.",
            "Try that address with `apprise -vv -b test URL`.",
        )
